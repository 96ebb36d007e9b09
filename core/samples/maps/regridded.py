"""A map resampled to another raster's grid by nearest neighbour, so its values stay the same."""

from __future__ import annotations

import copy
import math
import threading
from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Array, members
from ...geo.grid import Grid, Window
from ...geo.sites import Sites
from ...progress import Progress
from ..loading.target import transform_sites
from ..rasters.alignment import Alignment
from ..rasters.raster import Raster

#: The side of the tiles in which it is read.
TILE = 512
#: A raster reaches beyond the grid if less than this share of it lies under the grid.
LEAST_SHARE_ON_GRID = 0.9


class Regridded(Raster):
    """A raster on another `grid`, whose pixels take the value at their centres.

    Any thread may read it.
    """

    def __init__(self, raster: Raster, grid: Grid, progress: Progress) -> None:
        self.source = raster.source
        self.name = raster.name
        self.grid = grid
        self.legend = raster.legend
        self.undeclared_bands = raster.undeclared_bands
        self.original = raster
        self._alignment = Alignment(raster, grid, progress, nearest=True)
        self._codes: Array | None = None
        self._reading = threading.Lock()

    def only(self, codes: Array) -> Regridded:
        """Return the same raster, with no data wherever it has none of some codes."""
        other = copy.copy(self)
        other._codes = codes
        return other

    def measured(self, progress: Progress) -> Grid:
        """Return the grid that it was put on, which has its ground already."""
        return self.grid

    @property
    def footprint(self) -> Window | None:
        """A window of the grid that holds all of the raster."""
        original_grid = self._alignment.own_grid
        under = self._alignment.under
        if original_grid is self.grid or under is None:
            return self.original.footprint
        steps = np.linspace(under[:2], under[2:], 17)
        lattice = np.stack(np.meshgrid(*steps.T), axis=-1).reshape(-1, 2)
        xy = _in_crs_of(
            Sites(original_grid.to_map(lattice), original_grid.ground, original_grid.crs), self.grid
        )
        return self.grid.window_over(xy[np.isfinite(xy).all(axis=1)])

    @property
    def reaches_beyond(self) -> bool:
        """Whether a good part of the raster lies off the grid."""
        under = self._alignment.under
        if under is None:
            return False
        return math.prod(under.shape) < LEAST_SHARE_ON_GRID * math.prod(self.original.grid.shape)

    @property
    def measured_bands(self) -> list[int]:
        """The numbers of all the original's bands but alpha."""
        return self.original.measured_bands

    def declares_nodata(self, number: int) -> bool:
        """Return whether the original says where a band lacks data."""
        return self.original.declares_nodata(number)

    def read(self, window: Window, bands: Sequence[int]) -> Array:
        """Return the values in a window of the grid as (bands, rows, columns), NaN for no data."""
        with self._reading:
            values = self._alignment.read(
                window, lambda part: self.original.read(part, bands), len(bands)
            )
        if self._codes is None:
            return values
        return np.where(np.isin(values, self._codes), values, np.nan)

    def tiles(self, band_count: int) -> list[Window]:
        """Return square windows that cover the `footprint`, or else the whole grid."""
        return (self.footprint or Window(0, 0, *self.grid.shape)).tiles(TILE, TILE)

    def tiles_holding(self, pixels: Array, band_count: int, halo: int) -> Iterator[Array]:
        """Yield the indices of the `pixels` in each tile that holds any."""
        yield from members((pixels // TILE) @ (self.grid.shape[1], 1))


def sites_on(grid: Grid, sites: Sites) -> tuple[Sites, Array]:
    """Return the pixels of a grid at some sites in any CRS, and which of the sites lie on it."""
    pixels, inside = grid.pixels_at(np.nan_to_num(_in_crs_of(sites, grid), nan=1e30, posinf=1e30))
    return Sites.on_grid(grid, pixels), inside


def _in_crs_of(sites: Sites, grid: Grid) -> Array:
    """Return the coordinates of some sites in a grid's CRS."""
    return transform_sites(Sites(grid.corners(), grid.ground, grid.crs), sites, Progress())
