"""From the folds that a question needs to the fits that answer it. Nothing is fitted here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array
from ..splits.split import Fold
from .learner import Fit, FitJob, Learner

#: The folds of each repeat of one protocol.
Repeats = Sequence[Sequence[Fold]]
#: A learner and a training set.
JobKey = tuple[int, bytes]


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
    #: The row that each sample is tested at, if not its own: its pixel on a second date.
    tested_at: Array | None = None

    def test_rows(self, fold: Fold) -> Array:
        """Return the rows of the table that a fold's model is tested at."""
        return fold.test if self.tested_at is None else self.tested_at[fold.test]


def plan_jobs(
    wanted: Iterable[tuple[CrossValidation, int]], seed: int, done: Mapping[JobKey, FitJob]
) -> dict[JobKey, FitJob]:
    """One job for each training set that is wanted at a stage which it has not reached."""
    jobs: dict[JobKey, FitJob] = {}
    for validation, stage in wanted:
        for repeat, folds in enumerate(validation.folds):
            for fold in folds:
                key = id(validation.learner), fold.training_key
                rows = np.union1d(validation.test_rows(fold), validation.further)
                own = (seed + repeat) % 2**32
                fresh = FitJob(validation.learner, fold.train, own, stage, Fit(rows), key[1])
                job = jobs.get(key) or done.get(key) or fresh
                if not np.isin(rows, job.so_far.rows).all():
                    job = replace(job, so_far=Fit(np.union1d(job.so_far.rows, rows)))
                if max(stage, job.stage) >= len(job.so_far.answers):
                    jobs[key] = replace(job, stage=max(stage, job.stage))
    return jobs
