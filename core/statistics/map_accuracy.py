"""A map's accuracy and its classes' areas, from a sample stratified by map class.

The estimators and their margins are those of Olofsson et al. (2014). Such a margin is 0 where a
stratum happens to show no error, so each figure also has an interval that is combined from the
strata's own binomial intervals (MOVER; Zou and Donner 2008).
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import beta

from ..arrays import Array

#: The normal quantile of a 95 % confidence interval.
Z = 1.96
#: The highest p(1 - p). It stands in where a stratum has too few samples to show its variance.
_MOST_VARIANCE = 0.25


@dataclass(frozen=True)
class Figures:
    """Estimated shares, with their 95 % margins, and intervals that also hold for rare classes."""

    value: Array
    margin: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class MapAccuracy:
    """A map's error matrix, and the accuracies and class areas that are estimated from it."""

    classes: tuple[str, ...]
    #: The error matrix in samples. Rows are the map's classes, and columns the reference's.
    counts: Array
    #: The same in estimated shares of the mapped area.
    shares: Array
    #: Each class's share of the map.
    mapped: Array
    #: The mapped area.
    total: float
    overall: Figures
    #: User's and producer's accuracy, by class.
    users: Figures
    producers: Figures
    #: Each class's true share of the mapped area.
    area: Figures

    @property
    def quantity(self) -> float:
        """Quantity disagreement: the share that is wrong because classes have the wrong area."""
        return float(np.abs(self.shares.sum(axis=0) - self.shares.sum(axis=1)).sum() / 2)

    @property
    def allocation(self) -> float:
        """Allocation disagreement: the share that is wrong because they lie in the wrong place."""
        return float(self.shares.sum() - np.trace(self.shares) - self.quantity)


def assess(counts: Array, areas: Array, classes: tuple[str, ...]) -> MapAccuracy:
    """Return the accuracies and areas from an error matrix whose rows are the map's classes.

    `areas` has the mapped area of each row. A stratum without samples adds nothing to any
    estimate, and may add all of its area to any.
    """
    weights = (areas / areas.sum())[:, None]
    sizes = counts.sum(axis=1, keepdims=True)
    rates = counts / np.maximum(sizes, 1)
    variances = np.where(sizes > 1, rates * (1 - rates) / np.maximum(sizes - 1, 1), _MOST_VARIANCE)
    low, high = binomial_interval(counts, sizes)
    shares = weights * rates
    # Per cell: the square of its margin, and of its distance to each end of its interval.
    squares = weights**2 * np.array([Z**2 * variances, (rates - low) ** 2, (high - rates) ** 2])
    correct_squares = np.diagonal(squares, axis1=1, axis2=2)
    omitted_squares = np.maximum(squares.sum(axis=1) - correct_squares, 0)
    correct = np.diag(shares)
    reference = shares.sum(axis=0)
    users = [np.diag(part) for part in (rates, Z * np.sqrt(variances), low, high)]
    return MapAccuracy(
        classes=classes,
        counts=counts,
        shares=shares,
        mapped=weights[:, 0],
        total=float(areas.sum()),
        overall=_figures(correct.sum(), correct_squares.sum(axis=1)),
        users=Figures(*np.where(sizes[:, 0] > 0, users, np.nan)),
        producers=_producers(correct, reference, correct_squares, omitted_squares),
        area=_figures(reference, squares.sum(axis=1)),
    )


def allow_for_skipped(accuracy: MapAccuracy, share: float) -> MapAccuracy:
    """Return the accuracy with every interval widened for the `share` of the sample not labelled.

    People skip the hard points, so the map may be wrong at all of them, or right, and they may all
    be of one class. For a class's accuracy, it is taken to have lost that share of its points.
    """

    def widened(figures: Figures) -> Figures:
        margin = figures.margin + share * np.maximum(figures.value, 1 - figures.value)
        low = figures.low * (1 - share)
        high = figures.high * (1 - share) + share
        return Figures(figures.value, margin, low, high)

    return replace(
        accuracy,
        overall=widened(accuracy.overall),
        users=widened(accuracy.users),
        producers=widened(accuracy.producers),
        area=widened(accuracy.area),
    )


def binomial_interval(hits: Array, sizes: Array) -> tuple[Array, Array]:
    """Return the low and high ends of Jeffreys' 95 % interval for the shares `hits / sizes`."""
    low, high = (beta.ppf(tail, hits + 0.5, sizes - hits + 0.5) for tail in (0.025, 0.975))
    return np.where(hits > 0, low, 0), np.where(hits < sizes, high, 1)


def _figures(value: Array, squares: Array) -> Figures:
    """Return `Figures` from the squares of the margin, and of the way down and up to each end."""
    margin, down, up = np.sqrt(squares)
    return Figures(value, margin, np.maximum(value - down, 0), np.minimum(value + up, 1))


def _producers(
    correct: Array, reference: Array, correct_squares: Array, omitted_squares: Array
) -> Figures:
    """Return producer's accuracy: each class's correct area over its correct and omitted areas.

    These two come from different strata. Their squares are as `_figures` takes them.
    """
    correct_margin, correct_down, correct_up = correct_squares
    omitted_margin, omitted_down, omitted_up = omitted_squares
    denominator = np.where(reference > 0, reference, np.nan)
    value = correct / denominator
    omitted = reference - correct
    margin = np.sqrt((1 - value) ** 2 * correct_margin + value**2 * omitted_margin) / denominator
    low = _least_share(correct, correct_down, omitted, omitted_up)
    high = 1 - _least_share(omitted, omitted_down, correct, correct_up)
    nan_if_absent = 0 * value
    return Figures(value, margin, low + nan_if_absent, high + nan_if_absent)


def _least_share(part: Array, down: Array, rest: Array, up: Array) -> Array:
    """Return the lower end of part / (part + rest), by MOVER.

    `down` is the square of how much less `part` may be, and `up` of how much more `rest` may be.
    """
    slack = np.maximum(part**2 - down, 0)
    root = np.sqrt(np.maximum((part * rest) ** 2 - slack * (rest**2 - up), 0))
    return np.divide(slack, slack + part * rest + root, out=np.zeros(len(part)), where=slack > 0)
