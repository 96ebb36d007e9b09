"""Semivariogram models, and their weighted least-squares fit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from ..arrays import Array

MODELS = ("spherical", "exponential", "gaussian")
#: A curve that rises by less than this share of its height has no structure.
LEAST_RISE = 0.1
#: One more than the model has parameters.
LEAST_BINS = 4
#: The range is searched between these multiples of the shortest lag and of the longest.
_LEAST_RANGE = 1.05
_MOST_RANGE = 5


class Structure(str, Enum):
    """What a semivariogram shows. Only `RANGE` comes with a range."""

    RANGE = "range"
    NO_STRUCTURE = "no structure"
    NO_SILL = "no sill"
    NO_VARIANCE = "no variance"
    TOO_FEW_PAIRS = "too few pairs"


@dataclass(frozen=True)
class Fit:
    """A fitted semivariogram model. Figures that the data do not show are None."""

    structure: Structure
    model: str | None = None
    #: The practical range: where the model reaches its sill, or 95 % of the partial sill.
    range: float | None = None
    nugget: float | None = None
    #: The total sill: the nugget plus the partial sill.
    sill: float | None = None
    #: The model at `distance`, for plots. It is there even when no sill is in sight.
    distance: Array | None = None
    semivariance: Array | None = None


def rise(model: str, lag: Array) -> Array:
    """Return a model's semivariance with nugget 0 and sill 1, at lags given in practical ranges."""
    if model == "spherical":
        capped = np.minimum(lag, 1)
        return 1.5 * capped - 0.5 * capped**3
    power = 1 if model == "exponential" else 2
    return 1 - np.exp(-3 * lag**power)  # With the 3, it reaches 95 % at a lag of 1.


def fit_model(distance: Array, semivariance: Array, pairs: Array, model: str | None) -> Fit:
    """Return the fit of a nugget and one of `MODELS`, or the best of them, to distance bins.

    The weights are N(h)/h²: each bin's number of `pairs` over its squared distance.
    """
    if len(distance) and not semivariance.any():
        return Fit(Structure.NO_VARIANCE, nugget=0.0, sill=0.0)
    if len(distance) < LEAST_BINS:
        return Fit(Structure.TOO_FEW_PAIRS)

    # The fit is made with both axes scaled to end at 1.
    longest = distance[-1]
    height = semivariance.max()
    lag = distance / longest
    root_weights = np.sqrt(pairs) / distance
    root_weights /= root_weights.max()
    _, scaled_range, nugget, partial_sill, name = min(
        _best_range(name, lag, semivariance / height, root_weights)
        for name in ([model] if model else MODELS)
    )

    first, last = nugget + partial_sill * rise(name, lag[[0, -1]] / scaled_range)
    if last - first < LEAST_RISE * last:
        level = float(np.average(semivariance, weights=pairs))
        return Fit(
            Structure.NO_STRUCTURE,
            nugget=level,
            sill=level,
            distance=np.array([0, longest]),
            semivariance=np.full(2, level),
        )

    # The curve for plots has more points where it rises.
    curve_lags = np.union1d(np.linspace(0, 1, 60), np.linspace(0, min(scaled_range, 1), 40))
    fit = Fit(
        Structure.NO_SILL,
        name,
        nugget=float(nugget * height),
        distance=curve_lags * longest,
        semivariance=(nugget + partial_sill * rise(name, curve_lags / scaled_range)) * height,
    )
    if scaled_range > 1:
        return fit
    return replace(
        fit,
        structure=Structure.RANGE,
        range=float(scaled_range * longest),
        sill=float((nugget + partial_sill) * height),
    )


def _best_range(
    model: str, lag: Array, values: Array, root_weights: Array
) -> tuple[float, float, float, float, str]:
    """Return the misfit, range, nugget, partial sill and name of one model's best fit.

    The range is searched on a grid, then refined. At each, nugget and partial sill are a linear
    fit that keeps them from being negative.
    """

    def solve(log_range: float) -> tuple[Array, float]:
        design = np.column_stack([np.ones_like(lag), rise(model, lag / np.exp(log_range))])
        return nnls(design * root_weights[:, None], values * root_weights)

    log_ranges = np.linspace(np.log(lag[0] * _LEAST_RANGE), np.log(_MOST_RANGE), 60)
    best = int(np.argmin([solve(candidate)[1] for candidate in log_ranges]))
    refined = minimize_scalar(
        lambda candidate: solve(candidate)[1],
        bounds=(log_ranges[max(best - 1, 0)], log_ranges[min(best + 1, len(log_ranges) - 1)]),
        method="bounded",
        options={"xatol": 1e-8},
    )
    (nugget, partial_sill), misfit = solve(refined.x)
    return misfit, float(np.exp(refined.x)), nugget, partial_sill, model
