"""The error to expect of each number of a given map. docs/judge.md explains the method.

The judge is a model of ours, fitted to the user's labels, and a step is the map less the judge.
The map's error is the judge's error plus that step. Their squares add up, unless the step leads
towards the truth, as it does in a map that is better than the judge. The plain forest is a random
forest of the same labels that sees no neighbouring pixels.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from .evidence import AreaEvidence, Evidence
from .tuned import NUMBERS, TunedForNumbers


@dataclass(frozen=True)
class NumberJudgement:
    """What to expect of a given map of numbers in one area. Losses are squared errors."""

    area: AreaEvidence
    tuned: TunedForNumbers = NUMBERS

    @cached_property
    def disagreement(self) -> float:
        """The mean square of the map's steps from the judge."""
        return float(np.mean(_squared_steps(self.area.pixels)))

    @cached_property
    def lean(self) -> float:
        """How far the map sides with the judge (to 1), or with the plain forest (to -1)."""
        pixels = self.area.pixels
        plain = self.area.plain
        from_plain = np.mean((pixels.given.values - plain) ** 2)
        between = np.mean((pixels.forecast[:, 0] - plain) ** 2)
        total = from_plain + between + self.disagreement
        return float((from_plain - self.disagreement) / (total or 1))

    @cached_property
    def loss(self) -> float:
        """The mean squared error to expect."""
        return self._loss_if(self.area.judges_loss, self.tuned.leaning * self.lean)

    def loss_at(self, pixels: Evidence) -> Array:
        """Return the squared error to expect at any pixels that have a value."""
        factor = self.loss / (self.area.judges_loss + self.disagreement)
        return factor * (pixels.judges_loss + _squared_steps(pixels))

    def loss_ends(self) -> Array:
        """Return the least and the most that the `loss` may be."""
        tuned = self.tuned
        judges_loss = self.area.judges_loss
        least, most = judges_loss * (self.area.judges_ends / judges_loss) ** tuned.judges
        better = float(np.clip(tuned.better + tuned.better_leaning * self.lean, 0, 1))
        # The map is best if the judge's error is just as large as the part that the step mends.
        mended = float(np.clip(better**2 * self.disagreement, least, most))
        low = self._loss_if(mended, better)
        high = self._loss_if(most, -tuned.worse)
        return np.array([min(low, self.loss), max(high, self.loss)])

    def _loss_if(self, judges_loss: float, correlation: float) -> float:
        """Return the map's loss, if its steps have this `correlation` with the judge's errors."""
        shared = 2 * correlation * np.sqrt(judges_loss * self.disagreement)
        return float(max(judges_loss + self.disagreement - shared, 0))


def _squared_steps(pixels: Evidence) -> Array:
    return (pixels.given.values - pixels.forecast[:, 0]) ** 2
