"""How far samples lie from each other, from their training samples, and from the map's pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, cKDTree
from scipy.stats import ks_2samp, wasserstein_distance

from ..arrays import Array
from ..geo.sites import Sites
from ..samples.samples import Samples
from .split import Fold

#: Points that stand for the area to be mapped.
MAP_POINTS = 4000
SIGNIFICANCE = 0.05
#: The shares at which distributions of distances are recorded.
QUANTILES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Clustering:
    """Whether samples are nearer to each other than the map's pixels are to them."""

    between_samples: float
    from_map: float
    p_value: float
    clustered: bool


@dataclass(frozen=True)
class Distances:
    """The `QUANTILES` of distances to the nearest (training) sample.

    `mismatch` is each protocol's Wasserstein distance from the map's distribution.
    """

    unit: str
    clustering: Clustering
    map: Array
    random: Array
    spatial: Array
    mismatch: dict[str, float]


def distance_to_training(sites: Sites, folds: Sequence[Fold]) -> Array:
    """From each sample to the nearest training sample of its fold; NaN if it is not tested."""
    distances = np.full(len(sites), np.nan)
    for fold in folds:
        distances[fold.test] = sites.distances(fold.test, fold.train)
    return distances


def distance_from(xy: Array, sites: Sites) -> Array:
    """From map points to the nearest site."""
    return sites.ground.arc(cKDTree(sites.space).query(sites.ground.space(xy))[0])


def default_map_points(sites: Sites) -> Array:
    """Map points all over the sites' grid or, if they have none, over their convex hull."""
    generator = np.random.default_rng(0)
    if sites.grid is not None:
        mapped = sites.grid.mapped
        return sites.grid.centres(generator.integers(0, mapped.shape, (MAP_POINTS, 2)) + mapped[:2])
    corners = sites.uv[ConvexHull(sites.uv, qhull_options="QJ").vertices]
    spokes = corners - corners.mean(axis=0)
    following = np.roll(spokes, -1, axis=0)
    areas = np.abs(spokes[:, 0] * following[:, 1] - spokes[:, 1] * following[:, 0]) + 1e-300
    wedge = generator.choice(len(areas), MAP_POINTS, p=areas / areas.sum())
    _, first, second = generator.dirichlet(np.ones(3), MAP_POINTS).T[:, :, None]
    return sites.plane.inverse(
        corners.mean(axis=0) + first * spokes[wedge] + second * following[wedge]
    )


def clustering_of(sites: Sites, from_map: Array) -> Clustering:
    """The one-sided Kolmogorov-Smirnov test of kNNDM. Samples at one place are 0 apart."""
    between = sites.ground.arc(cKDTree(sites.space).query(sites.space, [2])[0][:, 0])
    # Rounded, so that equal steps on a pixel grid stay ties.
    tested = (distances.astype(np.float32) for distances in (between, from_map))
    p_value = float(ks_2samp(*tested, "greater", "asymp").pvalue)
    means = float(between.mean()), float(from_map.mean())
    return Clustering(*means, p_value, p_value < SIGNIFICANCE)


def compare_distances(
    samples: Samples, from_map: Array, random: Sequence[Fold], spatial: Sequence[Fold]
) -> Distances:
    sites = samples.sites
    to_training = [distance_to_training(sites, folds) for folds in (random, spatial)]
    to_training = [distances[~np.isnan(distances)] for distances in to_training]
    mismatch = [float(wasserstein_distance(distances, from_map)) for distances in to_training]
    return Distances(
        sites.ground.unit,
        clustering_of(samples.all_sites, from_map),
        np.quantile(from_map, QUANTILES),
        np.quantile(to_training[0], QUANTILES),
        np.quantile(to_training[1], QUANTILES),
        dict(zip(("random", "spatial"), mismatch)),
    )
