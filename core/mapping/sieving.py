"""The minimum mapping unit: GDAL's sieve, on a whole map, so that tiles leave no seams."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from ..arrays import Array
from ..errors import CancelledError
from ..geo.gdal_modules import gdal
from ..geo.grid import Window
from ..geo.writing import gdal_type
from ..progress import Progress
from ..teaching.new_labels import pixel_numbers

#: The share of the remaining progress that each pass takes, since their number is not known.
PASS_SHARE = 0.4
#: A window around a small patch reaches at least so many sides of the smallest square patch.
SIDES_AROUND = 3
#: An island of so many smallest patches is taken to hold a large one.
LARGEST_ISLAND = 1000
#: GDAL's sieve takes about 40 bytes for each patch, so a map with more is first sieved in strips.
MOST_PATCHES = 10_000_000
NO_CLASS = -1
#: A map's tag for its minimum mapping unit, in the square of the ground's unit.
MIN_AREA_TAG = "GEOHOLDOUT_MIN_AREA"

#: Gives the class at each of some pixels, or `NO_CLASS`.
Classify = Callable[[Array], Array]


@dataclass(frozen=True)
class Merging:
    """A map's minimum mapping unit as an area and in pixels, and the share of it that `changed`."""

    min_area: float
    pixels: int
    changed: float


def sieve(codes: Array, nodata: float, least_pixels: int, progress: Progress) -> Array:
    """Return a class map in which each smaller patch has the class of its largest neighbour.

    Pixels that touch only at a corner are no patch. An island in NoData that has no large patch
    gets its commonest class, so only a whole island can stay too small.
    """
    if _patch_corners(codes) > MOST_PATCHES:
        codes = _sieved_in_strips(codes, nodata, least_pixels, progress.part(0, PASS_SHARE))
        progress = progress.part(PASS_SHARE, 1)
    sieved = _until_settled(codes, nodata, least_pixels, progress).copy()
    if (sieved == nodata).any():
        _unite_islands(sieved, nodata, least_pixels)
    return sieved


def _patch_corners(codes: Array) -> int:
    """Return how many pixels differ from those above and to the left. GDAL counts patches so."""
    is_corner = codes[1:, 1:] != codes[1:, :-1]
    is_corner &= codes[1:, 1:] != codes[:-1, 1:]
    return int(np.count_nonzero(is_corner))


def _sieved_in_strips(codes: Array, nodata: float, least_pixels: int, progress: Progress) -> Array:
    """Merge most small patches of a very speckled map, a strip of rows at a time.

    A patch that touches its strip's first or last row may go on beyond it. It is left as it is, so
    no patch is cut in two.
    """
    height, width = codes.shape
    sieved = np.empty_like(codes)
    for strip in Window(0, 0, height, width).tiles(max(MOST_PATCHES // width, 1), width):
        before = codes[strip.slices]
        part = progress.part(strip.top / height, strip.bottom / height)
        after = _one_pass(before, nodata, least_pixels, part).copy()
        is_changed = after != before
        at_edge = is_changed.copy()
        at_edge[1:-1] = False
        for code in np.unique(before[at_edge]):
            was_of_class = is_changed & (before == code)
            after[ndimage.binary_propagation(at_edge & was_of_class, mask=was_of_class)] = code
        sieved[strip.slices] = after
    return sieved


def _unite_islands(codes: Array, nodata: float, least_pixels: int) -> None:
    """Give each island in NoData that has no large patch its commonest class, in place.

    On a sieved map, all patches of an island are large, or none is.
    """
    islands = ndimage.label(codes != nodata)[0]
    for number, box in enumerate(ndimage.find_objects(islands), 1):
        in_island = islands[box] == number
        if np.count_nonzero(in_island) > LARGEST_ISLAND * least_pixels:
            continue
        classes, counts = np.unique(codes[box][in_island], return_counts=True)
        commonest = classes[counts.argmax()]
        patches = ndimage.label(in_island & (codes[box] == commonest))[0]
        if np.bincount(patches.ravel())[1:].max() < least_pixels:
            codes[box][in_island] = commonest


def _until_settled(codes: Array, nodata: float, least_pixels: int, progress: Progress) -> Array:
    """Sieve until nothing changes.

    One pass leaves two small patches that are each other's largest neighbour.
    """
    while True:
        sieved = _one_pass(codes, nodata, least_pixels, progress.part(0, PASS_SHARE))
        if np.array_equal(sieved, codes):
            return codes
        codes = sieved
        progress = progress.part(PASS_SHARE, 1)


def _one_pass(codes: Array, nodata: float, least_pixels: int, progress: Progress) -> Array:
    raster = class_raster(codes, nodata)
    band = raster.GetRasterBand(1)
    with_progress(gdal.SieveFilter, (band, band.GetMaskBand(), band, least_pixels, 4), progress)
    return np.frombuffer(band.ReadRaster(), codes.dtype).reshape(codes.shape)


def class_raster(codes: Array, nodata: float) -> Any:
    """Return a GDAL dataset in memory with a copy of some class codes."""
    height, width = codes.shape
    raster = gdal.GetDriverByName("MEM").Create("", width, height, 1, gdal_type(codes.dtype.name))
    if raster is None:
        raise MemoryError
    raster.GetRasterBand(1).SetNoDataValue(float(nodata))
    raster.WriteRaster(0, 0, width, height, codes.tobytes())
    return raster


def with_progress(
    function: Callable[..., int], arguments: tuple[Any, ...], progress: Progress
) -> None:
    """Call one of GDAL's long functions, which then reports its progress and can be cancelled."""

    def report(fraction: float, *_: Any) -> bool:
        with suppress(CancelledError):  # It cannot pass through GDAL.
            progress.update(fraction)
        return not progress.is_cancelled()

    try:
        if function(*arguments, callback=report) != gdal.CE_None:
            raise RuntimeError(gdal.GetLastErrorMsg())
    finally:
        progress.check_cancel()


def sieved_at(pixels: Array, classify: Classify, shape: tuple[int, int], least: int) -> Array:
    """Return the classes that `sieve` would leave at some pixels, from windows around them.

    Whether a pixel's patch is too small is found exactly. Which of its neighbours is the largest
    is judged within its window.
    """
    classes = np.full(len(pixels), NO_CLASS)
    side = math.ceil(math.sqrt(least))
    reach = side
    undecided = np.arange(len(pixels))
    while len(undecided):
        cells = [Window.around(pixels[[index]]) for index in undecided]
        windows = [cell.grown(reach, reach, shape) for cell in cells]
        for index, window, codes in zip(undecided, windows, _classified(windows, classify)):
            centre = tuple(pixels[index] - window[:2])
            patches = ndimage.label(codes == codes[centre])[0]
            patch = np.argwhere(patches == patches[centre]) + window[:2]
            is_whole = np.abs(patch - pixels[index]).max() < reach
            if len(patch) >= least or codes[centre] == NO_CLASS:
                classes[index] = codes[centre]
            elif is_whole and reach >= SIDES_AROUND * side:
                classes[index] = sieve(codes, NO_CLASS, least, Progress())[centre]
            else:
                continue
            undecided = undecided[undecided != index]
        reach *= SIDES_AROUND
    return classes


def _classified(windows: list[Window], classify: Classify) -> list[Array]:
    """Return the classes in each window. A pixel that several share is classified once."""
    numbers = [pixel_numbers(np.mgrid[each.slices].reshape(2, -1).T) for each in windows]
    distinct = np.unique(np.concatenate(numbers))
    classes = classify(np.column_stack(np.divmod(distinct, 2**32))).astype(np.int32)
    return [
        classes[np.searchsorted(distinct, in_window)].reshape(window.shape)
        for window, in_window in zip(windows, numbers)
    ]
