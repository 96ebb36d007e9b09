"""What all plots have in common."""

from __future__ import annotations

from matplotlib.axes import Axes

from ..record import Record


def label_axes(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(x)
    axes.set_ylabel(y)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)


def legend_below(axes: Axes, columns: int, drop: float = 0.2) -> None:
    """A legend that can never cover the data."""
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -drop),
        ncol=columns,
        frameon=False,
        fontsize="small",
        columnspacing=1.2,
        handletextpad=0.5,
    )


def score_name(record: Record) -> str:
    return "Overall accuracy" if record["samples"]["classes"] else "R²"
