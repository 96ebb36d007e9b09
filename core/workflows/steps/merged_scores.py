"""The score and the check points of a map whose small patches have been merged (sieved).

The score is estimated, or for a taught map (one that has learnt from new labels) measured again on
its check points. A pixel's loss is its chance of being wrong.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...diagnosis.verdict import shown
from ...mapping.merged_pixels import GAIN_ERROR, MergedExpectation, MergedLosses
from ...mapping.model import Taught
from ...mapping.sieving import NO_CLASS, sieved_at
from ...progress import Progress
from ...samples.areas.map_area import Polygons
from ...statistics.map_accuracy import Z
from ...statistics.resampling import Estimate
from ...teaching.feature_space import Points
from ...teaching.held_out import HeldOut, hold_out, shapes_beside, with_classes
from ...teaching.new_labels import pixel_numbers
from ...teaching.rounds import remeasured
from ...teaching.taught_model import Lesson, TaughtModel, forecast_in_parts
from ...teaching.teacher import Teacher
from ...unlabelled.findings import judge_shift
from ...unlabelled.land import Area, Image
from .final_map import FinalMap
from .taught_map import teaching_pool, with_measured_score, with_titles
from .unlabelled import loss_thumbnail

#: The pixels whose features are held at once.
CHUNK = 50_000


def with_merged_score(
    final: FinalMap, classes: Array, is_merged: Array, clip: Polygons | None, progress: Progress
) -> tuple[FinalMap, MergedLosses | None]:
    """Return a final map that tells of the merged map, and the rule for its pixels' losses.

    `classes` are those of its area's pixels after the `merging`, and negative where it has none.
    Where nothing is known of the losses, there is no rule.
    """
    earlier = final.teaching
    if final.model.taught:
        final, rule = _measured(final, classes, is_merged, clip, progress)
    else:
        final, rule = _estimated(final, classes, is_merged)
    score = final.model.score
    if score is not None and not np.isnan(score.value):
        metric = final.model.assessor.resampler.metric
        progress.note("The finished map scores {score}.", score=shown(score, metric))
    if earlier and final.teaching and final.teaching.advice != earlier.advice:
        progress.note(final.teaching.next_step)
    return final, rule


def _estimated(
    final: FinalMap, classes: Array, is_merged: Array
) -> tuple[FinalMap, MergedLosses | None]:
    """Return the map with its score moved by the merging's expected gain, and the losses' rule."""
    unlabelled = final.unlabelled
    before = unlabelled.estimates.of_map
    stated = unlabelled.target or unlabelled.map
    if before is None or stated is None or unlabelled.area is None:
        return final, None
    model = final.model
    resampler = model.assessor.resampler
    rule = MergedLosses.of(before.losses, is_merged, len(resampler.labels.classes or ()))
    classes = np.where(is_merged, classes, before.pixels.predicted.values)
    after = MergedExpectation.of(before, classes, rule(before.losses, is_merged))

    value = after.score(resampler).value
    gain = value - before.score(resampler).value
    # In another metric than the accuracy, the same wrong pixels weigh more or less.
    weight = (1 - value) / max(after.losses.mean(), 1e-9)
    score = _moved(stated.score, gain, GAIN_ERROR * is_merged.mean() * weight)
    score = resampler.within_scale(score)
    stated = replace(stated, score=score, classes=after.classes(resampler.labels))

    is_target = unlabelled.target is not None
    estimates = replace(unlabelled.estimates, home=after, target=after if is_target else None)
    pool = replace(unlabelled, estimates=estimates).check_pool(model.samples.all_sites)
    thumbnail = loss_thumbnail(unlabelled.area.sites, after.losses, resampler)
    if is_target:
        shift = judge_shift(unlabelled.land, unlabelled.estimates, stated, model.samples.bands)
        unlabelled = replace(unlabelled, target=stated, shift=shift, thumbnail=thumbnail)
    else:
        unlabelled = replace(unlabelled, map=stated, thumbnail=thumbnail)
    return replace(final, model=replace(model, score=score, pool=pool), unlabelled=unlabelled), rule


def _moved(score: Estimate, gain: float, margin: float) -> Estimate:
    """Return a score plus a `gain`, whose own 95 % `margin` adds to the interval in quadrature."""
    value = min(score.value + gain, 1.0)
    return Estimate(
        value,
        value - np.hypot(score.value - score.low, margin),
        value + np.hypot(score.high - score.value, margin),
        np.hypot(score.standard_error, margin / Z),
    )


def _measured(
    final: FinalMap, classes: Array, is_merged: Array, clip: Polygons | None, progress: Progress
) -> tuple[FinalMap, MergedLosses | None]:
    """Return a taught map measured again, and the losses' rule.

    Each held-out model's map is merged around its check points, as the map itself was.
    """
    model = final.model
    fitted, taught, image, area = _parts(final)
    pool = _points_at(np.asarray(area.sites.pixels), area.pixels.features, fitted, image)
    forecast = with_classes(forecast_in_parts(fitted.lesson, pool), classes)
    is_its_image = model.score is not None or final.teaching is not None
    if is_its_image:
        model = replace(model, pool=teaching_pool(area, forecast, pool, taught.new_labels))
    if taught.errors is None:
        return replace(final, model=model), None

    losses = taught.errors.losses(forecast.loss)
    rule = MergedLosses.of(losses, is_merged, forecast.values.shape[1])
    findings = final.teaching
    if model.score is not None:
        metric = model.assessor.resampler.metric
        merged = _MergedMaps(final, clip, progress)
        held = merged.held_out(Teacher(pool, fitted.space.group, model.assessor.labels))
        rule = rule.at_level(losses, is_merged, 1 - held.accuracy(metric).value)
        model = replace(model, score=held.score(metric))
        if findings:
            first = merged.at(merged.check_points, lambda points: points.first)
            findings = remeasured(findings, held, first, forecast, metric)
            findings = with_titles(findings, model.samples)
    final = replace(final, model=model, teaching=findings)
    return with_measured_score(final, rule(losses, is_merged)), rule


class _MergedMaps:
    """The maps that other lessons would draw of a taught map's image, merged as that one is."""

    def __init__(self, final: FinalMap, clip: Polygons | None, progress: Progress) -> None:
        self._fitted, self._taught, self._image, _ = _parts(final)
        self._least = final.merging.pixels if final.merging else 1
        self._clip = clip
        self._progress = progress
        new = self._taught.new_labels
        self._learnt = new.take(
            np.isin(pixel_numbers(new.pixels), pixel_numbers(self._taught.pixels))
        )
        self.check_points = self._learnt.pixels[self._learnt.is_check_point]

    def held_out(self, teacher: Teacher) -> HeldOut:
        """Return the check points, with the merged class of a map that has not learnt from them."""

        def finish(lesson: Lesson, pixels: Array) -> Array:
            return self.at(pixels, lambda points: forecast_in_parts(lesson, points).values)

        learnt = self._learnt
        features = self._image.features(learnt.pixels, Progress())
        points = _points_at(learnt.pixels, features, self._fitted, self._image)
        tied_shapes = shapes_beside(self._taught.new_labels, is_image=True)
        count = len(self.check_points)
        return hold_out(teacher, learnt, points, count, tied_shapes, self._progress, finish)

    def at(self, pixels: Array, chances: Callable[[Points], Array]) -> Array:
        """Return the merged classes at some pixels, of a map that has these `chances` anywhere."""

        def of_chunk(chunk: Array) -> Array:
            self._progress.check_cancel()
            features = self._image.features(chunk, Progress())
            is_mapped = ~np.isnan(features).any(axis=1)
            if self._clip is not None:
                is_mapped &= self._clip.hold(chunk)
            classes = np.full(len(chunk), NO_CLASS)
            if is_mapped.any():
                points = _points_at(
                    chunk[is_mapped], features[is_mapped], self._fitted, self._image
                )
                classes[is_mapped] = chances(points).argmax(axis=1)
            return classes

        def classify(wanted: Array) -> Array:
            chunks = np.array_split(wanted, len(wanted) // CHUNK + 1)
            return np.concatenate([of_chunk(chunk) for chunk in chunks])

        return sieved_at(pixels, classify, self._image.raster.grid.shape, self._least)


def _points_at(pixels: Array, features: Array, fitted: TaughtModel, image: Image) -> Points:
    return fitted.points(fitted.with_context(features, image.raster, image.bands, pixels))


def _parts(final: FinalMap) -> tuple[TaughtModel, Taught, Image, Area]:
    """Return a taught map's fitted model, what it was taught, its image and its area."""
    model = final.model
    area = final.unlabelled.area
    if not (isinstance(model.fitted, TaughtModel) and model.taught and final.image and area):
        raise TypeError("It is no taught map of an image.")
    return model.fitted, model.taught, final.image, area
