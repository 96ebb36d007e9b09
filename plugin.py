"""Loading and unloading the plugin, in QGIS and in qgis_process."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication

from .core.dependencies import BASICS, missing_libraries_message
from .core.language import use_language
from .processing_provider.provider import GeoHoldoutProvider
from .processing_provider.run_events import stop_runs

if TYPE_CHECKING:
    from .ui.desktop import Desktop


class GeoHoldoutPlugin:
    """The object that QGIS loads. It owns the Processing provider and the desktop's dock."""

    def __init__(self, iface: Any) -> None:
        use_language(QgsApplication.locale())
        self._iface = iface
        self._provider: GeoHoldoutProvider | None = None
        self._desktop: Desktop | None = None

    def initProcessing(self) -> None:
        """Register the Processing provider. qgis_process calls only this."""
        if self._provider is None:
            self._provider = GeoHoldoutProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        """Register the provider and add the dock, or warn of a missing or old library."""
        self.initProcessing()
        if lacking := missing_libraries_message(BASICS):
            self._iface.messageBar().pushWarning("GeoHoldout", lacking)
            return
        from .ui.desktop import Desktop  # Here, so that qgis_process loads no widgets.

        self._desktop = Desktop(self._iface)

    def unload(self) -> None:
        """Remove the dock, stop any runs, and remove the provider."""
        if self._desktop is not None:
            self._desktop.remove()
        if self._provider is not None:
            stop_runs()
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._desktop = self._provider = None
