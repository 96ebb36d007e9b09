"""The built-in models. scikit-learn is imported only when one is built."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array, renumber
from ..dependencies import require_scikit_learn
from ..errors import InputError
from ..language import tr
from ..phrases import listed
from ..samples.labels import Labels
from ..samples.samples import Samples
from ..splits.split import Fold
from .forests import grow, predict_once, stretch_for_trees

#: Settings that the evaluation itself controls.
RESERVED = frozenset({"n_jobs", "random_state", "verbose", "warm_start"})

#: With nearly as many bands as samples, an unpenalised linear model fits the noise.
SHRUNK = {"solver": "lsqr", "shrinkage": "auto"}
RIDGE_PENALTIES = np.logspace(0, 4, 9)


class Kind(IntEnum):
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
CLASSES_ONLY = (Kind.MAXIMUM_LIKELIHOOD, Kind.MINIMUM_DISTANCE, Kind.SPECTRAL_ANGLE)


@dataclass(frozen=True)
class Fitted:
    """A trained model. Call it with features to predict."""

    steps: list[Callable[[Array], Array]]
    estimator: Any
    decode: Callable[[Array], Array]

    def __call__(self, features: Array) -> Array:
        for step in self.steps:
            features = step(features)
        return self.decode(self.estimator.predict(features))


@dataclass(frozen=True)
class Model:
    """A kind of model, its scikit-learn parameters, and how many principal components it sees."""

    kind: Kind = Kind.EXTRA_TREES
    parameters: Mapping[str, Any] = field(default_factory=dict)
    components: int | None = None

    recorded = ("name",)

    @property
    def name(self) -> str:
        return {
            Kind.EXTRA_TREES: tr("extra trees"),
            Kind.RANDOM_FOREST: tr("random forest"),
            Kind.SVM: tr("support vector machine"),
            Kind.NEAREST_NEIGHBOURS: tr("nearest neighbours"),
            Kind.LINEAR: tr("linear model"),
            Kind.MAXIMUM_LIKELIHOOD: tr("Gaussian maximum likelihood"),
            Kind.MINIMUM_DISTANCE: tr("minimum distance"),
            Kind.SPECTRAL_ANGLE: tr("spectral angle"),
            Kind.PLS: tr("partial least squares"),
        }[self.kind]

    def check(self, labels: Labels, feature_count: int) -> None:
        """Refuse, before any fit, what this model cannot do."""
        require_scikit_learn()
        if labels.classes is None and self.kind in CLASSES_ONLY:
            raise InputError(
                tr(
                    "The model '{model}' only predicts classes, and the labels are numbers. Choose "
                    "another MODEL, or set TASK to classes.",
                    model=self.name,
                )
            )
        if self.components and self.kind == Kind.SPECTRAL_ANGLE:
            raise InputError(tr("The spectral angle needs the spectra as they are. Unset PCA."))
        if self.components and self.components > feature_count:
            raise InputError(
                tr(
                    "PCA asks for {components} components, but there are {feature_count} features. "
                    "Ask for fewer, or unset it.",
                    components=self.components,
                    feature_count=feature_count,
                )
            )
        known = set(self._estimator(labels, 0).get_params()) - RESERVED
        unknown = sorted(set(self.parameters) - known)
        if unknown:
            takes = listed(sorted(known), 30) or tr("no parameters")
            raise InputError(
                tr(
                    "MODEL_PARAMETERS cannot set {names} for the model '{model}'. "
                    "It takes {known}.",
                    names=listed(unknown),
                    model=self.name,
                    known=takes,
                )
            )

    def predict_fold(
        self, samples: Samples, fold: Fold, seed: int, check_cancel: Callable[[], None]
    ) -> Array:
        labels = samples.labels.take(fold.train)
        try:
            train, test = samples.features[fold.train], samples.features[fold.test]
            if self.kind not in FORESTS or self.components:
                return self.fit(train, labels, seed, check_cancel)(test)
            forest = self._estimator(labels, seed).set_params(**self.parameters)
            stretch, (targets, decode) = stretch_for_trees(train), self._targets(labels)
            train, test = stretch(train), stretch(test)
            return decode(predict_once(forest, train, targets, test, check_cancel))
        except (ValueError, TypeError) as error:
            raise InputError(
                tr(
                    "The model '{model}' cannot be fitted to the {count:,} training samples of "
                    "fold {fold}: {error}. Check MODEL_PARAMETERS, narrow the BUFFER, or choose "
                    "another MODEL.",
                    model=self.name,
                    count=len(fold.train),
                    fold=fold.number,
                    error=str(error).rstrip("."),
                )
            ) from error

    def fit(
        self, features: Array, labels: Labels, seed: int, check_cancel: Callable[[], None]
    ) -> Fitted:
        """Fit scaling, PCA and the model on these samples alone."""
        from sklearn.decomposition import PCA
        from sklearn.preprocessing import StandardScaler

        transformers = []
        if self.components or self.kind not in (*FORESTS, Kind.SPECTRAL_ANGLE):
            transformers.append(StandardScaler())
        if self.components:
            transformers.append(PCA(min(self.components, len(features)), svd_solver="full"))
        steps: list[Callable[[Array], Array]] = [partial(np.asarray, dtype=float)]
        if self.kind in FORESTS and not transformers:
            steps = [stretch_for_trees(features)]
        features = steps[0](features)
        for transformer in transformers:
            features = transformer.fit_transform(features)
            steps.append(transformer.transform)

        targets, decode = self._targets(labels)
        estimator = self._estimator(labels, seed).set_params(**self.parameters)
        if self.kind in FORESTS:
            list(grow(estimator, features, targets, check_cancel))
        else:
            estimator.fit(features, targets)
        return Fitted(steps, estimator, decode)

    def _targets(self, labels: Labels) -> tuple[Array, Callable[[Array], Array]]:
        """What the estimator learns, free of the classes' names and the numbers' unit, and back."""
        values = labels.values
        if "priors" in self.parameters:  # They are given in the order of the names.
            return values, np.asarray
        if labels.classes is not None:  # A tied vote goes to the lowest code.
            codes = renumber(values)
            return codes, values[np.unique(codes, return_index=True)[1]].take
        # The SVM's margin and penalty are in the label's unit, and so are others' tolerances.
        centre, spread = values.mean(), values.std() or 1.0
        if self.kind != Kind.SVM and spread > 1e-3:
            return values, np.asarray
        return (values - centre) / spread, lambda made: made * spread + centre

    def _estimator(self, labels: Labels, seed: int) -> Any:
        from sklearn import ensemble, linear_model, neighbors, svm

        from . import estimators

        near = min(5, len(labels.values))
        if labels.classes is None:
            return {
                Kind.EXTRA_TREES: ensemble.ExtraTreesRegressor(random_state=seed),
                Kind.RANDOM_FOREST: ensemble.RandomForestRegressor(random_state=seed),
                Kind.SVM: svm.SVR(C=3.0),
                Kind.NEAREST_NEIGHBOURS: neighbors.KNeighborsRegressor(near),
                Kind.LINEAR: linear_model.Ridge(random_state=seed)
                if self.parameters
                else linear_model.RidgeCV(RIDGE_PENALTIES),
                Kind.PLS: estimators.PartialLeastSquares(),
            }[self.kind]
        return {
            Kind.EXTRA_TREES: ensemble.ExtraTreesClassifier(random_state=seed),
            Kind.RANDOM_FOREST: ensemble.RandomForestClassifier(random_state=seed),
            Kind.SVM: svm.SVC(C=100.0, random_state=seed),
            Kind.NEAREST_NEIGHBOURS: neighbors.KNeighborsClassifier(near),
            Kind.LINEAR: estimators.LinearDiscriminant(
                **({} if self.parameters.get("solver") == "svd" else SHRUNK)
            ),
            Kind.MAXIMUM_LIKELIHOOD: estimators.MaximumLikelihood(),
            Kind.MINIMUM_DISTANCE: estimators.MinimumDistance(),
            Kind.SPECTRAL_ANGLE: estimators.SpectralAngle(),
            Kind.PLS: estimators.PartialLeastSquares(max(10, len(labels.classes))),
        }[self.kind]


def parse_parameters(text: str) -> dict[str, Any]:
    """MODEL_PARAMETERS, which is a JSON object or empty."""
    example = tr('Write a JSON object, such as {"n_estimators": 200}.')
    try:
        parameters = json.loads(text.strip() or "{}")
    except json.JSONDecodeError as error:
        raise InputError(
            tr("MODEL_PARAMETERS is not JSON: {error}. {example}", error=error, example=example)
        ) from error
    if not isinstance(parameters, dict):
        raise InputError(tr("MODEL_PARAMETERS is not a JSON object. {example}", example=example))
    return parameters
