"""What the quick ways of drawing cost in accuracy, on cases of `make improve` and `make teach`.

Usage: mapping_loss.py DATA [FOLDER [CASES]]. Runs that FOLDER holds are not made again. A seeded
choice of the images of classes is mapped and taught twice: by all trees alone, and with polls and a
student. Most of these images are too small to repay a student, but here each gets one that passes
its check.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from teach_runs import Bench
from truth_cases import cases, scenes
from truth_pairs import RowsCase, make_pair, pair_cases
from truth_runs import Problem, run_all
from truth_tables import print_table

from geoholdout.core.arrays import Array
from geoholdout.core.evaluation import polling
from geoholdout.core.improvement import recipe
from geoholdout.core.mapping.layouts import as_mapped

CASES = 30
#: The seed of the labels' places, on which nothing was tuned.
DRAW = 312
#: The labels of a round of teaching, and of all rounds.
ROUND = 25
TAUGHT = 50
#: The two ways draw different check points, whose luck is averaged over so many draws.
POINT_DRAWS = 6
#: A class below this share of the truth is rare.
RARE_SHARE = 0.02


@dataclass(frozen=True)
class Losses:
    """By kind of map, what a case loses of its accuracy, mean F1, and F1 of the rare classes."""

    has_student: bool
    by_map: dict[str, Array]


def run_pair(problem: Problem) -> list[Losses]:
    """Map and teach a problem in the slow way and in the quick way."""
    with patch.object(polling, "SAFE_LEAD", 1e9), patch.object(recipe, "STUDENT_PIXELS", np.inf):
        slow = Bench(problem)
        exact = _first_scores(slow, slow.first.model.fitted)
        taught = _taught_scores(slow)
    with patch.object(recipe, "STUDENT_PIXELS", 0):
        quick = Bench(problem)
    fitted: Any = quick.first.model.fitted
    by_map = {
        "First map, with polls": exact - _first_scores(quick, replace(fitted, student=None)),
        "First map, with a student too": exact - _first_scores(quick, fitted),
        f"Taught with {TAUGHT} labels": taught - _taught_scores(quick),
    }
    return [Losses(fitted.student is not None, by_map)]


def _first_scores(bench: Bench, fitted: Any) -> Array:
    mapped = as_mapped(fitted.predict(bench.probe_rows).values, bench.first.model.samples.labels)
    truth = bench.truth_at(bench.probes)
    codes, counts = np.unique(truth, return_counts=True)
    rare = codes[counts < RARE_SHARE * len(truth)]
    hits = np.isin(truth[mapped == truth], rare).sum()
    both = np.isin(truth, rare).sum() + np.isin(mapped, rare).sum()
    scores = bench.scores(mapped, np.empty((0, 2), int))
    return np.array([*scores, 2 * hits / both if both else np.nan])


def _taught_scores(bench: Bench) -> Array:
    scores = []
    for seed in range(POINT_DRAWS):
        bench.seed = seed
        look = bench.teach(ROUND, TAUGHT)[TAUGHT]
        scores.append([look.score, look.f1, np.nan])
    return np.mean(scores, axis=0)


def _chosen(data: Path, count: int, draws: range) -> list[tuple[str, str]]:
    """Return the names and layouts of some cases of classes on images."""
    every = {case[:2] for case in cases(data, draws) if not scenes(data)[case[0]].numbers}
    for name, layout, draw in pair_cases(draws):
        if not isinstance(make_pair(data, name, draw), RowsCase):
            every.add((name, layout))
    in_order = sorted(every)
    return [in_order[at] for at in np.random.default_rng(0).permutation(len(every))[:count]]


def _mean(losses: Array) -> str:
    known = losses[~np.isnan(losses)]
    if len(known) < 2:
        return ""
    return f"{known.mean():+.4f} ± {known.std(ddof=1) / np.sqrt(len(known)):.4f}"


def main(data: str, keep: str = "", count: str = "") -> None:
    """Run the cases, and print the mean losses with their standard errors."""
    draws = range(DRAW, DRAW + 1)
    folder = Path(keep) / "mapping loss" if keep else None
    chosen = _chosen(Path(data), int(count or CASES), draws)
    runs = run_all(run_pair, Path(data), draws, folder, lambda *case: case in chosen)
    print(f"{len(runs)} cases, of which {sum(run.has_student for run in runs)} have a student.")
    lines = []
    for name in runs[0].by_map:
        losses = np.array([run.by_map[name] for run in runs])
        lines.append((name, *map(_mean, losses.T), f"{losses[:, 0].max():.4f}"))
    print_table(("Loss", "Accuracy", "Mean F1", "F1 of rare classes", "Most accuracy"), lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
