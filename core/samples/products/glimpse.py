"""A glimpse of a band: a small sample of its stored values, to check what its file says of them."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np

from ...arrays import Array
from ...geo.gdal_modules import gdal

#: A glimpse is this many windows down and across, each this many pixels wide.
WINDOWS = 4
SIDE = 128
#: Reflectance and radiance stay below this, and a sensor's 16-bit counts (digital numbers) do not.
LEAST_COUNT = 100


def glimpse(band: Any) -> Array:
    """Return a flat array of a GDAL band's values in evenly spread windows, without its NoData.

    A band of up to 512 pixels square is read whole.
    """
    parts = [np.empty(0)]
    for (left, width), (top, height) in product(_spans(band.XSize), _spans(band.YSize)):
        try:
            data = band.ReadRaster(left, top, width, height, buf_type=gdal.GDT_Float64)
        except RuntimeError:  # A damaged file is refused when its pixels are used.
            continue
        parts.append(np.frombuffer(data or b"", float))
    values = np.concatenate(parts)
    return values[np.isfinite(values) & (values != band.GetNoDataValue())]


def holds_digital_numbers(band: Any) -> bool:
    """Return whether a band still holds a sensor's 16-bit counts.

    A copy that was converted to reflectance, or to 8 bits, may keep the product's name and tags.
    """
    if not gdal.GetDataTypeName(band.DataType).startswith("Float"):
        return bool(band.DataType != gdal.GDT_Byte)
    values = glimpse(band)
    values = values[values > 0]
    return len(values) == 0 or bool(np.median(values) > LEAST_COUNT)


def _spans(size: int) -> list[tuple[int, int]]:
    """Return the start and the length of each window along one axis."""
    if size <= WINDOWS * SIDE:
        return [(0, size)]
    middles = (np.arange(WINDOWS) + 0.5) * size / WINDOWS
    return [(int(middle) - SIDE // 2, SIDE) for middle in middles]
