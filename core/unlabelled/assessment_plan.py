"""Plans the fits for a score without labels, and turns their predictions into that score.

The "tests" are out-of-fold predictions at the labels. A "witness" is a light model that gives a
second opinion on each. It learns from some of the samples, which are called "witnessed". "Home" is
the area of the labelled image, and a "target" is another image.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from ..diagnosis.applicability import Applicability
from ..evaluation.fit_plan import CrossValidation, Repeats
from ..evaluation.learner import Check, Learner, Predicted
from ..evaluation.random_baselines import random_folds
from ..evaluation.runners import Job, run_jobs
from ..evaluation.sample_table import SampleTable, places_of
from ..evaluation.store import Predictions
from ..evaluation.workload import STAGED_SAMPLES
from ..progress import Progress
from ..samples.samples import Samples
from ..splits.plan import Plan
from ..splits.split import Fold
from ..statistics.resampling import Resampler
from .area_score import ExpectedLosses
from .assessor import Assessor
from .error_model import Tests
from .land import LandPixels
from .witness import Opinion, Witness, joined

#: The cross-validations whose predictions are tests: folds at the map's distances, and blocks.
TESTED = ("near tests", "block tests")
#: Added to their names for the same tests on a second date.
LATER = ", later"
#: A random fold's model stands in for the map's if it trains on over this share of the samples.
ENOUGH_TRAINING = 0.75


@dataclass(frozen=True)
class AreaEstimates:
    """What to expect of the map in each area that was given, and the assessor that says so."""

    assessor: Assessor
    home: ExpectedLosses | None = None
    target: ExpectedLosses | None = None
    #: Where the target is a second date: of its land as the first date would show it.
    before: ExpectedLosses | None = None
    #: Where the target's shift may be a real change of the label: what to expect if it is.
    if_real: ExpectedLosses | None = None

    @property
    def of_map(self) -> ExpectedLosses | None:
        """What to expect of the mapped area: the target, or else home. None if nothing is known."""
        expected = self.target or self.home
        if expected is None or expected.extrapolation.is_too_far or self.if_real:
            return None
        return expected


class AssessmentPlan:
    """Plans the tests of a learner, and estimates the areas' scores from their predictions.

    Its `table` is the samples', with the land's pixels as further rows.
    """

    def __init__(
        self, samples: Samples, plan: Plan, land: LandPixels, table: SampleTable, learner: Learner
    ) -> None:
        self.samples = samples
        self.land = land.for_learner(learner)
        self._plan = plan
        self._learner = learner
        further = self._further_rows()
        self.table, rows = table.extended([*further.values()])
        self._rows = dict(zip(further, rows))
        self._later = self._rows.pop("later", None)

    @property
    def area_rows(self) -> Array:
        """The table's rows that the map's model must predict."""
        return np.concatenate([np.arange(0), *self._rows.values()])

    def tests(self, near: Repeats, settled: Plan | None = None) -> dict[str, CrossValidation]:
        """Return the cross-validations to make. The `near` folds match the map's distances.

        `settled` is the plan once a diagnosis has settled its buffer. Of many samples, its first
        repeat gives the block tests, since that is fitted anyway.
        """
        plan = settled if settled and self._saves_fits else self._plan
        blocks = [] if plan.within_class else [plan.folds(0)]
        tests = {}
        for name, folds in zip(TESTED, (near, blocks)):
            if folds:
                tests[name] = CrossValidation(self._learner, folds)
            if folds and self._later is not None:
                tested_at = np.arange(len(self.samples))
                tested_at[self.land.witnessed] = self._later
                tests[name + LATER] = replace(tests[name], tested_at=tested_at)
        return tests

    def like_the_map(self) -> CrossValidation:
        """Return the fit that predicts the areas where no map is made.

        Of many samples, a random fold's model is as good as one of all, and is fitted anyway.
        """
        train = training_rows(self.samples, self._plan)
        if self._saves_fits:
            fold_train = random_folds(self._plan, 0, self.samples.labels.strata())[0].train
            if len(fold_train) > ENOUGH_TRAINING * len(self.samples):
                train = fold_train
        return CrossValidation(self._learner, [[Fold(1, train[:0], train)]], further=self.area_rows)

    def estimate(
        self,
        predictions: Mapping[str, Predictions],
        mapped: Predicted,
        applicability: Applicability,
        resampler: Resampler,
        clustered: bool,
        threads: int | None,
        progress: Progress,
    ) -> AreaEstimates:
        """Return what to expect of each area. `mapped` is the map at the `area_rows`."""
        land = self.land
        context = land.context
        labelled = context(land.labelled)
        labels = self.samples.labels.take(land.witnessed)

        def learn(train: Array, check: Check) -> Witness:
            components = context.axes.shape[1]
            return Witness.fit(
                labelled[train], labels.take(train), components, resampler.seed, check
            )

        def give_opinion(fold: Fold, train: Array, test: Array, check: Check) -> Opinion:
            measure = applicability.against(fold.allowed, self.samples.features)
            index = measure(self.samples.features[land.witnessed[test]])
            return learn(train, check).opinion(labelled[test], index)

        folds = self._witnessed_folds(predictions)
        jobs: list[Job[Any]] = [
            partial(give_opinion, witnessed.fold, witnessed.train, witnessed.test)
            for witnessed in folds
        ]
        jobs.append(partial(learn, np.arange(len(labelled))))
        *opinions, witness = run_jobs(jobs, threads, progress.part(0, 0.8))
        tests = self._tests(folds, predictions, joined(opinions))
        assessor = Assessor(
            context,
            witness,
            applicability,
            tests,
            resampler.labels,
            resampler.block,
            resampler.place,
            resampler.seed,
            resampler.metric.key,
            self.samples.all_sites.diagonal,
            clustered,
            land.has_neighbours,
        )
        later = self._later_tests(tests, folds, predictions) if land.same_ground else tests
        return self._expect(assessor, later, mapped, threads)

    @property
    def _saves_fits(self) -> bool:
        """Whether a diagnosis's own fits may stand in: of many samples, unless repeats are set."""
        return len(self.samples) >= STAGED_SAMPLES and not self._plan.config.repeats

    def _further_rows(self) -> dict[str, tuple[Array, Array]]:
        """Return, by name, the features and places of each set of pixels to be predicted."""
        land = self.land
        further = {}
        if land.home:
            further["home"] = land.home.pixels.features, places_of(land.home.sites, 0)
        if land.target:
            further["target"] = land.target.pixels.features, places_of(land.target.sites, 1)
        if land.target and land.same_ground:
            same = land.same_ground
            labelled = places_of(self.samples.sites.take(land.witnessed), 0)
            _, in_target = further["target"]
            further["earlier"] = same.earlier.features, _on(0, same.earlier_pixels, in_target)
            further["later"] = same.later, _on(1, same.later_pixels, labelled)
        return further

    def _witnessed_folds(self, predictions: Mapping[str, Predictions]) -> list[_WitnessedFold]:
        """Return the tests' folds that have witnessed samples both to train on and to test."""
        rows = self.land.witnessed
        usable = []
        for name in (name for name in TESTED if name in predictions):
            for repeat, folds in enumerate(predictions[name].folds):
                for fold in folds:
                    train = np.flatnonzero(np.isin(rows, fold.allowed))
                    test = np.flatnonzero(np.isin(rows, fold.test))
                    if len(test) and len(train) > 1:
                        usable.append(_WitnessedFold(name, repeat, fold, train, test))
        return usable

    def _tests(
        self, folds: list[_WitnessedFold], predictions: Mapping[str, Predictions], opinion: Opinion
    ) -> Tests:
        sizes = [len(witnessed.test) for witnessed in folds]
        tested = [self.land.witnessed[witnessed.test] for witnessed in folds]
        sites = self.samples.sites
        distances = [
            sites.distances(rows, witnessed.fold.train) for rows, witnessed in zip(tested, folds)
        ]
        return Tests(
            repeat=np.repeat([witnessed.repeat for witnessed in folds], sizes),
            is_block=np.repeat([witnessed.name == TESTED[1] for witnessed in folds], sizes),
            sample=np.concatenate(tested),
            predicted=self._predicted(folds, predictions, ""),
            opinion=opinion,
            distance=np.concatenate(distances),
            fold_count=self._plan.config.folds,
        )

    def _later_tests(
        self, tests: Tests, folds: list[_WitnessedFold], predictions: Mapping[str, Predictions]
    ) -> Tests:
        """Return the same tests on a second date. Made-up pixels have no surroundings to read."""
        later = replace(tests, predicted=self._predicted(folds, predictions, LATER))
        if self._learner.reads_only_features or self.land.same_ground is None:
            return later
        is_real = self.land.same_ground.later_pixels[:, 0] >= 0
        return later.take(np.isin(later.sample, self.land.witnessed[is_real]))

    def _predicted(
        self, folds: list[_WitnessedFold], predictions: Mapping[str, Predictions], date: str
    ) -> Predicted:
        """Return the folds' predictions of their witnessed tests. `date` is "" or `LATER`."""
        values = []
        doubts = []
        for witnessed in folds:
            predicted = predictions[witnessed.name + date]
            cells = witnessed.repeat, self.land.witnessed[witnessed.test]
            values.append(predicted.values[cells])
            if predicted.doubt is not None:
                doubts.append(predicted.doubt[cells])
        return Predicted(np.concatenate(values), np.concatenate(doubts) if doubts else None)

    def _expect(
        self, assessor: Assessor, later: Tests, mapped: Predicted, threads: int | None
    ) -> AreaEstimates:
        """Return what to expect of each area. `later` are the tests on a second date."""
        land = self.land
        rows = self.area_rows
        predicted = {
            name: mapped.take(np.searchsorted(rows, area_rows))
            for name, area_rows in self._rows.items()
        }
        estimates = AreaEstimates(assessor)
        if land.home:
            opinion = assessor.opinion_on(land.home.pixels, threads, land.home.context)
            estimates = replace(
                estimates, home=assessor.expect(land.home, predicted["home"], opinion)
            )
        if land.target is None:
            return estimates

        same = land.same_ground
        if same is None or same.label_change is not None:
            opinion = assessor.opinion_on(land.target.pixels, threads)
            as_it_is = assessor.expect(land.target.as_other_ground(), predicted["target"], opinion)
            estimates = replace(estimates, target=as_it_is, if_real=as_it_is if same else None)
        if same is None:
            return estimates

        opinion = assessor.opinion_on(same.earlier, threads)
        target = assessor.expect(land.target, predicted["target"], opinion, later, is_target=True)
        before = assessor.expect(land.target, predicted["earlier"], opinion, is_target=True)
        return replace(estimates, target=target.with_changed_land(same.date.changed), before=before)


@dataclass(frozen=True)
class _WitnessedFold:
    """A fold of a cross-validation. `train` and `test` are positions among the witnessed."""

    name: str
    repeat: int
    fold: Fold
    train: Array
    test: Array


def training_rows(samples: Samples, plan: Plan) -> Array:
    """Return the samples that the map's model is trained on: all, or those of a label budget."""
    if plan.budget:
        return random_folds(plan, 0, samples.labels.strata())[0].train
    return np.arange(len(samples))


def _on(image: int, pixels: Array, other_places: Array) -> Array:
    """Return places on an image where there are `pixels`, and else the other places."""
    places = np.column_stack([np.full(len(pixels), image), pixels])
    return np.where(pixels[:, :1] >= 0, places, other_places)
