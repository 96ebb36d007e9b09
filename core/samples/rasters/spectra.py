"""Reading an image's band values at the samples' pixels, as their features."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import Array, box_sums, summed_area
from ...geo.grid import Window
from ...progress import Progress
from ..samples import Samples, check_feature_memory, drop_missing
from .raster import Raster


def with_spectra(samples: Samples, image: Raster, window: int, progress: Progress) -> Samples:
    """Return the samples with the image's values as their features.

    Empty bands are dropped first, then samples with a missing value. With a `window` above 1, each
    band's mean over that many pixels square is added as well.
    """
    pixels = samples.sites.pixels
    if pixels is None:
        raise ValueError("The samples are not on a grid.")
    numbers = image.good_bands(progress)
    check_feature_memory(len(pixels), len(numbers) * (2 if window > 1 else 1))
    features = read_pixels(image, pixels, numbers, window // 2, progress).reshape(len(pixels), -1)
    bands = image.describe(numbers)
    return drop_missing(replace(samples, features=features, bands=bands), image.name, progress)


def values_by_band(samples: Samples) -> dict[int, Array]:
    """Return the samples' values in each band, by the band's number."""
    return {band.number: column for band, column in zip(samples.bands, samples.spectra.T)}


def read_pixels(
    image: Raster,
    pixels: Array,
    bands: list[int],
    halo: int,
    progress: Progress,
    precision: type = np.float32,
) -> Array:
    """Return the values at (row, column) pixels, shaped (pixels, 1 or 2, bands). NoData is NaN.

    With a `halo` above 0, the second entry is the mean of the data up to that many pixels away.
    Only the file's blocks that hold the pixels are read.
    """
    values: Array = np.empty((len(pixels), 2 if halo else 1, len(bands)), precision)
    done = 0
    for index in image.tiles_holding(pixels, len(bands), halo):
        progress.update(done / len(pixels))
        window = Window.around(pixels[index]).grown(halo, halo, image.grid.shape)
        cube = image.read(window, bands)
        local = pixels[index] - window[:2]
        values[index, 0] = cube[:, local[:, 0], local[:, 1]].T
        if halo:
            planes = np.moveaxis(cube, 0, 2)
            counts = box_sums(summed_area(~np.isnan(planes)), local, halo)
            sums = box_sums(summed_area(np.nan_to_num(planes)), local, halo)
            values[index, 1] = sums / np.maximum(counts, 1)
        done += len(index)
    return values
