"""Splits the drop from the random score to the spatial or target score into its causes.

The causes add up to the drop exactly. `predictions` are by the name of their cross-validation, as
diagnosis.py explains. The "label mix" is the share of each class among a fold's samples.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
from scipy.special import ndtri

from ..arrays import Array
from ..evaluation.store import Predictions
from ..samples.labels.values import Labels
from ..splits.account import unseen_share
from ..statistics.metrics import class_scores, sample_scores, totals
from ..statistics.resampling import DRAWS, Estimate, Resampler
from .controls import by_place
from .transfer import Transfer

#: A part that was not measured: 0, without an interval.
NONE = Estimate(0.0, np.nan, np.nan, np.nan)
#: A class with less than this share of the labels, and than an equal share, is rare.
RARE = 0.15


@dataclass(frozen=True)
class DropParts:
    """The causes of the drop in score. A positive part is a loss.

    All but the two net figures add up to the drop. The net figures are all that a verdict needs.
    """

    #: What is left of `leakage` at an equal mix of labels.
    net_leakage: Estimate
    #: What is left of `shift` at an equal mix of labels.
    net_shift: Estimate | None
    #: What the random score loses at the spatial folds' training size.
    sample_size: Estimate = NONE
    #: The further loss on test samples whose class is absent from training.
    unseen_classes: Estimate = NONE
    #: The further loss on all other test samples of the spatial folds.
    leakage: Estimate = NONE
    #: The further loss on the target, if there is one.
    shift: Estimate | None = None
    #: For a split within each class, what compact training loses against scattered training.
    compactness: Estimate | None = None

    @property
    def label_mix(self) -> Estimate:
        """The part due to the mix of labels: what the net figures leave, so without an interval."""
        whole = self.leakage.value + (self.shift or NONE).value
        return replace(NONE, value=whole - self.net_leakage.value - (self.net_shift or NONE).value)


@dataclass(frozen=True)
class ClassLeak:
    """What a class's F1 owes to neighbours. Its interval allows for trying each rare class."""

    name: str
    drop: Estimate


def rare_class_leak(
    predictions: Mapping[str, Predictions], resampler: Resampler, titles: Sequence[str]
) -> ClassLeak | None:
    """Return the leakage of the rare class whose interval has the highest lower end, or None."""
    labels = resampler.labels
    shares = np.bincount(labels.values) / len(labels.values)
    rare = np.flatnonzero(shares < min(RARE, 1 / len(shares)))
    if not len(rare):
        return None
    same_mix = predictions["same_mix"].values
    spatial = predictions["spatial"].values

    def f1_draws(predicted: Array) -> Array:
        return class_scores(resampler.totals(predicted)[:, rare]).f1

    drops = class_scores(totals(labels, same_mix)).f1 - class_scores(totals(labels, spatial)).f1
    drop_draws = f1_draws(same_mix) - f1_draws(spatial)
    # Bonferroni's correction of a 95 % interval, for trying each rare class.
    widening = ndtri(1 - 0.025 / len(rare)) / ndtri(0.975)
    leaks = []
    for code, draws in zip(rare.tolist(), drop_draws):
        error = resampler.estimate(0, draws).standard_error * widening
        drop = Estimate.around(drops[code], error, resampler.blocks_of(labels.values == code))
        if np.isfinite(drop.low):
            leaks.append(ClassLeak(titles[code], drop))
    return max(leaks, key=lambda leak: leak.drop.low, default=None)


def net_leakage(predictions: Mapping[str, Predictions], resampler: Resampler) -> Estimate:
    """Return how much better the same-mix control scores than the spatial folds.

    The control's forests may be quick ones, of few trees. The size-matched folds show what that
    costs, which is added back.
    """
    labels = resampler.labels
    same_mix = predictions["same_mix"]
    spatial = predictions["spatial"]
    matched = predictions.get("matched")
    quick_cost = 0.0
    if matched:
        quick_cost = resampler.pooled(matched.values) - resampler.pooled(matched.quick)
        quick_cost *= resampler.metric.sign * (1 - (unseen_share(labels, same_mix.every_fold) or 0))
    # Paired by sample, blocks also differ in their folds' mix; paired by place, in how hard they
    # are. Either cancels in the total and only widens the interval, so the narrower one is kept.
    paired_by_place = resampler.difference(
        by_place(labels, same_mix, spatial), spatial.values, -quick_cost
    )
    draws = resampler.scores(same_mix.values) - resampler.scores(spatial.values)
    paired_by_sample = resampler.estimate(paired_by_place.value, draws)
    net = min(paired_by_sample, paired_by_place, key=lambda estimate: estimate.standard_error)
    return _less(net, compactness(predictions, resampler), resampler)


def compactness(predictions: Mapping[str, Predictions], resampler: Resampler) -> Estimate | None:
    """Return what compact training loses against scattered training, or None if not measured.

    Only a split within each class has this control. It is scored on the test samples that are far
    from both training sets.
    """
    if "scattered" not in predictions:
        return None
    scattered = predictions["scattered"].values
    compact = np.where(np.isnan(scattered), np.nan, predictions["spatial"].values)
    loss = resampler.difference(scattered, compact)
    return loss if np.isfinite([loss.value, loss.standard_error]).all() else None


def _less(part: Estimate, other: Estimate | None, resampler: Resampler) -> Estimate:
    """Return `part` minus `other`, if there is one, taking their errors as independent."""
    if other is None:
        return part
    error = float(np.hypot(part.standard_error, other.standard_error))
    return Estimate.around(part.value - other.value, error, resampler.blocks)


def split_drop(
    predictions: Mapping[str, Predictions], resampler: Resampler, target: Transfer | None
) -> DropParts:
    """Return all parts of the drop from the random score."""
    random = predictions["random"].values
    matched = predictions["matched"].values
    spatial = predictions["spatial"].values
    seen = _with_classes_seen(resampler.labels, predictions["spatial"], matched)
    compact = compactness(predictions, resampler)
    return DropParts(
        net_leakage=net_leakage(predictions, resampler),
        net_shift=target.net_shift if target else None,
        sample_size=resampler.difference(random, matched),
        unseen_classes=resampler.difference(seen, spatial),
        leakage=_less(resampler.difference(matched, seen), compact, resampler),
        shift=target.shift if target else None,
        compactness=compact,
    )


def new_region(spatial: Array, parts: DropParts, resampler: Resampler) -> Estimate:
    """Return the spatial score, with an interval for a like region as large as the labelled one.

    That region varies as much as this one, which doubles the variance. Its model trains on all
    labels, so it may win back what sample size and unseen classes cost here. It may lose what this
    mix of classes gains by chance.
    """
    sign = resampler.metric.sign
    score = resampler.score(spatial).times(sign)
    spread = Estimate.around(score.value, score.standard_error * np.sqrt(2), resampler.blocks)
    low = spread.low - chance_gain_of_mix(resampler.labels, spatial, resampler)
    high = spread.high + max(parts.sample_size.value, 0) + parts.unseen_classes.value
    return resampler.within_scale(replace(spread, low=low, high=high).times(sign))


def site_loss(
    predictions: Mapping[str, Predictions], parts: DropParts, resampler: Resampler
) -> Estimate:
    """Return what a model loses at a site that it has not seen, beyond what the buffer costs.

    A site's folds are also smaller and of another mix of labels. Their control has the same of
    both, but it has neighbours too, so the smaller of the two differences is taken.
    """
    sites = predictions["sites"].values
    leakage = max(parts.net_leakage.value, 0.0)
    against_spatial = resampler.difference(predictions["spatial"].values, sites)
    against_control = resampler.difference(predictions["sites control"].values, sites, leakage)
    return min(against_spatial, against_control, key=lambda loss: loss.value)


def chance_gain_of_mix(labels: Labels, predicted: Array, resampler: Resampler) -> float:
    """Return what overall accuracy owes to classes that are common here only by chance.

    A model does best on its commonest classes. Their shares are shrunk towards equal ones, as far
    as the blocks' own variation explains their differences (James and Stein). It is 0 for other
    metrics.
    """
    if resampler.metric.key != "overall_accuracy":
        return 0.0
    right = sample_scores(labels, predicted)
    tested = ~np.isnan(right).all(axis=0)
    class_masks = [tested & (labels.values == code) for code in np.unique(labels.values[tested])]
    shares = np.array([mask.sum() for mask in class_masks]) / tested.sum()
    recalls = np.array([np.nanmean(right[:, mask]) for mask in class_masks])
    draws = (resampler.means(np.where(tested, mask, np.nan)[None]) for mask in class_masks)
    chance_variance = sum(np.nanvar(share_draws[:DRAWS]) for share_draws in draws)
    uneven = shares - 1 / len(shares)
    gain_of_mix = uneven @ recalls
    observed_variance = max(uneven @ uneven, chance_variance, 1e-12)
    return max(float(gain_of_mix * chance_variance / observed_variance), 0.0)


def _with_classes_seen(labels: Labels, spatial: Predictions, matched: Array) -> Array:
    """Return the spatial predictions, with the `matched` ones where a fold lacks the class."""
    seen = spatial.values.copy()
    if not labels.classes:
        return seen
    for row, matched_row, folds in zip(seen, cycle(matched), spatial.folds):
        for fold in folds:
            for code in np.setdiff1d(labels.values[fold.test], labels.values[fold.train]):
                # The protocols may test different samples; others of the class then stand in.
                of_class = matched_row[(labels.values == code) & ~np.isnan(matched_row)]
                unseen = fold.test[labels.values[fold.test] == code]
                stand_ins = np.resize(of_class, len(unseen)) if len(of_class) else row[unseen]
                row[unseen] = np.where(
                    np.isnan(matched_row[unseen]), stand_ins, matched_row[unseen]
                )
    return seen
