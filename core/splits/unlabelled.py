"""Stand-in samples for splitting an image that has no labels."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..arrays import Array
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..samples.labels.values import Labels
from ..samples.samples import Samples
from .tiles import check_tile_count

#: About this many pixels are on the lattice, or more if the blocks are small.
WANTED_PIXELS = 40_000


def cover_pixels(coverage: Array, grid: Grid, block_size: float | None = None) -> Samples:
    """Return samples of one nameless class that cover the mask `coverage` of pixels with data.

    They are a lattice, plus the data's rim, so that no block with data is missed.
    """
    stride = np.ceil(np.sqrt(np.count_nonzero(coverage) / WANTED_PIXELS))
    if block_size:
        check_tile_count(np.multiply(grid.shape, grid.pixel_size), block_size, grid.ground.unit)
        stride = min(stride, block_size / max(grid.pixel_size) / 2)
    step = max(int(stride), 1)
    chosen = coverage & ~ndimage.binary_erosion(coverage)
    chosen[::step, ::step] = coverage[::step, ::step]
    pixels = np.argwhere(chosen)
    return Samples.located(Sites.on_grid(grid, pixels), Labels(np.zeros(len(pixels), int), ("",)))
