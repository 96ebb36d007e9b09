"""The plane in which spatial blocks are drawn, so that they have their size on the ground.

Its coordinates (u, v) are in ground units, and run along the map's (x, y).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import make_interp_spline

from ..arrays import Array
from .distance_metric import Ground


@dataclass(frozen=True)
class LocalProjection:
    """The plane of a map that is true to scale, with `scale` ground units to one map unit."""

    scale: float

    def forward(self, xy: Array) -> Array:
        """Return map points as (u, v) in the plane."""
        return xy * self.scale

    def inverse(self, uv: Array) -> Array:
        """Return points of the plane as (x, y) on the map."""
        return uv / self.scale


@dataclass(frozen=True)
class RowPlane(LocalProjection):
    """The plane of any other map: each row stretched to the scale that it has at a central column.

    For degrees this is the sinusoidal projection about the area's own meridian. It keeps areas,
    and has no seam at 180° and no far side, so any map's blocks can be drawn back on it.
    """

    #: The map x of the central column.
    column: float
    #: The map y of the rows at which the next three are known. Other rows are interpolated.
    y: Array
    #: Ground units to one map unit along the row.
    stretch: Array
    #: The u of the central column, which drifts where it is not at right angles to the rows.
    slide: Array
    #: The row's v.
    v: Array

    def forward(self, xy: Array) -> Array:
        """Return map points as (u, v) in the plane."""
        x, y = xy.T
        u = (x - self.column) * np.interp(y, self.y, self.stretch)
        v = make_interp_spline(self.y, self.v, k=1)(y)
        return np.column_stack([u + np.interp(y, self.y, self.slide), v])

    def inverse(self, uv: Array) -> Array:
        """Return points of the plane as (x, y) on the map."""
        y = make_interp_spline(self.v, self.y, k=1)(uv[:, 1])
        u = uv[:, 0] - np.interp(y, self.y, self.slide)
        return np.column_stack([u / np.interp(y, self.y, self.stretch) + self.column, y])


def local_projection_for(ground: Ground, xy: Array, frame: Array) -> LocalProjection:
    """Return the plane that is centred on the map points `xy`, and covers the corners `frame`."""
    if ground.flat:
        return LocalProjection(ground.scale)
    column = float(xy[:, 0].min() + xy[:, 0].max()) / 2
    y = np.linspace(frame[:, 1].min(), frame[:, 1].max(), 513)
    step = y[1] - y[0]
    on_column = np.column_stack([np.full_like(y, column), y])
    # The ground vectors of one map unit in x and in y.
    steps = ground.steps(on_column, *(np.eye(2) * step)) / step
    on_earth = np.isfinite(steps).all(axis=(1, 2))
    y = y[on_earth]
    east = steps[on_earth, 0]
    north = steps[on_earth, 1]
    stretch = np.linalg.norm(east, axis=1)
    stretch = np.maximum(stretch, stretch.max() / 1000)  # A pole has no width.
    # The parts of the step in y that lie along the row, and across it.
    along = (east * north).sum(axis=1) / stretch
    across = np.sqrt((north**2).sum(axis=1) - along**2)
    slide = cumulative_trapezoid(along, y, initial=0)
    v = cumulative_trapezoid(across, y, initial=0)
    return RowPlane(1.0, column, y, stretch, slide, v)
