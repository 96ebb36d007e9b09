"""Layers in files that hold no geometry: their places stand in columns, and are read back."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY

from ..core.errors import InputError
from ..core.language import tr
from ..core.phrases import listed
from ..core.samples.labels.values import is_blank
from ..core.samples.nodata.marks import is_missing_word
from . import compat

#: The formats that hold no geometry.
ENDINGS = (".csv", ".tsv", ".xlsx", ".ods")
#: What the column crs holds for a layer without a CRS.
NO_CRS = "none"
#: Such as 501,605.25 or 5,798,185 or 5 798 185, whose signs can only part thousands.
_GROUPED = re.compile(r"-?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,}|([\s']\d{3})+(\.\d+)?)")


def place_columns(
    geometries: Iterable[QgsGeometry], points: bool, crs: str
) -> dict[str, tuple[type, list[Any]]]:
    """Return the columns that stand for geometries: x and y, or wkt, and crs.

    The CRS is in every row, where no editing or mailing loses it.
    """
    shapes = list(geometries)
    system = QgsCoordinateReferenceSystem.fromWkt(crs).authid()
    name = system if system.startswith(("EPSG:", "ESRI:")) else crs or NO_CRS
    columns: dict[str, tuple[type, list[Any]]] = {}
    if points:
        columns["x"] = (float, [shape.asPoint().x() for shape in shapes])
        columns["y"] = (float, [shape.asPoint().y() for shape in shapes])
    else:
        columns["wkt"] = (str, [shape.asWkt() for shape in shapes])
    return {**columns, "crs": (str, [name] * len(shapes))}


def field_index(source: Any, name: str) -> int:
    """Return a field's index, or -1. Case and the spaces around a heading do not matter."""
    fields = source.fields()
    index = int(fields.lookupField(name))
    if index >= 0:
        return index
    headings = [heading.strip().lower() for heading in fields.names()]
    return headings.index(name.lower()) if name.lower() in headings else -1


def check_places(source: Any, name: str) -> None:
    """Refuse a feature source that has neither geometry nor the columns that stand for it."""
    x, y, wkt, crs = (field_index(source, column) for column in ("x", "y", "wkt", "crs"))
    has_places = (x >= 0 and y >= 0) or wkt >= 0
    if source.wkbType() == compat.NO_GEOMETRY and (crs < 0 or not has_places):
        raise InputError(
            "'{layer}' has no geometry. Name the columns x, y and crs in its first row, or add it "
            "as delimited text with its X and Y fields and its CRS; in a shell, as {example}.",
            layer=name,
            example="delimitedtext://file:///path/labels.csv?xField=x&yField=y&crs=EPSG:4326",
        )


def read_places(
    source: Any, name: str, cell_of: Callable[[Any, int], object]
) -> tuple[Any, list[int], Callable[[Any], QgsGeometry]]:
    """Return a source's CRS, the columns that its geometry needs, and the way to each feature's.

    `cell_of` reads one column of a feature.
    """
    check_places(source, name)
    x, y, wkt, crs = (field_index(source, column) for column in ("x", "y", "wkt", "crs"))
    system = source.sourceCrs()
    spatial = source.wkbType() != compat.NO_GEOMETRY
    if not spatial and source.featureCount() == 0:
        raise InputError("'{layer}' has no rows. Check the file, and any filter.", layer=name)
    if crs >= 0 and not (spatial and compat.wkt(system)):
        system = _system({row[crs] for row in _rows(source, crs)}, name)
    if spatial:
        return system, [], lambda feature: feature.geometry()
    if x < 0 or y < 0:
        return system, [wkt], lambda feature: QgsGeometry.fromWkt(str(feature.attribute(wkt)))
    return system, [x, y], lambda feature: _point(cell_of(feature, x), cell_of(feature, y), name)


def _rows(source: Any, column: int) -> list[Any]:
    """Return the attributes of the features in which `column` is not null."""
    features = compat.every_feature(source, [column])
    rows = (feature.attributes() for feature in features)
    return [row for row in rows if not compat.is_null(row[column])]


def _system(cells: set[object], name: str) -> Any:
    """Return the one CRS that the cells of the column crs name, or refuse them."""
    names = {str(cell).strip() for cell in cells if not is_blank(cell)}
    system = QgsCoordinateReferenceSystem(next(iter(names), ""))
    if len(names) != 1 or not (system.isValid() or names == {NO_CRS}):
        raise InputError(
            "The column crs of '{layer}' must name one CRS, such as EPSG:4326, and holds: {found}.",
            layer=name,
            found=listed((f"'{each[:40]}'" for each in sorted(names)), 4) or tr("none"),
        )
    return system


def _point(x: Any, y: Any, name: str) -> QgsGeometry:
    """Return the point of two cells, or an empty geometry if either is missing."""
    if any(is_blank(cell) or is_missing_word(str(cell).strip()) for cell in (x, y)):
        return QgsGeometry()
    try:
        return QgsGeometry.fromPointXY(QgsPointXY(_coordinate(x), _coordinate(y)))
    except ValueError:
        raise InputError(
            "'{layer}' has the coordinates {x} and {y}. Write plain numbers with decimal points.",
            layer=name,
            x=x,
            y=y,
        ) from None


def _coordinate(cell: object) -> float:
    text = str(cell).strip()
    return float(re.sub(r"[,\s']", "", text) if _GROUPED.fullmatch(text) else text)
