"""Reading class names and colours from a layer's style. Only the layer's own thread may."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import QgsCategorizedSymbolRenderer, QgsExpression, QgsPalettedRasterRenderer

from ..core.samples.labels.class_styles import ClassStyles
from ..core.samples.rasters.raster import RasterSource
from ..core.samples.rasters.raster_styles import StyledRaster
from . import compat

#: The parameters whose layers lend their style to a map, or their classes' names to a report.
STYLED = (
    *("LABELS", "NEW_LABELS", "LABEL_RASTER", "MAP", "OTHER_MAP"),
    *("TRAIN", "TEST", "TRAIN_RASTER", "TEST_RASTER"),
)


def with_palette(source: RasterSource, layer: Any, context: Any) -> RasterSource:
    """Return a raster with the styles of its layer, if that is paletted."""
    if _is_only_a_file(layer, context) and Path(layer.styleURI()).is_file():
        layer = _with_saved_style(layer)
    renderer = layer.renderer()
    if not isinstance(renderer, QgsPalettedRasterRenderer):
        return source
    entries = ((entry.value, entry.label, entry.color.name()) for entry in renderer.classes())
    return StyledRaster(**vars(source), styles=ClassStyles.of(entries))


def categories_of(layer: Any, context: Any) -> tuple[str, ClassStyles] | None:
    """Return the field by which a vector layer is categorized, and the styles of its values."""
    if _is_only_a_file(layer, context) and layer.providerType() == "ogr":
        layer = _with_saved_style(layer)
    renderer = layer.renderer()
    if not isinstance(renderer, QgsCategorizedSymbolRenderer):
        return None
    field = renderer.classAttribute()
    if QgsExpression(field).isField() and field not in layer.fields().names():
        (field,) = QgsExpression(field).referencedColumns()
    return field, ClassStyles.of(_entries(renderer))


def _entries(renderer: Any) -> Iterator[tuple[object, str, str | None]]:
    """Yield the value, label and colour of each category."""
    for category in renderer.categories():
        colour = _colour_of(category.symbol())
        values = category.value()
        for value in values if isinstance(values, list) else [values]:
            if not compat.is_null(value):
                yield value, category.label(), colour


def _colour_of(symbol: Any) -> str | None:
    """Return a symbol's fill or, where that is clear, its outline."""
    colours = [symbol.color(), *(part.strokeColor() for part in symbol.symbolLayers())]
    return next((colour.name() for colour in colours if colour.isValid() and colour.alpha()), None)


def _is_only_a_file(layer: Any, context: Any) -> bool:
    """Return whether Processing opened the layer itself, which it does without its saved style."""
    return context.temporaryLayerStore().mapLayer(layer.id()) is not None


def _with_saved_style(layer: Any) -> Any:
    """Return a styled copy, since a style may also change fields and NoData."""
    copy = layer.clone()
    copy.loadDefaultStyle()
    return copy
