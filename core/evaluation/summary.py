"""The scores of one cross-validation, from its out-of-fold predictions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..samples.labels.values import Labels
from ..splits.account import assessable
from ..statistics import metrics
from .store import Predictions


@dataclass(frozen=True)
class Spread:
    """The mean and the standard deviation of some figures."""

    mean: float
    sd: float

    @classmethod
    def of(cls, values: Array) -> Spread:
        """Return the spread of the values that are not NaN. `sd` is NaN for fewer than two."""
        present = values[~np.isnan(values)]
        return cls(
            float(metrics.mean(present)), present.std(ddof=1) if len(present) > 1 else np.nan
        )


@dataclass(frozen=True)
class Summary:
    """The scores of one cross-validation.

    Each figure is pooled over a repeat's predictions, and has its spread over the repeats.
    """

    #: The chosen metric.
    score: Spread
    #: Every metric, by its key.
    figures: dict[str, Spread]
    #: The score of every fold of every repeat.
    fold_scores: Array
    fold_sd: float
    worst_fold: float
    #: The mean number of training samples in a fold.
    training_size: float
    repeats: int
    #: The error matrix. It and `classes` are None for numbers.
    matrix: Array | None
    classes: metrics.ClassScores | None
    #: Each class's producer's accuracy, over the repeats.
    by_class: list[Spread]


def summarise(
    labels: Labels, predictions: Predictions, metric: metrics.Metric, among: Array | None = None
) -> Summary:
    """Return the scores of some out-of-fold predictions.

    `among` flags the classes that count in means over classes, so that cross-validations which are
    compared can use the same ones.
    """
    values = predictions.values
    folds = predictions.every_fold
    tests = ((row, fold.test) for row, repeat in zip(values, predictions.folds) for fold in repeat)
    fold_scores = np.array([metric.of_fold(labels, *test) for test in tests])
    if np.isnan(metric.pooled(labels, values)):
        raise InputError(
            "The test samples all have one value, so they give no {metric}. Test more of the "
            "labels.",
            metric=metric.title,
        )
    figures = []
    for row in values:
        of_repeat = metrics.figures(labels, row, among)
        if metric.needs_grades:
            of_repeat = {**of_repeat, metric.key: metric.pooled(labels, row[None])}
        figures.append(of_repeat)
    spreads = {key: Spread.of(np.array([each[key] for each in figures])) for key in figures[0]}
    matrix = None
    classes = None
    by_class = []
    if labels.classes:
        matrix = metrics.error_matrix(labels, values)
        classes = metrics.class_scores(metrics.totals(labels, values), assessable(labels, folds))
        producers = [metrics.class_scores(metrics.totals(labels, row)).producers for row in values]
        by_class = [Spread.of(of_class) for of_class in np.transpose(producers)]
    return Summary(
        spreads[metric.key],
        spreads,
        fold_scores,
        Spread.of(fold_scores).sd,
        metric.sign * float(np.fmin.reduce(metric.sign * fold_scores)),
        float(np.mean([len(fold.train) for fold in folds])),
        len(values),
        matrix,
        classes,
        by_class,
    )
