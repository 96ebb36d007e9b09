"""The interface of every kind of model: built in, improved, the caller's, or a folder of jobs.

A `Learner` is a model before training, and a `FittedModel` one after it. Cross-validation keeps no
models: it gives the learner a `FitJob`, and keeps the predictions as a `Fit`. "Context" is what a
model reads around a pixel, beyond the pixel's own features.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np

from ..arrays import Array
from ..dependencies import require_scikit_learn
from ..progress import Progress
from ..samples.labels.values import Labels
from ..samples.rasters.raster import Raster, RasterSource
from ..samples.samples import Band, Samples
from .sample_table import SampleTable

#: Raises once the run has been stopped.
Check = Callable[[], None]
#: Runs jobs that each take a `Check`, perhaps side by side, and returns their results in order.
RunJobs = Callable[[list[Any]], list[Any]]
#: An image, if there is one, and its own numbers for the samples' bands.
ImageBands = tuple["RasterSource | None", "tuple[Band, ...]"]


@dataclass(frozen=True)
class Predicted:
    """A model's labels for some rows, and its own doubt of each if it has one.

    The doubt is the chance of another class, or the variance of a number. It is not calibrated.
    """

    values: Array
    doubt: Array | None = None

    def take(self, rows: Array) -> Predicted:
        """Return the predictions of some rows."""
        return Predicted(self.values[rows], None if self.doubt is None else self.doubt[rows])


class FittedModel(Protocol):
    """A trained model."""

    @property
    def window(self) -> int:
        """The side of the square that it reads around a pixel, beyond the features."""

    def with_context(
        self, features: Array, image: Raster, bands: Sequence[Band], pixels: Array
    ) -> Array:
        """Return the rows that it predicts from, given the `features` of an image's `pixels`."""

    def predict(self, rows: Array) -> Predicted:
        """Predict the label of each row."""


@dataclass(frozen=True)
class Fit:
    """The predictions of the model of one training set."""

    #: The rows of the table that are predicted, in ascending order.
    rows: Array
    #: Their predicted labels, at each stage that has been reached.
    answers: Sequence[Array] = ()
    #: A forest's summed votes, to which a later stage adds.
    votes: Any = 0.0
    #: From a learner that has them, a forecast for each row.
    forecast: Array | None = None


@dataclass(frozen=True)
class FitJob:
    """A task: train a learner on some rows of the table, and predict the rows of `so_far`."""

    learner: Learner
    train: Array
    seed: int
    #: The position to reach in the learner's `stages`.
    stage: int
    #: The fit to continue. A new one has only its rows.
    so_far: Fit
    #: Identifies the training set.
    training_key: bytes

    @property
    def cost(self) -> float:
        """The relative work that is left: training samples times the trees still to grow."""
        sizes = (0, *self.learner.stages)
        return len(self.train) * (sizes[self.stage + 1] - sizes[len(self.so_far.answers)])

    def run(self, table: SampleTable, check_cancel: Check) -> Fit:
        """Train, and return the predictions. Labels that are all the same need no model."""
        trained = table.labels.values[self.train]
        rows = self.so_far.rows
        if np.ptp(trained) == 0 and not self.learner.has_forecasts:
            return Fit(rows, [np.full(len(rows), trained[0])] * len(self.learner.stages))
        return self.learner.predict(table, self, check_cancel)


class Learner:
    """A way to fit a model. Subclasses are frozen dataclasses with a field `graded`.

    The defaults are those of a model that needs no preparation and is fitted in one go.
    """

    #: What the record says of the model. Only a built-in one has settings of its own.
    kind: Any = "foreign"
    parameters: Mapping[str, Any] = MappingProxyType({})
    components: int | None = None
    mnf: bool = False
    #: For a forest that grows in stages, its trees at each.
    sizes: tuple[int, ...] = ()
    #: Whether it predicts grades between two classes, as AUC needs.
    graded: bool = False
    #: Whether it wants a second date brought to the radiometry of the first.
    normalises: bool = False
    #: Whether its fits also give the chance of each class, or a number's variance.
    has_forecasts = False
    #: Whether it makes its own features of a pixel's surroundings, and so wants no window means.
    has_own_context = False

    @property
    def name(self) -> str:
        """What to call it in a sentence."""
        raise NotImplementedError

    @property
    def stages(self) -> tuple[int, ...]:
        """The sizes that it can stop at and grow on from, as a forest can. Else there is one."""
        return self.sizes or (1,)

    @property
    def window(self) -> int:
        """The side of the square that it reads around a pixel, beyond the table's features."""
        return 1

    @property
    def reads_only_features(self) -> bool:
        """Whether the table's features are all that it reads, so that they can be made up."""
        return self.window == 1

    def changed(self: Any, **fields: Any) -> Any:
        """Return a copy with other values in some of its fields."""
        return replace(self, **fields)

    def check(self, labels: Labels, feature_count: int) -> None:
        """Refuse, before any fit, what this model cannot do."""
        require_scikit_learn()

    def select(self, samples: Samples, progress: Progress) -> Samples:
        """Return the samples with only the predictors that it uses."""
        return samples

    def on_images(self, images: Sequence[ImageBands], window: int, progress: Progress) -> Learner:
        """Return the learner, ready for the labelled image and then a target.

        `window` is that of the features' window means.
        """
        return self

    def with_context(self, table: SampleTable, progress: Progress) -> SampleTable:
        """Return the table with whatever it reads around each row's pixel."""
        return table

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Check) -> Fit:
        """Train on the job's rows of the table, and predict the rows that it asks for."""
        raise NotImplementedError

    def fit(self, table: SampleTable, train: Array, seed: int, run: RunJobs) -> FittedModel:
        """Return the model of some rows of the table, to be kept and to draw a map."""
        raise NotImplementedError


@dataclass(frozen=True)
class ForeignModel(Learner):
    """A model whose code is not ours. A subclass predicts."""

    title: str = ""
    graded: bool = False
    #: False if it reads the images or the caller's rows itself.
    reads_features: bool = False

    @property
    def name(self) -> str:
        """Its `title`."""
        return self.title

    @property
    def reads_only_features(self) -> bool:
        """Whether the table's features are all that it reads."""
        return self.reads_features
