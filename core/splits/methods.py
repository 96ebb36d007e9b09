"""The methods of splitting, and their names. `splitter.py` has the function behind each."""

from __future__ import annotations

from enum import IntEnum

from ..language import tr


class Method(IntEnum):
    """How the samples are cut into blocks. Settings store the numbers, so a new one goes last."""

    GRID = 0
    HEXAGONS = 1
    K_MEANS = 2
    REGIONS = 3
    GROUPS = 4
    DISTANCE_MATCHED = 5
    WITHIN_CLASS = 6


#: These make their own blocks, so they take no block size.
UNSIZED = (Method.GROUPS, Method.DISTANCE_MATCHED, Method.WITHIN_CLASS)


def method_names() -> dict[Method, tuple[str, str]]:
    """Return each method's two translated names: for a list of choices, and within a sentence."""
    return {
        Method.GRID: (tr("Grid"), tr("square blocks")),
        Method.HEXAGONS: (tr("Hexagons"), tr("hexagonal blocks")),
        Method.K_MEANS: (tr("k-means clusters"),) * 2,
        Method.REGIONS: (tr("Connected regions"), tr("connected regions")),
        Method.GROUPS: (tr("Groups"), tr("whole groups")),
        Method.DISTANCE_MATCHED: (
            tr("Distance-matched (kNNDM)"),
            tr("distance-matched folds (kNNDM)"),
        ),
        Method.WITHIN_CLASS: (
            tr("Within each class"),
            tr("compact training patches in each class"),
        ),
    }
