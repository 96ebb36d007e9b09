"""The choice of a finished map, which is then judged instead of a model."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox

from ...core.errors import InputError
from ...core.language import tr
from ..controls.editors import help_for
from ..controls.layer_guesses import is_image, is_map
from ..controls.pickers import LayerPicker
from ..controls.widgets import Form, fitted
from ..runs.jobs import algorithm


class ExistingMapChoice(QObject):
    """Adds a `switch` and the maps to a form, and their probabilities to its `settings`."""

    changed = pyqtSignal()
    #: The change was the user's own, and is complete.
    picked = pyqtSignal()

    def __init__(self, layout: Form, settings: Form) -> None:
        super().__init__(layout)
        self.switch = fitted(QCheckBox(tr("I already have a map")), "own_map")
        self.switch.setToolTip(tr("Find out how good a map from any other tool is."))
        self.map = LayerPicker("own_MAP", is_map)
        self._pickers = {
            "MAP": self.map,
            "OTHER_MAP": LayerPicker("own_OTHER_MAP", is_map, tr("None")),
            "PROBABILITIES": LayerPicker("PROBABILITIES", is_image, tr("None")),
        }
        self._forms = (layout, layout, settings)
        layout.add_row("", self.switch)
        titles = (tr("Map"), tr("Compare with"), tr("Probabilities"))
        for (name, picker), title, rows in zip(self._pickers.items(), titles, self._forms):
            picker.setToolTip(help_for(algorithm("applicability").parameterDefinition(name)))
            picker.layerChanged.connect(self.changed)
            picker.activated.connect(self.picked)
            rows.add_row(title, picker)
        self.switch.toggled.connect(self._show)
        self.switch.toggled.connect(self.changed)
        self.switch.toggled.connect(self.picked)
        self._show()

    @property
    def is_on(self) -> bool:
        """Whether the user has said that they have a map."""
        return bool(self.switch.isChecked())

    def layers(self) -> dict[str, Any]:
        """Return the chosen layers by their parameters. There are none unless it `is_on`."""
        chosen = {name: picker.currentLayer() for name, picker in self._pickers.items()}
        return {name: layer for name, layer in chosen.items() if self.is_on and layer is not None}

    def guess(self, image: list[Any]) -> None:
        """Take the only map that is no part of the `image`, unless the user has chosen."""
        if not self.map.chosen:
            offered = self.map.offered()
            maps = (
                offered if len(offered) == 1 else [layer for layer in offered if layer not in image]
            )
            self.map.setLayer(maps[0] if len(maps) == 1 else None)

    def check(self) -> None:
        """Refuse a choice that cannot be judged."""
        layers = self.layers()
        if "MAP" not in layers:
            raise InputError("Choose your map first: a raster with one band.")
        if layers["MAP"] is layers.get("OTHER_MAP"):
            raise InputError("A map cannot be compared with itself. Choose another, or none.")

    def _show(self) -> None:
        for picker, rows in zip(self._pickers.values(), self._forms):
            rows.show_row(picker, self.is_on)
