"""Which of an image's bands are used."""

from __future__ import annotations

import re
from collections.abc import Collection

from ..errors import InputError
from ..phrases import counted, listed
from ..progress import Progress


def parse_bands(text: str) -> frozenset[int]:
    """Band numbers and spans, such as '104-108, 220'."""
    pieces = re.split(r"[,;\s]+", re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text).strip(",; "))
    spans = [re.fullmatch(r"([1-9][0-9]{0,4})(?:-([1-9][0-9]{0,4}))?", piece) for piece in pieces]
    bands = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else () for span in spans]
    if not all(bands):
        raise InputError("DROP_BANDS must be band numbers from 1, such as 104-108, 220.")
    return frozenset().union(*bands)


def usable_bands(
    name: str, bands: list[int], bad: list[int], dropped: Collection[int], progress: Progress
) -> list[int]:
    if max(dropped, default=0) > max(bands, default=0):
        raise InputError(
            "'{raster}' has no band {number}. Correct DROP_BANDS.", raster=name, number=max(dropped)
        )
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
