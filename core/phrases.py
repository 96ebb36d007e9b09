"""Formatting of numbers and lists for messages and reports, in the user's language."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

import numpy as np

from .language import catalogue, tr


def figure(value: float) -> str:
    """Return a number as text: whole from 1,000, and else with four significant digits.

    It is never in scientific notation, so it can be typed into a parameter.
    """
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=4, fractional=False, trim="-")


def counted(count: int, noun: str, plural: str = "", *, context: str = "") -> str:
    """Return a count with its translated noun: '1 sample', '5,672 samples'.

    Pass the words as literals, so that they reach the catalogue of translations. A `context` tells
    apart two senses of one noun.
    """
    forms = noun_forms(noun, plural)
    count = int(count)
    if context:
        return catalogue().npgettext(context, *forms, count).format(count=count)
    return catalogue().ngettext(*forms, count).format(count=count)


def noun_forms(noun: str, plural: str = "") -> tuple[str, str]:
    """Return a noun's singular and plural entries in the catalogue of translations.

    They hold the number, so that a language can put a measure word after it.
    """
    return "{count:,} " + noun, "{count:,} " + (plural or noun + "s")


def listed(items: Iterable[object], most: int = 12) -> str:
    """Return the items as a comma-separated text, cut short after `most` of them."""
    words = [str(item) for item in items]
    shown = tr(", ").join(words[:most])
    if len(words) <= most:
        return shown
    return tr("{items} and {count:,} more", items=shown, count=len(words) - most)


def sentences(*parts: str) -> str:
    """Return whole sentences as one text, without the empty ones."""

    def join(first: str, second: str) -> str:
        if first and second:
            # Not every language puts a space between sentences.
            return tr("{first} {second}", first=first, second=second)
        return first + second

    return reduce(join, parts)


def unit_name(unit: str) -> str:
    """Return a distance unit's translated name. Records and output values keep its code."""
    return {"map units": tr("map units"), "px": tr("px"), "days": tr("days")}.get(unit, unit)


def round_down(value: float, digits: int = 3) -> float:
    """Return a value rounded down to a few significant digits, so that it can be typed back in.

    A negative value gives 0.
    """
    if value <= 0:
        return 0.0
    places = digits - 1 - int(np.floor(np.log10(value)))
    return round(float(np.floor(value * 10.0**places + 1e-9) / 10.0**places), places)
