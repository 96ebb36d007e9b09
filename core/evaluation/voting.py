"""Fitted forests as plain arrays, arranged to predict many pixels quickly.

Their votes are the same as `forests.add_votes` gets from scikit-learn's trees.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from ..arrays import Array
from .tree_walk import PackedTrees

#: The most trees in a group.
GROUP_TREES = 32
EVERY_TREE = slice(None)


@dataclass(frozen=True)
class TreeGroup:
    """Some trees that pixels descend together, with the answers of their leaves."""

    walk: PackedTrees
    #: For each node that is a leaf, its row in `answers`.
    answer: Array
    #: Rows of the classes' shares, or of one number.
    answers: Array

    @classmethod
    def of(cls, tree: Any) -> TreeGroup:
        """Return the group of one fitted scikit-learn tree.

        Pure leaves of one class share an answer, since the classes' weights are most of a tree's
        memory.
        """
        walk, order = PackedTrees.of(tree.tree_)
        weights = tree.tree_.value[:, 0]
        leaves = np.flatnonzero(tree.tree_.children_left < 0)
        answer = np.zeros(len(order), np.int32)
        answers = weights[leaves]
        answer[leaves] = np.arange(len(leaves))
        if hasattr(tree, "classes_"):
            mixed = np.count_nonzero(answers, axis=1) > 1
            pure = np.eye(answers.shape[1])
            answer[leaves] = np.where(mixed, len(pure) + mixed.cumsum() - 1, answers.argmax(axis=1))
            answers = np.vstack([pure, answers[mixed] / answers[mixed].sum(axis=1, keepdims=True)])
        return cls(walk, answer[order], answers)

    @classmethod
    def joining(cls, parts: Sequence[TreeGroup]) -> TreeGroup:
        """Return one group of all the trees of several."""
        starts = np.cumsum([0, *(len(part.answers) for part in parts)]).tolist()
        return cls(
            PackedTrees.through([part.walk for part in parts]),
            np.concatenate([part.answer + start for part, start in zip(parts, starts)]),
            np.vstack([part.answers for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.walk.roots)

    def chosen(self, features: Array, trees: slice) -> Array:
        """Return the numbers of each pixel's answers by some trees, shaped (pixels, trees)."""
        return self.answer.take(self.walk.leaves(features, trees))

    def votes(self, features: Array, trees: slice) -> Array:
        """Return the sum of some trees' answers for each pixel."""
        chosen = self.chosen(features, trees)
        starts = np.arange(0, chosen.size + 1, chosen.shape[1], dtype=np.int32)
        shape = len(features), len(self.answers)
        # A sparse matrix of pixels by answers adds them up without gathering them first.
        return csr_matrix((np.ones(chosen.size), chosen.ravel(), starts), shape) @ self.answers


@dataclass(frozen=True)
class Forest:
    """Trees as plain arrays, in groups that vote together."""

    groups: tuple[TreeGroup, ...]

    @classmethod
    def of(cls, trees: Iterable[Any]) -> Forest:
        """Return the forest of some of scikit-learn's fitted trees."""
        single = [TreeGroup.of(tree) for tree in trees]
        largest = max(len(each.answer) for each in single)
        size = int(np.clip(single[0].walk.most_nodes // largest, 1, GROUP_TREES))
        starts = range(0, len(single), size)
        return cls(tuple(TreeGroup.joining(single[at : at + size]) for at in starts))

    def __len__(self) -> int:
        return sum(map(len, self.groups))

    def __add__(self, other: Forest) -> Forest:
        return Forest(self.groups + other.groups)

    def numbers(self, features: Array, trees: slice = EVERY_TREE) -> Array:
        """Return a row for each of some trees, with its predictions."""
        parts = self._groups_of(trees)
        return np.vstack(
            [group.answers.take(group.chosen(features, in_group).T) for group, in_group in parts]
        )

    def votes(self, features: Array, trees: slice = EVERY_TREE) -> Array:
        """Return each pixel's votes for each class by some trees, or the sum of their numbers."""
        return reduce(
            np.add, (group.votes(features, in_group) for group, in_group in self._groups_of(trees))
        )

    def _groups_of(self, trees: slice) -> Iterator[tuple[TreeGroup, slice]]:
        """Yield the groups that hold some trees, each with its own numbers for them."""
        start, stop, _ = trees.indices(len(self))
        for group in self.groups:
            if start < len(group) and stop > 0:
                yield group, slice(max(start, 0), stop)
            start -= len(group)
            stop -= len(group)
