"""Schemas, and how a result is turned into JSON data by one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from enum import Enum, IntEnum
from typing import Any

import numpy as np

#: By key: the attribute that it is read from, and the schema of its value or of a list's items.
Schema = dict[str, tuple[str, Any]]


class Encoded(dict[str, Any]):
    """A part of an earlier record, which goes into a new one as it is."""


def keys(simple: str = "", /, **nested: Schema) -> Schema:
    """Return a schema of some `simple` keys, and of keys with `nested` schemas.

    A key whose attribute has another name is written key:attribute. A * stands for any key.
    """
    pairs = (name.split(":") for name in (*nested, *simple.split()))
    return {pair[0]: (pair[-1], nested.get(pair[0])) for pair in pairs}


def encode(value: Any, schema: Schema | None = None) -> Any:
    """A value as JSON data, with None for figures that do not exist."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or type(value) in (int, str):  # With floats, nearly all of a table's cells.
        return value
    if isinstance(value, (np.ndarray, np.generic)):
        return encode(value.tolist())
    if isinstance(value, (list, tuple)):
        return [encode(item, schema) for item in value]
    if isinstance(value, Encoded):
        return dict(value)
    if isinstance(value, Mapping):
        return {key: encode(item, schema and schema["*"][1]) for key, item in value.items()}
    if schema:
        return {key: encode(getattr(value, name), inner) for key, (name, inner) in schema.items()}
    if isinstance(value, Enum):
        return value.name.lower() if isinstance(value, IntEnum) else value.value
    return value


def absent_keys(data: Any, schema: Schema | None) -> Iterator[str]:
    for item in data if isinstance(data, list) else [data]:
        for key, (_, inner) in (schema or {}).items() if isinstance(item, dict) else ():
            if key != "*":
                yield from absent_keys(item[key], inner) if key in item else [key]
