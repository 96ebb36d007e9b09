"""Context features: what the land around a pixel looks like, in windows of several sizes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Array, product
from ..evaluation.runners import Job, run_ahead
from ..geo.grid import Window
from ..progress import Progress
from ..samples.areas.noise import noise_fraction_axes, read_noise
from ..samples.rasters.file_blocks import HALO_TILES
from ..samples.rasters.raster import Raster
from ..samples.samples import Band
from .window_sums import WindowSums

#: The sides of the square windows, in pixels.
WINDOWS = (3, 7, 15, 31)
#: The minimum noise fraction (MNF) components whose means are taken.
COMPONENTS = 16
#: How many of them, from the first, also give variances and textures.
TEXTURED = 6
#: Added to variances before their logarithm. The components have a variance of 1.
LEAST_VARIANCE = 1e-3
#: The components are cut to this size, so that their squares fit single precision.
LARGEST = 1e12
#: The values that are turned into components at once. More would not stay in the processor's cache.
CELLS = 120_000


@dataclass(frozen=True)
class ContextFeatures:
    """MNF components of some `columns` of the bands, and their statistics up to a `window`.

    A window adds the components' means, their log variances, and from 7 pixels on their texture:
    the mean log variance of the 3 x 3 squares in it. None reads beyond its window.
    """

    columns: Array
    #: The bands' means, and the (bands, components) matrix from centred bands to components.
    centre: Array
    axes: Array
    window: int

    @classmethod
    def of(
        cls, image: Raster, bands: Sequence[Band], columns: Array, window: int, progress: Progress
    ) -> ContextFeatures | None:
        """Return the context features of an image, which need no labels.

        Return None for a `window` of 1, or if those bands do not vary.
        """
        if window == 1 or not len(columns):
            return None
        values, noise = read_noise(image, [bands[at].number for at in columns], 1, progress)
        if not (len(values) and np.ptp(values, axis=0).any()):
            return None
        axes = noise_fraction_axes(values, noise, COMPONENTS)
        centre = values.mean(axis=0)
        return cls(columns, centre, axes / product(values - centre, axes).std(axis=0), window)

    def count(self, window: int) -> int:
        """Return how many of the features, from the first, lie within a window."""
        size = self.axes.shape[1]
        sides = [side for side in WINDOWS if side <= window]
        if not sides:
            return 0
        return size + sum(size + self._spread_count(side) for side in sides)

    def _spread_count(self, side: int) -> int:
        """Return how many log variances and textures one window adds."""
        textured = min(self.axes.shape[1], TEXTURED)
        return 2 * textured if side > 3 else textured

    def sides_of_means(self) -> Array:
        """Return for each feature the side of the window that it is a mean of, or else 0."""
        size = self.axes.shape[1]
        sides = [1] * size
        for side in (each for each in WINDOWS if each <= self.window):
            sides += [side] * size + [0] * self._spread_count(side)
        return np.array(sides)

    def read(
        self, image: Raster, bands: Sequence[Band], pixels: Array, progress: Progress
    ) -> Array:
        """Return the context features of some pixels, shaped (pixels, features).

        `bands` are this image's own, in the order of the samples'. The image is read on this
        thread. If the pixels lie in several tiles, other threads compute.
        """
        numbers = [bands[at].number for at in self.columns]
        depth = max(len(numbers) // HALO_TILES, self.axes.shape[1])
        tiles = [*image.tiles_holding(pixels, depth, self.window // 2)]
        jobs = ([self._job(image, numbers, pixels[index])] for index in tiles)
        if len(tiles) == 1 and np.all(np.diff(tiles[0]) > 0):
            return next(jobs)[0](progress.check_cancel).T
        planes = np.empty((self.count(self.window), len(pixels)), np.float32)
        for number, results in enumerate(run_ahead(jobs, len(tiles), progress.threads, progress)):
            planes[:, tiles[number]] = results[0]
        return planes.T

    def _job(self, image: Raster, numbers: list[int], pixels: Array) -> Job[Array]:
        """Read the pixels' surroundings, and return what makes their features."""
        side = self.window
        halo = side // 2
        around = Window.around(pixels)
        window = around.grown(halo, halo, image.grid.shape)
        cube = image.read_single(window, numbers)
        if len(pixels) * side**2 < cube[0].size:
            cube = _side_by_side(cube, pixels - window[:2], halo)
            centres = np.arange(len(pixels))[:, None] * (0, side) + halo
            return partial(self._planes, cube, np.zeros((2, 2), int), centres)
        margins = halo - np.abs(np.subtract(window, around)).reshape(2, 2).T
        return partial(self._planes, cube, margins, pixels - around[:2] + halo)

    def _planes(self, cube: Array, margins: Array, pixels: Array, _: object) -> Array:
        """Return a row for each feature.

        With `margins` without data around it, the cube holds each pixel's whole window.
        """
        moments = self._moments(cube)
        if margins.any():
            moments = np.pad(moments, [(0, 0), *margins])
        width = moments.shape[2]
        moments = moments.reshape(len(moments), -1)
        flat_pixels = pixels[:, 0] * width + pixels[:, 1]
        size = self.axes.shape[1]
        textured = min(size, TEXTURED)
        sides = [side for side in WINDOWS if side <= self.window]
        windows = _Windows(moments[:1], width, flat_pixels)
        # Each window's first feature. Its means come first, then log variances, then textures.
        first = {side: self.count(side - 1) or size for side in sides}

        planes = np.empty((self.count(self.window), len(pixels)), np.float32)
        # One component at a time, so that its sums stay in the processor's cache.
        for number in range(size):
            component = moments[1 + number, None]
            planes[number] = component.take(flat_pixels)
            sums = WindowSums(component, width)
            means = {side: windows.means(sums, side) for side in sides}
            for side in sides:
                planes[first[side] + number] = means[side]
            if number >= textured:
                continue
            squares = WindowSums(np.square(component), width)
            textures = WindowSums(windows.fine_variances(sums, squares), width)
            for side in sides:
                row = first[side] + size + number
                planes[row] = _log_variance(means[side], windows.means(squares, side))
                if side > 3:
                    planes[row + textured] = windows.means(textures, side - 2)
        return planes

    def _moments(self, cube: Array) -> Array:
        """Return a plane that is 1 where there is data, and the components, 0 where none is."""
        size = self.axes.shape[1]
        bands, height, width = cube.shape
        moments = np.empty((1 + size, height * width), np.float32)
        rows = CELLS // (bands * width) + 1
        for top in range(0, height, rows):
            centred = np.subtract(cube[:, top : top + rows], self.centre[:, None, None], order="C")
            scores = product(centred.reshape(bands, -1).T, self.axes).T
            scores.clip(-LARGEST, LARGEST, out=scores)
            moments[1:, top * width : (top + rows) * width] = scores
        is_missing = np.isnan(moments[1])
        moments[0] = ~is_missing
        moments[1:, is_missing] = 0
        return moments.reshape(-1, height, width)


class _Windows:
    """Turns sums over the windows around some `pixels` into means over their pixels with data."""

    def __init__(self, has_data: Array, width: int, pixels: Array) -> None:
        self._has_data = has_data
        self._pixels = pixels
        self._data_sums = WindowSums(has_data, width)
        self._counts_in_3x3 = np.maximum(self._data_sums.everywhere(3), 1)
        self._counts: dict[int, Array] = {}

    def means(self, sums: WindowSums, side: int) -> Array:
        """Return the mean of a plane in the window of this `side` around each of the pixels."""
        if side not in self._counts:
            self._counts[side] = np.maximum(self._data_sums.around(self._pixels, side), 1)
        return sums.around(self._pixels, side) / self._counts[side]

    def fine_variances(self, sums: WindowSums, squares: WindowSums) -> Array:
        """Return a plane of the log variance in each 3 x 3 square, and 0 where there is no data."""
        means = sums.everywhere(3) / self._counts_in_3x3
        mean_squares = squares.everywhere(3) / self._counts_in_3x3
        return _log_variance(means, mean_squares) * self._has_data


def _side_by_side(cube: Array, pixels: Array, halo: int) -> Array:
    """Return only the windows around some pixels, in one row. They are NaN beyond the cube."""
    steps = np.arange(-halo, halo + 1)
    rows = pixels[:, 0, None] + steps[:, None, None]
    columns = pixels[:, 1, None] + steps
    inner_rows = rows.clip(0, cube.shape[1] - 1)
    inner_columns = columns.clip(0, cube.shape[2] - 1)
    windows = cube[:, inner_rows, inner_columns]
    windows[:, (rows != inner_rows) | (columns != inner_columns)] = np.nan
    return windows.reshape(len(cube), len(steps), -1)


def _log_variance(means: Array, squares: Array) -> Array:
    """Return the log variance, from the means of some values and the means of their squares."""
    variance = np.square(means)
    np.subtract(squares, variance, out=variance)
    np.abs(variance, out=variance)  # Rounding may take it below 0.
    variance += LEAST_VARIANCE
    return np.log(variance, out=variance)
