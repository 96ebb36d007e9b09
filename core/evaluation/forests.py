"""Forests grown a few trees at a time. The trees are the same as from one call of `fit`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from .tree_builder import builder_like

#: A forest grows by about this many trees times training values between two looks at Cancel.
WORK_PER_STEP = 20_000_000


#: Features that span more than this need no stretch. Otherwise all get a span near 2 to this power.
_ENOUGH_SPAN = 16
_STRETCHED_EXPONENT = 20


@dataclass(frozen=True)
class Stretch:
    """Multiplies each feature by a power of two, which changes no digit and no split.

    scikit-learn's trees take values within 1e-7 for equal, whatever their unit. Where all features
    span enough, there are no `factors`, which saves a copy.
    """

    factors: Array | None

    @classmethod
    def of(cls, features: Array) -> Stretch:
        """Return the stretch that these training features need."""
        spans = np.ptp(features, axis=0)
        if ((spans == 0) | (spans > _ENOUGH_SPAN)).all():
            return cls(None)
        _, span_exponents = np.frexp(spans)
        exponents = np.minimum(_STRETCHED_EXPONENT - span_exponents, 100)
        return cls(np.ldexp(1.0, exponents).astype(np.float32))

    def __call__(self, rows: Array) -> Array:
        if self.factors is None:
            return np.asarray(rows, np.float32)
        return np.multiply(rows, self.factors, dtype=np.float32)


def grow(
    forest: Any, features: Array, targets: Array, check_cancel: Callable[[], None], skip: int = 0
) -> Iterator[Any]:
    """Yield the fitted trees of an unfitted scikit-learn `forest`, after the first `skip`.

    The caller can drop each tree once it has voted, which saves gigabytes.
    """
    from sklearn import config_context

    total = forest.n_estimators
    step = int(np.clip(WORK_PER_STEP // features.size, 2, 200))
    seeds = np.random.RandomState(forest.random_state)
    seeds.randint(2**31 - 1, size=skip)  # Each tree takes one.

    def fit(count: int) -> list[Any]:
        check_cancel()
        forest.set_params(n_estimators=count, random_state=seeds, oob_score=False)
        with config_context(assume_finite=True):
            return forest.fit(features, targets).estimators_

    if skip >= total:
        return
    yield from fit(1)
    if build := builder_like(forest, features, targets):
        for seed in seeds.randint(2**31 - 1, size=total - skip - 1):
            check_cancel()
            yield build(seed)
    else:
        for start in range(skip + 1, total, step):
            yield from fit(min(step, total - start))


def add_votes(votes: Any, trees: Iterable[Any], features: Array) -> Array:
    """Return `votes` plus the votes of some trees. Start with 0.

    They are shaped (rows, classes), or for numbers are the sum of the predictions for each row.
    """
    features = np.ascontiguousarray(features, np.float32)
    for tree in trees:
        tree_votes = tree.tree_.predict(features)
        if hasattr(tree, "classes_"):
            tree_votes /= np.einsum("ij->i", tree_votes)[:, None]
        else:
            tree_votes = tree_votes[:, 0]
        votes = np.add(tree_votes, votes, out=tree_votes)
    return votes


def outcome(votes: Array, trees: int) -> Array:
    """Return each row's winning class, or its mean number, from the votes of so many `trees`."""
    return votes.argmax(axis=1) if votes.ndim == 2 else votes / trees
