"""The plugin's life in QGIS and in qgis_process."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from .core.language import use_language
from .processing_provider.provider import GeoHoldoutProvider
from .ui.menu import RasterMenuEntry


class GeoHoldoutPlugin:
    def __init__(self, iface: Any) -> None:
        use_language(QgsApplication.locale())
        self._iface = iface
        self._provider: GeoHoldoutProvider | None = None
        self._entry: RasterMenuEntry | None = None

    def initProcessing(self) -> None:
        """qgis_process calls only this."""
        if self._provider is None:
            self._provider = GeoHoldoutProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        self._entry = RasterMenuEntry(self._iface)

    def unload(self) -> None:
        if self._entry is not None:
            self._entry.remove()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._entry = self._provider = None
