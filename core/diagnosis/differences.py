"""How much better one model scores than another on the same folds, with an interval.

Two equally good models differ by the blocks that happened to be tested, and by the luck of their
training. Resampling blocks shows only the first: a fit that went badly costs all blocks of its fold
at once. So the variance between refits is added, after Nadeau and Bengio (2003).
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.stats import t as student

from ..arrays import Array
from ..evaluation.store import Predictions
from ..splits.split import Fold
from ..statistics.resampling import Estimate, Resampler

#: Repeats share most of their training samples, so this share of their variance never averages out.
SHARED_NOISE = 0.25
#: With fewer repeats, the folds show the variance between refits better than the repeats do.
LEAST_REPEATS = 3


def paired_difference(
    first: Predictions, second: Predictions, resampler: Resampler, comparisons: int = 1
) -> Estimate:
    """Return how much better the first predictions score, where both have any.

    The intervals of so many `comparisons` hold all at once in 95 % of cases (Bonferroni).
    """
    is_tested = ~np.isnan(first.values + second.values)
    repeats = np.flatnonzero(is_tested.any(axis=1)).tolist()
    first_values = np.where(is_tested, first.values, np.nan)[repeats]
    second_values = np.where(is_tested, second.values, np.nan)[repeats]
    by_blocks = resampler.difference(first_values, second_values)
    block_variance = by_blocks.standard_error**2
    if not np.isfinite(block_variance):
        return by_blocks
    folds = [
        [fold for fold in first.folds[repeat] if is_tested[repeat, fold.test].any()]
        for repeat in repeats
    ]
    training_variance, freedom = _training_variance(
        first_values, second_values, folds, block_variance, resampler
    )
    variance = block_variance + training_variance
    if variance == 0:
        return by_blocks
    # Welch and Satterthwaite's degrees of freedom, for a sum of two estimated variances.
    shares = np.array([block_variance, training_variance]) / variance
    freedom = 1 / (shares**2 / [max(resampler.blocks - 1, 1), freedom]).sum()
    error = float(np.sqrt(variance))
    margin = float(student.ppf(1 - 0.025 / comparisons, freedom)) * error
    return Estimate(by_blocks.value, by_blocks.value - margin, by_blocks.value + margin, error)


def shows_training_noise(predictions: Predictions) -> bool:
    """Tell whether there are several fits, from which the luck of training can be measured."""
    return len(predictions.every_fold) > 1


def _training_variance(
    first_values: Array,
    second_values: Array,
    folds: Sequence[list[Fold]],
    block_variance: float,
    resampler: Resampler,
) -> tuple[float, float]:
    """Return the variance that training adds to the difference, and its degrees of freedom."""

    def difference(repeat: int, left_out: Array | slice = slice(0)) -> float:
        pair = np.array([first_values[repeat], second_values[repeat]])
        pair[:, left_out] = np.nan
        return resampler.pooled(pair[:1]) - resampler.pooled(pair[1:])

    repeats = len(folds)
    fold_count = min(map(len, folds))
    if repeats >= LEAST_REPEATS or (fold_count == 1 and repeats > 1):
        between = np.var([difference(repeat) for repeat in range(repeats)], ddof=1)
        return float(np.nan_to_num(between)) * (1 / repeats + SHARED_NOISE), repeats - 1
    if fold_count == 1:
        return 0.0, 1
    # A jackknife of whole folds holds the variance of the blocks too.
    jackknife = [
        [difference(at, fold.test) for fold in repeat_folds]
        for at, repeat_folds in enumerate(folds)
    ]
    fold_variance = np.mean(
        [np.var(differences) * (len(differences) - 1) for differences in jackknife]
    )
    return max(float(np.nan_to_num(fold_variance)) - block_variance, 0.0), fold_count - 1
