"""The core's results as tables and layers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ..core.arrays import Array
from ..core.evaluation.evaluation import Evaluation, distance_to_training
from ..core.evaluation.summary import mean_over_repeats
from ..core.geo.shapes import Geometry
from ..core.geo.sites import Sites
from ..core.samples.labels import Labels
from ..core.studies.splitting import Splitting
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


def label_column(labels: Labels, values: Array) -> Column:
    """Numbers, or classes as the user wrote them: whole-number codes stay whole numbers."""
    if labels.classes is None:
        return float, values
    names = labels.classes
    whole = all(n.removeprefix("-").isdecimal() and n == str(int(n)) and len(n) < 10 for n in names)
    return int if whole else str, [None if np.isnan(v) else names[int(v)] for v in values.tolist()]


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
        "label": label_column(samples.labels, samples.labels.values),
        "block": (int, split.block + 1),
        "fold": _fold_column(split.fold),
    }
    return points(samples.sites, {**columns, **(more or {})})


def prediction_table(splitting: Splitting, evaluation: Evaluation) -> Table:
    """The first repeat sample by sample, and each sample's record over all repeats."""
    sites, labels = splitting.samples.sites, splitting.samples.labels
    spatial, random = evaluation.predictions["spatial"], evaluation.predictions["random"]
    errors = spatial.values - labels.values
    columns: dict[str, Column] = {"predicted": label_column(labels, spatial.values[0])}
    if labels.classes is None:
        columns["error"] = (float, errors[0])
        columns["rmse"] = (float, np.sqrt(mean_over_repeats(errors**2)))
    else:
        right = 1 - np.abs(np.sign(errors))
        columns["correct"] = (int, right[0])
        columns["hit_rate"] = (float, mean_over_repeats(right))
    columns["distance"] = (float, distance_to_training(sites, spatial.folds[0]))
    columns["rand_pred"] = label_column(labels, random.values[0])
    columns["rand_dist"] = (float, distance_to_training(sites, random.folds[0]))
    return sample_table(splitting, columns)


def _fold_column(folds: Array) -> Column:
    """Blocks that are never tested have no fold."""
    return int, [fold or None for fold in folds.tolist()]
