"""Bounds on the work: how many samples, trees and repeats a validation gets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..autocorrelation.point_lags import thin_in_clusters
from ..phrases import counted
from ..progress import Progress
from ..samples.labels.values import Labels
from ..samples.samples import Samples
from ..splits.config import SplitConfig
from ..splits.split import Fold
from ..statistics.metrics import pooled_score
from .learner import Learner
from .model_kinds import FORESTS, Kind

#: By default, models use at most so many samples, which keeps a diagnosis to a few minutes.
MAX_SAMPLES = 60_000
#: The drawn samples lie in about this many patches.
PATCHES = 200
#: A support vector machine's time grows with the square of the samples, or faster.
SVM_SAMPLES = 5000
#: From so many samples on, what barely varies has fewer repeats.
MANY_SAMPLES = 5000
#: From so many samples on, forests grow in stages, since the chance errors of small ones cancel.
STAGED_SAMPLES = 8000
#: The trees of a forest that is only compared with its like, of a usual one, and of a full one.
FOREST_SIZES = (8, 40, 100)
#: The position of the usual size among those.
USUAL_STAGE = 1
#: A forest grows to its full size if the usual one scores this much above the smallest. The last
#: stage gains about a sixth of what the one before it did, or more where that is large.
MOST_GAIN = 0.045
#: A control needs no more folds than give this many tests.
ENOUGH_TESTS = 20_000


def in_stages(model: Learner, samples: Samples) -> Learner:
    """Return a forest of many samples as one that grows in stages, unless its size is set."""
    applies = model.kind in FORESTS and "n_estimators" not in model.parameters
    if applies and len(samples) >= STAGED_SAMPLES:
        return model.changed(sizes=FOREST_SIZES)
    return model


def needs_more_trees(labels: Labels, pairs: Sequence[tuple[Array, Array]]) -> bool:
    """Return whether forests should grow to their full size.

    Each pair has a cross-validation's predictions by the smallest forests and by the usual ones.
    """

    def score(predictions: Array) -> float:
        return pooled_score(labels.take(np.arange(predictions.shape[1])), predictions)

    gains = [np.diff([score(quick), score(usual)]) for quick, usual in pairs]
    return bool(np.median(gains) > MOST_GAIN)


def enough_folds(folds: list[Fold], config: SplitConfig) -> list[Fold]:
    """Return the first folds that give about `ENOUGH_TESTS` tests, or all if repeats are set."""
    tests = np.cumsum([len(fold.test) for fold in folds])
    return folds if config.repeats else folds[: np.count_nonzero(tests < 0.95 * ENOUGH_TESTS) + 1]


def random_repeats(samples: Samples, config: SplitConfig) -> int:
    """Return how often to repeat the random folds, whose score barely varies on many samples."""
    if len(samples) < MANY_SAMPLES:
        return config.most_repeats
    return 1 if config.repeats is None else 2


def within_sample_limit(
    samples: Samples, models: Sequence[Learner], most: int | None, progress: Progress
) -> Samples:
    """Return the samples, thinned to about `most` or else to the models' default limit.

    Whole patches are drawn, since neighbours are what leaks. Every class keeps some samples.
    """
    has_svm = any(model.kind == Kind.SVM for model in models)
    count = min(len(samples), most or (SVM_SAMPLES if has_svm else MAX_SAMPLES))
    if has_svm and count > SVM_SAMPLES:
        progress.warn(
            "A support vector machine is slow on {samples}: this may take hours. For a quick "
            "answer, unset MAX_SAMPLES or choose another MODEL.",
            samples=counted(count, "sample"),
        )
    if count == len(samples):
        return samples
    kept = thin_in_clusters(samples.sites, count, max(count // PATCHES, 8))
    labels = samples.labels
    if labels.classes is not None:
        missed = np.setdiff1d(labels.values, labels.values[kept])
        spare = [np.flatnonzero(labels.values == code)[: count // PATCHES + 1] for code in missed]
        kept = np.sort(np.concatenate([kept, *spare]))
    progress.warn(
        "To bound the time, every protocol and model uses the same {kept:,} of the {samples}, "
        "drawn in whole patches. For more, raise MAX_SAMPLES.",
        kept=len(kept),
        samples=counted(len(samples), "sample"),
    )
    return replace(samples.take(kept), labels=labels.take(kept).compact(), drawn_from=samples.sites)
