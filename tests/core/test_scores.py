"""Accuracy figures, against a published matrix and scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics

from geoholdout.core.evaluation import scores


def test_published_error_matrix():
    matrix = np.array([[85, 8, 2, 0], [10, 78, 5, 2], [3, 7, 60, 0], [2, 2, 3, 33]])
    figures, classes = scores.matrix_figures(matrix), scores.class_scores(matrix)
    found = figures["overall_accuracy"], figures["kappa"], classes.users[3], classes.producers[3]
    assert found == pytest.approx((0.853, 0.797, 0.825, 0.943), abs=5e-4)


def test_class_figures_equal_scikit_learn():
    truth, noise = np.random.default_rng(0).integers(0, 4, (2, 300))
    predicted = np.where(np.arange(300) % 3, truth, noise // 2)
    matrix = scores.error_matrix(truth, predicted, 4)
    assert np.array_equal(matrix, metrics.confusion_matrix(truth, predicted).T)
    assert scores.matrix_figures(matrix) == pytest.approx(
        {
            "overall_accuracy": metrics.accuracy_score(truth, predicted),
            "average_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "kappa": metrics.cohen_kappa_score(truth, predicted),
            "f1": metrics.f1_score(truth, predicted, average="macro"),
        }
    )


def test_number_figures_equal_scikit_learn():
    truth, noise = np.random.default_rng(0).normal(size=(2, 300))
    predicted = truth + noise - noise.mean() + 0.25
    assert scores.number_figures(truth, predicted) == pytest.approx(
        {
            "r2": metrics.r2_score(truth, predicted),
            "rmse": metrics.mean_squared_error(truth, predicted) ** 0.5,
            "mae": metrics.mean_absolute_error(truth, predicted),
            "bias": 0.25,
        }
    )
