"""The peak memory of mapping a whole Sentinel-2 tile with MIN_AREA and POLYGONS.

Usage: finished_tile.py FOLDER [REPEATS]. The tile is a simulated scene, repeated ten times each
way, with NoData in a corner. It takes 2.4 GB in FOLDER. The model reads single pixels, so its map
is speckled, which takes the sieve the most memory.
"""

from __future__ import annotations

import json
import resource
import subprocess
import sys
from itertools import product
from pathlib import Path

from mapping_scenes import write_scene  # type: ignore[import-not-found]
from osgeo import gdal, ogr
from scale_scenes import create  # type: ignore[import-not-found]

#: A tenth of a tile's side.
SIDE = 1098
SEED = 1
IMPROVE = "improve -- RASTER=image.tif LABEL_RASTER=labels.tif WINDOW=1 MODEL_FILE=model.npz"
APPLY = (
    "applymodel -- MODEL_FILE=model.npz RASTER=tile.tif MIN_AREA=5000 PREDICTION=map.tif "
    "POLYGONS=polygons.gpkg RECORD=record.json"
)


def write_tile(folder: Path, repeats: int) -> None:
    """Write the scene in a folder again, `repeats` times each way."""
    cube = gdal.Open(str(folder / "image.tif")).ReadAsArray()
    tile = create(folder / "tile.tif", SIDE * repeats, len(cube), gdal.GDT_UInt16)
    for band in range(len(cube)):
        tile.GetRasterBand(band + 1).SetNoDataValue(0)
    for row, column in product(range(repeats), repeat=2):
        if row or column:
            tile.WriteArray(cube, column * SIDE, row * SIDE)
            tile.FlushCache()


def run(command: str, folder: Path) -> resource.struct_rusage:
    """Run an algorithm, and return what all those so far have used."""
    words = f"qgis_process run geoholdout:{command}".split()
    subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return resource.getrusage(resource.RUSAGE_CHILDREN)


def main(folder: Path, repeats: int) -> None:
    """Fit a model, map the tile, and print what that took."""
    folder.mkdir(parents=True, exist_ok=True)
    write_scene(folder, "woods", SIDE, SEED, Path())
    write_tile(folder, repeats)
    before = run(IMPROVE, folder)
    after = run(APPLY, folder)
    changed = json.loads((folder / "record.json").read_bytes())["finishing"]["changed"]
    polygons = ogr.Open(str(folder / "polygons.gpkg"))
    print(f"{polygons.GetLayer(0).GetFeatureCount():,} polygons; {changed:.1%} of the map merged")
    print(f"Processor time: {after.ru_utime - before.ru_utime:.0f} s")
    print(f"Peak: {after.ru_maxrss * 1024 / 1e9:.2f} GB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10)
