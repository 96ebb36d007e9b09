"""A second opinion on any model's prediction, from light models that also see the neighbours.

Together these models are the "witness": a small forest and, for classes, a linear discriminant. It
need not be the better model. Cross-validation shows how often the first one is wrong at each
opinion.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Union

import numpy as np

from ..arrays import Array, product, take_rows
from ..evaluation.fitted import FittedForest
from ..evaluation.learner import Check
from ..evaluation.model_kinds import Kind
from ..evaluation.models import Model
from ..samples.labels.values import Labels
from ..samples.rasters.neighbourhoods import Neighbourhoods

#: The principal components that are read of the pixel itself.
COMPONENTS = 16
#: Those that are read of its neighbours.
CONTEXT_COMPONENTS = 6
FOREST = Model(parameters={"n_estimators": 24, "min_samples_leaf": 2})
#: The forest's share in the opinion on classes. The rest is the linear model's.
FOREST_SHARE = 0.75
#: A quick opinion asks so many trees first.
QUICK_TREES = 8
#: It asks no more if this share of them is for the mapped class, or against it.
CLEAR = 0.75
#: Smaller odds are next to 0 in single precision, and slow to compute with.
LEAST_LOG_ODDS = -80
#: Values that are held in double precision at once.
CELLS = 1_000_000
#: Added before a log is taken, to keep it finite: to a dissimilarity, a roughness and a texture.
DISSIMILARITY_FLOOR = 0.005
ROUGHNESS_FLOOR = 0.05
TEXTURE_FLOOR = 0.01


@dataclass(frozen=True)
class Context:
    """Turns pixels with their neighbours into the columns that a witness reads."""

    #: The mean of each band.
    centre: Array
    #: (bands, components): from centred bands to the principal components of standardised ones.
    axes: Array

    @classmethod
    def of(cls, spectra: Array) -> Context:
        """Return the context whose components are those of some (pixels, bands) spectra."""
        centre = spectra.mean(axis=0, dtype=float)
        spread = np.where(np.ptp(spectra, axis=0) > 0, spectra.std(axis=0, dtype=float), np.inf)
        scaled = (spectra - centre) / spread
        eigenvalues, axes = np.linalg.eigh(product(scaled.T, scaled))
        largest_first = axes[:, eigenvalues > 1e-9 * eigenvalues[-1]][:, ::-1]
        axes = largest_first[:, :COMPONENTS]
        # An axis has no sign of its own, so it gets the one that makes its skew positive.
        axes = axes * np.sign(((scaled @ axes) ** 3).sum(axis=0) + 1e-9)
        return cls(centre, axes / spread[:, None])

    def __call__(self, pixels: Neighbourhoods) -> Array:
        """Return a row for each pixel.

        Its columns are the pixel's own components; their means over the inner and over the outer
        neighbours; their textures (log standard deviations); and last one overall roughness.
        """
        parts = np.array_split(pixels.spectra, pixels.spectra.size // CELLS + 1)
        scores = [product(part - self.centre, self.axes).astype(np.float32).T for part in parts]
        planes = np.hstack(scores)
        # By offset: a row for each component, and a column for each pixel.
        around = [planes[:CONTEXT_COMPONENTS].take(index, axis=1) for index in pixels.index.T]
        # Offset 0 is the pixel itself. Three rings of four neighbours follow, the nearest first.
        inner_sum = reduce(np.add, around[1:9])
        local_mean = (inner_sum + around[0]) / 9
        variance = reduce(np.add, (np.square(plane - local_mean) for plane in around[:9])) / 9
        inner_mean = inner_sum / 8
        outer_mean = reduce(np.add, around[5:]) / 8
        roughness = np.log(np.sqrt(variance.sum(axis=0)) + ROUGHNESS_FLOOR)
        textures = np.log(np.sqrt(variance) + TEXTURE_FLOOR)
        components = planes.take(pixels.index[:, 0], axis=1)
        return np.vstack([components, inner_mean, outer_mean, textures, roughness]).T


@dataclass(frozen=True)
class ClassOpinion:
    """Each pixel's chance of each class by a `forest` and by a `linear` model."""

    forest: Array
    linear: Array
    #: How much the pixel's neighbours differ.
    roughness: Array
    #: How unlike the training samples it is: its dissimilarity index.
    dissimilarity: Array

    def chances(self) -> Array:
        """Return the two models' joint chance of each class."""
        return FOREST_SHARE * self.forest + (1 - FOREST_SHARE) * self.linear

    def signals(self, predicted: Array, variance: float) -> Array:
        """Return, in columns, what tells without a label whether each prediction is wrong."""
        cells = _at_prediction(predicted)
        strangeness = np.log(self.dissimilarity + DISSIMILARITY_FLOOR)
        return np.column_stack(
            [self.forest[cells], self.linear[cells], strangeness, self.roughness]
        )

    def loss(self, predicted: Array) -> Array:
        """Return the chance that each prediction is wrong, if this opinion is to be believed."""
        return 1 - self.chances()[_at_prediction(predicted)]


@dataclass(frozen=True)
class NumberOpinion:
    """Each pixel's `mean` by the trees of a forest, and their `variance`."""

    mean: Array
    variance: Array
    dissimilarity: Array

    def signals(self, predicted: Array, variance: float) -> Array:
        """Return, in columns, what tells how far each is off. `variance` is that of the labels."""
        squares = np.array([self.variance, (predicted - self.mean) ** 2])
        strangeness = np.log(self.dissimilarity + DISSIMILARITY_FLOOR)
        return np.column_stack([*log_spread(squares, variance), strangeness])

    def loss(self, predicted: Array) -> Array:
        """Return each prediction's squared error, if this opinion is to be believed."""
        return (predicted - self.mean) ** 2 + self.variance


Opinion = Union[ClassOpinion, NumberOpinion]


@dataclass(frozen=True)
class LinearScores:
    """A linear discriminant. The chances of its `classes` are the softmax of its scores."""

    weights: Array
    intercepts: Array
    classes: Array

    @classmethod
    def fit(cls, features: Array, labels: Labels, seed: int, check: Check) -> LinearScores:
        """Return the built-in linear model, with its scaling folded into the weights."""
        prepare, fitted, decode = Model(Kind.LINEAR).train(features, labels, seed, check)
        count = features.shape[1]
        # The scores are linear, so those of the origin and of the unit vectors give them all.
        probes = np.vstack([np.zeros(count), np.eye(count)])
        scores = fitted.decision_function(prepare(probes))
        if scores.ndim == 1:  # Of two classes, only the second's lead is given.
            scores = np.column_stack([np.zeros(len(scores)), scores])
        return cls(scores[1:] - scores[0], scores[0], decode(np.arange(scores.shape[1])))

    def chances(self, features: Array, class_count: int) -> Array:
        """Return each row's chance of each class."""
        scores = product(features, self.weights).T + self.intercepts[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(scores.clip(LEAST_LOG_ODDS).astype(np.float32))
        chances = np.zeros((class_count, len(features)), np.float32)
        chances[self.classes] = odds / odds.sum(axis=0)
        return chances.T


@dataclass(frozen=True)
class Witness:
    """Gives the second opinion, from the columns that `Context` makes."""

    forest: FittedForest
    #: Of the pixel's own components, which come first. None for numbers, or for a single class.
    linear: LinearScores | None

    @classmethod
    def fit(
        cls, context: Array, labels: Labels, components: int, seed: int, check: Check
    ) -> Witness:
        """Return the witness of labelled pixels, whose first `components` columns are their own."""
        forest = FOREST.forest(context[:, :-1], labels, seed, check)
        if not (labels.classes and np.ptp(labels.values)):
            return cls(forest, None)
        return cls(forest, LinearScores.fit(context[:, :components], labels, seed, check))

    def opinion(self, context: Array, dissimilarity: Array) -> Opinion:
        """Return the opinion on some pixels."""
        forecast = self.forest.forecast(context[:, :-1])
        if not self.forest.class_count:
            return NumberOpinion(forecast[:, 0], forecast[:, 1], dissimilarity)
        return self._on_classes(forecast, context, dissimilarity)

    def quick_opinion(self, context: Array, dissimilarity: Array, mapped: Array) -> ClassOpinion:
        """Return an opinion that asks only a few trees where they agree on the `mapped` class."""
        columns = context[:, :-1]
        forecast = self.forest.forecast(columns, slice(QUICK_TREES))
        support = forecast[_at_prediction(mapped)]
        undecided = np.flatnonzero(np.abs(support - 0.5) < CLEAR - 0.5)
        rest = self.forest.forecast(take_rows(columns, undecided), slice(QUICK_TREES, None))
        share = QUICK_TREES / len(self.forest.trees)
        forecast[undecided] = share * forecast[undecided] + (1 - share) * rest
        return self._on_classes(forecast, context, dissimilarity)

    def _on_classes(self, forecast: Array, context: Array, dissimilarity: Array) -> ClassOpinion:
        by_forest = by_linear = forecast.astype(np.float32)
        if self.linear:
            components = context[:, : len(self.linear.weights)]
            by_linear = self.linear.chances(components, self.forest.class_count)
        return ClassOpinion(by_forest, by_linear, context[:, -1], dissimilarity)


def log_spread(squares: Array, variance: float) -> Array:
    """Return the log of spreads against the labels' own, with a floor of a tenth of that."""
    return np.log(squares / variance + 0.01) / 2


def joined(opinions: Sequence[Opinion]) -> Opinion:
    """Return one opinion on the pixels of several."""
    columns = zip(*(vars(opinion).values() for opinion in opinions))
    return type(opinions[0])(*map(np.concatenate, columns))


def take_opinion(opinion: Opinion, chosen: Array) -> Opinion:
    """Return the opinion on some of its pixels."""
    return type(opinion)(*(part[chosen] for part in vars(opinion).values()))


def _at_prediction(predicted: Array) -> tuple[Array, Array]:
    """Return the index of each pixel's predicted class in a (pixels, classes) array."""
    return np.arange(len(predicted)), predicted.round().astype(np.int64)
