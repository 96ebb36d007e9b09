"""The provider `geoholdout`."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingProvider

from ..core import __version__
from .algorithms import algorithm_classes
from .icon import icon


class GeoHoldoutProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "geoholdout"

    def name(self) -> str:
        return "GeoHoldout"

    def versionInfo(self) -> str:
        return __version__

    def icon(self) -> Any:
        return icon()

    def loadAlgorithms(self) -> None:
        for algorithm in algorithm_classes():
            self.addAlgorithm(algorithm())
