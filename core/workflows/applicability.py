"""The applicability workflow: a model's map, its score, and its area of applicability."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ..diagnosis.applicability import MAX_TESTED
from ..errors import InputError
from ..evaluation.learner import Learner
from ..evaluation.summary import Summary, summarise
from ..fieldwork.check_points import CheckPoints, sampling_of
from ..fieldwork.reference_sample import ReferenceSample
from ..mapping.mapper import Mapper
from ..progress import Progress
from ..samples.areas.scene import load_scene
from ..samples.rasters.raster import RasterSource
from ..samples.samples import Samples
from .blocksplit import SplitResult, split_samples
from .evaluate import FitRequest, load_request
from .steps.final_map import FinalMap, make_map
from .steps.unlabelled import TargetScene, read_scenes, with_sampling_plan

#: The tag in which a dissimilarity raster passes the samples' range on to a sampling plan.
RANGE_TAG = "GEOHOLDOUT_RANGE"


@dataclass(frozen=True)
class ApplicabilityRun:
    """A model's map, its score on the spatial folds, and the range of the labels' residuals."""

    splitting: SplitResult
    split_parts: dict[str, Any]
    map: FinalMap
    learner: Learner
    spatial: Summary
    range: float

    def mapper(self, wanted: Collection[str], threads: int | None) -> Mapper | None:
        """Return what draws the `wanted` rasters, or None if there is no image.

        It also measures, on every pixel, the share outside the area of applicability.
        """
        mapper = self.map.mapper({*wanted, "inside"}, threads)
        if mapper is None:
            return None
        return with_range_tag(mapper, self.splitting, self.range)

    def check_points(self, count: int, seed: int) -> CheckPoints | None:
        """Return the places whose labels would measure the map."""
        return self.map.check_points(count, seed)

    def parts(self, mapper: Mapper | None) -> dict[str, Any]:
        """Return the parts of the record."""
        model_parts = {"model": self.learner, "spatial": self.spatial}
        return {**self.split_parts, **model_parts, **self.map.parts(mapper)}


def with_range_tag(mapper: Mapper, splitting: SplitResult, reach: float) -> Mapper:
    """Return a mapper whose dissimilarity raster carries the samples' range, in its own unit."""
    layout = mapper.layouts.get("dissimilarity")
    if layout is None or layout.grid.ground.unit != splitting.samples.sites.ground.unit:
        return mapper
    tagged = replace(layout, tags={RANGE_TAG: repr(reach)})
    return replace(mapper, layouts={**mapper.layouts, "dissimilarity": tagged})


def run_applicability(
    request: FitRequest, target: RasterSource | None, progress: Progress
) -> ApplicabilityRun:
    """Return the assessed map of a `target` image, or else of the labelled image.

    The phases: load the samples and the target, split the samples, then test, fit and assess the
    model.
    """
    if target is None and request.source.image is None:
        raise InputError("With FEATURE_FIELDS, give the image to be mapped as TARGET_RASTER.")
    request, drawn = with_sampling_plan(request)
    samples, target_scene = load_applicability(request, target, progress.part(0, 0.1))
    return map_samples(samples, target_scene, request, drawn, progress.part(0.1, 1))


def load_applicability(
    request: FitRequest, target: RasterSource | None, progress: Progress
) -> tuple[Samples, TargetScene | None]:
    """Return the samples, and a `target` image with pixels of it, in the bands that both have."""
    samples = load_request(request, progress)
    if target is None:
        return samples, None
    loading = progress.part(1, 1)
    target = request.target_as_read(samples, target, loading)
    window = request.split.config.feature_window
    samples, scene, target = load_scene(samples, request.source.image, target, window, loading)
    return samples, (target, scene)


def map_samples(
    samples: Samples,
    target: TargetScene | None,
    request: FitRequest,
    drawn: ReferenceSample | None,
    progress: Progress,
) -> ApplicabilityRun:
    """Split loaded samples, and return their map. `drawn` is their sampling plan, if any."""
    splitting = split_samples(samples, request.split, progress.part(0, 0.1))
    return map_split(splitting, target, request, drawn, progress)


def map_split(
    splitting: SplitResult,
    target: TargetScene | None,
    request: FitRequest,
    drawn: ReferenceSample | None,
    progress: Progress,
) -> ApplicabilityRun:
    """Return the assessed map of samples that have been split."""
    if len(splitting.samples) >= MAX_TESTED and not request.split.config.repeats:
        splitting = replace(splitting, plan=splitting.plan.first(1))  # That gives tests enough.
    samples = splitting.samples
    split_parts = splitting.sections(progress)
    scenes = read_scenes(samples, request.split, target, progress.part(0.1, 0.13))
    if not (scenes.land.home or scenes.land.target):
        raise InputError("PREDICTION_AREA lies off the image that is to be mapped. Unset it.")
    trial = request.trial_on(samples, target, progress.part(0.13, 0.13))
    tested = make_map(splitting, trial, scenes, sampling_of(samples, drawn), progress.part(0.13, 1))
    metric = tested.map.model.assessor.resampler.metric
    spatial = summarise(samples.labels, tested.spatial, metric)
    reach = splitting.scene.find_range().reach
    return ApplicabilityRun(splitting, split_parts, tested.map, tested.learner, spatial, reach)
