"""The options that several functions share, checked and put into the core's terms."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..samples.labels.class_pairing import ClassNames
from ..samples.labels.task import Task
from ..samples.labels.values import name_key, spelling
from ..statistics.metrics import CHOICES


def read_task(task: str | None) -> Task:
    """Return the task of this name. Without one, the labels will tell."""
    known = {None: Task.AUTOMATIC, "classes": Task.CLASSES, "numbers": Task.NUMBERS}
    if task not in known:
        raise unknown_choice("task", task, ["classes", "numbers"])
    return known[task]


def check_metric(metric: str) -> None:
    """Refuse a metric that does not exist."""
    if metric not in CHOICES:
        raise unknown_choice("metric", metric, [*CHOICES[1:]])


def read_class_names(names: Mapping[Any, str] | None) -> ClassNames:
    """Return what the caller says that classes stand for."""
    pairs = (names or {}).items()
    return ClassNames({name_key(spelling(code)): spelling(name) for code, name in pairs})


def read_threads(n_jobs: int | None) -> int | None:
    """Return how many threads `n_jobs` stands for. None is one per core."""
    from joblib import effective_n_jobs

    return int(effective_n_jobs(n_jobs)) if n_jobs else None


def refuse_for_images(**given: Any) -> None:
    """Refuse arguments that only rows can have, where X is an image."""
    names = [name for name, value in given.items() if value is not None]
    if names:
        raise InputError(
            "Only rows can have {names}, and rows also need places.", names=", ".join(names)
        )


def unknown_choice(option: str, value: object, known: list[str]) -> InputError:
    """Return the refusal of a value that is none of an option's choices."""
    return InputError(
        "{option} is {value!r}. Choose one of: {known}.",
        option=option,
        value=value,
        known=", ".join(known),
    )
