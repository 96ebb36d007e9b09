"""A caller's scikit-learn estimator as a model, and what it reads of each row of the table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..autocorrelation.semivariogram import Semivariogram
from ..evaluation.fit_plan import Fit, FitJob, SampleTable
from ..evaluation.models import ForeignModel
from ..progress import Progress
from ..samples.samples import Samples
from ..splits.config import SplitConfig
from ..splits.methods import Method
from ..splits.plan import Scene, plan_splits

#: Patches are cut and predicted in batches of so many.
BATCH = 2000


@dataclass(frozen=True)
class Rows:
    """The caller's own data. The table holds some rows of each of the `lots`, lot after lot."""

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
    """Cut from the image and the target's, which are mirrored at their edges."""

    images: Sequence[Array]
    side: int

    def __call__(self, table: SampleTable, rows: Array) -> Any:
        steps = np.arange(self.side) - self.side // 2
        for batch in np.array_split(rows, len(rows) // BATCH + 1):
            places = table.places[batch]
            patches = np.empty(
                (len(batch), self.side, self.side, self.images[0].shape[2]), np.float32
            )
            for number, image in enumerate(self.images):
                own, last = places[:, 0] == number, np.array(image.shape[:2])[:, None] - 1
                at = last - np.abs(last - np.abs(places[own, 1:, None] + steps))
                patches[own] = image[at[:, 0, :, None], at[:, 1, None, :]]
            yield patches


def features_of(table: SampleTable, rows: Array) -> list[Array]:
    return [table.features[rows]]


@dataclass(frozen=True)
class Tuning:
    """Spatial folds within a training set, for an estimator's own search."""

    samples: Samples
    config: SplitConfig
    residual: Semivariogram

    def folds(self, train: Array, count: int) -> list[tuple[Array, Array]]:
        method = Method.GROUPS if self.config.method == Method.GROUPS else Method.GRID
        config = SplitConfig(
            method, window=self.config.window, folds=count, repeats=1, seed=self.config.seed
        )
        scene = Scene(lambda: self.residual, lambda: np.empty(0))
        plan = plan_splits(self.samples.take(train), config, scene, Progress())
        return [(fold.train, fold.test) for fold in plan.folds(0)]


@dataclass(frozen=True)
class CallersModel(ForeignModel):
    """`inputs` gives what the estimator reads of some rows, in parts. `classes` is `unique(y)`."""

    estimator: Any = None
    inputs: Callable[[SampleTable, Array], Any] = field(default=features_of)
    classes: Array | None = None
    tuning: Tuning | None = None

    def with_spatial_tuning(
        self, samples: Samples, config: SplitConfig, scene: Scene, progress: Progress
    ) -> CallersModel:
        if not random_searches(self.estimator):
            return self
        progress.note("The estimator's own folds would be random, so spatial ones replace them.")
        return replace(self, tuning=Tuning(samples, config, scene.find_range()))

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Callable[[], None]) -> Fit:
        from sklearn.base import clone

        from ..evaluation.estimators import grades

        fitted, rows, y = clone(self.estimator), job.so_far.rows, table.labels.values[job.train]
        unseeded = [
            k for k, v in fitted.get_params().items() if k.endswith("random_state") and v is None
        ]
        fitted.set_params(**dict.fromkeys(unseeded, job.seed))
        for name, count in random_searches(fitted).items() if self.tuning else ():
            fitted.set_params(**{name: self.tuning and self.tuning.folds(job.train, count)})
        trained = [*self.inputs(table, job.train)]
        fitted.fit(
            trained[0] if len(trained) == 1 else np.vstack(trained),
            y if self.classes is None else self.classes[y],
        )
        parts = self.inputs(table, rows)
        made = np.concatenate(
            [grades(fitted, x) if self.graded else np.ravel(fitted.predict(x)) for x in parts]
        )
        is_code = self.classes is None or self.graded
        return Fit(rows, [made if is_code else np.searchsorted(np.asarray(self.classes), made)])


def random_searches(estimator: Any) -> dict[str, int]:
    """The parameters that make random folds inside an estimator, and how many each makes."""
    parameters, searches = estimator.get_params(), {}
    for name, value in parameters.items():
        if name == "cv" or name.endswith("__cv"):
            is_search = hasattr(parameters.get(name[:-4], estimator), "refit")
            if isinstance(value, int) or (value is None and is_search):
                searches[name] = value or 5
    return searches
