"""A map's score with its confidence interval, from a probability sample of the mapped area.

The estimates rest on the sample's design alone, and assume nothing of the land.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..samples.labels.values import Labels
from .map_accuracy import Z, binomial_interval
from .metrics import Metric, mean
from .resampling import Estimate, Resampler, allow_for_unknown
from .weighted_accuracy import Design, Sampling

#: The interval of a mean error reaches so many standard errors down and up, on a log scale. It
#: reaches further up, because a small sample tends to miss the worst errors.
DOWN = 2.1
UP = 3.0


def sampled_score(labels: Labels, predicted: Array, sampling: Sampling, metric: Metric) -> Estimate:
    """Return the area's score with its 95 % interval, from (repeats, points) predictions.

    The interval is widened for the points that were drawn but not labelled.
    """
    weight = sampling.design.weight
    losses = mean(metric.loss(labels, predicted))
    squared_deviations = (labels.values - weight @ labels.values) ** 2
    variance = float(weight @ squared_deviations)
    loss = float(weight @ losses)
    if not metric.is_mean:
        # A bootstrap of the points: each is a block of its own.
        resampler = Resampler(labels, np.arange(len(weight)), seed=0, metric=metric)
        score = resampler.score(predicted, weight)
        if metric.key == "kappa":
            score = _as_unsure_as_accuracy(score, labels, predicted, sampling.design)
        elif metric.key in ("f1", "average_accuracy"):
            score = _with_unseen_errors(score, labels, sampling.design)
    else:
        linearised = losses
        if metric.key == "r2":  # It is a ratio, whose two sides rise and fall together.
            linearised = losses - squared_deviations * loss / variance
        error = _standard_error(sampling.design, linearised)
        if labels.classes:
            ends = _share_interval(sampling.design, losses, error)
        else:
            ends = loss * np.exp(np.array([-DOWN, UP]) * error / (loss or 1))
        # From losses to scores: the estimate, one standard error off, and the interval's ends.
        value, shifted, *limits = metric.of_loss(np.array([loss, loss + error, *ends]), variance)
        score = Estimate(value, min(limits), max(limits), abs(shifted - value))
    worst = 1.0 if labels.classes else float(losses.max())
    return allow_for_unknown(score, metric, sampling.skipped_share, worst, (variance, variance))


def sampled_mean(values: Array, sampling: Sampling) -> Estimate:
    """Return the area's mean of one value per point, with its 95 % interval.

    The points that were not labelled may have had the lowest of these values, or the highest.
    """
    design = sampling.design
    share = sampling.skipped_share
    value = float(design.weight @ values)
    estimate = Estimate.around(value, _standard_error(design, values), len(values))
    low = estimate.low + share * (values.min() - estimate.low)
    high = estimate.high + share * (values.max() - estimate.high)
    return replace(estimate, low=min(low, estimate.low), high=max(high, estimate.high))


def _share_interval(design: Design, losses: Array, error: float) -> Array:
    """Return the interval of the share that is wrong, which has this standard `error`.

    Good strata can make points worth more than as many random ones. But errors at light points
    alone show next to no variance, so it counts as at least that of one error at the heaviest.
    """
    share = round(float(design.weight @ losses), 12)
    effective_size = share * (1 - share) / max(error, design.weight.max()) ** 2
    if effective_size <= len(losses):
        _, _, low, high = design.ratio(losses, np.ones(len(losses), bool))
        return np.array([low, high])
    return np.array(binomial_interval(np.array(share * effective_size), np.array(effective_size)))


def _as_unsure_as_accuracy(
    kappa: Estimate, labels: Labels, predicted: Array, design: Design
) -> Estimate:
    """Return kappa with its low end no higher than the accuracy's low end gives.

    Resampling few errors finds too little spread.
    """
    weight = design.weight
    shares = np.bincount(labels.values, weight)
    by_chance = sum(share * mean(predicted == code) @ weight for code, share in enumerate(shares))
    if by_chance > 1 - 1e-9:
        return kappa
    effective_size = 1 / (weight @ weight)  # Kish's effective number of points.
    accuracy = min(mean(predicted == labels.values) @ weight, 1.0)
    least_accuracy = binomial_interval(
        np.array(accuracy * effective_size), np.array(effective_size)
    )[0]
    low = max(float(least_accuracy - by_chance) / (1 - by_chance), -1.0)
    return replace(kappa, low=float(np.fmin(kappa.low, low)))


def _with_unseen_errors(score: Estimate, labels: Labels, design: Design) -> Estimate:
    """Return a mean over classes with its low end lowered for errors that the sample has missed.

    Resampling cannot find an error in a class whose few points are all right. So the share of the
    area that may be wrong although no point shows it is dealt out evenly to the classes, where it
    costs a small class more than a large one.
    """
    weight = design.weight
    effective_size = np.array(1 / (weight @ weight))  # Kish's effective number of points.
    unseen = 1 - binomial_interval(effective_size, effective_size)[0]
    shares = np.bincount(labels.values, weight)
    shares = shares[shares > 0]
    cost = np.minimum(unseen / len(shares) / shares, 1).mean()
    return replace(score, low=float(np.fmin(score.low, max(score.value - cost, 0))))


def _standard_error(design: Design, values: Array) -> float:
    """Return the standard error of the values' weighted mean."""
    span = np.ptp(values) or 1
    as_shares = (values - values.min()) / span  # `Design.ratio` takes values from 0 to 1.
    _, margin, _, _ = design.ratio(as_shares, np.ones(len(values)))
    return float(margin / Z * span)
