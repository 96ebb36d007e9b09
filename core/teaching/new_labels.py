"""Labels on the image that is mapped: check points with known chances, and hand-picked ones."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, members, renumber
from ..samples.joining import join_labels
from ..samples.labels.values import Labels

#: A model learns from at most so many new labels, or else from all check points.
MOST_LEARNT = 1000
#: It learns from at most so many pixels of one polygon.
MOST_PER_SHAPE = 25


@dataclass(frozen=True)
class NewLabels:
    """Labelled pixels in the order of labelling. A table's row is the pixel (row, 0)."""

    pixels: Array
    labels: Labels
    #: A number that the pixels of one polygon share.
    shape: Array
    #: For a check point, one over its chance, scaled to average 1 in its batch. 0 if hand-picked.
    weight: Array
    #: The check points that were passed over, and the sum of their weights.
    skipped: int = 0
    skipped_weight: float = 0.0

    def __len__(self) -> int:
        return len(self.pixels)

    @property
    def is_check_point(self) -> Array:
        """Which of them measure the map as well as teach it."""
        return self.weight > 0

    def take(self, index: Array) -> NewLabels:
        """Return some of the labels."""
        return replace(
            self,
            pixels=self.pixels[index],
            labels=self.labels.take(index),
            shape=self.shape[index],
            weight=self.weight[index],
        )

    def followed_by(self, later: NewLabels) -> NewLabels:
        """Return these labels and some later ones, which replace any on the same pixel.

        Only a check point replaces a check point, so that no polygon takes one out of the sample.
        """
        both = NewLabels(
            np.vstack([self.pixels, later.pixels]),
            join_labels(self.labels, later.labels, keep_codes=True),
            np.concatenate([self.shape, later.shape + self.shape.max(initial=-1) + 1]),
            np.concatenate([self.weight, later.weight]),
            self.skipped + later.skipped,
            self.skipped_weight + later.skipped_weight,
        )
        is_later = np.arange(len(both)) >= len(self)
        rank = is_later + 2 * both.is_check_point
        pixel = renumber(pixel_numbers(both.pixels))
        best = np.zeros(len(both), int)  # The highest rank on each pixel.
        np.maximum.at(best, pixel, rank)
        return both.take(np.flatnonzero(rank == best[pixel]))

    def thinned(self) -> NewLabels:
        """Return those that a model learns from: all check points, and a part of large polygons."""
        # Each pixel's turn within its shape. The first turns of all shapes are kept first.
        turn = np.empty(len(self))
        for rows in members(self.shape):
            in_reading_order = rows[np.argsort(pixel_numbers(self.pixels[rows]), kind="stable")]
            turn[in_reading_order] = np.random.default_rng(len(rows)).permutation(len(rows))
        tie_breaks = np.random.default_rng(0).random(len(self))
        reading_rank = np.argsort(np.argsort(pixel_numbers(self.pixels), kind="stable"))
        turn += tie_breaks[reading_rank]
        turn[self.is_check_point] = -1
        within_limits = min(MOST_LEARNT, (turn < MOST_PER_SHAPE).sum())
        count = max(within_limits, self.is_check_point.sum())
        return self.take(np.sort(np.argsort(turn, kind="stable")[:count]))


def no_labels(like: Labels) -> NewLabels:
    """Return an empty set of new labels, with the classes of some first ones."""
    nothing = np.arange(0)
    return NewLabels(np.empty((0, 2), np.int64), like.take(nothing), nothing, np.empty(0))


def pixel_numbers(pixels: Array) -> Array:
    """Return one number for each (row, column), which grows in reading order."""
    return (pixels[:, 0].astype(np.int64) << 32) + pixels[:, 1]
