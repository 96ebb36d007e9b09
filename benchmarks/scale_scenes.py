"""Simulated scenes of several sizes. Usage: scale_scenes.py FOLDER, whose name is the scene's."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from osgeo import gdal, osr
from scipy import ndimage

from geoholdout.core.arrays import Array

#: The side, the bands, the labelled pixels, and the side of a labelled field.
SCENES = {
    "small": (200, 6, 500, 1),
    "medium": (630, 10, 5000, 10),
    "large": (2000, 10, 50_000, 10),
    "hyperspectral": (1200, 224, 50_000, 10),
    "tenfold": (3800, 224, 500_000, 10),
    "tile": (10_980, 10, 50_000, 10),
}
CLASSES, PATCH, ROWS = 12, 40, 200
#: The north-west corner, and the side of a pixel.
CORNER = (400_000, 5_800_000)
PIXEL = 10


def create(path: Path, side: int, bands: int, kind: int) -> gdal.Dataset:
    options = ["BIGTIFF=IF_SAFER", *(["TILED=YES"] if bands < 100 else [])]
    raster = gdal.GetDriverByName("GTiff").Create(str(path), side, side, bands, kind, options)
    raster.SetGeoTransform((CORNER[0], PIXEL, 0, CORNER[1], 0, -PIXEL))
    system = osr.SpatialReference()
    system.ImportFromEPSG(32633)
    raster.SetSpatialRef(system)
    return raster


def patches(generator: np.random.Generator, side: int) -> Array:
    """Return the class of each patch of land. It is a scene's first draw."""
    return generator.integers(0, CLASSES, (side // PATCH + 1,) * 2)


def write_scene(folder: Path, side: int, bands: int, count: int, field: int) -> None:
    """Square patches of land, spectra with smooth local variation, and labels in small fields."""
    generator = np.random.default_rng(0)
    cover = patches(generator, side)
    shapes = generator.normal(size=(CLASSES + 4, bands))
    spectra = ndimage.gaussian_filter1d(shapes, bands / 30, axis=1).astype(np.float32)
    spectra /= spectra.std()
    local = generator.normal(size=(4, side // 8 + 2, side // 8 + 2))
    chosen = np.zeros((side // field,) * 2, bool)
    chosen.flat[generator.choice(chosen.size, count // field**2, replace=False)] = True
    image = create(folder / "image.tif", side, bands, gdal.GDT_Int16)
    labels = create(folder / "labels.tif", side, 1, gdal.GDT_Byte)
    for top in range(0, side, ROWS):
        rows, columns = np.mgrid[top : min(top + ROWS, side), :side]
        kind = cover[rows // PATCH, columns // PATCH]
        fields = [ndimage.map_coordinates(each, [rows / 8, columns / 8], order=1) for each in local]
        cube: Array = 0.4 * spectra[kind] + np.stack(fields, -1).astype("f4") @ spectra[CLASSES:]
        cube += generator.standard_normal(cube.shape, np.float32)
        image.WriteArray((3000 + 300 * cube).astype(np.int16).transpose(2, 0, 1), 0, top)
        labels.WriteArray(np.uint8((kind + 1) * chosen[rows // field, columns // field]), 0, top)
        image.FlushCache()


if __name__ == "__main__":
    write_scene(Path(sys.argv[1]), *SCENES[Path(sys.argv[1]).name])
