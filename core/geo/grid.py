"""The pixel grid of a raster, windows of it, and the way between pixels and map coordinates.

Pixels are (row, column) pairs. A `Ground` turns map coordinates into distances on the ground.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..language import tr
from .distance_metric import PIXELS, Ground

#: Where QGIS draws a raster without georeferencing: y runs from 0 at the top down to -height.
PIXEL_TRANSFORM = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)


class Window(NamedTuple):
    """A rectangle of pixels. `bottom` and `right` are one past its end."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        """The index that cuts this window out of a (rows, columns) array."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, rows: int, columns: int, shape: tuple[int, ...]) -> Window:
        """Return this window with a margin on each side, cut to a raster of the given shape."""
        return Window(
            max(self.top - rows, 0),
            max(self.left - columns, 0),
            min(self.bottom + rows, shape[0]),
            min(self.right + columns, shape[1]),
        )

    def overlap(self, other: Window) -> Window | None:
        """Return the part that both windows cover, or None if there is none."""
        both = Window(
            max(self.top, other.top),
            max(self.left, other.left),
            min(self.bottom, other.bottom),
            min(self.right, other.right),
        )
        return both if min(both.shape) > 0 else None

    def relative_to(self, outer: Window) -> Window:
        """Return this window in rows and columns that count from the top left of `outer`."""
        offset = (outer.top, outer.left, outer.top, outer.left)
        return Window(*np.subtract(self, offset).tolist())

    def tiles(self, rows: int, columns: int) -> list[Window]:
        """Return windows of at most this size that cover this one, in reading order."""
        return [
            Window(top, left, min(top + rows, self.bottom), min(left + columns, self.right))
            for top in range(self.top, self.bottom, rows)
            for left in range(self.left, self.right, columns)
        ]

    @classmethod
    def around(cls, pixels: Array) -> Window:
        """Return the smallest window that holds the given (row, column) pairs."""
        rows, columns = pixels.T  # numpy is slow to reduce both columns at once.
        return cls(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)


@dataclass(frozen=True)
class Grid:
    """A raster's size, GDAL geotransform, CRS as WKT ('' for none), and distance metric."""

    shape: tuple[int, int]
    transform: tuple[float, ...] = PIXEL_TRANSFORM
    crs: str = ""
    ground: Ground = PIXELS
    #: The window that holds the data, if it is known to be less than the raster.
    footprint: Window | None = None

    @property
    def mapped(self) -> Window:
        """The window that holds the data: the `footprint`, or else the whole raster.

        Blocks and random pixels are laid over it, so that a border of NoData does not move them.
        """
        return self.footprint or Window(0, 0, *self.shape)

    @property
    def georeferenced(self) -> bool:
        """Whether the raster has a geotransform of its own."""
        return self.transform != PIXEL_TRANSFORM

    @property
    def axes(self) -> Array:
        """The (x, y) map steps to the next row and to the next column, as the rows of a matrix."""
        _, x_column, x_row, _, y_column, y_row = self.transform
        return np.array([[x_row, y_row], [x_column, y_column]])

    def to_map(self, positions: Array) -> Array:
        """Return the map coordinates of (row, column) positions. Whole ones are pixel corners."""
        return positions @ self.axes + (self.transform[0], self.transform[3])

    def from_map(self, xy: Array) -> Array:
        """Return the fractional (row, column) positions of map points: the inverse of `to_map`."""
        return (xy - (self.transform[0], self.transform[3])) @ np.linalg.inv(self.axes)

    def centres(self, pixels: Array) -> Array:
        """Return the map coordinates of the centres of (row, column) pixels."""
        return self.to_map(pixels + 0.5)

    def pixels_at(self, xy: Array) -> tuple[Array, Array]:
        """Return the (row, column) under each map point, and whether the point is on the grid.

        The outer border counts as on it. A point that is off it gets (0, 0).
        """
        positions = np.round(self.from_map(self.ground.wrap(xy)), 6)
        inside = np.asarray(((positions >= 0) & (positions <= self.shape)).all(axis=1))
        pixels = np.floor(np.where(inside[:, None], positions, 0)).astype(np.int64)
        return np.minimum(pixels, np.subtract(self.shape, 1)), inside

    def corners(self, window: Window | None = None) -> Array:
        """Return the four map corners of a window, or of the whole grid, in ring order."""
        top, left, bottom, right = window or (0, 0, *self.shape)
        return self.to_map(np.array([[top, left], [top, right], [bottom, right], [bottom, left]]))

    def window_over(self, xy: Array) -> Window | None:
        """Return the window that spans the given map points, or None if they miss the grid."""
        positions = self.from_map(xy)
        first = np.clip(np.floor(positions.min(axis=0)), 0, self.shape).astype(np.int64)
        last = np.clip(np.floor(positions.max(axis=0)) + 1, 0, self.shape).astype(np.int64)
        return Window(*first.tolist(), *last.tolist()) if (last > first).all() else None

    def transform_from(self, row: float, column: float) -> tuple[float, ...]:
        """Return the geotransform of a raster whose top-left corner is at this position."""
        x, y = self.to_map(np.array([row, column]))
        return (float(x), *self.transform[1:3], float(y), *self.transform[4:])

    def pixel_steps(self, positions: Array) -> Array:
        """Return the ground vectors to the next row and the next column: (positions, 2, axes)."""
        if self.ground.flat:
            return np.tile(self.axes * self.ground.scale, (len(positions), 1, 1))
        return self.ground.steps(self.to_map(positions), *self.axes)

    @property
    def pixel_size(self) -> tuple[float, float]:
        """The ground height and width of the central pixel."""
        centre = np.array([self.shape]) / 2
        height, width = np.linalg.norm(self.pixel_steps(centre)[0], axis=1)
        return float(height), float(width)

    def thinned(self, stride: int) -> Grid:
        """Return the grid whose pixel centres are those of every `stride`-th row and column."""
        corner = 0.5 - stride / 2
        x, x_column, x_row, y, y_column, y_row = self.transform_from(corner, corner)
        transform = (x, x_column * stride, x_row * stride, y, y_column * stride, y_row * stride)
        shape = (math.ceil(self.shape[0] / stride), math.ceil(self.shape[1] / stride))
        return Grid(shape, transform, self.crs, self.ground)


@dataclass(frozen=True)
class Surface:
    """A named band in memory: one value per pixel of a grid, NaN where there is none."""

    values: Array
    grid: Grid
    name: str

    def at(self, xy: Array) -> Array:
        """Return the values under map points, which must lie on the grid."""
        pixels, _ = self.grid.pixels_at(xy)
        return self.values[tuple(pixels.T)]


def as_pixels(places: Array) -> Array:
    """Return (row, column) pairs as they are, and a table's row numbers as pixels of one column."""
    places = places.reshape(-1, 1) if places.ndim == 1 else places
    return np.pad(places, ((0, 0), (0, 2 - places.shape[1])))


def extent_text(xy: Array) -> str:
    """Return the bounds of map points as text, for a message."""
    west, south = xy.min(axis=0)
    east, north = xy.max(axis=0)
    return tr(
        "x {west:.8g} to {east:.8g}, y {south:.8g} to {north:.8g}",
        west=west,
        east=east,
        south=south,
        north=north,
    )
