"""The plugin's icon."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtGui import QIcon


def icon() -> QIcon:
    return QIcon(str(Path(__file__).parents[1] / "resources" / "icon.svg"))
