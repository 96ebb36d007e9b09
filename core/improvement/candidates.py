"""The models that are tried, and their average.

A forecast has a row for each pixel: the chance of each class, or else a number and its variance.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from ..arrays import Array, product
from ..evaluation.models import Model
from ..evaluation.voting import Forest
from ..language import tr
from ..samples.labels import Labels
from .context import WINDOWS

Forecaster = Callable[[Array], Array]
Check = Callable[[], None]
TREES = 100
#: The kernel model learns from at most so many samples.
MOST_SAMPLES = 10_000
#: The training samples that a kernel model compares a pixel with.
LANDMARKS = 300
#: The kernel's sharpness, and its ridge penalty.
GAMMA, PENALTY = 0.3, 0.3


@dataclass(frozen=True)
class Candidate:
    """`kind` is trees or kernel. With a `window` of 1 it sees only the bands."""

    kind: str = "trees"
    window: int = 1

    @property
    def name(self) -> str:
        kinds = {"trees": tr("Extra trees"), "kernel": tr("Kernel ridge")}
        if self.window == 1:
            return kinds[self.kind]
        return tr("{model}, context to {window} px", model=kinds[self.kind], window=self.window)

    def fit(
        self, features: Array, labels: Labels, seed: int, trees: int, check: Check
    ) -> Forecaster:
        if np.ptp(labels.values) == 0:
            answer = labels.columns()[:1] if labels.classes else [[labels.values[0], 0]]
            return lambda rows: np.repeat(answer, len(rows), axis=0)
        if self.kind == "trees":
            few = {"max_features": 1 / 3} if self.window > 1 and not labels.classes else {}
            return _forest(Model(parameters=few, sizes=(trees,)), features, labels, seed, check)
        rows = np.random.default_rng(seed).permutation(len(features))[:MOST_SAMPLES]
        features, labels = features[rows].astype(float), labels.take(rows)
        centre = features.mean(axis=0)
        spread = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), np.inf)
        fitted = _kernel((features - centre) / spread, labels)
        return lambda rows: _as_forecast(fitted((rows - centre) / spread), labels)


PLAIN = Candidate()


def candidates(window: int) -> list[Candidate]:
    """Those that `make improve` has shown to help, within the widest `window`."""
    narrow = min(window, WINDOWS[1])
    every = [("trees", 1), ("kernel", 1), ("trees", narrow), ("kernel", window), ("trees", window)]
    return [Candidate(*each) for each in dict.fromkeys(every)]


def usual_weights(tried: Sequence[Candidate], labels: Labels) -> Array:
    """What does best on most scenes: for classes the widest context, and for numbers a mix."""
    widest = Candidate("trees", max(each.window for each in tried))
    mixed = [each.kind == "trees" or each.window == 1 for each in tried]
    usual = np.array([each == widest for each in tried] if labels.classes else mixed)
    return usual / usual.sum()


def blend(
    forecasts: Sequence[Array] | Array, weights: Sequence[float] | Array, labels: Labels
) -> Array:
    """The weighted mean. For numbers, the models' disagreement adds to the variance."""
    mean = np.average(forecasts, axis=0, weights=weights)
    if not labels.classes:
        apart = [(each[:, 0] - mean[:, 0]) ** 2 for each in forecasts]
        mean[:, 1] += np.average(apart, axis=0, weights=weights)
    return mean


def prediction(forecast: Array, labels: Labels, graded: bool = False) -> Array:
    """As scores take it. `graded` is the chance of the second of two classes."""
    if not labels.classes:
        return forecast[..., 0]
    made = forecast[..., 1] if graded else forecast.argmax(axis=-1)
    return np.where(np.isnan(forecast[..., 0]), np.nan, made)


def residuals(forecast: Array, labels: Labels) -> Array:
    """Their sum of squares is the Brier score, or the squared error."""
    truth = labels.columns()
    return forecast[..., : truth.shape[1]] - truth


def _forest(model: Model, features: Array, labels: Labels, seed: int, check: Check) -> Forecaster:
    prepare, growing, decode = model.train(features, labels, seed, check)
    trees = Forest(growing)

    def forecast(rows: Array) -> Array:
        rows = prepare(rows)
        if not labels.classes:
            made = decode(trees.numbers(rows))
            return np.column_stack([made.mean(axis=0), made.var(axis=0)])
        votes, chances = trees.votes(rows), np.zeros((len(rows), len(labels.classes)))
        order = np.arange(votes.shape[1])  # A tie goes as in the plain model, whatever the names.
        chances[:, decode(order)] = votes / len(trees) * (1 - 1e-9 * order)
        return chances

    return forecast


def _kernel(scaled: Array, labels: Labels) -> Forecaster:
    """Kernel ridge regression on the first samples as landmarks, of numbers or class indicators."""
    marks, targets = scaled[:LANDMARKS], labels.columns()
    gamma, mean = GAMMA / scaled.shape[1], targets.mean(axis=0)

    def likeness(rows: Array) -> Array:
        closeness = product(rows, 2 * gamma * marks.T)
        closeness -= gamma * (rows**2).sum(axis=1)[:, None]
        closeness -= gamma * (marks**2).sum(axis=1)
        return np.exp(closeness, out=closeness)

    alike = likeness(scaled)
    system = product(alike.T, alike) + PENALTY * alike[:LANDMARKS]
    system += 1e-9 * np.trace(system) * np.eye(len(marks))
    weights = solve(system, product(alike.T, targets - mean), assume_a="pos")
    return lambda rows: product(likeness(rows), weights) + mean


def _as_forecast(made: Array, labels: Labels) -> Array:
    """Like trees, it stays within the labels that it has seen."""
    if not labels.classes:
        return np.column_stack([made.clip(labels.values.min(), labels.values.max()), 0 * made])
    chances = made.clip(0)
    return chances / chances.sum(axis=1, keepdims=True)
