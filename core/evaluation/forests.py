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
        if ((spans == 0) | (spans > 16)).all():
            return cls(None)
        return cls(np.ldexp(1.0, np.minimum(20 - np.frexp(spans)[1], 100)).astype(np.float32))

    def __call__(self, rows: Array) -> Array:
        if self.factors is None:
            return np.asarray(rows, np.float32)
        return np.multiply(rows, self.factors, dtype=np.float32)


def grow(
    forest: Any, features: Array, targets: Array, check_cancel: Callable[[], None], skip: int = 0
) -> Iterator[Any]:
    """The trees after the first `skip`. Dropping each one that has voted saves gigabytes."""
    from sklearn import config_context

    total, step = forest.n_estimators, int(np.clip(WORK_PER_STEP // features.size, 2, 200))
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
    """A column for each class, or the sum of the numbers."""
    features = np.ascontiguousarray(features, np.float32)
    for tree in trees:
        made = tree.tree_.predict(features)
        if hasattr(tree, "classes_"):
            made /= np.einsum("ij->i", made)[:, None]
        else:
            made = made[:, 0]
        votes = np.add(made, votes, out=made)
    return votes


def outcome(votes: Array, trees: int) -> Array:
    return votes.argmax(axis=1) if votes.ndim == 2 else votes / trees
