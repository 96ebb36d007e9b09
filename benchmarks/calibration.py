"""How often the verdict is right, on simulated scenes whose true effects are measured.

Usage: calibration.py [FIRST_SEED [SCENES [ROWS.json]]]. The rules were tuned on seeds below 30,000.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from geoholdout.core.diagnosis.simulation import Cause, Layout, Recipe, Simulation, simulate
from geoholdout.core.diagnosis.transfer import Target
from geoholdout.core.evaluation.models import Model
from geoholdout.core.progress import Progress
from geoholdout.core.reporting.schema import encode, part_schema
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.statistics.metrics import pooled_score
from geoholdout.core.workflows.blocksplit import SplitRequest, split_samples
from geoholdout.core.workflows.diagnose import diagnose
from geoholdout.core.workflows.evaluate import ModelSettings
from geoholdout.core.workflows.steps.examination import Deployment
from geoholdout.core.workflows.trainingjobs import MOST_JOBS, diagnose_by_jobs

#: The default model with fewer trees, which makes a scene three times cheaper.
MODEL = Model(parameters={"n_estimators": 30})
CLEAR = 0.10
VERDICTS = ("none", "leakage", "generalisation", "both", "inconclusive")

Row = dict[str, Any]


def recipe_for(seed: int) -> Recipe:
    generator = np.random.default_rng([seed, 1])
    return Recipe(
        cause=Cause(seed % 4),
        range=float(generator.choice([80, 160, 240])),
        samples=int(generator.choice([400, 1200, 2500])),
        strength=float(generator.choice([0.3, 0.6, 0.8, 1.0])),
        layout=Layout(generator.choice(3, p=[0.5, 0.3, 0.2])),
        numbers=seed // 4 % 3 == 2,
        seed=seed,
    )


def true_scores(scene: Simulation, recipe: Recipe) -> Row:
    """Measured on pixels that the diagnosis never sees, with a model of all labels."""
    generator = np.random.default_rng([recipe.seed, 2])
    samples = scene.samples(scene.labelled)
    every = np.argwhere(np.ones(scene.grid.shape, bool))
    east = scene.samples(generator.choice(every[every[:, 1] >= scene.target[:, 1].min()], 8000))
    predict = MODEL.fit_rows(samples.features, samples.labels, 0, lambda: None).predict
    shifted, unshifted = (
        pooled_score(east.labels, predict(east.features - offset).values[None].astype(float))
        for offset in (0, scene.offset)
    )
    # Each label's twin in the east: the same mix of labels, without neighbours or shift.
    luck = generator.random(len(east)) * 1e-3
    wanted = samples.labels.values + generator.random(len(samples)) * 1e-3
    order = np.argsort(east.labels.values + luck)
    twins = order[
        np.searchsorted((east.labels.values + luck)[order], wanted).clip(max=len(east) - 1)
    ]
    errors = predict(east.features[twins] - scene.offset) - east.labels.values[twins]
    made, classes = samples.labels.values + errors, samples.labels.classes
    alone = pooled_score(samples.labels, (made % len(classes) if classes else made)[None] * 1.0)
    return {"far": shifted, "far_unshifted": unshifted, "without_neighbours": alone}


def run_scene(seed: int) -> Row:
    recipe = recipe_for(seed)
    scene = simulate(recipe)
    target = scene.samples(scene.target)
    splitting = split_samples(
        scene.samples(scene.labelled), SplitRequest(SplitConfig()), Progress()
    )
    trial, use = ModelSettings(MODEL, threads=1), Deployment(Target(target, target.sites.xy))
    found = diagnose(splitting, trial, use, Progress())
    by_jobs = diagnose_by_jobs(MOST_JOBS, None, splitting, trial, use, Progress()).parts()
    truth, diagnosis = true_scores(scene, recipe), found.diagnosis
    effects = []
    if recipe.cause in (Cause.LEAKAGE, Cause.BOTH):
        effects.append(diagnosis.beside.value - truth["without_neighbours"])
    if recipe.cause in (Cause.GENERALISATION, Cause.BOTH):
        effects.append(truth["far_unshifted"] - truth["far"])
    sections = {
        name: encode(found.parts()[name], part_schema("diagnose", name))
        for name in ("diagnosis", "curve", "split")
    }
    return {
        **encode(
            {
                "recipe": vars(recipe),
                **truth,
                "effects": effects,
                "by_jobs": by_jobs["diagnosis"].verdict.code,
            }
        ),
        **sections,
    }


def is_right(row: Row) -> bool:
    return bool(row["diagnosis"]["verdict"]["code"] == row["recipe"]["cause"])


def is_inconclusive(row: Row) -> bool:
    return bool(row["diagnosis"]["verdict"]["code"] == "inconclusive")


def share(hits: list[bool]) -> str:
    return f"{sum(hits)} of {len(hits)} ({np.mean(hits):.1%})" if hits else "no scenes"


def report(rows: list[Row]) -> None:
    clear = [row for row in rows if min(row["effects"], default=1) >= CLEAR]
    weak = [row for row in rows if row not in clear]
    print(f"| Planted | True effects | {' | '.join(VERDICTS)} |\n|{'---|' * (len(VERDICTS) + 2)}")
    for name, chosen in (("absent or at least 0.10", clear), ("one is below 0.10", weak)):
        for cause in VERDICTS[:4]:
            given = [
                r["diagnosis"]["verdict"]["code"] for r in chosen if r["recipe"]["cause"] == cause
            ]
            if given:
                print(f"| {cause} | {name} | {' | '.join(str(given.count(v)) for v in VERDICTS)} |")

    print("\n| Measure | All | Classes | Numbers |\n|---|---|---|---|")
    innocent = [row for row in rows if row["recipe"]["cause"] in ("none", "generalisation")]
    unshifted = [row for row in rows if row["recipe"]["cause"] in ("none", "leakage")]
    leaky = [row for row in unshifted if row["recipe"]["cause"] == "leakage"]

    def interval(row: Row) -> Row:
        return row["diagnosis"]["new_region"]

    def median(values: list[float]) -> str:
        return f"{np.median(values):.3f}"

    measures: list[tuple[str, list[Row], Any, Any]] = [
        ("Right verdicts, effects absent or at least 0.10", clear, is_right, share),
        ("Inconclusive among these", clear, is_inconclusive, share),
        (
            f"{MOST_JOBS} training jobs give the same verdict among these",
            clear,
            lambda r: r["by_jobs"] == r["diagnosis"]["verdict"]["code"],
            share,
        ),
        ("Right verdicts, weak effects", weak, is_right, share),
        ("Inconclusive among these", weak, is_inconclusive, share),
        (
            "False leakage, with nothing to memorise",
            innocent,
            lambda r: r["diagnosis"]["verdict"]["code"] in ("leakage", "both"),
            share,
        ),
        (
            "New-region interval covers the true score, no shift",
            unshifted,
            lambda r: interval(r)["low"] <= r["far"] <= interval(r)["high"],
            share,
        ),
        ("Its median width", unshifted, lambda r: interval(r)["high"] - interval(r)["low"], median),
        (
            "With leakage: median miss of the spatial score",
            leaky,
            lambda r: abs(interval(r)["value"] - r["far"]),
            median,
        ),
        (
            "With leakage: median miss of the random score",
            leaky,
            lambda r: abs(r["diagnosis"]["beside"]["value"] - r["far"]),
            median,
        ),
    ]
    for name, chosen, measure, summarise in measures:
        kinds = ((False, True), (False,), (True,))
        cells = [
            summarise([measure(r) for r in chosen if r["recipe"]["numbers"] in kind])
            for kind in kinds
        ]
        print(f"| {name} | {' | '.join(cells)} |")


def main(first: str = "30000", count: str = "240", keep: str = "") -> None:
    seeds = range(int(first), int(first) + int(count))
    rows = Parallel(-1)(delayed(run_scene)(seed) for seed in seeds)
    if keep:
        Path(keep).write_text(json.dumps(rows), encoding="utf-8")
    print(f"{len(rows)} scenes, seeds {seeds[0]} to {seeds[-1]}.\n")
    report(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
