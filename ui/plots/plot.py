"""A chart on the screen: its values under the pointer, clicks on it, and its export."""

from __future__ import annotations

import gc
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from qgis.PyQt.QtCore import QPointF, QRectF, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen
from qgis.PyQt.QtWidgets import QSizePolicy, QToolTip, QWidget

from ...core.reporting import palette
from ...core.reporting.chart_tables import Row
from ...core.reporting.charts import Chart
from ..controls.widgets import tip

#: In pixels: the least height of a plot, and the height that each of a chart's lines needs.
LEAST_HEIGHT = 280
LINE_HEIGHT = 15
#: Dots per inch at which matplotlib's 10 points are as high as the dock's text.
SCREEN_DPI = 92
#: How far from a dot the pointer may be, in pixels.
REACH = 30


class _Axes(NamedTuple):
    """Where a picture shows its data, in pixels from the bottom left."""

    transform: Any
    box: Any
    is_image: bool


class Plot(QWidget):
    """Shows a `Chart`, and tells which row of its table is under the pointer.

    It paints a finished picture, so a damaged record fails in `show_chart`, not in painting.
    """

    #: With the key of the row that was clicked.
    picked = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("plot")
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.chart: Chart | None = None
        self._axes = _Axes(None, None, False)
        self._picture = QImage()
        self._marked: Any = None
        self._resized = QTimer(self)
        self._resized.setSingleShot(True)
        self._resized.timeout.connect(self._redraw)

    def show_chart(self, chart: Chart | None) -> None:
        """Draw a chart, or hide the plot if that is None."""
        self.chart = None
        self._marked = None
        self.hide()
        if chart is not None:
            self.setMinimumHeight(max(LEAST_HEIGHT, LINE_HEIGHT * chart.lines))
            self._draw(chart)
            self.chart = chart
            self.show()

    def mark(self, key: Any) -> None:
        """Outline the row with this key, which is the one on the map."""
        self._marked = key
        self.update()

    def export(self, path: Path, kind: str) -> None:
        """Save the chart to a file. `kind` is 'png', 'svg', or 'csv' for its table."""
        if self.chart is not None and kind == "csv":
            path.write_bytes(self.chart.table.as_csv().encode("utf-8-sig"))  # Excel needs the mark.
        elif self.chart is not None:
            self.figure_of(self.chart, 200).savefig(path, format=kind, dpi=200)

    def place(self, row: Row) -> QPointF:
        """Return where a row is drawn, in the widget's pixels. For a whole line, its middle."""
        axes = self._axes
        middle = axes.transform.inverted().transform(axes.box.corners().mean(axis=0))
        point = [middle[0] if row.x is None else row.x, middle[1] if row.y is None else row.y]
        return self._on_screen(*axes.transform.transform(point))

    def paintEvent(self, event: Any) -> None:
        """Paint the chart's picture, and outline the marked row."""
        painter = QPainter(self)
        painter.drawImage(QRectF(self.rect()), self._picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(palette.VERMILION), 2))
        rows = self.chart.table.rows if self.chart and self._marked is not None else ()
        for row in rows:
            if row.key == self._marked:
                self._outline(painter, row)
        painter.end()

    def resizeEvent(self, event: Any) -> None:
        """Draw the chart anew once the size has stopped changing."""
        self._resized.start(60)

    def mouseMoveEvent(self, event: Any) -> None:
        """Show the values under the pointer as a tool tip, and a hand if they can be clicked."""
        row = self._row_at(event.pos())
        clickable = row is not None and row.key is not None
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor
        )
        self.setToolTip(tip(self.chart.table.reading(row)) if self.chart and row else "")
        QToolTip.showText(self.mapToGlobal(event.pos()), self.toolTip(), self)

    def mouseReleaseEvent(self, event: Any) -> None:
        """Emit `picked` for the row that was clicked."""
        row = self._row_at(event.pos())
        if event.button() == Qt.MouseButton.LeftButton and row is not None and row.key is not None:
            self.picked.emit(row.key)

    def _outline(self, painter: QPainter, row: Row) -> None:
        axes = self._axes
        at = self.place(row)
        if row.x is None or row.y is None:
            ends = (self._on_screen(0, y).y() for y in axes.box.intervaly)
            painter.drawLine(*(QPointF(at.x(), y) for y in ends))
        elif axes.is_image:
            corners = (Row((), row.x + half, row.y + half) for half in (-0.5, 0.5))
            painter.drawRect(QRectF(*map(self.place, corners)))
        else:
            painter.drawEllipse(at, 7, 7)

    def _redraw(self) -> None:
        if self.chart is not None:
            self._draw(self.chart)

    def _draw(self, chart: Chart) -> None:
        """Render a chart, with the garbage collector paused.

        A figure that outlives collections soon forces a full one, which freezes QGIS.
        """
        collecting = gc.isenabled()
        gc.disable()
        try:
            self._axes, self._picture = _rendered(
                self.figure_of(chart, SCREEN_DPI * self.devicePixelRatioF())
            )
        finally:
            if collecting:
                gc.enable()
        self.update()

    def figure_of(self, chart: Chart, dpi: float = SCREEN_DPI) -> Figure:
        """Return a chart as a matplotlib figure of the widget's size."""
        size = (max(self.width(), 300), max(self.height(), self.minimumHeight()))
        inches = ((size[0] + 0.01) / SCREEN_DPI, (size[1] + 0.01) / SCREEN_DPI)
        figure = Figure(figsize=inches, dpi=dpi, constrained_layout=True)
        FigureCanvasAgg(figure)
        chart.draw(figure.add_subplot())
        return figure

    def _on_screen(self, x: Any, y: Any) -> QPointF:
        width = self._picture.width()
        height = self._picture.height()
        return QPointF(x / width * self.width(), (1 - y / height) * self.height())

    def _row_at(self, position: Any) -> Row | None:
        """Return the row of the chart's table that is under a position of the widget, or None."""
        if self.chart is None or not self.chart.table.rows:
            return None
        rows = self.chart.table.rows
        axes = self._axes
        scale = np.array(
            [self._picture.width() / self.width(), self._picture.height() / self.height()]
        )
        pointer = scale * (position.x(), self.height() - position.y())
        if not axes.box.padded(4).contains(*pointer):
            return None
        points = np.array([(row.x, row.y) for row in rows], float)
        # A row without x or y is a whole line, which is nearest at the pointer's own x or y.
        free = np.isnan(points)
        points = np.where(free, axes.transform.inverted().transform(pointer), points)
        offsets = (axes.transform.transform(points) - pointer) / scale
        distances = np.hypot(offsets[:, 0], offsets[:, 1])
        nearest = int(distances.argmin())
        fills_plot = free.any() or axes.is_image
        return rows[nearest] if fills_plot or distances[nearest] <= REACH else None


def _rendered(figure: Any) -> tuple[_Axes, QImage]:
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())
    axes = figure.axes[0]
    height, width = pixels.shape[:2]
    picture = QImage(pixels.tobytes(), width, height, QImage.Format.Format_RGBA8888).copy()
    return _Axes(axes.transData.frozen(), axes.bbox.frozen(), bool(axes.images)), picture
