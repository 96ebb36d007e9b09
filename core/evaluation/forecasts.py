"""Forecasts: predictions with their uncertainty.

A forecast has a row for each pixel: the chance of each class, or else a number and its variance.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..samples.labels.values import Labels
from .learner import Predicted


def forecast_width(labels: Labels) -> int:
    """Return how many columns a forecast of these labels has."""
    return len(labels.classes or ()) or 2


def blend(
    forecasts: Sequence[Array] | Array, weights: Sequence[float] | Array, of_classes: bool
) -> Array:
    """Return the weighted mean of several models' forecasts.

    For numbers, the models' disagreement adds to the variance, as in any mixture.
    """
    mean = np.average(forecasts, axis=0, weights=weights)
    if not of_classes:
        squared_deviations = [(forecast[..., 0] - mean[..., 0]) ** 2 for forecast in forecasts]
        mean[..., 1] += np.average(squared_deviations, axis=0, weights=weights)
    return mean


def predicted_from(forecast: Array, of_classes: bool, graded: bool = False) -> Predicted:
    """Return a forecast's labels, each with the chance of another class or with its variance.

    A `graded` label is the chance of the second class.
    """
    if not of_classes:
        return Predicted(forecast[..., 0], forecast[..., 1])
    values = forecast[..., 1] if graded else forecast.argmax(axis=-1)
    values = np.where(np.isnan(forecast[..., 0]), np.nan, values)
    return Predicted(values, 1 - forecast.max(axis=-1))


def residuals(forecast: Array, labels: Labels) -> Array:
    """Return the residuals, whose sum of squares is the Brier score or the squared error."""
    truth = labels.columns()
    return forecast[..., : truth.shape[1]] - truth
