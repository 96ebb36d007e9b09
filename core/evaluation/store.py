"""The predictions of a run. Whatever asks for a fit that has been made gets it from here."""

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
    """`values` has a row per repeat and a column per sample, and NaN where there was no test.

    It has columns for a target only if that is tested. `quick` is the same as a quick
    cross-validation gives it, and `further` has a row for `every_fold`.
    """

    folds: Repeats
    values: Array
    quick: Array
    further: Array
    #: From a learner that has forecasts: its own doubt of `values`, and of `further`.
    doubt: Array | None = None
    further_doubt: Array | None = None

    @property
    def every_fold(self) -> list[Fold]:
        return [fold for repeat in self.folds for fold in repeat]


class PredictionStore:
    """Fits each training set of each learner once, and keeps its predictions."""

    def __init__(self, table: SampleTable, seed: int, runner: Runner, progress: Progress) -> None:
        self.table, self._seed, self._runner, self.progress = table, seed, runner, progress
        #: Each training set's last job, with its result as `so_far`.
        self.jobs: dict[JobKey, FitJob] = {}
        #: By learner: the stages of its usual and of its quick predictions.
        self._stages: dict[int, tuple[int, int]] = {}
        self._expected = 0.0

    def stage(self, learner: Learner, quick: bool = False) -> int:
        return min(self._stages.get(id(learner), (USUAL_STAGE, 0))[quick], len(learner.stages) - 1)

    def end_shortcuts(self, learner: Learner) -> None:
        """From now on, even its quick predictions are those of its last stage."""
        self._stages[id(learner)] = len(learner.stages), len(learner.stages)

    def expect(self, *rounds: Mapping[str, CrossValidation]) -> None:
        """Share the rest of the progress among the fits that are likely to follow."""
        self._expected = sum(job.cost for job in self._plan(*rounds).values())

    def predict(self, validations: Mapping[str, CrossValidation]) -> dict[str, Predictions]:
        """A learner's first scores that are not quick ones decide the stage of all of them."""
        self._run(validations)
        usual = [each for each in validations.values() if not each.quick]
        for key in {id(v.learner) for v in usual if len(v.learner.stages) > 1} - {*self._stages}:
            own = (self._collect(each) for each in usual if id(each.learner) == key)
            more = needs_more_trees(self.table.labels, [(each.quick, each.values) for each in own])
            self._stages[key] = USUAL_STAGE + more, 0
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
        """The longest jobs go first, so that no core waits for one at the end."""
        jobs = dict(sorted(self._plan(validations).items(), key=lambda item: -item[1].cost))
        if cost := sum(job.cost for job in jobs.values()):
            # Some of the progress is kept back for the fits that nobody expected.
            share = 0.9 * cost / max(self._expected, cost)
            step, self.progress = self.progress.part(0, share), self.progress.part(share, 1)
            for key, fit in zip(jobs, self._runner(self.table, [*jobs.values()], step)):
                self.jobs[key] = replace(jobs[key], so_far=fit)
            self._expected -= cost

    def _collect(self, validation: CrossValidation) -> Predictions:
        table = self.table
        width = len(table.labels.values) if validation.on_target else table.count
        both = np.full((2, len(validation.folds), width), np.nan)
        stages = [self.stage(validation.learner, quick) for quick in (validation.quick, True)]
        further = []
        further_doubt = []
        for repeat, fold, fit in self._fits(validation):
            made = np.array([fit.answers[stage] for stage in stages])
            tested = np.searchsorted(fit.rows, validation.test_rows(fold))
            others = np.searchsorted(fit.rows, validation.further)
            both[:, repeat, fold.test] = made[:, tested]
            further.append(made[0, others])
            if fit.forecast is not None:
                further_doubt.append(self._doubt(fit.forecast[others]))
        predictions = Predictions(validation.folds, both[0], both[1], np.array(further, float))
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
