"""Where the map will be used: on this image, in an area, or on another image."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsFeature, QgsGeometry, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapToolExtent
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox

from ...core.errors import InputError
from ...core.language import tr
from ..controls.layer_guesses import is_area
from ..controls.outline_style import show_as_outline
from ..controls.pickers import OWN, LayerPicker
from ..controls.widgets import Form, Text, button, fitted, holding, row
from .raster_picker import Rasters

THIS_IMAGE, AREA, OTHER_IMAGE = range(3)


class DeploymentChoice(QObject):
    """The choice of where the map will be used. It adds its rows to a form."""

    changed = pyqtSignal()

    def __init__(self, canvas: Any, layout: Form) -> None:
        super().__init__(layout)
        self._layout = layout
        self._canvas = canvas
        self.choice = fitted(QComboBox(), "use")
        self.choice.addItems([tr("This image"), tr("An area of it"), tr("Another image")])
        self.choice.setToolTip(tr("Where will the map be used? The score is for that place."))
        self._area = LayerPicker("PREDICTION_AREA", is_area, own=True)
        self._image = Rasters("TARGET_")
        self._former_tool: Any = None
        self._tool = QgsMapToolExtent(canvas)
        self._tool.extentChanged.connect(self._take_rectangle)
        draw = button(tr("Draw"), "draw_area", self._begin_drawing)
        self._hint = Text(tr("Drag a rectangle on the map."), bold=True)
        self._hint.setObjectName("draw_hint")
        self._hint.hide()
        self._tool.activated.connect(self._hint.show)
        self._tool.deactivated.connect(self._hint.hide)
        self._rows = [
            (AREA, tr("Area"), holding(row(self._area, draw))),
            (OTHER_IMAGE, tr("That image"), self._image.first),
            (OTHER_IMAGE, tr("Stack with"), self._image.others),
        ]
        layout.add_row(tr("Map for"), self.choice)
        for _, title, editor in self._rows:
            layout.add_row(title, editor)
        layout.add_row("", self._hint)
        self.choice.currentIndexChanged.connect(self._show)
        self.choice.currentIndexChanged.connect(self.changed)
        self._area.layerChanged.connect(self.changed)
        self._image.first.layerChanged.connect(self.changed)
        self._show()

    def offer(self, is_offered: bool) -> None:
        """Show its rows, or hide them all."""
        self._layout.show_row(self.choice, is_offered)
        self._show()

    def parameters(self) -> dict[str, Any]:
        """Return the parameters for the chosen area or other image. This image needs none."""
        choice = self.choice.currentIndex()
        area = self._area.currentLayer()
        if choice == AREA and area:
            return {"PREDICTION_AREA": area.id()}
        return self._image.parameters() if choice == OTHER_IMAGE else {}

    def check(self) -> None:
        """Refuse the choice of an area or another image, if none is given."""
        if self.choice.currentIndex() != THIS_IMAGE and not self.parameters():
            raise InputError("Choose where the map will be used, or draw that area.")

    def shut_down(self) -> None:
        """Take the tool that draws rectangles from the canvas, and delete it."""
        self._canvas.unsetMapTool(self._tool)
        sip.delete(self._tool)

    def _show(self) -> None:
        for choice, _, editor in self._rows:
            is_chosen = choice == self.choice.currentIndex()
            self._layout.show_row(editor, is_chosen and not self.choice.isHidden())
        if self.choice.currentIndex() != AREA:
            self._end_drawing()

    def _begin_drawing(self) -> None:
        if self._canvas.mapTool() is not self._tool:
            self._former_tool = self._canvas.mapTool()
            self._canvas.setMapTool(self._tool)

    def _end_drawing(self) -> None:
        """Give the canvas the tool that it had before."""
        if self._canvas.mapTool() is self._tool:
            self._canvas.unsetMapTool(self._tool)
            if self._former_tool is not None and not sip.isdeleted(self._former_tool):
                self._canvas.setMapTool(self._former_tool)

    def _take_rectangle(self, extent: Any) -> None:
        """Make a drawn rectangle the area, as a temporary layer that replaces the last one."""
        if extent.isEmpty():
            return
        options = QgsVectorLayer.LayerOptions()
        feature = QgsFeature()
        options.skipCrsValidation = True
        layer = QgsVectorLayer("Polygon", tr("Area to be mapped"), "memory", options)
        layer.setCrs(self._canvas.mapSettings().destinationCrs())
        layer.setCustomProperty(OWN, 1)
        feature.setGeometry(QgsGeometry.fromRect(extent).densifyByCount(15))
        layer.dataProvider().addFeatures([feature])
        layer.updateExtents()
        show_as_outline(layer)
        former = self._area.currentLayer()
        if former is not None and former.customProperty(OWN) and former.providerType() == "memory":
            QgsProject.instance().removeMapLayer(former)
        QgsProject.instance().addMapLayer(layer, False)
        QgsProject.instance().layerTreeRoot().insertLayer(0, layer)
        self._area.choose(layer)
        self._end_drawing()
