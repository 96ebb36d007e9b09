"""A map's accuracy from a sample whose strata are not its classes, or that has clusters.

Every figure is a ratio of two weighted totals, with its linearised variance (Stehman 2014). Its
interval is Jeffreys', at the number of independent samples that would give that variance.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from ..arrays import Array
from .map_accuracy import Figures, MapAccuracy, Z, binomial_interval


@dataclass(frozen=True)
class Design:
    """Per point. Strata and clusters count from 0. What `weight` lacks of 1 has no sample."""

    weight: Array
    stratum: Array
    cluster: Array | None = None

    def ratio(self, hit: Array, among: Array) -> tuple[float, float, float, float]:
        """The share of the area of `among` that is `hit`, with its margin and interval."""
        weights = self.weight * among
        if not weights.any():
            return np.nan, np.nan, np.nan, np.nan
        unsampled = max(1 - self.weight.sum(), 0) * among.all()
        total = weights.sum() + unsampled
        value = float(weights @ hit / total)
        scores, sizes = weights * (hit - value) / total, np.bincount(self.stratum)[self.stratum]
        scores -= np.bincount(self.stratum, scores)[self.stratum] / sizes
        scores *= np.sqrt(sizes / np.maximum(sizes - 1, 1))
        alone = ((weights / total)[sizes == 1] ** 2).sum()  # Such strata show no variance.
        variance, quantile = scores @ scores, Z
        if self.cluster is not None:
            scores, weights = (np.bincount(self.cluster, each) for each in (scores, weights))
            freedom = max(len(scores) - 1, 1)
            variance = scores @ scores * len(scores) / freedom
            quantile = student.ppf(0.975, freedom)
        margin = float(quantile * np.sqrt(variance + (alone + unsampled**2) / 4))
        count = weights.sum() ** 2 / (weights @ weights)
        if margin > 1e-9 and 1e-9 < value < 1 - 1e-9:
            inverse = (variance + unsampled**2 / 4) / (value * (1 - value)) + alone
            count = min((Z / quantile) ** 2 / inverse, float(np.count_nonzero(among)))
        low, high = binomial_interval(np.array(round(value, 12) * count), np.array(count))
        return value, margin, float(low), float(high)


@dataclass(frozen=True)
class Sampling:
    """How labels were drawn, and the points that were passed over, with their share."""

    design: Design
    skipped: int
    skipped_share: float


def assess_weighted(
    mapped: Array, reference: Array, design: Design, areas: Array, classes: tuple[str, ...]
) -> MapAccuracy:
    """`mapped` and `reference` are each point's classes, and `areas` the map's own."""
    size, right, every = len(classes), mapped == reference, np.ones(len(mapped), bool)
    counts, shares = (
        np.bincount(mapped * size + reference, weights, size**2).reshape(size, size)
        for weights in (None, design.weight)
    )
    users, producers, area = (
        Figures(*np.transpose([design.ratio(*ratio(code)) for code in range(size)]))
        for ratio in (
            lambda code: (right, mapped == code),
            lambda code: (right, reference == code),
            lambda code: (reference == code, every),
        )
    )
    overall = Figures(*np.array(design.ratio(right, every)))
    return MapAccuracy(
        classes, counts, shares, areas / areas.sum(), areas.sum(), overall, users, producers, area
    )
