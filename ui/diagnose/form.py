"""The image, the labels and the folded-away settings, as parameters of Diagnose."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer
from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QLineEdit, QWidget

from ...core.language import tr
from ...core.reporting.record import Record
from ..controls.editors import editor_for, help_for, value_in
from ..controls.layer_guesses import can_label, guess_field, guess_image, guess_labels
from ..controls.pickers import LayerPicker
from ..controls.widgets import Folding, Form, button, column, fitted, holding, row
from ..runs.jobs import algorithm
from ..runs.recorded_inputs import DATA, is_source
from .deployment import THIS_IMAGE, DeploymentChoice
from .existing_map import ExistingMapChoice
from .raster_picker import Rasters


class Inputs(QWidget):
    """The form of the first step."""

    #: Another layer, field or place of use has been chosen.
    changed = pyqtSignal()

    def __init__(self, canvas: Any, all_settings: Callable[[], None]) -> None:
        super().__init__()
        self._all_settings = button(tr("All settings…"), "all_settings", all_settings)
        self.image = Rasters()
        self.dropped = fitted(QLineEdit(), "DROP_BANDS")
        self.labels = LayerPicker("LABELS", can_label)
        self.target = LayerPicker("TARGET_LABELS", can_label, tr("None"))
        self._field = fitted(QgsFieldComboBox(), "FIELD")
        self._field.setToolTip(help_for(_definition("FIELD")))
        #: The label field that was chosen or guessed, by the id of its layer.
        self._fields: dict[str, str] = {}
        self._settings: dict[str, Any] = {}
        self.add_layers = QCheckBox(tr("Add blocks and predictions to the map"))
        self.add_layers.setObjectName("add_layers")
        self._rows = layers = Form()
        self._settings_rows = Form()
        self.own_map = ExistingMapChoice(layers, self._settings_rows)
        layers.add_row(tr("Image"), self.image.first)
        layers.add_row(tr("Stack with"), self.image.others)
        layers.add_row(tr("Labels"), self.labels)
        layers.add_row(tr("Field"), self._field)
        self.use = DeploymentChoice(canvas, layers)
        self.setLayout(column(layers, Folding(tr("Settings"), holding(self._settings_form()))))
        self.image.first.settled.connect(self._guess)
        self.labels.settled.connect(self._guess)
        self.image.first.activated.connect(self._guess)
        self.image.first.layerChanged.connect(self.dropped.clear)
        self.image.first.layerChanged.connect(self._settings["CATEGORICAL"].clear)
        self.labels.layerChanged.connect(self._offer_fields)
        self._field.activated.connect(self._note_field)
        # These two are statements about one raster, and must not pass on to the next.
        self.image.first.layerChanged.connect(lambda: self._switch_off("KEEP_FILL"))
        self.labels.layerChanged.connect(lambda: self._switch_off("ZERO_IS_LABEL"))
        for signal in (
            self.image.first.layerChanged,
            self.image.others.checkedItemsChanged,
            self.labels.layerChanged,
            self.target.layerChanged,
            self._field.activated,
            self.use.changed,
            self.own_map.changed,
        ):
            signal.connect(self.changed)
        self.own_map.picked.connect(self._guess)
        self.changed.connect(self._show_rows)
        self._offer_fields()

    @property
    def only_checks(self) -> bool:
        """Whether there is a map without labels, which only new points can measure."""
        return self.own_map.is_on and self.labels.currentLayer() is None

    def reset(self) -> None:
        """Forget the choices that were about another project's data."""
        self.use.choice.setCurrentIndex(THIS_IMAGE)
        self._settings["METRIC"].setCurrentIndex(0)

    def keep(self) -> None:
        """Take the guessed layers as the user's choice, which loading another must not undo."""
        self.image.keep()
        if self.own_map.is_on:
            self.own_map.map.choose(self.own_map.map.currentLayer())
        self.labels.choose(self.labels.currentLayer())

    def differ_from(self, record: Record) -> bool:
        """Return whether an image and labels are chosen, and are others than a run had."""
        chosen = {**self.image.parameters(), **self.use.parameters(), **self._label_parameters()}
        if "RASTER" not in chosen or self.labels.currentLayer() is None:
            return False
        for name in ("RASTER", "LABELS", "LABEL_RASTER", "TARGET_RASTER"):
            layer = QgsProject.instance().mapLayer(chosen.get(name, ""))
            origin = record["inputs"].get(name)
            if (layer is None) != (origin is None) or (origin and not is_source(layer, origin)):
                return True
        return "LABELS" in chosen and chosen["FIELD"] != record["inputs"].get("FIELD")

    def parameters(self) -> dict[str, Any]:
        """Return the parameters that are set so far. Layers are given by their ids."""
        chosen = {
            name: value_in(editor, _definition(name)) for name, editor in self._settings.items()
        }
        chosen.update(self.image.parameters(), **self.use.parameters())
        chosen["DROP_BANDS"] = self.dropped.text().strip() or None
        chosen.update(self._label_parameters())
        target = self.target.currentLayer()
        if isinstance(target, QgsVectorLayer):
            chosen["TARGET_LABELS"] = target.id()
        elif target is not None:
            chosen["TARGET_LABEL_RASTER"] = target.id()
        if self.own_map.is_on:  # The model that judges it, and its folds, are not the user's.
            chosen = {name: value for name, value in chosen.items() if name in DATA}
            chosen.update({name: layer.id() for name, layer in self.own_map.layers().items()})
        return {name: value for name, value in chosen.items() if value is not None}

    def _label_parameters(self) -> dict[str, Any]:
        labels = self.labels.currentLayer()
        if isinstance(labels, QgsVectorLayer):
            return {"LABELS": labels.id(), "FIELD": self._field.currentField()}
        return {} if labels is None else {"LABEL_RASTER": labels.id()}

    def _switch_off(self, name: str) -> None:
        self._settings[name].setChecked(False)

    def _settings_form(self) -> Any:
        layout = self._settings_rows
        for name, label in (
            ("TASK", tr("The labels are")),
            ("METRIC", tr("Score")),
            ("MODEL", tr("Model")),
            ("METHOD", tr("Blocks")),
            ("BLOCK_SIZE", tr("Block size (m)")),
            ("BUFFER", tr("Buffer (m)")),
            ("FOLDS", tr("Folds")),
            ("REPEATS", tr("Repeats")),
            ("CATEGORICAL", tr("Categorical bands")),
        ):
            self._settings[name] = editor_for(_definition(name), name)
            layout.add_row(label, self._settings[name])
        self._settings["CATEGORICAL"].setPlaceholderText(tr("Such as a soil map's name"))
        self.dropped.setToolTip(help_for(_definition("DROP_BANDS")))
        layout.add_row(tr("Bands to leave out"), self.dropped)
        self.target.setToolTip(help_for(_definition("TARGET_LABELS")))
        layout.add_row(tr("Target labels"), self.target)
        for name in ("KEEP_FILL", "ZERO_IS_LABEL"):
            self._settings[name] = editor_for(_definition(name), name)
            self._settings[name].setText(f"{_definition(name).description()} ({name})")
            layout.add_row("", self._settings[name])
        layout.add_row("", self.add_layers)
        layout.add_row("", holding(row(self._all_settings, None)))
        return layout

    def _guess(self) -> None:
        """Guess the map, the image and the labels, as far as the user has not chosen them."""
        self.own_map.guess(guess_image(self.image.first.offered()))
        maps = [*self.own_map.layers().values()]
        self.image.guess(
            guess_image([layer for layer in self.image.first.offered() if layer not in maps])
        )
        if not self.labels.chosen:
            taken = [*self.image.layers(), *maps]
            self.labels.setLayer(guess_labels(self.labels.offered(), taken))
        has_others = self.image.others.count() > len(maps) or len(self.image.layers()) > 1
        self._rows.show_row(self.image.others, has_others)

    def _show_rows(self) -> None:
        """Hide what has no effect on a finished map."""
        has_map = self.own_map.is_on
        of_models = [editor for name, editor in self._settings.items() if name not in DATA]
        for editor in (*of_models, self.target, self.add_layers):
            self._settings_rows.show_row(editor, not has_map)
        self.use.offer(not self.only_checks)
        self.labels.setItemText(0, tr("I have none") if has_map else "")

    def _offer_fields(self) -> None:
        layer = self.labels.currentLayer()
        has_fields = isinstance(layer, QgsVectorLayer)
        self._field.setLayer(layer if has_fields else None)
        if has_fields:
            if layer.id() not in self._fields:
                self._fields[layer.id()] = guess_field(layer)
            self._field.setField(self._fields[layer.id()])
        self._rows.show_row(self._field, has_fields)

    def _note_field(self) -> None:
        self._fields[self._field.layer().id()] = self._field.currentField()
        self.labels.choose(self._field.layer())


def _definition(name: str) -> Any:
    return algorithm("diagnose").parameterDefinition(name)
