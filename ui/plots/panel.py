"""The choice of a plot, the plot with its guide and export, and its links to the map."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.PyQt.QtWidgets import QLabel, QPushButton, QWidget

from ...core.language import tr
from ...core.phrases import listed
from ...core.reporting import charts, comparing
from ...core.reporting.charts import Chart
from ...core.reporting.fold_geometry import PickedBlock
from ..controls.notice import Notice
from ..controls.widgets import ElidedList, Text, button, column, fitted, holding, row, save_as
from ..runs.history import Entry, History
from ..runs.jobs import Jobs, algorithm
from .map_links import MapLinks
from .plot import Plot
from .variograms import Variograms


class PlotPanel(QWidget):
    """The panel of plots: one of a run's charts at a time, with its controls."""

    def __init__(
        self, iface: Any, history: History, jobs: Jobs, replay: Callable[[], None]
    ) -> None:
        super().__init__()
        self._history = history
        self._notice = Notice("plot_notice")
        self._entry: Entry | None = None
        self._block: PickedBlock | None = None
        #: By the name of each plot on offer, the function that makes its chart.
        self._makers: dict[str, Callable[[], Chart | None]] = {}
        self._on_map: Any = None
        self.links = MapLinks(iface, jobs)
        self._variograms = Variograms(jobs)
        self._plot = Plot()
        self._views = fitted(ElidedList(), "views")
        self._views.setMaxVisibleItems(len(charts.view_titles()))
        self._rival = fitted(ElidedList(), "rival")
        self._class = fitted(ElidedList(), "class")
        pick = button(tr("Pick a block"), "pick_block", self.links.offer_blocks)
        self._controls = {
            "semivariogram": self._variograms,
            "spectra": holding(row(QLabel(tr("Class")), self._class, pick)),
            "comparison": holding(row(QLabel(tr("Against")), self._rival)),
        }
        #: By plot: what a click on it does, and the hint that says so.
        self._clicks: dict[str, tuple[Callable[[Any], None], str]] = {
            "folds": (self.links.zoom_to_fold, tr("Click a dot to zoom to its fold.")),
            "curve": (self.links.show_buffer, tr("Click a width to see that buffer on the map.")),
            "matrix": (self.links.select_cell, tr("Click a cell to select its samples.")),
        }
        self._guide = Text()
        self._finding = Text(scale=0.9)
        self._hint = Text(bold=True)
        self._guide.setObjectName("guide")
        self._finding.setObjectName("finding")
        kinds = {kind: partial(self._export, kind) for kind in ("png", "svg", "csv")}
        self._exports = holding(row(*(button(k.upper(), k, act) for k, act in kinds.items())))
        self._exports.setToolTip(tr("Save this plot, or its figures."))
        self._replay = button(tr("Replay to link it to the map"), "link", replay, QPushButton)
        #: Before any run, it tells the only plot's controls from the form above them.
        self._aside = Text(
            tr("Optional, with no run: see over what distance an image's pixels are alike."),
            scale=0.9,
        )
        layout = column(
            self._aside,
            row(self._views, self._exports),
            *self._controls.values(),
            self._notice,
            self._plot,
            self._guide,
            self._finding,
            self._hint,
            self._replay,
            self.links,
            None,
        )
        layout.setStretchFactor(self._plot, 1)
        self.setLayout(layout)
        self._views.currentIndexChanged.connect(self._choose_view)
        self._variograms.changed.connect(self._draw)
        self._rival.activated.connect(self._draw)
        self._class.activated.connect(self._draw)
        self._plot.picked.connect(self._follow_click)
        self.links.block_picked.connect(self._take_block)
        self.links.showing.connect(self._mark)

    def show_entry(self, entry: Entry | None) -> None:
        """Offer the plots of a run, or of none. For the same algorithm, the same plot stays."""
        old_algorithm = self._entry.run.record["algorithm"] if self._entry else None
        new_algorithm = entry.run.record["algorithm"] if entry else None
        former = self._views.currentData() if old_algorithm == new_algorithm else None
        self._entry = entry
        self._aside.setVisible(entry is None)
        self._block = None
        self._makers = {"semivariogram": self._semivariogram}
        self._class.clear()
        self._rival.clear()
        self._replay.hide()
        self._variograms.start_from(None)
        self.links.set_run(None)
        self._views.blockSignals(True)
        self._views.clear()
        fault = Notice("")
        with fault.refusals(self._stored):
            if entry is not None:
                self._read(entry)
        for view, title in charts.view_titles().items():
            if view in self._makers:
                self._views.addItem(title, view)
        # The spectra take over the map's pointer, so they wait until they are asked for.
        first = 1 if self._views.itemData(0) == "spectra" else 0
        index = self._views.findData(former)
        self._views.setCurrentIndex(first if index < 0 else index)
        self._views.blockSignals(False)
        self._choose_view()
        if fault.text():
            self._notice.refuse(fault.text())

    @property
    def _stored(self) -> bool:
        return self._entry is not None and self._entry.run.stored

    def _read(self, entry: Entry) -> None:
        record = entry.run.record
        map_data = entry.run.map_data
        self._makers.update(charts.charts_of(record))
        self._variograms.start_from((record.get("ranges") or {}).get("overall"))
        self.links.set_run(entry.run)
        self._replay.setVisible(map_data is None and "split" in record)
        if map_data is not None and "block_spectra" in map_data.arrays:
            self._makers["spectra"] = self._spectra
        for other in reversed(self._history.entries):
            if other is not entry:
                self._rival.addItem(other.title, other)
                self._makers["comparison"] = partial(self._comparison, entry)

    def _choose_view(self) -> None:
        view = self._views.currentData()
        for name, controls in self._controls.items():
            controls.setVisible(name == view)
        if view == "spectra" and self.isVisible():
            self._block = None
            self._class.clear()
            self.links.offer_blocks()
        else:
            self.links.stop_picking()
        self._draw()

    def _draw(self) -> None:
        view = self._views.currentData()
        self._notice.say("")
        self._plot.show_chart(None)
        with self._notice.refusals(self._stored):
            self._plot.show_chart(self._makers[view]())
        chart = self._plot.chart
        hint = ""
        if view == "spectra" and chart is None:
            hint = tr("Click a block on the map.")
        elif chart and view in self._clicks and not self.links.isHidden():
            hint = self._clicks[view][1]
        self._hint.say(hint)
        self._guide.say(chart.guide if chart else "")
        self._finding.say(chart.finding if chart else "")
        self._exports.setEnabled(chart is not None)
        self._mark(self._on_map)

    def _mark(self, key: Any) -> None:
        self._on_map = key
        self._plot.mark(key)

    def _follow_click(self, key: Any) -> None:
        if not self.links.isHidden():
            with self._notice.refusals(self._stored):
                on_click, _ = self._clicks[self._views.currentData()]
                on_click(key)

    def _take_block(self, block: PickedBlock) -> None:
        self._block = block
        self._class.clear()
        classes = self._entry and self._entry.run.record["samples"]["classes"]
        for code in block.spectra:
            self._class.addItem(str(classes[code]) if classes else tr("All samples"), code)
        self._class.setCurrentIndex(self._class.findData(block.nearest_class))
        self._draw()

    def _spectra(self) -> Chart | None:
        if self._block is None:
            return None
        return charts.spectra_chart(self._block.spectra[self._class.currentData()])

    def _semivariogram(self) -> Chart | None:
        curves = self._variograms.curves
        return charts.semivariogram_chart(curves) if curves else None

    def _comparison(self, entry: Entry) -> Chart:
        """Return the chart that compares a run with the chosen one, and lists what differs."""
        pair = (entry, self._rival.currentData())
        records = [each.run.record for each in pair]
        names = [tr("Run {number}", number=each.number) for each in pair]
        algorithms = [algorithm(record["algorithm"]) for record in records]
        differences = {}
        for name, values in comparing.differing_inputs(*records).items():
            definitions = [each and each.parameterDefinition(name) for each in algorithms]
            if all(definitions):
                differences[definitions[0].description()] = [
                    _in_words(*given) for given in zip(values, definitions)
                ]
        return comparing.with_differences(comparing.comparison_chart(records, names), differences)

    def _export(self, kind: str) -> None:
        with self._notice.refusals(self._stored):
            name = f"{self._views.currentData()}.{kind}"
            write = partial(self._plot.export, kind=kind)
            save_as(self, name, f"{kind.upper()} (*.{kind})", write)


def _in_words(value: Any, definition: Any) -> Any:
    """A parameter's value as the algorithm's dialog shows it."""
    if isinstance(value, dict):
        return f"{value['name']} ({value['fingerprint'][:6]})"
    if isinstance(value, list):
        return listed(_in_words(each, definition) for each in value) or None
    if definition.type() == "enum":
        return dict(enumerate(definition.options())).get(value, value)
    return value
