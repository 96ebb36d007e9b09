"""The plugin's icon."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtGui import QIcon


def icon() -> QIcon:
    """Return the icon of the provider, its algorithms and the dock."""
    return QIcon(str(Path(__file__).parents[1] / "resources" / "icon.svg"))
