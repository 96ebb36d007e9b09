"""A check that each training job of a folder was predicted by its own model, and not all by one.

Models of different training sets disagree somewhere, unless the classes are so far apart that any
model finds them. Two plain models (nearest neighbour and nearest class mean), fitted to the same
jobs, show which is the case.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Array, group_means
from ...errors import InputError
from ...phrases import listed
from .job_files import JobFiles, Training

#: Agreement is suspect where each plain model departs from it at so many rows,
LEAST_ROWS = 20
#: and at this share of them.
LEAST_SHARE = 0.02
#: The plain models are fitted to at most so many samples, and compared at so many rows.
MOST_ROWS = 2000


def check_own_models(
    files: JobFiles, trainings: list[Training], answers: Mapping[bytes, Array]
) -> None:
    """Refuse jobs whose `answers` agree wherever they overlap, although their data should not."""
    done = [job for job in trainings if job.fold.training_key in answers]
    by_number = {job.number: answers[job.fold.training_key] for job in done}
    groups = [done]
    for job in done:  # Those that have the very same answers, each group once.
        identical = [
            other
            for other in done
            if by_number[other.number].tobytes() == by_number[job.number].tobytes()
        ]
        if identical[0] is job and len(identical) < len(done):
            groups.append(identical)
    for group in groups:
        if len(group) < 2:
            continue
        group_answers = np.array([by_number[job.number] for job in group])
        if _is_one_model(files, group, group_answers):
            raise InputError(
                "The jobs {numbers} have the same predictions wherever they overlap, as if one "
                "finished map had been saved for all. Train a new model on each job's own labels. "
                "If you did, save its prediction of the whole image.",
                numbers=listed((job.number for job in group), 6),
            )


def _is_one_model(files: JobFiles, group: list[Training], answers: Array) -> bool:
    """Return whether some jobs agree at all shared rows, although plain models do not.

    `answers` is (jobs, rows), with NaN where a job gave none.
    """
    is_answered = ~np.isnan(answers)
    shared = np.flatnonzero(is_answered.sum(axis=0) > 1)
    if len(shared) < LEAST_ROWS or _differ(answers[:, shared]).any():
        return False
    rows = _thinned(shared)
    plain = np.array([_plain_answers(files, job, rows) for job in group])
    plain = np.where(is_answered[:, None, rows], plain, np.nan)
    differing = min(
        _differ(np.vstack([plain[:, model], answers[:, rows]])).sum()
        for model in range(plain.shape[1])
    )
    return bool(differing >= max(LEAST_ROWS, LEAST_SHARE * len(rows)))


def _differ(answers: Array) -> Array:
    """Return, for each column of (jobs, rows), whether any two answers differ."""
    return np.nanmin(answers, axis=0) != np.nanmax(answers, axis=0)


def _thinned(rows: Array) -> Array:
    """Return at most `MOST_ROWS` of the rows, at even steps."""
    return rows[:: len(rows) // MOST_ROWS + 1]


def _plain_answers(files: JobFiles, training: Training, rows: Array) -> Array:
    """Return (models, rows): the nearest sample's label, and for classes the nearest mean's."""
    table = files.table
    train = _thinned(training.fold.train)
    spread = table.features[train].std(axis=0)
    scale = np.where(spread > 0, spread, np.inf)
    train_features = table.features[train] / scale
    row_features = table.features[rows] / scale
    labels = table.labels.values[train]
    answers = [labels[cdist(row_features, train_features).argmin(axis=1)]]
    if files.classes:
        classes, index = np.unique(labels, return_inverse=True)
        answers.append(
            classes[cdist(row_features, group_means(train_features, index)).argmin(axis=1)]
        )
    return np.array(answers, float)
