"""Finding the rows of a file that its layer lacks. QGIS and GDAL drop them without a word."""

from __future__ import annotations

import re
import struct
from pathlib import Path
from typing import Any

from qgis.core import QgsProviderRegistry, QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ..core.errors import InputError
from . import compat

_DIGIT = re.compile(r"\d")


def rows_without_coordinates(layer: Any, name: str) -> int:
    """Return how many rows have words, such as n/a, for coordinates. Refuse any other loss."""
    provider = layer.providerType()
    if provider not in ("ogr", "delimitedtext"):
        return 0
    path = Path(QgsProviderRegistry.instance().decodeUri(provider, layer.source())["path"])
    if not path.is_file():
        return 0
    if provider == "delimitedtext":
        return _check_delimited_text(layer, path, name)
    if path.suffix.lower() == ".shp":
        _check_shapefile(path, name)
    elif path.suffix.lower() in (".csv", ".tsv"):
        _check_lines(QgsVectorLayer(str(path)), path, "UTF-8", 0, name)
    return 0


def _check_delimited_text(layer: Any, path: Path, name: str) -> int:
    """Return how many rows QGIS could not place, by reading the file again as a plain table."""
    url = QUrl.fromEncoded(layer.source().encode())
    query = QUrlQuery(url)
    x, y, wkt, encoding, skipped = (
        query.queryItemValue(key, compat.DECODED)
        for key in ("xField", "yField", "wktField", "encoding", "skipLines")
    )
    query.removeAllQueryItems("subset")
    unfiltered = _with_query(url, query)
    for key in ("xField", "yField", "wktField", "geomType", "detectTypes", "field"):
        query.removeAllQueryItems(key)
    query.addQueryItem("geomType", "none")
    query.addQueryItem("detectTypes", "no")
    table = _with_query(url, query)
    axes = [wkt] if wkt else []
    if x and y:
        axes = [x, y]
    columns = [table.fields().lookupField(axis) for axis in axes]
    if min(columns, default=0) < 0:
        raise InputError(
            "QGIS finds no columns {names} in '{layer}'. Add it again with the right delimiter, "
            "and skip any lines above its header.",
            names=", ".join(f"'{axis}'" for axis in axes),
            layer=name,
        )
    rows = _check_lines(table, path, encoding, int(skipped or 0), name)
    placed = {feature.id() for feature in unfiltered.getFeatures() if feature.hasGeometry()}
    lost = [[row[at] for at in columns] for line, row in rows.items() if line not in placed]
    for cells in lost:
        if cells and all(map(_DIGIT.search, cells)):
            raise InputError(
                "QGIS cannot read the coordinates {example} of '{layer}', and leaves such rows "
                "out. Correct them, or add the layer again with its decimal separator.",
                example=" ".join(cells)[:60],
                layer=name,
            )
    return sum(any(map(str.strip, cells)) for cells in lost)


def _check_lines(
    table: Any, path: Path, encoding: str, skipped: int, name: str
) -> dict[int, list[str]]:
    """Return the table's rows by id, once each line of the file with a digit is accounted for."""
    rows = {
        feature.id(): ["" if compat.is_null(cell) else str(cell) for cell in feature.attributes()]
        for feature in table.getFeatures()
    }
    # Digits and line ends are the same bytes in every encoding but these.
    codec = encoding if re.fullmatch(r"UTF-(16|32)([BL]E)?", encoding, re.I) else "latin-1"
    text = path.read_text(codec, "replace")
    if "\0" in text.rstrip("\0\r\n") and table.providerType() == "ogr":
        raise InputError(
            "'{layer}' holds NUL characters, at which QGIS loses rows. Save it again as UTF-8.",
            layer=name,
        )
    lines = text.lstrip("\r\n").split("\n")[skipped + 1 :]
    written = sum(bool(_DIGIT.search(line)) for line in lines)
    read = 0
    # QGIS calls a column without a heading field_1, field_2 and so on.
    width = sum(not re.fullmatch(r"field_\d+", name) for name in table.fields().names())
    for row in rows.values():
        first, *more = re.split("[\r\n]", " ".join(row))
        # A cell may have several lines, but not ones that are rows of their own.
        more = [line for line in more if len(re.findall("[,;\t]", line)) < width - 1]
        more = more if sum(map(bool, row)) <= width else []
        read += sum(bool(_DIGIT.search(line)) for line in (first, *more))
    if read < written:
        raise InputError(
            "QGIS reads only {read:,} of the {written:,} rows of '{layer}'. The usual causes are "
            "mixed line ends and a stray quotation mark. Mend the file in an editor, or save it "
            "again from a spreadsheet.",
            read=read,
            written=written,
            layer=name,
        )
    return rows


def _with_query(url: QUrl, query: QUrlQuery) -> Any:
    url.setQuery(query)
    return QgsVectorLayer(bytes(url.toEncoded()).decode(), "", "delimitedtext")


def _check_shapefile(path: Path, name: str) -> None:
    """Refuse a Shapefile with a part that is shorter than its header says."""
    parts = {file.suffix.lower(): file for file in path.parent.iterdir() if file.stem == path.stem}
    for ending in parts.keys() & {".shp", ".shx", ".dbf"}:
        with parts[ending].open("rb") as stream:
            head = stream.read(32).ljust(32, b"\xff")
        # A .shp or .shx gives its length at byte 24, in words of 16 bits.
        expected_size = 2 * struct.unpack_from(">I", head, 24)[0]
        if ending == ".dbf":
            count, header_size, row_size = struct.unpack_from("<IHH", head, 4)
            # The index has a header of 100 bytes, and eight bytes a shape.
            shapes = (parts[".shx"].stat().st_size - 100) // 8 if ".shx" in parts else 0
            expected_size = header_size + max(count, shapes) * row_size
        if parts[ending].stat().st_size < expected_size:
            raise InputError(
                "The {ending} file of '{layer}' is incomplete, so rows are missing. Copy it again.",
                ending=ending,
                layer=name,
            )
