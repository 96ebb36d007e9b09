"""From the folds that a question needs to the fits that answer it. Nothing is fitted here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from ..arrays import Array
from ..geo.sites import Sites
from ..samples.labels import Labels
from ..samples.pairing import join_labels
from ..samples.samples import Samples
from ..splits.split import Fold

#: The folds of each repeat of one protocol.
Repeats = Sequence[Sequence[Fold]]
#: A learner and a training set.
JobKey = tuple[int, bytes]


@dataclass(frozen=True)
class SampleTable:
    """The first `count` rows are the samples. A target's follow, and then any without labels."""

    features: Array
    labels: Labels
    count: int
    #: Each row's image (0, or 1 for a target's own), and its row and column there if it has any.
    places: Array

    @classmethod
    def of(cls, samples: Samples, target: Samples | None = None, image: int = 0) -> SampleTable:
        table = cls(samples.features, samples.labels, len(samples), _places(samples.sites, 0))
        if target is None:
            return table
        labels = join_labels(samples.labels, target.labels, keep_codes=True)
        return replace(table.extended([(target.features, target.sites, image)])[0], labels=labels)

    def extended(self, lots: Sequence[tuple[Array, Sites, int]]) -> tuple[SampleTable, list[Array]]:
        """With further features, at sites of an image; and the rows that each lot has got."""
        ends = np.cumsum([len(self.features), *(len(lot[0]) for lot in lots)])
        features = np.vstack([self.features, *(lot[0] for lot in lots)])
        places = np.vstack([self.places, *(_places(*lot[1:]) for lot in lots)])
        return replace(self, features=features, places=places), [*map(np.arange, ends, ends[1:])]


def _places(sites: Sites, image: int) -> Array:
    pixels = np.zeros((len(sites), 2), int) if sites.pixels is None else sites.pixels
    return np.column_stack([np.full(len(sites), image), pixels])


@dataclass(frozen=True)
class Fit:
    """A training set's predictions at each stage so far, and what a later stage starts from."""

    rows: Array
    answers: Sequence[Array] = ()
    votes: Any = 0.0


class Learner(Protocol):
    """A built-in model, or a caller's estimator."""

    @property
    def name(self) -> str: ...

    @property
    def stages(self) -> Sequence[int]:
        """The sizes that it can stop at and grow on from, as a forest can. Else there is one."""

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Callable[[], None]) -> Fit: ...


@dataclass(frozen=True)
class CrossValidation:
    """One learner on some folds. Each of its models also predicts the `further` rows.

    A `quick` one needs only the learner's first stage. One `on_target` tests a target's rows.
    """

    learner: Learner
    folds: Repeats
    quick: bool = False
    on_target: bool = False
    further: Array = field(default_factory=lambda: np.empty(0, int))


@dataclass(frozen=True)
class FitJob:
    """Train on some rows of the table, to take the fit `so_far` on to a `stage`."""

    learner: Learner
    train: Array
    seed: int
    stage: int
    so_far: Fit
    training_key: bytes

    @property
    def cost(self) -> float:
        sizes = (0, *self.learner.stages)
        return len(self.train) * (sizes[self.stage + 1] - sizes[len(self.so_far.answers)])

    def run(self, table: SampleTable, check_cancel: Callable[[], None]) -> Fit:
        trained, rows = table.labels.values[self.train], self.so_far.rows
        if np.ptp(trained) == 0:
            return Fit(rows, [np.full(len(rows), trained[0])] * len(self.learner.stages))
        return self.learner.predict(table, self, check_cancel)


def plan_jobs(
    wanted: Iterable[tuple[CrossValidation, int]], seed: int, done: Mapping[JobKey, FitJob]
) -> dict[JobKey, FitJob]:
    """One job for each training set that is wanted at a stage which it has not reached."""
    jobs: dict[JobKey, FitJob] = {}
    for validation, stage in wanted:
        for repeat, folds in enumerate(validation.folds):
            for fold in folds:
                key = id(validation.learner), fold.training_key
                rows = np.union1d(fold.test, validation.further)
                own = (seed + repeat) % 2**32
                fresh = FitJob(validation.learner, fold.train, own, stage, Fit(rows), key[1])
                job = jobs.get(key) or done.get(key) or fresh
                if not np.isin(rows, job.so_far.rows).all():
                    job = replace(job, so_far=Fit(np.union1d(job.so_far.rows, rows)))
                if max(stage, job.stage) >= len(job.so_far.answers):
                    jobs[key] = replace(job, stage=max(stage, job.stage))
    return jobs
