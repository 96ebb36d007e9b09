"""Ways to run fit jobs: on threads that can be cancelled, or on the caller's joblib backend."""

from __future__ import annotations

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from itertools import islice
from multiprocessing.pool import ThreadPool
from time import monotonic
from typing import Any, TypeVar

import numpy as np

from ..errors import CancelledError
from ..progress import Progress
from .learner import Fit, FitJob
from .sample_table import SampleTable

Result = TypeVar("Result")
#: A job gets a function that raises once the run has been stopped.
Job = Callable[[Callable[[], None]], Result]
#: Gives the jobs' results, in their order.
Runner = Callable[[SampleTable, Sequence[FitJob], Progress], list[Fit]]

#: Seconds that a stopped run waits for fits that cannot be interrupted, before leaving them.
PATIENCE = 2.0
#: Just below the most, 32 MiB, that glibc raises its threshold for fresh pages to: see mallopt(3).
REUSED_BYTES = 33_000_000

_lock = threading.Lock()
#: The limit that each current run has set on BLAS's threads.
_blas_limits: list[Any] = []
#: The thread pools that were last found, and how many modules were imported then.
_library_cache: dict[str, Any] = {}
#: The threads that are in a job.
_working: set[int] = set()


def thread_count(threads: int | None) -> int:
    """Return the number of threads to use: the given one, or else one for each core."""
    from joblib import cpu_count

    return int(threads or cpu_count())


def any_job_is_running() -> bool:
    """Return whether a job is under way, such as a fit that a stopped run had to leave."""
    return bool(_working)


def on_threads(threads: int | None) -> Runner:
    """Return a runner that uses so many threads, or one for each core if None."""

    def run(table: SampleTable, jobs: Sequence[FitJob], progress: Progress) -> list[Fit]:
        calls = [partial(job.run, table) for job in jobs]
        return run_jobs(calls, threads, progress, [job.cost for job in jobs])

    return run


def on_joblib(n_jobs: int | None) -> Runner:
    """Return a runner that uses the caller's joblib backend, or threads if none is chosen."""
    from joblib import Parallel, delayed

    def run(table: SampleTable, jobs: Sequence[FitJob], progress: Progress) -> list[Fit]:
        with one_blas_thread():
            pool = Parallel(n_jobs or -1, prefer="threads")
            return pool(delayed(_run_alone)(partial(job.run, table)) for job in jobs)

    return run


def run_jobs(
    jobs: Sequence[Job[Result]],
    threads: int | None,
    progress: Progress,
    costs: Sequence[float] = (),
) -> list[Result]:
    """Run jobs on threads, and return their results in the jobs' order.

    The calling thread stays free to report progress, weighted by the `costs`, and to cancel.
    """
    with _pool(threads) as submit:
        return _gather([*map(submit, jobs)], progress, costs)


def run_ahead(
    batches: Iterable[Sequence[Job[Result]]], count: int, threads: int | None, progress: Progress
) -> Iterator[list[Result]]:
    """Yield the results of each of `count` batches of jobs, in order.

    While the caller uses one batch's results, further batches are made and run.
    """
    with _pool(threads) as submit:
        ahead = thread_count(threads)
        started = ([*map(submit, batch)] for batch in batches)
        waiting: deque[list[Any]] = deque()
        for done in range(count):
            while sum(map(len, islice(waiting, 1, None))) < ahead:
                if (batch := next(started, None)) is None:
                    break
                waiting.append(batch)
            yield _gather(waiting.popleft(), progress.part(done / count, (done + 1) / count))


@contextmanager
def _pool(threads: int | None) -> Iterator[Callable[[Job[Any]], Any]]:
    """Yield a function that starts a job. Those that are left at the end are stopped."""
    stop = threading.Event()
    pending: list[Any] = []
    openmp = _libraries().select(user_api="openmp")
    _reuse_freed_memory()

    def check_cancel() -> None:
        if stop.is_set():
            raise CancelledError

    def run(job: Job[Result]) -> Result:
        check_cancel()
        _working.add(threading.get_ident())
        try:
            with openmp.limit(limits=1):
                return job(check_cancel)
        finally:
            _working.discard(threading.get_ident())

    def submit(job: Job[Any]) -> Any:
        pending[:] = [
            *(each for each in pending if not each.ready()),
            pool.apply_async(copy_context().run, (run, job)),  # With the caller's wording.
        ]
        return pending[-1]

    with one_blas_thread(), ThreadPool(thread_count(threads)) as pool:
        try:
            yield submit
        finally:
            stop.set()
            deadline = monotonic() + PATIENCE
            for result in pending:
                result.wait(max(deadline - monotonic(), 0))


def _reuse_freed_memory() -> None:
    """Make Linux's allocator keep the memory that one job frees, for the next job.

    It keeps twice the largest block that was ever freed, and so this frees a large one. Otherwise
    every job gets fresh pages from the system, which takes a sixth of a map's time.
    """
    np.empty(REUSED_BYTES, np.uint8)


def _gather(pending: list[Any], progress: Progress, costs: Sequence[float] = ()) -> list[Any]:
    """Wait for started jobs while reporting progress, and return their results."""
    weights = np.array(costs or [1] * len(pending))
    for result in pending:
        while not result.ready():
            progress.update(weights @ [each.ready() for each in pending] / weights.sum())
            result.wait(0.1)
        result.get()
    return [result.get() for result in pending]


def _run_alone(job: Job[Result]) -> Result:
    """Run a job on one thread, in what may be another process with its own thread pools."""
    with _libraries(look_again=False).limit(limits=1):
        return job(lambda: None)


def _libraries(look_again: bool = True) -> Any:
    """The thread pools of the loaded libraries.

    Looking for them can deadlock with a thread that computes. So a job takes those that were found
    before it, and a run looks again only if more has been imported.
    """
    from threadpoolctl import ThreadpoolController

    with _lock:
        if not _library_cache or (look_again and _library_cache["modules"] != len(sys.modules)):
            _library_cache.update(libraries=ThreadpoolController(), modules=len(sys.modules))
        return _library_cache["libraries"]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to the thread that calls it, so that sums never depend on the machine's cores.

    Its own threads would also spin while they wait, on the cores that the jobs need. The limit
    holds for the whole process, so the last of several runs puts back the first one's.
    """
    libraries = _libraries()
    with _lock:
        _blas_limits.append(libraries.select(user_api="blas").limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _blas_limits.pop().restore_original_limits()
