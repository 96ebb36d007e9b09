"""From samples and a protocol to the buffered splits of every repeat."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..arrays import Array
from ..autocorrelation.fit import Structure
from ..autocorrelation.semivariogram import Semivariogram
from ..errors import InputError
from ..language import tr
from ..phrases import counted, sentences
from ..progress import Progress
from ..samples.samples import Samples
from . import tiles
from .buffers import LEAST_TRAINING, Clearance, affordable_buffer, check_training, clearances
from .clusters import cluster_splits
from .config import MAX_PLAN, Dealing, Method, Protocol, check_plan_size
from .distance_matched import matched_splits
from .groups import group_splits
from .split import Fold, Split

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


@dataclass(frozen=True)
class Choice:
    """A distance, and why it was used."""

    value: float
    reason: str = field(default_factory=lambda: tr("as given"))


@dataclass(frozen=True)
class Plan:
    """One split per repeat. `narrowed` says that the buffer falls short of the range."""

    protocol: Protocol
    splits: tuple[Split, ...]
    clearances: tuple[tuple[Clearance, ...], ...]
    block_size: Choice | None
    buffer: Choice
    narrowed: bool = False
    given: bool = False
    #: The folds that an automatic buffer has to suit. They do not depend on the repeats asked for.
    basis: Sequence[Clearance] = ()

    def with_buffer(self, buffer: Choice) -> Plan:
        """A split beyond the `basis` goes if the buffer leaves it nothing to train on."""
        kept = [
            repeat
            for repeat, folds in enumerate(self.clearances)
            if min(np.count_nonzero(fold.beyond(buffer.value)) for fold in folds) >= LEAST_TRAINING
        ]
        splits, apart = tuple(self.splits[r] for r in kept), tuple(self.clearances[r] for r in kept)
        return replace(self, splits=splits, clearances=apart, buffer=buffer)

    def folds(self, repeat: int) -> list[Fold]:
        return [fold.fold(self.buffer.value) for fold in self.clearances[repeat]]


def plan_splits(
    samples: Samples,
    protocol: Protocol,
    scene: Scene,
    progress: Progress,
    given: Split | None = None,
) -> Plan:
    """Make the splits, or take the `given` one, and settle the buffer."""
    if len(samples) < LEAST_SAMPLES:
        fault = tr(
            "There is only 1 usable sample; a split needs at least {least}.", least=LEAST_SAMPLES
        )
        if len(samples) != 1:
            fault = tr(
                "There are only {samples}; a split needs at least {least}.",
                samples=counted(len(samples), "usable sample"),
                least=LEAST_SAMPLES,
            )
        raise InputError(
            sentences(fault, tr("Add labels, or check in the log why some were dropped."))
        )
    check_plan_size(len(samples), protocol)
    judged = protocol.repeats
    if protocol.buffer is None and protocol.method != Method.DISTANCE_MATCHED:
        judged = min(BASIS_SPLITS, MAX_PLAN // (len(samples) * protocol.piles))
    if given is None:
        count = max(judged, protocol.repeats)
        splits, size = make_splits(samples, protocol, count, scene, progress.part(0, 0.6))
    else:
        splits, size = (given,), None
        protocol = replace(protocol, method=Method.GRID)
        progress.note(tr("The blocks are given, so there is one split and one repeat."))
    apart = []
    for done, split in enumerate(splits):
        progress.update(0.6 + 0.4 * done / len(splits))
        apart.append(clearances(samples.sites, split, protocol.window))
    basis, used = [fold for folds in apart[:judged] for fold in folds], slice(protocol.repeats)
    buffer, narrowed = choose_buffer(samples, basis, protocol, scene.find_range, progress)
    plan = Plan(
        protocol, splits[used], tuple(apart[used]), size, buffer, narrowed, given is not None, basis
    )
    return plan.with_buffer(buffer)


def make_splits(
    samples: Samples, protocol: Protocol, count: int, scene: Scene, progress: Progress
) -> tuple[tuple[Split, ...], Choice | None]:
    """Up to `count` splits that really differ, and the block size if there is one."""
    if samples.sites.place.max() + 1 < protocol.piles:
        raise InputError(
            tr(
                "The samples lie at {places}, too few for {folds} folds. Add samples elsewhere, or "
                "lower FOLDS.",
                places=counted(samples.sites.place.max() + 1, "place"),
                folds=protocol.piles,
            )
        )
    draw_split, size = _drawer(samples, protocol, scene, progress)
    if protocol.dealing == Dealing.CHECKERBOARD:
        progress.note(tr("A checkerboard has two folds, whatever FOLDS says."))

    splits: list[Split] = []
    for draw in range(count * DRAWS_PER_REPEAT):
        progress.update(len(splits) / count)
        split = draw_split(draw)
        if split is not None and all(split.likeness(old) <= SAME_SPLIT for old in splits):
            splits.append(split)
        if len(splits) == count:
            break
        if protocol.dealing == Dealing.LEAVE_ONE_OUT:
            progress.note(tr("Each block is left out once, so there is one repeat."))
            break
    else:
        if len(splits) < protocol.repeats:
            progress.warn(_fewer_repeats(len(splits), protocol.repeats))
    return tuple(splits), size


def _fewer_repeats(count: int, wanted: int) -> str:
    if count == 1:
        return tr(
            "These blocks give only 1 distinct split, so there is 1 repeat, not {wanted}.",
            wanted=wanted,
        )
    return tr(
        "These blocks give only {count} distinct splits, so there are {count} repeats, not "
        "{wanted}.",
        count=count,
        wanted=wanted,
    )


def choose_buffer(
    samples: Samples,
    folds: list[Clearance],
    protocol: Protocol,
    find_range: RangeSource,
    progress: Progress,
) -> tuple[Choice, bool]:
    """The buffer, and whether it had to be narrower than the range."""
    sites = samples.sites
    check_training(folds, protocol.buffer or 0, sites, protocol.window)
    if protocol.window > 1:
        progress.note(
            tr(
                "Training pixels within {reach} pixels of a test pixel are left out at any buffer, "
                "since their windows would overlap.",
                reach=protocol.window - 1,
            )
        )
    if protocol.buffer is not None:
        return Choice(protocol.buffer), False
    if protocol.method == Method.DISTANCE_MATCHED:
        progress.note(tr("Buffer: none, since it would spoil the match of the distances."))
        return Choice(0.0, tr("since it would spoil the match of the distances")), False

    found = find_range()
    width = affordable_buffer(folds, samples.labels, found.reach, sites)
    narrowed = width < found.reach or found.fit.structure == Structure.NO_SILL
    if found.reach == 0:
        reason = tr(
            "since the semivariogram of {name} shows {finding}",
            name=found.name,
            finding=found.finding,
        )
    elif width < found.reach:
        reason = tr(
            "the widest that leaves enough samples and classes to train on; the semivariogram of "
            "{name} asks for {distance}",
            name=found.name,
            distance=sites.ground.length(found.reach),
        )
    elif narrowed:
        reason = tr(
            "the longest lag in the semivariogram of {name}, which shows no sill", name=found.name
        )
    else:
        reason = tr("the range of {name}", name=found.name)
    progress.note(
        tr("Buffer: {distance}, {reason}.", distance=sites.ground.length(width), reason=reason)
    )
    if narrowed:
        progress.warn(
            tr(
                "The buffer is narrower than the range, so some leakage may remain: the leakage "
                "found is a lower bound."
            )
        )
    return Choice(width, reason), narrowed


def _drawer(
    samples: Samples, protocol: Protocol, scene: Scene, progress: Progress
) -> tuple[Callable[[int], Split | None], Choice | None]:
    """The method's way to draw a split, and its block size if it has one."""
    if protocol.method in (Method.GROUPS, Method.DISTANCE_MATCHED):
        if protocol.block_size is not None:
            progress.warn(tr("BLOCK_SIZE is not used: this method makes its own blocks."))
        if protocol.method == Method.GROUPS:
            return group_splits(samples, protocol, progress), None
        return matched_splits(samples, protocol, scene.map_distances(), progress), None
    if protocol.block_size is None:
        size = Choice(*tiles.automatic_size(samples, scene.find_range().reach, protocol))
    else:
        size = Choice(protocol.block_size)
    if protocol.clustering:
        draw = cluster_splits(samples, protocol, size.value, progress)
        if protocol.clusters:
            return draw, None
    else:
        draw = partial(tiles.tile_split, samples, protocol, size.value)
    progress.note(
        tr(
            "Block size: {distance}, {reason}.",
            distance=samples.sites.ground.length(size.value),
            reason=size.reason,
        )
    )
    return draw, size
