"""The models that `improve` tries: extra trees and kernel ridge, with and without context.

Context is features of a pixel's surroundings (`context.py`). A forecast is each class's chance, or
a number with its variance.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Union

import numpy as np

from ..arrays import Array
from ..evaluation.fitted import FittedForest
from ..evaluation.learner import Check, RunJobs
from ..evaluation.models import Model
from ..language import tr
from ..samples.labels.values import Labels
from .context import WINDOWS
from .kernel_ridge import KernelRidge


@dataclass(frozen=True)
class Constant:
    """The model of labels that are all the same."""

    answer: Array

    def forecast(self, rows: Array) -> Array:
        """Return the one answer for each row."""
        return np.tile(self.answer, (len(rows), 1))


Forecaster = Union[FittedForest, KernelRidge, Constant]


@dataclass(frozen=True)
class Candidate:
    """A model that is tried, before training."""

    #: "trees" or "kernel".
    kind: str = "trees"
    #: The side of its widest context window, in pixels. With 1 it sees only the bands.
    window: int = 1
    #: Its share in an average of several.
    weight: float = 1.0

    @property
    def name(self) -> str:
        """What to call it in a table."""
        kinds = {"trees": tr("Extra trees"), "kernel": tr("Kernel ridge")}
        if self.window == 1:
            return kinds[self.kind]
        return tr("{model}, context to {window} px", model=kinds[self.kind], window=self.window)

    def fit(
        self, features: Array, labels: Labels, seed: int, trees: int, check: Check
    ) -> Forecaster:
        """Return the model of some features and their labels, fitted on this thread."""
        if np.ptp(labels.values) == 0:
            value = labels.values[0]
            return Constant(labels.columns()[0] if labels.classes else np.array([value, 0.0]))
        if self.kind == "kernel":
            return KernelRidge.fit(features, labels, seed)
        return self._forest(labels, trees).forest(features, labels, seed, check)

    def fit_in_parts(
        self, features: Array, labels: Labels, seed: int, trees: int, run: RunJobs
    ) -> Forecaster:
        """Return the same model as `fit`, through jobs that may run side by side."""
        if self.kind == "trees" and np.ptp(labels.values):
            return self._forest(labels, trees).forest_in_parts(features, labels, seed, run)
        return run([lambda check: self.fit(features, labels, seed, trees, check)])[0]

    def _forest(self, labels: Labels, trees: int) -> Model:
        # Context brings many columns, and trees of numbers would try them all at each split.
        parameters = {"max_features": 1 / 3} if self.window > 1 and not labels.classes else {}
        return Model(parameters=parameters, sizes=(trees,))


#: The model to beat: extra trees on the bands alone.
PLAIN = Candidate()


def candidates(window: int) -> list[Candidate]:
    """Return the candidates to try, up to the widest `window`.

    They are those that the benchmark `make improve` has shown to help.
    """
    narrow = min(window, WINDOWS[1])
    every = [("trees", 1), ("kernel", 1), ("trees", narrow), ("kernel", window), ("trees", window)]
    return [Candidate(*each) for each in dict.fromkeys(every)]


def usual_weights(tried: Sequence[Candidate], labels: Labels) -> Array:
    """Return the candidates' weights that do best on most scenes. They sum to 1.

    For classes, the trees with the widest context get all. For numbers, several share equally.
    """
    widest = Candidate("trees", max(each.window for each in tried))
    mixed = [each.kind == "trees" or each.window == 1 for each in tried]
    usual = np.array([each == widest for each in tried] if labels.classes else mixed)
    return usual / usual.sum()
