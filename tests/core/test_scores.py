"""Accuracy figures, against a published matrix and scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics as theirs

from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.statistics import metrics

CLASSES = tuple("abcd")


def test_published_error_matrix():
    matrix = np.array([[85, 8, 2, 0], [10, 78, 5, 2], [3, 7, 60, 0], [2, 2, 3, 33]])
    mapped, truth = np.divmod(np.repeat(np.arange(16), matrix.ravel()), 4)
    labels, mapped = Labels(truth, CLASSES), mapped.astype(float)
    figures = metrics.figures(labels, mapped)
    classes = metrics.class_scores(metrics.totals(labels, mapped))
    found = figures["overall_accuracy"], figures["kappa"], classes.users[3], classes.producers[3]
    assert found == pytest.approx((0.853, 0.797, 0.825, 0.943), abs=5e-4)
    assert np.array_equal(metrics.error_matrix(labels, mapped), matrix)


def of_classes(truth, predicted):
    return {
        "overall_accuracy": theirs.accuracy_score(truth, predicted),
        "average_accuracy": theirs.balanced_accuracy_score(truth, predicted),
        "kappa": theirs.cohen_kappa_score(truth, predicted),
        "f1": theirs.f1_score(truth, predicted, average="macro"),
    }


def of_numbers(truth, predicted):
    return {
        "r2": theirs.r2_score(truth, predicted),
        "rmse": theirs.mean_squared_error(truth, predicted) ** 0.5,
        "mae": theirs.mean_absolute_error(truth, predicted),
        "bias": np.mean(predicted - truth),
    }


@pytest.mark.parametrize(("classes", "expected"), [(CLASSES, of_classes), (None, of_numbers)])
def test_figures_equal_scikit_learns_pooled_and_by_block(classes, expected):
    truth, noise = np.random.default_rng(0).integers(0, 4, (2, 300))
    predicted, block = np.where(np.arange(300) % 3, truth, noise // 2), np.arange(300) // 100
    labels = Labels(truth if classes else truth * 1.0, classes)
    assert metrics.figures(labels, predicted * 1.0) == pytest.approx(expected(truth, predicted))
    sums = metrics.totals(labels, predicted * 1.0, block)
    in_last = {metric.key: metric.formula(sums)[2] for metric in metrics.metrics_for(classes)}
    assert in_last == pytest.approx(expected(truth[200:], predicted[200:]))
