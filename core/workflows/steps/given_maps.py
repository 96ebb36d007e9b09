"""The estimated scores, errors and check points of one or two finished maps, with no new label.

They come from the judge: a model of ours, fitted to the user's labels (`judge.py`).
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...fieldwork.check_points import CheckPool, first_priorities
from ...judging.disagreement import UNKNOWN_LOSS, deciding_priorities, sides
from ...judging.evidence import Evidence
from ...judging.findings import Judged, OtherMapFindings, UnknownClass, which_is_better
from ...judging.scores import Scorer, judgement_of
from ...mapping.coverage import THUMBNAIL_CELLS
from ...mapping.drawing import Drawing
from ...mapping.judged_drawing import JudgedDrawing, JudgedRaster, disagreement_layout, gaps_between
from ...mapping.layouts import map_layouts
from ...mapping.mapper import Mapper
from ...progress import Progress
from ...reporting.thumbnails import CodeThumbnail, code_thumbnail
from ...samples.labels.class_pairing import ClassNames
from ...samples.labels.values import Labels
from ...samples.loading.label_layer import LabelLayer
from ...samples.maps.given_map import GivenMap
from ...samples.rasters.raster import RasterSource
from ...statistics.metrics import Metric
from ...statistics.resampling import Estimate
from ...unlabelled.findings import AreaScore
from .final_map import FinalMap
from .judge import Judge
from .unlabelled import UnlabelledScores, loss_thumbnail, pool_of_area

NO_SCORE = Estimate(np.nan, np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class MapSources:
    """A finished `map`, its `probabilities`, and an `other` one to compare it with."""

    map: RasterSource
    other: RasterSource | None = None
    probabilities: RasterSource | None = None
    #: What the user says of their classes.
    names: ClassNames = field(default_factory=ClassNames)
    #: The same for the other map, if that differs.
    other_names: ClassNames | None = None
    zero_is_class: bool = False


@dataclass(frozen=True)
class JudgedMaps:
    """One or two `maps`, each with the `evidence` on it at the pixels of the judge's area."""

    judge: Judge
    scorer: Scorer
    maps: tuple[JudgedRaster, ...]
    evidence: tuple[Evidence, ...]

    @classmethod
    def of(
        cls,
        sources: MapSources,
        final: FinalMap,
        polygons: LabelLayer | None,
        metric: Metric,
        progress: Progress,
    ) -> JudgedMaps:
        """Return the maps, or their part in `polygons`, judged by the model of a `final` map."""
        names = (sources.names, sources.other_names or sources.names)
        zero_is_class = sources.zero_is_class
        first = _opened(sources.map, names[0], zero_is_class, final, progress.part(0, 0.2))
        judge = Judge.over(first, final, polygons, progress.part(0.2, 0.8))
        if sources.probabilities:
            first = first.with_probabilities(sources.probabilities, judge.pixels, progress)
        given_maps = [first]
        if sources.other:
            given_maps.append(
                _opened(sources.other, names[1], zero_is_class, final, progress.part(0.8, 1))
            )

        maps = []
        evidence = []
        for given, map_names in zip(given_maps, names):
            check_classes(given, judge, map_names)
            evidence.append(judge.evidence_on(given))
            area = judge.summed_up(evidence[-1], given.name)
            maps.append(JudgedRaster(given, judgement_of(area, judge.fitted.of_classes)))
        return cls(judge, judge.scorer(metric), tuple(maps), tuple(evidence))

    def score(self, at: int = 0) -> Estimate:
        """Return the score of the first map (0) or the second (1). NaN if the judge cannot tell."""
        return self.scorer.score(self.maps[at].judgement) if self.judge.can_tell else NO_SCORE

    @cached_property
    def findings(self) -> Judged:
        """What the record keeps beside the first map's score."""
        judge = self.judge
        first = self.maps[0]
        distance = first.judgement.disagreement
        shift = judge.final.unlabelled.shift
        return Judged(
            name=first.given.name,
            class_names=first.given.class_names,
            judges_score=self._judges_score(),
            distance=distance if judge.fitted.of_classes else float(np.sqrt(distance)),
            unknown_classes=_unknown_classes(first.given, self.evidence[0]),
            elsewhere=shift is not None and not shift.same_ground,
            other=self._rivalry() if len(self.maps) > 1 else None,
        )

    def as_unlabelled(self) -> UnlabelledScores:
        """Return the first map's score and errors, in the place of the judge's own."""
        judge = self.judge
        of_judge = judge.final.unlabelled
        extrapolation = judge.expected.extrapolation
        classes = self.scorer.classes(self.maps[0].judgement) if judge.can_tell else None
        count = len(judge.pixels)
        name = self.maps[0].given.name
        area = AreaScore(
            name,
            count,
            self.score(),
            np.nan,
            extrapolation.far,
            extrapolation.unfamiliar,
            classes,
            "judged",
        )
        thumbnail = None
        if judge.can_tell:
            judgeable = np.flatnonzero(self.evidence[0].can_be_judged)
            resampler = judge.final.model.assessor.resampler
            sites = judge.area.sites.take(judgeable)
            thumbnail = loss_thumbnail(sites, self._losses[0][judgeable], resampler)
        target = area if of_judge.target else None
        return replace(of_judge, map=area, target=target, shift=None, thumbnail=thumbnail)

    def disagreement(self) -> CodeThumbnail | None:
        """Return a small picture of where two maps differ, with each pixel's `Side`."""
        if len(self.maps) == 1:
            return None
        shared = np.flatnonzero(~np.isnan(self._gaps))
        losses = np.where(self.judge.can_tell, self._losses, np.nan)[:, shared]
        side = sides(self._gaps[shared], losses[0], losses[1], self.judge.fitted.of_classes)
        return code_thumbnail(self.judge.area.sites.take(shared), side, cells=THUMBNAIL_CELLS)

    def check_pool(self) -> CheckPool:
        """Return the pixels from which check points are drawn: to measure one map, or tell two."""
        given = self.evidence[0].given
        of_classes = self.judge.fitted.of_classes
        losses = np.nan_to_num(self._losses[0], nan=UNKNOWN_LOSS)
        first = self.maps[0].given
        mapped = Labels(given.values)
        if of_classes:
            mapped = Labels(first.positions(given.codes), first.names)

        def priorities(fresh: Array) -> tuple[Array, Array]:
            if len(self.maps) > 1:
                gaps = self._gaps[fresh]
                return deciding_priorities(gaps, losses[fresh], self._losses[1][fresh], of_classes)
            rank, worth = first_priorities(losses[fresh], mapped.values[fresh], of_classes)
            return rank, worth if self.judge.can_tell else np.ones(len(worth))

        trained = self.judge.final.model.samples.all_sites
        return pool_of_area(self.judge.area, mapped, trained, priorities)

    def mapper(self, wanted: Collection[str], threads: int | None) -> Mapper | None:
        """Return what draws those of the `wanted` rasters that given maps have."""
        judge = self.judge
        model = judge.final.model
        if judge.final.coverage is None:
            return None
        all_layouts = map_layouts(judge.image, model)
        del all_layouts["prediction"]
        if len(self.maps) > 1:
            names = [judged.given.name for judged in self.maps]
            all_layouts["disagreement"] = disagreement_layout(all_layouts["inside"], *names)
        layouts = {name: layout for name, layout in all_layouts.items() if name in wanted}
        judge_drawing = Drawing(
            model, frozenset(layouts.keys() & {"inside", "dissimilarity"}), judge.errors()
        )
        draw = JudgedDrawing(
            judge_drawing, judge.fitted, self.maps, self.scorer, frozenset(layouts)
        )
        halo = replace(judge_drawing, wanted=frozenset({"expected"})).halo(judge.image.window)
        return Mapper(judge.image, halo, draw, layouts, judge.final.coverage, threads)

    @cached_property
    def _losses(self) -> list[Array]:
        """Each map's expected loss at the area's pixels."""
        return [each.losses(evidence) for each, evidence in zip(self.maps, self.evidence)]

    @cached_property
    def _gaps(self) -> Array:
        """The difference of the two maps at the area's pixels. NaN where either has no value."""
        first, second = self.maps
        first_evidence, second_evidence = self.evidence
        return gaps_between(first.given, first_evidence.given, second.given, second_evidence.given)

    def _judges_score(self) -> float:
        if not self.judge.can_tell:
            return np.nan
        return self.scorer.of_judge(self.maps[0].judgement.area.pixels)

    def _rivalry(self) -> OtherMapFindings:
        first, second = self.maps
        first_evidence, second_evidence = self.evidence
        of_classes = self.judge.fitted.of_classes
        shared = np.flatnonzero(~np.isnan(self._gaps))
        gaps = self._gaps[shared]
        difference = NO_SCORE
        if self.judge.can_tell:
            difference = self.scorer.difference(
                first.judgement,
                second.judgement,
                first_evidence.take(shared),
                second_evidence.take(shared),
            )
        name = second.given.name
        better, finding = which_is_better(difference, self.scorer.metric, first.given.name, name)
        return OtherMapFindings(
            name=name,
            class_names=second.given.class_names,
            score=self.score(1),
            difference=difference,
            distance=float(np.mean(gaps) if of_classes else np.sqrt(np.mean(gaps**2))),
            shared=len(shared) / len(self._gaps),
            better=better,
            finding=finding,
        )


def _opened(
    source: RasterSource,
    names: ClassNames,
    zero_is_class: bool,
    final: FinalMap,
    progress: Progress,
) -> GivenMap:
    if final.image is None:
        raise ValueError("A map is judged on an image.")
    grid = final.image.raster.measured(progress.quiet())
    samples = final.model.samples
    return GivenMap.open(source, grid, samples, names, zero_is_class, progress)


def check_classes(given: GivenMap, judge: Judge, names: ClassNames) -> None:
    """Refuse a map whose classes are plainly the labels', but numbered otherwise.

    The labels show that if most lie on the map. Otherwise the judge's predictions stand in.
    """
    samples = judge.final.model.samples
    if judge.final.unlabelled.target is None:
        pixels = np.asarray(samples.sites.pixels)
        if given.read(pixels).has_data.mean() > 0.5:
            given.check_classes(pixels, samples.labels, samples.legend, names, is_guess=False)
            return
    guess = Labels(judge.forecast.argmax(axis=1), samples.labels.classes)
    given.check_classes(judge.pixels, guess, samples.legend, names, is_guess=True)


def _unknown_classes(given: GivenMap, evidence: Evidence) -> tuple[UnknownClass, ...]:
    """Return the map's classes that the labels lack, the largest first."""
    pixels = evidence.given
    codes, counts = np.unique(pixels.codes[pixels.has_data & ~pixels.is_known], return_counts=True)
    shares = counts / pixels.has_data.sum()
    order = np.argsort(-shares, kind="stable")
    return tuple(UnknownClass(given.name_of(codes[at]), float(shares[at])) for at in order)
