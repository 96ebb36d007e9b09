"""The core's results as the tables and layers that algorithms write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ..core.arrays import Array
from ..core.diagnosis.curve import Curve
from ..core.evaluation.evaluation import Evaluation
from ..core.fieldwork.check_points import CheckPoints
from ..core.geo.grid import Grid
from ..core.geo.shapes import Geometry
from ..core.geo.sites import Sites
from ..core.mapping.patches import Patches
from ..core.samples.labels.values import Labels
from ..core.samples.samples import Samples
from ..core.splits.distances import distance_to_training
from ..core.statistics.metrics import mean, sample_loss
from ..core.workflows.auditsplit import Audited
from ..core.workflows.blocksplit import SplitResult
from ..core.workflows.errormap import BlockedPredictions
from ..core.workflows.mapaccuracy import Assessment
from ..core.workflows.samplingplan import TrainingPlan, ValidationPlan
from ..core.workflows.steps.number_accuracy import NumberAccuracy
from . import compat
from .outputs import Column, Table


def points(sites: Sites, columns: Mapping[str, Column]) -> Table:
    """Return a table with a point at each site."""
    geometries = (QgsGeometry.fromPointXY(QgsPointXY(x, y)) for x, y in sites.xy.tolist())
    return Table(columns, compat.POINT, geometries, sites.crs)


def polygons(outlines: Iterable[Geometry], crs: str, columns: Mapping[str, Column]) -> Table:
    """Return a table with a multipolygon for each of the OGR geometries `outlines`."""

    def geometries() -> Iterator[QgsGeometry]:
        for outline in outlines:
            geometry = QgsGeometry()
            geometry.fromWkb(bytes(outline.ExportToWkb()))
            yield geometry

    return Table(columns, compat.MULTIPOLYGON, geometries(), crs)


def patch_table(patches: Patches, names: Mapping[int, str], grid: Grid) -> Table:
    """Return a map's polygons. `names` are by code. Without a CRS, there are no hectares."""
    per_hectare = 10_000 if grid.ground.unit == "m" else np.nan
    columns: dict[str, Column] = {
        "class": (int, patches.codes),
        "name": (str, map(names.get, patches.codes.tolist())),
        "hectares": (float, patches.areas / per_hectare),
    }
    return polygons(patches.outlines, grid.crs, columns)


def label_column(labels: Labels, values: Array) -> Column:
    """Return a column of numbers, or of classes as the user wrote them.

    For classes, `values` are their indices, or NaN. Whole-number codes stay whole numbers.
    """
    if labels.classes is None:
        return float, values
    names = [None if np.isnan(code) else labels.classes[round(code)] for code in values.tolist()]
    return int if labels.whole_codes() else str, names


def label_table(samples: Samples, more: Mapping[str, Column] | None = None) -> Table:
    """Return a point for each sample, with its label and any `more` columns."""
    label = label_column(samples.labels, samples.labels.values)
    return points(samples.sites, {"label": label, **(more or {})})


def audit_table(audited: Audited) -> Table:
    """Return a point for each test sample, with its distance to training and its leaks.

    Field names fit a Shapefile's ten characters.
    """
    fields = {
        "shared_place": "same_pixel",
        "shared_patch": "same_patch",
        "in_window": "in_window",
        "overlapping": "overlap",
        "within_range": "in_range",
    }
    audit = audited.audit
    columns: dict[str, Column] = {
        "distance": (float, audit.distance),
        "exposed": (int, audit.exposed),
    }
    columns.update(
        {name: (int, audit.faults[kind]) for kind, name in fields.items() if kind in audit.faults}
    )
    return label_table(audited.samples.take(audited.is_test), columns)


def block_table(splitting: SplitResult, *, labelled: bool = True) -> Table:
    """Return a polygon for each block, with its fold and its count of samples, if `labelled`."""
    split = splitting.plan.splits[splitting.repeat]
    count = len(split.block_fold)
    sizes = np.bincount(split.block, minlength=count)
    columns: dict[str, Column] = {
        "block": (int, range(1, count + 1)),
        "fold": _fold_column(split.block_fold),
        "samples": (int, sizes if labelled else np.zeros_like(sizes)),
    }
    return polygons(splitting.outlines, splitting.samples.sites.crs, columns)


def sample_table(splitting: SplitResult, more: Mapping[str, Column] | None = None) -> Table:
    """Return a point for each sample, with its label, block, fold and any `more` columns."""
    samples = splitting.samples
    split = splitting.plan.splits[splitting.repeat]
    columns: dict[str, Column] = {
        "block": (int, split.block + 1),
        "fold": _fold_column(split.fold),
    }
    return label_table(samples, {**columns, **(more or {})})


def prediction_table(splitting: SplitResult, evaluation: Evaluation) -> Table:
    """Return a point for each sample, with its spatial and random out-of-fold predictions.

    Those are of the first repeat. `rmse` and `hit_rate` are over all repeats.
    """
    sites = splitting.samples.sites
    labels = splitting.samples.labels
    spatial = evaluation.predictions["spatial"]
    random = evaluation.predictions["random"]
    loss = sample_loss(labels, spatial.values)
    columns: dict[str, Column] = {"predicted": label_column(labels, spatial.values[0])}
    if labels.classes is None:
        columns["error"] = (float, spatial.values[0] - labels.values)
        columns["rmse"] = (float, np.sqrt(mean(loss)))
    else:
        columns["correct"] = (int, 1 - loss[0])
        columns["hit_rate"] = (float, 1 - mean(loss))
    if evaluation.metric.needs_grades:
        columns["grade"] = (float, spatial.values[0])
    distance = distance_to_training(sites, spatial.folds[0])
    if not splitting.plan.holds_places:
        distance = np.full(len(distance), np.nan)
    columns["distance"] = (float, distance)
    columns["rand_pred"] = label_column(labels, random.values[0])
    columns["rand_dist"] = (float, distance_to_training(sites, random.folds[0]))
    return sample_table(splitting, columns)


def scored_table(scoring: BlockedPredictions) -> Table:
    """Return a point for each sample that was predicted elsewhere, with its error and block."""
    predicted = scoring.predicted
    labels = predicted.samples.labels
    columns: dict[str, Column] = {"predicted": label_column(labels, predicted.values)}
    if labels.classes is None:
        columns["error"] = (float, predicted.values - labels.values)
    else:
        columns["correct"] = (int, 1 - predicted.loss)
    unknown = [None] * len(predicted.values)
    columns["block"] = (int, scoring.numbers[scoring.split.block])
    columns["fold"] = (int, unknown if predicted.fold is None else predicted.fold)
    columns["distance"] = (float, unknown if predicted.distance is None else predicted.distance)
    return label_table(predicted.samples, columns)


def error_block_table(scoring: BlockedPredictions) -> Table:
    """Return a polygon for each block, with its error and its tests for hot spots."""
    blocks = scoring.errors.blocks
    columns: dict[str, Column] = {"block": (int, scoring.numbers), "samples": (int, blocks.samples)}
    columns.update({"error": (float, blocks.error), "expected": (float, blocks.expected)})
    columns["hotspot"] = (int, blocks.spot)
    for name in ("z", "q", "gi_z", "gi_q", "local_i", "local_q"):
        columns[name] = (float, getattr(blocks, name))
    return polygons(scoring.outlines, scoring.predicted.samples.sites.crs, columns)


def training_site_table(plan: TrainingPlan) -> Table:
    """Return a point for each new training site, with an empty label and its dissimilarity."""
    count = len(plan.sites)
    columns: dict[str, Column] = {
        "site": (int, range(1, count + 1)),
        "label": (str, [None] * count),
        "dissim": (float, plan.dissimilarity),
    }
    return points(plan.sites, columns)


def validation_site_table(plan: ValidationPlan) -> Table:
    """Return a point for each validation site, with an empty label, its stratum and weight."""
    count = len(plan.sites)
    stratum = label_column(plan.strata, plan.strata.values)
    columns: dict[str, Column] = {
        "site": (int, range(1, count + 1)),
        "label": (stratum[0], [None] * count),
        "stratum": stratum,
        "weight": (float, plan.weights),
    }
    return points(plan.sites, columns)


def check_point_table(drawn: CheckPoints, labels: Labels) -> Table:
    """Return each check point with an empty label, its stratum and its weight.

    The prediction stays out, so that it cannot sway the labels.
    """
    count = len(drawn.sites)
    columns: dict[str, Column] = {
        "site": (int, range(1, count + 1)),
        "label": label_column(labels, np.full(count, np.nan)),
        "stratum": (int, drawn.stratum),
        "weight": (float, drawn.weights),
    }
    return points(drawn.sites, columns)


def area_table(assessment: Assessment) -> Table:
    """Return a row for each class: its area, and user's and producer's accuracy, with intervals."""
    accuracy = assessment.accuracy
    hectares = assessment.hectares or np.nan
    codes = np.arange(len(accuracy.classes))
    area = accuracy.area
    columns: dict[str, Column] = {
        "label": label_column(Labels(codes, accuracy.classes), codes),
        "samples": (int, accuracy.counts.sum(axis=1)),
        "mapped_ha": (float, accuracy.mapped * hectares),
        "area_ha": (float, area.value * hectares),
        "area_margin_ha": (float, area.margin * hectares),
        "area_low_ha": (float, area.low * hectares),
        "area_high_ha": (float, area.high * hectares),
    }
    for prefix, value_name, figures in (
        ("share", "share", area),
        ("users", "users_accuracy", accuracy.users),
        ("producers", "producers_accuracy", accuracy.producers),
    ):
        columns[value_name] = (float, figures.value)
        columns.update(
            {f"{prefix}_{key}": (float, getattr(figures, key)) for key in ("margin", "low", "high")}
        )
    return Table(columns)


def number_table(accuracy: NumberAccuracy) -> Table:
    """Return a row for each figure of a map of numbers, such as RMSE, with its interval."""
    names = ("rmse", "mae", "r2", "bias", "mean")
    figures = [getattr(accuracy, name) for name in names]
    columns: dict[str, Column] = {"figure": (str, names)}
    columns.update(
        {
            key: (float, [getattr(figure, key) for figure in figures])
            for key in ("value", "low", "high")
        }
    )
    return Table(columns)


def lag_table(lags: Any, **values: Array) -> Table:
    """Return a row for each lag, with its distance, the `values` and its count of pairs."""
    columns = {
        name: (float, cells) for name, cells in {"distance": lags.distance, **values}.items()
    }
    return Table({**columns, "pairs": (compat.Count, lags.pairs)})


def curve_table(curve: Curve) -> Table:
    """Return a row for each width of the buffer, with the score, the control and their gap."""
    steps = curve.steps
    columns: dict[str, Column] = {"buffer": (float, [step.width for step in steps])}
    for name, short, estimates in (
        ("score", "score", [step.score for step in steps]),
        ("control", "ctrl", [step.control for step in steps]),
        ("difference", "diff", [step.difference for step in steps]),
    ):
        columns[name] = (float, [estimate.value for estimate in estimates])
        columns[f"{short}_low"] = (float, [estimate.low for estimate in estimates])
        columns[f"{short}_high"] = (float, [estimate.high for estimate in estimates])
    columns["samples"] = (float, [step.training_size for step in steps])
    columns["classes"] = (float, [step.classes for step in steps])
    columns["unseen"] = (float, [step.unseen_share for step in steps])
    return Table(columns)


def _fold_column(folds: Array) -> Column:
    """Return a column of folds. Blocks that are never tested have none."""
    return int, [fold or None for fold in folds.tolist()]
