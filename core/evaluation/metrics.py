"""Every score, as a formula of totals. So one formula serves a repeat, a fold and a redrawn block.

Predictions have a row per repeat and a column per sample, with NaN where there was no test. A
figure that the data cannot give is NaN here, and null in outputs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, crosstab
from ..language import tr
from ..samples.labels import Labels


@dataclass(frozen=True)
class Metric:
    """`formula` takes the result of `totals`. The first metric of each kind is the score."""

    key: str
    title: str
    for_classes: bool
    formula: Callable[[Array], Array]
    #: The lowest value of a score, whose highest is 1. None for an error in the label's unit.
    lowest: float | None
    is_class_mean: bool = False


RIGHT, MAPPED, REFERENCE = range(3)
COUNT, ERROR, ABSOLUTE, SQUARED, LABEL, LABEL_SQUARED = range(6)


def all_metrics() -> list[Metric]:
    return [
        Metric("overall_accuracy", tr("Overall accuracy"), True, _accuracy, 0),
        Metric("average_accuracy", tr("Average accuracy"), True, _class_mean("producers"), 0, True),
        Metric("kappa", tr("Kappa"), True, _kappa, -1),
        Metric("f1", tr("Mean F1"), True, _class_mean("f1"), 0, True),
        Metric("r2", "R²", False, _r2, -np.inf),
        Metric("rmse", "RMSE", False, lambda t: np.sqrt(ratio(t[SQUARED], t[COUNT])), None),
        Metric("mae", "MAE", False, lambda t: ratio(t[ABSOLUTE], t[COUNT]), None),
        Metric("bias", tr("Bias"), False, lambda t: ratio(t[ERROR], t[COUNT]), None),
    ]


def metrics_for(classes: object) -> list[Metric]:
    return [metric for metric in all_metrics() if metric.for_classes == bool(classes)]


def totals(labels: Labels, predicted: Array, unit: Array | None = None) -> Array:
    """Sums over all repeats: by class for classes, and by each sample's `unit` on a last axis."""
    if unit is None:
        return totals(labels, predicted, np.zeros(len(labels.values), int))[..., 0]
    predicted = np.atleast_2d(predicted)
    tested, units = ~np.isnan(predicted), int(unit.max()) + 1
    sample = np.nonzero(tested)[1]
    truth, made, unit = labels.values[sample], predicted[tested], unit[sample]
    if labels.classes is None:
        error, label = made - truth, truth - labels.values.mean()
        terms = (np.ones(len(error)), error, np.abs(error), error**2, label, label**2)
        return np.array([np.bincount(unit, term, units) for term in terms])
    pairs = (truth[made == truth], unit[made == truth]), (made.astype(int), unit), (truth, unit)
    return np.array([crosstab(kind, at, (len(labels.classes), units)) for kind, at in pairs], float)


def figures(labels: Labels, predicted: Array, among: Array | None = None) -> dict[str, float]:
    """Every metric of one repeat. Means over classes take only those `among` the chosen."""
    sums = totals(labels, predicted)
    chosen = sums if among is None else sums[:, among]
    metrics = metrics_for(labels.classes)
    return {
        each.key: float(each.formula(chosen if each.is_class_mean else sums)) for each in metrics
    }


def pooled_score(labels: Labels, predicted: Array) -> float:
    """Each repeat's score, averaged."""
    formula = metrics_for(labels.classes)[0].formula
    return float(mean(np.array([formula(totals(labels, row)) for row in predicted])))


def sample_loss(labels: Labels, predicted: Array) -> Array:
    """1 for a wrong class, or the squared error of a number."""
    error = predicted - labels.values
    return np.abs(np.sign(error)) if labels.classes else error**2


def sample_merit(labels: Labels, predicted: Array) -> Array:
    """Each prediction's part in the score, so that any set of them averages to its score.

    A fold is thus judged against the variance of all tested numbers. Against its own, a uniform
    fold would always look bad.
    """
    if labels.classes:
        return 1 - sample_loss(labels, predicted)
    variance = [[labels.values[~np.isnan(row)].var() or np.nan] for row in predicted]
    return 1 - sample_loss(labels, predicted) / variance


@dataclass(frozen=True)
class ClassScores:
    users: Array
    producers: Array
    f1: Array


def class_scores(sums: Array, assessable: Array | bool = True) -> ClassScores:
    right, mapped, reference = np.where(assessable & (sums[REFERENCE] > 0), sums, 0)
    return ClassScores(
        ratio(right, mapped), ratio(right, reference), ratio(2 * right, mapped + reference)
    )


def error_matrix(labels: Labels, predicted: Array) -> Array:
    """Rows are the map's classes, and columns the reference's. Repeats are summed."""
    tested, size = ~np.isnan(predicted), len(labels.classes or ())
    truth = labels.values[np.nonzero(tested)[-1]]
    return crosstab(predicted[tested].astype(int), truth, (size, size))


def mean(values: Array) -> Array:
    """Along the first axis, of the figures that exist."""
    return ratio(np.nansum(values, axis=0), np.sum(~np.isnan(values), axis=0))


def ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def _accuracy(sums: Array) -> Array:
    return ratio(sums[RIGHT].sum(axis=0), sums[REFERENCE].sum(axis=0))


def _class_mean(name: str) -> Callable[[Array], Array]:
    return lambda sums: mean(getattr(class_scores(sums), name))


def _kappa(sums: Array) -> Array:
    chance = ratio((sums[MAPPED] * sums[REFERENCE]).sum(axis=0), sums[REFERENCE].sum(axis=0) ** 2)
    return ratio(_accuracy(sums) - chance, 1 - chance)


def _r2(sums: Array) -> Array:
    spread = sums[LABEL_SQUARED] - ratio(sums[LABEL] ** 2, sums[COUNT])
    return 1 - ratio(sums[SQUARED], spread * (spread > 1e-12 * sums[LABEL_SQUARED]))
