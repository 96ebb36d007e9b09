"""A given map's score in any metric, and its difference from another map's.

Both come from losses: each pixel's chance of a wrong class, or its expected squared error. Those
are estimated with the judge, a model of ours that was fitted to the user's labels.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Union

import numpy as np

from ..arrays import Array
from ..evaluation.forecasts import predicted_from
from ..samples.labels.values import Labels
from ..statistics.map_accuracy import Z
from ..statistics.metrics import Metric, class_scores, totals
from ..statistics.resampling import Estimate
from ..unlabelled.area_score import ExpectedClasses, outcomes
from ..unlabelled.error_model import factor_on_odds, with_odds_times
from .class_maps import ClassJudgement
from .evidence import AreaEvidence, Evidence
from .number_maps import NumberJudgement

Judgement = Union[ClassJudgement, NumberJudgement]


def judgement_of(area: AreaEvidence, of_classes: bool) -> Judgement:
    """Return what to expect of a map of classes or of numbers."""
    return ClassJudgement(area) if of_classes else NumberJudgement(area)


@dataclass(frozen=True)
class Scorer:
    """Turns losses into scores in a `metric`, for maps of such `labels`."""

    labels: Labels
    metric: Metric
    #: For numbers: the variance of the area's true values.
    variance: float = 1.0
    #: For numbers: the judge's MAE over its RMSE.
    absolute_share: float = 1.0

    def of_pixels(self, losses: Array) -> Array:
        """Return each pixel's chance of being right, or the score of numbers with its loss."""
        if self.metric.key == "mae":
            return self.absolute_share * np.sqrt(losses)
        return self.metric.of_loss(losses, self.variance)

    def score(self, judgement: Judgement) -> Estimate:
        """Return a map's score. Its interval lets unknown classes be all right, or all wrong."""
        pixels = judgement.area.pixels
        losses = judgement.loss_at(pixels)
        ends = judgement.area.with_unknown(judgement.loss_ends())
        value = self._at_level(pixels, losses, judgement.loss)
        limits = [self._at_level(pixels, losses, end) for end in ends]
        standard_error = abs(limits[1] - limits[0]) / 2 / Z
        return Estimate(value, min(limits), max(limits), standard_error)

    def of_judge(self, pixels: Evidence) -> float:
        """Return the score to expect of the judge's own answers at some pixels."""
        answers = predicted_from(pixels.forecast, bool(self.labels.classes)).values
        as_map = replace(pixels, given=replace(pixels.given, values=answers))
        return self._at_level(as_map, pixels.judges_loss, float(pixels.judges_loss.mean()))

    def classes(self, judgement: Judgement) -> ExpectedClasses | None:
        """Return the scores to expect by class, if there are classes."""
        if self.labels.classes is None:
            return None
        pixels = judgement.area.pixels
        sums = self._totals(pixels, judgement.loss_at(pixels))
        mapped = sums[1] / len(pixels.forecast) * (1 - judgement.area.unknown_share)
        return ExpectedClasses(mapped, **vars(class_scores(sums)))

    def difference(
        self, first: Judgement, second: Judgement, ours: Evidence, theirs: Evidence
    ) -> Estimate:
        """Return the `first` map's score less the `second`'s, at pixels where both have a value.

        `ours` and `theirs` are the evidence on the two maps there. Where either cannot be judged,
        the interval lets either be right.
        """
        judgeable = ours.can_be_judged & theirs.can_be_judged
        unknown_share = 1 - judgeable.mean()
        ours = ours.take(judgeable)
        theirs = theirs.take(judgeable)
        losses = first.loss_at(ours)
        other_losses = second.loss_at(theirs)
        value = self._at_level(ours, losses, float(losses.mean()))
        value -= self._at_level(theirs, other_losses, float(other_losses.mean()))

        # The margin is known in accuracy or RMSE. The metric's slope turns it into its own unit.
        # That slope is a finite difference, between two levels around the maps' mean loss.
        gaps = ours.given.values - theirs.given.values
        mean_loss = float(losses.mean() + other_losses.mean()) / 2
        if self.labels.classes:
            distance = float(np.mean(gaps != 0))
            levels = np.clip([mean_loss - 0.05, mean_loss + 0.05], 0, 1)
            step = np.ptp(levels)
        else:
            distance = float(np.sqrt(np.mean(gaps**2)))
            levels = mean_loss * np.array([0.9, 1.1])
            step = np.ptp(np.sqrt(levels))
        slope = np.ptp([self._at_level(ours, losses, level) for level in levels]) / step
        margin = float(first.tuned.difference * distance * slope)
        # Neither accuracy nor RMSE can differ by more than the two maps do.
        is_bounded = self.metric.key in ("overall_accuracy", "rmse")
        bound = distance if is_bounded or distance == 0 else np.inf
        value = float(np.clip(value, -bound, bound))
        low = max(value - margin, -bound) * (1 - unknown_share) - unknown_share
        high = min(value + margin, bound) * (1 - unknown_share) + unknown_share
        return Estimate(value * (1 - unknown_share), low, high, (high - low) / 2 / Z)

    def _at_level(self, pixels: Evidence, losses: Array, mean: float) -> float:
        """Return the score of some pixels, if their losses were scaled to this `mean`."""
        if self.metric.is_mean:
            return float(self.of_pixels(np.array(mean)))
        scaled = with_odds_times(losses, factor_on_odds(losses, mean))
        return float(self.metric.formula(self._totals(pixels, scaled)))

    def _totals(self, pixels: Evidence, losses: Array) -> Array:
        """Return the sums by class from which the metrics are computed, as they are expected."""
        return totals(*outcomes(self.labels, pixels.forecast, pixels.given.values, losses))
