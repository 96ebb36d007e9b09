"""Exact sums over all pairs of points, chunk against chunk, in bounded memory."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..arrays import TIE, Array, product
from ..geo.sites import Sites
from ..progress import Progress
from .lags import AZIMUTHS, LagSums, add_up, bin_of, direction_of

CHUNK = 256
#: Neighbours that are kept or left out together when points are thinned.
CLUSTER = 32


def point_lag_sums(
    sites: Sites, values: Array, edges: Array, progress: Progress, *, directions: bool = False
) -> LagSums:
    """Sum over every pair of sites at most `edges[-1]` apart. `values` has a row per site.

    Without `directions`, all pairs are filed under the first one.
    """
    centred = values - values[0]  # Makes constant values exactly zero.
    centred = centred - centred.mean(axis=0)
    squares = (centred**2).sum(axis=1)
    chunks = _neighbourhoods(sites.space, CHUNK)
    low = np.array([sites.space[chunk].min(axis=0) for chunk in chunks])
    high = np.array([sites.space[chunk].max(axis=0) for chunk in chunks])
    reach = sites.ground.chord(edges[-1]) * (1 + TIE)
    lags = len(edges) - 1
    sums = np.zeros((4, len(AZIMUTHS), lags))
    for index, first in enumerate(chunks):
        progress.update(index / len(chunks))
        gaps = np.maximum(low[index:] - high[index], low[index] - high[index:]).clip(min=0)
        for other in np.flatnonzero(np.linalg.norm(gaps, axis=1) <= reach) + index:
            second = chunks[other]
            distances = sites.ground.arc(cdist(sites.space[first], sites.space[second]))
            products = product(centred[first], centred[second].T)
            differences = np.add.outer(squares[first], squares[second]) - 2 * products
            direction: Array | int = 0
            if directions:
                east, north = (np.subtract.outer(at[first], at[second]) for at in sites.uv.T)
                direction = direction_of(east, north)
            terms = [None, distances, differences.clip(min=0), products]
            part = add_up(direction, bin_of(distances, edges), lags, terms)
            sums += part / 2 if other == index else part
    pairs, distances, differences, products = sums
    return LagSums(
        edges, pairs, distances, differences, products, squares.mean(), sites.ground.unit
    )


def thin_in_clusters(sites: Sites, most: int, size: int = CLUSTER) -> Array:
    """Indices of about `most` sites. Whole clusters are drawn, so short lags keep their pairs."""
    if len(sites) <= most:
        return np.arange(len(sites))
    clusters = _neighbourhoods(sites.space, size)
    order = np.random.default_rng(0).permutation(len(clusters))
    return np.sort(np.concatenate([clusters[index] for index in order])[:most])


def _neighbourhoods(space: Array, size: int) -> list[Array]:
    """Indices in compact groups of at most `size`: the leaves of a k-d tree."""
    leaves, nodes = [], [cKDTree(space, leafsize=size).tree]
    while nodes:
        node = nodes.pop()
        if node.split_dim >= 0:
            nodes += [node.greater, node.lesser]
        else:  # Only points at the very same place overfill a leaf.
            leaves += np.array_split(node.indices, -(-len(node.indices) // size))
    return leaves
