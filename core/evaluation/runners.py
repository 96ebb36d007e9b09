"""Running many fits on threads, while the caller stays free to report progress and to cancel."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, Union

from ..errors import CancelledError
from ..progress import Progress

Result = TypeVar("Result")
#: A job gets a function that raises once the run has been stopped.
Job = Callable[[Callable[[], None]], Result]

#: Seconds that a stopped run waits for fits that cannot be interrupted, before leaving them.
PATIENCE = 2.0

_lock = threading.Lock()
_runs: list[Any] = []


@dataclass(frozen=True)
class CallersBackend:
    """Whatever joblib backend the caller has chosen, and threads if none."""

    n_jobs: int | None = None


#: A number of threads, or None for one per core.
Workers = Union[int, None, CallersBackend]


def run_jobs(jobs: Sequence[Job[Result]], threads: Workers, progress: Progress) -> list[Result]:
    """The jobs' results, in the jobs' order."""
    from joblib import Parallel, delayed
    from threadpoolctl import ThreadpoolController

    libraries = ThreadpoolController()
    if isinstance(threads, CallersBackend):
        with _one_blas_thread(libraries):
            return Parallel(threads.n_jobs or -1, prefer="threads")(map(delayed(_run_alone), jobs))
    stop = threading.Event()
    finished: list[None] = []
    outcome: Future[list[Result]] = Future()

    def check_cancel() -> None:
        if stop.is_set():
            raise CancelledError

    def run(job: Job[Result]) -> Result | None:
        try:
            check_cancel()
            with libraries.select(user_api="openmp").limit(limits=1):
                return job(check_cancel)
        except CancelledError:
            return None
        finally:
            finished.append(None)

    def run_all() -> None:
        try:
            pool = Parallel(threads or -1, backend="threading", batch_size=1)
            outcome.set_result(pool(delayed(run)(job) for job in jobs))
        except Exception as error:  # Raised again on the caller's thread.
            outcome.set_exception(error)

    with _one_blas_thread(libraries):
        threading.Thread(target=run_all, daemon=True).start()
        try:
            while not wait([outcome], timeout=0.1).done:
                progress.update(len(finished) / len(jobs))
        finally:
            stop.set()
            wait([outcome], timeout=PATIENCE)
    return outcome.result()


def _run_alone(job: Job[Result]) -> Result:
    """In what may be another process, with its own thread pools."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return job(lambda: None)


@contextmanager
def _one_blas_thread(libraries: Any) -> Iterator[None]:
    """Sums then never depend on the machine's cores.

    The limit holds for the whole process, so the last of several runs puts back the first one's.
    """
    with _lock:
        _runs.append(libraries.select(user_api="blas").limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _runs.pop().restore_original_limits()
