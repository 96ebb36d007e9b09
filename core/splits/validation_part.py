"""A validation set for early stopping, cut from a training set and buffered from the rest of it."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, members, renumber
from ..samples.samples import Samples
from .buffers import clearance
from .plan import Plan

#: The validation set takes about this share of the training samples.
SHARE = 0.15
#: It is made of square blocks whose side is this share of the labels' diagonal.
BLOCK = 1 / 12
#: No class loses more than this share of its training samples to it and its buffer.
MOST_LOST = 0.6


def split_off_validation(
    samples: Samples, train: Array, plan: Plan, seed: int
) -> tuple[Array, Array]:
    """Split the indices `train`, and return those that validate and those that still train.

    The second lie beyond the plan's buffer from the first, and their windows do not overlap.
    """
    sites = samples.sites.take(train)
    strata = samples.labels.strata()[train]
    cells = (sites.uv - sites.uv.min(axis=0)) // (BLOCK * samples.sites.diagonal)
    blocks = members(renumber(cells @ (1, 1j)))  # As complex numbers, two indices are one key.
    least = np.bincount(strata) * (1 - MOST_LOST)
    validates = np.zeros(len(train), bool)
    trains = np.ones(len(train), bool)
    for block in np.random.default_rng(seed).permutation(len(blocks)):
        in_block = np.isin(np.arange(len(train)), blocks[block])
        is_clear = clearance(sites, 1, in_block, plan.config.window).beyond(plan.buffer.value)
        would_train = trains & is_clear
        if (np.bincount(strata, would_train) >= least).all():
            validates = validates | in_block
            trains = would_train
        if validates.mean() >= SHARE:
            break
    return train[validates], train[trains]
