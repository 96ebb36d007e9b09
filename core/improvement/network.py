"""A neural network of one hidden layer, which learns given chances of classes.

scikit-learn's takes no chances as its targets, and multiplies through numpy (see `core/blas.py`).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from ..arrays import Array, product, ratio
from ..evaluation.learner import Check

#: The width of the one hidden layer. The time to draw a pixel grows with it.
HIDDEN_UNITS = 64
#: Adam's steps, the rows of each, and its first learning rate, which falls evenly to 0.
STEPS = 1500
BATCH = 256
RATE = 0.02
#: How much of Adam's mean gradient, and of its mean square, each step keeps.
MEAN_DECAY = 0.9
SQUARE_DECAY = 0.99
#: Whitening adds this to the variance of each component of the standardised features.
WHITENING_FLOOR = 0.3
#: A feature is rounded to so many levels for each standard deviation.
LEVELS = 32
#: No hidden unit's sum exceeds this within the training range. It is exact up to twice as much.
EXACT_SUM = 2**23
#: The rows that pass the layers at once.
CHUNK = 2048


@dataclass(frozen=True)
class Network:
    """The hidden layer of rectified units, and the output layer.

    Features are rounded to whole numbers, and the `hidden_weights` are whole too. So single
    precision adds them exactly, and no class depends on a row's place in its batch.
    """

    #: A feature is rounded after subtracting `centre` and multiplying by `scale`.
    centre: Array
    scale: Array
    hidden_weights: Array
    #: A unit's sum counts only above this, which is minus its bias.
    hidden_floors: Array
    #: The output layer, shaped (hidden units, classes).
    weights: Array
    biases: Array

    @classmethod
    def fit(cls, rows: Array, chances: Array, seed: int, check: Check) -> Network:
        """Return the network with about the least cross-entropy to the `chances` of some rows."""
        centre = rows.mean(axis=0, dtype=float).astype(np.float32)
        spread = rows.std(axis=0, dtype=float)
        scale = np.nan_to_num(ratio(np.full(len(spread), LEVELS), spread)).astype(np.float32)
        levels = _levels(rows, centre, scale)
        variances, axes = eigh(product(levels.T, levels) / (len(levels) * LEVELS**2))
        axes *= np.sqrt((1 + WHITENING_FLOOR) / (variances + WHITENING_FLOOR)) / LEVELS
        whitened = np.ascontiguousarray(product(levels, axes), np.float32)
        learnt = _train(whitened, chances.astype(np.float32), seed, check)
        hidden_weights, hidden_biases, output_weights, output_biases = learnt

        # Fold the whitening into the hidden layer, and scale each unit to whole numbers.
        hidden_weights = product(axes, hidden_weights)
        largest_sums = (np.abs(levels).max(axis=0)[:, None] * np.abs(hidden_weights)).sum(axis=0)
        units = (largest_sums + np.abs(hidden_biases) + 1) / EXACT_SUM
        floors = np.rint(-hidden_biases / units)
        weights = output_weights * units[:, None]
        biases = output_biases - floors @ weights
        whole = np.rint(hidden_weights / units).astype(np.float32)
        return cls(centre, scale, whole, floors.astype(np.float32), weights, biases)

    def scores(self, rows: Array) -> Array:
        """Return a row for each class with its log-odds against the best, at each of some rows."""
        scores = np.empty((len(self.biases), len(rows)), np.float32)
        for start in range(0, len(rows), CHUNK):
            levels = _levels(rows[start : start + CHUNK], self.centre, self.scale)
            hidden = product(levels, self.hidden_weights, np.float32)
            np.maximum(hidden, self.hidden_floors, out=hidden)
            part = product(hidden, self.weights).T
            part += self.biases[:, None]
            scores[:, start : start + CHUNK] = part - part.max(axis=0)
        return scores


def _levels(rows: Array, centre: Array, scale: Array) -> Array:
    """Return the features centred, scaled and rounded to whole numbers."""
    levels = np.subtract(rows, centre, dtype=np.float32)
    levels *= scale
    return np.rint(levels, out=levels)


def _train(rows: Array, chances: Array, seed: int, check: Check) -> list[Array]:
    """Return both layers' weights and biases, by Adam (Kingma and Ba 2015) in single precision."""
    generator = np.random.default_rng(seed)
    start = (
        generator.normal(size=(rows.shape[1], HIDDEN_UNITS)) / np.sqrt(rows.shape[1]),
        np.zeros(HIDDEN_UNITS),
        np.zeros((HIDDEN_UNITS, chances.shape[1])),
        np.log(chances.mean(axis=0) + 1e-4),
    )
    parameters = [np.asfortranarray(each, np.float32) for each in start]
    means = [np.zeros_like(parameter) for parameter in parameters]
    squares = [np.zeros_like(parameter) for parameter in parameters]
    for step in range(1, STEPS + 1):
        check()
        batch = generator.integers(len(rows), size=BATCH)
        gradients = _gradients(parameters, rows[batch], chances[batch])
        rate = RATE * (1 - step / STEPS) * (1 - SQUARE_DECAY**step) ** 0.5 / (1 - MEAN_DECAY**step)
        for parameter, mean, square, gradient in zip(parameters, means, squares, gradients):
            mean += (1 - MEAN_DECAY) * (gradient - mean)
            square += (1 - SQUARE_DECAY) * (gradient**2 - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-4)
    return parameters


def _gradients(parameters: list[Array], rows: Array, chances: Array) -> list[Array]:
    """Return the gradient of the summed cross-entropy in each layer's weights and biases."""
    hidden_weights, hidden_biases, output_weights, output_biases = parameters
    hidden = np.maximum(product(rows, hidden_weights, np.float32) + hidden_biases, 0)
    scores = product(hidden, output_weights, np.float32) + output_biases
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    errors = odds / odds.sum(axis=1, keepdims=True) - chances
    hidden_errors = product(errors, output_weights.T, np.float32) * (hidden > 0)
    return [
        product(rows.T, hidden_errors, np.float32),
        hidden_errors.sum(axis=0),
        product(hidden.T, errors, np.float32),
        errors.sum(axis=0),
    ]
