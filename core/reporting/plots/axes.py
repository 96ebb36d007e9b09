"""What all plots have in common. Each ends with `label_axes` or `legend_below`, or both."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from ...language import tr
from ...phrases import figure
from ..record import Record
from .lettering import choose_fonts, literal


def label_axes(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(x)
    axes.set_ylabel(y)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    choose_fonts(axes)


def legend_below(axes: Axes, columns: int, drop: float = 0.2) -> None:
    """A legend that can never cover the data. `drop` is in heights of a report's plot."""
    lowered = ScaledTranslation(0, -2.4 * drop, axes.figure.dpi_scale_trans)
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


def score_name(record: Record) -> str:
    return tr("Overall accuracy") if record["samples"]["classes"] else "R²"


def unit_name(unit: str) -> str:
    return {"map units": tr("map units"), "px": tr("px")}.get(unit, unit)


def distance_title(unit: str) -> str:
    return tr("Distance ({unit})", unit=unit_name(unit))


def range_label(distance: float, unit: str) -> str:
    return literal(tr("range {distance} {unit}", distance=figure(distance), unit=unit_name(unit)))
