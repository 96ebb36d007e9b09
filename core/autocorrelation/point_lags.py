"""Exact sums over all pairs of points by distance, and the thinning of too many points.

Semivariograms and correlograms come from these sums. Pairs are taken chunk against chunk, in
bounded memory. Samples at the very same point, a "place", are summed first. Pixels that lie close
together go through the FFT instead, which gives the same sums sooner.
"""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..arrays import TIE, Array, product
from ..geo.grid import Window
from ..geo.sites import Sites
from ..progress import Progress
from .lags import AZIMUTHS, LagSums, across_sectors, add_up, bin_of, direction_between
from .raster_lags import pixel_lag_sums

#: The most places in a chunk.
CHUNK = 320
#: More threads than these only wait for each other.
MOST_THREADS = 4
#: Neighbours that are kept or left out together when points are thinned.
CLUSTER = 32
#: The most values in the planes of an FFT: the pixels of the samples' window, times their columns.
MOST_CELLS = 8_000_000
#: An FFT has the work of so many further columns, whatever their number.
OVERHEAD_COLUMNS = 10
#: Each of its values takes about as long as this many pairs of points.
PAIRS_PER_CELL = 3


def point_lag_sums(
    sites: Sites, values: Array, edges: Array, progress: Progress, *, directions: bool = False
) -> LagSums:
    """Return the sums over all pairs of sites at most `edges[-1]` apart.

    `values` has a row per site. Without `directions`, all pairs are filed under the first one.
    """
    centred = values - values[0]  # Makes constant values exactly zero.
    centred = centred - centred.mean(axis=0)
    if not directions and _suits_fft(sites, centred):
        sums = np.zeros((4, len(AZIMUTHS), len(edges) - 1))
        sums[:, 0] = pixel_lag_sums(sites, centred, edges)
    else:
        sums = _sums_by_chunks(sites, centred, edges, directions, progress)
    pairs, distances, differences, products = sums
    variance = (centred**2).sum(axis=1).mean()
    return LagSums(edges, pairs, distances, differences, products, variance, sites.ground.unit)


def _suits_fft(sites: Sites, centred: Array) -> bool:
    """Return whether the sites are distinct pixels' centres, so dense that an FFT is quicker."""
    grid = sites.grid
    pixels = sites.pixels
    if grid is None or pixels is None or not grid.ground.flat or grid.ground != sites.ground:
        return False
    count, columns = centred.shape
    cells = math.prod(Window.around(pixels).shape) * (columns + OVERHEAD_COLUMNS)
    if columns == 0 or cells > min(MOST_CELLS, count**2 / 2 / PAIRS_PER_CELL):
        return False
    return sites.place.max() + 1 == count and np.array_equal(grid.centres(pixels), sites.xy)


def _sums_by_chunks(
    sites: Sites, centred: Array, edges: Array, directions: bool, progress: Progress
) -> Array:
    """Return the (4, directions, bins) sums: counts, distances, squared differences, products."""
    chunks = _chunks(sites, centred, directions)
    lags = len(edges) - 1
    low = np.array([chunk.space.min(axis=0) for chunk in chunks])
    high = np.array([chunk.space.max(axis=0) for chunk in chunks])
    reach = sites.ground.chord(edges[-1]) * (1 + TIE)

    def from_chunk(index: int) -> Array:
        """Return the sums of one chunk's pairs with itself and with the later chunks."""
        # From this chunk's bounding box to theirs.
        gaps = np.maximum(low[index:] - high[index], low[index] - high[index:]).clip(min=0)
        first = chunks[index]
        sums = np.zeros((4, len(AZIMUTHS), lags))
        for other in np.flatnonzero(np.linalg.norm(gaps, axis=1) <= reach) + index:
            distances = sites.ground.arc(cdist(first.space, chunks[other].space))
            direction, terms = first.paired(chunks[other], distances)
            part = add_up(direction, bin_of(distances, edges), lags, terms)
            # Within one chunk, each pair comes twice.
            sums += part / 2 if other == index else part
        return sums

    total = np.zeros((4, len(AZIMUTHS), lags))
    threads = min(progress.threads or os.cpu_count() or 1, MOST_THREADS, len(chunks))
    with ThreadPool(threads) as pool:
        for index, sums in enumerate(pool.imap(from_chunk, range(len(chunks)))):
            progress.update(index / len(chunks))
            total += sums
    pairs, distances, squares, products = total
    differences = (squares - 2 * products).clip(min=0)
    return np.array([pairs, distances, differences, products])


@dataclass(frozen=True)
class _Chunk:
    """Places near each other, with the `count` of their rows, and the sums over those rows."""

    #: The places as `Sites.space` and, if directions are wanted, as `across_sectors` gives them.
    space: Array
    across: Array | None
    count: Array
    values: Array
    squares: Array

    def paired(self, other: _Chunk, distances: Array) -> tuple[Array | int, list[Array | None]]:
        """Return each pair's direction; and its count, distance, sum of squares and product."""
        direction: Array | int = 0
        if self.across is not None and other.across is not None:
            direction = direction_between(self.across[:, :, None], other.across)
        if self.values.shape[1] == 1:  # Unlike BLAS, this lets other threads run.
            products = self.values * other.values[:, 0]
        else:
            products = product(other.values, self.values.T).T
        if max(self.count.max(), other.count.max()) == 1:
            return direction, [None, distances, np.add.outer(self.squares, other.squares), products]
        pairs = np.outer(self.count, other.count)
        squares = np.outer(self.squares, other.count) + np.outer(self.count, other.squares)
        return direction, [pairs, pairs * distances, squares, products]


def _chunks(sites: Sites, centred: Array, directions: bool) -> list[_Chunk]:
    _, first, count = np.unique(sites.place, return_index=True, return_counts=True)
    columns = np.column_stack([centred, (centred**2).sum(axis=1)])
    sums = np.column_stack([np.bincount(sites.place, column) for column in columns.T])
    space = sites.space[first]
    across = across_sectors(*(sites.uv[first] - sites.uv[0]).T)
    return [
        _Chunk(
            space[index],
            np.ascontiguousarray(across[:, index]) if directions else None,
            count[index].astype(float),
            sums[index, :-1],
            sums[index, -1],
        )
        for index in _neighbourhoods(space, CHUNK)
    ]


def thin_places(sites: Sites, most: int) -> Array:
    """Return the indices of all sites at `most` places or fewer, drawn in random clusters.

    Sites that share a place cost no more than one.
    """
    first = np.unique(sites.place, return_index=True)[1]
    places = np.argsort(first)  # In the order of their first sites.
    kept = places[thin_in_clusters(sites.take(first[places]), most)]
    return np.flatnonzero(np.isin(sites.place, kept))


def thin_in_clusters(sites: Sites, most: int, size: int = CLUSTER) -> Array:
    """Return the sorted indices of `most` sites, or of all if there are no more.

    Whole clusters of up to `size` neighbours are drawn, so short lags keep their pairs.
    """
    if len(sites) <= most:
        return np.arange(len(sites))
    clusters = _neighbourhoods(sites.space, size)
    order = np.random.default_rng(0).permutation(len(clusters))
    return np.sort(np.concatenate([clusters[index] for index in order])[:most])


def _neighbourhoods(space: Array, size: int) -> list[Array]:
    """Return the points' indices in compact groups of at most `size`: a k-d tree's leaves."""
    leaves = []
    nodes = [cKDTree(space, leafsize=size).tree]
    while nodes:
        node = nodes.pop()
        if node.split_dim >= 0:
            nodes += [node.greater, node.lesser]
        else:  # Only points at the very same place overfill a leaf.
            leaves += np.array_split(node.indices, math.ceil(len(node.indices) / size))
    return leaves
