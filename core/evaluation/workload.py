"""Bounds on the work: how many samples, trees and repeats a validation gets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..autocorrelation.point_lags import thin_in_clusters
from ..errors import InputError
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from ..samples.samples import Samples
from ..splits.config import SplitConfig
from .model_kinds import FORESTS, Kind
from .models import Model

MAX_SAMPLES = 60_000
#: The drawn samples lie in about this many patches.
PATCHES = 200
#: A support vector machine's time grows with the square of the samples, or faster.
SVM_SLOW, SVM_TOO_SLOW = 12_000, 30_000
#: From this many samples on, forests are smaller, and what barely varies has fewer repeats.
MANY_SAMPLES = 5000
#: The trees of a forest whose score is reported, and of one that is only compared with its like.
TREES, QUICK_TREES = 40, 8


def with_fewer_trees(model: Model, samples: Samples) -> Model:
    """Unless the user has set their number."""
    applies = model.kind in FORESTS and "n_estimators" not in model.parameters
    few = replace(model, trees=TREES, quick_trees=QUICK_TREES)
    return few if applies and len(samples) >= MANY_SAMPLES else model


def random_repeats(samples: Samples, config: SplitConfig) -> int:
    if len(samples) < MANY_SAMPLES:
        return config.most_repeats
    return 1 if config.repeats is None else 2


def within_sample_limit(
    samples: Samples, models: Sequence[Model], most: int | None, progress: Progress
) -> Samples:
    """At most about `most` samples. Whole patches are drawn, since neighbours are what leaks."""
    count = min(len(samples), most or MAX_SAMPLES)
    if count > SVM_SLOW and any(model.kind == Kind.SVM for model in models):
        text = tr(
            "A support vector machine is slow on {samples}: this may take hours. Choose another "
            "MODEL, or set MAX_SAMPLES: to {few:,} for a quick answer, or higher to wait.",
            samples=counted(count, "sample"),
            few=SVM_SLOW,
        )
        if most is None and count > SVM_TOO_SLOW:
            raise InputError(text)
        progress.warn(text)
    if count == len(samples):
        return samples
    kept = thin_in_clusters(samples.sites, count, max(count // PATCHES, 8))
    labels = samples.labels
    if labels.classes is not None:
        missed = np.setdiff1d(labels.values, labels.values[kept])
        spare = [np.flatnonzero(labels.values == code)[: count // PATCHES + 1] for code in missed]
        kept = np.sort(np.concatenate([kept, *spare]))
    progress.warn(
        tr(
            "To bound the time, every protocol and model uses the same {kept:,} of the {samples}, "
            "drawn in whole patches. For more, raise MAX_SAMPLES.",
            kept=len(kept),
            samples=counted(len(samples), "sample"),
        )
    )
    return replace(samples.take(kept), labels=labels.take(kept).compact(), drawn_from=samples.sites)
