"""The one map that Check and Deliver work on. The project remembers it, and each map's points."""

from __future__ import annotations

from dataclasses import astuple
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..runs.history import SCOPE
from .bundle import MapBundle
from .map_folder import MapFolder

#: The project's property that holds the id of the current map's layer.
_MAP = "map"
#: The custom property of a map's layer that holds the id of its points' layer.
_POINTS = "geoholdout/points"
#: And the one that holds the id of the map that it is compared with.
_OTHER = "geoholdout/other_map"


class CurrentMap(QObject):
    """Holds the `bundle` that the steps share. It is replaced as a whole, and never in parts."""

    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.bundle: MapBundle | None = None
        QgsProject.instance().layersRemoved.connect(self._forget_removed)

    def take(self, map_layer: Any, points: Any = None, other: Any = None) -> None:
        """Make a map the current one. Without `points` or `other`, it keeps those that it had."""
        if map_layer is None:
            self.bundle = None
        else:
            choose_for(map_layer, points, other)
            self.bundle = bundle_of(map_layer)
            if self.bundle.points is None and self.bundle.folder:
                self.bundle.folder.layer("CHECK_POINTS")  # Loads them into the project.
                self.bundle = bundle_of(map_layer)
        QgsProject.instance().writeEntry(SCOPE, _MAP, self.bundle.map_id if self.bundle else "")
        self.changed.emit()

    def compare_with(self, other: Any) -> None:
        """Compare the current map with another map's layer, or with None."""
        if self.bundle:
            self.bundle.map.removeCustomProperty(_OTHER)
            self.take(self.bundle.map, other=other)

    def take_folder(self, folder: MapFolder) -> None:
        """Make a folder's map the current one, and load its layers if the project lacks it."""
        if folder.loaded("PREDICTION") is None:
            folder.layers()
        self.take(folder.loaded("PREDICTION"))

    def restore(self) -> None:
        """Take the map that the project remembers, or else the topmost one that the dock made."""
        project = QgsProject.instance()
        layer = project.mapLayer(project.readEntry(SCOPE, _MAP)[0])
        if layer is None or not layer.isValid():
            layer = next((folder.loaded("PREDICTION") for folder in MapFolder.in_project()), None)
        self.bundle = None if layer is None else bundle_of(layer)
        self.changed.emit()

    def shut_down(self) -> None:
        """Stop following the project."""
        QgsProject.instance().layersRemoved.disconnect(self._forget_removed)

    def _forget_removed(self, removed: list[str]) -> None:
        bundle = self.bundle
        if bundle and set(astuple(bundle)) & set(removed):
            ids = ("" if layer_id in removed else layer_id for layer_id in astuple(bundle))
            self.bundle = None if bundle.map is None else MapBundle(*ids)
            self.changed.emit()


def choose_for(map_layer: Any, points: Any, other: Any) -> None:
    """Note a map's points, and the map that it is compared with. None leaves either as it is."""
    for key, layer in ((_POINTS, points), (_OTHER, other)):
        if layer is not None:
            map_layer.setCustomProperty(key, layer.id())


def bundle_of(map_layer: Any) -> MapBundle:
    """Return a map with the points that were last chosen for it, or else with its own."""
    points = QgsProject.instance().mapLayer(str(map_layer.customProperty(_POINTS, "")))
    if points is None or not points.isValid():
        folder = MapFolder.holding(map_layer, "PREDICTION")
        points = folder.loaded("CHECK_POINTS") if folder else None
    other = QgsProject.instance().mapLayer(str(map_layer.customProperty(_OTHER, "")))
    has_other = other is not None and other.isValid() and other is not map_layer
    points_id = "" if points is None else points.id()
    return MapBundle(map_layer.id(), points_id, other.id() if has_other else "")
