"""The names and colours of a class raster: as QGIS shows it, and else as its file has them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...geo.sources import open_raster
from ..labels.class_styles import ClassStyles
from ..products.legends import class_colours, class_names, declares_classes, shown_names
from .array_raster import ArraySource
from .raster import RasterSource


@dataclass(frozen=True)
class StyledRaster(RasterSource):
    """A raster with the `styles` of its layer's renderer."""

    styles: ClassStyles = field(default_factory=ClassStyles)


def raster_styles(source: RasterSource) -> ClassStyles:
    """Return the styles of a raster's codes. A ramp in its file colours no classes."""
    if isinstance(source, ArraySource):
        return ClassStyles.of((code, name, None) for code, name in source.legend.items())
    dataset = open_raster(source.path)
    names = shown_names(dataset)
    colours = {code: f"#{bytes(rgb).hex()}" for code, rgb in class_colours(dataset).items()}
    codes = sorted({*names, *colours})
    in_file = ClassStyles.of((code, names.get(code, ""), colours.get(code)) for code in codes)
    shown = source.styles if isinstance(source, StyledRaster) else ClassStyles()
    if declares_classes(dataset):
        return shown.over(in_file)
    # QGIS makes a paletted renderer of any colour table.
    has_only_file_colours = shown.colours.items() <= in_file.colours.items()
    return ClassStyles(shown.names, {} if has_only_file_colours else shown.colours)


def map_legend(source: RasterSource) -> dict[int, str]:
    """Return a map's class names by code: its file's, or else those that its layer shows.

    A layer's name for 0 is left out, since that is mostly "unclassified".
    """
    if isinstance(source, ArraySource):
        return dict(source.legend)
    shown = source.styles.names if isinstance(source, StyledRaster) else {}
    by_code = {int(key): name for key, name in shown.items() if re.fullmatch(r"-?[1-9]\d*", key)}
    return class_names(open_raster(source.path)) or by_code
