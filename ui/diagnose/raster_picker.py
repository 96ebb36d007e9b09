"""The choice of an image that may come as several rasters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.gui import QgsCheckableComboBox
from qgis.PyQt.QtCore import Qt

from ...core.language import tr
from ..controls.layer_guesses import is_image
from ..controls.pickers import LayerPicker, titled
from ..controls.widgets import fitted


class Rasters:
    """A `first` raster, and the `others` that are ticked. `prefix` starts their parameters."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self.first = LayerPicker(f"{prefix}RASTER", is_image)
        self.others = fitted(QgsCheckableComboBox(), f"{prefix}EXTRA_RASTERS")
        self.others.setDefaultText(tr("No further raster"))
        self.others.setToolTip(tr("Band files, an elevation model or a soil map, on any grid."))
        self._ticked_by_user = False
        self.first.layerChanged.connect(self._list)
        self.first.settled.connect(self._list)
        self.others.model().itemCheckStateChanged.connect(self._note_choice)

    def layers(self) -> list[Any]:
        """Return the first raster and then the ticked ones, or nothing without a first."""
        first = self.first.currentLayer()
        offered = {layer.id(): layer for layer in self.first.offered()}
        ticked = [offered[key] for key in self.others.checkedItemsData() if key in offered]
        return [first, *ticked] if first else []

    def parameters(self) -> dict[str, Any]:
        """Return the ids for RASTER and EXTRA_RASTERS, under the prefix, as far as they are set."""
        ids = [layer.id() for layer in self.layers()]
        given = {"RASTER": next(iter(ids), None), "EXTRA_RASTERS": ids[1:]}
        return {self._prefix + name: value for name, value in given.items() if value}

    def guess(self, layers: Sequence[Any]) -> None:
        """Take these, as far as the user has not chosen."""
        if not self.first.chosen:
            self.first.setLayer(next(iter(layers), None))
        if not self._ticked_by_user:
            is_one = self.first.currentLayer() in layers
            self._list(ticked=[layer.id() for layer in layers] if is_one else [])

    def keep(self) -> None:
        """Take the present rasters as the user's choice, which no later guess replaces."""
        self.first.choose(self.first.currentLayer())
        self._ticked_by_user = self._ticked_by_user or len(self.layers()) > 1

    def _note_choice(self) -> None:
        self._ticked_by_user = True

    def _list(self, *_: Any, ticked: Sequence[str] | None = None) -> None:
        ticked = self.others.checkedItemsData() if ticked is None else ticked
        layers = [layer for layer in self.first.offered() if layer is not self.first.currentLayer()]
        by_user = self._ticked_by_user and bool(layers)
        self.others.clear()
        for index, (title, layer) in enumerate(titled(layers)):
            self.others.addItem(title, layer.id())
            state = Qt.CheckState.Checked if layer.id() in ticked else Qt.CheckState.Unchecked
            self.others.setItemCheckState(index, state)
        self._ticked_by_user = by_user
