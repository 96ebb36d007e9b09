"""New training sites: typical examples of what the model knows least.

The most dissimilar pixels are oddities, and teach less than random ones. So the candidates are
clustered by spectrum and place, weighted by their dissimilarity, and each cluster gives one site.
"""

from __future__ import annotations

import numpy as np
from scipy.cluster.vq import vq
from scipy.stats import rankdata

from ..arrays import TIE, Array, principal_components
from ..geo.sites import Sites

COMPONENTS = 12
#: The spread of the places, against that of the spectra.
PLACE_WEIGHT = 0.5
ROUNDS = 20


class SitePicker:
    """Clusters the candidates once. `spectra` may have no columns."""

    def __init__(self, sites: Sites, index: Array, spectra: Array, count: int, seed: int) -> None:
        self._sites = sites
        self._need = (rankdata(index) / len(index) * index / (index.max() or 1)) ** 2 + 1e-12
        places = PLACE_WEIGHT * _unit_spread(sites.space)
        varies = spectra.size and np.ptp(spectra, axis=0).any()
        looks = principal_components(spectra, COMPONENTS) if varies else spectra[:, :0]
        self._points = np.hstack([_unit_spread(looks), places])
        self._centres = _weighted_centres(self._points, self._need, count, seed)

    def pick(self, spacing: float) -> Array:
        """One candidate per cluster, the weightiest first; fewer if there is no room."""
        space, reach = self._sites.space, self._sites.ground.chord(spacing) * (1 - TIE)
        free, chosen = np.ones(len(space), bool), []
        for centre in self._centres:
            if not free.any():
                break
            cost = np.linalg.norm(self._points - centre, axis=1) / self._need**0.25
            chosen.append(int(np.where(free, cost, np.inf).argmin()))
            free &= np.linalg.norm(space - space[chosen[-1]], axis=1) >= reach
            free[chosen[-1]] = False
        return np.array(chosen)


def _unit_spread(points: Array) -> Array:
    return (points - points.mean(axis=0)) / (np.sqrt(points.var(axis=0).sum()) or 1)


def _weighted_centres(points: Array, weights: Array, count: int, seed: int) -> Array:
    """Weighted k-means from a k-means++ start, which needs no scikit-learn."""
    generator = np.random.default_rng(seed)
    gaps, starts = np.full(len(points), 1e6), []
    for _ in range(count):
        chance = weights * gaps + 1e-300
        starts.append(generator.choice(len(points), p=chance / chance.sum()))
        gaps = np.minimum(gaps, ((points - points[starts[-1]]) ** 2).sum(axis=1))
    centres = points[starts]
    for _ in range(ROUNDS):
        cluster = vq(points, centres)[0]
        mass = np.bincount(cluster, weights, count)
        sums = np.column_stack([np.bincount(cluster, weights * x, count) for x in points.T])
        centres[mass > 0] = sums[mass > 0] / mass[mass > 0, None]
    return centres[np.argsort(-mass, kind="stable")]
