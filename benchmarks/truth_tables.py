"""The tables that `make truth` prints."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from truth_cases import LAYOUTS

from geoholdout.core.arrays import Array

Row = dict[str, Any]
FOLDS = ("random", "blocks", "matched")


def report(rows: list[Row]) -> None:
    print(f"{len(rows)} cases, on {len({row['scene'] for row in rows})} tasks.")
    for key in ("overall_accuracy", "rmse", "kappa", "average_accuracy", "r2"):
        own = [row for row in rows if key in row["truth"]]
        groups = {layout: [r for r in own if r["layout"] == layout] for layout in LAYOUTS}
        groups["all"] = own
        groups["without other dates"] = [row for row in own if row["layout"] != "other date"]
        for model in sorted({row["model"] for row in own}):
            groups[model] = [row for row in own if row["model"] == model]
        if key in ("overall_accuracy", "rmse"):
            for family in sorted({row["family"] for row in own}):
                groups[family] = [row for row in own if row["family"] == family]
        titles = ("Cases", "Random folds", "Blocks", "Distance-matched", "Stated", "Its bias")
        _table(
            (key, *titles, "Covers", "Width", "Withheld"),
            ((name, *_scores(group, key)) for name, group in groups.items() if group),
        )
    _shifts(rows)
    _check_points(rows)
    plots = [r for r in rows if r["layout"] == "plots" and "overall_accuracy" in r["truth"]]
    if plots:
        fifths, brier = (np.array([row[key] for row in plots]) for key in ("fifths", "brier"))
        print("\nPlots: each fifth's mean miss", np.abs(fifths).mean(axis=0).round(3), end="; ")
        print("Brier score and a constant's", brier.mean(axis=0).round(3), end="; ")
        print(f"better in {np.mean(brier[:, 0] < brier[:, 1]):.0%}.")


def _table(titles: Iterable[str], lines: Iterable[Iterable[object]]) -> None:
    titles = list(titles)
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
    for line in lines:
        print(f"| {' | '.join(map(str, line))} |")


def _column(rows: list[Row], part: str, key: str) -> Array:
    return np.array([row[part][key] for row in rows], float)


def _scores(rows: list[Row], key: str) -> list[str]:
    """Mean misses, for RMSE as shares of the truth, and for R² their median.

    A withheld figure counts as that of distance-matched folds, with its open interval.
    """
    truth, (value, low, high) = _column(rows, "truth", key), _column(rows, "stated", key).T
    withheld, unit = np.isnan(value), truth if key == "rmse" else 1
    value = np.where(withheld, _column(rows, "matched", key), value)
    covers = ~(truth < low) & ~(truth > high)
    widths = (high - (low if key in ("r2", "rmse") else np.nan_to_num(low))) / unit
    middle = np.nanmedian if key == "r2" else np.nanmean
    misses = [(each - truth) / unit for each in (*(_column(rows, f, key) for f in FOLDS), value)]
    return [
        str(len(rows)),
        *(f"{middle(np.abs(miss)):.3f}" for miss in misses),
        f"{middle(misses[-1]):+.3f}",
        f"{covers.mean():.0%}",
        f"{middle(widths):.2f}",
        f"{withheld.mean():.0%}",
    ]


def _shifts(rows: list[Row]) -> None:
    lines = []
    for layout in ("other date", "other image"):
        for key in ("overall_accuracy", "r2"):
            own = [row for row in rows if row["layout"] == layout and key in row["truth"]]
            loss = _column(own, "home", key) - _column(own, "truth", key)
            found, same = (_column(own, "shift", name) for name in ("found", "same_ground"))
            parts = (found[loss >= 0.15], found[loss < 0.05], same)
            lines.append((layout, key, *(f"{part.sum():.0f} of {len(part)}" for part in parts)))
    titles = (
        "Losses of 0.15 or more found",
        "Alarms at a loss under 0.05",
        "Taken for same ground",
    )
    _table(("Shift", "Metric", *titles), lines)


def _check_points(rows: list[Row]) -> None:
    lines = []
    for key in ("overall_accuracy", "rmse"):
        own = [row for row in rows if key in row["truth"]]
        truth = _column(own, "truth", key)[:, None]
        for kind in ("check points", "random points") if own else ():
            low, high = np.moveaxis(np.array([row[kind] for row in own], float), 2, 0)
            width = np.mean((high - low) / (truth if key == "rmse" else 1))
            lines.append(
                (kind, key, f"{np.mean((low <= truth) & (truth <= high)):.1%}", f"{width:.3f}")
            )
    _table(("50 labels", "Metric", "Covers", "Width"), lines)
