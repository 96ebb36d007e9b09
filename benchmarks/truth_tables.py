"""The tables that `make truth` and `make improve` print. `tuned` has the constants for each run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from truth_cases import LAYOUTS
from truth_pairs import LAYOUT
from truth_runs import Run, sites_of
from tuning import pixel_cover

from geoholdout.core.arrays import Array
from geoholdout.core.diagnosis.rules import RULES
from geoholdout.core.fieldwork.check_points import draw_check_points, first_priorities
from geoholdout.core.statistics.metrics import all_metrics, choose_metric
from geoholdout.core.statistics.sampled_score import sampled_score
from geoholdout.core.statistics.weighted_accuracy import Design, Sampling
from geoholdout.core.unlabelled.shift_cause import FAULTS
from geoholdout.core.unlabelled.tuned import TunedConstants

FOLDS = {"random": "Random folds", "blocks": "Blocks", "matched": "Distance-matched"}
CHECK_COUNT = 50
CHECK_DRAWS = 20


def report_scores(runs: Sequence[Run], tuned: Sequence[TunedConstants]) -> None:
    """Print each score's mean miss: for RMSE as a share of the truth, and for R² its median.

    A withheld figure has no miss, and its interval is open at the bad end.
    """
    print(f"{len(runs)} cases, from {len({run.family for run in runs})} sources.")
    stated = [run.stated(own) for run, own in zip(runs, tuned)]
    folds = FOLDS if "folds" in runs[0].more else {}
    for key in ("overall_accuracy", "rmse", "kappa", "average_accuracy", "r2"):
        rows = [at for at, run in enumerate(runs) if key in run.truth]
        own = [runs[at] for at in rows]
        truth = np.array([run.truth[key] for run in own])
        value, low, high = np.array([[*vars(stated[at][key]).values()][:3] for at in rows]).T
        unit = truth if key == "rmse" else 1
        others = [[run.more["folds"][name][key] for run in own] for name in folds]
        misses = (np.array([*others, value]) - truth) / unit
        covers = ~(truth < low) & ~(truth > high)
        widths = (high - (low if key in ("r2", "rmse") else np.nan_to_num(low))) / unit
        middle = np.nanmedian if key == "r2" else np.nanmean
        lines = [
            (
                name,
                chosen.sum(),
                *(f"{middle(np.abs(miss[chosen])):.3f}" for miss in misses),
                f"{middle(misses[-1][chosen]):+.3f}",
                f"{covers[chosen].mean():.0%}",
                f"{middle(widths[chosen]):.2f}",
                f"{np.isnan(value[chosen]).sum()}",
            )
            for name, chosen in _groups(own, by_source=key == own[0].key)
            if not np.isnan(value[chosen]).all()
        ]
        titles = ("Stated", "Its bias", "Covers", "Width", "Withheld")
        print_table((key, "Cases", *folds.values(), *titles), lines)


def report_shifts(runs: Sequence[Run], tuned: Sequence[TunedConstants]) -> None:
    """Print how often a target's true loss is found without its labels."""
    lines = []
    for layout in ("other date", "other image", LAYOUT):
        for key in ("overall_accuracy", "r2"):
            own = [
                (run, constants)
                for run, constants in zip(runs, tuned)
                if run.layout == layout and key in run.truth and "shift" in run.more
            ]
            loss = np.array([run.more["home"][key] - run.truth[key] for run, _ in own])
            found = np.array([_is_found(*each) for each in own])
            parts = (found[loss >= 0.15], found[loss < 0.05])
            lines += [(layout, key, *(f"{p.sum():.0f} of {len(p)}" for p in parts))] if own else []
    print_table(
        ("Shift", "Metric", "Losses of 0.15 or more found", "Alarms at a loss under 0.05"), lines
    )


def report_check_points(runs: Sequence[Run], tuned: Sequence[TunedConstants]) -> None:
    """Print the intervals of check points, and of as many simple random ones."""
    lines = []
    for key in ("overall_accuracy", "rmse"):
        own = [(run, constants) for run, constants in zip(runs, tuned) if run.key == key]
        truth = np.array([run.truth[key] for run, _ in own])[:, None]
        ends = np.array([_check_intervals(*each) for each in own])
        for at, kind in enumerate(("check points", "random points")):
            low, high = np.moveaxis(ends[:, at], 2, 0)
            width = np.mean((high - low) / (truth if key == "rmse" else 1))
            lines.append(
                (kind, key, f"{np.mean((low <= truth) & (truth <= high)):.1%}", f"{width:.3f}")
            )
    print_table((f"{CHECK_COUNT} labels", "Metric", "Covers", "Width"), lines)


def report_gains(runs: Sequence[Run]) -> None:
    """Print what `improve` truly gains on the plain model, and what it states at the labels."""
    for numbers, title in ((False, "Accuracy"), (True, "RMSE, as a share of the plain model's")):
        own = [run for run in runs if run.numbers == numbers]
        found = [run.more["improvement"] for run in own]
        after = np.array([run.truth[run.key] for run in own])
        before = np.array([run.more["before"][run.key] for run in own])
        gain = 1 - after / before if numbers else after - before
        stated = np.array([f.gain.value / (f.before.value if numbers else 1) for f in found])
        asked = np.array([run.more["asked"] for run in own])
        lines = [
            (
                name,
                chosen.sum(),
                f"{gain[chosen].mean():+.3f}",
                f"{stated[chosen].mean():+.3f}",
                f"{np.mean(gain[chosen] < -0.02):.0%}",
                asked[chosen].sum(),
            )
            for name, chosen in _groups(own, by_source=True)
        ]
        print_table(
            (title, "Cases", "True gain", "At the labels", "Worse by over 0.02", "Asked"), lines
        )


def report_pixels(runs: Sequence[Run], tuned: Sequence[TunedConstants]) -> None:
    """Print how true each pixel's confidence is, and how many true numbers its interval holds."""
    for numbers in (False, True):
        own = [(run, constants) for run, constants in zip(runs, tuned) if run.numbers == numbers]
        is_empty = np.array([run.expected.extrapolation.is_too_far for run, _ in own])
        figures = np.array([_pixel_figures(*each) for each in own])
        lines = [
            (name, *figures[chosen & ~is_empty].mean(axis=0).round(3), is_empty[chosen].sum())
            for name, chosen in _groups([run for run, _ in own], by_source=False)
        ]
        titles = ("Confidence", "Miss in each fifth", "Brier score", "A constant's")
        print_table((*(("90 % intervals", "Cover") if numbers else titles), "Empty"), lines)


def _pixel_figures(run: Run, tuned: TunedConstants) -> list[float]:
    expected = replace(run.expected, tuned=tuned)
    if run.numbers:
        return [pixel_cover(expected, run.at_pixels.values)]
    wrong = (run.at_pixels.values != expected.pixels.predicted.values)[run.is_known]
    chance = expected.losses[run.is_known]
    fifths = np.array_split(np.argsort(chance, kind="stable"), 5)
    miss = np.mean([abs(chance[each].mean() - wrong[each].mean()) for each in fifths])
    return [float(miss), float(np.mean((chance - wrong) ** 2)), float(wrong.var())]


def _is_found(run: Run, tuned: TunedConstants) -> bool:
    """Whether the verdict counts the shift. Elsewhere, the constants move the expected loss."""
    shift = run.more["shift"]
    if shift.same_ground:
        return bool(shift.found)
    labels = run.resampling[0]
    metric = choose_metric(labels)  # The verdict's own, by default.
    tests = run.expected.errors.tests
    tested = metric.pooled(labels, tests.by_sample(tests.predicted.values, len(labels.values)))
    loss = metric.sign * (tested - run.stated(tuned)[metric.key].value)
    return bool(not loss < RULES.large_loss or shift.cause.code in FAULTS)


def _check_intervals(run: Run, tuned: TunedConstants) -> Array:
    """Return, for check points and then for random ones, the ends of each draw's interval."""
    expected = replace(run.expected, tuned=tuned)
    known = np.flatnonzero(run.is_known)
    predicted = expected.pixels.predicted.values[known]
    rank, worth = first_priorities(expected.losses[known], predicted, not run.numbers)
    worth = np.ones(len(worth)) if expected.extrapolation.is_too_far else worth
    simple = Design(np.full(CHECK_COUNT, 1 / CHECK_COUNT), np.zeros(CHECK_COUNT, int))
    ends = np.empty((2, CHECK_DRAWS, 2))
    for seed in range(CHECK_DRAWS):
        drawn = draw_check_points(sites_of(run).take(known), rank, worth, CHECK_COUNT, seed)
        designs = [
            (drawn.sites.xy[:, 0].astype(int), Design(drawn.weights, drawn.stratum - 1)),
            (np.random.default_rng(seed).choice(known, CHECK_COUNT), simple),
        ]
        for kind, (at, design) in enumerate(designs):
            made = expected.pixels.predicted.values[None, at]
            sampling = Sampling(design, 0, 0)
            score = sampled_score(run.at_pixels.take(at), made, sampling, all_metrics()[run.key])
            ends[kind, seed] = score.low, score.high
    return ends


def _groups(runs: Sequence[Run], by_source: bool) -> Iterator[tuple[str, Array]]:
    """Yield the name of each row of a table, and which runs it is of."""
    layout = np.array([run.layout for run in runs])
    groups = {name: layout == name for name in (*LAYOUTS, LAYOUT)}
    groups["within one image"] = np.isin(layout, LAYOUTS[:4])
    groups["all but real pairs"] = layout != LAYOUT
    groups["all"] = np.ones(len(runs), bool)
    for kind in ("model", "family") if by_source else ():
        own = np.array([getattr(run, kind) for run in runs])
        groups.update({name: own == name for name in np.unique(own) if (own != name).any()})
    return ((name, chosen) for name, chosen in groups.items() if chosen.any())


def print_table(titles: Iterable[str], lines: Iterable[Iterable[object]]) -> None:
    """Print a table in Markdown."""
    titles = list(titles)
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
    for line in lines:
        print(f"| {' | '.join(map(str, line))} |")
