"""The upper part of the Teach page: what the user is asked, and the keys that answer.

A lesson holds the new labels of one map. In each round, the model learns them and draws more
points.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from qgis.PyQt.QtCore import QEvent, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QLineEdit, QWidget

from ...core.errors import InputError
from ...core.fieldwork.label_choices import Choice
from ...core.language import tr
from ...core.phrases import figure, sentences
from ..check import unfinished
from ..check.label_keys import LabelKeys, key_button
from ..check.pixel_marker import PixelMarker
from ..controls.notice import Notice
from ..controls.widgets import Text, column, fitted, row
from .batch import Point
from .first_batch import UNNAMED
from .learner import Learner
from .lesson import Lesson
from .map_preview import MapPreview
from .outline import Outline
from .rounds import Rounds

#: In place of a label: the user is to name a class.
_NEW_CLASS = object()


class QuestionPanel(QWidget):
    """Takes the labels of points and polygons. No point can be labelled while the map is shown."""

    #: The lesson has changed.
    changed = pyqtSignal()

    def __init__(self, canvas: Any, learner: Learner) -> None:
        super().__init__()
        self.setObjectName("teach_labelling")
        self._subject: tuple[Lesson, Rounds] | None = None
        #: What the canvas and the keys now show.
        self._marked: Point | None = None
        self._offered: list[str] | None = None
        self._marker = PixelMarker(canvas, self)
        self._outline = Outline(canvas, self)
        self._glimpse = MapPreview(canvas, learner, self)

        self._title = Text(bold=True)
        self._title.setObjectName("teach_point")
        self._about_map = Text(scale=0.9)
        self._about_map.setObjectName("teach_map_note")
        self._notice = Notice("teach_label_notice")
        self._keys = LabelKeys(canvas, self._notice, "teach_")
        self._name = fitted(QLineEdit(), "teach_class_name")
        self._name.setPlaceholderText(tr("The name of the new class, then Enter"))
        self._name.installEventFilter(self)
        self._undo = key_button("", "teach_undo", self._take_back)
        self._skip = key_button(tr("Skip (S)"), "teach_skip", partial(self._enter, None))
        self._look = key_button("", "teach_look", self._switch_map)
        self._draw = key_button("", "teach_polygon", self._switch_drawing)
        self._draw.setToolTip(tr("It teaches the map, but does not count in the score."))
        actions = (row(self._undo, self._skip), row(self._look, self._draw))
        self.setLayout(
            column(self._title, self._keys, self._name, *actions, self._about_map, self._notice)
        )

        self._keys.entered.connect(self._enter)
        self._name.returnPressed.connect(self._enter_name)
        self._outline.changed.connect(self._ask)
        self._glimpse.changed.connect(self._describe_map)

    def begin(self, lesson: Lesson, rounds: Rounds) -> None:
        """Go to a lesson's next point."""
        self._subject = (lesson, rounds)
        self._undo.setText(tr("Undo") if lesson.has_numbers else tr("Undo (Backspace)"))
        self._notice.say("")
        self._ask(zoom=True)

    def end(self) -> None:
        """Give the keys and the canvas back."""
        self._subject = None
        self._marked = None
        self._offered = None
        self._keys.stop_listening()
        self._marker.erase()
        self._outline.end()
        self._glimpse.hide()

    def follow_round(self) -> None:
        """Take up what a round has brought. A point that is on the screen stays there."""
        self._glimpse.redraw()
        if self._marked is None and not self._outline.is_begun:
            self._ask()

    def take_keyboard(self) -> None:
        """Let the keys answer again, after the user has typed elsewhere."""
        self._ask()

    def shut_down(self) -> None:
        """Leave the canvas for good."""
        self._outline.shut_down()

    def eventFilter(self, watched: Any, event: Any) -> bool:
        """Close the line for a new class's name when Escape is pressed."""
        if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
            self._ask()
            return True
        return False

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """Show why an action is refused, or else what it leads to."""
        with self._notice.refusals():
            yield
            self._notice.say("")
            self._ask()
            self.changed.emit()

    def _enter(self, label: object) -> None:
        if self._subject is None:
            return
        if label is _NEW_CLASS:
            self._name.show()
            self._name.setFocus()
            return
        lesson, rounds = self._subject
        with self._acting():
            if self._outline.shape is not None:
                self._add_polygon(lesson, label)
                rounds.learn_now()
            else:
                lesson.enter(label)
                rounds.learn_if_due()
            unfinished.remember(lesson.bundle, replace=True)

    def _add_polygon(self, lesson: Lesson, label: object) -> None:
        shape = self._outline.shape
        if shape is None or not shape.intersects(lesson.bundle.map.extent()):
            raise InputError("This polygon lies outside the map. Drop it, and draw another.")
        lesson.add_polygon(shape, label)
        self._outline.end()

    def _enter_name(self) -> None:
        if self._subject is None or not self._name.text().strip():
            self._ask()
            return
        with self._notice.refusals():
            self._enter(self._subject[0].class_called(self._name.text()))

    def _take_back(self) -> None:
        if self._subject is None:
            return
        lesson, rounds = self._subject
        if self._outline.is_begun:
            self._switch_drawing()
            return
        with self._acting():
            shown = lesson.point
            lesson.undo()
            if lesson.point != shown:  # The map must not show the point that is asked again.
                self._glimpse.hide()
            rounds.learn_now()

    def _switch_map(self) -> None:
        if self._subject is None:
            return
        lesson, rounds = self._subject
        with self._acting():
            if self._glimpse.is_on:
                self._glimpse.hide()
                self._marked = None  # The user may have moved away from the point.
            else:
                self._glimpse.show(lesson, rounds)

    def _switch_drawing(self) -> None:
        if self._subject is None:
            return
        with self._acting():
            if self._outline.is_begun:
                self._outline.end()
            else:
                self._outline.begin(self._subject[0].bundle.map.crs())

    def _ask(self, zoom: bool = False) -> None:
        """Show the question that is open now, with the keys that answer it."""
        if self._subject is None:
            return
        lesson = self._subject[0]
        has_polygon = self._outline.is_begun
        is_at_point = not (has_polygon or self._glimpse.is_on)
        takes_point = is_at_point and lesson.point is not None

        self._offer_classes(lesson)
        self._title.say(self._question(lesson))
        self._name.clear()
        self._name.hide()
        self._keys.ask(takes_point or self._outline.shape is not None)
        self._skip.setEnabled(takes_point)
        self._undo.setEnabled(has_polygon or lesson.can_undo)
        is_on = self._glimpse.is_on
        self._look.setText(tr("Hide the map (Space)") if is_on else tr("Show the map (Space)"))
        self._draw.setText(tr("Drop the polygon") if has_polygon else tr("Draw a polygon"))
        self._describe_map()
        if has_polygon:
            self._marked = None
        elif is_at_point:
            with self._notice.refusals():
                self._mark(lesson, zoom)

    def _offer_classes(self, lesson: Lesson) -> None:
        if lesson.classes == self._offered:
            return
        self._offered = lesson.classes
        choices = lesson.choices
        if not lesson.has_numbers:
            choices.append(Choice("", _NEW_CLASS, tr("A new class")))
        keys = Qt.Key
        others = {
            keys.Key_S: self._skip,
            keys.Key_Backspace: self._undo,
            keys.Key_Space: self._look,
        }
        self._keys.listen(choices, others)

    def _mark(self, lesson: Lesson, zoom: bool) -> None:
        point = lesson.point
        if point is None:
            self._marker.erase()
        elif point != self._marked:
            self._marker.show(point.place, point.batch.layer.crs(), lesson.bundle.map, zoom=zoom)
        self._marked = point

    def _question(self, lesson: Lesson) -> str:
        if self._outline.is_drawing:
            return tr("Click the polygon's corners on the map, and then right-click.")
        if self._outline.shape is not None:
            return tr("What is in the polygon?")
        if self._glimpse.is_on:
            return tr("Where the map is wrong, draw a polygon. To label more points, hide the map.")
        if lesson.point is None:
            return tr("The next points follow once the model has learnt.")
        if lesson.point.answer == UNNAMED:
            return tr("You took this for another class. Which is it? Press 0 to name it.")
        question = tr("Point {number}: what is in the yellow square?")
        if lesson.has_numbers:
            question = tr("Point {number}: what is the value in the yellow square?")
        return question.format(number=lesson.tried + 1)

    def _describe_map(self) -> None:
        preview = self._glimpse.preview
        self._keys.show_colours(preview.legend if preview else {})
        if preview is None:
            drawing = tr("Drawing the map…") if self._glimpse.is_on else ""
            self._about_map.say(self._glimpse.failure or drawing)
            return
        lines = [tr("Grey covers the points that you have still to label.")]
        if preview.is_cut:
            lines.append(tr("Only the middle of so wide a view is drawn."))
        if preview.limits:
            low, high = map(figure, preview.limits)
            lines.append(tr("Pale is {low}, and dark is {high}.", low=low, high=high))
        self._about_map.say(sentences(*lines))
