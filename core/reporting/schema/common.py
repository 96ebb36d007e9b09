"""The schemas that many parts of a record use."""

from __future__ import annotations

from .encoding import Schema, keys

ESTIMATE = keys("value low high error:standard_error")
CLASS_SCORES = keys("users producers f1")
THUMBNAIL = keys("unit cell row column outlines code")


def estimates(names: str) -> dict[str, Schema]:
    """Return a schema that has an estimate under each of the space-separated `names`."""
    return dict.fromkeys(names.split(), ESTIMATE)
