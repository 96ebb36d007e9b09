"""95 % intervals from resampling blocks. Neither pixels nor repeats are independent."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from ..arrays import Array, renumber
from ..samples.labels import Labels

DRAWS = 1000
#: More blocks than this are pooled, which leaves them independent and bounds the memory.
MAX_BLOCKS = 2000


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95 % interval and standard error."""

    value: float
    low: float
    high: float
    error: float

    @classmethod
    def around(cls, value: float, error: float, blocks: float) -> Estimate:
        """Student's t allows for the error itself being estimated from few blocks."""
        margin = float(student.ppf(0.975, max(blocks - 1, 1))) * error
        return cls(value, value - margin, value + margin, error)


class Resampler:
    """One set of redrawn blocks, shared by all scores so that their differences are paired."""

    def __init__(self, labels: Labels, block: Array, seed: int) -> None:
        self._labels, self._block = labels, renumber(block) % MAX_BLOCKS
        sizes = np.bincount(self._block)
        #: Blocks of unequal size count as fewer equal ones (Kish).
        self.blocks = float(sizes.sum() ** 2 / (sizes @ sizes))
        even = np.full(len(sizes), 1 / len(sizes))
        self._weights = np.random.default_rng(seed).multinomial(len(sizes), even, DRAWS)

    def means(self, values: Array) -> Array:
        """The mean of (repeats, samples) values in each draw. NaN is not counted."""
        totals, counts = (
            self._weights @ np.bincount(self._block, part.sum(axis=0))
            for part in (np.nan_to_num(values), ~np.isnan(values))
        )
        return totals / np.where(counts > 0, counts, np.nan)

    def scores(self, predicted: Array) -> Array:
        """Overall accuracy, or R², of (repeats, samples) predictions in each draw."""
        error = predicted - self._labels.values
        if self._labels.classes is not None:
            return 1 - self.means(np.abs(np.sign(error)))
        truth = self._labels.values - self._labels.values.mean() + 0 * error
        variance = self.means(truth**2) - self.means(truth) ** 2
        return 1 - self.means(error**2) / np.where(
            variance > 1e-12 * np.nanvar(truth), variance, np.nan
        )

    def estimate(self, value: float, draws: Array) -> Estimate:
        known = draws[~np.isnan(draws)]
        if self.blocks <= 1 or len(known) < 2:
            return Estimate(value, np.nan, np.nan, np.nan)
        error = known.std(ddof=1) * np.sqrt(self.blocks / (self.blocks - 1))
        return Estimate.around(value, float(error), self.blocks)

    def score(self, value: float, predicted: Array) -> Estimate:
        return self.within_scale(self.estimate(value, self.scores(predicted)))

    def within_scale(self, found: Estimate) -> Estimate:
        """Cut an interval to the scores that can occur."""
        lowest = -np.inf if self._labels.classes is None else 0
        low, high = np.clip([found.low, found.high], lowest, 1).tolist()
        return Estimate(found.value, low, high, found.error)
