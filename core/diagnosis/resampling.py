"""95 % intervals from resampling blocks. Neither pixels nor repeats are independent.

A few blocks can agree by chance, so no interval is narrower than for independent samples.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv
from scipy.stats import t as student

from ..arrays import Array, renumber
from ..samples.labels import Labels

DRAWS = 1000
#: More blocks than this are pooled, which leaves them independent and bounds the memory.
MAX_BLOCKS = 2000
#: Single places are redrawn in this many random pools.
POOLS = 1000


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
    """One set of redrawn blocks, shared by all scores so that their differences are paired.

    Its draws are `DRAWS` of blocks, and then as many of single places.
    """

    def __init__(self, labels: Labels, block: Array, seed: int, place: Array | None = None) -> None:
        self._labels, generator = labels, np.random.default_rng(seed)
        self._place = np.arange(len(block)) if place is None else renumber(place)
        block = renumber(block) % MAX_BLOCKS
        sizes = np.bincount(block)
        #: Blocks of unequal size count as fewer equal ones (Kish).
        self.blocks = float(sizes.sum() ** 2 / (sizes @ sizes))
        redrawn = generator.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), DRAWS)
        pool = generator.permutation(self._place.max() + 1)[self._place] % POOLS
        # Double or nothing has the variance of a redraw, and is much quicker.
        doubled = 2 * generator.integers(0, 2, (DRAWS, pool.max() + 1), np.uint8)
        self._units = [(block, redrawn.astype(float)), (pool, doubled.astype(float))]

    def means(self, values: Array) -> Array:
        """The mean of (repeats, samples) values in each draw. NaN is not counted."""
        totals, counts = (
            np.concatenate([weights @ np.bincount(unit, part) for unit, weights in self._units])
            for part in (np.nan_to_num(values).sum(axis=0), (~np.isnan(values)).sum(axis=0))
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
        blocks, places = (each[~np.isnan(each)] for each in np.split(draws, 2))
        if self.blocks <= 1 or min(len(blocks), len(places)) < 2:
            return Estimate(value, np.nan, np.nan, np.nan)
        error = max(blocks.std(ddof=1) * np.sqrt(self.blocks / (self.blocks - 1)), places.std())
        return Estimate.around(value, float(error), self.blocks)

    def score(self, value: float, predicted: Array) -> Estimate:
        found = self.estimate(value, self.scores(predicted))
        if self._labels.classes is not None and self.blocks > 1:
            found = self.as_share(found, np.isfinite(predicted).sum(axis=0) > 0)
        return self.within_scale(found)

    def as_share(self, found: Estimate, among: Array) -> Estimate:
        """Widen the interval of a share of some samples to the binomial one (Clopper-Pearson)."""
        count = len(np.unique(self._place[among]))
        hits, misses = found.value * count, (1 - found.value) * count
        low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0.0
        high = betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1.0
        low, high = max(np.fmin(found.low, low), 0.0), min(np.fmax(found.high, high), 1.0)
        return Estimate(found.value, low, high, found.error)

    def within_scale(self, found: Estimate) -> Estimate:
        """Cut an interval to the scores that can occur."""
        lowest = -np.inf if self._labels.classes is None else 0
        low, high = np.clip([found.low, found.high], lowest, 1).tolist()
        return Estimate(found.value, low, high, found.error)
