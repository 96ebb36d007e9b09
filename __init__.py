"""GeoHoldout: spatial cross-validation for remote sensing, as a QGIS plugin.

Nothing is imported here, so that `geoholdout.core` works without QGIS.
"""

from __future__ import annotations

from typing import Any


def classFactory(iface: Any) -> Any:
    """Return the plugin. This is the entry point that QGIS calls."""
    from .plugin import GeoHoldoutPlugin

    return GeoHoldoutPlugin(iface)
