"""The drop from the random score, split into causes that add up to it exactly."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from ..arrays import Array
from ..evaluation.evaluation import Evaluation
from ..evaluation.summary import pooled_score, sample_merit
from ..samples.labels import Labels
from .resampling import DRAWS, Estimate, Resampler
from .transfer import Transfer


@dataclass(frozen=True)
class Parts:
    """`unseen_classes` is 0 for numbers, and `shift` is None without a target.

    The first four add up. The net figures are what is left at an equal mix of labels.
    """

    sample_size: Estimate
    unseen_classes: Estimate
    leakage: Estimate
    shift: Estimate | None
    net_leakage: Estimate
    net_shift: Estimate | None


def split_drop(
    labels: Labels,
    evaluation: Evaluation,
    same_mix: tuple[Array, Array],
    resampler: Resampler,
    target: Transfer | None,
) -> Parts:
    arms = ("random", "matched", "spatial")
    random, matched, spatial = (
        resampler.scores(evaluation.predictions[arm].values) for arm in arms
    )
    size = evaluation.random.score.mean - evaluation.matched.score.mean
    lost = _unseen_loss(labels, evaluation)
    unseen, unseen_draws = float(np.nanmean(lost, axis=1).mean()), resampler.means(lost)
    net = pooled_score(labels, same_mix[1]) - evaluation.spatial.score.mean
    # Paired by sample, blocks also differ in their folds' mix; paired by place, in how hard they
    # are. Either cancels in the total and only widens the interval, so the narrower one is kept.
    paired = [resampler.estimate(net, resampler.scores(each) - spatial) for each in same_mix]
    return Parts(
        resampler.estimate(size, random - matched),
        resampler.estimate(unseen, unseen_draws),
        resampler.estimate(evaluation.gap - unseen, matched - spatial - unseen_draws),
        None if target is None else target.shift,
        min(paired, key=lambda found: found.error),
        None if target is None else target.net_shift,
    )


def new_region(spatial: Estimate, parts: Parts, luck: float, resampler: Resampler) -> Estimate:
    """Where the score of a like region, as large as the labelled one, should fall.

    That region varies as much as this one, which doubles the variance. Its model trains on all
    labels, so it may win back what sample size and unseen classes cost here. It may lose
    the `luck` of this mix of classes.
    """
    spread = Estimate.around(spatial.value, spatial.error * np.sqrt(2), resampler.blocks)
    regained = max(parts.sample_size.value, 0) + parts.unseen_classes.value
    return resampler.within_scale(
        Estimate(spread.value, spread.low - luck, spread.high + regained, spread.error)
    )


def site_loss(
    labels: Labels, evaluation: Evaluation, control: Array, parts: Parts, resampler: Resampler
) -> Estimate:
    """What a model loses at a site that it has not seen, beyond what it loses to the buffer.

    A site's folds are also smaller and of another mix of labels. The `control` has the same of
    both, but it has neighbours too, so the smaller of the two differences is taken.
    """
    sites, spatial = (evaluation.predictions[arm].values for arm in ("sites", "spatial"))
    score, draws = pooled_score(labels, sites), resampler.scores(sites)
    losses = (
        resampler.estimate(
            pooled_score(labels, each) - less - score, resampler.scores(each) - draws
        )
        for each, less in ((spatial, 0.0), (control, max(parts.net_leakage.value, 0.0)))
    )
    return min(losses, key=lambda loss: loss.value)


def luck_of_mix(labels: Labels, predicted: Array, resampler: Resampler) -> float:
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


def _unseen_loss(labels: Labels, evaluation: Evaluation) -> Array:
    """What each spatial test sample loses against the matched arm because its class is unseen."""
    spatial = evaluation.predictions["spatial"]
    lost = np.where(np.isnan(spatial.values), np.nan, 0.0)
    if labels.classes is None:
        return lost
    matched = sample_merit(labels, evaluation.predictions["matched"].values)
    # A hold-out's arms test different samples; the class's usual score then stands in.
    tested = np.bincount(labels.values, (~np.isnan(matched)).sum(axis=0))
    usual = np.bincount(labels.values, np.nansum(matched, axis=0)) / np.maximum(tested, 1)
    matched = np.where(np.isnan(matched), usual[labels.values], matched)
    for row, merit, folds in zip(lost, cycle(matched), spatial.folds):  # It may have fewer repeats.
        for fold in folds:
            unseen = fold.test[~np.isin(labels.values[fold.test], labels.values[fold.train])]
            row[unseen] = merit[unseen]
    return lost
