"""Scores under the protocols."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from .. import palette
from ..record import Record
from .axes import label_axes, legend_below, score_name

ARMS = {"random": "Random", "matched": "Random,\nsame size", "spatial": "Spatial"}


def fold_scores(axes: Axes, record: Record) -> None:
    evaluation = record["evaluation"]
    for position, arm in enumerate(ARMS):
        scores = np.array(evaluation[arm]["fold_scores"], float)
        spread = position + np.linspace(-0.2, 0.2, len(scores) + 2)[1:-1]
        axes.plot(spread, scores, "o", ms=5, c=palette.PROTOCOLS[arm], alpha=0.8, mew=0)
        mean = evaluation[arm]["score"]["mean"]
        if mean is not None:
            axes.hlines(mean, position - 0.27, position + 0.27, color=palette.INK)
            axes.text(position + 0.3, mean, f"{mean:.2f}", va="center", size="small")
    axes.set_xticks(range(len(ARMS)))
    axes.set_xticklabels(ARMS.values())
    axes.set_xlim(-0.5, len(ARMS) - 0.35)
    axes.set_ylim(min(axes.get_ylim()[0], 0), 1.03)
    label_axes(axes, "", score_name(record))


def predicted_against_observed(axes: Axes, sketch: Record) -> None:
    for arm, marker in (("random", "^"), ("spatial", "o")):
        colour, predicted = palette.PROTOCOLS[arm], np.array(sketch[arm], float)
        axes.plot(sketch["observed"], predicted, marker, ms=3.5, c=colour, alpha=0.6, label=arm)
    ends = [min(sketch["observed"]), max(sketch["observed"])]
    axes.plot(ends, ends, c=palette.INK, lw=1, label="1:1")
    label_axes(axes, "Observed", "Predicted")
    legend_below(axes, 3)
