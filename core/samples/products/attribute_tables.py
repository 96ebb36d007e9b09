"""The names and colours that a raster attribute table gives a band's values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ...geo.gdal_modules import gdal

#: Red, green and blue, each from 0 to 255.
Colour = tuple[int, ...]
#: Headings that suggest a column of class names, the likeliest first.
_NAME_HEADINGS = (r"class.?names?", r"name|label|legend|categor", r"class|cover|type|desc", "")


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: list[str]
    is_text: bool
    #: What the table says that it is for, as one of GDAL's GFU_ codes.
    usage: int | None = None


@dataclass(frozen=True)
class AttributeTable:
    """The class names and the colours in a table, by pixel value. Either may be empty."""

    names: dict[int, str]
    colours: dict[int, Colour]


def read_attribute_table(dataset: Any) -> AttributeTable:
    """Read the table of a GDAL dataset's first band, or else ArcGIS's .vat.dbf beside it."""
    columns = _gdal_columns(dataset.GetRasterBand(1)) or _dbf_columns(dataset.GetDescription())
    values = _row_values(columns)
    names = {}
    if column := _name_column(columns):
        names = dict(zip(values, column.cells))
    return AttributeTable(names, _colours(columns, values))


def _colours(columns: list[_Column], values: list[int]) -> dict[int, Colour]:
    """Return the colour of each row's value. A table's levels may run to 255, or to 1."""
    colours = {}
    channels = [_number_column(columns, f"{name}|{name[0]}") for name in ("red", "green", "blue")]
    levels = [[float(cell or 0) for cell in channel.cells] for channel in channels if channel]
    if values and len(levels) == 3:
        stretch = 255 if max(map(max, levels)) <= 1 else 1
        for value, *colour in zip(values, *levels):
            colours[value] = tuple(min(max(round(stretch * level), 0), 255) for level in colour)
    return colours


def _gdal_columns(band: Any) -> list[_Column]:
    table = band.GetDefaultRAT()
    if table is None:
        return []
    rows = range(table.GetRowCount())
    columns = [
        _Column(
            table.GetNameOfCol(index),
            [table.GetValueAsString(row, index) or "" for row in rows],
            table.GetTypeOfCol(index) == gdal.GFT_String,
            table.GetUsageOfCol(index),
        )
        for index in range(table.GetColumnCount())
    ]
    is_binned, first, width = table.GetLinearBinning()
    if is_binned:
        values = [str(first + row * width) for row in rows]
        columns.append(_Column("value", values, False))
    return columns


def _dbf_columns(file: str) -> list[_Column]:
    """Read the table that QGIS shows from version 3.30, and older GDAL does not know."""
    path = f"{file}.vat.dbf"
    try:
        source = gdal.OpenEx(path, gdal.OF_VECTOR) if gdal.VSIStatL(path) else None
    except RuntimeError:
        source = None
    if source is None:
        return []
    layer = source.GetLayer(0)
    rows = list(layer)
    return [
        _Column(
            field.GetName(),
            [row.GetFieldAsString(index) for row in rows],
            field.GetTypeName() == "String",
        )
        for index, field in enumerate(layer.schema)
    ]


def _row_values(columns: list[_Column]) -> list[int]:
    """Return each row's value; none if the rows stand for ranges of a measurement."""
    by_usage = {column.usage: column for column in columns}
    lowest = by_usage.get(gdal.GFU_Min) or _number_column(columns, "value_?min")
    highest = by_usage.get(gdal.GFU_Max) or _number_column(columns, "value_?max")
    if not columns or (lowest and highest and lowest.cells != highest.cells):
        return []
    column = (
        by_usage.get(gdal.GFU_MinMax) or _number_column(columns, "(pixel.?)?value|code") or lowest
    )
    if column is None:  # As in ERDAS's files, a row's number is its value.
        return list(range(len(columns[0].cells)))
    if not all(re.fullmatch(r"-?\d+(\.0*)?", cell) for cell in column.cells):
        return []
    return [int(float(cell)) for cell in column.cells]


def _name_column(columns: list[_Column]) -> _Column | None:
    """Return the column of class names: by its stated usage, else by its heading."""
    texts = [column for column in columns if column.is_text and any(column.cells)]
    texts = [column for column in texts if not re.search("colou?r|hex", column.heading, re.I)]
    stated = [column for column in texts if column.usage == gdal.GFU_Name]
    for pattern in _NAME_HEADINGS:
        fitting = [column for column in stated or texts if re.search(pattern, column.heading, re.I)]
        if fitting:  # Of several levels of a legend, the finest.
            return max(fitting, key=lambda column: len(set(column.cells)))
    return None


def _number_column(columns: list[_Column], pattern: str) -> _Column | None:
    """Return the column of numbers with this heading, in any case."""
    numbers = [column for column in columns if not column.is_text]
    return next((column for column in numbers if re.fullmatch(pattern, column.heading, re.I)), None)
