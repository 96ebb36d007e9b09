"""Context features: what the land around a pixel looks like, in windows of several sizes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, product
from ..evaluation.runners import Job, run_ahead
from ..geo.grid import Window
from ..progress import Progress
from ..samples.noise import noise_fraction_axes, read_noise
from ..samples.raster import Raster
from ..samples.samples import Band
from .window_sums import WindowSums

WINDOWS = (3, 7, 15, 31)
#: The MNF components whose means are taken, and the first of them whose variances are too.
COMPONENTS, TEXTURED = 16, 6
#: Added to variances before their logarithm. The components have a variance of 1.
LEAST_VARIANCE = 1e-3
#: The components are cut to this size, so that their squares fit single precision.
LARGEST = 1e12


@dataclass(frozen=True)
class ContextFeatures:
    """MNF components of some `columns` of the bands, and their statistics up to a `window`.

    A window adds the components' means, their log variances, and from 7 pixels on their texture:
    the mean log variance of the 3 x 3 squares in it. None reads beyond its window.
    """

    columns: Array
    centre: Array
    axes: Array
    window: int

    @classmethod
    def of(
        cls, image: Raster, bands: Sequence[Band], columns: Array, window: int, progress: Progress
    ) -> ContextFeatures | None:
        """From the image alone. None if those bands do not vary."""
        if window == 1 or not len(columns):
            return None
        values, noise = read_noise(image, [bands[at].number for at in columns], 1, progress)
        if not (len(values) and np.ptp(values, axis=0).any()):
            return None
        axes, centre = noise_fraction_axes(values, noise, COMPONENTS), values.mean(axis=0)
        return cls(columns, centre, axes / product(values - centre, axes).std(axis=0), window)

    def count(self, window: int) -> int:
        """How many of the features, from the first, lie within a window."""
        size, sides = self.axes.shape[1], [side for side in WINDOWS if side <= window]
        return size * bool(sides) + sum(size + min(size, TEXTURED) * (1 + (s > 3)) for s in sides)

    def sides_of_means(self) -> Array:
        """Return for each feature the side of the window that it is a mean of, or else 0."""
        size = self.axes.shape[1]
        sides = [1] * size
        for side in (each for each in WINDOWS if each <= self.window):
            sides += [side] * size + [0] * min(size, TEXTURED) * (1 + (side > 3))
        return np.array(sides)

    def read(
        self, image: Raster, bands: Sequence[Band], pixels: Array, progress: Progress
    ) -> Array:
        """Return a row for each pixel. `bands` are this image's own, in the order of the samples'.

        The image is read on this thread. If the pixels lie in several tiles, others compute.
        """
        numbers = [bands[at].number for at in self.columns]
        tiles = [*image.tiles_holding(pixels, len(numbers), self.window // 2)]
        jobs = ([self._job(image, numbers, pixels[index])] for index in tiles)
        if len(tiles) == 1 and np.all(np.diff(tiles[0]) > 0):
            return next(jobs)[0](progress.check_cancel).T
        planes = np.empty((self.count(self.window), len(pixels)), np.float32)
        for number, made in enumerate(run_ahead(jobs, len(tiles), progress.threads, progress)):
            planes[:, tiles[number]] = made[0]
        return planes.T

    def _job(self, image: Raster, numbers: list[int], pixels: Array) -> Job[Array]:
        """Read the pixels' surroundings, and return what makes their features."""
        side = self.window
        halo = side // 2
        around = Window.around(pixels)
        window = around.grown(halo, halo, image.grid.shape)
        margins = halo - np.abs(np.subtract(window, around)).reshape(2, 2).T
        cube = image.read(window, numbers).astype(np.float32, copy=False)
        if margins.any():
            cube = np.pad(cube, [(0, 0), *margins], constant_values=np.nan)
        corners = pixels - around[:2]
        if len(pixels) * side**2 < cube[0].size:  # Only their windows, side by side.
            windows = sliding_window_view(cube, (side, side), axis=(1, 2))[
                :, corners[:, 0], corners[:, 1]
            ]
            cube = windows.transpose(0, 2, 1, 3).reshape(len(cube), side, -1)
            corners = np.arange(len(pixels))[:, None] * (0, side)
        return partial(self._planes, cube, corners + halo)

    def _planes(self, cube: Array, pixels: Array, _: object) -> Array:
        """Return a row for each feature. Every pixel has its whole window in the cube."""
        width = cube.shape[2]
        at = pixels[:, 0] * width + pixels[:, 1]
        size = self.axes.shape[1]
        textured = min(size, TEXTURED)
        moments = self._moments(cube)
        sums = WindowSums(moments, width)
        small = sums.everywhere(3)
        small[1:] /= np.maximum(small[0], 1)
        fine = np.vstack([moments[:1], _log_variance(small[1 : 1 + textured], small[1 + size :])])
        fine[1:] *= moments[0]
        textures = WindowSums(fine, width)

        planes = [moments[1 : 1 + size].take(at, axis=1)]
        for side in (each for each in WINDOWS if each <= self.window):
            means = small[1:].take(at, axis=1) if side == 3 else _means(sums.around(at, side))
            planes += [means[:size], _log_variance(means[:textured], means[size:])]
            if side > 3:
                planes.append(_means(textures.around(at, side - 2)))
        return np.vstack(planes)

    def _moments(self, cube: Array) -> Array:
        """Return flat planes: 1 for data, the components, and the squares of the textured ones."""
        size = self.axes.shape[1]
        textured = min(size, TEXTURED)
        centred = np.subtract(cube, self.centre[:, None, None], order="C").reshape(len(cube), -1)
        scores = product(centred.T, self.axes).T
        moments = np.empty((1 + size + textured, scores.shape[1]), np.float32)
        is_missing = np.isnan(scores[0])
        moments[0] = ~is_missing
        moments[1 : 1 + size] = scores.clip(-LARGEST, LARGEST, out=scores)
        moments[1 : 1 + size, is_missing] = 0
        np.square(moments[1 : 1 + textured], out=moments[1 + size :])
        return moments


def _log_variance(means: Array, squares: Array) -> Array:
    variance = np.square(means)
    np.subtract(squares, variance, out=variance)
    np.abs(variance, out=variance)  # Rounding may take it below 0.
    variance += LEAST_VARIANCE
    return np.log(variance, out=variance)


def _means(sums: Array) -> Array:
    """Return the means of all planes but the first, which counts the pixels with data."""
    sums[1:] /= np.maximum(sums[0], 1)
    return sums[1:]
