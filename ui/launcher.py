"""Starting and stopping a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
)
from qgis.PyQt.QtWidgets import QProgressBar, QPushButton, QWidget

from ..core.errors import InputError
from ..core.language import tr
from .inputs import Inputs
from .jobs import Jobs, algorithm
from .notice import Notice
from .widgets import Text, button, column, holding, row


class Launcher(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._inputs, self.notice = jobs, Inputs(self._open_dialog), Notice("notice")
        self._run = button(tr("Run"), "run", self._diagnose, QPushButton)
        self._run.setToolTip(tr("Test a model on these labels, near to them and away from them."))
        self._cancel = button(tr("Cancel"), "cancel", self._stop, QPushButton)
        self._bar, self._step = QProgressBar(), Text(scale=0.9)
        self._status = {"verdict": Text(bold=True), "time": Text(scale=0.9)}
        self._status["verdict"].setObjectName("provisional")
        self._busy = holding(
            column(row(self._bar, self._cancel), *self._status.values(), self._step)
        )
        offer = tr("Load an image and its labels, or try a simulated scene with a known fault.")
        example = button(tr("Load the example scene"), "example", self._example, QPushButton)
        self._offer = holding(column(Text(offer), example))
        self.setLayout(column(self._offer, self._inputs, self._run, self._busy, self.notice))
        self._inputs.image.layerChanged.connect(self._offer_example)
        self._inputs.image.settled.connect(self._offer_example)
        self.rest()

    def start(
        self,
        name: str,
        parameters: dict[str, Any],
        done: Callable[[dict[str, Any]], None] = lambda layers: None,
    ) -> None:
        """Outputs that `parameters` do not name are skipped. A record reaches the dock anyway."""
        if not self._busy.isHidden():
            raise InputError("A run is under way. Wait for it, or cancel it.")
        skipped = {each.name(): None for each in algorithm(name).destinationParameterDefinitions()}

        def finish(layers: dict[str, Any]) -> None:
            self._set_busy(False)
            done(layers)

        self.notice.say("")
        self._set_busy(True)
        feedback = self._jobs.process("run", name, {**skipped, **parameters}, finish, self._fail)
        feedback.progressChanged.connect(self._advance)
        feedback.noted.connect(self._note)
        feedback.status.connect(self._show_status)

    def rest(self) -> None:
        self._set_busy(False)
        self.notice.say("")

    def _diagnose(self) -> None:
        with self.notice.refusals():
            parameters = self._inputs.parameters()
            if "RASTER" not in parameters or not {"LABELS", "LABEL_RASTER"} & set(parameters):
                raise InputError("Choose an image and its labels first.")
            if parameters["RASTER"] == parameters.get("LABEL_RASTER"):
                raise InputError("The image cannot be its own labels. Choose another layer.")
            if self._inputs.add_layers.isChecked():
                for name in ("SPLIT", "PREDICTIONS"):
                    parameters[name] = _shown(QgsProcessing.TEMPORARY_OUTPUT, "diagnose", name)
            self.start("diagnose", parameters)

    def _example(self) -> None:
        files = {"RASTER": "image.tif", "LABELS": "labels.gpkg", "TARGET_LABELS": "target.gpkg"}
        outputs = {
            name: _shown(QgsProcessingUtils.generateTempFilename(file), "examplescene", name)
            for name, file in files.items()
        }
        with self.notice.refusals():
            self.start("examplescene", outputs, self._choose_example)

    def _choose_example(self, layers: dict[str, Any]) -> None:
        self._inputs.image.choose(layers["RASTER"])
        self._inputs.labels.choose(layers["LABELS"])
        self._inputs.target.choose(layers["TARGET_LABELS"])

    def _open_dialog(self) -> None:
        from qgis import processing

        parameters = None
        with self.notice.refusals():
            parameters = self._inputs.parameters()
        if parameters is not None:
            processing.createAlgorithmDialog("geoholdout:diagnose", parameters).show()

    def _offer_example(self) -> None:
        self._offer.setVisible(not self._inputs.image.offered())

    def _stop(self) -> None:
        self._cancel.setEnabled(False)
        self._jobs.cancel("run")

    def _fail(self, why: str) -> None:
        self._set_busy(False)
        self.notice.refuse(why)

    def _set_busy(self, busy: bool) -> None:
        self._bar.setValue(0)
        for text in (self._step, *self._status.values()):
            text.say("")
        self._cancel.setEnabled(True)
        self._busy.setVisible(busy)
        self._run.setHidden(busy)

    def _advance(self, percent: float) -> None:
        self._bar.setValue(int(percent))

    def _note(self, text: str) -> None:
        self._step.say(text)

    def _show_status(self, topic: str, text: str) -> None:
        self._status[topic].say(text)


def _shown(destination: str, name: str, output: str) -> QgsProcessingOutputLayerDefinition:
    """An output that is added to the project."""
    definition = QgsProcessingOutputLayerDefinition(destination, QgsProject.instance())
    definition.destinationName = algorithm(name).parameterDefinition(output).description()
    return definition
