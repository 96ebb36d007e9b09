"""Plots of semivariograms and correlograms."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from ...autocorrelation.moran import FADED
from ...language import tr
from ...phrases import figure, unit_name
from .. import palette
from ..record import Record
from .axes import distance_title, label_axes, legend_below, range_label
from .lettering import literal


def semivariogram(axes: Axes, curve: Record) -> None:
    """Draw the measured semivariance by distance, with the fitted model and its range."""
    fit = curve["fit"]
    axes.plot(
        curve["distance"], curve["semivariance"], "o", ms=4, c=palette.BLUE, label=tr("measured")
    )
    if fit["distance"]:
        label = {
            "spherical": tr("spherical fit"),
            "exponential": tr("exponential fit"),
            "gaussian": tr("Gaussian fit"),
            None: tr("level"),
        }[fit["model"]]
        axes.plot(fit["distance"], fit["semivariance"], c=palette.INK, lw=1.2, label=label)
    if fit["range"]:
        label = range_label(fit["range"], curve["unit"])
        axes.axvline(fit["range"], c=palette.VERMILION, ls="--", lw=1.2, label=label)
    _finish_semivariogram(axes, curve["unit"], 3)


def residual_semivariogram(axes: Axes, curve: Record) -> None:
    """Draw a semivariogram on a logarithmic axis, since its bins widen with distance."""
    semivariogram(axes, curve)
    if curve["distance"]:
        axes.set_xlim(curve["distance"][0] * 0.8, curve["distance"][-1] * 1.2)
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda value, _: figure(value))
        axes.xaxis.set_minor_formatter("")


def overlaid_semivariograms(axes: Axes, curves: Sequence[Record]) -> None:
    """Draw semivariograms in one distance unit, each scaled to its peak, as their units differ."""
    for curve, colour, marker in zip(curves, cycle(palette.SERIES), cycle("os^Dv")):
        fit = curve["fit"]
        top = peak(curve)
        label = literal(curve["name"], 40)
        shares = np.divide(curve["semivariance"], top)
        axes.plot(curve["distance"], shares, marker, ms=3.5, c=colour, label=label)
        if fit["distance"]:
            axes.plot(fit["distance"], np.divide(fit["semivariance"], top), c=colour, lw=1.2)
        if fit["range"]:
            axes.axvline(fit["range"], c=colour, ls="--", lw=1.2)
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.08)
    label_axes(axes, distance_title(curves[0]["unit"]), tr("Share of the peak"))
    legend_below(axes, 1)


def peak(curve: Record) -> float:
    """Return a semivariogram's highest semivariance, or 1 if it has none above 0."""
    return max(curve["semivariance"], default=0) or 1


def directions(axes: Axes, anisotropy: Record) -> None:
    """Draw the semivariogram of each of the four directions."""
    lines = ("-", "--", "-.", ":")
    for curve, colour, line in zip(anisotropy["directions"], palette.SERIES, lines):
        axes.plot(curve["distance"], curve["semivariance"], line, c=colour, label=curve["name"])
    _finish_semivariogram(axes, anisotropy["directions"][0]["unit"], 4)


def correlogram(axes: Axes, correlation: Record) -> None:
    """Draw Moran's I and Geary's C by distance, and where the correlation fades."""
    by_lag = correlation["correlogram"]
    unit = correlation["unit"]
    axes.axhspan(-FADED, FADED, color=palette.PALE, alpha=0.5, lw=0)
    axes.plot(
        by_lag["distance"], by_lag["moran"], "o-", ms=3, c=palette.BLUE, label=tr("Moran's I")
    )
    axes.plot(
        by_lag["distance"], by_lag["geary"], "s--", ms=3, c=palette.ORANGE, label=tr("Geary's C")
    )
    if by_lag["fades_at"]:
        label = tr(
            "fades at {distance} {unit}", distance=figure(by_lag["fades_at"]), unit=unit_name(unit)
        )
        axes.axvline(by_lag["fades_at"], c=palette.VERMILION, ls="--", lw=1.2, label=label)
    axes.set_xlim(left=0)
    label_axes(axes, distance_title(unit), tr("Statistic"))
    legend_below(axes, 3)


def _finish_semivariogram(axes: Axes, unit: str, columns: int) -> None:
    axes.set_xlim(left=0)
    axes.set_ylim(0, axes.get_ylim()[1] * 1.04)
    label_axes(axes, distance_title(unit), tr("Semivariance"))
    legend_below(axes, columns)
