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
    def fit(self, features: Array, labels: Array) -> Any:
        self.classes_ = np.unique(labels)
        self.means_ = np.array([features[labels == code].mean(axis=0) for code in self.classes_])
        return self

    def costs(self, features: Array) -> Array:
        """A column for each class. The lowest wins."""
        raise NotImplementedError

    def predict(self, features: Array) -> Array:
        return self.classes_[self.costs(features).argmin(axis=1)]

    def decision_function(self, features: Array) -> Array:
        """How far the second of two classes leads."""
        return -np.diff(self.costs(features))[:, 0]


class LinearDiscriminant(LinearDiscriminantAnalysis):
    """A class's only sample is given twice, since shrinkage takes a covariance of each class."""

    def fit(self, features: Array, labels: Array) -> LinearDiscriminant:
        rows = np.repeat(np.arange(len(labels)), 1 + (np.bincount(labels)[labels] == 1))
        super().fit(features[rows], labels[rows])
        return self


class MinimumDistance(_ClassMeans):
    """The class whose mean is nearest, by any metric of `scipy.spatial.distance.cdist`."""

    def __init__(self, metric: str = "euclidean") -> None:
        self.metric = metric

    def costs(self, features: Array) -> Array:
        return cdist(features, self.means_, self.metric)


class SpectralAngle(_ClassMeans):
    """The class whose mean spectrum makes the smallest angle, whatever the brightness."""

    def costs(self, features: Array) -> Array:
        return np.nan_to_num(cdist(features, self.means_, "cosine"), nan=1.0)


class MaximumLikelihood(_ClassMeans):
    """A Gaussian per class, with equal priors.

    Each class's covariance borrows `pooling` samples per band from the covariance of all classes,
    which keeps it usable where a class has fewer samples than there are bands.
    """

    def __init__(self, pooling: float = 1.0) -> None:
        self.pooling = pooling

    def fit(self, features: Array, labels: Array) -> MaximumLikelihood:
        codes = np.searchsorted(super().fit(features, labels).classes_, labels)
        residuals = features - self.means_[codes]
        pooled = ledoit_wolf(residuals, assume_centered=True)[0]
        borrowed = self.pooling * features.shape[1]
        floor = 1e-9 * np.eye(len(pooled))
        self.roots_ = []
        for code in range(len(self.classes_)):
            own = residuals[codes == code]
            covariance = (own.T @ own + borrowed * pooled) / max(len(own) - 1 + borrowed, 1)
            self.roots_.append(np.linalg.cholesky(covariance + floor))
        return self

    def costs(self, features: Array) -> Array:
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
        self.classes_: Any = None
        if labels.dtype.kind == "i":
            self.classes_ = np.unique(labels)
            labels = (labels[:, None] == self.classes_).astype(float)
        components = min(self.n_components, np.linalg.matrix_rank(features))
        self.regression_ = PLSRegression(components, scale=False, max_iter=5000, tol=1e-5)
        self.regression_.fit(features, labels)
        return self

    def predict(self, features: Array) -> Array:
        predicted = self.regression_.predict(features)
        return predicted.ravel() if self.classes_ is None else self.classes_[predicted.argmax(1)]

    def decision_function(self, features: Array) -> Array:
        return np.diff(self.regression_.predict(features))[:, 0]


def grades(estimator: Any, features: Array) -> Array:
    """From 0 to 1: how far a fitted classifier leans to the second of its two classes."""
    if hasattr(estimator, "decision_function"):  # Its probabilities may all round to 0 and 1.
        return 0.5 + np.arctan(estimator.decision_function(features)) / np.pi
    return estimator.predict_proba(features)[:, 1]
