"""A small network that has learnt a model's classes, and draws the clear pixels of a large map.

This is distillation (Bucilă, Caruana and Niculescu-Mizil 2006). Close calls go to the model's
poll, in which the network has a vote. It has no say on pixels that may be of a rare class, or that
lie beyond what it has been shown.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array, members
from ..evaluation.learner import RunJobs
from ..evaluation.polling import highest_two
from .network import Network

#: The labelled rows that it is shown, and the rows that are made up from all real ones.
LABELLED_ROWS = 3000
MADE_UP_ROWS = 20_000
#: A made-up row is a real one, moved by up to this share of the difference of two others.
MOST_MOVE = 0.5
#: It learns the chances to this power, since which class leads matters more than by how much.
SHARPNESS = 2
#: It is sure of a class that leads by enough of those sharpened chances. These leads are tried.
LEADS = (0.3, 0.4, 0.5, 0.6, 0.7)
#: A class below this share of the map is rare.
RARE_SHARE = 0.02
#: It is not sure of a pixel where a rare class has these odds against the best class, or more.
RARE_ODDS = 0.1
#: One in so many of the map's pixels is held out to test it.
HELD_OUT = 3
#: It must be sure of this share of those.
LEAST_SURE = 0.5
#: By the model's own chances, it may cost this much accuracy there.
MOST_COST = 0.002
#: Its weight in a close call. On the hardest of seven tuning scenes, this saves a fifth of the
#: trees' votes. Over all seven, it costs 0.0001 of accuracy.
VOTE = 0.45
#: Lower log-odds count as this, which single precision can still hold.
LEAST_SCORE = -60

#: Gives the chance of each class at some rows.
Chances = Callable[[Array], Array]


class Answer(NamedTuple):
    """What a student makes of some rows."""

    #: Shaped (rows, classes).
    chances: Array
    #: Whether a row is like those that it was shown, and clearly of no rare class.
    has_say: Array
    #: Whether it has a say, and one class leads by enough.
    is_sure: Array

    def votes(self, indices: Array) -> Array:
        """Return some rows' chances times `VOTE`, as (classes, rows), and 0 where it has no say."""
        return np.where(self.has_say[indices], VOTE * self.chances.T.take(indices, axis=1), 0)


@dataclass(frozen=True)
class Student:
    """A `network`, with the `lowest` and the `highest` value of each feature that it was shown."""

    network: Network
    lowest: Array
    highest: Array
    is_rare: Array
    #: The least lead of a class that it is sure of.
    lead: float

    @classmethod
    def fit(
        cls, model: Chances, pixels: Array, labelled: Array, labels: Array, seed: int, run: RunJobs
    ) -> Student | None:
        """Return the student of a model, or None if it is of too little use or agrees too little.

        `pixels` are rows that stand for the map. The `labelled` rows show it the rare classes.
        """
        generator = np.random.default_rng(seed)
        is_held_out = generator.permutation(len(pixels)) % HELD_OUT == 0
        classes = members(labels)
        drawn = [
            generator.permutation(of_class)[: LABELLED_ROWS // len(classes)] for of_class in classes
        ]
        real = np.vstack([pixels[~is_held_out], labelled[np.concatenate(drawn)]])
        lowest = real.min(axis=0)
        highest = real.max(axis=0)
        start, first, second = real[generator.integers(len(real), size=(3, MADE_UP_ROWS))]
        moves = generator.uniform(0, MOST_MOVE, (MADE_UP_ROWS, 1)).astype(np.float32)
        made_up = (start + moves * (first - second)).clip(lowest, highest)

        lots = [pixels, real, *np.array_split(made_up, 2)]
        mapped, *shown = run([partial(lambda rows, _: model(rows), rows) for rows in lots])
        sharp = np.vstack(shown) ** SHARPNESS
        sharp /= sharp.sum(axis=1, keepdims=True)
        network = run([partial(Network.fit, np.vstack([real, made_up]), sharp, seed)])[0]
        shares = np.bincount(mapped.argmax(axis=1), minlength=mapped.shape[1]) / len(mapped)
        for lead in LEADS:
            student = cls(network, lowest, highest, shares < RARE_SHARE, lead)
            if student.will_do(pixels[is_held_out], mapped[is_held_out]):
                return student
        return None

    def will_do(self, rows: Array, chances: Array) -> bool:
        """Return whether it draws enough of some unseen rows, as well as a model's `chances` do."""
        student_chances, _, is_sure = self.answer(rows)
        costs = chances.max(axis=1) - chances[np.arange(len(rows)), student_chances.argmax(axis=1)]
        return bool(is_sure.mean() >= LEAST_SURE and np.mean(costs * is_sure) <= MOST_COST)

    def answer(self, rows: Array) -> Answer:
        """Return each row's chances of the classes, and how far the student may decide it."""
        with np.errstate(over="ignore", invalid="ignore"):  # It is not sure of such rows.
            odds = np.exp(self.network.scores(rows).clip(LEAST_SCORE) / SHARPNESS)
        sharp = odds**SHARPNESS
        first, second = highest_two(sharp)
        has_say = (sharp[self.is_rare] < RARE_ODDS).all(axis=0)
        has_say &= ((rows >= self.lowest) & (rows <= self.highest)).all(axis=1)
        is_sure = has_say & (first - second >= self.lead * sharp.sum(axis=0))
        return Answer((odds / odds.sum(axis=0)).T, has_say, is_sure)
