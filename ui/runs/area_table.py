"""The table of each class's mapped and estimated area, as the accuracy statement has it."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QGridLayout, QWidget

from ...core.language import tr
from ...core.reporting.class_names import with_class_names
from ...core.reporting.record import Record
from ...core.reporting.statement import Statement
from ..controls.widgets import Text, column, holding


def area_table(record: Record) -> QWidget | None:
    """Return the areas of a map of classes that points have measured, or else None."""
    if record["algorithm"] != "mapaccuracy":
        return None
    statement = Statement(with_class_names(record))
    if statement.accuracy is None:
        return None

    estimates = statement.accuracy["area"]
    rows = [(tr("Class"), tr("Mapped"), tr("Estimated"), tr("95 % interval"))]
    for at in statement.shown:
        value, low, high = (statement.area(estimates[key][at]) for key in ("value", "low", "high"))
        interval = tr("{low} to {high}", low=low, high=high)
        rows.append((statement.names[at], statement.area(statement.mapped[at]), value, interval))
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setHorizontalSpacing(12)
    grid.setColumnStretch(0, 1)
    for line, cells in enumerate(rows):
        for position, cell in enumerate(cells):
            text = Text(cell, scale=0.9, bold=line > 0 and position == 2)
            if position > 0:
                text.setWordWrap(False)
                text.setMinimumWidth(0)
                text.setAlignment(Qt.AlignmentFlag.AlignRight)
            grid.addWidget(text, line, position)

    title = tr("Hectares of each class") if statement.hectares else tr("Share of each class")
    advice = tr("Quote the estimates. Unlike the mapped areas, they allow for the map's errors.")
    table = holding(column(Text(title, bold=True), grid, Text(advice, scale=0.85)))
    table.setObjectName("areas")
    return table
