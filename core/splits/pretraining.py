"""The pixels that a fold's pre-training may see."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ..arrays import Array
from ..geo.sites import Sites
from ..progress import Progress
from .masks import within

#: A place as far from the tests as a training sample is must not be lost to rounding.
_JUST_UNDER = 0.9999


@dataclass(frozen=True)
class ClearOfTests:
    """Pre-training may see what lies no nearer to a fold's tests than its training samples do.

    So it keeps a spatial fold's buffer and windows, and loses only the test pixels of a random one.
    """

    trained: Sites
    tested: Sites
    #: What is within this ground `distance` of a test, or within so many rows and columns, is near.
    distance: float
    pixels: int

    @classmethod
    def of(cls, sites: Sites, train: Array, rows: Array, window: int) -> ClearOfTests:
        """Return the rule for a fit whose tests are the samples among some `rows`."""
        test = np.setdiff1d(rows[rows < len(sites)], train)
        distance = 0.0
        pixels = 0
        if len(test):
            distance = float(sites.distances(train, test).min()) * _JUST_UNDER
        if len(test) and sites.pixels is not None:
            apart = cKDTree(sites.pixels[test]).query(sites.pixels[train], p=np.inf)[0].min()
            pixels = max(int(min(apart, window)) - 1, 0)
        return cls(sites.take(train), sites.take(test), distance, pixels)

    def allows(self, sites: Sites) -> Array:
        """Tell which of some sites on the samples' map may be seen."""
        if len(self.tested) == 0:
            return np.ones(len(sites), bool)
        chords = cKDTree(self.tested.space).query(sites.space)[0]
        is_clear = np.asarray(sites.ground.arc(chords) > self.distance)
        if self.pixels:
            is_clear &= cKDTree(self.tested.pixels).query(sites.pixels, p=np.inf)[0] > self.pixels
        return is_clear

    def mask(self, progress: Progress) -> Array:
        """Tell the same of every pixel of the samples' image."""
        grid = self.trained.grid
        if grid is None:
            raise ValueError("The samples are not on a grid.")
        is_tested = np.zeros(grid.shape, bool)
        is_tested[tuple(np.asarray(self.tested.pixels).T)] = True
        is_near = ndimage.maximum_filter(is_tested, 2 * self.pixels + 1)
        if self.distance >= min(grid.pixel_size) or (self.distance and not grid.ground.flat):
            is_near |= within(is_tested, grid, self.distance, progress)
        is_near[tuple(np.asarray(self.trained.pixels).T)] = False
        return ~is_near
