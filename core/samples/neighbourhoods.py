"""Pixels with a few of their neighbours, which show whether each is part of a uniform patch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..arrays import Array
from ..progress import Progress
from .raster import Raster
from .spectra import read_pixels

#: The pixel itself, and then rings of four.
OFFSETS = np.array(
    [
        *((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)),
        *((2, 2), (-2, 2), (2, -2), (-2, -2)),
        *((0, 6), (6, 0), (0, -6), (-6, 0)),
    ]
)


@dataclass(frozen=True)
class Neighbourhoods:
    """`features` are what a model reads of each pixel, with NaN where it has no data.

    `index` has each pixel's rows of `spectra` at the `OFFSETS`. Its own stands in for a gap.
    """

    features: Array
    spectra: Array
    index: Array

    @classmethod
    def alone(cls, features: Array) -> Neighbourhoods:
        """For the rows of a table."""
        own = np.arange(len(features))[:, None]
        return cls(features, features, np.broadcast_to(own, (len(features), len(OFFSETS))))

    @property
    def has_data(self) -> Array:
        return np.isnan(self.features).sum(axis=1) == 0

    def take(self, chosen: Array) -> Neighbourhoods:
        return Neighbourhoods(self.features[chosen], self.spectra, self.index[chosen])

    def mean(self, offsets: slice) -> Array:
        columns = self.index[:, offsets].T
        return reduce(np.add, (self.spectra[rows] for rows in columns)) / len(columns)

    def where(self, kept: Array, others: Neighbourhoods) -> Neighbourhoods:
        """These pixels where they are `kept`, and else the others."""
        return Neighbourhoods(
            np.where(kept[:, None], self.features, others.features),
            np.vstack([self.spectra, others.spectra]),
            np.where(kept[:, None], self.index, others.index + len(self.spectra)),
        )


def read_neighbourhoods(
    image: Raster, pixels: Array, bands: list[int], window: int, progress: Progress
) -> Neighbourhoods:
    """Read some pixels with their neighbours. `window` is that of the features' window means."""
    rows, columns = np.ascontiguousarray(pixels.T, np.int64)
    height, width = image.grid.shape
    own = rows * width + columns
    flat = own + (OFFSETS[:, :1] * np.int64(width) + OFFSETS[:, 1:])
    to_edge = np.minimum.reduce([rows, columns, height - 1 - rows, width - 1 - columns])
    at_edge = np.flatnonzero(to_edge < OFFSETS.max())
    around = pixels[at_edge] + OFFSETS[:, None]
    inside = ((around >= 0) & (around < (height, width))).all(axis=2)
    flat[:, at_edge] = np.where(inside, flat[:, at_edge], own[at_edge])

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
    """As `np.unique` with its inverse. Dense places, such as a tile's, need no sorting."""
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
