"""Choosing a run, its summary, and what can be done with its record."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingUtils
from qgis.PyQt import sip
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QFileDialog, QMenu, QToolButton, QWidget

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.first_screen import headline
from ...core.reporting.record import read_record, record_text
from ...core.reporting.report import render_report
from ...core.reporting.runs import Run
from ...processing_provider.command import Command
from ..controls.widgets import ElidedList, button, column, fitted, open_file, row, save_as, tip
from .history import Entry, History
from .jobs import Jobs, algorithm
from .runner import Runner
from .summary import INPUTS, summary_of

#: The algorithms that test a model, and whose inputs Improve can therefore map.
MODELLING = ("diagnose", "evaluate", "applicability", "improve")


class Results(QWidget):
    """The list of the project's runs, with the summary of the chosen one and a menu for it."""

    #: With the `Entry` that is now shown, or None.
    chosen = pyqtSignal(object)
    #: With the `Entry` that the user has chosen in the list.
    picked = pyqtSignal(object)
    #: With the `Step` whose button was pressed, and the `Entry` that advises it.
    advised = pyqtSignal(object, object)

    def __init__(self, history: History, jobs: Jobs, runner: Runner) -> None:
        super().__init__()
        self._history = history
        self._jobs = jobs
        self._runner = runner
        self._notice = runner.notice
        self._summary = QWidget()
        self._basis: Entry | None = None
        self._is_offering = True
        self._names_inputs = True
        self._runs = fitted(ElidedList(), "runs")
        self._report = button(tr("Report"), "report", self._open_report)
        self._report.setToolTip(tr("Open the full report in your browser."))
        more = QToolButton()
        self._menu = QMenu(self)
        more.setText(tr("More"))
        more.setMenu(self._menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        for name, text, act in (
            ("open_record", tr("Open a record…"), self._open_record),
            ("save_record", tr("Save the record…"), self._save_record),
            ("copy_command", tr("Copy as qgis_process command"), self._copy_command),
            ("replay", tr("Replay"), self.replay),
            ("remove_run", tr("Remove this run"), self._remove),
        ):
            self._menu.addAction(text, act).setObjectName(name)
        self.setLayout(column(row(self._runs, self._report, more), self._summary))
        self._runs.currentIndexChanged.connect(self._pick)
        history.changed.connect(self._list)

    def replay(self) -> None:
        """Run the record again, which also gives it its map data."""
        with self._notice.refusals(self._stored):
            path = self._entry.path
            if path is None or not path.is_file() or read_record(path) != self._entry.run.record:
                path = Path(QgsProcessingUtils.generateTempFilename("record.json"))
                path.write_text(record_text(self._entry.run.record), encoding="utf-8")
            self._runner.start("replay", {"INPUT": str(path)})

    def basis(self) -> Entry | None:
        """Return the run whose inputs Improve maps, or None.

        Of the runs that tested a model, that is the one last shown, or else the newest.
        """
        tested = [
            entry for entry in self._history.entries if entry.run.record["algorithm"] in MODELLING
        ]
        if self._basis in tested:
            return self._basis
        return tested[-1] if tested else None

    def show_entry(self, entry: Entry | None) -> None:
        """Show a run, without taking that for the user's choice."""
        if entry in self._history.entries and entry is not self._entry:
            self._runs.blockSignals(True)
            self._runs.setCurrentIndex(self._history.entries.index(entry))
            self._runs.blockSignals(False)
            self._show()

    def show_last(self, name: str) -> None:
        """Show the newest run of an algorithm, unless one of its runs is shown."""
        runs = [entry for entry in self._history.entries if entry.run.record["algorithm"] == name]
        if runs and self._entry not in runs:
            self.show_entry(runs[-1])

    def offer_runs(self, offered: bool) -> None:
        """Let the user choose another run, or not."""
        self._is_offering = offered
        self._runs.setEnabled(offered and bool(self._history.entries))

    def name_inputs(self, is_named: bool) -> None:
        """Name the run's inputs in its summary, or leave that to the page above it."""
        self._names_inputs = is_named
        if line := self._summary.findChild(QWidget, INPUTS):
            line.setVisible(is_named)

    @property
    def _entry(self) -> Entry:
        return self._history.entries[self._runs.currentIndex()]

    @property
    def _stored(self) -> bool:
        return self._entry.run.stored

    def _list(self) -> None:
        self._runs.blockSignals(True)
        self._runs.clear()
        self._runs.addItems([entry.title for entry in self._history.entries] or [tr("No run yet")])
        self._runs.setCurrentIndex(self._runs.count() - 1)
        self._runs.blockSignals(False)
        self._show()

    def _pick(self) -> None:
        entry = self._entry
        self._show()
        self.picked.emit(entry)

    def _show(self) -> None:
        entry = self._entry if self._history.entries else None
        summary = QWidget()
        for control in (self._report, *self._menu.actions()[1:]):
            control.setEnabled(entry is not None)
        self.offer_runs(self._is_offering)
        if entry is not None and entry.run.record["algorithm"] in MODELLING:
            self._basis = entry
        self._runs.setToolTip(tip(entry.title) if entry else "")
        self._notice.say("")
        if entry is not None:
            with self._notice.refusals(self._stored):
                summary = summary_of(entry.run.record, lambda step: self.advised.emit(step, entry))
        self.layout().replaceWidget(self._summary, summary)
        sip.delete(self._summary)
        self._summary = summary
        self.name_inputs(self._names_inputs)
        self.chosen.emit(entry)

    def _open_record(self) -> None:
        kinds = tr("JSON files (*.json)")
        path = QFileDialog.getOpenFileName(self, tr("Open a record"), "", kinds)[0]
        if path:
            with self._notice.refusals(stored=True):
                record = read_record(Path(path))
                headline(record)  # A record that cannot be shown is not to be kept.
                self._history.add(Run.of(record), Path(path))

    def _save_record(self) -> None:
        with self._notice.refusals(self._stored):
            data = record_text(self._entry.run.record).encode()
            save_as(self, "record.json", tr("JSON files (*.json)"), lambda to: to.write_bytes(data))

    def _open_report(self) -> None:
        record = self._entry.run.record
        path = Path(QgsProcessingUtils.generateTempFilename("report.html"))

        def write(progress: Progress) -> None:
            path.write_text(render_report(record), encoding="utf-8")

        def show(_: None) -> None:
            self._notice.say("")
            with self._notice.refusals():
                open_file(path)

        self._notice.tell(tr("Drawing the report…"))
        self._jobs.compute("report", write, show, self._notice.refuse, self._stored)

    def _copy_command(self) -> None:
        def copy(line: str) -> None:
            QApplication.clipboard().setText(line)
            self._notice.tell(tr("The command is on the clipboard."))

        with self._notice.refusals(self._stored):
            entry = self._entry
            run_algorithm = algorithm(entry.run.record["algorithm"])
            if run_algorithm is None:
                raise InputError("This release lacks the record's algorithm. Update GeoHoldout.")
            command = Command(run_algorithm, entry.run.record, entry.folder)
            self._jobs.compute("command", command.line, copy, self._notice.refuse, self._stored)

    def _remove(self) -> None:
        self._history.remove(self._entry)
