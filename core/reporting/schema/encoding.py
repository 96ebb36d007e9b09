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
    schema: Schema = {}
    for name in (*nested, *simple.split()):
        key, _, attribute = name.partition(":")
        schema[key] = (attribute or key, nested.get(key))
    return schema


def encode(value: Any, schema: Schema | None = None) -> Any:
    """Return a value as JSON data, with None for NaN and infinity.

    Of an object, it keeps the attributes that the `schema` names.
    """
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
    """Yield the keys of a schema, at any depth, that some JSON data lack."""
    items = data if isinstance(data, list) else [data]
    for item in items:
        if not (schema and isinstance(item, dict)):
            continue
        for key, (_, inner) in schema.items():
            if key == "*":
                continue
            if key in item:
                yield from absent_keys(item[key], inner)
            else:
                yield key
