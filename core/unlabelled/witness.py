"""A second opinion on any model's prediction, from light models that also see the neighbours.

Context makes them better than a model of single pixels, so where they differ, it is mostly wrong.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, product
from ..evaluation.model_kinds import Kind
from ..evaluation.models import Model
from ..evaluation.voting import Forest
from ..samples.labels import Labels
from ..samples.neighbourhoods import Neighbourhoods

#: Principal components of the pixel itself, and of its neighbours.
COMPONENTS, CONTEXT_COMPONENTS = 16, 6
FOREST = Model(parameters={"n_estimators": 24, "min_samples_leaf": 2})
#: The forest's share in the opinion on classes. The rest is the linear model's.
FOREST_SHARE = 0.75
#: Values that are held in double precision at once.
CELLS = 1_000_000


@dataclass(frozen=True)
class Context:
    """Turns neighbourhoods into what a witness reads. The last column is their roughness."""

    centre: Array
    axes: Array

    @classmethod
    def of(cls, spectra: Array) -> Context:
        centre = spectra.mean(axis=0, dtype=float)
        spread = np.where(np.ptp(spectra, axis=0) > 0, spectra.std(axis=0, dtype=float), np.inf)
        scaled = (spectra - centre) / spread
        sizes, axes = np.linalg.eigh(product(scaled.T, scaled))
        axes = axes[:, sizes > 1e-9 * sizes[-1]][:, ::-1][:, :COMPONENTS]
        axes = axes * np.sign(((scaled @ axes) ** 3).sum(axis=0) + 1e-9)
        return cls(centre, axes / spread[:, None])

    def __call__(self, pixels: Neighbourhoods) -> Array:
        parts = np.array_split(pixels.spectra, pixels.spectra.size // CELLS + 1)
        scores = np.vstack([product(p - self.centre, self.axes).astype(np.float32) for p in parts])
        around = np.ascontiguousarray(scores[:, :CONTEXT_COMPONENTS]).take(pixels.index.T, 0)
        variance = around[:9].var(axis=0)
        means = around[1:9].mean(axis=0), around[5:].mean(axis=0)
        rough = np.log(np.sqrt(variance.sum(axis=1)) + 0.05)
        textures = np.log(np.sqrt(variance) + 0.01)
        return np.column_stack([scores[pixels.index[:, 0]], *means, textures, rough])


@dataclass(frozen=True)
class Opinion:
    """For classes, two models' probabilities; for numbers, the trees' mean and their variance."""

    first: Array
    second: Array
    roughness: Array
    dissimilarity: Array

    def chances(self) -> Array:
        return FOREST_SHARE * self.first + (1 - FOREST_SHARE) * self.second

    def signals(self, predicted: Array, variance: float) -> Array:
        """What tells, without a label, whether each prediction is wrong."""
        strangeness = np.log(self.dissimilarity + 0.005)
        if self.first.ndim == 1:
            squares = np.array([self.second, (predicted - self.first) ** 2])
            return np.column_stack([*np.log(squares / variance + 0.01) / 2, strangeness])
        at = np.arange(len(predicted)), predicted.round().astype(np.int64)
        return np.column_stack([self.first[at], self.second[at], strangeness, self.roughness])

    def loss(self, predicted: Array) -> Array:
        """The chance of a wrong class, or the squared error, if the witness is to be believed."""
        if self.first.ndim == 1:
            return (predicted - self.first) ** 2 + self.second
        return 1 - self.chances()[np.arange(len(predicted)), predicted.round().astype(np.int64)]


class Witness:
    """`components` is how many of the context's first columns are the pixel's own."""

    def __init__(
        self, context: Array, labels: Labels, components: int, seed: int, check: Callable[[], None]
    ) -> None:
        self._classes, self._own = len(labels.classes or ()), slice(components)
        self._prepare, trees, self._decode = FOREST.train(context[:, :-1], labels, seed, check)
        self._forest, self._linear = Forest(trees), None
        if self._classes and np.ptp(labels.values):
            self._linear = Model(Kind.LINEAR).train(context[:, self._own], labels, seed, check)

    def opinion(self, context: Array, dissimilarity: Array) -> Opinion:
        features = self._prepare(context[:, :-1])
        if not self._classes:
            made = self._decode(self._forest.numbers(features))
            return Opinion(made.mean(axis=0), made.var(axis=0), context[:, -1], dissimilarity)
        votes = linear = self._forest.votes(features) / len(self._forest)
        if self._linear:
            prepare, fitted, _ = self._linear
            linear = fitted.predict_proba(prepare(context[:, self._own]))
        both = np.zeros((2, len(context), self._classes), np.float32)
        both[:, :, self._decode(np.arange(votes.shape[1]))] = votes, linear
        return Opinion(both[0], both[1], context[:, -1], dissimilarity)


def joined(opinions: list[Opinion]) -> Opinion:
    return Opinion(*map(np.concatenate, zip(*(vars(each).values() for each in opinions))))


def some_of(opinion: Opinion, chosen: Array) -> Opinion:
    return Opinion(*(part[chosen] for part in vars(opinion).values()))
