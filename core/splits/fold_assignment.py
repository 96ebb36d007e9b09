"""Dealing blocks to folds."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, crosstab
from ..language import tr
from .config import Assignment, SplitConfig, check_fold_count
from .split import TRAINING_ONLY

#: Searches that run side by side, and the passes in which each may still move a block.
SEARCHES = 24
PASSES = 4
#: Above this many blocks, one pass is already close to even.
MANY_BLOCKS = 2000


def assign_folds(
    block: Array, strata: Array, config: SplitConfig, generator: np.random.Generator
) -> Array:
    """The fold of each block. Blocks are numbered in reading order."""
    blocks = int(block.max()) + 1
    if config.assignment == Assignment.SYSTEMATIC:
        return np.arange(blocks) % config.folds + 1
    if config.assignment == Assignment.LEAVE_ONE_OUT:
        check_fold_count(blocks, len(block), tr("Use balanced folds instead."))
        return np.arange(blocks) + 1
    counts = crosstab(block, strata, (blocks, strata.max() + 1))
    if config.assignment == Assignment.HOLD_OUT:
        targets = np.array([config.test_share, 1 - config.test_share])
        return np.where(balance(counts, targets, generator) == 0, 1, TRAINING_ONLY)
    return balance(counts, np.full(config.folds, 1 / config.folds), generator) + 1


def balance(counts: Array, targets: Array, generator: np.random.Generator) -> Array:
    """Deal the rows of a block-by-class table to piles that should hold the shares `targets`.

    The aims, in order: no empty pile; the fewest empty class-by-pile cells; the least squared
    departure from `targets`, summed over the classes and the piles' sizes. Each search deals the
    weightiest blocks first, in an order of its own, then moves single blocks while that helps.
    """
    counts = counts[:, counts.any(axis=0)]
    blocks, classes = counts.shape
    table = np.column_stack([counts, counts.sum(axis=1)]).astype(float)
    table /= table.sum(axis=0)
    uneven_cost = np.append(np.ones(classes), max(classes / 2, 1))
    empty_cost = 4 * uneven_cost.sum() * np.append(np.ones(classes), classes + 1)

    few = blocks <= MANY_BLOCKS
    searches = np.arange(SEARCHES if few else 1)
    jitter = generator.uniform(0.2, 1, (len(searches), blocks))
    orders = np.argsort(-table.max(axis=1) * jitter, axis=1)
    held = np.zeros((len(searches), len(targets), classes + 1))
    pile = np.zeros((len(searches), blocks), int)
    for sweep in range(PASSES if few else 1):
        before = pile.copy()
        for block in orders.T:
            share = table[block]
            if sweep:
                held[searches, pile[searches, block]] -= share
            cost = (held - targets[:, None]) @ (2 * share * uneven_cost)[:, :, None]
            cost -= (held < 1e-12) @ ((share > 0) * empty_cost)[:, :, None]
            pile[searches, block] = cost[:, :, 0].round(12).argmin(axis=1)
            held[searches, pile[searches, block]] += share
        if (pile == before).all():
            break
    costs = (held - targets[:, None]) ** 2 @ uneven_cost + (held < 1e-12) @ empty_cost
    return pile[costs.sum(axis=1).round(12).argmin()]
