"""Out-of-fold predictions: fitting every fold of every repeat of several protocols at once."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from ..arrays import Array
from ..progress import Progress
from ..samples.samples import Samples
from ..splits.split import Fold
from .runners import Workers, run_jobs

#: The folds of each repeat of one protocol.
Repeats = Sequence[Sequence[Fold]]


class Learner(Protocol):
    """A built-in model, or a caller's estimator."""

    @property
    def name(self) -> str: ...

    def predict_fold(
        self, samples: Samples, fold: Fold, seed: int, check_cancel: Callable[[], None]
    ) -> Array:
        """Train on the fold's training samples, and predict its test samples."""


@dataclass(frozen=True)
class Predictions:
    """`values` has a row per repeat and a column per sample, and NaN where there was no test."""

    folds: Repeats
    values: Array


def predict_folds(
    samples: Samples,
    trials: Sequence[tuple[Learner, Repeats]],
    seed: int,
    threads: Workers,
    progress: Progress,
) -> list[Predictions]:
    """Test each model on its folds. All fits share one pool of threads, and none runs twice."""
    results = [
        Predictions(repeats, np.full((len(repeats), len(samples.features)), np.nan))
        for _, repeats in trials
    ]
    places = [
        (model, result.values[repeat], fold, (seed + repeat) % 2**32)
        for (model, repeats), result in zip(trials, results)
        for repeat, folds in enumerate(repeats)
        for fold in folds
    ]
    keys = [(id(m), state, _digest(fold)) for m, _, fold, state in places]
    jobs = {
        key: partial(_fit_and_predict, samples, m, fold, state)
        for key, (m, _, fold, state) in zip(keys, places)
    }
    predicted = dict(zip(jobs, run_jobs(list(jobs.values()), threads, progress)))
    for key, (_, row, fold, _) in zip(keys, places):
        row[fold.test] = predicted[key]
    return results


def _digest(fold: Fold) -> bytes:
    return hashlib.sha256(fold.test.tobytes() + b"|" + fold.train.tobytes()).digest()


def _fit_and_predict(
    samples: Samples, model: Learner, fold: Fold, seed: int, check_cancel: Callable[[], None]
) -> Array:
    trained = samples.labels.values[fold.train]
    if np.ptp(trained) == 0:
        return np.full(len(fold.test), trained[0])
    return model.predict_fold(samples, fold, seed, check_cancel)
