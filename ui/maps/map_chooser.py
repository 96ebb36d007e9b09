"""The lists in which the current map and its points are shown and chosen."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ...core.language import tr
from ..controls.layer_guesses import is_map, is_plan
from ..controls.notice import Notice
from ..controls.pickers import LayerPicker
from ..controls.widgets import Form, Text, button, column, holding, row, tip
from ..runs.brief_inputs import brief_inputs
from .bundle import MapBundle
from .current_map import CurrentMap
from .judgement_folder import folder_holding
from .map_folder import MapFolder


class MapChooser(QWidget):
    """Shows the current map, with what it was made from. Choosing a map brings its points."""

    #: The user has chosen a map.
    picked = pyqtSignal()

    def __init__(self, current: CurrentMap, notice: Notice) -> None:
        super().__init__()
        self._current = current
        self._notice = notice
        self._is_showing = False
        self._map = LayerPicker("MAP", _can_be_checked, own=True)
        self._points = LayerPicker("check_points", is_plan, own=True)
        self._other = LayerPicker("OTHER_MAP", _can_be_checked, tr("None"), own=True)
        self._other.setToolTip(tr("The same points then tell which of the two maps is better."))
        self._origin = Text(scale=0.9)
        self._origin.setObjectName("map_inputs")
        self._rows = layout = Form()
        layout.add_row(tr("Map"), self._map)
        #: Is down while the user wants to draw other points.
        self.new_plan = button(tr("New…"), "new_plan", lambda: None)
        self.new_plan.setCheckable(True)
        self.new_plan.setToolTip(tr("Draw a new sampling plan of this map."))
        layout.add_row(tr("Points"), holding(row(self._points, self.new_plan)))
        layout.add_row(tr("Compare with"), self._other)
        self.setLayout(column(layout, self._origin))
        for picker, choose in ((self._map, self._choose_map), (self._points, self._choose_points)):
            picker.layerChanged.connect(choose)
            picker.activated.connect(choose)  # Choosing the same layer again reads it again.
        self._other.layerChanged.connect(self._choose_other)
        self._other.settled.connect(self._offer_comparing)
        current.changed.connect(self._show)

    def _choose_map(self) -> None:
        if self._is_showing:
            return
        layer = self._map.currentLayer()
        points = self._points.currentLayer()
        chosen_first = self._current.bundle is None and points is not None
        with self._notice.refusals():
            self._current.take(layer, points if chosen_first else None)
        self.picked.emit()

    def _choose_points(self) -> None:
        if self._is_showing:
            return
        points = self._points.currentLayer()
        with self._notice.refusals():
            if self._current.bundle:
                self._current.take(self._current.bundle.map, points)
            elif points is not None and (folder := MapFolder.holding(points)):
                self._current.take(folder.layer("PREDICTION"), points)

    def _choose_other(self) -> None:
        if not self._is_showing:
            with self._notice.refusals():
                self._current.compare_with(self._other.currentLayer())

    def _offer_comparing(self) -> None:
        has_two_maps = self._current.bundle is not None and len(self._other.offered()) > 1
        self._rows.show_row(self._other, has_two_maps)

    def _show(self) -> None:
        bundle = self._current.bundle
        self._is_showing = True
        self._map.choose(bundle.map if bundle else None)
        self._points.choose(bundle.points if bundle else None)
        self._other.choose(bundle.other if bundle else None)
        self._offer_comparing()
        self._is_showing = False
        for picker in (self._map, self._points):
            picker.setToolTip(tip(picker.currentText()) if picker.currentText() else "")
        self.new_plan.setChecked(False)
        self._origin.say(_origin(bundle) if bundle else "")


def _can_be_checked(layer: Any) -> bool:
    """Return whether a layer is a map, and not one of the rasters of a map's uncertainty."""
    return is_map(layer) and folder_holding(layer) == MapFolder.holding(layer, "PREDICTION")


def _origin(bundle: MapBundle) -> str:
    """Return the lines that say what a map was made from, and which map its points are for."""
    record = bundle.record()
    lines = [brief_inputs(record)] if record else []
    drawn_for = bundle.drawn_for
    if drawn_for is not None and drawn_for is not bundle.map:
        lines.append(tr("These points were drawn for '{map}'.", map=drawn_for.name()))
    elif drawn_for is None and bundle.points_folder not in (None, bundle.folder):
        lines.append(tr("These points were drawn for another map."))
    return "\n".join(lines)
