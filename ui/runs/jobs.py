"""Work in the background. Results reach the main thread unless their job was dropped."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProject,
    QgsTask,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.errors import CancelledError, InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.runs import errors_as_messages

#: Is called with the message of a job that has failed.
Failed = Callable[[str], None]


def algorithm(name: str) -> Any:
    """Return the plugin's Processing algorithm of this name, or None if this release lacks it."""
    return QgsApplication.processingRegistry().algorithmById(f"geoholdout:{name}")


class Feedback(QgsProcessingFeedback):
    """Passes an algorithm's messages on as signals, and collects its `errors`."""

    noted = pyqtSignal(str)
    status = pyqtSignal(str, str)

    def __init__(self) -> None:
        super().__init__(False)
        self.errors: list[str] = []

    def pushInfo(self, text: str) -> None:
        """Emit a message as `noted`."""
        self.noted.emit(text)

    def show_status(self, topic: str, text: str) -> None:
        """Emit the latest text on a topic, such as the verdict so far, as `status`."""
        self.status.emit(topic, text)

    def reportError(self, text: str, fatalError: bool = False) -> None:
        """Keep an error's text, to be shown if the run fails."""
        self.errors.append(text)


class Jobs(QObject):
    """Runs work as QGIS tasks.

    Each job has a `purpose`, which is any name. A new job drops the one before it with the same
    purpose.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: dict[str, Any] = {}
        #: Every task that has not ended, and what to do then. That also keeps its context alive.
        self._endings: dict[Any, Callable[[], None]] = {}

    def compute(
        self,
        purpose: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], None],
        failed: Failed,
        stored: bool = False,
    ) -> None:
        """Call `work` in the background, and give its result to `done` or its error to `failed`.

        `stored` says that it reads a record from a file, which may be damaged.
        """
        results = []

        def run(task: Any) -> None:
            with errors_as_messages(stored), _progress_of(task) as progress:
                results.append(work(progress))

        def end() -> None:
            if isinstance(task.exception, (InputError, CancelledError, OSError)):
                failed(str(task.exception))
            elif task.exception is not None:
                raise task.exception
            elif results:
                done(results[0])

        task = QgsTask.fromFunction("GeoHoldout", run, flags=QgsTask.Flag.CanCancel)
        self._start(purpose, task, end)

    def process(
        self,
        purpose: str,
        name: str,
        parameters: dict[str, Any],
        done: Callable[[dict[str, Any]], None],
        failed: Failed,
    ) -> Feedback:
        """Start an algorithm, and return its feedback.

        `done` gets the layers that it added to the project, by output.
        """
        context = QgsProcessingContext()
        feedback = Feedback()
        context.setProject(QgsProject.instance())

        def end() -> None:
            if task.status() == QgsTask.TaskStatus.Complete:
                done(_load_layers(context))
            else:
                failed(tr("Cancelled.") if feedback.isCanceled() else "\n".join(feedback.errors))

        task = QgsProcessingAlgRunnerTask(algorithm(name), parameters, context, feedback)
        self._start(purpose, task, end)
        return feedback

    def cancel(self, purpose: str) -> None:
        """Stop a job, which then fails."""
        if purpose in self._wanted:
            self._wanted[purpose].cancel()

    def drop(self, *purposes: str) -> None:
        """Stop these jobs, and hear no more of them."""
        for purpose in purposes:
            if purpose in self._wanted:
                self._wanted.pop(purpose).cancel()

    def drop_all(self) -> None:
        """Stop all jobs, and call none of their callbacks."""
        self.drop(*self._wanted)

    def shut_down(self) -> None:
        """Drop all jobs, and wait until their tasks have ended."""
        self.drop_all()
        for task in list(self._endings):
            task.waitForFinished(0)

    def _start(self, purpose: str, task: Any, end: Callable[[], None]) -> None:
        self.drop(purpose)
        self._wanted[purpose] = task
        self._endings[task] = end
        task.taskCompleted.connect(self._ended)
        task.taskTerminated.connect(self._ended)
        QgsApplication.taskManager().addTask(task)

    def _ended(self) -> None:
        task = self.sender()
        end = self._endings.pop(task, None)
        for purpose, wanted in list(self._wanted.items()):
            if wanted is task and end is not None:
                del self._wanted[purpose]
                end()


@contextmanager
def _progress_of(task: Any) -> Iterator[Progress]:
    """Give a task's progress. It falls silent at the end, since an open raster may outlive that."""
    running = [task]

    def advance(share: float) -> None:
        for each in running:
            each.setProgress(100 * share)

    try:
        yield Progress(advance, is_cancelled=lambda: any(each.isCanceled() for each in running))
    finally:
        running.clear()


def _load_layers(context: QgsProcessingContext) -> dict[str, Any]:
    """Add a run's output layers to the project, vectors on top, and return them by output."""
    loaded = {}
    for source, details in context.layersToLoadOnCompletion().items():
        layer = QgsProcessingUtils.mapLayerFromString(source, context)
        layer.setName(details.name)
        if details.postProcessor():
            details.postProcessor().postProcessLayer(layer, context, QgsProcessingFeedback())
        loaded[details.outputName] = context.temporaryLayerStore().takeMapLayer(layer)
    rasters_first = sorted(loaded.values(), key=lambda layer: isinstance(layer, QgsVectorLayer))
    for layer in rasters_first:
        QgsProject.instance().addMapLayer(layer, False)
        QgsProject.instance().layerTreeRoot().insertLayer(0, layer)
    return loaded
