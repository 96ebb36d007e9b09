"""The expected loss at each pixel of a map that new labels have taught.

The map's confidence or prediction intervals come from it. The model's own "doubt" of a pixel is its
chance of a wrong class, or the variance of its number. Check points calibrate that.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..evaluation.learner import Predicted
from ..samples.rasters.neighbourhoods import Neighbourhoods
from ..statistics.metrics import Metric
from ..unlabelled.error_model import LEVEL, factor_on_odds, normal_quantile, with_odds_times
from .held_out import HeldOut


@dataclass(frozen=True)
class MeasuredErrors:
    """Each pixel's loss: the taught model's own doubt, at the level that check points measured."""

    of_classes: bool
    #: What the odds of a wrong class, or a number's doubt, are multiplied by.
    factor: float
    #: How many standard deviations hold `LEVEL` of the true numbers.
    quantile: float
    #: The variance of the true numbers, or 1 for classes.
    variance: float
    #: Whether a number's loss is its absolute error, and not its square.
    is_absolute: bool

    reads_neighbours = False

    @classmethod
    def of(cls, held: HeldOut, doubts: Array, metric: Metric) -> MeasuredErrors:
        """Return the errors of a map that has these `doubts` at pixels which stand for it."""
        if held.truth.classes:
            loss = 1 - held.accuracy(metric).value
            return cls(True, factor_on_odds(doubts, loss), np.nan, 1.0, False)
        weight = held.sampling.design.weight
        truth = held.truth.values
        errors = np.abs(held.forecast.values[:, 0] - truth)
        is_absolute = metric.key == "mae"
        power = 0.5 if is_absolute else 1
        factor = float(weight @ errors ** (2 * power) / (np.mean(doubts**power) or 1))

        # Conformal, but never narrower than for normal errors.
        expected_losses = factor * held.forecast.loss**power
        expected_errors = expected_losses ** (1 if is_absolute else 0.5)
        ratios = errors / expected_errors.clip(1e-30)
        order = np.argsort(ratios)
        quantile = np.interp(LEVEL, np.cumsum(weight[order]), ratios[order])
        quantile = max(float(quantile), normal_quantile(is_absolute))
        return cls(False, factor, quantile, held.variance, is_absolute)

    def losses(self, doubts: Array) -> Array:
        """Return the chance of a wrong class, or the loss of a number, at some doubts."""
        if self.of_classes:
            return with_odds_times(doubts, self.factor)
        return self.factor * (np.sqrt(doubts) if self.is_absolute else doubts)

    def at(
        self, pixels: Array, around: Neighbourhoods, predicted: Predicted, index: Array | None
    ) -> tuple[Array, Array | None]:
        """Return the pixels' losses, and for numbers the half-widths of their intervals."""
        losses = self.losses(np.asarray(predicted.doubt))
        if self.of_classes:
            return losses, None
        return losses, self.quantile * (losses if self.is_absolute else np.sqrt(losses))
