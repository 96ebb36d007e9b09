"""The second step: a better map from the data of a diagnosis."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ...core.errors import InputError
from ...core.language import tr
from ..controls.notice import Notice
from ..controls.widgets import Form, Text, column, fitted
from ..diagnose.form import Inputs
from ..runs.brief_inputs import brief_inputs
from ..runs.history import Entry
from ..runs.recorded_inputs import DATA, recall
from ..runs.runner import Runner
from .finish_settings import Finishing
from .layer_copies import with_kept_area
from .map_folder import HELD_OUT_STATEMENT, MapFolder, usual_root

#: Settings for a second image, which the user may have given in answer to a refusal.
_SECOND_DATE = ("KEEP_RADIOMETRY", "NORMALISE")


class Improving(QWidget):
    """The Improve page: it makes a map from the inputs of the run that it names.

    `inputs` is the form of the first step.
    """

    #: With the `MapFolder`, and the id of the map that it is to be compared with, if any.
    mapped = pyqtSignal(object, str)

    def __init__(self, runner: Runner, inputs: Inputs) -> None:
        super().__init__()
        self._runner = runner
        self._inputs = inputs
        self._basis: Entry | None = None
        self._other_id = ""
        self._data = Text(scale=0.9)
        self._data.setObjectName("improve_inputs")
        self._notice = Notice("improve_notice")
        self._root = fitted(QgsFileWidget(), "folder")
        self._root.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self._root.setToolTip(tr("Each map gets a folder of its own in this one."))
        self._finishing = Finishing()
        layout = Form()
        layout.add_row(tr("Save in"), self._root)
        about = tr(
            "Makes the map, its uncertainty and its check points. It tries several models, with "
            "and without each pixel's neighbours, and keeps what tests best."
        )
        self._run = runner.action(tr("Improve the map"), "improve", self.start)
        self.setLayout(
            column(Text(about), self._data, self._notice, self._finishing, layout, self._run)
        )

    @property
    def root(self) -> Path:
        """The folder in which each map gets one of its own."""
        return Path(self._root.filePath() or usual_root())

    def show_basis(self, entry: Entry | None, other: Any) -> None:
        """Name the inputs of a run, which are from then on the ones that `start` maps.

        The new map will be compared with the layer of an `other` one, unless that is None.
        """
        self._other_id = "" if other is None else other.id()
        self._basis = None
        self._root.lineEdit().setPlaceholderText(str(usual_root()))
        self._data.say(tr("Run step 1 first. This step takes its image and its labels."))
        self._run.setEnabled(False)
        self._notice.say("")
        self._finishing.show_for(None)
        if entry is None:
            return
        with self._notice.refusals(entry.run.stored):
            inputs = brief_inputs(entry.run.record)
            lines = [tr("From run {number}. {inputs}", number=entry.number, inputs=inputs)]
            if other is not None:
                lines.append(tr("Check will compare the new map with '{map}'.", map=other.name()))
            self._data.say("\n".join(lines))
            self._finishing.show_for(entry.run.record)
            self._basis = entry
            self._run.setEnabled(True)
            if self._inputs.differ_from(entry.run.record):
                self._notice.tell(tr("Step 1 shows other inputs. To map those, run it first."))

    def start(self, then: Callable[[], None] = lambda: None) -> None:
        """Make a map in a new folder, and `then` go on."""
        if self._basis is None:
            raise InputError("Diagnose first.")
        self._runner.check_idle()
        record = self._basis.run.record
        names = record["inputs"] if record["algorithm"] == "improve" else (*DATA, *_SECOND_DATE)
        inputs = {**recall(record, self._basis.folder, names), **self._finishing.parameters()}
        polygons = self._finishing.wants_polygons
        self.make_map(inputs, lambda _: then(), polygons=polygons, other_id=self._other_id)

    def make_map(
        self,
        inputs: dict[str, Any],
        then: Callable[[MapFolder], None],
        new_labels: Callable[[MapFolder], list[str]] | None = None,
        *,
        polygons: bool = False,
        other_id: str = "",
    ) -> None:
        """Run Improve into a new folder. `new_labels` copies those that teach the map into it."""
        folder = MapFolder.new(self.root)
        parameters: dict[str, Any] = {
            **with_kept_area(inputs, folder),
            **folder.outputs(polygons=polygons),
        }
        try:
            if new_labels:
                parameters["NEW_LABELS"] = new_labels(folder)
        except InputError:
            folder.discard()
            raise
        if parameters.get("NEW_LABELS"):
            parameters["STATEMENT"] = str(folder.path / HELD_OUT_STATEMENT)

        def done(_: object) -> None:
            self.mapped.emit(folder, other_id)
            then(folder)

        def again(answers: dict[str, Any]) -> None:
            self.make_map(
                {**inputs, **answers}, then, new_labels, polygons=polygons, other_id=other_id
            )

        self._runner.start("improve", parameters, done, failed=folder.discard, again=again)
