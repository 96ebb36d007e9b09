"""Forests grown a few trees at a time. The trees are the same as from one call of `fit`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..arrays import Array

#: A forest grows by about this many trees times training values between two looks at Cancel.
WORK_PER_STEP = 20_000_000


def stretch_for_trees(features: Array) -> Callable[[Array], Array]:
    """scikit-learn's trees take values within 1e-7 for equal, whatever their unit.

    So each feature is multiplied by a power of two, which changes no digit and no split.
    """
    exponents = np.frexp(np.ptp(features, axis=0))[1]
    factors = np.ldexp(1.0, np.minimum(20 - exponents, 100)).astype(np.float32)
    return lambda rows: np.multiply(rows, factors, dtype=np.float32, order="C")


def grow(
    forest: Any, features: Array, targets: Array, check_cancel: Callable[[], None]
) -> Iterator[range]:
    """Fit the forest, and give the positions of each step's new trees."""
    total, grown = forest.n_estimators, 0
    step = int(np.clip(WORK_PER_STEP // features.size, 2, 200))
    stepwise = isinstance(total, int) and not (forest.oob_score or forest.class_weight)
    for trees in [*(range(step, total, step) if stepwise else ()), total]:
        forest.set_params(n_estimators=trees, warm_start=grown > 0).fit(features, targets)
        yield range(grown, trees)
        grown = trees
        check_cancel()


def predict_once(
    forest: Any, features: Array, targets: Array, test: Array, check_cancel: Callable[[], None]
) -> Array:
    """What the forest would predict. Each tree votes and is dropped, which saves gigabytes."""
    votes: Any = 0.0
    for new in grow(forest, features, targets, check_cancel):
        classes = hasattr(forest, "classes_")
        for index in new:
            tree, forest.estimators_[index] = forest.estimators_[index], None
            votes += (tree.predict_proba if classes else tree.predict)(test, check_input=False)
    votes = votes / forest.n_estimators
    return forest.classes_[votes.argmax(axis=1)] if classes else votes
