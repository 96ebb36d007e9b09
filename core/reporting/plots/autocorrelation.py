"""Semivariograms and correlograms."""

from __future__ import annotations

from matplotlib.axes import Axes

from ...autocorrelation.moran import FADED
from ...phrases import figure
from .. import palette
from ..record import Record
from .axes import label_axes, legend_below


def semivariogram(axes: Axes, found: Record) -> None:
    fit = found["fit"]
    axes.plot(found["distance"], found["semivariance"], "o", ms=4, c=palette.BLUE, label="measured")
    if fit["distance"]:
        label = f"{fit['model']} fit" if fit["model"] else "level"
        axes.plot(fit["distance"], fit["semivariance"], c=palette.INK, lw=1.2, label=label)
    if fit["range"]:
        label = f"range {figure(fit['range'])} {found['unit']}"
        axes.axvline(fit["range"], c=palette.VERMILION, ls="--", lw=1.2, label=label)
    _finish_semivariogram(axes, found["unit"], 3)


def residual_semivariogram(axes: Axes, found: Record) -> None:
    """Its bins widen with distance, so its axis is logarithmic."""
    semivariogram(axes, found)
    if found["distance"]:
        axes.set_xlim(found["distance"][0] * 0.8, found["distance"][-1] * 1.2)
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda value, _: figure(value))
        axes.xaxis.set_minor_formatter("")


def directions(axes: Axes, anisotropy: Record) -> None:
    lines = ("-", "--", "-.", ":")
    for found, colour, line in zip(anisotropy["directions"], palette.SERIES, lines):
        axes.plot(found["distance"], found["semivariance"], line, c=colour, label=found["name"])
    _finish_semivariogram(axes, anisotropy["directions"][0]["unit"], 4)


def correlogram(axes: Axes, correlation: Record) -> None:
    found, unit = correlation["correlogram"], correlation["unit"]
    axes.axhspan(-FADED, FADED, color=palette.PALE, alpha=0.5, lw=0)
    axes.plot(found["distance"], found["moran"], "o-", ms=3, c=palette.BLUE, label="Moran's I")
    axes.plot(found["distance"], found["geary"], "s--", ms=3, c=palette.ORANGE, label="Geary's C")
    if found["fades_at"]:
        label = f"fades at {figure(found['fades_at'])} {unit}"
        axes.axvline(found["fades_at"], c=palette.VERMILION, ls="--", lw=1.2, label=label)
    axes.set_xlim(left=0)
    label_axes(axes, f"Distance ({unit})", "Statistic")
    legend_below(axes, 3)


def _finish_semivariogram(axes: Axes, unit: str, columns: int) -> None:
    axes.set_xlim(left=0)
    axes.set_ylim(0, axes.get_ylim()[1] * 1.04)
    label_axes(axes, f"Distance ({unit})", "Semivariance")
    legend_below(axes, columns)
