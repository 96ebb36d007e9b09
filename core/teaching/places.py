"""Gives the place of each pixel or table row, for a model that new labels have taught.

Such a model also compares a pixel with those labels by their distance. A place is two plane
coordinates, and an unknown one is NaN.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Union

import numpy as np

from ..arrays import Array
from ..fieldwork.drawing import hash_pixels
from ..geo.crs import reference, same_crs, transformer
from ..geo.grid import Grid


@dataclass(frozen=True)
class ImagePlaces:
    """Places as rows and columns of the `grid` that a model was taught on."""

    grid: Grid
    #: A pixel's height and width on the ground, as shares of their mean.
    aspect: Array

    @classmethod
    def of(cls, grid: Grid) -> ImagePlaces:
        """Return the places of an image, whose grid knows its ground."""
        size = np.array(grid.pixel_size)
        return cls(grid, size / size.mean())

    def of_pixels(self, grid: Grid, pixels: Array, features: Array) -> Array:
        """Return the places of any image's pixels. An array of the same size is the same image."""
        taught_grid = self.grid
        have_crs = bool(taught_grid.crs and grid.crs)
        if grid.shape == taught_grid.shape and not have_crs:
            return pixels * self.aspect
        xy = grid.centres(pixels)
        if have_crs and not same_crs(grid.crs, taught_grid.crs):
            xy = transformer(reference(grid.crs), reference(taught_grid.crs))(xy)
        return np.round(taught_grid.from_map(xy) - 0.5, 3) * self.aspect

    def of_rows(self, features: Array) -> Array:
        """Return no places, since bare spectra have none."""
        return np.full((len(features), 2), np.nan)


@dataclass(frozen=True)
class TablePlaces:
    """The places of a table's rows, each known again by a hash of its values.

    Rows with the same values in every column cannot be told apart, so they have no place.
    """

    #: The rows' distinct hashes, sorted.
    keys: Array
    #: The place of each, measured from the rows' mean place.
    places: Array

    @classmethod
    def of(cls, features: Array, places: Array) -> TablePlaces:
        """Return the look-up for some rows at plane coordinates."""
        keys, first, counts = np.unique(_keys(features), return_index=True, return_counts=True)
        centred = (places - places.mean(axis=0))[first].astype(np.float32)
        return cls(keys, np.where(counts[:, None] == 1, centred, np.nan))

    def of_pixels(self, grid: Grid, pixels: Array, features: Array) -> Array:
        """Return the places of those pixels that are rows of the table."""
        return self.of_rows(features)

    def of_rows(self, features: Array) -> Array:
        """Return the places of those rows that are the table's."""
        keys = _keys(features)
        index = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where((self.keys[index] == keys)[:, None], self.places[index], np.nan)


Places = Union[ImagePlaces, TablePlaces]


def _keys(features: Array) -> Array:
    """Return a 64-bit hash of each row's values, taken in single precision."""
    bits = np.ascontiguousarray(features, np.float32).view(np.uint32)
    keys = np.zeros(len(bits), np.uint64)
    for column in bits.T:
        keys = hash_pixels(column, column, keys)
    return keys
