"""Plots of distances to the nearest training sample."""

from __future__ import annotations

from matplotlib.axes import Axes

from ...language import tr
from ...phrases import unit_name
from ...splits.distances import QUANTILES
from .. import palette
from ..record import Record
from .axes import label_axes, legend_below, range_label


def against_map(axes: Axes, distances: Record) -> None:
    """Draw the cumulative distances to training: of the map, and of random and spatial folds."""
    axes.plot(distances["map"], QUANTILES, c=palette.INK, lw=2.2, label=tr("the map"))
    for arm, line, label in (
        ("random", "--", tr("random folds")),
        ("spatial", "-", tr("spatial folds")),
    ):
        axes.plot(distances[arm], QUANTILES, line, c=palette.PROTOCOLS[arm], label=label)
    _finish(axes, distances["unit"])


def audited(axes: Axes, audit: Record) -> None:
    """Draw the cumulative distances from an audited split's test samples to training.

    A dashed line marks the range of spatial autocorrelation, if that is known.
    """
    axes.plot(audit["quantiles"], QUANTILES, c=palette.BLUE, label=tr("test samples"))
    if audit["range"]:
        label = range_label(audit["range"], audit["unit"])
        axes.axvline(audit["range"], c=palette.VERMILION, ls="--", lw=1.2, label=label)
    _finish(axes, audit["unit"])


def by_window(axes: Axes, audit: Record) -> None:
    """Draw the shares of test windows that overlap training windows or pixels, by their size."""
    curve = audit["curve"]
    axes.plot(
        curve["window"],
        curve["overlapping"],
        "s--",
        ms=3,
        c=palette.ORANGE,
        label=tr("windows overlap"),
    )
    axes.plot(
        curve["window"],
        curve["in_window"],
        "o-",
        ms=3,
        c=palette.BLUE,
        label=tr("training pixel inside"),
    )
    axes.axvline(audit["window"], c=palette.GREY, ls=":")
    axes.set_ylim(-0.02, 1.02)
    label_axes(axes, tr("Window (pixels)"), tr("Share of test samples"))
    legend_below(axes, 2)


def _finish(axes: Axes, unit: str) -> None:
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.02)
    title = tr("Distance to the nearest training sample ({unit})", unit=unit_name(unit))
    label_axes(axes, title, tr("Share within this distance"))
    legend_below(axes, 3)
