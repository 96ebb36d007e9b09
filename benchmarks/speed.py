"""Times as ratios against peers in the same run.

Usage: speed.py DATA [autocorrelation|evaluation|diagnosis]. The first needs scripts/peers.
"""

from __future__ import annotations

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.model_selection import cross_val_predict, cross_val_score

import geoholdout
from geoholdout.core.arrays import Array
from geoholdout.core.autocorrelation.moran import raster_autocorrelation
from geoholdout.core.autocorrelation.semivariogram import Lags, site_lag_sums, surface_lag_sums
from geoholdout.core.evaluation.models import Model
from geoholdout.core.geo.sites import Sites
from geoholdout.core.progress import Progress
from geoholdout.core.samples.loading.load_samples import SampleSource, load_samples
from geoholdout.core.samples.rasters.raster import Raster, RasterSource
from geoholdout.core.samples.rasters.surface import read_surface
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.workflows.blocksplit import SplitRequest
from geoholdout.core.workflows.evaluate import FitRequest, ModelSettings, run_evaluation

CACHE = Path(os.environ["GEOHOLDOUT_CACHE"])
GSTAT = """
a <- commandArgs(TRUE); d <- read.csv(a[1]); suppressMessages(library(gstat))
run <- function() variogram(z ~ 1, ~ x + y, d, cutoff = as.numeric(a[2]), width = as.numeric(a[3]))
seconds <- min(replicate(3, system.time(v <<- run())[["elapsed"]]))
cat(seconds, format(v$gamma[1], digits = 15))
"""


def timed(job: Callable[[], Any], runs: int = 1) -> tuple[float, Any]:
    """The best time of some runs, and the result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def row(job: str, peer: str, ours: float, theirs: float) -> None:
    ratio = max(theirs / ours, ours / theirs)
    sense = "faster" if ours <= theirs else "as long"
    print(
        f"| {job} | {peer} | {ours:.3g} | {theirs:.3g} | {ratio:,.2f} times {sense} |", flush=True
    )


def peer_time(command: list[Any], figure: float) -> float:
    environment = {"PATH": os.defpath, "HOME": tempfile.gettempdir()}
    seconds, theirs = map(float, subprocess.check_output(command, env=environment).split())
    if not np.isclose(theirs, figure, rtol=1e-9):
        sys.exit(f"The peer computed {theirs}, and GeoHoldout {figure}.")
    return seconds


def gstat(folder: Path, xy: Array, values: Array, sums: Any) -> float:
    table, script = folder / "points.csv", folder / "gstat.R"
    np.savetxt(table, np.column_stack([xy, values]), "%.17g", ",", header="x,y,z", comments="")
    script.write_text(GSTAT)
    lags = [str(sums.edges[-1]), str(sums.edges[1])]
    return peer_time([CACHE / "gstat/bin/Rscript", script, table, *lags], first_bin(sums))


def first_bin(sums: Any) -> float:
    return float(sums.squared_differences[:, 0].sum() / (2 * sums.pairs[:, 0].sum()))


def autocorrelation(image: RasterSource, folder: Path) -> None:
    surface = read_surface(Raster(image), None, Progress())
    np.save(folder / "grid.npy", surface.values)
    python = [CACHE / "peers/bin/python", "-W", "ignore", Path(__file__).with_name("peers.py")]
    ours, sums = timed(lambda: surface_lag_sums(surface, Lags(66, 22), Progress()), 100)
    pixels, job = np.argwhere(np.ones(surface.grid.shape)), "Raster semivariogram"
    row(job, "gstat", ours, gstat(folder, pixels, surface.values.ravel(), sums))
    row(job, "GSTools", ours, peer_time([*python, "gstools", folder / "grid.npy"], first_bin(sums)))

    generator = np.random.default_rng(0)
    xy, values = generator.random((20_000, 2)) * 1e4, generator.normal(size=(20_000, 1))
    measure = partial(site_lag_sums, Sites(xy), values, Lags(4500, 15), Progress(), directions=True)
    ours, sums = timed(measure, 3)
    row("Semivariogram of 20,000 points", "gstat", ours, gstat(folder, xy, values, sums))

    ours, found = timed(lambda: raster_autocorrelation(surface.values), 100)
    theirs = peer_time([*python, "esda", folder / "grid.npy"], found.moran)
    row("Moran's I and Geary's C", "esda", ours, theirs)


def evaluation(source: SampleSource) -> None:
    """A whole default evaluation, from reading the files on, against the same fits alone."""
    request = FitRequest(source, SplitRequest(SplitConfig(), source.image), ModelSettings(Model()))
    ours, result = timed(lambda: run_evaluation(request, Progress()))
    samples, evaluated, theirs = result.splitting.samples, result.evaluation, 0.0
    X, y = samples.features, samples.labels.values
    for predictions in evaluated.predictions.values():
        for repeat, folds in enumerate(predictions.folds):
            cv = [(fold.train, fold.test) for fold in folds]
            forest = ExtraTreesClassifier(evaluated.model.trees, random_state=repeat)
            seconds, same = timed(partial(cross_val_predict, forest, X, y, cv=cv, n_jobs=-1))
            theirs += seconds
            if np.mean(predictions.values[repeat] == same) < 0.9:  # Ties fall otherwise.
                sys.exit("The predictions differ from scikit-learn's.")
    row("`evaluate`", "`cross_val_predict` on its folds, all cores", ours, theirs)


def diagnose(settings: list[str], folder: str) -> tuple[float, float]:
    """The seconds to the provisional verdict, and to the end."""
    command = ["qgis_process", "run", "geoholdout:diagnose", "--", *settings]
    start = time.perf_counter()
    environment = {**os.environ, "TMPDIR": folder}
    with subprocess.Popen(command, env=environment, stdout=PIPE, stderr=DEVNULL, text=True) as run:
        early = [time.perf_counter() for line in run.stdout or () if "Provisional verdict" in line]
    if run.returncode:
        sys.exit("diagnose failed.")
    return early[0] - start, time.perf_counter() - start


def diagnosis(source: SampleSource, inputs: list[str], folder: str) -> None:
    """The two sides take turns, so that a slow spell of the machine meets both."""
    samples = load_samples(source, Progress())
    X, y, peer = samples.features, samples.labels.values, "One plain `cross_val_score`"
    plain = partial(cross_val_score, RandomForestClassifier(), X, y, cv=5)
    early, ours, theirs = np.median(
        [[*diagnose(inputs, folder), timed(plain)[0]] for _ in range(3)], axis=0
    )
    row("`diagnose`, extra trees", peer, ours, theirs)
    row("Its provisional verdict", peer, early, theirs)
    row("`diagnose`, random forest", peer, diagnose([*inputs, "MODEL=1"], folder)[1], theirs)


def main(data: str, *only: str) -> None:
    # An installed plugin is compiled at its first start, and the libraries are compiled already.
    compileall.compile_dir(Path(geoholdout.__file__).parent, quiet=2)
    print("| Job | Against | Ours (s) | Theirs (s) | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        # Copies, since QGIS writes its statistics beside a raster.
        scene = Path(data, "indian_pines/derived")
        image, labels = (shutil.copy(scene / name, folder) for name in ("cube.tif", "gt.tif"))
        source = SampleSource(RasterSource(labels, "labels"), RasterSource(image, "image"))
        if not only or "autocorrelation" in only:
            autocorrelation(RasterSource(image, "image"), Path(folder))
        if not only or "evaluation" in only:
            evaluation(source)
        if not only or "diagnosis" in only:
            diagnosis(source, [f"RASTER={image}", f"LABEL_RASTER={labels}"], folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
