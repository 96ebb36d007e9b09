"""Small widgets that fit a narrow dock, and show any text as it is written."""

from __future__ import annotations

import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QEvent, QLocale, QObject, Qt, QUrl
from qgis.PyQt.QtGui import QColor, QDesktopServices, QPainter
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import InputError
from ...core.geo.writing import unwritable
from ...core.language import tr

#: The width of the coloured bar beside a text, in pixels.
BAR = 6
#: The pixels that Qt leaves between an icon and its text.
ICON_GAP = 6


class Text(QLabel):
    """Wrapped plain text, which takes no room while it is empty."""

    def __init__(self, text: str = "", *, scale: float = 1, bold: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(1)
        size = self.font().pointSizeF() * scale
        # QGIS sets its font in a style sheet, which only another style sheet overrides.
        style = f"font-size: {size:.1f}pt;" if scale != 1 else ""
        self.setStyleSheet(f"QLabel {{ {style} {'font-weight: bold;' if bold else ''} }}")
        self._colour = ""
        self.setText(_unbroken(text))
        if not text:
            self.hide()

    def say(self, text: str) -> None:
        """Show a text, or hide the label if that is empty."""
        self.setText(_unbroken(text))
        self.setVisible(bool(text))

    def mark(self, colour: str) -> None:
        """Draw a coloured bar beside the text."""
        self._colour = colour
        self.setIndent(2 * BAR if colour else 0)
        self.update()

    def paintEvent(self, event: Any) -> None:
        """Paint the text, and the coloured bar if it has one."""
        super().paintEvent(event)
        if self._colour:
            painter = QPainter(self)
            painter.fillRect(0, 0, BAR, self.height(), QColor(self._colour))
            painter.end()


class Folding(QWidget):
    """A title that unfolds its contents."""

    def __init__(self, title: str, contents: QWidget) -> None:
        super().__init__()
        self.button = QToolButton()
        self._contents = contents
        self.button.setText(title)
        self.button.setCheckable(True)
        self.button.setAutoRaise(True)
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.button.toggled.connect(self._unfold)
        self.setLayout(column(self.button, contents))
        self._unfold(False)

    def _unfold(self, is_open: bool) -> None:
        self.button.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self._contents.setVisible(is_open)


class Form(QGridLayout):
    """Editors beside their titles. Unlike in Qt 5's own form, a hidden row leaves no gap."""

    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setColumnStretch(1, 1)

    def add_row(self, title: str, editor: QWidget) -> None:
        """Add an editor with its title. Without a title, it takes the whole width."""
        line = self.rowCount()
        if title:
            label = QLabel(title)
            label.setTextFormat(Qt.TextFormat.PlainText)
            self.addWidget(label, line, 0)
            self.addWidget(editor, line, 1)
        else:
            self.addWidget(editor, line, 0, 1, 2)

    def show_row(self, editor: QWidget, is_shown: bool) -> None:
        """Show or hide an editor, with its title."""
        line = self.getItemPosition(self.indexOf(editor))[0]
        self.itemAtPosition(line, 0).widget().setVisible(is_shown)
        editor.setVisible(is_shown)


class ElidedList(QComboBox):
    """A drop-down list that ends a text which is too long with an ellipsis, and not mid-letter."""

    def paintEvent(self, event: Any) -> None:
        """Paint the box as Qt does, with as much of its text as fits."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        box = QStyle.ComplexControl.CC_ComboBox
        field = QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width()
        if not option.currentIcon.isNull():
            room -= option.iconSize.width() + ICON_GAP
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room
        )
        painter = QStylePainter(self)
        painter.drawComplexControl(box, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
        painter.end()


class _WheelGuard(QObject):
    """Scrolling the dock must not change the settings that pass under the pointer."""

    def eventFilter(self, watched: Any, event: Any) -> bool:
        """Pass the wheel's events on to the widget's parent."""
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()
        return True


def fitted(widget: Any, name: str) -> Any:
    """Return an input widget, named, deaf to the wheel, and kept from widening the dock."""
    widget.setObjectName(name)
    widget.installEventFilter(_WheelGuard(widget))
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    if isinstance(widget, QComboBox):
        widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        widget.setMinimumContentsLength(6)
    return widget


def button(text: str, name: str, act: Callable[[], None], kind: Any = QToolButton) -> Any:
    """Return a button with the object name `name`, which calls `act` without arguments."""
    widget = kind()
    widget.setText(text)
    widget.setObjectName(name)
    widget.clicked.connect(lambda: act())
    return widget


def column(*items: Any) -> QVBoxLayout:
    """Return a vertical layout of widgets and layouts, without margins. None is a stretch."""
    return _filled(QVBoxLayout(), items)


def row(*items: Any) -> QHBoxLayout:
    """Return a horizontal layout of widgets and layouts, without margins. None is a stretch."""
    return _filled(QHBoxLayout(), items)


def holding(layout: Any) -> QWidget:
    """Return a new widget that has this layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def tip(text: str) -> str:
    """Return plain text as a tool tip.

    Qt takes a tool tip for HTML if it looks like it, so it is given as HTML.
    """
    return "<p style='white-space: pre'>" + html.escape(text) + "</p>"


def save_as(parent: QWidget, name: str, kinds: str, write: Callable[[Path], Any]) -> None:
    """Ask for a file, whose usual ending is that of `name`, and write it."""
    dialog = QFileDialog(parent, tr("Save as"), name, kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix[1:])
    chosen = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    for path in chosen:
        try:
            write(Path(path))
        except OSError as error:
            raise unwritable(path, error.strerror) from error


def number_in(editor: Any, name: str) -> float | None:
    """Return the number that is typed in a line, in the user's locale, or None if it is empty.

    Anything else is refused, with a message that calls the line `name`.
    """
    text = editor.text().strip()
    locale = QLocale()
    locale.setNumberOptions(QLocale.NumberOption.RejectGroupSeparator)  # Or 1,500 might be 1.5.
    number, valid = locale.toDouble(text)
    if text and not valid:
        raise InputError(
            "{name} cannot be '{text}'. Give a number such as {example}, or leave it empty.",
            name=name,
            text=text,
            example=locale.toString(12.5),
        )
    return number if text else None


def as_typed(number: float | None) -> str:
    """Return a number, or none, as `number_in` reads it."""
    locale = QLocale()
    locale.setNumberOptions(QLocale.NumberOption.OmitGroupSeparator)
    return "" if number is None else str(locale.toString(float(number), "g", 10))


def open_file(path: Path) -> None:
    """Open a file or a folder with the system's program for it."""
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))):
        raise InputError("No program opened it. It is at {path}.", path=path)


def _unbroken(text: str) -> str:
    return text.replace("95 %", "95\N{NO-BREAK SPACE}%")


def _filled(layout: Any, items: tuple[Any, ...]) -> Any:
    """None is a stretch."""
    layout.setContentsMargins(0, 0, 0, 0)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout
