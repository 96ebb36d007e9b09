"""The folder in which Improve leaves a map with all that belongs to it, and its group of layers."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QStandardPaths

from ...core.errors import InputError
from ...core.geo.packages import is_package
from ...core.geo.writing import unwritable
from ...core.language import tr
from ...core.phrases import counted
from ...core.reporting.record import Record, read_record
from ...processing_provider import styles
from ...processing_provider.parameters.maps import MAPS
from ..controls.pickers import OWN
from ..runs.jobs import algorithm
from ..runs.recorded_inputs import path_of

#: The file of each output of Improve, in the order of their layers from the top down.
FILES = {
    "CHECK_POINTS": "check_points.gpkg",
    "POLYGONS": "polygons.gpkg",
    "APPLICABILITY": "applicability.tif",
    "CONFIDENCE": "confidence.tif",
    "LOWER": "lower.tif",
    "UPPER": "upper.tif",
    "PREDICTION": "map.tif",
    "MODEL_FILE": "model.npz",
    "RECORD": "improvement.json",
}
_NO_LAYERS = ("MODEL_FILE", "RECORD")
#: The copy of the area to be mapped.
AREA = "area.gpkg"
#: Of a taught map: the folder with copies of its new labels, and the statement that rests on them.
NEW_LABELS = "new_labels"
HELD_OUT_STATEMENT = "held_out_statement.html"
#: The custom property of a group that holds the path of its folder.
_FOLDER = "geoholdout/folder"

Kind = TypeVar("Kind", bound="MapFolder")


def usual_root() -> Path:
    """Return where maps are saved: beside the project, or else among the user's documents."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(QgsProject.instance().homePath() or documents, "GeoHoldout")


def record_at(path: Path) -> Record | None:
    """Return the record in a file, or None if that is absent or damaged."""
    try:
        return read_record(path)
    except InputError:
        return None


def open_output(path: Path, title: str, style: styles.Style) -> Any:
    """Open a GeoPackage or a raster that the dock has made, as a layer outside the project."""
    kind = QgsVectorLayer if is_package(path) else QgsRasterLayer
    options = kind.LayerOptions()
    options.skipCrsValidation = True
    layer = kind(str(path), title, "ogr" if is_package(path) else "gdal", options)
    if not layer.isValid():
        raise InputError("{path} cannot be opened. Use an intact copy.", path=path)
    layer.setCustomProperty(OWN, 1)
    style(layer)
    return layer


@dataclass(frozen=True)
class MapFolder:
    """One map's folder. No run ever writes into the folder of an earlier one."""

    path: Path
    #: The files by output, and the raster that is shown at first.
    files: ClassVar[dict[str, str]] = FILES
    shown: ClassVar[str] = "PREDICTION"

    @classmethod
    def new(cls: type[Kind], root: Path) -> Kind:
        """Make an empty folder in `root`, under the first name that is free."""
        paths = (root / f"map {datetime.now():%Y-%m-%d} {number}" for number in count(1))
        path = next(candidate for candidate in paths if not candidate.exists()).resolve()
        try:
            path.mkdir(parents=True)
        except OSError as error:
            raise unwritable(str(root), error.strerror) from error
        return cls(path)

    @classmethod
    def holding(cls: type[Kind], layer: Any, *outputs: str) -> Kind | None:
        """Return the folder that has `layer` as one of `outputs` (by default any), or None."""
        path = path_of(layer)
        names = [cls.files[output] for output in outputs or cls.files]
        if path and path.name in names and path.with_name(cls.files["RECORD"]).is_file():
            return cls(path.parent)
        return None

    @classmethod
    def in_project(cls) -> list[MapFolder]:
        """Return the folders whose maps are layers of the project, from the top down."""
        layers = QgsProject.instance().layerTreeRoot().layerOrder()
        folders = (cls.holding(layer, "PREDICTION") for layer in layers if layer.isValid())
        return [folder for folder in folders if folder]

    def record(self) -> Record | None:
        """Read the record of the run that made the map."""
        return record_at(self.path / self.files["RECORD"])

    def outputs(self, *, polygons: bool = False) -> dict[str, str]:
        """Return the destinations to give to its algorithm."""
        wanted = [name for name in self.files if polygons or name != "POLYGONS"]
        return {name: str(self.path / self.files[name]) for name in wanted}

    def has(self, output: str) -> bool:
        """Return whether the file of an output is there."""
        return (self.path / self.files[output]).is_file()

    def discard(self) -> None:
        """Delete the folder of a run that failed, unless it holds more than copies of inputs."""
        if all(file.name.startswith((AREA, NEW_LABELS)) for file in self.path.glob("*")):
            shutil.rmtree(self.path, ignore_errors=True)

    def loaded(self, output: str) -> Any:
        """Return the project's layer of one of the outputs, or None."""
        path = self.path / self.files[output]
        layers = QgsProject.instance().mapLayers().values()
        return next((layer for layer in layers if layer.isValid() and path_of(layer) == path), None)

    def layer(self, output: str) -> Any:
        """Return the layer of an output, loading it if need be. None if it has no file."""
        if not self.has(output):
            return None
        return self.loaded(output) or self._load(output)

    def layers(self) -> list[Any]:
        """Return the layers of all outputs, loading those that the project lacks."""
        layers = [self.layer(output) for output in self.files if output not in _NO_LAYERS]
        return [layer for layer in layers if layer is not None]

    def group(self) -> Any:
        """Return the group of its layers, making one if need be.

        The project may have moved since the group was made, so its layers count too.
        """
        root = QgsProject.instance().layerTreeRoot()
        for group in root.findGroups():
            stated = group.customProperty(_FOLDER)
            layers = [node.layer() for node in group.findLayers() if node.layer()]
            if stated == str(self.path) or (stated and self in map(self.holding, layers)):
                return group
        group = root.insertGroup(0, tr("GeoHoldout: {folder}", folder=self.path.name))
        group.setCustomProperty(_FOLDER, str(self.path))
        return group

    def _title(self, output: str) -> str:
        """Return a layer's name, such as 'Predicted map 2027-01-04 2 (north)'."""
        record = self.record() or {}
        inputs = record.get("inputs", {})
        image = inputs.get("TARGET_RASTER") or inputs.get("RASTER")
        kind = algorithm("improve").parameterDefinition(output).description()
        title = f"{kind} {self.path.name.removeprefix('map ')}"
        title = f"{title} ({image['name']})" if image else title
        if teaching := record.get("teaching"):
            labels = counted(teaching["check_points"] + teaching["hand_picked"], "new label")
            return tr("{title}, taught with {labels}", title=title, labels=labels)
        return title

    def _style(self, output: str) -> styles.Style:
        if output == "POLYGONS":
            return styles.class_polygons(str(self.path / self.files["PREDICTION"]))
        return styles.sites if output == "CHECK_POINTS" else MAPS[output][1]

    def _load(self, output: str) -> Any:
        """Add an output to the folder's group, in the order of `files`, and return its layer."""
        layer = open_output(
            self.path / self.files[output], self._title(output), self._style(output)
        )
        QgsProject.instance().addMapLayer(layer, False)
        group = self.group()
        rank = list(self.files).index(output)
        above = list(self.files.values())[:rank]
        paths = [path_of(node.layer()) for node in group.findLayers() if node.layer()]
        position = sum(path is not None and path.name in above for path in paths)
        node = group.insertLayer(position, layer)
        node.setItemVisibilityChecked(output in (self.shown, "CHECK_POINTS"))
        node.setExpanded(output == self.shown)
        return layer
