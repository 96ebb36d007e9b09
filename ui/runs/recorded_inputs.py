"""Finding the layers and settings that a run's record names, to use them in another run.

An `origin` is a record's description of one input layer: its name, path and fingerprint.
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from ...core.errors import InputError
from ...core.geo.sources import file_behind
from ...core.reporting.comparing import layers_of
from ...core.reporting.provenance import rows_fingerprint
from ...core.reporting.record import Record
from ...core.samples.labels.task import Task
from ...processing_provider.arguments import read_arguments
from ...processing_provider.command import bare_context
from ...processing_provider.input_provenance import reopen
from ..controls.outline_style import show_as_outline
from .jobs import algorithm

#: The parameters that say which data are used, and where the map will be used.
DATA = (
    *("RASTER", "EXTRA_RASTERS", "CATEGORICAL", "DROP_BANDS", "KEEP_FILL", "FEATURE_FIELDS"),
    *("LABELS", "FIELD", "LABEL_RASTER", "TASK", "ZERO_IS_LABEL", "LABEL_NAMES", "GROUP_FIELD"),
    *("TIME_FIELD", "HOLD_OUT", "TIME_BUFFER", "METRIC", "MAX_SAMPLES", "SEED"),
    *("PREDICTION_AREA", "TARGET_RASTER", "TARGET_EXTRA_RASTERS"),
)
#: The parts of a vector layer's source that choose its features within the file.
_CHOICES = ("layerName", "subset")


def recall(record: Record, folder: Path, names: Collection[str]) -> dict[str, Any]:
    """Return the inputs of a run that are among `names`, as parameters.

    A layer that the project lacks is loaded again. If it has moved, it is looked for from `folder`.
    """
    parameters = {}
    for name, value in record["inputs"].items():
        if name in names and isinstance(value, dict):
            sources = [_source(name, origin, folder) for origin in layers_of(value)]
            parameters[name] = sources if "layers" in value else sources[0]
        elif name in names:
            parameters[name] = value
    return parameters


def task_of(record: Record) -> Task:
    """Return whether a run's labels were classes or numbers."""
    return Task.CLASSES if record["samples"]["classes"] else Task.NUMBERS


def path_of(layer: Any) -> Path | None:
    """Return the local file that holds a layer, if there is one."""
    path = file_behind(layer.source()) if layer.providerType() == "gdal" else None
    path = path or _parts(layer).get("path")
    return Path(path).resolve() if path else None


def _parts(layer: Any) -> dict[str, Any]:
    return dict(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()))


def is_source(layer: Any, origin: Record) -> bool:
    """Return whether a layer shows the source that a record's `origin` describes."""
    if not origin["path"]:
        return bool(layer.name() == origin["name"] and layer.providerType() == origin["provider"])
    if not layer.isValid() or path_of(layer) != Path(origin["path"]):
        return False
    if not isinstance(layer, QgsVectorLayer):
        return bool(layer.source().endswith(origin["parts"].get("around", [""])[-1]))
    parts = _parts(layer)
    return all((parts.get(key) or None) == origin["parts"].get(key) for key in _CHOICES)


def layers_from(origin: Record) -> list[Any]:
    """Return the project's layers of a recorded source, those with the recorded name first."""
    layers = [
        candidate
        for candidate in QgsProject.instance().mapLayers().values()
        if is_source(candidate, origin)
    ]
    return sorted(layers, key=lambda layer: layer.name() != origin["name"])


def fingerprint_of(features: Any) -> str:
    """Return the fingerprint that a record would give a vector layer's id, or its selection."""
    with bare_context() as context:
        context.setProject(QgsProject.instance())
        arguments = read_arguments(algorithm("mapaccuracy"), {"LABELS": features}, context)
        return rows_fingerprint(arguments.pop("LABELS").rows())


def _matching_input(name: str, origin: Record, layers: list[Any]) -> Any:
    """Return the id of the layer, or the selection in one, that the run was given.

    A layer that is the only one may have been edited since. An area that was drawn anew is another.
    """
    choices = [layer.id() for layer in layers]
    if not isinstance(layers[0], QgsVectorLayer):
        return choices[0]
    selected = [layer.id() for layer in layers if layer.selectedFeatureCount()]
    choices += [QgsProcessingFeatureSourceDefinition(layer_id, True) for layer_id in selected]
    is_certain = bool(origin["path"]) or (len(layers) == 1 and name != "PREDICTION_AREA")
    if len(choices) > 1 or not is_certain:
        for choice in choices:
            if fingerprint_of(choice) == origin["fingerprint"]:
                return choice
    if not is_certain:
        raise InputError(
            "'{layer}' is no longer as that run had it. Diagnose again.", layer=origin["name"]
        )
    return choices[0]


def _source(name: str, origin: Record, folder: Path) -> Any:
    """Return a layer's id, or a path. The project's own layer comes first, with its edits."""
    project = QgsProject.instance()
    if layers := layers_from(origin):
        return _matching_input(name, origin, layers)
    if not origin["path"]:
        raise InputError(
            "'{layer}' is no longer in the project. Diagnose again.", layer=origin["name"]
        )
    with bare_context() as context:
        layer = reopen(name, origin, folder, context)
        if isinstance(layer, str):
            return layer
        moved = {**origin, "path": str(path_of(layer))}
        if layers := layers_from(moved):  # The project has moved, with its files.
            return _matching_input(name, moved, layers)
        project.addMapLayer(context.temporaryLayerStore().takeMapLayer(layer), False)
    root = project.layerTreeRoot()
    if name == "PREDICTION_AREA":  # QGIS's usual fill would cover the image to be labelled on.
        show_as_outline(layer)
    if isinstance(layer, QgsVectorLayer):
        root.insertLayer(0, layer)
    else:
        root.addLayer(layer)
    return str(layer.id())
