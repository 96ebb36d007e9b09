"""A map reduced to a small picture, and its classes' areas or its mean, for a statement.

The statement is the accuracy report for a client.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..geo import shapes
from ..geo.areas import PixelAreas
from ..geo.grid import Grid, Window
from ..samples.areas.map_area import Polygons

#: The picture's cells along its longer side, at most.
MOST_CELLS = 1000


@dataclass(frozen=True)
class MapSketch:
    """A small picture of a map, with figures that were measured on all its pixels."""

    #: The picture: numbers, or positions in the `legend`, and NaN where nothing is mapped.
    values: Array
    #: The ground height and width of one of those cells, and of a pixel of the map, in `unit`.
    cell: tuple[float, float]
    pixel: tuple[float, float]
    unit: str
    #: The name and the colour of each class, and its ground area. Both are empty for numbers.
    legend: Sequence[tuple[str, str]]
    areas: Array
    #: All the mapped ground, and for numbers the map's mean over it.
    area: float
    mean: float
    #: The share of the given area on the grid that is not mapped, or 0 without an area.
    unmapped: float
    #: The minimum mapping unit, if the map is known to have one.
    min_area: float | None = None


def sketch_map(
    tiles: Iterable[tuple[Window, Array]],
    grid: Grid,
    area: Polygons | None,
    legend: Sequence[tuple[str, str]] = (),
    class_of: Mapping[int, int] | None = None,
) -> MapSketch:
    """Return the sketch of a map's `tiles` within an `area`, or else of all of it.

    A map of numbers has NaN for no data. For classes, `class_of` has the position in the `legend`
    of each code that is a class.
    """
    shown = grid.window_over(shapes.bounds(shapes.multipolygon(area.parts))) if area else None
    shown = shown or Window(0, 0, *grid.shape)
    stride = math.ceil(max(shown.shape) / MOST_CELLS)
    rows, columns = (np.r_[span][::stride] for span in shown.slices)
    picture = np.full((len(rows), len(columns)), np.nan, np.float32)
    pixel_areas = PixelAreas(grid)
    areas = np.zeros(len(legend))
    total = 0.0
    asked_for = 0.0
    weighted_sum = 0.0
    for window, values in tiles:
        if window.overlap(shown) is None:
            continue
        values = _positions(values, class_of) if class_of else values
        ground = pixel_areas.within(window)
        if area:
            inside = area.cover(window)
            values = np.where(inside, values, np.nan)
            asked_for += float(ground[inside].sum())
        is_mapped = ~np.isnan(values)
        ground = ground[is_mapped]
        total += float(ground.sum())
        weighted_sum += float(ground @ values[is_mapped])
        if legend:
            areas += np.bincount(values[is_mapped].astype(np.int64), ground, len(legend))
        down = (rows >= window.top) & (rows < window.bottom)
        across = (columns >= window.left) & (columns < window.right)
        cells = np.ix_(rows[down] - window.top, columns[across] - window.left)
        picture[np.ix_(down, across)] = values[cells]

    height, width = grid.pixel_size
    cell = (stride * height, stride * width)
    mean = weighted_sum / total if total else np.nan
    is_south_up = grid.transform[5] > 0
    picture = _trimmed(picture[::-1] if is_south_up else picture)
    unmapped = 1 - total / asked_for if asked_for else 0.0
    unit = grid.ground.unit
    return MapSketch(picture, cell, (height, width), unit, legend, areas, total, mean, unmapped)


def _positions(codes: Array, class_of: Mapping[int, int]) -> Array:
    """Return each code's position in the legend, or NaN if it is no class."""
    class_codes = np.array(sorted(class_of))
    positions = np.array([class_of[code] for code in class_codes.tolist()], float)
    index = np.searchsorted(class_codes, codes).clip(max=len(class_codes) - 1)
    return np.where(class_codes[index] == codes, positions[index], np.nan)


def _trimmed(picture: Array) -> Array:
    """Return a picture without its empty margins."""
    mapped = np.argwhere(~np.isnan(picture))
    return picture[Window.around(mapped).slices] if len(mapped) else picture
