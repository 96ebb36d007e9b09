"""Tests for hot spots: is the sum over a group of values higher than if they were shuffled?

Each test uses the exact mean, variance and skewness of that sum over all shuffles. Errors are
skewed, so a normal tail would find hot spots in noise.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import chi2, pearson3

from ..arrays import Array, crosstab

#: The tests' Pearson III curves are skewed no more than this.
_MAX_SKEWNESS = 20


@dataclass(frozen=True)
class LocalTest:
    """The result of one test for each group or place."""

    #: The sum's distance from its expected value, in standard deviations.
    z: Array
    #: The two-sided p-value, adjusted for false discoveries (Benjamini and Hochberg).
    q: Array

    def found(self, level: float) -> Array:
        """Return 1 where a sum is significantly high at this `level`, -1 where low, and else 0."""
        return (np.sign(self.z) * (self.q < level)).astype(np.int64)


def group_excess(
    values: Array, group: Array, strata: Array, quarter: Array | None = None
) -> tuple[Array, LocalTest]:
    """Return each group's expected sum, and its test, when values are shuffled within strata.

    Neighbours err together, so they count as fewer values. `quarter` has each value's quarter of
    its group, from 0 to 3. How much the quarters differ shows how many fewer.
    """
    counts = crosstab(group, strata, (group.max() + 1, strata.max() + 1))
    sizes = np.maximum(counts.sum(axis=0), 1)
    means = np.bincount(strata, values) / sizes
    residuals = values - means[strata]
    second_moment = np.bincount(strata, residuals**2) / sizes
    third_moment = np.bincount(strata, residuals**3) / sizes
    by_stratum = _cumulants(counts, sizes, second_moment, third_moment)
    variance, third_cumulant = (cumulant.sum(axis=1) for cumulant in by_stratum)
    is_binary = np.array_equal(values, values.astype(bool))
    continuity = 0.5 if is_binary else 0.0  # The correction for counts, which move in steps.
    if quarter is not None:
        effect = _design_effect(residuals, second_moment[strata], 4 * group + quarter)
        variance = variance * effect
        third_cumulant = third_cumulant * effect**2
    expected = counts @ means
    excess = np.bincount(group, values) - expected
    return expected, _test(excess, variance, third_cumulant, continuity)


def getis_ord(values: Array, links: Array) -> LocalTest:
    """Return each value's Gi* test (Ord and Getis 1995).

    `links` has each pair of neighbours once. Weights are binary, and include the value itself.
    """
    weights = _weights(links, len(values))
    centred = values - values.mean()
    moments = (np.mean(centred**2), np.mean(centred**3))
    counts = weights @ np.ones(len(values)) + 1
    return _test(weights @ centred + centred, *_cumulants(counts, len(values), *moments))


def local_moran(values: Array, links: Array) -> tuple[Array, LocalTest]:
    """Return each value's local Moran's I (Anselin) with row-standardised weights, and its test.

    `links` has each pair of neighbours once. The test holds each value, and shuffles the rest.
    So a high z means high neighbours, whatever the value itself is.
    """
    weights = _weights(links, len(values))
    centred = values - values.mean()
    counts = weights @ np.ones(len(values))
    sums = weights @ centred
    # For each value, the moments of all the others: about zero, and then about their own mean.
    others = len(values) - 1
    mean, squares, cubes = (((centred**k).sum() - centred**k) / others for k in (1, 2, 3))
    second_moment = squares - mean**2
    third_moment = cubes - 3 * mean * squares + 2 * mean**3
    statistic = centred * sums / np.maximum(counts, 1) / (np.mean(centred**2) or 1)
    variance, third_cumulant = _cumulants(counts, others, second_moment, third_moment)
    return statistic, _test(sums - counts * mean, variance, third_cumulant)


def false_discovery(p: Array) -> Array:
    """Return p-values adjusted for the false discovery rate (Benjamini and Hochberg)."""
    order = np.argsort(p)[::-1]
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q


def _design_effect(residuals: Array, variances: Array, cell: Array) -> Array:
    """Return Kish's design effect for each group: 1 + correlation * (values in a quarter - 1).

    The correlation within quarters is the median over the groups, which a hot spot does not move.
    `cell` is 4 times each value's group, plus its quarter.
    """
    sums, spreads, counts = (
        np.bincount(cell, weights, cell.max() // 4 * 4 + 4).reshape(-1, 4)
        for weights in (residuals, variances, None)
    )
    sizes = counts.mean(axis=1)
    usable = (spreads > 0).all(axis=1) & (sizes >= 2)
    if not usable.any():
        return np.ones(len(sizes))
    sums = sums[usable]
    spreads = spreads[usable]
    # For independent values, this is chi-squared with 3 degrees of freedom.
    between = (sums**2 / spreads).sum(axis=1) - sums.sum(axis=1) ** 2 / spreads.sum(axis=1)
    correlation = np.median((between / chi2.median(3) - 1) / (sizes[usable] - 1))
    return 1 + np.clip(correlation, 0, 1) * np.maximum(sizes - 1, 0)


def _weights(links: Array, count: int) -> Any:
    """Return the symmetric, sparse matrix of binary weights for some pairs of neighbours."""
    half = sparse.csr_matrix((np.ones(len(links)), tuple(links.T)), (count, count))
    return half + half.T


def _cumulants(drawn: Array, size: Any, second: Any, third: Any) -> tuple[Array, Array]:
    """Return the variance and third cumulant of a sum of values drawn without replacement.

    The population has this `size`, and these `second` and `third` central moments.
    """
    finite = drawn * (size - drawn) / np.maximum(size - 1, 1)
    return finite * second, finite * (size - 2 * drawn) / np.maximum(size - 2, 1) * third


def _test(excess: Array, variance: Array, third: Array, continuity: float = 0.0) -> LocalTest:
    """Test sums that are `excess` above their mean, by a Pearson III curve of their cumulants."""
    deviation = np.sqrt(np.where(variance > 1e-12 * variance.max(), np.abs(variance), np.inf))
    z = excess / deviation
    corrected_z = np.maximum(np.abs(excess) - continuity, 0) / deviation
    # The short tail of a skewed curve ends abruptly, so there the normal one is kept.
    skewness = np.clip(np.sign(z) * third / deviation**3, 0, _MAX_SKEWNESS)
    tail = pearson3.sf(corrected_z, skewness)
    p = np.where(corrected_z > 0, np.minimum(2 * tail, 1), 1)
    return LocalTest(z, false_discovery(p))
