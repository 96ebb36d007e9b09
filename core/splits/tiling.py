"""The geometry of square and hexagonal tilings of a plane.

Points are (u, v) in ground units, with u right and v up. A tile's "cell" is its (row, column).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

#: The distance between rows of hexagons that are 1 across the flats.
_ROW_STEP = np.sqrt(3) / 2


@dataclass(frozen=True)
class Tiling:
    """Squares of side `size`, in rows down and columns right of `origin`."""

    size: float
    origin: tuple[float, float]

    def cells(self, uv: Array) -> Array:
        """Return the (row, column) of the tile that holds each point."""
        down_and_across = (uv - self.origin)[:, ::-1] * (-1, 1)
        return np.floor(down_and_across / self.size).astype(np.int64)

    def corners(self, cell: Array) -> Array:
        """Return the (u, v) corners of one tile, in ring order."""
        square = cell + np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
        return square[:, ::-1] * (1, -1) * self.size + self.origin

    def touches(self, uv: Array, slack: float) -> bool:
        """Tell whether any point lies within about `slack` of an edge.

        Polygon tests could put such a point on either side.
        """
        nudge = np.array([1, -0.7]) * slack
        return bool((self.cells(uv + nudge) != self.cells(uv - nudge)).any())


@dataclass(frozen=True)
class HexagonTiling(Tiling):
    """Hexagons that are `size` across the flats, point up; odd rows are shifted right by half."""

    def cells(self, uv: Array) -> Array:
        """Return the (row, column) of the hexagon that holds each point."""
        across, down = ((uv - self.origin) * (1, -1) / self.size).T
        # The nearest centre in the row above and in the row below, and then the nearer of the two.
        rows = np.floor(down / _ROW_STEP) + np.array([[0], [1]])
        columns = np.round(across - rows % 2 / 2)
        nearer = np.hypot(across - columns - rows % 2 / 2, down - rows * _ROW_STEP).argmin(axis=0)
        cells = np.column_stack([np.choose(nearer, rows), np.choose(nearer, columns)])
        return cells.astype(np.int64)

    def corners(self, cell: Array) -> Array:
        """Return the six (u, v) corners of one hexagon, in ring order."""
        # Whole steps, so that neighbours compute the very same corners.
        row, column = cell
        halves = 2 * column + row % 2 + np.array([0, 1, 1, 0, -1, -1])
        thirds = 3 * row + np.array([-2, -1, 1, 2, 1, -1])
        return np.column_stack([halves / 2, -thirds * _ROW_STEP / 3]) * self.size + self.origin
