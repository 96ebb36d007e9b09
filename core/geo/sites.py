"""The locations of a set of samples, and the ground distances between them.

A "site" is one sample's location. Sites at the very same point are one "place".
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array
from .distance_metric import MAP_UNITS, Ground
from .grid import Grid
from .local_projection import LocalProjection, local_projection_for


@dataclass(frozen=True)
class Sites:
    """Map points with their distance metric. Samples of an image stand at their pixels' centres."""

    #: Map coordinates: shape (sites, 2).
    xy: Array
    ground: Ground = MAP_UNITS
    #: As WKT, or '' for none.
    crs: str = ""
    grid: Grid | None = None
    #: (row, column) of each site, where there is a grid.
    pixels: Array | None = None

    @classmethod
    def on_grid(cls, grid: Grid, pixels: Array) -> Sites:
        """Return sites at the centres of a grid's (row, column) pixels."""
        # Pixels are 64-bit on any system, so that their numbers across a large raster are too.
        return cls(grid.centres(pixels), grid.ground, grid.crs, grid, np.asarray(pixels, np.int64))

    def __len__(self) -> int:
        return len(self.xy)

    def take(self, index: Array) -> Sites:
        """Return the sites that some indices or a boolean mask choose."""
        pixels = None if self.pixels is None else self.pixels[index]
        return replace(self, xy=self.xy[index], pixels=pixels)

    @cached_property
    def space(self) -> Array:
        """Coordinates for k-d trees; see `Ground.space`."""
        return self.ground.space(self.xy)

    @cached_property
    def frame(self) -> Array:
        """The four map corners of the image's data, or else of a little more than the points."""
        if self.grid is not None:
            return self.grid.corners(self.grid.mapped)
        margin = np.ptp(self.xy, axis=0).max() / 100 or 1e-6
        west, south = self.xy.min(axis=0) - margin
        east, north = self.xy.max(axis=0) + margin
        return np.array([[west, north], [east, north], [east, south], [west, south]])

    @cached_property
    def plane(self) -> LocalProjection:
        """The local projection, in ground units, in which blocks are drawn."""
        return local_projection_for(self.ground, self.xy, self.frame)

    @cached_property
    def uv(self) -> Array:
        """The sites' coordinates in their `plane`: shape (sites, 2)."""
        return self.plane.forward(self.xy)

    @cached_property
    def place(self) -> Array:
        """A number from 0 for each site, which sites share when they are at the very same point."""
        keys = self.xy[:, 0] + 1j * self.xy[:, 1]  # One sortable value for both coordinates.
        return np.unique(keys, return_inverse=True)[1]

    @property
    def diagonal(self) -> float:
        """The ground diagonal of the sites' bounds."""
        return float(np.hypot(*np.ptp(self.uv, axis=0)))

    def distances(self, origins: Array, targets: Array) -> Array:
        """Return the ground distance from each of the sites `origins` to the nearest of `targets`.

        Both are indices of these sites.
        """
        # A tree that is not balanced is built and searched sooner, with the same answers.
        tree = cKDTree(self.space[targets], balanced_tree=False)
        chords, _ = tree.query(self.space[origins])
        return self.ground.arc(chords)
