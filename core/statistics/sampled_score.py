"""The score of an area from a probability sample of it, which assumes nothing of the land."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..samples.labels import Labels
from .map_accuracy import Z, binomial_interval
from .metrics import Metric, mean
from .resampling import Estimate, Resampler, allow_for_unknown
from .weighted_accuracy import Design, Sampling

#: Standard errors to each end of a mean error, on a log scale. Few samples miss the worst errors.
DOWN, UP = 2.1, 3.0


def sampled_score(labels: Labels, predicted: Array, sampling: Sampling, metric: Metric) -> Estimate:
    weight, losses = sampling.design.weight, mean(metric.loss(labels, predicted))
    spread = (labels.values - weight @ labels.values) ** 2
    variance, loss = float(weight @ spread), float(weight @ losses)
    if not metric.is_mean:
        resampler = Resampler(labels, np.arange(len(weight)), 0, None, metric)
        score = resampler.score(predicted, weight)
        if metric.key == "kappa":
            score = _as_unsure_as_accuracy(score, labels, predicted, sampling.design)
    else:
        # R² is a ratio, whose two sides rise and fall together.
        linear = losses - spread * loss / variance if metric.key == "r2" else losses
        error = _standard_error(sampling.design, linear)
        if labels.classes:
            ends = _share_interval(sampling.design, losses, error)
        else:
            ends = loss * np.exp(np.array([-DOWN, UP]) * error / (loss or 1))
        value, moved, *limits = metric.of_loss(np.array([loss, loss + error, *ends]), variance)
        score = Estimate(value, min(limits), max(limits), abs(moved - value))
    worst = 1.0 if labels.classes else float(losses.max())
    return allow_for_unknown(score, metric, sampling.skipped_share, worst, (variance, variance))


def sampled_mean(values: Array, sampling: Sampling) -> Estimate:
    """The points that were passed over may have had the lowest of these values, or the highest."""
    design, share = sampling.design, sampling.skipped_share
    mean = Estimate.around(
        float(design.weight @ values), _standard_error(design, values), len(values)
    )
    low, high = (
        end + share * (most - end)
        for end, most in ((mean.low, values.min()), (mean.high, values.max()))
    )
    return replace(mean, low=min(low, mean.low), high=max(high, mean.high))


def _share_interval(design: Design, losses: Array, error: float) -> Array:
    """Return the ends of the share that is wrong, which has this standard `error`.

    Good strata can make points worth more than as many random ones. But errors at light points
    alone show next to no variance, so it counts as at least that of one error at the heaviest.
    """
    share = round(float(design.weight @ losses), 12)
    count = share * (1 - share) / max(error, design.weight.max()) ** 2
    if count <= len(losses):
        return np.array(design.ratio(losses, np.ones(len(losses), bool))[2:])
    return np.array(binomial_interval(np.array(share * count), np.array(count)))


def _as_unsure_as_accuracy(
    kappa: Estimate, labels: Labels, predicted: Array, design: Design
) -> Estimate:
    """Widen kappa's interval to the accuracy's. Resampling few errors finds too little spread."""
    weight = design.weight
    shares = np.bincount(labels.values, weight)
    by_chance = sum(share * mean(predicted == code) @ weight for code, share in enumerate(shares))
    if by_chance > 1 - 1e-9:
        return kappa
    count = 1 / (weight @ weight)  # Kish's effective number of points.
    accuracy = min(mean(predicted == labels.values) @ weight, 1.0)
    least = binomial_interval(np.array(accuracy * count), np.array(count))[0]
    low = max(float(least - by_chance) / (1 - by_chance), -1.0)
    return replace(kappa, low=float(np.fmin(kappa.low, low)))


def _standard_error(design: Design, values: Array) -> float:
    span = np.ptp(values) or 1
    return float(design.ratio((values - values.min()) / span, np.ones(len(values)))[1] / Z * span)
