"""How well maps of other tools are judged and compared, on real scenes whose truth is known.

Usage: judge.py DATA [FOLDER]. Runs that FOLDER holds are not made again. The constants are chosen
on some draws of the labels without each source in turn, and tested on other draws of that source.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from foreign_maps import KINDS
from judge_runs import JudgedRun, run_judge
from judge_tuning import Tuner, brier, judgement, left_out, pairs
from truth_cases import LAYOUTS
from truth_pairs import LAYOUT
from truth_runs import run_all
from truth_tables import print_table

from geoholdout.core.arrays import Array
from geoholdout.core.fieldwork.check_points import draw_check_points
from geoholdout.core.geo.sites import Sites
from geoholdout.core.judging.disagreement import deciding_priorities
from geoholdout.core.judging.findings import which_is_better
from geoholdout.core.statistics.paired_difference import difference_in_accuracy, difference_in_rmse
from geoholdout.core.statistics.resampling import Estimate
from geoholdout.core.statistics.weighted_accuracy import Design

#: The seeds of the labels' places.
TUNING_DRAWS = range(400, 402)
TEST_DRAWS = range(403, 404)
#: Two maps differ clearly from this gap in accuracy, or this share of their RMSE.
CLEAR_GAP = {False: 0.03, True: 0.1}
LABEL_COUNTS = (30, 50, 100)
#: For each case: so many pairs of its maps are compared, each on so many draws of points.
COMPARED_PAIRS = 3
POINT_DRAWS = 8


def report_scores(runs: Sequence[JudgedRun], tuned: Sequence[Any]) -> None:
    """Print each stated score's miss, coverage and width: for RMSE as shares of the true one."""
    stated = np.full((len(runs), 3), np.nan)
    for at, run in enumerate(runs):
        if run.can_tell:
            score = run.scorer.score(judgement(run, tuned[at]))
            stated[at] = score.value, score.low, score.high
    truth = np.array([run.truth for run in runs])
    unit = truth if runs[0].numbers else 1
    miss = (stated[:, 0] - truth) / unit
    covers = (stated[:, 1] <= truth) & (truth <= stated[:, 2])
    width = (stated[:, 2] - stated[:, 1]) / unit
    is_stated = ~np.isnan(miss)
    lines = [
        (
            name,
            chosen.sum(),
            f"{np.abs(miss[chosen & is_stated]).mean():.3f}",
            f"{miss[chosen & is_stated].mean():+.3f}",
            f"{covers[chosen & is_stated].mean():.1%}",
            f"{width[chosen & is_stated].mean():.3f}",
            (chosen & ~is_stated).sum(),
        )
        for name, chosen in _groups(runs)
        if (chosen & is_stated).any()
    ]
    print_table(("Maps", "Count", "Miss", "Bias", "Covers", "Width", "Withheld"), lines)
    print(f"Taken for misnumbered: {sum(run.is_refused for run in runs)} of {len(runs)}.")


def report_ranking(runs: Sequence[JudgedRun], tuned: Sequence[Any]) -> None:
    """Print how often the better of two maps is named without labels."""
    found: dict[str, list[tuple[bool, bool, bool]]] = {}
    judged = [judgement(run, own) for run, own in zip(runs, tuned)]
    for first, second in pairs(runs):
        ours = runs[first]
        theirs = runs[second]
        if not ours.can_tell:
            continue
        scorer = ours.scorer
        stated = scorer.difference(judged[first], judged[second], ours.pixels, theirs.pixels)
        true = ours.truth - theirs.truth
        unit = min(ours.truth, theirs.truth) if ours.numbers else 1
        better = "map" if scorer.metric.sign * true > 0 else "other"
        is_named = which_is_better(stated, scorer.metric, "", "")[0] == better
        is_clear = abs(true) > CLEAR_GAP[ours.numbers] * unit
        group = "with a strong map" if ours.is_strong or theirs.is_strong else "same labels"
        for name in (LAYOUT,) if ours.layout == LAYOUT else (group, "six layouts"):
            found.setdefault(name, []).append(
                (is_clear, is_named, stated.low <= true <= stated.high)
            )
    lines = []
    for name, rows in found.items():
        clear, named, covers = np.transpose(rows)
        lines.append((name, clear.sum(), f"{named[clear].mean():.1%}", f"{covers.mean():.1%}"))
    print_table(("Pairs", "That differ clearly", "Better named", "Interval covers"), lines)


def report_paired_points(runs: Sequence[JudgedRun], tuned: Sequence[Any]) -> None:
    """Print how the paired interval does on the product's points, and on simple random ones."""
    generator = np.random.default_rng(0)
    every = [*pairs(runs)]
    share = COMPARED_PAIRS / (len(KINDS) * (len(KINDS) - 1) / 2)
    chosen = [every[at] for at in generator.permutation(len(every))[: round(share * len(every))]]
    found: dict[tuple[str, int], list[tuple[bool, float]]] = {}
    for first, second in chosen:
        maps = _TwoMaps(runs[first], runs[second], tuned[first])
        for count in LABEL_COUNTS:
            for seed in generator.integers(2**31, size=POINT_DRAWS):
                for name, own in (
                    ("Check points", maps.on_check_points(count, seed)),
                    ("Simple random", maps.on_random_points(count, seed)),
                    ("Simple random, twice as many", maps.on_random_points(2 * count, seed)),
                ):
                    covers = own.low <= maps.difference <= own.high
                    width = (own.high - own.low) / maps.unit
                    found.setdefault((name, count), []).append((covers, width))
    lines = [
        (name, count, len(rows), *"{:.1%} {:.3f}".format(*np.mean(rows, axis=0)).split())
        for (name, count), rows in found.items()
    ]
    print_table(("Points", "Labels", "Draws", "Covers", "Width"), lines)


class _TwoMaps:
    """Two maps of one case, at the pixels that stand for it."""

    def __init__(self, first: JudgedRun, second: JudgedRun, tuned: Any) -> None:
        self._numbers = first.numbers
        self._errors = np.array(
            [run.pixels.given.codes - run.true_values for run in (first, second)]
        )
        rmse = np.sqrt(np.mean(self._errors**2, axis=1))
        scores = rmse if self._numbers else np.mean(self._errors == 0, axis=1)
        self.difference = scores[0] - scores[1]
        self.unit = rmse.mean() if self._numbers else 1

        losses = np.full(self._errors.shape, np.nan)
        for own, run in zip(losses, (first, second)):
            known = run.pixels.can_be_judged
            own[known] = judgement(run, tuned).loss_at(run.pixels.take(known))
        gaps = self._errors[0] - self._errors[1]
        self._priorities = deciding_priorities(gaps, losses[0], losses[1], not self._numbers)
        self._sites = Sites(np.zeros((len(gaps), 2)))

    def on_check_points(self, count: int, seed: int) -> Estimate:
        """Return the difference as the product's points measure it."""
        points = draw_check_points(self._sites, *self._priorities, count, seed)
        return self._measured(points.index, Design(points.weights, points.stratum - 1))

    def on_random_points(self, count: int, seed: int) -> Estimate:
        """Return the difference as a simple random sample measures it."""
        index = np.random.default_rng(seed).integers(len(self._sites), size=count)
        return self._measured(index, Design(np.full(count, 1 / count), np.zeros(count, int)))

    def _measured(self, index: Array, design: Design) -> Estimate:
        first, second = self._errors[:, index]
        if self._numbers:
            return difference_in_rmse(first, second, design)
        return difference_in_accuracy(1.0 * (first == 0), 1.0 * (second == 0), design)


def _groups(runs: Sequence[JudgedRun]) -> Iterator[tuple[str, Array]]:
    """Yield the runs of the six layouts by kind, then all by layout and by source."""
    kind, layout, family = np.transpose([(run.kind, run.layout, run.family) for run in runs])
    for name in KINDS:
        yield name, (kind == name) & (layout != LAYOUT)
    yield "the first five kinds", (kind != KINDS[-1]) & (layout != LAYOUT)
    yield "six layouts", layout != LAYOUT
    for name in (*LAYOUTS, LAYOUT):
        yield name, layout == name
    yield "all", np.ones(len(runs), bool)
    for name in np.unique(family):
        yield name, family == name


def main(data: str, keep: str = "") -> None:
    """Run the cases, and print the tables and the constants that all sources would choose."""
    folder = Path(keep) / "judged" if keep else None
    tuning = run_all(run_judge, Path(data), TUNING_DRAWS, folder)
    testing = run_all(run_judge, Path(data), TEST_DRAWS, folder)
    for numbers in (False, True):
        earlier = [run for run in tuning if run.numbers == numbers]
        fresh = [run for run in testing if run.numbers == numbers]
        tuner = Tuner(earlier)
        best = tuner.with_signs(tuner.without(None))
        print(f"\n{best}")
        tuned = left_out([*fresh, *earlier], earlier)
        for title, runs in (("The fresh draw", fresh), ("All draws", [*fresh, *earlier])):
            print(f"\n{title}, with each source left out of the tuning:")
            report_scores(runs, tuned)
            report_ranking(runs, tuned)
        report_paired_points(fresh, tuned)
        if not numbers:
            report_signs([run for run in fresh if run.can_tell], best)


def report_signs(runs: Sequence[JudgedRun], tuned: Any) -> None:
    """Print how far a map's neighbours and probabilities help to tell which pixels are wrong."""
    runs = [run for run in runs if run.pixels.given.probability is not None]
    ways = {
        "The judge alone": replace(tuned, neighbours=0, probability=0),
        "With neighbours": replace(tuned, probability=0),
        "With probabilities too": tuned,
    }
    lines = [(n, f"{np.mean([brier(run, own) for run in runs]):.4f}") for n, own in ways.items()]
    print_table(("Chance of a wrong pixel", "Brier score"), lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
