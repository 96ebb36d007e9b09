"""The predictions of a run. Whatever asks for a fit that has been made gets it from here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..progress import Progress
from ..splits.split import Fold
from .fit_plan import CrossValidation, FitJob, JobKey, Repeats, SampleTable, job_key, plan_jobs
from .runners import Runner


@dataclass(frozen=True)
class Predictions:
    """`values` has a row per repeat and a column per sample, and NaN where there was no test.

    It has columns for a target only if that is tested. `quick` is the same as the quick job gives
    it, and `further` has a row for `every_fold`.
    """

    folds: Repeats
    values: Array
    quick: Array
    further: Array

    @property
    def every_fold(self) -> list[Fold]:
        return [fold for repeat in self.folds for fold in repeat]


class PredictionStore:
    def __init__(self, table: SampleTable, seed: int, runner: Runner, progress: Progress) -> None:
        self.table, self._seed, self._runner, self._progress = table, seed, runner, progress
        self.jobs: dict[JobKey, FitJob] = {}
        self._made: dict[JobKey, Array] = {}
        self._expected = 0.0

    def expect(self, *rounds: Mapping[str, CrossValidation]) -> None:
        """Share the rest of the progress among the fits that are likely to follow."""
        jobs = plan_jobs((v for each in rounds for v in each.values()), self._seed, self.jobs)
        self._expected = sum(job.cost for job in jobs.values())

    def predict(self, validations: Mapping[str, CrossValidation]) -> dict[str, Predictions]:
        jobs = plan_jobs(validations.values(), self._seed, self.jobs)
        if jobs:  # The longest go first, so that no core waits for one at the end.
            keys = sorted(jobs, key=lambda key: -jobs[key].cost)
            cost = sum(job.cost for job in jobs.values())
            share, self._expected = cost / max(self._expected, cost), self._expected - cost
            step, self._progress = self._progress.part(0, share), self._progress.part(share, 1)
            self._made.update(
                zip(keys, self._runner(self.table, [jobs[key] for key in keys], step))
            )
            self.jobs.update(jobs)
        return {name: self._collect(validation) for name, validation in validations.items()}

    def _collect(self, validation: CrossValidation) -> Predictions:
        folds, table, further = validation.folds, self.table, []
        width = table.count if folds[0][0].test[0] < table.count else len(table.features)
        both = np.full((2, len(folds), width), np.nan)
        for repeat, fold in ((repeat, fold) for repeat, own in enumerate(folds) for fold in own):
            key = job_key(validation.learner, fold)
            rows, made = self.jobs[key].rows, self._made[key][[0 if validation.quick else -1, 0]]
            both[:, repeat, fold.test] = made[:, np.searchsorted(rows, fold.test)]
            further.append(made[0, np.searchsorted(rows, validation.further)])
        return Predictions(folds, both[0], both[1], np.array(further, float))
