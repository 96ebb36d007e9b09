"""The ground area of pixels."""

from __future__ import annotations

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline

from ..arrays import Array
from .grid import Grid, Window

#: Where the scale varies, areas are measured at this many points a side, and interpolated.
PROBES = 257


class PixelAreas:
    """In the square of the ground's unit."""

    def __init__(self, grid: Grid) -> None:
        self._axes = [np.linspace(0.5, max(size - 0.5, 0.51), PROBES) for size in grid.shape]
        self._even = abs(float(np.linalg.det(grid.axes))) * grid.ground.scale**2
        self._probed = None
        if not grid.ground.flat:
            probes = np.stack(np.meshgrid(*self._axes, indexing="ij"), axis=-1).reshape(-1, 2)
            steps = grid.pixel_steps(probes)
            areas = np.linalg.norm(np.cross(steps[:, 0], steps[:, 1]), axis=1).reshape(PROBES, -1)
            # The corners of a world map lie off the Earth.
            nearest = ndimage.distance_transform_edt(np.isnan(areas), return_indices=True)[1]
            self._probed = areas[tuple(nearest)]

    def within(self, window: Window) -> Array:
        if self._probed is None:
            return np.full(window.shape, self._even)
        areas = self._probed
        for axis, (probes, span) in enumerate(zip(self._axes, window.slices)):
            centres = np.arange(span.start, span.stop) + 0.5
            areas = make_interp_spline(probes, areas, k=1, axis=axis)(centres)
        return areas
