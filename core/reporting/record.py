"""The record of a run: plain JSON data, from which reports are drawn."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Mapping, Sequence
from enum import Enum, IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..errors import InputError
from ..language import tr
from ..progress import Note

FORMAT = "geoholdout-record"
VERSION = 1

Record = dict[str, Any]


def make_record(
    algorithm: str, versions: Mapping[str, str], notes: Sequence[Note], parts: Mapping[str, Any]
) -> Record:
    heading = {"format": FORMAT, "version": VERSION, "algorithm": algorithm}
    versions = {"GeoHoldout": __version__, **versions}
    return plain({**heading, "versions": versions, "notes": notes, **parts})


def read_record(path: Path) -> Record:
    remedy = tr("Give the RECORD that a GeoHoldout algorithm wrote.")
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            tr(
                "'{file}' cannot be read as JSON ({error}). {remedy}",
                file=path.name,
                error=error,
                remedy=remedy,
            )
        ) from error
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(tr("'{file}' is not a record. {remedy}", file=path.name, remedy=remedy))
    kinds = {"version": int, "algorithm": str, "versions": dict, "inputs": dict, "results": dict}
    if isinstance(record.get("version"), int) and record["version"] > VERSION:
        raise InputError(
            tr(
                "'{file}' is a record of version {version}, and this release reads up to version "
                "{latest}. Update GeoHoldout.",
                file=path.name,
                version=record["version"],
                latest=VERSION,
            )
        )
    for key, kind in kinds.items():
        if not (isinstance(record.get(key), kind) and record[key]):
            raise lacking(path.name, key)
    return record


def lacking(file: str, key: str) -> InputError:
    return InputError(
        tr("'{file}' is damaged: it lacks '{key}'. Use an intact copy.", file=file, key=key)
    )


def record_text(record: Record) -> str:
    return json.dumps(record, ensure_ascii=False, allow_nan=False)


def plain(value: Any) -> Any:
    """A value as JSON data, with None for figures that do not exist.

    A dataclass gives its fields, but for those marked `metadata={"recorded": False}`, and the
    properties that it lists in `recorded`.
    """
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if type(value) in (int, str):  # With floats, nearly all of a large table's cells.
        return value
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
    return value
