"""Placeholders for the algorithms, where a library is missing or too old."""

from __future__ import annotations

from pkgutil import iter_modules
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingException

from . import algorithms


class StandIn(QgsProcessingAlgorithm):
    """An algorithm that has only a name, and says what to install or upgrade."""

    def __init__(self, name: str, why: str) -> None:
        super().__init__()
        self._name = name
        self._why = why

    def name(self) -> str:
        """Return the id of the algorithm that it stands for."""
        return self._name

    def displayName(self) -> str:
        """Return that id, since the real title's module cannot be imported."""
        return self._name

    def shortHelpString(self) -> str:
        """Return what to install or upgrade."""
        return self._why

    def createInstance(self) -> StandIn:
        """Return a new instance, as QGIS needs one for each run."""
        return StandIn(self._name, self._why)

    def initAlgorithm(self, config: Any = None) -> None:
        """Declare no parameters. It takes any, since QGIS ignores those that it does not know."""

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, Any]:
        """Fail, with what to install or upgrade."""
        raise QgsProcessingException(self._why)


def stand_ins(why: str) -> list[StandIn]:
    """Return a stand-in for each algorithm, with `why` as its message."""
    return [StandIn(module.name, why) for module in iter_modules(algorithms.__path__)]
