"""Controls for the mix of labels, which can pass for leakage or for shift.

Labels come in patches, so the classes that a spatial fold tests are scarce in its training samples,
and a target region has other class shares than the labelled one. Both lower a score with nothing
to memorise and no change in the spectra. For numbers, quantile bins stand in for the classes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..evaluation.predictions import Learner, Predictions, Repeats, predict_folds
from ..progress import Progress
from ..samples.labels import Labels
from ..samples.samples import Samples
from ..splits.config import Stream
from ..splits.plan import Plan
from ..splits.split import Fold
from .resampling import Estimate, Resampler

#: Numbers swap places within runs of this share of them, and are compared in this many bins.
SHUFFLE_RUN = 0.02
VALUE_BINS = 12
#: The rarest numbers at each end have too few likes in training to be compared with. Once more
#: than a third of the target lies beyond them, that is no longer chance, and it counts as shift.
TAIL, NEW_VALUES = 0.02, 1 / 3
#: A target with fewer blocks than this cannot show its own variation.
FEW_TARGET_BLOCKS = 8


@dataclass(frozen=True)
class SameMix:
    """The spatial folds again, after samples of one label have swapped places at random.

    Every fold keeps its counts per class, but test samples get their neighbours back.
    """

    folds: Repeats
    #: Per repeat, the sample that has taken each one's place.
    stand_ins: Array

    def filed_twice(self, labels: Labels, predicted: Array) -> tuple[Array, Array]:
        """The same errors under each sample itself, and under the one whose place it took."""
        errors = np.take_along_axis(predicted - labels.values, self.stand_ins, axis=1)
        return predicted, errors + labels.values


def same_mix_folds(samples: Samples, plan: Plan) -> SameMix:
    labels = samples.labels
    strata = labels.values
    if labels.classes is None:
        ranks = np.argsort(np.argsort(labels.values, kind="stable"))
        strata = ranks // max(int(SHUFFLE_RUN * len(ranks)), 10)
    stand_ins = np.empty((len(plan.splits), len(samples)), int)
    for repeat, row in enumerate(stand_ins):
        luck = plan.protocol.generator(Stream.SAME_MIX, repeat).random(len(samples))
        row[np.argsort(strata, kind="stable")] = np.lexsort((luck, strata))
    folds = [swap_places(plan.folds(repeat), row) for repeat, row in enumerate(stand_ins)]
    return SameMix(folds, stand_ins)


def swap_places(folds: Sequence[Fold], stand_ins: Array) -> list[Fold]:
    return [Fold(fold.number, stand_ins[fold.test], stand_ins[fold.train]) for fold in folds]


def same_mix_shift(
    both: Samples,
    spatial: Predictions,
    independent: list[Array],
    resamplers: tuple[Resampler, Resampler],
    model: Learner,
    seed: int,
    threads: int | None,
    progress: Progress,
) -> Estimate | None:
    """How much worse the spatial folds' own models do on the target, class for class.

    `both` holds the training samples, then the target's. `independent` has, for each spatial fold,
    the target samples beyond the buffer of its training samples. A model's say in a class follows
    its share of that class's spatial tests, so both sides meet the same models equally often.
    """
    count, labels = spatial.values.shape[1], both.labels
    strata = _strata(labels, count)
    size = int(strata.max()) + 1
    folds = [(repeat, fold) for repeat, each in enumerate(spatial.folds) for fold in each]
    trials = [
        [replace(fold, test=count + far)] for (_, fold), far in zip(folds, independent) if len(far)
    ]
    if not trials:
        return None
    found = iter(predict_folds(both, [(model, trials)], seed, threads, progress)[0].values)

    here = _loss(labels.take(np.arange(count)), spatial.values)
    there, say = np.zeros((2, len(strata) - count))
    for (repeat, fold), far in zip(folds, independent):
        trained = np.bincount(strata[fold.train], minlength=size) > 0
        here[repeat, fold.test[~trained[strata[fold.test]]]] = np.nan
        weight = (np.bincount(strata[fold.test], minlength=size) * trained)[strata[count + far]]
        if len(far):
            there[far] += weight * _loss(labels, next(found))[count + far]
            say[far] += weight
    there = there / np.where(say > 0, say, np.nan)
    there[~np.isin(strata[count:], strata[:count])] = 1  # A new class is always wrong.
    if labels.classes is None:
        low, high = np.quantile(labels.values[:count], [TAIL, 1 - TAIL])
        beyond = (labels.values < low) | (labels.values > high)
        if beyond[count:].mean() <= NEW_VALUES:
            here[:, beyond[:count]], there[beyond[count:]] = np.nan, np.nan
    if np.isnan(there).all():
        return None

    usual, usual_draws = (
        np.full(size, np.nanmean(here)),
        np.zeros((size, 1)) + resamplers[0].means(here),
    )
    for stratum in np.unique(strata[:count][~np.isnan(here).all(axis=0)]):
        own = np.where(strata[:count] == stratum, here, np.nan)
        usual[stratum] = np.nanmean(own)
        usual_draws[stratum] = np.nan_to_num(resamplers[0].means(own), nan=float(usual[stratum]))
    shares = np.bincount(strata[count:], ~np.isnan(there), size)
    extra = (there - usual[strata[count:]])[None]
    scale = 1 if labels.classes else labels.values[count:].var()
    return combine(
        resamplers[0].estimate(0, shares @ usual_draws / shares.sum() / scale),
        resamplers[1].estimate(
            float(np.nanmean(extra) / scale), resamplers[1].means(extra) / scale
        ),
        resamplers,
    )


def combine(here: Estimate, there: Estimate, resamplers: tuple[Resampler, Resampler]) -> Estimate:
    """The sum of a figure of the labelled area and an independent one of the target."""
    blocks, target_blocks = (resampler.blocks for resampler in resamplers)
    error, freedom = there.error, min(blocks, target_blocks)
    if target_blocks < FEW_TARGET_BLOCKS:  # Its blocks are taken to vary as the labelled ones do.
        error, freedom = np.fmax(error, here.error * np.sqrt(blocks / target_blocks)), blocks
    return Estimate.around(here.value + there.value, float(np.hypot(here.error, error)), freedom)


def _strata(labels: Labels, count: int) -> Array:
    """Classes, or quantile bins of the first `count` numbers, each of which holds some of them."""
    if labels.classes is not None:
        return labels.values
    ordered = np.sort(labels.values[:count])
    edges = np.unique(ordered[np.arange(VALUE_BINS) * count // VALUE_BINS])
    return np.searchsorted(edges[1:], labels.values, side="right")


def _loss(labels: Labels, predicted: Array) -> Array:
    error = predicted - labels.values
    return np.abs(np.sign(error)) if labels.classes else error**2
