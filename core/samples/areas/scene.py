"""Random pixels that stand for a whole image or an area of it, as samples without labels.

Their `labels` are all 0, and mean nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...geo.sites import Sites
from ...language import tr
from ...progress import Progress
from ..labels.values import Labels
from ..loading.label_layer import LabelLayer
from ..loading.target import check_scaling, keep_common_bands, paired_source
from ..rasters.raster import Raster, RasterSource
from ..rasters.spectra import read_pixels, with_spectra
from ..samples import Band, Samples
from .map_area import equal_area_mask, pixels_with_data
from .prediction_area import area_on_image

#: So many pixels stand for an image.
SCENE_PIXELS = 5000


def load_scene(
    samples: Samples,
    image: RasterSource | None,
    other: RasterSource,
    window: int,
    progress: Progress,
) -> tuple[Samples, Samples, RasterSource]:
    """Return the samples, random pixels of the `other` image, and that image's source.

    All three are cut to the bands in common. `image` is the one that the samples are from.
    """
    other, numbers = paired_source(samples, image, other, progress)
    scene = sample_scene(other.open(progress), None, window, progress.about(tr("Target")))
    samples, scene = keep_common_bands(samples, scene, numbers, progress)
    check_scaling(samples, scene, progress)
    return samples, scene, other


def sample_scene(
    image: Raster, bands: Sequence[Band] | None, window: int, progress: Progress
) -> Samples:
    """Return random pixels with data in the given `bands`, or else in all bands that have any."""
    grid = image.measured(progress.quiet())
    numbers = [band.number for band in bands] if bands else image.good_bands(progress)
    pixels = pixels_with_data(image, numbers, SCENE_PIXELS, progress, complete=bool(bands))
    if len(pixels) == 0:
        raise InputError(
            "'{name}' has next to no pixels with data. Check its NoData.", name=image.name
        )
    pixels = pixels[equal_area_mask(grid.centres(pixels), grid.ground)]
    samples = Samples.located(Sites.on_grid(grid, pixels), Labels(np.zeros(len(pixels))))
    if not bands:
        return with_spectra(samples, image, window, progress.quiet())
    return _read_features(samples, image, bands, window, progress)


def sample_area(
    image: Raster, area: LabelLayer, bands: Sequence[Band], progress: Progress, window: int = 1
) -> Samples | None:
    """Return random pixels with data inside the polygons of `area`; None if there are none."""
    part = area_on_image(area, image, [band.number for band in bands], SCENE_PIXELS, progress)
    if part is None:
        return None
    if part.share < 0.99:
        progress.note(
            "{share:.0%} of '{area}' has no data in '{image}', and is left out of its score.",
            share=min(1 - part.share, 0.99),
            area=area.name,
            image=image.name,
        )
    grid = image.measured(progress.quiet())
    xy = part.xy[equal_area_mask(part.xy, grid.ground)]
    pixels, _ = grid.pixels_at(xy)
    pixels = np.unique(pixels, axis=0)
    samples = Samples.located(Sites.on_grid(grid, pixels), Labels(np.zeros(len(pixels))))
    return _read_features(samples, image, bands, window, progress)


def _read_features(
    samples: Samples, image: Raster, bands: Sequence[Band], window: int, progress: Progress
) -> Samples:
    pixels = np.asarray(samples.sites.pixels)
    numbers = [band.number for band in bands]
    features = read_pixels(image, pixels, numbers, window // 2, progress)
    return replace(samples, features=features.reshape(len(samples), -1), bands=tuple(bands))
