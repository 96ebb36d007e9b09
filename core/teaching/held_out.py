"""The score of a map that new labels have taught, by cross-validation of its check points.

Check points are a weighted probability sample of the mapped area. A "lesson" is the correction that
a set of new labels teaches the first model.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array, renumber
from ..progress import Progress
from ..samples.labels.values import Labels
from ..statistics.map_accuracy import Z, binomial_interval
from ..statistics.metrics import Metric, all_metrics
from ..statistics.resampling import Estimate, allow_for_unknown
from ..statistics.sampled_score import DOWN, UP, sampled_score
from ..statistics.weighted_accuracy import Design, Sampling
from .feature_space import Points
from .new_labels import NewLabels, pixel_numbers
from .taught_model import Forecast, Lesson, forecast_in_parts
from .teacher import Teacher

#: The folds of the new labels. With ten, each model learns from nearly all of them.
FOLDS = 10
#: Fewer check points than this give no score.
LEAST_CHECK_POINTS = 5
#: A polygon this near to a check point, in pixels, may have been drawn because of it.
POLYGON_REACH = 3
#: One beside more check points than this decides much of the map, right or wrong, so every model
#: learns from it. Else the score would be that of a map without it.
MOST_TIED = 2
#: In its accuracy, the model's own chances of error weigh as much as this many check points.
PRIOR_POINTS = 12
#: They move the accuracy by at most this much.
MOST_MOVED = 0.04
#: Squared errors are taken to vary by at least so many times their mean. Normal ones do by 1.4.
LEAST_SPREAD = 2.0
#: A user looks at the score after every round. A bound this many standard errors off errs at any
#: look for under 5 % of maps (Pocock 1977).
SEQUENTIAL_ERRORS = 2.6
#: That holds up to this many labels.
USUAL_LOOKS = 100
#: Beyond them, the bound widens by this many standard errors for each factor of e in labels.
WIDENING = 0.25


@dataclass(frozen=True)
class HeldOut:
    """The check points' `truth`, and their `forecast` by models that did not learn from them."""

    truth: Labels
    forecast: Forecast
    sampling: Sampling
    #: The mean loss that those models expect over the mapped area.
    expected_loss: float
    #: Their labels of the pixels that stand for that area.
    mapped: Array

    @property
    def variance(self) -> float:
        """The weighted variance of the true numbers."""
        weight = self.sampling.design.weight
        return float(weight @ (self.truth.values - weight @ self.truth.values) ** 2)

    def score(self, metric: Metric) -> Estimate:
        """Return the map's score, with its 95 % interval."""
        if metric.key == "overall_accuracy":
            return self.accuracy(metric)
        predicted = self.forecast.predicted(bool(self.truth.classes), metric.needs_grades)
        score = sampled_score(self.truth, predicted.values[None], self.sampling, metric)
        if not self.truth.classes:
            return self._with_least_width(score, metric)
        return score if metric.needs_grades else self._no_surer_than_accuracy(score, metric)

    def _no_surer_than_accuracy(self, score: Estimate, metric: Metric) -> Estimate:
        """Let a score of classes reach as far down as the accuracy does, from the same points.

        The accuracy also knows the errors that the models expect, and a lucky sample has missed.
        """
        is_right = self.forecast.values.argmax(axis=1) == self.truth.values
        accuracy = self.accuracy(all_metrics()["overall_accuracy"])
        reach = self.sampling.design.weight @ is_right - accuracy.low
        low = max(score.value - reach, metric.lowest or 0)
        return replace(score, low=float(np.fmin(score.low, low)))

    def _with_least_width(self, score: Estimate, metric: Metric) -> Estimate:
        """Widen a number's interval, since a few errors that are alike understate their spread."""
        weight = self.sampling.design.weight
        variance = self.variance
        spread = LEAST_SPREAD / (2 if metric.key == "mae" else 1)
        factors = np.exp(np.array([-DOWN, UP]) * spread * np.sqrt(weight @ weight))
        ends = metric.of_loss(metric.to_loss(score.value, variance) * factors, variance)
        return replace(score, low=min(score.low, *ends), high=max(score.high, *ends))

    def change_from(self, earlier: HeldOut) -> float:
        """Return how much the map has changed since an `earlier` one.

        For classes it is the share of pixels. For numbers it is the mean squared change, over the
        mean squared error.
        """
        if self.truth.classes:
            return float(np.mean(self.mapped != earlier.mapped))
        errors = self.forecast.values[:, 0] - self.truth.values
        squared_error = self.sampling.design.weight @ errors**2
        return float(np.mean((self.mapped - earlier.mapped) ** 2) / (squared_error or np.inf))

    def accuracy(self, metric: Metric) -> Estimate:
        """Return the map's overall accuracy, with its 95 % interval.

        It is the difference estimator (Särndal and others 1992), a little shrunk: the models'
        chances of error give the area's accuracy, and the weighted points correct it. The interval
        reaches around the plain weighted share of right points too, so that it never rests on the
        models' word.
        """
        weight = self.sampling.design.weight
        is_wrong = self.forecast.values.argmax(axis=1) != self.truth.values
        excess_error = float(weight @ (is_wrong - self.forecast.loss))
        measured = 1 - self.expected_loss - excess_error
        effective_count = 1 / (weight @ weight)
        shrinkage = excess_error * PRIOR_POINTS / (effective_count + PRIOR_POINTS)
        moved = np.clip(shrinkage, -MOST_MOVED, MOST_MOVED)
        return self.around([measured + moved, measured, weight @ ~is_wrong], metric)

    def around(self, accuracies: list[float], metric: Metric) -> Estimate:
        """Return the first of some accuracies, with an interval that reaches around all of them.

        It is Jeffreys', at Kish's effective number of points.
        """
        weight = self.sampling.design.weight
        count = 1 / (weight @ weight)
        shares = np.clip(accuracies, 0, 1).round(12)
        value = float(shares[0])
        low = float(binomial_interval(shares.min() * count, count)[0])
        high = float(binomial_interval(shares.max() * count, count)[1])
        score = Estimate(value, min(low, value), max(high, value), (high - low) / 2 / Z)
        return allow_for_unknown(score, metric, self.sampling.skipped_share, 1.0, (1.0, 1.0))


def sampling_of(new: NewLabels) -> Sampling:
    """Return how the check points among some new labels were drawn, as one sample."""
    weight = new.weight[new.is_check_point]
    design = Design(weight / weight.sum(), np.zeros(len(weight), np.int64))
    return Sampling(design, new.skipped, new.skipped_weight / (new.skipped_weight + weight.sum()))


def hold_out(
    teacher: Teacher,
    new: NewLabels,
    points: Points,
    count: int,
    tied: list[Array],
    progress: Progress,
    finish: Callable[[Lesson, Array], Array] | None = None,
) -> HeldOut:
    """Return the check points' forecasts by ten-fold cross-validation.

    Each tenth is predicted by a lesson of the others among the first `count`. The lessons also
    learn from the hand-picked labels, but for the shapes that are `tied` to a held-out point. If
    the map is changed after it is drawn, `finish` gives the classes that a lesson's map then has at
    some pixels.
    """
    checked = np.flatnonzero(new.is_check_point)
    place = np.unique(pixel_numbers(new.pixels[checked]), return_inverse=True)[1]
    fold = renumber(place % FOLDS)
    fold_count = fold.max() + 1
    columns = len(new.labels.classes) if new.labels.classes else 1
    values = np.empty((len(checked), columns))
    losses = np.empty(len(checked))
    over_area = []
    for number in range(fold_count):
        progress.update(number / fold_count)
        is_held = fold == number
        held_shapes = np.concatenate([tied[point] for point in np.flatnonzero(is_held)])
        is_learnt = ~new.is_check_point & ~np.isin(new.shape, held_shapes)
        is_learnt[checked[:count]] = ~is_held[:count]
        lesson = teacher.fit(new.take(is_learnt), points.take(is_learnt))
        forecast = lesson.forecast(points.take(checked[is_held]))
        if finish is not None:
            forecast = with_classes(forecast, finish(lesson, new.pixels[checked[is_held]]))
        values[is_held] = forecast.values
        losses[is_held] = forecast.loss
        part = teacher.pool.take(slice(number, None, fold_count))
        over_area.append(forecast_in_parts(lesson, part).predicted(bool(new.labels.classes)))
    forecast = Forecast(values, losses, losses)
    expected_loss = float(
        np.concatenate([np.asarray(predicted.doubt) for predicted in over_area]).mean()
    )
    mapped = np.concatenate([predicted.values for predicted in over_area])
    return HeldOut(new.labels.take(checked), forecast, sampling_of(new), expected_loss, mapped)


def with_classes(forecast: Forecast, classes: Array) -> Forecast:
    """Return a forecast that is certain of these classes, and as it was where they are negative.

    Its doubts stay.
    """
    values = forecast.values
    classes = np.where(classes < 0, values.argmax(axis=1), classes)
    return replace(forecast, values=np.eye(values.shape[1])[classes])


def shapes_beside(new: NewLabels, is_image: bool) -> list[Array]:
    """Return for each check point the small hand-picked shapes that cover it or lie beside it."""
    picked = new.take(~new.is_check_point)
    checked = new.pixels[new.is_check_point]
    if not (is_image and len(picked)):
        return [np.arange(0)] * len(checked)
    near = cKDTree(picked.pixels).query_ball_point(checked, POLYGON_REACH, p=np.inf)
    beside = [np.unique(picked.shape[np.array(rows, np.int64)]) for rows in near]
    large = np.flatnonzero(np.bincount(np.concatenate(beside)) > MOST_TIED)
    return [np.setdiff1d(shapes, large) for shapes in beside]


def is_surely_met(score: Estimate, required: float, count: int, metric: Metric) -> bool:
    """Return whether a score from `count` points meets the `required` one, despite many looks."""
    errors = SEQUENTIAL_ERRORS + WIDENING * max(np.log(count / USUAL_LOOKS), 0)
    worse_end = score.low if metric.sign > 0 else score.high
    bound = score.value + (worse_end - score.value) * errors / Z
    return bool(metric.sign * (bound - required) >= 0)
