"""What is stated of the areas without labels: their scores, and whether a target has shifted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..diagnosis.rules import RULES, ImageShift
from ..diagnosis.verdict import shown
from ..language import tr
from ..phrases import sentences
from ..samples.samples import Band
from ..statistics.metrics import Metric
from ..statistics.resampling import Estimate, Resampler
from .area_score import ExpectedClasses, ExpectedLosses
from .assessment_plan import AreaEstimates
from .land import LandPixels
from .radiometry import Radiometry
from .real_change import real_or_sensor
from .shift_cause import FAULTS, Cause, cause_elsewhere, cause_on_same_ground

#: On the same ground, the loss is uncertain by this share of itself, beside the tests' own error.
LOSS_ERROR = 0.2
#: A cause of shift is tried on at most so many of the target's pixels.
PROBES = 500


@dataclass(frozen=True)
class AreaScore:
    """The score to expect of the map in an area without labels, and what it rests on."""

    name: str
    #: The number of pixels that stand for the area.
    pixels: int
    score: Estimate
    #: The score of the out-of-fold predictions that it was learnt from.
    tested: float
    #: The share of the area that is far from the labels.
    far: float
    #: The share outside the area of applicability, beyond that of the test samples.
    unfamiliar: float
    classes: ExpectedClasses | None
    #: "pixels"; or if the labels are a probability sample, "sample" with weights, else "random".
    basis: str = "pixels"


@dataclass(frozen=True)
class Shift(ImageShift):
    """What a target image shows of shift without labels, with its likely cause."""

    #: Whether the target is a second date of the labelled image's ground.
    same_ground: bool
    cause: Cause


def area_score(name: str, expected: ExpectedLosses, resampler: Resampler) -> AreaScore:
    """Return the figures to report for an area, from what is `expected` of the map there."""
    labels = resampler.labels
    tests = expected.errors.tests
    return AreaScore(
        name,
        len(expected.losses),
        expected.score(resampler),
        resampler.pooled(tests.by_sample(tests.predicted.values, len(labels.values))),
        expected.extrapolation.far,
        expected.extrapolation.unfamiliar,
        expected.classes(labels),
    )


def spanning_both(first: AreaScore, second: AreaScore) -> AreaScore:
    """Return an area's score where nothing tells which of two holds.

    Its value is NaN, and its interval spans both of theirs.
    """
    low = np.minimum(first.score.low, second.score.low)
    high = np.maximum(first.score.high, second.score.high)
    return replace(first, score=Estimate(np.nan, low, high, np.nan), classes=None)


def judge_shift(
    land: LandPixels, estimates: AreaEstimates, target: AreaScore, bands: Sequence[Band]
) -> Shift:
    """Return whether a target has shifted, what that costs, and its likely cause.

    The loss is against the same land on the first date, or else against held-out blocks.
    """
    resampler = estimates.assessor.resampler
    applicability = estimates.assessor.applicability
    metric = resampler.metric
    rules = RULES.scaled(metric.scale)
    if land.same_ground and land.same_ground.label_change is not None:
        cause = cause_on_same_ground(land.same_ground.date, bands)
        finding = tr(
            "Judged by the image alone, no score can be given for '{name}'. {question} Label its "
            "check points.",
            name=target.name,
            question=real_or_sensor(land.same_ground.label_change),
        )
        return Shift(Estimate(np.nan, np.nan, np.nan, np.nan), False, finding, True, cause)
    if land.same_ground and estimates.before and estimates.target:
        cause = cause_on_same_ground(land.same_ground.date, bands)
        loss = _loss_between(estimates.before, estimates.target, resampler)
        has_shifted = loss.value >= rules.large_loss
    elif land.target is None:
        raise ValueError("There is no target.")
    else:
        target_pixels = land.target.pixels
        probes = target_pixels.features[:: len(target_pixels.features) // PROBES + 1]

        def unfamiliar(radiometry: Radiometry) -> float:
            outside = applicability.measure(radiometry.back(probes)) > applicability.threshold
            return float(outside.mean() - applicability.held_out_outside)

        home_pixels = land.home.pixels if land.home else land.labelled
        centre = slice(1)  # Each pixel itself, without its neighbours.
        cause = cause_elsewhere(
            home_pixels.mean(centre), target_pixels.mean(centre), unfamiliar, bands
        )
        score = target.score.times(-metric.sign)
        ends = np.array([score.value, score.low, score.high]) + metric.sign * target.tested
        loss = Estimate(ends[0], ends[1], ends[2], score.standard_error)
        # A loss of NaN counts too: most of the target is then unfamiliar.
        has_shifted = not loss.value < rules.large_loss or cause.code in FAULTS
    finding = _finding(target, loss, has_shifted, cause, bool(land.same_ground), metric)
    return Shift(loss, bool(has_shifted), finding, bool(land.same_ground), cause)


def _loss_between(before: ExpectedLosses, after: ExpectedLosses, resampler: Resampler) -> Estimate:
    """Return how much worse the score is `after` than `before`.

    Both are of the same pixels, so doubts about those cancel.
    """
    scores = []
    predictions = []
    for expected in (before, after):
        familiar = replace(expected, extrapolation=replace(expected.extrapolation, unfamiliar=0))
        scores.append(familiar.score(resampler).value)
        tests = expected.errors.tests
        predictions.append(tests.by_sample(tests.predicted.values, len(resampler.labels.values)))
    value = resampler.metric.sign * (scores[0] - scores[1])
    paired = resampler.difference(predictions[0], predictions[1])
    error = np.hypot(paired.standard_error, LOSS_ERROR * value)
    return Estimate.around(float(value), float(error), resampler.blocks)


def _finding(
    target: AreaScore,
    loss: Estimate,
    has_shifted: bool,
    cause: Cause,
    same_ground: bool,
    metric: Metric,
) -> str:
    if np.isnan(target.score.value):
        text = tr(
            "Judged by the image alone, no score can be given for '{name}': most of it is unlike "
            "anything that the model was tested on. Label its check points."
        )
    elif same_ground and has_shifted:
        text = tr(
            "Judged by the image alone, '{name}' shows the same ground, and the model scores "
            "{loss} worse on it: about {score}."
        )
    elif has_shifted:
        text = tr(
            "Judged by the image alone, the model probably does worse on '{name}' than in a like "
            "region: expect {score}."
        )
    else:
        text = tr("Judged by the image alone, '{name}' shows no clear shift: expect {score}.")
    text = text.format(
        name=target.name, loss=metric.text(loss.value), score=shown(target.score, metric)
    )
    return sentences(text, cause.finding if has_shifted else "")
