"""The accuracy of a finished map, from a probability sample of its pixels or rows."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Grid, as_pixels
from ..geo.shapes import point_wkb
from ..language import tr
from ..progress import Progress
from ..reporting.first_screen import accuracy_caveats
from ..samples.array_raster import ArraySource
from ..samples.label_layer import LabelLayer
from ..samples.loading import locate_labels
from ..samples.task import Task
from ..statistics.map_accuracy import MapAccuracy, Z
from ..statistics.resampling import Estimate
from ..workflows.mapaccuracy import assess_map
from ..workflows.steps.number_accuracy import NumberAccuracy
from ..workflows.steps.reference_points import MapRequest
from .images import array_source, as_codes, is_text, label_source
from .maps import Map, Prediction, recognise, score_text
from .options import read_class_names, read_task
from .places import warning_progress
from .points import as_array, as_cells, as_places, check_shapes, plan_fields
from .records import Recorded, record_of
from .tables import blank_texts, read_labels
from .vocabulary import python_words


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy(Recorded):
    """A map's measured `score`: its overall accuracy, or for numbers its RMSE."""

    score: Estimate
    #: For classes: the error matrix, and each one's `users` and `producers` accuracy and `area`.
    classes: MapAccuracy | None
    #: For numbers: `rmse`, `mae`, `r2`, `bias` and the true `mean`.
    numbers: NumberAccuracy | None

    def save_statement(self, path: str | Path) -> None:
        """Write one page for a client: the accuracy, and what it rests on."""
        Path(path).write_text(self._page("statement"), encoding="utf-8")

    def __repr__(self) -> str:
        return f"Accuracy(score={score_text(self.score)})"


@python_words()
def map_accuracy(
    map: Any,
    labels: Any,
    points: Any = None,
    *,
    weights: Any = None,
    strata: Any = None,
    clusters: Any = None,
    task: str | None = None,
    class_names: Mapping[Any, str] | None = None,
    keep_fill: bool = False,
    zero_is_label: bool = False,
) -> Accuracy:
    """Measure a map on a probability sample of it, as the algorithm `mapaccuracy` does.

    :param map: Classes or numbers as (rows, columns), or one for each row. Or a `Map`.
    :param labels: The truth at each of the `points`, with None, NaN or a mask where one was
        skipped. Without points, an array like the map that is labelled only at the sample.
    :param points: (row, column) pairs, or row numbers. Those of `check_points` bring their weights.
    :param weights: The area that each label stands for. By default the sample is taken as random
        within the map's classes, or within a map of numbers.
    :param strata: The stratum that each weighted label was drawn in.
    :param clusters: The plot that each label belongs to, if plots were drawn and not points.
    :param task: "classes" or "numbers". By default the map and the labels tell.
    :param class_names: What the labels call the map's codes.
    :param keep_fill: In the map, take as data what looks like fill, such as -9999.
    :param zero_is_label: In the map and the labels, take 0 as a class or a measurement.

    >>> truth = np.random.default_rng(0).integers(1, 3, (60, 60))
    >>> points = np.random.default_rng(1).integers(0, 60, (99, 2))
    >>> points = np.unique(points, axis=0)
    >>> map_accuracy(truth, truth[tuple(points.T)], points).score.value
    1.0
    """
    progress = warning_progress()
    map = map.prediction if isinstance(map, Map) else map
    mapped = as_array(map)
    source = _map_source(mapped, getattr(map, "tags", {}), keep_fill)
    kind = read_task(task)
    design = {"weights": weights, "strata": strata, "clusters": clusters}
    design = {name: as_array(value) for name, value in design.items() if value is not None}
    labels = as_array(labels)
    if points is None:
        check_shapes({"labels": labels, **design}, mapped.shape)
        places = _labelled_places(labels, source, kind, zero_is_label, progress)
        labels = labels[tuple(places.T)]
        design = {name: value[tuple(places.T)] for name, value in design.items()}
    else:
        places = as_places(points, mapped.shape)
        check_shapes({"labels": labels, **design}, (len(places),))

    is_bare = getattr(points, "sites", None) is None and "weights" not in design
    if is_bare and isinstance(map, Prediction):
        points = recognise(places, map.pools)
    fields = plan_fields(points, design)
    grid = Grid(source.values.shape[:2])
    pixels = as_pixels(places)
    layer = LabelLayer(
        tr("the labels"),
        "labels",
        as_cells(labels),
        [point_wkb(x, y) for x, y in grid.centres(pixels).tolist()],
        groups=as_cells(design["clusters"]) if "clusters" in design else None,
        attributes={name: as_cells(values) for name, values in fields.items()},
    )
    has_zero = zero_is_label or mapped.dtype.kind == "b"
    names = read_class_names(class_names)
    request = MapRequest(source, layer, names, has_zero, "weights" in design, task=kind)
    checked = assess_map(request, progress)

    inputs = {
        "MAP": _described(source.name, source.values),
        "LABELS": _described(layer.name, places, np.array(layer.cells, str), *fields.values()),
    }
    record = record_of("mapaccuracy", checked.sections(), inputs, progress)
    for caveat in accuracy_caveats(record):
        progress.warn(caveat)
    if checked.numbers:
        return Accuracy(record, checked.numbers.rmse, None, checked.numbers)
    if checked.assessment is None:
        raise ValueError("The map holds neither classes nor numbers.")
    classes = checked.assessment.accuracy
    overall = classes.overall
    figures = (overall.value, overall.low, overall.high, overall.margin / Z)
    return Accuracy(record, Estimate(*(float(each) for each in figures)), classes, None)


def _map_source(mapped: Array, tags: Mapping[str, str], keep_fill: bool) -> ArraySource:
    """Return a map as a raster. Rows are one column, in which nothing is a collar."""
    if mapped.ndim not in (1, 2) or mapped.size == 0:
        raise InputError(
            "map has the shape {shape}. Give its classes or numbers as (rows, columns), or one for "
            "each row.",
            shape=mapped.shape,
        )
    legend = {}
    if is_text(mapped):
        names, (mapped,) = as_codes([mapped])
        legend = dict(enumerate(names.tolist(), 1))
    source = array_source(tr("the map"), mapped.reshape(len(mapped), -1), keep_fill)
    return replace(source, legend=legend, tags=tags, has_no_collar=mapped.ndim == 1)


def _labelled_places(
    labels: Array, mapped: ArraySource, task: Task, zero_is_label: bool, progress: Progress
) -> Array:
    """Return where an array like the map has a label, by the rules for y."""
    if labels.ndim == 1:
        return np.argwhere(~(read_labels(labels, task)[1] | blank_texts(labels)))
    if is_text(labels):
        return np.argwhere(~blank_texts(labels))
    source = label_source("labels", labels, mapped, task, zero_is_label)
    grid = Grid((labels.shape[0], labels.shape[1]))
    samples = locate_labels(source.labels, grid, task, source.zero_is_label, progress)
    return np.asarray(samples.sites.pixels)


def _described(name: str, *arrays: Array) -> dict[str, str]:
    """Return an input as a record names it, with the SHA-256 of its values."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update((array.astype(str) if is_text(array) else array).tobytes())
    return {"name": name, "fingerprint": digest.hexdigest()}
