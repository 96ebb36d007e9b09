"""The plane in which blocks are drawn: ground units, with the axes of the map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import make_interp_spline

from ..arrays import Array
from .distance_metric import Ground


@dataclass(frozen=True)
class LocalProjection:
    """Map coordinates that are true to scale, in ground units."""

    scale: float

    def forward(self, xy: Array) -> Array:
        return xy * self.scale

    def inverse(self, uv: Array) -> Array:
        return uv / self.scale


@dataclass(frozen=True)
class RowPlane(LocalProjection):
    """Each row of the map, stretched to the scale that it has at a central column.

    For degrees this is the sinusoidal projection about the area's own meridian. It keeps areas,
    and has no seam at 180° and no far side, so any map's blocks can be drawn back on it.
    """

    column: float
    y: Array
    stretch: Array
    slide: Array
    v: Array

    def forward(self, xy: Array) -> Array:
        x, y = xy.T
        u = (x - self.column) * np.interp(y, self.y, self.stretch)
        v = make_interp_spline(self.y, self.v, k=1)(y)
        return np.column_stack([u + np.interp(y, self.y, self.slide), v])

    def inverse(self, uv: Array) -> Array:
        y = make_interp_spline(self.v, self.y, k=1)(uv[:, 1])
        u = uv[:, 0] - np.interp(y, self.y, self.slide)
        return np.column_stack([u / np.interp(y, self.y, self.stretch) + self.column, y])


def local_projection_for(ground: Ground, xy: Array, frame: Array) -> LocalProjection:
    """The plane that suits the points `xy`, and reaches over the corners `frame`."""
    if ground.flat:
        return LocalProjection(ground.scale)
    column = float(xy[:, 0].min() + xy[:, 0].max()) / 2
    y = np.linspace(frame[:, 1].min(), frame[:, 1].max(), 513)
    step = y[1] - y[0]
    steps = ground.steps(np.column_stack([np.full_like(y, column), y]), *(np.eye(2) * step)) / step
    mapped = np.isfinite(steps).all(axis=(1, 2))
    y, east, north = y[mapped], steps[mapped, 0], steps[mapped, 1]
    stretch = np.linalg.norm(east, axis=1)
    stretch = np.maximum(stretch, stretch.max() / 1000)  # A pole has no width.
    along = (east * north).sum(axis=1) / stretch
    across = np.sqrt((north**2).sum(axis=1) - along**2)
    slide, v = (cumulative_trapezoid(rate, y, initial=0) for rate in (along, across))
    return RowPlane(1.0, column, y, stretch, slide, v)
