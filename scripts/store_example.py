"""Write the examples in tests/stored for the present format versions, while they are not released.

QGIS_BUILD=system scripts/with-qgis python scripts/store_example.py
"""

from __future__ import annotations

import gzip
import re
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest  # type: ignore[import-not-found]
from desk import Desk, launch  # type: ignore[import-not-found]

TESTS = Path(__file__).resolve().parents[1] / "tests"


def inside() -> None:
    """Diagnose the tests' scene in QGIS, and keep the record, the split and the project."""
    from qgis import processing
    from scenes import leaky_scene, write_raster  # type: ignore[import-not-found]

    from geoholdout.core.reporting.record import VERSION

    stored = TESTS / "stored" / f"version{VERSION}"
    stored.mkdir(exist_ok=True)
    desk = Desk()
    desk.open_dock()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        cube, labels = leaky_scene()
        parameters = {
            "RASTER": write_raster(folder / "image.tif", cube),
            "LABEL_RASTER": write_raster(folder / "labels.tif", labels),
            "MODEL": 6,
            "REPEATS": 2,
            "REPORT": None,
            "RECORD": str(folder / "record.json"),
            "SPLIT": str(folder / "split.gpkg"),
        }
        processing.run("geoholdout:diagnose", parameters)
        desk.settle()
        desk.project.write(str(folder / "project.qgs"))
        record = _impersonal(folder / "record.json", folder)
        (stored / "record.json.gz").write_bytes(gzip.compress(record, mtime=0))
        (stored / "split.gpkg").write_bytes((folder / "split.gpkg").read_bytes())
        with zipfile.ZipFile(stored / "project.qgz", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("project.qgs", _impersonal(folder / "project.qgs", folder))
    store_models()


def store_models() -> None:
    """Keep a model of classes and one of numbers, each also taught, with their maps of an image."""
    from scenes import leaky_scene

    from geoholdout.core.api import improve
    from geoholdout.core.mapping.model_file import VERSION

    stored = TESTS / "stored" / "models" / f"version{VERSION}"
    stored.mkdir(parents=True, exist_ok=True)
    cube, classes = leaky_scene(shape=(32, 36), bands=3)
    image = np.moveaxis(cube, 0, 2)
    is_kept = np.random.default_rng(0).random(classes.shape) < 0.25
    true_numbers = cube[0] * cube[1] + classes
    numbers = np.where(is_kept & (classes > 0), true_numbers, np.nan)
    # Where the first labels have no class, the check points bring a new one.
    truth = {"classes": np.where(classes > 0, classes, 9), "numbers": true_numbers}
    maps = {"image": image}
    for task, labels in (("classes", classes * is_kept), ("numbers", numbers)):
        model = improve(image, labels, task=task, window=3, n_splits=3)
        model.save(stored / f"{task}.npz")
        maps[task] = np.asarray(model.predict(image))
        points = model.check_points(20)
        taught = model.teach(points, truth[task][points[:, 0], points[:, 1]])
        taught.save(stored / f"taught_{task}.npz")
        maps[f"taught_{task}"] = np.asarray(taught.predict(image))
    np.savez_compressed(stored / "maps.npz", **maps)


def _impersonal(path: Path, folder: Path) -> bytes:
    """A file without this machine's folder and user."""
    text = path.read_text(encoding="utf-8").replace(str(folder), "/scene")
    text = re.sub(r'(saveUser|saveUserFull)="[^"]*"', r'\1=""', text)
    return re.sub(r"<author>[^<]*</author>", "<author></author>", text).encode()


if __name__ == "__main__":
    finished = launch("store_example", [], [TESTS, Path(pytest.__file__).parents[1]])
    if finished.returncode or "Traceback" in finished.stderr:
        sys.exit(finished.stderr)
