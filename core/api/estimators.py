"""`evaluate`: any scikit-learn estimator under random, size-matched and spatial folds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..dependencies import require_scikit_learn
from ..errors import InputError
from ..evaluation.evaluation import COMPARED, evaluation_of, plan_protocols, plan_unrepeated
from ..evaluation.runners import on_joblib
from ..evaluation.sample_table import SampleTable
from ..evaluation.store import PredictionStore
from ..evaluation.summary import Summary
from ..progress import Note
from ..reporting.schema import API_RESULT, encode
from ..splits.account import SplitSummary, summarise_plan
from ..statistics.metrics import choose_metric
from .inputs import Inputs, labelled_rows
from .models import model_of, on_rows, task_of
from .places import warning_progress
from .settings import default_settings
from .sources import is_described
from .splitters import GridKFold, SpatialKFold
from .tuning import CallersRows, tuning_for
from .vocabulary import WITH_ESTIMATOR, WITH_SPLITTER, python_words


@dataclass(frozen=True)
class Result:
    """The scores that `evaluate` returns. Figures by class are in the order of `classes`."""

    #: `numpy.unique(y)`, or None for numbers.
    classes: Array | None
    split: SplitSummary
    notes: list[Note]
    #: The first repeat's spatial predictions in the caller's order, masked where untested.
    predictions: np.ma.MaskedArray
    random: Summary
    #: Random folds with the training and test sizes of the spatial ones.
    matched: Summary
    spatial: Summary
    #: Whole sites held out, where the samples lie at a few that are far apart.
    sites: Summary | None
    #: How much better `matched` scores than `spatial`.
    gap: float

    @property
    def record(self) -> dict[str, Any]:
        """All of the result as JSON data."""
        return encode(self, API_RESULT)


@python_words(WITH_SPLITTER, WITH_ESTIMATOR)
def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    cv: SpatialKFold | None = None,
    *,
    field: str | None = None,
    groups: Any = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    **split: Any,
) -> Result:
    """Score an estimator under random, size-matched random and `cv`'s spatial folds.

    :param estimator: Cloned for every fit, so a pipeline's scaling stays inside the fold. Where it
        has no `random_state`, it gets one from `cv`'s seed.
    :param X: A row, or a patch, for each of `cv`'s places. Without `cv`, an image or tiles.
    :param y: A class or a number for each. Or the image's labels, as `diagnose` takes them.
    :param cv: One of this package's k-fold splitters. An image's rows are those of `read_samples`.
    :param field: The column that holds the labels of points or polygons.
    :param groups: What stays in one block, such as each sample's field.
    :param params: Passed on to the estimator's `fit`, as in `cross_val_score`.
    :param n_jobs: Fits at once, on the caller's joblib backend. By default one per core.
    :param split: Without `cv`, the options of the `GridKFold` that is used.

    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from geoholdout.core.api import GridKFold
    >>> xy = np.random.default_rng(0).uniform(0, 1000, (600, 2))
    >>> cv = GridKFold(xy, block_size=200, buffer=50)
    >>> evaluate(KNeighborsRegressor(1), xy, np.sin(xy / 60).prod(axis=1), cv).gap > 0.3
    True
    """
    require_scikit_learn()
    progress = warning_progress()
    task = task_of(estimator)
    learner = model_of(estimator)
    if cv is None:
        images = Inputs(X, y, field=field, groups=groups).opened(progress)
        X, y, places, groups = labelled_rows(images, task, False, progress)
        cv = GridKFold(places, **split)
    elif split or field or is_described(X):
        raise InputError(
            "With cv, X and y are rows, and the splitter has the options. For an image, leave cv "
            "out, or take its rows and places from read_samples."
        )
    if groups is None and params:
        groups = params.get("groups")
    with default_settings():
        samples, plan, scene = cv.plan(cv.rows_of(X, y), X, y, groups, task, progress)
    account = summarise_plan(samples, plan, progress)
    given = CallersRows.of(y, groups, task)
    tuning = tuning_for(estimator, samples, plan.config, scene, given, progress)
    learner = replace(on_rows(learner, samples, X, given, params), tuning=tuning)
    classes = learner.classes
    store = PredictionStore(SampleTable.of(samples), plan.config.seed, on_joblib(n_jobs), progress)
    planned = {**plan_protocols(samples, plan, learner), **plan_unrepeated(samples, plan, learner)}
    evaluation = evaluation_of(
        samples.labels,
        learner,
        choose_metric(samples.labels),
        store.predict(planned),
        len(store.jobs),
        progress,
    )
    if tuning:
        tuning.note_exceptions(progress)
    values = np.full(len(given.y), np.nan)
    values[samples.row] = evaluation.predictions["spatial"].values[0]
    named = values if classes is None else classes[np.nan_to_num(values).astype(np.int64)]
    predictions = np.ma.masked_array(named, np.isnan(values))
    scores = {name: getattr(evaluation, name) for name in (*COMPARED, "sites", "gap")}
    return Result(classes, account, progress.notes, predictions, **scores)
