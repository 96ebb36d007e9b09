"""The plugin's icon and the translation of its texts."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon


def tr(text: str) -> str:
    """Translate in the context under which pylupdate files a bare `tr`."""
    return QCoreApplication.translate("@default", text)


def icon() -> QIcon:
    return QIcon(str(Path(__file__).parents[1] / "resources" / "icon.svg"))
