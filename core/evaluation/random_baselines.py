"""The random folds against which a spatial plan is compared."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..splits.config import Stream
from ..splits.plan import Plan
from ..splits.split import TRAINING_ONLY, Fold


def random_folds(plan: Plan, repeat: int, strata: Array) -> list[Fold]:
    """Return one repeat's stratified random folds, which test as many samples as the plan does.

    That is ordinary k-fold, or against a hold-out, a random hold-out of the same size.
    """
    if plan.budget:
        return [plan.budget.random_fold(repeat)]
    split = plan.splits[repeat]
    tested = np.count_nonzero(split.fold != TRAINING_ONLY)
    generator = plan.config.generator(Stream.RANDOM_FOLDS, repeat)
    order = np.lexsort((generator.random(len(strata)), strata))
    # A systematic sample of the samples in the order of their strata, dealt out in turn.
    positions = (np.arange(tested) + generator.random()) * len(order) / tested
    chosen = order[positions.astype(np.int64)]
    fold = np.full(len(strata), TRAINING_ONLY)
    fold[chosen] = np.resize(split.numbers, tested)
    return [Fold(n, np.flatnonzero(fold == n), np.flatnonzero(fold != n)) for n in split.numbers]


def matched_folds(plan: Plan, repeat: int) -> list[Fold]:
    """Return random folds, each with as many test and training samples as its spatial fold."""
    if plan.budget:  # Every arm has one size already.
        return [plan.budget.random_fold(repeat)]
    generator = plan.config.generator(Stream.MATCHED_FOLDS, repeat)
    shuffled = generator.permutation(len(plan.splits[repeat].block))
    return [
        Fold(fold.number, np.sort(shuffled[fold.test]), np.sort(shuffled[fold.train]))
        for fold in plan.folds(repeat)
    ]
