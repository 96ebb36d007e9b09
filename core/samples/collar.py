"""Telling an untagged collar, the fill around a scene, from real values of 0.

Rain, a mask and a shadow are 0 as well. What sets fill apart is that it lies around the data, ends
at straight edges, and meets the data with a step.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ..arrays import Array
from .missing import PROGRAM_MARKS, marks_among

COLLAR_VALUES = (0, 255, -1, -99, 999, 9999, *PROGRAM_MARKS.tolist())
#: So many bands with measured values do not all take one value by chance.
MANY_BANDS = 3
_EIGHT = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Collar:
    """A pixel is fill where all of `bands` have `value`."""

    value: float
    bands: tuple[int, ...]


def suspects(pixels: Array) -> list[float]:
    """The usual fill values that one of some (bands, pixels) has in at least half of its bands."""
    present = np.maximum((~np.isnan(pixels)).sum(axis=0), 1)
    return [v for v in COLLAR_VALUES if (2 * (pixels == v).sum(axis=0) >= present).any()]


def find_collar(overview: Array, value: float) -> Collar | None:
    """`overview` is (bands, rows, columns) over the whole raster, its outer rows included."""
    present, equal = ~np.isnan(overview), overview == value
    mostly = 2 * equal.sum(axis=0) >= np.maximum(present.sum(axis=0), 1)
    varied = (present & ~equal).any(axis=(1, 2))
    bands = np.flatnonzero(varied & (equal[:, mostly].sum(axis=1) >= 0.95 * max(mostly.sum(), 1)))
    if len(bands) == 0:
        return None
    cube, fill = overview[bands], equal[bands].all(axis=0)
    data = ~fill & present[bands].all(axis=0)
    if data.sum() < 9 or not _is_collar(cube - value, fill, data, value):
        return None
    return Collar(value, tuple((bands + 1).tolist()))


def _is_collar(offsets: Array, fill: Array, data: Array, value: float) -> bool:
    """`offsets` are the bands' values minus the suspected fill `value`."""
    inner = offsets[:, data]
    if np.ptp(inner) == 0:  # A mask.
        return False
    if value in marks_among(inner.ravel() + value):
        return True
    border = ~ndimage.binary_erosion(np.ones(fill.shape, bool))
    region = ndimage.label(~data)[0]
    around = np.isin(region, region[border & ~data])
    rim = data & ndimage.binary_dilation(around & fill)
    if not rim.any() or not _ends_in_a_step(offsets, rim, data):
        return False

    pieces = np.bincount(ndimage.label(data, _EIGHT)[0][data])
    framed = around[border].mean() >= 0.75 and pieces.max() >= 0.95 * pieces.sum()
    straight = _beyond_hull(around & fill, data) >= 0.9
    many = sum(len(np.unique(band)) > 20 for band in inner[:50]) >= MANY_BANDS
    nearest, furthest = np.quantile(np.abs(inner), [0.001, 0.99])
    apart = nearest > 0.15 * furthest
    corners = region[:: max(len(region) - 1, 1), :: max(region.shape[1] - 1, 1)]
    in_corners = np.isin(region[fill], corners).mean() >= 2 / 3 and rim.sum() <= 2 * border.sum()
    return bool(sum((framed, straight, many or apart)) >= 2 or (many and in_corners))


def _ends_in_a_step(offsets: Array, rim: Array, data: Array) -> bool:
    """Values that taper off towards the suspected fill, as rain does, are measured."""
    size = np.abs(offsets).mean(axis=0)
    behind = data & ~rim & ndimage.binary_dilation(rim)
    at_rim = np.median(size[rim])
    return bool(at_rim >= 0.7 * np.median(size[behind if behind.any() else data]))


def _beyond_hull(chosen: Array, data: Array) -> float:
    """The share of the `chosen` pixels that lie outside the convex hull of the data."""
    outline = np.argwhere(data & ~ndimage.binary_erosion(data))
    faces = ConvexHull(outline, qhull_options="QJ").equations
    pixels = np.argwhere(chosen)
    return float(((pixels @ faces[:, :2].T + faces[:, 2]).max(axis=1) > -0.5).mean())
