"""The rasters that a model draws: their grid, type, legend and tags."""

from __future__ import annotations

import json
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..fieldwork.training_places import training_tags
from ..geo.grid import Window
from ..geo.writing import LABELS_TAG, MAX_LEGEND_CODE, RasterLayout
from ..language import tr
from ..progress import Progress
from ..reporting import palette
from ..reporting.class_colours import class_colours
from ..samples.labels.values import Labels
from ..samples.rasters.file_blocks import HALO_TILES
from ..unlabelled.land import Image
from .model import MapModel

#: NoData in the area of applicability.
NO_FLAG = 255
#: A strip should be so many times as high as its halo.
HALOS_HIGH = 8


def tile_windows(image: Image, halo: int = 0) -> list[Window]:
    """Return the tiles in which an image is mapped. Strips too thin for a `halo` are joined."""
    tiles = image.raster.tiles(len(image.bands))
    if any(tile.left != tiles[0].left for tile in tiles):
        return tiles
    count = min(HALOS_HIGH * halo // tiles[0].shape[0] + 1, HALO_TILES)
    groups = (tiles[start : start + count] for start in range(0, len(tiles), count))
    return [group[0]._replace(bottom=group[-1].bottom) for group in groups]


def map_layouts(image: Image, model: MapModel) -> dict[str, RasterLayout]:
    """Return, by name, every map that a model can draw of an image."""
    labels = model.samples.labels
    grid = image.raster.measured(Progress())
    tile = tile_windows(image)[0].shape
    numbers = RasterLayout(grid, [], "float32", np.nan, tile=tile, overviews="AVERAGE")
    new_labels = model.taught.sites if model.taught else None
    tags = training_tags(model.samples.all_sites, new_labels, grid)
    prediction = replace(numbers, bands=["prediction"], tags=tags)
    flags = {0: (tr("outside"), palette.VERMILION), 1: (tr("inside"), palette.SKY)}
    uncertainty = ("confidence",) if labels.classes else ("lower", "upper")
    return {
        "prediction": _with_legend(prediction, model),
        "inside": RasterLayout(
            grid, ["inside"], "uint8", NO_FLAG, flags, tile=tile, overviews="MODE"
        ),
        "expected": replace(numbers, bands=["expected score"]),
        **{name: replace(numbers, bands=[name]) for name in ("dissimilarity", *uncertainty)},
    }


def class_codes(labels: Labels) -> Array | None:
    """Return each class's pixel value in a map, or None for numbers.

    A taught model keeps the `codes` that it has given out. Otherwise they are the classes' own, if
    all are whole numbers, and else 1, 2, 3 in their order.
    """
    if labels.classes is None:
        return None
    return np.array(labels.codes or labels.whole_codes() or np.arange(len(labels.classes)) + 1)


def as_mapped(predicted: Array, labels: Labels) -> Array:
    """Return predictions as a map holds them: numbers, or class codes."""
    codes = class_codes(labels)
    return predicted if codes is None else codes[predicted.round().astype(np.int64)]


def class_legend(model: MapModel) -> list[tuple[str, str]]:
    """Return the name and the '#rrggbb' colour of each of a model's classes.

    They are the user's own, as far as there are any. New classes leave the others their colours.
    """
    samples = model.samples
    classes = samples.labels.classes or ()
    styles = samples.map_styles
    names = styles.names_of(classes)
    given = styles.colours_of(classes)
    first_count = len(model.assessor.labels.classes or ())
    first_colours = class_colours(names[:first_count], given[:first_count])
    return list(zip(names, class_colours(names, [*first_colours, *given[first_count:]])))


def _with_legend(layout: RasterLayout, model: MapModel) -> RasterLayout:
    """Return the prediction's layout with the type, NoData and legend that its classes need."""
    labels = model.samples.labels
    if labels.classes is None:
        return layout
    layout = replace(layout, overviews="MODE")
    codes = as_mapped(np.arange(len(labels.classes)), labels).tolist()
    if min(codes) < 0 or max(codes) > MAX_LEGEND_CODE:
        return replace(layout, dtype="int32", nodata=np.iinfo(np.int32).min)
    dtype = "uint8" if max(codes) < 255 else "uint16"
    nodata = 0 if min(codes) else np.iinfo(dtype).max
    legend = dict(zip(codes, class_legend(model)))
    written = {
        code: legend[code][0] if label == str(code) else label
        for code, label in zip(codes, labels.classes)
    }
    if any(written[code] != name for code, (name, _) in legend.items()):
        layout = replace(layout, tags={**layout.tags, LABELS_TAG: json.dumps(written)})
    return replace(layout, dtype=dtype, nodata=nodata, legend=legend)
