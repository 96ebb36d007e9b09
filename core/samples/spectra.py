"""Reading the image at the samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Window
from ..phrases import counted, listed
from ..progress import Progress
from .raster import Raster
from .samples import Band, Samples


def with_spectra(samples: Samples, image: Raster, window: int, progress: Progress) -> Samples:
    """Add the image's values. Empty bands are dropped first, then samples with a missing value.

    With a `window` above 1, each band's mean over that many pixels square is added as well.
    """
    pixels = samples.sites.pixels
    if pixels is None:
        raise ValueError("The samples are not on a grid.")
    numbers = np.array(image.good_bands(progress))
    values = _read(image, pixels, numbers.tolist(), window // 2, progress)
    present = ~np.isnan(values[:, 0])
    filled = present.any(axis=0)
    usable = np.asarray(present[:, filled].all(axis=1))
    if not filled.any() or not usable.any():
        raise InputError(
            f"Each of the {counted(len(samples), 'sample')} lies on NoData in some band of "
            f"'{image.name}'. Check the image's NoData value, and remove bands that cover "
            "another area."
        )
    if not filled.all():
        progress.note(
            f"Dropped {counted(int((~filled).sum()), 'band')} with no data at any sample: "
            f"{listed(numbers[~filled])}."
        )
    if not usable.all():
        partial = present[~usable & present.any(axis=1)]
        gaps = numbers[filled & ~partial.all(axis=0)]
        cause = (
            f" {len(partial):,} lack only some of the bands {listed(gaps)}." if len(gaps) else ""
        )
        progress.warn(
            f"Dropped {counted(int((~usable).sum()), 'sample')} on NoData"
            f"{samples.labels.take(~usable).tally()}.{cause}"
        )
    bands = [Band(n, image.band_name(n), image.wavelength(n)) for n in numbers[filled].tolist()]
    features = (values if filled.all() else values[:, :, filled]).reshape(len(samples), -1)
    samples = replace(samples, features=features, bands=tuple(bands))
    return samples if usable.all() else samples.take(usable)


def _read(image: Raster, pixels: Array, bands: list[int], halo: int, progress: Progress) -> Array:
    """Values shaped (samples, 1 or 2, bands), from only those blocks that hold samples."""
    values = np.empty((len(pixels), 2 if halo else 1, len(bands)), np.float32)
    done = 0
    for index in image.tiles_holding(pixels, len(bands), halo):
        progress.update(done / len(pixels))
        window = Window.around(pixels[index]).grown(halo, halo, image.grid.shape)
        cube = image.read(window, bands)
        local = pixels[index] - window[:2]
        values[index, 0] = cube[:, local[:, 0], local[:, 1]].T
        if halo:
            counts = _box_sums(~np.isnan(cube), local, halo)
            values[index, 1] = _box_sums(np.nan_to_num(cube), local, halo) / np.maximum(counts, 1)
        done += len(index)
    return values


def _box_sums(cube: Array, pixels: Array, halo: int) -> Array:
    """Each band's sum over the square around each pixel, from a summed-area table."""
    table = np.pad(cube, ((0, 0), (1, 0), (1, 0))).cumsum(axis=1).cumsum(axis=2)
    top, left = np.maximum(pixels - halo, 0).T
    bottom, right = np.minimum(pixels + halo + 1, cube.shape[1:]).T
    upper = table[:, top, right] - table[:, top, left]
    return (table[:, bottom, right] - table[:, bottom, left] - upper).T
