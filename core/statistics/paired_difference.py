"""How much better one map is than another, from their losses at the same probability sample.

The two maps are right or wrong together at most points. The difference at each point is therefore
far less variable than either score, and its interval far narrower than theirs.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from .map_accuracy import Z
from .resampling import Estimate
from .weighted_accuracy import Design

#: The variance of so many more points is added for each map's being right alone, as Agresti and
#: Min (2005) do. Else a few points that all favour one map would give an interval of no width.
ADDED_POINTS = 0.5


def difference_in_accuracy(
    first_right: Array, second_right: Array, design: Design, skipped_share: float = 0.0
) -> Estimate:
    """Return the first map's overall accuracy less the second's, with its 95 % interval.

    :param first_right: 1 where the first map is right and 0 where it is wrong.
    :param second_right: The same, with NaN where that map has no class. Such points are left out.
    :param skipped_share: The share of the sample that has no label, and may favour either map.
    """
    leads = first_right - second_right
    mean, error = _mean_and_error(leads, design)
    weights = design.weight[~np.isnan(leads)]
    weights = weights / weights.sum()
    is_decisive = leads[~np.isnan(leads)] != 0
    usual_weight = weights[is_decisive].mean() if is_decisive.any() else 2 * weights.mean()
    error = np.sqrt(error**2 + 2 * ADDED_POINTS * usual_weight**2)
    low = max(mean - Z * error, -1) * (1 - skipped_share) - skipped_share
    high = min(mean + Z * error, 1) * (1 - skipped_share) + skipped_share
    return Estimate(mean, low, high, float(error))


def difference_in_rmse(
    first_errors: Array, second_errors: Array, design: Design, skipped_share: float = 0.0
) -> Estimate:
    """Return the first map's RMSE less the second's, with its 95 % interval.

    The arguments are as for `difference_in_accuracy`, with each map's errors. Skipped points may
    have favoured either map as much as any labelled point does.
    """
    is_shared = ~np.isnan(second_errors)
    squares = np.where(is_shared, np.array([first_errors, second_errors]) ** 2, np.nan)
    first_rmse, second_rmse = (
        np.sqrt(_mean_and_error(map_squares, design)[0]) for map_squares in squares
    )
    # To first order, a point moves an RMSE by its squared error over twice that RMSE.
    effects = squares[0] / (2 * first_rmse or 1) - squares[1] / (2 * second_rmse or 1)
    error = _mean_and_error(effects, design)[1]
    difference = Estimate.around(
        float(first_rmse - second_rmse), error, _degrees_of_freedom(effects, design) + 1
    )
    allowance = skipped_share * np.nanmax(np.abs(effects))
    return replace(difference, low=difference.low - allowance, high=difference.high + allowance)


def _mean_and_error(values: Array, design: Design) -> tuple[float, float]:
    """Return the weighted mean of the values that exist, and its standard error."""
    has_value = ~np.isnan(values)
    # `Design.ratio` estimates shares, so the values are scaled to between 0 and 1, and back.
    least = np.nanmin(values)
    span = np.nanmax(values) - least or 1
    normalised = replace(design, weight=design.weight / design.weight.sum())
    share, margin, _, _ = normalised.ratio(np.nan_to_num(values - least) / span, has_value)
    return float(least + share * span), float(margin / Z * span)


def _degrees_of_freedom(values: Array, design: Design) -> float:
    """Return Satterthwaite's count for a variance, which is low where a few points make it up.

    Each point's part of the variance is taken to have one degree of freedom.
    """
    has_value = ~np.isnan(values)
    values = values[has_value]
    stratum = design.stratum[has_value]
    means = np.bincount(stratum, values)[stratum] / np.bincount(stratum)[stratum]
    parts = (design.weight[has_value] * (values - means)) ** 2
    return float(parts.sum() ** 2 / np.sum(parts**2)) if parts.any() else 1.0
