"""The steps by which workflows estimate a map's score on land without labels.

"Home" is the labelled image, and the target is another image or table to be mapped. Check points
are the places whose labels would measure the map.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Optional

import numpy as np

from ...arrays import Array, standardise
from ...diagnosis.verdict import shown
from ...errors import InputError
from ...fieldwork.check_points import CheckPool, first_priorities, read_plan
from ...fieldwork.reference_sample import ReferenceSample
from ...fieldwork.training_overlap import fresh_pixels
from ...geo.sites import Sites
from ...language import tr
from ...mapping.coverage import THUMBNAIL_CELLS
from ...progress import Progress
from ...reporting.thumbnails import CodeThumbnail, code_thumbnail
from ...samples.areas.scene import sample_area, sample_scene
from ...samples.labels.values import Labels
from ...samples.rasters.raster import RasterSource
from ...samples.samples import Samples
from ...statistics.metrics import mean
from ...statistics.resampling import Estimate, Resampler
from ...statistics.sampled_score import sampled_score
from ...statistics.weighted_accuracy import Sampling
from ...unlabelled.area_score import ExpectedLosses, Extrapolation, widened
from ...unlabelled.assessment_plan import AreaEstimates
from ...unlabelled.assessor import Assessor, far_share
from ...unlabelled.findings import AreaScore, Shift, area_score, judge_shift, spanning_both
from ...unlabelled.land import Area, Image, LandPixels, land_of_rows, read_land
from ..blocksplit import SplitRequest, SplitResult
from ..evaluate import FitRequest

#: A target's image, unless it is a table's rows, and pixels or rows that stand for it.
TargetScene = tuple[Optional[RasterSource], Samples]
#: A probability sample is of the whole map only if at most this share of it is far from labels.
MOST_FAR = 0.1
#: The thumbnail's three levels meet at these chances of a wrong class, or shares of the variance.
LEVELS = (0.2, 0.5)


@dataclass(frozen=True)
class Scenes:
    """The images of a run, and the pixels that were sampled to stand for them."""

    #: Pixels of what is mapped, if anything is.
    judged: Samples | None
    #: What the user calls that.
    name: str
    land: LandPixels
    #: The labelled image.
    home: Image | None = None
    #: Pixels that stand for the labelled image.
    home_scene: Samples | None = None
    #: The image to be mapped.
    mapped: Image | None = None


@dataclass(frozen=True)
class UnlabelledScores:
    """The scores to expect of the labelled image's `map`, and of a `target`."""

    map: AreaScore | None
    target: AreaScore | None
    #: How the target differs from the labelled image.
    shift: Shift | None
    #: A picture of the expected errors on the target, or else on the map.
    thumbnail: CodeThumbnail | None
    estimates: AreaEstimates
    land: LandPixels

    @property
    def area(self) -> Area | None:
        """The area that is mapped."""
        return self.land.target or self.land.home

    def check_pool(self, trained: Sites) -> CheckPool | None:
        """Return the mapped area's pixels from which check points are drawn."""
        area = self.area
        expected = self.estimates.target or self.estimates.home
        if area is None or expected is None:
            return None
        classes = self.estimates.assessor.labels.classes
        predicted = expected.pixels.predicted.values

        def priorities(fresh: Array) -> tuple[Array, Array]:
            rank, worth = first_priorities(expected.losses[fresh], predicted[fresh], bool(classes))
            return rank, np.ones(len(worth)) if self.estimates.of_map is None else worth

        values = predicted.round().astype(np.int64) if classes else predicted
        return pool_of_area(area, Labels(values, classes), trained, priorities)


def pool_of_area(
    area: Area, mapped: Labels, trained: Sites, priorities: Callable[[Array], tuple[Array, Array]]
) -> CheckPool:
    """Return the pool of an area's pixels, which are `mapped` so by a model of `trained` sites.

    `priorities` gives the rank and the worth of those pixels that may be drawn.
    """
    fresh = fresh_pixels(area.sites, trained)
    groups = (area.pixels.features[fresh], mapped.take(fresh).columns(), area.sites.space[fresh])
    features = np.hstack([_with_unit_variance(group) for group in groups])
    rows = None if area.rows is None else area.rows[fresh]
    return CheckPool.of(area.sites.take(fresh), *priorities(fresh), features, rows)


def _with_unit_variance(columns: Array) -> Array:
    """Return standardised columns whose variances add up to 1."""
    scaled = standardise(columns)
    return scaled / np.sqrt(scaled.shape[1]) if scaled.size else np.zeros((len(columns), 1))


def with_sampling_plan(request: FitRequest) -> tuple[FitRequest, ReferenceSample | None]:
    """Return the request, and how its labels were drawn if all are the points of one plan.

    The request's source is then the one that `read_plan` gives.
    """
    try:
        source, drawn = read_plan(request.source, Progress())
    except InputError:
        return request, None
    if drawn:
        request = replace(request, source=source)
    return request, drawn


def read_scenes(
    samples: Samples,
    request: SplitRequest,
    target: TargetScene | None,
    progress: Progress,
    with_home: bool = True,
) -> Scenes:
    """Return the labelled pixels, and those of the areas to score: home, and any `target`."""
    window = request.config.feature_window
    source, judged = target or (None, None)
    name = source.name if source else tr("the target")
    target_image = None
    target_pixels = judged
    if source is not None and judged is not None:
        target_image = Image(source.open(progress), judged.bands, window)
    if target_image and request.area and request.target is not None:
        sampling = progress.part(0, 0)
        target_pixels = (
            sample_area(target_image.raster, request.area, target_image.bands, sampling, window)
            or judged
        )
    if request.image is None:
        land = land_of_rows(samples, target_pixels, name)
        if (
            target_image and land.target
        ):  # The labels are a table's rows, but what is mapped is not.
            land = replace(land, target=replace(land.target, rows=None))
        return Scenes(judged, name, land, mapped=target_image)

    image = Image(request.image.open(progress), samples.bands, window)
    whole = sample_scene(image.raster, samples.bands, window, progress.part(0, 0.2))
    home = whole if with_home else None
    if with_home and request.area is not None:
        home = sample_area(image.raster, request.area, samples.bands, progress.part(0.2, 0.3))
    target_area = (target_image, target_pixels) if target_image and target_pixels else None
    land = read_land(samples, image, home, target_area, progress.part(0.3, 1))
    if land.home and request.area:
        land = replace(land, home=replace(land.home, name=request.area.name))
    if target_image is None:
        return Scenes(whole, request.image.name, land, image, whole, image)
    return Scenes(judged, name, land, image, whole, target_image)


def score_areas(
    land: LandPixels,
    estimates: AreaEstimates,
    samples: Samples,
    near_tests: Array | None,
    sampling: Sampling | None,
    progress: Progress,
) -> UnlabelledScores:
    """Return the scores of the labelled image and of a target, and the target's shift.

    `near_tests` are predictions by folds at the image's distances. `sampling` is how the labels
    were drawn, if they are a probability sample.
    """
    assessor = estimates.assessor
    resampler = assessor.resampler
    home = None
    target = None
    shift = None
    thumbnail = None
    if land.home and estimates.home:
        home = area_score(land.home.name, estimates.home, resampler)
        if near_tests is not None and home.far <= MOST_FAR:
            home, expected = _as_sample(home, estimates.home, near_tests, assessor, sampling)
            estimates = replace(estimates, home=expected)
        _log_score(home, resampler, progress)
    if land.target and estimates.target:
        target = area_score(land.target.name, estimates.target, resampler)
        if estimates.if_real:
            target = spanning_both(target, area_score(target.name, estimates.if_real, resampler))
        shift = judge_shift(land, estimates, target, samples.bands)

    area = land.target or land.home
    if area and estimates.of_map:
        thumbnail = loss_thumbnail(area.sites, estimates.of_map.losses, resampler)
    return UnlabelledScores(home, target, shift, thumbnail, estimates, land)


def loss_thumbnail(sites: Sites, losses: Array, resampler: Resampler) -> CodeThumbnail:
    """Return a small picture of where a map is likely to be wrong."""
    labels = resampler.labels
    scale = 1 if labels.classes else resampler.metric.loss(labels, labels.values.mean()).mean()
    return code_thumbnail(sites, np.searchsorted(LEVELS, losses / scale), cells=THUMBNAIL_CELLS)


def map_score(
    unlabelled: UnlabelledScores | None,
    by_folds: Estimate | None,
    splitting: SplitResult,
    resampler: Resampler,
) -> Estimate | None:
    """Return the score of the labelled area's map.

    It comes from that area's pixels. Without any, it is the score `by_folds` at the map's
    distances, with an interval that allows for how far the map reaches.
    """
    if unlabelled and unlabelled.map:
        return unlabelled.map.score
    if by_folds is None:
        return None
    far = far_share(splitting.scene.map_distances(), splitting.samples.all_sites.diagonal)
    return widened(by_folds, Extrapolation(far), resampler)


def _log_score(area: AreaScore, resampler: Resampler, progress: Progress) -> None:
    if np.isnan(area.score.value):
        progress.warn(
            "No score can be given for '{name}': most of it is unlike anything that the model was "
            "tested on. Label its check points.",
            name=area.name,
        )
    else:
        score = shown(area.score, resampler.metric)
        progress.note("Over '{name}', expect {score}.", name=area.name, score=score)


def _as_sample(
    area: AreaScore,
    expected: ExpectedLosses,
    near_tests: Array,
    assessor: Assessor,
    sampling: Sampling | None,
) -> tuple[AreaScore, ExpectedLosses]:
    """Return the score of labels that are a probability sample, which needs no model of errors.

    Labels without weights pass for one if they are not clustered, and the estimate from the map's
    pixels lies within their interval.
    """
    resampler = assessor.resampler
    labels = assessor.labels
    losses = mean(resampler.metric.loss(labels, near_tests))
    weight = None
    if sampling and not np.isnan(losses).any():
        score = sampled_score(labels, near_tests, sampling, resampler.metric)
        weight = sampling.design.weight
    else:
        score = resampler.score(near_tests)
        if assessor.clustered or not score.low <= area.score.value <= score.high:
            return area, expected
    loss = np.average(losses[~np.isnan(losses)], weights=weight)
    expected = expected.at_level(float(loss))
    basis = "random" if weight is None else "sample"
    return replace(area, score=score, basis=basis, classes=expected.classes(labels)), expected
