"""The chance of a wrong class on a map whose small patches have been merged into their neighbours.

A pixel in a small patch is wrong more often than the assessment of single pixels says, and the
others less often. The constants were set on the tuning scenes of `benchmarks/finishing.py`.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays import Array
from ..evaluation.learner import Predicted
from ..unlabelled.area_score import ExpectedLosses
from ..unlabelled.error_model import Pixels, factor_on_odds, with_odds_times

#: The factor on the odds that a pixel of a small patch was wrong.
SPECK_ODDS = 2.5
#: If it was, and there are more than two classes, its new class is right so often.
NEIGHBOUR_IS_RIGHT = 0.75
#: In 95 % of cases, the estimate of what merging gains is right within this share of the merged
#: pixels. On some land the specks are errors, and on other land they are real.
GAIN_ERROR = 0.8


@dataclass(frozen=True)
class MergedLosses:
    """Turns pixels' chances of a wrong class before the merging into those after it."""

    class_count: int
    #: The factor on the odds of a wrong class, for the pixels that have kept their class.
    kept_factor: float = 1.0
    #: A further factor on the odds of all pixels, which check points set.
    level: float = 1.0

    @classmethod
    def of(cls, losses: Array, is_merged: Array, class_count: int) -> MergedLosses:
        """Return the rule for a map, given the `losses` of pixels that stand for it.

        What the merged pixels' old classes lose, the others gain, so that the estimate of the
        unmerged map stays as it was.
        """
        kept = losses[~is_merged]
        if len(kept) in (0, len(losses)):
            return cls(class_count)
        excess = np.sum(with_odds_times(losses, SPECK_ODDS) - losses, where=is_merged)
        mean = max(kept.mean() - excess / len(kept), kept.mean() / 2)
        return cls(class_count, factor_on_odds(kept, mean))

    def at_level(self, losses: Array, is_merged: Array, mean: float) -> MergedLosses:
        """Return the rule that gives those pixels the `mean` loss which check points have shown."""
        return replace(self, level=self.level * factor_on_odds(self(losses, is_merged), mean))

    def __call__(self, losses: Array, is_merged: Array) -> Array:
        """Return the losses of any pixels of the map, after the merging."""
        share = NEIGHBOUR_IS_RIGHT if self.class_count > 2 else 1
        of_merged = 1 - share * with_odds_times(losses, SPECK_ODDS)
        of_kept = with_odds_times(losses, self.kept_factor)
        return with_odds_times(np.where(is_merged, of_merged, of_kept), self.level)


@dataclass(frozen=True)
class MergedExpectation(ExpectedLosses):
    """What to expect of the merged map, at the area's own pixels only."""

    merged_losses: Array | None = None

    @classmethod
    def of(cls, before: ExpectedLosses, classes: Array, losses: Array) -> MergedExpectation:
        """Return the expectation of pixels that now have these `classes` and `losses`."""
        parts = {each.name: getattr(before, each.name) for each in fields(ExpectedLosses)}
        predicted = Predicted(classes, before.pixels.predicted.doubt)
        parts["pixels"] = replace(before.pixels, predicted=predicted)
        return cls(**parts, merged_losses=losses)

    def loss_at(self, pixels: Pixels) -> Array:
        """Return the losses of its own `pixels`."""
        if pixels is not self.pixels or self.merged_losses is None:
            raise ValueError("It is not known whether other pixels were merged.")
        return self.merged_losses
