"""The base class of the plugin's algorithms: what QGIS asks of each, and the course of a run."""

from __future__ import annotations

import gc
import os
import platform
import sys
import traceback
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProcessingAlgorithm, QgsProcessingException
from qgis.PyQt.QtCore import QCoreApplication, QThread

from ..core.dependencies import require_scikit_learn
from ..core.errors import CancelledError, InputError, MissingLibraryError, unexpected
from ..core.evaluation.runners import any_job_is_running, one_blas_thread
from ..core.progress import Note, Progress
from ..core.reporting.results import WORDS, results_of
from ..core.reporting.runs import Run
from . import compat, run_events
from .arguments import Arguments, layer_list, read_arguments, stacked
from .conclusion import conclusion_of, show_conclusion
from .groups import group_titles
from .icon import icon
from .outputs import Outputs
from .parameters.form import Form
from .parameters.samples import add_keep_fill
from .parameters.split import clusters
from .snapshots import detached, fill_snapshots


class Algorithm(QgsProcessingAlgorithm):
    """A Processing algorithm whose subclass gives `about`, `define` and `execute`.

    The name of the subclass's module is its id. It refuses bad input by raising `InputError`.
    """

    #: The id of its group in the toolbox: a key of `group_titles`.
    GROUP = ""
    #: Words for the toolbox's search, joined by commas.
    TAGS = ""
    #: Whether it gets the parameter KEEP_FILL.
    READS_RASTERS = True

    def about(self) -> tuple[str, str]:
        """Return the algorithm's title and its help, translated."""
        raise NotImplementedError

    def define(self, form: Form) -> None:
        """Add the algorithm's parameters and outputs to the form."""
        raise NotImplementedError

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Do the work. This may run on a worker thread, so it must not touch the project."""
        raise NotImplementedError

    def read(self, parameters: dict[str, Any], context: Any) -> Arguments:
        """Return the parameters' values as plain Python. This runs on the main thread."""
        return read_arguments(self, parameters, context)

    def name(self) -> str:
        """Return the id without the provider's prefix, such as 'diagnose'."""
        return self.__module__.rpartition(".")[2]

    def displayName(self) -> str:
        """Return the title in the toolbox."""
        return self.about()[0]

    def shortHelpString(self) -> str:
        """Return the help beside the dialog."""
        return self.about()[1]

    def helpUrl(self) -> str:
        """Return the address of this algorithm's section in the local help page."""
        page = Path(__file__).resolve().parents[1] / "resources" / "help.html"
        return f"{page.as_uri()}#{self.name()}"

    def groupId(self) -> str:
        """Return the id of its group in the toolbox."""
        return self.GROUP

    def group(self) -> str:
        """Return the translated title of its group."""
        return group_titles()[self.GROUP]

    def tags(self) -> list[str]:
        """Return further words by which the toolbox's search finds it."""
        return self.TAGS.split(",")

    def icon(self) -> Any:
        """Return the plugin's icon."""
        return icon()

    def createInstance(self) -> Algorithm:
        """Return a new instance, as QGIS needs one for each run."""
        return type(self)()

    def initAlgorithm(self, config: Any = None) -> None:
        """Declare the parameters and outputs, and the results that come from the record."""
        form = Form(self)
        self.define(form)
        if self.READS_RASTERS:
            add_keep_fill(form)
        for name, (title, _) in results_of(self.name()).items():
            add_result = form.words if name in WORDS else form.figures
            add_result(**{name: title})

    def checkParameterValues(self, parameters: dict[str, Any], context: Any) -> tuple[bool, str]:
        """Return whether the values are valid, and if not, why.

        QGIS would only say that a value is incorrect.
        """
        if super().checkParameterValues(parameters, context)[0]:
            return True, ""
        try:
            read_arguments(self, parameters, context)  # This also loads subdatasets.
        except InputError as error:
            return False, str(error)
        definitions = self.parameterDefinitions()
        multilayers = [item.name() for item in definitions if item.type() == "multilayer"]
        lists = {name: layer_list(parameters.get(name)) or None for name in multilayers}
        return super().checkParameterValues({**parameters, **lists}, context)

    def prepareAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> bool:
        """Read the layers' settings and make the first imports, on the main thread."""
        self._refusal = ""
        self._arguments = {}
        self._listener = run_events.listener()
        try:
            self._arguments = self.read(parameters, context)
            if not compat.in_shell():
                self._arguments = detached(self._arguments)
            if platform.system() == "Windows":  # Elsewhere the worker may, and nothing freezes.
                _import_models(self._arguments)
        except (InputError, MissingLibraryError) as error:
            self._refusal = str(error)  # Raised here, QGIS would hide it behind "execution failed".
        _collect_garbage()
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: Any, feedback: Any
    ) -> dict[str, Any]:
        """Run the algorithm and return its results by name, or raise with a plain message."""
        try:
            return self._deliver(parameters, context, feedback)
        except (InputError, MissingLibraryError, CancelledError) as error:
            why = str(error)
        except MemoryError as error:
            why = unexpected(error)
        except Exception as error:
            why = unexpected(error)
            feedback.pushDebugInfo(traceback.format_exc())
        finally:
            _collect_garbage()
        if compat.in_shell():
            _exit_if_fits_go_on(why)
        # Only an exception makes qgis_process exit with status 1. QGIS never frees it, so it is
        # raised out here, where it has no tie to the run's samples, models and open files.
        raise QgsProcessingException(why)

    def _deliver(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        """Execute, put the output files in place, tell the dock, and return the results."""
        arguments = self._arguments
        self._arguments = {}  # Their open files end with the run.
        if self._refusal:
            raise InputError(self._refusal)
        _import_models(arguments)
        blas = one_blas_thread() if _needs_models(arguments) else nullcontext()
        with run_events.running(feedback), blas:
            progress = replace(_progress(feedback), threads=arguments.get("THREADS"))
            progress.update(0)
            fill_snapshots(arguments)
            outputs = Outputs(self, arguments, parameters, context)
            with outputs.delivering():
                self.execute(stacked(arguments), outputs, progress.part(0, 0.98))
                conclusion = conclusion_of(outputs.record)
                run = _run(outputs, progress.part(0.99, 0.99)) if self._listener else None
            if self._listener and run:
                self._listener(run)
        feedback.setProgress(100)
        show_conclusion(conclusion, feedback)
        return outputs.results


def _needs_models(arguments: Arguments) -> bool:
    """Return whether the run needs scikit-learn. All that fit a model have MAX_SAMPLES."""
    return "MAX_SAMPLES" in arguments or "MODEL_FILE" in arguments or clusters(arguments)


def _import_models(arguments: Arguments) -> None:
    if _needs_models(arguments):
        require_scikit_learn()


def _exit_if_fits_go_on(why: str) -> None:
    """End qgis_process at once, with status 1, if a stopped run has left fits running.

    Its usual way out shuts OpenBLAS down, and a fit that then calls it crashes the process.
    """
    if any_job_is_running():
        sys.stderr.write(f"{why}\n")
        sys.stderr.flush()
        os._exit(1)


def _collect_garbage() -> None:
    """Collect garbage on the desktop's main thread, before a worker can.

    A layer that is destroyed on a worker may crash QGIS. Libraries leave cycles that hold the whole
    stack, and so the caller's context with its layers.
    """
    on_main_thread = QThread.currentThread() == QCoreApplication.instance().thread()
    if on_main_thread and QgsApplication.platform() == "desktop":
        gc.collect()


def _run(outputs: Outputs, progress: Progress) -> Run | None:
    """Return what the dock is to show, if the algorithm makes a record."""
    if not outputs.record:
        return None
    map_data = outputs.map_data(progress.quiet()) if outputs.map_data else None
    run = Run.of(outputs.record, map_data, stored=False)
    progress.update(1)
    return run


def _progress(feedback: Any) -> Progress:
    """Return a `Progress` that reports to QGIS's feedback, and is cancelled by it."""
    bar_moved = False

    def log(note: Note) -> None:
        nonlocal bar_moved
        if bar_moved:  # End the bar's line, or its "90." and a note's "1%" would read as 90.1%.
            feedback.setProgressText("")
            bar_moved = False
        push = feedback.pushWarning if note.warning else feedback.pushInfo
        push(note.text)

    def advance(share: float) -> None:
        nonlocal bar_moved
        feedback.setProgress(max(100 * share, feedback.progress()))
        if compat.in_shell():  # qgis_process looks for Ctrl-C only when the figure changes.
            bar_moved = True
            QCoreApplication.processEvents()

    # The dock shows a status apart from the log.
    status = getattr(feedback, "show_status", lambda topic, text: log(Note(text)))
    return Progress(advance, log, feedback.isCanceled, status)
