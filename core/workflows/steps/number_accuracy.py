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
from ...samples.class_map import measure_numbers, open_class_map, open_number_map
from ...samples.label_layer import LabelLayer
from ...samples.labels import are_words, has_fractions
from ...samples.task import Task, are_measurements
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
    on_mapped,
    read_design,
    read_points,
)

LEAST_POINTS = 5
#: Whole labels are taken for codes unless they have more values than this.
MOST_CODES = 10


@dataclass(frozen=True)
class NumberAccuracy:
    """`bias` is the map less the truth, and `mean` the map's own mean corrected for that."""

    rmse: Estimate
    mae: Estimate
    r2: Estimate
    bias: Estimate
    mean: Estimate
    mapped_mean: float
    hectares: float | None


def holds_numbers(request: MapRequest, layer: LabelLayer) -> bool:
    """Unless the user says, only if neither the map nor the labels look like classes."""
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
    """Return a map's errors, their basis, the unmapped share, and the errors at the points."""
    locate = partial(read_points, layer, task=Task.NUMBERS, progress=Progress())
    judged = request.judged(open_number_map(request.map, locate, progress), progress)
    xy = judged.places_of(layer)
    values = judged.values_at(xy, progress.part(0, 0.1))
    inside = ~np.isnan(values)
    if not (request.map.keep_fill or (values[inside] < 0).any()):
        layer = without_minus_one(layer, (), progress)
    samples = read_points(layer, judged.grid, Task.NUMBERS, progress.part(0.1, 0.2))
    made = judged.values_at(samples.sites.xy, progress.part(0.2, 0.2))
    samples = on_mapped(samples, ~np.isnan(made), judged.raster.name, progress)
    made = made[~np.isnan(made)]
    rows = np.asarray(samples.layer_row)
    inside[rows] = True
    if not request.zero_is_class:
        # The dock marks each label that is entered there, so its zeros are meant.
        marks = numbers_in((layer.attributes or {}).get(SKIPPED, [None] * len(xy)))[rows]
        doubtful = (samples.labels.values != 0) | (marks != 0)
        check_zeros(samples.labels.values[doubtful], made[doubtful], layer.name)
    plan = read_design(request, layer, inside, None, progress)
    if len(samples) < LEAST_POINTS:
        raise InputError("An interval takes at least {least} labelled points.", least=LEAST_POINTS)
    if Task.NUMBERS not in request.measured:
        request.measured[Task.NUMBERS] = measure_numbers(
            judged.raster, judged.grid, progress.part(0.2, 0.8), judged.area
        )
    cover, mapped_mean = request.measured[Task.NUMBERS]

    cluster = clusters_of(plan, rows, samples, np.full(len(rows), cover.pixels[0]), progress)
    design = Design(np.full(len(rows), 1 / len(rows)), 0 * rows, cluster)
    kind = "simple"
    if plan.weight is not None and plan.stratum is not None:
        weight = plan.weight[rows]
        design = Design(weight / weight.sum(), renumber(plan.stratum[rows]), cluster)
        kind = "weights"
    places = judged.exact_places(samples, xy)
    judged.check_untrained(places, design.weight, None, progress.part(0.8, 1), cluster)
    check_spread(
        samples, 0 * rows, cover, design if kind == "weights" else None, cluster, layer.name
    )
    progress.note("Using {samples}.", samples=counted(len(rows), "sample"))

    sampling = Sampling(design, plan.skipped, plan.skipped_share)
    scores = {
        key: sampled_score(samples.labels, made[None], sampling, all_metrics()[key])
        for key in ("rmse", "mae", "r2")
    }
    bias = sampled_mean(made - samples.labels.values, sampling)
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
    scored = ScoredPoints(samples, places, made - samples.labels.values, design, plan, judged)
    return accuracy, points, judged.unmapped_share(mapped_area, progress), scored
