"""Hiding maps while the user labels, so that their predictions do not bias the labels."""

from __future__ import annotations

from qgis.core import QgsProject

from ..maps.bundle import MapBundle
from ..maps.judgement_folder import folder_holding


class HiddenMaps:
    """Switches layers off while the user labels, and on again afterwards."""

    def __init__(self) -> None:
        self._ids: list[str] = []

    def hide(self, bundle: MapBundle) -> None:
        """Hide a map, its points, the map that it is compared with, and the dock's other maps."""
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            layer = node.layer()
            if layer is None or not node.itemVisibilityChecked():
                continue
            is_in_bundle = layer.id() in (bundle.map_id, bundle.points_id, bundle.other_id)
            if is_in_bundle or folder_holding(layer):
                node.setItemVisibilityChecked(False)
                self._ids.append(node.layerId())

    def restore(self) -> None:
        """Show again what was hidden."""
        root = QgsProject.instance().layerTreeRoot()
        for node in filter(None, map(root.findLayer, self._ids)):
            node.setItemVisibilityChecked(True)
            node.layer().triggerRepaint()
        self._ids = []
