"""Reading a raster on the grid of another, the image, from any CRS and resolution.

A pixel's value does not depend on the window that is read.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import map_coordinates

from ...arrays import Array, ratio
from ...errors import InputError
from ...geo.crs import reference, same_crs, transformer
from ...geo.grid import Grid, Window
from ...progress import Progress
from .file_blocks import READ_CELLS
from .raster import Raster

#: Positions are transformed exactly at every so many pixels, and interpolated between.
LATTICE = 16
#: A finer raster is averaged over at most so many points along each side of a pixel.
MOST_POINTS = 8
#: In pixels: grids that are shifted by less than this are matched pixel by pixel. Half a pixel is
#: the difference between naming a pixel's corner and its centre.
MOST_SHIFT = 0.501
#: In pixels: a smaller shift is not worth a note.
LEAST_NOTED_SHIFT = 1e-3


class Alignment:
    """Resamples a raster onto an `image`'s grid, a window at a time.

    A coarser raster is interpolated bilinearly, and a finer one averaged. With `nearest`, a pixel
    takes the value at its centre instead.
    """

    def __init__(
        self, raster: Raster, image: Grid, progress: Progress, *, nearest: bool = False
    ) -> None:
        self._nearest = nearest
        self._image = image
        self._raster_grid = own_grid(raster, image, progress)
        self._transform: Callable[[Array], Array] = np.asarray
        if not same_crs(self._raster_grid.crs, image.crs):
            self._transform = transformer(reference(image.crs), reference(self._raster_grid.crs))

        # A lattice of probes over the image shows where it lies on the raster, and at what scale.
        steps = np.linspace(0, 1, 65)
        probes = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * image.shape
        positions = self._exact_positions(probes)
        #: The part of the raster that lies under the image.
        self.under = self._window_around(positions)
        if self.under is None:
            raise InputError(
                "'{raster}' lies off the image. Check its CRS, or leave it out.", raster=raster.name
            )
        strides = [self._exact_positions(probes + step) - positions for step in np.eye(2)]
        longer_strides = np.linalg.norm(strides, axis=2).max(axis=0)
        #: How many of the raster's pixels one pixel of the image is wide.
        self._stride = float(np.nanmedian(longer_strides))
        self._points_per_side = (
            1 if nearest else int(np.clip(np.round(self._stride), 1, MOST_POINTS))
        )

    @property
    def own_grid(self) -> Grid:
        """The raster's grid. It is the image's grid itself if they match pixel by pixel."""
        return self._raster_grid

    def read(self, window: Window, read: Callable[[Window], Array], count: int) -> Array:
        """Return a window of the image's grid as (count, rows, columns).

        `read` gives `count` layers of a window of the raster's own grid. A pixel is NaN where the
        raster has no data at its centre.
        """
        if self._raster_grid is self._image:
            return read(window)
        values = np.full((count, *window.shape), np.nan)
        side = int(np.sqrt(READ_CELLS / max(count, 4)) / max(self._stride, 1)) + 1
        for tile in window.tiles(side, side):
            positions = self._point_positions(tile)
            part = self._window_around(positions.reshape(2, -1).T)
            if part is not None:
                corner = np.reshape(part[:2], (2, 1, 1))
                local = np.nan_to_num(positions - corner, nan=-1)
                for layer, source in zip(values, read(part)):
                    layer[tile.relative_to(window).slices] = self._resample(source, local)
        return values

    def _resample(self, source: Array, positions: Array) -> Array:
        """Return the mean of the layer `source` over the points of each pixel."""
        if self._nearest:
            pixels = np.floor(positions)
            return map_coordinates(source, pixels, order=0, mode="grid-constant", cval=np.nan)
        points = self._points_per_side
        shape = (positions.shape[1] // points, points, -1, points)

        def sum_by_pixel(layer: Array) -> Array:
            # For scipy, whole numbers are pixel centres. In `positions`, they are corners.
            interpolated = map_coordinates(layer, positions - 0.5, order=1, mode="grid-constant")
            return interpolated.reshape(shape).sum(axis=(1, 3))

        present = 1.0 - np.isnan(source)
        sums = sum_by_pixel(np.nan_to_num(source))
        weights = sum_by_pixel(present)
        centres = np.floor(positions[:, points // 2 :: points, points // 2 :: points])
        has_centre = map_coordinates(present, centres, order=0)
        return ratio(sums, weights * has_centre)

    def _point_positions(self, window: Window) -> Array:
        """Return where the points in a window's pixels lie on the raster, as (2, rows, columns)."""
        first = np.array(window[:2]) // LATTICE
        size = np.array(window[2:]) // LATTICE + 2 - first
        nodes = (np.indices(size).reshape(2, -1).T + first) * LATTICE
        positions = self._exact_positions(nodes).T.reshape(2, *size)

        # Interpolate linearly between the nodes: down the rows, and then along them.
        per_side = self._points_per_side
        for axis in (0, 1):
            points = np.arange(window[axis] * per_side, window[axis + 2] * per_side) + 0.5
            node, share = np.divmod(points / per_side / LATTICE, 1)
            node_index = node.astype(np.int64) - first[axis]
            before = positions.take(node_index, axis + 1)
            after = positions.take(node_index + 1, axis + 1)
            positions = before + (after - before) * (share if axis else share[:, None])
        return np.round(positions, 6)

    def _exact_positions(self, positions: Array) -> Array:
        """Return (row, column) positions on the image as positions on the raster."""
        xy = self._transform(self._image.to_map(positions))
        return self._raster_grid.from_map(self._raster_grid.ground.wrap(xy))

    def _window_around(self, positions: Array) -> Window | None:
        """Return the raster's window around positions, with a pixel to spare for interpolation."""
        grid = self._raster_grid
        positions = positions[~np.isnan(positions[:, 0])]
        window = grid.window_over(grid.to_map(positions)) if len(positions) else None
        return None if window is None else window.grown(1, 1, grid.shape)


def own_grid(raster: Raster, image: Grid, progress: Progress) -> Grid:
    """Return a raster's grid, which is `image` itself if the two match pixel by pixel."""
    grid = raster.grid
    if not (grid.georeferenced and image.georeferenced):
        if grid.shape != image.shape:
            raise InputError(
                "'{raster}' has {columns} x {rows} pixels and the image {image_columns} x "
                "{image_rows}. Without georeferencing on both, they can only be matched pixel by "
                "pixel: give one of the image's size.",
                raster=raster.name,
                columns=grid.shape[1],
                rows=grid.shape[0],
                image_columns=image.shape[1],
                image_rows=image.shape[0],
            )
        if grid.georeferenced or image.georeferenced:
            progress.note("'{raster}' is matched to the image pixel by pixel.", raster=raster.name)
        return image
    if bool(grid.crs) != bool(image.crs):
        progress.warn(
            "Only one of the image and '{raster}' has a CRS. Their coordinates are compared as "
            "they are.",
            raster=raster.name,
        )
        grid = replace(grid, crs=image.crs)
    if grid.shape == image.shape and same_crs(grid.crs, image.crs):
        shift = np.abs(image.from_map(grid.corners()) - image.from_map(image.corners())).max()
        if LEAST_NOTED_SHIFT < shift < MOST_SHIFT:
            progress.note("'{raster}' is matched to the image pixel by pixel.", raster=raster.name)
        if shift < MOST_SHIFT:
            return image
    return replace(grid, ground=raster.measured(progress.quiet()).ground)
