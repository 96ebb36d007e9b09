"""Coordinate transforms between the canvas's CRS and a layer's."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateTransform, QgsProject


def from_canvas(canvas: Any, crs: Any) -> QgsCoordinateTransform:
    """Return the transform from the canvas to a CRS."""
    return QgsCoordinateTransform(canvas.mapSettings().destinationCrs(), crs, QgsProject.instance())


def to_canvas(canvas: Any, crs: Any) -> QgsCoordinateTransform:
    """Return the transform from a CRS to the canvas."""
    return QgsCoordinateTransform(crs, canvas.mapSettings().destinationCrs(), QgsProject.instance())
