"""What a few labels gain on real pairs and scenes, and how true the taught map's score is.

Usage: teach.py DATA [FOLDER [FIRST_DRAW DRAWS [tuning|reported]]]. Runs that FOLDER holds are not
made again. The method was designed on the `TUNING` sources alone, so its claims rest on the others.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from teach_runs import COUNTS, Look, TeachRun, run_teach
from truth_pairs import LAYOUT
from truth_runs import run_all
from truth_tables import print_table

from geoholdout.core.statistics.metrics import all_metrics
from geoholdout.core.teaching.held_out import is_surely_met

DRAWS = range(312, 314)
LAYOUTS = (LAYOUT, "far side", "other image")
#: By the start of their names.
TUNING = ("africa", "dubai", "floods", "houston", "jasper", "nc_landsat", "sf_airsar", "spain")
#: A map counts as worse if it loses this much accuracy, or this share of its RMSE.
WORSE = 0.02


def groups(runs: Sequence[TeachRun]) -> Iterator[tuple[str, list[TeachRun]]]:
    """Yield the name of each column of a table, with its runs of classes."""
    every = {
        "Real pairs of images": [r for r in runs if r.kind == "images" and r.layout == LAYOUT],
        "Far side and other image": [r for r in runs if r.kind == "images" and r.layout != LAYOUT],
        "All images": [r for r in runs if r.kind == "images"],
        "Real pairs of rows": [r for r in runs if r.kind == "rows"],
    }
    return ((f"{name} ({len(own)})", own) for name, own in every.items() if own)


def report_maps(runs: Sequence[TeachRun]) -> None:
    """Print the true accuracy and mean F1 of the taught maps and of the baselines."""
    columns = dict(groups(runs))
    some = next(iter(columns.values()))[0]

    def line(title: str, scores: list[list[tuple[float, float]]]) -> tuple[str, ...]:
        return title, *("{:.3f} / {:.3f}".format(*np.mean(each, axis=0)) for each in scores)

    lines = [line("First map", [[r.first for r in own] for own in columns.values()])]
    for key in some.looks:
        if key[0] == "25s" or key[1] in COUNTS[2:] or (key[0] == "tens" and key[1] in COUNTS):
            scores = [
                [(r.looks[key].score, r.looks[key].f1) for r in own] for own in columns.values()
            ]
            lines.append(line("Taught, {}: {}".format(*key), scores))
    for key in some.baselines:
        scores = [[r.baselines[key] for r in own] for own in columns.values()]
        lines.append(line("Baseline, {}: {}".format(*key), scores))
    print_table(("Accuracy / mean F1", *columns), lines)


def report_sources(runs: Sequence[TeachRun]) -> None:
    """Print each source's maps: accuracy, or RMSE against the plain model's with 150 labels."""
    lines = []
    for family, kind in sorted({(run.family, run.kind) for run in runs}):
        own = [run for run in runs if (run.family, run.kind) == (family, kind)]
        rival = ("plain", 150) if kind == "numbers" else ("own", 200)
        scores = np.array(
            [[r.first[0], r.looks["tens", 50].score, r.baselines[rival][0]] for r in own]
        )
        scores /= scores[:, 2:] if kind == "numbers" else 1
        lines.append((family, kind, len(own), *scores.mean(axis=0).round(3)))
    print_table(("Source", "Kind", "Cases", "First map", "Taught: 50", "Random labels"), lines)


def report_statements(runs: Sequence[TeachRun]) -> None:
    """Print how true the stated score is, and what teaching gains. RMSE is in shares of itself."""
    lines = []
    for numbers in (False, True):
        own = [run for run in runs if (run.kind == "numbers") == numbers]
        keys = [*(("tens", count) for count in COUNTS), ("25s", 50), ("wrong", 50)]
        for key in keys if own else ():
            looks = [run.looks[key] for run in own]
            truth = np.array([look.score for look in looks])
            first = np.array([run.first[0] for run in own])
            value, low, high = np.array([_stated(look) for look in looks]).T
            unit = truth if numbers else 1
            gain = 1 - truth / first if numbers else truth - first
            lines.append(
                (
                    "{}, {}: {}".format("RMSE" if numbers else "Accuracy", *key),
                    len(own),
                    f"{gain.mean():+.3f}",
                    f"{np.mean(gain < -WORSE):.1%}",
                    f"{np.mean(np.abs(value - truth) / unit):.3f}",
                    f"{np.mean((value - truth) / unit):+.3f}",
                    f"{np.mean((low <= truth) & (truth <= high)):.1%}",
                    f"{np.mean((high - low) / unit):.2f}",
                    f"{np.mean([look.pixel_cover for look in looks]):.0%}" if numbers else "",
                )
            )
    titles = ("Cases", "Gain", "Worse", "Miss", "Bias", "Covers", "Width", "Pixels' cover")
    print_table(("Labels", *titles), lines)


def report_stopping(runs: Sequence[TeachRun]) -> None:
    """Print how often "met" is said falsely in ten looks, and what is left to gain at "stalled"."""
    own = [run for run in runs if run.kind != "numbers"]
    metric = all_metrics()["overall_accuracy"]
    lines: list[tuple[object, ...]] = []
    for margin in (0.001, -0.1, -0.15):
        said = []
        for run in own:
            looks = {count: look for (way, count), look in run.looks.items() if way == "tens"}
            required = max(look.score for look in looks.values()) + margin
            scores = [(look.findings.score, count) for count, look in looks.items()]
            said.append(any(s and is_surely_met(s, required, n, metric) for s, n in scores))
        lines.append((f"{margin:+}", f"{np.mean(said):.1%}"))
    print_table(("Required, against the best true accuracy", "Met, at any look"), lines)

    lines = []
    for advice in ("stalled", "go on"):
        chosen = [run for run in own if run.looks["tens", 50].findings.advice == advice]
        gains = [run.looks["tens", 100].score - run.looks["tens", 50].score for run in chosen]
        lines += [(advice, len(chosen), f"{np.mean(gains):+.3f}")] if chosen else []
    print_table(("Advice at 50 labels", "Cases", "True gain from 50 more"), lines)


def _stated(look: Look) -> tuple[float, float, float]:
    score = look.findings.score
    return (score.value, score.low, score.high) if score else (np.nan,) * 3


def main(data: str, keep: str = "", first: str = "", draws: str = "", only: str = "") -> None:
    """Run the cases, and print the tables for the reported sources and then the tuning ones."""
    numbers = range(int(first), int(first) + int(draws)) if first else DRAWS
    for part in [only] if only else ["reported", "tuning"]:

        def is_wanted(name: str, layout: str, part: str = part) -> bool:
            return layout in LAYOUTS and name.startswith(TUNING) == (part == "tuning")

        folder = Path(keep) / "taught" if keep else None
        runs = run_all(run_teach, Path(data), numbers, folder, is_wanted)
        print(f"\n## The {part} sources")
        for report in (report_maps, report_sources, report_statements, report_stopping):
            report(runs)


if __name__ == "__main__":
    main(*sys.argv[1:])
