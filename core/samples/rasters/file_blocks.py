"""The windows in which a raster file is best read, and the bound on GDAL's cache of it.

A file is stored in "blocks", which are strips or squares, and GDAL always decodes a whole one.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...arrays import Array, members
from ...geo.gdal_modules import gdal
from ...geo.grid import Window

#: Values held at once: pixels times bands.
READ_CELLS = 4_000_000
TILE_PIXELS = 512**2
#: A tile with a halo may hold so many times as much in single precision. The halo of a thin strip
#: would be most of what is read.
HALO_TILES = 6
#: What GDAL may keep of one raster. Tiles with a margin read each block several times.
CACHE_BYTES = 64 * 2**20
#: Pixels in fewer than one of so many rows are read row by row.
SPARSE_ROWS = 8


class FileBlocks:
    """The blocks of an open GDAL dataset."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._whole = Window(0, 0, dataset.RasterYSize, dataset.RasterXSize)
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        #: The width and the height of a block.
        self._columns, self._rows = bands[0].GetBlockSize()
        pixel_bytes = sum(gdal.GetDataTypeSize(band.DataType) for band in bands) // 8
        #: How many blocks of all bands may stay in GDAL's cache.
        self._most_cached = CACHE_BYTES // (self._columns * self._rows * pixel_bytes)
        #: The blocks that GDAL has cached, by row and column.
        self._cached: set[tuple[int, int]] = set()

    def windows(self, band_count: int) -> list[Window]:
        """Return windows that cover the raster, follow its blocks and fit in memory."""
        windows = self._whole.tiles(*self._tile(band_count, least_rows=self._whole.bottom))
        return sorted(windows, key=lambda each: (each.top // self._rows, each.left, each.top))

    def tiles(self, band_count: int) -> list[Window]:
        """Return windows that cover the raster, fit in memory, and can be a GeoTIFF's blocks."""
        width = self._whole.right
        pixels = min(READ_CELLS // band_count, TILE_PIXELS)
        side = max(2 ** int(np.log2(pixels) / 2), 16)
        is_tiled = self._columns < width
        if is_tiled and width > side:
            return self._whole.tiles(side, side)
        return self._whole.tiles(max(pixels // width, 1), width)

    def tiles_holding(self, pixels: Array, band_count: int, halo: int) -> Iterator[Array]:
        """Yield the positions in `pixels` of each group that is best read together.

        Pixels are grouped by the block that holds them, or by row if those are few.
        """
        height, width = self._whole.shape
        fits = width <= self._columns * self._most_cached and width * band_count <= READ_CELLS
        by_row = members(pixels[:, 0]) if fits and not halo else []
        if 0 < SPARSE_ROWS * len(by_row) < height:
            yield from by_row
            return
        size = self._tile(band_count, least_rows=1 + 8 * halo)
        down, across = (pixels.astype(np.int64) // size).T
        # One number for each tile, ordered by row of blocks, then by column, then by slice.
        yield from members((down * size[0] // self._rows * width + across) * height + down)

    def make_room(self, window: Window) -> None:
        """Flush GDAL's cache if reading a window would overfill it.

        Left alone, GDAL would keep up to 5 % of all memory.
        """
        down = range(window.top // self._rows, (window.bottom - 1) // self._rows + 1)
        across = range(window.left // self._columns, (window.right - 1) // self._columns + 1)
        blocks = set(itertools.product(down, across))
        added = len(blocks - self._cached)
        if added and len(self._cached) + added > self._most_cached:
            self._dataset.FlushCache()
            self._cached.clear()
        self._cached |= blocks

    def _tile(self, band_count: int, least_rows: int) -> tuple[int, int]:
        """Return the rows and columns of a tile to read.

        It is whole blocks, stacked to `least_rows` if memory allows, or a slice of a huge block.
        """
        fitting = max(READ_CELLS // (band_count * self._columns), 1)
        if fitting < self._rows:
            return 2 ** int(np.log2(fitting)), self._columns
        blocks_wanted = math.ceil(least_rows / self._rows)
        return self._rows * min(blocks_wanted, fitting // self._rows), self._columns
