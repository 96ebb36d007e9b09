"""Out-of-fold predictions: fitting every fold of every repeat of several protocols at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..progress import Progress
from ..samples.samples import Samples
from ..splits.split import Fold
from .models import Model
from .pool import run_jobs

#: The folds of each repeat of one protocol.
Repeats = Sequence[Sequence[Fold]]


@dataclass(frozen=True)
class Predictions:
    """`values` has a row per repeat and a column per sample, and NaN where there was no test."""

    folds: Repeats
    values: Array


def predict_folds(
    samples: Samples,
    trials: Sequence[tuple[Model, Repeats]],
    seed: int,
    threads: int | None,
    progress: Progress,
) -> list[Predictions]:
    """Test each model on its folds. All fits share one pool of threads."""
    results = [
        Predictions(repeats, np.full((len(repeats), len(samples)), np.nan)) for _, repeats in trials
    ]
    places = [
        (model, result.values[repeat], fold, (seed + repeat) % 2**32)
        for (model, repeats), result in zip(trials, results)
        for repeat, folds in enumerate(repeats)
        for fold in folds
    ]
    jobs = [partial(_fit_and_predict, samples, m, fold, state) for m, _, fold, state in places]
    for (_, row, fold, _), predicted in zip(places, run_jobs(jobs, threads, progress)):
        row[fold.test] = predicted
    return results


def _fit_and_predict(
    samples: Samples, model: Model, fold: Fold, seed: int, check_cancel: Callable[[], None]
) -> Array:
    labels = samples.labels.take(fold.train)
    if np.ptp(labels.values) == 0:
        return np.full(len(fold.test), labels.values[0])
    try:
        predict = model.fit(samples.features[fold.train], labels, seed, check_cancel)
        return predict(samples.features[fold.test])
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The model '{model.name}' cannot be fitted to the {len(fold.train):,} training "
            f"samples of fold {fold.number}: {str(error).rstrip('.')}. Check MODEL_PARAMETERS, "
            "narrow the BUFFER, or choose another MODEL."
        ) from error
