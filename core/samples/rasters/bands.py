"""Choosing an image's bands: reading the user's lists of them, and leaving out the bad ones."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from ...errors import InputError
from ...phrases import counted, listed
from ...progress import Progress
from ..labels.values import name_key, spelling
from ..samples import Band


def parse_bands(text: str, bands: Sequence[Band], parameter: str) -> frozenset[int]:
    """Return the band numbers in a list of numbers, spans and names, such as '104-108, 220, soil'.

    A whole number is never a name. `parameter` names the list in messages.
    """
    numbers: set[int] = set()
    predictors = [band.predictor for band in bands if band.predictor]
    candidates = [*bands, *predictors]
    for piece in filter(None, map(str.strip, re.split(r"[,;]", text))):
        words = re.sub(r"\s*[-\N{EN DASH}]\s*", "-", piece).split()
        spans = [_span(word) for word in words]
        key = name_key(spelling(piece))
        named = [band.number for band in candidates if name_key(spelling(band.name)) == key]
        if all(spans):
            numbers.update(*spans)
        elif named:
            numbers.update(named)
        else:
            raise InputError(
                "{parameter} must be band numbers from 1, such as 104-108, 220, or names. "
                "'{piece}' is not among {names}.",
                parameter=parameter,
                piece=piece,
                names=listed((band.name for band in bands), 12),
            )
    if max(numbers, default=0) > max(band.number for band in candidates):
        raise InputError(
            "The image has no band {number}. Correct {parameter}.",
            number=max(numbers),
            parameter=parameter,
        )
    return frozenset(numbers)


def _span(word: str) -> range:
    """Return the numbers of '104-108' or '220'; an empty range for any other word."""
    match = re.fullmatch(r"([1-9][0-9]{0,4})(?:-([1-9][0-9]{0,4}))?", word)
    if match is None:
        return range(0)
    first = int(match[1])
    last = int(match[2] or match[1])
    return range(first, last + 1)


def usable_bands(
    name: str, bands: list[int], bad: list[int], dropped: Collection[int], progress: Progress
) -> list[int]:
    """Return the numbers of the `bands` that are neither `bad` nor `dropped`, and log the others.

    `name` is the raster's, for the error if none is left.
    """
    good = [number for number in bands if number not in bad and number not in dropped]
    if not good:
        raise InputError(
            "Every band of '{raster}' is flagged bad or left out. Correct its bbl list, or "
            "DROP_BANDS.",
            raster=name,
        )
    if bad:
        progress.note(
            "Dropped {bands} flagged bad: {names}.",
            bands=counted(len(bad), "band"),
            names=listed(bad),
        )
    if dropped:
        count = counted(len(dropped), "band")
        names = listed(sorted(dropped))
        progress.note("Left out {bands} as asked: {names}.", bands=count, names=names)
    return good
