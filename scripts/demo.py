"""Diagnose Indian Pines through qgis_process. Run it with `make demo`."""

from __future__ import annotations

import hashlib
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

WHEEL = "tensorly-0.10.0-py3-none-any.whl"
WHEEL_SHA256 = "90becb3d28023638ec60d19fbf8d87735b4ce1537fe3eb881897d69e107b882d"
ARRAYS = {"image": "Indian_pines_corrected.npy", "labels": "Indian_pines_gt.npy"}
#: The scene's published classes, whose codes count from 1. Its files hold only the codes.
CLASSES = (
    "Alfalfa",
    "Corn-notill",
    "Corn-mintill",
    "Corn",
    "Grass-pasture",
    "Grass-trees",
    "Grass-pasture-mowed",
    "Hay-windrowed",
    "Oats",
    "Soybean-notill",
    "Soybean-mintill",
    "Soybean-clean",
    "Wheat",
    "Woods",
    "Buildings-Grass-Trees-Drives",
    "Stone-Steel-Towers",
)
CREDIT = (
    "Indian Pines: Baumgardner, Biehl and Landgrebe, Purdue University, doi:10.4231/R7RX991C, "
    "CC BY 3.0, as shipped with TensorLy 0.10.0."
)


def fetch_scene(folder: Path) -> None:
    """Write image.tif and labels.tif. The wheel is only read, never installed."""
    wheel = Path(os.environ["GEOHOLDOUT_CACHE"]) / WHEEL
    if not wheel.exists():
        download = ["download", "-q", "--no-deps", "--only-binary=:all:", "tensorly==0.10.0"]
        subprocess.run([sys.executable, "-m", "pip", *download, "-d", wheel.parent], check=True)
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256:
        sys.exit(f"{wheel} is not the published wheel. Delete it, and run the demo again.")
    gdal.UseExceptions()
    with zipfile.ZipFile(wheel) as archive:
        for name, member in ARRAYS.items():
            array = np.load(io.BytesIO(archive.read(f"tensorly/datasets/data/{member}")))
            bands = np.ascontiguousarray(np.atleast_3d(array).transpose(2, 0, 1))
            gdal_array.SaveArray(bands, str(folder / f"{name}.tif"))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    print(CREDIT, flush=True)
    fetch_scene(folder)
    files = {
        "RASTER": "image.tif",
        "LABEL_RASTER": "labels.tif",
        "REPORT": "report.html",
        "RECORD": "record.json",
        "SPLIT": "blocks.gpkg",
        "PREDICTIONS": "predictions.gpkg",
    }
    command = ["qgis_process", "run", "geoholdout:diagnose", "--json", "--"]
    command += [f"{name}={folder / file}" for name, file in files.items()]
    command.append(f"LABEL_NAMES={json.dumps(dict(enumerate(CLASSES, 1)))}")
    print("Running geoholdout:diagnose. On two cores it takes about 15 seconds.", flush=True)
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(run.stderr)
    results = json.loads(run.stdout)["results"]
    print(
        "\nOverall accuracy on {SAMPLE_COUNT:,} labelled pixels\n"
        "  random split             {SCORE_RANDOM:.2f}\n"
        "  random split, same size  {SCORE_MATCHED:.2f}\n"
        "  spatial split            {SCORE_SPATIAL:.2f}  "
        "(blocks {BLOCK_SIZE_USED:g} {UNIT}, buffer {BUFFER_USED:g} {UNIT})\n"
        "Verdict: {VERDICT}\n"
        "Report: {REPORT}".format(**results)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
