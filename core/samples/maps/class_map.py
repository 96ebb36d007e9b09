"""Opening a map of predicted classes or numbers, and measuring the ground that it covers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.areas import PixelAreas
from ...geo.grid import Grid, Window
from ...geo.sources import open_raster
from ...phrases import counted
from ...progress import Progress
from ..areas.map_area import Polygons
from ..labels.task import are_measurements
from ..labels.values import MAX_CLASSES
from ..products.glimpse import glimpse
from ..products.legends import declares_classes
from ..rasters.class_codes import fill_codes, named_fill, zero_is_named_or_between
from ..rasters.raster import Raster, RasterSource
from ..rasters.spectra import read_pixels
from ..samples import Samples

#: Where each class lies is kept in this many rows and columns of cells.
CELLS = 128
#: Codes that are a map's fill, unless they are known to be classes.
DOUBTFUL_CODES = (0, 255, 65535, -1)


@dataclass(frozen=True)
class Cover:
    """How much ground each class of a map covers, and where."""

    #: The classes' codes, in rising order.
    codes: Array
    #: The number of pixels of each class.
    pixels: Array
    #: Ground area, as (classes, `CELLS`, `CELLS`).
    cells: Array

    @property
    def areas(self) -> Array:
        """The ground area of each class."""
        return self.cells.sum(axis=(1, 2))

    @property
    def chances(self) -> Array:
        """Each class's shares of its own area, by cell."""
        return self.cells / self.areas[:, None, None]


def cell_of(pixels: Array, shape: tuple[int, int]) -> Array:
    """Return the row and column of the cell that holds each pixel of a raster of this `shape`."""
    return pixels * CELLS // shape


def open_class_map(source: RasterSource, progress: Progress) -> Raster:
    """Open a map whose fill is told from its classes by their codes, not by where they lie."""
    return single_band(replace(source, has_no_collar=True).open(progress))


def open_number_map(
    source: RasterSource, locate: Callable[[Grid], Samples], progress: Progress
) -> Raster:
    """Open a map of numbers. What looks like a collar is data if most labels on it have its value.

    `locate` gives the labels on the map's grid. It is called only where there is a collar.
    """
    raster = single_band(source.open(progress.quiet()))
    collar = raster.fill.outline.collar
    if collar is not None:
        whole = replace(source, has_no_collar=True)
        quiet = progress.quiet().part(0, 0)
        samples = locate(raster.measured(quiet))
        pixels = np.asarray(samples.sites.pixels)
        mapped = read_pixels(whole.open(quiet), pixels, [1], 0, quiet, float).ravel()
        value = raster.physical(1, collar.value)
        labels = samples.labels.values[mapped == value]
        if 2 * np.count_nonzero(labels == value) > len(labels):
            source = whole
    return source.open(progress)


def looks_like_numbers(source: RasterSource) -> bool:
    """Return whether a map's values are plainly measurements, by a glimpse of them."""
    dataset = open_raster(source.path)
    values, counts = np.unique(glimpse(dataset.GetRasterBand(1)), return_counts=True)
    return not declares_classes(dataset) and are_measurements(values, counts)


def single_band(raster: Raster) -> Raster:
    """Return the raster, or refuse it if it has several bands."""
    if raster.band_count > 1:
        raise InputError(
            "'{name}' has {bands}. Give a raster with one band of predicted classes or values, "
            "not an image or class probabilities.",
            name=raster.name,
            bands=counted(raster.band_count, "band"),
        )
    return raster


def check_whole(codes: Array, name: str) -> None:
    """Refuse the distinct values of the raster `name` if they cannot be class codes."""
    if len(codes) > MAX_CLASSES or (codes != np.round(codes)).any():
        raise InputError(
            "'{name}' holds fractions, or over {limit} values, so it is no class map. Give a "
            "raster of whole class codes. For the accuracy of a map of numbers, set TASK.",
            name=name,
            limit=MAX_CLASSES,
        )


def value_tiles(
    raster: Raster, grid: Grid, progress: Progress
) -> Iterator[tuple[Window, Array, Array]]:
    """Yield each tile's window, its values in the first band, and its pixels' ground areas."""
    areas = PixelAreas(grid)
    tiles = raster.tiles(4)
    for done, window in enumerate(tiles):
        progress.update(done / len(tiles))
        yield window, raster.read(window, [1])[0], areas.within(window)


def measure_cover(
    raster: Raster,
    grid: Grid,
    classes: Collection[float],
    progress: Progress,
    area: Polygons | None = None,
) -> Cover:
    """Return the ground that each class covers within the `area`, or else the whole map.

    Fill is unmapped, and so is 0 in a map that declares no NoData, unless they are among the codes
    that are known to be `classes`.
    """
    pixels: dict[float, int] = {}
    cells: dict[float, Array] = {}
    for window, values, areas in value_tiles(raster, grid, progress):
        mapped = ~np.isnan(values) & (True if area is None else area.cover(window))
        codes, class_index, counts = np.unique(
            values[mapped], return_inverse=True, return_counts=True
        )
        check_whole(np.union1d(codes, list(pixels)), raster.name)
        cell = _cells(window, grid)[mapped]
        sums = np.bincount(class_index * CELLS**2 + cell, areas[mapped], len(codes) * CELLS**2)
        for key, count, class_cells in zip(codes.tolist(), counts, sums.reshape(-1, CELLS, CELLS)):
            pixels[key] = pixels.get(key, 0) + count
            cells[key] = cells.get(key, 0) + class_cells
    for value in fill_codes(raster, pixels, classes):
        progress.warn(
            "{pixels} of the fill value {value:g} count as unmapped. If it is a class, set "
            "KEEP_FILL.",
            pixels=counted(pixels.pop(value), "pixel"),
            value=value,
        )
    if 0 in pixels and not (0 in classes or _zero_is_class(raster, pixels)):
        progress.note(
            "{pixels} of value 0 count as unmapped. If 0 is a class, set ZERO_IS_LABEL.",
            pixels=counted(pixels.pop(0), "pixel"),
        )
    if not pixels:
        raise InputError("'{name}' holds only 0 and NoData. Give the class map.", name=raster.name)
    codes = np.array(sorted(pixels))
    return Cover(
        codes,
        np.array([pixels[class_index] for class_index in codes]),
        np.array([cells[class_index] for class_index in codes]),
    )


def _zero_is_class(raster: Raster, codes: Collection[float]) -> bool:
    if zero_is_named_or_between(raster, codes):
        return True
    return raster.declares_nodata(1) and 0 not in named_fill(raster)


def measure_numbers(
    raster: Raster, grid: Grid, progress: Progress, area: Polygons | None = None
) -> tuple[Cover, float]:
    """Return a map of numbers as the cover of one class, and its mean by ground area."""
    cells = np.zeros(CELLS**2)
    pixels = 0
    total = 0.0
    for window, values, areas in value_tiles(raster, grid, progress):
        mapped = ~np.isnan(values) & (True if area is None else area.cover(window))
        cells += np.bincount(_cells(window, grid)[mapped], areas[mapped], CELLS**2)
        pixels += int(mapped.sum())
        total += float(values[mapped] @ areas[mapped])
    cover = Cover(np.zeros(1), np.array([pixels]), cells.reshape(1, CELLS, CELLS))
    return cover, total / cells.sum()


def _cells(window: Window, grid: Grid) -> Array:
    """Return the flat index of the cell that holds each pixel of a window."""
    rows, columns = (np.r_[at] * CELLS // size for at, size in zip(window.slices, grid.shape))
    return np.add.outer(rows * CELLS, columns)
