"""A built-in model with the user's settings, as a learner."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ..arrays import Array, product, renumber
from ..dependencies import require_scikit_learn
from ..errors import InputError
from ..language import tr
from ..phrases import listed
from ..progress import Progress
from ..samples.areas.noise import noise_fraction_axes, read_noise
from ..samples.labels.values import Labels
from .fitted import ClassDecoder, FittedEstimator, FittedForest, NumberDecoder, Step
from .forests import Stretch, add_votes, grow, outcome
from .learner import Check, Fit, FitJob, FittedModel, ImageBands, Learner, RunJobs
from .model_kinds import FORESTS, Kind, default_estimator, kind_names
from .sample_table import SampleTable
from .voting import Forest

#: Settings that the evaluation itself controls.
RESERVED = frozenset({"n_jobs", "random_state", "verbose", "warm_start"})

#: The trees that one job grows of a forest that is to be kept.
PART_TREES = 16


@dataclass(frozen=True)
class Model(Learner):
    """A kind of model, its scikit-learn parameters, and how many principal components it sees."""

    kind: Kind = Kind.EXTRA_TREES
    parameters: Mapping[str, Any] = field(default_factory=dict)
    components: int | None = None
    #: Whether the components are those of the minimum noise fraction (MNF), and not PCA's.
    mnf: bool = False
    #: The covariance of the image's noise, which MNF needs.
    noise: Array | None = field(default=None, compare=False)
    #: For a forest that grows in stages, its trees at each.
    sizes: tuple[int, ...] = ()
    graded: bool = False

    @property
    def name(self) -> str:
        """What to call it in a sentence."""
        return kind_names()[self.kind][1]

    @property
    def trees(self) -> int:
        """The number of trees of the whole forest."""
        return self.sizes[-1] if self.sizes else self.parameters.get("n_estimators", 100)

    def check(self, labels: Labels, feature_count: int) -> None:
        """Refuse, before any fit, what this model cannot do."""
        require_scikit_learn()
        estimator = default_estimator(self.kind, labels, 0, self.parameters)
        if estimator is None:
            raise InputError(
                "The model '{model}' only predicts classes, and the labels are numbers. Choose "
                "another MODEL, or set TASK to classes.",
                model=self.name,
            )
        if self.components and self.kind == Kind.SPECTRAL_ANGLE:
            raise InputError("The spectral angle needs the spectra as they are. Unset PCA.")
        if self.components and self.components > feature_count:
            raise InputError(
                "PCA asks for {components} components, but there are {feature_count} features. "
                "Ask for fewer, or unset it.",
                components=self.components,
                feature_count=feature_count,
            )
        if not isinstance(self.trees, int) or self.trees < 1:
            raise InputError("n_estimators must be a whole number from 1. Check MODEL_PARAMETERS.")
        settable = set(estimator.get_params()) - RESERVED
        unknown = sorted(set(self.parameters) - settable)
        if unknown:
            takes = listed(sorted(settable), 30) or tr("no parameters")
            raise InputError(
                "MODEL_PARAMETERS cannot set {names} for the model '{model}'. It takes {known}.",
                names=listed(unknown),
                model=self.name,
                known=takes,
            )

    def on_images(self, images: Sequence[ImageBands], window: int, progress: Progress) -> Model:
        """Return the model with the labelled image's noise, if its components are MNF's."""
        if not self.mnf:
            return self
        image, bands = images[0]
        if image is None or not self.components:
            raise InputError(
                "MNF needs the number of components as PCA, and a RASTER to measure the noise on."
            )
        numbers = [band.number for band in bands]
        _, noise = read_noise(image.open(), numbers, window, progress)
        return replace(self, noise=noise)

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Check) -> Fit:
        """Train, and predict the job's rows. A forest's trees are dropped once they have voted."""
        labels = table.labels.take(job.train)
        training_features = table.features[job.train]
        rows = job.so_far.rows
        stages_done = len(job.so_far.answers)
        try:
            if self.kind not in FORESTS:
                fitted = self.fit_rows(training_features, labels, job.seed, check_cancel)
                return Fit(rows, [fitted.predict(table.features[rows]).values])
            sizes = (0, *(self.sizes or [self.trees]))
            answers = [*job.so_far.answers]
            votes = job.so_far.votes
            up_to_stage = replace(self, sizes=self.sizes[: job.stage + 1])
            prepare, trees, decode = up_to_stage.train(
                training_features, labels, job.seed, check_cancel, sizes[stages_done]
            )
            features = prepare(table.features[rows])
            for grown, size in zip(sizes[stages_done:], sizes[stages_done + 1 : job.stage + 2]):
                votes = add_votes(votes, islice(trees, size - grown), features)
                answers.append(decode(votes[:, 1] / size if self.graded else outcome(votes, size)))
            kept_votes = votes.astype(np.float32 if labels.classes else float)
            can_grow_on = size < sizes[-1]
            return Fit(rows, answers, kept_votes if can_grow_on else 0.0)
        except (ValueError, TypeError) as error:
            raise InputError(
                "The model '{model}' cannot be fitted to the {count:,} training samples of a "
                "fold: {error}. Check MODEL_PARAMETERS, narrow the BUFFER, or choose another "
                "MODEL.",
                model=self.name,
                count=len(job.train),
                error=str(error).rstrip("."),
            ) from error

    def fit(self, table: SampleTable, train: Array, seed: int, run: RunJobs) -> FittedModel:
        """Return the model of some rows of the table. A forest grows in parts, side by side."""
        features = table.features[train]
        labels = table.labels.take(train)
        if self.kind not in FORESTS:
            return run([partial(self.fit_rows, features, labels, seed)])[0]
        return self.forest_in_parts(features, labels, seed, run)

    def fit_rows(self, features: Array, labels: Labels, seed: int, check: Check) -> FittedModel:
        """Return the model of some features and their labels, fitted on this thread."""
        if self.kind in FORESTS:
            return self.forest(features, labels, seed, check)
        return FittedEstimator(*self.train(features, labels, seed, check), self.graded)

    def forest(
        self, features: Array, labels: Labels, seed: int, check: Check, skip: int = 0
    ) -> FittedForest:
        """Return the fitted forest, without its first `skip` trees."""
        prepare, trees, decode = self.train(features, labels, seed, check, skip)
        class_count = len(labels.classes or ())
        return FittedForest(prepare, Forest.of(trees), decode, class_count, self.graded)

    def forest_in_parts(
        self, features: Array, labels: Labels, seed: int, run: RunJobs
    ) -> FittedForest:
        """Return the same forest as `forest`, through jobs that may run side by side."""
        jobs = []
        for start in range(0, self.trees, PART_TREES):
            part = replace(self, sizes=(min(start + PART_TREES, self.trees),))
            jobs.append(partial(part.forest, features, labels, seed, skip=start))
        first, *rest = run(jobs)
        return replace(first, trees=sum((part.trees for part in rest), first.trees))

    def train(
        self,
        features: Array,
        labels: Labels,
        seed: int,
        check_cancel: Check,
        skip: int = 0,
    ) -> tuple[Step, Any, Step]:
        """Return the feature transform, the fitted estimator, and the decoder of its answers.

        For a forest, the estimator is an iterator that grows its trees after the first `skip`.
        """
        prepare = self._preparation(features)
        targets, decode = self._targets(labels)
        estimator = default_estimator(self.kind, labels, seed, self.parameters)
        estimator = estimator.set_params(**self.parameters)
        if self.kind not in FORESTS:
            return prepare, estimator.fit(prepare(features), targets), decode
        estimator.set_params(n_estimators=self.trees)
        return prepare, grow(estimator, prepare(features), targets, check_cancel, skip), decode

    def _preparation(self, features: Array) -> Step:
        """Return the feature transform (scaling, components), fitted on these samples alone."""
        from sklearn.decomposition import PCA
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer, StandardScaler

        if self.kind in FORESTS and not self.components:
            return Stretch.of(features)
        if self.kind == Kind.SPECTRAL_ANGLE:
            return lambda rows: rows.astype(float)
        if self.components and self.noise is not None:
            centre = features.mean(axis=0, dtype=float)
            axes = noise_fraction_axes(features.astype(float), self.noise, self.components)
            return lambda rows: product(rows - centre, axes)
        steps = [FunctionTransformer(np.asarray, kw_args={"dtype": float}), StandardScaler()]
        if self.components:
            steps.append(PCA(min(self.components, len(features)), svd_solver="full"))
        return make_pipeline(*steps).fit(features).transform

    def _targets(self, labels: Labels) -> tuple[Array, Step]:
        """Return what the estimator learns, and the decoder of its answers.

        The targets depend neither on the classes' names nor on the numbers' unit.
        """
        values = labels.values
        if "priors" in self.parameters:  # They are given in the order of the names.
            return values, np.asarray
        if labels.classes is not None:  # A tied vote goes to the lowest code.
            codes = renumber(values)
            label_codes = values[np.unique(codes, return_index=True)[1]]
            return codes, ClassDecoder(label_codes, self.graded)
        # The SVM's margin and penalty are in the label's unit, and so are others' tolerances.
        centre = values.mean()
        spread = values.std() or 1.0
        if self.kind != Kind.SVM and spread > 1e-3:
            return values, NumberDecoder()
        return (values - centre) / spread, NumberDecoder(float(centre), float(spread))


def parse_parameters(text: str) -> dict[str, Any]:
    """Return the parameters in the text of MODEL_PARAMETERS, which is a JSON object or empty."""
    example = tr('Write a JSON object, such as {"n_estimators": 200}.')
    try:
        parameters = json.loads(text.strip() or "{}")
    except json.JSONDecodeError as error:
        raise InputError(
            "MODEL_PARAMETERS is not JSON: {error}. {example}", error=error, example=example
        ) from error
    if not isinstance(parameters, dict):
        raise InputError("MODEL_PARAMETERS is not a JSON object. {example}", example=example)
    return parameters
