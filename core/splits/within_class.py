"""Splits within each class: compact training patches in its own fields, and the rest tested.

A "field" is a group, a label polygon, or connected pixels of one class. The `Budget` says how many
samples of each class train. The buffer is taken from the test samples, and not from the patches.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import TIE, Array, members, renumber
from ..errors import InputError
from ..samples.edges import patches
from ..samples.samples import Samples
from .budget import Budget
from .config import Stream
from .split import TRAINING_ONLY, Fold, Split

#: A field gets a patch if its share of the budget comes to so many samples.
LEAST_PATCH = 3
#: So many random places are tried for a patch.
TRIES = 40
#: The first will do that leaves each class this share of the tests that it still has.
GOOD_ENOUGH = 0.6
#: The control scatters a patch's samples over this share of its field.
CONTROL_SHARE = 0.4
#: With fewer test samples than this, there is no control.
LEAST_CONTROL = 20


@dataclass(frozen=True)
class WithinClass:
    """Draws splits within each class, with a `buffer` in ground units around the patches."""

    samples: Samples
    budget: Budget
    buffer: float

    def split(self, draw: int) -> Split:
        """Return the split of one random draw. It has one fold, and names the samples that train.

        Small classes choose first. Where a patch in each of its fields would cost some class all
        its tests, a class gets a single patch.
        """
        generator = self.budget.config.generator(Stream.SPLIT, draw)
        strata = self.budget.strata
        tested = np.ones(len(strata), bool)
        # For each patch: its field's samples from its centre outwards, and how many of them train.
        placed: list[tuple[Array, int]] = []
        for class_samples in sorted(members(strata), key=len):
            count = int(self.budget.counts[strata[class_samples[0]]])
            for fields in (self._shares(class_samples, count), [(class_samples, count)]):
                remaining = tested
                class_patches = []
                for field, size in fields:
                    order, remaining = self._place(field, size, remaining, generator)
                    class_patches.append((order, size))
                if len(np.unique(strata[remaining])) == len(np.unique(strata[tested])):
                    break
            tested = remaining
            placed = placed + class_patches
        trains = np.zeros(len(strata), bool)
        trains[np.concatenate([order[:size] for order, size in placed])] = True
        if len(np.unique(strata[tested])) < 2:
            raise InputError(
                "The training patches leave next to nothing to test. Lower the label budget, "
                "WINDOW or BUFFER."
            )
        # A block is the part of one field that has one role: 0 unused, 1 tested, 2 training.
        role = tested + 2 * trains
        block = renumber((self._field * 3 + role)[self._first_at_place])
        block_fold = np.full(block.max() + 1, TRAINING_ONLY)
        block_fold[block[tested]] = 1
        control = self._control(placed, tested, generator)
        return Split(block, block_fold, trains=trains, control=control)

    @cached_property
    def _field(self) -> Array:
        """The number of each sample's field."""
        samples = self.samples
        if samples.grouped or samples.sites.pixels is None:
            return samples.shape
        return patches(samples.sites.pixels, samples.labels)

    @cached_property
    def _first_at_place(self) -> Array:
        """For each sample, the index of the first one at the very same point."""
        place = self.samples.sites.place
        return np.unique(place, return_index=True)[1][place]

    @cached_property
    def _trees(self) -> list[tuple[cKDTree, float, float]]:
        """For the buffer, and for any window: a tree of the samples, the reach, and its p-norm."""
        sites = self.samples.sites
        window = self.budget.config.window
        trees = [
            (cKDTree(sites.space), float(sites.ground.chord(self.buffer)) * (1 + 2 * TIE), 2.0)
        ]
        if window > 1 and sites.pixels is not None:
            trees.append((cKDTree(sites.pixels), window - 0.5, np.inf))
        return trees

    def _without_neighbours(self, tested: Array, train: Array) -> Array:
        """Return the mask `tested` without the samples that are too near to the indices `train`."""
        remaining = tested.copy()
        for tree, reach, norm in self._trees:
            # Only the samples in a box around the training samples need to be measured.
            patch = tree.data[train]
            bounds = np.array([patch.min(axis=0), patch.max(axis=0)])
            half_side = np.ptp(bounds, axis=0).max() / 2 + reach
            in_box = np.array(
                tree.query_ball_point(bounds.mean(axis=0), half_side * 1.001, p=np.inf)
            )
            distances, _ = cKDTree(patch).query(tree.data[in_box], p=norm)
            remaining[in_box[distances <= reach]] = False
        return remaining

    def _shares(self, class_samples: Array, count: int) -> list[tuple[Array, int]]:
        """Return the samples of each of a class's larger fields, with its part of `count`.

        If those fields hold less than twice that, the whole class is one field.
        """
        fields = [class_samples[index] for index in members(self._field[class_samples])]
        fields = [
            field for field in fields if len(field) * count >= LEAST_PATCH * len(class_samples)
        ]
        cumulative = np.cumsum([0, *map(len, fields)])
        if cumulative[-1] < 2 * count:
            return [(class_samples, count)]
        # The running total is rounded, so that the parts add up to `count`.
        rounded = (cumulative * count / cumulative[-1] + 0.5).astype(np.int64)
        return list(zip(fields, np.diff(rounded).tolist()))

    def _orders(self, field: Array, generator: np.random.Generator) -> Iterator[Array]:
        """Yield the field's samples by their distance from one seed after another.

        The seeds are random samples, and then the field's furthest in eight directions.
        """
        uv = self.samples.sites.uv[field]
        angles = generator.permutation(8) * np.pi / 4
        ends = (uv @ np.array([np.cos(angles), np.sin(angles)])).argmax(axis=0)
        for seed in (*generator.permutation(len(field))[:TRIES], *ends):
            yield field[np.argsort(np.linalg.norm(uv - uv[seed], axis=1), kind="stable")]

    def _place(
        self, field: Array, size: int, tested: Array, generator: np.random.Generator
    ) -> tuple[Array, Array]:
        """Place a patch, and return the field from it outwards, and the mask of remaining tests.

        The best place keeps tests in the most classes, and then most for the class that loses most.
        """
        strata = self.budget.strata
        candidates = []
        before = np.bincount(strata, tested)
        for order in self._orders(field, generator):
            remaining = self._without_neighbours(tested, order[:size])
            kept = np.bincount(strata, remaining)[before > 0] / before[before > 0]
            merit = (np.count_nonzero(kept), kept[kept > 0].min(initial=1))
            candidates.append((merit, order, remaining))
            if kept.min(initial=1) >= GOOD_ENOUGH:
                break
        _, order, remaining = max(candidates, key=lambda candidate: candidate[0])
        return order, remaining

    def _control(
        self, placed: list[tuple[Array, int]], tested: Array, generator: np.random.Generator
    ) -> Fold | None:
        """Return a fold that trains on as many samples, scattered around each patch; or None.

        It tests what is far from both. A patch shows a model less variety than scattered samples
        do, which is no leakage, and this fold measures that.
        """
        drawn = []
        for order, size in placed:
            zone = order[: max(int(CONTROL_SHARE * len(order)), size)]
            drawn.append(generator.choice(zone, size, replace=False))
            tested = self._without_neighbours(tested, drawn[-1])
        if tested.sum() < LEAST_CONTROL:
            return None
        return Fold(1, np.flatnonzero(tested), np.sort(np.concatenate(drawn)))


def widest_buffer(samples: Samples, budget: Budget, reach: float) -> float:
    """Return the range `reach`, halved up to three times until it leaves enough to test; else 0.

    Enough is as many classes as without a buffer, and half of the test samples.
    """

    def classes_and_tests(buffer: float) -> Array:
        try:
            tested = WithinClass(samples, budget, buffer).split(0).fold > 0
        except InputError:
            return np.zeros(2)
        return np.array([len(np.unique(budget.strata[tested])), tested.sum()])

    least = classes_and_tests(0) * (1, 0.5)
    for width in reach / 2.0 ** np.arange(4):
        if (classes_and_tests(width) >= least).all():
            return width
    return 0.0
