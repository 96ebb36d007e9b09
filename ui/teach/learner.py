"""The queue of background work on the model that is being taught, one job at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...core.progress import Progress
from ...core.workflows.steps.quick_rounds import QuickTeacher
from ..maps.map_folder import MapFolder
from ..runs.jobs import Failed, Jobs
from .inputs import teacher_maker

Work = Callable[[QuickTeacher, Progress], Any]


class Learner:
    """Holds one map's `QuickTeacher`, which has the image open and serves one thread at a time.

    Work waits here and not in a thread, since QGIS draws the canvas on the same few threads.
    """

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._folder: MapFolder | None = None
        self._teacher: QuickTeacher | None = None
        self._is_working = False
        #: By purpose: the work that waits, and who is to hear of it.
        self._waiting: dict[str, tuple[Work, Callable[[Any], None], Failed]] = {}

    def prepare(self, folder: MapFolder) -> None:
        """Begin to read a map's model and image, unless that has been done."""
        if folder == self._folder:
            return
        self.forget()
        make = teacher_maker(folder)
        self._folder = folder
        self._start(make, self._keep, self._give_up)

    def ask(
        self,
        folder: MapFolder,
        purpose: str,
        work: Work,
        done: Callable[[Any], None],
        failed: Failed,
    ) -> None:
        """Have some work done with a map's teacher. It replaces any that waits for that purpose."""
        self.prepare(folder)
        self._waiting[purpose] = (work, done, failed)
        self._start_next()

    def keep_only(self, folder: MapFolder | None) -> None:
        """Drop the work that waits, and the teacher too unless it is of this map."""
        self._waiting.clear()
        if folder != self._folder:
            self.forget()

    def forget(self) -> None:
        """Stop all work, and let go of the model and its image."""
        self._jobs.drop("teach")
        self._folder = None
        self._teacher = None
        self._is_working = False
        self._waiting.clear()

    def _keep(self, teacher: QuickTeacher) -> None:
        self._teacher = teacher

    def _give_up(self, why: str) -> None:
        waiting = list(self._waiting.values())
        self.forget()
        for _, _, failed in waiting:
            failed(why)

    def _start_next(self) -> None:
        teacher = self._teacher
        if self._is_working or teacher is None or not self._waiting:
            return
        work, done, failed = self._waiting.pop(next(iter(self._waiting)))
        self._start(lambda progress: work(teacher, progress), done, failed)

    def _start(
        self, work: Callable[[Progress], Any], done: Callable[[Any], None], failed: Failed
    ) -> None:
        def end(callback: Callable[[Any], None], outcome: Any) -> None:
            self._is_working = False
            callback(outcome)
            self._start_next()

        self._is_working = True
        self._jobs.compute(
            "teach", work, lambda result: end(done, result), lambda why: end(failed, why)
        )
