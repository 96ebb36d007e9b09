"""Ways to run fit jobs: on threads that can be cancelled, or on the caller's joblib backend."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..errors import CancelledError
from ..progress import Progress
from .fit_plan import Fit, FitJob, SampleTable

Result = TypeVar("Result")
#: A job gets a function that raises once the run has been stopped.
Job = Callable[[Callable[[], None]], Result]
#: Gives the jobs' results, in their order.
Runner = Callable[[SampleTable, Sequence[FitJob], Progress], list[Fit]]

#: Seconds that a stopped run waits for fits that cannot be interrupted, before leaving them.
PATIENCE = 2.0

_lock = threading.Lock()
_runs: list[Any] = []


def on_threads(threads: int | None) -> Runner:
    """None is one thread per core."""

    def run(table: SampleTable, jobs: Sequence[FitJob], progress: Progress) -> list[Fit]:
        calls = [partial(job.run, table) for job in jobs]
        return run_jobs(calls, threads, progress, [job.cost for job in jobs])

    return run


def on_joblib(n_jobs: int | None) -> Runner:
    """Whatever backend the caller has chosen, and threads if none."""
    from joblib import Parallel, delayed
    from threadpoolctl import ThreadpoolController

    def run(table: SampleTable, jobs: Sequence[FitJob], progress: Progress) -> list[Fit]:
        with _one_blas_thread(ThreadpoolController()):
            pool = Parallel(n_jobs or -1, prefer="threads")
            return pool(delayed(_run_alone)(partial(job.run, table)) for job in jobs)

    return run


def run_jobs(
    jobs: Sequence[Job[Result]],
    threads: int | None,
    progress: Progress,
    costs: Sequence[float] = (),
) -> list[Result]:
    """The results in the jobs' order. The caller stays free to report progress and to cancel."""
    from joblib import Parallel, delayed
    from threadpoolctl import ThreadpoolController

    libraries, weights = ThreadpoolController(), np.array(costs or [1] * len(jobs))
    stop = threading.Event()
    finished: list[float] = []
    outcome: Future[list[Result]] = Future()

    def check_cancel() -> None:
        if stop.is_set():
            raise CancelledError

    def run(job: Job[Result], weight: float) -> Result | None:
        try:
            check_cancel()
            with libraries.select(user_api="openmp").limit(limits=1):
                return job(check_cancel)
        except CancelledError:
            return None
        finally:
            finished.append(weight)

    def run_all() -> None:
        try:
            pool = Parallel(threads or -1, backend="threading", batch_size=1)
            outcome.set_result(pool(map(delayed(run), jobs, weights)))
        except Exception as error:  # Raised again on the caller's thread.
            outcome.set_exception(error)

    with _one_blas_thread(libraries):
        threading.Thread(target=run_all, daemon=True).start()
        try:
            while not wait([outcome], timeout=0.1).done:
                progress.update(min(sum(finished) / weights.sum(), 1))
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
