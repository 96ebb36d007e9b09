"""The dock: inputs and verdict, and below or beside them the plots."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtWidgets import QBoxLayout, QFrame, QScrollArea

from .history import History
from .jobs import Jobs
from .launcher import Launcher
from .results import Results
from .views import Views
from .widgets import column, holding

#: From this width, the plots stand beside a column that is `SIDE` wide.
WIDE, SIDE = 820, 380


class Dock(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("GeoHoldout")
        self.setObjectName("GeoHoldoutDock")
        self._jobs, self._history = Jobs(self), History(self)
        self._launcher = Launcher(self._jobs)
        results = Results(self._history, self._jobs, self._launcher)
        self._views = Views(iface, self._history, self._jobs, results.replay)
        self._side = holding(column(self._launcher, results, None))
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
        self._history.refused.connect(self._launcher.notice.refuse)
        self.closed.connect(self._views.links.clear)
        self._history.load()

    def shut_down(self) -> None:
        self._history.shut_down()
        self._jobs.shut_down()
        self._views.links.shut_down()

    def resizeEvent(self, event: Any) -> None:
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
        self._launcher.rest()
