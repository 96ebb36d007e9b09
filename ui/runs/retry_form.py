"""Answering a refusal: the settings that it names, and a button that runs the same inputs again."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QCheckBox, QPushButton, QWidget

from ...core.language import tr
from ..controls.editors import editor_for, is_setting, value_in
from ..controls.notice import Notice
from ..controls.widgets import Text, button, column, holding
from .class_code_table import ClassCodeTable

#: Starts the refused run again, with these parameters changed.
Again = Callable[[dict[str, Any]], None]


class RetryForm(QWidget):
    """A form with the settings that an error message names, to run again with other values.

    It stands under the `notice` that holds the message, and goes when that says anything else.
    """

    def __init__(self, notice: Notice) -> None:
        super().__init__()
        self._notice = notice
        self._again: Again | None = None
        #: Each setting's widget and definition.
        self._editors: list[tuple[QWidget, Any]] = []
        self._settings = QWidget()
        answer = button(tr("Run again with this"), "answer", self._answer, QPushButton)
        self._fault = Notice("answer_notice")
        self.setLayout(column(self._settings, self._fault, answer))
        notice.said.connect(self.withdraw)
        self.hide()

    def ask(self, refusal: str, algorithm: Any, parameters: dict[str, Any], again: Again) -> None:
        """Offer the algorithm's settings that the `refusal` names, if it names any."""
        named = re.findall(r"\b[A-Z][A-Z_]+\b", refusal, re.ASCII)
        definitions = {each.name(): each for each in algorithm.parameterDefinitions()}
        self._editors = []
        layout = column()
        for name in dict.fromkeys(named):
            definition = definitions.get(name)
            if definition is None or not is_setting(definition):
                continue
            is_judging = algorithm.name() == "applicability" and "MAP" in parameters
            if is_judging and (table := ClassCodeTable.for_run(name, parameters)):
                layout.addWidget(table)
                self._editors.append((table, definition))
                continue
            editor = editor_for(definition, f"answer_{name}", parameters.get(name))
            if isinstance(editor, QCheckBox):  # Its own text does not wrap.
                editor.setText(name)
            else:
                layout.addWidget(Text(name))
            layout.addWidget(editor)
            about = f"{definition.description()}\n{definition.help()}"
            layout.addWidget(Text(about, scale=0.85))
            self._editors.append((editor, definition))
        former = self._settings
        self._settings = holding(layout)
        self.layout().replaceWidget(former, self._settings)
        sip.delete(former)
        self._fault.say("")
        self._again = again
        self.setVisible(bool(self._editors))

    def withdraw(self) -> None:
        """Take the question away, so that its inputs cannot be run in place of others."""
        self._again = None
        self.hide()

    def _answer(self) -> None:
        answers = None
        with self._fault.refusals():
            answers = {
                definition.name(): _answer_in(editor, definition)
                for editor, definition in self._editors
            }
        if answers is not None and self._again is not None:
            with self._notice.refusals():
                self._again(answers)


def _answer_in(editor: QWidget, definition: Any) -> Any:
    return editor.value() if isinstance(editor, ClassCodeTable) else value_in(editor, definition)
