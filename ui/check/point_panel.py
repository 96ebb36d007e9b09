"""Labelling the points of a check, one after another."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ...core.language import tr
from ..controls.notice import Notice
from ..controls.widgets import Text, column, row
from .check_list import CheckList
from .label_keys import LabelKeys, key_button
from .pixel_marker import PixelMarker


class Labelling(QWidget):
    """Shows a point of a `CheckList` on the canvas, and takes its label."""

    #: A label has been saved.
    changed = pyqtSignal()

    def __init__(self, canvas: Any) -> None:
        super().__init__()
        self.setObjectName("labelling")
        self._list: CheckList | None = None
        self._marker = PixelMarker(canvas, self)
        self._title = Text(bold=True)
        self._title.setObjectName("point")
        self._notice = Notice("label_notice")
        self._keys = LabelKeys(canvas, self._notice)
        self._keys.entered.connect(self._enter)
        self._back = key_button("", "back", self._go_back)
        self._skip = key_button(tr("Skip (S)"), "skip", partial(self._enter, None))
        self._naming = Text(scale=0.9)
        self._naming.setObjectName("naming")
        moves = row(self._back, self._skip)
        self.setLayout(column(self._title, self._keys, moves, self._naming, self._notice))
        self.hide()

    def begin(self, points: CheckList) -> None:
        """Go to the point at which a check stands."""
        self._list = points
        others = {Qt.Key.Key_S: self._skip, Qt.Key.Key_Backspace: self._back}
        self._keys.listen(points.choices, others)
        self._back.setText(tr("Back") if points.has_numbers else tr("Back (Backspace)"))
        has_codes = any(choice.title.isdecimal() for choice in points.choices)
        how = tr(
            'For names instead of codes, style each map as "Paletted/Unique values", name its '
            "classes there, and choose it again above."
        )
        self._naming.say(how if has_codes else "")
        self.show()
        self._show_point(zoom=True)

    def end(self) -> None:
        """Give the keys and the canvas back."""
        self._list = None
        self._keys.stop_listening()
        self._marker.erase()
        self.hide()

    def _enter(self, label: object) -> None:
        with self._notice.refusals():
            if self._list is not None:
                self._list.enter(label)
                self._show_point()
                self.changed.emit()

    def _go_back(self) -> None:
        if self._list is not None:
            self._list.position -= 1
            self._show_point()

    def _show_point(self, zoom: bool = False) -> None:
        points = self._list
        if points is None:
            return
        is_open = points.position < len(points)
        self._notice.say("")
        self._back.setEnabled(points.position > 0)
        self._skip.setEnabled(is_open)
        self._keys.ask(is_open)
        if not is_open:
            self._title.say(tr("All points are done."))
            self._marker.erase()
            return
        text = tr("Point {number} of {count}: what is in the yellow square?")
        if points.has_numbers:
            text = tr("Point {number} of {count}: what is the value in the yellow square?")
        self._title.say(text.format(number=points.position + 1, count=len(points)))
        self._marker.show(points.place, points.points.crs(), points.map, zoom=zoom)
