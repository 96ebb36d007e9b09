"""95 % confidence intervals of scores, by a bootstrap of spatial blocks.

Neither pixels nor repeats are independent, so blocks are resampled. A few blocks can agree by
chance, so no interval is narrower than that from resampling single places (distinct locations).
Predictions have a row per repeat and a column per sample, with NaN where there was no test.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv
from scipy.stats import t as student

from ..arrays import Array, product, ratio, renumber
from ..samples.labels.values import Labels
from .metrics import Metric, choose_metric

#: The bootstrap's resamples, which leave 25 beyond each end of a 95 % interval.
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
    standard_error: float

    @classmethod
    def around(cls, value: float, error: float, blocks: float) -> Estimate:
        """Return a value with the interval of its standard `error`, from so many `blocks`.

        Student's t allows for the error itself being estimated from few blocks.
        """
        margin = float(student.ppf(0.975, max(blocks - 1, 1))) * error
        return cls(value, value - margin, value + margin, error)

    def times(self, factor: float) -> Estimate:
        """Return the estimate multiplied by a factor. A negative one swaps the interval's ends."""
        low = self.low * factor
        high = self.high * factor
        error = self.standard_error * abs(factor)
        if factor > 0:
            return Estimate(self.value * factor, low, high, error)
        return Estimate(self.value * factor, high, low, error)


class Resampler:
    """One set of bootstrap draws, shared by all scores so that their differences are paired.

    `block` and `place` have a number for each sample. A figure "in each draw" has 2 * `DRAWS`
    values: first those from resampling blocks, and then those from resampling places.
    """

    def __init__(
        self,
        labels: Labels,
        block: Array,
        seed: int,
        place: Array | None = None,
        metric: Metric | None = None,
    ) -> None:
        generator = np.random.default_rng(seed)
        self.labels = labels
        self.seed = seed
        self.block = block
        self.place = np.arange(len(block)) if place is None else renumber(place)
        block = renumber(block) % MAX_BLOCKS
        self.metric = metric or choose_metric(labels)
        sizes = np.bincount(block)
        redrawn = generator.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), DRAWS)
        pool = generator.permutation(self.place.max() + 1)[self.place] % POOLS
        # Double or nothing has the variance of a redraw, and is much quicker.
        doubled = 2 * generator.integers(0, 2, (DRAWS, pool.max() + 1), np.uint8)
        #: For blocks and for pools: each sample's unit, and each unit's weight in each draw.
        self._units = [(block, redrawn.astype(float)), (pool, doubled.astype(float))]
        #: The effective number of blocks.
        self.blocks = self.blocks_of(slice(None))

    def blocks_of(self, chosen: Array | slice) -> float:
        """Return the effective number of blocks of some samples. Unequal ones count less (Kish)."""
        block, _ = self._units[0]
        sizes = np.bincount(block[chosen])
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    def means(self, values: Array, weight: Array | float = 1) -> Array:
        """Return the mean of (repeats, samples) values in each draw. NaN is not counted."""

        def sum_in_draws(per_sample: Array) -> Array:
            return np.concatenate(
                [draws @ np.bincount(unit, per_sample * weight) for unit, draws in self._units]
            )

        sums = sum_in_draws(np.nan_to_num(values).sum(axis=0))
        counts = sum_in_draws((~np.isnan(values)).sum(axis=0))
        return ratio(sums, counts)

    def totals(self, predicted: Array, weights: Array | float = 1) -> Array:
        """Return the metric's totals of some predictions, with the draws on a last axis."""
        drawn = []
        for unit, draws in self._units:
            by_unit = self.metric.totals(self.labels, predicted, unit, weights)
            by_draw = product(by_unit.reshape(-1, draws.shape[1]), draws.T)
            drawn.append(by_draw.reshape(*by_unit.shape[:-1], -1))
        return np.concatenate(drawn, axis=-1)

    def scores(self, predicted: Array, weights: Array | float = 1) -> Array:
        """Return the score in each draw. An error is negative, so that higher is always better."""
        return self.metric.sign * self.metric.formula(self.totals(predicted, weights))

    def pooled(self, predicted: Array) -> float:
        """Return the score of the samples as they are, averaged over the repeats."""
        return self.metric.pooled(self.labels, predicted)

    def in_metric(self, metric: Metric) -> Resampler:
        """Return a resampler with the same draws and another metric."""
        other = copy(self)
        other.metric = metric
        return other

    def estimate(self, value: float, draws: Array) -> Estimate:
        """Return a figure with the interval that its values in each draw give; NaN if too few.

        The standard error is that by blocks or that by places, whichever is larger.
        """
        by_block, by_place = (half[~np.isnan(half)] for half in np.split(draws, 2))
        if self.blocks <= 1 or min(len(by_block), len(by_place)) < 2:
            return Estimate(value, np.nan, np.nan, np.nan)
        # A bootstrap of n blocks understates the variance by (n - 1) / n.
        block_error = by_block.std(ddof=1) * np.sqrt(self.blocks / (self.blocks - 1))
        error = max(block_error, by_place.std())
        return Estimate.around(value, float(error), self.blocks)

    def score(self, predicted: Array, weights: Array | float = 1) -> Estimate:
        """Return the metric's value for some predictions, with its interval."""
        value = self.metric.pooled(self.labels, predicted, weights)
        score = self.estimate(value, self.scores(predicted, weights))
        if self.metric.lowest == 0 and self.blocks > 1:
            score = self.as_share(score, np.isfinite(predicted).sum(axis=0) > 0)
        return self.within_scale(score)

    def difference(self, first: Array, second: Array, less: float = 0.0) -> Estimate:
        """Return by how much the first predictions score better, minus `less`, with an interval."""
        value = self.metric.sign * (self.pooled(first) - self.pooled(second)) - less
        return self.estimate(value, self.scores(first) - self.scores(second))

    def as_share(self, share: Estimate, among: Array) -> Estimate:
        """Return a share with its interval widened to at least the binomial (Clopper-Pearson).

        The trials are the distinct places `among` the samples.
        """
        count = len(np.unique(self.place[among]))
        hits = share.value * count
        misses = (1 - share.value) * count
        low = np.fmin(share.low, betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0.0)
        high = np.fmax(share.high, betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1.0)
        return replace(share, low=max(low, 0.0), high=min(high, 1.0))

    def within_scale(self, score: Estimate) -> Estimate:
        """Return a score with its interval cut to the values that the metric can take."""
        ends = (0, np.inf) if self.metric.lowest is None else (self.metric.lowest, 1)
        low, high = np.clip([score.low, score.high], *ends).tolist()
        return replace(score, low=low, high=high)


def allow_for_unknown(
    score: Estimate, metric: Metric, share: float, worst: float, variances: tuple[float, float]
) -> Estimate:
    """Return a score with its interval widened for a `share` of samples that were not scored.

    They may all be right, or all have the `worst` loss. The `variances`, for R², are those of the
    scored labels and of all.
    """
    scored_variance, overall_variance = variances
    losses = metric.to_loss(np.array([score.low, score.high]), scored_variance) * (1 - share)
    extremes = np.array([losses.min(), losses.max() + share * worst])
    ends = metric.of_loss(extremes, overall_variance)
    return replace(score, low=min(ends.min(), score.low), high=max(ends.max(), score.high))
