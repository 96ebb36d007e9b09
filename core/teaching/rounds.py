"""One round of teaching: learn from all new labels so far, measure the map, and say what next.

New labels are check points, which are a probability sample, or are picked by hand. What they teach
the first model is a "lesson".
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..progress import Progress
from ..statistics.map_accuracy import Figures, MapAccuracy, Z, allow_for_skipped
from ..statistics.metrics import Metric, all_metrics
from ..statistics.resampling import Estimate
from ..statistics.sampled_score import sampled_mean
from ..statistics.weighted_accuracy import assess_weighted
from .causes import causes_of
from .correction import padded
from .feature_space import Points
from .findings import CurvePoint, Teaching
from .held_out import (
    LEAST_CHECK_POINTS,
    HeldOut,
    hold_out,
    is_surely_met,
    shapes_beside,
    with_classes,
)
from .measured_errors import MeasuredErrors
from .new_labels import NewLabels
from .taught_model import Forecast, Lesson, forecast_in_parts
from .teacher import Teacher

#: The curve has a score at about so many numbers of labels, in steps of tens.
CURVE_STEPS = 5
#: With fewer check points than this, teaching never counts as stalled.
LEAST_TO_STALL = 40
#: It has stalled if their later half has changed less than this share of the map.
TINY_CHANGE = 0.04
#: So it has below this share, if the score has also gained less than `LEAST_GAIN`.
SMALL_CHANGE = 0.1
#: A share of the metric's scale.
LEAST_GAIN = 0.005


@dataclass(frozen=True)
class Round:
    """The result of a round of teaching."""

    lesson: Lesson
    #: The lesson's forecast at the teacher's pool, whose pixels stand for the mapped area.
    forecast: Forecast
    #: None if there are too few check points to measure them.
    errors: MeasuredErrors | None
    findings: Teaching


@dataclass(frozen=True)
class Goal:
    """The metric of the score, and the score that the user needs, if any."""

    metric: Metric
    required: float | None = None


def teach_round(
    teacher: Teacher,
    new: NewLabels,
    learnt: NewLabels,
    points: Points,
    goal: Goal,
    is_image: bool,
    progress: Progress,
) -> Round:
    """Return the lesson of some new labels, with the taught map's score if it can be measured.

    `learnt` are those of the `new` labels that the model learns from, and `points` are their
    positions in feature space.
    """
    lesson = teacher.fit(learnt, points)
    forecast = forecast_in_parts(lesson, teacher.pool)
    classes = new.labels.classes
    count = int(new.is_check_point.sum())
    first_classes = teacher.first_labels.classes or ()
    findings = Teaching(
        check_points=count,
        skipped=new.skipped,
        hand_picked=len(np.unique(new.shape[~new.is_check_point])),
        classes=classes,
        new_classes=(classes or ())[len(first_classes) :],
        trust=lesson.correction.trust,
        advice="unmeasured",
        required=goal.required,
    )
    if count < LEAST_CHECK_POINTS:
        return Round(lesson, forecast, None, findings)

    metric = goal.metric
    tied = shapes_beside(new, is_image)
    sizes = _curve_sizes(count)
    steps = {}
    for number, size in enumerate(sizes):
        part = progress.part(number / len(sizes), (number + 1) / len(sizes))
        steps[size] = hold_out(teacher, learnt, points, size, tied, part)
    held = steps[count]
    first = points.first[learnt.is_check_point]
    before = _first_score(held, first, metric)
    curve = [CurvePoint(size, step.score(metric)) for size, step in steps.items()]
    findings = replace(
        findings,
        advice=_advice(steps, goal),
        before=before,
        score=curve[-1].score,
        curve=(CurvePoint(0, before), *curve),
        causes=causes_of(held, first, teacher.first_labels),
        accuracy=_class_accuracy(held, forecast) if classes else None,
        rmse=None if classes else held.score(all_metrics()["rmse"]),
        bias=None if classes else _bias(held),
    )
    return Round(lesson, forecast, MeasuredErrors.of(held, forecast.loss, metric), findings)


def remeasured(
    findings: Teaching, held: HeldOut, first: Array, forecast: Forecast, metric: Metric
) -> Teaching:
    """Return the findings of a class map that was changed after it was drawn. The curve stays.

    `first` are the classes of the first map at the check points, after the same change.
    """
    score = held.score(metric)
    advice = "go on" if findings.advice == "met" else findings.advice
    required = findings.required
    if required is not None and is_surely_met(score, required, findings.check_points, metric):
        advice = "met"
    return replace(
        findings,
        advice=advice,
        before=_first_score(held, with_classes(held.forecast, first).values, metric),
        score=score,
        accuracy=_class_accuracy(held, forecast),
    )


def _bias(held: HeldOut) -> Estimate:
    return sampled_mean(held.forecast.values[:, 0] - held.truth.values, held.sampling)


def _curve_sizes(count: int) -> list[int]:
    """Return the numbers of check points at which the learning curve has a score."""
    step = 10 * math.ceil(count / (10 * CURVE_STEPS))
    return [*range(step, count - step // 3, step), count]


def _first_score(held: HeldOut, first: Array, metric: Metric) -> Estimate:
    """Return the first map's score. Its model saw none of the points, so their weights suffice."""
    forecast = replace(held.forecast, values=padded(first, held.forecast.values.shape[1]))
    if metric.key != "overall_accuracy":
        return replace(held, forecast=forecast).score(metric)
    is_right = forecast.values.argmax(axis=1) == held.truth.values
    return held.around([held.sampling.design.weight @ is_right], metric)


def _advice(steps: dict[int, HeldOut], goal: Goal) -> str:
    """Return whether to go on, given the held-out forecasts at each number of labels."""
    metric = goal.metric
    count = max(steps)
    score = steps[count].score(metric)
    if goal.required is not None and is_surely_met(score, goal.required, count, metric):
        return "met"
    if count < LEAST_TO_STALL:
        return "go on"
    half = steps[max(size for size in steps if size <= count / 2)]
    change = steps[count].change_from(half)
    gain = metric.sign * (score.value - half.score(metric).value) / metric.scale
    has_stalled = change < TINY_CHANGE or (change < SMALL_CHANGE and gain < LEAST_GAIN)
    return "stalled" if has_stalled else "go on"


def _class_accuracy(held: HeldOut, forecast: Forecast) -> MapAccuracy:
    """Return the error matrix and the figures by class, with the held-out overall accuracy."""
    classes = held.truth.classes or ()
    areas = np.bincount(forecast.values.argmax(axis=1), minlength=len(classes)).astype(float)
    mapped = held.forecast.values.argmax(axis=1)
    accuracy = assess_weighted(mapped, held.truth.values, held.sampling.design, areas, classes)
    if held.sampling.skipped:
        accuracy = allow_for_skipped(accuracy, held.sampling.skipped_share)
    overall = held.accuracy(all_metrics()["overall_accuracy"])
    ends = (overall.value, Z * overall.standard_error, overall.low, overall.high)
    return replace(accuracy, overall=Figures(*np.array(ends)))
