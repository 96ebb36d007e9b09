"""Numbers and lists as they stand in messages and reports."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np


def figure(value: float) -> str:
    """Four significant digits, never in scientific notation."""
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=4, fractional=False, trim="-")


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 sample', '5,672 samples'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 12) -> str:
    """A comma-separated list, cut short when it is long."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def round_down(value: float, digits: int = 3) -> float:
    """Cut a positive value to a few significant digits, so that it can be typed back in."""
    if value <= 0:
        return 0.0
    places = digits - 1 - int(np.floor(np.log10(value)))
    return round(float(np.floor(value * 10.0**places + 1e-9) / 10.0**places), places)
