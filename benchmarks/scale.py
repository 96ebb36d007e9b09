"""Time and peak memory of qgis_process on full-size scenes.

Usage: scale.py FOLDER [SCENE[:ALGORITHM] ...]. The scenes take 10 GB in FOLDER, and are kept.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from osgeo import gdal, osr
from scipy import ndimage

from geoholdout.core.arrays import Array

#: The side, the bands and the labelled pixels.
SCENES = {
    "usual": (1200, 224, 50_000),
    "tenfold": (3800, 224, 500_000),
    "tile": (10_980, 10, 50_000),
    "tile-ninth": (3660, 10, 50_000),
}
SMALLER = {"tenfold": "usual", "tile": "tile-ninth"}
ALGORITHMS = ("semivariogram", "blocksplit", "buffermask", "diagnose", "applicability")
#: Applicability with a model that is cheap for each pixel, to show how it grows with the raster.
LIGHT, LIGHT_SETTINGS = "applicability-light", ("MODEL=4", "MAX_SAMPLES=1000")
JOBS = {"tenfold": ALGORITHMS[:-1], "tile": (*ALGORITHMS, LIGHT), "tile-ninth": (LIGHT,)}
CLASSES, FIELD, PATCH, ROWS = 12, 10, 40, 200


def create(path: Path, side: int, bands: int, kind: int) -> gdal.Dataset:
    options = ["BIGTIFF=IF_SAFER", *(["TILED=YES"] if bands < 100 else [])]
    raster = gdal.GetDriverByName("GTiff").Create(str(path), side, side, bands, kind, options)
    raster.SetGeoTransform((400_000, 10, 0, 5_800_000, 0, -10))
    system = osr.SpatialReference()
    system.ImportFromEPSG(32633)
    raster.SetSpatialRef(system)
    return raster


def write_scene(folder: Path, side: int, bands: int, count: int) -> None:
    """Square patches of land, spectra with smooth local variation, and labels in small fields."""
    generator = np.random.default_rng(0)
    cover = generator.integers(0, CLASSES, (side // PATCH + 1,) * 2)
    shapes = generator.normal(size=(CLASSES + 4, bands))
    spectra = ndimage.gaussian_filter1d(shapes, bands / 30, axis=1).astype(np.float32)
    spectra /= spectra.std()
    local = generator.normal(size=(4, side // 8 + 2, side // 8 + 2))
    chosen = np.zeros((side // FIELD,) * 2, bool)
    chosen.flat[generator.choice(chosen.size, count // FIELD**2, replace=False)] = True
    image = create(folder / "image.tif", side, bands, gdal.GDT_Int16)
    labels = create(folder / "labels.tif", side, 1, gdal.GDT_Byte)
    for top in range(0, side, ROWS):
        rows, columns = np.mgrid[top : min(top + ROWS, side), :side]
        kind = cover[rows // PATCH, columns // PATCH]
        fields = [ndimage.map_coordinates(each, [rows / 8, columns / 8], order=1) for each in local]
        cube: Array = 0.4 * spectra[kind] + np.stack(fields, -1).astype("f4") @ spectra[CLASSES:]
        cube += generator.standard_normal(cube.shape, np.float32)
        image.WriteArray((3000 + 300 * cube).astype(np.int16).transpose(2, 0, 1), 0, top)
        labels.WriteArray(np.uint8((kind + 1) * chosen[rows // FIELD, columns // FIELD]), 0, top)
        image.FlushCache()


def measure(algorithm: str, folder: Path) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in GB."""
    values = {"RASTER": "image.tif", "LABEL_RASTER": "labels.tif"}
    if algorithm == "blocksplit":
        values["OUTPUT"] = "blocks.gpkg"
    if algorithm == "buffermask":
        values = {"RASTER": "image.tif", "BLOCKS": "blocks.gpkg"}
    command = ["qgis_process", "run", f"geoholdout:{algorithm.partition('-')[0]}", "--"]
    command += LIGHT_SETTINGS if algorithm == LIGHT else ()
    command += [f"{name}={folder / file}" for name, file in values.items()]
    with (folder / f"{algorithm}.log").open("w") as log, TemporaryDirectory(dir=folder) as outputs:
        start, environment = time.perf_counter(), {**os.environ, "TMPDIR": outputs}
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{algorithm} failed; see {log.name}.")
    return seconds, usage.ru_maxrss / 1024**2


def print_growth(times: dict[tuple[str, str], float]) -> None:
    print("\n| Scenes | Algorithm | Times the pixels | Times as long |\n|---|---|---|---|")
    for (name, algorithm), seconds in times.items():
        smaller = SMALLER.get(name, "")
        if (smaller, algorithm) in times:
            pixels = (SCENES[name][0] / SCENES[smaller][0]) ** 2
            longer = seconds / times[smaller, algorithm]
            print(f"| {name} over {smaller} | {algorithm} | {pixels:.1f} | {longer:.1f} |")


def main(root: Path, wanted: list[str]) -> None:
    print("| Scene | Algorithm | Seconds | Peak (GB) |\n|---|---|---|---|")
    times = {}
    for name, _, only in (each.partition(":") for each in wanted or SCENES):
        folder = root.resolve() / name
        if not (folder / "complete").exists():
            folder.mkdir(parents=True, exist_ok=True)
            # A child's peak starts from its parent's size, so this one must stay small.
            subprocess.run([sys.executable, __file__, "--write", str(folder)], check=True)
            (folder / "complete").touch()
        for algorithm in only.split(",") if only else JOBS.get(name, ALGORITHMS):
            seconds, peak = measure(algorithm, folder)
            print(f"| {name} | {algorithm} | {seconds:,.0f} | {peak:.2f} |", flush=True)
            times[name, algorithm] = seconds
    print_growth(times)


if __name__ == "__main__":
    if sys.argv[1] == "--write":
        write_scene(Path(sys.argv[2]), *SCENES[Path(sys.argv[2]).name])
    else:
        main(Path(sys.argv[1]), sys.argv[2:])
