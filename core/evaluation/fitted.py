"""Trained built-in models: an estimator, with its feature transform and its label decoder.

A "graded" model of two classes predicts a number between their codes, as AUC needs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..samples.rasters.raster import Raster
from ..samples.samples import Band
from .learner import Predicted
from .polling import Voter, poll
from .voting import EVERY_TREE, Forest

#: Turns features into what an estimator reads, or its answers into labels.
Step = Callable[[Array], Array]


@dataclass(frozen=True)
class ClassDecoder:
    """Turns an estimator's class numbers back into the labels' codes."""

    #: The labels' code for each of the estimator's classes.
    codes: Array
    #: Whether the answers are grades between two classes.
    graded: bool = False

    def __call__(self, answers: Array) -> Array:
        if self.graded:
            return self.codes[0] + answers * (self.codes[1] - self.codes[0])
        return self.codes.take(answers)


@dataclass(frozen=True)
class NumberDecoder:
    """Turns standardised predictions back into the label's unit."""

    centre: float = 0.0
    spread: float = 1.0

    def __call__(self, answers: Array) -> Array:
        return answers * self.spread + self.centre


class _OfSinglePixels:
    """A fitted model that reads nothing but a pixel's features."""

    window = 1

    def with_context(
        self, features: Array, image: Raster, bands: Sequence[Band], pixels: Array
    ) -> Array:
        """Return the features as they are, since the model reads nothing around a pixel."""
        return features


@dataclass(frozen=True)
class FittedEstimator(_OfSinglePixels):
    """A trained built-in model that is no forest."""

    prepare: Step
    estimator: Any
    decode: Step
    graded: bool = False

    def predict(self, rows: Array) -> Predicted:
        """Predict the label of each row."""
        from .estimators import grades

        features = self.prepare(rows)
        if self.graded:
            return Predicted(self.decode(grades(self.estimator, features)))
        return Predicted(self.decode(self.estimator.predict(features)))


@dataclass(frozen=True)
class FittedForest(_OfSinglePixels):
    """A trained forest."""

    prepare: Step
    trees: Forest
    decode: Step
    #: 0 for a forest of numbers.
    class_count: int
    graded: bool = False

    def predict(self, rows: Array) -> Predicted:
        """Predict the label of each row. A vote on classes ends once its winner is clear."""
        if self.class_count and not self.graded:
            chances = poll([Voter(self.forecast, len(self.trees))], rows)
            return Predicted(chances.argmax(axis=1))
        votes = self.trees.votes(self.prepare(rows))
        return Predicted(self.decode(votes[:, -1] / len(self.trees)))

    def forecast(self, rows: Array, trees: slice = EVERY_TREE) -> Array:
        """Return for each row the classes' shares of the votes, or the trees' mean and variance.

        It is shaped (rows, classes) or (rows, 2). Only the given `trees` vote.
        """
        features = self.prepare(rows)
        if not self.class_count:
            numbers = self.decode(self.trees.numbers(features, trees))
            return np.column_stack([numbers.mean(axis=0), numbers.var(axis=0)])
        votes = self.trees.votes(features, trees)
        order = np.arange(votes.shape[1])
        chances = np.zeros((self.class_count, len(rows)))
        # A tie goes to the class that was met first, whatever the classes' names.
        tie_breaks = 1 - 1e-9 * order
        tree_count = len(range(len(self.trees))[trees])
        factors = tie_breaks / tree_count
        chances[self.decode(order)] = votes.T * factors[:, None]
        return chances.T
