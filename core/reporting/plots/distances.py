"""Distances to the nearest training sample."""

from __future__ import annotations

from matplotlib.axes import Axes

from ...phrases import figure
from ...splits.distances import QUANTILES
from .. import palette
from ..record import Record
from .axes import label_axes, legend_below


def against_map(axes: Axes, distances: Record) -> None:
    axes.plot(distances["map"], QUANTILES, c=palette.INK, lw=2.2, label="the map")
    for arm, line in (("random", "--"), ("spatial", "-")):
        axes.plot(distances[arm], QUANTILES, line, c=palette.PROTOCOLS[arm], label=f"{arm} folds")
    _finish(axes, distances["unit"], "Share within this distance")


def audited(axes: Axes, audit: Record) -> None:
    axes.plot(audit["quantiles"], QUANTILES, c=palette.BLUE, label="test samples")
    if audit["range"]:
        label = f"range {figure(audit['range'])} {audit['unit']}"
        axes.axvline(audit["range"], c=palette.VERMILION, ls="--", lw=1.2, label=label)
    _finish(axes, audit["unit"], "Share within this distance")


def by_window(axes: Axes, audit: Record) -> None:
    curve = audit["curve"]
    axes.plot(
        curve["window"],
        curve["overlapping"],
        "s--",
        ms=3,
        c=palette.ORANGE,
        label="windows overlap",
    )
    axes.plot(
        curve["window"],
        curve["in_window"],
        "o-",
        ms=3,
        c=palette.BLUE,
        label="training pixel inside",
    )
    axes.axvline(audit["window"], c=palette.GREY, ls=":")
    axes.set_ylim(-0.02, 1.02)
    label_axes(axes, "Window (pixels)", "Share of test samples")
    legend_below(axes, 2)


def _finish(axes: Axes, unit: str, share: str) -> None:
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.02)
    label_axes(axes, f"Distance to the nearest training sample ({unit})", share)
    legend_below(axes, 3)
