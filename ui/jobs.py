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

from ..core.errors import CancelledError, InputError
from ..core.language import tr
from ..core.progress import Progress
from ..core.reporting.runs import distrusting

Failed = Callable[[str], None]


def algorithm(name: str) -> Any:
    """None for a name that this release lacks."""
    return QgsApplication.processingRegistry().algorithmById(f"geoholdout:{name}")


class Feedback(QgsProcessingFeedback):
    noted = pyqtSignal(str)
    status = pyqtSignal(str, str)

    def __init__(self) -> None:
        super().__init__(False)
        self.errors: list[str] = []

    def pushInfo(self, text: str) -> None:
        self.noted.emit(text)

    def show_status(self, topic: str, text: str) -> None:
        self.status.emit(topic, text)

    def reportError(self, text: str, fatalError: bool = False) -> None:
        self.errors.append(text)


class Jobs(QObject):
    """Each job has a purpose. A new one drops the one before it with the same purpose."""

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
        """Call a function of the core, which may read a `stored` record."""
        results = []

        def run(task: Any) -> None:
            with distrusting(stored), _progress_of(task) as progress:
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
        """Run an algorithm. `done` gets the layers that it added to the project, by output."""
        context, feedback = QgsProcessingContext(), Feedback()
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
        self.drop(*self._wanted)

    def shut_down(self) -> None:
        self.drop_all()
        for task in list(self._endings):
            task.waitForFinished(0)

    def _start(self, purpose: str, task: Any, end: Callable[[], None]) -> None:
        self.drop(purpose)
        self._wanted[purpose], self._endings[task] = task, end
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
