"""The score on a labelled target, which is another region or date, and its loss to shift.

"Home" is the area of the training samples. A stratum is a class, or a bin of numeric labels.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import TIE, Array, members, ratio
from ..errors import InputError
from ..evaluation.store import Predictions
from ..fieldwork.training_overlap import check_fresh
from ..geo.sites import Sites
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.labels.values import Labels
from ..samples.samples import Samples
from ..splits.buffers import LEAST_TRAINING
from ..splits.plan import Plan
from ..splits.split import Fold
from ..splits.tiling import Tiling
from ..statistics.metrics import all_metrics
from ..statistics.resampling import Estimate, Resampler
from ..statistics.sampled_score import sampled_score
from ..statistics.weighted_accuracy import Sampling

#: The spatial folds' models predict at most so many samples of the target.
MOST_COMPARED = 20_000
#: Numbers are compared in this many bins.
VALUE_BINS = 12
#: This share of the numbers at each end is left out, since they have too few likes in training.
TAIL = 0.02
#: If more than this share of the target lies in those tails, that is shift, so they are kept.
NEW_VALUES = 1 / 3
#: A target with fewer blocks than this cannot show its own variation.
FEW_TARGET_BLOCKS = 8


@dataclass(frozen=True)
class Target:
    """The labelled samples of another region or date, with the training samples' features."""

    samples: Samples
    #: Where they lie on the training map. NaN for samples that are known to be nowhere near.
    xy: Array
    #: How they were drawn, if they are a probability sample.
    sampling: Sampling | None = None
    has_own_image: bool = False

    @cached_property
    def compared(self) -> Array:
        """The indices of the samples that the spatial folds' models predict: all, or a subset."""
        return np.sort(np.random.default_rng(0).permutation(len(self.xy))[:MOST_COMPARED])


@dataclass(frozen=True)
class Transfer:
    """How a model scores on the target, and how much it loses there."""

    #: The number of target samples.
    count: int
    #: How many of them lie within the buffer of training samples.
    near: int
    #: The effective number of the target's blocks.
    blocks: float
    score: Estimate
    #: How much worse `score` is than the spatial score.
    shift: Estimate
    #: The same at an equal mix of labels. None if no target samples are like the tested ones.
    net_shift: Estimate | None
    #: None for classes.
    rmse: float | None
    #: The target's classes that the training labels lack.
    new_classes: tuple[str, ...]
    new_class_share: float
    #: For a probability sample, the points that were passed over.
    skipped: int | None


def target_folds(sites: Sites, target: Target, plan: Plan) -> list[Fold]:
    """Return the folds that test the target, whose rows follow those of the training samples.

    All samples train, but none for target samples that it is a neighbour of. So a later date of the
    same fields can be a target too. A probability sample is tested with its neighbours: it tests
    the map itself, whose pixels have such neighbours as often.
    """
    if target.samples.labels.classes is None and np.ptp(target.samples.labels.values) == 0:
        raise InputError("The target labels all have one value, so they give no R². Add others.")
    xy = target.xy
    is_far = _beyond(sites.xy, xy, sites, plan)
    if target.sampling and target.samples.sites.grid is not None:
        check_fresh(target.samples.sites, target.sampling.design.weight, sites)
        is_far[:] = True
    elif target.sampling:  # A table does not show how often chance would bring the same place.
        is_far = ~np.isin(_pair_keys(xy), _pair_keys(sites.xy))
    far = np.flatnonzero(is_far)
    near = np.flatnonzero(~is_far)
    folds = [Fold(1, len(sites) + far, np.arange(len(sites)))] if len(far) else []
    nearest = cKDTree(sites.space).query(sites.ground.space(xy[near]))[1] if len(near) else near
    # The near samples are dealt to folds by the block of their nearest training sample.
    for index in members(plan.splits[0].block[nearest] % plan.config.folds):
        train = np.flatnonzero(_beyond(xy[near[index]], sites.xy, sites, plan))
        if len(train) < LEAST_TRAINING:
            raise InputError(
                "The target labels lie so close among the training labels that nothing "
                "independent is left to train on. Give labels from another region."
            )
        folds.append(Fold(len(folds) + 1, len(sites) + near[index], train))
    return plan.limited(folds)


class TargetAnalysis:
    """Scores predictions on the target, and compares them with the spatial folds' at home.

    `labels` are the training samples' and then the target's. `home` resamples the training samples.
    """

    def __init__(
        self, sites: Sites, target: Target, labels: Labels, plan: Plan, home: Resampler
    ) -> None:
        self._sites = sites
        self._target = target
        self._labels = labels
        self._home = home
        self._truth = labels.take(np.arange(len(sites), len(labels.values)))
        size = plan.block_size.value if plan.block_size else sites.diagonal / 7
        uv = target.samples.sites.uv
        corner = (uv[:, 0].min() - size / 1e4, uv[:, 1].max() + size / 1e4)
        cells = Tiling(size, corner).cells(uv)
        place = target.samples.sites.place
        block = place if target.sampling else _pair_keys(cells)
        self._away = Resampler(self._truth, block, plan.config.seed + 1, place, home.metric)
        self._weight = target.sampling.design.weight if target.sampling else np.ones(len(place))

    def transfer(self, plan: Plan, spatial: Predictions, on_target: Predictions) -> Transfer:
        """Return the target's score and shift. `on_target` comes from the `target_folds`."""
        count = len(self._sites)
        truth = self._truth
        predicted = on_target.values[:, count:]
        metric = self._home.metric
        sampling = self._target.sampling
        score = self._away.score(predicted)
        if sampling:
            score = sampled_score(truth, predicted, sampling, metric)
        home_score = self._home.score(spatial.values).times(metric.sign)
        is_new = ~np.isin(truth.values, self._labels.values[:count])
        new_codes = truth.values[is_new]
        new_classes = tuple(truth.classes[c] for c in np.unique(new_codes)) if truth.classes else ()
        rmse = all_metrics()["rmse"]
        return Transfer(
            count=len(truth.values),
            near=sum(len(fold.test) for fold in on_target.every_fold if len(fold.allowed) < count),
            blocks=self._away.blocks,
            score=score,
            shift=self._combine(home_score, score.times(-metric.sign)),
            net_shift=self.net_shift(plan, spatial),
            rmse=None if truth.classes else rmse.pooled(truth, predicted, self._weight),
            new_classes=new_classes,
            new_class_share=float(np.average(is_new, weights=self._weight)) if new_classes else 0.0,
            skipped=sampling.skipped if sampling else None,
        )

    def net_shift(self, plan: Plan, spatial: Predictions) -> Estimate | None:
        """Return how much worse the spatial folds' models do on the target, class for class.

        A model's weight in a class follows its share of that class's spatial tests, so both sides
        meet the same models equally often. It has no weight on the neighbours of its training
        samples. None if no target sample can be compared.
        """
        sites = self._sites
        labels = self._labels
        compared = self._target.compared
        count = len(sites)
        strata = _strata(labels, len(sites))
        home_strata = strata[:count]
        target_strata = strata[count + compared]
        size = int(strata.max()) + 1
        at_home = spatial.values.copy()
        by_model = []
        for row, folds in zip(at_home, spatial.folds):
            for fold in folds:
                trained = np.bincount(home_strata[fold.train], minlength=size) > 0
                untrained_tests = fold.test[~trained[home_strata[fold.test]]]
                row[untrained_tests] = np.nan
                test_counts = np.bincount(home_strata[fold.test], minlength=size)
                weight = np.where(trained, test_counts, 0)[target_strata]
                apart = _beyond(sites.xy[fold.train], self._target.xy[compared], sites, plan)
                # All models count alike in a class that only the target has.
                by_model.append(np.where(np.isin(target_strata, home_strata), weight * apart, 1))
        model_weights = np.array(by_model) / np.maximum(np.sum(by_model, axis=0), 1)
        if labels.classes is None:
            low, high = np.quantile(labels.values[:count], [TAIL, 1 - TAIL])
            in_tails = (labels.values < low) | (labels.values > high)
            if in_tails[count:].mean() <= NEW_VALUES:
                at_home[:, in_tails[:count]] = np.nan
                model_weights[:, in_tails[count + compared]] = 0
        if not model_weights[:, np.isin(target_strata, home_strata)].any():
            return None
        on_target, weights = np.zeros((2, len(model_weights), len(self._weight)))
        on_target[:, compared] = spatial.further
        weights[:, compared] = model_weights * self._weight[compared]
        like_for_like = self._in_mean_loss if self._home.metric.is_mean else self._in_totals
        return like_for_like(at_home, on_target, weights, strata[:count], strata[count:])

    def _in_mean_loss(
        self,
        at_home: Array,
        on_target: Array,
        weights: Array,
        home_strata: Array,
        target_strata: Array,
    ) -> Estimate:
        """Return the net shift for a metric that follows from the mean loss, such as accuracy.

        Each stratum's loss at home is redrawn too, so that the blocks' mix adds no variance.
        """
        metric = self._home.metric
        size = max(home_strata.max(), target_strata.max()) + 1
        home_loss = metric.loss(self._home.labels, at_home)
        weight = weights.sum(axis=0)
        target_loss = ratio((metric.loss(self._truth, on_target) * weights).sum(axis=0), weight)
        # A stratum without tests at home keeps the overall mean.
        stratum_loss = np.full(size, np.nanmean(home_loss))
        stratum_draws = np.zeros((size, 1)) + self._home.means(home_loss)
        for stratum in np.unique(home_strata[~np.isnan(home_loss).all(axis=0)]):
            in_stratum = np.where(home_strata == stratum, home_loss, np.nan)
            stratum_loss[stratum] = np.nanmean(in_stratum)
            stratum_draws[stratum] = np.nan_to_num(
                self._home.means(in_stratum), nan=float(stratum_loss[stratum])
            )
        shares = np.bincount(target_strata, weight, size) / weight.sum()
        extra = target_loss - stratum_loss[target_strata]
        rise = float(np.nansum(extra * weight) / weight.sum())
        in_loss = self._combine(
            self._home.estimate(0, shares @ stratum_draws),
            self._away.estimate(rise, self._away.means(extra[None], weight)),
        )
        # From loss to the metric's unit, by the slope between the two mean losses.
        variance = float(np.cov(self._truth.values, aweights=self._weight, ddof=0))
        step = rise or 1e-12
        scores = metric.of_loss(shares @ stratum_loss + np.array([0, step]), variance)
        return in_loss.times(abs(float(np.diff(scores)[0]) / step))

    def _in_totals(
        self,
        at_home: Array,
        on_target: Array,
        weights: Array,
        home_strata: Array,
        target_strata: Array,
    ) -> Estimate:
        """Return the net shift for any other metric, such as kappa.

        The tests at home are weighted to the target's shares of the classes.
        """
        size = max(home_strata.max(), target_strata.max()) + 1
        metric = self._home.metric
        home_tests = np.bincount(home_strata, (~np.isnan(at_home)).sum(axis=0), size)
        target_tests = np.bincount(target_strata, weights.sum(axis=0), size)
        home_weight = (target_tests / np.maximum(home_tests, 1))[home_strata]

        def score(resampler: Resampler, predicted: Array, weight: Array) -> Estimate:
            value = metric.formula(metric.totals(resampler.labels, predicted, None, weight))
            return resampler.estimate(float(value), resampler.scores(predicted, weight))

        home_score = score(self._home, at_home, home_weight)
        target_score = score(self._away, on_target, weights)
        return self._combine(home_score, target_score.times(-1))

    def _combine(self, at_home: Estimate, on_target: Estimate) -> Estimate:
        """Return the sum of a figure of the labelled area and an independent one of the target."""
        home_blocks = self._home.blocks
        target_blocks = self._away.blocks
        error = on_target.standard_error
        freedom = min(home_blocks, target_blocks)
        if (
            target_blocks < FEW_TARGET_BLOCKS
        ):  # Its blocks are taken to vary as the labelled ones do.
            error = np.fmax(error, at_home.standard_error * np.sqrt(home_blocks / target_blocks))
            freedom = home_blocks
        error = float(np.hypot(at_home.standard_error, error))
        return Estimate.around(at_home.value + on_target.value, error, freedom)


def warn_of_transfer(transfer: Transfer, target: Target, progress: Progress) -> None:
    """Log what qualifies a target's score: weights, skipped points, neighbours and new classes."""
    if transfer.skipped is not None:
        progress.note("The target labels are a probability sample, so their weights are used.")
    if transfer.skipped:
        progress.warn(
            "The target's interval allows for the map being wrong at {points} without a label.",
            points=counted(transfer.skipped, "skipped point"),
        )
    if transfer.near:
        progress.warn(
            "{samples} of {count:,} lie within the buffer of training samples. They are scored by "
            "models trained without those neighbours.",
            samples=counted(transfer.near, "target sample"),
            count=transfer.count,
        )
    if transfer.new_classes:
        legend = target.samples.class_legend
        progress.warn(
            "The target has classes that the training labels lack: {names}. They are "
            "{new_share:.0%} of its samples, and count as errors.",
            names=listed(legend.get(label, label) for label in transfer.new_classes),
            new_share=transfer.new_class_share,
        )


def _pair_keys(pairs: Array) -> Array:
    """Return each row of two numbers as one complex number, so that rows compare as wholes."""
    return pairs @ (1, 1j)


def _beyond(others: Array, xy: Array, sites: Sites, plan: Plan) -> Array:
    """Return which of the points `xy` are clear of the buffer and windows of `others`."""
    ground = sites.ground
    grid = sites.grid
    placed = np.isfinite(xy).all(axis=1)
    clear = np.ones(len(xy), bool)
    if placed.any():
        chord = cKDTree(ground.space(others)).query(ground.space(xy[placed]))[0]
        clear[placed] = ground.arc(chord) > plan.buffer.value * (1 + TIE)
    if placed.any() and grid is not None:
        tree = cKDTree(grid.from_map(others))
        window = plan.config.window - 1e-6
        steps = tree.query(grid.from_map(xy[placed]), p=np.inf, distance_upper_bound=window)[0]
        clear[placed] &= steps >= window
    return clear


def _strata(labels: Labels, count: int) -> Array:
    """Return each label's class, or its quantile bin among the first `count` numbers.

    Every bin holds some of those first numbers.
    """
    if labels.classes is not None:
        return labels.values
    ordered = np.sort(labels.values[:count])
    edges = np.unique(ordered[np.arange(VALUE_BINS) * count // VALUE_BINS])
    return np.searchsorted(edges[1:], labels.values, side="right")
