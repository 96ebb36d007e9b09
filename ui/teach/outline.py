"""Drawing the outline of a polygon on the canvas."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCsException, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapToolEmitPoint
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal

from ...core.reporting import palette
from ..controls.canvas_transforms import from_canvas
from ..controls.overlay import Overlay

#: A polygon needs at least so many corners.
_LEAST_CORNERS = 3


class Outline(QObject):
    """Collects the corners that the user clicks, until a right click closes the `shape`."""

    #: The shape has been closed, or the drawing has ended without one.
    changed = pyqtSignal()

    def __init__(self, canvas: Any, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self._overlay = Overlay(canvas, self)
        self._corners: list[QgsPointXY] = []
        self._former_tool: Any = None
        self.is_drawing = False
        self.shape: QgsGeometry | None = None
        self._tool = QgsMapToolEmitPoint(canvas)
        self._tool.canvasClicked.connect(self._click)
        self._tool.deactivated.connect(self._lose_tool)

    @property
    def is_begun(self) -> bool:
        """Whether an outline is being drawn, or awaits its label."""
        return self.is_drawing or self.shape is not None

    def begin(self, crs: Any) -> None:
        """Take the clicks on the canvas. The shape will be in this CRS."""
        self._overlay.crs = crs
        self._former_tool = self._canvas.mapTool()
        self._canvas.setMapTool(self._tool)
        self.is_drawing = True

    def end(self) -> None:
        """Drop the outline, and give the canvas its former tool."""
        self._release_tool()
        self._corners = []
        self.shape = None
        self._overlay.erase("outline")

    def shut_down(self) -> None:
        """Take its tool from the canvas for good."""
        self.end()
        sip.delete(self._tool)

    def _click(self, place: QgsPointXY, button: Any) -> None:
        if button == Qt.MouseButton.RightButton:
            self._close()
            return
        try:
            self._corners.append(from_canvas(self._canvas, self._overlay.crs).transform(place))
        except QgsCsException:  # Far from the map.
            return
        self._overlay.draw("outline", bytes(self._so_far().asWkb()), palette.YELLOW, 0.3)

    def _so_far(self) -> QgsGeometry:
        if len(self._corners) < _LEAST_CORNERS:
            return QgsGeometry.fromMultiPointXY(self._corners)
        return QgsGeometry.fromPolygonXY([self._corners])

    def _close(self) -> None:
        if len(self._corners) < _LEAST_CORNERS:
            self.end()
        else:
            self._release_tool()
            self.shape = self._so_far()
        self.changed.emit()

    def _release_tool(self) -> None:
        if not self.is_drawing:
            return
        self.is_drawing = False
        self._canvas.unsetMapTool(self._tool)
        if self._former_tool is not None and not sip.isdeleted(self._former_tool):
            self._canvas.setMapTool(self._former_tool)
        self._former_tool = None

    def _lose_tool(self) -> None:
        """The user has chosen another tool of QGIS."""
        if self.is_drawing:
            self.is_drawing = False
            self.end()
            self.changed.emit()
