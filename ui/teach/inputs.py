"""The inputs of Improve that teach a map: those that made it, and the labels of all rounds."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from qgis.core import QgsProject

from ...core.errors import InputError
from ...core.geo.writing import unwritable
from ...core.progress import Progress
from ...core.reporting.record import Record
from ...core.samples.loading.load_samples import SampleSource
from ...core.workflows.applymodel import ApplyOptions
from ...core.workflows.steps.quick_rounds import QuickTeacher
from ...processing_provider import compat
from ...processing_provider.arguments import Arguments, read_arguments, stacked
from ...processing_provider.command import bare_context
from ...processing_provider.input_provenance import reopen
from ...processing_provider.parameters.split import read_prediction_area
from ...processing_provider.parameters.teaching import read_new_label_layers
from ..maps.layer_copies import write_layer
from ..maps.map_folder import FILES, NEW_LABELS, MapFolder
from ..runs.jobs import algorithm
from ..runs.recorded_inputs import recall
from .lesson import Lesson

#: How any image of a run is read, and which part of it counts.
_READING = ("CATEGORICAL", "KEEP_FILL", "KEEP_RADIOMETRY", "NORMALISE", "PREDICTION_AREA")
#: What each round gives anew.
_OF_A_ROUND = ("NEW_LABELS", "MODEL_RECORD", "REQUIRED_SCORE", "CLASS_NAMES")


def teachable_record(folder: MapFolder) -> Record:
    """Return the record of a folder's map, or refuse a map that cannot be taught."""
    record = folder.record()
    if record is None or not (folder.path / FILES["MODEL_FILE"]).is_file():
        raise InputError(
            "This map cannot be taught, since its folder lacks its model. Make it again under "
            "Improve. To keep your labels, then choose this map's points for the new one."
        )
    return record


def teacher_maker(folder: MapFolder) -> Callable[[Progress], QuickTeacher]:
    """Return a function that loads the model and image of a folder's map, on any thread."""
    record = teachable_record(folder)
    prefix = "TARGET_" if "TARGET_RASTER" in record["inputs"] else ""
    names = (prefix + "RASTER", prefix + "EXTRA_RASTERS", *_READING)
    with _arguments(recall(record, folder.path, names)) as arguments:
        image = stacked(arguments)[prefix + "RASTER"]
        area = read_prediction_area(arguments, image.crs, Progress())
        options = ApplyOptions(area, arguments["KEEP_RADIOMETRY"], arguments["NORMALISE"])
    return partial(QuickTeacher.of, folder.path / FILES["MODEL_FILE"], image, options)


def label_sources(lesson: Lesson, record: Record) -> tuple[SampleSource, ...]:
    """Read the labels of all rounds as they are now. `record` is that of the lesson's map."""
    settings = {name: record["inputs"].get(name) for name in ("FIELD", "ZERO_IS_LABEL")}
    with _all_layers(lesson, record) as layers:
        given = {"NEW_LABELS": layers, "CLASS_NAMES": _class_names(lesson, record)}
        # The map lies on the grid of its image, and so gives the same CRS.
        with _arguments({**settings, **given, "RASTER": lesson.bundle.map_id}) as arguments:
            return read_new_label_layers(arguments, Progress())


def final_inputs(lesson: Lesson, record: Record, required: float | None) -> dict[str, Any]:
    """Return the parameters that make the taught map, but for NEW_LABELS."""
    folder = lesson.map_folder.path
    same = [name for name in record["inputs"] if name not in _OF_A_ROUND]
    return {
        **recall(record, folder, same),
        "MODEL_RECORD": str(folder / FILES["RECORD"]),
        "REQUIRED_SCORE": required,
        "CLASS_NAMES": _class_names(lesson, record),
    }


def copy_labels(lesson: Lesson, record: Record, taught: MapFolder) -> list[str]:
    """Copy all labels to a `taught` map, so that later ones do not alter its inputs."""
    folder = taught.path / NEW_LABELS
    try:
        folder.mkdir()
    except OSError as error:
        raise unwritable(str(folder), error.strerror) from error
    paths = []
    with _all_layers(lesson, record) as layers:
        for number, layer in enumerate(layers, 1):
            kind = "polygons" if layer.geometryType() == compat.POLYGONS else "points"
            paths.append(write_layer(layer, folder / f"{number:02} {kind}.gpkg"))
    return paths


@contextmanager
def _all_layers(lesson: Lesson, record: Record) -> Iterator[list[Any]]:
    """Give the layers that have taught the lesson's map, and then the lesson's own."""
    earlier = record["inputs"].get("NEW_LABELS")
    with bare_context() as context:
        layers = reopen("NEW_LABELS", earlier, lesson.map_folder.path, context) if earlier else []
        yield [*(layers if isinstance(layers, list) else [layers]), *lesson.layers()]


@contextmanager
def _arguments(parameters: dict[str, Any]) -> Iterator[Arguments]:
    """Give some parameters as Improve reads them. Their ties to the layers end with the block."""
    with bare_context() as context:
        context.setProject(QgsProject.instance())
        arguments = read_arguments(algorithm("improve"), parameters, context)
        try:
            yield arguments
        finally:
            arguments.clear()


def _class_names(lesson: Lesson, record: Record) -> str:
    """Return CLASS_NAMES as JSON, with each of the user's new classes mapped to itself.

    That keeps a class, or the numbers 0 and -1, from being taken for a mark of no label.
    """
    meant = ("0", "-1") if lesson.has_numbers else lesson.new_classes
    earlier = json.loads(record["inputs"].get("CLASS_NAMES") or "{}")
    return json.dumps({**earlier, **{name: name for name in meant}}, ensure_ascii=False)
