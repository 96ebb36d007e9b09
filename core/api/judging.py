"""A finished map from any tool, judged without a new label."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..fieldwork.check_points import CHECK_COUNT, CheckPool
from ..language import tr
from ..progress import Progress
from ..samples.labels.class_pairing import ClassNames
from ..samples.labels.task import Task
from ..samples.loading.load_samples import SampleSource
from ..samples.rasters.array_raster import ArraySource
from ..statistics.resampling import Estimate
from ..workflows.evaluate import FitRequest
from ..workflows.improve import ImproveOptions
from ..workflows.judging import judge_maps
from ..workflows.steps.given_maps import MapSources
from .finished_maps import read_map
from .images import Images
from .maps import Points, draw_points, gathered, score_text
from .options import read_class_names
from .records import Recorded, record_of
from .sources import is_described, read_raster, with_bands_last

#: The core's names for the rasters of a judged map.
RASTERS = ("expected", "disagreement", "inside", "dissimilarity")
#: The codes that stand for a map's texts start above this.
TEXT_CODES = 60_000


@dataclass(frozen=True, eq=False, repr=False)
class JudgedMap(Recorded):
    """What to expect of a finished map. Each array has the shape of the image."""

    #: `value`, which is NaN where the image alone cannot tell, `low` and `high`.
    score: Estimate
    #: With another map: this map's score minus the other's.
    difference: Estimate | None
    #: The chance that each pixel's class is right, or the score of numbers like it.
    expected_score: np.ma.MaskedArray
    #: With another map: 0 where they agree, 1 where this one is probably right, 2 where the other
    #: is, and 3 where nothing tells.
    disagreement: np.ma.MaskedArray | None
    #: How unlike the training samples each pixel is, and whether our model applies to it.
    dissimilarity: np.ma.MaskedArray
    inside: np.ma.MaskedArray
    _pool: CheckPool
    _seed: int

    def check_points(self, count: int = CHECK_COUNT, *, seed: int | None = None) -> Points:
        """Return the image's pixels whose labels would measure the map, or tell the two apart."""
        return draw_points(self._pool, count, self._seed if seed is None else seed)

    def __repr__(self) -> str:
        return f"JudgedMap(score={score_text(self.score)})"


def map_sources(
    map: Any,
    other_map: Any,
    probabilities: Any,
    class_names: Mapping[Any, str] | None,
    keep_fill: bool,
    zero_is_label: bool,
    progress: Progress,
) -> MapSources:
    """Return the caller's maps as the workflow reads them."""
    if map is None:
        raise InputError("Without an estimator, give the finished map to be judged as map.")
    first = _read_map(map, tr("the map"), keep_fill)
    other = None if other_map is None else _read_map(other_map, tr("the other map"), keep_fill)
    chances = None
    if probabilities is not None:
        chances = _read_probabilities(probabilities, first.values.shape[:2], progress)
    has_zero = zero_is_label or first.values.dtype.kind == "b"
    return MapSources(first, other, chances, read_class_names(class_names), None, has_zero)


def labelled_by_name(images: Images, task: Task, zero_is_label: bool) -> SampleSource:
    """Return the labels on their image. Codes that stand for text have that as their legend."""
    if images.names is not None and isinstance(images.labels, ArraySource):
        legend = dict(enumerate(images.names.tolist(), 1))
        images = replace(images, labels=replace(images.labels, legend=legend))
    return replace(images.labelled(task, zero_is_label), titles=images.titles(ClassNames()))


def judge(
    request: FitRequest,
    sources: MapSources,
    options: ImproveOptions,
    inputs: Any,
    progress: Progress,
) -> JudgedMap:
    """Judge one or two maps, and draw their rasters. `inputs` are kept in the record."""
    found = judge_maps(request, sources, options, progress)
    mapper = found.mapper(RASTERS, request.trial.threads)
    drawn = gathered(mapper, found.improved.map.model, progress)
    arrays = {name: array.as_given() for name, array in drawn.items()}
    record = record_of("applicability", found.parts(mapper), inputs, progress, RANGE=found.range)
    other = found.maps.findings.other
    return JudgedMap(
        record,
        found.maps.score(),
        other.difference if other else None,
        arrays["expected"],
        arrays.get("disagreement"),
        arrays["dissimilarity"],
        arrays["inside"],
        found.maps.check_pool(),
        request.split.config.seed,
    )


def _read_map(data: Any, name: str, keep_fill: bool) -> ArraySource:
    """Return a map as a raster. Text gets codes that no label has, so it pairs by name."""
    source = read_map(data, name, keep_fill)[0]
    if type(source) is not ArraySource or not source.legend:
        return source
    codes = np.ma.masked_less(source.values, 1).astype(np.int32) + TEXT_CODES
    legend = {code + TEXT_CODES: text for code, text in source.legend.items()}
    return replace(source, values=codes, legend=legend)


def _read_probabilities(data: Any, shape: tuple[int, ...], progress: Progress) -> ArraySource:
    """Return the probabilities of a map of this `shape`, with the classes as their last axis."""
    if not is_described(data):
        data = np.ma.atleast_3d(data)
    return with_bands_last(read_raster(data, tr("the probabilities"), True), progress, size=shape)
