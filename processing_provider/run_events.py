"""Telling the desktop about finished runs, wherever they were started, and stopping them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # This module must load where numpy does not.
    from ..core.reporting.runs import Run

#: It is called on the run's own thread.
Listener = Callable[["Run"], None]

_listener: Listener | None = None
_running: list[Any] = []
_changed = threading.Condition()


def listen(listener: Listener | None) -> None:
    """Send the runs that start from now on to `listener`. Those under way keep theirs."""
    global _listener
    _listener = listener


def listener() -> Listener | None:
    """Return the function that is told of finished runs, if there is one."""
    return _listener


@contextmanager
def running(feedback: Any) -> Iterator[None]:
    """Count a run as under way during the block, so that `stop_runs` can cancel it."""
    with _changed:
        _running.append(feedback)
    try:
        yield
    finally:
        with _changed:
            _running.remove(feedback)
            _changed.notify_all()


def stop_runs() -> None:
    """Cancel every run and wait for its end. A run must not outlive its provider."""
    with _changed:
        for feedback in _running:
            feedback.cancel()
        _changed.wait_for(lambda: not _running)
