"""Forests grown a few trees at a time. The trees are the same as from one call of `fit`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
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
) -> Iterator[Any]:
    """The forest's trees. One that has voted can be dropped, which saves gigabytes."""
    left, step = forest.n_estimators, int(np.clip(WORK_PER_STEP // features.size, 2, 200))
    if not isinstance(left, int) or left < 1:
        raise ValueError(f"n_estimators={left!r}")
    forest.set_params(random_state=np.random.RandomState(forest.random_state), oob_score=False)
    for start in range(0, left, step):
        check_cancel()
        forest.set_params(n_estimators=min(step, left - start))
        yield from forest.fit(features, targets).estimators_


def vote(trees: Iterable[Any], features: Array, early: int | None = None) -> Array:
    """What the first `early` trees predict, if that is asked, and then what all of them do."""
    features, votes, answers = np.ascontiguousarray(features, np.float32), np.zeros(()), []
    for count, tree in enumerate(trees, 1):
        votes = votes + getattr(tree, "predict_proba", tree.predict)(features, check_input=False)
        if count == early:
            answers.append(votes / count)
    means = np.array([*answers, votes / count])
    return means.argmax(axis=2) if means.ndim == 3 else means
