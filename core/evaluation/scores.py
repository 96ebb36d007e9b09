"""Accuracy figures. A figure that the data cannot give is NaN here, and null in outputs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, crosstab


@dataclass(frozen=True)
class ClassScores:
    """One figure per class."""

    users: Array
    producers: Array
    f1: Array


def error_matrix(truth: Array, predicted: Array, classes: int) -> Array:
    """Rows are the map's classes, and columns the reference's."""
    return crosstab(predicted, truth, (classes, classes))


def class_scores(matrix: Array, assessable: Array | None = None) -> ClassScores:
    right, mapped, reference = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    shown = reference > 0 if assessable is None else assessable & (reference > 0)
    ratios = (
        _ratio(right, mapped),
        _ratio(right, reference),
        _ratio(2 * right, mapped + reference),
    )
    return ClassScores(*(np.where(shown, ratio, np.nan) for ratio in ratios))


def matrix_figures(matrix: Array, among: Array | None = None) -> dict[str, float]:
    """The two means are over the classes that have test samples, and are `among` those chosen."""
    shares = matrix / matrix.sum()
    overall, chance = np.trace(shares), shares.sum(axis=0) @ shares.sum(axis=1)
    classes = class_scores(matrix, among)
    return {
        "overall_accuracy": float(overall),
        "average_accuracy": mean(classes.producers),
        "kappa": float(_ratio(overall - chance, 1 - chance)),
        "f1": mean(classes.f1),
    }


def number_figures(truth: Array, predicted: Array) -> dict[str, float]:
    """Bias is predicted minus true."""
    error = predicted - truth
    return {
        "r2": float(1 - _ratio(np.mean(error**2), truth.var())),
        "rmse": float(np.sqrt(np.mean(error**2))),
        "mae": float(np.abs(error).mean()),
        "bias": float(error.mean()),
    }


def mean(values: Array) -> float:
    """The mean of the figures that exist."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def deviation(values: Array) -> float:
    """The sample standard deviation of the figures that exist."""
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if len(known) > 1 else np.nan


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)
