"""Where a map's model was trained, as a tag that travels inside the map's file.

Maps go to clients, and the places of field plots may be confidential. So the tag lists no
coordinates and no labels. It holds Bloom filters (Bloom 1970) of the labelled pixels, which answer
"was this place trained on?" with yes for each that was, and for about 1 % of all others.

The tag has its own grid and CRS, so it still holds after the map was clipped or warped.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..geo.crs import reference, same_crs, transformer
from ..geo.grid import Grid
from ..geo.sites import Sites
from .drawing import hash_pixels

TRAINING_TAG = "GEOHOLDOUT_TRAINING"
#: Gives a false yes for 1 % of all places.
BITS_PER_PIXEL = 10
LEAST_BITS = 256
#: A filter of more pixels than fit is no larger, but gives a false yes more often.
MOST_BITS = 400_000


@dataclass(frozen=True)
class PixelFilter:
    """A Bloom filter of pixels, each of which sets `hashes` of the `bits`."""

    bits: Array
    hashes: int

    @classmethod
    def of(cls, pixels: Array) -> PixelFilter:
        """Return the filter of some distinct (row, column) pairs."""
        wanted = np.clip(BITS_PER_PIXEL * len(pixels), LEAST_BITS, MOST_BITS)
        size = 8 * int(np.ceil(wanted / 8))
        bits_per_pixel = min(size / max(len(pixels), 1), BITS_PER_PIXEL)
        hashes = max(round(bits_per_pixel * np.log(2)), 1)  # That gives the fewest false answers.
        pixel_filter = cls(np.zeros(size, bool), hashes)
        for positions in pixel_filter._positions(pixels):
            pixel_filter.bits[positions] = True
        return pixel_filter

    @property
    def false_rate(self) -> float:
        """The chance of a yes for a pixel that is none of the filter's."""
        return float(self.bits.mean() ** self.hashes)

    def holds(self, pixels: Array) -> Array:
        """Return whether each pixel may be one of the filter's."""
        return np.all([self.bits[positions] for positions in self._positions(pixels)], axis=0)

    def _positions(self, pixels: Array) -> Iterator[Array]:
        """Yield each pixel's bit, for one hash function after another."""
        for number in range(self.hashes):
            hashed = hash_pixels(pixels[:, 0], pixels[:, 1], np.uint64(number) << np.uint64(56))
            yield (hashed % np.uint64(len(self.bits))).astype(np.int64)


@dataclass(frozen=True)
class TrainingPlaces:
    """The labelled pixels of `grid`: one filter of lone pixels, and one of pixels in patches.

    They are kept apart so that large training polygons cannot drown a few points.
    """

    grid: Grid
    filters: tuple[PixelFilter, ...]

    @classmethod
    def of(cls, sites: Sites, grid: Grid) -> TrainingPlaces:
        """Return the places of those training `sites` that lie on a map's `grid`.

        Sites of an image are kept as that image's pixels, and those of a table as the map's.
        """
        label_grid = sites.grid or grid
        pixels, _ = _pixels_under(sites.xy, sites.crs, label_grid)
        pixels = pixels[_lie_on(sites, grid)]
        row_length = label_grid.shape[1] + 1  # So a row's end does not touch the next one's start.
        numbers = np.unique(pixels[:, 0] * row_length + pixels[:, 1])
        in_patch = np.zeros(len(numbers), bool)
        for step in (1, -1, row_length, -row_length):
            in_patch |= np.isin(numbers + step, numbers, assume_unique=True)
        distinct = np.column_stack(np.divmod(numbers, row_length))
        lone = PixelFilter.of(distinct[~in_patch])
        return cls(label_grid, (lone, PixelFilter.of(distinct[in_patch])))

    @classmethod
    def from_tags(cls, tags: Mapping[str, str]) -> TrainingPlaces | None:
        """Return what a raster's tags say of its training, or None if they say nothing."""
        try:
            stored = json.loads(tags.get(TRAINING_TAG, ""))
        except ValueError:  # In a mosaic of several maps, gdalwarp leaves "*".
            return None
        grid = Grid(tuple(stored["shape"]), tuple(stored["transform"]), stored["crs"])
        filters = []
        for entry in stored["filters"]:
            packed = np.frombuffer(base64.b64decode(entry["bits"]), np.uint8)
            filters.append(PixelFilter(np.unpackbits(packed).astype(bool), entry["hashes"]))
        return cls(grid, tuple(filters))

    def tags(self) -> dict[str, str]:
        """Return the tags that `from_tags` reads."""
        filters = []
        for pixel_filter in self.filters:
            packed = np.packbits(pixel_filter.bits).tobytes()
            filters.append(
                {"hashes": pixel_filter.hashes, "bits": base64.b64encode(packed).decode()}
            )
        stored = {
            "shape": [int(size) for size in self.grid.shape],
            "transform": [float(term) for term in self.grid.transform],
            "crs": self.grid.crs,
            "filters": filters,
        }
        return {TRAINING_TAG: json.dumps(stored)}

    @property
    def checksum(self) -> int:
        """A number that changes with the training places."""
        return zlib.crc32(b"".join(pixel_filter.bits.tobytes() for pixel_filter in self.filters))

    def hold(self, xy: Array, crs: str) -> Array:
        """Return whether each point may be a training place, in one row for each filter."""
        pixels, inside = _pixels_under(xy, crs, self.grid)
        return np.array([inside & pixel_filter.holds(pixels) for pixel_filter in self.filters])

    def hold_nearby(self, xy: Array, crs: str) -> Array:
        """Return the share of each point's eight neighbouring pixels that may be training places.

        It has one row for each filter. At the grid's edge, the opposite neighbour stands in.
        """
        pixels, inside = _pixels_under(xy, crs, self.grid)
        steps = np.delete(np.argwhere(np.ones((3, 3))) - 1, 4, axis=0)  # All but (0, 0).
        last = np.subtract(self.grid.shape, 1)
        held = []
        for step in steps:
            beside = pixels + step
            beside = np.where((beside < 0) | (beside > last), pixels - step, beside)
            held.append([inside & pixel_filter.holds(beside) for pixel_filter in self.filters])
        return np.mean(held, axis=0)


def training_tags(first: Sites, new: Sites | None, grid: Grid) -> dict[str, str]:
    """Return the tags for a map on `grid`, whose model has learnt from `first` and `new` labels."""
    if new is None or new.grid is None or not _lie_on(new, grid).any():
        return TrainingPlaces.of(first, grid).tags()
    earlier = _pixels_under(first.xy, first.crs, new.grid)[0][_lie_on(first, new.grid)]
    both = Sites.on_grid(new.grid, np.vstack([earlier, np.asarray(new.pixels)]))
    return TrainingPlaces.of(both, grid).tags()


def _lie_on(sites: Sites, grid: Grid) -> Array:
    """Return which sites lie on a grid.

    Without georeferencing, an image of another size is taken to lie elsewhere.
    """
    if sites.grid is not None:
        placed = sites.grid.georeferenced and grid.georeferenced
        if not placed and sites.grid.shape != grid.shape:
            return np.zeros(len(sites), bool)
    return _pixels_under(sites.xy, sites.crs, grid)[1]


def _pixels_under(xy: Array, crs: str, grid: Grid) -> tuple[Array, Array]:
    """Return the (row, column) of each point on a grid, and whether it lies inside."""
    if crs and grid.crs and not same_crs(crs, grid.crs):
        xy = transformer(reference(crs), reference(grid.crs))(xy)
    return grid.pixels_at(xy)
