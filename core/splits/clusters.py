"""Spatial blocks by clustering the samples: k-means, or connected regions by Ward's method.

What is clustered are "units" that must stay together: samples at one point, or in one small label
polygon.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from ..arrays import Array, group_means, principal_components, renumber
from ..dependencies import require_scikit_learn
from ..errors import InputError
from ..geo.mosaic import touching
from ..phrases import counted
from ..progress import Progress
from ..samples.samples import Samples
from . import tiles
from .config import Method, SplitConfig, Stream
from .fold_assignment import assign_folds
from .split import Split

#: The limit on clusters or regions, since the time to find them grows with their number.
MAX_CLUSTERS = 2000
#: k-means is fitted on this many units, and regions are merged from this many pieces each.
FITTED_UNITS = 20_000
PIECES_PER_REGION = 8
SPECTRAL_COMPONENTS = 8


def cluster_splits(
    samples: Samples, config: SplitConfig, size: float, progress: Progress
) -> Callable[[int], Split | None]:
    """Return a function from the number of a random draw to a split into clusters.

    Unless their number is given, there are as many clusters as a grid of `size` has blocks.
    """
    require_scikit_learn()
    unit = tiles.units(samples, size)
    count = _cluster_count(samples, config, size, int(unit.max()) + 1)
    points = group_means(_cluster_space(samples, config.spectral_weight), unit)
    k_means = config.method == Method.K_MEANS
    blocks = counted(count, "k-means cluster") if k_means else counted(count, "connected region")
    progress.note("The blocks are {blocks}.", blocks=blocks)
    links = None
    if config.method == Method.REGIONS:
        # The pairs of units whose Voronoi cells touch.
        unit_at = np.empty(samples.sites.place.max() + 1, int)
        unit_at[samples.sites.place] = unit
        links = unit_at[touching(samples.sites)]

    def draw_split(draw: int) -> Split | None:
        generator = config.generator(Stream.SPLIT, draw)
        if links is None:
            cluster = _k_means(points, np.bincount(unit), count, generator)
        else:
            cluster = _regions(points, links, count, generator)
        block = renumber(cluster[unit])
        if block.max() + 1 < config.least_folds:
            raise InputError("The samples are too alike to cluster. Lower SPECTRAL_WEIGHT.")
        return Split(block, assign_folds(block, samples.labels.strata(), config, generator))

    return draw_split


def _cluster_count(samples: Samples, config: SplitConfig, size: float, units: int) -> int:
    count = config.clusters
    if count is None:
        tiling = tiles.lay_tiles(samples.sites, size, Method.GRID)
        count = len(tiles.assign_tiles(samples, tiling)[1])
        if count < config.least_folds:
            raise tiles.too_few_blocks(samples, size, count, config)
    most = min(MAX_CLUSTERS, units)
    if not config.least_folds <= count <= most:
        raise InputError(
            "There would be {clusters}. For these samples and {folds} folds, set CLUSTERS from "
            "{folds} to {most:,}.",
            clusters=counted(count, "cluster"),
            folds=config.least_folds,
            most=most,
        )
    return count


def _cluster_space(samples: Samples, spectral_weight: float) -> Array:
    """Return the samples' coordinates beside their spectra, each with its share of the variance."""
    parts = [(samples.sites.space - samples.sites.space.mean(axis=0), 1 - spectral_weight)]
    if spectral_weight:
        if not np.ptp(samples.spectra, axis=0).any():
            raise InputError("SPECTRAL_WEIGHT needs labelled spectra. Give them, or set it to 0.")
        parts.append((principal_components(samples.spectra, SPECTRAL_COMPONENTS), spectral_weight))
    return np.hstack([part * np.sqrt(share / part.var(axis=0).sum()) for part, share in parts])


def _k_means(points: Array, weights: Array, count: int, generator: np.random.Generator) -> Array:
    """Return each point's cluster, from a k-means of at most `FITTED_UNITS` of them."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    fitted = generator.permutation(len(points))[:FITTED_UNITS]
    model = KMeans(count, n_init=1, max_iter=50, random_state=int(generator.integers(2**31)))
    with threadpool_limits(1, "openmp"):  # Threads would add up in an order of their own.
        return model.fit(points[fitted], sample_weight=weights[fitted]).predict(points)


def _regions(points: Array, links: Array, count: int, generator: np.random.Generator) -> Array:
    """Return each point's region, for `count` regions that are connected by the `links`.

    Small pieces grow along the links from random seeds, and Ward's method merges those that touch.
    """
    from sklearn.cluster import AgglomerativeClustering

    links = np.unique(np.sort(links[links[:, 0] != links[:, 1]], axis=1), axis=0)
    lengths = np.linalg.norm(points[links[:, 0]] - points[links[:, 1]], axis=1) + 1e-9
    graph = coo_matrix((lengths, links.T), (len(points),) * 2).tocsr()
    pieces = max(count, min(PIECES_PER_REGION * count, len(points) * 2 // 3))
    seeds = generator.permutation(len(points))[:pieces]
    _, _, nearest_seed = dijkstra(
        graph, directed=False, indices=seeds, return_predecessors=True, min_only=True
    )
    piece = renumber(nearest_seed)
    touches = coo_matrix((np.ones(len(links)), piece[links].T), (piece.max() + 1,) * 2)
    merging = AgglomerativeClustering(count, connectivity=touches, linkage="ward")
    return merging.fit_predict(group_means(points, piece))[piece]
