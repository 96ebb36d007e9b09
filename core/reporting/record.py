"""The record of a run: plain JSON data, from which reports are drawn."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Mapping, Sequence
from enum import Enum, IntEnum
from typing import Any

import numpy as np

from .. import __version__
from ..progress import Note

FORMAT = "geoholdout-record"
VERSION = 1

Record = dict[str, Any]


def make_record(
    algorithm: str, inputs: Mapping[str, Any], notes: Sequence[Note], sections: Mapping[str, Any]
) -> Record:
    heading = {"format": FORMAT, "version": VERSION, "geoholdout": __version__}
    return plain({**heading, "algorithm": algorithm, "inputs": inputs, "notes": notes, **sections})


def record_text(record: Record) -> str:
    return json.dumps(record, ensure_ascii=False, allow_nan=False)


def plain(value: Any) -> Any:
    """A value as JSON data, with None for figures that do not exist.

    A dataclass gives its fields, but for those marked `metadata={"recorded": False}`, and the
    properties that it lists in `recorded`.
    """
    if dataclasses.is_dataclass(value):
        fields = [f.name for f in dataclasses.fields(value) if f.metadata.get("recorded", True)]
        names = (*fields, *getattr(value, "recorded", ()))
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, Enum):
        return value.name.lower() if isinstance(value, IntEnum) else value.value
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
