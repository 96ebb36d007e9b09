"""The marks that stand for "no value" where nothing declares them: -9999, NA and their like."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

import numpy as np

from ...arrays import Array

#: What programs write: runs of nines below zero, and the limits of the integer types.
PROGRAM_MARKS = np.array(
    [-999, -9999, -99999, -999999, -32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1]
)
#: What people also type into a column of measurements. As class codes, these are ordinary.
TYPED_MARKS = np.array([-99, -99.9, -999.9, -9999.9, 99, 999, 999.9, 9999, 9999.9, 99999])
#: Nothing that is measured is this large. NetCDF fills with 1e20 and 9.97e36, GDAL with 3.4e38.
HUGE = 9.9e19

_MISSING_WORD = re.compile(r"#?n/?a|<na>|nan|null|no ?data|[+-]?inf|#[\w/]+[!?]|[-.?\u2013]", re.I)


def marks_among(values: Array, *, typed: bool = False) -> Array:
    """Return the marks that cannot be data, since the other `values` stay far from them.

    A mark need not occur in the values. With `typed`, the `TYPED_MARKS` count too.
    """
    marks = np.append(PROGRAM_MARKS, TYPED_MARKS if typed else [])
    others = values[(np.abs(values) < HUGE) & ~is_among(values, marks)]
    if len(others) == 0:
        return PROGRAM_MARKS[PROGRAM_MARKS < 0]
    low = float(others.min())
    high = float(others.max())
    # The others must stay within half of a program's mark, and within a fifth of a typed one.
    limits = marks / np.where(is_among(marks, PROGRAM_MARKS), 2, 5)
    # Beside one other value, a high mark is the second value of a mask.
    others_vary = 0 < high - low < np.inf
    is_far = np.where(marks < 0, low > limits, (high < limits) & others_vary)
    return marks[is_far]


def is_missing_value(values: Array, *, typed: bool = False) -> Array:
    """Return a mask of the values that are missing: NaN, huge, or a mark far from the others."""
    return ~(np.abs(values) < HUGE) | is_among(values, marks_among(values, typed=typed))


def is_among(values: Array, marks: Array) -> Array:
    """Return a mask of the values that equal a mark, in single precision as a file may keep it."""
    return np.isin(np.clip(values, -HUGE, HUGE).astype(np.float32), marks.astype(np.float32))


def is_missing_word(text: str) -> bool:
    """Return whether a text stands for no value, as NA, nan, NULL, #N/A and a dash do."""
    return bool(_MISSING_WORD.fullmatch(text))


def background_codes(
    counts: Mapping[float, float], classes: Collection[float] = (), corner_code: float | None = None
) -> list[float]:
    """Return which of -1, 255 and 65535 are fill, among class codes with no declared NoData.

       Such a code is fill where it stands apart from the other codes, or is their background.

       :param counts: How often each code occurs.
       :param classes: Codes that are known to be classes.
       :param corner_code:
    The code that lies in all four corners of the raster.
    """
    others = [code for code in counts if code not in (0, 255, 65535, -1)]
    if not others:  # A mask.
        return []
    lowest = min(others)
    highest = max(others)

    def is_background(code: int) -> bool:
        return code == corner_code or counts.get(code, 0) > sum(counts.values()) / 2

    are_shades = lowest > 30 and 255 % lowest <= 3  # Such as 85, 170 and 255.
    is_fill = {
        -1: lowest > 0 and (len(others) > 1 or 0 in counts),
        255: not are_shades and highest < 255 and (highest < 128 or is_background(255)),
        65535: highest < 65535 and is_background(65535),
    }
    return [code for code in counts if is_fill.get(int(code)) and code not in classes]
