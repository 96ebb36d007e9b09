"""The last step: a folder with the map, a statement of its accuracy, and a QGIS project."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ...core.language import tr
from ...core.phrases import sentences
from ...core.reporting.record import Record
from ..check import unfinished
from ..check.check_list import open_check
from ..controls.notice import Notice
from ..controls.widgets import Form, Text, button, column, holding, open_file, row
from ..runs.jobs import Jobs
from ..runs.runner import Runner
from .bundle import MapBundle
from .current_map import CurrentMap
from .delivery_files import pack, project_beside
from .map_folder import HELD_OUT_STATEMENT
from .title_line import TitleLine


class Delivering(QWidget):
    """The Deliver page: it writes and shows the current map's accuracy statement.

    `root` returns the folder under which maps are saved. A map that was taught with new labels also
    has a held-out statement, which cross-validates on those labels.
    """

    #: A statement has been written.
    delivered = pyqtSignal()

    def __init__(
        self, jobs: Jobs, runner: Runner, current: CurrentMap, root: Callable[[], Path]
    ) -> None:
        super().__init__()
        self._jobs = jobs
        self._runner = runner
        self._current = current
        self._root = root
        self._page = Path()
        #: The record of the statement that is shown, if that is up to date.
        self.record: Record | None = None
        self._where = Text(scale=0.9)
        self._where.setObjectName("delivered")
        self._notice = Notice("statement_notice")
        self._pdf = button("PDF", "statement_pdf", lambda: self._open(_pdf_of(self._page)))
        self._packed = Text(scale=0.9)
        self._packed.setObjectName("packed")
        opening = (
            button(tr("Open the statement"), "statement", lambda: self._open(self._page)),
            self._pdf,
            button(tr("Open the folder"), "open_folder", lambda: self._open(self._page.parent)),
        )
        self._files = holding(column(self._where, row(*opening, None)))
        self._files.hide()
        self._held_out_page = Path(HELD_OUT_STATEMENT)
        self._held_out_folder = button(
            tr("Open the folder"), "held_out_folder", lambda: self._open(self._held_out_page.parent)
        )
        self._held_out_pdf = button(
            "PDF", "held_out_pdf", lambda: self._open(_pdf_of(self._held_out_page))
        )
        self._held_out = self._held_out_part()
        about = tr("Puts the map, its accuracy statement and a QGIS project into one folder.")
        self._title = TitleLine("TITLE")
        heading = Form()
        heading.add_row(tr("Title"), self._title)
        self._heading = holding(heading)
        deliver = runner.action(tr("Deliver"), "deliver", self.start)
        self._title.returnPressed.connect(deliver.click)
        files = (self._held_out, self._files, self._packed)
        self.setLayout(column(Text(about), self._heading, deliver, *files, self._notice))

    def enter(self) -> None:
        """Show the statement that lies beside the current map, if there is one."""
        self.record = None
        self._where.say("")
        self._files.hide()
        self._held_out.hide()
        self._notice.say("")
        self._packed.say("")
        bundle = self._current.bundle
        self._title.show_map(bundle)
        # A held-out statement has its title from Teach, and cannot be written again.
        self._heading.setVisible(
            bool(bundle and (bundle.has_labels or not bundle.held_out_statement))
        )
        if bundle is None:
            return
        with self._notice.refusals(stored=True):
            self._show_held_out(bundle)
            statement = bundle.statement()
            self._title.show_map(bundle, statement.record or bundle.record())
            self._show_packed(bundle, statement.page)
            self._held_out_folder.setVisible(statement.record is None)
            if statement.record is None:
                return
            self._page = statement.page
            where = tr("The statement is {path}.")
            if bundle.held_out_statement:
                where = tr("The statement from fresh points, which taught nothing, is {path}.")
            self._where.say(where.format(path=statement.page))
            self._files.show()
            if bundle.is_current(statement):
                self.record = statement.record
            else:
                outdated = tr(
                    "It was written for other labels, another comparison, or an earlier map."
                )
                self._notice.tell(sentences(outdated, tr("Deliver again to replace it.")))

    def start(self) -> None:
        """Write the statement beside the current map, and save its layers' styles."""
        self._runner.check_idle()
        points = open_check(self._current.bundle, self._root())
        bundle = points.bundle
        if bundle.held_out_statement and not points.counts["labelled"]:
            self.pack_taught_map()
            fresh = tr("For one that rests on fresh points, label this map's points under Check.")
            self._notice.tell(sentences(tr("The held-out statement is written already."), fresh))
            return

        self._save_styles(bundle)
        statement = bundle.statement()
        title = self._title.title

        def done(_: object) -> None:
            if points.position == len(points):
                unfinished.forget(bundle)
            self.delivered.emit()
            self._pack(bundle, statement.page, title)

        parameters = {**points.parameters, **statement.outputs(), "TITLE": title or None}
        self._runner.start("mapaccuracy", parameters, done)

    def pack_taught_map(self) -> None:
        """Give the current map's held-out statement its PDF, and the map its styles and project."""
        bundle = self._current.bundle
        if bundle and bundle.held_out_statement:
            self._save_styles(bundle)
            self._pack(bundle, bundle.held_out_statement, self._title.title)

    def _pack(self, bundle: MapBundle, page: Path, title: str) -> None:
        """Write the PDF of a statement and the map's QGIS project, in the background."""

        def done() -> None:
            if bundle == self._current.bundle:
                self._show_packed(bundle, page)

        if bundle.map is not None:
            pack(self._jobs, bundle, page, title, done, self._runner.notice.refuse)

    def _show_packed(self, bundle: MapBundle, page: Path) -> None:
        self._pdf.setVisible(_pdf_of(bundle.statement().page).is_file())
        self._held_out_pdf.setVisible(_pdf_of(self._held_out_page).is_file())
        project = project_beside(bundle, page)
        about = tr("{file} opens the map in QGIS, wherever you copy the folder.", file=project.name)
        self._packed.say(about if project.is_file() else "")

    def _save_styles(self, bundle: MapBundle) -> None:
        """Save the styles of a map's layers beside them, and show that map."""
        if bundle.folder is None:
            return
        for layer in bundle.folder.layers():
            path = Path(layer.source().partition("|")[0])
            layer.saveNamedStyle(str(path.with_suffix(".qml")))
        if node := QgsProject.instance().layerTreeRoot().findLayer(bundle.map_id):
            node.setItemVisibilityCheckedParentRecursive(True)

    def _held_out_part(self) -> QWidget:
        about = tr(
            "This map was taught. Its held-out statement rests on the points that taught it, each "
            "predicted by a model that never saw it."
        )
        statement = button(
            tr("Held-out statement"),
            "held_out_statement",
            lambda: self._open(self._held_out_page),
        )
        buttons = row(statement, self._held_out_pdf, self._held_out_folder, None)
        part = holding(column(Text(about, scale=0.9), buttons))
        part.hide()
        return part

    def _show_held_out(self, bundle: MapBundle) -> None:
        """Offer a taught map's own statement. Its figures stand until fresh points replace them."""
        page = bundle.held_out_statement
        if page is None:
            return
        self._held_out_page = page
        self._held_out.show()
        self.record = bundle.record()
        if bundle.other is not None and not bundle.has_labels:
            how = tr("To see whether it beats '{map}', label its fresh points under Check.")
            self._notice.tell(how.format(map=bundle.other.name()))

    def _open(self, path: Path) -> None:
        with self._runner.notice.refusals():
            open_file(path)


def _pdf_of(page: Path) -> Path:
    return page.with_suffix(".pdf")
