"""The patches of a class map as polygons, traced by GDAL in one pass, so without seams."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..geo import shapes
from ..geo.areas import PixelAreas
from ..geo.gdal_modules import gdal, ogr
from ..geo.grid import Grid
from ..progress import Progress
from .sieving import class_raster, with_progress

#: On curved ground, a patch that is wider than so many metres is measured pixel by pixel. For a
#: smaller one, the scale at its centroid is right to a part in 10,000.
WIDE = 100_000
#: The side of the tiles in which such a patch is read.
TILE = 1024


@dataclass(frozen=True)
class Patches:
    """Each patch's class code, its area in the square of the ground's unit, and its outline."""

    codes: Array
    areas: Array
    #: Multipolygons of one part. They are read from a file, once.
    outlines: Iterator[shapes.Geometry]


@contextmanager
def traced_patches(
    codes: Array, nodata: float, grid: Grid, progress: Progress
) -> Iterator[Patches]:
    """Trace the patches of a class map. Their outlines lie in a file until the block ends."""
    with tempfile.TemporaryDirectory() as folder:
        open_files = [
            ogr.GetDriverByName("GPKG").CreateDataSource(str(Path(folder, "patches.gpkg")))
        ]
        try:
            layer = open_files[0].CreateLayer("patches", None, ogr.wkbPolygon, ["SPATIAL_INDEX=NO"])
            _trace(codes, nodata, grid, layer, progress.part(0, 0.8))
            measured = _measure(layer, grid, progress.part(0.8, 1))
            layer.ResetReading()
            outlines = (ogr.ForceToMultiPolygon(each.GetGeometryRef().Clone()) for each in layer)
            yield Patches(measured[:, 0].astype(np.int64), measured[:, 1], outlines)
        finally:
            open_files.clear()  # Windows removes no file that is open.


def _trace(codes: Array, nodata: float, grid: Grid, layer: Any, progress: Progress) -> None:
    raster = class_raster(codes, nodata)
    raster.SetGeoTransform(grid.transform)
    band = raster.GetRasterBand(1)
    layer.CreateField(ogr.FieldDefn("code", ogr.OFTInteger))
    layer.StartTransaction()
    with_progress(gdal.Polygonize, (band, band.GetMaskBand(), layer, 0), progress)
    layer.CommitTransaction()


def _measure(layer: Any, grid: Grid, progress: Progress) -> Array:
    """Return a row for each polygon, with its code and its area on the ground."""
    count = layer.GetFeatureCount()
    measured = np.empty((count, 2))
    centroids = np.zeros((count, 2))
    wide = {}
    units_per_metre = float(np.abs(grid.axes).max()) / max(grid.pixel_size)
    for row, feature in enumerate(layer):
        if row % 1000 == 0:
            progress.update(row / count)
        outline = feature.GetGeometryRef()
        measured[row] = feature.GetField(0), outline.GetArea()
        if not grid.ground.flat:
            centroids[row] = outline.Centroid().GetPoint_2D()
            west, east, south, north = outline.GetEnvelope()
            if max(east - west, north - south) > WIDE * units_per_metre:
                wide[row] = outline.Clone()
    if grid.ground.flat:
        return measured * (1, grid.ground.scale**2)

    steps = grid.pixel_steps(grid.from_map(centroids))
    pixel_areas = np.linalg.norm(np.cross(steps[:, 0], steps[:, 1]), axis=1)
    measured[:, 1] *= pixel_areas / abs(np.linalg.det(grid.axes))
    areas = PixelAreas(grid)
    for row, outline in wide.items():
        progress.check_cancel()
        measured[row, 1] = _area_by_pixels(outline, grid, areas)
    return measured


def _area_by_pixels(outline: shapes.Geometry, grid: Grid, areas: PixelAreas) -> float:
    """Return a polygon's ground area, as the sum of the areas of its pixels."""
    window = grid.window_over(shapes.bounds(outline))
    tiles = window.tiles(TILE, TILE) if window else []
    burnt = filter(None, (shapes.burn(outline, grid, tile) for tile in tiles))
    return float(sum(areas.within(tile)[inside].sum() for tile, inside in burnt))
