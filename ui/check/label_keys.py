"""The buttons and keys with which a label is entered."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from string import ascii_uppercase, digits
from typing import Any

from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import QGridLayout, QLineEdit, QPushButton, QSizePolicy, QWidget

from ...core.fieldwork.label_choices import Choice
from ...core.language import tr
from ..controls.notice import Notice
from ..controls.widgets import button, column, fitted, holding, number_in, tip

#: The keys of the classes. 0 is another class, and S skips.
KEYS = digits[1:] + ascii_uppercase.replace("S", "")
#: The side of a class's colour square, in pixels.
SWATCH = 12


class LabelKeys(QWidget):
    """A button and a key for each class, or a line for a number. Its names start with `prefix`.

    While it is listening, its keys also work on the canvas, before QGIS's own shortcuts.
    """

    #: With the label.
    entered = pyqtSignal(object)

    def __init__(self, canvas: Any, notice: Notice, prefix: str = "") -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._notice = notice
        self._prefix = prefix
        self._classes = QWidget()
        self._buttons: list[tuple[Choice, QPushButton]] = []
        self._keys: dict[int, QPushButton] = {}
        self._has_numbers = False
        self._number = fitted(QLineEdit(), prefix + "number")
        self._number.setPlaceholderText(tr("The true value, then Enter"))
        self._number.returnPressed.connect(self._enter_number)
        self.setLayout(column(self._classes, self._number))
        for widget in (self, self._number, canvas):
            widget.installEventFilter(self)

    def listen(self, choices: Sequence[Choice], others: Mapping[Any, QPushButton]) -> None:
        """Offer some classes, the last under the key 0, or else a number.

        `others` are further buttons by their keys. Among numbers, Backspace keeps its usual work.
        """
        self._has_numbers = not choices
        self._keys = {int(key): key_widget for key, key_widget in others.items()}
        if self._has_numbers:
            self._keys.pop(int(Qt.Key.Key_Backspace), None)
        self._buttons = []
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        keys = [KEYS[index : index + 1] for index in range(len(choices) - 1)]
        for index, (key, choice) in enumerate(zip([*keys, "0"], choices)):
            title = choice.title
            if title.isdecimal():  # Or the button would read "1  1".
                title = tr("Class {code}", code=title)
            text = f"{key}  {title}".replace("&", "&&")
            enter = partial(self.entered.emit, choice.label)
            key_widget = key_button(text, f"{self._prefix}class_{key}", enter)
            key_widget.setToolTip(tip(choice.title))
            key_widget.setStyleSheet("text-align: left; padding: 4px 8px;")
            grid_row, grid_column = divmod(index, 2)
            grid.addWidget(key_widget, grid_row, grid_column)
            self._buttons.append((choice, key_widget))
            if key:
                self._keys[ord(key)] = key_widget

        former = self._classes
        self._classes = holding(grid)
        self.layout().replaceWidget(former, self._classes)
        sip.delete(former)
        self._number.setVisible(self._has_numbers)
        self.show_colours({})

    def stop_listening(self) -> None:
        """Leave all keys to QGIS."""
        self._keys = {}

    def ask(self, is_open: bool) -> None:
        """Take the keyboard for a new label. Unless it `is_open`, only the other keys work."""
        self._number.clear()
        self._classes.setEnabled(is_open)
        self._number.setEnabled(is_open)
        focused = self._number if self._has_numbers and is_open else self
        focused.setFocus()

    def show_colours(self, legend: Mapping[str, str]) -> None:
        """Colour each class's button by the `legend`, which is by name or code, or as its own."""
        for choice, class_button in self._buttons:
            colour = legend.get(choice.name) or legend.get(str(choice.code)) or choice.colour
            class_button.setIcon(_swatch(colour) if colour else QIcon())

    def eventFilter(self, watched: Any, event: Any) -> bool:
        """Click the button that belongs to a pressed key, before QGIS takes it as a shortcut."""
        if event.type() not in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            return False
        modifiers = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        if event.key() not in self._keys or event.modifiers() & modifiers:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            self._keys[event.key()].click()
        return True

    def _enter_number(self) -> None:
        with self._notice.refusals():
            if (number := number_in(self._number, tr("The value"))) is not None:
                self.entered.emit(number)


def key_button(text: str, name: str, act: Any) -> QPushButton:
    """Return a button that leaves the keyboard where it is, and never widens the dock."""
    widget = button(text, name, act, QPushButton)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return widget


def _swatch(colour: str) -> QIcon:
    """Return a square that keeps its colour on a disabled button."""
    square = QPixmap(SWATCH, SWATCH)
    square.fill(QColor(colour))
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Disabled)
    return icon
