"""Exact sums over all pairs of pixels by distance, for semivariograms and correlograms, by FFT.

With the mask m and the centred values z (zero where masked), the number of pairs at each offset is
corr(m, m), their products add up to corr(z, z), and their squared differences to
corr(z², m) + corr(m, z²) - 2 corr(z, z). Several "planes" of values share one mask, and their terms
are added up.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import fft
from scipy.interpolate import RectBivariateSpline

from ..arrays import TIE, Array
from ..geo.grid import Grid, Window
from ..geo.sites import Sites
from ..progress import Progress
from .lags import AZIMUTHS, LagSums, across_sectors, add_up, bin_of, direction_between

#: The side of a tile, and the longest lag in pixels; together they bound the memory.
TILE = 2048
MAX_REACH = 1024
#: Where pixels change size across the map, it is cut into strips that differ by about this share.
SCALE_STEP = 0.02
MAX_STRIPS = 12
#: Where they do, offsets are taken this much further than the longest lag at the tile's centre.
_CURVED_SLACK = 1.5
#: And their true lengths are measured at this many offsets a side.
_BEND_PROBES = 32


def raster_lag_sums(values: Array, grid: Grid, edges: Array, progress: Progress) -> LagSums:
    """Return the sums over all pairs of pixels that are not NaN and at most `edges[-1]` apart.

    If that is more than `MAX_REACH` pixels, only every second, third, … row and column is used.
    """
    reach = min(edges[-1] / min(grid.pixel_size), max(grid.shape))
    stride = int(np.ceil(reach / MAX_REACH))
    if stride > 1:
        progress.note(
            "Lags reach {reach:,.0f} pixels, so 1 in {stride} rows and columns is used. With a "
            "MAX_LAG up to {distance}, all are.",
            reach=reach,
            stride=stride,
            distance=grid.ground.length(MAX_REACH * min(grid.pixel_size)),
        )
        values = values[::stride, ::stride]
        grid = grid.thinned(stride)
    lowest = np.nanmin(values)
    # A constant raster must be centred to exactly zero.
    mean = float(lowest if lowest == np.nanmax(values) else np.nanmean(values))
    sums = np.zeros((4, len(AZIMUTHS), len(edges) - 1))
    squares = 0.0
    count = 0
    tiles = [tile for tile in _tiles(grid) if not np.isnan(values[tile.slices]).all()]
    for done, tile in enumerate(tiles):
        progress.update(done / len(tiles))
        sums += _tile_sums(values[None], mean, tile, grid, edges)
        squares += np.nansum((values[tile.slices] - mean) ** 2)
        count += int(np.count_nonzero(~np.isnan(values[tile.slices])))
    pairs, distances, squared_differences, products = sums / 2  # Each pair came in both orders.
    unit = grid.ground.unit
    return LagSums(edges, pairs, distances, squared_differences, products, squares / count, unit)


def pixel_lag_sums(sites: Sites, centred: Array, edges: Array) -> Array:
    """Return the (4, bins) sums over all pairs of sites, which are distinct pixels of a flat grid.

    `centred` has a row of values for each pixel. The sums are of counts, distances, squared
    differences and products.
    """
    if sites.grid is None or sites.pixels is None:
        raise ValueError("The sites are not on a grid.")
    window = Window.around(sites.pixels)
    rows, columns = (sites.pixels - window[:2]).T
    planes = np.full((centred.shape[1], *window.shape), np.nan)
    planes[:, rows, columns] = centred.T
    cropped = replace(sites.grid, shape=window.shape, footprint=None)
    ordered_sums = _tile_sums(planes, 0.0, Window(0, 0, *window.shape), cropped, edges)
    return ordered_sums.sum(axis=1) / 2


def _tiles(grid: Grid) -> list[Window]:
    """Return windows that cover the grid, in each of which pixels are of nearly one size."""
    counts = np.ceil(np.divide(grid.shape, TILE))
    if not grid.ground.flat:
        along = np.linspace(0.05, 0.95, 5)
        probes = np.stack(np.meshgrid(along, along, indexing="ij"), axis=-1) * grid.shape
        sizes = np.linalg.norm(grid.pixel_steps(probes.reshape(-1, 2)), axis=2).reshape(5, 5, 2)
        # Down and across: the steepest relative change between probes, times the four steps.
        change = [
            np.fmax.reduce(np.abs(np.diff(np.log(sizes), axis=axis)), None, initial=0) * 4
            for axis in (0, 1)
        ]
        counts = np.maximum(counts, np.minimum(np.ceil(np.divide(change, SCALE_STEP)), MAX_STRIPS))
    rows, columns = (
        np.unique(np.linspace(0, size, int(count) + 1).astype(np.int64)).tolist()
        for size, count in zip(grid.shape, counts)
    )
    return [
        Window(top, left, bottom, right)
        for top, bottom in zip(rows, rows[1:])
        for left, right in zip(columns, columns[1:])
    ]


def _tile_sums(planes: Array, mean: float, tile: Window, grid: Grid, edges: Array) -> Array:
    """Return the sums over the ordered pairs whose first pixel lies in the tile.

    The shape is (4, directions, bins), for counts, distances, squared differences and products.
    """
    centre = _centre_of_data(planes[0], tile)
    steps = grid.pixel_steps(centre[None])[0]
    slack = 1 + TIE if grid.ground.flat else _CURVED_SLACK
    # The most rows and columns that the longest lag can span.
    reach = edges[-1] * slack * np.sqrt(np.diag(np.linalg.inv(steps @ steps.T)))
    halo = np.minimum(reach, np.subtract(grid.shape, 1)).astype(np.int64)
    around = tile.grown(halo[0], halo[1], grid.shape)
    # The FFTs are padded so that no offset within the halo wraps around.
    needed = np.maximum(np.subtract(around[2:], tile[:2]), np.subtract(tile[2:], around[:2])) + halo
    size = [fft.next_fast_len(int(length), real=True) for length in needed]

    spectra = _pair_spectra(planes, mean, tile, around, size)
    rows, columns = (np.arange(-length, length + 1) for length in halo)
    mirrored = around == tile and grid.ground.flat  # Then an offset equals its opposite.
    rows = rows[halo[0] :] if mirrored else rows
    # The tile's spectra start at its own corner, which shifts every offset by the margin.
    down = rows + tile.top - around.top
    across = columns + tile.left - around.left

    def at_offsets(spectrum: Array) -> Array:
        """Transform back one axis at a time, so that the second takes only the wanted rows."""
        return fft.irfft(fft.ifft(spectrum, axis=0, overwrite_x=True)[down], size[1])[:, across]

    pairs = np.rint(at_offsets(spectra.pairs))
    products = at_offsets(spectra.products)
    squares = at_offsets(spectra.squares)

    distances, direction = _offsets(grid, centre, steps, rows, columns)
    bins = np.where(pairs > 0, bin_of(distances, edges), -1)
    terms = [pairs, pairs * distances, np.maximum(squares - 2 * products, 0), products]
    if mirrored:
        bins[0, : halo[1]] = -1  # At row offset 0, the left half mirrors the right.
    return add_up(direction, bins, len(edges) - 1, terms) * (2 if mirrored else 1)


def _centre_of_data(values: Array, tile: Window) -> Array:
    """Return the mean (row, column) position in the raster of a tile's pixels with data."""
    present = ~np.isnan(values[tile.slices])
    counts = (np.count_nonzero(present, axis=axis) for axis in (1, 0))
    return np.array([np.arange(len(n)) @ n / n.sum() for n in counts]) + tile[:2] + 0.5


class _Spectra(NamedTuple):
    """The Fourier transforms of corr(m, m), corr(z, z), and corr(z², m) + corr(m, z²)."""

    pairs: Array
    products: Array
    squares: Array


def _pair_spectra(
    planes: Array, mean: float, tile: Window, around: Window, size: list[int]
) -> _Spectra:
    """Return the spectra of the pairs from the pixels of a `tile` to those `around` it."""

    def spectrum(layer: Array) -> Array:
        return fft.fft(fft.rfft(layer, size[1]), size[0], axis=0)

    def of_both_ends(layer: Array) -> tuple[Array, Array]:
        """Return the conjugate spectrum of the first pixels, and the spectrum of the second."""
        second = spectrum(layer)
        first = second if around == tile else spectrum(layer[tile.relative_to(around).slices])
        return first.conj(), second

    mask = ~np.isnan(planes[0][around.slices])
    squares: Any = 0.0
    products: Any = 0.0
    for plane in planes:
        centred = np.where(mask, plane[around.slices] - mean, 0)
        squares += centred**2
        products += np.multiply(*of_both_ends(centred))
    first_mask, second_mask = of_both_ends(mask.astype(float))
    first_squares, second_squares = of_both_ends(squares)
    return _Spectra(
        pairs=first_mask * second_mask,
        products=products,
        squares=first_squares * second_mask + first_mask * second_squares,
    )


def _offsets(
    grid: Grid, centre: Array, steps: Array, rows: Array, columns: Array
) -> tuple[Array, Array]:
    """Return the ground length and the direction of each (row, column) offset from `centre`."""
    to_ground = grid.axes
    if not grid.ground.flat:
        to_ground = to_ground * np.linalg.norm(np.linalg.solve(grid.axes, steps), axis=1)
    east, north = (np.add.outer(rows * step[0], columns * step[1]) for step in to_ground.T)
    distances = _lengths(steps, rows, columns)
    if not grid.ground.flat:
        distances *= _bend(grid, centre, steps, rows, columns)
    return distances, direction_between(across_sectors(east, north), np.zeros(len(AZIMUTHS)))


def _lengths(steps: Array, rows: Array, columns: Array) -> Array:
    """Return the ground length of each (row, column) offset, if all pixels had these `steps`."""
    return np.sqrt(sum(np.add.outer(rows * row, columns * column) ** 2 for row, column in steps.T))


def _bend(grid: Grid, centre: Array, steps: Array, rows: Array, columns: Array) -> Array:
    """Return each offset's true length over its `_lengths`, interpolated from a few offsets."""
    probe_rows = np.linspace(rows[0] - 1, rows[-1] + 1, _BEND_PROBES)
    probe_columns = np.linspace(columns[0] - 1, columns[-1] + 1, _BEND_PROBES)
    offsets = np.stack(np.meshgrid(probe_rows, probe_columns, indexing="ij"), axis=-1)
    ends = grid.ground.space(grid.to_map(np.vstack([centre, centre + offsets.reshape(-1, 2)])))
    chords = np.linalg.norm(ends[1:] - ends[0], axis=1)
    true_lengths = grid.ground.arc(chords).reshape(_BEND_PROBES, _BEND_PROBES)
    ratio = np.nan_to_num(true_lengths / _lengths(steps, probe_rows, probe_columns), nan=1.0)
    return RectBivariateSpline(probe_rows, probe_columns, ratio, kx=1, ky=1)(rows, columns)
