"""The applicability job: a map, and where it can be trusted, tile by tile."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..diagnosis.applicability import calibrate, in_chunks
from ..diagnosis.diagnosis import Question, folds_like_the_map, plan_spatial
from ..errors import InputError
from ..evaluation.models import Step
from ..evaluation.runners import on_threads, run_jobs
from ..evaluation.store import PredictionStore
from ..evaluation.summary import summarise
from ..fieldwork.check_points import Sampling, sampling_of
from ..geo.areas import PixelAreas
from ..geo.grid import Window
from ..geo.sites import Sites
from ..geo.writing import MAX_LEGEND_CODE, RasterLayout
from ..language import tr
from ..progress import Progress
from ..reporting import palette
from ..samples.labels import Labels
from ..samples.neighbourhoods import Neighbourhoods
from ..samples.raster import RasterSource
from ..samples.scene import load_scene
from ..samples.target import with_categories
from ..unlabelled.land import Image
from ..unlabelled.survey import Survey
from .blocksplit import Splitting, split_samples
from .coverage import Coverage, coverage_of
from .evaluate import Request, Trial, as_tested, load_request
from .unlabelled import Scenes, read_scenes, score_land, with_plan

#: The tag in which a dissimilarity raster passes the samples' range on to a sampling plan.
RANGE_TAG = "GEOHOLDOUT_RANGE"
NO_FLAG = 255


@dataclass
class Mapper:
    """Draws the maps of a scene that are in `layouts`. `coverage` is whole once all tiles are."""

    image: Image
    #: The labelled image, if the mapped one is a second date of it.
    first: Image | None
    splitting: Splitting
    model: Step | None
    threads: int | None
    range: float
    layouts: dict[str, RasterLayout]
    coverage: Coverage
    sections: dict[str, Any]

    def tiles(self, progress: Progress) -> Iterator[tuple[Window, dict[str, Array]]]:
        windows = self.image.raster.tiles(self.splitting.samples.features.shape[1])
        areas, outside, total = PixelAreas(self.layouts["inside"].grid), 0.0, 0.0
        for done, window in enumerate(windows):
            maps = self._draw(window, progress.part(done / len(windows), (done + 1) / len(windows)))
            area = areas.within(window)
            outside += area[maps["inside"] == 0].sum()
            total += area[maps["inside"] != NO_FLAG].sum()
            yield window, maps
        self.coverage = replace(self.coverage, share_outside=outside / total, sampled=None)

    def _draw(self, window: Window, progress: Progress) -> dict[str, Array]:
        pixels = np.argwhere(np.ones(window.shape, bool)) + window[:2]
        land = self.image.read(pixels, progress.part(0, 0.1))
        labels, valid = self.splitting.samples.labels, land.has_data
        maps = {
            name: np.full(len(pixels), layout.nodata, layout.dtype)
            for name, layout in self.layouts.items()
        }
        if valid.any():
            land, known = land.take(valid), self.coverage.applicability
            index = in_chunks(known.measure, land.features, self.threads, progress.part(0.1, 0.5))
            maps["dissimilarity"][valid], maps["inside"][valid] = index, index <= known.threshold
            if self.model is not None:
                made = in_chunks(self.model, land.features, self.threads, progress.part(0.5, 0.8))
                maps["prediction"][valid] = _codes(labels)[made] if labels.classes else made
                if "expected" in maps:
                    rest = progress.part(0.8, 1)
                    maps["expected"][valid] = self._expect(pixels[valid], land, index, made, rest)
        return {name: values.reshape(window.shape) for name, values in maps.items()}

    def _expect(
        self, pixels: Array, land: Neighbourhoods, index: Array, made: Array, progress: Progress
    ) -> Array | float:
        unlabelled, samples = self.sections["unlabelled"], self.splitting.samples
        outlook, same = unlabelled.outlook, unlabelled.land.same_ground
        expected = outlook.target or outlook.home
        if expected.doubts.too_many:
            return np.nan
        if same and self.first:
            sites = Sites.on_grid(self.layouts["inside"].grid, pixels)
            land = same.date.earlier(
                self.first.read_at(sites, samples.sites, progress.part(0, 0)), land
            )
            measure = self.coverage.applicability.measure
            index = in_chunks(measure, land.features, self.threads, progress.part(0, 0))

        def loss(rows: Array) -> Array:
            return expected.loss_of(outlook.witness.opinion(rows[:, 2:], rows[:, 0]), rows[:, 1])

        rows = np.column_stack([index, made, outlook.context(land)])
        losses = in_chunks(loss, rows, self.threads, progress)
        return self.sections["metric"].of_loss(losses, expected.variance(samples.labels))


def prepare_maps(
    request: Request, target: RasterSource | None, wanted: Collection[str], progress: Progress
) -> Mapper:
    """Test the model on spatial folds, calibrate on those, and fit it to all samples."""
    source, config = target or request.source.image, request.split.config
    if source is None:
        raise InputError("With FEATURE_FIELDS, give the image to be mapped as TARGET_RASTER.")
    request, drawn = with_plan(request)
    samples = load_request(request, progress.part(0, 0.1))
    target = target and with_categories(target, samples, request.source.image)
    raster = (target or source).open(progress)
    grid, other = raster.measured(progress.quiet()), None
    if target is not None:
        loading = progress.part(0.1, 0.1)
        samples, scene = load_scene(samples, request.source.image, target, config.window, loading)
        other = target, scene
    splitting = split_samples(samples, request.split, progress.part(0.1, 0.2))
    samples, sections = splitting.samples, splitting.sections(progress)
    scenes = read_scenes(samples, request.split, other, progress.part(0.2, 0.22))
    if scenes is None or not (scenes.land.home or scenes.land.target):
        raise InputError("PREDICTION_AREA lies off the image that is to be mapped. Unset it.")
    testing, sampling = progress.part(0.22, 0.9), sampling_of(samples, drawn)
    sections.update(assess_for_map(splitting, request.trial, scenes, testing, sampling))
    model, trial = None, request.trial
    if {"prediction", "expected"} & set(wanted):
        job = [lambda check: trial.model.fit(samples.features, samples.labels, config.seed, check)]
        model = run_jobs(job, trial.threads, progress.part(0.9, 1))[0]

    tile = raster.tiles(samples.features.shape[1])[0].shape
    numbers = RasterLayout(grid, [], "float32", np.nan, tile=tile)
    same_unit = grid.ground.unit == samples.sites.ground.unit
    reach = splitting.scene.find_range().reach
    tags = {RANGE_TAG: repr(reach)} if same_unit else {}
    flags = {0: (tr("outside"), palette.VERMILION), 1: (tr("inside"), palette.SKY)}
    layouts = {
        "prediction": _prediction_layout(replace(numbers, bands=["prediction"]), samples.labels),
        "dissimilarity": replace(numbers, bands=["dissimilarity"], tags=tags),
        "inside": RasterLayout(grid, ["inside"], "uint8", NO_FLAG, flags, tile=tile),
    }
    if "expected" in wanted:
        layouts["expected"] = replace(numbers, bands=["expected score"])
    sections["class_codes"] = _codes(samples.labels) if samples.labels.classes else None
    image, first = Image(raster, scenes.judged.bands, config.window), None
    if scenes.land.same_ground and request.source.image:
        first = Image(request.source.image.open(), samples.bands, config.window)
    coverage = sections.pop("coverage")
    return Mapper(image, first, splitting, model, trial.threads, reach, layouts, coverage, sections)


def assess_for_map(
    splitting: Splitting,
    trial: Trial,
    scenes: Scenes,
    progress: Progress,
    sampling: Sampling | None = None,
) -> dict[str, Any]:
    """The parts of the record on how good the map will be: a diagnosis without its controls."""
    samples, plan, seed = splitting.samples, splitting.plan, splitting.plan.config.seed
    trial, resampler = trial.prepared(splitting)
    question = Question(samples, splitting.scene, resampler, trial.model)
    survey, spatial = (
        Survey(samples, plan, scenes.land, question.table),
        plan_spatial(question, plan),
    )
    near = folds_like_the_map(question, plan, progress.part(0, 0))
    store = PredictionStore(survey.table, seed, on_threads(trial.threads), progress.part(0, 0.8))
    planned = {"spatial": spatial, **survey.plan(trial.model, near)}
    predictions, threads = store.predict(planned), trial.threads
    known = calibrate(samples, predictions["spatial"], seed, threads, progress.part(0.8, 0.88))
    return {
        "metric": resampler.metric,
        "model": as_tested(trial.model, store, progress),
        "spatial": summarise(samples.labels, predictions["spatial"], resampler.metric),
        "coverage": coverage_of(
            scenes.judged, scenes.name, known, threads, progress.part(0.88, 0.9)
        ),
        "unlabelled": score_land(
            survey, question, predictions, known, seed, threads, progress.part(0.9, 1), sampling
        ),
    }


def _codes(labels: Labels) -> Array:
    """The classes' own codes if they are whole numbers, else 1, 2, 3 in their order."""
    own = labels.whole_codes()
    return np.array(own) if own else np.arange(len(labels.classes or ())) + 1


def _prediction_layout(layout: RasterLayout, labels: Labels) -> RasterLayout:
    if labels.classes is None:
        return layout
    codes = _codes(labels).tolist()
    if min(codes) < 0 or max(codes) > MAX_LEGEND_CODE:
        return replace(layout, dtype="int32", nodata=np.iinfo(np.int32).min)
    dtype = "uint8" if max(codes) < 255 else "uint16"
    legend = dict(zip(codes, zip(labels.classes, palette.class_colours(len(codes)))))
    return replace(
        layout, dtype=dtype, nodata=0 if min(codes) else np.iinfo(dtype).max, legend=legend
    )
