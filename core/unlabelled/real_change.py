"""Whether a second date's shift may be a change in the very thing that is mapped.

If biomass falls everywhere, every band moves, just as with another sensor. Undoing that would undo
the news. But biomass can only move the spectra along the curve that the labels show, so a shift
in any other direction is evidence of the sensor, the sun or the air.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import eigh

from ..arrays import Array
from ..language import tr
from ..phrases import figure
from ..samples.labels.values import Labels
from .radiometry import spread_of
from .second_date import SecondDate

#: The label may have caused a shift if at most this share of its size lies off the label's curve.
MOST_UNEXPLAINED = 0.3
#: A smaller change than this, in standard deviations of the labels, is not worth a question.
LEAST_CHANGE = 0.1
#: The changes of the label that are tried, in its standard deviations.
CHANGES = np.linspace(-3, 3, 241)
#: This share of the mean scatter is added in every direction, so that quiet ones do not decide.
SCATTER_FLOOR = 0.1
#: The ground is judged in so many parts, from its lowest labels to its highest.
PARTS = 3


def change_in_label(date: SecondDate, spectra: Array, labels: Labels) -> float | None:
    """Return the mean change of the label that would explain a second date's shift.

    Return None if no change of the label could, or if it is too small to matter. Classes cannot
    change everywhere and leave the same ground. `spectra` are those of the labelled pixels.
    """
    if labels.classes is not None or np.ptp(labels.values) == 0:
        return None
    scale = spread_of(spectra)
    label = (labels.values - labels.values.mean()) / labels.values.std()
    # Each band as a parabola of the label. Its rows are the square, the slope and the intercept.
    curve = np.linalg.lstsq(np.vander(label, 3), spectra / scale, rcond=None)[0]
    whitening = _whitening(spectra / scale - np.vander(label, 3) @ curve)
    curve = curve @ whitening
    before = date.first / scale @ whitening
    after = date.second / scale @ whitening

    slope = curve[1]
    # The label that each place had, as far as its first spectrum tells.
    level = (before - curve[2]) @ slope / (slope @ slope or 1)
    squared_shift = 0.0
    unexplained = 0.0
    changes = []
    for part in np.array_split(np.argsort(level), PARTS):
        shift = (after[part] - before[part]).mean(axis=0)
        start = np.clip(level[part].mean(), label.min(), label.max())
        caused = (np.vander(start + CHANGES, 3) - np.vander([start], 3)) @ curve
        misfits = ((shift - caused) ** 2).sum(axis=1)
        squared_shift += shift @ shift
        unexplained += misfits.min()
        changes.append(CHANGES[misfits.argmin()])

    matters = np.sqrt(np.mean(np.square(changes))) >= LEAST_CHANGE
    if not matters or unexplained > MOST_UNEXPLAINED**2 * squared_shift:
        return None
    return float(np.mean(changes) * labels.values.std())


def real_or_sensor(change: float) -> str:
    """Return the open question in words, for the result of `change_in_label`."""
    return tr(
        "Its bands have moved as they would if the mapped value had changed by about {change} "
        "everywhere. That may be real, or come from the sensor or the season.",
        change=figure(float(f"{change:.2g}")),
    )


def _whitening(residuals: Array) -> Array:
    """Return axes in which the scatter around the label's curve is about equal."""
    scatter = residuals.T @ residuals / len(residuals)
    sizes, axes = eigh(scatter)
    return axes / np.sqrt(sizes.clip(0) + SCATTER_FLOOR * sizes.mean() + 1e-9)
