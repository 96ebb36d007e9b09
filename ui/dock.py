"""The dock: the steps and their result, and below or beside them the plots."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QBoxLayout, QFrame, QScrollArea

from ..core.reporting.first_screen import Step
from .controls.widgets import column, holding
from .plots.panel import PlotPanel
from .runs.history import Entry, History
from .runs.jobs import Jobs
from .runs.results import Results
from .runs.runner import Runner
from .steps import IMPROVE, Steps

#: From this width of the dock, in pixels, the plots stand beside the steps.
WIDE = 820
#: The width of the steps' column then.
SIDE = 380


class Dock(QgsDockWidget):
    """The plugin's panel, which builds its parts and connects them."""

    def __init__(self, iface: Any) -> None:
        super().__init__("GeoHoldout")
        self.setObjectName("GeoHoldoutDock")
        self._jobs = Jobs(self)
        self._history = History(self)
        self._runner = Runner(self._jobs)
        results = Results(self._history, self._jobs, self._runner)
        self._steps = Steps(iface.mapCanvas(), self._jobs, self._runner, self._history, results)
        self._views = PlotPanel(iface, self._history, self._jobs, results.replay)
        self._side = holding(column(self._steps, self._runner, results, None))
        self._layout = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._layout.setContentsMargins(6, 6, 6, 6)
        self._layout.addWidget(self._side)
        self._layout.addWidget(self._views, 1)
        scroll = QScrollArea()
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidgetResizable(True)
        scroll.setMinimumWidth(360)
        scroll.setWidget(holding(self._layout))
        self.setWidget(scroll)
        results.chosen.connect(self._views.show_entry)
        self._history.reset.connect(self._forget_project)
        self._history.refused.connect(self._runner.notice.refuse)
        # Later, since following the advice may replace its own button.
        results.advised.connect(self._follow, Qt.ConnectionType.QueuedConnection)
        self._steps.turned.connect(self._turn)
        self.closed.connect(self._steps.pause)
        self.closed.connect(self._views.links.clear)
        self._history.load()

    def shut_down(self) -> None:
        """Stop all jobs, and disconnect from the project and the canvas."""
        self._history.shut_down()
        self._jobs.shut_down()
        self._views.links.shut_down()
        self._steps.shut_down()

    def resizeEvent(self, event: Any) -> None:
        """Put the plots beside the steps if the dock is wide, and else below them."""
        super().resizeEvent(event)
        if self.width() >= WIDE:
            self._layout.setDirection(QBoxLayout.Direction.LeftToRight)
            self._side.setFixedWidth(SIDE)
        else:
            self._layout.setDirection(QBoxLayout.Direction.TopToBottom)
            self._side.setMinimumWidth(0)
            self._side.setMaximumWidth(WIDE)

    def _forget_project(self) -> None:
        self._jobs.drop_all()
        self._runner.rest()
        self._steps.reset()

    def _follow(self, step: Step, entry: Entry) -> None:
        with self._runner.notice.refusals(entry.run.stored):
            self._steps.follow(step, entry)
        self.widget().verticalScrollBar().setValue(0)

    def _turn(self, step: int) -> None:
        """Show the plots only under Diagnose and Improve."""
        self._views.setHidden(step > IMPROVE)
        if step > IMPROVE:
            self._views.links.clear()
