"""The metrics of classification and regression, each as a formula of summed terms, its `totals`.

Totals add up, so one formula scores a repeat of a cross-validation, a fold, or resampled blocks.

Predictions have a row per repeat and a column per sample, with NaN where there was no test. Of two
classes, a prediction may be a "grade" from 0 to 1, such as a probability, which rounds to its
class. A figure that the data cannot give is NaN here, and null in outputs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, crosstab, ratio
from ..errors import InputError
from ..language import tr
from ..samples.labels.values import Labels

#: The rows of `totals` for classes: each class's samples that are right, mapped as it, and of it.
RIGHT = 0
MAPPED = 1
REFERENCE = 2
#: The rows for numbers: the count, and the sums of the errors and of the centred labels.
COUNT = 0
ERROR = 1
ABSOLUTE = 2
SQUARED = 3
LABEL = 4
LABEL_SQUARED = 5
#: The keys of the choices of METRIC. The first is automatic.
CHOICES = ("", "average_accuracy", "kappa", "f1", "auc", "rmse", "mae")
#: Grades are pooled into so many ranks where their totals are kept by block.
RANKS = 200


@dataclass(frozen=True)
class Metric:
    """A way to score predictions: a score for which 1 is best, or an error for which 0 is."""

    key: str
    title: str
    for_classes: bool
    #: From the result of `totals` to the metric's value.
    formula: Callable[[Array], Array]
    #: The lowest value of a score, whose highest is 1. None for an error in the label's unit.
    lowest: float | None
    #: Whether it is the mean of a figure for each class.
    is_class_mean: bool = False
    #: What thresholds are shares of: for an error, that of a constant answer.
    scale: float = 1.0

    @property
    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        return -1 if self.lowest is None else 1

    @property
    def is_mean(self) -> bool:
        """Whether it follows from the mean `loss` alone."""
        return not self.for_classes or self.key == "overall_accuracy"

    @property
    def needs_grades(self) -> bool:
        """Whether it needs graded predictions, and not only their classes."""
        return self.key == "auc"

    def totals(
        self,
        labels: Labels,
        predicted: Array,
        unit: Array | None = None,
        weights: Array | float = 1,
    ) -> Array:
        """Return the sums that `formula` takes; see the function `totals`."""
        return totals(labels, predicted, unit, weights, by_rank=self.needs_grades)

    def pooled(self, labels: Labels, predicted: Array, weights: Array | float = 1) -> float:
        """Return the mean over the repeats of each one's score, with all its folds pooled."""
        rows = [self.formula(self.totals(labels, row, None, weights)) for row in predicted]
        return float(mean(np.array(rows)))

    def of_fold(self, labels: Labels, row: Array, test: Array) -> float:
        """Return the score of one fold: the samples `test` in one repeat's `row` of predictions.

        R² is against the variance of all tested labels. By its own, a uniform fold would look bad.
        """
        fold_labels = labels.take(test)
        if self.key != "r2":
            return self.pooled(fold_labels, row[None, test])
        mean_loss = self.loss(fold_labels, row[test]).mean()
        return float(self.of_loss(mean_loss, _variance(labels, row)))

    def loss(self, labels: Labels, predicted: Array) -> Array:
        """Return each prediction's loss: 0 or 1 for a class, else its squared or absolute error.

        It is the absolute error for MAE alone.
        """
        return sample_loss(labels, predicted) ** (0.5 if self.key == "mae" else 1)

    def of_loss(self, loss: Array | float, variance: float = 1.0) -> Array:
        """Return the score at a mean `loss`; for classes, the overall accuracy.

        R² needs the labels' `variance`.
        """
        if self.lowest is None:
            return np.asarray(np.sqrt(loss) if self.key == "rmse" else loss)
        return np.asarray(1 - loss / (1 if self.for_classes else variance or np.nan))

    def to_loss(self, score: Array | float, variance: float = 1.0) -> Array:
        """Return the mean loss at a score: the inverse of `of_loss`."""
        if self.lowest is None:
            return np.asarray(score) ** (2 if self.key == "rmse" else 1)
        return (1 - np.asarray(score)) * (1 if self.for_classes else variance)

    def text(self, value: float, places: int = 2) -> str:
        """Return a value as text, with more decimal `places` at a small `scale`, or fewer."""
        places = max(places - int(np.floor(np.log10(self.scale))), 0)
        rounded = round(value, places) + 0.0  # Turns -0.0 into 0.0.
        return f"{rounded:.{places}f}"


def all_metrics() -> dict[str, Metric]:
    """Return every metric by its key. The first for classes, and for numbers, is the default."""
    metrics = [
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
    return {metric.key: metric for metric in metrics}


def metrics_for(classes: object) -> list[Metric]:
    """Return the metrics for classes if there are `classes`, else for numbers; without AUC."""
    return [
        metric
        for metric in all_metrics().values()
        if metric.for_classes == bool(classes) and not metric.needs_grades
    ]


def check_required(required: float | None, metric: Metric) -> None:
    """Refuse a required score that no map can have."""
    if (required or 0) > 1 and metric.sign > 0:
        raise InputError(
            "REQUIRED_SCORE is {required:g}, but scores run to 1. For 85 %, give 0.85.",
            required=required,
        )


def choose_metric(labels: Labels, key: str = "") -> Metric:
    """Return the metric of this `key`, or the labels' default. Refuse one that does not suit them.

    An error gets as its `scale` that of always predicting the labels' mean.
    """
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
    """Return the weighted sums, over all samples and repeats, from which metrics are computed.

    The shape is (3, classes) for classes and (6,) for numbers; see `RIGHT` and `COUNT`. With
    `by_rank` it is (2, ranks): the samples of each class at each rank of the grades. With `unit`,
    a number such as each sample's block, there is a last axis that has the sums of each.
    """
    predicted = np.atleast_2d(predicted)
    is_pooled = unit is None
    unit = np.zeros(len(labels.values), int) if unit is None else unit
    tested = ~np.isnan(predicted)
    units = int(unit.max()) + 1
    sample = np.nonzero(tested)[1]
    weight = np.broadcast_to(weights, predicted.shape)[tested]
    truth = labels.values[sample]
    prediction = predicted[tested]
    unit = unit[sample]

    def sum_by(code: Array, size: int, term: Array | float = 1) -> Array:
        return np.bincount(code * units + unit, weight * term, size * units).reshape(size, units)

    if by_rank:
        stride = len(prediction) // RANKS + 1
        thresholds = np.unique(prediction if is_pooled else np.sort(prediction)[::stride])
        rank = np.searchsorted(thresholds, prediction, "right") - 1
        sums = [sum_by(rank, len(thresholds), truth == code) for code in (0, 1)]
    elif labels.classes is None:
        error = prediction - truth
        label = truth - labels.values.mean()
        terms = (1, error, np.abs(error), error**2, label, label**2)
        sums = [np.bincount(unit, weight * term, units) for term in terms]
    else:
        prediction = prediction.round().astype(np.int64)
        size = len(labels.classes)
        sums = [
            sum_by(truth, size, prediction == truth),
            sum_by(prediction, size),
            sum_by(truth, size),
        ]
    return np.array(sums, float)[..., 0] if is_pooled else np.array(sums, float)


def figures(labels: Labels, predicted: Array, among: Array | None = None) -> dict[str, float]:
    """Return every metric of one repeat, by key. Means over classes take only those `among`."""
    sums = totals(labels, predicted)
    chosen = sums if among is None else sums[:, among]
    metrics = metrics_for(labels.classes)
    return {
        metric.key: float(metric.formula(chosen if metric.is_class_mean else sums))
        for metric in metrics
    }


def pooled_score(labels: Labels, predicted: Array) -> float:
    """Return overall accuracy for classes or R² for numbers, averaged over the repeats."""
    return choose_metric(labels).pooled(labels, predicted)


def sample_loss(labels: Labels, predicted: Array) -> Array:
    """Return each prediction's loss: 1 for a wrong class, or the squared error of a number."""
    if labels.classes:
        return np.abs(np.sign(np.round(predicted) - labels.values))
    return (predicted - labels.values) ** 2


def sample_scores(labels: Labels, predicted: Array) -> Array:
    """Return each prediction's own score: values whose mean is the overall accuracy or R²."""
    variance = 1 if labels.classes else [[_variance(labels, row)] for row in predicted]
    return 1 - sample_loss(labels, predicted) / variance


@dataclass(frozen=True)
class ClassScores:
    """Each class's user's accuracy (precision), producer's accuracy (recall) and F1."""

    users: Array
    producers: Array
    f1: Array


def class_scores(sums: Array, assessable: Array | bool = True) -> ClassScores:
    """Return each class's scores from `totals`; NaN if it has no tests or is not `assessable`."""
    right, mapped, reference = np.where(assessable & (sums[REFERENCE] > 0), sums, 0)
    return ClassScores(
        ratio(right, mapped), ratio(right, reference), ratio(2 * right, mapped + reference)
    )


def error_matrix(labels: Labels, predicted: Array) -> Array:
    """Return the counts of all repeats, with the map's classes as rows and the true as columns."""
    tested = ~np.isnan(predicted)
    size = len(labels.classes or ())
    truth = labels.values[np.nonzero(tested)[-1]]
    return crosstab(predicted[tested].round().astype(np.int64), truth, (size, size))


def mean(values: Array) -> Array:
    """Return the mean along the first axis, as `np.nanmean` does, but with no warning."""
    return ratio(np.nansum(values, axis=0), np.sum(~np.isnan(values), axis=0))


def _variance(labels: Labels, row: Array) -> float:
    """Return the variance of the labels that one repeat tests, or NaN if it is 0."""
    return float(labels.values[~np.isnan(row)].var() or np.nan)


def _auc(sums: Array) -> Array:
    """Return the chance that a sample of the second class is ranked above one of the first."""
    negatives = sums[0]
    positives = sums[1]
    negatives_below = negatives.cumsum(axis=0) - negatives / 2  # Ties count half.
    right_pairs = (positives * negatives_below).sum(axis=0)
    return ratio(right_pairs, negatives.sum(axis=0) * positives.sum(axis=0))


def _accuracy(sums: Array) -> Array:
    return ratio(sums[RIGHT].sum(axis=0), sums[REFERENCE].sum(axis=0))


def _class_mean(name: str) -> Callable[[Array], Array]:
    """Return the formula for the mean over classes of one field of `ClassScores`."""
    return lambda sums: mean(getattr(class_scores(sums), name))


def _kappa(sums: Array) -> Array:
    chance = ratio((sums[MAPPED] * sums[REFERENCE]).sum(axis=0), sums[REFERENCE].sum(axis=0) ** 2)
    return ratio(_accuracy(sums) - chance, 1 - chance)


def _r2(sums: Array) -> Array:
    total_squares = sums[LABEL_SQUARED] - ratio(sums[LABEL] ** 2, sums[COUNT])
    labels_vary = total_squares > 1e-12 * sums[LABEL_SQUARED]  # By more than rounding.
    return 1 - ratio(sums[SQUARED], np.where(labels_vary, total_squares, 0))
