"""Baselines that predict without looking at the image: by location alone, or by a constant."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array
from ..evaluation.fit_plan import Repeats
from ..samples.labels.values import Labels
from ..samples.samples import Samples
from ..statistics.metrics import Metric


def location_only(samples: Samples, repeats: Repeats) -> Array:
    """Return (repeats, samples) predictions: the label of each test's nearest training sample.

    Samples that a repeat does not test are NaN.
    """
    predicted = np.full((len(repeats), len(samples)), np.nan)
    space = samples.sites.space
    for row, folds in zip(predicted, repeats):
        for fold in folds:
            nearest = cKDTree(space[fold.train]).query(space[fold.test])[1]
            row[fold.test] = samples.labels.values[fold.train[nearest]]
    return predicted


def no_skill(labels: Labels, metric: Metric, like: Array) -> Array:
    """Return the best constant answer wherever the predictions `like` have a value, and else NaN.

    That is the commonest class, or for numbers the mean, or the median if the metric is MAE.
    """
    values = labels.values
    if labels.classes is not None:
        class_size = np.bincount(values)[values]
        best = values[class_size.argmax()]  # Of tied classes, the first to appear.
    elif metric.key == "mae":
        best = np.median(values)
    else:
        best = values.mean()
    return np.where(np.isnan(like), np.nan, best)
