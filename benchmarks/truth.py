"""How far the score that is stated without labels is from the truth, on real scenes.

Usage: truth.py DATA [FIRST_DRAW [DRAWS [ROWS.json]]]. The method was tuned on draws below 200.
Rows that ROWS.json holds already are not computed again.
"""

from __future__ import annotations

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from truth_cases import Case, cases, make_case, scenes
from truth_tables import Row, report

from geoholdout.core.arrays import Array
from geoholdout.core.diagnosis.resampling import Estimate, resampler_for
from geoholdout.core.diagnosis.sampled_score import sampled_score
from geoholdout.core.evaluation.metrics import Metric, all_metrics
from geoholdout.core.evaluation.model_kinds import Kind
from geoholdout.core.evaluation.models import Model
from geoholdout.core.evaluation.random_baselines import random_folds
from geoholdout.core.fieldwork.check_points import Sampling
from geoholdout.core.fieldwork.weighted_accuracy import Design
from geoholdout.core.geo import shapes
from geoholdout.core.geo.grid import Grid, Window
from geoholdout.core.geo.sites import Sites
from geoholdout.core.geo.writing import write_raster
from geoholdout.core.progress import Progress
from geoholdout.core.samples.label_layer import LabelLayer
from geoholdout.core.samples.labels import Labels
from geoholdout.core.samples.raster import Raster, RasterSource
from geoholdout.core.samples.samples import Samples
from geoholdout.core.samples.scene import sample_scene
from geoholdout.core.samples.spectra import with_spectra
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.splits.methods import Method
from geoholdout.core.splits.plan import plan_splits
from geoholdout.core.splits.split import Fold
from geoholdout.core.workflows.applicability import assess_for_map
from geoholdout.core.workflows.blocksplit import SplitRequest, Splitting, split_samples
from geoholdout.core.workflows.evaluate import Trial
from geoholdout.core.workflows.unlabelled import Unlabelled, read_scenes

MODELS = {"extra trees": Model(), "linear": Model(Kind.LINEAR)}
TRUTH_PIXELS, CHECK_COUNT, CHECK_DRAWS = 30_000, 50, 20
#: Every image gets these coordinates, so that only its content can tell the same ground.
TRANSFORM = (0.0, 10.0, 0.0, 0.0, 0.0, -10.0)


def as_source(cube: Array, path: Path) -> RasterSource:
    bands = {f"band {number}": band for number, band in enumerate(cube[:-1], 1)}
    write_raster(str(path), bands, Grid(cube.shape[1:], TRANSFORM), np.nan)
    return RasterSource(str(path), path.stem, keep_fill=True)


def labels_at(cube: Array, pixels: Array, codes: Array | None) -> Labels:
    """Classes that the labels lack come last, as one."""
    values = cube[-1][tuple(pixels.T)].astype(float)
    if codes is None:
        return Labels(values)
    known = np.where(np.isin(values, codes), np.searchsorted(codes, values), len(codes))
    return Labels(known, (*map(str, codes), "new"))


def prepare(case: Case, codes: Array | None, folder: Path) -> tuple[Splitting, Any]:
    source, quiet, area, target = as_source(case.cube, folder / "image.tif"), Progress(), None, None
    raster = Raster(source)
    grid, labels = raster.mapped_grid(quiet), labels_at(case.cube, case.pixels, codes).compact()
    located = Samples.located(Sites.on_grid(grid, case.pixels), labels, case.shape)
    samples = with_spectra(located, raster, 1, quiet)
    if case.target is not None:
        other = as_source(case.target, folder / "target.tif")
        target = other, sample_scene(Raster(other), samples.bands, 1, quiet)
    elif not np.array_equal(case.area, ~np.isnan(case.cube[-1])):
        box = shapes.polygon(grid.corners(Window.around(np.argwhere(case.area))))
        area = LabelLayer("area", "", [None], [bytes(box.ExportToWkb())])
    request = SplitRequest(SplitConfig(repeats=2), source, area=area)
    splitting = split_samples(samples, request, quiet)
    splitting.scene.map_distances()  # While the image is still there.
    return splitting, read_scenes(samples, request, target, quiet)


def fold_scores(splitting: Splitting, model: Model, far: bool, metrics: list[Metric]) -> Row:
    """For another image, the distance-matched folds are matched to a place that is far off."""
    samples, plan, scene = splitting.samples, splitting.plan, splitting.scene
    if far:
        scene = replace(scene, map_distances=lambda: np.full(100, samples.sites.diagonal))
    config = SplitConfig(Method.DISTANCE_MATCHED, repeats=1)
    protocols: dict[str, list[Fold]] = {
        "random": random_folds(plan, 0, samples.labels.strata()),
        "blocks": plan.folds(0),
        "matched": plan_splits(samples, config, scene, Progress()).folds(0),
    }
    scores = {}
    for name, folds in protocols.items():
        made = np.zeros((1, len(samples)))
        for fold in folds:
            own = samples.labels.take(fold.train)
            made[0, fold.test] = own.values[0]
            if np.ptp(own.values):
                fitted = model.fit(samples.features[fold.train], own, 0, lambda: None)
                made[0, fold.test] = fitted(samples.features[fold.test])
        scores[name] = {each.key: each.pooled(samples.labels, made) for each in metrics}
    return scores


def check_points(
    found: Unlabelled, pixels: Array, truth: Labels, made: Array, metric: Metric
) -> Row:
    """The intervals of check points, and of as many simple random ones."""
    row = {tuple(pixel): at for at, pixel in enumerate(pixels.tolist())}
    simple = Design(np.full(CHECK_COUNT, 1 / CHECK_COUNT), np.zeros(CHECK_COUNT, int))
    intervals: Row = {"check points": [], "random points": []}
    for seed in range(CHECK_DRAWS):
        drawn = found.check_points(CHECK_COUNT, seed)
        if drawn is not None:
            own = np.array([row[tuple(pixel)] for pixel in np.asarray(drawn.sites.pixels).tolist()])
            any_ = np.random.default_rng(seed).integers(len(made), size=CHECK_COUNT)
            designs = (own, Design(drawn.weights, drawn.stratum - 1)), (any_, simple)
            for kept, (at, design) in zip(intervals.values(), designs):
                score = sampled_score(
                    truth.take(at), made[None, at], Sampling(design, 0, 0), metric
                )
                kept.append([score.low, score.high])
    return intervals


def run_case(data: Path, name: str, layout: str, draw: int) -> list[Row]:
    scene, rows = scenes(data)[name], []
    case = make_case(scene, layout, draw)
    codes = None if scene.numbers else np.unique(case.cube[-1][tuple(case.pixels.T)])
    keys = ("rmse", "r2") if scene.numbers else ("overall_accuracy", "kappa", "average_accuracy")
    metrics = [all_metrics()[key] for key in keys]
    with tempfile.TemporaryDirectory() as folder:
        splitting, land = prepare(case, codes, Path(folder))
    samples, mapped = splitting.samples, case.cube if case.target is None else case.target

    def true_scores(predict: Any, cube: Array, area: Array) -> Row:
        pixels = np.random.default_rng(0).permutation(np.argwhere(area))[:TRUTH_PIXELS]
        made = predict(cube[:-1, pixels[:, 0], pixels[:, 1]].T)[None] * 1.0
        return {each.key: each.pooled(labels_at(cube, pixels, codes), made) for each in metrics}

    for model_name, model in MODELS.items():
        found = assess_for_map(splitting, Trial(model, threads=1), land, Progress())["unlabelled"]
        predict = model.fit(samples.features, samples.labels, 0, lambda: None)
        expected, area = (
            found.outlook.target or found.outlook.home,
            found.land.target or found.land.home,
        )
        resampler = resampler_for(samples, splitting.plan, splitting.scene)
        stated: dict[str, Estimate] = {
            each.key: expected.score(resampler.in_metric(each)) for each in metrics
        }
        truth = labels_at(mapped, area.sites.pixels, codes)
        known = ~np.isnan(mapped[-1][tuple(area.sites.pixels.T)])
        wrong, chance = (truth.values != expected.predicted)[known], expected.losses[known]
        fifths = np.array_split(np.argsort(chance, kind="stable"), 5)
        row = {
            **{"scene": name, "family": scene.family, "layout": layout, "draw": draw},
            "model": model_name,
            "truth": true_scores(predict, mapped, case.area),
            "stated": {key: [each.value, each.low, each.high] for key, each in stated.items()},
            **fold_scores(splitting, model, layout == "other image", metrics),
            **check_points(found, area.sites.pixels, truth, expected.predicted, metrics[0]),
            "fifths": [float(chance[each].mean() - wrong[each].mean()) for each in fifths],
            "brier": [float(np.mean((chance - wrong) ** 2)), float(wrong.var())],
            "inputs": [expected.losses.mean(), expected.errors.tested, expected.errors.error],
            "doubts": vars(expected.doubts),
        }
        if found.shift:
            row["home"] = true_scores(predict, case.cube, ~np.isnan(case.cube[-1]))
            row["shift"] = {"found": found.shift.found, "same_ground": found.shift.same_ground}
            row["shift"].update(loss=found.shift.loss.value, cause=found.shift.cause.code)
        rows.append(row)
    return rows


def main(data: str, first: str = "200", draws: str = "3", keep: str = "") -> None:
    rows = json.loads(Path(keep).read_bytes()) if keep and Path(keep).is_file() else []
    done = {(row["scene"], row["layout"], row["draw"]) for row in rows}
    wanted = [*cases(Path(data), range(int(first), int(first) + int(draws)))]
    jobs = (delayed(run_case)(Path(data), *case) for case in wanted if case not in done)
    rows += [row for pair in Parallel(-1)(jobs) for row in pair]
    if keep:
        Path(keep).write_text(json.dumps(rows, default=float), encoding="utf-8")
    report(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
