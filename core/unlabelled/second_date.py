"""Two images of the same ground: how their bands relate, and which land has changed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.stats import rankdata

from ..arrays import Array, principal_components, product
from ..samples.neighbourhoods import Neighbourhoods
from .witness import CONTEXT_COMPONENTS, Context

#: The ground is the same if so many places have data in both images, and fine detail correlates so.
LEAST_SHARED, SAME_DETAIL = 200, 0.25
#: The share of the places that is trusted to be unchanged while gains and offsets are fitted.
UNCHANGED = 0.7
#: A pixel has changed if it moved unlike its look-alikes, by so many times the usual and at least
#: by the second figure in standard deviations. A season moves a whole class, and is no change.
UNUSUAL, LEAST_CHANGE, LOOK_ALIKES = 3.5, 0.3, 15
_NEAR, _AROUND = slice(5), slice(5, None)


@dataclass(frozen=True)
class Radiometry:
    """The second's band `order[b]` is `gain[b]` times the first's band b, plus `offset[b]`."""

    order: Array
    gain: Array
    offset: Array

    def forward(self, values: Array) -> Array:
        """Window means, which follow the bands, move with them."""
        moved = values.reshape(len(values), -1, len(self.gain)) * self.gain + self.offset
        return moved[..., np.argsort(self.order)].reshape(values.shape).astype(np.float32)

    def back(self, values: Array) -> Array:
        bands = values.reshape(len(values), -1, len(self.gain))[..., self.order]
        return ((bands - self.offset) / self.gain).reshape(values.shape).astype(np.float32)


@dataclass(frozen=True)
class SecondDate:
    """`first` and `second` are the spectra of places that have data in both."""

    radiometry: Radiometry
    first: Array
    second: Array

    @classmethod
    def of(cls, first: Neighbourhoods, second: Neighbourhoods) -> SecondDate | None:
        """None if the pixels share only their coordinates, as made-up georeferencing does."""
        shared = first.has_data & second.has_data
        pair = first.take(shared), second.take(shared)
        if shared.sum() < LEAST_SHARED or _likeness(*pair) < SAME_DETAIL:
            return None
        before, after = (each.mean(_NEAR).astype(float) for each in pair)
        return cls(_fit_radiometry(before, after), before, after)

    def unchanged(self, first: Neighbourhoods, second: Neighbourhoods) -> Array:
        """False also where either has no data."""
        shared = first.has_data & second.has_data
        if shared.any():
            pair = (each.take(shared).mean(_NEAR) for each in (first, second))
            shared[shared] = self._strangeness(*pair) <= self._limit
        return shared

    def earlier(self, first: Neighbourhoods, second: Neighbourhoods) -> Neighbourhoods:
        """The second image's land as the first would show it."""
        back = self.radiometry.back
        restored = Neighbourhoods(back(second.features), back(second.spectra), second.index)
        return first.where(self.unchanged(first, second), restored)

    def later(self, first: Neighbourhoods, second: Neighbourhoods) -> Array:
        """The features of the first image's land as the second would show it."""
        kept = self.unchanged(first, second)[:, None]
        return np.where(kept, second.features, self.radiometry.forward(first.features))

    @property
    def changed(self) -> float:
        return float(np.mean(self._strangeness(self.first, self.second) > self._limit))

    @cached_property
    def _limit(self) -> float:
        usual = np.median(self._strangeness(self.first, self.second))
        return float(max(UNUSUAL * usual, LEAST_CHANGE))

    @cached_property
    def _space(self) -> tuple[Context, cKDTree, Array]:
        """The first components, and in them the shared places and how each has moved."""
        context = Context.of(self.first)
        context = Context(context.centre, context.axes[:, :CONTEXT_COMPONENTS])
        places = product(self.first - context.centre, context.axes)
        moves = product(self.radiometry.back(self.second) - self.first, context.axes)
        tree = cKDTree(places)
        return context, tree, np.median(moves[tree.query(places, LOOK_ALIKES)[1]], axis=1)

    def _strangeness(self, first: Array, second: Array) -> Array:
        context, tree, usual = self._space
        move = product(self.radiometry.back(second) - first, context.axes)
        alike = tree.query(product(first - context.centre, context.axes))[1]
        return np.linalg.norm(move - usual[alike], axis=1) / np.sqrt(first.shape[1])


def _likeness(first: Neighbourhoods, second: Neighbourhoods) -> float:
    """Of fine detail, by ranks. Broad patterns can agree by chance."""
    details = [each.mean(_NEAR) - each.mean(_AROUND) for each in (first, second)]
    if not all(np.ptp(each, axis=0).any() for each in details):
        return 0.0
    ranks = [rankdata(principal_components(each, 3), axis=0) for each in details]
    return float(np.abs(_correlations(*ranks)).max())


def _correlations(first: Array, second: Array) -> Array:
    """Of each column of the first with each of the second. A constant one has none."""
    scaled = [(each - each.mean(axis=0)) / _spread(each) for each in (first, second)]
    return product(scaled[0].T, scaled[1]) / len(first)


def _spread(values: Array) -> Array:
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)


def _fit_radiometry(first: Array, second: Array) -> Radiometry:
    """Means and spreads are matched on the places that fit best. A regression would flatten."""
    kept, bands = np.ones(len(first), bool), np.arange(first.shape[1])
    for _ in range(4):
        before, after = first[kept], second[kept]
        misfit = 1 - _correlations(before, after)
        order = linear_sum_assignment(misfit)[1]
        if misfit[bands, order].sum() > misfit[bands, bands].sum() / 2 - 1e-3:
            order = bands
        gain = _spread(after)[order] / _spread(before)
        fit = Radiometry(order, gain, after.mean(axis=0)[order] - gain * before.mean(axis=0))
        off = np.linalg.norm((fit.back(second) - first) / _spread(first), axis=1)
        kept = off <= np.quantile(off, UNCHANGED)
    return fit
