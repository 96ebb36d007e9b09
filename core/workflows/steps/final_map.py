"""The one way to a map: test a learner, fit it, assess that very model, and draw it.

To assess is to estimate the map's score and errors without new labels. A map is taught when its
model has also learnt from new labels on it.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Array
from ...diagnosis.applicability import calibrate
from ...diagnosis.diagnosis import DiagnosisInputs, folds_like_the_map, plan_spatial
from ...evaluation.learner import Check, FittedModel, Learner, Predicted
from ...evaluation.runners import run_jobs
from ...evaluation.store import Predictions
from ...fieldwork.check_points import CheckPoints
from ...geo.grid import Grid
from ...mapping.coverage import Coverage, coverage_of
from ...mapping.drawing import Drawing, EstimatedErrors, FirstDate
from ...mapping.held_maps import HeldMaps
from ...mapping.layouts import class_codes, map_layouts
from ...mapping.mapper import Mapper
from ...mapping.model import MapModel
from ...mapping.sieving import Merging
from ...progress import Progress
from ...samples.samples import Samples
from ...statistics.weighted_accuracy import Sampling
from ...teaching.findings import Teaching
from ...teaching.measured_errors import MeasuredErrors
from ...unlabelled.assessment_plan import AssessmentPlan, training_rows
from ...unlabelled.land import Area, Image
from ..blocksplit import SplitResult
from ..evaluate import ModelSettings, as_tested
from .unlabelled import Scenes, UnlabelledScores, map_score, score_areas

#: The rows that one job predicts.
CHUNK = 4096


@dataclass(frozen=True)
class FinalMap:
    """A model with the assessment of its map. Without an `image` there is none to draw."""

    model: MapModel
    #: The score and the errors to expect of the map.
    unlabelled: UnlabelledScores
    #: How much of it lies outside the area of applicability.
    coverage: Coverage | None
    image: Image | None
    #: The labelled image, where the mapped one is a second date of it.
    first_date: FirstDate | None = None
    #: What new labels have shown, if the model has just been taught.
    teaching: Teaching | None = None
    #: If its small patches have been merged. Its score and check points are then the merged map's.
    merging: Merging | None = None

    def mapper(self, wanted: Collection[str], threads: int | None) -> Mapper | None:
        """Return what draws those of the `wanted` rasters that apply, or None without an image."""
        if self.image is None or self.coverage is None:
            return None
        model = self.model
        all_layouts = map_layouts(self.image, model)
        layouts = {name: layout for name, layout in all_layouts.items() if name in wanted}
        errors = self._errors(all_layouts["prediction"].grid, self.unlabelled.area)
        draw = Drawing(model, frozenset(layouts), errors)
        halo = draw.halo(self.image.window)
        return Mapper(self.image, halo, draw, layouts, self.coverage, threads)

    def draw_rows(
        self, wanted: Collection[str], features: Array, predicted: Predicted, threads: int | None
    ) -> dict[str, Array]:
        """Return the `wanted` maps of a table's rows, but for those of which nothing is known."""
        draw = Drawing(self.model, frozenset(wanted), self._errors(Grid((len(features), 1)), None))

        def of_chunk(rows: Array, _: Check) -> dict[str, Array]:
            return draw.of_rows(features[rows], predicted.take(rows))

        chunks = np.array_split(np.arange(len(features)), len(features) // CHUNK + 1)
        drawn = run_jobs([partial(of_chunk, rows) for rows in chunks], threads, Progress())
        return {
            name: np.concatenate([chunk_maps[name] for chunk_maps in drawn]) for name in drawn[0]
        }

    def check_points(self, count: int, seed: int) -> CheckPoints | None:
        """Return the places whose labels would measure the map, and then teach it."""
        pool = self.model.pool
        return pool.draw(count, seed + self.model.check_seed) if pool else None

    def parts(self, mapper: Mapper | HeldMaps | None) -> dict[str, Any]:
        """Return its parts of the record. A `mapper` that has drawn knows the exact coverage."""
        parts = {
            "metric": self.model.assessor.resampler.metric,
            "class_codes": class_codes(self.model.samples.labels),
            "legend": self.model.samples.class_legend,
            "coverage": mapper.coverage if mapper else self.coverage,
            "unlabelled": self.unlabelled,
        }
        return {**parts, "finishing": self.merging} if self.merging else parts

    def _errors(self, grid: Grid, area: Area | None) -> EstimatedErrors | MeasuredErrors | None:
        """Return what gives each pixel's expected error, or None if nothing is known of it."""
        if self.model.taught:
            return self.model.taught.errors
        expected = self.unlabelled.estimates.of_map
        if expected is None:
            return None
        return EstimatedErrors(self.model.assessor, expected, grid, area, self.first_date)


@dataclass(frozen=True)
class TestedMap:
    """A final map, with its `learner` as it was tested, and its predictions on the split."""

    map: FinalMap
    learner: Learner
    spatial: Predictions


def make_map(
    splitting: SplitResult,
    trial: ModelSettings,
    scenes: Scenes,
    sampling: Sampling | None,
    progress: Progress,
    *,
    will_be_taught: bool = False,
) -> TestedMap:
    """Return the map of the trial's model, with its score and its predictions on the split.

    The phases: test the model on the folds, fit it to all training samples, assess that fit on
    pixels of the map, and gather it all in a model that can be saved.

    `sampling` is how the labels were drawn, if they are a probability sample. The score of a map
    that `will_be_taught` stays out of the log, where it would pass for the taught map's.
    """
    samples = splitting.samples
    plan = splitting.plan
    seed = plan.config.seed
    threads = trial.threads
    trial, resampler = trial.prepared(splitting)
    learner = trial.model

    question = DiagnosisInputs(samples, splitting.scene, resampler, learner)
    assessment = AssessmentPlan(samples, plan, scenes.land, question.table, learner)
    map_folds = folds_like_the_map(question, plan, progress.part(0, 0))
    store = trial.store(assessment.table, seed, progress.part(0, 0.7))
    predictions = store.predict(
        {"spatial": plan_spatial(question, plan), **assessment.tests(map_folds)}
    )
    applicability = calibrate(
        samples, predictions["spatial"], seed, threads, progress.part(0.7, 0.76)
    )

    train = training_rows(samples, plan)
    run = partial(run_jobs, threads=threads, progress=progress.part(0.76, 0.9))
    fitted = learner.fit(store.table, train, seed, run)

    rows = store.table.rows_with_context(assessment.area_rows)
    mapped = predict_rows(fitted, rows, threads, progress.part(0.9, 0.92))

    assessing = progress.part(0.92, 1)
    estimates = assessment.estimate(
        predictions, mapped, applicability, resampler, question.clustered, threads, assessing
    )
    near_tests = predictions["near tests"].values if "near tests" in predictions else None
    stating = progress.quiet() if will_be_taught else progress
    unlabelled = score_areas(assessment.land, estimates, samples, near_tests, sampling, stating)
    coverage = None
    if scenes.judged is not None:
        coverage = coverage_of(
            scenes.judged, scenes.name, applicability, threads, progress.part(1, 1)
        )

    by_folds = None if near_tests is None else resampler.score(near_tests)
    target = unlabelled.target
    model = MapModel(
        fitted,
        _trained(samples, train),
        estimates.assessor,
        near_tests,
        score=target.score if target else map_score(unlabelled, by_folds, splitting, resampler),
        pool=unlabelled.check_pool(samples.all_sites),
    )
    first_date = None
    if scenes.home and assessment.land.same_ground:
        first_date = FirstDate(scenes.home, samples.sites, assessment.land.same_ground.date)
    final = FinalMap(model, unlabelled, coverage, scenes.mapped, first_date)
    return TestedMap(final, as_tested(learner, store, progress), predictions["spatial"])


def with_coverage_of_area(final: FinalMap, threads: int | None) -> FinalMap:
    """Return a map whose share outside the area of applicability is that of its scored area."""
    area = final.unlabelled.area
    if final.coverage is None or area is None:
        return final
    model = final.model
    pixels = Samples(area.sites, model.samples.labels, np.arange(0), area.pixels.features)
    coverage = coverage_of(pixels, area.name, model.applicability, threads, Progress())
    return replace(final, coverage=replace(coverage, is_measured=final.coverage.is_measured))


def predict_rows(
    fitted: FittedModel, rows: Array, threads: int | None, progress: Progress
) -> Predicted:
    """Return a model's predictions of some rows, made in chunks so that cancelling is prompt."""
    if len(rows) == 0:
        return Predicted(np.empty(0))
    chunks = np.array_split(rows, len(rows) // CHUNK + 1)
    jobs = [partial(lambda chunk, _: fitted.predict(chunk), chunk) for chunk in chunks]
    parts = run_jobs(jobs, threads, progress)
    values = np.concatenate([part.values for part in parts])
    doubts = [part.doubt for part in parts if part.doubt is not None]
    return Predicted(values, np.concatenate(doubts) if doubts else None)


def _trained(samples: Samples, train: Array) -> Samples:
    """Return the samples that were trained on. Any others of a label budget may check the map."""
    if len(train) == len(samples):
        return samples
    return replace(samples.take(train), drawn_from=None)
