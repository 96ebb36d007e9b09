"""Judging a map from elsewhere into a folder, and making that map the current one."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.errors import InputError
from ...core.reporting.runs import Run
from ..maps.current_map import CurrentMap, bundle_of
from ..maps.judgement_folder import JudgementFolder
from ..maps.layer_copies import is_temporary, keep_map, with_kept_area
from ..maps.map_folder import MapFolder
from ..runs.history import Entry, History
from ..runs.recorded_inputs import layers_from, recall
from ..runs.runner import Runner


class Judging(QObject):
    """Runs Map and area of applicability on a finished map, to estimate its accuracy.

    `root` returns the folder under which the results are saved.
    """

    #: With the `JudgementFolder`.
    judged = pyqtSignal(object)

    def __init__(
        self, runner: Runner, history: History, current: CurrentMap, root: Callable[[], Path]
    ) -> None:
        super().__init__(runner)
        self._runner = runner
        self._history = history
        self._current = current
        self._root = root

    def start(self, inputs: dict[str, Any], again: Callable[[dict[str, Any]], None]) -> None:
        """Judge the MAP among some inputs. The answers to a refusal go to `again`."""
        self._runner.check_idle()
        layer = QgsProject.instance().mapLayer(inputs["MAP"])
        if is_temporary(layer):  # The record must name the file that is checked later.
            keep_map(layer, MapFolder.new(self._root()))
        folder = JudgementFolder.new(self._root())
        parameters = {**with_kept_area(inputs, folder), **folder.outputs()}
        if "OTHER_MAP" not in inputs:
            del parameters["DISAGREEMENT"]
        self._runner.start(
            "applicability",
            parameters,
            lambda _: self.judged.emit(folder),
            failed=folder.discard,
            again=again,
        )

    def take(self, entry: Entry) -> None:
        """Make a judged map the current one. It keeps any points that have labels already."""
        folder = self._history.folder_of(entry)
        where = folder.path if folder else entry.folder
        ids = recall(entry.run.record, where, ("MAP", "OTHER_MAP"))
        project = QgsProject.instance()
        layer = project.mapLayer(ids["MAP"])
        keeps_points = folder is None or bundle_of(layer).has_labels
        points = None if folder is None or keeps_points else folder.layer("CHECK_POINTS")
        self._current.take(layer, points, project.mapLayer(ids.get("OTHER_MAP", "")))

    def run_about(self, layer: Any) -> Entry:
        """Return the run that judged a map. If the project lacks it, it is read from its folder."""
        folder = JudgementFolder.about(layer)
        record = folder.record() if folder else None
        if folder is None or record is None:
            raise InputError("Judge this map under step 1 first, with its image and its labels.")
        if self._history.maker_of(folder) is None:
            self._history.add(Run.of(record), folder.path / folder.files["RECORD"])
        return self._history.maker_of(folder) or self._history.entries[-1]

    def map_to_beat(self, entry: Entry | None) -> Any:
        """Return the layer with which a new map of a run's inputs is to be compared, or None."""
        if entry is None:
            return None
        folder = self._history.folder_of(entry)
        if isinstance(folder, JudgementFolder):
            return next(iter(folder.given("MAP")), None)
        if entry.run.record.get("judged"):
            return next(iter(layers_from(entry.run.record["inputs"]["MAP"])), None)
        prediction = folder.loaded("PREDICTION") if folder else None
        return None if prediction is None else bundle_of(prediction).other
