"""Anything that a caller holds of an image, as the source that the workflows read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..progress import Progress
from ..samples.rasters.array_raster import ArraySource
from .data_arrays import is_data_array, read_data_array
from .map_arrays import MapArray
from .raster_files import is_raster_file, read_raster_file
from .rasters import described
from .tiles import mosaic

#: Of more tiles than this, each file is open only while it is read.
MOST_OPEN_FILES = 64


def is_described(data: Any) -> bool:
    """Tell whether something is a raster that says which of its axes is which."""
    is_placed_map = isinstance(data, MapArray) and data.transform is not None
    return is_raster_file(data) or is_data_array(data) or is_placed_map


def is_image(data: Any) -> bool:
    """Tell an image or tiles from rows."""
    if is_described(data) or are_tiles(data, 3):
        return True
    return len(data.shape if hasattr(data, "shape") else np.shape(data)) == 3


def are_tiles(data: Any, axes: int) -> bool:
    """Tell whether something holds several images of three axes, or several labels of two."""
    if isinstance(data, (list, tuple)):
        first = data[0] if data else None
        return is_described(first) or getattr(first, "ndim", 0) in (axes, 3)
    return isinstance(data, np.ndarray) and data.ndim == 4


def read_raster(
    data: Any, name: str, keep_fill: bool, axes: int = 3, count: int = 1
) -> ArraySource:
    """Return one of `count` images of three axes, or labels of two. A file keeps its own name."""
    if is_raster_file(data):
        return replace(read_raster_file(data, count <= MOST_OPEN_FILES), keep_fill=keep_fill)
    if is_data_array(data):
        return replace(read_data_array(data, name), keep_fill=keep_fill)
    if is_described(data):
        return replace(data.as_source(name), keep_fill=keep_fill)
    return array_source(name, with_axes(data, axes), keep_fill)


def read_tiles(data: Sequence[Any], name: str, keep_fill: bool, axes: int = 3) -> list[ArraySource]:
    """Return each of some tiles, which messages call by their place in the list."""
    return [
        read_raster(tile, f"{name}[{number}]", keep_fill, axes, len(data))
        for number, tile in enumerate(data)
    ]


def read_image_of(
    data: Any, band_count: int, name: str, keep_fill: bool, progress: Progress
) -> ArraySource:
    """Return an image, or tiles as one, that should have so many bands."""
    if not are_tiles(data, 3):
        return with_bands_last(read_raster(data, name, keep_fill), progress, count=band_count)
    tiles = read_tiles(data, name, keep_fill)
    upright = [with_bands_last(tile, progress, count=band_count) for tile in tiles]
    return mosaic([*map(described, upright)], name)


def with_bands_last(
    source: ArraySource,
    progress: Progress,
    *,
    size: Sequence[int] | None = None,
    count: int | None = None,
) -> ArraySource:
    """Turn a bare array whose `size` in pixels, or `count` of bands, shows that they are first."""
    if type(source) is not ArraySource:
        return source
    shape = source.values.shape
    if size is None:
        may_be_last = shape[2] == count
        may_be_first = shape[0] == count
    else:
        may_be_last = shape[:2] == tuple(size)
        may_be_first = shape[1:] == tuple(size)
    if may_be_first and may_be_last:
        progress.warn(
            "'{name}' has the shape {shape}, which does not show whether its bands come first or "
            "last. They are taken to be last. If they are first, give numpy.moveaxis(X, 0, -1).",
            name=source.name,
            shape=shape,
        )
    if may_be_first and not may_be_last:  # As rasterio reads.
        return replace(source, values=source.values.transpose(1, 2, 0))
    return source


def array_source(name: str, values: Array, keep_fill: bool) -> ArraySource:
    """Return an array as a raster, which messages call by this name."""
    return ArraySource(name, name, keep_fill=keep_fill, values=values)


def with_axes(values: Any, axes: int) -> Array:
    """Return an image with three axes, or its labels with two."""
    array = values if np.ma.isMaskedArray(values) else np.asarray(values)
    if axes == 2 and array.ndim == 3 and 1 in array.shape[::2]:  # A raster's only band.
        array = array[0] if len(array) == 1 else array[..., 0]
    if array.ndim != axes:
        raise InputError(
            "Without places, X is an image of (rows, columns, bands), and y its labels of "
            "(rows, columns). For rows, give their places."
        )
    return array
