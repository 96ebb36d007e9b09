"""The Teach page, which takes the place of Check while a map is being taught.

To teach a map is to label more points in rounds, after each of which its model learns them. A
lesson holds those labels.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QLineEdit, QPushButton, QWidget

from ...core.errors import InputError
from ...core.language import tr
from ...core.reporting.charts import charts_of
from ...core.reporting.record import Record
from ...core.reporting.view_model import metric_of
from ...core.statistics.metrics import check_required
from ..check import unfinished
from ..check.check_list import open_check
from ..check.hidden_maps import HiddenMaps
from ..controls.notice import Notice
from ..controls.widgets import Form, Text, as_typed, button, column, fitted, holding, number_in, row
from ..maps.bundle import MapBundle
from ..maps.current_map import CurrentMap
from ..maps.improve_page import Improving
from ..maps.map_folder import MapFolder
from ..maps.title_line import TitleLine
from ..plots.plot import Plot
from ..runs.jobs import Jobs
from ..runs.runner import Runner
from .findings import Findings
from .inputs import copy_labels, final_inputs, teachable_record
from .learner import Learner
from .lesson import Lesson
from .lesson_folder import LessonFolder
from .question_panel import QuestionPanel
from .rounds import Rounds


class Teaching(QWidget):
    """Teaches the current map, and has `improving` make the taught one."""

    #: The user has begun to teach, or gone back to the check.
    switched = pyqtSignal()
    #: With the `MapFolder` of the taught map, if the user is still waiting for it.
    finished = pyqtSignal(object)

    def __init__(
        self, canvas: Any, jobs: Jobs, runner: Runner, current: CurrentMap, improving: Improving
    ) -> None:
        super().__init__()
        self.setObjectName("teaching")
        self._runner = runner
        self._current = current
        self._improving = improving
        self._learner = Learner(jobs)
        self._hidden = HiddenMaps()
        self._lesson: Lesson | None = None
        self._rounds: Rounds | None = None
        self._shown: Record | None = None

        self._notice = Notice("teach_notice")
        self._answering = QuestionPanel(canvas, self._learner)
        self._status = Text(scale=0.9)
        self._status.setObjectName("teach_status")
        self._retry = button(tr("Try again"), "teach_retry", self._learn_again, QPushButton)
        self._findings = Findings()
        self._required = fitted(QLineEdit(), "teach_required")
        self._required.setPlaceholderText(tr("Optional: when to stop"))
        self._required.setToolTip(tr("The least score, or the most error, at which you may stop."))
        self._finish = runner.action(tr("Make the taught map"), "teach_finish", self._make_map)
        self._plot = Plot()
        self._plot.setObjectName("teach_plot")
        self._plot.hide()
        back = button(tr("Back to the check"), "teach_leave", self._go_back, QPushButton)
        goal = Form()
        goal.add_row(tr("Required score"), self._required)
        self._title = TitleLine("teach_title")
        goal.add_row(tr("Title"), self._title)
        self._loop = holding(column(self._answering, self._status, self._findings, goal))
        actions = row(back, self._finish)
        self.setLayout(column(self._loop, self._notice, self._retry, actions, self._plot))

        self._answering.changed.connect(self._show)
        self._required.editingFinished.connect(self._require)
        self._required.returnPressed.connect(self._answering.take_keyboard)
        self._title.returnPressed.connect(self._answering.take_keyboard)
        runner.busy.connect(self._resume_after_run)
        QgsProject.instance().layersWillBeRemoved.connect(self._leave_if_removed)

    @property
    def is_open(self) -> bool:
        """Whether the current map is being taught. Its folder remembers that."""
        folder = LessonFolder.of(self._current.bundle)
        return folder is not None and bool(folder.settings().get("is_open"))

    @property
    def is_labelling(self) -> bool:
        """Whether the keys now enter labels."""
        return self._lesson is not None and not self._loop.isHidden()

    def start(self) -> None:
        """Begin to teach the current map, or go on with it."""
        bundle = open_check(self._current.bundle, self._improving.root).bundle
        folder = LessonFolder.of(bundle)
        if folder is None or bundle.folder is None:
            raise InputError("Only a map that step 2 has made can be taught. Make one there.")
        teachable_record(bundle.folder)
        folder.store(is_open=True)
        self.switched.emit()

    def stop(self) -> None:
        """Go back to the current map's check. Its lesson stays, to go on with."""
        folder = LessonFolder.of(self._current.bundle)
        if folder is not None and self.is_open:
            folder.store(is_open=False)
            self.switched.emit()

    def prepare(self) -> None:
        """Read the current map's model in the background. Teach will say why, if that fails."""
        bundle = self._current.bundle
        if bundle and bundle.folder:
            with suppress(InputError):
                self._learner.prepare(bundle.folder)

    def enter(self) -> None:
        """Go to the current map's next point, and learn from its labels so far."""
        self.leave()
        self._notice.say("")
        with self._notice.refusals():
            self._open()
        self._loop.setVisible(self._lesson is not None)
        self._ask()

    def leave(self) -> None:
        """Stop labelling, and show again what was hidden for it."""
        self._answering.end()
        if self._rounds is not None:
            self._rounds.stop()
        if self._lesson is not None:
            self._lesson.close()
        self._lesson = None
        self._rounds = None
        self._hidden.restore()
        bundle = self._current.bundle
        self._learner.keep_only(bundle.folder if bundle else None)

    def forget(self) -> None:
        """Let go of the model too, as when the project is closed."""
        self.leave()
        self._learner.forget()

    def hide_predictions(self) -> None:
        """Hide the maps that would sway the labels."""
        if self._lesson is not None:
            self._hidden.hide(self._lesson.bundle)

    def shut_down(self) -> None:
        """Stop following the project and the canvas."""
        self.forget()
        self._answering.shut_down()
        QgsProject.instance().layersWillBeRemoved.disconnect(self._leave_if_removed)

    def _open(self) -> None:
        check = open_check(self._current.bundle, self._improving.root)
        map_folder = check.bundle.folder
        folder = LessonFolder.of(check.bundle)
        if map_folder is None or folder is None:
            return
        record = teachable_record(map_folder)
        self._learner.prepare(map_folder)
        self._lesson = Lesson(check, map_folder, folder)
        self._rounds = Rounds(self._lesson, record, self._learner, self._follow_round)
        unfinished.remember(check.bundle, replace=False)
        self.hide_predictions()
        self._required.setText(as_typed(self._rounds.required))
        self._title.show_map(check.bundle, record)
        self._rounds.learn_if_due()

    def _ask(self) -> None:
        if self._lesson is not None and self._rounds is not None:
            self._answering.begin(self._lesson, self._rounds)
        self._show()

    def _follow_round(self) -> None:
        self._answering.follow_round()
        self._show()

    def _show(self) -> None:
        lesson = self._lesson
        rounds = self._rounds
        if lesson is None or rounds is None:
            self._finish.setEnabled(False)
            self._retry.hide()
            self._show_round(None)
            return
        self._finish.setEnabled(lesson.has_labels and not lesson.unnamed)
        self._retry.setVisible(bool(rounds.failure))
        self._notice.refuse(rounds.failure)
        self._status.say(_status(lesson, rounds))
        self._show_round(rounds.latest.record if rounds.latest else None)

    def _show_round(self, record: Record | None) -> None:
        if record is not self._shown:
            self._shown = record
            self._findings.show_round(record)
            chart = charts_of(record).get("learning") if record else None
            self._plot.show_chart(chart() if chart else None)

    def _learn_again(self) -> None:
        if self._rounds is not None:
            self._rounds.learn_now()
            self._show()

    def _require(self) -> None:
        if self._lesson is None or self._rounds is None:
            return
        with self._notice.refusals():
            score = number_in(self._required, tr("Required score"))
            check_required(score, metric_of(teachable_record(self._lesson.map_folder)))
            if score != self._rounds.required:
                self._rounds.require(score)
            self._show()

    def _go_back(self) -> None:
        with self._notice.refusals():
            self.stop()

    def _make_map(self) -> None:
        """Run Improve with the lesson's labels, to make the taught map.

        No label is taken meanwhile, since the map would lack it.
        """
        lesson = self._lesson
        if lesson is None or self._rounds is None:
            return
        self._runner.check_idle()
        record = teachable_record(lesson.map_folder)
        inputs = final_inputs(lesson, record, self._rounds.required)
        inputs["TITLE"] = self._title.title or None
        done = partial(self._take_map, lesson.bundle, lesson.folder)
        self._improving.make_map(
            inputs,
            done,
            self._copier(lesson, record),
            polygons=lesson.map_folder.has("POLYGONS"),
            other_id=lesson.bundle.other_id,
        )
        self._answering.end()
        self._loop.hide()

    def _copier(self, lesson: Lesson, record: Record) -> Callable[[MapFolder], list[str]]:
        def copy(taught: MapFolder) -> list[str]:
            if lesson is not self._lesson:  # A run that asked a question is started again later.
                raise InputError("Go back to the map that you taught, and make it from there.")
            return copy_labels(lesson, record, taught)

        return copy

    def _take_map(self, first: MapBundle, folder: LessonFolder, taught: MapFolder) -> None:
        unfinished.forget(first)
        folder.store(is_open=False)
        if self._lesson is not None and self._lesson.folder == folder:
            self.finished.emit(taught)

    def _resume_after_run(self, is_busy: bool) -> None:
        if not is_busy and self._lesson is not None and self._loop.isHidden():
            self._loop.show()
            self._ask()

    def _leave_if_removed(self, removed: list[Any]) -> None:
        ids = {layer if isinstance(layer, str) else layer.id() for layer in removed}
        if self._lesson and ids & {self._lesson.bundle.map_id, self._lesson.bundle.points_id}:
            self.leave()


def _status(lesson: Lesson, rounds: Rounds) -> str:
    if lesson.unnamed:
        return tr("Points whose class needs a name: {count}.", count=lesson.unnamed)
    if rounds.is_learning:
        return tr("The model is learning. You need not wait.") if lesson.point else tr("Learning…")
    if lesson.point is None and not lesson.has_labels:
        return tr("All points were skipped. Draw a polygon, or undo.")
    count = lesson.until_next_round
    return tr("Points until the model learns again: {count}.", count=count) if count else ""
