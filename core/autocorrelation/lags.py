"""Sums over pairs of values by distance (lag) and direction, and the binning of those pairs.

Semivariograms and correlograms are both computed from these sums.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import TIE, Array
from ..errors import InputError

#: Degrees clockwise from the map's north. Each takes the pairs within 22.5 degrees of it.
AZIMUTHS = (0, 45, 90, 135)
#: The limit on a semivariogram's bins.
MAX_LAGS = 1000

#: Comparing all distances with this many edges is still quicker than a search for each.
_MOST_COUNTED_EDGES = 24


@dataclass(frozen=True)
class LagSums:
    """Sums over pairs of centred values, as (directions, distance bins), with each pair once.

    Where there are several columns of values, terms are summed over the columns.
    """

    #: The bins' edges, in `unit`. There is one more than there are bins.
    edges: Array
    #: The number of pairs.
    pairs: Array
    distances: Array
    squared_differences: Array
    products: Array
    #: The mean square of the values.
    variance: float
    unit: str


def equal_edges(max_lag: float, lags: int) -> Array:
    """Return the edges of `lags` equal bins from 0 to `max_lag`. Each includes its upper edge."""
    if not (max_lag > 0 and 1 <= lags <= MAX_LAGS):
        raise InputError("MAX_LAG must be above 0, and LAGS from 1 to {limit:,}.", limit=MAX_LAGS)
    return np.linspace(0, max_lag, lags + 1)


def bin_of(distances: Array, edges: Array) -> Array:
    """Return the bin of each distance: -1 for zero, and one past the last for those beyond it."""
    edges = edges * (1 + TIE)
    shortest = distances.min()
    first, last = np.searchsorted(edges, (shortest, distances.max()))
    if last - first > _MOST_COUNTED_EDGES or np.isnan(shortest):
        return np.searchsorted(edges, distances) - 1
    bins = np.full(distances.shape, first - 1, np.int16)
    for edge in edges[first:last]:
        bins += distances > edge
    return bins


def across_sectors(east: Array, north: Array) -> Array:
    """Return how far each point lies to the right of the four lines that part the directions.

    The lines pass through the origin, halfway between the `AZIMUTHS`. They are the first axis.
    """
    angles = np.radians(np.add(AZIMUTHS, 22.5))
    return np.multiply.outer(np.cos(angles), east) - np.multiply.outer(np.sin(angles), north)


def direction_between(first: Array, second: Array) -> Array:
    """Return the direction between points, as an index into `AZIMUTHS`.

    The points are given by `across_sectors`. This runs for every pair, so it computes no angles.
    """
    sides = [(one > other).view(np.int8) for one, other in zip(first, second)]
    # A pair has direction k where it is on different sides of the lines k - 1 and k, and else 0.
    return (sides[0] ^ sides[1]) + 2 * (sides[1] ^ sides[2]) + 3 * (sides[2] ^ sides[3])


def add_up(direction: Array | int, bins: Array, lags: int, terms: list[Array | None]) -> Array:
    """Return each term's sums by direction and bin, as (terms, directions, lags).

    A term that is None counts the pairs. Pairs outside the `lags` bins are left out.
    """
    # Two spare bins take the pairs at distance zero, and those beyond the last edge.
    cells = (np.multiply(direction, lags + 2, dtype=np.int16) + bins + 1).astype(np.intp).ravel()
    size = len(AZIMUTHS) * (lags + 2)
    sums = [np.bincount(cells, None if term is None else term.ravel(), size) for term in terms]
    return np.reshape(sums, (len(terms), len(AZIMUTHS), lags + 2))[:, :, 1:-1]
