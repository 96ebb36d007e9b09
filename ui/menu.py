"""The way into the main job from the Raster menu."""

from __future__ import annotations

from typing import Any

from .look import icon


class RasterMenuEntry:
    def __init__(self, iface: Any) -> None:
        self._menu = iface.rasterMenu()
        self._action = self._menu.addAction(icon(), "GeoHoldout")
        self._action.triggered.connect(self._open)

    def remove(self) -> None:
        self._menu.removeAction(self._action)
        self._action.deleteLater()

    def _open(self) -> None:
        from qgis import processing

        processing.execAlgorithmDialog("geoholdout:diagnose")
