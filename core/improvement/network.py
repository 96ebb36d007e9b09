"""A neural network of one hidden layer, which learns given chances of classes.

scikit-learn's takes no chances as its targets, and multiplies through numpy (see `core/blas.py`).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from ..arrays import Array, product
from ..evaluation.learner import Check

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
#: The rows that pass the layers at once.
CHUNK = 2048


@dataclass(frozen=True)
class Network:
    """The weights and biases of the hidden layer of rectified units, and of the output layer."""

    hidden_weights: Array
    hidden_biases: Array
    weights: Array
    biases: Array

    @classmethod
    def fit(cls, rows: Array, chances: Array, seed: int, check: Check) -> Network:
        """Return the network with about the least cross-entropy to the `chances` of some rows."""
        centre = rows.mean(axis=0, dtype=float)
        spread = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0, dtype=float), np.inf)
        scaled = (rows - centre) / spread
        variances, axes = eigh(product(scaled.T, scaled) / len(scaled))
        axes *= np.sqrt((1 + WHITENING_FLOOR) / (variances + WHITENING_FLOOR))
        white = np.ascontiguousarray(product(scaled, axes), np.float32)
        learnt = _train(white, chances.astype(np.float32), seed, check)
        first, first_biases, second, second_biases = learnt
        weights = product(axes / spread[:, None], first)
        return cls(weights, first_biases - centre @ weights, second, second_biases)

    def scores(self, rows: Array) -> Array:
        """Return a row for each class with its log-odds against the best, at each of some rows.

        It sums in double precision, so that no class depends on a row's place in its batch.
        """
        scores = np.empty((len(self.biases), len(rows)), np.float32)
        for start in range(0, len(rows), CHUNK):
            hidden = product(rows[start : start + CHUNK], self.hidden_weights)
            # Clipping at minus the bias, and adding that later, saves a pass.
            np.maximum(hidden, -self.hidden_biases, out=hidden)
            part = product(hidden, self.weights).T
            part += (self.biases + self.hidden_biases @ self.weights)[:, None]
            scores[:, start : start + CHUNK] = part - part.max(axis=0)
        return scores


def _train(rows: Array, chances: Array, seed: int, check: Check) -> list[Array]:
    """Return both layers' weights and biases, by Adam (Kingma and Ba 2015) in single precision."""
    generator = np.random.default_rng(seed)
    start = (
        generator.normal(size=(rows.shape[1], HIDDEN_UNITS)) / np.sqrt(rows.shape[1]),
        np.zeros(HIDDEN_UNITS),
        np.zeros((HIDDEN_UNITS, chances.shape[1])),
        np.log(chances.mean(axis=0) + 1e-4),
    )
    parts = [np.asfortranarray(each, np.float32) for each in start]
    means = [np.zeros_like(part) for part in parts]
    squares = [np.zeros_like(part) for part in parts]
    for step in range(1, STEPS + 1):
        check()
        batch = generator.integers(len(rows), size=BATCH)
        gradients = _gradients(parts, rows[batch], chances[batch])
        rate = RATE * (1 - step / STEPS) * (1 - SQUARE_DECAY**step) ** 0.5 / (1 - MEAN_DECAY**step)
        for part, mean, square, gradient in zip(parts, means, squares, gradients):
            mean += (1 - MEAN_DECAY) * (gradient - mean)
            square += (1 - SQUARE_DECAY) * (gradient**2 - square)
            part -= rate * mean / (np.sqrt(square) + 1e-4)
    return parts


def _gradients(parts: list[Array], rows: Array, chances: Array) -> list[Array]:
    """Return the gradient of the summed cross-entropy in each layer's weights and biases."""
    first, first_biases, second, second_biases = parts
    hidden = np.maximum(product(rows, first, np.float32) + first_biases, 0)
    scores = product(hidden, second, np.float32) + second_biases
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    errors = odds / odds.sum(axis=1, keepdims=True) - chances
    inner = product(errors, second.T, np.float32) * (hidden > 0)
    return [
        product(rows.T, inner, np.float32),
        inner.sum(axis=0),
        product(hidden.T, errors, np.float32),
        errors.sum(axis=0),
    ]
