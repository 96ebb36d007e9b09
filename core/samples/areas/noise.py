"""The noise of an image, and its minimum noise fraction transform (MNF; Green et al. 1988)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from ...arrays import Array, product
from ...progress import Progress
from ..rasters.raster import Raster
from ..rasters.spectra import read_pixels
from .map_area import pixels_with_data

#: The noise is estimated from about so many pixels.
NOISE_PIXELS = 5000
#: This share of the mean noise is added to every band's, so that smooth or twin bands stay finite.
FLOOR = 1e-3


def read_noise(
    image: Raster, bands: Sequence[int], window: int, progress: Progress
) -> tuple[Array, Array]:
    """Return (pixels, features) from all over the image, and the covariance matrix of their noise.

    That is half the covariance of the differences to the next pixel, across or down.
    """
    pixels = pixels_with_data(image, list(bands), NOISE_PIXELS, progress.part(0, 0.5))
    # The neighbours lie below and to the right in turn, and on the other side at the data's end.
    steps = np.eye(2, dtype=int)[np.arange(len(pixels)) % 2]
    ends = image.footprint[2:] if image.footprint else image.grid.shape
    neighbours = np.where(pixels + steps < ends, pixels + steps, (pixels - steps).clip(0))
    both = read_pixels(
        image, np.vstack([pixels, neighbours]), list(bands), window // 2, progress.part(0.5, 1)
    )
    feature_count = np.prod(both.shape[1:])
    features, neighbour_features = both.reshape(2, len(pixels), feature_count).astype(float)
    has_neighbour = ~np.isnan(neighbour_features).any(axis=1)
    differences = (features - neighbour_features)[has_neighbour]
    return features, product(differences.T, differences) / max(2 * len(differences), 1)


def noise_fraction_axes(values: Array, noise: Array, count: int) -> Array:
    """Return the weights of up to `count` MNF components, shaped (features, components).

    They go by falling signal-to-noise ratio, and each has a noise of 1. `values` and `noise` are
    what `read_noise` returns.
    """
    # An infinite spread gives a constant feature the weight 0.
    spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
    scaled = (values - values.mean(axis=0)) / spread
    noise = noise / np.outer(spread, spread)
    floor = (FLOOR * np.trace(noise) / len(noise) + 1e-9) * np.eye(len(noise))
    covariance = product(scaled.T, scaled) / len(scaled)
    ratios, axes = eigh(covariance, noise + floor)
    axes = axes[:, ratios > 1e-6]
    axes = axes[:, ::-1][:, :count]
    # An eigenvector's sign is arbitrary, so each component is turned to be skewed to the right.
    skews = (product(scaled, axes) ** 3).sum(axis=0)
    return axes * np.sign(skews + 1e-9) / spread[:, None]
