"""How a map is to be finished: its smallest patch, its polygons, and clipping it to its area."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtWidgets import QCheckBox, QLineEdit, QWidget

from ...core.language import tr
from ...core.reporting.record import Record
from ..controls.editors import help_for
from ..controls.widgets import Form, as_typed, column, fitted, holding, number_in
from ..runs.jobs import algorithm


class Finishing(QWidget):
    """The settings for finishing a map. Only those that apply to a run's inputs are shown."""

    def __init__(self) -> None:
        super().__init__()
        self._record: Record | None = None
        self._min_area = fitted(QLineEdit(), "MIN_AREA")
        self._min_area.setPlaceholderText(tr("Any size. A hectare is 10000"))
        self._polygons = fitted(
            QCheckBox(tr("Also make polygons, with their hectares")), "POLYGONS"
        )
        self._clip = fitted(QCheckBox(tr("Map only the area")), "CLIP")
        for editor in (self._min_area, self._polygons, self._clip):
            definition = algorithm("improve").parameterDefinition(editor.objectName())
            editor.setToolTip(help_for(definition))
        patches = Form()
        patches.add_row(tr("Smallest patch (m²)"), self._min_area)
        patches.add_row("", self._polygons)
        self._of_classes = holding(patches)
        self.setLayout(column(self._of_classes, self._clip))
        self.show_for(None)

    @property
    def wants_polygons(self) -> bool:
        """Whether the map is to have polygons too."""
        return not self._of_classes.isHidden() and bool(self._polygons.isChecked())

    def show_for(self, record: Record | None) -> None:
        """Offer the settings for the inputs of a run. One that made a map fills in its own."""
        inputs = record["inputs"] if record else {}
        self._of_classes.setVisible(bool(record and record["samples"]["classes"]))
        self._clip.setVisible("PREDICTION_AREA" in inputs)
        if record is None or record is self._record:
            return
        self._record = record
        self._clip.setChecked(inputs.get("CLIP", True))
        if record["algorithm"] == "improve":
            self._min_area.setText(as_typed(inputs.get("MIN_AREA")))

    def parameters(self) -> dict[str, Any]:
        """Return MIN_AREA and CLIP, as far as they apply."""
        min_area = None
        if not self._of_classes.isHidden():
            min_area = number_in(self._min_area, tr("The smallest patch"))
        clip = not self._clip.isHidden() and self._clip.isChecked()
        return {"MIN_AREA": min_area or None, "CLIP": clip}
