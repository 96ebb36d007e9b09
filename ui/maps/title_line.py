"""The line in which the user gives a statement its title."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QLineEdit

from ...core.language import tr
from ...core.reporting.record import Record
from ..controls.widgets import fitted
from .bundle import MapBundle

#: The custom property of a map's layer that holds the title which was last typed for it.
_TITLE = "geoholdout/title"


class TitleLine(QLineEdit):
    """Shows one map's title. What is typed stays with that map, and passes to no other."""

    def __init__(self, name: str) -> None:
        super().__init__()
        fitted(self, name)
        self._bundle: MapBundle | None = None
        self.setPlaceholderText(tr("What is mapped, where and when"))
        self.setToolTip(tr("The heading of the accuracy statement."))
        self.textChanged.connect(self._remember)

    @property
    def title(self) -> str:
        """What is typed, or '' for the usual heading."""
        return str(self.text().strip())

    def show_map(self, bundle: MapBundle | None, record: Record | None = None) -> None:
        """Show what was last typed for a map, or else the title in a `record` of it."""
        self._bundle = None
        recorded = record["inputs"].get("TITLE", "") if record else ""
        self.setText(str(bundle.map.customProperty(_TITLE, recorded)) if bundle else "")
        self._bundle = bundle

    def _remember(self) -> None:
        if self._bundle and self._bundle.map is not None:
            self._bundle.map.setCustomProperty(_TITLE, self.text())
