"""The rounds of teaching: when the model learns the new labels, and draws the next points."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...core.errors import InputError
from ...core.progress import Progress
from ...core.reporting.record import Record
from ...core.workflows.steps.quick_rounds import QuickRound, QuickTeacher
from .inputs import label_sources
from .learner import Learner
from .lesson import Lesson


class Rounds:
    """Fits the map of a `record` to a lesson's labels, and adds the next points to the lesson.

    It calls `changed` whenever a round has ended. A round never starts while another is under way.
    """

    def __init__(
        self, lesson: Lesson, record: Record, learner: Learner, changed: Callable[[], None]
    ) -> None:
        self._lesson = lesson
        self._record = record
        self._learner = learner
        self._changed: Callable[[], None] | None = changed
        stored = lesson.folder.settings().get("required", record["inputs"].get("REQUIRED_SCORE"))
        self.required = float(stored) if isinstance(stored, (int, float)) else None
        self.latest: QuickRound | None = None
        self.is_learning = False
        #: Why the last round failed, if it did.
        self.failure = ""
        #: Whether the model is to learn without waiting for the end of the round.
        self._is_outdated = True

    def require(self, score: float | None) -> None:
        """Set the score at which labelling may stop."""
        self._lesson.folder.store(required=score)
        self.required = score
        self.learn_now()

    def learn_now(self) -> None:
        """Learn from the labels as they are, as after a polygon. The points to come stay."""
        self._is_outdated = True
        self.learn_if_due()

    def learn_if_due(self) -> None:
        """Learn and draw the next points, if a round is complete."""
        lesson = self._lesson
        draws_points = lesson.until_next_round == 0
        if self.is_learning or lesson.unnamed or not (draws_points or self._is_outdated):
            return
        self._is_outdated = False
        self.failure = ""
        if not (lesson.has_labels or self._record.get("teaching")):
            self.latest = None
            return
        try:
            self._start(draws_points)
        except InputError as error:
            self.failure = str(error)

    def stop(self) -> None:
        """Hear no more of the round that is under way."""
        self._changed = None

    def _start(self, draws_points: bool) -> None:
        sources = label_sources(self._lesson, self._record)
        required = self.required
        tried = self._lesson.tried
        seed = None  # Without a seed, no points are drawn.
        if draws_points:
            seed = (self._record["inputs"].get("SEED") or 0) + tried

        def teach(teacher: QuickTeacher, progress: Progress) -> QuickRound:
            return teacher.teach(sources, required, seed, progress)

        done = partial(self._take, tried)
        self._learner.ask(self._lesson.map_folder, "round", teach, done, self._fail)
        self.is_learning = True

    def _take(self, tried: int, taught: QuickRound) -> None:
        if self._changed is None:
            return
        self.latest = taught
        try:
            if taught.points:
                self._lesson.add_batch(taught.points, tried)
        except InputError as error:
            self._fail(str(error))
            return
        self.is_learning = False
        self.learn_if_due()
        self._changed()

    def _fail(self, why: str) -> None:
        if self._changed is None:
            return
        self.is_learning = False
        self.failure = why
        if self._is_outdated:  # The user may have mended the cause meanwhile.
            self.learn_if_due()
        self._changed()
