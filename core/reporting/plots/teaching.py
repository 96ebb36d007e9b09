"""The learning curve of a map whose model was trained again with new labels."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...language import tr
from .. import palette
from ..record import Record
from ..view_model import score_name
from .axes import label_axes, legend_below


def learning_curve(axes: Axes, record: Record) -> None:
    """Draw the held-out score against the number of check points that have taught the map.

    It reads only the record's `teaching` and `metric`. Without a score, the axes stay empty.
    """
    teaching = record["teaching"]
    counts = [point["labels"] for point in teaching["curve"]]
    value, low, high = (
        np.array([point["score"][key] for point in teaching["curve"]], float)
        for key in ("value", "low", "high")
    )
    axes.fill_between(counts, low, high, color=palette.BLUE, alpha=0.15, lw=0)
    axes.plot(counts, value, c=palette.BLUE)
    axes.plot(counts[:1], value[:1], "s", ms=6, c=palette.ORANGE, label=tr("first map"))
    axes.plot(counts[1:], value[1:], "o", ms=5, c=palette.BLUE, label=tr("taught map"))
    if teaching["required"] is not None:
        axes.axhline(teaching["required"], c=palette.VERMILION, ls="--", lw=1, label=tr("required"))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    label_axes(axes, tr("Check points labelled"), score_name(record))
    legend_below(axes, 3)
