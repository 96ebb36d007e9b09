"""The methods of splitting: their names, and the function that draws each one's splits."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

from ..language import tr
from ..progress import Progress
from ..samples.samples import Samples
from .split import Split

if TYPE_CHECKING:
    from .config import SplitConfig
    from .plan import Scene


class Method(IntEnum):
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
    """As a choice, and in a sentence."""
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


def splitter(
    samples: Samples,
    config: SplitConfig,
    size: float,
    scene: Scene,
    progress: Progress,
) -> Callable[[int], Split | None]:
    """From the number of a draw to its split, or to None if that draw fails."""
    from . import (
        budget,
        clusters,
        distance_matched,
        groups,
        tiles,
        within_class,
    )  # They need `Method`.

    if config.method == Method.WITHIN_CLASS:
        counts = budget.budget_for(samples, config, progress.quiet())
        if counts is not None:
            return within_class.WithinClass(samples, counts, config.buffer or 0).split
    if config.method == Method.GROUPS:
        return groups.group_splits(samples, config, progress)
    if config.method == Method.DISTANCE_MATCHED:
        return distance_matched.matched_splits(
            samples, config, scene.map_distances(), scene.known, progress
        )
    if config.clustering:
        return clusters.cluster_splits(samples, config, size, progress)
    return partial(tiles.tile_split, samples, config, size)
