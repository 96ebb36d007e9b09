"""What the plugin adds to the QGIS window, and takes away again."""

from __future__ import annotations

from typing import Any

from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt

from ..core.language import tr
from ..processing_provider.icon import icon
from .dock import Dock


class Desktop:
    """The plugin's dock, with the menu entry and toolbar button that open it."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._dock = Dock(iface)
        iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._dock)
        self._dock.hide()
        iface.mainWindow().restoreDockWidget(self._dock)
        self._action = iface.rasterMenu().addAction(icon(), "GeoHoldout")
        self._action.setObjectName("GeoHoldoutAction")
        self._action.setToolTip(tr("GeoHoldout: how much of a score is neighbour leakage?"))
        self._action.triggered.connect(self._open)
        iface.addToolBarIcon(self._action)

    def remove(self) -> None:
        """Stop all work, and take the dock and its action out of the window."""
        self._dock.shut_down()
        self._iface.removeToolBarIcon(self._action)
        self._iface.removeDockWidget(self._dock)
        sip.delete(self._action)
        sip.delete(self._dock)  # At once: a reloaded plugin's dock must not meet this one.

    def _open(self) -> None:
        self._dock.setUserVisible(True)
