"""The out-of-fold predictions of a run, kept so that no training set is fitted twice.

A forest of many samples grows in stages (see `workload.py`). "Quick" predictions are those of its
first stage, with the fewest trees.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..progress import Progress
from ..splits.split import Fold
from .fit_plan import CrossValidation, JobKey, Repeats, plan_jobs
from .forecasts import forecast_width, predicted_from
from .learner import Fit, FitJob, Learner
from .runners import Runner
from .sample_table import SampleTable
from .workload import USUAL_STAGE, needs_more_trees


@dataclass(frozen=True)
class Predictions:
    """The out-of-fold predictions of one cross-validation."""

    folds: Repeats
    #: Shaped (repeats, samples), with NaN where there was no test. A target's samples follow only
    #: if they are tested.
    values: Array
    #: The same, as a quick cross-validation gives it.
    quick: Array
    #: The predictions of the cross-validation's `further` rows, with a row for `every_fold`.
    further: Array
    #: From a learner that has forecasts: its own doubt of `values`, and of `further`.
    doubt: Array | None = None
    further_doubt: Array | None = None

    @property
    def every_fold(self) -> list[Fold]:
        """The folds of all repeats, in one list."""
        return [fold for repeat in self.folds for fold in repeat]


class PredictionStore:
    """Fits each training set of each learner once, and keeps its predictions."""

    def __init__(self, table: SampleTable, seed: int, runner: Runner, progress: Progress) -> None:
        self.table = table
        self._seed = seed
        self._runner = runner
        self.progress = progress
        #: Each training set's last job, with its result as `so_far`.
        self.jobs: dict[JobKey, FitJob] = {}
        #: By learner: the stages of its usual and of its quick predictions.
        self._stages: dict[int, tuple[int, int]] = {}
        self._expected = 0.0

    def stage(self, learner: Learner, quick: bool = False) -> int:
        """Return the position in a learner's stages that its usual or `quick` predictions have."""
        usual_stage, quick_stage = self._stages.get(id(learner), (USUAL_STAGE, 0))
        return min(quick_stage if quick else usual_stage, len(learner.stages) - 1)

    def end_shortcuts(self, learner: Learner) -> None:
        """Make all later predictions of a learner, even quick ones, those of its last stage."""
        self._stages[id(learner)] = len(learner.stages), len(learner.stages)

    def expect(self, *rounds: Mapping[str, CrossValidation]) -> None:
        """Share the rest of the progress among the fits that are likely to follow."""
        self._expected = sum(job.cost for job in self._plan(*rounds).values())

    def predict(self, validations: Mapping[str, CrossValidation]) -> dict[str, Predictions]:
        """Return each cross-validation's predictions by name, after making the fits it lacks.

        A learner's first scores that are not quick ones decide whether its forests grow on.
        """
        self._run(validations)
        usual = [each for each in validations.values() if not each.quick]
        staged = {id(each.learner) for each in usual if len(each.learner.stages) > 1}
        for key in staged - set(self._stages):
            collected = (self._collect(each) for each in usual if id(each.learner) == key)
            pairs = [(predictions.quick, predictions.values) for predictions in collected]
            grows_on = needs_more_trees(self.table.labels, pairs)
            self._stages[key] = (USUAL_STAGE + 1 if grows_on else USUAL_STAGE, 0)
            self._run(validations)
        return {name: self._collect(validation) for name, validation in validations.items()}

    def fit(self, validations: Iterable[CrossValidation]) -> None:
        """Make the fits that some cross-validations lack, so that `forecasts` can give theirs."""
        self._run({str(number): each for number, each in enumerate(validations)})

    def forecasts(self, validation: CrossValidation) -> Array:
        """Return fitted forecasts by repeat and sample, with NaN where there was no test."""
        shape = (len(validation.folds), self.table.count, forecast_width(self.table.labels))
        forecasts = np.full(shape, np.nan)
        for repeat, fold, fit in self._fits(validation):
            tested = np.searchsorted(fit.rows, validation.test_rows(fold))
            forecasts[repeat, fold.test] = np.asarray(fit.forecast)[tested]
        return forecasts

    def _plan(self, *rounds: Mapping[str, CrossValidation]) -> dict[JobKey, FitJob]:
        wanted = ((v, self.stage(v.learner, v.quick)) for each in rounds for v in each.values())
        return plan_jobs(wanted, self._seed, self.jobs)

    def _run(self, validations: Mapping[str, CrossValidation]) -> None:
        """Make the missing fits. The longest go first, so no core waits for one at the end."""
        jobs = dict(sorted(self._plan(validations).items(), key=lambda item: -item[1].cost))
        if cost := sum(job.cost for job in jobs.values()):
            # Some of the progress is kept back for the fits that nobody expected.
            share = 0.9 * cost / max(self._expected, cost)
            step = self.progress.part(0, share)
            self.progress = self.progress.part(share, 1)
            for key, fit in zip(jobs, self._runner(self.table, [*jobs.values()], step)):
                self.jobs[key] = replace(jobs[key], so_far=fit)
            self._expected -= cost

    def _collect(self, validation: CrossValidation) -> Predictions:
        """Return a cross-validation's predictions, from fits that have been made."""
        table = self.table
        width = len(table.labels.values) if validation.on_target else table.count
        usual_and_quick = np.full((2, len(validation.folds), width), np.nan)
        stages = [self.stage(validation.learner, quick) for quick in (validation.quick, True)]
        further = []
        further_doubt = []
        for repeat, fold, fit in self._fits(validation):
            answers = np.array([fit.answers[stage] for stage in stages])
            tested = np.searchsorted(fit.rows, validation.test_rows(fold))
            further_rows = np.searchsorted(fit.rows, validation.further)
            usual_and_quick[:, repeat, fold.test] = answers[:, tested]
            further.append(answers[0, further_rows])
            if fit.forecast is not None:
                further_doubt.append(self._doubt(fit.forecast[further_rows]))
        predictions = Predictions(
            validation.folds, usual_and_quick[0], usual_and_quick[1], np.array(further, float)
        )
        if not further_doubt:
            return predictions
        doubt = self._doubt(self.forecasts(validation))
        return replace(predictions, doubt=doubt, further_doubt=np.array(further_doubt))

    def _fits(self, validation: CrossValidation) -> Iterator[tuple[int, Fold, Fit]]:
        for repeat, folds in enumerate(validation.folds):
            for fold in folds:
                yield repeat, fold, self.jobs[id(validation.learner), fold.training_key].so_far

    def _doubt(self, forecast: Array) -> Array | None:
        return predicted_from(forecast, bool(self.table.labels.classes)).doubt
