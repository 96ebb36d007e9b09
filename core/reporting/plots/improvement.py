"""Plots of which models and predictors helped to improve a map, and which hurt."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from ...language import tr
from .. import palette
from ..record import Record
from ..view_model import metric_of
from .axes import label_axes, legend_below
from .lettering import literal

#: The most predictors whose names fit beside a plot.
MOST_PREDICTORS = 24


def shown_predictors(record: Record) -> list[Record]:
    """Return the predictors to plot: those left out, and the most important of the others.

    They are in falling order of their importance under spatial folds.
    """
    predictors = record["improvement"]["importance"]
    order = sorted(
        predictors, key=lambda predictor: (predictor["used"], -(predictor["random"] or 0))
    )
    return sorted(order[:MOST_PREDICTORS], key=lambda predictor: -(predictor["spatial"] or 0))


def gain_rows(record: Record) -> list[Record]:
    """Return the name, gain and weight of each model that was tried, and last of the choice."""
    improvement = record["improvement"]
    choice = {
        "name": tr("Chosen model, on unseen folds"),
        "gain": improvement["gain"],
        "weight": None,
    }
    return [*improvement["tried"], choice]


def gains(axes: Axes, record: Record) -> None:
    """Draw a bar for each model's gain over the plain one, with its interval."""
    rows = gain_rows(record)
    for position, model in enumerate(rows):
        value, low, high = np.array([model["gain"][key] for key in ("value", "low", "high")], float)
        # The choice has no weight, and a model that the map does not use has 0.
        colour = {None: palette.BLUE, 0: palette.PALE}.get(model["weight"], palette.SKY)
        axes.barh(position, value, 0.6, color=colour)
        axes.hlines(position, low, high, color=palette.INK, lw=1)
    axes.axvline(0, c=palette.INK, lw=0.8)
    _name_rows(axes, [model["name"] for model in rows], 34)
    label_axes(axes, tr("{score}: gain at the labels", score=metric_of(record).title), "")
    # Centred, it would be cut off where the rows' names leave the bars little room.
    axes.xaxis.label.set(x=1, horizontalalignment="right")


def importance(axes: Axes, record: Record) -> None:
    """Draw each predictor's permutation importance under random and under spatial folds."""
    shown = shown_predictors(record)
    random, spatial = (
        np.array([predictor[arm] for predictor in shown], float) for arm in ("random", "spatial")
    )
    rows = np.arange(len(shown))
    used = np.array([predictor["used"] for predictor in shown])
    axes.axvline(0, c=palette.GREY, lw=0.8)
    axes.hlines(rows, np.fmin(random, spatial), np.fmax(random, spatial), color=palette.PALE, lw=2)
    axes.plot(random, rows, "^", c=palette.PROTOCOLS["random"], label=tr("random"))
    axes.plot(spatial, rows, "o", c=palette.PROTOCOLS["spatial"], label=tr("spatial"))
    if not used.all():
        axes.plot(spatial[~used], rows[~used], "x", ms=10, c=palette.INK, label=tr("left out"))
    _name_rows(axes, [predictor["name"] for predictor in shown], 22)
    label_axes(axes, tr("Loss when it is shuffled"), "")
    legend_below(axes, 3)


def _name_rows(axes: Axes, names: list[str], length: int) -> None:
    axes.set_yticks(range(len(names)))
    axes.set_yticklabels([literal(name, length) for name in names], size="small")
    axes.set_ylim(len(names) - 0.5, -0.5)
