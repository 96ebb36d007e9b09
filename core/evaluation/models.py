"""A built-in model with the user's settings, as a learner."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array, renumber
from ..dependencies import require_scikit_learn
from ..errors import InputError
from ..language import tr
from ..phrases import listed
from ..samples.labels import Labels
from .fit_plan import FitJob, SampleTable
from .forests import grow, stretch_for_trees, vote
from .model_kinds import FORESTS, Kind, default_estimator, kind_names

#: Settings that the evaluation itself controls.
RESERVED = frozenset({"n_jobs", "random_state", "verbose", "warm_start"})

Step = Callable[[Array], Array]


@dataclass(frozen=True)
class Model:
    """A kind of model, its scikit-learn parameters, and how many principal components it sees."""

    kind: Kind = Kind.EXTRA_TREES
    parameters: Mapping[str, Any] = field(default_factory=dict)
    components: int | None = None
    #: Where a forest is smaller than scikit-learn's: its trees, and those of a quick job.
    trees: int | None = None
    quick_trees: int | None = None

    @property
    def name(self) -> str:
        return kind_names()[self.kind][1]

    @property
    def quick_share(self) -> float:
        return self.quick_trees / self.trees if self.quick_trees and self.trees else 1

    def check(self, labels: Labels, feature_count: int) -> None:
        """Refuse, before any fit, what this model cannot do."""
        require_scikit_learn()
        estimator = default_estimator(self.kind, labels, 0, self.parameters)
        if estimator is None:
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
        known = set(estimator.get_params()) - RESERVED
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

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Callable[[], None]) -> Array:
        features, labels = table.features, table.labels.take(job.train)
        try:
            size = self.quick_trees if job.quick else self.trees
            steps = self.train(features[job.train], labels, job.seed, size, check_cancel)
            return self._answer(*steps, features[job.rows])
        except (ValueError, TypeError) as error:
            raise InputError(
                tr(
                    "The model '{model}' cannot be fitted to the {count:,} training samples of a "
                    "fold: {error}. Check MODEL_PARAMETERS, narrow the BUFFER, or choose another "
                    "MODEL.",
                    model=self.name,
                    count=len(job.train),
                    error=str(error).rstrip("."),
                )
            ) from error

    def fit(
        self, features: Array, labels: Labels, seed: int, check_cancel: Callable[[], None]
    ) -> Step:
        """A trained model, to be called with features."""
        prepare, fitted, decode = self.train(features, labels, seed, self.trees, check_cancel)
        fitted = list(fitted) if isinstance(fitted, Iterator) else fitted
        return lambda rows: self._answer(prepare, fitted, decode, rows)[-1]

    def train(
        self,
        features: Array,
        labels: Labels,
        seed: int,
        trees: int | None,
        check_cancel: Callable[[], None],
    ) -> tuple[Step, Any, Step]:
        """The way in, the estimator or else its trees as they grow, and the way out."""
        prepare, (targets, decode) = self._preparation(features), self._targets(labels)
        estimator = default_estimator(self.kind, labels, seed, self.parameters)
        estimator.set_params(**self.parameters, **({"n_estimators": trees} if trees else {}))
        if self.kind in FORESTS:
            return prepare, grow(estimator, prepare(features), targets, check_cancel), decode
        return prepare, estimator.fit(prepare(features), targets), decode

    def _answer(self, prepare: Step, fitted: Any, decode: Step, rows: Array) -> Array:
        if self.kind in FORESTS:
            return decode(vote(fitted, prepare(rows), self.quick_trees))
        return decode(fitted.predict(prepare(rows)))[None]

    def _preparation(self, features: Array) -> Step:
        """Scaling and PCA, fitted on these samples alone."""
        from sklearn.decomposition import PCA
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer, StandardScaler

        if self.kind in FORESTS and not self.components:
            return stretch_for_trees(features)
        if self.kind == Kind.SPECTRAL_ANGLE:
            return lambda rows: rows.astype(float)
        steps = [FunctionTransformer(np.asarray, kw_args={"dtype": float}), StandardScaler()]
        if self.components:
            steps.append(PCA(min(self.components, len(features)), svd_solver="full"))
        return make_pipeline(*steps).fit(features).transform

    def _targets(self, labels: Labels) -> tuple[Array, Step]:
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
