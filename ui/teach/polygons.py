"""The polygons that the user has drawn over a map's mistakes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsGeometry, QgsProject
from qgis.PyQt import sip

from ...core.errors import InputError
from ...core.language import tr
from ...processing_provider import compat
from ..check.label_storage import refuse_edits, require_saved, writing
from ..controls.outline_style import show_as_outline
from ..controls.pickers import OWN
from ..maps.map_folder import MapFolder
from ..runs.recorded_inputs import path_of
from .label_files import create, open_layer


class Polygons:
    """A file of polygons with a `label`. It joins the project, where they can be edited."""

    def __init__(self, path: Path, folder: MapFolder, crs: Any, label_type: type) -> None:
        self._path = path
        self._folder = folder
        self._crs = crs
        self._label_type = label_type

    def layer(self) -> Any:
        """Return their layer, loading it if need be. None until one has been drawn."""
        if not self._path.is_file():
            return None
        layers = QgsProject.instance().mapLayers().values()
        loaded = (layer for layer in layers if layer.isValid() and path_of(layer) == self._path)
        return next(loaded, None) or self._load()

    def labels(self) -> list[object]:
        """Return the label of each polygon that has one."""
        layer = self.layer()
        cells = [] if layer is None else [feature["label"] for feature in layer.getFeatures()]
        return [cell for cell in cells if not compat.is_null(cell)]

    def add(self, outline: QgsGeometry, label: object) -> int:
        """Save a polygon, and return its id."""
        if not self._path.is_file():
            create(self._path, "Polygon", self._crs, {"label": self._label_type}, ())
        layer = self.layer()
        refuse_edits(layer)
        feature = QgsFeature(layer.fields())
        feature.setGeometry(outline)
        feature["label"] = label
        with writing(layer) as provider:
            is_saved, added = provider.addFeatures([feature])
            require_saved(is_saved, layer)
        layer.updateExtents()
        layer.triggerRepaint()
        return int(added[0].id())

    def remove(self, polygon: int) -> None:
        """Delete a polygon by its id, if it is still there."""
        layer = self.layer()
        if layer is None or not layer.getFeature(polygon).isValid():
            return
        refuse_edits(layer)
        with writing(layer) as provider:
            require_saved(provider.deleteFeatures([polygon]), layer)
        layer.triggerRepaint()

    def _load(self) -> Any:
        layer = open_layer(self._path, tr("Polygons that teach"))
        if layer.geometryType() != compat.POLYGONS:
            sip.delete(layer)
            raise InputError("{path} cannot be opened. Use an intact copy.", path=self._path)
        layer.setCustomProperty(OWN, 1)
        show_as_outline(layer)
        QgsProject.instance().addMapLayer(layer, False)
        self._folder.group().insertLayer(0, layer)
        return layer
