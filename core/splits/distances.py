"""How far samples lie from each other, from their training samples, and from the map's pixels.

A cross-validation suits a map if its tests are as far from training as the map's pixels are from
the samples. Those last distances are called `from_map` here. All are in ground units.
"""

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
#: The level of the test for clustered samples.
SIGNIFICANCE = 0.05
#: The shares at which distributions of distances are recorded.
QUANTILES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Clustering:
    """The test of whether samples are nearer to each other than the map's pixels are to them."""

    #: The mean distance to the nearest sample: from another sample, and from a point of the map.
    between_samples: float
    from_map: float
    p_value: float
    clustered: bool


@dataclass(frozen=True)
class Distances:
    """The `QUANTILES` of distances to the nearest training sample: of the map, and of folds."""

    unit: str
    clustering: Clustering
    map: Array
    random: Array
    spatial: Array
    #: For "random" and "spatial": the Wasserstein distance from the map's distribution.
    mismatch: dict[str, float]


def distance_to_training(sites: Sites, folds: Sequence[Fold]) -> Array:
    """Return each sample's distance to its fold's nearest training sample; NaN if never tested."""
    distances = np.full(len(sites), np.nan)
    for fold in folds:
        distances[fold.test] = sites.distances(fold.test, fold.train)
    return distances


def distance_from(xy: Array, sites: Sites) -> Array:
    """Return the ground distance from each map point to the nearest site."""
    return sites.ground.arc(cKDTree(sites.space).query(sites.ground.space(xy))[0])


def default_map_points(sites: Sites) -> Array:
    """Return `MAP_POINTS` random (x, y) over the sites' grid, or else over their convex hull."""
    generator = np.random.default_rng(0)
    if sites.grid is not None:
        mapped = sites.grid.mapped
        pixels = generator.integers(0, mapped.shape, (MAP_POINTS, 2)) + mapped[:2]
        return sites.grid.centres(pixels)
    # The hull is a fan of triangles. Each point picks one by its area, and then a place in it.
    corners = sites.uv[ConvexHull(sites.uv, qhull_options="QJ").vertices]
    centre = corners.mean(axis=0)
    spokes = corners - centre
    next_spokes = np.roll(spokes, -1, axis=0)
    cross_products = spokes[:, 0] * next_spokes[:, 1] - spokes[:, 1] * next_spokes[:, 0]
    areas = np.abs(cross_products) + 1e-300  # Sites in one line have no area.
    triangle = generator.choice(len(areas), MAP_POINTS, p=areas / areas.sum())
    _, first, second = generator.dirichlet(np.ones(3), MAP_POINTS).T[:, :, None]
    return sites.plane.inverse(centre + first * spokes[triangle] + second * next_spokes[triangle])


def clustering_of(sites: Sites, from_map: Array) -> Clustering:
    """Return whether the sites are clustered, by kNNDM's one-sided Kolmogorov-Smirnov test.

    Samples at the very same point are 0 apart.
    """
    chords, _ = cKDTree(sites.space).query(sites.space, [2])  # The nearest is the site itself.
    between = sites.ground.arc(chords[:, 0])
    # Rounded, so that equal steps on a pixel grid stay ties.
    test = ks_2samp(between.astype(np.float32), from_map.astype(np.float32), "greater", "asymp")
    p_value = float(test.pvalue)
    return Clustering(
        between_samples=float(between.mean()),
        from_map=float(from_map.mean()),
        p_value=p_value,
        clustered=p_value < SIGNIFICANCE,
    )


def compare_distances(
    samples: Samples, from_map: Array, random: Sequence[Fold], spatial: Sequence[Fold]
) -> Distances:
    """Return the test-to-training distances of random and of spatial folds, beside the map's."""
    sites = samples.sites

    def of_tests(folds: Sequence[Fold]) -> Array:
        distances = distance_to_training(sites, folds)
        return distances[~np.isnan(distances)]

    in_random = of_tests(random)
    in_spatial = of_tests(spatial)
    mismatch = {
        "random": float(wasserstein_distance(in_random, from_map)),
        "spatial": float(wasserstein_distance(in_spatial, from_map)),
    }
    return Distances(
        unit=sites.ground.unit,
        clustering=clustering_of(samples.all_sites, from_map),
        map=np.quantile(from_map, QUANTILES),
        random=np.quantile(in_random, QUANTILES),
        spatial=np.quantile(in_spatial, QUANTILES),
        mismatch=mismatch,
    )
