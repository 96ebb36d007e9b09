"""Counts the labels that someone has entered into a file of check points or a sampling plan.

Labels take hours to enter, so no output may replace such a file.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..geo.gdal_modules import gdal
from ..samples.labels.values import is_blank
from .reference_sample import SKIPPED

#: A table is a plan if it has all fields of one of these sets. No other output has them.
SIGNATURES = (
    {"site", "label"},
    {"site", "dissim"},
    {"site", "stratum"},
    {"stratum", "weight"},
)
#: The fields that hold values in a plan as it is written: its own, and those that formats add.
FILLED_IN_ADVANCE = frozenset(
    {"site", "stratum", "weight", "dissim", "x", "y", "crs", "wkt", "fid", "ogc_fid", "gml_id"}
    | {"id", "pk", "tessellate", "extrude", "visibility"}
)
#: A title may stand above the header of a spreadsheet, in up to so many rows.
HEADER_ROWS = 20
_TEXT = (".csv", ".tsv", ".txt")
_SPREADSHEETS = ("XLSX", "ODS", "CSV")

Row = Sequence[object]


def is_plan(fields: Iterable[str]) -> bool:
    """Return whether a table with these fields holds check points or a sampling plan."""
    names = {field.lower() for field in fields}
    return any(signature <= names for signature in SIGNATURES)


def count_entered(rows: Iterable[Row]) -> int:
    """Return how many rows of a plan hold an entry, or 0 if the table is no plan.

    The header is among the first `rows`. Any field that the user has added may hold the labels.
    """
    rows = iter(rows)
    for header in islice(rows, HEADER_ROWS):
        names = [str(cell).strip().lower() for cell in header]
        if is_plan(names):
            return sum(any(map(_is_entry, names, row)) for row in rows)
    return 0


def entered_in_file(path: Path, layer: str | None = None) -> int:
    """Return how many rows hold an entry in the plans of a file, or in its one `layer`.

    It is 0 for a file that is missing, or that is no table.
    """
    if not path.is_file():
        return 0
    if path.suffix.lower() in _TEXT:
        return count_entered(_text_rows(path))
    try:
        source = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    except RuntimeError:  # With GDAL's exceptions on, any other kind of file.
        return 0
    if source is None:
        return 0
    driver = source.GetDriver().ShortName
    count = 0
    for table in map(source.GetLayer, range(source.GetLayerCount())):
        if layer is None or table.GetName().casefold() == layer.casefold():
            header = [field.GetName() for field in table.schema]
            if driver in _SPREADSHEETS or is_plan(header):
                count += count_entered(_layer_rows(header, table, driver))
    return count


def _is_entry(name: str, cell: object) -> bool:
    if name in FILLED_IN_ADVANCE or is_blank(cell):
        return False
    return name != SKIPPED or str(cell).strip() != "0"


def _layer_rows(header: Row, table: Any, driver: str) -> Iterator[Row]:
    yield header
    for feature in table:
        cells = [feature.GetField(index) for index in range(len(header))]
        # MapInfo has no empty number, and writes 0 for it.
        yield [cell or None for cell in cells] if driver == "MapInfo File" else cells


def _text_rows(path: Path) -> Iterator[Row]:
    """Yield the rows of a delimited text file, if it may be a plan.

    Only the header need be legible, and it is ASCII in whatever encoding the file was saved.
    """
    text = path.read_bytes().replace(b"\0", b"").decode("latin-1")  # UTF-16 pads ASCII with 0.
    text = text.lstrip("\xef\xbb\xbf\xff\xfe")  # Byte order marks.
    after_field = re.search(r'\b(?:site|stratum)"? *([,;\t|])', text, re.I)
    if after_field:
        yield from csv.reader(re.split(r"[\r\n]+", text), delimiter=after_field[1])
