"""Why the first map failed: its error at the check points, split by what would mend it.

The first map is the one before any new labels taught it. Check points are a probability sample.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..samples.labels.values import Labels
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
    """Return the causes of the first map's error, or None if it has none at the check points.

    `first` has the first model's class probabilities there, or a column of its numbers.
    """
    truth = held.truth.values
    weight = held.sampling.design.weight
    if held.truth.classes:
        is_unseen = truth >= first.shape[1]
        first_loss = first.argmax(axis=1) != truth
        remixed_loss = _with_true_shares(first, truth, weight, first_labels).argmax(axis=1) != truth
        taught_loss = held.forecast.values.argmax(axis=1) != truth
    else:
        is_unseen = (truth < first_labels.values.min()) | (truth > first_labels.values.max())
        errors = first[:, 0] - truth
        # Each point is corrected by the weighted mean error of all the others.
        offset_of_others = (weight @ errors - weight * errors) / (1 - weight)
        first_loss = errors**2
        remixed_loss = (errors - offset_of_others) ** 2
        taught_loss = (held.forecast.values[:, 0] - truth) ** 2

    total = float(weight @ first_loss)
    if total == 0:
        return None
    seen_weight = weight * ~is_unseen / total
    seen_share = seen_weight @ first_loss
    hard = min(seen_weight @ taught_loss, seen_share)
    mended = seen_share - hard
    mix = np.clip(seen_share - seen_weight @ remixed_loss, 0, mended)
    return Causes(
        unseen=float(max(1 - seen_share, 0)),
        mix=float(mix),
        appearance=float(mended - mix),
        hard=float(hard),
    )


def _with_true_shares(first: Array, truth: Array, weight: Array, first_labels: Labels) -> Array:
    """Return the chances under the class shares that the other points show (Saerens 2002)."""
    weight_by_class = weight[:, None] * (truth[:, None] == np.arange(first.shape[1]))
    shares = weight_by_class.sum(axis=0) - weight_by_class + SMOOTHING / len(truth)
    training_counts = np.bincount(first_labels.values, minlength=first.shape[1]).clip(1)
    return first * shares / training_counts
