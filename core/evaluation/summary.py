"""The scores of one protocol, from its out-of-fold predictions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..language import tr
from ..samples.labels import Labels
from ..splits.account import assessable
from . import scores
from .predictions import Predictions


@dataclass(frozen=True)
class Spread:
    """A figure's mean over the repeats, and its standard deviation between them."""

    mean: float
    sd: float

    @classmethod
    def of(cls, values: Array) -> Spread:
        return cls(scores.mean(values), scores.deviation(values))


@dataclass(frozen=True)
class Summary:
    """Figures are pooled over a repeat's predictions. `score` is overall accuracy, or R²."""

    score: Spread
    figures: dict[str, Spread]
    #: Every fold of every repeat.
    fold_scores: Array
    fold_sd: float
    worst_fold: float
    training_size: float
    repeats: int
    #: Summed over the repeats.
    matrix: Array | None = None
    classes: scores.ClassScores | None = None


def summarise(labels: Labels, predictions: Predictions, among: Array | None = None) -> Summary:
    """Protocols that are set side by side take their means `among` the same classes."""
    truth = labels.values
    folds = [fold for repeat in predictions.folds for fold in repeat]
    merit = sample_merit(labels, predictions.values)
    fold_scores = np.array(
        [row[fold.test].mean() for row, repeat in zip(merit, predictions.folds) for fold in repeat]
    )
    if np.isnan(fold_scores).all():
        raise InputError(
            tr("The test samples all have one value, so they give no R². Test more of the labels.")
        )
    pairs = [(truth[~np.isnan(row)], row[~np.isnan(row)]) for row in predictions.values]
    matrix, classes = None, None
    if labels.classes is None:
        figures = [scores.number_figures(*pair) for pair in pairs]
    else:
        count = len(labels.classes)
        shown = assessable(labels, folds)
        matrices = [scores.error_matrix(true, made.astype(int), count) for true, made in pairs]
        figures = [scores.matrix_figures(each, among) for each in matrices]
        matrix = np.sum(matrices, axis=0)
        classes = scores.class_scores(matrix, shown)
    spreads = {name: Spread.of(np.array([each[name] for each in figures])) for name in figures[0]}
    return Summary(
        spreads["r2" if labels.classes is None else "overall_accuracy"],
        spreads,
        fold_scores,
        scores.deviation(fold_scores),
        float(np.nanmin(fold_scores)),
        float(np.mean([len(fold.train) for fold in folds])),
        len(predictions.folds),
        matrix,
        classes,
    )


def sample_merit(labels: Labels, predicted: Array) -> Array:
    """Each prediction's part in the score, so that any set of them averages to its score.

    For numbers it is 1 - squared error / variance of all tested labels. A fold is thus judged
    against the spread of the whole data; against its own, a uniform fold would always look bad.
    """
    untested = np.isnan(predicted)
    if labels.classes is not None:
        return np.where(untested, np.nan, predicted == labels.values)
    variance = np.array([[labels.values[~row].var() or np.nan] for row in untested])
    return 1 - (predicted - labels.values) ** 2 / variance


def pooled_score(labels: Labels, predicted: Array) -> float:
    """Overall accuracy or R² of (repeats, samples) predictions, averaged over the repeats."""
    return scores.mean(np.array([scores.mean(row) for row in sample_merit(labels, predicted)]))


def mean_over_repeats(values: Array) -> Array:
    """Each sample's mean over the repeats that tested it."""
    return np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)
