"""The accuracy of a finished map, from a probability sample of its pixels or rows."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..fieldwork.reference_sample import SKIPPED
from ..geo.grid import as_pixels
from ..geo.shapes import point_wkb
from ..language import tr
from ..progress import Progress
from ..reporting.first_screen import accuracy_caveats
from ..reporting.map_sketch import MapSketch
from ..samples.labels.task import Task
from ..samples.loading.label_layer import PLAN_FIELDS, LabelLayer
from ..samples.loading.load_samples import locate_labels
from ..samples.rasters.array_raster import ArraySource
from ..statistics.map_accuracy import MapAccuracy, Z
from ..statistics.resampling import Estimate
from ..workflows.mapaccuracy import assess_map
from ..workflows.steps.map_sketches import sketch_of_checked_map
from ..workflows.steps.number_accuracy import NumberAccuracy
from ..workflows.steps.reference_points import MapRequest
from .finished_maps import read_map
from .images import is_text, label_source
from .maps import Map, Prediction, recognise, score_text
from .options import read_class_names, read_task
from .places import warning_progress
from .points import as_array, as_cells, as_places, check_shapes, plan_fields
from .rasters import described
from .records import Recorded, record_of
from .sources import is_described, read_raster
from .tables import blank_texts, read_labels
from .vectors import column, is_vector, label_layer, read_frame
from .vocabulary import python_words


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy(Recorded):
    """A map's measured `score`: its overall accuracy, or for numbers its RMSE."""

    score: Estimate
    #: For classes: the error matrix, and each one's `users` and `producers` accuracy and `area`.
    classes: MapAccuracy | None
    #: For numbers: `rmse`, `mae`, `r2`, `bias` and the true `mean`.
    numbers: NumberAccuracy | None
    #: With another map: this map's score minus the other's.
    difference: Estimate | None
    #: The statement's picture. Rows have none.
    _sketch: MapSketch | None

    def save_statement(self, path: str | Path, title: str = "") -> None:
        """Write a page for a client: the map's picture, its accuracy, and what that rests on."""
        self._save_statement(path, title, self._sketch)

    def __repr__(self) -> str:
        return f"Accuracy(score={score_text(self.score)})"


@python_words()
def map_accuracy(
    map: Any,
    labels: Any,
    points: Any = None,
    *,
    other_map: Any = None,
    field: str | None = None,
    weights: Any = None,
    strata: Any = None,
    clusters: Any = None,
    task: str | None = None,
    class_names: Mapping[Any, str] | None = None,
    keep_fill: bool = False,
    zero_is_label: bool = False,
) -> Accuracy:
    """Measure a map on a probability sample of it, as the algorithm `mapaccuracy` does.

    :param map: Classes or numbers as (rows, columns), or one for each row. Or a `Map`, a path,
        a rasterio dataset, an xarray, or a list of tiles.
    :param labels: The truth at each of the `points`, with None, NaN or a mask where one was
        skipped. Without points, an array like the map that is labelled only at the sample.
        Or a GeoDataFrame or a file of points.
    :param points: (row, column) pairs, or row numbers. Those of `check_points` bring their weights.
    :param other_map: A second map. The `difference` of the two is measured at the same points.
    :param field: The column that holds the labels of a GeoDataFrame. By default it is "label". The
        next three may then name columns too.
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
    source, shape = read_map(map, tr("the map"), keep_fill)
    kind = read_task(task)
    design = {"weights": weights, "strata": strata, "clusters": clusters}
    design = {name: value for name, value in design.items() if value is not None}
    if is_vector(points):
        layer = _layer_of_frame(points, labels, design, source, progress)
    elif is_vector(labels):
        layer = _layer_of_frame(labels, field or "label", design, source, progress)
    else:
        design = {name: as_array(value) for name, value in design.items()}
        if points is None:
            check_shapes(design, shape)
            places, labels = _labelled_places(labels, source, shape, kind, zero_is_label, progress)
            design = {name: value[tuple(places.T)] for name, value in design.items()}
        else:
            places = as_places(points, shape)
            labels = as_array(labels)
            check_shapes({"labels": labels, **design}, (len(places),))
        is_bare = getattr(points, "sites", None) is None and "weights" not in design
        if is_bare and isinstance(map, Prediction):
            points = recognise(places, map.pools)
        layer = _layer_of_pixels(places, labels, plan_fields(points, design), design, source)

    has_zero = zero_is_label or source.values.dtype.kind == "b"
    names = read_class_names(class_names)
    other_map = other_map.prediction if isinstance(other_map, Map) else other_map
    other = None if other_map is None else read_map(other_map, tr("the other map"), keep_fill)[0]
    request = MapRequest(source, layer, names, has_zero, "weights" in design, None, kind, other)
    checked = assess_map(request, progress)

    fields = [layer.cells, layer.geometries, *(layer.attributes or {}).values()]
    inputs = {
        "MAP": _described(source.name, (source.values[w.slices] for w in source.open().windows(1))),
        "LABELS": _described(
            layer.name, (np.array([repr(cell) for cell in own]) for own in fields)
        ),
    }
    record = record_of("mapaccuracy", checked.sections(), inputs, progress)
    for caveat in accuracy_caveats(record):
        progress.warn(caveat)
    difference = checked.other_map.difference if checked.other_map else None
    sketch = sketch_of_checked_map(request, checked, progress) if len(shape) == 2 else None
    if checked.numbers:
        return Accuracy(record, checked.numbers.rmse, None, checked.numbers, difference, sketch)
    if checked.assessment is None:
        raise ValueError("The map holds neither classes nor numbers.")
    classes = checked.assessment.accuracy
    overall = classes.overall
    figures = (overall.value, overall.low, overall.high, overall.margin / Z)
    score = Estimate(*(float(each) for each in figures))
    return Accuracy(record, score, classes, None, difference, sketch)


def _layer_of_frame(
    data: Any, field: Any, design: Mapping[str, Any], source: ArraySource, progress: Progress
) -> LabelLayer:
    """Return points as a layer in the map's CRS, with a plan's own fields or the `design`'s."""
    if not described(source).grid.georeferenced:
        raise InputError(
            "The map has no georeferencing, so points have no place on it. Give its file or its "
            "xarray, or give the points as (row, column) pairs."
        )
    frame = read_frame(data)
    layer = label_layer(frame, field, source.crs or "", progress, design.get("clusters"))
    planned = [name for name in (*PLAN_FIELDS, SKIPPED) if name in frame and name != layer.field]
    fields = {name: column(frame, name, name) for name in planned}
    for argument, name in (("weights", "weight"), ("strata", "stratum")):
        if argument in design:
            fields[name] = column(frame, design[argument], argument)
    return replace(layer, attributes=fields)


def _layer_of_pixels(
    places: Array,
    labels: Array,
    fields: Mapping[str, Array],
    design: Mapping[str, Array],
    source: ArraySource,
) -> LabelLayer:
    """Return labelled pixels or rows as a layer of points on the map."""
    centres = described(source).grid.centres(as_pixels(places))
    return LabelLayer(
        tr("the labels"),
        "labels",
        as_cells(labels),
        [point_wkb(x, y) for x, y in centres.tolist()],
        groups=as_cells(design["clusters"]) if "clusters" in design else None,
        attributes={name: as_cells(values) for name, values in fields.items()},
    )


def _labelled_places(
    labels: Any,
    mapped: ArraySource,
    shape: tuple[int, ...],
    task: Task,
    zero_is_label: bool,
    progress: Progress,
) -> tuple[Array, Array]:
    """Return where a raster like the map has a label, by the rules for y, and those labels."""
    if not is_described(labels):
        labels = as_array(labels)
        check_shapes({"labels": labels}, shape)
        if labels.ndim == 1 or is_text(labels):
            is_missing = labels.ndim == 1 and read_labels(labels, task)[1]
            places = np.argwhere(~(blank_texts(labels) | is_missing))
            return places, labels[tuple(places.T)]
    raster = read_raster(labels, "labels", mapped.keep_fill, 2)
    source = label_source(raster, mapped, task, zero_is_label)
    grid = mapped.open().measured(progress.quiet())
    samples = locate_labels(source.labels, grid, task, source.zero_is_label, progress)
    places = np.asarray(samples.sites.pixels)
    if not is_described(labels):
        return places, labels[tuple(places.T)]
    found = samples.labels
    return places, np.array(found.classes)[found.values] if found.classes else found.values


def _described(name: str, arrays: Iterable[Array]) -> dict[str, str]:
    """Return an input as a record names it, with the SHA-256 of its values."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return {"name": name, "fingerprint": digest.hexdigest()}
