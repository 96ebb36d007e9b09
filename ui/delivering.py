"""The last step: the map's layers in one group, and a statement of its accuracy."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ..core.language import tr
from ..core.phrases import sentences
from ..core.reporting.record import Record
from . import unfinished
from .bundle import MapBundle
from .check_list import open_check
from .current_map import CurrentMap
from .notice import Notice
from .runner import Runner
from .widgets import Text, button, column, holding, open_file, row


class Delivering(QWidget):
    """Writes and shows the current map's statement. `root` is where maps go."""

    #: A statement has been written.
    delivered = pyqtSignal()

    def __init__(self, runner: Runner, current: CurrentMap, root: Callable[[], Path]) -> None:
        super().__init__()
        self._runner = runner
        self._current = current
        self._root = root
        self._page = Path()
        #: The record of the statement that is shown, if that is up to date.
        self.record: Record | None = None
        self._where = Text(scale=0.9)
        self._where.setObjectName("delivered")
        self._notice = Notice("statement_notice")
        opening = (
            button(tr("Open the statement"), "statement", lambda: self._open(self._page)),
            button(tr("Open the folder"), "open_folder", lambda: self._open(self._page.parent)),
        )
        self._files = holding(column(self._where, row(*opening, None)))
        self._files.hide()
        self._held_out_page = Path()
        self._held_out_folder = button(
            tr("Open the folder"), "held_out_folder", lambda: self._open(self._held_out_page.parent)
        )
        self._held_out = self._held_out_part()
        about = tr(
            "Groups the map's layers with their styles, and states its accuracy on one page."
        )
        deliver = runner.action(tr("Deliver"), "deliver", self.start)
        self.setLayout(column(Text(about), deliver, self._held_out, self._files, self._notice))

    def enter(self) -> None:
        """Show the statement that lies beside the current map, if there is one."""
        self.record = None
        self._where.say("")
        self._files.hide()
        self._held_out.hide()
        self._notice.say("")
        bundle = self._current.bundle
        if bundle is None:
            return
        with self._notice.refusals(stored=True):
            self._show_held_out(bundle)
            statement = bundle.statement()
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
                outdated = tr("It was written for other labels, or an earlier state of the map.")
                self._notice.tell(sentences(outdated, tr("Deliver again to replace it.")))

    def start(self) -> None:
        """Write the statement beside the current map, and save its layers' styles."""
        self._runner.check_idle()
        points = open_check(self._current.bundle, self._root())
        bundle = points.bundle
        self.save_styles()
        if bundle.held_out_statement and not points.counts["labelled"]:
            fresh = tr("For one that rests on fresh points, label this map's points under Check.")
            self._notice.tell(sentences(tr("The held-out statement is written already."), fresh))
            return

        def done(_: object) -> None:
            if points.position == len(points):
                unfinished.forget(bundle)
            self.delivered.emit()

        outputs = bundle.statement().outputs()
        self._runner.start("mapaccuracy", {**points.parameters, **outputs}, done)

    def save_styles(self) -> None:
        """Save the styles of the current map's layers beside them, and show that map."""
        bundle = self._current.bundle
        if bundle is None or bundle.folder is None:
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
            tr("Open the held-out statement"),
            "held_out_statement",
            lambda: self._open(self._held_out_page),
        )
        part = holding(column(Text(about, scale=0.9), row(statement, self._held_out_folder, None)))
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

    def _open(self, path: Path) -> None:
        with self._runner.notice.refusals():
            open_file(path)
