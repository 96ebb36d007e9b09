"""Every score, as a formula of totals. So one formula serves a repeat, a fold and a redrawn block.

Predictions have a row per repeat and a column per sample, with NaN where there was no test. Of two
classes, a prediction may be a grade from 0 to 1, which rounds to its class. A figure that the data
cannot give is NaN here, and null in outputs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, crosstab, ratio
from ..errors import InputError
from ..language import tr
from ..samples.labels import Labels

RIGHT, MAPPED, REFERENCE = range(3)
COUNT, ERROR, ABSOLUTE, SQUARED, LABEL, LABEL_SQUARED = range(6)
#: The keys of the choices of METRIC. The first is automatic.
CHOICES = ("", "average_accuracy", "kappa", "f1", "auc", "rmse", "mae")
#: Grades are pooled into so many ranks where their totals are kept by block.
RANKS = 200


@dataclass(frozen=True)
class Metric:
    """`formula` takes the result of `totals`. The first metric of each kind is the usual one."""

    key: str
    title: str
    for_classes: bool
    formula: Callable[[Array], Array]
    #: The lowest value of a score, whose highest is 1. None for an error in the label's unit.
    lowest: float | None
    is_class_mean: bool = False
    #: What thresholds are shares of: for an error, that of a constant answer.
    scale: float = 1.0

    @property
    def sign(self) -> int:
        """1 if higher is better."""
        return -1 if self.lowest is None else 1

    @property
    def is_mean(self) -> bool:
        """Whether it follows from the mean `loss` alone."""
        return not self.for_classes or self.key == "overall_accuracy"

    @property
    def needs_grades(self) -> bool:
        return self.key == "auc"

    def totals(
        self,
        labels: Labels,
        predicted: Array,
        unit: Array | None = None,
        weights: Array | float = 1,
    ) -> Array:
        return totals(labels, predicted, unit, weights, by_rank=self.needs_grades)

    def pooled(self, labels: Labels, predicted: Array, weights: Array | float = 1) -> float:
        """Each repeat's score, averaged."""
        rows = [self.formula(self.totals(labels, row, None, weights)) for row in predicted]
        return float(mean(np.array(rows)))

    def of_fold(self, labels: Labels, row: Array, test: Array) -> float:
        """R² is against all tested numbers. Against its own, a uniform fold would look bad."""
        own = labels.take(test)
        if self.key != "r2":
            return self.pooled(own, row[None, test])
        return float(self.of_loss(self.loss(own, row[test]).mean(), _variance(labels, row)))

    def loss(self, labels: Labels, predicted: Array) -> Array:
        return sample_loss(labels, predicted) ** (0.5 if self.key == "mae" else 1)

    def of_loss(self, loss: Array | float, variance: float = 1.0) -> Array:
        """The score at a mean `loss`, and for classes the accuracy. R² takes their `variance`."""
        if self.lowest is None:
            return np.asarray(np.sqrt(loss) if self.key == "rmse" else loss)
        return np.asarray(1 - loss / (1 if self.for_classes else variance or np.nan))

    def to_loss(self, score: Array | float, variance: float = 1.0) -> Array:
        if self.lowest is None:
            return np.asarray(score) ** (2 if self.key == "rmse" else 1)
        return (1 - np.asarray(score)) * (1 if self.for_classes else variance)

    def text(self, value: float, places: int = 2) -> str:
        """With more or fewer `places`, as the scale is smaller or larger than 1."""
        places = max(places - int(np.floor(np.log10(self.scale))), 0)
        return f"{round(value, places) + 0.0:.{places}f}"


def all_metrics() -> dict[str, Metric]:
    every = [
        Metric("overall_accuracy", tr("Overall accuracy"), True, _accuracy, 0),
        Metric("average_accuracy", tr("Average accuracy"), True, _class_mean("producers"), 0, True),
        Metric("kappa", tr("Kappa"), True, _kappa, -1),
        Metric("f1", tr("Mean F1"), True, _class_mean("f1"), 0, True),
        Metric("auc", "AUC", True, _auc, 0),
        Metric("r2", "R²", False, _r2, -np.inf),
        Metric("rmse", "RMSE", False, lambda t: np.sqrt(ratio(t[SQUARED], t[COUNT])), None),
        Metric("mae", "MAE", False, lambda t: ratio(t[ABSOLUTE], t[COUNT]), None),
        Metric("bias", tr("Bias"), False, lambda t: ratio(t[ERROR], t[COUNT]), None),
    ]
    return {metric.key: metric for metric in every}


def metrics_for(classes: object) -> list[Metric]:
    """Those that need only the predicted labels."""
    every = all_metrics().values()
    return [each for each in every if each.for_classes == bool(classes) and not each.needs_grades]


def check_required(required: float | None, metric: Metric) -> None:
    """Refuse a required score that no map can have."""
    if (required or 0) > 1 and metric.sign > 0:
        raise InputError(
            "REQUIRED_SCORE is {required:g}, but scores run to 1. For 85 %, give 0.85.",
            required=required,
        )


def choose_metric(labels: Labels, key: str = "") -> Metric:
    metric = all_metrics()[key] if key else metrics_for(labels.classes)[0]
    if metric.for_classes != bool(labels.classes):
        raise InputError(
            "{metric} does not apply, since the labels are read as {kind}. Choose another METRIC, "
            "or set TASK.",
            metric=metric.title,
            kind=tr("classes") if labels.classes else tr("numbers"),
        )
    if metric.needs_grades and len(labels.classes or ()) != 2:
        raise InputError(
            "AUC ranks one class against another, and the labels have {count} classes. Choose "
            "another METRIC, or label one class against the rest.",
            count=len(labels.classes or ()),
        )
    if metric.lowest is not None:
        return metric
    constant = np.full((1, len(labels.values)), labels.values.mean())
    return replace(metric, scale=metric.pooled(labels, constant) or 1.0)


def totals(
    labels: Labels,
    predicted: Array,
    unit: Array | None = None,
    weights: Array | float = 1,
    by_rank: bool = False,
) -> Array:
    """Sums over all repeats: by class for classes, and by each sample's `unit` on a last axis."""
    predicted, whole = np.atleast_2d(predicted), unit is None
    unit = np.zeros(len(labels.values), int) if unit is None else unit
    tested, units = ~np.isnan(predicted), int(unit.max()) + 1
    sample, weight = np.nonzero(tested)[1], np.broadcast_to(weights, predicted.shape)[tested]
    truth, made, unit = labels.values[sample], predicted[tested], unit[sample]

    def by(code: Array, size: int, term: Array | float = 1) -> Array:
        return np.bincount(code * units + unit, weight * term, size * units).reshape(size, units)

    if by_rank:
        steps = np.unique(made if whole else np.sort(made)[:: len(made) // RANKS + 1])
        rank = np.searchsorted(steps, made, "right") - 1
        sums = [by(rank, len(steps), truth == code) for code in (0, 1)]
    elif labels.classes is None:
        error, label = made - truth, truth - labels.values.mean()
        terms = (1, error, np.abs(error), error**2, label, label**2)
        sums = [np.bincount(unit, weight * term, units) for term in terms]
    else:
        made, size = made.round().astype(np.int64), len(labels.classes)
        sums = [by(truth, size, made == truth), by(made, size), by(truth, size)]
    return np.array(sums, float)[..., 0] if whole else np.array(sums, float)


def figures(labels: Labels, predicted: Array, among: Array | None = None) -> dict[str, float]:
    """Every metric of one repeat. Means over classes take only those `among` the chosen."""
    sums = totals(labels, predicted)
    chosen = sums if among is None else sums[:, among]
    metrics = metrics_for(labels.classes)
    return {
        each.key: float(each.formula(chosen if each.is_class_mean else sums)) for each in metrics
    }


def pooled_score(labels: Labels, predicted: Array) -> float:
    """In the usual metric."""
    return choose_metric(labels).pooled(labels, predicted)


def sample_loss(labels: Labels, predicted: Array) -> Array:
    """1 for a wrong class, or the squared error of a number."""
    if labels.classes:
        return np.abs(np.sign(np.round(predicted) - labels.values))
    return (predicted - labels.values) ** 2


def sample_merit(labels: Labels, predicted: Array) -> Array:
    """Each prediction's part in the usual score, so that any set of them averages to its score."""
    variance = 1 if labels.classes else [[_variance(labels, row)] for row in predicted]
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
    return crosstab(predicted[tested].round().astype(np.int64), truth, (size, size))


def mean(values: Array) -> Array:
    """Along the first axis, of the figures that exist."""
    return ratio(np.nansum(values, axis=0), np.sum(~np.isnan(values), axis=0))


def _variance(labels: Labels, row: Array) -> float:
    return float(labels.values[~np.isnan(row)].var() or np.nan)


def _auc(sums: Array) -> Array:
    """The chance that a sample of the second class is ranked above one of the first."""
    above = (sums[1] * (sums[0].cumsum(axis=0) - sums[0] / 2)).sum(axis=0)
    return ratio(above, sums[0].sum(axis=0) * sums[1].sum(axis=0))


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
