"""Planning a spatial cross-validation: the split of each repeat, the block size and the buffer.

`plan_splits` is the way in. A `Split` puts samples into blocks and folds. A fold's `Clearance` has
each sample's distance to its tests, so that any buffer can be cut from it. Sizes that the user
leaves open come from the range of the autocorrelation.
"""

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

#: The fewest samples that can be split: two for each of five folds.
LEAST_SAMPLES = 10
#: Two splits that agree on more than this share of the samples count as the same split.
SAME_SPLIT = 0.9
#: The random draws that may be spent, for each split that is wanted, on finding distinct ones.
DRAWS_PER_REPEAT = 6
#: An automatic buffer suits this many splits, however many are used.
BASIS_SPLITS = 5

#: Gives the semivariogram that automatic sizes rest on. It is called only when one is needed.
RangeSource = Callable[[], Semivariogram]


@dataclass(frozen=True)
class Scene:
    """What a split may need to know of the image and the map. It costs time, so it is lazy."""

    find_range: RangeSource
    #: The distance to the nearest sample, from points all over the area to be mapped.
    map_distances: Callable[[], Array]
    #: A cache of what one distance-matched split has worked out, for the next. Copies share it.
    known: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Choice:
    """A distance, and why it was used."""

    value: float
    reason: str = field(default_factory=lambda: tr("as given"))


@dataclass(frozen=True)
class Plan:
    """A spatial cross-validation: one split per repeat, and the buffer. `folds` gives its folds."""

    config: SplitConfig
    splits: tuple[Split, ...]
    #: By repeat, and then by fold.
    clearances: tuple[tuple[Clearance, ...], ...]
    block_size: Choice | None
    buffer: Choice
    #: Whether the buffer falls short of the range.
    narrowed: bool = False
    #: Whether the user gave the blocks ready-made.
    given: bool = False
    #: The folds that an automatic buffer has to suit. They do not depend on the repeats asked for.
    basis: Sequence[Clearance] = ()
    #: The limit on each class's training samples, if any.
    budget: Budget | None = None
    #: In days, where dates are held out.
    time_buffer: Choice | None = None

    @property
    def holds_places(self) -> bool:
        """Whether the folds hold out places."""
        return self.config.hold_out != HoldOut.DATES

    @property
    def holds_dates(self) -> bool:
        """Whether the folds hold out dates."""
        return self.config.hold_out != HoldOut.PLACES

    @property
    def within_class(self) -> bool:
        """Whether it trains on patches inside each class's fields, and tests the rest of them."""
        return self.config.method == Method.WITHIN_CLASS

    def with_buffer(self, buffer: Choice) -> Plan:
        """Return the plan with this buffer, less the repeats in which a fold could not train."""
        kept = [
            repeat
            for repeat, folds in enumerate(self.clearances)
            if min(np.count_nonzero(fold.beyond(buffer.value)) for fold in folds) >= LEAST_TRAINING
        ]
        return replace(
            self,
            splits=tuple(self.splits[repeat] for repeat in kept),
            clearances=tuple(self.clearances[repeat] for repeat in kept),
            buffer=buffer,
        )

    def with_window(self, sites: Sites, window: int) -> Plan:
        """Return the plan with the same splits, for a model that reads a wider window of pixels."""
        by_repeat = []
        for split, before in zip(self.splits, self.clearances):
            # What could not train before, as for being near in time, still cannot.
            folds = tuple(
                replace(new, distance=np.minimum(new.distance, old.distance))
                for new, old in zip(clearances(sites, split, window), before)
            )
            by_repeat.append(folds)
        config = replace(self.config, window=window)
        return replace(self, config=config, clearances=tuple(by_repeat)).with_buffer(self.buffer)

    def first(self, repeats: int) -> Plan:
        """Return the plan with only its first `repeats` repeats."""
        return replace(self, splits=self.splits[:repeats], clearances=self.clearances[:repeats])

    def stages(self) -> list[Plan]:
        """Return the plan with 2, 3, … of its repeats, at each of which an automatic run may end.

        If the user set the number of repeats, the only stage is the whole plan.
        """
        least = min(2, len(self.splits)) if self.config.repeats is None else len(self.splits)
        return [self.first(repeats) for repeats in range(least, len(self.splits) + 1)]

    def folds(self, repeat: int, buffer: float | None = None) -> list[Fold]:
        """Return one repeat's folds, with the plan's buffer or another, within the label budget."""
        width = self.buffer.value if buffer is None else buffer
        return self.limited([fold.fold(width) for fold in self.clearances[repeat]], repeat)

    def limited(self, folds: list[Fold], repeat: int = 0) -> list[Fold]:
        """Return any folds with their training samples cut to the label budget, if there is one."""
        return [self.budget.limit(fold, repeat) for fold in folds] if self.budget else folds


def plan_splits(
    samples: Samples,
    config: SplitConfig,
    scene: Scene,
    progress: Progress,
    given: Split | None = None,
) -> Plan:
    """Return the plan that `config` asks for: draw the splits, or take the `given`, then buffer.

    Every choice that is made from the data is logged with its reason.
    """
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

    # The number of splits that the buffer has to suit.
    basis_splits = config.most_repeats
    if config.buffer is None and config.method != Method.DISTANCE_MATCHED:
        basis_splits = min(BASIS_SPLITS, MAX_PLAN // (len(samples) * config.least_folds))
    timeline = None if config.hold_out == HoldOut.PLACES else Timeline(samples, config, progress)
    if timeline is None and samples.days is not None:
        progress.note("The folds hold out places. To test new dates, set HOLD_OUT.")
    if given is None:
        count = max(basis_splits, config.most_repeats)
        splits, size = make_splits(samples, config, count, scene, progress.part(0, 0.6), timeline)
    elif timeline:
        raise InputError("Ready-made BLOCKS hold out places only. Unset them, or HOLD_OUT.")
    else:
        splits = (given,)
        size = None
        progress.note("The blocks are given, so there is one split and one repeat.")

    by_repeat = []
    for done, split in enumerate(splits):
        progress.update(0.6 + 0.4 * done / len(splits))
        by_repeat.append(clearances(samples.sites, split, config.window))
    time_buffer = None
    if timeline:
        by_repeat, days, reason = timeline.keep_apart(splits, by_repeat)
        time_buffer = Choice(days, reason)
    basis = [fold for folds in by_repeat[:basis_splits] for fold in folds]
    used = slice(config.most_repeats)
    buffer, narrowed = choose_buffer(samples, basis, config, scene.find_range, progress)
    plan = Plan(
        config=config,
        splits=splits[used],
        clearances=tuple(by_repeat[used]),
        block_size=size,
        buffer=buffer,
        narrowed=narrowed,
        given=given is not None,
        basis=basis,
        budget=budget,
        time_buffer=time_buffer,
    )
    return plan.with_buffer(buffer)  # It may leave a split beyond the basis nothing to train on.


def _plan_within_class(
    samples: Samples, config: SplitConfig, budget: Budget, scene: Scene, progress: Progress
) -> Plan:
    """Return a plan within each class. Its buffer is cut from the tests, so it is chosen first."""
    buffer = Choice(config.buffer or 0.0)
    narrowed = False
    if config.buffer is None:
        reach = scene.find_range().reach
        width = widest_buffer(samples, budget, reach)
        reason = tr("the widest, up to the range, that leaves every class something to test")
        buffer = Choice(width, reason)
        narrowed = width < reach
        length = samples.sites.ground.length(width)
        progress.note("Buffer: {distance}, {reason}.", distance=length, reason=reason)
    buffered_config = replace(config, buffer=buffer.value)
    splits = make_splits(samples, buffered_config, config.most_repeats, scene, progress)[0]
    by_repeat = tuple(clearances(samples.sites, split, config.window) for split in splits)
    tested = [np.unique(samples.labels.values[folds[0].test]) for folds in by_repeat]
    names = [
        name
        for code, name in enumerate(samples.class_names)
        if any(code not in classes for classes in tested)
    ]
    if names:
        progress.warn(
            "These classes have no room for tests beside their training patch, in some or all "
            "repeats: {names}. They still train. Lower the label budget, WINDOW or BUFFER.",
            names=listed(names),
        )
    return Plan(config, splits, by_repeat, None, buffer, narrowed, budget=budget)


def make_splits(
    samples: Samples,
    config: SplitConfig,
    count: int,
    scene: Scene,
    progress: Progress,
    timeline: Timeline | None = None,
) -> tuple[tuple[Split, ...], Choice | None]:
    """Return up to `count` splits that really differ, and the block size if there is one."""
    if timeline and config.hold_out == HoldOut.DATES:
        draw_split = timeline.splitter(None)
        size = None
    else:
        draw_split, size = _splitter_and_size(samples, config, scene, progress)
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
    else:  # The draws ran out.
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
    """Return the buffer with its reason, and whether it had to be narrower than the range.

    It is the user's, or else the range, narrowed until the `folds` keep enough to train on.
    """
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


def _splitter_and_size(
    samples: Samples, config: SplitConfig, scene: Scene, progress: Progress
) -> tuple[Callable[[int], Split | None], Choice | None]:
    """Return the function that draws the method's splits, and its block size if it has one."""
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
    if config.method not in UNSIZED and size is None:
        size = Choice(*tiles.automatic_size(samples, scene.find_range().reach, config))
    side = size.value if size else 0
    draw = splitter(samples, config, side, scene.map_distances, scene.known, progress)
    if size is None or config.method in UNSIZED or config.clusters:
        return draw, None
    length = samples.sites.ground.length(size.value)
    progress.note("Block size: {distance}, {reason}.", distance=length, reason=size.reason)
    return draw, size
