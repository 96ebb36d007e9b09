"""The function that draws the splits of each `Method`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..arrays import Array
from ..progress import Progress
from ..samples.samples import Samples
from .budget import budget_for
from .clusters import cluster_splits
from .config import SplitConfig
from .distance_matched import matched_splits
from .groups import group_splits
from .methods import Method
from .split import Split
from .tiles import tile_split
from .within_class import WithinClass


def splitter(
    samples: Samples,
    config: SplitConfig,
    size: float,
    map_distances: Callable[[], Array],
    cache: dict[Any, Any],
    progress: Progress,
) -> Callable[[int], Split | None]:
    """Return a function from the number of a random draw to its split, or to None if it fails.

    `size` is the block size in ground units, for the methods that take one. Only distance-matched
    folds use `map_distances` and `cache`; see `matched_splits`.
    """
    if config.method == Method.WITHIN_CLASS:
        budget = budget_for(samples, config, progress.quiet())
        if budget is not None:
            return WithinClass(samples, budget, config.buffer or 0).split
    if config.method == Method.GROUPS:
        return group_splits(samples, config, progress)
    if config.method == Method.DISTANCE_MATCHED:
        return matched_splits(samples, config, map_distances(), cache, progress)
    if config.clustering:
        return cluster_splits(samples, config, size, progress)
    return partial(tile_split, samples, config, size)
