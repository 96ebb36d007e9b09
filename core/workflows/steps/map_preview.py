"""A picture of one part of a map, at a cost that does not grow with that part."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.grid import Grid, Window
from ...mapping.layouts import class_legend
from ...mapping.model import MapModel
from ...progress import Progress
from ...reporting import palette
from ...unlabelled.land import Image
from .final_map import FinalMap, predict_rows

#: A picture has at most about so many cells. In a larger view, a cell stands for several pixels.
MOST_CELLS = 40_000
#: At most so many pixels times bands are read. Of a larger view, only the middle is drawn.
MOST_VALUES = 40_000_000
#: A hidden place is covered so many cells far, since its neighbours give it away. That is this
#: share of the picture's width, within these bounds.
COVERED_SHARE = 0.05
COVERED_CELLS = (3, 5)
#: The grey of a hidden place, as RGBA.
COVER = (128, 128, 128, 255)


@dataclass(frozen=True)
class Preview:
    """A picture of a part of a map, with its place and its legend."""

    #: As (rows, columns, RGBA): clear on NoData, and grey at hidden places.
    colours: Array
    #: On the map: its top left, top right, bottom right and bottom left.
    corners: Array
    #: Whether it is only the middle of the view.
    is_cut: bool
    #: For classes, the colour of each.
    legend: dict[str, str]
    #: For numbers, the values of the palest and the darkest colour.
    limits: tuple[float, float] | None


def preview_of(final: FinalMap, view: Array, hidden: Array, progress: Progress) -> Preview:
    """Return a picture of a map within the corners of a `view`, grey around `hidden` places.

    Both are given in the coordinates of the map.
    """
    image = final.image
    if image is None:
        raise ValueError("Nothing is mapped.")
    grid = image.raster.grid
    in_view = grid.window_over(view)
    if in_view is None:
        raise InputError("The map lies outside this view. Move to it.")
    window = _middle(in_view, MOST_VALUES // len(image.bands))
    # Each cell of the picture is `stride` pixels wide, and shows its middle pixel.
    stride = math.ceil(math.sqrt(math.prod(window.shape) / MOST_CELLS))
    shape = np.maximum(np.array(window.shape) // stride, 1)

    cells = np.argwhere(np.ones(shape, bool))
    pixels = np.minimum(cells * stride + stride // 2, np.subtract(window.shape, 1)) + window[:2]
    reach = stride * float(np.clip(COVERED_SHARE * shape[1], *COVERED_CELLS))
    is_shown = _far_from(pixels, hidden, grid, reach)
    has_data, values = _predict(final, image, pixels[is_shown], progress)

    labels = final.model.samples.labels
    legend = _legend(final.model)
    limits = None if labels.classes or not len(values) else _limits(values)
    colours = np.zeros((*shape, 4), np.uint8)
    colours[tuple(cells[~is_shown].T)] = COVER
    if len(values):
        colours[tuple(cells[is_shown][has_data].T)] = _colours(values, legend, limits)
    bottom, right = (window[:2] + shape * stride).tolist()
    corners = grid.corners(Window(window.top, window.left, bottom, right))
    return Preview(colours, corners, window != in_view, legend, limits)


def _middle(window: Window, most_pixels: int) -> Window:
    """Return the middle of a window, in the same proportions, with at most so many pixels."""
    share = math.sqrt(min(most_pixels / math.prod(window.shape), 1))
    rows, columns = (int(side * (1 - share) / 2) for side in window.shape)
    return Window(
        window.top + rows, window.left + columns, window.bottom - rows, window.right - columns
    )


def _far_from(pixels: Array, places: Array, grid: Grid, reach: float) -> Array:
    """Return which pixels are more than `reach` pixels from all of some places on the map."""
    is_far = np.ones(len(pixels), bool)
    for position in grid.from_map(places):
        is_far &= np.hypot(*(pixels + 0.5 - position).T) > reach
    return is_far


def _predict(
    final: FinalMap, image: Image, pixels: Array, progress: Progress
) -> tuple[Array, Array]:
    """Return which of the `pixels` have data, and the prediction at those."""
    if len(pixels) == 0:
        return np.zeros(0, bool), np.empty(0)
    features = image.features(pixels, progress.part(0, 0.2))
    has_data = np.asarray(~np.isnan(features).any(axis=1))
    if not has_data.any():
        return has_data, np.empty(0)
    fitted = final.model.fitted
    rows = fitted.with_context(features[has_data], image.raster, image.bands, pixels[has_data])
    return has_data, predict_rows(fitted, rows, None, progress.part(0.5, 1)).values


def _legend(model: MapModel) -> dict[str, str]:
    classes = model.samples.labels.classes or ()
    return {label: colour for label, (_, colour) in zip(classes, class_legend(model))}


def _limits(values: Array) -> tuple[float, float]:
    """Return the 2nd and the 98th percentile, so that a few extremes do not take all contrast."""
    low, high = np.percentile(values, (2, 98))
    return float(low), float(high)


def _colours(values: Array, legend: dict[str, str], limits: tuple[float, float] | None) -> Array:
    """Return a row of RGBA for each class code, or for each number between some `limits`."""
    names = palette.RISING if limits else legend.values()
    table = np.array([[*bytes.fromhex(name[1:]), 255] for name in names])
    if limits is None:
        return table[values.round().astype(np.int64)]
    steps = np.linspace(*limits, len(table))
    return np.column_stack([np.interp(values, steps, channel) for channel in table.T])
