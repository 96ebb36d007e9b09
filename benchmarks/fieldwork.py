"""Do suggested sites teach more than random ones, and do mapaccuracy's intervals hold?

Usage: fieldwork.py DATA [FIRST_SEED [DRAWS]], where DATA holds nc_landsat/ and knndm_bioclim/.
The choice of sites was tuned on seeds from 100.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from map_scores import read
from scipy.spatial import cKDTree

from geoholdout.core.arrays import Array, crosstab
from geoholdout.core.diagnosis.simulation import Cause, Recipe, simulate
from geoholdout.core.evaluation.models import Model
from geoholdout.core.geo.grid import Grid
from geoholdout.core.geo.writing import raster_writer, write_raster
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.task import Task
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.samples.loading.load_samples import SampleSource
from geoholdout.core.samples.rasters.raster import RasterSource
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.statistics.map_accuracy import assess
from geoholdout.core.statistics.metrics import pooled_score
from geoholdout.core.workflows.applicability import run_applicability
from geoholdout.core.workflows.blocksplit import SplitRequest
from geoholdout.core.workflows.evaluate import FitRequest, ModelSettings
from geoholdout.core.workflows.samplingplan import plan_training, plan_validation

MODEL = Model(parameters={"n_estimators": 50})
SITES, CLUSTERS, PER_CLUSTER = 50, 15, 20
#: Random sites are drawn this often for each set of labels, to steady the comparison.
RANDOM_SETS = 3
SAMPLES = 1000


def saved(folder: str, name: str, cube: Array) -> RasterSource:
    bands = {str(number): band.astype(np.float32) for number, band in enumerate(cube)}
    write_raster(f"{folder}/{name}.tif", bands, Grid(cube.shape[1:]), np.nan)
    return RasterSource(f"{folder}/{name}.tif", name)


def suggested(cube: Array, labelled: Array, classes: bool, seed: int) -> Array:
    """The pixels that applicability and samplingplan choose. The last band is the truth."""
    labels = np.full(cube.shape[1:], np.nan)
    labels[tuple(labelled.T)] = cube[-1][tuple(labelled.T)]
    with tempfile.TemporaryDirectory() as folder:
        image = saved(folder, "image", np.where(np.isnan(cube[-1]), np.nan, cube[:-1]))
        task = Task.CLASSES if classes else Task.NUMBERS
        source = SampleSource(saved(folder, "labels", labels[None]), image, task, True)
        request = FitRequest(
            source, SplitRequest(SplitConfig(repeats=1), image), ModelSettings(MODEL, threads=1)
        )
        mapper: Any = run_applicability(request, None, Progress()).mapper(["dissimilarity"], 1)
        index = f"{folder}/index.tif"
        with raster_writer(index, mapper.layouts["dissimilarity"]) as write:
            for window, maps in mapper.tiles(Progress()):
                write(window, [maps["dissimilarity"]])
        plan = plan_training(
            RasterSource(index, "index"), image, None, SITES, None, seed, Progress()
        )
    return np.asarray(plan.sites.pixels)


def labels_of(values: Array, classes: bool) -> Labels:
    return Labels(values.astype(int), tuple("01234567")) if classes else Labels(values)


def gains(scene: Array | Cause, classes: bool, seed: int) -> tuple[float, float, float]:
    """The true score of the whole map, and what random and suggested sites add to it."""
    generator = np.random.default_rng(seed)
    if isinstance(scene, Cause):
        made = simulate(
            Recipe(scene, samples=CLUSTERS * PER_CLUSTER, numbers=not classes, seed=seed)
        )
        cube = np.vstack([made.cube, made.truth.values.reshape(1, *made.grid.shape)])
    else:
        cube = scene
    pixels = np.argwhere(~np.isnan(cube).any(axis=0))
    if isinstance(scene, Cause):
        labelled = made.labelled
    else:
        centres = generator.choice(pixels, CLUSTERS)
        near = cKDTree(pixels).query_ball_point(centres, len(pixels) ** 0.5 / 40)
        labelled = pixels[np.unique([generator.choice(found, PER_CLUSTER) for found in near])]
    test = cube[(slice(None), *generator.choice(pixels, 15_000).T)].T

    def score(more: Array) -> float:
        table = cube[(slice(None), *np.vstack([labelled, more]).T)].T
        model = MODEL.fit_rows(table[:, :-1], labels_of(table[:, -1], classes), seed, lambda: None)
        made = model.predict(test[:, :-1]).values
        return pooled_score(labels_of(test[:, -1], classes), made[None] * 1.0)

    before = score(labelled[:0])
    by_chance = np.mean([score(generator.choice(pixels, SITES)) for _ in range(RANDOM_SETS)])
    return before, by_chance - before, score(suggested(cube, labelled, classes, seed)) - before


def compare_sites(landsat: Array, bioclim: Array, seeds: range) -> None:
    scenes = {
        "NC Landsat": (landsat, True),
        "Bioclim": (bioclim, False),
        "Simulated classes, shift": (Cause.BOTH, True),
        "Simulated classes, no shift": (Cause.LEAKAGE, True),
        "Simulated numbers, shift": (Cause.BOTH, False),
        "Simulated numbers, no shift": (Cause.LEAKAGE, False),
    }
    print("| Scene | Score before | Gain, random | Gain, suggested | Difference, 95 % | Wins |")
    print("|---|---|---|---|---|---|")
    for name, (scene, classes) in scenes.items():
        found = np.array(Parallel(-1)(delayed(gains)(scene, classes, seed) for seed in seeds))
        before, random, chosen = found.mean(axis=0)
        lead = found[:, 2] - found[:, 1]
        margin = 2.1 * lead.std(ddof=1) / np.sqrt(len(lead))
        print(
            f"| {name} | {before:.3f} | {random:+.3f} | {chosen:+.3f} | "
            f"{lead.mean():+.3f} ± {margin:.3f} | {np.sum(lead > 0)} of {len(lead)} |",
            flush=True,
        )


def check_intervals(landsat: Array) -> None:
    """A map is fitted to 2,000 pixels of strata.tif, and sampled again and again."""
    valid = ~np.isnan(landsat).any(axis=0)
    table, made = landsat[:, valid].T, np.full(valid.shape, np.nan)
    some = np.random.default_rng(0).choice(table, 2000)
    model = MODEL.fit_rows(some[:, :-1], labels_of(some[:, -1], True), 0, lambda: None)
    made[valid] = model.predict(table[:, :-1]).values
    mapped, truth = (np.nan_to_num(each).astype(int) - 1 for each in (made, landsat[-1]))
    whole = crosstab(mapped[valid], truth[valid], (7, 7))
    areas, true, right = whole.sum(axis=1), whole.sum(axis=0), np.diag(whole)
    wanted = {
        "overall": right.sum() / whole.sum(),
        "area": true / whole.sum(),
        "users": right / np.maximum(areas, 1),
        "producers": right / true,
    }
    with tempfile.TemporaryDirectory() as folder:
        source = saved(folder, "map", made[None])
        plans = Parallel(-1)(
            delayed(plan_validation)(source, None, None, 0.5, None, False, seed, Progress())
            for seed in range(SAMPLES)
        )
    places = [tuple(plan.sites.pixels.T) for plan in plans]
    found = [
        assess(crosstab(mapped[at], truth[at], (7, 7)), areas, tuple("1234567")) for at in places
    ]
    print(f"\nCoverage in {SAMPLES} plans of {len(plans[0].sites)} sites: mean (worst class).\n")
    print("| Figure | ± margin | Interval |\n|---|---|---|")
    for name, value in wanted.items():
        figures = [getattr(each, name) for each in found]
        given = np.sum([~np.isnan(each.value) for each in figures], axis=0)
        by_margin = np.sum([np.abs(f.value - value) <= f.margin for f in figures], axis=0)
        by_interval = np.sum([(f.low <= value) & (value <= f.high) for f in figures], axis=0)
        shares = (
            np.extract(given, hits) / np.extract(given, given) for hits in (by_margin, by_interval)
        )
        cells = (f"{share.mean():.1%} ({share.min():.1%})" for share in shares)
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"\nTrue shares of the classes: {np.round(wanted['area'], 3)}")


def main(data: str, first: str = "0", draws: str = "20") -> None:
    names = ("landsat_multiband.tif", "strata.tif")
    landsat = np.vstack([read(Path(data, "nc_landsat", name)) for name in names])
    check_intervals(landsat)
    bioclim = read(Path(data, "knndm_bioclim", "species_stack.grd"))
    compare_sites(landsat, bioclim, range(int(first), int(first) + int(draws)))


if __name__ == "__main__":
    main(*sys.argv[1:])
