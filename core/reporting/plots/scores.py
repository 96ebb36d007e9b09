"""Plots of scores by protocol, or "arm": random, size-matched random, and spatial folds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from ...arrays import Array
from ...language import tr
from ...statistics.metrics import Metric
from .. import palette
from ..record import Record
from ..view_model import metric_of
from .axes import label_axes, legend_below
from .lettering import literal


def arm_names() -> dict[str, str]:
    """Return the axis label of each protocol, by its key in the record."""
    return {"random": tr("Random"), "matched": tr("Random,\nsame size"), "spatial": tr("Spatial")}


def fold_positions(position: int, count: int) -> Array:
    """Return the x of each of a protocol's `count` folds, spread around its `position`."""
    return position + np.linspace(-0.27, 0.27, count + 2)[1:-1]


def fold_scores(axes: Axes, record: Record) -> None:
    """Draw a dot for each fold's score, and a line for the pooled score, by protocol."""
    evaluation = record["evaluation"]
    arms = arm_names()
    metric = metric_of(record)
    for position, arm in enumerate(arms):
        scores = np.array(evaluation[arm]["fold_scores"], float)
        spread = fold_positions(position, len(scores))
        axes.plot(spread, scores, "o", ms=5, c=palette.PROTOCOLS[arm], alpha=0.8, mew=0)
        mean = evaluation[arm]["score"]["mean"]
        if mean is not None:
            axes.hlines(mean, position - 0.27, position + 0.27, color=palette.INK)
            axes.text(position + 0.3, mean, metric.text(mean), va="center", size="small")
    axes.set_xticks(range(len(arms)))
    axes.set_xticklabels(arms.values())
    axes.set_xlim(-0.5, len(arms) - 0.35)
    axes.set_ylim(min(axes.get_ylim()[0], 0), 1.03 if metric.sign > 0 else None)
    label_axes(axes, "", metric.title)


def compared_scores(
    axes: Axes, scores: Mapping[str, Sequence[float | None]], runs: Sequence[str], metric: Metric
) -> None:
    """Draw two runs' scores as pairs of bars. `scores` has a figure per run for each kind."""
    values = np.array(list(scores.values()), float)
    rows = np.arange(len(scores))
    for run, run_scores, offset, colour in zip(runs, values.T, (-0.2, 0.2), palette.SERIES):
        axes.barh(rows + offset, run_scores, 0.38, color=colour, label=literal(run, 30))
        has_score = ~np.isnan(run_scores)
        for row, value in zip(rows[has_score], run_scores[has_score]):
            axes.text(
                max(value, 0), row + offset, f" {metric.text(value)}", va="center", size="small"
            )
    axes.set_yticks(rows)
    axes.set_yticklabels(list(scores), size="small")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlim(right=1.15 * (1 if metric.sign > 0 else np.nanmax(values)))
    label_axes(axes, metric.title, "")
    legend_below(axes, 1)


def predicted_against_observed(axes: Axes, thumbnail: Record) -> None:
    """Draw the predicted numbers against the observed ones, under both splits."""
    for arm, marker, name in (("random", "^", tr("random")), ("spatial", "o", tr("spatial"))):
        colour = palette.PROTOCOLS[arm]
        predicted = np.array(thumbnail[arm], float)
        axes.plot(thumbnail["observed"], predicted, marker, ms=3.5, c=colour, alpha=0.6, label=name)
    ends = [min(thumbnail["observed"]), max(thumbnail["observed"])]
    axes.plot(ends, ends, c=palette.INK, lw=1, label="1:1")
    label_axes(axes, tr("Observed"), tr("Predicted"))
    legend_below(axes, 3)
