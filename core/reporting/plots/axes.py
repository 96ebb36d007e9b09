"""What all plots have in common. Each ends with `label_axes` or `legend_below`, or both."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from ...language import tr
from ...phrases import figure, unit_name
from .lettering import breadth, choose_fonts, literal


def label_axes(axes: Axes, x: str, y: str) -> None:
    """Give the axes their titles, hide the top and right frame, and choose fonts."""
    axes.set_xlabel(x)
    axes.set_ylabel(y)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    choose_fonts(axes)


def legend_below(axes: Axes, columns: int, drop: float = 0.2) -> None:
    """Put the legend under the plot, in as many of the `columns` as fit.

    `drop` is its distance from the axes, in heights of a report's plot.
    """
    lowered = ScaledTranslation(0, -2.4 * drop, axes.figure.dpi_scale_trans)
    labels = axes.get_legend_handles_labels()[1]
    room = axes.figure.bbox.width / axes.figure.dpi - 0.45
    while columns > 1 and _legend_width(labels, columns) > room:
        columns -= 1
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=axes.transAxes + lowered,
        ncol=columns,
        frameon=False,
        fontsize="small",
        columnspacing=1.2,
        handletextpad=0.5,
    )
    choose_fonts(axes)


def _legend_width(labels: list[str], columns: int) -> float:
    """Return the rough width of a legend, in inches."""
    letters = [breadth(label) for label in labels]
    return sum(0.42 + 0.06 * max(part, default=0) for part in np.array_split(letters, columns))


def distance_title(unit: str) -> str:
    """Return an axis title such as "Distance (m)"."""
    return tr("Distance ({unit})", unit=unit_name(unit))


def range_label(distance: float, unit: str) -> str:
    """Return a legend entry such as "range 120 m"."""
    return literal(tr("range {distance} {unit}", distance=figure(distance), unit=unit_name(unit)))
