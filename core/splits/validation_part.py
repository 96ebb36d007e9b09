"""A part of a training set for early stopping, which lies apart from the rest of it."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, members, renumber
from ..samples.samples import Samples
from .buffers import clearance
from .plan import Plan

#: The part takes about this share, in blocks of this share of the labels' diagonal.
SHARE, BLOCK = 0.15, 1 / 12
#: No class loses more than this share of its training samples to the part and its buffer.
MOST_LOST = 0.6


def set_aside(samples: Samples, train: Array, plan: Plan, seed: int) -> tuple[Array, Array]:
    """The validation samples, and those beyond the buffer and the windows of all of them."""
    sites, strata = samples.sites.take(train), samples.labels.strata()[train]
    cells = (sites.uv - sites.uv.min(axis=0)) // (BLOCK * samples.sites.diagonal)
    blocks, least = members(renumber(cells @ (1, 1j))), np.bincount(strata) * (1 - MOST_LOST)
    chosen, apart = np.zeros(len(train), bool), np.ones(len(train), bool)
    for block in np.random.default_rng(seed).permutation(len(blocks)):
        own = np.isin(np.arange(len(train)), blocks[block])
        left = apart & clearance(sites, 1, own, plan.config.window).beyond(plan.buffer.value)
        if (np.bincount(strata, left) >= least).all():
            chosen, apart = chosen | own, left
        if chosen.mean() >= SHARE:
            break
    return train[chosen], train[apart]
