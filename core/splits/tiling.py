"""Regular tiles over the plane."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True)
class Tiling:
    """Squares of side `size`, in rows down and columns right of `origin`."""

    size: float
    origin: tuple[float, float]

    def cells(self, uv: Array) -> Array:
        """The (row, column) of the tile that holds each point."""
        return np.floor((uv - self.origin)[:, ::-1] * (-1, 1) / self.size).astype(np.int64)

    def corners(self, cell: Array) -> Array:
        """The corners of one tile, in ring order."""
        square = cell + np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
        return square[:, ::-1] * (1, -1) * self.size + self.origin

    def touches(self, uv: Array, slack: float) -> bool:
        """Whether any point lies on an edge, where polygon tests could put it on either side."""
        nudge = np.array([1, -0.7]) * slack
        return bool((self.cells(uv + nudge) != self.cells(uv - nudge)).any())
