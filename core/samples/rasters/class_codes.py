"""Which codes of a class raster are fill, and so no class. Label rasters and maps are read alike.

Fill is a value such as 255 that stands for no data, though the file does not declare it as NoData.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

import numpy as np

from ...errors import InputError
from ...geo.grid import Window
from ..nodata.marks import background_codes
from .raster import Raster

#: What legends call the code that is no class.
_NO_CLASS = re.compile(
    r"un(classified|label+ed|defined|mapped)|not? ?(data|class(ified)?)|background|fill", re.I
)


def named_classes(raster: Raster) -> list[float]:
    """Return the codes that the raster's own legend names as classes."""
    return [code for code, name in raster.legend.items() if not _NO_CLASS.fullmatch(name)]


def named_fill(raster: Raster) -> list[float]:
    """Return the codes that the raster's own legend calls "Unclassified", "No data" or the like."""
    return [code for code, name in raster.legend.items() if _NO_CLASS.fullmatch(name)]


def fill_codes(
    raster: Raster, counts: Mapping[float, float], classes: Collection[float]
) -> list[float]:
    """Return the codes other than 0 that are fill. `counts` has the number of pixels of each code.

    `classes` are codes that are known to be classes, and so are no fill.
    """
    if raster.source.keep_fill:
        return []
    classes = [*classes, *named_classes(raster)]
    named = [code for code in named_fill(raster) if code in (255, 65535, -1) and code in counts]
    named = [code for code in named if code not in classes]
    if named or not raster.undeclared_bands:
        return named
    corner_code = _code_in_all_corners(raster)
    fill = background_codes(counts, classes, corner_code)
    if -1 in fill and set(counts) - set(fill) == {0, 1}:
        is_background = corner_code == -1 or counts[-1] > sum(counts.values()) / 2
        if not is_background:
            raise InputError(
                "'{raster}' holds -1, 0 and 1 and declares no NoData, so -1 may be a class, such "
                "as loss, or no value. For three classes, set KEEP_FILL; otherwise make -1 its "
                "NoData value.",
                raster=raster.name,
            )
    return fill


def zero_is_named_or_between(raster: Raster, codes: Collection[float]) -> bool:
    """Return whether the legend names 0 as a class, or other classes lie on both sides of it."""
    return 0 in named_classes(raster) or min(codes, default=0) < 0 < max(codes, default=0)


def _code_in_all_corners(raster: Raster) -> float | None:
    height, width = raster.grid.shape
    corners = [
        raster.read(Window(row, column, row + 1, column + 1), [1]).item()
        for row in (0, height - 1)
        for column in (0, width - 1)
    ]
    return corners[0] if np.ptp(corners) == 0 else None
