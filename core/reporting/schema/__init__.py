"""The keys of a record, which docs/record.md explains. Code may be renamed; these may not.

A record is a run's results as JSON data. A schema says which attributes of a result go into it, and
under which keys.
"""

from __future__ import annotations

from . import diagnosis, maps
from .common import THUMBNAIL
from .diagnosis import API_RESULT, SEMIVARIOGRAM
from .encoding import Encoded, Schema, absent_keys, encode

__all__ = [
    "API_RESULT",
    "PARTS",
    "SEMIVARIOGRAM",
    "Encoded",
    "absent_keys",
    "encode",
    "part_schema",
]

#: What an algorithm may write beside the heading.
PARTS = {**diagnosis.PARTS, **maps.PARTS}


def part_schema(algorithm: str, part: str) -> Schema | None:
    """Return the schema of one part of an algorithm's record."""
    return THUMBNAIL if (algorithm, part) == ("auditsplit", "map") else PARTS[part][1]
