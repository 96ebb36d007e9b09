"""The control for the mix of labels, which can pass for leakage.

Labels come in patches, so the classes that a spatial fold tests are scarce in its training samples.
That lowers a score with nothing to memorise. For numbers, runs of like values stand in for classes.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..evaluation.fit_plan import Repeats
from ..evaluation.store import Predictions
from ..samples.labels.values import Labels
from ..splits.config import SplitConfig, Stream
from ..splits.split import Fold

#: Numbers swap places within runs of this share of them.
SHUFFLE_RUN = 0.02
#: A run holds at least this many samples.
SHORTEST_RUN = 10


def same_mix_folds(labels: Labels, repeats: Repeats, config: SplitConfig) -> Repeats:
    """Return the same folds, after samples of one label have swapped places at random.

    Every fold keeps its counts per class, but test samples get their neighbours back.
    """
    strata = labels.values
    swapped = []
    if labels.classes is None:
        ranks = np.argsort(np.argsort(labels.values, kind="stable"))
        strata = ranks // max(int(SHUFFLE_RUN * len(ranks)), SHORTEST_RUN)
    for repeat, folds in enumerate(repeats):
        stand_in = np.empty(len(strata), int)
        generator = config.generator(Stream.SAME_MIX, repeat)
        shuffled_within_strata = np.lexsort((generator.random(len(strata)), strata))
        stand_in[np.argsort(strata, kind="stable")] = shuffled_within_strata
        swapped.append(
            [Fold(f.number, stand_in[f.test], np.sort(stand_in[f.train])) for f in folds]
        )
    return swapped


def by_place(labels: Labels, same_mix: Predictions, spatial: Predictions) -> Array:
    """Return the control's (repeats, samples) predictions, moved to the spatial folds' tests.

    Each spatial test sample gets its own label plus the error of the sample that took its place.
    """
    values = np.full(spatial.values.shape, np.nan)
    errors = same_mix.values - labels.values
    for row, error, swapped, folds in zip(values, errors, same_mix.folds, spatial.folds):
        for stand_ins, fold in zip(swapped, folds):
            row[fold.test] = labels.values[fold.test] + error[stand_ins.test]
    return values
