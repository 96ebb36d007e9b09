"""Moran's I and Geary's C with their significance, and the correlogram.

Values may have several columns, such as one indicator per class; products and squared differences
are then summed over the columns. Significance is two-sided, from the exact mean and variance of
each statistic over all rearrangements of the values among the places.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree
from scipy.special import erfc

from ..arrays import TIE, Array, group_means
from ..errors import InputError
from ..geo.sites import Sites
from ..language import tr
from .lags import LagSums

#: The nearest neighbours of a point, where there are no pixels that touch.
NEIGHBOURS = 8
#: The correlogram has faded where it falls to this value, as a model does at its practical range.
FADED = 0.05
#: The normal quantile of a one-sided test at 5 %.
_Z_ONE_SIDED = 1.645
#: The rows of an image that are taken at once, which bounds the memory.
_STRIP_ROWS = 512


@dataclass(frozen=True)
class Autocorrelation:
    """Global Moran's I and Geary's C. Their z and p are None where they cannot be tested."""

    #: The spatial weights, in words.
    weights: str
    #: The number of pixels or places.
    count: int
    moran: float
    moran_expected: float
    moran_z: float | None
    moran_p: float | None
    geary: float
    geary_z: float | None
    geary_p: float | None


@dataclass(frozen=True)
class Correlogram:
    """Moran's I and Geary's C for each distance bin that holds pairs."""

    distance: Array
    moran: Array
    geary: Array
    pairs: Array
    #: The distance at which I falls to `FADED`. None if it never does, or if not `correlated`.
    fades_at: float | None
    #: Whether I in the first bin is above both `FADED` and chance.
    correlated: bool


@dataclass(frozen=True)
class _MatrixSums:
    """The sums of a symmetric matrix with an empty diagonal that `_significance` needs."""

    total: float
    squares: float
    squared_row_sums: float


def raster_autocorrelation(values: Array) -> Autocorrelation:
    """Return I and C of a (rows, columns) array, with binary queen weights. NaN is no data."""
    _check_varies(np.nanmin(values) < np.nanmax(values))
    mean = np.nanmean(values)
    sums = np.zeros(7)
    queen = np.array([[1.0, 1, 1], [1, 0, 1], [1, 1, 1]])
    for top in range(0, len(values), _STRIP_ROWS):
        # A strip has one more row on each side, for the neighbours of its `inner` rows.
        start = max(top - 1, 0)
        strip = values[start : top + _STRIP_ROWS + 1] - mean
        inner = slice(top - start, top - start + _STRIP_ROWS)
        present = ~np.isnan(strip)
        # Each pixel's number of neighbours, and the sum of their values.
        degree, lagged = (
            ndimage.correlate(layer, queen, mode="constant")[inner][present[inner]]
            for layer in (present.astype(float), np.nan_to_num(strip))
        )
        z = strip[inner][present[inner]]
        square = z * z
        sums += (
            len(z),
            square.sum(),
            square @ square,
            degree.sum(),
            degree @ degree,
            z @ lagged,
            degree @ square,
        )
    count, squares, fourths, links, degree_squares, products, weighted_squares = sums
    return _statistics(
        tr("binary queen"),
        int(count),
        _MatrixSums(links, links, degree_squares),
        (squares, fourths, squares**2),
        (products, 2 * (weighted_squares - products)),
    )


def place_means(sites: Sites, values: Array) -> tuple[Sites, Array]:
    """Return one site for each distinct point, and the mean values there.

    So samples at the very same point are not each other's neighbours.
    """
    first = np.unique(sites.place, return_index=True)[1]
    if len(first) == len(sites):
        return sites, values
    return sites.take(first), group_means(values, sites.place)


def site_autocorrelation(sites: Sites, values: Array, *, queen: bool = False) -> Autocorrelation:
    """Return I and C of (sites, columns) values, with binary weights on the nearest neighbours.

    With `queen`, pixels that touch are the neighbours instead, if at least half have one.
    """
    sites, values = place_means(sites, values)
    _check_varies(bool(np.ptp(values, axis=0).any()))
    weights = tr("binary queen")
    links = np.empty((0, 2), int)
    if queen and sites.pixels is not None:
        links = cKDTree(sites.pixels).query_pairs(1, p=np.inf, output_type="ndarray")
    if len(np.unique(links)) < len(sites) / 2:
        neighbours, links = nearest_links(sites.space)
        weights = tr("binary, {wanted} nearest neighbours", wanted=neighbours)
    z = values - values.mean(axis=0)
    square = (z**2).sum(axis=1)
    degree = np.bincount(links.ravel(), minlength=len(z)).astype(float)
    products = 2 * sum(column[links[:, 0]] @ column[links[:, 1]] for column in z.T)
    return _statistics(
        weights,
        len(z),
        _MatrixSums(degree.sum(), degree.sum(), degree @ degree),
        (square.sum(), square @ square, ((z.T @ z) ** 2).sum()),
        (products, 2 * (degree @ square - products)),
    )


def correlogram(sums: LagSums, count: int) -> Correlogram:
    """Return I and C with binary weights for each distance bin, from the sums of `count` values."""
    filled = sums.pairs.sum(axis=0) > 0
    pairs, distances, squares, products = (
        table.sum(axis=0)[filled]
        for table in (sums.pairs, sums.distances, sums.squared_differences, sums.products)
    )
    distance = distances / pairs
    moran = products / pairs / sums.variance
    geary = squares / (2 * pairs) / sums.variance * (count - 1) / count
    correlated = bool(len(pairs) and moran[0] > max(FADED, _Z_ONE_SIDED / np.sqrt(pairs[0])))
    fades_at = None
    if correlated and (moran <= FADED).any():
        # The first bin that has faded, and the one before it.
        crossing = int(np.argmax(moran <= FADED)) - np.arange(2)
        fades_at = float(np.interp(FADED, moran[crossing], distance[crossing]))
    pairs = np.ceil(pairs).astype(np.int64)
    return Correlogram(distance, moran, geary, pairs, fades_at, correlated)


def nearest_links(space: Array) -> tuple[int, Array]:
    """Return k, and the (pairs, 2) points of which one is among the other's k nearest.

    k is `NEIGHBOURS`, or less for few points. Ties all count, so the points' order cannot matter.
    """
    k = int(np.clip(len(space) // 4, 1, NEIGHBOURS))
    tree = cKDTree(space)
    kth_distance = tree.query(space, [k + 1])[0][:, 0]  # The nearest is the point itself.
    near = tree.query_ball_point(space, kth_distance * (1 + TIE))
    counts = [len(neighbours) for neighbours in near]
    first = np.repeat(np.arange(len(space), dtype=np.int64), counts)
    second = np.concatenate(near)
    # One code for a pair in either order, so that each is kept once.
    codes = np.unique(np.minimum(first, second) * len(space) + np.maximum(first, second))
    links = np.column_stack(np.divmod(codes, len(space)))
    return k, links[links[:, 0] != links[:, 1]]


def _statistics(
    weights: str,
    count: int,
    links: _MatrixSums,
    moments: tuple[float, float, float],
    observed: tuple[float, float],
) -> Autocorrelation:
    """Return I and C with their tests, from sums over the centred values z.

    `moments` are the sums of |z|² and |z|⁴, and of all squared products of two values. `observed`
    are the sums over neighbours, in both orders, of the products and of the squared differences.
    """
    if links.total == 0:
        raise InputError("No two pixels with data touch. Give their values as points instead.")
    squares, fourths, squared_products = moments
    neighbour_products, neighbour_differences = observed
    # The matrices of the products, and of the squared differences, of every two values.
    products = _MatrixSums(-squares, squared_products - fourths, fourths)
    differences = _MatrixSums(
        2 * count * squares,
        2 * count * fourths + 2 * squares**2 + 4 * squared_products,
        count**2 * fourths + 3 * count * squares**2,
    )
    moran_z, moran_p = _significance(neighbour_products, links, products, count)
    geary_z, geary_p = _significance(neighbour_differences, links, differences, count)
    return Autocorrelation(
        weights=weights,
        count=count,
        moran=float(count * neighbour_products / (links.total * squares)),
        moran_expected=-1 / (count - 1),
        moran_z=moran_z,
        moran_p=moran_p,
        geary=float((count - 1) * neighbour_differences / (2 * links.total * squares)),
        geary_z=geary_z,
        geary_p=geary_p,
    )


def _significance(
    observed: float, first: _MatrixSums, second: _MatrixSums, count: int
) -> tuple[float | None, float | None]:
    """Return z and p for the sum of two matrices' products, with one randomly reordered."""
    if count < 4:
        return None, None
    # Ways to choose two ordered pairs that are the same, share one place, or share none.
    ways_same, ways_sharing, ways_apart = np.cumprod(count - np.arange(4.0))[1:]
    sharing = [matrix.squared_row_sums - matrix.squares for matrix in (first, second)]
    apart = [m.total**2 - 4 * m.squared_row_sums + 2 * m.squares for m in (first, second)]
    mean = first.total * second.total / ways_same
    variance = (
        2 * first.squares * second.squares / ways_same
        + 4 * sharing[0] * sharing[1] / ways_sharing
        + apart[0] * apart[1] / ways_apart
        - mean**2
    )
    if variance <= 1e-14 * mean**2:
        return None, None
    z = float((observed - mean) / np.sqrt(variance))
    return z, float(erfc(abs(z) / np.sqrt(2)))


def _check_varies(varies: bool) -> None:
    if not varies:
        raise InputError(
            "The values have no variance, so Moran's I and Geary's C are undefined. Choose a band "
            "or field with more than one value."
        )
