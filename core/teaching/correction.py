"""A Gaussian process that corrects a model's forecasts from a few labels (residual kriging).

    label = trust * first forecast + (1 - trust) * mean + f(features, place) + noise

For classes, the label is a row of indicators. The trust, the noise and the kernel of f are the
averages of some candidates, each weighted by the labels' marginal likelihood under it (Rasmussen
and Williams 2006, chapter 5). So a good model stays, and a failed one is replaced.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.spatial.distance import cdist
from scipy.special import ndtri, softmax

from ..arrays import Array, product
from .feature_space import USUAL_WEIGHTS, Points

# All constants here were set on the tuning sources of `make teach`.

#: The number of candidate kernels.
KERNEL_COUNT = 32
#: The candidates for the variance of the noise, beside f's of 1.
NOISES = np.array([0.05, 0.2, 0.7, 2.5])
#: The candidates for the trust in the first forecast.
TRUSTS = np.array([0, 1 / 3, 2 / 3, 1])
#: The log-odds of full trust against none, before any label is seen.
LEANING_TO_TRUST = 2.0
#: Among the candidate kernels, the standard deviation of the log of a feature group's weight.
GROUP_SPREAD = 1.3
#: The same for the sum of the groups' weights.
SUM_SPREAD = 0.9
#: The same for the weight of place.
PLACE_SPREAD = 1.2
#: The median weight of place among the candidates.
USUAL_PLACE_WEIGHT = 8.0
#: The variance of a shift that all pixels share, beside f's of 1.
OFFSET_VARIANCE = 0.1
#: A perfect fit counts as this sum of squares, in the labels' variance, lest it prove too much.
LEAST_SQUARES = 0.01
#: The distance from an unknown place to any other.
FAR_APART = 1e6


@dataclass(frozen=True)
class Kernel:
    """Matérn 3/2 in the features. A `local_share` of it also fades with the distance in place."""

    #: The weight of the squared distance in each group of features.
    weights: Array
    #: The weight of the squared distance in place.
    place_weight: float
    local_share: float

    def of_distances(self, squares: Array, apart: Array) -> Array:
        """Return the covariance at weighted squared distances, and at distances in place."""
        scaled = np.sqrt(3 * squares)
        nearby = np.exp(-np.sqrt(self.place_weight) * apart)
        matern = (1 + scaled) * np.exp(-scaled)
        return OFFSET_VARIANCE + matern * (1 - self.local_share + self.local_share * nearby)


@dataclass(frozen=True)
class Correction:
    """A Gaussian process that has been fitted to some `labelled` points."""

    kernel: Kernel
    #: The feature group of each column of the points.
    group: Array
    labelled: Points
    #: The labels' residuals, solved against their covariance: a row for each labelled point.
    coefficients: Array
    #: How far the first forecast counts, from 0 to 1.
    trust: float
    #: What stands in for the first forecast, as far as that is not trusted.
    mean: Array
    #: The labels' median noise variance, as a share of `amplitude`.
    noise: float
    #: The variance of f.
    amplitude: float
    #: The Cholesky factor of the labelled points' covariance.
    factor: Array

    @classmethod
    def fit(
        cls, points: Points, group: Array, targets: Array, mean: Array, settings: Settings
    ) -> Correction:
        """Return the process of some labelled points, under settings that are already chosen."""
        kernel = settings.kernel
        covariance = kernel.of_distances(*_distances(kernel, group, points, points))
        factor = cholesky(covariance + np.diag(settings.noise * np.ones(len(points))), lower=True)
        residuals = _residuals(points, targets, mean, settings.trust)
        coefficients = cho_solve((factor, True), residuals)
        amplitude = float((residuals * coefficients).sum() / len(points))
        noise = float(np.median(settings.noise))
        trust = settings.trust
        return cls(kernel, group, points, coefficients, trust, mean, noise, amplitude, factor)

    def at(self, points: Points, with_variance: bool) -> Corrected:
        """Return the corrected forecasts of any points."""
        squares, apart = _distances(self.kernel, self.group, points, self.labelled)
        covariance = self.kernel.of_distances(squares, apart)
        first = padded(points.first, len(self.mean))
        values = self.mean + self.trust * (first - self.mean)
        values += product(covariance, self.coefficients)
        unknown = None
        if with_variance:
            explained = solve_triangular(self.factor, covariance.T, lower=True, check_finite=False)
            unknown = (1 + OFFSET_VARIANCE - (explained**2).sum(axis=0)).clip(1e-6)
        return Corrected(values, np.sqrt(squares.min(axis=1)), unknown)

    def surprises(self) -> tuple[Array, Array]:
        """Return each label's standardised leave-one-out residual, and that residual's variance."""
        precision = np.diag(cho_solve((self.factor, True), np.eye(len(self.factor))))
        return np.linalg.norm(self.coefficients, axis=1) / np.sqrt(precision), 1 / precision


@dataclass(frozen=True)
class Corrected:
    """Forecasts, and each point's distance to the most similar label."""

    values: Array
    nearest: Array
    #: The share of f's variance that the labels leave unknown, if that was asked for.
    unknown: Array | None


@dataclass(frozen=True)
class Settings:
    """What the labels' evidence chooses. `noise` may differ from label to label."""

    kernel: Kernel
    noise: float | Array
    trust: float


def choose_settings(
    points: Points, group: Array, targets: Array, mean: Array, variance: float, more_noise: Array
) -> Settings:
    """Return the kernel, noise and trust that some labelled points support.

    `variance` is the labels' scale, and `more_noise` is added to each label's noise variance.
    """
    kernels = _candidate_kernels()
    present = np.isin(np.arange(len(USUAL_WEIGHTS)), group)
    weights = np.array([_among(kernel.weights, present) for kernel in kernels])
    by_group = np.array([_squares(points.features[:, group == g]) for g in range(len(present))])
    apart = _apart(points, points)
    residuals = np.hstack([_residuals(points, targets, mean, trust) for trust in TRUSTS])

    evidence = np.empty((len(kernels), len(NOISES), len(TRUSTS)))
    for number, kernel in enumerate(kernels):
        squares = (weights[number, :, None, None] * by_group).sum(axis=0)
        covariance = kernel.of_distances(squares, apart)
        for level, noise in enumerate(NOISES):
            noisy = covariance + np.diag(noise + more_noise)
            evidence[number, level] = _log_evidence(noisy, residuals, variance)
    posterior = softmax(evidence + LEANING_TO_TRUST * TRUSTS)

    # The posterior means. Those of the weights and of the noise are geometric.
    kernel_posterior = posterior.sum(axis=(1, 2))
    mean_weights = np.exp(kernel_posterior @ np.log(np.where(present, weights, 1))) * present
    mean_weights *= np.exp(kernel_posterior @ np.log(weights.sum(axis=1))) / mean_weights.sum()
    place_weights = [kernel.place_weight for kernel in kernels]
    local_shares = [kernel.local_share for kernel in kernels]
    mean_kernel = Kernel(
        mean_weights,
        float(np.exp(kernel_posterior @ np.log(place_weights))),
        float(kernel_posterior @ local_shares),
    )
    noise = float(np.exp(posterior.sum(axis=(0, 2)) @ np.log(NOISES)))
    trust = float(posterior.sum(axis=(0, 1)) @ TRUSTS)
    return Settings(mean_kernel, noise, trust)


def padded(first: Array, width: int) -> Array:
    """Return the first model's answers with no chance for the classes that it lacks."""
    return np.pad(first, ((0, 0), (0, width - first.shape[1])))


@cache
def _candidate_kernels() -> tuple[Kernel, ...]:
    """Return kernels that cover their prior evenly, by Roberts' low-discrepancy sequence."""
    dimensions = len(USUAL_WEIGHTS) + 3
    # The sequence steps by powers of the positive root of x^(dimensions + 1) = x + 1.
    root = np.roots([1, *[0] * (dimensions - 1), -1, -1]).real.max()
    steps = root ** -np.arange(1.0, dimensions + 1)
    # Far-apart terms of the sequence, since its first few lie along a line.
    shares = (0.5 + np.outer(np.arange(1, KERNEL_COUNT + 1) ** 2, steps)) % 1
    ranks = shares.argsort(axis=0).argsort(axis=0)
    shares = (ranks + 0.5) / KERNEL_COUNT
    kernels = []
    for local_share, *others in shares:
        total, place, *groups = ndtri(others)
        weights = USUAL_WEIGHTS * np.exp(GROUP_SPREAD * np.array(groups))
        weights *= np.exp(SUM_SPREAD * total) / weights.sum()
        place_weight = USUAL_PLACE_WEIGHT * np.exp(PLACE_SPREAD * place)
        kernels.append(Kernel(weights, place_weight, local_share))
    return tuple(kernels)


def _among(weights: Array, present: Array) -> Array:
    """Return the same sum of weights, shared among the groups that are present."""
    return weights * present * weights.sum() / weights[present].sum()


def _log_evidence(covariance: Array, residuals: Array, variance: float) -> Array:
    """Return the log marginal likelihood at each trust, with f's variance at its best value.

    A label counts as one observation, however many classes there are.
    """
    # On so few labels, the checks of scipy's own wrappers take longer than the work.
    factor = dpotrf(covariance.T, lower=True, clean=False, overwrite_a=True)[0]
    whitened = dtrtrs(factor, residuals, lower=True)[0]
    squares = (whitened**2).sum(axis=0).reshape(len(TRUSTS), -1).sum(axis=1)
    fit = -len(factor) / 2 * np.log(squares + LEAST_SQUARES * variance)
    return fit - np.log(factor.diagonal()).sum()


def _residuals(points: Points, targets: Array, mean: Array, trust: float) -> Array:
    """Return what is left for f to explain, at this `trust` in the first forecast."""
    return targets - mean - trust * (padded(points.first, len(mean)) - mean)


def _distances(kernel: Kernel, group: Array, points: Points, others: Points) -> tuple[Array, Array]:
    """Return the weighted squared distances in the features, and the distances in place."""
    stretch = np.sqrt(kernel.weights)[group]
    stretched = points.features * stretch
    other_stretched = others.features * stretch
    squares = product(stretched, -2 * other_stretched.T)
    squares += (stretched**2).sum(axis=1)[:, None]
    squares += (other_stretched**2).sum(axis=1)
    apart = _apart(points, others)
    return squares.clip(0, out=squares), apart


def _squares(features: Array) -> Array:
    """Return the squared distances between all rows."""
    if features.shape[1] == 0:
        return np.zeros((len(features), len(features)))
    return cdist(features, features, "sqeuclidean")


def _apart(points: Points, others: Points) -> Array:
    """Return the distances in place. An unknown place is far from all others."""
    apart = np.nan_to_num(
        cdist(points.places, others.places), nan=FAR_APART, posinf=FAR_APART, copy=False
    )
    if points is others:
        np.fill_diagonal(apart, 0)
    return apart
