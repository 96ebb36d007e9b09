"""Time and peak memory of every algorithm through qgis_process, and of the Python interface.

Usage: scale.py FOLDER [SCENE[:JOB,JOB] ...]. The scenes are kept in FOLDER; all six take 10 GB.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

QUICK = ("small", "medium", "large")
SMALLER = {"medium": "small", "large": "medium", "tenfold": "hyperspectral"}
_SAMPLES = "RASTER=image.tif LABEL_RASTER=labels.tif"
#: In an order in which each finds its inputs. A name's first word is the algorithm.
ALGORITHMS = {
    "examplescene": "",
    "importarray": "INPUT=image.npy",
    "semivariogram": f"{_SAMPLES} RECORD=range.json",
    "autocorrelation": _SAMPLES,
    "replay": "INPUT=range.json",
    "blocksplit": f"{_SAMPLES} OUTPUT=blocks.gpkg EXPORT=folds",
    "buffermask": "RASTER=image.tif BLOCKS=blocks.gpkg",
    "auditsplit": "TRAIN_RASTER=folds/fold_1_train.tif TEST_RASTER=folds/fold_1_test.tif",
    "trainingjobs": _SAMPLES,
    "evaluate": f"{_SAMPLES} PREDICTIONS=predictions.gpkg",
    "evaluate SVM": f"{_SAMPLES} MODEL=2",
    "buffercurve": _SAMPLES,
    "diagnose": _SAMPLES,
    "errormap": "PREDICTIONS=predictions.gpkg",
    "applicability": f"{_SAMPLES} PREDICTION=map.tif",
    "improve": f"{_SAMPLES} MODEL_FILE=model.npz",
    "applymodel": "MODEL_FILE=model.npz RASTER=image.tif",
    # The map has learnt the labels by heart, so they stand in for another's predictions.
    "scorepredictions": "LABEL_RASTER=labels.tif PREDICTION_RASTER=labels.tif",
    "samplingplan": "MAP=map.tif OUTPUT=plan.gpkg",
    "mapaccuracy": "MAP=map.tif LABELS=plan.gpkg FIELD=stratum",
}
_READ = """
import numpy as np
from osgeo import gdal
image, labels = (gdal.Open(name + ".tif").ReadAsArray() for name in ("image", "labels"))
image = image.transpose(1, 2, 0)
"""
_PYTHON = (
    _READ
    + """
from sklearn.ensemble import ExtraTreesClassifier
from geoholdout.core import api
X, y, model = image[labels > 0], labels[labels > 0], ExtraTreesClassifier(40)
places = api.from_pixels(*labels.nonzero(), labels.shape)
"""
)
YARDSTICKS = {
    "reading": _READ + "np.save('image.npy', image)",
    "cross_val_score": _READ
    + """
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
cross_val_score(RandomForestClassifier(), image[labels > 0], labels[labels > 0], cv=5)
""",
}
CALLS = {
    "api.GridKFold": _PYTHON + "list(api.GridKFold(places).split(X, y))",
    "api.KMeansKFold": _PYTHON + "list(api.KMeansKFold(places).split(X, y))",
    "api.evaluate": _PYTHON + "api.evaluate(model, X, y, api.GridKFold(places))",
    "api.diagnose": _PYTHON + "api.diagnose(model, image, labels)",
}
SCRIPTS, JOBS = {**YARDSTICKS, **CALLS}, ("start", *YARDSTICKS, *ALGORITHMS, *CALLS)


def command(job: str, folder: Path) -> list[str]:
    if job == "start":
        return ["qgis_process", "help", "native:buffer"]
    if job in SCRIPTS:
        return [sys.executable, "-c", SCRIPTS[job]]
    pairs = (each.split("=") for each in ALGORITHMS[job].split())
    values = [f"{k}={v if k in ('MODEL', 'FIELD') else folder / v}" for k, v in pairs]
    return ["qgis_process", "run", f"geoholdout:{job.split()[0]}", "--", *values]


def measure(job: str, folder: Path) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in GB."""
    if job == "blocksplit":
        shutil.rmtree(folder / "folds", ignore_errors=True)
    with (folder / f"{job}.log").open("w") as log, TemporaryDirectory(dir=folder) as outputs:
        start, environment = time.perf_counter(), {**os.environ, "TMPDIR": outputs}
        process = subprocess.Popen(
            command(job, folder), stdout=log, stderr=log, env=environment, cwd=folder
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{job} failed; see {log.name}.")
    return seconds, usage.ru_maxrss / 1024**2


def scene(root: Path, name: str) -> Path:
    folder = root.resolve() / name
    if not (folder / "complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        # A child's peak starts from its parent's size, so this one must stay small.
        writer = Path(__file__).with_name("scale_scenes.py")
        subprocess.run([sys.executable, writer, folder], check=True)
        (folder / "complete").touch()
    return folder


def main(root: Path, wanted: list[str]) -> None:
    print(
        "| Scene | Job | Seconds | Peak (GB) | Times the smaller scene's |\n|---|---|---|---|---|"
    )
    found: dict[tuple[str, str], tuple[float, float]] = {}
    for name, _, only in (each.partition(":") for each in wanted or QUICK):
        for job in only.split(",") if only else JOBS:
            found[name, job] = seconds, peak = measure(job, scene(root, name))
            before = found.get((SMALLER.get(name, ""), job))
            growth = f"{seconds / before[0]:.1f}, {peak / before[1]:.1f}" if before else ""
            print(f"| {name} | {job} | {seconds:,.1f} | {peak:.2f} | {growth} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
