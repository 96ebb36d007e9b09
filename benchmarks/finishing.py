"""How true the stated accuracy of a map with MIN_AREA is.

Usage: finishing.py DATA.
The constants of `merged_pixels.py` were set on Dubai, Vaihingen, AIRSAR, the Spanish flood and
OSCD. This reports other scenes.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numpy as np
from truth_runs import Problem, run_all

from geoholdout.core.evaluation.models import Model
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.task import Task
from geoholdout.core.samples.labels.values import labels_from_array
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.splits.methods import Method
from geoholdout.core.teaching.new_labels import NewLabels
from geoholdout.core.workflows.evaluate import ModelSettings
from geoholdout.core.workflows.improve import ImproveOptions, improve
from geoholdout.core.workflows.steps.final_map import FinalMap
from geoholdout.core.workflows.steps.finishing import Finishing, finished_map
from geoholdout.core.workflows.steps.taught_map import MapTeacher

SCENES = ("nc_landsat", "zion", "loveda")
LAYOUTS = ("plots", "polygons")
#: The minimum mapping units, in pixels.
UNITS = (0, 11, 100)
CHECK_POINTS = 100


def run_finishing(problem: Problem) -> list[tuple[Any, ...]]:
    """Return the true and the stated accuracy of a problem's maps, with and without context."""
    rows = []
    request = problem.request(
        SplitConfig(Method.DISTANCE_MATCHED, repeats=1), ModelSettings(Model())
    )
    for window in (None, 1):
        first = improve(request, ImproveOptions(window=window), Progress()).map
        for kind, final in (("estimated", first), ("taught", _taught(first, problem))):
            for unit in UNITS:
                rows.append((kind, unit, *_true_and_stated(final, unit, problem)))
                print(problem.name, problem.layout, window, *rows[-1], flush=True)
    return rows


def _taught(first: FinalMap, problem: Problem) -> FinalMap:
    drawn: Any = first.check_points(CHECK_POINTS, 0)
    pixels = drawn.sites.pixels
    labels = labels_from_array(problem.mapped[-1][tuple(pixels.T)], Task.CLASSES, "truth")
    new = NewLabels(pixels, labels, np.arange(len(pixels)), drawn.weights / drawn.weights.mean())
    return MapTeacher.of(first, None, True, Progress()).teach_batches([new], None, Progress())


def _true_and_stated(final: FinalMap, unit: int, problem: Problem) -> tuple[float, ...]:
    mapper: Any = final.mapper(["prediction"], 1)
    pixel_area = float(np.prod(mapper.layouts["prediction"].grid.pixel_size))
    finishing = Finishing(min_area=unit * pixel_area, sketch=True)
    with finished_map(final, mapper, finishing, Progress()) as finished:
        is_right = finished.held.whole("prediction") == problem.mapped[-1]
        score: Any = finished.final.model.score
    true = float(is_right[problem.case.area].mean())
    return tuple(round(float(each), 3) for each in (true, score.value, score.low, score.high))


def report(rows: list[tuple[Any, ...]]) -> None:
    """Print a line for each kind of score and each unit."""
    print("| Score | Unit | Maps | True accuracy | Mean miss | Bias | Covered | Width |")
    for key in dict.fromkeys(row[:2] for row in rows):
        true, value, low, high = np.array([row[2:] for row in rows if row[:2] == key]).T
        means = (true, abs(value - true), value - true, (low <= true) & (true <= high), high - low)
        print("|", " | ".join([*map(str, (*key, len(true))), *(f"{m.mean():.3f}" for m in means)]))


def _is_wanted(name: str, layout: str) -> bool:
    return name in SCENES and layout in LAYOUTS


if __name__ == "__main__":
    report(run_all(run_finishing, Path(sys.argv[1]), range(300, 301), None, _is_wanted))
