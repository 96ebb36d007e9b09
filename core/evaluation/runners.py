"""Ways to run fit jobs: on threads that can be cancelled, or on the caller's joblib backend."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from multiprocessing.pool import ThreadPool
from time import monotonic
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
    from joblib import cpu_count
    from threadpoolctl import ThreadpoolController

    libraries, weights = ThreadpoolController(), np.array(costs or [1] * len(jobs))
    stop = threading.Event()

    def check_cancel() -> None:
        if stop.is_set():
            raise CancelledError

    def run(job: Job[Result]) -> Result:
        check_cancel()
        with libraries.select(user_api="openmp").limit(limits=1):
            return job(check_cancel)

    with _one_blas_thread(libraries), ThreadPool(threads or cpu_count()) as pool:
        pending = [pool.apply_async(run, (job,)) for job in jobs]
        try:
            for result in pending:
                while not result.ready():
                    progress.update(weights @ [each.ready() for each in pending] / weights.sum())
                    result.wait(0.1)
                result.get()
        finally:
            stop.set()
            deadline = monotonic() + PATIENCE
            for result in pending:
                result.wait(max(deadline - monotonic(), 0))
    return [result.get() for result in pending]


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
