"""Buffers that keep training samples away from test samples, and how wide they can be.

A fold's `Clearance` has each sample's distance to its tests, so any buffer can be cut from it.
A "window" is the square of pixels that a model reads around a sample.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import TIE, Array
from ..errors import InputError
from ..geo.sites import Sites
from ..language import tr
from ..phrases import round_down
from ..samples.labels.values import Labels
from .config import SplitConfig, Stream, check_fold_count
from .split import Fold, Split
from .tiles import whole_pixels

#: The fewest samples that a fold may train on.
LEAST_TRAINING = 2
#: An automatic buffer keeps this share of the unbuffered training samples (40 % of all samples
#: with five folds), and their class in training for this share of the test samples that had it.
KEEP_TRAINING = 0.5
KEEP_CLASSES = 0.9
#: And the smallest training set keeps this share of the smallest without a buffer.
_KEEP_SMALLEST = 0.1
#: Halvings in the search for that buffer, which find it to one part in 16,000.
_BISECTIONS = 14


@dataclass(frozen=True)
class Clearance:
    """One fold before its buffer is chosen: its tests, and how far each sample is from them."""

    number: int
    #: The indices of the test samples.
    test: Array
    #: Each sample's ground distance to the nearest of them; -1 if it may never train in this fold.
    distance: Array

    def fold(self, buffer: float) -> Fold:
        """Return the fold that trains on all samples beyond a buffer."""
        return Fold(self.number, self.test, np.flatnonzero(self.beyond(buffer)))

    def beyond(self, buffer: float) -> Array:
        """Tell for each sample whether it lies beyond a buffer, and so may train."""
        return self.distance > buffer * (1 + TIE)


def clearance(sites: Sites, number: int, is_test: Array, window: int) -> Clearance:
    """Return the clearance of the fold with this `number`, which tests the samples `is_test`.

    Samples whose window overlaps a test sample's are never allowed to train.
    """
    test = np.flatnonzero(is_test)
    others = np.flatnonzero(~is_test)
    distance = np.full(len(sites), -1.0)
    distance[others] = sites.distances(others, test)
    if window > 1:
        if sites.pixels is None:
            raise InputError("WINDOW counts pixels, so it needs a RASTER. Set it to 1.")
        tree = cKDTree(sites.pixels[test])
        pixels_apart = tree.query(sites.pixels[others], p=np.inf, distance_upper_bound=window)[0]
        distance[others[pixels_apart < window]] = -1
    return Clearance(number, test, distance)


def clearances(sites: Sites, split: Split, window: int) -> tuple[Clearance, ...]:
    """Return the clearance of each fold of a split."""
    if len(split.crossed) == 1:  # With only dates held out, no place is too near.
        tests = ((number, split.fold == number) for number in split.numbers)
        return tuple(
            Clearance(number, np.flatnonzero(is_test), np.where(is_test, -1, np.inf))
            for number, is_test in tests
        )
    folds = tuple(
        clearance(sites, number, split.fold == number, window) for number in split.numbers
    )
    if split.trains is not None:  # A split within each class has one fold, and names what trains.
        folds[0].distance[~split.trains] = -1
    return folds


def left_out_folds(sites: Sites, count: int, buffer: float, config: SplitConfig) -> list[Fold]:
    """Return the folds of a buffered leave-one-out, for `count` samples drawn at random."""
    chosen = np.sort(config.generator(Stream.LEFT_OUT, 0).permutation(len(sites))[:count])
    check_fold_count(len(chosen), len(sites), tr("Leave out fewer samples."))
    folds = []
    for number, sample in enumerate(chosen, 1):
        left_out = clearance(sites, number, np.arange(len(sites)) == sample, config.window)
        check_training([left_out], buffer, sites, config.window)
        folds.append(left_out.fold(buffer))
    return folds


def check_training(folds: Sequence[Clearance], buffer: float, sites: Sites, window: int) -> None:
    """Refuse a buffer that leaves a fold nothing to train on, and name the widest that works."""
    widest = min(np.partition(fold.distance, -LEAST_TRAINING)[-LEAST_TRAINING] for fold in folds)
    if widest <= 0:
        if window > 1:
            raise InputError(
                "With a WINDOW of {window} pixels, a fold has nothing to train on, even without a "
                "buffer. Lower WINDOW, add samples elsewhere, or raise FOLDS.",
                window=window,
            )
        raise InputError(
            "With these blocks, a fold has nothing to train on, even without a buffer. Add "
            "samples elsewhere, or raise FOLDS."
        )
    if widest <= buffer * (1 + TIE):
        raise InputError(
            "A buffer of {distance} leaves a fold nothing to train on. The widest BUFFER that "
            "works with these blocks is {widest:g}; leave it unset to get one that keeps enough "
            "samples.",
            distance=sites.ground.length(buffer),
            widest=round_down(widest * 0.9999),
        )


def affordable_buffer(
    folds: Sequence[Clearance], labels: Labels, wanted: float, sites: Sites
) -> float:
    """Return `wanted`, or the widest narrower buffer that leaves enough samples and classes."""
    unbuffered = what_is_left(folds, labels, 0)
    least = unbuffered * (KEEP_TRAINING, KEEP_CLASSES, _KEEP_SMALLEST)
    least[2] = max(least[2], LEAST_TRAINING)

    def affordable(buffer: float) -> bool:
        return bool((what_is_left(folds, labels, buffer) >= least).all())

    if affordable(wanted):
        return wanted
    low = 0.0
    high = wanted
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if affordable(middle):
            low = middle
        else:
            high = middle
    return whole_pixels(low, sites)


def what_is_left(folds: Sequence[Clearance], labels: Labels, buffer: float) -> Array:
    """Return three counts of what a buffer leaves of some folds.

    They are the training samples of all folds, the test samples whose class is in their fold's
    training set (0 for numbers), and the size of the smallest training set.
    """
    sizes = []
    with_class = 0
    for fold in folds:
        train = fold.beyond(buffer)
        sizes.append(np.count_nonzero(train))
        if labels.classes is not None:
            trained = np.bincount(labels.values[train], minlength=len(labels.classes)) > 0
            with_class += int(np.count_nonzero(trained[labels.values[fold.test]]))
    return np.array([sum(sizes), with_class, min(sizes)], float)
