"""Masks of the training, test and buffer pixels of each fold, over a whole image.

A "window" is the square of pixels that a model reads around a pixel. Those of training and test
pixels must not overlap.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ..arrays import TIE, Array
from ..errors import InputError
from ..geo.grid import Grid
from ..language import tr
from ..phrases import round_down, sentences
from ..progress import Progress
from ..samples.samples import Samples
from .buffers import clearances
from .config import SplitConfig
from .given import OUTSIDE
from .plan import RangeSource, choose_buffer
from .split import TRAINING_ONLY, Split
from .unlabelled import cover_pixels

#: Pixels are judged in squares of this side; only squares on the buffer's edge go pixel by pixel.
PATCH = 8
#: Folds times pixels.
MAX_MASK_CELLS = 2_000_000_000
#: The squares that are judged at a time.
_BATCH = 20_000


class Role(IntEnum):
    """A pixel's value in a fold's mask. `NO_DATA` is also for pixels in no block."""

    NO_DATA = 0
    TRAINING = 1
    TEST = 2
    BUFFER = 3


@dataclass(frozen=True)
class FoldMasks:
    """An image's folds and the gap to keep around test pixels, from which masks are made."""

    #: Each pixel's fold, or `OUTSIDE`.
    folds: Array
    #: Whether each pixel has data.
    coverage: Array
    grid: Grid
    #: In ground units.
    buffer: float
    window: int = 1
    #: Whether the test zone gives up half of the gap. Otherwise the training zone gives all of it.
    both_sides: bool = False

    def masks(self, progress: Progress) -> dict[int, Array]:
        """Return the `roles` of every fold that has pixels with data, by the fold's number."""
        present = np.zeros(OUTSIDE + 1, bool)
        present[self.folds[self.coverage]] = True
        numbers = [n for n in np.flatnonzero(present).tolist() if n not in (TRAINING_ONLY, OUTSIDE)]
        if not numbers:
            raise InputError("No fold lies on the image's data. Give blocks that do.")
        if len(numbers) * self.folds.size > MAX_MASK_CELLS:
            raise InputError(
                "{count} masks of {pixels:,} pixels exceed the limit of {limit:,} in all. Use "
                "fewer folds, or clip the image.",
                count=len(numbers),
                pixels=self.folds.size,
                limit=MAX_MASK_CELLS,
            )
        masks = {}
        for done, fold in enumerate(numbers):
            step = progress.part(done / len(numbers), (done + 1) / len(numbers))
            roles = self.roles(fold, step)
            masks[fold] = roles
            progress.note(
                "Band {band}, fold {fold}: {training:,} training, {test:,} test, {buffer:,} "
                "buffer pixels.",
                band=done + 1,
                fold=fold,
                training=np.count_nonzero(roles == Role.TRAINING),
                test=np.count_nonzero(roles == Role.TEST),
                buffer=np.count_nonzero(roles == Role.BUFFER),
            )
        return masks

    def roles(self, fold: int, progress: Progress) -> Array:
        """Return each pixel's `Role` while `fold` is tested, as a (rows, columns) byte array."""
        usable = self.coverage & (self.folds != OUTSIDE)
        test = usable & (self.folds == fold)
        train = usable & (self.folds != fold)
        if not train.any():
            raise InputError(
                "Only fold {fold} lies on the image's data. Give blocks that do.", fold=fold
            )
        if self.both_sides:
            test &= ~self._near(train, self.buffer / 2, self.window // 2, progress.part(0, 0.5))
            progress = progress.part(0.5, 1)
            if not test.any():
                raise InputError(
                    "A buffer on both sides leaves fold {fold} nothing to test. Use larger "
                    "blocks, a narrower BUFFER or WINDOW, or one side only.",
                    fold=fold,
                )
        kept = train & ~self._near(test, self.buffer, self.window - 1, progress)
        if not kept.any():
            raise self._nothing_left(fold)
        roles = usable * np.uint8(Role.BUFFER)  # And 0, which is `NO_DATA`, elsewhere.
        roles[test] = Role.TEST
        roles[kept] = Role.TRAINING
        return roles

    def _near(self, source: Array, distance: float, pixels: int, progress: Progress) -> Array:
        """Return a mask of what is within a ground `distance` of `source`, or so many `pixels`."""
        near = ndimage.maximum_filter(source, 2 * pixels + 1)
        if not distance:
            return near
        return near | within(source, self.grid, distance, progress)

    def _nothing_left(self, fold: int) -> InputError:
        """Return the error for a fold without training pixels, with a buffer that would work."""
        samples, split = sampled_split(self.folds, self.coverage, self.grid)
        folds = clearances(samples.sites, split, self.window)
        widest = min(clearance.distance.max() for clearance in folds)
        fault = tr(
            "A buffer of {distance} with a window of {window} leaves fold {fold} nothing to train "
            "on.",
            distance=self.grid.ground.length(self.buffer),
            window=self.window,
            fold=fold,
        )
        remedy = tr("Lower WINDOW.")
        if widest > 0:
            remedy = tr(
                "The widest BUFFER that works is about {widest:g}.",
                widest=round_down(widest * 0.9, 2),
            )
        return InputError(sentences(fault, remedy))


def sampled_split(folds: Array, coverage: Array, grid: Grid) -> tuple[Samples, Split]:
    """Return a lattice of the blocks' pixels as stand-in samples, and their split into folds."""
    samples = cover_pixels(coverage & (folds != OUTSIDE), grid)
    pixels, _ = grid.pixels_at(samples.sites.xy)
    # Each fold is one block, of the same number.
    return samples, Split(block=folds[tuple(pixels.T)], block_fold=np.arange(OUTSIDE))


def automatic_buffer(
    folds: Array,
    coverage: Array,
    grid: Grid,
    window: int,
    find_range: RangeSource,
    progress: Progress,
) -> float:
    """Return a buffer: the image's range, narrowed until enough area is left to train on."""
    samples, split = sampled_split(folds, coverage, grid)
    fold_clearances = list(clearances(samples.sites, split, window))
    config = SplitConfig(window=window)
    buffer, _ = choose_buffer(samples, fold_clearances, config, find_range, progress)
    return buffer.value


def within(source: Array, grid: Grid, distance: float, progress: Progress) -> Array:
    """Return a mask of the pixels within a ground distance of the mask `source`, by centres."""

    def space(positions: Array) -> Array:
        return grid.ground.space(grid.to_map(positions.reshape(-1, 2)))

    rim = np.argwhere(source & ~ndimage.minimum_filter(source, 3, mode="constant"))
    tree = cKDTree(space(rim + 0.5))
    reach = float(grid.ground.chord(distance)) * (1 + TIE)
    counts = np.ceil(np.divide(grid.shape, PATCH)).astype(np.int64)
    patches = np.argwhere(np.ones(counts, bool))
    in_patch = np.argwhere(np.ones((PATCH, PATCH), bool))
    near = np.zeros((counts[0], PATCH, counts[1], PATCH), bool)
    for start in range(0, len(patches), _BATCH):
        progress.update(start / len(patches))
        batch = patches[start : start + _BATCH]
        centre = space((batch + 0.5) * PATCH)
        half_diagonals = (
            np.linalg.norm(space((batch + corner) * PATCH) - centre, axis=1)
            for corner in [(0, 0), (1, 0)]
        )
        radius = 1.1 * np.maximum(*half_diagonals)  # With a tenth to spare.
        gap = _gaps(tree, centre, reach + np.fmax.reduce(radius, None, initial=0))
        all_near = gap + radius <= reach
        near[batch[all_near, 0], :, batch[all_near, 1], :] = True
        all_far = gap - radius > reach
        mixed = batch[~all_near & ~all_far]
        if len(mixed):
            gaps = _gaps(tree, space(mixed[:, None] * PATCH + in_patch + 0.5), reach)
            near[mixed[:, 0], :, mixed[:, 1], :] = (gaps <= reach).reshape(-1, PATCH, PATCH)
    return near.reshape(counts * PATCH)[: grid.shape[0], : grid.shape[1]] | source


def _gaps(tree: cKDTree, points: Array, limit: float) -> Array:
    """Return distances to the tree: infinite beyond `limit`, and NaN for points off the Earth."""
    gaps = np.full(len(points), np.nan)
    on_earth = np.isfinite(points).all(axis=1)
    gaps[on_earth] = tree.query(points[on_earth], distance_upper_bound=limit * (1 + TIE))[0]
    return gaps
