"""Leakage through pre-training: what an encoder gains from having seen a fold's tests."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..evaluation.fit_plan import CrossValidation
from ..evaluation.learner import Learner
from ..evaluation.store import Predictions, PredictionStore
from ..language import tr
from ..progress import Progress
from ..statistics.resampling import Estimate, Resampler
from .differences import paired_difference
from .rules import RULES
from .verdict import shown


class Seen(str, Enum):
    """What an encoder that was fitted once on everything has seen of the test samples."""

    LABELS = "labels"
    PIXELS = "pixels"


@dataclass(frozen=True)
class Pretraining:
    """What a model gains if its encoder is fitted once on everything, and not for each fold."""

    saw: Seen
    #: How much better the spatial folds score with that one encoder.
    leakage: Estimate
    #: The same for an encoder that saw only the pixels, where there is one.
    of_pixels: Estimate | None
    #: The same as `leakage` under random folds, where those were run.
    random_gap: Estimate | None
    #: Whether the `leakage` is large and clear enough to count, by the rules of the verdict.
    counts: bool
    finding: str


def measure_pretraining(
    pretrained: Mapping[Seen, Learner],
    predictions: Mapping[str, Predictions],
    store: PredictionStore,
    resampler: Resampler,
    progress: Progress,
) -> Pretraining | None:
    """Return the gain of the `pretrained` models over the clean one, or None without any.

    The clean model has an encoder for each fold. Its `predictions` are given by protocol.
    """
    if not pretrained:
        return None

    def gap(seen: Seen, protocol: str) -> Estimate | None:
        clean = predictions[protocol]
        shared = store.predict({protocol: CrossValidation(pretrained[seen], clean.folds)})[protocol]
        if np.isnan(shared.values + clean.values).all():
            return None
        return paired_difference(shared, clean, resampler)

    gaps = {seen: gap(seen, "spatial") for seen in pretrained}
    saw = Seen.LABELS if Seen.LABELS in gaps else Seen.PIXELS
    leakage = gaps[saw]
    if leakage is None:
        return None
    counts = RULES.scaled(resampler.metric.scale).is_clear(leakage)
    if counts and saw == Seen.LABELS:
        progress.alert(
            "An encoder that is fitted on all labels inflates this model's score. The scores here "
            "are those with an encoder for each fold: quote only these."
        )
    finding = _finding(saw, counts).format(gap=shown(leakage, resampler.metric))
    return Pretraining(saw, leakage, gaps.get(Seen.PIXELS), gap(saw, "random"), counts, finding)


def _finding(saw: Seen, counts: bool) -> str:
    """Return the result as a sentence, with a placeholder for the gap."""
    if saw == Seen.LABELS and counts:
        return tr(
            "Pre-training on all labels, the tests' too, flatters the spatial score by {gap}."
        )
    if saw == Seen.LABELS:
        return tr(
            "Pre-training on all labels, the tests' too, is never fair, but its gain is too small "
            "or too uncertain to count: {gap}."
        )
    if counts:
        return tr(
            "Pre-training on all pixels, without labels, improves the spatial score by {gap}. That "
            "is fair if this image is the one to be mapped, and not for another."
        )
    return tr("Pre-training on all pixels, without labels, gains nothing clear: {gap}.")
