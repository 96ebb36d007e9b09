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
    """The design of a probability sample: each point's weight, stratum and any cluster."""

    #: The share of the area that each point stands for. What their sum lacks of 1 has no sample.
    weight: Array
    #: Strata and clusters count from 0.
    stratum: Array
    cluster: Array | None = None

    def ratio(self, hit: Array, among: Array) -> tuple[float, float, float, float]:
        """Return the share of the area of `among` that is `hit`, its 95 % margin, low and high.

        Both have a value from 0 to 1 for each point. All four are NaN if no point is `among`.
        """
        weights = self.weight * among
        if not weights.any():
            return np.nan, np.nan, np.nan, np.nan
        # The area without a sample counts only towards a share of the whole map.
        unsampled = max(1 - self.weight.sum(), 0) if among.all() else 0.0
        total = weights.sum() + unsampled
        value = float(weights @ hit / total)

        # The linearised residuals, centred in each stratum, with the factor n / (n - 1).
        residuals = weights * (hit - value) / total
        sizes = np.bincount(self.stratum)[self.stratum]
        residuals -= np.bincount(self.stratum, residuals)[self.stratum] / sizes
        residuals *= np.sqrt(sizes / np.maximum(sizes - 1, 1))
        singletons = ((weights / total)[sizes == 1] ** 2).sum()
        variance = residuals @ residuals
        quantile = Z
        if self.cluster is not None:
            residuals = np.bincount(self.cluster, residuals)
            weights = np.bincount(self.cluster, weights)
            freedom = max(len(residuals) - 1, 1)
            variance = residuals @ residuals * len(residuals) / freedom
            quantile = student.ppf(0.975, freedom)
        # Strata of one point or none show no variance, so they get the highest p(1 - p), 1/4.
        margin = float(quantile * np.sqrt(variance + (singletons + unsampled**2) / 4))

        # Kish's effective size serves where the variance cannot give one.
        effective_size = weights.sum() ** 2 / (weights @ weights)
        if margin > 1e-9 and 1e-9 < value < 1 - 1e-9:
            inverse_size = (variance + unsampled**2 / 4) / (value * (1 - value)) + singletons
            effective_size = min((Z / quantile) ** 2 / inverse_size, float(np.count_nonzero(among)))
        hits = round(value, 12) * effective_size
        low, high = binomial_interval(np.array(hits), np.array(effective_size))
        return value, margin, float(low), float(high)


@dataclass(frozen=True)
class Sampling:
    """A probability sample's design, and how much of it was drawn but not labelled."""

    design: Design
    #: The number of points that were not labelled, and their share of the sample.
    skipped: int
    skipped_share: float


def assess_weighted(
    mapped: Array, reference: Array, design: Design, areas: Array, classes: tuple[str, ...]
) -> MapAccuracy:
    """Return the accuracies and areas from each point's `mapped` and `reference` class code.

    `areas` has each class's area on the map.
    """
    size = len(classes)
    correct = mapped == reference
    everywhere = np.ones(len(mapped), bool)
    cell = mapped * size + reference

    def by_class(ratios: list[tuple[float, float, float, float]]) -> Figures:
        return Figures(*np.transpose(ratios))

    return MapAccuracy(
        classes=classes,
        counts=np.bincount(cell, None, size**2).reshape(size, size),
        shares=np.bincount(cell, design.weight, size**2).reshape(size, size),
        mapped=areas / areas.sum(),
        total=areas.sum(),
        overall=Figures(*np.array(design.ratio(correct, everywhere))),
        users=by_class([design.ratio(correct, mapped == code) for code in range(size)]),
        producers=by_class([design.ratio(correct, reference == code) for code in range(size)]),
        area=by_class([design.ratio(reference == code, everywhere) for code in range(size)]),
    )
