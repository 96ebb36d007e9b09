"""The first step: from an image and its labels to a verdict, or to the score of a given map."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessing, QgsProcessingUtils
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ...core.errors import InputError
from ...core.language import tr
from ..controls.widgets import Text, column, holding
from ..runs.runner import Runner, shown
from .form import Inputs
from .judgement import Judging


class Diagnosing(QWidget):
    """The Diagnose page: it diagnoses the `inputs`, or has `judging` judge the map among them."""

    #: With the form's parameters, for a map that has no labels to be judged by.
    wants_check = pyqtSignal(object)

    def __init__(self, canvas: Any, runner: Runner, judging: Judging) -> None:
        super().__init__()
        self._judging = judging
        self._runner = runner
        #: What was last wrong with the form.
        self._fault = ""
        self.inputs = Inputs(canvas, self._open_dialog)
        self._run = runner.action("", "run", self._press_run)
        offer = tr("Load an image and its labels, or try a simulated scene with a known fault.")
        example = runner.action(tr("Load the example scene"), "example", self._load_example)
        self._offer = holding(column(Text(offer), example))
        self.setLayout(column(self._offer, self.inputs, self._run))
        self.inputs.image.first.layerChanged.connect(self._offer_example)
        self.inputs.image.first.settled.connect(self._offer_example)
        self.inputs.changed.connect(self._withdraw_refusal)
        self.inputs.changed.connect(self._caption_run_button)
        self._caption_run_button()

    def _caption_run_button(self) -> None:
        text = tr("Run")
        about = tr("Test a model on these labels, near to them and away from them.")
        if self.inputs.only_checks:
            text = tr("Check it at random points")
            about = tr("Without training labels, only points that you label can measure a map.")
        elif self.inputs.own_map.is_on:
            text = tr("Judge the map")
            about = tr("Estimate its score, and where it is wrong, with no new label.")
        self._run.setText(text)
        self._run.setToolTip(about)

    def _press_run(self) -> None:
        try:
            self._start({})
        except InputError as error:
            self._fault = str(error)
            raise

    def _withdraw_refusal(self) -> None:
        """Take away a question, or a complaint about the form, now that the form has changed."""
        self._runner.question.withdraw()
        if self._fault and self._runner.notice.text() == self._fault:
            self._runner.notice.say("")

    def _start(self, answers: dict[str, Any]) -> None:
        """Run the form as it stands, with the `answers` to the refusals so far."""
        parameters = {**self.inputs.parameters(), **answers}
        if self.inputs.own_map.is_on:
            self.inputs.own_map.check()
        if self.inputs.only_checks:
            self.wants_check.emit(parameters)
            return
        if "RASTER" not in parameters or not {"LABELS", "LABEL_RASTER"} & set(parameters):
            raise InputError("Choose an image and its labels first.")
        if parameters.get("LABEL_RASTER") in (
            parameters["RASTER"],
            *parameters.get("EXTRA_RASTERS", ()),
        ):
            raise InputError("The image cannot be its own labels. Choose another layer.")
        image = (parameters["RASTER"], *parameters.get("EXTRA_RASTERS", ()))
        maps = {layer.id() for layer in self.inputs.own_map.layers().values()}
        if not maps.isdisjoint([*image, parameters.get("LABEL_RASTER")]):
            raise InputError("A map cannot be its own image or labels. Choose another layer.")
        self.inputs.use.check()
        self.inputs.keep()

        def again(more: dict[str, Any]) -> None:
            self._start({**answers, **more})

        if self.inputs.own_map.is_on:
            self._judging.start(parameters, again)
            return
        if self.inputs.add_layers.isChecked():
            for name in ("SPLIT", "PREDICTIONS"):
                parameters[name] = shown(QgsProcessing.TEMPORARY_OUTPUT, "diagnose", name)
        self._runner.start("diagnose", parameters, again=again)

    def _load_example(self) -> None:
        files = {"RASTER": "image.tif", "LABELS": "labels.gpkg", "TARGET_LABELS": "target.gpkg"}
        outputs = {
            name: shown(QgsProcessingUtils.generateTempFilename(file), "examplescene", name)
            for name, file in files.items()
        }
        self._runner.start("examplescene", outputs, self._choose_example)

    def _choose_example(self, layers: dict[str, Any]) -> None:
        self.inputs.image.first.choose(layers["RASTER"])
        self.inputs.labels.choose(layers["LABELS"])
        self.inputs.target.choose(layers["TARGET_LABELS"])

    def _open_dialog(self) -> None:
        """Open the algorithm's full Processing dialog, filled in from the form."""
        from qgis import processing

        parameters = None
        with self._runner.notice.refusals():
            parameters = self.inputs.parameters()
        if parameters is not None:
            name = "applicability" if self.inputs.own_map.is_on else "diagnose"
            processing.createAlgorithmDialog(f"geoholdout:{name}", parameters).show()

    def _offer_example(self) -> None:
        self._offer.setVisible(not self.inputs.image.first.offered())
