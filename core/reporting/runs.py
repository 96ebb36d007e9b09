"""A finished run, and the text in which a QGIS project keeps it. docs/dock.md describes that."""

from __future__ import annotations

import base64
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from jinja2 import TemplateError

from ..errors import CancelledError, InputError, unexpected
from . import record as records
from .map_data import MapData
from .migration import migrate
from .record import Record

FORMAT = "geoholdout-run"
VERSION = 1
#: Larger map data would make the project slow to save and to open.
MOST_MAP_BYTES = 8_000_000

#: What reading data of the wrong shape raises. GDAL and deep nesting raise RuntimeError.
_DAMAGE = (
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    EOFError,
    TemplateError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run: its record of results, and the data that draw its folds on the map."""

    record: Record
    #: None where the run has no split, or where only its record is known.
    map_data: MapData | None
    #: The run as a project keeps it.
    text: str
    #: Whether it was read from a file, which anyone may have changed.
    stored: bool = True

    @classmethod
    def of(cls, record: Record, map_data: MapData | None = None, *, stored: bool = True) -> Run:
        """Return the run of a record. Its `text` leaves out map data that are too large."""
        packed = map_data.packed() if map_data else b""
        kept = base64.b64encode(packed).decode() if 0 < len(packed) <= MOST_MAP_BYTES else None
        entry = {"format": FORMAT, "version": VERSION, "record": record, "atlas": kept}
        with errors_as_messages(stored):
            text = json.dumps(entry, separators=(",", ":"), allow_nan=False)
        return cls(record, map_data, text, stored)

    @classmethod
    def from_text(cls, text: str) -> Run:
        """Return the run that a project kept. Raise `InputError` if it is damaged or too new."""
        with errors_as_messages():
            entry = json.loads(text)
            if entry["version"] > VERSION or entry["record"]["version"] > records.VERSION:
                raise InputError("A later release wrote this run. Update GeoHoldout.")
            record = entry["record"]
            if (entry["format"], record["format"]) != (FORMAT, records.FORMAT):
                raise ValueError("format")
            map_data = (
                MapData.unpacked(base64.b64decode(entry["atlas"])) if entry["atlas"] else None
            )
            return cls(migrate(record), map_data, text)


@contextmanager
def errors_as_messages(stored: bool = True) -> Iterator[None]:
    """Turn errors within the block into an `InputError`.

    It blames a damaged record only if that was `stored`. Otherwise the error is an unexpected one.
    """
    try:
        yield
    except (InputError, CancelledError, OSError):
        raise
    except Exception as error:
        if not (stored and isinstance(error, _DAMAGE)):
            raise InputError(unexpected(error)) from error
        cause = f"{type(error).__name__}: {str(error)[:80]}"
        raise InputError(
            "The record is damaged ({cause}). Use an intact copy, or run it again.", cause=cause
        ) from error
