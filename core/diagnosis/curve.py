"""The buffer curve: the score against the buffer's width, on fixed test samples.

A wider buffer also leaves fewer training samples. So each width has a control, which trains on as
many per class without a buffer. The plateau is where the gap between the two stops growing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..arrays import Array, members
from ..errors import InputError
from ..evaluation.fit_plan import CrossValidation
from ..evaluation.store import Predictions
from ..evaluation.workload import enough_folds
from ..language import tr
from ..phrases import round_down, sentences
from ..progress import Progress
from ..samples.samples import Samples
from ..splits.account import unseen_share
from ..splits.buffers import Clearance, affordable_buffer, check_training
from ..splits.config import Stream
from ..splits.methods import Method
from ..splits.plan import Choice, Plan
from ..splits.split import Fold
from ..statistics.metrics import Metric
from ..statistics.resampling import DRAWS, Estimate, Resampler

#: The most widths on a curve, each of which costs a cross-validation.
MAX_STEPS = 50
#: The difference has levelled off once it gains less than this, or than its standard error.
LEVEL = 0.015
#: A width cannot be read once this further share of the test samples has lost its class.
CLASSES_LOST = 0.15
#: By default the curve ends where a fold is down to this share of its training samples.
LEAST_LEFT = 0.15
#: A width of up to this many times the buffer counts as the buffer's own.
SAME_WIDTH = 1.001
#: A control that loses more than this beyond the plateau calls for more samples.
CONTROL_FALL = 0.03


class Shape(str, Enum):
    """How a buffer curve ends. Its "difference" is the gap between control and score."""

    PLATEAU = "plateau"
    #: The difference is still growing at the widest buffer.
    RISING = "rising"
    #: Classes run out before the difference can be seen to level off.
    STARVED = "starved"


@dataclass(frozen=True)
class Step:
    """The figures at one `width` of the buffer."""

    width: float
    score: Estimate
    control: Estimate
    #: How much better the control scores: what the buffer removes beyond sample size.
    difference: Estimate
    #: The training samples of a fold, on average.
    training_size: float
    #: The classes that a fold trains on, on average. None for numbers.
    classes: float | None
    #: The share of test samples whose class is absent from training. None for numbers.
    unseen_share: float | None


@dataclass(frozen=True)
class Curve:
    """A measured buffer curve, with its `finding` in words. Distances are in `unit`."""

    unit: str
    steps: tuple[Step, ...]
    shape: Shape
    #: The width at which the plateau starts, if there is one.
    plateau: float | None
    #: The semivariogram's range, to compare with.
    range: float | None
    finding: str


def curve_widths(
    samples: Samples, plan: Plan, reach: float, widest: float | None, steps: int, progress: Progress
) -> Array:
    """Return `steps + 1` evenly spaced buffer widths, from 0 to `widest`.

    By default they run to twice the range `reach`, or to half a block if there is no range, as far
    as the folds keep enough training samples.
    """
    if plan.within_class:
        raise InputError("A buffer curve needs blocks to test. Choose another METHOD.")
    if not plan.holds_places:
        raise InputError("A buffer curve needs places to be held out. Change HOLD_OUT.")
    if widest is None:
        block = plan.block_size.value if plan.block_size else samples.sites.diagonal / 12
        wanted = 2 * reach if reach else block / 2
        folds = plan.clearances[0]
        # The widths at which each fold is down to its least share, and to two samples.
        at_least_left = [np.quantile(f.distance[f.beyond(0)], 1 - LEAST_LEFT) for f in folds]
        at_two_left = [np.sort(fold.distance)[-2] for fold in folds]
        affordable = 0.999 * min(*at_least_left, *at_two_left)
        widest = round_down(min(wanted, affordable), 4)
        progress.note(
            "The buffer curve runs to {distance}.", distance=samples.sites.ground.length(widest)
        )
    if not (widest > 0 and 2 <= steps <= MAX_STEPS):
        raise InputError(
            "MAX_BUFFER must be above 0, and STEPS from 2 to {limit}.", limit=MAX_STEPS
        )
    check_training(plan.clearances[0], widest, samples.sites, plan.config.window)
    return np.linspace(0, widest, steps + 1)


def plan_curve(
    samples: Samples, plan: Plan, like: CrossValidation, widths: Array
) -> dict[str, CrossValidation]:
    """Return the cross-validations "buffered 0", "buffered 1", … and "control 0", … by name.

    They are the first repeat's folds at each width, with the learner and settings of `like`.
    """
    buffered = [enough_folds(plan.folds(0, width), plan.config) for width in widths]
    controls = _controls(plan.clearances[0], buffered, samples.labels.strata(), plan)
    planned = {}
    for step, folds in enumerate(buffered):
        planned[f"buffered {step}"] = replace(like, folds=[folds])
    for step, folds in enumerate(controls):
        planned[f"control {step}"] = replace(like, folds=[folds], further=like.further[:0])
    return planned


def analyse_curve(
    samples: Samples,
    widths: Array,
    predictions: Mapping[str, Predictions],
    reach: float | None,
    resampler: Resampler,
    progress: Progress,
) -> Curve:
    """Return the curve from the predictions of `plan_curve`'s folds, and log its finding."""
    labels = samples.labels
    metric = resampler.metric
    steps = []
    differences = []
    for step, width in enumerate(widths.tolist()):
        buffered = predictions[f"buffered {step}"].values
        unbuffered = predictions[f"control {step}"].values
        folds = predictions[f"buffered {step}"].every_fold
        score = resampler.score(buffered)
        control = resampler.score(unbuffered)
        differences.append(resampler.scores(unbuffered) - resampler.scores(buffered))
        class_counts = [len(np.unique(labels.values[fold.train])) for fold in folds]
        classes = float(np.mean(class_counts)) if labels.classes else None
        difference = resampler.estimate(
            metric.sign * (control.value - score.value), differences[-1]
        )
        size = float(np.mean([len(fold.train) for fold in folds]))
        steps.append(
            Step(width, score, control, difference, size, classes, unseen_share(labels, folds))
        )
    shape, plateau = read_plateau(steps, differences, metric.scale)
    finding = _finding(steps, shape, plateau, reach, samples, metric)
    progress.note("Buffer curve: {finding}", finding=finding)
    return Curve(samples.sites.ground.unit, tuple(steps), shape, plateau, reach, finding)


def read_plateau(
    steps: Sequence[Step], differences: Sequence[Array], scale: float = 1.0
) -> tuple[Shape, float | None]:
    """Return the curve's shape, and the width at which its plateau starts, or None.

    That is the first width that no wider, readable one improves on. `differences` has each step's
    difference in every bootstrap draw, and `scale` is the metric's.
    """
    unseen_at_zero = steps[0].unseen_share or 0
    readable = sum((step.unseen_share or 0) - unseen_at_zero <= CLASSES_LOST for step in steps)
    block_draws = [draws[:DRAWS] for draws in differences]

    def is_level(start: int, later: int) -> bool:
        gain = steps[later].difference.value - steps[start].difference.value
        standard_error = np.nan_to_num(block_draws[later] - block_draws[start]).std()
        return gain <= max(LEVEL * scale, standard_error)

    for start in range(readable - 1):
        if all(is_level(start, later) for later in range(start + 1, readable)):
            return Shape.PLATEAU, steps[start].width
    shape = Shape.RISING if readable == len(steps) else Shape.STARVED
    return shape, None


def settle_buffer(
    samples: Samples, plan: Plan, curve: Curve, scale: float, progress: Progress
) -> Plan:
    """Return the plan with its automatic buffer confirmed, or widened if the curve gains beyond it.

    It is never narrowed: a flat stretch of a noisy curve does not show that nothing leaks.
    """
    if plan.config.buffer is not None or plan.config.method == Method.DISTANCE_MATCHED:
        return plan
    old = plan.buffer
    length = samples.sites.ground.length
    if curve.plateau is not None and curve.plateau <= old.value * SAME_WIDTH:
        reason = tr("{reason}; the buffer curve shows no clear gain beyond it", reason=old.reason)
        return replace(plan, buffer=Choice(old.value, reason))
    wanted = curve.steps[-1].width if curve.plateau is None else curve.plateau
    at_old = [step for step in curve.steps if step.width <= old.value * SAME_WIDTH][-1].difference
    at_wanted = next(step for step in curve.steps if step.width == wanted).difference
    width = old.value
    if (
        curve.shape != Shape.STARVED
        and at_wanted.low > 0
        and at_wanted.value > at_old.value + LEVEL * scale
    ):
        width = max(width, affordable_buffer(plan.basis, samples.labels, wanted, samples.sites))
        plan = replace(plan, narrowed=plan.narrowed or width < wanted or curve.plateau is None)
    if width == old.value:
        reason = tr("{reason}; the buffer curve does not confirm it", reason=old.reason)
        return replace(plan, buffer=Choice(width, reason))
    reason = tr(
        "widened from {distance} because the buffer curve still gains beyond that",
        distance=length(old.value),
    )
    progress.note("Buffer: {distance}, {reason}.", distance=length(width), reason=reason)
    return plan.with_buffer(Choice(width, reason))


def _controls(
    apart: Sequence[Clearance], buffered: list[list[Fold]], strata: Array, plan: Plan
) -> list[list[Fold]]:
    """Return each width's folds without a buffer, cut at random to the same count per class.

    The cuts are nested, so that one width's control differs from the next by as little as it can.
    """
    generator = plan.config.generator(Stream.CONTROL, 0)
    # By fold: each training sample's place in a random order of its class.
    rank = np.empty((len(apart), len(strata)))
    for row, fold in zip(rank, apart):
        row[:] = np.inf
        pool = generator.permutation(fold.fold(0).train)
        for index in members(strata[pool]):
            row[pool[index]] = np.arange(len(index))

    def cut(fold: Fold, row: Array) -> Fold:
        counts = np.bincount(strata[fold.train], minlength=strata.max() + 1)
        return Fold(fold.number, fold.test, np.flatnonzero(row < counts[strata]))

    return [[cut(fold, row) for fold, row in zip(folds, rank)] for folds in buffered]


def _finding(
    steps: Sequence[Step],
    shape: Shape,
    plateau: float | None,
    reach: float | None,
    samples: Samples,
    metric: Metric,
) -> str:
    """Return what the curve shows, in words."""
    length = samples.sites.ground.length
    if shape == Shape.STARVED:
        return tr(
            "No plateau: add samples. Classes run out of training before the curve levels off."
        )
    if plateau is None:
        return tr(
            "No plateau: add samples, spread over a wider area. The score still falls faster than "
            "its control at {distance}.",
            distance=length(steps[-1].width),
        )
    if steps[-1].training_size == steps[0].training_size:
        return tr(
            "The blocks alone keep test and training over {distance} apart.",
            distance=length(steps[-1].width),
        )
    start = next(step for step in steps if step.width == plateau)
    text = _plateau_finding(start, reach, length)
    control_fall = metric.sign * (start.control.value - steps[-1].control.value)
    if control_fall > CONTROL_FALL * metric.scale:
        return sentences(
            text,
            tr(
                "Beyond that the score only falls with its control, which calls for more samples, "
                "not for a wider buffer."
            ),
        )
    return text


def _plateau_finding(start: Step, reach: float | None, length: Callable[[float], str]) -> str:
    width = length(start.width)
    if start.width == 0:
        finding = tr(
            "No buffer adds a clear gap to what the blocks alone do, so the plateau starts at 0"
        )
    elif start.difference.low > 0:
        finding = tr("The gap to the control levels off at {width}", width=width)
    else:
        finding = tr(
            "The gap to the control levels off at {width}, where its interval still includes 0",
            width=width,
        )
    if reach:
        return tr(
            "{finding}; the semivariogram's range is {distance}.",
            finding=finding,
            distance=length(reach),
        )
    return tr("{finding}.", finding=finding)
