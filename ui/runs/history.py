"""The project's runs. They are kept in its file, so they come back with it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.errors import InputError
from ...core.language import tr
from ...core.reporting.record import Record
from ...core.reporting.runs import Run, errors_as_messages
from ...processing_provider import run_events
from ..maps.judgement_folder import JudgementFolder
from ..maps.map_folder import MapFolder
from .jobs import algorithm

#: The section of the project's properties that the plugin writes.
SCOPE = "GeoHoldout"
#: How many runs a project keeps.
MOST_RUNS = 20


@dataclass(frozen=True, eq=False)
class Entry:
    """One run in the history, with the number and title under which it is listed."""

    number: int
    title: str
    run: Run
    #: The file that the record was opened from.
    path: Path | None = None

    @property
    def folder(self) -> Path:
        """Where its inputs are looked for, if they have moved."""
        return self.path.parent if self.path else Path(QgsProject.instance().homePath())


class _Inbox(QObject):
    """Carries runs to the main thread. Each project has its own, so none gets another's runs."""

    arrived = pyqtSignal(object)

    def put(self, run: Run) -> None:
        self.arrived.emit((self, run))


class History(QObject):
    """The project's runs as `entries`, oldest first, wherever in QGIS they were started."""

    changed = pyqtSignal()
    #: The project has been closed, or another one read.
    reset = pyqtSignal()
    #: With why some stored runs cannot be shown.
    refused = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.entries: list[Entry] = []
        QgsProject.instance().cleared.connect(self.load)
        QgsProject.instance().readProject.connect(self.load)

    def load(self) -> None:
        """Read the runs that the project stores, and listen for new ones."""
        self._inbox = _Inbox()
        self._inbox.arrived.connect(self._receive)
        run_events.listen(self._inbox.put)
        self.reset.emit()
        self.entries = []
        faults = []
        for number in _stored_numbers():
            text = QgsProject.instance().readEntry(SCOPE, _key(number))[0]
            try:
                self.entries.append(_entry(number, Run.from_text(text)))
            except InputError as error:
                faults.append(tr("Run {number} cannot be shown. {why}", number=number, why=error))
        self.changed.emit()
        if faults:
            self.refused.emit("\n".join(faults))

    def add(self, run: Run, path: Path | None = None) -> None:
        """Store a run in the project. `path` is the file that its record was opened from."""
        entry = _entry(max(_stored_numbers(), default=0) + 1, run, path)
        QgsProject.instance().writeEntry(SCOPE, _key(entry.number), run.text)
        self.entries.append(entry)
        if len(self.entries) > MOST_RUNS:  # The oldest goes, but runs that fitted models go last.
            self._forget(min(self.entries[:-1], key=lambda old: _fits_models(old.run.record)))
        self.changed.emit()

    def link(self, folder: MapFolder) -> None:
        """Note that the newest run with this folder's record made it. Two runs can be alike."""
        if entry := self.entry_with(folder.record()):
            project = QgsProject.instance()
            path = project.writePath(str(folder.path))
            project.writeEntry(SCOPE, _folder_key(entry.number), path)

    def entry_with(self, record: Record | None) -> Entry | None:
        """Return the newest run that has this record."""
        return next((entry for entry in self.entries[::-1] if entry.run.record == record), None)

    def folder_of(self, entry: Entry) -> MapFolder | None:
        """Return the folder of a run that made or judged a map in the dock, if it is there."""
        if entry.run.record["algorithm"] != "improve" and not entry.run.record.get("judged"):
            return None
        folders = [
            _linked_folder(entry),
            _folder_class(entry)(entry.folder.resolve()),
            *MapFolder.in_project(),
        ]
        return next(
            (folder for folder in folders if folder and folder.record() == entry.run.record), None
        )

    def maker_of(self, folder: MapFolder) -> Entry | None:
        """Return the run that made a folder's map, if the project still has it."""
        record = folder.record()
        alike = [entry for entry in self.entries if entry.run.record == record]
        return max(alike, key=lambda entry: _linked_folder(entry) == folder, default=None)

    def remove(self, entry: Entry) -> None:
        """Delete a run from the project."""
        self._forget(entry)
        self.changed.emit()

    def shut_down(self) -> None:
        """Stop listening to runs and to the project."""
        run_events.listen(None)
        QgsProject.instance().cleared.disconnect(self.load)
        QgsProject.instance().readProject.disconnect(self.load)

    def _forget(self, entry: Entry) -> None:
        QgsProject.instance().removeEntry(SCOPE, _key(entry.number))
        QgsProject.instance().removeEntry(SCOPE, _folder_key(entry.number))
        self.entries.remove(entry)

    def _receive(self, delivery: tuple[_Inbox, Run]) -> None:
        inbox, run = delivery
        if inbox is self._inbox:
            self.add(run)


def _fits_models(record: Record) -> bool:
    return "MODEL" in record["inputs"] or "improvement" in record


def _key(number: int) -> str:
    return f"runs/run{number}"


def _folder_key(number: int) -> str:
    return f"folders/run{number}"


def _folder_class(entry: Entry) -> type[MapFolder]:
    return JudgementFolder if entry.run.record.get("judged") else MapFolder


def _linked_folder(entry: Entry) -> MapFolder | None:
    project = QgsProject.instance()
    path = project.readEntry(SCOPE, _folder_key(entry.number))[0]
    return _folder_class(entry)(Path(project.readPath(path)).resolve()) if path else None


def _stored_numbers() -> list[int]:
    keys = QgsProject.instance().entryList(SCOPE, "runs")
    return sorted(int(key[3:]) for key in keys if re.fullmatch(r"run[1-9][0-9]{0,8}", key))


def _entry(number: int, run: Run, path: Path | None = None) -> Entry:
    """Return a run's entry, titled with its job, its model and its first layer."""
    with errors_as_messages(run.stored):
        record = run.record
        run_algorithm = algorithm(record["algorithm"])
        model = (record.get("evaluation") or record).get("model")
        layers = [given["name"] for given in record["inputs"].values() if isinstance(given, dict)]
        words = [tr("Replay")] if "replay" in record else []
        if record.get("judged"):
            words += [tr("Judge the map"), record["judged"]["name"]]
        elif record.get("teaching"):
            words += [tr("Taught map"), *layers[:1]]
        else:
            words += [run_algorithm.displayName() if run_algorithm else record["algorithm"]]
            words += [model["name"], *layers[:1]] if model else layers[:1]
        return Entry(number, f"{number}. " + " \N{MIDDLE DOT} ".join(words), run, path)
