"""The applicability workflow for a finished map: its score and its errors, with no new label.

Both are estimated from where the map agrees with the judge: the best model that `improve` finds for
the user's labels.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ..diagnosis.verdict import shown
from ..errors import InputError
from ..evaluation.models import Model
from ..fieldwork.check_points import CheckPoints
from ..language import tr
from ..mapping.mapper import Mapper
from ..phrases import listed
from ..progress import Note, Progress
from ..samples.maps.class_map import single_band
from ..samples.rasters.raster import RasterSource
from ..samples.rasters.stack import StackSource
from ..splits.config import SplitConfig
from ..splits.methods import Method
from ..statistics.metrics import choose_metric
from .applicability import with_range_tag
from .blocksplit import SplitResult
from .evaluate import FitRequest
from .improve import Improved, ImproveOptions, improve
from .steps.given_maps import JudgedMaps, MapSources

#: The two maps' difference is said to be of their overlap only, below this share of the first.
WHOLE_OVERLAP = 0.95


@dataclass(frozen=True)
class Judging:
    """The `improved` model that has judged, and what it says of the `maps`."""

    improved: Improved
    maps: JudgedMaps

    @property
    def splitting(self) -> SplitResult:
        """The samples, and the folds on which the judge was tested."""
        return self.improved.splitting

    @property
    def range(self) -> float:
        """The range of the labels' residuals."""
        return self.splitting.scene.find_range().reach

    def mapper(self, wanted: Collection[str], threads: int | None) -> Mapper | None:
        """Return what draws the `wanted` rasters, or None if there is no image.

        It also measures, on every pixel, the share outside the area of applicability.
        """
        mapper = self.maps.mapper({*wanted, "inside"}, threads)
        if mapper is None:
            return None
        return with_range_tag(mapper, self.splitting, self.range)

    def check_points(self, count: int, seed: int) -> CheckPoints:
        """Return the places whose labels would measure the map, or tell the better of two."""
        return self.maps.check_pool().draw(count, seed)

    def parts(self, mapper: Mapper | None) -> dict[str, Any]:
        """Return the parts of the record. None of its scores is the judge's, unless it says so."""
        return {
            **self.improved.split_parts,
            **self.improved.map.parts(mapper),
            "model": self.improved.improvement.recipe,
            "spatial": None,
            "class_codes": None,
            "metric": self.maps.scorer.metric,
            "unlabelled": self.maps.as_unlabelled(),
            "judged": self.maps.findings,
            "disagreement": self.maps.disagreement(),
        }


def judge_maps(
    request: FitRequest, sources: MapSources, options: ImproveOptions, progress: Progress
) -> Judging:
    """Return the estimated score and errors of one or two finished maps.

    The phases: refuse what cannot be judged, find the judge with `improve`, hold the maps against
    it, and log the result.
    """
    _check(request, sources, options)
    progress.note(
        "The map's own labels cannot measure it. So a model of ours is fitted and tested, and the "
        "map is judged by where it agrees with that."
    )
    improved = improve(judges_request(request), options, _of_the_judge(progress.part(0, 0.9)))
    metric = choose_metric(improved.splitting.samples.labels, request.trial.metric)
    rest = replace(progress.part(0.9, 1), threads=request.trial.threads)
    maps = JudgedMaps.of(sources, improved.map, request.split.area, metric, rest)
    _log_findings(maps, progress)
    return Judging(improved, maps)


def judges_request(request: FitRequest) -> FitRequest:
    """Return the request as `improve` takes it. Folds that the user has not set match the map."""
    config = replace(request.split.config, window=1, repeats=request.split.config.repeats or 1)
    usual = SplitConfig(buffer=config.buffer, folds=config.folds, repeats=config.repeats)
    if replace(config, seed=0) == usual and request.split.blocks is None:
        config = replace(config, method=Method.DISTANCE_MATCHED)
    split = replace(request.split, config=config)
    return replace(request, split=split, trial=replace(request.trial, metric=""))


def _check(request: FitRequest, sources: MapSources, options: ImproveOptions) -> None:
    """Refuse, before any fit, what cannot be judged."""
    if request.source.image is None and options.target is None:
        raise InputError("With FEATURE_FIELDS, give the image that MAP shows as TARGET_RASTER.")
    if request.trial.model != Model():
        raise InputError(
            "With MAP, the model that judges it is chosen from the labels. Unset MODEL, its "
            "settings and MODEL_RECORD."
        )
    if request.split.config.window > 1:
        raise InputError("With MAP, our model chooses its own window. Leave WINDOW at 1.")
    if request.trial.metric == "auc":
        raise InputError("A finished map has classes, and so no AUC. Choose another METRIC.")
    for source in filter(None, (sources.map, sources.other)):
        single_band(source.open())
    _check_not_learnt(request, sources, options)


def _check_not_learnt(request: FitRequest, sources: MapSources, options: ImproveOptions) -> None:
    """Refuse a map that is also the judge's labels or image, since the judge would repeat it."""
    learnt = [request.source.labels, request.source.image, options.target]
    stacks = [each for each in learnt if isinstance(each, StackSource)]
    for stack in stacks:
        learnt.extend(stack.others)
    paths = {each.path for each in learnt if isinstance(each, RasterSource)}
    for source in filter(None, (sources.map, sources.other, sources.probabilities)):
        if source.path in paths:
            raise InputError(
                "'{name}' is also given as the labels or as a part of the image, so our model "
                "would only repeat it. Give the image and the labels that the map was made from.",
                name=source.name,
            )


def _of_the_judge(progress: Progress) -> Progress:
    """Return a progress whose notes say that they are of the judge, and not of the map."""
    prefixed = progress.about(tr("Our model"))

    def pass_on(note: Note) -> None:
        receiver = progress if note.warning else prefixed
        receiver.repeat([note])

    return replace(progress, notes=[], on_note=pass_on)


def _log_findings(maps: JudgedMaps, progress: Progress) -> None:
    """State the maps' scores, and what those leave out."""
    findings = maps.findings
    shift = maps.judge.final.unlabelled.shift
    if shift and shift.found:
        progress.warn(shift.cause.finding)
    if maps.maps[0].given.raster.reaches_beyond:
        progress.alert(
            "'{name}' reaches beyond the image. Only its part on the image is judged.",
            name=findings.name,
        )
    if findings.unknown_classes:
        share = sum(unknown.share for unknown in findings.unknown_classes)
        progress.alert(
            "The labels lack these classes of '{name}', so they cannot be judged: {classes}. The "
            "score is of the rest, and its interval lets their {share:.1%} of the map be all right "
            "or all wrong.",
            name=findings.name,
            classes=listed(unknown.name for unknown in findings.unknown_classes),
            share=share,
        )
    if maps.judge.can_tell:
        score = shown(maps.score(), maps.scorer.metric)
        progress.note("Over '{name}', expect {score}.", name=findings.name, score=score)
    else:
        progress.alert(
            "The image alone gives no score for '{name}', since our model's tests say nothing of "
            "that land. Label its check points.",
            name=findings.name,
        )
    if findings.other and findings.other.shared < WHOLE_OVERLAP:
        progress.alert(
            "'{other}' covers {share:.0%} of '{name}'. Its score and the difference are of that "
            "part alone.",
            other=findings.other.name,
            share=findings.other.shared,
            name=findings.name,
        )
    if findings.other:
        progress.note(findings.other.finding)
