"""Starting and stopping a run, whichever step asks for it."""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import Any

from qgis.core import QgsProcessingOutputLayerDefinition, QgsProject
from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QProgressBar, QPushButton, QWidget

from ...core.errors import InputError
from ...core.language import tr
from ..controls.notice import Notice
from ..controls.widgets import Text, button, column, holding, row
from .jobs import Jobs, algorithm
from .retry_form import Again, RetryForm


class Runner(QWidget):
    """Runs one algorithm at a time, and shows its progress, a Cancel button and any error."""

    #: With whether a run is under way.
    busy = pyqtSignal(bool)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.notice = Notice("notice")
        self._cancel = button(tr("Cancel"), "cancel", self._stop, QPushButton)
        self._bar = QProgressBar()
        self._step = Text(scale=0.9)
        self._status = {"verdict": Text(bold=True), "time": Text(scale=0.9)}
        self._status["verdict"].setObjectName("provisional")
        self._busy = holding(
            column(row(self._bar, self._cancel), *self._status.values(), self._step)
        )
        self.question = RetryForm(self.notice)
        self.setLayout(column(self._busy, self.notice, self.question))
        self.rest()

    def start(
        self,
        name: str,
        parameters: dict[str, Any],
        done: Callable[[dict[str, Any]], None] = lambda layers: None,
        *,
        failed: Callable[[], None] = lambda: None,
        again: Again | None = None,
    ) -> None:
        """Run an algorithm. Outputs that `parameters` do not name are skipped.

        Its record reaches the dock anyway. If it refuses and names a setting, the user's answer
        runs it once more, or goes to `again` if that is given.
        """
        self.check_idle()
        skipped = {
            output.name(): None for output in algorithm(name).destinationParameterDefinitions()
        }

        def finish(layers: dict[str, Any]) -> None:
            self._set_busy(False)
            with self.notice.refusals():
                done(layers)
            # A full collection is due after a run. During a chart's drawing, it would be felt.
            QTimer.singleShot(0, gc.collect)

        def repeat(answers: dict[str, Any]) -> None:
            self.start(name, {**parameters, **answers}, done, failed=failed)

        def fail(why: str) -> None:
            failed()
            self._set_busy(False)
            self.notice.refuse(why)
            self.question.ask(why, algorithm(name), parameters, again or repeat)

        self.notice.say("")
        self._set_busy(True)
        feedback = self._jobs.process("run", name, {**skipped, **parameters}, finish, fail)
        feedback.progressChanged.connect(self._advance)
        feedback.noted.connect(self._note)
        feedback.status.connect(self._show_status)

    @property
    def is_busy(self) -> bool:
        """Whether a run is under way."""
        return not self._busy.isHidden()

    def check_idle(self) -> None:
        """Refuse to go on while a run is under way."""
        if self.is_busy:
            raise InputError("A run is under way. Wait for it, or cancel it.")

    def action(self, text: str, name: str, act: Callable[[], None]) -> QPushButton:
        """Return a button that calls `act` and shows its refusal. It is hidden during a run."""

        def guarded() -> None:
            with self.notice.refusals():
                act()

        widget = button(text, name, guarded, QPushButton)
        self.busy.connect(widget.setHidden)
        return widget

    def rest(self) -> None:
        """Hide the progress bar, and clear the notice."""
        self._set_busy(False)
        self.notice.say("")

    def _stop(self) -> None:
        self._cancel.setEnabled(False)
        self._jobs.cancel("run")

    def _set_busy(self, busy: bool) -> None:
        self._bar.setValue(0)
        for text in (self._step, *self._status.values()):
            text.say("")
        self._cancel.setEnabled(True)
        self._busy.setVisible(busy)
        self.busy.emit(busy)

    def _advance(self, percent: float) -> None:
        self._bar.setValue(int(percent))

    def _note(self, text: str) -> None:
        self._step.say(text)

    def _show_status(self, topic: str, text: str) -> None:
        self._status[topic].say(text)


def shown(destination: str, name: str, output: str) -> QgsProcessingOutputLayerDefinition:
    """Return a destination for an `output` of algorithm `name` that is added to the project."""
    definition = QgsProcessingOutputLayerDefinition(destination, QgsProject.instance())
    definition.destinationName = algorithm(name).parameterDefinition(output).description()
    return definition
