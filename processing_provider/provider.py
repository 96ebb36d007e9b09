"""The Processing provider `geoholdout`, through which QGIS finds the algorithms."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingProvider

from ..core import __version__
from ..core.dependencies import BASICS, missing_libraries_message
from .algorithms import algorithm_classes
from .icon import icon
from .stand_in import stand_ins


class GeoHoldoutProvider(QgsProcessingProvider):
    """The plugin's entry in the Processing toolbox and in qgis_process."""

    def id(self) -> str:
        """Return the prefix of the algorithms' ids."""
        return "geoholdout"

    def name(self) -> str:
        """Return the title in the toolbox."""
        return "GeoHoldout"

    def versionInfo(self) -> str:
        """Return the plugin's version."""
        return __version__

    def icon(self) -> Any:
        """Return the plugin's icon."""
        return icon()

    def loadAlgorithms(self) -> None:
        """Add every algorithm, or a stand-in for each where a library is missing or too old."""
        lacking = self.warningMessage()
        algorithms = stand_ins(lacking) if lacking else [cls() for cls in algorithm_classes()]
        for algorithm in algorithms:
            self.addAlgorithm(algorithm)

    def warningMessage(self) -> str:
        """Return which basic libraries to install or upgrade, or '' if none."""
        return missing_libraries_message(BASICS)
