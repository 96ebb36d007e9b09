"""An unlabelled area's score and interval, from the loss that is expected at each of its pixels.

A pixel's loss is its chance of a wrong class, or the error to expect of its number. The "tests" are
out-of-fold predictions at the labels, and the "opinion" is that of a second, light model.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from ..arrays import Array
from ..samples.labels.values import Labels
from ..statistics.map_accuracy import Z
from ..statistics.metrics import MAPPED, Metric, class_scores, totals
from ..statistics.resampling import Estimate, Resampler
from .error_model import (
    LEAST_RATE,
    TINY,
    ErrorModel,
    Pixels,
    Tests,
    factor_on_odds,
    with_odds_times,
)
from .tuned import TunedConstants, tuned_for
from .witness import ClassOpinion, NumberOpinion, Opinion

#: Beyond this share of unfamiliar pixels, the tests say nothing of the area.
MOST_UNFAMILIAR = 0.5
#: The true numbers are taken to rise by at most this much for each unit of the second opinion.
STEEPEST_SLOPE = 1.3
#: This much of the labels' class shares is added to a pixel's chances, so that none is ruled out.
PRIOR_WEIGHT = 0.02


@dataclass(frozen=True)
class ExpectedClasses:
    """By class: its share of the map, and the scores to expect."""

    mapped: Array
    users: Array
    producers: Array
    f1: Array


@dataclass(frozen=True)
class Extrapolation:
    """The shares of an area that are far from the labels, and unlike what the tests met."""

    far: float
    unfamiliar: float = 0.0

    @property
    def is_too_far(self) -> bool:
        """Whether so much is unfamiliar that no score can be given."""
        return self.unfamiliar > MOST_UNFAMILIAR


@dataclass(frozen=True)
class ExpectedLosses:
    """What to expect of a map in one area, from `pixels` that stand for it."""

    errors: ErrorModel
    pixels: Pixels
    extrapolation: Extrapolation
    tuned: TunedConstants
    #: What a number's loss, or the odds of a wrong class, are multiplied by. See `at_level`.
    factor: float = 1.0

    @cached_property
    def losses(self) -> Array:
        """The loss to expect at each of the area's `pixels`. Their mean gives its score."""
        return self.loss_at(self.pixels)

    @cached_property
    def _other_mix(self) -> float:
        return self.errors.other_mix(self.pixels)

    def loss_at(self, pixels: Pixels) -> Array:
        """Return the chance of a wrong class, or the loss of a number, at any pixels of the map."""
        losses = self.errors.loss(pixels, self._other_mix, self.tuned)
        if isinstance(pixels.opinion, ClassOpinion):
            return with_odds_times(losses, self.factor)
        return self.factor * losses

    def at_level(self, loss: float) -> ExpectedLosses:
        """Return the expectation whose mean loss is that which a probability sample has shown."""
        unscaled = self.errors.loss(self.pixels, self._other_mix, self.tuned)
        if not isinstance(self.pixels.opinion, ClassOpinion):
            return replace(self, factor=float(loss / unscaled.mean()))
        return replace(self, factor=factor_on_odds(unscaled, loss))

    def with_changed_land(self, share: float) -> ExpectedLosses:
        """Return the expectation on a second date, whose changed `share` counts as far off."""
        far = min(self.extrapolation.far + share, 1)
        return replace(self, extrapolation=replace(self.extrapolation, far=far))

    def margins(self, losses: Array, pixels: Pixels) -> Array:
        """Return how far the 90 % interval reaches to either side, at pixels with these losses."""
        wider = self.tuned.wider + self.tuned.wider_remote * pixels.remoteness
        return self.errors.margins(losses, pixels) * np.exp(wider)

    def variance(self, labels: Labels) -> float:
        """Return the variance of the area's true numbers, or 1 for classes.

        That is what the second opinion explains there, and the rest as in the tests.
        """
        tests = self.errors.tests
        at_tests = tests.opinion
        in_area = self.pixels.opinion
        if not (isinstance(at_tests, NumberOpinion) and isinstance(in_area, NumberOpinion)):
            return 1.0
        truth = labels.values[tests.sample]
        slope = np.cov(at_tests.mean, truth, ddof=0)[0, 1] / (at_tests.mean.var() or 1)
        slope = np.clip(slope, 0, STEEPEST_SLOPE)
        return float(slope**2 * in_area.mean.var() + (truth - slope * at_tests.mean).var())

    def loss_ends(self, metric: Metric, tuned: TunedConstants, more: float = 0.0) -> Array:
        """Return the ends of the mean loss's interval, with `more` error added in quadrature."""
        size = _size_of_constants(metric)
        is_other_ground = np.isinf(self.pixels.distance[0])
        further = [
            more,
            size * tuned.always,
            size * tuned.other_ground * is_other_ground,
            tuned.dissent * self._dissent,
        ]
        errors = self.errors
        loss = float(self.losses.mean())
        further_error = math.hypot(*further)
        return loss_interval(
            loss, errors.tested, errors.error, self.extrapolation, metric, tuned, further_error
        )

    @cached_property
    def _dissent(self) -> float:
        return self.errors.dissent(self.pixels, self.tuned)

    def score(self, resampler: Resampler) -> Estimate:
        """Return the area's score, with its 95 % interval.

        If too much of it is unfamiliar, all but the interval's good end is NaN.
        """
        labels = resampler.labels
        metric = resampler.metric
        loss = float(self.losses.mean())
        variance = self.variance(labels)
        log_variance_ratio = np.log(variance / labels.values.var()) if metric.key == "r2" else 0.0
        ends = self.loss_ends(metric, self.tuned, log_variance_ratio)
        if metric.is_mean:
            value, *limits = metric.of_loss(np.array([loss, *ends]), variance)
        else:
            value, *limits = self._by_classes(resampler, self.losses, ends)
        standard_error = abs(limits[1] - limits[0]) / 2 / Z
        score = Estimate(value, min(limits), max(limits), standard_error)
        if metric.lowest == 0:
            score = resampler.as_share(score, np.unique(self.errors.tests.sample))
        score = resampler.within_scale(score).times(metric.sign)
        if self.extrapolation.is_too_far:
            score = replace(score, value=np.nan, low=np.nan, standard_error=np.nan)
        return score.times(metric.sign)

    def classes(self, labels: Labels) -> ExpectedClasses | None:
        """Return the scores to expect by class, if there are classes and a score can be given."""
        if labels.classes is None or self.extrapolation.is_too_far:
            return None
        predicted = self.pixels.predicted.values
        sums = totals(*_outcomes(labels, self.pixels.opinion, predicted, self.losses))
        return ExpectedClasses(sums[MAPPED] / len(predicted), **vars(class_scores(sums)))

    def _by_classes(self, resampler: Resampler, losses: Array, ends: Array) -> Array:
        """Return a score that needs the error matrix, such as kappa, and its interval's ends.

        What the expected error matrix misses at the tests, it is taken to miss in the area.
        """
        labels = resampler.labels
        metric = resampler.metric
        tests = self.errors.tests

        def expected(seen: Tests | Pixels, loss: Array) -> float:
            possible = _outcomes(labels, seen.opinion, seen.predicted.values, loss)
            return float(metric.formula(metric.totals(*possible)))

        tested = resampler.score(tests.by_sample(tests.predicted.values, len(labels.values)))
        missed = tested.value - expected(tests, self.errors.fitted)
        mean = np.clip(losses.mean(), TINY, 1 - TINY)
        # The pixels' losses, rescaled so that their mean lies at either end of its interval.
        lowest = losses * ends[0] / mean
        highest = 1 - (1 - losses) * (1 - ends[1]) / (1 - mean)
        value = expected(self.pixels, losses)
        limits = [expected(self.pixels, lowest), expected(self.pixels, highest)]
        margins = np.hypot(np.subtract(limits, value), Z * tested.standard_error)
        offsets = np.array([0, margins[0], -margins[1]])
        return np.clip(value + missed + offsets, metric.lowest, 1)


def loss_interval(
    loss: float,
    tested: float,
    error: float,
    extrapolation: Extrapolation,
    metric: Metric,
    tuned: TunedConstants,
    more: float = 0.0,
) -> Array:
    """Return the low and the high end of the interval of an area's mean `loss`.

    `tested` is the tests' mean loss, and `error` its standard error. The interval is on the
    log-odds of a wrong class, or on the log of a mean loss. Its terms, which `TunedConstants`
    explains, add in quadrature with `more`.
    """
    pair = np.array([loss, tested])
    slope = 1 / tested  # Takes the standard error to that scale (the delta method).
    if metric.for_classes:
        pair = pair.clip(LEAST_RATE, 1 - LEAST_RATE)
        slope = 1 / max(tested * (1 - tested), LEAST_RATE)
    in_area, at_tests = logit(pair) if metric.for_classes else np.log(pair)
    size = _size_of_constants(metric)
    measured = (
        (tuned.errors * error * slope) ** 2 + (tuned.step * (in_area - at_tests)) ** 2 + more**2
    )
    far = np.array([tuned.far_good, tuned.far_bad]) * extrapolation.far
    unknown = far**2 + (tuned.unfamiliar * extrapolation.unfamiliar) ** 2
    ends = in_area + np.sqrt(measured + size**2 * unknown) * (-1, 1)
    ends = expit(ends) if metric.for_classes else np.exp(ends)
    return np.array([min(ends[0], loss), max(ends[1], loss)])


def widened(score: Estimate, extrapolation: Extrapolation, resampler: Resampler) -> Estimate:
    """Return the folds' score, with its interval widened for an area whose pixels are unknown."""
    metric = resampler.metric
    loss = max(float(metric.to_loss(score.value)), 1e-12)
    tuned = tuned_for(metric.for_classes, has_doubt=False)
    ends = metric.of_loss(loss_interval(loss, loss, 0, extrapolation, metric, tuned))
    down = np.hypot(score.value - score.low, score.value - ends.min())
    up = np.hypot(score.high - score.value, ends.max() - score.value)
    return resampler.within_scale(replace(score, low=score.value - down, high=score.value + up))


def _size_of_constants(metric: Metric) -> float:
    """Return the factor on an interval's constants, which for numbers are of a squared error.

    An absolute error's log moves half as far as its square's.
    """
    return 0.5 if metric.key == "mae" else 1


def _outcomes(
    labels: Labels, opinion: Opinion, predicted: Array, losses: Array
) -> tuple[Labels, Array, None, Array]:
    if not isinstance(opinion, ClassOpinion):
        raise TypeError("Numbers have no classes.")
    return outcomes(labels, opinion.chances(), predicted, losses)


def outcomes(
    labels: Labels, chances: Array, predicted: Array, losses: Array
) -> tuple[Labels, Array, None, Array]:
    """Return each class that each pixel may have, its prediction, and the chance of that class.

    They come as the arguments of `totals`, which then gives the expected error matrix: labels,
    predictions, None and weights. A wrong pixel has another class by its `chances`.
    """
    count, size = chances.shape
    at_prediction = np.arange(count), predicted.round().astype(np.int64)
    chances = chances + PRIOR_WEIGHT * np.bincount(labels.values) / len(labels.values)
    chances[at_prediction] = 0
    chances *= (losses / chances.sum(axis=1))[:, None]
    chances[at_prediction] = 1 - losses
    possible = Labels(np.tile(np.arange(size), count), labels.classes)
    return possible, np.repeat(predicted, size), None, chances.ravel()
