"""Mapping beside a short scikit-learn script and Orfeo Toolbox, as ratios in one run.

Usage: mapping_speed.py DATA FOLDER [SCENE[:JOB,JOB] ...], such as `woods`, `fields:all` or
`real:improve,applymodel`. The scenes are fields, woods, real, hyperspectral, numbers and small,
and FOLDER keeps them. Every job is a process of its own, and its time includes its start. The jobs
take turns for three rounds, so that a slow spell of the machine meets all. Orfeo Toolbox's jobs run
only if it is installed.
"""

from __future__ import annotations

import compileall
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from mapping_scenes import write_scene  # type: ignore[import-not-found]
from osgeo import gdal, ogr

import geoholdout

#: The seed of the scenes. The methods were tuned on those of seed 0.
SEED = 1
#: The side of the labelled image, and of the one that a saved model maps; and where those differ.
SIDES = {"labelled": 1500, "large": 3000}
OTHER_SIDES = {
    "hyperspectral": {"labelled": 1000, "large": 1500},
    "small": {"labelled": 300, "large": 300},
}
ROUNDS = 3
USUAL_SCENES = ("fields", "real")
USUAL_JOBS = ("improve", "applicability", "applymodel")

_READ = """
import numpy as np
from osgeo import gdal
source = gdal.Open(IMAGE)
image = source.ReadAsArray()
"""
_FIT = """
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
labels = gdal.Open("labelled/labels.tif").ReadAsArray()
forest = RandomForestRegressor if labels.dtype.kind == "f" else RandomForestClassifier
model = forest(n_jobs=2).fit(image[:, labels > 0].T, labels[labels > 0])
"""
_LOAD = "import joblib\nmodel = joblib.load('forest.joblib')\n"
_PREDICT = """
strips = np.array_split(image, max(image[0].size // 250_000, 1), axis=1)
made = [model.predict(strip.reshape(len(strip), -1).T) for strip in strips]
made = np.concatenate(made).reshape(image.shape[1:])
"""
_WRITE = """
driver = gdal.GetDriverByName("GTiff")
kind = gdal.GDT_Float32 if made.max() % 1 else gdal.GDT_Byte
output = driver.Create("map.tif", *made.shape[::-1], 1, kind, ["COMPRESS=DEFLATE"])
output.SetGeoTransform(source.GetGeoTransform())
output.SetProjection(source.GetProjection())
output.WriteArray(made)
output = None
"""
_API = "from geoholdout.core import api\nimage = image.transpose(1, 2, 0)\n"
_API_IMPROVE = """
model = api.improve(image, gdal.Open("labelled/labels.tif").ReadAsArray())
made = model.predict(image)
"""
_API_APPLY = "made = api.load_model('model.npz').predict(image)\n"
_LABELS = ("RASTER=labelled/image.tif", "LABEL_RASTER=labelled/labels.tif")
_KEPT = ("MODEL_FILE=model.npz", "RECORD=first.json", "CHECK_POINTS=points.gpkg")
_ROUND = ("MODEL_RECORD=first.json", "NEW_LABELS=points.gpkg")
_APPLY = ("applymodel", "MODEL_FILE=model.npz", "RASTER=large/image.tif")
_JUDGE = ("applicability", *_LABELS, "MAP=given.tif")
_FINISH = ("MIN_AREA=1000", "POLYGONS=polygons.gpkg")
#: Orfeo Toolbox's forest as deep as it goes, with as many trees as scikit-learn's, and all labels.
_OTB_FIT = (
    "otbcli_TrainImagesClassifier -io.il labelled/image.tif -io.vd labels.gpkg -io.out otb.txt "
    "-sample.vfn class -sample.vtr 0 -sample.bm 0 -sample.mt -1 -sample.mv -1 -classifier rf "
    "-classifier.rf.max 25 -classifier.rf.min 2 -classifier.rf.acc 0 && "
)
_OTB_MAP = "otbcli_ImageClassifier -in {}/image.tif -model otb.txt -out map.tif uint8"


@dataclass(frozen=True)
class Job:
    """A `command` that writes map.tif of an `image`, and the job that it is timed against."""

    image: str
    command: Sequence[str]
    peer: str = ""
    #: The job that saves its model.
    needs: str = ""


def _python(image: str, *parts: str) -> list[str]:
    code = "".join([f"IMAGE = '{image}/image.tif'", _READ, *parts])
    return [sys.executable, "-W", "ignore", "-c", code]


def _algorithm(name: str, *values: str, output: str = "PREDICTION") -> list[str]:
    return ["qgis_process", "run", f"geoholdout:{name}", "--", *values, f"{output}=map.tif"]


FITTING, SAVED = "script with its fit", "script with a saved forest"
JOBS = {
    FITTING: Job("labelled", _python("labelled", _FIT, _PREDICT, _WRITE)),
    "improve": Job("labelled", _algorithm("improve", *_LABELS, *_KEPT), FITTING),
    "improve.taught": Job("labelled", _algorithm("improve", *_LABELS, *_ROUND), FITTING, "improve"),
    "applicability": Job("labelled", _algorithm("applicability", *_LABELS), FITTING),
    "applicability.map": Job("labelled", _algorithm(*_JUDGE, output="EXPECTED_SCORE"), FITTING),
    "api.improve": Job("labelled", _python("labelled", _API, _API_IMPROVE, _WRITE), FITTING),
    "otb.train": Job("labelled", ["sh", "-c", _OTB_FIT + _OTB_MAP.format("labelled")], FITTING),
    SAVED: Job("large", _python("large", _LOAD, _PREDICT, _WRITE)),
    "applymodel": Job("large", _algorithm(*_APPLY), SAVED, "improve"),
    "applymodel.confidence": Job(
        "large", _algorithm(*_APPLY, "CONFIDENCE=sure.tif"), SAVED, "improve"
    ),
    "applymodel.finished": Job("large", _algorithm(*_APPLY, *_FINISH), SAVED, "improve"),
    "api.predict": Job("large", _python("large", _API, _API_APPLY, _WRITE), SAVED, "improve"),
    "otb.classify": Job("large", ["sh", "-c", _OTB_MAP.format("large")], SAVED, "otb.train"),
}


class Figures(NamedTuple):
    """One run of a job: its seconds, those of the processors, its peak in GB, and its scores."""

    seconds: float
    used: float
    peak: float
    accuracy: float
    f1: float


class Round:
    """One scene in a folder. It runs each job once, and keeps its `figures`."""

    def __init__(self, scene: str, folder: Path, data: Path) -> None:
        self._scene = scene
        self._folder = folder
        self._data = data
        self.figures: dict[str, Figures] = {}

    def run(self, name: str) -> None:
        """Run a job, after the one whose model it needs and the one that it is compared with."""
        job = JOBS[name]
        if name in self.figures or (name.startswith("otb") and not shutil.which("otbcli")):
            return
        for earlier in filter(None, (job.needs, job.peer)):
            self.run(earlier)
        self._prepare(name)
        measured = self._measure(job.command)
        is_a_map = name != "applicability.map"
        scores = self._scores(job.image) if is_a_map else (np.nan, np.nan)
        self.figures[name] = Figures(*measured, *scores)
        if name == FITTING:  # The script's map is the one that is judged.
            gdal.Translate(str(self._folder / "given.tif"), str(self._folder / "map.tif"))

    def _prepare(self, name: str) -> None:
        """Write what a job reads, and remove the last job's map."""
        sides = OTHER_SIDES.get(self._scene, SIDES)
        for image in {"labelled", JOBS[name].image}:
            if not (self._folder / image).exists():
                (self._folder / image).mkdir(parents=True)
                write = partial(write_scene, self._folder / image, self._scene, sides[image])
                # A job's peak memory starts from this process's, so another one simulates.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(write, SEED, self._data).result()
        if name == SAVED:
            save = "import joblib\njoblib.dump(model, 'forest.joblib')"
            self._measure(_python("labelled", _FIT, save))
        if name == "improve.taught":
            _label_points(self._folder / "labelled/truth.tif", self._folder / "points.gpkg")
        if name == "otb.train":
            _write_polygons(self._folder / "labelled/labels.tif", self._folder / "labels.gpkg")
        for stale in self._folder.glob("map.tif*"):
            stale.unlink()

    def _measure(self, command: Sequence[str]) -> tuple[float, float, float]:
        """Return a command's seconds, its seconds of processor time, and its peak memory in GB."""
        log = self._folder / "log.txt"
        temporary = TemporaryDirectory()
        environment = {**os.environ, "TMPDIR": temporary.name}
        if command[0] == "sh":  # Orfeo Toolbox must not meet another GDAL's settings.
            environment = {"PATH": os.defpath, "HOME": temporary.name}
        with temporary, log.open("w") as file:
            start = time.perf_counter()
            process = subprocess.Popen(
                command, stdout=file, stderr=file, env=environment, cwd=self._folder
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        if status:
            sys.exit(log.read_text())
        return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024**2

    def _scores(self, image: str) -> tuple[float, float]:
        """Return the accuracy and the mean F1 of the map that was written, over all its pixels.

        A map of numbers has its R², and no F1.
        """
        paths = (self._folder / "map.tif", self._folder / image / "truth.tif")
        mapped, truth = (gdal.Open(str(path)).ReadAsArray().ravel() for path in paths)
        if truth.dtype.kind == "f":
            return 1 - np.mean((mapped - truth) ** 2) / truth.var(), np.nan
        hits = np.bincount(truth[mapped == truth], minlength=256)
        true = np.bincount(truth, minlength=256)
        both = true + np.bincount(mapped, minlength=256)
        return hits.sum() / len(truth), float(np.mean(2 * hits[true > 0] / both[true > 0]))


def _label_points(truth: Path, path: Path) -> None:
    """Give each check point its true class."""
    raster = gdal.Open(str(truth))
    classes = raster.ReadAsArray()
    to_pixel = gdal.InvGeoTransform(raster.GetGeoTransform())
    file = ogr.Open(str(path), update=True)
    layer = file.GetLayer()
    for point in [*layer]:
        column, row = gdal.ApplyGeoTransform(to_pixel, *point.GetGeometryRef().GetPoint_2D())
        point.SetField("label", str(classes[int(row), int(column)]))
        layer.SetFeature(point)


def _write_polygons(labels: Path, path: Path) -> None:
    path.unlink(missing_ok=True)
    raster = gdal.Open(str(labels))
    file = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = file.CreateLayer("labels", raster.GetSpatialRef(), ogr.wkbPolygon)
    layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
    layer.StartTransaction()
    gdal.Polygonize(raster.GetRasterBand(1), raster.GetRasterBand(1), layer, 0)
    layer.CommitTransaction()


def _print_row(scene: str, name: str, rounds: Sequence[Round]) -> None:
    """Print a job's medians over the rounds, and the range of its share of the peer's time."""
    runs = [each.figures[name] for each in rounds]
    median = Figures(*np.median(runs, axis=0))
    share = ""
    if peer := JOBS[name].peer:
        shares = [each.figures[name].seconds / each.figures[peer].seconds for each in rounds]
        share = f"{np.median(shares):.2f} ({min(shares):.2f} to {max(shares):.2f})"
    print(
        f"| {scene} | {name} | {median.seconds:.1f} | {share} | {median.used:.1f} "
        f"| {median.peak:.2f} | {median.accuracy:.3f} | {median.f1:.3f} |",
        flush=True,
    )


def main(data: str, folder: str, *wanted: str) -> None:
    """Print a row for each job of each scene."""
    # An installed plugin is compiled at its first start, and the libraries are compiled already.
    compileall.compile_dir(Path(geoholdout.__file__).parent, quiet=2)
    print("| Scene | Job | Seconds | Of the script's | CPU s | Peak, GB | Score | Mean F1 |")
    print("|---" * 8 + "|")
    for scene, _, jobs in (each.partition(":") for each in wanted or USUAL_SCENES):
        files = Path(folder, f"mapping-{scene}").resolve()
        rounds = [Round(scene, files, Path(data)) for _ in range(ROUNDS)]
        chosen = jobs.split(",") if jobs else USUAL_JOBS
        for each in rounds:
            for job in JOBS if jobs == "all" else chosen:
                each.run(job)
        for job in rounds[0].figures:
            _print_row(scene, job, rounds)


if __name__ == "__main__":
    main(*sys.argv[1:])
