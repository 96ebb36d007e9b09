"""The drop from the random score, split into causes that add up to it exactly."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from ..arrays import Array
from ..evaluation.metrics import pooled_score, sample_merit
from ..evaluation.store import Predictions
from ..samples.labels import Labels
from ..splits.account import unseen_share
from .controls import by_place
from .resampling import DRAWS, Estimate, Resampler
from .transfer import Transfer

NONE = Estimate(0.0, np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Parts:
    """Sample size, unseen classes, `leakage` and `shift` add up. The last two hold the label mix.

    The net figures are what is left of them at an equal mix, and all that a verdict needs.
    """

    net_leakage: Estimate
    net_shift: Estimate | None
    sample_size: Estimate = NONE
    unseen_classes: Estimate = NONE
    leakage: Estimate = NONE
    shift: Estimate | None = None

    @property
    def label_mix(self) -> Estimate:
        """What is left over, and so without an interval of its own."""
        whole = self.leakage.value + (self.shift or NONE).value
        return replace(NONE, value=whole - self.net_leakage.value - (self.net_shift or NONE).value)


def net_leakage(predictions: Mapping[str, Predictions], resampler: Resampler) -> Estimate:
    """The control's forests may be quick ones. The size-matched folds show what that costs."""
    labels, same_mix, spatial = resampler.labels, predictions["same_mix"], predictions["spatial"]
    matched, cost = predictions.get("matched"), 0.0
    if matched:
        cost = pooled_score(labels, matched.values) - pooled_score(labels, matched.quick)
        cost *= 1 - (unseen_share(labels, same_mix.every_fold) or 0)
    # Paired by sample, blocks also differ in their folds' mix; paired by place, in how hard they
    # are. Either cancels in the total and only widens the interval, so the narrower one is kept.
    placed = resampler.difference(by_place(labels, same_mix, spatial), spatial.values, -cost)
    draws = resampler.scores(same_mix.values) - resampler.scores(spatial.values)
    return min(resampler.estimate(placed.value, draws), placed, key=lambda e: e.standard_error)


def split_drop(
    predictions: Mapping[str, Predictions], resampler: Resampler, target: Transfer | None
) -> Parts:
    random, matched, spatial = (predictions[n].values for n in ("random", "matched", "spatial"))
    lost = _unseen_loss(resampler.labels, predictions["spatial"], matched)
    unseen, unseen_draws = float(np.nanmean(lost, axis=1).mean()), resampler.means(lost)
    draws = resampler.scores(matched) - resampler.scores(spatial) - unseen_draws
    return Parts(
        net_leakage(predictions, resampler),
        target.net_shift if target else None,
        resampler.difference(random, matched),
        resampler.estimate(unseen, unseen_draws),
        resampler.estimate(resampler.difference(matched, spatial, unseen).value, draws),
        target.shift if target else None,
    )


def new_region(spatial: Array, parts: Parts, resampler: Resampler) -> Estimate:
    """Where the score of a like region, as large as the labelled one, should fall.

    That region varies as much as this one, which doubles the variance. Its model trains on all
    labels, so it may win back what sample size and unseen classes cost here. It may lose what this
    mix of classes gains by chance.
    """
    score = resampler.score(spatial)
    spread = Estimate.around(score.value, score.standard_error * np.sqrt(2), resampler.blocks)
    low = spread.low - chance_gain_of_mix(resampler.labels, spatial, resampler)
    high = spread.high + max(parts.sample_size.value, 0) + parts.unseen_classes.value
    return resampler.within_scale(replace(spread, low=low, high=high))


def site_loss(
    predictions: Mapping[str, Predictions], parts: Parts, resampler: Resampler
) -> Estimate:
    """What a model loses at a site that it has not seen, beyond what it loses to the buffer.

    A site's folds are also smaller and of another mix of labels. Their control has the same of
    both, but it has neighbours too, so the smaller of the two differences is taken.
    """
    losses = (
        resampler.difference(predictions[name].values, predictions["sites"].values, less)
        for name, less in (("spatial", 0.0), ("sites control", max(parts.net_leakage.value, 0.0)))
    )
    return min(losses, key=lambda loss: loss.value)


def chance_gain_of_mix(labels: Labels, predicted: Array, resampler: Resampler) -> float:
    """What the score owes to classes that are common among these labels only by chance.

    A model does best on its commonest classes. Their shares are shrunk towards equal ones, as far
    as the blocks' own variation explains their differences (James and Stein).
    """
    if labels.classes is None:
        return 0.0
    right = sample_merit(labels, predicted)
    tested = ~np.isnan(right).all(axis=0)
    members = [tested & (labels.values == code) for code in np.unique(labels.values[tested])]
    shares = np.array([own.sum() for own in members]) / tested.sum()
    recalls = np.array([np.nanmean(right[:, own]) for own in members])
    draws = (resampler.means(np.where(tested, own, np.nan)[None]) for own in members)
    chance, uneven = sum(np.nanvar(each[:DRAWS]) for each in draws), shares - 1 / len(shares)
    return max(float(uneven @ recalls * chance / max(uneven @ uneven, chance, 1e-12)), 0.0)


def _unseen_loss(labels: Labels, spatial: Predictions, predicted: Array) -> Array:
    """What each spatial test sample loses against the matched folds because its class is unseen."""
    lost = np.where(np.isnan(spatial.values), np.nan, 0.0)
    if labels.classes is None:
        return lost
    matched = sample_merit(labels, predicted)
    # A hold-out's protocols test different samples; the class's usual score then stands in.
    tested = np.bincount(labels.values, (~np.isnan(matched)).sum(axis=0))
    usual = np.bincount(labels.values, np.nansum(matched, axis=0)) / np.maximum(tested, 1)
    matched = np.where(np.isnan(matched), usual[labels.values], matched)
    for row, merit, folds in zip(lost, cycle(matched), spatial.folds):  # It may have fewer repeats.
        for fold in folds:
            unseen = fold.test[~np.isin(labels.values[fold.test], labels.values[fold.train])]
            row[unseen] = merit[unseen]
    return lost
