"""Plots of the error matrix, and of the scores of each class."""

from __future__ import annotations

import math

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
#: Counts that would be smaller than this, in points, are not written.
SMALLEST_FONT = 6
#: On cells that are darker than this share, counts are white.
DARK_SHARE = 0.55


def error_matrix(axes: Axes, record: Record) -> None:
    """Draw the spatial folds' error matrix, shaded by the share of the reference class.

    Counts are written where the cells have room for them.
    """
    matrix = np.array(record["evaluation"]["spatial"]["matrix"], int)
    shares = matrix / np.maximum(matrix.sum(axis=0), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    for step in range(len(matrix)):
        corner = (step - 0.5, step - 0.5)
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, ec=palette.GREY, lw=0.6))
    ticks, names = _named_ticks(record)
    longest = max(map(breadth, names))
    figure_points = np.divide(axes.figure.bbox.size, axes.figure.dpi) * 72
    room = figure_points - 45 - 5 * longest  # Without the axis titles and the names.
    width, height = np.maximum(room, 72) / len(matrix)  # Of a cell, in points.
    font_size = min(9, width / (0.7 * len(str(matrix.max()))), height * 0.8)
    name_step = int(np.ceil(9 / (width * ticks.step)))
    if font_size >= SMALLEST_FONT:
        for row, column in np.argwhere(matrix):
            ink = "white" if shares[row, column] > DARK_SHARE else palette.INK
            count = str(matrix[row, column])
            axes.text(column, row, count, ha="center", va="center", size=font_size, c=ink)
    axes.set_xticks(ticks[::name_step])
    axes.set_yticks(ticks)
    axes.set_xticklabels(
        names[::name_step], size="small", rotation=90 if 5.5 * longest > width else 0
    )
    axes.set_yticklabels(names, size="small")
    label_axes(axes, tr("Reference class"), tr("Predicted class"))


def class_scores(axes: Axes, record: Record) -> None:
    """Draw each class's F1 score under the random and the spatial split."""
    random, spatial = (
        np.array(record["evaluation"][arm]["classes"]["f1"], float) for arm in ("random", "spatial")
    )
    rows = np.arange(len(spatial))
    axes.hlines(rows, np.fmin(random, spatial), np.fmax(random, spatial), color=palette.PALE, lw=2)
    axes.plot(random, rows, "^", c=palette.PROTOCOLS["random"], label=tr("random"))
    axes.plot(spatial, rows, "o", c=palette.PROTOCOLS["spatial"], label=tr("spatial"))
    unassessed = rows[np.isnan(spatial)]
    if len(unassessed):
        axes.plot(
            [-0.06] * len(unassessed), unassessed, "x", c=palette.INK, label=tr("not assessable")
        )
    ticks, names = _named_ticks(record)
    axes.set_yticks(ticks)
    axes.set_yticklabels(names, size="small")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlim(-0.11 if len(unassessed) else -0.04, 1.04)
    label_axes(axes, tr("F1 score"), "")
    legend_below(axes, 2 if max(map(breadth, names)) > 4 else 3)


def _named_ticks(record: Record) -> tuple[range, list[str]]:
    """Return the positions and the shortened names of at most `MOST_NAMES` classes."""
    classes = record["samples"]["classes"]
    step = math.ceil(len(classes) / MOST_NAMES)
    ticks = range(0, len(classes), step)
    return ticks, [literal(classes[tick], NAME_LENGTH) for tick in ticks]
