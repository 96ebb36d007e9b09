"""Which axes of a bare array are an image's bands, rows and columns."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...phrases import listed
from ..labels.values import MAX_CLASSES
from .array_files import shape_text


class Axes(IntEnum):
    """The order of an array's axes, as the parameter AXES numbers them."""

    AUTOMATIC = 0
    ROWS_COLUMNS_BANDS = 1
    BANDS_ROWS_COLUMNS = 2
    COLUMNS_ROWS_BANDS = 3
    BANDS_COLUMNS_ROWS = 4
    ROWS_BANDS_COLUMNS = 5
    BANDS_BY_PIXELS = 6


#: By the value of `Axes`: the array's axes that hold the bands, the rows and the columns.
_ORDERS = {1: (2, 0, 1), 2: (0, 1, 2), 3: (2, 1, 0), 4: (0, 2, 1), 5: (1, 0, 2)}
#: A matrix of measurements that is this many times as long as wide is a list of pixels.
OBLONG = 8
#: An axis may hold the bands if its means vary this many times more than another axis's.
VARIANCE_RATIO = 5


def as_cube(array: Array, axes: Axes, rows: int | None, matlab: bool) -> Array:
    """Return an array of two or three axes as (bands, rows, columns).

    `rows` is the image's height, where it is known. `matlab` says that it is from a .mat file.
    """
    if array.ndim == 3:
        if axes == Axes.BANDS_BY_PIXELS:
            raise InputError("The array has three axes, so it is not a list of pixels. Unset AXES.")
        if axes == Axes.AUTOMATIC:
            axes = _guess_axes(array, rows, matlab)
        return array.transpose(_ORDERS[axes])

    is_oblong = max(array.shape) >= OBLONG * min(array.shape) and rows != len(array)
    is_pixel_list = is_oblong and (rows is not None or len(np.unique(array)) > MAX_CLASSES)
    if axes == Axes.BANDS_BY_PIXELS or (axes == Axes.AUTOMATIC and is_pixel_list):
        bands_by_pixels = array if len(array) < array.shape[1] else array.T
        return _unfold(bands_by_pixels, rows, matlab)
    has_columns_first = axes in (Axes.COLUMNS_ROWS_BANDS, Axes.BANDS_COLUMNS_ROWS)
    band = array.T if has_columns_first else array
    return band[None]


def _guess_axes(array: Array, rows: int | None, matlab: bool) -> Axes:
    """Return the order of three axes. Their lengths and their values must not disagree on it."""
    first, middle, last = array.shape
    variance, least = _variance_of_means(array)
    middle_varies = variance[1] > max(
        VARIANCE_RATIO * variance[0], VARIANCE_RATIO * variance[2], least
    )
    if middle_varies and 2 * middle <= min(first, last) and rows in (None, first):
        return Axes.ROWS_BANDS_COLUMNS  # As line scanners write it.
    if (rows == middle) != (rows == first):
        return Axes.ROWS_COLUMNS_BANDS if rows == first else Axes.BANDS_ROWS_COLUMNS

    # Each pair says whether a sign points to the first axis, and whether to the last.
    is_beside_square = (middle == last != first, first == middle != last)
    is_short = (2 * first <= min(middle, last), 2 * last <= min(first, middle))
    if any(is_beside_square):
        by_shape = is_beside_square
    elif any(is_short):
        by_shape = is_short
    else:
        by_shape = (False, matlab)
    by_values = (
        variance[0] > VARIANCE_RATIO * variance[2] and variance[0] > least,
        variance[2] > VARIANCE_RATIO * variance[0] and variance[2] > least,
    )
    options = (Axes.BANDS_ROWS_COLUMNS, Axes.ROWS_COLUMNS_BANDS)
    votes = [option for option, *signs in zip(options, by_shape, by_values) if any(signs)]
    if len(votes) == 1:
        return votes[0]
    raise InputError(
        "The array of {shape} may have {last} bands (AXES=1: rows, columns, bands) or {first} "
        "(AXES=2: bands, rows, columns). Set AXES.",
        shape=shape_text(array.shape),
        last=last,
        first=first,
    )


def _variance_of_means(array: Array) -> tuple[list[float], float]:
    """Return the variance of the means along each axis, and the least that suggests bands.

    Bands differ in their means far more than the rows or columns of a landscape do.
    """
    thinning = tuple(slice(None, None, size // 100 + 1) for size in array.shape)
    thinned = np.nan_to_num(array[thinning] * 1.0)
    other_axes = ((1, 2), (0, 2), (0, 1))
    variances = [thinned.mean(axis=axes, dtype=float).var() for axes in other_axes]
    return variances, thinned.var(dtype=float) / 5


def _unfold(matrix: Array, rows: int | None, matlab: bool) -> Array:
    """Return (bands, pixels) as a cube. MATLAB lists pixels by column, and numpy by row."""
    bands, pixels = matrix.shape
    if rows and pixels % rows == 0:
        return matrix.reshape((bands, rows, pixels // rows), order="F" if matlab else "C")
    heights = [n for n in range(2, pixels // 2 + 1) if pixels % n == 0]
    heights.sort(key=lambda n: abs(np.log(n * n / pixels)))  # The squarest image first.

    raise InputError(
        "The array looks like {bands} bands of {pixels:,} pixels. Set ROWS to the image's height; "
        "these fit: {heights}. If it is one band as it stands, set AXES=1.",
        bands=bands,
        pixels=pixels,
        heights=listed(heights, 8) or "1",
    )
