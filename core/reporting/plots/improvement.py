"""What helped and what hurt."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from ...language import tr
from .. import palette
from ..record import Record
from ..view_model import metric_of
from .axes import label_axes, legend_below
from .lettering import literal

MOST_PREDICTORS = 24


def shown_predictors(record: Record) -> list[Record]:
    """Those that were left out, and the most important of the others."""
    every = record["improvement"]["importance"]
    order = sorted(every, key=lambda each: (each["used"], -(each["random"] or 0)))
    return sorted(order[:MOST_PREDICTORS], key=lambda each: -(each["spatial"] or 0))


def gain_rows(record: Record) -> list[Record]:
    found = record["improvement"]
    choice = {"name": tr("Chosen model, on unseen folds"), "gain": found["gain"], "weight": None}
    return [*found["tried"], choice]


def gains(axes: Axes, record: Record) -> None:
    rows = gain_rows(record)
    for at, each in enumerate(rows):
        value, low, high = np.array([each["gain"][key] for key in ("value", "low", "high")], float)
        colour = {None: palette.BLUE, 0: palette.PALE}.get(each["weight"], palette.SKY)
        axes.barh(at, value, 0.6, color=colour)
        axes.hlines(at, low, high, color=palette.INK, lw=1)
    axes.axvline(0, c=palette.INK, lw=0.8)
    _name_rows(axes, [each["name"] for each in rows], 34)
    label_axes(axes, tr("{score}: gain at the labels", score=metric_of(record).title), "")


def importance(axes: Axes, record: Record) -> None:
    shown = shown_predictors(record)
    random, spatial = (
        np.array([each[arm] for each in shown], float) for arm in ("random", "spatial")
    )
    rows, used = np.arange(len(shown)), np.array([each["used"] for each in shown])
    axes.axvline(0, c=palette.GREY, lw=0.8)
    axes.hlines(rows, np.fmin(random, spatial), np.fmax(random, spatial), color=palette.PALE, lw=2)
    axes.plot(random, rows, "^", c=palette.PROTOCOLS["random"], label=tr("random"))
    axes.plot(spatial, rows, "o", c=palette.PROTOCOLS["spatial"], label=tr("spatial"))
    if not used.all():
        axes.plot(spatial[~used], rows[~used], "x", ms=10, c=palette.INK, label=tr("left out"))
    _name_rows(axes, [each["name"] for each in shown], 22)
    label_axes(axes, tr("Loss when it is shuffled"), "")
    legend_below(axes, 3)


def _name_rows(axes: Axes, names: list[str], length: int) -> None:
    axes.set_yticks(range(len(names)))
    axes.set_yticklabels([literal(name, length) for name in names], size="small")
    axes.set_ylim(len(names) - 0.5, -0.5)
