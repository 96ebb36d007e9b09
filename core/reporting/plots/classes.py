"""The error matrix, and the scores of each class."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from ...language import tr
from .. import palette
from ..record import Record
from .axes import label_axes, legend_below
from .lettering import breadth, literal

#: Of more classes than this, only some are named on an axis.
MOST_NAMES = 32
NAME_LENGTH = 16


def error_matrix(axes: Axes, record: Record) -> None:
    """The spatial protocol's. Counts are written where the figure's cells have room for them."""
    matrix = np.array(record["evaluation"]["spatial"]["matrix"], int)
    shares = matrix / np.maximum(matrix.sum(axis=0), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    for step in range(len(matrix)):
        corner = (step - 0.5, step - 0.5)
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, ec=palette.GREY, lw=0.6))
    ticks, names = _named_ticks(record)
    longest = max(map(breadth, names))
    room = np.divide(axes.figure.bbox.size, axes.figure.dpi) * 72 - 45 - 5 * longest
    width, height = np.maximum(room, 72) / len(matrix)  # Of a cell, in points.
    size = min(9, width / (0.7 * len(str(matrix.max()))), height * 0.8)
    every = int(np.ceil(9 / (width * ticks.step)))
    for row, column in np.argwhere(matrix) if size >= 6 else ():
        ink = "white" if shares[row, column] > 0.55 else palette.INK
        axes.text(column, row, str(matrix[row, column]), ha="center", va="center", size=size, c=ink)
    axes.set_xticks(ticks[::every])
    axes.set_yticks(ticks)
    axes.set_xticklabels(names[::every], size="small", rotation=90 if 5.5 * longest > width else 0)
    axes.set_yticklabels(names, size="small")
    label_axes(axes, tr("Reference class"), tr("Predicted class"))


def class_scores(axes: Axes, record: Record) -> None:
    random, spatial = (
        np.array(record["evaluation"][arm]["classes"]["f1"], float) for arm in ("random", "spatial")
    )
    rows = np.arange(len(spatial))
    axes.hlines(rows, np.fmin(random, spatial), np.fmax(random, spatial), color=palette.PALE, lw=2)
    axes.plot(random, rows, "^", c=palette.PROTOCOLS["random"], label=tr("random"))
    axes.plot(spatial, rows, "o", c=palette.PROTOCOLS["spatial"], label=tr("spatial"))
    hidden = rows[np.isnan(spatial)]
    if len(hidden):
        axes.plot([-0.06] * len(hidden), hidden, "x", c=palette.INK, label=tr("not assessable"))
    ticks, names = _named_ticks(record)
    axes.set_yticks(ticks)
    axes.set_yticklabels(names, size="small")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlim(-0.11 if len(hidden) else -0.04, 1.04)
    label_axes(axes, tr("F1 score"), "")
    legend_below(axes, 2 if max(map(breadth, names)) > 4 else 3)


def _named_ticks(record: Record) -> tuple[range, list[str]]:
    classes = record["samples"]["classes"]
    ticks = range(0, len(classes), -(-len(classes) // MOST_NAMES))
    return ticks, [literal(classes[tick], NAME_LENGTH) for tick in ticks]
