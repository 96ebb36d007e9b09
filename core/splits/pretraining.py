"""The pixels that a model's pre-training may see in a fold, without coming near its tests."""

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
class PretrainingArea:
    """The rule that pre-training sees nothing nearer to a fold's tests than its training samples.

    So it keeps a spatial fold's buffer and windows, and loses only the test pixels of a random one.
    """

    trained: Sites
    tested: Sites
    #: What is within this ground `distance` of a test, or within so many rows and columns, is near.
    distance: float
    pixels: int

    @classmethod
    def of(cls, sites: Sites, train: Array, rows: Array, window: int) -> PretrainingArea:
        """Return the rule for a fit that trains on the sites `train`, and predicts some `rows`.

        Its tests are the other sites among those rows. `window` is the side that the model reads.
        """
        test = np.setdiff1d(rows[rows < len(sites)], train)
        distance = 0.0
        pixels = 0
        if len(test):
            distance = float(sites.distances(train, test).min()) * _JUST_UNDER
        if len(test) and sites.pixels is not None:
            pixels_apart, _ = cKDTree(sites.pixels[test]).query(sites.pixels[train], p=np.inf)
            pixels = max(int(min(pixels_apart.min(), window)) - 1, 0)
        return cls(sites.take(train), sites.take(test), distance, pixels)

    def allows(self, sites: Sites) -> Array:
        """Tell for each of some sites on the samples' map whether pre-training may see it."""
        if len(self.tested) == 0:
            return np.ones(len(sites), bool)
        chords = cKDTree(self.tested.space).query(sites.space)[0]
        is_clear = np.asarray(sites.ground.arc(chords) > self.distance)
        if self.pixels:
            is_clear &= cKDTree(self.tested.pixels).query(sites.pixels, p=np.inf)[0] > self.pixels
        return is_clear

    def mask(self, progress: Progress) -> Array:
        """Return a (rows, columns) mask of the pixels of the samples' image that it may see."""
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
