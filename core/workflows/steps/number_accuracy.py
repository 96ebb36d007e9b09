"""The accuracy of a map of numbers, from a probability sample."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...arrays import renumber
from ...errors import InputError
from ...fieldwork.placeholders import check_zeros, without_minus_one
from ...fieldwork.reference_sample import SKIPPED, numbers_in
from ...phrases import counted
from ...progress import Progress
from ...samples.labels.task import Task, are_measurements
from ...samples.labels.values import are_words, has_fractions
from ...samples.loading.label_layer import LabelLayer
from ...samples.maps.class_map import measure_numbers, open_class_map, open_number_map
from ...statistics.metrics import all_metrics
from ...statistics.resampling import Estimate
from ...statistics.sampled_score import sampled_mean, sampled_score
from ...statistics.weighted_accuracy import Design, Sampling
from .external_predictions import values_at
from .other_map import ScoredPoints
from .reference_points import (
    MapRequest,
    Points,
    check_spread,
    clusters_of,
    keep_mapped,
    read_design,
    read_points,
)

#: With fewer labelled points, no interval is given.
LEAST_POINTS = 5
#: Whole labels are taken for codes unless they have more values than this.
MOST_CODES = 10


@dataclass(frozen=True)
class NumberAccuracy:
    """The errors of a map of numbers, each with its interval."""

    rmse: Estimate
    mae: Estimate
    r2: Estimate
    #: The mean of the map less the truth.
    bias: Estimate
    #: The `mapped_mean`, corrected for the bias.
    mean: Estimate
    #: The map's own mean, by ground area.
    mapped_mean: float
    #: The mapped area. None where the map has no CRS.
    hectares: float | None


def holds_numbers(request: MapRequest, layer: LabelLayer) -> bool:
    """Return whether a map is to be assessed as numbers, and not as classes.

    Unless the user says, it is so only if neither the map nor the labels look like classes.
    """
    if request.task != Task.AUTOMATIC:
        return request.task == Task.NUMBERS
    cells = layer.cells
    quiet = Progress()
    raster = open_class_map(request.map, quiet)
    if raster.has_classes or are_words(cells):
        return False
    if not (has_fractions(cells) or len(set(cells)) > MOST_CODES):
        return False
    try:
        samples = read_points(layer, raster.measured(quiet), Task.NUMBERS, quiet)
    except InputError:
        return False
    values = values_at(raster, samples, quiet)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return has_fractions(cells) or bool(len(distinct) and are_measurements(distinct, counts))


def assess_numbers(
    request: MapRequest, layer: LabelLayer, progress: Progress
) -> tuple[NumberAccuracy, Points, float, ScoredPoints]:
    """Return a map's accuracy, its basis, the unmapped share, and the errors at the points.

    The phases: read the map at the labelled points, work out their sampling design, check that they
    are a fresh probability sample, and estimate each figure.
    """
    locate = partial(read_points, layer, task=Task.NUMBERS, progress=Progress())
    judged = request.judged(open_number_map(request.map, locate, progress), progress)
    xy = judged.places_of(layer)
    values = judged.values_at(xy, progress.part(0, 0.1))
    inside = ~np.isnan(values)
    if not (request.map.keep_fill or (values[inside] < 0).any()):
        layer = without_minus_one(layer, (), progress)
    samples = read_points(layer, judged.grid, Task.NUMBERS, progress.part(0.1, 0.2))
    mapped_values = judged.values_at(samples.sites.xy, progress.part(0.2, 0.2))
    samples = keep_mapped(samples, ~np.isnan(mapped_values), judged.raster.name, progress)
    mapped_values = mapped_values[~np.isnan(mapped_values)]
    rows = np.asarray(samples.layer_row)
    inside[rows] = True
    if not request.zero_is_class:
        # The dock marks each label that is entered there, so its zeros are meant.
        marks = numbers_in((layer.attributes or {}).get(SKIPPED, [None] * len(xy)))[rows]
        doubtful = (samples.labels.values != 0) | (marks != 0)
        check_zeros(samples.labels.values[doubtful], mapped_values[doubtful], layer.name)
    plan = read_design(request, layer, inside, None, progress)
    if len(samples) < LEAST_POINTS:
        raise InputError("An interval takes at least {least} labelled points.", least=LEAST_POINTS)
    if Task.NUMBERS not in request.measured:
        request.measured[Task.NUMBERS] = measure_numbers(
            judged.raster, judged.grid, progress.part(0.2, 0.8), judged.area
        )
    cover, mapped_mean = request.measured[Task.NUMBERS]

    cluster = clusters_of(plan, rows, samples, np.full(len(rows), cover.pixels[0]), progress)
    one_stratum = np.zeros_like(rows)
    design = Design(np.full(len(rows), 1 / len(rows)), one_stratum, cluster)
    kind = "simple"
    if plan.weight is not None and plan.stratum is not None:
        weight = plan.weight[rows]
        design = Design(weight / weight.sum(), renumber(plan.stratum[rows]), cluster)
        kind = "weights"
    places = judged.exact_places(samples, xy)
    judged.check_untrained(places, design.weight, None, progress.part(0.8, 1), cluster)
    weighted_design = design if kind == "weights" else None
    check_spread(samples, np.zeros_like(rows), cover, weighted_design, cluster, layer.name)
    progress.note("Using {samples}.", samples=counted(len(rows), "sample"))

    sampling = Sampling(design, plan.skipped, plan.skipped_share)
    scores = {
        key: sampled_score(samples.labels, mapped_values[None], sampling, all_metrics()[key])
        for key in ("rmse", "mae", "r2")
    }
    bias = sampled_mean(mapped_values - samples.labels.values, sampling)
    mean = Estimate(
        mapped_mean - bias.value,
        mapped_mean - bias.high,
        mapped_mean - bias.low,
        bias.standard_error,
    )
    mapped_area = cover.areas.sum()
    accuracy = NumberAccuracy(
        **scores,
        bias=bias,
        mean=mean,
        mapped_mean=mapped_mean,
        hectares=mapped_area / 10_000 if judged.grid.ground.unit == "m" else None,
    )
    points = Points.of(plan, len(rows), kind if cluster is None else "clusters", judged)
    scored = ScoredPoints(
        samples, places, mapped_values - samples.labels.values, design, plan, judged
    )
    return accuracy, points, judged.unmapped_share(mapped_area, progress), scored
