"""The kinds of built-in model. scikit-learn is imported only when one is built."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

import numpy as np

from ..language import tr
from ..samples.labels.values import Labels


class Kind(IntEnum):
    """A kind of built-in model. The numbers are those of the input MODEL."""

    EXTRA_TREES = 0
    RANDOM_FOREST = 1
    SVM = 2
    NEAREST_NEIGHBOURS = 3
    LINEAR = 4
    MAXIMUM_LIKELIHOOD = 5
    MINIMUM_DISTANCE = 6
    SPECTRAL_ANGLE = 7
    PLS = 8


FORESTS = (Kind.EXTRA_TREES, Kind.RANDOM_FOREST)


def kind_names() -> dict[Kind, tuple[str, str]]:
    """Return each kind's two translated names: for a list of choices, and within a sentence."""
    return {
        Kind.EXTRA_TREES: (tr("Extra trees"), tr("extra trees")),
        Kind.RANDOM_FOREST: (tr("Random forest"), tr("random forest")),
        Kind.SVM: (tr("Support vector machine"), tr("support vector machine")),
        Kind.NEAREST_NEIGHBOURS: (tr("Nearest neighbours"), tr("nearest neighbours")),
        Kind.LINEAR: (tr("Linear (LDA or ridge)"), tr("linear model")),
        Kind.MAXIMUM_LIKELIHOOD: (tr("Gaussian maximum likelihood"),) * 2,
        Kind.MINIMUM_DISTANCE: (tr("Minimum distance"), tr("minimum distance")),
        Kind.SPECTRAL_ANGLE: (tr("Spectral angle"), tr("spectral angle")),
        Kind.PLS: (tr("Partial least squares"), tr("partial least squares")),
    }


def default_estimator(kind: Kind, labels: Labels, seed: int, given: Mapping[str, Any]) -> Any:
    """Return a kind's unfitted scikit-learn estimator, or None if it cannot predict such labels.

    The `given` parameters only decide which defaults fit them. The caller sets them.
    """
    from sklearn import ensemble, linear_model, neighbors, svm

    from . import estimators

    # With nearly as many bands as samples, an unpenalised linear model fits the noise.
    shrinkage = {} if given.get("solver") == "svd" else {"solver": "lsqr", "shrinkage": "auto"}
    tuned_ridge = linear_model.RidgeCV(np.logspace(0, 4, 9))
    neighbour_count = min(5, len(labels.values))
    if labels.classes is None:
        return {
            Kind.EXTRA_TREES: ensemble.ExtraTreesRegressor(random_state=seed),
            Kind.RANDOM_FOREST: ensemble.RandomForestRegressor(random_state=seed),
            Kind.SVM: svm.SVR(C=3.0),
            Kind.NEAREST_NEIGHBOURS: neighbors.KNeighborsRegressor(neighbour_count),
            Kind.LINEAR: linear_model.Ridge(random_state=seed) if given else tuned_ridge,
            Kind.PLS: estimators.PartialLeastSquares(),
        }.get(kind)
    return {
        Kind.EXTRA_TREES: ensemble.ExtraTreesClassifier(random_state=seed),
        Kind.RANDOM_FOREST: ensemble.RandomForestClassifier(random_state=seed),
        Kind.SVM: svm.SVC(C=100.0, random_state=seed),
        Kind.NEAREST_NEIGHBOURS: neighbors.KNeighborsClassifier(neighbour_count),
        Kind.LINEAR: estimators.LinearDiscriminant(**shrinkage),
        Kind.MAXIMUM_LIKELIHOOD: estimators.MaximumLikelihood(),
        Kind.MINIMUM_DISTANCE: estimators.MinimumDistance(),
        Kind.SPECTRAL_ANGLE: estimators.SpectralAngle(),
        Kind.PLS: estimators.PartialLeastSquares(max(10, len(labels.classes))),
    }.get(kind)
