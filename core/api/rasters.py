"""An image that says more of itself than a bare array does: a file, an xarray, or tiles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..geo.grid import PIXEL_TRANSFORM, Grid, Window
from ..progress import Progress
from ..samples.products.band_facts import BandFacts
from ..samples.rasters.array_raster import ArrayRaster, ArraySource
from ..samples.rasters.file_blocks import READ_CELLS
from ..samples.rasters.raster import Raster

#: What rasterio and rioxarray give an image without georeferencing.
_IDENTITY = (0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


class LazyValues:
    """Values of (rows, columns, bands) that are read only when a window of them is asked for."""

    shape: tuple[int, int, int]
    dtype: np.dtype[Any]
    ndim = 3

    def read(self, window: Window) -> np.ma.MaskedArray:
        """Return all bands of a window, masked where they have no data."""
        raise NotImplementedError

    def __getitem__(self, slices: tuple[slice, slice]) -> np.ma.MaskedArray:
        top, bottom, _ = slices[0].indices(self.shape[0])
        left, right, _ = slices[1].indices(self.shape[1])
        return self.read(Window(top, left, bottom, right))


@dataclass(frozen=True)
class DescribedSource(ArraySource):
    """`values` with what a file would say of each band. They may be `LazyValues`."""

    band_names: tuple[str, ...] = ()
    facts: tuple[BandFacts, ...] = ()
    #: For labels, the '#rrggbb' of each code in its colour table.
    colours: Mapping[int, str] = field(default_factory=dict)
    #: Whether it says where it has no data, and the value that stands for that, if one does.
    has_nodata: bool = False
    nodata: float | None = None
    #: If not empty, the only windows that hold anything. No two of them overlap.
    filled: tuple[Window, ...] = ()
    #: What its maps are to look like: a DataArray of (y, x), or the `Tile`s that it is made of.
    form: Any = field(default=None, compare=False, repr=False)

    @property
    def grid(self) -> Grid:
        """Its shape, transform and CRS."""
        return Grid(self.values.shape[:2], self.transform, self.crs or "")

    def open(self, progress: Progress | None = None) -> Raster:
        """Return it as a raster."""
        return DescribedRaster(self, progress or Progress())


class DescribedRaster(ArrayRaster):
    """A caller's image, which is read by the same rules as its file is in QGIS."""

    def __init__(self, source: DescribedSource, progress: Progress) -> None:
        super().__init__(source, progress)
        self._described = source
        self._facts = dict(enumerate(source.facts, 1))
        self.grid = source.grid

    measured = Raster.measured
    good_bands = Raster.good_bands

    def band_name(self, number: int) -> str:
        """Return a band's own name, or else its number."""
        return self._described.band_names[number - 1] or super().band_name(number)

    def wavelength(self, number: int) -> Any:
        """Return a band's wavelength with its unit, if it has one."""
        return self._facts[number].wavelength

    def declares_nodata(self, number: int) -> bool:
        """Return whether the image says where it lacks data."""
        return self._described.has_nodata

    def _tag(self, number: int) -> Any:
        return self._described.nodata

    def windows(self, band_count: int) -> list[Window]:
        """Cover all that it holds with windows that fit in memory."""
        strips = []
        for window in self._described.filled:
            width = window.shape[1]
            strips += window.tiles(max(READ_CELLS // (band_count * width), 1), width)
        return strips or super().windows(band_count)


def described(source: ArraySource) -> DescribedSource:
    """Return any source as a described one. A bare array says nothing of its bands."""
    if isinstance(source, DescribedSource):
        return source
    raster = source.open()
    count = raster.band_count
    values = np.ma.atleast_3d(source.values)
    return DescribedSource(
        **{**vars(source), "values": values},
        band_names=("",) * count,
        facts=(BandFacts(),) * count,
        has_nodata=any(map(raster.declares_nodata, raster.measured_bands)),
    )


def placement(transform: Any, crs: Any) -> dict[str, Any]:
    """Return rasterio's transform and CRS as the fields of a source."""
    terms = tuple(map(float, transform.to_gdal()))
    if terms == _IDENTITY:
        return {"transform": PIXEL_TRANSFORM, "crs": ""}
    return {"transform": terms, "crs": crs.to_wkt() if crs else ""}


def band_facts(
    scales: Sequence[Any], offsets: Sequence[Any], wavelengths: Sequence[Any], flags: Sequence[Any]
) -> tuple[BandFacts, ...]:
    """Return how to read each band. A flag of 0 marks a bad band, as in ENVI's `bbl`."""
    return tuple(
        BandFacts(
            float(scale or 1),
            float(offset or 0),
            str(wavelength).strip() or None,
            bool(str(flag).strip() and not str(flag).strip(" 0.")),
        )
        for scale, offset, wavelength, flag in zip(scales, offsets, wavelengths, flags)
    )


def whole_image(source: ArraySource, numbers: Sequence[int]) -> Array:
    """Return some bands of an image as (rows, columns, bands), in their unit, NaN for no data."""
    raster = source.open()
    values = np.empty((*raster.grid.shape, len(numbers)), np.float32)
    for window in raster.windows(len(numbers)):
        values[window.slices] = np.moveaxis(raster.read(window, numbers), 0, 2)
    return values
