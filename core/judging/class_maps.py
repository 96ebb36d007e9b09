"""The chance that each class of a given map is wrong. docs/judge.md explains the method.

The judge is a model of ours, fitted to the user's labels. Where the map agrees with the judge, it
is right as often as the judge. Elsewhere it can be right only where the judge is wrong, in the
share that the judge gives its class among the others. The plain forest is a random forest of the
same labels that sees no neighbouring pixels.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..unlabelled.error_model import factor_on_odds, with_odds_times
from .evidence import AreaEvidence, Evidence
from .tuned import CLASSES, TunedForClasses

#: Added to each class's chance, since the judge's 0 does not rule it out.
LEAST_CHANCE = 0.01
#: Two maps that differ at fewer pixels than this share are much the same map.
SAME_MAP = 0.05
#: A smaller share of classes that the labels lack is no sign of further labels.
LEAST_UNKNOWN = 0.002
#: However far a map leans from the judge, it is allowed this share of its room to be better.
LEAST_BETTER = 0.1
#: No pixel is surer than this of being right, or wrong.
SUREST = 0.998


@dataclass(frozen=True)
class ClassJudgement:
    """What to expect of a given map of classes in one area."""

    area: AreaEvidence
    tuned: TunedForClasses = CLASSES

    @cached_property
    def disagreement(self) -> float:
        """The share of the pixels at which the map differs from the judge."""
        pixels = self.area.pixels
        return float(np.mean(pixels.given.values != pixels.forecast.argmax(axis=1)))

    @cached_property
    def lean(self) -> float:
        """How far the map sides with the judge (to 1), or with the plain forest (to -1).

        A map that repeats the plain forest has its faults. One that comes to the judge's answers
        by another way has seen more, and is more often right where it differs from the judge too.
        """
        pixels = self.area.pixels
        plain = self.area.plain
        from_plain = np.mean(pixels.given.values != plain)
        between = np.mean(pixels.forecast.argmax(axis=1) != plain)
        return float((from_plain - self.disagreement) / (between + SAME_MAP))

    @cached_property
    def loss(self) -> float:
        """The share of the area's pixels that is expected to be wrong."""
        return float(1 - self._chances_by_the_judge(self.area.pixels).mean())

    def loss_at(self, pixels: Evidence) -> Array:
        """Return the chance of a wrong class at any pixels that can be judged."""
        return 1 - with_odds_times(self._chances(pixels), self._factor)

    def loss_ends(self) -> Array:
        """Return the least and the most that the `loss` may be."""
        tuned = self.tuned
        area = self.area
        judge_margins = np.abs(area.judges_ends - area.judges_loss) * (1 - self.disagreement)
        # The map can beat the judge only where it differs from it, and is not yet credited.
        room = math.sqrt(self.disagreement * self.loss)
        better = tuned.better + tuned.better_leaning * self.lean
        if area.unknown_share > LEAST_UNKNOWN:
            better += tuned.better_unknown
        margin_below = math.hypot(
            tuned.always, tuned.judges_good * judge_margins[0], max(better, LEAST_BETTER) * room
        )
        margin_above = math.hypot(tuned.always, tuned.judges_bad * judge_margins[1])
        return np.clip([self.loss - margin_below, self.loss + margin_above], 0, 1)

    @cached_property
    def _factor(self) -> float:
        """The factor on the odds of the `_chances` that makes their mean 1 - `loss`.

        The map's own signs tell which pixels are wrong, and not how many.
        """
        return factor_on_odds(self._chances(self.area.pixels), 1 - self.loss)

    def _chances(self, pixels: Evidence) -> Array:
        """Return each pixel's chance of being right, with the map's own signs taken in.

        Those are its agreement with its neighbours, and its probability if that is given.
        """
        given = pixels.given
        signs = self.tuned.neighbours * given.like_neighbours
        if given.probability is not None:
            signs = signs + self.tuned.probability * given.probability
        return with_odds_times(self._chances_by_the_judge(pixels), np.exp(signs))

    def _chances_by_the_judge(self, pixels: Evidence) -> Array:
        """Return each pixel's chance of being right, from the judge's forecast alone."""
        rows = np.arange(len(pixels.forecast))
        mapped = pixels.given.values.astype(np.int64)
        judge_class = pixels.forecast.argmax(axis=1)
        other_chances = pixels.forecast + LEAST_CHANCE
        other_chances[rows, judge_class] = 0
        share = other_chances[rows, mapped] / other_chances.sum(axis=1)

        agrees = mapped == judge_class
        chances = np.where(agrees, 1 - pixels.judges_loss, pixels.judges_loss * share)
        independence = self.disagreement / (self.disagreement + SAME_MAP)
        if_agreeing = self.tuned.agreeing * independence
        if_differing = self.tuned.differing + self.tuned.leaning * self.lean
        log_odds_shift = np.where(agrees, if_agreeing, if_differing)
        return with_odds_times(chances.clip(1 - SUREST, SUREST), np.exp(log_odds_shift))
