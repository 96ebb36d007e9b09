"""Pixels that stand for a whole image, as samples without labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..geo.sites import Sites
from ..language import tr
from ..progress import Progress
from .labels import Labels
from .map_area import even_on_ground, pixels_with_data
from .raster import Raster, RasterSource
from .samples import Band, Samples
from .spectra import read_pixels, with_spectra
from .target import check_scaling, paired_source, share_bands

SCENE_PIXELS = 5000


def load_scene(
    samples: Samples,
    image: RasterSource | None,
    other: RasterSource,
    window: int,
    progress: Progress,
) -> tuple[Samples, Samples]:
    """The training samples and pixels of another scene, both cut to the bands that they share."""
    other, numbers = paired_source(samples, image, other, progress)
    scene = sample_scene(Raster(other, progress), None, window, progress.about(tr("Target")))
    samples, scene = share_bands(samples, scene, numbers, progress)
    check_scaling(samples, scene, progress)
    return samples, scene


def sample_scene(
    image: Raster, bands: Sequence[Band] | None, window: int, progress: Progress
) -> Samples:
    """Pixels with data in the given bands, or else in all bands that have any."""
    grid = image.measured(progress.quiet())
    numbers = [band.number for band in bands] if bands else image.good_bands(progress)
    pixels = pixels_with_data(image, numbers, SCENE_PIXELS, progress, complete=bool(bands))
    if len(pixels) == 0:
        raise InputError(
            "'{name}' has next to no pixels with data. Check its NoData.", name=image.name
        )
    pixels = pixels[even_on_ground(grid.centres(pixels), grid.ground)]
    samples = Samples.located(Sites.on_grid(grid, pixels), Labels(np.zeros(len(pixels))))
    if not bands:
        return with_spectra(samples, image, window, progress.quiet())
    features = read_pixels(image, np.asarray(samples.sites.pixels), numbers, window // 2, progress)
    return replace(samples, features=features.reshape(len(samples), -1), bands=tuple(bands))
