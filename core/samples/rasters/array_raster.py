"""Rasters whose values are in memory: a user's array, or a window that was read from a file.

They are read like any `Raster`, and need no GDAL.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array, members
from ...geo.distance_metric import MAP_UNITS
from ...geo.grid import PIXEL_TRANSFORM, Grid, Window
from ...language import tr
from ...progress import Progress
from ..nodata.marks import HUGE
from .file_blocks import READ_CELLS
from .raster import Raster, RasterSource

#: The `fill_value` that numpy gives a masked array by itself: for floats, for whole numbers, and
#: as that is cut to 16 and to 8 bits.
_DEFAULT_FILL_VALUES = (1e20, 999_999, 16_959, 63)


@dataclass(frozen=True)
class ArraySource(RasterSource):
    """An array in the place of a raster file. Distances are pixels, or else map units."""

    #: (rows, columns, bands), or (rows, columns) for labels. A masked array declares its NoData, as
    #: a file does by its tag.
    values: Array = field(default_factory=lambda: np.empty((0, 0)), compare=False, repr=False)
    #: What a file would say of itself: its class names by code, its tags, and its geotransform.
    legend: Mapping[int, str] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    transform: tuple[float, ...] = PIXEL_TRANSFORM

    def open(self, progress: Progress | None = None) -> Raster:
        """Return the array as a raster."""
        return ArrayRaster(self, progress or Progress())


class ArrayRaster(Raster):
    """An array that is read by the same rules as a file."""

    def __init__(self, source: ArraySource, progress: Progress) -> None:
        self.source = source
        self.name = source.name
        self.grid = Grid((source.values.shape[0], source.values.shape[1]), source.transform)
        self.has_classes = bool(source.legend)
        self.legend = dict(source.legend)
        self._tags = dict(source.tags)
        self._progress = progress
        self._facts = {}
        self._values = source.values if source.values.ndim == 3 else source.values[..., None]
        precision = np.float16 if self._values.dtype == np.float16 else np.float64
        self._precisions = dict.fromkeys(self.measured_bands, precision)

    def measured(self, progress: Progress) -> Grid:
        """Return the grid, which measures distances in map units, or else in pixels."""
        if self.grid.georeferenced:
            return replace(self.grid, ground=MAP_UNITS)
        return super().measured(progress)

    @property
    def tags(self) -> dict[str, str]:
        """The metadata that came with the array."""
        return self._tags

    @property
    def files(self) -> list[str]:
        """An empty list, since no file holds the data."""
        return []

    @property
    def is_integer(self) -> bool:
        """Whether the array's type is one of whole numbers."""
        return self._values.dtype.kind != "f"

    @property
    def band_count(self) -> int:
        """The length of the array's last axis; 1 for a matrix."""
        return self._values.shape[2]

    @property
    def measured_bands(self) -> list[int]:
        """The numbers of all bands, from 1. An array has no alpha band."""
        return [*range(1, self.band_count + 1)]

    def good_bands(self, progress: Progress) -> list[int]:
        """Return the numbers of the bands that the source needs, or else of all."""
        return sorted(self.source.needed) or self.measured_bands

    def band_name(self, number: int) -> str:
        """Return "band 1" and so on, since an array names no bands."""
        return tr("band {number}", number=number)

    def wavelength(self, number: int) -> None:
        """Return None, since an array states no wavelengths."""
        return None

    def read_declared(self, window: Window, bands: Sequence[int]) -> Array:
        """Return (bands, rows, columns), with NaN for masked, infinite and huge values."""
        part = self._values[window.slices][..., np.subtract(bands, 1)]
        values = np.moveaxis(np.ma.getdata(part), 2, 0).astype(float)
        is_masked = np.moveaxis(np.ma.getmaskarray(part), 2, 0)
        return np.where(~is_masked & (np.abs(values) < HUGE), values, np.nan)

    def declares_nodata(self, number: int) -> bool:
        """Return whether the array masks part of a band, or has a `fill_value` that someone set.

        rasterio keeps a file's NoData as the `fill_value`, also where no pixel has it.
        """
        values = self._values
        if not isinstance(values, np.ma.MaskedArray) or values.dtype.kind == "b":
            return False
        if not np.isclose(float(values.fill_value), _DEFAULT_FILL_VALUES, atol=0).any():
            return True
        return bool(np.ma.is_masked(values[..., number - 1]))

    def _tag(self, number: int) -> None:
        return None

    def windows(self, band_count: int) -> list[Window]:
        """Return strips of whole rows that cover the array, each small enough to read at once."""
        return Window(0, 0, *self.grid.shape).tiles(self._rows(band_count), self.grid.shape[1])

    def tiles(self, band_count: int) -> list[Window]:
        """Return the same strips as `windows`."""
        return self.windows(band_count)

    def tiles_holding(self, pixels: Array, band_count: int, halo: int) -> Iterator[Array]:
        """Yield, for each strip, the indices of the (row, column) `pixels` that lie in it."""
        yield from members(pixels[:, 0] // self._rows(band_count))

    def _rows(self, band_count: int) -> int:
        """Return the height of a strip."""
        return max(READ_CELLS // (band_count * self.grid.shape[1]), 1)


class WindowInMemory(Raster):
    """Some bands in a window of a raster, held in memory so that any thread may read them."""

    def __init__(self, raster: Raster, window: Window, bands: Sequence[int]) -> None:
        self.name = raster.name
        self.grid = raster.grid
        self._window = window
        self._numbers = [*bands]
        self._values = raster.read_single(window, bands)

    def has_data(self, window: Window) -> Array:
        """Return (rows, columns): whether each pixel of a window has data in all held bands."""
        return ~np.isnan(self.read(window, self._numbers).sum(axis=0))

    def read(self, window: Window, bands: Sequence[int]) -> Array:
        """Return (bands, rows, columns) of a window that lies inside the held one."""
        rows, columns = window.relative_to(self._window).slices
        values = self._values[:, rows, columns]
        if [*bands] == self._numbers:
            return values
        return values[[self._numbers.index(number) for number in bands]]

    def read_single(self, window: Window, bands: Sequence[int]) -> Array:
        """Return the same as `read`, which is in single precision already."""
        return self.read(window, bands)

    def tiles_holding(self, pixels: Array, band_count: int, halo: int) -> Iterator[Array]:
        """Yield the indices of all `pixels` as one group, since all are in memory."""
        yield np.arange(len(pixels))
