"""The applicability job: a map, and where it can be trusted, tile by tile."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..diagnosis.applicability import Applicability, calibrate, in_chunks
from ..errors import InputError
from ..evaluation.fit_plan import CrossValidation, SampleTable
from ..evaluation.models import Step
from ..evaluation.runners import on_threads, run_jobs
from ..evaluation.store import PredictionStore
from ..evaluation.summary import summarise
from ..geo.areas import PixelAreas
from ..geo.grid import Window
from ..geo.writing import MAX_LEGEND_CODE, RasterLayout
from ..language import tr
from ..progress import Progress
from ..reporting import palette
from ..samples.labels import Labels
from ..samples.raster import Raster, RasterSource
from ..samples.scene import load_scene, sample_scene
from ..samples.spectra import read_pixels
from .blocksplit import Splitting, split_samples
from .coverage import Coverage, coverage_of
from .evaluate import Request, as_tested, load_request

#: The tag in which a dissimilarity raster passes the samples' range on to a sampling plan.
RANGE_TAG = "GEOHOLDOUT_RANGE"
NO_FLAG = 255


@dataclass
class Mapper:
    """Draws the four maps of a scene. `share_outside` is known once all tiles have been drawn."""

    image: Raster
    #: The image's number for each of the samples' bands.
    bands: list[int]
    splitting: Splitting
    model: Step | None
    applicability: Applicability
    threads: int | None
    range: float
    layouts: dict[str, RasterLayout]
    coverage: Coverage
    sections: dict[str, Any]

    def tiles(self, progress: Progress) -> Iterator[tuple[Window, dict[str, Array]]]:
        windows = self.image.tiles(self.splitting.samples.features.shape[1])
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
        samples, halo = self.splitting.samples, self.splitting.plan.config.window // 2
        features = read_pixels(self.image, pixels, self.bands, halo, progress.part(0, 0.1))
        features = features.reshape(len(pixels), -1)
        valid = ~np.isnan(features).any(axis=1)
        maps = {
            name: np.full(len(pixels), layout.nodata, layout.dtype)
            for name, layout in self.layouts.items()
        }
        if valid.any():
            features, known = features[valid], self.applicability
            index = in_chunks(known.measure, features, self.threads, progress.part(0.1, 0.6))
            maps["dissimilarity"][valid], maps["expected"][valid] = index, known.expected(index)
            maps["inside"][valid] = index <= known.threshold
            if self.model is not None:
                made = in_chunks(self.model, features, self.threads, progress.part(0.6, 1))
                labels = samples.labels
                maps["prediction"][valid] = _codes(labels)[made] if labels.classes else made
        return {name: values.reshape(window.shape) for name, values in maps.items()}


def prepare_maps(
    request: Request, target: RasterSource | None, predict: bool, progress: Progress
) -> Mapper:
    """Test the model on spatial folds, calibrate on those, and fit it to all samples."""
    source, config, trial = target or request.source.image, request.split.config, request.trial
    if source is None:
        raise InputError("With FEATURE_FIELDS, give the image to be mapped as TARGET_RASTER.")
    samples, image = load_request(request, progress.part(0, 0.1)), Raster(source, progress)
    grid, scene = image.measured(progress.quiet()), None
    if target is not None:
        loading = progress.part(0.1, 0.1)
        samples, scene = load_scene(samples, request.source.image, target, config.window, loading)
    splitting = split_samples(samples, request.split, progress.part(0.1, 0.2))
    samples, plan, seed = splitting.samples, splitting.plan, config.seed
    sections = splitting.sections(progress)
    tested = trial.in_stages(samples).model
    folds = CrossValidation(tested, [plan.folds(repeat) for repeat in range(len(plan.splits))])
    fitting = progress.part(0.2, 0.75)
    store = PredictionStore(SampleTable.of(samples), seed, on_threads(trial.threads), fitting)
    spatial = store.predict({"spatial": folds})["spatial"]
    sections.update(
        model=as_tested(tested, store, progress), spatial=summarise(samples.labels, spatial)
    )
    known = calibrate(samples, spatial, seed, trial.threads, progress.part(0.75, 0.9))
    model = None
    if predict:
        job = [lambda check: trial.model.fit(samples.features, samples.labels, seed, check)]
        model = run_jobs(job, trial.threads, progress.part(0.9, 0.98))[0]
    scene = scene or sample_scene(image, samples.bands, config.window, progress.part(1, 1))
    coverage = coverage_of(scene, source.name, known, trial.threads, progress.part(0.98, 1))

    tile = image.tiles(samples.features.shape[1])[0].shape
    numbers = RasterLayout(grid, [], "float32", np.nan, tile=tile)
    same_unit = grid.ground.unit == samples.sites.ground.unit
    reach = splitting.scene.find_range().reach
    tags = {RANGE_TAG: repr(reach)} if same_unit else {}
    flags = {0: (tr("outside"), palette.VERMILION), 1: (tr("inside"), palette.SKY)}
    layouts = {
        "prediction": _prediction_layout(replace(numbers, bands=["prediction"]), samples.labels),
        "dissimilarity": replace(numbers, bands=["dissimilarity"], tags=tags),
        "inside": RasterLayout(grid, ["inside"], "uint8", NO_FLAG, flags, tile=tile),
        "expected": replace(numbers, bands=["expected score"]),
    }
    bands = [band.number for band in scene.bands]
    sections["class_codes"] = _codes(samples.labels) if samples.labels.classes else None
    return Mapper(
        image, bands, splitting, model, known, trial.threads, reach, layouts, coverage, sections
    )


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
