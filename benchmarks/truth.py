"""How far the score that is stated without labels is from the truth, on real scenes and pairs.

Usage: truth.py DATA [FOLDER [FIRST_DRAW DRAWS]]. Runs that FOLDER holds are not made again.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from truth_pairs import RowsCase
from truth_runs import Problem, Run, run_all
from truth_tables import report_check_points, report_scores, report_shifts
from tuning import left_out

from geoholdout.core.evaluation.fit_plan import CrossValidation
from geoholdout.core.evaluation.model_kinds import Kind
from geoholdout.core.evaluation.models import Model
from geoholdout.core.evaluation.random_baselines import random_folds
from geoholdout.core.evaluation.sample_table import SampleTable
from geoholdout.core.progress import Progress
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.splits.methods import Method
from geoholdout.core.splits.plan import plan_splits
from geoholdout.core.statistics.metrics import all_metrics
from geoholdout.core.unlabelled.tuned import tuned_for
from geoholdout.core.workflows.applicability import ApplicabilityRun, map_samples, run_applicability
from geoholdout.core.workflows.evaluate import ModelSettings

MODELS = {"extra trees": Model(), "linear": Model(Kind.LINEAR)}
#: The seeds of the labels' places.
DRAWS = range(200, 202)


def run_plain(problem: Problem) -> list[Run]:
    """Map a problem with each of the `MODELS`, as `applicability` does."""
    runs = []
    for name, model in MODELS.items():
        request = problem.request(SplitConfig(repeats=2), ModelSettings(model))
        if isinstance(problem.case, RowsCase):
            samples, target = problem.tables
            found = map_samples(samples, (None, target), request, None, Progress())
        else:
            found = run_applicability(request, problem.target, Progress())
        folds = fold_scores(problem, found, request.trial)
        more = {"folds": folds, **shift_of(problem, found, folds["blocks"])}
        runs.append(Run.of(problem, name, found.map, **more))
    return runs


def fold_scores(
    problem: Problem, found: ApplicabilityRun, trial: ModelSettings
) -> dict[str, dict[str, float]]:
    """Return what folds alone would state. For another place, they match one that is far off."""
    samples = found.splitting.samples
    scene = found.splitting.scene
    plan = found.splitting.plan
    if problem.layout in ("other image", "real pair"):
        scene = replace(scene, map_distances=lambda: np.full(100, samples.sites.diagonal))
    matched = SplitConfig(Method.DISTANCE_MATCHED, repeats=1)
    protocols = {
        "random": random_folds(plan, 0, samples.labels.strata()),
        "blocks": plan.folds(0),
        "matched": plan_splits(samples, matched, scene, Progress()).folds(0),
    }
    store = trial.store(SampleTable.of(samples), 0, Progress())
    made = store.predict({n: CrossValidation(trial.model, [f]) for n, f in protocols.items()})
    return {
        name: {
            key: all_metrics()[key].pooled(samples.labels, own.values) for key in problem.metrics
        }
        for name, own in made.items()
    }


def shift_of(
    problem: Problem, found: ApplicabilityRun, by_blocks: dict[str, float]
) -> dict[str, object]:
    """Return whether a target's shift was found, and the true score on the labelled image.

    A table has no image, so there the score of held-out blocks stands in.
    """
    shift = found.map.unlabelled.shift
    case = problem.case
    if shift is None:
        return {}
    if isinstance(case, RowsCase):
        return {"shift": shift, "home": by_blocks}
    home = replace(problem, case=replace(case, target=None, area=~np.isnan(case.cube[-1])))
    made = found.map.model.fitted.predict(home.probes[1]).values
    return {"shift": shift, "home": home.true_scores(made, found.splitting.samples.labels)}


def main(data: str, keep: str = "", first: str = "", draws: str = "") -> None:
    """Run the cases, and print the tables."""
    numbers = range(int(first), int(first) + int(draws)) if first else DRAWS
    runs = run_all(run_plain, Path(data), numbers, Path(keep) / "plain" if keep else None)
    present = [tuned_for(not run.numbers, has_doubt=False) for run in runs]
    print("With the present constants:")
    report_scores(runs, present)
    report_shifts(runs, present)
    report_check_points(runs, present)
    print("\nEach source with the constants that are chosen without it:")
    report_scores(runs, left_out(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
