"""The gain and offset of each band between two dates, fitted on the ground that is unchanged."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..arrays import Array, product

#: The share of the stable places that gains and offsets are fitted on: those that fit best.
TRUSTED = 0.7
#: A place has changed if it moved over this many times as far as is usual.
UNUSUAL = 3.5
#: It must also have moved by over so many standard deviations of the bands.
LEAST_CHANGE = 0.3
#: Stable ground may be as little as this share of the scene, as after a large flood.
LEAST_STABLE = 0.1
#: It must have this share of the whole scene's spread. The sea alone would fit any gain.
LEAST_VARIETY = 0.3
#: A fit to a part of the scene replaces the fit to all if its usual misfit is this much smaller.
CLEARLY_BETTER = 0.5
#: How often gains and offsets are fitted: once at the start, then on the places that fit best.
REFITS = 4


@dataclass(frozen=True)
class Radiometry:
    """How the bands of a second date follow from those of the first.

    The second's band `order[b]` is `gain[b]` times the first's band b, plus `offset[b]`.
    """

    order: Array
    gain: Array
    offset: Array

    @classmethod
    def uniform(cls, band_count: int, gain: float = 1.0, offset: float = 0.0) -> Radiometry:
        """Return one gain and one offset for all bands; by default, no change."""
        return cls(np.arange(band_count), np.full(band_count, gain), np.full(band_count, offset))

    def forward(self, values: Array) -> Array:
        """Return rows of the first date as the second would show them, window means included."""
        moved = values.reshape(len(values), -1, len(self.gain)) * self.gain + self.offset
        return moved[..., np.argsort(self.order)].reshape(values.shape).astype(np.float32)

    def back(self, values: Array) -> Array:
        """Return rows of the second date as the first would show them."""
        bands = values.reshape(len(values), -1, len(self.gain))[..., self.order]
        return ((bands - self.offset) / self.gain).reshape(values.shape).astype(np.float32)


def fit_radiometry(first: Array, second: Array) -> Radiometry:
    """Return the radiometry between the spectra of the same places on two dates.

    A fit to all places goes wrong once a third of them has changed. So it competes with fits that
    start from no change at all, and from the scene without one kind of land, such as water.
    """
    overall = _refitted(_matched(first, second), first, second, stable_only=False)
    starts = [Radiometry.uniform(first.shape[1])]
    starts += [_matched(first[kept], second[kept]) for kept in _without_each_cluster(second)]
    rivals = [_refitted(start, first, second, stable_only=True) for start in starts]
    misfits = [usual_move(_misfit(fit, first, second), first) for fit in rivals]
    best = int(np.argmin(misfits))
    if misfits[best] < CLEARLY_BETTER * usual_move(_misfit(overall, first, second), first):
        return rivals[best]
    return overall


def stable_places(moves: Array, spectra: Array) -> Array:
    """Return a mask of the stable ground, from how far each place's spectrum has moved.

    That is all places, unless a varied group has moved far less than the rest, with a gap between.
    Haze and seasons leave no such gap.
    """
    usual = np.quantile(moves, LEAST_STABLE / 2)
    stable = np.zeros(len(moves), bool)
    # Start from the places that moved least, and widen the group until it stops growing.
    while (wider := moves <= change_limit(usual)).sum() > stable.sum():
        stable = wider
        usual = np.median(moves[stable])
    variety = np.median(spectra[stable].std(axis=0) / spread_of(spectra))
    if stable.mean() < LEAST_STABLE or variety < LEAST_VARIETY:
        return np.ones(len(moves), bool)
    return stable


def usual_move(moves: Array, spectra: Array) -> float:
    """Return the median move of the stable ground."""
    return float(np.median(moves[stable_places(moves, spectra)]))


def change_limit(usual: float) -> float:
    """Return the move beyond which a place has changed."""
    return float(max(UNUSUAL * usual, LEAST_CHANGE))


def correlations(first: Array, second: Array) -> Array:
    """Return the correlation of each column of the first with each of the second."""
    scaled = [(values - values.mean(axis=0)) / spread_of(values) for values in (first, second)]
    return product(scaled[0].T, scaled[1]) / len(first)


def spread_of(values: Array) -> Array:
    """Return each column's standard deviation, and 1 for a constant one."""
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)


def _matched(first: Array, second: Array) -> Radiometry:
    """Return the radiometry that matches each band's mean and spread.

    A regression would flatten the gains.
    """
    bands = np.arange(first.shape[1])
    unlikeness = 1 - correlations(first, second)
    order = linear_sum_assignment(unlikeness)[1]
    # Another order of the bands must more than halve their unlikeness.
    if unlikeness[bands, order].sum() > unlikeness[bands, bands].sum() / 2 - 1e-3:
        order = bands
    gain = spread_of(second)[order] / spread_of(first)
    offset = second.mean(axis=0)[order] - gain * first.mean(axis=0)
    return Radiometry(order, gain, offset)


def _refitted(fit: Radiometry, first: Array, second: Array, stable_only: bool) -> Radiometry:
    """Return the radiometry after fitting it again and again to the places that it fits best."""
    for _ in range(REFITS - 1):
        misfit = _misfit(fit, first, second)
        among = misfit[stable_places(misfit, first)] if stable_only else misfit
        trusted = misfit <= np.quantile(among, TRUSTED)
        fit = _matched(first[trusted], second[trusted])
    return fit


def _misfit(fit: Radiometry, first: Array, second: Array) -> Array:
    """Return how far each place is off, in standard deviations of a band."""
    off = (fit.back(second) - first) / spread_of(first)
    return np.sqrt((off**2).mean(axis=1))


def _without_each_cluster(spectra: Array) -> list[Array]:
    """Return masks that each leave out most of the places, around one common spectrum."""
    scaled = spectra / spread_of(spectra)
    masks = []
    remaining = np.ones(len(scaled), bool)
    for _ in range(2):
        distance = np.linalg.norm(scaled - _densest(scaled[remaining]), axis=1)
        masks += [distance > np.quantile(distance, share) for share in (0.55, 0.8)]
        remaining = masks[-2]
        if not remaining.any():
            break
    return [mask for mask in masks if mask.sum() > 2]


def _densest(points: Array) -> Array:
    """Return the middle of the largest cluster, by halving the points towards their median."""
    for _ in range(3):
        distance = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        points = points[distance <= np.median(distance)]
    return np.median(points, axis=0)
