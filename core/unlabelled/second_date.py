"""Two images of the same ground: whether they are that, and which of its land has changed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree
from scipy.stats import rankdata

from ..arrays import Array, principal_components, product
from ..samples.rasters.neighbourhoods import Neighbourhoods
from .radiometry import Radiometry, change_limit, correlations, fit_radiometry, usual_move
from .witness import CONTEXT_COMPONENTS, Context

#: To be judged the same ground, at least so many places must have data in both images.
LEAST_SHARED = 200
#: Their fine detail must correlate at least this well.
SAME_DETAIL = 0.25
#: A season moves a whole class, and is no change. So a pixel is held against so many like it.
LOOK_ALIKES = 15
#: A spectrum is familiar if it is as near to one of the first date as this share of those are.
FAMILIAR = 0.99
#: Among a neighbourhood's offsets: the pixel itself, and the four that are next to it.
NEAR = slice(5)
#: The neighbours further out.
AROUND = slice(5, None)


@dataclass(frozen=True)
class SecondDate:
    """Two dates of one ground. `first` and `second` are the spectra of places with data in both."""

    radiometry: Radiometry
    first: Array
    second: Array

    @classmethod
    def of(cls, first: Neighbourhoods, second: Neighbourhoods) -> SecondDate | None:
        """Return the two dates, from the same places in two images. None if the ground differs.

        Coordinates alone do not tell, since georeferencing may be made up.
        """
        shared = first.has_data & second.has_data
        if shared.sum() < LEAST_SHARED:
            return None
        first = first.take(shared)
        second = second.take(shared)
        if _likeness(first, second) < SAME_DETAIL:
            return None
        before = first.mean(NEAR).astype(float)
        after = second.mean(NEAR).astype(float)
        return cls(fit_radiometry(before, after), before, after)

    def unchanged(self, first: Neighbourhoods, second: Neighbourhoods) -> Array:
        """Return which pixels have data on both dates, and show the same land."""
        shared = first.has_data & second.has_data
        if shared.any():
            before = first.take(shared).mean(NEAR)
            after = second.take(shared).mean(NEAR)
            shared[shared] = ~self._change.has_changed(before, self.radiometry.back(after))
        return shared

    def earlier(self, first: Neighbourhoods, second: Neighbourhoods) -> Neighbourhoods:
        """Return the second image's land as the first would show it."""
        back = self.radiometry.back
        restored = Neighbourhoods(back(second.features), back(second.spectra), second.index)
        return first.where(self.unchanged(first, second), restored)

    def later(self, first: Neighbourhoods, second: Neighbourhoods) -> Array:
        """Return the features of the first image's land as the second would show it."""
        kept = self.unchanged(first, second)[:, None]
        return np.where(kept, second.features, self.radiometry.forward(first.features))

    @property
    def changed(self) -> float:
        """The share of the ground that has changed."""
        restored = self.radiometry.back(self.second)
        return float(np.mean(self._change.has_changed(self.first, restored)))

    @cached_property
    def _change(self) -> _ChangeDetector:
        return _ChangeDetector(self.first, self.radiometry.back(self.second))


class _ChangeDetector:
    """Tells changed land from a season, by spectra whose gains and offsets have been undone.

    Land that jumped to spectra which the first date knows has become another class, even if all
    of its kind did. Any other land has changed if it moved unlike its look-alikes.
    """

    def __init__(self, first: Array, second: Array) -> None:
        context = Context.of(first)
        self._centre = context.centre
        self._axes = context.axes[:, :CONTEXT_COMPONENTS] / np.sqrt(first.shape[1])
        before = self._place(first)
        after = self._place(second)

        first_date = cKDTree(before)
        to_nearest_other = first_date.query(before, 2)[0][:, 1]
        familiar_within = np.quantile(to_nearest_other, FAMILIAR)
        steps = np.linalg.norm(after - before, axis=1)
        jumped = steps > change_limit(usual_move(steps, first))
        familiar = first_date.query(after)[0] <= familiar_within
        look_alikes = first_date.query(before, LOOK_ALIKES)[1]
        # A place has become another class if most of its look-alikes' jumps end on known spectra.
        jumps = jumped[look_alikes].sum(axis=1)
        familiar_jumps = (jumped & familiar)[look_alikes].sum(axis=1)
        converted = jumped & (familiar_jumps > jumps / 2)

        self._look_alikes = cKDTree(before[~converted])
        nearest = self._look_alikes.query(before[~converted], LOOK_ALIKES)[1]
        self._seasonal = np.median((after - before)[~converted][nearest], axis=1)
        self._limit = change_limit(usual_move(self._oddness(first, second), first))

    def has_changed(self, first: Array, second: Array) -> Array:
        """Return whether each place's land has changed, from its spectra on the two dates."""
        return self._oddness(first, second) > self._limit

    def _place(self, spectra: Array) -> Array:
        """Return the first principal components of some spectra."""
        return product(spectra - self._centre, self._axes)

    def _oddness(self, first: Array, second: Array) -> Array:
        """Return how far each place has moved, beyond the seasonal move of its look-alikes."""
        before = self._place(first)
        seasonal = self._seasonal[self._look_alikes.query(before)[1]]
        return np.linalg.norm(self._place(second) - before - seasonal, axis=1)


def _likeness(first: Neighbourhoods, second: Neighbourhoods) -> float:
    """Return how well fine detail correlates, by ranks. Broad patterns can agree by chance."""
    details = [pixels.mean(NEAR) - pixels.mean(AROUND) for pixels in (first, second)]
    if not all(np.ptp(detail, axis=0).any() for detail in details):
        return 0.0
    ranks = [rankdata(principal_components(detail, 3), axis=0) for detail in details]
    return float(np.abs(correlations(*ranks)).max())
