"""Folds whose test-to-training distances match the map's own: kNNDM (Linnenbrink et al. 2024).

The map's distances are those from its pixels to the nearest sample. The samples are clustered at
many cluster counts, and the clusters dealt to folds along an axis. The best match, by Wasserstein
distance, is kept.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import cKDTree
from scipy.stats import wasserstein_distance

from ..arrays import Array, group_means, renumber
from ..autocorrelation.point_lags import MOST_THREADS
from ..errors import InputError
from ..geo.sites import Sites
from ..progress import Progress
from ..samples.samples import Samples
from . import tiles
from .config import SplitConfig, Stream
from .distances import clustering_of
from .split import Split

#: How many different numbers of clusters are tried.
CLUSTER_COUNTS = 60
#: Ward's method needs all distances, so it runs on at most this many pooled points.
WARD_POINTS = 3000
#: Test samples from which a candidate's distances are measured.
PROBES = 4000
#: Later repeats deal only the cluster counts that matched best.
SHORTLIST = 6
#: A label polygon stays whole unless it is this many mean map distances across.
POLYGON_SPAN = 4
#: No fold may hold more than this share of the samples, or this many times an even share if more.
_LARGEST_FOLD_SHARE = 0.5
_LARGEST_FOLD_RATIO = 1.2


def matched_splits(
    samples: Samples,
    config: SplitConfig,
    from_map: Array,
    cache: dict[Any, Any],
    progress: Progress,
) -> Callable[[int], Split | None]:
    """Return a function from the number of a random draw to its split, or to None if it fails.

    `from_map` has the distances to match. The first draw deals along the samples' principal axis,
    and later ones along random axes. `cache` keeps the clusterings for calls on the same sites.
    """
    sites = samples.sites
    folds = config.folds
    if not clustering_of(samples.all_sites, from_map).clustered:
        progress.note("The samples are not clustered, so the distance-matched folds are random.")
        place = renumber(sites.place)
        place_fold = np.arange(place.max() + 1) % folds + 1
        return lambda draw: Split(
            place, config.generator(Stream.SPLIT, draw).permutation(place_fold)
        )

    unit = tiles.units(samples, POLYGON_SPAN * float(from_map.mean()))
    if unit.max() + 1 < folds:
        unit = renumber(sites.place)
    key = (hashlib.sha256(sites.space.tobytes() + unit.tobytes()).digest(), folds, config.seed)
    if key not in cache:
        cache[key] = _Candidates(sites, unit, config, progress)
    candidates = cache[key]
    mismatches = [_mismatch(distances, from_map) for distances in candidates.distances]
    if not np.isfinite(min(mismatches)):
        raise InputError(
            "Over half of the samples lie at one place, so no distance-matched folds exist. Thin "
            "them, or choose another METHOD."
        )
    best = np.argsort(mismatches, kind="stable")[:SHORTLIST]
    shortlist = [candidates.clusterings[index] for index in best]
    progress.note(
        "The samples are clustered. {count:,} clusters match the map's distances best (W = "
        "{distance}).",
        count=len(np.unique(shortlist[0])),
        distance=sites.ground.length(min(mismatches)),
    )

    def draw_split(draw: int) -> Split | None:
        if draw == 0:
            return candidates.split(shortlist[0], candidates.principal)
        axis = config.generator(Stream.SPLIT, draw).normal(size=2)
        draw_mismatches = [
            _mismatch(candidates.measure(clustering, axis), from_map) for clustering in shortlist
        ]
        if not np.isfinite(min(draw_mismatches)):
            return None
        return candidates.split(shortlist[np.argmin(draw_mismatches)], axis)

    return draw_split


class _Candidates:
    """Clusterings of some sites, and the `distances` of their folds along the `principal` axis.

    None of this depends on the map, so a run that matches several maps makes it once.
    """

    def __init__(self, sites: Sites, unit: Array, config: SplitConfig, progress: Progress) -> None:
        generator = config.generator(Stream.SPLIT, 0)
        self.clusterings = _clusterings(group_means(sites.space, unit), config.folds, generator)
        self._sites = sites
        self._unit = unit
        self._folds = config.folds
        self._probes = generator.permutation(len(sites))[:PROBES]
        self._centred = sites.uv - sites.uv.mean(axis=0)
        self.principal = np.linalg.eigh(self._centred.T @ self._centred)[1][:, -1]
        self.principal *= np.sign(self.principal.sum()) or 1  # An eigenvector's sign is arbitrary.
        self.distances = []
        measure = partial(self.measure, axis=self.principal)
        with ThreadPool(min(progress.threads or os.cpu_count() or 1, MOST_THREADS)) as pool:
            for distances in pool.imap(measure, self.clusterings):
                progress.update(0)
                self.distances.append(distances)

    def split(self, clustering: Array, axis: Array) -> Split:
        """Return the folds of some clusters, dealt along an axis."""
        return _deal_along(renumber(clustering[self._unit]), self._centred @ axis, self._folds)

    def measure(self, clustering: Array, axis: Array) -> Array | None:
        """Return those folds' distances from test to training, or None if they are too unequal."""
        split = self.split(clustering, axis)
        sizes = np.bincount(split.fold, minlength=self._folds + 1)[1:]
        largest_share = max(_LARGEST_FOLD_SHARE, _LARGEST_FOLD_RATIO / self._folds)
        if sizes.min() == 0 or sizes.max() > largest_share * len(self._sites):
            return None
        return np.sort(_probe(self._sites, split, self._probes))


def _mismatch(distances: Array | None, from_map: Array) -> float:
    return np.inf if distances is None else wasserstein_distance(distances, from_map)


def _clusterings(points: Array, folds: int, generator: np.random.Generator) -> list[Array]:
    """Return each point's cluster, for each of the log-spaced counts from `folds` to N - 2."""
    seeds = points[generator.permutation(len(points))]

    def around_seeds(count: int) -> Array:
        """Return the nearest of `count` random seeds to each point."""
        return renumber(cKDTree(seeds[:count]).query(points)[1]).astype(np.int32)

    pooled = around_seeds(WARD_POINTS)
    tree = linkage(group_means(points, pooled), "ward")
    counts = np.unique(np.geomspace(folds, max(len(points) - 2, folds), CLUSTER_COUNTS).round())
    return [
        fcluster(tree, count, "maxclust")[pooled] if count <= WARD_POINTS else around_seeds(count)
        for count in counts.astype(np.int64).tolist()
    ]


def _deal_along(block: Array, position: Array, folds: int) -> Split:
    """Return the split that deals blocks to folds in turn, by their samples' mean `position`.

    A block of a fold's size or more is a fold of its own.
    """
    sizes = np.bincount(block)
    order = np.argsort(np.bincount(block, position) / sizes, kind="stable")
    is_large = sizes[order] >= len(block) / folds
    large_count = int(np.count_nonzero(is_large))
    block_fold = np.empty(len(sizes), int)
    block_fold[order[is_large]] = np.arange(large_count) + 1
    turn = np.arange(len(sizes) - large_count) % max(folds - large_count, 1)
    block_fold[order[~is_large]] = large_count + turn + 1
    return Split(block, block_fold)


def _probe(sites: Sites, split: Split, probes: Array) -> Array:
    """Return the distance from each of the samples `probes` to the nearest in another fold."""
    nearest = np.full(len(probes), np.inf)
    for fold in split.numbers:
        tree = cKDTree(sites.space[split.fold == fold], balanced_tree=False)
        others = split.fold[probes] != fold
        nearest[others] = np.minimum(nearest[others], tree.query(sites.space[probes[others]])[0])
    return sites.ground.arc(nearest)
