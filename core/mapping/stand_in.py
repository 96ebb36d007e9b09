"""Calibrating a quick estimate of the chance of a wrong class against the exact estimate.

The exact one is slow on a large map. Both are made at a sample of pixels, and an isotonic curve
between them lets the quick one stand in for it everywhere.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, group_means

#: The pixels that give each point of the curve.
GROUP_PIXELS = 150
#: The fewest pixels that can check a stand-in.
FEWEST_PIXELS = 1000
#: A stand-in that is further from the exact chances than this, on average, is not used.
MOST_GAP = 0.05


@dataclass(frozen=True)
class StandIn:
    """A rising curve from the `quick` chances to the mean of the `exact` ones."""

    quick: tuple[float, ...] = (0.0, 1.0)
    exact: tuple[float, ...] = (0.0, 1.0)
    #: The mean absolute difference that it leaves, or NaN if that is not known.
    gap: float = np.nan

    @classmethod
    def of(cls, quick: Array, exact: Array) -> StandIn:
        """Return the curve fitted to both chances at some pixels. Too few give the identity."""
        from sklearn.isotonic import isotonic_regression

        if len(quick) < FEWEST_PIXELS:
            return cls()
        edges = np.sort(quick)[GROUP_PIXELS:-GROUP_PIXELS:GROUP_PIXELS]
        group = np.unique(np.searchsorted(edges, quick), return_inverse=True)[1]
        quick_means, exact_means = group_means(np.column_stack([quick, exact]), group).T
        sizes = np.bincount(group).astype(float)
        rising = isotonic_regression(exact_means, sample_weight=sizes)
        curve = cls((0.0, *quick_means, 1.0), (0.0, *rising, 1.0))
        return replace(curve, gap=float(np.abs(curve.levelled(quick) - exact).mean()))

    @property
    def will_do(self) -> bool:
        """Whether it is known to be close to the exact chances."""
        return self.gap <= MOST_GAP

    def levelled(self, quick: Array) -> Array:
        """Return the calibrated chances for some quick ones."""
        return np.interp(quick, self.quick, self.exact)
