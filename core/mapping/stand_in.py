"""Quick chances of a wrong class, brought to the level of the exact ones and checked by them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, group_means

#: The pixels that give each point of the curve, and the fewest that can check a stand-in.
GROUP_PIXELS = 150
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
        """Return the stand-in that some pixels show, at which both chances are known."""
        from sklearn.isotonic import isotonic_regression

        if len(quick) < FEWEST_PIXELS:
            return cls()
        edges = np.sort(quick)[GROUP_PIXELS:-GROUP_PIXELS:GROUP_PIXELS]
        group = np.unique(np.searchsorted(edges, quick), return_inverse=True)[1]
        quick_means, exact_means = group_means(np.column_stack([quick, exact]), group).T
        rising = isotonic_regression(exact_means, sample_weight=np.bincount(group) * 1.0)
        curve = cls((0.0, *quick_means, 1.0), (0.0, *rising, 1.0))
        return replace(curve, gap=float(np.abs(curve.levelled(quick) - exact).mean()))

    @property
    def will_do(self) -> bool:
        """Whether it is known to be close to the exact chances."""
        return self.gap <= MOST_GAP

    def levelled(self, quick: Array) -> Array:
        """Return the chances that it gives for some quick ones."""
        return np.interp(quick, self.quick, self.exact)
