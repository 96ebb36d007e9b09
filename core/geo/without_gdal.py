"""Rasterising and resampling labels where GDAL is not installed, by shapely and rasterio."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..optional import library
from .crs import reference, same_crs, transformer
from .distance_metric import Ground
from .grid import Grid, Window


@dataclass(frozen=True)
class Shape:
    """A single point, line or polygon of shapely, with the methods of an OGR geometry."""

    geometry: Any

    def GetDimension(self) -> int:
        """Return 0 for a point, 1 for a line and 2 for a polygon."""
        return int(library("shapely").get_dimensions(self.geometry))

    def GetEnvelope(self) -> tuple[float, float, float, float]:
        """Return its west, east, south and north."""
        west, south, east, north = self.geometry.bounds
        return west, east, south, north

    def PointOnSurface(self) -> Shape:
        """Return a point that lies on it."""
        return Shape(self.geometry.representative_point())

    def GetX(self) -> float:
        """Return a point's x."""
        return float(self.geometry.x)

    def GetY(self) -> float:
        """Return a point's y."""
        return float(self.geometry.y)


def shapes_in(wkb: bytes, ground: Ground) -> list[Shape]:
    """Return the single shapes in some WKB, on the ground's side of the 180th meridian."""
    shapely = library("shapely")
    parts = [shapely.transform(shapely.from_wkb(wkb), ground.wrap)]
    while any(hasattr(part, "geoms") for part in parts):
        parts = shapely.get_parts(parts)
    return [Shape(part) for part in parts if not part.is_empty]


def burnt_by_rasterio(shape: Shape, size: tuple[int, int], transform: tuple[float, ...]) -> Array:
    """Return a mask of the pixels whose centres a polygon covers, or that a line touches."""
    is_line = shape.GetDimension() == 1
    rasterize = library("rasterio.features").rasterize
    pixels = rasterize([shape.geometry], size, transform=affine(transform), all_touched=is_line)
    return np.asarray(pixels > 0)


def nearest_values(values: Array, window: Window, own: Grid, target: Window, onto: Grid) -> Array:
    """Return `values` resampled by nearest neighbour, with -1 where they do not reach.

    They fill the `window` of the grid `own`. The result fills the `target` of the grid `onto`.
    """
    xy = onto.centres(np.argwhere(np.ones(target.shape, bool)) + target[:2])
    if not same_crs(own.crs, onto.crs):
        xy = transformer(reference(onto.crs), reference(own.crs))(xy)
    part = Grid(window.shape, own.transform_from(*window[:2]), ground=own.ground)
    pixels, inside = part.pixels_at(xy)
    return np.where(inside, values[tuple(pixels.T)], -1).reshape(target.shape)


def affine(transform: tuple[float, ...]) -> Any:
    """Return a GDAL geotransform as rasterio takes it."""
    return library("rasterio").Affine.from_gdal(*transform)
