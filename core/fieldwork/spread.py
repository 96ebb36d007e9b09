"""Tests whether points are spread over a map as a probability sample would be.

Within each class of the map, a random sample falls wherever that class has area. A systematic one
is more even still. Together the tests refuse fewer than 1 in 1,000 such samples.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import betainc
from scipy.stats import poisson

from ..arrays import Array

#: The chance of a false alarm for each of the six tests: two kinds, each at three scales.
FALSE_ALARM = 1e-4
#: A rectangle passes if its share of the sample is no further than this from its due.
UNEVEN = 0.05
#: The points that share a cell pass if their excess is at most this share of the sample.
BUNCHED = 0.15
#: On a grid, nine in ten points are over this share of the median distance from their nearest.
GRID_SPACING = 0.7


@dataclass(frozen=True)
class Gap:
    """A rectangle of the map, with the shares of the sample that it has and should have."""

    found: float
    expected: float


def uneven_part(observed: Array, expected: Array, count: float, grid: bool) -> Gap | None:
    """Return a rectangle of the map whose share of the sample is beyond chance, or None.

    `observed` and `expected` are the shares of `count` samples in each cell of the map. On a
    `grid`, a whole row of points more or less along each side is no departure.
    """
    least = max(UNEVEN, 3 / np.sqrt(count)) if grid else UNEVEN
    # The first and last row, and column, of the cells where points are expected.
    spans = [np.flatnonzero(expected.any(axis=axis))[[0, -1]] for axis in (1, 0)]
    for parts in (2, 4, 16):
        edges = [
            np.unique(np.linspace(first, last + 1, parts + 1).astype(np.int64))
            for first, last in spans
        ]
        actual = _rectangles(observed, *edges).clip(0, 1)
        due = _rectangles(expected, *edges).clip(0, 1)
        hits = actual * count + 1e-9
        misses = (1 - actual) * count + 1e-9
        # A two-sided binomial test, with Bonferroni's correction for the number of rectangles.
        tail = np.minimum(betainc(hits, misses + 1, due), betainc(misses, hits + 1, 1 - due))
        is_significant = 2 * len(tail) * tail < FALSE_ALARM
        departure = np.abs(actual - due) * is_significant
        if departure.max() > least:
            worst = int(np.where(departure > least, due - actual, -1).argmax())
            return Gap(float(actual[worst]), float(due[worst]))
    return None


def is_grid(pixels: Array) -> bool:
    """Return whether points lie on a grid: nearly all are as far from their nearest as most are."""
    nearest = cKDTree(pixels).query(pixels, [2])[0]
    return len(pixels) > 1 and bool(np.quantile(nearest, 0.1) > GRID_SPACING * np.median(nearest))


def is_bunched(cells: Array, chances: Array, sizes: Array) -> bool:
    """Return whether points share cells far more often than chance, as the pixels of plots do.

    `cells` has each point's (row, column). `chances` has each class's shares of its area, as
    (classes, rows, columns), and `sizes` its number of points.
    """
    for merged in (1, 4, 8):
        starts = np.arange(0, chances.shape[1], merged)
        coarse = np.add.reduceat(np.add.reduceat(chances, starts, 1), starts, 2).clip(max=1)
        chance_of_empty = np.prod((1 - coarse) ** sizes[:, None, None], axis=0)
        expected_occupied = (1 - chance_of_empty).sum()
        shared = len(cells) - len(np.unique(cells // merged, axis=0))
        if beyond_chance(shared, len(cells) - expected_occupied, BUNCHED * len(cells)):
            return True
    return False


def beyond_chance(observed: int, expected: float, least: float) -> bool:
    """Return whether a count exceeds the `expected` one by over `least`, and by a Poisson test."""
    return bool(
        observed - expected > least and poisson.sf(observed - 1, max(expected, 0)) < FALSE_ALARM
    )


def _rectangles(shares: Array, rows: Array, columns: Array) -> Array:
    """Return the sum of `shares` over every rectangle between these edges."""
    table = np.pad(shares, (1, 0)).cumsum(axis=0).cumsum(axis=1)[np.ix_(rows, columns)]
    top, bottom = np.triu_indices(len(rows), 1)
    left, right = np.triu_indices(len(columns), 1)
    strips = table[bottom] - table[top]
    return (strips[:, right] - strips[:, left]).ravel()
