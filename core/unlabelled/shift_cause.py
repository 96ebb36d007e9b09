"""How a target image differs from the labelled one, in the simplest terms that explain it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..arrays import Array
from ..language import tr
from ..phrases import figure, listed, sentences
from ..samples.samples import Band
from .radiometry import Radiometry
from .second_date import SecondDate

#: A band has moved from this many standard deviations on.
MOVED = 0.2
#: One gain or offset fits within this many standard deviations, or this share of a larger move.
CLOSE = 0.03
#: A smaller share of changed ground than this is not mentioned.
LEAST_CHANGED = 0.01
#: On other ground, a cause is looked for if this further share of the pixels is unfamiliar.
UNFAMILIAR = 0.15
#: It is named if undoing it leaves at most this share of those pixels unfamiliar.
LEFT = 1 / 3
#: On other ground, each band's values are compared at these quantiles.
QUANTILES = [0.02, 0.25, 0.5, 0.75, 0.98]
#: What Sentinel-2 adds to its bands, in digital numbers and in reflectance.
SENTINEL_OFFSETS = (1000, 0.1)
#: Codes of the causes that are faults of the file, not of the land.
FAULTS = ("order", "offset", "gain")


@dataclass(frozen=True)
class Cause:
    """The likely cause of a target image's shift, with its `finding` in words."""

    #: One of the `FAULTS`, "radiometry" (each band has its own gain and offset), "land" or "none".
    code: str
    finding: str
    #: How far each band has moved, in its standard deviations on the labelled image.
    moved: Array
    #: The order, gains and offsets that explain the shift, if any were found.
    radiometry: Radiometry | None
    #: On the same ground, the share of it that has changed.
    changed: float | None = None


def cause_on_same_ground(date: SecondDate, bands: Sequence[Band]) -> Cause:
    """Return the simplest cause of the shift between two dates of the same ground."""
    first = date.first
    fit = date.radiometry
    shifted = fit.forward(first)
    spread = _spread(first)

    def distance(other: Array) -> Array:
        """Return each band's RMS difference from the shifted spectra, in standard deviations."""
        return np.sqrt((((other - shifted) / spread) ** 2).mean(axis=0))

    size = distance(first)
    sign = np.where(shifted.mean(axis=0) < first.mean(axis=0), -1, 1)
    moved = size * sign

    # Try one offset for all bands, then one gain, then both.
    offset = float(np.median((shifted - first).mean(axis=0)))
    gain = float((shifted * first).sum() / ((first**2).sum() or 1))
    slope, intercept = np.polyfit(first.ravel(), shifted.ravel(), 1)
    candidates = [
        ("offset", Radiometry.uniform(len(bands), 1, offset)),
        ("gain", Radiometry.uniform(len(bands), gain, 0)),
        ("gain", Radiometry.uniform(len(bands), slope, intercept)),
    ]
    tolerance = CLOSE * max(size.mean(), 1)
    fitting = [
        (code, candidate)
        for code, candidate in candidates
        if distance(candidate.forward(first)).mean() <= tolerance
    ]

    code = "radiometry"
    if (fit.order != np.arange(len(bands))).any():
        code = "order"
    elif size.max() < MOVED:
        code = "none"
    elif fitting:
        code, fit = fitting[0]
    changed = date.changed
    land = ""
    if changed >= LEAST_CHANGED:
        land = tr("About {share:.0%} of the ground has changed.", share=changed)
    return Cause(code, sentences(_in_words(code, fit, moved, bands), land), moved, fit, changed)


def cause_elsewhere(
    home: Array, target: Array, unfamiliar: Callable[[Radiometry], float], bands: Sequence[Band]
) -> Cause:
    """Return the likely cause of the shift between the spectra of `home` and of other ground.

    Other land has other spectra, so only what one figure or a new order of the bands mends is a
    fault. `unfamiliar` gives the further share of the target that is outside the area of
    applicability, once a radiometry is undone.
    """
    count = len(bands)
    spread = _spread(home)
    home_quantiles = np.quantile(home, QUANTILES, axis=0)
    target_quantiles = np.quantile(target, QUANTILES, axis=0)
    home_dark, _, home_median, _, _ = home_quantiles
    target_dark, _, target_median, _, _ = target_quantiles
    moved = (target_median - home_median) / spread
    unchanged = Radiometry.uniform(count, 1, 0)
    share = unfamiliar(unchanged)
    if share < UNFAMILIAR:
        return Cause("none", _in_words("none", unchanged, moved, bands), moved, None)

    band_distances = cdist(home_quantiles.T, target_quantiles.T) / spread[:, None]
    matched_order = linear_sum_assignment(band_distances)[1]
    gain = np.abs(target_median).sum() / (np.abs(home_median).sum() or 1)
    candidates = [
        ("offset", Radiometry.uniform(count, 1, float(np.median(target_dark - home_dark)))),
        ("offset", Radiometry.uniform(count, 1, float(np.median(target_median - home_median)))),
        ("gain", Radiometry.uniform(count, gain or 1, 0)),
        ("order", Radiometry(matched_order, unchanged.gain, unchanged.offset)),
        ("order", Radiometry(unchanged.order[::-1], unchanged.gain, unchanged.offset)),
    ]
    still_unfamiliar = [unfamiliar(candidate) for _, candidate in candidates]
    code, fit = candidates[int(np.argmin(still_unfamiliar))]
    if min(still_unfamiliar) > LEFT * share:
        return Cause("land", _in_words("land", unchanged, moved, bands), moved, None)
    caveat = tr("Brighter or darker land could look the same.") if code != "order" else ""
    return Cause(code, sentences(_in_words(code, fit, moved, bands), caveat), moved, fit)


def _spread(values: Array) -> Array:
    """Return each band's standard deviation. A constant band's is infinite, so it never moves."""
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)


def _in_words(code: str, fit: Radiometry, moved: Array, bands: Sequence[Band]) -> str:
    if code == "order":
        order = listed(bands[index].number for index in fit.order)
        return tr("Its bands seem to be in another order. Stack them as {order}.", order=order)
    if code == "gain" and fit.offset[0]:
        text = tr("Its values are about {gain:.2f} times the labelled image's, plus {offset}.")
        return text.format(gain=fit.gain[0], offset=figure(float(f"{fit.offset[0]:.2g}")))
    if code == "gain":
        return tr("Its values are about {gain:.2f} times the labelled image's.", gain=fit.gain[0])
    if code == "offset":
        offset = float(fit.offset[0])
        text = tr(
            "All its bands are offset by about {offset}.", offset=figure(float(f"{offset:.3g}"))
        )
        is_like_sentinel = any(0.85 < abs(offset) / usual < 1.15 for usual in SENTINEL_OFFSETS)
        hint = tr("Sentinel-2 has added 1,000 (0.1 in reflectance) since January 2022.")
        return sentences(text, hint if is_like_sentinel else "")
    largest = [index for index in np.argsort(-np.abs(moved)) if abs(moved[index]) >= MOVED]
    names = listed((f"{bands[index].name} {moved[index]:+.1f}" for index in largest), 4)
    text = tr("Bands that moved, in standard deviations: {names}.", names=names) if largest else ""
    kinds = {
        "radiometry": tr("Its bands have other gains and offsets."),
        "land": tr("Part of it is land unlike any sample."),
    }
    return sentences(kinds.get(code, ""), text)
