"""A table in which the user says which code of their map stands for each class of the labels."""

from __future__ import annotations

import json
import re
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtWidgets import QLineEdit, QWidget

from ...core.errors import InputError
from ...core.language import tr
from ...core.phrases import sentences
from ...core.reporting.plots.lettering import shortened
from ..controls.layer_guesses import classes_in, guess_codes
from ..controls.widgets import Form, Text, column, fitted

#: The parameters that such a table can fill in.
PARAMETERS = ("CLASS_NAMES", "OTHER_CLASS_NAMES")
#: With more classes than this, the table would be longer than the screen.
MOST_CLASSES = 40
#: The letters of a class's name that fit beside its line.
NAME_LETTERS = 24


class ClassCodeTable(QWidget):
    """A line for each class of a label layer's `field`, in place of the JSON of parameter `name`.

    The lines start as the JSON that was `given`, or else as a field of codes in the same layer.
    """

    def __init__(self, name: str, layer: Any, field: str, given: str | None) -> None:
        super().__init__()
        self.setObjectName(f"answer_{name}")
        about = tr("Give the map's code for each class ({name}).", name=name)
        source, names = ("", json.loads(given)) if given else guess_codes(layer, field)
        if source:
            guessed = tr("These are from the field '{field}', so check them.", field=source)
            about = sentences(about, guessed)
        self._lines: dict[str, QLineEdit] = {}
        rows = Form()
        for label in classes_in(layer, field, MOST_CLASSES):
            codes = [code for code, its_label in names.items() if its_label == label]
            line = fitted(QLineEdit(", ".join(codes)), f"code_of_{label}")
            line.setPlaceholderText(tr("Not on the map"))
            line.setToolTip(tr("Separate several codes with commas."))
            rows.add_row(shortened(label, NAME_LETTERS), line)
            self._lines[label] = line
        self.setLayout(column(Text(about), rows))

    @classmethod
    def for_run(cls, name: str, parameters: dict[str, Any]) -> ClassCodeTable | None:
        """Return the table for a parameter of a run that judges a map, or None if none suits."""
        layer = QgsProject.instance().mapLayer(str(parameters.get("LABELS")))
        if name not in PARAMETERS or not isinstance(layer, QgsVectorLayer):
            return None
        field = parameters["FIELD"]
        if not 0 < len(classes_in(layer, field, MOST_CLASSES + 1)) <= MOST_CLASSES:
            return None
        return cls(name, layer, field, parameters.get(name))

    def value(self) -> str | None:
        """Return the labels by code as JSON, or None if all lines are empty."""
        names: dict[str, str] = {}
        for label, line in self._lines.items():
            pieces = re.split("[,\N{FULLWIDTH COMMA}]", line.text())
            for code in filter(None, map(str.strip, pieces)):
                if names.setdefault(code, label) != label:
                    raise InputError("Two classes have the code {code}. Give it to one.", code=code)
        return json.dumps(names, ensure_ascii=False) if names else None
