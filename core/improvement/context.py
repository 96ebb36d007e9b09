"""Context features: what the land around a pixel looks like, in windows of several sizes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..arrays import Array, box_sums, product, summed_area
from ..geo.grid import Window
from ..progress import Progress
from ..samples.noise import noise_fraction_axes, read_noise
from ..samples.raster import Raster
from ..samples.samples import Band

WINDOWS = (3, 7, 15, 31)
#: The MNF components whose means are taken, and the first of them whose variances are too.
COMPONENTS, TEXTURED = 16, 6
#: Added to variances before their logarithm. The components have a variance of 1.
LEAST_VARIANCE = 1e-3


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
        """A row for each pixel. `bands` are this image's own, in the order of the samples'."""
        numbers, halo = [bands[at].number for at in self.columns], self.window // 2
        features, done = np.empty((len(pixels), self.count(self.window)), np.float32), 0
        for index in image.tiles_holding(pixels, len(numbers), halo):
            progress.update(done / len(pixels))
            around = Window.around(pixels[index])
            window = around.grown(halo, halo, image.grid.shape)
            margins = halo - np.abs(np.subtract(window, around)).reshape(2, 2).T
            cube = np.pad(image.read(window, numbers), [(0, 0), *margins], constant_values=np.nan)
            features[index] = self._at(cube, pixels[index] - around[:2] + halo)
            done += len(index)
        return features

    def _at(self, cube: Array, pixels: Array) -> Array:
        """Every pixel has its whole window in the cube."""
        side, halo = self.window, self.window // 2
        if len(pixels) * side**2 < cube[0].size:  # Only their windows, one below the other.
            rows, columns = pixels.T[:, :, None] + np.arange(-halo, halo + 1)
            cube = cube[:, rows[:, :, None], columns[:, None]].reshape(len(cube), -1, side)
            pixels = halo + np.arange(len(pixels))[:, None] * (side, 0)
        scores = product(cube.reshape(len(cube), -1).T - self.centre, self.axes)
        scores = np.ascontiguousarray(scores).reshape(*cube.shape[1:], -1)
        valid = ~np.isnan(scores[..., :1])
        scores = np.where(valid, scores, 0)
        first = scores[..., :TEXTURED]
        count, *sums = (
            ndimage.uniform_filter(p * 1.0, (3, 3, 1)) for p in (valid, first, first**2)
        )
        fine = _log_variance(*(each / count.clip(0.1) for each in sums)) * valid
        table = summed_area(np.dstack([valid, scores, first**2]))
        textures, size = summed_area(np.dstack([valid, fine])), scores.shape[2]
        features = [scores[pixels[:, 0], pixels[:, 1]]]
        for window in (each for each in WINDOWS if each <= side):
            means, squares = np.hsplit(_box_means(table, pixels, window // 2), [size])
            features += [means, _log_variance(means[:, :TEXTURED], squares)]
            features += [_box_means(textures, pixels, window // 2 - 1)] if window > 3 else []
        return np.hstack(features)


def _log_variance(means: Array, squares: Array) -> Array:
    return np.log(np.maximum(squares - means**2, 0) + LEAST_VARIANCE)


def _box_means(table: Array, pixels: Array, halo: int) -> Array:
    """Return the means of all planes but the first, which counts the pixels with data."""
    sums = box_sums(table, pixels, halo)
    return sums[:, 1:] / sums[:, :1].clip(1)
