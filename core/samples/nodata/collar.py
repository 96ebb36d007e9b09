"""Telling an untagged collar, the fill around a scene, from real values of 0.

Rain, a mask and a shadow are 0 as well. What sets fill apart is that it lies around the data, ends
at straight edges, and meets the data with a step.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ...arrays import Array
from ...geo.grid import Window
from .marks import PROGRAM_MARKS, marks_among
from .stored_raster import StoredRaster

#: The values that a collar may have.
COLLAR_VALUES = (0, 255, -1, -99, 999, 9999, *PROGRAM_MARKS.tolist())
#: So many bands with measured values do not all take one value by chance.
MANY_BANDS = 3
#: A band with more distinct values than this is measured, and no mask or class map.
MOST_CODES = 20
#: The side, in pixels, of the overview on which a collar is judged.
OVERVIEW = 160
#: So many bands, the witnesses, stand for all where a whole raster has to be read.
WITNESSES = 5
#: A band has the collar if it holds the value at this share of the pixels where most bands do.
LEAST_AGREEMENT = 0.95
#: Fewer pixels of data in the overview show no outline.
LEAST_DATA_PIXELS = 9
#: Fill is a frame if it takes this share of the raster's border,
FRAME_BORDER_SHARE = 0.75
#: and if this share of the data is in one piece.
FRAME_PIECE_SHARE = 0.95
#: Fill lies in the corners if this share of it is joined to one.
CORNER_SHARE = 2 / 3
#: The edges are straight if this share of the fill lies outside the convex hull of the data.
STRAIGHT_SHARE = 0.9
#: No values are near the fill if the nearest is over this share as far from it as the furthest.
GAP_SHARE = 0.15
#: The data end in a step if their rim is this share as far from the fill value as the next pixels.
STEP_SHARE = 0.7
_EIGHT_NEIGHBOURS = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Collar:
    """The fill around a scene: the pixels where all of some bands have one `value`."""

    value: float
    #: The numbers of those bands, which stand for all.
    witnesses: tuple[int, ...]


@dataclass(frozen=True)
class Outline:
    """Where a raster's data lie, and the collar around them if there is one."""

    #: The smallest window around the data. None if they reach all four corners.
    footprint: Window | None = None
    collar: Collar | None = None
    collar_pixels: int = 0


def witnesses_of(bands: Sequence[int]) -> tuple[int, ...]:
    """Return up to `WITNESSES` of the band numbers, spread evenly over them."""
    positions = np.unique(np.linspace(0, len(bands) - 1, WITNESSES).astype(np.int64))
    return tuple(bands[position] for position in positions)


def find_outline(raster: StoredRaster, undeclared: Sequence[int]) -> Outline:
    """Return the window around a raster's data, and any collar in the `undeclared` bands.

    Those are the bands that declare no NoData. A raster with data in its corners costs four reads
    of one pixel.
    """
    bands = raster.measured_bands
    height, width = raster.grid.shape
    corners = _read_lattice(raster, [0, height - 1], [0, width - 1], bands).reshape(len(bands), -1)
    has_gaps = np.isnan(corners).all(axis=0).any()
    suspects = _suspected_values(corners[np.isin(bands, undeclared)]) if undeclared else []
    if suspects:
        rows = np.unique(np.linspace(0, height - 1, OVERVIEW).astype(np.int64))
        columns = np.unique(np.linspace(0, width - 1, OVERVIEW).astype(np.int64))
        overview = _read_lattice(raster, rows.tolist(), columns.tolist(), undeclared)
        for value in suspects:
            collar = _find_collar(overview, undeclared, value)
            if collar is not None:
                return _measure_outline(raster, collar.witnesses, collar)
    if not has_gaps:
        return Outline()
    middle = raster.read_declared(Window(height // 2, 0, height // 2 + 1, width), bands)
    filled = [band for band, row in zip(bands, middle) if not np.isnan(row).all()]
    return _measure_outline(raster, witnesses_of(filled or bands), None)


def _read_lattice(
    raster: StoredRaster, rows: Sequence[int], columns: Sequence[int], bands: Sequence[int]
) -> Array:
    """Return (bands, rows, columns). Two columns are read by themselves, and more as whole rows."""

    def read_row(row: int) -> Array:
        if len(columns) > 2:
            whole_row = raster.read_declared(Window(row, 0, row + 1, columns[-1] + 1), bands)
            return whole_row[..., columns]
        pixels = [Window(row, column, row + 1, column + 1) for column in columns]
        return np.concatenate([raster.read_declared(pixel, bands) for pixel in pixels], axis=2)

    return np.concatenate([read_row(row) for row in rows], axis=1)


def _measure_outline(
    raster: StoredRaster, witnesses: Sequence[int], collar: Collar | None
) -> Outline:
    """Count the collar's pixels, and find the smallest window around the data. It takes a pass."""
    count = 0
    ends = []
    for window in raster.windows(len(witnesses)):
        values = raster.read_declared(window, witnesses)
        data = np.any(~np.isnan(values), axis=0)
        if collar is not None:
            is_fill = (values == collar.value).all(axis=0)
            count += int(is_fill.sum())
            data &= ~is_fill
        if data.any():
            end_rows = np.flatnonzero(np.any(data, axis=1))[[0, -1]]
            end_columns = np.flatnonzero(np.any(data, axis=0))[[0, -1]]
            ends.append(np.column_stack([end_rows, end_columns]) + window[:2])
    return Outline(Window.around(np.vstack(ends)) if ends else None, collar, count)


def _suspected_values(pixels: Array) -> list[float]:
    """Return the usual fill values that one of some (bands, pixels) has in half of its bands."""
    band_counts = np.maximum((~np.isnan(pixels)).sum(axis=0), 1)
    return [
        value for value in COLLAR_VALUES if (2 * (pixels == value).sum(axis=0) >= band_counts).any()
    ]


def _find_collar(overview: Array, numbers: Sequence[int], value: float) -> Collar | None:
    """Return the collar of this `value`, or None if the raster has no such collar.

    `overview` is (bands, rows, columns) over the whole raster, its outer rows included. `numbers`
    are those of its bands.
    """
    present = ~np.isnan(overview)
    equal = overview == value
    in_most_bands = 2 * equal.sum(axis=0) >= np.maximum(present.sum(axis=0), 1)
    has_other_values = (present & ~equal).any(axis=(1, 2))
    agreeing_pixels = equal[:, in_most_bands].sum(axis=1)
    agrees = agreeing_pixels >= LEAST_AGREEMENT * max(in_most_bands.sum(), 1)
    bands = np.flatnonzero(has_other_values & agrees)
    if len(bands) == 0:
        return None
    fill = equal[bands].all(axis=0)
    data = ~fill & present[bands].all(axis=0)
    if data.sum() < LEAST_DATA_PIXELS or not _is_collar(overview[bands] - value, fill, data, value):
        return None
    return Collar(value, witnesses_of([numbers[band] for band in bands.tolist()]))


def _is_collar(offsets: Array, fill: Array, data: Array, value: float) -> bool:
    """Return whether the pixels `fill` are a collar around the pixels `data`.

    `offsets` are the bands' values minus the suspected fill `value`.
    """
    data_offsets = offsets[:, data]
    if np.ptp(data_offsets) == 0:  # A mask.
        return False
    if value in marks_among(data_offsets.ravel() + value):
        return True
    border = ~ndimage.binary_erosion(np.ones(fill.shape, bool))
    gap, _ = ndimage.label(~data)
    outside = np.isin(gap, gap[border & ~data])
    rim = data & ndimage.binary_dilation(outside & fill)
    if not rim.any() or not _ends_in_a_step(offsets, rim, data):
        return False

    piece, _ = ndimage.label(data, _EIGHT_NEIGHBOURS)
    piece_sizes = np.bincount(piece[data])
    is_frame = (
        outside[border].mean() >= FRAME_BORDER_SHARE
        and piece_sizes.max() >= FRAME_PIECE_SHARE * piece_sizes.sum()
    )
    has_straight_edges = _share_beyond_hull(outside & fill, data) >= STRAIGHT_SHARE
    measured_bands = sum(len(np.unique(band)) > MOST_CODES for band in data_offsets[:50])
    has_many_bands = measured_bands >= MANY_BANDS
    nearest, furthest = np.quantile(np.abs(data_offsets), [0.001, 0.99])
    stands_apart = nearest > GAP_SHARE * furthest
    signs = (is_frame, has_straight_edges, has_many_bands or stands_apart)

    corner_gaps = gap[np.ix_([0, -1], [0, -1])]
    has_short_rim = rim.sum() <= 2 * border.sum()
    fills_corners = np.isin(gap[fill], corner_gaps).mean() >= CORNER_SHARE and has_short_rim
    return bool(sum(signs) >= 2 or (has_many_bands and fills_corners))


def _ends_in_a_step(offsets: Array, rim: Array, data: Array) -> bool:
    """Return whether the data keep their level up to their `rim`.

    Values that taper off towards the suspected fill, as rain does, are measured.
    """
    size = np.abs(offsets).mean(axis=0)
    behind = data & ~rim & ndimage.binary_dilation(rim)
    at_rim = np.median(size[rim])
    further_in = np.median(size[behind if behind.any() else data])
    return bool(at_rim >= STEP_SHARE * further_in)


def _share_beyond_hull(chosen: Array, data: Array) -> float:
    """Return the share of the `chosen` pixels that lie outside the convex hull of the data."""
    outline = np.argwhere(data & ~ndimage.binary_erosion(data))
    faces = ConvexHull(outline, qhull_options="QJ").equations
    pixels = np.argwhere(chosen)
    # Each face is a unit normal and an offset. The distances are in pixels, and negative inside.
    distances = (pixels @ faces[:, :2].T + faces[:, 2]).max(axis=1)
    return float((distances > -0.5).mean())
