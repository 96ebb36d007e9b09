"""The area to be mapped: the pixels inside a user's polygons, and random pixels that have data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, members
from ...errors import InputError
from ...geo import shapes
from ...geo.distance_metric import Ground
from ...geo.grid import Grid, Window
from ...progress import Progress
from ..loading.label_layer import LabelLayer
from ..rasters.raster import Raster
from ..rasters.spectra import read_pixels

#: The side of the grid on which polygons are drawn to find points in them.
AREA_CELLS = 1500
#: In an image that is nearly all NoData, the search ends at this many tries per pixel wanted.
MOST_TRIES = 200
#: Pixels whose bands are held at once.
BATCH_PIXELS = 10_000


@dataclass(frozen=True)
class Polygons:
    """Polygons that the user has drawn, with the grid on which they are rasterised."""

    parts: list[shapes.Geometry]
    grid: Grid

    @classmethod
    def of(cls, layer: LabelLayer, grid: Grid) -> Polygons:
        """Return the polygons of a layer that is in the grid's CRS."""
        return cls(polygons_of(layer, grid.ground), grid)

    def cover(self, window: Window) -> Array:
        """Return (rows, columns): whether the centre of each pixel of a window is in a polygon."""
        inside = np.zeros(window.shape, bool)
        tile = Grid(window.shape, self.grid.transform_from(*window[:2]))
        for polygon in self.parts:
            burnt = shapes.burn(polygon, tile)
            if burnt is not None:
                part, covered = burnt
                inside[part.slices] |= covered
        return inside

    def hold(self, pixels: Array) -> Array:
        """Return for each (row, column) pixel whether its centre is in a polygon."""
        inside = np.zeros(len(pixels), bool)
        tile_numbers = (pixels // AREA_CELLS) @ (self.grid.shape[1], 1)
        for index in members(tile_numbers):
            window = Window.around(pixels[index])
            rows, columns = (pixels[index] - window[:2]).T
            inside[index] = self.cover(window)[rows, columns]
        return inside


def polygons_of(layer: LabelLayer, ground: Ground) -> list[shapes.Geometry]:
    """Return a layer's single polygons, on the ground's side of the 180th meridian."""
    geometries = (shapes.from_wkb(wkb, ground) for wkb in layer.geometries if wkb is not None)
    polygons = list(shapes.parts(shapes.multipolygon(geometries)))
    if not polygons:
        raise InputError("'{layer}' has no polygon. Give the area as polygons.", layer=layer.name)
    return polygons


def pixels_with_data(
    image: Raster, bands: list[int], count: int, progress: Progress, *, complete: bool = True
) -> Array:
    """Return about `count` (row, column) pixels, spread at random over the image's data.

    A pixel needs data in all of the bands if `complete`, and else in any. Only some of the image's
    rows are read, and the draw is the same every time.
    """
    mapped = image.footprint or Window(0, 0, *image.grid.shape)
    height, width = mapped.shape
    generator = np.random.default_rng(0)
    step = max(np.sqrt(height * width / count), 1)
    while True:
        rows = _jittered(height, step, generator)
        pixels = np.array(
            [(row, column) for row in rows for column in _jittered(width, step, generator)]
        )
        tried = len(pixels)
        pixels = pixels + mapped[:2]
        pixels = pixels[have_data(image, pixels, bands, progress, complete=complete)]
        if len(pixels) >= count / 2 or step == 1 or tried > MOST_TRIES * count:
            return pixels
        step = max(step / 2, 1)


def have_data(
    image: Raster, pixels: Array, bands: list[int], progress: Progress, *, complete: bool = True
) -> Array:
    """Return for each pixel whether it has data in all of the bands if `complete`, else in any."""
    valid = []
    for batch in np.array_split(pixels, len(pixels) // BATCH_PIXELS + 1):
        present = ~np.isnan(read_pixels(image, batch, bands, 0, progress)[:, 0])
        valid.append(present.all(axis=1) if complete else present.any(axis=1))
    return np.concatenate(valid)


def equal_area_mask(xy: Array, ground: Ground) -> Array:
    """Return a mask that thins points which are even on the map, to be even on the ground.

    Each is kept with a chance in proportion to the ground area of a map unit there.
    """
    if ground.flat:
        return np.ones(len(xy), bool)
    extent = np.ptp(xy, axis=0).max() or 1
    x_step, y_step = np.eye(2) * extent / 1000
    steps = ground.steps(xy, x_step, y_step)
    areas = np.nan_to_num(np.linalg.norm(np.cross(steps[:, 0], steps[:, 1]), axis=1))
    return np.random.default_rng(0).random(len(xy)) * areas.max() < areas


def _jittered(size: int, step: float, generator: np.random.Generator) -> list[int]:
    """Return one random index from each stretch of about `step`, along an axis of this `size`."""
    edges = np.linspace(0, size, max(round(size / step), 1) + 1).astype(np.int64)
    return generator.integers(edges[:-1], edges[1:]).tolist()
