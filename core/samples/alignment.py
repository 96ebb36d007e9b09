"""Another raster on an image's grid. A pixel's value does not depend on the window that is read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import map_coordinates

from ..arrays import Array, ratio
from ..errors import InputError
from ..geo.crs import reference, same_crs, transformer
from ..geo.grid import Grid, Window
from ..progress import Progress
from .raster import READ_CELLS, Raster

#: Places are transformed exactly at every so many pixels, and interpolated between.
LATTICE = 16
#: A finer raster is averaged over at most so many points along each side of a pixel.
MOST_POINTS = 8


class Alignment:
    """Reads a raster on an `image`'s grid. With `nearest`, a pixel takes its centre's value."""

    def __init__(
        self, raster: Raster, image: Grid, progress: Progress, *, nearest: bool = False
    ) -> None:
        self._nearest = nearest
        self._image, self._own = image, own_grid(raster, image, progress)
        self._move: Callable[[Array], Array] = np.asarray
        if not same_crs(self._own.crs, image.crs):
            self._move = transformer(reference(image.crs), reference(self._own.crs))
        steps = np.linspace(0, 1, 65)
        every = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * image.shape
        positions = self._exactly(every)
        #: The part of the raster that lies under the image.
        self.under = self._around(positions)
        if self.under is None:
            raise InputError(
                "'{raster}' lies off the image. Check its CRS, or leave it out.", raster=raster.name
            )
        strides = [self._exactly(every + step) - positions for step in np.eye(2)]
        self._stride = float(np.nanmedian(np.linalg.norm(strides, axis=2).max(axis=0)))
        self._points = 1 if nearest else int(np.clip(np.round(self._stride), 1, MOST_POINTS))

    @property
    def own_grid(self) -> Grid:
        """Where the raster lies. It is the image's grid itself if they match pixel by pixel."""
        return self._own

    def read(self, window: Window, read: Callable[[Window], Array], count: int) -> Array:
        """`read` gives `count` layers of a window of the raster's own grid.

        A coarser raster is interpolated, and a finer one averaged. The pixel's centre needs data.
        """
        if self._own is self._image:
            return read(window)
        values = np.full((count, *window.shape), np.nan)
        side = int(np.sqrt(READ_CELLS / max(count, 4)) / max(self._stride, 1)) + 1
        for tile in window.tiles(side, side):
            positions = self._positions(tile)
            part = self._around(positions.reshape(2, -1).T)
            if part is not None:
                local = np.nan_to_num(positions - np.reshape(part[:2], (2, 1, 1)), nan=-1)
                for layer, source in zip(values, read(part)):
                    layer[tile.relative_to(window).slices] = self._resample(source, local)
        return values

    def _resample(self, source: Array, positions: Array) -> Array:
        if self._nearest:
            at = np.floor(positions)
            return map_coordinates(source, at, order=0, mode="grid-constant", cval=np.nan)
        points, present = self._points, 1.0 - np.isnan(source)
        shape = (positions.shape[1] // points, points, -1, points)
        sums, weights = (
            map_coordinates(each, positions - 0.5, order=1, mode="grid-constant")
            .reshape(shape)
            .sum(axis=(1, 3))
            for each in (np.nan_to_num(source), present)
        )
        centres = np.floor(positions[:, points // 2 :: points, points // 2 :: points])
        return ratio(sums, weights * map_coordinates(present, centres, order=0))

    def _positions(self, window: Window) -> Array:
        """(2, rows, columns): where the points in the window's pixels lie on the raster."""
        first = np.array(window[:2]) // LATTICE
        size = np.array(window[2:]) // LATTICE + 2 - first
        nodes = (np.indices(size).reshape(2, -1).T + first) * LATTICE
        positions = self._exactly(nodes).T.reshape(2, *size)
        for axis in (0, 1):
            points = np.arange(window[axis] * self._points, window[axis + 2] * self._points) + 0.5
            node, share = np.divmod(points / self._points / LATTICE, 1)
            before, after = (
                positions.take(node.astype(np.int64) - first[axis] + step, axis + 1)
                for step in (0, 1)
            )
            positions = before + (after - before) * (share if axis else share[:, None])
        return np.round(positions, 6)

    def _exactly(self, positions: Array) -> Array:
        return self._own.from_map(self._own.ground.wrap(self._move(self._image.to_map(positions))))

    def _around(self, positions: Array) -> Window | None:
        """With a pixel to spare, for interpolation."""
        positions = positions[~np.isnan(positions[:, 0])]
        found = self._own.window_over(self._own.to_map(positions)) if len(positions) else None
        return found and found.grown(1, 1, self._own.shape)


def own_grid(raster: Raster, image: Grid, progress: Progress) -> Grid:
    """Where a raster lies. It is `image` itself if the two match pixel by pixel."""
    own = raster.grid
    if not (own.georeferenced and image.georeferenced):
        if own.shape != image.shape:
            raise InputError(
                "'{raster}' has {columns} x {rows} pixels and the image {image_columns} x "
                "{image_rows}. Without georeferencing on both, they can only be matched pixel by "
                "pixel: give one of the image's size.",
                raster=raster.name,
                columns=own.shape[1],
                rows=own.shape[0],
                image_columns=image.shape[1],
                image_rows=image.shape[0],
            )
        if own.georeferenced or image.georeferenced:
            progress.note("'{raster}' is matched to the image pixel by pixel.", raster=raster.name)
        return image
    if bool(own.crs) != bool(image.crs):
        progress.warn(
            "Only one of the image and '{raster}' has a CRS. Their coordinates are compared as "
            "they are.",
            raster=raster.name,
        )
        own = replace(own, crs=image.crs)
    if own.shape == image.shape and same_crs(own.crs, image.crs):
        shift = np.abs(image.from_map(own.corners()) - image.from_map(image.corners())).max()
        # Half a pixel is the difference between naming a pixel's corner and its centre.
        if 1e-3 < shift < 0.501:
            progress.note("'{raster}' is matched to the image pixel by pixel.", raster=raster.name)
        if shift < 0.501:
            return image
    return replace(own, ground=raster.measured(progress.quiet()).ground)
