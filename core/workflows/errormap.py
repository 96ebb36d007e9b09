"""The errormap and scorepredictions workflows: scores and errors by block, without any fit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, members
from ..autocorrelation.within_class import residual_semivariogram
from ..diagnosis.error_map import ErrorMap, map_errors
from ..errors import InputError
from ..evaluation.store import Predictions
from ..geo import shapes
from ..geo.gdal_modules import ogr
from ..language import tr
from ..phrases import counted, sentences
from ..progress import Progress
from ..reporting.thumbnails import code_thumbnail
from ..samples.labels.values import Labels
from ..samples.loading.label_layer import LabelLayer
from ..samples.maps.predicted import Predicted
from ..samples.sample_summary import summarise_samples
from ..samples.samples import one_class_message
from ..splits import tiles
from ..splits.config import Method, SplitConfig
from ..splits.distances import distance_to_training
from ..splits.given import Blocks, locate_in_blocks
from ..splits.outlines import block_outlines
from ..splits.plan import LEAST_SAMPLES
from ..splits.split import Split
from ..statistics import metrics
from ..statistics.resampling import Estimate, Resampler, allow_for_unknown
from .blocksplit import SplitResult

#: A split's own blocks are too small to judge if they hold fewer samples than this on average.
LEAST_PER_BLOCK = 3


@dataclass(frozen=True)
class Scores:
    """The scores of some predictions, pooled over all of them."""

    metric: metrics.Metric
    score: Estimate
    #: The value of each metric, by its key.
    figures: dict[str, float]
    #: How many blocks of equal size the interval rests on.
    blocks: float
    #: The error matrix, for classes.
    matrix: Array | None
    classes: metrics.ClassScores | None
    fold_scores: list[float]
    #: The share of the labelled samples that have a prediction.
    share_scored: float


@dataclass(frozen=True)
class BlockedPredictions:
    """Predictions grouped in blocks, from which the scores and the map of errors come."""

    predicted: Predicted
    split: Split
    #: The number by which each of the split's blocks is shown.
    numbers: Array
    #: The outline of each block, if they were given.
    polygons: list[shapes.Geometry] | None = None
    seed: int = 0
    metric: str = ""

    @cached_property
    def resampler(self) -> Resampler:
        """What gives intervals, by resampling the blocks."""
        samples = self.predicted.samples
        return Resampler(samples.labels, self.split.block, self.seed, samples.sites.place)

    @cached_property
    def errors(self) -> ErrorMap:
        """The map of the errors by block."""
        return map_errors(self.predicted, self.split.block, self.resampler)

    @cached_property
    def outlines(self) -> list[shapes.Geometry]:
        """The polygon of each block. Empty if none were given and GDAL is not there."""
        return self.polygons or (block_outlines(self.predicted.samples, self.split) if ogr else [])

    @cached_property
    def scores(self) -> Scores:
        """The pooled score with its interval, and the scores by class and by fold."""
        labels = self.predicted.samples.labels
        values = self.predicted.values[None].astype(float)
        scored = _as_two_classes(labels) if self.metric == "auc" else labels
        metric = metrics.choose_metric(scored, self.metric)
        fold = self.predicted.fold
        place = self.predicted.samples.sites.place
        score = Resampler(scored, self.split.block, self.seed, place, metric).score(values)
        return Scores(
            metric,
            _allow_for_unscored(score, metric, self.predicted),
            metrics.figures(labels, values),
            self.resampler.blocks,
            metrics.error_matrix(labels, values) if labels.classes else None,
            metrics.class_scores(metrics.totals(labels, values)) if labels.classes else None,
            [] if fold is None else [metric.of_fold(scored, values[0], f) for f in members(fold)],
            self.predicted.share_scored,
        )

    def error_sections(self, progress: Progress) -> dict[str, Any]:
        """Return the parts of the record that map the errors, and log their finding."""
        progress.note(self.errors.finding)
        spot = self.errors.blocks.spot[self.split.block]
        thumbnail = code_thumbnail(self.predicted.samples.sites, spot, self.outlines)
        return {"error_map": self.errors, "spots": thumbnail}

    def sections(self, progress: Progress) -> dict[str, Any]:
        """Return all parts of the record: the samples, the scores and the map of the errors."""
        samples = self.predicted.samples
        summary = {"samples": summarise_samples(samples), "legend": samples.class_legend}
        scores = {"metric": self.scores.metric, "scores": self.scores}
        return {**summary, **scores, **self.error_sections(progress)}


def check_scorable(predicted: Predicted) -> None:
    """Refuse labels that are all of one class."""
    labels = predicted.samples.labels
    if labels.classes and np.ptp(labels.values) == 0:
        raise InputError(one_class_message(predicted.samples))


def _as_two_classes(labels: Labels) -> Labels:
    """Return labels of 0 and 1 as classes. Beside probabilities, they were read as numbers."""
    values, codes = np.unique(labels.values, return_inverse=True)
    if labels.classes or len(values) != 2:
        raise InputError(
            "AUC needs labels of 0 and 1, and the predicted probability of 1. Give these, or "
            "choose another METRIC."
        )
    return Labels(codes, ("0", "1"))


def _allow_for_unscored(score: Estimate, metric: metrics.Metric, predicted: Predicted) -> Estimate:
    """Return a score whose interval allows for the samples that have no prediction.

    Those may all be right, or as wrong as the labels' range allows.
    """
    if predicted.unscored is None:
        return score
    scored = predicted.samples.labels
    unscored = predicted.unscored.labels
    worst = 1.0
    all_values = np.append(scored.values, unscored.values)
    if not metric.for_classes:
        furthest = np.where(
            2 * unscored.values > all_values.min() + all_values.max(),
            all_values.min(),
            all_values.max(),
        )
        worst = float(metric.loss(unscored, furthest).mean())
    variances = scored.values.var(), all_values.var()
    return allow_for_unknown(score, metric, 1 - predicted.share_scored, worst, variances)


def in_blocks(
    predicted: Predicted, given: LabelLayer | None, size: float | None, progress: Progress
) -> BlockedPredictions:
    """Return the predictions grouped in blocks.

    The blocks are the first of these that there is: the `given` polygons, squares of this `size`,
    the samples' own blocks, or squares that suit the range of the errors.
    """
    count = len(predicted.samples)
    if count < LEAST_SAMPLES:
        raise InputError(
            "Only {samples} have a label and a prediction; it takes at least {least}.",
            samples=counted(count, "sample"),
            least=LEAST_SAMPLES,
        )
    if given is not None and size is not None:
        raise InputError("Give BLOCKS or BLOCK_SIZE, not both.")
    if given is not None:
        return _in_polygons(predicted, given, progress)
    if size is None and predicted.block is not None:
        numbers, block = np.unique(predicted.block, return_inverse=True)
        if 1 < len(numbers) <= count / LEAST_PER_BLOCK:
            return BlockedPredictions(predicted, Split(block, np.ones(len(numbers), int)), numbers)
    samples = predicted.samples
    if samples.sites.place.max() == 0:
        raise InputError("All samples lie at one place. Give samples from several places.")
    size = SplitConfig(block_size=size).block_size
    if size is None:
        errors = replace(samples, labels=Labels(predicted.loss), features=samples.features[:, :0])
        reach = residual_semivariogram(replace(errors, bands=()), progress.quiet()).reach
        size = tiles.automatic_size(samples, reach, SplitConfig())[0]
    length = samples.sites.ground.length(size)
    progress.note("Errors are gathered in square blocks of {size}.", size=length)
    tiling = tiles.lay_tiles(samples.sites, size, Method.GRID)
    block, cells = tiles.assign_tiles(samples, tiling)
    if len(cells) < 2:
        raise InputError("One block holds all samples. Lower BLOCK_SIZE, or leave it unset.")
    split = Split(block, np.ones(len(cells), int), tiling, cells)
    return BlockedPredictions(predicted, split, np.arange(len(cells)) + 1)


def first_repeat(
    splitting: SplitResult, spatial: Predictions, progress: Progress
) -> BlockedPredictions | None:
    """Return the first repeat's spatial predictions in blocks, or None if they cannot be.

    It is what `errormap` makes of an evaluation's layer of predictions.
    """
    samples = splitting.samples
    plan = splitting.plan
    split = splitting.plan.splits[0]
    distance = distance_to_training(samples.sites, spatial.folds[0])
    values = spatial.values[0]
    values = values.round() if samples.labels.classes else values
    block = None if plan.within_class or plan.holds_dates else split.block + 1
    predicted = Predicted(samples, values, distance if plan.holds_places else None, block)
    try:
        scoring = in_blocks(predicted.take(~np.isnan(values)), None, None, progress)
    except InputError as error:
        progress.warn(sentences(tr("The errors are not mapped by block."), str(error)))
        return None
    if scoring.split.tiling is not None or not splitting.outlines:
        return scoring
    return replace(scoring, polygons=[splitting.outlines[n - 1] for n in scoring.numbers])


def _in_polygons(predicted: Predicted, layer: LabelLayer, progress: Progress) -> BlockedPredictions:
    """Return the predictions grouped by a layer's polygons.

    Blocks keep the numbers in the layer's field, if these are distinct and whole.
    """
    sites = predicted.samples.sites
    rows = [row for row, wkb in enumerate(layer.geometries) if wkb is not None]
    geometries = [shapes.from_wkb(layer.geometries[row] or b"", sites.ground) for row in rows]
    polygons = [shapes.multipolygon([geometry]) for geometry in geometries]
    block = locate_in_blocks(sites, Blocks(layer.name, polygons, np.ones(len(rows))), progress)[0]
    occupied, index = np.unique(block[block >= 0], return_inverse=True)
    if len(occupied) < 2:
        raise InputError(
            "The samples lie in fewer than two polygons of '{name}'. Give blocks that cover them, "
            "or leave BLOCKS unset.",
            name=layer.name,
        )
    if (block < 0).any():
        lost = counted(int((block < 0).sum()), "sample")
        progress.warn("Dropped {samples} outside the blocks.", samples=lost)
    cells = [str(layer.cells[rows[polygon]]) for polygon in occupied]
    are_numbered = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    return BlockedPredictions(
        predicted.take(block >= 0),
        Split(index, np.ones(len(occupied), int)),
        np.array(cells).astype(np.int64) if are_numbered else occupied + 1,
        [polygons[polygon] for polygon in occupied],
    )
