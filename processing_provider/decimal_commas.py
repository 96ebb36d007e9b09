"""Numbers as a spreadsheet saves them in much of the world: 12,5 for twelve and a half."""

from __future__ import annotations

import re
from typing import Any

from . import compat

#: Such as 12,5 or 1.234,5 or 1,5E-03.
_COMMA_NUMBER = re.compile(r"[+-]?(\d+|\d{1,3}([. \xa0\u202f]\d{3})+),\d+([eE][+-]?\d+)?")
#: Such as 1,234 or 1.234, whose sign may part either thousands or decimals.
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
#: Up to this many different numbers with a comma may be codes, such as 1,2 for two classes at once.
MOST_CODES = 10
#: The columns that hold no codes.
MEASURED = ("x", "y", "weight")


def comma_columns(source: Any) -> set[int]:
    """Return the columns of a feature source whose commas can only be decimal commas.

    One number like 12,5 among the coordinates or weights proves that for the whole table, and so
    do many in any column. Numbers like 1,234 alone prove nothing.
    """
    fields = source.fields()
    texts: dict[int, set[str]] = {
        column: set() for column, field in enumerate(fields) if not field.isNumeric()
    }
    for feature in compat.every_feature(source, list(texts)):
        for index, distinct in texts.items():
            cell = feature.attribute(index)
            if isinstance(cell, str) and cell.strip():
                distinct.add(cell.strip())
    commas = {index: _comma_numbers(distinct) for index, distinct in texts.items()}
    for index, numbers in commas.items():
        is_measured = fields.at(index).name().strip().lower() in MEASURED
        is_unambiguous = not all(map(_MAYBE_THOUSANDS.fullmatch, numbers))
        if is_unambiguous and (is_measured or len(numbers) > MOST_CODES):
            return {index for index, numbers in commas.items() if numbers}
    return set()


def with_point(cell: object) -> object:
    """Return a cell with its decimal comma as a point. Any other cell stays as it is."""
    if isinstance(cell, str) and _COMMA_NUMBER.fullmatch(cell.strip()):
        return re.sub(r"[.\s]", "", cell).replace(",", ".")
    return cell


def _comma_numbers(texts: set[str]) -> set[str]:
    """Return a column's numbers that have a comma; none if a point in it may part thousands."""
    numbers = {text for text in texts if _COMMA_NUMBER.fullmatch(text)}
    return set() if any(map(_MAYBE_THOUSANDS.fullmatch, texts - numbers)) else numbers
