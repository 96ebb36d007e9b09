"""The yellow square around the pixel that is to be labelled."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateTransform, QgsGeometry, QgsProject, QgsRectangle
from qgis.PyQt.QtCore import QObject

from ...core.reporting import palette
from ..controls.overlay import Overlay

#: Pixels from the first point to the edge of the canvas. After that, the user's own scale stays.
AROUND = 25


class PixelMarker:
    """Marks one pixel of a map, and takes the canvas there."""

    def __init__(self, canvas: Any, parent: QObject) -> None:
        self._overlay = Overlay(canvas, parent)

    def show(self, place: Any, crs: Any, map_layer: Any, *, zoom: bool) -> None:
        """Mark the pixel at a `place` in some `crs`. The scale changes only if it is to `zoom`."""
        self._overlay.crs = map_layer.crs()
        to_map = QgsCoordinateTransform(crs, map_layer.crs(), QgsProject.instance())
        width = map_layer.rasterUnitsPerPixelX()
        height = map_layer.rasterUnitsPerPixelY()
        pixel = QgsRectangle.fromCenterAndSize(to_map.transform(place), width, height)
        self._overlay.draw("pixel", bytes(QgsGeometry.fromRect(pixel).asWkb()), palette.YELLOW, 0)
        around = pixel.buffered(AROUND * width)
        corners = around.xMinimum(), around.yMinimum(), around.xMaximum(), around.yMaximum()
        self._overlay.zoom_to(corners, keep_scale=not zoom)

    def erase(self) -> None:
        """Take the square off the canvas."""
        self._overlay.erase("pixel")
