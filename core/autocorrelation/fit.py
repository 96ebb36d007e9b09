"""Semivariogram models, and their weighted least-squares fit."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from ..arrays import Array

MODELS = ("spherical", "exponential", "gaussian")
#: A curve that rises by less than this share of its height has no structure.
LEAST_RISE = 0.1
#: One more than the model has parameters.
LEAST_BINS = 4


class Structure(str, Enum):
    """What a semivariogram shows. Only `RANGE` comes with a range."""

    RANGE = "range"
    NO_STRUCTURE = "no structure"
    NO_SILL = "no sill"
    NO_VARIANCE = "no variance"
    TOO_FEW_PAIRS = "too few pairs"


@dataclass(frozen=True)
class Fit:
    """A fitted model. `sill` is the total; figures that the data do not show are None."""

    structure: Structure
    model: str | None = None
    #: The practical range: where the model reaches its sill, or 95 % of the partial sill.
    range: float | None = None
    nugget: float | None = None
    sill: float | None = None
    #: The model at `distance`, for plots. It is there even when no sill is in sight.
    distance: Array | None = None
    semivariance: Array | None = None


def rise(model: str, lag: Array) -> Array:
    """A model's climb from 0 to 1, at lags given in practical ranges."""
    if model == "spherical":
        capped = np.minimum(lag, 1)
        return 1.5 * capped - 0.5 * capped**3
    return 1 - np.exp(-3 * lag ** (1 if model == "exponential" else 2))


def fit_model(distance: Array, semivariance: Array, pairs: Array, model: str | None) -> Fit:
    """Fit a nugget and one model, or the best of the three, with weights N(h)/h²."""
    if len(distance) and not semivariance.any():
        return Fit(Structure.NO_VARIANCE, nugget=0.0, sill=0.0)
    if len(distance) < LEAST_BINS:
        return Fit(Structure.TOO_FEW_PAIRS)
    longest, height = distance[-1], semivariance.max()
    lag, root_weights = distance / longest, np.sqrt(pairs) / distance
    root_weights /= root_weights.max()
    _, reach, nugget, partial, name = min(
        _best_range(name, lag, semivariance / height, root_weights)
        for name in ([model] if model else MODELS)
    )
    first, last = nugget + partial * rise(name, lag[[0, -1]] / reach)
    if last - first < LEAST_RISE * last:
        level = float(np.average(semivariance, weights=pairs))
        ends = np.array([0, longest])
        return Fit(Structure.NO_STRUCTURE, None, None, level, level, ends, np.full(2, level))
    along = np.union1d(np.linspace(0, 1, 60), np.linspace(0, min(reach, 1), 40))
    curve = (along * longest, (nugget + partial * rise(name, along / reach)) * height)
    if reach > 1:
        return Fit(Structure.NO_SILL, name, None, float(nugget * height), None, *curve)
    figures = (float(reach * longest), float(nugget * height), float((nugget + partial) * height))
    return Fit(Structure.RANGE, name, *figures, *curve)


def _best_range(
    model: str, lag: Array, values: Array, root_weights: Array
) -> tuple[float, float, float, float, str]:
    """Search the range. At each one, nugget and partial sill are a linear fit."""

    def solve(log_range: float) -> tuple[Array, float]:
        design = np.column_stack([np.ones_like(lag), rise(model, lag / np.exp(log_range))])
        return nnls(design * root_weights[:, None], values * root_weights)

    tried = np.linspace(np.log(lag[0] * 1.05), np.log(5), 60)
    best = int(np.argmin([solve(candidate)[1] for candidate in tried]))
    refined = minimize_scalar(
        lambda candidate: solve(candidate)[1],
        bounds=(tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)]),
        method="bounded",
        options={"xatol": 1e-8},
    )
    (nugget, partial), misfit = solve(refined.x)
    return misfit, float(np.exp(refined.x)), nugget, partial, model
