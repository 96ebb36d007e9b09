"""What the dock puts on the map: shapes over the canvas, and a layer of selected samples."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCsException,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtGui import QColor

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.reporting import palette
from .canvas_transforms import from_canvas, to_canvas
from .pickers import PREVIEW


class Overlay(QObject):
    """Draws named shapes over the canvas. They are given in `crs`, which its owner sets."""

    def __init__(self, canvas: Any, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self.crs = QgsCoordinateReferenceSystem()
        #: By name: a shape, and the rubber band that draws it.
        self.shapes: dict[str, tuple[QgsGeometry, QgsRubberBand]] = {}
        canvas.destinationCrsChanged.connect(self._reproject)

    def draw(self, name: str, wkb: bytes, colour: str, opacity: float, edge: str = "") -> None:
        """Draw a shape in place of any with that name. `opacity` is that of its fill, 0 to 1."""
        self.erase(name)
        shape = QgsGeometry()
        shape.fromWkb(wkb)
        band = QgsRubberBand(self._canvas, shape.type())
        fill = QColor(colour)
        fill.setAlphaF(opacity)
        band.setFillColor(fill)
        if shape.constGet().dimension() == 0:
            band.setIcon(QgsRubberBand.IconType.ICON_CIRCLE)
            band.setIconSize(7)
            edge = palette.INK
        band.setStrokeColor(QColor(edge or colour))
        band.setWidth(1 if opacity else 2)
        self.shapes[name] = shape, band
        self._place(shape, band)

    def erase(self, name: str) -> None:
        """Remove the shape of this name, if there is one."""
        if name in self.shapes:
            band = self.shapes.pop(name)[1]
            self._canvas.scene().removeItem(band)
            sip.delete(band)

    def clear(self) -> None:
        """Remove all shapes, and the layers that `select` has added."""
        for name in list(self.shapes):
            self.erase(name)
        project = QgsProject.instance()
        preview_ids = [
            key for key, layer in project.mapLayers().items() if layer.customProperty(PREVIEW)
        ]
        if preview_ids:
            project.removeMapLayers(preview_ids)
            self._canvas.refresh()

    def zoom_to(self, bounds: tuple[float, ...], keep_scale: bool = False) -> None:
        """Zoom to (xmin, ymin, xmax, ymax) with a margin, or with `keep_scale` only pan there."""
        try:
            extent = to_canvas(self._canvas, self.crs).transformBoundingBox(QgsRectangle(*bounds))
        except QgsCsException as error:
            raise InputError("The project's CRS cannot show this place.") from error
        extent.scale(1.15)
        if keep_scale:
            self._canvas.setCenter(extent.center())
        else:
            self._canvas.setExtent(extent)
        self._canvas.refresh()

    def from_canvas(self, point: QgsPointXY) -> QgsPointXY:
        """Return a point of the canvas in `crs`."""
        try:
            return from_canvas(self._canvas, self.crs).transform(point)
        except QgsCsException as error:
            raise InputError("There is no block with samples here.") from error

    def select(self, title: str, features: list[QgsFeature]) -> None:
        """Add the features of `sample_features` as a layer, and select them."""
        fields = "field=reference:string(0)&field=predicted:string(0)&field=repeats:integer"
        options = QgsVectorLayer.LayerOptions()
        options.skipCrsValidation = True
        layer = QgsVectorLayer(f"Point?{fields}", title, "memory", options)
        layer.setCrs(self.crs)
        layer.setCustomProperty(PREVIEW, 1)
        layer.setCustomProperty("skipMemoryLayersCheck", 1)
        layer.dataProvider().addFeatures(features)
        layer.updateExtents()
        layer.renderer().symbol().setColor(QColor(palette.VERMILION))
        QgsProject.instance().addMapLayer(layer, False)
        QgsProject.instance().layerTreeRoot().insertLayer(0, layer)
        layer.selectAll()

    def _place(self, shape: QgsGeometry, band: QgsRubberBand) -> None:
        moved = QgsGeometry(shape)
        try:
            moved.transform(to_canvas(self._canvas, self.crs))
        except QgsCsException:  # The project's CRS does not reach there.
            band.reset(shape.type())
        else:
            band.setToGeometry(moved, None)

    def _reproject(self) -> None:
        for shape, band in self.shapes.values():
            self._place(shape, band)


def sample_features(xy: Array, repeats: Array, reference: str, predicted: str) -> list[QgsFeature]:
    """Return a point feature for each sample in one cell of the error matrix.

    `xy` has shape (n, 2), and `repeats` says in how many repeats each sample fell into that cell.
    """
    features = []
    for (x, y), times in zip(xy.tolist(), repeats.tolist()):
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(x, y)))
        feature.setAttributes([reference, predicted, times])
        features.append(feature)
    return features
