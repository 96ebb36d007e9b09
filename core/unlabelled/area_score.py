"""An area's score from its pixels' expected losses, with an interval that real scenes have set."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from ..arrays import Array
from ..samples.labels import Labels
from ..statistics.map_accuracy import Z
from ..statistics.metrics import Metric, class_scores, totals
from ..statistics.resampling import Estimate, Resampler
from .error_model import TINY, ErrorModel, Pixels, Tests, factor_on_odds, with_odds_times
from .tuned import Tuned, tuned_for
from .witness import ClassOpinion, NumberOpinion, Opinion

#: Beyond this share of unfamiliar pixels, the tests say nothing of the area.
MOST_UNFAMILIAR = 0.5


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
class Expectation:
    """What to expect of a map in one area, from `pixels` that stand for it."""

    errors: ErrorModel
    pixels: Pixels
    extrapolation: Extrapolation
    tuned: Tuned
    #: On a number's loss, or on the odds of a wrong class. See `at_level`.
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

    def at_level(self, loss: float) -> Expectation:
        """Return the expectation whose mean loss is that which a probability sample has shown."""
        own = self.errors.loss(self.pixels, self._other_mix, self.tuned)
        if not isinstance(self.pixels.opinion, ClassOpinion):
            return replace(self, factor=float(loss / own.mean()))
        return replace(self, factor=factor_on_odds(own, loss))

    def with_changed_land(self, share: float) -> Expectation:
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
        here = tests.opinion
        there = self.pixels.opinion
        if not (isinstance(here, NumberOpinion) and isinstance(there, NumberOpinion)):
            return 1.0
        truth = labels.values[tests.sample]
        slope = np.cov(here.mean, truth, ddof=0)[0, 1] / (here.mean.var() or 1)
        slope = np.clip(slope, 0, 1.3)
        return float(slope**2 * there.mean.var() + (truth - slope * here.mean).var())

    def loss_ends(self, metric: Metric, tuned: Tuned, more: float = 0.0) -> Array:
        """Return the ends of the mean loss's interval, with `more` error added in quadrature."""
        size = _size_of_constants(metric)
        further = [
            more,
            size * tuned.always,
            size * tuned.other_ground * np.isinf(self.pixels.distance[0]),
            tuned.dissent * self._dissent,
        ]
        errors = self.errors
        loss = float(self.losses.mean())
        more = math.hypot(*further)
        return loss_interval(
            loss, errors.tested, errors.error, self.extrapolation, metric, tuned, more
        )

    @cached_property
    def _dissent(self) -> float:
        return self.errors.dissent(self.pixels, self.tuned)

    def score(self, resampler: Resampler) -> Estimate:
        """Return the area's score. If too much is unfamiliar, only its interval's good end."""
        labels = resampler.labels
        metric = resampler.metric
        loss = float(self.losses.mean())
        variance = self.variance(labels)
        shrunk = np.log(variance / labels.values.var()) if metric.key == "r2" else 0.0
        ends = self.loss_ends(metric, self.tuned, shrunk)
        if metric.is_mean:
            value, *limits = metric.of_loss(np.array([loss, *ends]), variance)
        else:
            value, *limits = self._by_classes(resampler, self.losses, ends)
        score = Estimate(value, min(limits), max(limits), abs(limits[1] - limits[0]) / 2 / Z)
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
        return ExpectedClasses(sums[1] / len(predicted), **vars(class_scores(sums)))

    def _by_classes(self, resampler: Resampler, losses: Array, ends: Array) -> Array:
        """What the expected error matrix misses at the tests, it is taken to miss in the area."""
        labels = resampler.labels
        metric = resampler.metric
        tests = self.errors.tests

        def expected(seen: Tests | Pixels, loss: Array) -> float:
            possible = _outcomes(labels, seen.opinion, seen.predicted.values, loss)
            return float(metric.formula(metric.totals(*possible)))

        tested = resampler.score(tests.by_sample(tests.predicted.values, len(labels.values)))
        missed = tested.value - expected(tests, self.errors.fitted)
        mean = np.clip(losses.mean(), TINY, 1 - TINY)
        fewer, more = losses * ends[0] / mean, 1 - (1 - losses) * (1 - ends[1]) / (1 - mean)
        value, *limits = (expected(self.pixels, e) for e in (losses, fewer, more))
        margins = np.hypot(np.subtract(limits, value), Z * tested.standard_error)
        return np.clip(value + missed + np.array([0, *margins * (1, -1)]), metric.lowest, 1)


def loss_interval(
    loss: float,
    tested: float,
    error: float,
    extrapolation: Extrapolation,
    metric: Metric,
    tuned: Tuned,
    more: float = 0.0,
) -> Array:
    """Return the least and the most mean loss. `error` is the standard error of the `tested` one.

    The interval is on the log-odds of a wrong class, or on the log of a mean loss.
    """
    pair = np.array([loss, tested])
    slope = 1 / tested
    if metric.for_classes:
        pair = pair.clip(0.003, 0.997)
        slope = 1 / max(tested * (1 - tested), 0.003)
    there, here = logit(pair) if metric.for_classes else np.log(pair)
    size = _size_of_constants(metric)
    measured = (tuned.errors * error * slope) ** 2 + (tuned.step * (there - here)) ** 2 + more**2
    far = np.array([tuned.far_good, tuned.far_bad]) * extrapolation.far
    unknown = far**2 + (tuned.unfamiliar * extrapolation.unfamiliar) ** 2
    ends = there + np.sqrt(measured + size**2 * unknown) * (-1, 1)
    ends = expit(ends) if metric.for_classes else np.exp(ends)
    return np.array([min(ends[0], loss), max(ends[1], loss)])


def widened(score: Estimate, extrapolation: Extrapolation, resampler: Resampler) -> Estimate:
    """Return the folds' own score as that of an area whose pixels are unknown."""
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

    They are the arguments of `totals`. A wrong pixel has another class by its `chances`.
    """
    count, size = chances.shape
    own = np.arange(count), predicted.round().astype(np.int64)
    chances = chances + 0.02 * np.bincount(labels.values) / len(labels.values)
    chances[own] = 0
    chances *= (losses / chances.sum(axis=1))[:, None]
    chances[own] = 1 - losses
    every = Labels(np.tile(np.arange(size), count), labels.classes)
    return every, np.repeat(predicted, size), None, chances.ravel()
