"""Reading tables of places whose header is not their first line.

QGIS takes the title above the header for the header.
"""

from __future__ import annotations

import csv
import io
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsProcessingFeatureSource, QgsProviderRegistry, QgsVectorLayer

from ..core.errors import InputError
from . import compat
from .spreadsheets import ENDINGS, field_index

#: The header is looked for among this many rows.
MOST_TITLE_ROWS = 30
Rows = list[list[str]]


def below_title(layer: Any, features: Any, name: str, context: Any) -> Any:
    """Return the table below a file's title as a feature source; None if it has no title.

    `features` are those that Processing gives of the `layer`.
    """
    if layer.providerType() not in ("ogr", "delimitedtext") or layer.isSpatial():
        return None
    path = Path(
        QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())["path"]
    )
    if (
        field_index(features, "crs") >= 0
        or path.suffix.lower() not in ENDINGS
        or not path.is_file()
    ):
        return None
    is_text = path.suffix.lower() in (".csv", ".tsv")
    rows = _text_rows(path, name) if is_text else _from_header(_sheet_rows(layer))
    if not rows:
        return None
    if layer.subsetString() or layer.isModified() or features.featureCount() < layer.featureCount():
        raise InputError(
            "'{layer}' has a title above its header, so a filter, a selection or an edit cannot "
            "be applied to it. Delete the lines above the header, and add it again.",
            layer=name,
        )
    table = context.temporaryLayerStore().addMapLayer(_memory_layer(rows, name))
    return QgsProcessingFeatureSource(table, context)


def _text_rows(path: Path, name: str) -> Rows:
    """Return the rows from the header on, split at the delimiter that shows a header."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = text.split("\n")
    for at, line in enumerate(lines[:MOST_TITLE_ROWS]):
        for delimiter in ",;\t":
            if not _is_header([cell.strip('" ') for cell in line.split(delimiter)]):
                continue
            table = io.StringIO("\n".join(lines[at:]))
            try:
                return list(csv.reader(table, delimiter=delimiter, strict=True))
            except csv.Error as error:
                raise InputError(
                    "'{layer}' cannot be read ({cause}). Look for a stray quotation mark.",
                    layer=name,
                    cause=error,
                ) from None
    return []


def _sheet_rows(layer: Any) -> Rows:
    return [
        ["" if compat.is_null(cell) else str(cell) for cell in feature.attributes()]
        for feature in layer.getFeatures()
    ]


def _from_header(rows: Rows) -> Rows:
    """Return the rows from the header on, or none if there is no header."""
    starts = [at for at, row in enumerate(rows[:MOST_TITLE_ROWS]) if _is_header(row)]
    return rows[starts[0] :] if starts else []


def _is_header(row: list[str]) -> bool:
    """Return whether a row names the column crs, and wkt or both x and y."""
    headings = {cell.strip().lower() for cell in row}
    return "crs" in headings and ("wkt" in headings or {"x", "y"} <= headings)


def _memory_layer(rows: Rows, name: str) -> Any:
    """Return a table of text, with a field for each column that has a heading of its own."""
    header = [heading.strip() for heading in rows[0]]
    kept = [at for at, heading in enumerate(header) if heading and header.index(heading) == at]
    table = QgsVectorLayer("None", name, "memory")
    table.dataProvider().addAttributes([compat.field(header[at], str) for at in kept])
    table.updateFields()
    features = []
    for row in filter(any, rows[1:]):
        feature = QgsFeature(table.fields())
        feature.setAttributes([row[at] if at < len(row) else "" for at in kept])
        features.append(feature)
    table.dataProvider().addFeatures(features)
    return table
