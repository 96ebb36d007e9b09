"""Cross-validations, and the fit jobs that they need. Nothing is fitted here.

Cross-validations that share a learner and a training set share one job. A forest may grow in stages
of more and more trees, and a job can take an earlier fit on to a later stage.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array
from ..splits.split import Fold
from .learner import Fit, FitJob, Learner

#: The folds of each repeat of one protocol.
Repeats = Sequence[Sequence[Fold]]
#: Identifies a job: the `id` of its learner, and the key of its training set.
JobKey = tuple[int, bytes]


@dataclass(frozen=True)
class CrossValidation:
    """One learner, and the folds on which it is to be trained and tested."""

    learner: Learner
    folds: Repeats
    #: Whether the learner's first stage, its smallest forest, is enough.
    quick: bool = False
    #: Whether it tests a target's rows of the table.
    on_target: bool = False
    #: Rows of the table that every fold's model predicts as well.
    further: Array = field(default_factory=lambda: np.empty(0, int))
    #: The row that each sample is tested at, if not its own: its pixel on a second date.
    tested_at: Array | None = None

    def test_rows(self, fold: Fold) -> Array:
        """Return the rows of the table that a fold's model is tested at."""
        return fold.test if self.tested_at is None else self.tested_at[fold.test]


def plan_jobs(
    wanted: Iterable[tuple[CrossValidation, int]], seed: int, done: Mapping[JobKey, FitJob]
) -> dict[JobKey, FitJob]:
    """Return a job for each training set that has not yet reached the stage that is wanted.

    `wanted` pairs each cross-validation with its stage, and `done` has the earlier jobs. A fit that
    lacks some of the rows to predict starts again.
    """
    jobs: dict[JobKey, FitJob] = {}
    for validation, stage in wanted:
        for repeat, folds in enumerate(validation.folds):
            for fold in folds:
                key = id(validation.learner), fold.training_key
                rows = np.union1d(validation.test_rows(fold), validation.further)
                repeat_seed = (seed + repeat) % 2**32
                fresh = FitJob(
                    validation.learner, fold.train, repeat_seed, stage, Fit(rows), fold.training_key
                )
                job = jobs.get(key) or done.get(key) or fresh
                if not np.isin(rows, job.so_far.rows).all():
                    job = replace(job, so_far=Fit(np.union1d(job.so_far.rows, rows)))
                if max(stage, job.stage) >= len(job.so_far.answers):
                    jobs[key] = replace(job, stage=max(stage, job.stage))
    return jobs
