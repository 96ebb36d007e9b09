"""The core's results as tables and layers."""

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
from ..core.samples.labels import Labels
from ..core.samples.samples import Samples
from ..core.splits.distances import distance_to_training
from ..core.statistics.metrics import mean, sample_loss
from ..core.workflows.auditsplit import Audited
from ..core.workflows.blocksplit import Splitting
from ..core.workflows.errormap import Scoring
from ..core.workflows.mapaccuracy import Assessment
from ..core.workflows.samplingplan import TrainingPlan, ValidationPlan
from ..core.workflows.steps.number_accuracy import NumberAccuracy
from . import compat
from .outputs import Column, Table


def points(sites: Sites, columns: Mapping[str, Column]) -> Table:
    geometries = (QgsGeometry.fromPointXY(QgsPointXY(x, y)) for x, y in sites.xy.tolist())
    return Table(columns, compat.POINT, geometries, sites.crs)


def polygons(outlines: Iterable[Geometry], crs: str, columns: Mapping[str, Column]) -> Table:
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
    """Numbers, or classes as the user wrote them: whole-number codes stay whole numbers."""
    if labels.classes is None:
        return float, values
    names = [None if np.isnan(code) else labels.classes[round(code)] for code in values.tolist()]
    return int if labels.whole_codes() else str, names


def label_table(samples: Samples, more: Mapping[str, Column] | None = None) -> Table:
    label = label_column(samples.labels, samples.labels.values)
    return points(samples.sites, {"label": label, **(more or {})})


def audit_table(audited: Audited) -> Table:
    """Field names fit a Shapefile's ten characters."""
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


def block_table(splitting: Splitting, *, labelled: bool = True) -> Table:
    split = splitting.plan.splits[splitting.repeat]
    count = len(split.block_fold)
    columns: dict[str, Column] = {
        "block": (int, range(1, count + 1)),
        "fold": _fold_column(split.block_fold),
        "samples": (int, np.bincount(split.block, minlength=count) * labelled),
    }
    return polygons(splitting.outlines, splitting.samples.sites.crs, columns)


def sample_table(splitting: Splitting, more: Mapping[str, Column] | None = None) -> Table:
    samples, split = splitting.samples, splitting.plan.splits[splitting.repeat]
    columns: dict[str, Column] = {
        "block": (int, split.block + 1),
        "fold": _fold_column(split.fold),
    }
    return label_table(samples, {**columns, **(more or {})})


def prediction_table(splitting: Splitting, evaluation: Evaluation) -> Table:
    """The first repeat sample by sample, and each sample's record over all repeats."""
    sites, labels = splitting.samples.sites, splitting.samples.labels
    spatial, random = evaluation.predictions["spatial"], evaluation.predictions["random"]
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
    columns["distance"] = (float, distance if splitting.plan.holds_places else distance * np.nan)
    columns["rand_pred"] = label_column(labels, random.values[0])
    columns["rand_dist"] = (float, distance_to_training(sites, random.folds[0]))
    return sample_table(splitting, columns)


def scored_table(scoring: Scoring) -> Table:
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


def error_block_table(scoring: Scoring) -> Table:
    blocks = scoring.errors.blocks
    columns: dict[str, Column] = {"block": (int, scoring.numbers), "samples": (int, blocks.samples)}
    columns.update({"error": (float, blocks.error), "expected": (float, blocks.expected)})
    columns["hotspot"] = (int, blocks.spot)
    for name in ("z", "q", "gi_z", "gi_q", "local_i", "local_q"):
        columns[name] = (float, getattr(blocks, name))
    return polygons(scoring.outlines, scoring.predicted.samples.sites.crs, columns)


def training_site_table(plan: TrainingPlan) -> Table:
    count = len(plan.sites)
    columns: dict[str, Column] = {
        "site": (int, range(1, count + 1)),
        "label": (str, [None] * count),
        "dissim": (float, plan.dissimilarity),
    }
    return points(plan.sites, columns)


def validation_site_table(plan: ValidationPlan) -> Table:
    count, stratum = len(plan.sites), label_column(plan.strata, plan.strata.values)
    columns: dict[str, Column] = {
        "site": (int, range(1, count + 1)),
        "label": (stratum[0], [None] * count),
        "stratum": stratum,
        "weight": (float, plan.weights),
    }
    return points(plan.sites, columns)


def check_point_table(drawn: CheckPoints, labels: Labels) -> Table:
    """The prediction stays out, so that it cannot sway the labels."""
    count = len(drawn.sites)
    columns: dict[str, Column] = {
        "site": (int, range(1, count + 1)),
        "label": label_column(labels, np.full(count, np.nan)),
        "stratum": (int, drawn.stratum),
        "weight": (float, drawn.weights),
    }
    return points(drawn.sites, columns)


def area_table(assessment: Assessment) -> Table:
    accuracy, hectares = assessment.accuracy, assessment.hectares or np.nan
    codes, area = np.arange(len(accuracy.classes)), accuracy.area
    columns: dict[str, Column] = {
        "label": label_column(Labels(codes, accuracy.classes), codes),
        "samples": (int, accuracy.counts.sum(axis=1)),
        "mapped_ha": (float, accuracy.mapped * hectares),
        "area_ha": (float, area.value * hectares),
        "area_margin_ha": (float, area.margin * hectares),
        "area_low_ha": (float, area.low * hectares),
        "area_high_ha": (float, area.high * hectares),
    }
    for name, first, figures in (
        ("share", "share", area),
        ("users", "users_accuracy", accuracy.users),
        ("producers", "producers_accuracy", accuracy.producers),
    ):
        columns[first] = (float, figures.value)
        columns.update(
            {f"{name}_{key}": (float, getattr(figures, key)) for key in ("margin", "low", "high")}
        )
    return Table(columns)


def number_table(accuracy: NumberAccuracy) -> Table:
    names = ("rmse", "mae", "r2", "bias", "mean")
    figures = [getattr(accuracy, name) for name in names]
    columns: dict[str, Column] = {"figure": (str, names)}
    columns.update(
        {key: (float, [getattr(f, key) for f in figures]) for key in ("value", "low", "high")}
    )
    return Table(columns)


def lag_table(lags: Any, **values: Array) -> Table:
    columns = {name: (float, own) for name, own in {"distance": lags.distance, **values}.items()}
    return Table({**columns, "pairs": (compat.Count, lags.pairs)})


def curve_table(curve: Curve) -> Table:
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
    """Blocks that are never tested have no fold."""
    return int, [fold or None for fold in folds.tolist()]
