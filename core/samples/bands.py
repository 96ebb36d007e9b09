"""Which of an image's bands are used."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from ..errors import InputError
from ..phrases import counted, listed
from ..progress import Progress
from .labels import name_key, spelling
from .samples import Band


def parse_bands(text: str, bands: Sequence[Band], parameter: str) -> frozenset[int]:
    """Numbers, spans and names, such as '104-108, 220, soil'. A whole number is never a name."""
    numbers: set[int] = set()
    every = [*bands, *(band.predictor for band in bands if band.predictor)]
    for piece in filter(None, map(str.strip, re.split(r"[,;]", text))):
        words = re.sub(r"\s*[-\N{EN DASH}]\s*", "-", piece).split()
        spans = [re.fullmatch(r"([1-9][0-9]{0,4})(?:-([1-9][0-9]{0,4}))?", word) for word in words]
        found = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else () for span in spans]
        key = name_key(spelling(piece))
        named = [band.number for band in every if name_key(spelling(band.name)) == key]
        if not (all(found) or named):
            raise InputError(
                "{parameter} must be band numbers from 1, such as 104-108, 220, or names. "
                "'{piece}' is not among {names}.",
                parameter=parameter,
                piece=piece,
                names=listed((band.name for band in bands), 12),
            )
        numbers.update(*found if all(found) else [named])
    if max(numbers, default=0) > max(band.number for band in every):
        raise InputError(
            "The image has no band {number}. Correct {parameter}.",
            number=max(numbers),
            parameter=parameter,
        )
    return frozenset(numbers)


def usable_bands(
    name: str, bands: list[int], bad: list[int], dropped: Collection[int], progress: Progress
) -> list[int]:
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
        count, names = counted(len(dropped), "band"), listed(sorted(dropped))
        progress.note("Left out {bands} as asked: {names}.", bands=count, names=names)
    return good
