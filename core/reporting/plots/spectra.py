"""Plots of a block's spectra against the training samples', and of a target's shift by band."""

from __future__ import annotations

import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...arrays import Array
from ...language import tr
from .. import palette
from ..record import Record
from .axes import label_axes, legend_below
from .lettering import literal

_WAVELENGTH = re.compile(r"(\d+\.?\d*(?:[eE][+-]?\d+)?)\s*(.*)")


def band_axis(bands: list[Record]) -> tuple[Array, str]:
    """Return the bands' positions on an axis, and its title.

    They are wavelengths if all bands have one in the same unit, and else band numbers.
    """
    matches = [_WAVELENGTH.fullmatch(band["wavelength"] or "") for band in bands]
    wavelengths = [match for match in matches if match]
    if len(wavelengths) < len(bands) or len({match[2] for match in wavelengths}) > 1:
        return np.array([band["number"] for band in bands], float), tr("Band")
    unit = wavelengths[0][2]
    unit = {"nanometers": "nm", "micrometers": "\N{MICRO SIGN}m"}.get(unit.lower(), unit)
    title = tr("Wavelength ({unit})", unit=unit) if unit else tr("Wavelength")
    return np.array([match[1] for match in wavelengths], float), title


def block_spectra(axes: Axes, spectra: Record) -> None:
    """Draw the mean spectrum of a block and of its training samples, each shaded by one SD.

    `spectra` has the `bands`, and the `count`, `mean` and `sd` of `training` and `block`.
    """
    positions, title = band_axis(spectra["bands"])
    steps = np.diff(positions)
    numbers = [band["number"] for band in spectra["bands"]]
    is_gap = (np.diff(numbers) > 1) | (steps < 0)
    if len(steps) > 20:  # A spectrometer's gaps are not to be bridged.
        is_gap |= steps > 5 * np.median(np.abs(steps))

    def with_gaps(values: Array) -> Array:
        """Return the values with NaN at each gap, which breaks the line there."""
        return np.insert(np.array(values, float), np.flatnonzero(is_gap) + 1, np.nan)

    for part, colour, label in (
        ("training", palette.BLUE, tr("training ({count:,})")),
        ("block", palette.ORANGE, tr("this block ({count:,})")),
    ):
        moments = spectra[part]
        if moments["count"]:
            x = with_gaps(positions)
            mean = with_gaps(moments["mean"])
            sd = with_gaps(moments["sd"])
            axes.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.2, lw=0)
            style = "o-" if len(positions) <= 20 else "-"
            axes.plot(x, mean, style, ms=3, c=colour, label=label.format(count=moments["count"]))
    _label_bands(axes, positions, title, tr("Value"))
    legend_below(axes, 2)


def moved_bands(axes: Axes, record: Record) -> None:
    """Draw each band's shift from the labelled image to the target, in standard deviations."""
    positions, title = band_axis(record["samples"]["bands"])
    moved = np.array(record["unlabelled"]["shift"]["cause"]["moved"], float)
    axes.axhline(0, c=palette.GREY, lw=0.8)
    axes.vlines(positions, 0, moved, color=palette.BLUE, lw=np.clip(120 / len(moved), 0.6, 8))
    reach = max(np.nanmax(np.abs(moved)) * 1.1, 1)
    axes.set_ylim(-reach, reach)
    _label_bands(axes, positions, title, tr("Shift, in standard deviations"))


def _label_bands(axes: Axes, positions: Array, title: str, values: str) -> None:
    whole = bool((positions == positions.round()).all())
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole))
    label_axes(axes, literal(title), values)
