"""Showing on the canvas what was clicked in a plot: a fold, a buffer, a block or some samples."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem
from qgis.gui import QgsMapToolEmitPoint
from qgis.PyQt import sip
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QWidget

from ...core.language import tr
from ...core.phrases import figure, unit_name
from ...core.progress import Progress
from ...core.reporting import fold_geometry, palette
from ...core.reporting.map_data import MapData
from ...core.reporting.record import Record
from ...core.reporting.runs import Run
from ..controls.notice import Notice
from ..controls.overlay import Overlay, sample_features
from ..controls.widgets import Text, button, column, fitted, holding, row
from ..runs.jobs import Jobs


class MapLinks(QWidget):
    """The choice of a fold, and the legend of what is on the map."""

    #: With a `PickedBlock`.
    block_picked = pyqtSignal(object)
    #: With the key, in the plots' tables, of what the map now shows; or None.
    showing = pyqtSignal(object)

    def __init__(self, iface: Any, jobs: Jobs) -> None:
        super().__init__()
        self._canvas = iface.mapCanvas()
        self._jobs = jobs
        self._pan = iface.actionPan()
        self._map_data = MapData({}, {})
        self._record = Record()
        #: Which of the buffer curve's widths is shown, as an index. None is the run's own buffer.
        self._step: int | None = None
        self._picking = False
        self._stored = False
        self.overlay = Overlay(self._canvas, self)
        self._tool = QgsMapToolEmitPoint(self._canvas)
        self._tool.canvasClicked.connect(self._pick_block)
        self._folds = fitted(QComboBox(), "folds")
        self._caption = Notice("map_caption")
        self._folds.activated.connect(self._choose_fold)
        self._counts = {role: Text(scale=0.9) for role in palette.ROLES}
        for role, text in self._counts.items():
            text.setObjectName(f"{role}_count")
            text.mark(palette.ROLES[role])
        self._legend = holding(row(*self._counts.values()))
        clear = button(tr("Clear"), "clear_map", self.clear)
        choice = row(QLabel(tr("On the map")), self._folds, clear)
        self.setLayout(column(choice, self._legend, self._caption))

    def set_run(self, run: Run | None) -> None:
        """Offer the folds of a run. Without a run that has map data, the widget is hidden."""
        self.clear()
        self._stored = run is not None and run.stored
        self._folds.clear()
        self.hide()
        if run is None or run.map_data is None:
            return
        self._map_data = run.map_data
        self._record = run.record
        self.overlay.crs = QgsCoordinateReferenceSystem.fromWkt(run.map_data.crs)
        self._folds.addItems([tr("Choose a fold…"), *map(_fold_name, run.map_data.folds)])
        self.show()

    def clear(self) -> None:
        """Take everything off the canvas, and stop taking clicks there."""
        self._jobs.drop("map", "block")
        self.overlay.clear()
        if self._canvas.mapTool() is self._tool:
            self._pan.trigger()
        self._step = None
        self._picking = False
        self._folds.setCurrentIndex(0)
        self._caption.say("")
        self._legend.hide()
        self.showing.emit(None)

    def shut_down(self) -> None:
        """Clear the canvas, and delete the tool that picks blocks."""
        self.clear()
        sip.delete(self._tool)

    def zoom_to_fold(self, key: tuple[str, int]) -> None:
        """Draw a fold and zoom to it. `key` is the kind of split and the fold's index."""
        self._show_fold(*key, None, zoom=True)

    def show_buffer(self, step: int) -> None:
        """Draw the buffer of one `step` of the buffer curve.

        It is drawn on the chosen fold if that is of the first repeat, which the curve tests, and
        else on the first fold.
        """
        index = max(self._folds.currentIndex() - 1, 0)
        on_curve = self._map_data.folds[index][0] == 0
        self._show_fold("spatial", index if on_curve else 0, step)

    def select_cell(self, key: tuple[int, int]) -> None:
        """Select the samples in a cell of the error matrix. `key` is (predicted, reference)."""
        map_data = self._map_data
        (predicted, reference) = (self._record["samples"]["classes"][k] for k in key)

        def find(progress: Progress) -> tuple[list[Any], int]:
            xy, repeats = fold_geometry.matrix_cell(map_data, *key)
            return sample_features(xy, repeats, reference, predicted), int(repeats.sum())

        def select(selection: tuple[list[Any], int]) -> None:
            features, total = selection
            title = tr(
                "{reference} predicted as {predicted}", reference=reference, predicted=predicted
            )
            if features:
                self.overlay.select(title, features)
            text = tr("{cell}. Selected samples: {count:,}. Tests over all repeats: {total:,}.")
            self._caption.tell(text.format(cell=title, count=len(features), total=total))
            self.showing.emit(key)

        self.clear()
        self._compute("map", find, select)

    def offer_blocks(self) -> None:
        """Outline the blocks, and take clicks on the map."""
        map_data = self._map_data

        def outline(wkb: bytes) -> None:
            self.overlay.draw("blocks", wkb, palette.YELLOW, 0)

        self.clear()
        self._picking = True
        self._canvas.setMapTool(self._tool)
        self._compute("map", lambda progress: fold_geometry.all_blocks(map_data), outline)

    def stop_picking(self) -> None:
        """End the picking of blocks, if that is under way."""
        if self._picking:
            self.clear()

    def _choose_fold(self, position: int) -> None:
        if position == 0:
            self.clear()
        else:
            on_curve = self._map_data.folds[position - 1][0] == 0
            self._show_fold("spatial", position - 1, self._step if on_curve else None)

    def _show_fold(self, arm: str, index: int, step: int | None, *, zoom: bool = False) -> None:
        map_data = self._map_data

        def draw(preview: fold_geometry.FoldPreview) -> None:
            for role, wkb in preview.zones.items():
                self.overlay.draw(f"{role} zone", wkb, palette.ROLES[role], 0.45)
            for role, wkb in preview.samples.items():
                self.overlay.draw(f"{role} samples", wkb, palette.ROLES[role], 0.95)
            self._explain(arm, index, step, preview.counts)
            self.showing.emit((arm, index) if step is None else step)
            if zoom:
                self.overlay.zoom_to(preview.test_bounds)

        self.clear()
        self._step = step
        self._folds.setCurrentIndex(index + 1 if arm == "spatial" else 0)
        self._compute(
            "map",
            lambda progress: fold_geometry.preview_fold(map_data, arm, index, step, progress),
            draw,
        )

    def _explain(self, arm: str, index: int, step: int | None, counts: dict[str, int]) -> None:
        facts = self._map_data.facts
        width = facts["buffer"] if step is None else facts["widths"][step]
        caption = {
            "random": tr("{fold} of the random split."),
            "matched": tr("{fold} of the random split of the same size."),
            "spatial": tr(
                "{fold}, with a buffer of {width} {unit}. Zones are pale, samples solid."
            ),
        }[arm]
        fold = _fold_name(self._map_data.folds[index])
        self._caption.mark("")
        self._caption.say(
            caption.format(fold=fold, width=figure(width), unit=unit_name(facts["unit"]))
        )
        for role, text in (
            ("training", tr("Training: {count:,}")),
            ("test", tr("Test: {count:,}")),
            ("buffer", tr("Buffer: {count:,}") if arm == "spatial" else tr("Left out: {count:,}")),
        ):
            self._counts[role].say(text.format(count=counts[role]))
        self._legend.show()

    def _pick_block(self, point: Any) -> None:
        map_data = self._map_data
        record = self._record

        def show(block: fold_geometry.PickedBlock | None) -> None:
            if block is None:
                self._caption.refuse(tr("There is no block with samples here."))
                return
            self.overlay.draw("block", block.outline, palette.ORANGE, 0.45)
            text = tr("Block {block} is tested in fold {fold} of repeat {repeat}.")
            if not block.fold:
                text = tr("Block {block} is never tested, so it is itself part of the training.")
            repeat = map_data.facts["repeat"] + 1
            self._caption.tell(text.format(block=block.number, fold=block.fold, repeat=repeat))
            self.block_picked.emit(block)

        with self._caption.refusals(self._stored):
            place = self.overlay.from_canvas(point)
            self._compute(
                "block",
                lambda _: fold_geometry.pick_block(map_data, record, place.x(), place.y()),
                show,
            )

    def _compute(
        self, purpose: str, work: Callable[[Progress], Any], show: Callable[[Any], None]
    ) -> None:
        def done(result: Any) -> None:
            with self._caption.refusals(self._stored):
                show(result)

        self._jobs.compute(purpose, work, done, self._caption.refuse, self._stored)


def _fold_name(fold: tuple[int, int]) -> str:
    return tr("Fold {number} of repeat {repeat}", number=fold[1], repeat=fold[0] + 1)
