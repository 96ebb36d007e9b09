"""Kernel ridge regression of numbers, or of class indicators, as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from ..arrays import Array, product
from ..samples.labels import Labels

#: It learns from at most so many samples.
MOST_SAMPLES = 10_000
#: The training samples that a pixel is compared with: the Nyström method.
LANDMARKS = 300
#: The sharpness of the Gaussian kernel over all standardised features, and the ridge penalty.
GAMMA = 0.3
PENALTY = 0.3
#: The least logarithm of a likeness, which single precision can still hold.
FURTHEST = -80
#: The rows that are compared with the landmarks at once.
CHUNK = 1024


@dataclass(frozen=True)
class KernelRidge:
    """A fitted model. A pixel's answer is the labels' `mean` plus its weighted likenesses."""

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

        alike = _likeness(scaled, landmarks).astype(float)
        system = product(alike.T, alike) + PENALTY * alike[:LANDMARKS]
        system += 1e-9 * np.trace(system) * np.eye(len(landmarks))
        weights = solve(system, product(alike.T, targets - mean), assume_a="pos")
        limits = None if labels.classes else np.array([targets.min(), targets.max()])
        return cls(centre, spread, landmarks, weights, mean, limits)

    def forecast(self, rows: Array) -> Array:
        """Return each row's forecast. Like trees, it stays within the labels that it has seen."""
        parts = np.array_split((rows - self.centre) / self.spread, len(rows) // CHUNK + 1)
        made = np.vstack([product(_likeness(part, self.landmarks), self.weights) for part in parts])
        made += self.mean
        if self.limits is not None:
            return np.column_stack([made.clip(*self.limits), np.zeros(len(made))])
        chances = made.clip(0)
        return chances / chances.sum(axis=1, keepdims=True)


def _likeness(rows: Array, landmarks: Array) -> Array:
    """Return the Gaussian kernel, in single precision, whose exponential is many times faster."""
    ours = np.column_stack([rows, (rows**2).sum(axis=1), np.ones(len(rows))])
    theirs = np.column_stack([2 * landmarks, -np.ones(len(landmarks)), -(landmarks**2).sum(axis=1)])
    closeness = product(ours, GAMMA / rows.shape[1] * theirs.T)
    closeness = closeness.clip(FURTHEST, out=closeness).astype(np.float32)
    return np.exp(closeness, out=closeness)
