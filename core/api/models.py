"""A caller's scikit-learn estimator as a model, and what it reads of each row of the table."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..evaluation.learner import Fit, FitJob, ForeignModel, Predicted, RunJobs
from ..evaluation.sample_table import SampleTable
from ..progress import Progress
from ..samples.labels.task import Task
from ..samples.rasters.raster import Raster
from ..samples.samples import Band, Samples
from .fit_params import FitParams
from .images import Images
from .tables import unmasked
from .tuning import CallersRows, Tuning
from .vocabulary import WITH_ESTIMATOR, python_words

#: Patches are cut and predicted in batches of so many.
BATCH = 2000


@dataclass(frozen=True)
class Rows:
    """Gives the caller's own data for some rows of the table, with one part for each lot."""

    #: Pairs of the caller's X and the rows of it that the table holds, in the table's order.
    lots: Sequence[tuple[Any, Array]]

    def __call__(self, table: SampleTable, rows: Array) -> list[Any]:
        from sklearn.utils import _safe_indexing

        starts = np.cumsum([0, *(len(own) for _, own in self.lots)])
        parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        return [
            _safe_indexing(data, own[part - start])
            for (data, own), part, start in zip(self.lots, parts, starts)
            if len(part)
        ]


@dataclass(frozen=True)
class Patches:
    """Gives the patches around some rows of the table, as (rows, side, side, bands) in batches.

    They are cut from the image or the target's, which are mirrored at their edges. A patch's cells
    without data take the value of its central pixel.
    """

    images: Sequence[Array]
    side: int

    def __call__(self, table: SampleTable, rows: Array) -> Iterator[Array]:
        return self.at(table.places[rows])

    def at(self, all_places: Array) -> Iterator[Array]:
        """Yield the patches at some places, each an image's number, a row and a column."""
        steps = np.arange(self.side) - self.side // 2
        for places in np.array_split(all_places, len(all_places) // BATCH + 1):
            shape = (len(places), self.side, self.side, self.images[0].shape[2])
            patches = np.empty(shape, np.float32)
            for number, image in enumerate(self.images):
                own = places[:, 0] == number
                last = np.array(image.shape[:2])[:, None] - 1
                at = last - np.abs(last - np.abs(places[own, 1:, None] + steps))
                cut = image[at[:, 0, :, None], at[:, 1, None, :]]
                patches[own] = np.ma.filled(cut.astype(np.float32), np.nan)
            yield unmasked(np.ma.masked_invalid(patches))


def features_of(table: SampleTable, rows: Array) -> list[Array]:
    """Return the features that were read from the image."""
    return [table.features[rows]]


@dataclass(frozen=True)
class Trained:
    """A fitted clone of the caller's estimator, and the encoder whose output it reads, if any."""

    estimator: Any
    encoder: Any = None

    def predict(self, X: Any, graded: bool) -> Array:
        """Return a label for each row, or if `graded` its grade between two classes."""
        from ..evaluation.estimators import grades

        features = X if self.encoder is None else self.encoder.transform(X)
        if graded:
            return grades(self.estimator, features)
        return np.ravel(self.estimator.predict(features))


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy, with the seed wherever it has no `random_state` of its own."""
    from sklearn.base import clone

    made = clone(estimator)
    settings = made.get_params()
    unseeded = [
        name for name in settings if name.endswith("random_state") and settings[name] is None
    ]
    made.set_params(**dict.fromkeys(unseeded, seed))
    return made


def stacked(parts: Sequence[Any]) -> Any:
    """Return the parts of an estimator's input as one. A single one keeps its type."""
    return parts[0] if len(parts) == 1 else np.vstack(parts)


@dataclass(frozen=True)
class CallersModel(ForeignModel):
    """A scikit-learn estimator, fitted as `cross_val_score` would fit it."""

    estimator: Any = None
    #: Gives what the estimator reads of some rows, in parts.
    inputs: Callable[[SampleTable, Array], Any] = field(default=features_of)
    #: `unique(y)`, or None for numbers.
    classes: Array | None = None
    tuning: Tuning | None = None
    params: FitParams | None = None
    #: The caller's `sklearn.get_config()`, which other threads and processes do not inherit.
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: Gives the fitted encoder that comes before the estimator, if there is one. It takes this
    #: model, the table, the rows that train and those that are predicted, and a seed.
    encoder_for: Callable[[CallersModel, SampleTable, Array, Array, int], Any] | None = None

    def with_context(self, table: SampleTable, progress: Progress) -> SampleTable:
        """Return the table with what leads from each row to the caller's own patch or row."""
        if isinstance(self.inputs, Patches):
            return replace(table, context=table.places)
        if isinstance(self.inputs, Rows):
            return replace(table, context=np.arange(len(table.features))[:, None])
        return table

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Callable[[], None]) -> Fit:
        """Fit a clone to the job's training set, and predict the job's rows."""
        rows = job.so_far.rows
        fitted = self._fit(table, job.train, rows, job.seed)
        return Fit(rows, [self.answers(fitted, self.inputs(table, rows), job.train)])

    def fit(self, table: SampleTable, train: Array, seed: int, run: RunJobs) -> FittedCallersModel:
        """Return a clone that is fitted to some rows of the table."""
        return FittedCallersModel(self, self._fit(table, train, train[:0], seed), table, train)

    def answers(self, fitted: Trained, parts: Iterable[Any], train: Array) -> Array:
        """Return what a fitted clone predicts for the parts of its input, as the table's labels."""
        from sklearn import config_context

        with config_context(**self.settings):
            answers = [fitted.predict(part, self.graded) for part in self._as_read(parts, train)]
        made = np.concatenate(answers)
        if self.classes is None or self.graded:
            return made
        order = np.argsort(self.classes)
        return order[np.searchsorted(self.classes[order], made)]

    def trained_on(self, table: SampleTable, train: Array) -> tuple[Any, Array]:
        """Return the X and y of some rows of the table, as the caller's estimator takes them."""
        y = table.labels.values[train]
        X = stacked([*self._as_read(self.inputs(table, train), train)])
        return X, y if self.classes is None else self.classes[y]

    @python_words(WITH_ESTIMATOR)  # Inner folds may warn, on a worker of joblib's.
    def _fit(self, table: SampleTable, train: Array, tested: Array, seed: int) -> Trained:
        from sklearn import config_context

        with config_context(**self.settings):
            estimator = seeded_clone(self.estimator, seed)
            if self.tuning:
                self.tuning.apply(estimator, train)
            X, y = self.trained_on(table, train)
            encoder = None
            if self.encoder_for is not None:
                encoder = self.encoder_for(self, table, train, tested, seed)
                X = encoder.transform(X)
            params = self.params.for_fit(estimator, train) if self.params else {}
            estimator.fit(X, y, **params)
        return Trained(estimator, encoder)

    def _as_read(self, parts: Iterable[Any], train: Array) -> Iterable[Any]:
        """Return what the estimator reads. Of a precomputed kernel, that is the trained columns."""
        if isinstance(self.inputs, Rows) and _is_pairwise(self.estimator):
            columns = self.inputs.lots[0][1][train]
            return [part[:, columns] for part in parts]
        return parts


@dataclass(frozen=True)
class FittedCallersModel:
    """A clone of the caller's estimator that is fitted to the rows `train` of a table."""

    model: CallersModel
    estimator: Trained
    table: SampleTable
    train: Array
    #: A network may not predict on several threads at once.
    _predicting: Any = field(default_factory=threading.Lock)

    #: It cuts any patches from the caller's own arrays, so it needs no margin around a tile.
    window = 1

    def with_context(
        self, features: Array, image: Raster, bands: Sequence[Band], pixels: Array
    ) -> Array:
        """Return the features, followed by their places on the mapped image if it reads patches."""
        inputs = self.model.inputs
        if not isinstance(inputs, Patches):
            return features
        return np.column_stack([features, np.full(len(pixels), len(inputs.images) - 1), pixels])

    def predict(self, rows: Array) -> Predicted:
        """Predict the label of each row, which ends with its `CallersModel.with_context`."""
        inputs = self.model.inputs
        if isinstance(inputs, Patches):
            return self._predict(inputs.at(rows[:, -3:].astype(np.int64)))
        if isinstance(inputs, Rows):
            return self._predict(inputs(self.table, rows[:, -1].astype(np.int64)))
        return self._predict([rows])

    def predict_given(self, X: Any, rows: Array) -> Predicted:
        """Predict some of the caller's rows, which need not be in the table."""
        from sklearn.utils import _safe_indexing, indexable

        data = indexable(unmasked(X))[0]
        batches = np.array_split(rows, len(rows) // BATCH + 1)
        return self._predict(_safe_indexing(data, batch) for batch in batches)

    def _predict(self, parts: Iterable[Any]) -> Predicted:
        with self._predicting:
            return Predicted(self.model.answers(self.estimator, parts, self.train))


def model_of(estimator: Any) -> CallersModel:
    """Take an estimator as a model, with the settings of scikit-learn that hold at this moment."""
    from sklearn import get_config

    return CallersModel(title=type(estimator).__name__, estimator=estimator, settings=get_config())


def task_of(estimator: Any) -> Task:
    """Tell whether an estimator predicts classes or numbers."""
    from sklearn.base import is_classifier

    return Task.CLASSES if is_classifier(estimator) else Task.NUMBERS


def on_images(
    model: CallersModel, images: Images, samples: Samples, target: Samples | None, side: int | None
) -> CallersModel:
    """Return the model set to read the images' pixels or, with a `side`, their patches.

    `target` are pixels of the target image, in the bands that were paired with the samples'.
    """
    classes = images.class_values(samples.labels)
    if side is None:
        return replace(model, classes=classes, reads_features=True)
    return replace(model, classes=classes, inputs=Patches(images.arrays(samples, target), side))


def on_rows(
    model: CallersModel,
    samples: Samples,
    X: Any,
    given: CallersRows,
    params: Mapping[str, Any] | None,
    further: Sequence[tuple[Any, Array]] = (),
) -> CallersModel:
    """Return the model set to read the caller's own rows.

    `further` pairs a target's X with the rows of it that are in use.
    """
    from sklearn.utils import indexable

    rows = np.asarray(samples.row)
    lots = [(indexable(unmasked(data))[0], used) for data, used in ((X, rows), *further)]
    return replace(
        model,
        inputs=Rows(lots),
        classes=np.unique(given.y[rows]) if samples.labels.classes else None,
        params=FitParams(params or {}, given.groups, rows, len(given.y)),
    )


def _is_pairwise(estimator: Any) -> bool:
    from sklearn import utils

    if hasattr(utils, "get_tags"):  # From scikit-learn 1.6.
        return bool(utils.get_tags(estimator).input_tags.pairwise)
    return hasattr(estimator, "_get_tags") and bool(estimator._get_tags().get("pairwise"))
