"""Delimited text. QGIS leaves out, without a word, the rows whose coordinates it cannot read."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ..core.errors import InputError
from ..core.language import tr
from . import compat

_DECIMAL_COMMA = re.compile(r"\s*[+-]?[\d.]*,\d+\s*")


def unread_rows(layer: Any) -> int:
    """How many rows with coordinates the layer lacks. A wrong setting of the layer is refused."""
    url = QUrl.fromEncoded(layer.source().encode())
    query = QUrlQuery(url)
    axes = [query.queryItemValue(key, compat.DECODED) for key in ("xField", "yField")]
    if not all(axes):
        return 0
    query.removeAllQueryItems("subset")
    shown = _with_query(url, query)
    for key in ("xField", "yField", "geomType", "detectTypes", "field"):
        query.removeAllQueryItems(key)
    query.addQueryItem("geomType", "none")
    query.addQueryItem("detectTypes", "no")
    table = _with_query(url, query)
    columns = [table.fields().lookupField(name) for name in axes]
    if min(columns) < 0:
        raise InputError(
            tr(
                "QGIS finds no columns '{x}' and '{y}' in '{layer}'. Add it again with the right "
                "delimiter, and skip any lines above its header.",
                x=axes[0],
                y=axes[1],
                layer=layer.name(),
            )
        )
    whole = [feature.attributes() for feature in table.getFeatures()]
    if any(isinstance(cell, str) and "\r" in cell.strip() for row in whole for cell in row):
        raise InputError(
            tr(
                "'{layer}' mixes kinds of line ends, so QGIS runs rows together. Open it in a "
                "spreadsheet, and save it again.",
                layer=layer.name(),
            )
        )
    rows = [[row[index] for index in columns] for row in whole]
    cells = [[cell for cell in row if not compat.is_null(cell) and cell.strip()] for row in rows]
    unread = sum(map(bool, cells)) - sum(f.hasGeometry() for f in shown.getFeatures())
    commas = (cell for row in cells for cell in row if _DECIMAL_COMMA.fullmatch(cell))
    example = (
        next(commas, None)
        if unread and "," not in query.queryItemValue("decimalPoint", compat.DECODED)
        else None
    )
    if example:
        raise InputError(
            tr(
                "'{layer}' has coordinates with a decimal comma, such as {example}, and QGIS left "
                "those rows out. Add it again, with the comma as decimal separator.",
                layer=layer.name(),
                example=example,
            )
        )
    return max(unread, 0)


def _with_query(url: QUrl, query: QUrlQuery) -> Any:
    url.setQuery(query)
    return QgsVectorLayer(bytes(url.toEncoded()).decode(), "", "delimitedtext")
