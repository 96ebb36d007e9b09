"""Chooses the blocks of samples that are resampled for the confidence interval of a score."""

from __future__ import annotations

import numpy as np

from ..samples.samples import Samples
from ..splits import tiles
from ..splits.config import SplitConfig
from ..splits.methods import Method
from ..splits.plan import Plan, Scene
from ..statistics.metrics import Metric
from ..statistics.resampling import Resampler


def resampler_for(
    samples: Samples, plan: Plan, scene: Scene, metric: Metric | None = None
) -> Resampler:
    """Return the block bootstrap for the scores of a split `plan`.

    It resamples the split's own blocks, or a grid where those may be far smaller than the range of
    autocorrelation.
    """
    block = plan.splits[0].block
    if plan.holds_dates:  # Tests that share a period, or a block of places, are not independent.
        block = min((split.block for split in plan.splits[0].crossed), key=np.max)
        return Resampler(samples.labels, block, plan.config.seed, None, metric)
    is_place_by_place = plan.given and len(np.unique(block)) > samples.sites.place.max()
    if is_place_by_place or plan.config.method in (Method.DISTANCE_MATCHED, Method.WITHIN_CLASS):
        size = tiles.automatic_size(samples, scene.find_range().reach, SplitConfig())[0]
        tiling = tiles.lay_tiles(samples.sites, size, Method.GRID)
        block = tiles.assign_tiles(samples, tiling)[0]
    return Resampler(samples.labels, block, plan.config.seed, samples.sites.place, metric)
