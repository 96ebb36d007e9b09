"""From the folds that a question needs to the fits that answer it. Nothing is fitted here."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from ..arrays import Array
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
    """The first `count` rows are the samples, and any others a target's, with one class list."""

    features: Array
    labels: Labels
    count: int

    @classmethod
    def of(cls, samples: Samples, target: Samples | None = None) -> SampleTable:
        if target is None:
            return cls(samples.features, samples.labels, len(samples))
        labels = join_labels(samples.labels, target.labels, keep_codes=True)
        return cls(np.vstack([samples.features, target.features]), labels, len(samples))


class Learner(Protocol):
    """A built-in model, or a caller's estimator."""

    @property
    def name(self) -> str: ...

    @property
    def quick_share(self) -> float:
        """What a quick job costs beside a full one; 1 if there is no difference."""

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Callable[[], None]) -> Array:
        """The first row has the quick predictions, and the last the best that the job asks for."""


@dataclass(frozen=True)
class CrossValidation:
    """One learner on some folds. Each of its models also predicts the `further` rows."""

    learner: Learner
    folds: Repeats
    quick: bool = False
    further: Array = field(default_factory=lambda: np.empty(0, int))


@dataclass(frozen=True)
class FitJob:
    """Train on some rows of the table, and predict others. Both are in rising order."""

    learner: Learner
    train: Array
    rows: Array
    seed: int
    quick: bool

    @property
    def cost(self) -> float:
        return len(self.train) * (self.learner.quick_share if self.quick else 1)

    def run(self, table: SampleTable, check_cancel: Callable[[], None]) -> Array:
        trained = table.labels.values[self.train]
        if np.ptp(trained) == 0:
            return np.full((1, len(self.rows)), trained[0])
        return self.learner.predict(table, self, check_cancel)


def job_key(learner: Learner, fold: Fold) -> JobKey:
    return id(learner), hashlib.sha256(fold.train.tobytes()).digest()


def plan_jobs(
    validations: Iterable[CrossValidation], seed: int, done: Mapping[JobKey, FitJob]
) -> dict[JobKey, FitJob]:
    """One job for each training set, unless one that is `done` has given all that is wanted."""
    jobs: dict[JobKey, FitJob] = {}
    for validation in validations:
        quick = validation.quick and validation.learner.quick_share < 1
        for repeat, folds in enumerate(validation.folds):
            for fold in folds:
                key, rows = (
                    job_key(validation.learner, fold),
                    np.append(np.sort(fold.test), validation.further),
                )
                job = jobs.get(key) or done.get(key)
                if job is None:
                    jobs[key] = FitJob(
                        validation.learner, fold.train, rows, (seed + repeat) % 2**32, quick
                    )
                elif job.quick > quick or not np.isin(rows, job.rows).all():
                    rows = np.union1d(job.rows, rows)
                    jobs[key] = replace(job, rows=rows, quick=job.quick and quick)
    return jobs
