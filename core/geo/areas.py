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
    """The ground areas of a grid's pixels, in the square of its distance unit (usually m²)."""

    def __init__(self, grid: Grid) -> None:
        # The probes' rows and columns. They must ascend, even if there is only one pixel.
        self._axes = [np.linspace(0.5, max(size - 0.5, 0.51), PROBES) for size in grid.shape]
        self._constant_area = abs(float(np.linalg.det(grid.axes))) * grid.ground.scale**2
        self._probed = None
        if not grid.ground.flat:
            probes = np.stack(np.meshgrid(*self._axes, indexing="ij"), axis=-1).reshape(-1, 2)
            steps = grid.pixel_steps(probes)
            areas = np.linalg.norm(np.cross(steps[:, 0], steps[:, 1]), axis=1).reshape(PROBES, -1)
            # The corners of a world map lie off the Earth. They take the nearest area on it.
            nearest = ndimage.distance_transform_edt(np.isnan(areas), return_indices=True)[1]
            self._probed = areas[tuple(nearest)]

    def within(self, window: Window) -> Array:
        """Return the area of each pixel of a window, as (rows, columns)."""
        if self._probed is None:
            return np.full(window.shape, self._constant_area)
        areas = self._probed
        for axis, (probes, span) in enumerate(zip(self._axes, window.slices)):
            centres = np.arange(span.start, span.stop) + 0.5
            areas = make_interp_spline(probes, areas, k=1, axis=axis)(centres)
        return areas
