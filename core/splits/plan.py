"""From samples and a protocol to the buffered splits of every repeat."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..autocorrelation.fit import Structure
from ..autocorrelation.semivariogram import Semivariogram
from ..errors import InputError
from ..phrases import counted
from ..progress import Progress
from ..samples.samples import Samples
from . import tiles
from .buffers import Clearance, affordable_buffer, check_training, clearances
from .dealing import deal
from .protocol import Dealing, Protocol, Stream
from .split import Fold, Split

LEAST_SAMPLES = 10
#: Two splits that agree on more than this share of the samples count as the same split.
SAME_SPLIT = 0.9
DRAWS_PER_REPEAT = 6

#: Gives the semivariogram that automatic sizes rest on. It is called only when one is needed.
RangeSource = Callable[[], Semivariogram]


@dataclass(frozen=True)
class Choice:
    """A distance, and why it was used."""

    value: float
    reason: str = "as given"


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

    def folds(self, repeat: int) -> list[Fold]:
        return [fold.fold(self.buffer.value) for fold in self.clearances[repeat]]


def plan_splits(
    samples: Samples,
    protocol: Protocol,
    find_range: RangeSource,
    progress: Progress,
    given: Split | None = None,
) -> Plan:
    """Make the splits, or take the `given` one, and settle the buffer."""
    if len(samples) < LEAST_SAMPLES:
        raise InputError(
            f"There {'is' if len(samples) == 1 else 'are'} only "
            f"{counted(len(samples), 'usable sample')}; a split needs at least {LEAST_SAMPLES}. "
            "Add labels, or check in the log why some were dropped."
        )
    if given is None:
        splits, size = make_splits(samples, protocol, find_range, progress.part(0, 0.6))
    else:
        splits, size = (given,), None
        progress.note("The blocks are given, so there is one split and one repeat.")
    apart = []
    for done, split in enumerate(splits):
        progress.update(0.6 + 0.4 * done / len(splits))
        apart.append(clearances(samples.sites, split, protocol.window))
    buffer, narrowed = choose_buffer(
        samples, [fold for folds in apart for fold in folds], protocol, find_range, progress
    )
    return Plan(protocol, splits, tuple(apart), size, buffer, narrowed, given is not None)


def make_splits(
    samples: Samples, protocol: Protocol, find_range: RangeSource, progress: Progress
) -> tuple[tuple[Split, ...], Choice | None]:
    """Up to `protocol.repeats` splits that really differ, and the block size if there is one."""
    if samples.sites.place.max() + 1 < protocol.piles:
        raise InputError(
            f"The samples lie at {counted(samples.sites.place.max() + 1, 'place')}, too few for "
            f"{protocol.piles} folds. Add samples elsewhere, or lower FOLDS."
        )
    if protocol.block_size is None:
        size = Choice(*tiles.automatic_size(samples, find_range().reach, protocol.piles))
    else:
        size = Choice(protocol.block_size)
    progress.note(f"Block size: {samples.sites.ground.length(size.value)}, {size.reason}.")
    if protocol.dealing == Dealing.CHECKERBOARD:
        progress.note("A checkerboard has two folds, whatever FOLDS says.")

    splits: list[Split] = []
    for draw in range(protocol.repeats * DRAWS_PER_REPEAT):
        progress.update(len(splits) / protocol.repeats)
        split = _tile_split(samples, protocol, size.value, draw)
        if split is not None and all(split.likeness(old) <= SAME_SPLIT for old in splits):
            splits.append(split)
        if len(splits) == protocol.repeats:
            break
    else:
        progress.warn(
            f"These blocks give only {counted(len(splits), 'distinct split')}, so there "
            f"{'is 1 repeat' if len(splits) == 1 else f'are {len(splits)} repeats'}, "
            f"not {protocol.repeats}."
        )
    return tuple(splits), size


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
            f"Training pixels within {protocol.window - 1} pixels of a test pixel are left out "
            "at any buffer, since their windows would overlap."
        )
    if protocol.buffer is not None:
        return Choice(protocol.buffer), False

    found = find_range()
    width = affordable_buffer(folds, samples.labels, found.reach, sites)
    narrowed = width < found.reach or found.fit.structure == Structure.NO_SILL
    if found.reach == 0:
        reason = f"since the semivariogram of {found.name} shows {found.finding}"
    elif width < found.reach:
        reason = (
            f"the widest that leaves enough samples and classes to train on; the semivariogram "
            f"of {found.name} asks for {sites.ground.length(found.reach)}"
        )
    elif narrowed:
        reason = f"the longest lag in the semivariogram of {found.name}, which shows no sill"
    else:
        reason = f"the range of {found.name}"
    progress.note(f"Buffer: {sites.ground.length(width)}, {reason}.")
    if narrowed:
        progress.warn(
            "The buffer is narrower than the range, so some leakage may remain: the leakage "
            "found is a lower bound."
        )
    return Choice(width, reason), narrowed


def _tile_split(samples: Samples, protocol: Protocol, size: float, draw: int) -> Split | None:
    """The first draw starts at the image's corner; later ones shift the tiles, and may fail."""
    generator = protocol.generator(Stream.SPLIT, draw)
    tiling = tiles.lay_tiles(samples.sites, size, generator.random(2) if draw else None)
    block, cells = tiles.assign_tiles(samples, tiling)
    if len(cells) >= protocol.piles:
        block_fold = deal(block, samples.labels.strata(), cells, protocol, generator)
        if len(set(block_fold.tolist())) == protocol.piles:
            return Split(block, block_fold, tiling, cells)
    if draw:
        return None
    if len(cells) >= protocol.piles:
        raise InputError(
            "All samples lie on squares of one colour of the checkerboard. "
            "Choose another BLOCK_SIZE, or balanced folds."
        )
    raise tiles.too_few_blocks(samples, size, len(cells), protocol.piles)
