"""The scenes of mapping_speed.py: an image, its truth, and its labels as a raster."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from osgeo import gdal
from scale_scenes import create  # type: ignore[import-not-found]
from scipy import ndimage
from scipy.spatial import cKDTree

from geoholdout.core.arrays import Array

#: The labelled pixels, which are at most one in so many.
LABELS = 9000
ONE_IN = 100
#: The classes' shares of the simulated fields.
SHARES = (0.3, 0.2, 0.15, 0.12, 0.1, 0.08, 0.04, 0.01)
#: By simulated scene, how far its classes' spectra differ, against the noise in one band.
CONTRAST = {"fields": 1.0, "woods": 1.5, "hyperspectral": 0.3, "small": 1.0, "numbers": 1.0}
#: The rows that are simulated at once.
STRIP = 100


def write_scene(folder: Path, name: str, side: int, seed: int, data: Path) -> None:
    """Write a scene of `side` pixels square. One seed gives the same spectra at any side."""
    generator = np.random.default_rng([seed, side])
    if name == "real":
        cube, truth = (_tiled(data / "complete/zion" / f, side) for f in ("image.tif", "truth.tif"))
        truth = truth[0]
        bands = len(cube)
        strips = iter([cube])
    else:
        bands = 224 if name == "hyperspectral" else 10
        spectra = np.random.default_rng(seed).normal(size=(len(SHARES) + 4, bands))
        spectra = ndimage.gaussian_filter1d(spectra, bands / 30, axis=1)
        truth, local = (_woods if name == "woods" else _fields)(side, generator)
        spectra *= CONTRAST[name] / spectra.std()
        strips = _strips(truth, local, spectra.astype(np.float32), generator)

    image = create(folder / "image.tif", side, bands, gdal.GDT_UInt16)
    for number, strip in enumerate(strips):
        image.WriteArray(strip.astype(np.uint16), 0, number * STRIP)
    is_labelled = _labelled(truth, 1 if name == "woods" else 5, generator)
    kind = gdal.GDT_Byte
    if name == "numbers":  # A level for each class, and each field's own part of it.
        kind = gdal.GDT_Float32
        truth = 10 + truth + local[..., 0]
    create(folder / "truth.tif", side, 1, kind).WriteArray(truth)
    labels = create(folder / "labels.tif", side, 1, kind)
    if name == "numbers":
        labels.GetRasterBand(1).SetNoDataValue(0)
    labels.WriteArray(truth * is_labelled)


def _fields(side: int, generator: np.random.Generator) -> tuple[Array, Array]:
    """Return fields of about 45 pixels across with roads of 2, and how each field differs."""
    centres = generator.random((side**2 // 2000, 2)) * side
    coarse = np.argwhere(np.ones((side // 2, side // 2))) * 2
    field = cKDTree(centres).query(coarse)[1].reshape(side // 2, -1).repeat(2, 0).repeat(2, 1)
    truth = generator.choice(len(SHARES), len(centres), p=SHARES).astype(np.uint8)[field] + 1
    rows, columns = np.ogrid[:side, :side]
    truth[(rows + 2 * columns) % 450 < 5] = len(SHARES) + 1
    return truth, generator.normal(size=(len(centres), 3)).astype(np.float32)[field] / 3


def _woods(side: int, generator: np.random.Generator) -> tuple[Array, Array]:
    """Return patches with winding edges, and a variation that runs smoothly across them."""

    def smooth(size: int) -> Array:
        knots = generator.normal(size=(side // size + 1,) * 2).astype(np.float32)
        return ndimage.zoom(knots, size, order=1)[:side, :side]

    leads = [smooth(60) + np.log(share) / 4 for share in SHARES]
    truth = np.argmax(leads, axis=0).astype(np.uint8) + 1
    return truth, np.dstack([smooth(20) for _ in range(3)]) / 3


def _strips(
    truth: Array, local: Array, spectra: Array, generator: np.random.Generator
) -> Iterator[Array]:
    """Yield strips of (bands, rows, columns): the classes' spectra, their variation and noise."""
    for top in range(0, len(truth), STRIP):
        rows = slice(top, top + STRIP)
        cube = spectra[truth[rows] - 1] + local[rows] @ spectra[-3:]
        cube += generator.standard_normal(cube.shape, np.float32)
        yield (3000 + 300 * cube).clip(1).transpose(2, 0, 1)


def _tiled(path: Path, side: int) -> Array:
    """Return a raster's bands, mirrored until they fill a square."""
    values = gdal.Open(str(path)).ReadAsArray()
    values = values.reshape(-1, *values.shape[-2:])[:, :side, :side]
    return np.pad(values, [(0, 0), *((0, side - size) for size in values.shape[1:])], "symmetric")


def _labelled(truth: Array, plot: int, generator: np.random.Generator) -> Array:
    """Return which pixels lie in random plots of `plot` pixels square."""
    plots = np.zeros((len(truth) // plot,) * 2, bool)
    count = min(LABELS, truth.size // ONE_IN) // plot**2
    plots.flat[generator.choice(plots.size, count, replace=False)] = True
    return plots.repeat(plot, 0).repeat(plot, 1)
