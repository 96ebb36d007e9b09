"""The pixel grid of a raster."""

from __future__ import annotations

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
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, rows: int, columns: int, shape: tuple[int, ...]) -> Window:
        """This window with a margin, inside a raster of the given shape."""
        return Window(
            max(self.top - rows, 0),
            max(self.left - columns, 0),
            min(self.bottom + rows, shape[0]),
            min(self.right + columns, shape[1]),
        )

    def overlap(self, other: Window) -> Window | None:
        both = Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return both if min(both.shape) > 0 else None

    def relative_to(self, outer: Window) -> Window:
        return Window(*np.subtract(self, outer[:2] * 2).tolist())

    def tiles(self, rows: int, columns: int) -> list[Window]:
        """Cover this window with windows of at most this size, in reading order."""
        return [
            Window(top, left, min(top + rows, self.bottom), min(left + columns, self.right))
            for top in range(self.top, self.bottom, rows)
            for left in range(self.left, self.right, columns)
        ]

    @classmethod
    def around(cls, pixels: Array) -> Window:
        """The smallest window that holds the given (row, column) pairs."""
        rows, columns = pixels.T  # numpy is slow to reduce both columns at once.
        return cls(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)


@dataclass(frozen=True)
class Grid:
    """A raster's size and GDAL geotransform, its CRS as WKT ('' for none) and its ground."""

    shape: tuple[int, int]
    transform: tuple[float, ...] = PIXEL_TRANSFORM
    crs: str = ""
    ground: Ground = PIXELS
    #: The window that holds the data, if it is known to be less than the raster.
    footprint: Window | None = None

    @property
    def mapped(self) -> Window:
        """Blocks and random pixels are laid over this window, so a collar does not move them."""
        return self.footprint or Window(0, 0, *self.shape)

    @property
    def georeferenced(self) -> bool:
        return self.transform != PIXEL_TRANSFORM

    @property
    def axes(self) -> Array:
        """The map steps to the next row and to the next column, one above the other."""
        _, x_column, x_row, _, y_column, y_row = self.transform
        return np.array([[x_row, y_row], [x_column, y_column]])

    def to_map(self, positions: Array) -> Array:
        """Map coordinates of (row, column) positions, where whole numbers are pixel corners."""
        return positions @ self.axes + (self.transform[0], self.transform[3])

    def from_map(self, xy: Array) -> Array:
        """The inverse of `to_map`."""
        return (xy - (self.transform[0], self.transform[3])) @ np.linalg.inv(self.axes)

    def centres(self, pixels: Array) -> Array:
        return self.to_map(pixels + 0.5)

    def pixels_at(self, xy: Array) -> tuple[Array, Array]:
        """The pixel under each point, and whether it is on the grid. The outer border is on it."""
        positions = np.round(self.from_map(self.ground.wrap(xy)), 6)
        inside = np.asarray(((positions >= 0) & (positions <= self.shape)).all(axis=1))
        pixels = np.floor(np.where(inside[:, None], positions, 0)).astype(np.int64)
        return np.minimum(pixels, np.subtract(self.shape, 1)), inside

    def corners(self, window: Window | None = None) -> Array:
        """The four map corners of a window, or of the whole grid, in ring order."""
        top, left, bottom, right = window or (0, 0, *self.shape)
        return self.to_map(np.array([[top, left], [top, right], [bottom, right], [bottom, left]]))

    def window_over(self, xy: Array) -> Window | None:
        """The part of the grid that spans the given map points; None where they miss it."""
        positions = self.from_map(xy)
        first = np.clip(np.floor(positions.min(axis=0)), 0, self.shape).astype(np.int64)
        last = np.clip(np.floor(positions.max(axis=0)) + 1, 0, self.shape).astype(np.int64)
        return Window(*first.tolist(), *last.tolist()) if (last > first).all() else None

    def transform_from(self, row: float, column: float) -> tuple[float, ...]:
        """The geotransform of a raster whose first corner is at this position."""
        x, y = self.to_map(np.array([row, column]))
        return (float(x), *self.transform[1:3], float(y), *self.transform[4:])

    def pixel_steps(self, positions: Array) -> Array:
        """The ground vectors to the next row and the next column, at each position."""
        if self.ground.flat:
            return np.tile(self.axes * self.ground.scale, (len(positions), 1, 1))
        return self.ground.steps(self.to_map(positions), *self.axes)

    @property
    def pixel_size(self) -> tuple[float, float]:
        """The ground height and width of the central pixel."""
        height, width = np.linalg.norm(self.pixel_steps(np.array([self.shape]) / 2)[0], axis=1)
        return float(height), float(width)

    def thinned(self, stride: int) -> Grid:
        """The grid whose centres are those of every `stride`-th row and column."""
        x, x_column, x_row, y, y_column, y_row = self.transform_from(*[0.5 - stride / 2] * 2)
        transform = (x, x_column * stride, x_row * stride, y, y_column * stride, y_row * stride)
        shape = (-(-self.shape[0] // stride), -(-self.shape[1] // stride))
        return Grid(shape, transform, self.crs, self.ground)


@dataclass(frozen=True)
class Surface:
    """One value per pixel, NaN where there is none."""

    values: Array
    grid: Grid
    name: str

    def at(self, xy: Array) -> Array:
        """The values under map points that lie on the grid."""
        return self.values[tuple(self.grid.pixels_at(xy)[0].T)]


def as_pixels(places: Array) -> Array:
    """Return (row, column) pairs as they are, and a table's row numbers as pixels of one column."""
    places = places.reshape(-1, 1) if places.ndim == 1 else places
    return np.pad(places, ((0, 0), (0, 2 - places.shape[1])))


def extent_text(xy: Array) -> str:
    """The bounds of some map points, for a message."""
    (west, south), (east, north) = xy.min(axis=0), xy.max(axis=0)
    return tr(
        "x {west:.8g} to {east:.8g}, y {south:.8g} to {north:.8g}",
        west=west,
        east=east,
        south=south,
        north=north,
    )
