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

#: The principal components of the spectra that are clustered.
COMPONENTS = 12
#: The spread of the places, against that of the spectra.
PLACE_WEIGHT = 0.5
#: The iterations of k-means.
ROUNDS = 20


class SitePicker:
    """Picks up to `count` new training sites among the candidate `sites`, which it clusters once.

    `index` is each candidate's dissimilarity index. `spectra` has a row for each, and may have no
    columns.
    """

    def __init__(self, sites: Sites, index: Array, spectra: Array, count: int, seed: int) -> None:
        self._sites = sites
        percentile = rankdata(index) / len(index)
        self._need = (percentile * index / (index.max() or 1)) ** 2 + 1e-12
        places = PLACE_WEIGHT * _unit_spread(sites.space)
        varies = spectra.size and np.ptp(spectra, axis=0).any()
        components = principal_components(spectra, COMPONENTS) if varies else spectra[:, :0]
        self._points = np.hstack([_unit_spread(components), places])
        self._centres = _weighted_centres(self._points, self._need, count, seed)

    def pick(self, spacing: float) -> Array:
        """Return the indices of one candidate per cluster, at least `spacing` apart on the ground.

        The weightiest cluster comes first. There are fewer if there is no room.
        """
        space = self._sites.space
        reach = self._sites.ground.chord(spacing) * (1 - TIE)
        free = np.ones(len(space), bool)
        chosen = []
        for centre in self._centres:
            if not free.any():
                break
            cost = np.linalg.norm(self._points - centre, axis=1) / self._need**0.25
            chosen.append(int(np.where(free, cost, np.inf).argmin()))
            free &= np.linalg.norm(space - space[chosen[-1]], axis=1) >= reach
            free[chosen[-1]] = False
        return np.array(chosen)


def _unit_spread(points: Array) -> Array:
    """Return the points centred, and scaled to a total variance of 1."""
    return (points - points.mean(axis=0)) / (np.sqrt(points.var(axis=0).sum()) or 1)


def _weighted_centres(points: Array, weights: Array, count: int, seed: int) -> Array:
    """Return the centres of weighted k-means from a k-means++ start, the weightiest first.

    It needs no scikit-learn.
    """
    generator = np.random.default_rng(seed)
    squared_distances = np.full(len(points), 1e6)
    starts = []
    for _ in range(count):
        chance = weights * squared_distances + 1e-300
        starts.append(generator.choice(len(points), p=chance / chance.sum()))
        squared_distances = np.minimum(
            squared_distances, ((points - points[starts[-1]]) ** 2).sum(axis=1)
        )
    centres = points[starts]
    for _ in range(ROUNDS):
        cluster = vq(points, centres)[0]
        mass = np.bincount(cluster, weights, count)
        sums = np.column_stack([np.bincount(cluster, weights * x, count) for x in points.T])
        centres[mass > 0] = sums[mass > 0] / mass[mass > 0, None]
    return centres[np.argsort(-mass, kind="stable")]
