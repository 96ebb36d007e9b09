"""From samples and a protocol to the buffered splits of every repeat."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..autocorrelation.fit import Structure
from ..autocorrelation.semivariogram import Semivariogram
from ..errors import InputError
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.samples import Samples
from . import tiles
from .budget import Budget, budget_for
from .buffers import LEAST_TRAINING, Clearance, affordable_buffer, check_training, clearances
from .config import MAX_PLAN, Assignment, HoldOut, Method, SplitConfig, check_plan_size
from .dates import Timeline
from .methods import UNSIZED
from .split import Fold, Split
from .splitter import splitter
from .within_class import widest_buffer

LEAST_SAMPLES = 10
#: Two splits that agree on more than this share of the samples count as the same split.
SAME_SPLIT = 0.9
DRAWS_PER_REPEAT = 6
#: An automatic buffer suits this many splits, however many are used.
BASIS_SPLITS = 5

#: Gives the semivariogram that automatic sizes rest on. It is called only when one is needed.
RangeSource = Callable[[], Semivariogram]


@dataclass(frozen=True)
class Scene:
    """What a split may ask about its surroundings. Both answers cost time, so they are lazy."""

    find_range: RangeSource
    #: The distance to the nearest sample, from points all over the area to be mapped.
    map_distances: Callable[[], Array]
    #: What one distance-matched split has worked out, for the next. Copies share it.
    known: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Choice:
    """A distance, and why it was used."""

    value: float
    reason: str = field(default_factory=lambda: tr("as given"))


@dataclass(frozen=True)
class Plan:
    """One split per repeat. `narrowed` says that the buffer falls short of the range."""

    config: SplitConfig
    splits: tuple[Split, ...]
    clearances: tuple[tuple[Clearance, ...], ...]
    block_size: Choice | None
    buffer: Choice
    narrowed: bool = False
    given: bool = False
    #: The folds that an automatic buffer has to suit. They do not depend on the repeats asked for.
    basis: Sequence[Clearance] = ()
    budget: Budget | None = None
    #: In days, where dates are held out.
    time_buffer: Choice | None = None

    @property
    def holds_places(self) -> bool:
        return self.config.hold_out != HoldOut.DATES

    @property
    def holds_dates(self) -> bool:
        return self.config.hold_out != HoldOut.PLACES

    @property
    def within_class(self) -> bool:
        return self.config.method == Method.WITHIN_CLASS

    def with_buffer(self, buffer: Choice) -> Plan:
        """A split beyond the `basis` goes if the buffer leaves it nothing to train on."""
        kept = [
            repeat
            for repeat, folds in enumerate(self.clearances)
            if min(np.count_nonzero(fold.beyond(buffer.value)) for fold in folds) >= LEAST_TRAINING
        ]
        splits, apart = tuple(self.splits[r] for r in kept), tuple(self.clearances[r] for r in kept)
        return replace(self, splits=splits, clearances=apart, buffer=buffer)

    def with_window(self, sites: Sites, window: int) -> Plan:
        """The same splits, for a model that reads a wider window."""
        apart = tuple(
            tuple(
                replace(new, distance=np.minimum(new.distance, old.distance))
                for new, old in zip(clearances(sites, split, window), before)
            )
            for split, before in zip(self.splits, self.clearances)
        )
        wider = replace(self, config=replace(self.config, window=window), clearances=apart)
        return wider.with_buffer(self.buffer)

    def first(self, repeats: int) -> Plan:
        return replace(self, splits=self.splits[:repeats], clearances=self.clearances[:repeats])

    def stages(self) -> list[Plan]:
        """The plan with ever more of its repeats, at each of which an automatic run may end."""
        least = min(2, len(self.splits)) if self.config.repeats is None else len(self.splits)
        return [self.first(repeats) for repeats in range(least, len(self.splits) + 1)]

    def folds(self, repeat: int, buffer: float | None = None) -> list[Fold]:
        width = self.buffer.value if buffer is None else buffer
        return self.limited([fold.fold(width) for fold in self.clearances[repeat]], repeat)

    def limited(self, folds: list[Fold], repeat: int = 0) -> list[Fold]:
        """Any folds, within the label budget."""
        return [self.budget.limit(fold, repeat) for fold in folds] if self.budget else folds


def plan_splits(
    samples: Samples,
    config: SplitConfig,
    scene: Scene,
    progress: Progress,
    given: Split | None = None,
) -> Plan:
    """Make the splits, or take the `given` one, and settle the buffer."""
    if len(samples) < LEAST_SAMPLES:
        raise InputError(
            "A split needs at least {least} samples, and the labels give {samples}. Add labels, "
            "or check in the log why some were dropped.",
            samples=counted(len(samples), "usable sample"),
            least=LEAST_SAMPLES,
        )
    check_plan_size(len(samples), config)
    config = config if given is None else replace(config, method=Method.GRID)
    budget = budget_for(samples, config, progress)
    if budget and config.method == Method.WITHIN_CLASS:
        return _plan_within_class(samples, config, budget, scene, progress)
    judged = config.most_repeats
    if config.buffer is None and config.method != Method.DISTANCE_MATCHED:
        judged = min(BASIS_SPLITS, MAX_PLAN // (len(samples) * config.least_folds))
    timeline = None if config.hold_out == HoldOut.PLACES else Timeline(samples, config, progress)
    if timeline is None and samples.days is not None:
        progress.note("The folds hold out places. To test new dates, set HOLD_OUT.")
    if given is None:
        count = max(judged, config.most_repeats)
        splits, size = make_splits(samples, config, count, scene, progress.part(0, 0.6), timeline)
    elif timeline:
        raise InputError("Ready-made BLOCKS hold out places only. Unset them, or HOLD_OUT.")
    else:
        splits, size = (given,), None
        progress.note("The blocks are given, so there is one split and one repeat.")
    apart = []
    for done, split in enumerate(splits):
        progress.update(0.6 + 0.4 * done / len(splits))
        apart.append(clearances(samples.sites, split, config.window))
    time_buffer = None
    if timeline:
        apart, days, reason = timeline.keep_apart(splits, apart)
        time_buffer = Choice(days, reason)
    basis, used = [fold for folds in apart[:judged] for fold in folds], slice(config.most_repeats)
    buffer, narrowed = choose_buffer(samples, basis, config, scene.find_range, progress)
    plan = Plan(
        config, splits[used], tuple(apart[used]), size, buffer, narrowed, given is not None, basis
    )
    return replace(plan, budget=budget, time_buffer=time_buffer).with_buffer(buffer)


def _plan_within_class(
    samples: Samples, config: SplitConfig, budget: Budget, scene: Scene, progress: Progress
) -> Plan:
    """Here the tests give way to the training samples, so the buffer comes first."""
    buffer, narrowed = Choice(config.buffer or 0.0), False
    if config.buffer is None:
        reach = scene.find_range().reach
        width = widest_buffer(samples, budget, reach)
        reason = tr("the widest, up to the range, that leaves every class something to test")
        buffer, narrowed = Choice(width, reason), width < reach
        length = samples.sites.ground.length(width)
        progress.note("Buffer: {distance}, {reason}.", distance=length, reason=reason)
    drawn = replace(config, buffer=buffer.value)
    splits = make_splits(samples, drawn, config.most_repeats, scene, progress)[0]
    apart = tuple(clearances(samples.sites, split, config.window) for split in splits)
    tested = [np.unique(samples.labels.values[folds[0].test]) for folds in apart]
    names = [n for c, n in enumerate(samples.class_titles) if any(c not in t for t in tested)]
    if names:
        progress.warn(
            "These classes have no room for tests beside their training patch, in some or all "
            "repeats: {names}. They still train. Lower the label budget, WINDOW or BUFFER.",
            names=listed(names),
        )
    return Plan(config, splits, apart, None, buffer, narrowed, budget=budget)


def make_splits(
    samples: Samples,
    config: SplitConfig,
    count: int,
    scene: Scene,
    progress: Progress,
    timeline: Timeline | None = None,
) -> tuple[tuple[Split, ...], Choice | None]:
    """Up to `count` splits that really differ, and the block size if there is one."""
    if timeline and config.hold_out == HoldOut.DATES:
        draw_split, size = timeline.splitter(None), None
    else:
        draw_split, size = _drawer(samples, config, scene, progress)
        draw_split = timeline.splitter(draw_split) if timeline else draw_split
    if config.assignment == Assignment.CHECKERBOARD:
        progress.note("A checkerboard has two folds, whatever FOLDS says.")

    splits: list[Split] = []
    for draw in range(count * DRAWS_PER_REPEAT):
        progress.update(len(splits) / count)
        split = draw_split(draw)
        if split is not None and all(split.agreement(old) <= SAME_SPLIT for old in splits):
            splits.append(split)
        if len(splits) == count:
            break
        if config.assignment == Assignment.LEAVE_ONE_OUT:
            progress.note("Each block is left out once, so there is one repeat.")
            break
    else:
        if len(splits) < (config.repeats or 2):
            progress.warn(
                "These blocks give only {splits}, so the repeats are fewer than {wanted}.",
                splits=counted(len(splits), "distinct split"),
                wanted=config.most_repeats,
            )
    return tuple(splits), size


def choose_buffer(
    samples: Samples,
    folds: list[Clearance],
    config: SplitConfig,
    find_range: RangeSource,
    progress: Progress,
) -> tuple[Choice, bool]:
    """The buffer, and whether it had to be narrower than the range."""
    sites = samples.sites
    if config.hold_out == HoldOut.DATES:
        return Choice(0.0, tr("since only dates are held out")), False
    check_training(folds, config.buffer or 0, sites, config.window)
    if config.window > 1:
        progress.note(
            "Training pixels within {reach} pixels of a test pixel are left out at any buffer, "
            "since their windows would overlap.",
            reach=config.window - 1,
        )
    if config.buffer is not None:
        return Choice(config.buffer), False
    if config.method == Method.DISTANCE_MATCHED:
        progress.note("Buffer: none, since it would spoil the match of the distances.")
        return Choice(0.0, tr("since it would spoil the match of the distances")), False

    curve = find_range()
    width = affordable_buffer(folds, samples.labels, curve.reach, sites)
    narrowed = width < curve.reach or curve.fit.structure == Structure.NO_SILL
    if curve.reach == 0:
        reason = tr(
            "since the semivariogram of {name} shows {finding}",
            name=curve.name,
            finding=curve.finding,
        )
    elif width < curve.reach:
        reason = tr(
            "the widest that leaves enough samples and classes to train on; the semivariogram of "
            "{name} asks for {distance}",
            name=curve.name,
            distance=sites.ground.length(curve.reach),
        )
    elif narrowed:
        reason = tr(
            "the longest lag in the semivariogram of {name}, which shows no sill", name=curve.name
        )
    else:
        reason = tr("the range of {name}", name=curve.name)
    progress.note(
        "Buffer: {distance}, {reason}.", distance=sites.ground.length(width), reason=reason
    )
    if narrowed:
        progress.warn(
            "The buffer is narrower than the range, so some leakage may remain: the leakage found "
            "is a lower bound."
        )
    return Choice(width, reason), narrowed


def _drawer(
    samples: Samples, config: SplitConfig, scene: Scene, progress: Progress
) -> tuple[Callable[[int], Split | None], Choice | None]:
    """The method's way to draw a split, and its block size if it has one."""
    if samples.sites.place.max() + 1 < config.least_folds:
        raise InputError(
            "The samples lie at {places}, too few for {folds} folds. Add samples elsewhere, or "
            "lower FOLDS.",
            places=counted(samples.sites.place.max() + 1, "place"),
            folds=config.least_folds,
        )
    size = None if config.block_size is None else Choice(config.block_size)
    if config.method in UNSIZED and size:
        progress.warn("BLOCK_SIZE is not used: this method makes its own blocks.")
    if config.method not in UNSIZED:
        size = size or Choice(*tiles.automatic_size(samples, scene.find_range().reach, config))
    side = size.value if size else 0
    draw = splitter(samples, config, side, scene.map_distances, scene.known, progress)
    if size is None or config.method in UNSIZED or config.clusters:
        return draw, None
    length = samples.sites.ground.length(size.value)
    progress.note("Block size: {distance}, {reason}.", distance=length, reason=size.reason)
    return draw, size
