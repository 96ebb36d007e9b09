"""A list of the project's layers of one kind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayerModel, QgsProject
from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal

from ...core.samples.labels.values import reading_order
from ..runs.recorded_inputs import path_of
from .widgets import ElidedList, fitted, tip

#: The custom property that marks a layer that the dock made for a preview.
PREVIEW = "geoholdout/preview"
#: And the one for its other layers, which are no one's image or labels.
OWN = "geoholdout/own"


class LayerPicker(ElidedList):
    """A list of the layers that `suits` accepts, after an `empty` entry.

    Unlike QGIS's own list, it tells layers of one name apart, and never moves on to a neighbour
    when its layer is removed. Layers that the dock made are listed only with `own`.

    Until the user chooses, `chosen` is False, and the layer may be set by a guess.
    """

    #: Another layer is now the current one, or none is.
    layerChanged = pyqtSignal()
    #: Layers have come or gone, and the list has followed.
    settled = pyqtSignal()

    def __init__(
        self, name: str, suits: Callable[[Any], bool], empty: str = "", own: bool = False
    ) -> None:
        super().__init__()
        fitted(self, name)
        self.chosen = False
        self._suits = suits
        self._own = own
        #: The ids of the layer that was chosen, and of the one that `layerChanged` last told of.
        self._kept = ""
        self._announced = ""
        self.addItem(empty, "")
        self._later = QTimer(self)
        self._later.setSingleShot(True)
        self._later.timeout.connect(self._settle)
        self.activated.connect(self._note_choice)
        self.currentIndexChanged.connect(self._announce)
        QgsProject.instance().layersAdded.connect(self._follow)
        QgsProject.instance().layersRemoved.connect(self._follow)
        QgsProject.instance().layerTreeRoot().nameChanged.connect(self._follow)
        self._follow()

    def layer(self, index: int) -> Any:
        """Return the layer of an entry, or None."""
        return QgsProject.instance().mapLayer(self.itemData(index) or "")

    def currentLayer(self) -> Any:
        """Return the layer that is shown, or None."""
        return self.layer(self.currentIndex())

    def setLayer(self, layer: Any) -> None:
        """Show a layer or None, as a guess that may be replaced."""
        self._list("" if layer is None else layer.id())

    def choose(self, layer: Any) -> None:
        """Show a layer or None, as the user's own choice."""
        self.setLayer(layer)
        self._note_choice()

    def offered(self) -> list[Any]:
        """Return the layers that suit, from the top of the layer tree down."""
        layers = QgsProject.instance().layerTreeRoot().layerOrder()
        return [layer for layer in layers if self._offers(layer)]

    def _offers(self, layer: Any) -> bool:
        hidden = layer.customProperty(PREVIEW) or (layer.customProperty(OWN) and not self._own)
        return layer.isValid() and self._suits(layer) and not hidden

    def _note_choice(self) -> None:
        self.chosen = True
        self._kept = self.currentData() or ""

    def _announce(self) -> None:
        if self._announced != self.currentData():
            self._announced = self.currentData()
            self.layerChanged.emit()

    def _follow(self) -> None:
        self._later.start(0)

    def _settle(self) -> None:
        """Bring the list and `chosen` up to date, after the project's layers have changed."""
        layers = QgsProject.instance().mapLayers()
        # A choice of no layer lasts until the project is empty.
        chose_none = self.chosen and not self._kept and bool(layers)
        self.chosen = self._kept in layers or chose_none
        self._list(self.currentData())
        self.settled.emit()

    def _list(self, current: str) -> None:
        """Fill the list anew, and select the layer whose id is `current`."""
        layers = [
            candidate
            for candidate in QgsProject.instance().mapLayers().values()
            if self._offers(candidate)
        ]
        self.blockSignals(True)
        while self.count() > 1:
            self.removeItem(1)
        for title, layer in titled(layers):
            self.addItem(QgsMapLayerModel.iconForLayer(layer), title, layer.id())
            place = f"{title}\n{path_of(layer) or ''}".strip()
            self.setItemData(self.count() - 1, tip(place), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(max(self.findData(current), 0))
        self.blockSignals(False)
        self._announce()


def titled(layers: Sequence[Any]) -> list[tuple[str, Any]]:
    """Return layers in reading order, each with a title that no other has.

    That is its name. If others share it, its file, its folder or a number follows.
    """
    by_name: dict[str, list[Any]] = {}
    for layer in layers:
        by_name.setdefault(layer.name(), []).append(layer)
    entries = []
    for name, namesakes in by_name.items():
        if len(namesakes) == 1:
            entries.append((name, namesakes[0]))
        else:
            for mark, layer in zip(_marks(namesakes), namesakes):
                entries.append((f"{name} \N{MIDDLE DOT} {mark}", layer))
    return sorted(entries, key=lambda entry: reading_order(entry[0]))


def _marks(layers: list[Any]) -> list[str]:
    """The shortest kind of text that differs between all of these layers."""
    paths = [path_of(layer) or Path() for layer in layers]
    files = [path.name for path in paths]
    folders = [path.parent.name for path in paths]
    for marks in (files, folders):
        if all(marks) and len(set(marks)) == len(layers):
            return marks
    return [f"{folder} ({number})".strip() for number, folder in enumerate(folders, 1)]
