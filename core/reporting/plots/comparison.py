"""Plots that compare several models under the random and the spatial split."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from ...language import tr
from .. import palette
from ..record import Record
from ..view_model import score_name
from .axes import label_axes, legend_below
from .lettering import literal

#: The names beside the lines keep this share of the axis between them.
NAME_ROOM = 0.06


def ranking(axes: Axes, record: Record) -> None:
    """Draw a line for each model, from its random to its spatial score."""
    scores = np.array([[model["random"], model["spatial"]] for model in record["models"]])
    room = min(NAME_ROOM, 1 / len(scores)) * (np.ptp(scores) or 1)
    name_height = -np.inf
    for index in np.argsort(scores[:, 1]):
        colour = palette.fold_colour(index + 1)
        name_height = max(scores[index, 1], name_height + room)
        axes.plot([0, 1], scores[index], "o-", ms=4, c=colour)
        axes.plot([1, 1.08], [scores[index, 1], name_height], c=colour, lw=0.5)
        name = literal(record["models"][index]["name"], 22)
        axes.text(1.1, name_height, name, va="center", size="small")
    axes.set_xticks([0, 1])
    axes.set_xticklabels([tr("Random"), tr("Spatial")])
    axes.set_xlim(-0.15, 1.9)
    label_axes(axes, "", score_name(record))


def leads(axes: Axes, record: Record) -> None:
    """Draw the lead of the best model over each other one, with its interval."""
    comparison = record["comparison"]
    pairs = comparison["pairs"][: len(comparison["scores"]) - 1]
    rows = np.arange(len(pairs))
    axes.axvline(0, c=palette.GREY, lw=0.8)
    for arm, name, marker, offset in (
        ("random", tr("random"), "^", -0.12),
        ("spatial", tr("spatial"), "o", 0.12),
    ):
        value, low, high = (
            np.array([pair[arm][key] for pair in pairs], float) for key in ("value", "low", "high")
        )
        axes.hlines(rows + offset, low, high, color=palette.PROTOCOLS[arm])
        axes.plot(value, rows + offset, marker, ms=5, c=palette.PROTOCOLS[arm], label=name)
    axes.set_yticks(rows)
    axes.set_yticklabels([literal(pair["second"], 22) for pair in pairs], size="small")
    axes.set_ylim(len(pairs) - 0.5, -0.5)
    label_axes(axes, literal(tr("Lead of {name}", name=comparison["best"]), 40), "")
    legend_below(axes, 2)
