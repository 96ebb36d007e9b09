"""What `improve` gains on real scenes and pairs, and how true its claims are.

Usage: improvement.py DATA [FOLDER [FIRST_DRAW DRAWS]]. Runs that FOLDER holds are not made again.
Each source is reported under the constants that were chosen without it, always on `DRAWS`.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

from truth_pairs import RowsCase
from truth_runs import Problem, Run, run_all
from truth_tables import report_gains, report_pixels, report_scores
from tuning import left_out

from geoholdout.core.errors import InputError
from geoholdout.core.evaluation.models import Model
from geoholdout.core.progress import Progress
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.splits.methods import Method
from geoholdout.core.workflows.evaluate import ModelSettings
from geoholdout.core.workflows.improve import Improved, ImproveOptions, improve, improve_samples

#: The seeds of the labels' places.
DRAWS = range(200, 204)


def improved(problem: Problem) -> tuple[Improved, bool]:
    """Improve a problem's map with the defaults. Also return whether that asked a question."""
    request = problem.request(
        SplitConfig(Method.DISTANCE_MATCHED, repeats=1), ModelSettings(Model())
    )
    options = ImproveOptions(problem.target)
    asked = False
    if isinstance(problem.case, RowsCase):
        samples, target = problem.tables
        request = replace(request, split=replace(request.split, elsewhere=True))
        found = improve_samples(samples, (None, target), None, request, options, None, Progress())
    else:
        try:
            found = improve(request, options, Progress())
        except InputError as error:
            asked = "NORMALISE" in str(error)
            if not asked:
                raise
            # In these scenes, what is mapped has not changed everywhere.
            found = improve(request, replace(options, normalise=True), Progress())
    return found, asked


def run_improve(problem: Problem) -> list[Run]:
    """Return what `improve` expects of a problem's map, and the plain model's true scores."""
    found, asked = improved(problem)
    samples = found.splitting.samples
    plain = Model().fit_rows(samples.features, samples.labels, 0, lambda: None)
    before = problem.true_scores(plain.predict(problem.probes[1]).values, samples.labels)
    more = {"before": before, "improvement": found.improvement, "asked": asked}
    return [Run.of(problem, "improved", found.map, **more)]


def main(data: str, keep: str = "", first: str = "", draws: str = "") -> None:
    """Run the cases, and print the tables."""
    numbers = range(int(first), int(first) + int(draws)) if first else DRAWS
    folder = Path(keep) / "improved" if keep else None
    tuned_on = run_all(run_improve, Path(data), DRAWS, folder)
    runs = tuned_on if numbers == DRAWS else run_all(run_improve, Path(data), numbers, folder)
    tuned = left_out(runs, tuned_on)
    report_gains(runs)
    report_scores(runs, tuned)
    report_pixels(runs, tuned)


if __name__ == "__main__":
    main(*sys.argv[1:])
