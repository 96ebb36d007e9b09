"""The record of a run: plain JSON data, from which reports are drawn."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..language import tr
from ..progress import Note
from .migration import migrate
from .schema import encode, part_schema

FORMAT = "geoholdout-record"
VERSION = 3

Record = dict[str, Any]


def make_record(
    algorithm: str, heading: Mapping[str, Any], notes: Sequence[Note], parts: Mapping[str, Any]
) -> Record:
    """Return a run's record. The `heading` has its versions, inputs and results."""
    record = encode({"format": FORMAT, "version": VERSION, "algorithm": algorithm, **heading})
    for name, part in {"notes": notes, **parts}.items():
        record[name] = encode(part, part_schema(algorithm, name))
    return record


def read_record(path: Path) -> Record:
    """Return the record in a file, in the latest format. Raise `InputError` if it is unusable."""
    remedy = tr("Give the RECORD that a GeoHoldout algorithm wrote.")
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            "'{file}' cannot be read as JSON ({error}). {remedy}",
            file=path.name,
            error=error,
            remedy=remedy,
        ) from error
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError("'{file}' is not a record. {remedy}", file=path.name, remedy=remedy)
    kinds = {"version": int, "algorithm": str, "versions": dict, "inputs": dict, "results": dict}
    if isinstance(record.get("version"), int) and record["version"] > VERSION:
        raise InputError(
            "'{file}' is a record of version {version}, and this release reads up to version "
            "{latest}. Update GeoHoldout.",
            file=path.name,
            version=record["version"],
            latest=VERSION,
        )
    for key, kind in kinds.items():
        if not (isinstance(record.get(key), kind) and record[key]):
            raise lacking(path.name, key)
    try:
        return migrate(record)
    except (LookupError, TypeError, AttributeError) as error:
        raise lacking(path.name, str(error).strip("'")) from error


def lacking(file: str, key: str) -> InputError:
    """Return the error to raise for a record file that lacks a key."""
    return InputError(
        "'{file}' is damaged: it lacks '{key}'. Use an intact copy.", file=file, key=key
    )


def record_text(record: Record) -> str:
    """Return a record as JSON text."""
    return json.dumps(record, ensure_ascii=False, allow_nan=False)
