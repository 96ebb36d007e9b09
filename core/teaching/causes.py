"""Why the first map failed: its error at the check points, split by what would mend it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..samples.labels import Labels
from .held_out import HeldOut

#: Added to a class's share of the points, as a number of points, lest an unmet class be ruled out.
SMOOTHING = 0.5


@dataclass(frozen=True)
class Causes:
    """Shares of the first map's wrong pixels, or of its squared error. They add up to 1."""

    #: Classes that the first labels lack, or numbers beyond their range.
    unseen: float
    #: What other class shares would mend, or one offset on all numbers.
    mix: float
    #: What else the new labels have mended: the same things look different here.
    appearance: float
    #: What they have not mended.
    hard: float


def causes_of(held: HeldOut, first: Array, first_labels: Labels) -> Causes | None:
    """Return the causes, given the `first` model's answers at the check points, if it errs."""
    truth = held.truth.values
    weight = held.sampling.design.weight
    if held.truth.classes:
        is_unseen = truth >= first.shape[1]
        before = first.argmax(axis=1) != truth
        remixed = _with_true_shares(first, truth, weight, first_labels).argmax(axis=1) != truth
        after = held.forecast.values.argmax(axis=1) != truth
    else:
        is_unseen = (truth < first_labels.values.min()) | (truth > first_labels.values.max())
        errors = first[:, 0] - truth
        others = (weight @ errors - weight * errors) / (1 - weight)
        before = errors**2
        remixed = (errors - others) ** 2
        after = (held.forecast.values[:, 0] - truth) ** 2

    total = float(weight @ before)
    if total == 0:
        return None
    known = weight * ~is_unseen / total
    hard = min(known @ after, known @ before)
    mended = known @ before - hard
    mix = np.clip(known @ before - known @ remixed, 0, mended)
    return Causes(float(max(1 - known @ before, 0)), float(mix), float(mended - mix), float(hard))


def _with_true_shares(first: Array, truth: Array, weight: Array, first_labels: Labels) -> Array:
    """Return the chances under the class shares that the other points show (Saerens 2002)."""
    own = weight[:, None] * (truth[:, None] == np.arange(first.shape[1]))
    shares = own.sum(axis=0) - own + SMOOTHING / len(truth)
    trained = np.bincount(first_labels.values, minlength=first.shape[1]).clip(1)
    return first * shares / trained
