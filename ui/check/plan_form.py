"""Drawing the points that check a map, whoever made it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QLabel, QSpinBox, QWidget

from ...core.errors import InputError
from ...core.language import tr
from ...core.workflows.samplingplan import MAX_VALIDATION
from ...processing_provider import styles
from ..controls.widgets import Text, column, fitted, row
from ..maps.bundle import DRAWN_FOR, PLAN, MapBundle
from ..maps.current_map import CurrentMap
from ..maps.map_folder import MapFolder, open_output
from ..runs.recorded_inputs import task_of
from ..runs.runner import Runner

#: The default number of points, and the fewest that can be asked for.
USUAL_COUNT = 100
LEAST_COUNT = 10


class Planning(QWidget):
    """Draws a sampling plan of the current map, and makes that its points.

    A map from elsewhere gets a new folder under `root` for it. No earlier plan is replaced.
    """

    def __init__(self, runner: Runner, current: CurrentMap, root: Callable[[], Path]) -> None:
        super().__init__()
        self._runner = runner
        self._current = current
        self._root = root
        self._count = fitted(QSpinBox(), "plan_count")
        self._count.setRange(LEAST_COUNT, MAX_VALIDATION)
        self._count.setValue(USUAL_COUNT)
        about = tr(
            "Label random points to measure this map. 100 give its accuracy within about 0.10, and "
            "400 within 0.05."
        )
        draw = runner.action(tr("Draw a sampling plan"), "draw_plan", self.start)
        self.setLayout(column(Text(about), row(QLabel(tr("How many")), self._count, draw)))

    def start(self, settings: dict[str, Any] | None = None) -> None:
        """Draw the plan. `settings` are further parameters of Sampling plan."""
        bundle = self._current.bundle
        if bundle is None:
            raise InputError("Choose a map first.")
        self._runner.check_idle()
        folder = bundle.folder or MapFolder.new(self._root())
        paths = (folder.path / f"{PLAN}_{number}.gpkg" for number in count(1))
        path = next(candidate for candidate in paths if not candidate.exists())
        parameters = {"MAP": bundle.map_id, "COUNT": self._count.value(), "OUTPUT": str(path)}
        if record := bundle.record():
            parameters["TASK"] = int(task_of(record))

        def again(answers: dict[str, Any]) -> None:
            self.start({**(settings or {}), **answers})

        self._runner.start(
            "samplingplan",
            {**parameters, **(settings or {})},
            lambda _: self._take(bundle, folder, path),
            failed=folder.discard,
            again=again,
        )

    def _take(self, bundle: MapBundle, folder: MapFolder, path: Path) -> None:
        """Load a new plan, and give it to its map if that is still the current one."""
        if bundle.map is None:
            return
        title = tr("Sampling plan of {map}", map=bundle.map.name())
        points = open_output(path, title, styles.sites)
        points.setCustomProperty(DRAWN_FOR, bundle.map_id)
        QgsProject.instance().addMapLayer(points, False)
        folder.group().insertLayer(0, points).setExpanded(False)
        if self._current.bundle and self._current.bundle.map_id == bundle.map_id:
            self._current.take(bundle.map, points)
