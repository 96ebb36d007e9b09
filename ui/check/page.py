"""The third step: measuring a map at its check points, or at those of a validation plan."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ...core.language import tr
from ...core.reporting.first_screen import Headline
from ...core.reporting.view_model import Card
from ...core.workflows.steps.running_score import statement_so_far
from ..controls.notice import Notice
from ..controls.widgets import Text, button, column, row
from ..maps.current_map import CurrentMap
from ..maps.judgement_folder import JudgementFolder
from ..runs.jobs import Jobs
from . import unfinished
from .check_list import CheckList, open_check
from .hidden_maps import HiddenMaps
from .point_panel import Labelling

#: With fewer labels, their number is the likely reason for having no score.
FEW_LABELS = 10
#: With so many points left, there is still time to read a large image for teaching.
FEW_LEFT = 25


class Checking(QWidget):
    """The Check page: it takes labels at the current map's points, and shows the score.

    `root` returns the folder under which maps are saved.
    """

    finished = pyqtSignal()
    wants_teaching = pyqtSignal()
    wants_better_map = pyqtSignal()
    #: So few points are left that the user may soon want to teach, and find none to go on with.
    nears_end = pyqtSignal()

    def __init__(
        self, canvas: Any, jobs: Jobs, current: CurrentMap, root: Callable[[], Path]
    ) -> None:
        super().__init__()
        self._jobs = jobs
        self._current = current
        self._root = root
        self._notice = Notice("check_notice")
        self._labelling = Labelling(canvas)
        self._score = Text(scale=1.3, bold=True)
        self._score.setObjectName("running_score")
        self._comparison = Text()
        self._comparison.setObjectName("comparison")
        self._brackets = Text(scale=0.9)
        self._counts = Text(scale=0.9)
        self._counts.setObjectName("counts")
        self._caveats = Text(scale=0.9)
        self._caveats.setObjectName("caveats")
        self._next = button(tr("Deliver"), "to_deliver", self.finished.emit, QPushButton)
        self._teach = button(tr("Teach"), "teach", self.wants_teaching.emit, QPushButton)
        self._teach.setToolTip(tr("Let the map learn from these labels, and from further ones."))
        self._better = button(
            tr("Make a better map"), "better_map", self.wants_better_map.emit, QPushButton
        )
        self._better.setToolTip(tr("Your labels here then compare the two, and can teach it."))
        self._list: CheckList | None = None
        self._hidden = HiddenMaps()
        self.setLayout(
            column(
                self._notice,
                self._labelling,
                self._score,
                self._comparison,
                self._brackets,
                self._counts,
                self._caveats,
                row(self._better, self._teach, self._next),
            )
        )
        self._labelling.changed.connect(self._note_label)
        QgsProject.instance().layersWillBeRemoved.connect(self._leave_if_removed)

    @property
    def is_labelling(self) -> bool:
        """Whether the keys now enter labels."""
        return self._list is not None

    def enter(self) -> None:
        """Go to the current map's first open point."""
        self.leave()
        for text in (self._notice, self._score, self._comparison, self._brackets, self._caveats):
            text.say("")
        bundle = self._current.bundle
        is_judged = bundle and not bundle.folder and JudgementFolder.about(bundle.map)
        self._better.setVisible(bool(is_judged))
        if bundle is None:
            self._notice.tell(tr("Choose a map, or make one under Improve."))
        if bundle is None or bundle.points is None:  # Without points, a plan is on offer instead.
            self._measure()
            return
        with self._notice.refusals():
            self._list = open_check(bundle, self._root())
            unfinished.remember(self._list.bundle, replace=False)
            self.hide_predictions()
            self._labelling.begin(self._list)
        self._measure()

    def leave(self) -> None:
        """Stop labelling, and show again what was hidden for it."""
        self._jobs.drop("score")
        self._labelling.end()
        self._list = None
        self._hidden.restore()

    def hide_predictions(self) -> None:
        """Hide the map, its points and the dock's other maps, which would sway the labels."""
        if self._list is not None:
            self._hidden.hide(self._list.bundle)

    def shut_down(self) -> None:
        """Stop following the project."""
        self.leave()
        QgsProject.instance().layersWillBeRemoved.disconnect(self._leave_if_removed)

    def _leave_if_removed(self, removed: list[Any]) -> None:
        ids = {layer if isinstance(layer, str) else layer.id() for layer in removed}
        if self._list is not None and ids & {self._list.map.id(), self._list.points.id()}:
            self.leave()
            self._measure()

    def _note_label(self) -> None:
        if self._list is not None:
            unfinished.remember(self._list.bundle, replace=True)
            if len(self._list) - self._list.position <= FEW_LEFT:
                self.nears_end.emit()
        self._measure()

    def _measure(self) -> None:
        """Estimate the score from the labels so far in the background, and show it."""
        points = self._list
        self._next.setVisible(points is not None)
        self._teach.setVisible(points is not None and points.bundle.folder is not None)
        if points is None:
            self._score.say("")
            self._comparison.say("")
            self._brackets.say("")
            self._counts.say("")
            self._caveats.say("")
            return
        request = points.request
        counts = points.counts
        basis = tr(
            "Points planned: {planned:,}, labelled: {labelled:,}, skipped: {skipped:,}.", **counts
        )
        self._counts.say(basis)
        self._next.setEnabled(counts["labelled"] > 0)

        def show(view: Headline) -> None:
            self._score.say(_score_line(view.cards[0]))
            is_compared = points.bundle.other is not None
            self._comparison.say(
                f"{view.title}\n{_score_line(view.cards[-1])}" if is_compared else ""
            )
            self._brackets.say(tr("In brackets is the 95 % confidence interval."))
            self._counts.say(view.basis)  # It also counts the points that were deleted.
            self._caveats.say("\n".join(view.facts))

        def wait(why: str) -> None:
            self._comparison.say("")
            self._brackets.say("")
            if counts["labelled"] < FEW_LABELS and points.position < len(points):
                self._score.say(tr("No score yet: label a few more points."))
                self._caveats.say("")
            else:
                self._score.say(tr("No score yet."))
                self._caveats.say(why)

        self._jobs.compute(
            "score", lambda progress: statement_so_far(request, progress), show, wait
        )


def _score_line(card: Card) -> str:
    return tr("{title}: {value} ({interval})", **vars(card))
