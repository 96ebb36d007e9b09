"""A finished map that a caller holds, as the source that the workflows judge."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..samples.rasters.array_raster import ArraySource
from .images import as_codes, is_text
from .points import as_array
from .rasters import described
from .sources import are_tiles, array_source, is_described, read_raster, read_tiles
from .tiles import mosaic, without_gaps


def read_map(data: Any, name: str, keep_fill: bool) -> tuple[ArraySource, tuple[int, ...]]:
    """Return a map in any form as a raster, and its shape as the caller has it.

    Rows are one column, in which nothing is a collar.
    """
    if is_described(data):
        source = read_raster(data, name, keep_fill, 2)
        return source, source.values.shape[:2]
    if are_tiles(data, 2) and all(map(is_described, data)):
        source = without_gaps(mosaic([*map(described, read_tiles(data, name, keep_fill, 2))], name))
        return source, source.values.shape[:2]
    mapped = as_array(data) if not are_tiles(data, 2) else None
    if mapped is None or mapped.ndim not in (1, 2) or mapped.size == 0:
        raise InputError(
            "map has the shape {shape}. Give its classes or numbers as (rows, columns), or one for "
            "each row.",
            shape=(len(data), *data[0].shape) if mapped is None else mapped.shape,
        )
    legend = {}
    if is_text(mapped):
        names, (mapped,) = as_codes([mapped])
        legend = dict(enumerate(names.tolist(), 1))
    source = array_source(name, mapped.reshape(len(mapped), -1), keep_fill)
    tags = getattr(data, "tags", {})
    return replace(source, legend=legend, tags=tags, has_no_collar=mapped.ndim == 1), mapped.shape
