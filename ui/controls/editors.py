"""A widget for an algorithm's setting: a switch, a choice, a number or a text."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QLocale
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSpinBox, QWidget

from ...core.language import tr
from .widgets import ElidedList, fitted, number_in

#: The largest whole number that Qt's spin box holds.
_LARGEST = 2**31 - 1


def is_setting(definition: Any) -> bool:
    """Return whether `editor_for` has a widget for a parameter."""
    if definition.type() == "enum":
        return not definition.allowMultiple()
    return definition.type() in ("boolean", "number", "string")


def help_for(definition: Any) -> str:
    """Return a parameter's help as a tool tip."""
    return f"<p>{definition.help()}</p>"


def editor_for(definition: Any, name: str, value: Any = None) -> QWidget:
    """Make a widget called `name` that shows `value`, or else the parameter's default."""
    default = definition.defaultValue()
    value = default if value is None else value
    if definition.type() == "boolean":
        editor = QCheckBox(definition.description())
        editor.setMinimumWidth(1)
        editor.setChecked(bool(value))
    elif definition.type() == "enum":
        editor = ElidedList()
        editor.addItems(definition.options())
        editor.setCurrentIndex(value or 0)
    elif definition.type() == "string":
        editor = QLineEdit(value or "")
    elif definition.dataType() == definition.Type.Double:
        editor = QLineEdit()
        if isinstance(value, (int, float)):
            editor.setText(str(value).replace(".", QLocale().decimalPoint()))
        editor.setPlaceholderText(tr("automatic"))
    else:
        editor = QSpinBox()
        editor.setRange(int(definition.minimum()) if default else 0, _LARGEST)
        editor.setSpecialValueText("" if default else tr("automatic"))
        editor.setValue(value or 0)
    editor.setToolTip(help_for(definition))
    return fitted(editor, name)


def value_in(editor: Any, definition: Any) -> Any:
    """Return what a widget of `editor_for` is set to. None is unset."""
    if isinstance(editor, QCheckBox):
        return editor.isChecked()
    if isinstance(editor, QComboBox):
        return editor.currentIndex()
    if isinstance(editor, QSpinBox):
        return editor.value() or None
    if definition.type() == "string":
        return editor.text().strip() or None
    return number_in(editor, definition.name())
