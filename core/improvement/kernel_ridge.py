"""Kernel ridge regression of numbers, or of class indicators, as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from ..arrays import Array, product
from ..samples.labels.values import Labels

#: It learns from at most so many samples.
MOST_SAMPLES = 10_000
#: The training samples that a pixel is compared with: the Nyström method.
LANDMARKS = 300
#: The sharpness of the Gaussian kernel over all standardised features.
GAMMA = 0.3
#: The ridge penalty.
PENALTY = 0.3
#: The least logarithm of a kernel value, which single precision can still hold.
FURTHEST = -80
#: The rows that are compared with the landmarks at once.
CHUNK = 1024


@dataclass(frozen=True)
class KernelRidge:
    """A fitted model: the labels' `mean`, plus a weighted sum of kernels at the `landmarks`."""

    #: Each feature's mean and standard deviation. A constant one has an infinite `spread`.
    centre: Array
    spread: Array
    landmarks: Array
    weights: Array
    mean: Array
    #: The lowest and the highest label. None for classes.
    limits: Array | None

    @classmethod
    def fit(cls, features: Array, labels: Labels, seed: int) -> KernelRidge:
        """Return the model of some features and their labels."""
        rows = np.random.default_rng(seed).permutation(len(features))[:MOST_SAMPLES]
        features = features[rows].astype(float)
        labels = labels.take(rows)
        centre = features.mean(axis=0)
        spread = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), np.inf)
        scaled = (features - centre) / spread
        landmarks = scaled[:LANDMARKS]
        targets = labels.columns()
        mean = targets.mean(axis=0)

        kernel = _likeness(scaled, landmarks).astype(float)
        # The normal equations. The kernel's first rows are those of the landmarks themselves.
        system = product(kernel.T, kernel) + PENALTY * kernel[:LANDMARKS]
        system += 1e-9 * np.trace(system) * np.eye(len(landmarks))
        weights = solve(system, product(kernel.T, targets - mean), assume_a="pos")
        limits = None if labels.classes else np.array([targets.min(), targets.max()])
        return cls(centre, spread, landmarks, weights, mean, limits)

    def forecast(self, rows: Array) -> Array:
        """Return for each row the chances of the classes, or a number and a variance of 0.

        Like trees, it stays within the range of the labels that it has seen.
        """
        parts = np.array_split((rows - self.centre) / self.spread, len(rows) // CHUNK + 1)
        predicted = np.vstack(
            [product(_likeness(part, self.landmarks), self.weights) for part in parts]
        )
        predicted += self.mean
        if self.limits is not None:
            return np.column_stack([predicted.clip(*self.limits), np.zeros(len(predicted))])
        chances = predicted.clip(0)
        return chances / chances.sum(axis=1, keepdims=True)


def _likeness(rows: Array, landmarks: Array) -> Array:
    """Return the Gaussian kernel, in single precision, whose exponential is many times faster."""
    # One product gives all negative squared distances, as 2 x.y - x.x - y.y.
    row_terms = np.column_stack([rows, (rows**2).sum(axis=1), np.ones(len(rows))])
    landmark_terms = np.column_stack(
        [2 * landmarks, -np.ones(len(landmarks)), -(landmarks**2).sum(axis=1)]
    )
    exponent = product(row_terms, GAMMA / rows.shape[1] * landmark_terms.T)
    exponent = exponent.clip(FURTHEST, out=exponent).astype(np.float32)
    return np.exp(exponent, out=exponent)
