"""The classifiers of remote sensing that scikit-learn lacks. Import this only where it is used."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.covariance import ledoit_wolf
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ..arrays import Array


class _ClassMeans(ClassifierMixin, BaseEstimator):
    """A classifier that compares each row with the mean of each class."""

    def fit(self, features: Array, labels: Array) -> Any:
        """Store the classes and their mean features, and return the estimator."""
        self.classes_ = np.unique(labels)
        self.means_ = np.array([features[labels == code].mean(axis=0) for code in self.classes_])
        return self

    def costs(self, features: Array) -> Array:
        """Return each row's cost of each class, shaped (rows, classes). The lowest wins."""
        raise NotImplementedError

    def predict(self, features: Array) -> Array:
        """Return the class with the lowest cost for each row."""
        return self.classes_[self.costs(features).argmin(axis=1)]

    def decision_function(self, features: Array) -> Array:
        """Return for each row how far the second of two classes leads."""
        return -np.diff(self.costs(features))[:, 0]


class LinearDiscriminant(LinearDiscriminantAnalysis):
    """scikit-learn's LDA, which here also takes a class with only one sample."""

    def fit(self, features: Array, labels: Array) -> LinearDiscriminant:
        """Fit, with a class's only sample given twice: shrinkage takes a covariance of each."""
        is_only_sample = np.bincount(labels)[labels] == 1
        rows = np.repeat(np.arange(len(labels)), np.where(is_only_sample, 2, 1))
        super().fit(features[rows], labels[rows])
        return self


class MinimumDistance(_ClassMeans):
    """The class whose mean is nearest, by any metric of `scipy.spatial.distance.cdist`."""

    def __init__(self, metric: str = "euclidean") -> None:
        self.metric = metric

    def costs(self, features: Array) -> Array:
        """Return the distance from each row to each class's mean."""
        return cdist(features, self.means_, self.metric)


class SpectralAngle(_ClassMeans):
    """The class whose mean spectrum makes the smallest angle, whatever the brightness."""

    def costs(self, features: Array) -> Array:
        """Return 1 minus the cosine of the angle to each class's mean, or 1 if there is none."""
        return np.nan_to_num(cdist(features, self.means_, "cosine"), nan=1.0)


class MaximumLikelihood(_ClassMeans):
    """A Gaussian per class, with equal priors.

    Each class's covariance borrows `pooling` samples per band from the covariance of all classes,
    which keeps it usable where a class has fewer samples than there are bands.
    """

    def __init__(self, pooling: float = 1.0) -> None:
        self.pooling = pooling

    def fit(self, features: Array, labels: Array) -> MaximumLikelihood:
        """Store each class's mean and the Cholesky root of its covariance, and return self."""
        super().fit(features, labels)
        codes = np.searchsorted(self.classes_, labels)
        residuals = features - self.means_[codes]
        pooled = ledoit_wolf(residuals, assume_centered=True)[0]
        borrowed = self.pooling * features.shape[1]
        floor = 1e-9 * np.eye(len(pooled))
        self.roots_ = []
        for code in range(len(self.classes_)):
            in_class = residuals[codes == code]
            covariance = (in_class.T @ in_class + borrowed * pooled) / max(
                len(in_class) - 1 + borrowed, 1
            )
            self.roots_.append(np.linalg.cholesky(covariance + floor))
        return self

    def costs(self, features: Array) -> Array:
        """Return the negative log-likelihood of each row in each class, up to a constant."""
        costs = [
            (solve_triangular(root, (features - mean).T, lower=True) ** 2).sum(axis=0) / 2
            + np.log(np.diag(root)).sum()
            for mean, root in zip(self.means_, self.roots_)
        ]
        return np.transpose(costs)


class PartialLeastSquares(BaseEstimator):
    """PLS regression, or PLS-DA on class indicators, with no more components than the data hold."""

    def __init__(self, n_components: int = 10) -> None:
        self.n_components = n_components

    def fit(self, features: Array, labels: Array) -> PartialLeastSquares:
        """Fit, and return the estimator. Labels of an integer type are taken for classes."""
        self.classes_: Any = None
        if labels.dtype.kind == "i":
            self.classes_ = np.unique(labels)
            labels = (labels[:, None] == self.classes_).astype(float)
        components = min(self.n_components, np.linalg.matrix_rank(features))
        self.regression_ = PLSRegression(components, scale=False, max_iter=5000, tol=1e-5)
        self.regression_.fit(features, labels)
        return self

    def predict(self, features: Array) -> Array:
        """Return each row's number, or the class with the highest indicator."""
        predicted = self.regression_.predict(features)
        return predicted.ravel() if self.classes_ is None else self.classes_[predicted.argmax(1)]

    def decision_function(self, features: Array) -> Array:
        """Return for each row how far the second of two classes leads."""
        return np.diff(self.regression_.predict(features))[:, 0]


def grades(estimator: Any, features: Array) -> Array:
    """Return for each row, from 0 to 1, how far a classifier leans to its second of two classes."""
    if hasattr(estimator, "decision_function"):  # Its probabilities may all round to 0 and 1.
        return 0.5 + np.arctan(estimator.decision_function(features)) / np.pi
    return estimator.predict_proba(features)[:, 1]
