"""The folder with the results of judging a map from another tool. The map stays where it is.

To judge a map is to estimate its accuracy from its training labels, with no new label.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from qgis.core import QgsProject

from ...core.language import tr
from ...processing_provider import styles
from ...processing_provider.algorithms.applicability import MAPS
from ..runs.jobs import algorithm
from ..runs.recorded_inputs import layers_from
from .map_folder import MapFolder


@dataclass(frozen=True)
class JudgementFolder(MapFolder):
    """Holds a map's check points, and the rasters of where it is probably wrong."""

    files: ClassVar[dict[str, str]] = {
        "CHECK_POINTS": "check_points.gpkg",
        "DISAGREEMENT": "disagreement.tif",
        "EXPECTED_SCORE": "expected_score.tif",
        "RECORD": "judgement.json",
    }
    shown: ClassVar[str] = "EXPECTED_SCORE"

    @classmethod
    def about(cls, layer: Any, names: tuple[str, ...] = ("MAP",)) -> JudgementFolder | None:
        """Return the topmost folder in the project whose run had `layer` as one of `names`."""
        folders = map(cls.holding, QgsProject.instance().layerTreeRoot().layerOrder())
        for folder in dict.fromkeys(filter(None, folders)):
            if any(layer in folder.given(name) for name in names):
                return folder
        return None

    def given(self, name: str) -> list[Any]:
        """Return the project's layers of the MAP or the OTHER_MAP, which may have moved with it."""
        record = self.record()
        origin = record["inputs"].get(name) if record else None
        if origin is None:
            return []
        moved = (self.path / origin.get("relative_path", "")).resolve()
        return layers_from(origin) or layers_from({**origin, "path": str(moved)})

    def class_names_of(self, layer: Any) -> dict[str, str]:
        """Return what the training labels call each code of a map, if that was judged here."""
        record = self.record()
        if record is None:
            return {}
        for name, part in (("MAP", record["judged"]), ("OTHER_MAP", record["judged"]["other"])):
            if layer in self.given(name):
                return dict(part["class_names"] or {})
        return {}

    def _title(self, output: str) -> str:
        record = self.record()
        kind = algorithm("applicability").parameterDefinition(output).description()
        name = record["judged"]["name"] if record else self.path.name
        return tr("{kind} ({map})", kind=kind, map=name)

    def _style(self, output: str) -> styles.Style:
        return styles.sites if output == "CHECK_POINTS" else MAPS[output][1]


def folder_holding(layer: Any, *outputs: str) -> MapFolder | None:
    """Return the folder of either kind in which the dock wrote a layer."""
    return MapFolder.holding(layer, *outputs) or JudgementFolder.holding(layer, *outputs)
