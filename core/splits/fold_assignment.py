"""Assigning spatial blocks to folds: in turn, one each, or balanced by class."""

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
    """Return the fold of each block, from 1; or `TRAINING_ONLY` for a hold-out's training blocks.

    `block` and `strata` have each sample's block, numbered in reading order, and its class or bin.
    """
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
    """Return a fold from 0 for each row of a block-by-class table of counts.

    The folds should hold the shares `targets`. The aims, in order: no empty fold; the fewest empty
    class-by-fold cells; the least squared departure from `targets`, summed over the classes and
    the folds' sizes. Each search deals the weightiest blocks first, in an order of its own, then
    moves single blocks while that helps.
    """
    counts = counts[:, counts.any(axis=0)]
    blocks, classes = counts.shape
    # Each block's share of each class, and in a last column of all samples.
    block_shares = np.column_stack([counts, counts.sum(axis=1)]).astype(float)
    block_shares /= block_shares.sum(axis=0)
    uneven_cost = np.append(np.ones(classes), max(classes / 2, 1))
    # These weights put the aims in their order.
    empty_cost = 4 * uneven_cost.sum() * np.append(np.ones(classes), classes + 1)

    has_few_blocks = blocks <= MANY_BLOCKS
    searches = np.arange(SEARCHES if has_few_blocks else 1)
    jitter = generator.uniform(0.2, 1, (len(searches), blocks))
    orders = np.argsort(-block_shares.max(axis=1) * jitter, axis=1)
    fold_shares = np.zeros((len(searches), len(targets), classes + 1))
    fold = np.zeros((len(searches), blocks), int)
    for sweep in range(PASSES if has_few_blocks else 1):
        before = fold.copy()
        for block in orders.T:  # One block for each search.
            share = block_shares[block]
            if sweep:
                fold_shares[searches, fold[searches, block]] -= share
            # What adding the block to each fold would change in the cost, up to a constant.
            cost = (fold_shares - targets[:, None]) @ (2 * share * uneven_cost)[:, :, None]
            cost -= (fold_shares < 1e-12) @ ((share > 0) * empty_cost)[:, :, None]
            fold[searches, block] = cost[:, :, 0].round(12).argmin(axis=1)
            fold_shares[searches, fold[searches, block]] += share
        if (fold == before).all():
            break
    costs = (fold_shares - targets[:, None]) ** 2 @ uneven_cost + (fold_shares < 1e-12) @ empty_cost
    return fold[costs.sum(axis=1).round(12).argmin()]
