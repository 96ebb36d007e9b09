"""Very many pixels taken down several trees at once, a level at a time and without branching.

A processor cannot guess which way a pixel goes, so scikit-learn's own descent mostly waits.
Here a node is one integer, of three fields from the highest bits to the lowest:

    the left child | 32 bits: the room above the threshold | the feature

Adding a value above the threshold overflows that room, and the carry makes the left child the
right one, which is stored next to it. A leaf is its own child, and never overflows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError

#: The levels between two looks at which pixels have arrived.
LEVELS = 4
#: The pixels times trees that descend at once. Fewer would leave threads waiting for Python.
WAYS = 320_000
#: Pixels times features, which are held at once.
CELLS = 1_000_000


@dataclass(frozen=True)
class PackedTrees:
    """One or more decision trees, with each node packed into an integer as the module explains."""

    nodes: Array
    #: The position of each tree's root in `nodes`.
    roots: Array
    #: The width of the feature's field, in bits.
    bits: int
    #: The mean depth of the training samples' leaves, in the tree where that is largest.
    depth: float

    def has_only_ways_down(self) -> bool:
        """Return whether every pixel reaches a leaf, as it must in a walk that was read in."""
        position = np.arange(len(self.nodes))
        left = self.nodes >> (32 + self.bits)
        is_leaf = self.nodes == position << (32 + self.bits)
        has_room = (self.nodes & (2 ** (32 + self.bits) - 1)) != 0
        return bool((is_leaf | (has_room & (position < left) & (left < len(position) - 1))).all())

    @classmethod
    def of(cls, tree: Any) -> tuple[PackedTrees, Array]:
        """Return the walk of a scikit-learn `tree_`, and that tree's number for each node."""
        bits = int(tree.n_features - 1).bit_length()
        forks = np.flatnonzero(tree.children_left >= 0)
        children = np.column_stack([tree.children_left[forks], tree.children_right[forks]])
        thresholds = tree.threshold[forks]
        rounded = thresholds.astype(np.float32)
        ranks = _ranks(rounded + np.float32(0)).astype(np.int64)  # Adding 0 turns -0 to 0.
        # A threshold that was rounded up must itself go right, so it gets one more.
        room = 2**32 - 1 - ranks + (rounded > thresholds)
        left = 2 * np.arange(len(forks), dtype=np.int64) + 1
        order = np.append(0, children)
        nodes = np.empty(tree.node_count, np.int64)
        nodes[order] = np.arange(len(order), dtype=np.int64) << (32 + bits)
        nodes[forks] = (left << 32 | room) << bits | tree.feature[forks]
        depth = tree.n_node_samples[forks].sum() / tree.n_node_samples[0]
        return cls(nodes[order], np.zeros(1, np.int64), bits, float(depth)), order

    @classmethod
    def through(cls, walks: Sequence[PackedTrees]) -> PackedTrees:
        """Return one walk of all the trees of several, with the nodes numbered through."""
        starts = np.cumsum([0, *(len(w.nodes) for w in walks)], dtype=np.int64)
        bits = walks[0].bits
        if starts[-1] > walks[0].most_nodes:
            raise InputError("The trees are too large to draw a map with. Lower MAX_SAMPLES.")
        nodes = [walk.nodes + (start << (32 + bits)) for walk, start in zip(walks, starts)]
        return cls(np.concatenate(nodes), starts[:-1], bits, max(walk.depth for walk in walks))

    @property
    def most_nodes(self) -> int:
        """The most nodes that the left child's field can number."""
        return 2 ** (31 - self.bits)

    def leaves(self, features: Array, trees: slice) -> Array:
        """Return each pixel's leaves in some trees, shaped (pixels, trees)."""
        roots = self.roots[trees]
        step = max(min(WAYS // len(roots), CELLS // features.shape[1]), 1)
        arrived = np.empty((len(features), len(roots)), np.int64)
        for start in range(0, len(features), step):
            ranks = _ranks(features[start : start + step])
            values = np.left_shift(ranks, self.bits, dtype=np.int64, order="C")
            arrived[start : start + step] = self._descend(values, roots)
        return arrived

    def _descend(self, values: Array, roots: Array) -> Array:
        """Return the leaves, shaped (pixels, trees). `values` has each pixel's shifted ranks."""
        shift = 32 + self.bits
        count, width = values.shape
        levels = max(round(self.depth) - 1, 1)
        node = arrived = np.tile(roots, count)
        row_start = np.repeat(np.arange(count, dtype=np.int64) * width, len(roots))
        moving = None
        buffers = np.empty((2, len(node)), np.int64)
        while len(node):
            fields, cell = buffers[:, : len(node)]
            for _ in range(levels):
                self.nodes.take(node, out=fields, mode="clip")  # The other modes copy.
                np.bitwise_and(fields, 2**self.bits - 1, out=cell)
                cell += row_start
                values.take(cell, out=node, mode="clip")
                node += fields
                node >>= shift
            if moving is not None:
                arrived[moving] = node
            unfinished = np.flatnonzero((fields & (2**shift - 1)) != 0)
            moving = unfinished if moving is None else moving.take(unfinished)
            node = node.take(unfinished)
            row_start = row_start.take(unfinished)
            levels = LEVELS
        return arrived.reshape(count, len(roots))


def _ranks(values: Array) -> Array:
    """Return each value's place among all that single precision can hold.

    In IEEE 754, that is its bits with the sign flipped, or all of them flipped if it is negative.
    """
    bits = np.asarray(values, np.float32).view(np.int32)
    ranks = bits >> 31
    ranks |= np.int32(-(2**31))
    ranks ^= bits
    return ranks.view(np.uint32)
