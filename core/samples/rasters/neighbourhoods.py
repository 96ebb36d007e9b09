"""Pixels with a few of their neighbours, which show whether each is part of a uniform patch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ...arrays import Array
from ...progress import Progress
from .raster import Raster
from .spectra import read_pixels

#: The (row, column) steps to a pixel's neighbours: the pixel itself, and then three rings of four.
OFFSETS = np.array(
    [
        *((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)),
        *((2, 2), (-2, 2), (2, -2), (-2, -2)),
        *((0, 6), (6, 0), (0, -6), (-6, 0)),
    ]
)


@dataclass(frozen=True)
class Neighbourhoods:
    """Some pixels' features, with the spectra of each pixel's neighbours at the `OFFSETS`."""

    #: (pixels, features): what a model reads of each pixel, with NaN where it has no data.
    features: Array
    #: (rows, bands): the band values of the pixels and their neighbours.
    spectra: Array
    #: (pixels, offsets): each neighbour's row of `spectra`. The pixel itself stands in for a
    #: neighbour that has no data, or lies off the image.
    index: Array

    @classmethod
    def alone(cls, features: Array) -> Neighbourhoods:
        """Return a table's rows as pixels without neighbours: each stands in for all of its own."""
        rows = np.arange(len(features))[:, None]
        return cls(features, features, np.broadcast_to(rows, (len(features), len(OFFSETS))))

    @property
    def has_data(self) -> Array:
        """For each pixel, whether none of its features is NaN."""
        return np.isnan(self.features).sum(axis=1) == 0

    def take(self, chosen: Array) -> Neighbourhoods:
        """Return the pixels at some indices or a mask, with their neighbours."""
        return Neighbourhoods(self.features[chosen], self.spectra, self.index[chosen])

    def mean(self, offsets: slice) -> Array:
        """Return (pixels, bands): each pixel's mean spectrum over a slice of the `OFFSETS`."""
        columns = self.index[:, offsets].T
        return reduce(np.add, (self.spectra[rows] for rows in columns)) / len(columns)

    def where(self, kept: Array, others: Neighbourhoods) -> Neighbourhoods:
        """Return these pixels where the mask `kept` is set, and elsewhere those of the `others`."""
        return Neighbourhoods(
            np.where(kept[:, None], self.features, others.features),
            np.vstack([self.spectra, others.spectra]),
            np.where(kept[:, None], self.index, others.index + len(self.spectra)),
        )


def read_neighbourhoods(
    image: Raster, pixels: Array, bands: list[int], window: int, progress: Progress
) -> Neighbourhoods:
    """Read (row, column) pixels with their neighbours. A `window` above 1 adds window means."""
    rows, columns = np.ascontiguousarray(pixels.T, np.int64)
    height, width = image.grid.shape
    # Pixels go by their flat index, and `flat` is (offsets, pixels).
    centres = rows * width + columns
    flat = centres + (OFFSETS[:, :1] * np.int64(width) + OFFSETS[:, 1:])
    to_edge = np.minimum.reduce([rows, columns, height - 1 - rows, width - 1 - columns])
    at_edge = np.flatnonzero(to_edge < OFFSETS.max())
    around = pixels[at_edge] + OFFSETS[:, None]
    inside = ((around >= 0) & (around < (height, width))).all(axis=2)
    flat[:, at_edge] = np.where(inside, flat[:, at_edge], centres[at_edge])

    places, index = _distinct(flat.ravel())
    index = index.reshape(flat.shape)
    places = np.column_stack(np.divmod(places, width))
    values = read_pixels(image, places, bands, window // 2, progress)
    is_missing = np.isnan(values[:, 0])
    if is_missing.any():
        index = np.where(np.take(is_missing.any(axis=1), index), index[0], index)
    features = values.take(index[0], axis=0).reshape(len(pixels), -1)
    return Neighbourhoods(features, values[:, 0], index.T)


def _distinct(places: Array) -> tuple[Array, Array]:
    """Return what `np.unique` does with its inverse. Dense places, as a tile's, need no sorting."""
    first = places.min() if len(places) else 0
    span = places.max(initial=first) - first + 1
    if span > 8 * len(places):
        return np.unique(places, return_inverse=True)
    places = places - first
    present = np.zeros(span, bool)
    present[places] = True
    distinct = np.flatnonzero(present)
    number = np.empty(span, np.int64)
    number[distinct] = np.arange(len(distinct))
    return distinct + first, number.take(places)
