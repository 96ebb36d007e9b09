"""A nearest-neighbour search in feature space, for very many query rows.

The known rows are those that are searched, and are grouped into cells by k-means. A query row is
compared with the cell of the nearest centre, and then only with those cells that could hold a
nearer one. Each comparison is one matrix product, which beats a k-d tree from about four columns
on.

That product is the "closeness" of a row x to a point p: x·p - |p|²/2, or (|x|² - |x - p|²)/2. So it
is highest for the nearest point.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Array, group_means, members, product

#: The known rows in a cell, on average.
CELL_ROWS = 256
#: The steps of k-means that make the cells compact.
STEPS = 3
#: With no more known rows than this, double precision costs little.
FEW_KNOWN = 2000
#: Nor does it with no more columns than this.
FEW_COLUMNS = 6
#: Comparisons that are held at once.
COMPARISONS = 200_000
#: Rows are cut to this size, so that their products fit single precision.
LARGEST = 1e12


class NearestSearch:
    """Finds the nearest of the `known` rows, which should be scaled to lie about 1 apart.

    Among many known rows, squared distances within about 1e-6 count as equal.
    """

    def __init__(self, known: Array) -> None:
        is_small = len(known) <= FEW_KNOWN or known.shape[1] <= FEW_COLUMNS
        self._precision = np.float64 if is_small else np.float32
        distinct = _distinct_rows(known)
        known = known[distinct]
        extended = _with_ones(known)
        count = len(known) // CELL_ROWS + 1
        centres = known[np.random.default_rng(0).permutation(len(known))[:count]]
        for _ in range(STEPS):
            nearest = product(extended, _with_squares(centres).T).argmax(axis=1)
            cell = np.unique(nearest, return_inverse=True)[1]
            centres = group_means(known, cell)
        cells = members(cell)
        self._centres = _with_squares(centres)
        self._centre_distances = cdist(centres, centres)
        self._known_indices = [distinct[inside] for inside in cells]
        self._cells = [_with_squares(known[inside]).astype(self._precision) for inside in cells]
        closeness = product(extended, self._centres.T)
        leanings = (
            closeness[inside] - closeness[inside, number, None]
            for number, inside in enumerate(cells)
        )
        #: By a row's own cell and another: how far the other's rows lean towards the first.
        self._leaning = np.column_stack([leaning.max(axis=0) for leaning in leanings])

    def __call__(self, rows: Array, enough: float = 0.0) -> Array:
        """Return the index of each row's nearest known row.

        A row whose own cell has one within the distance `enough` gets that one, nearest or not.
        """
        rows = _with_ones(rows.clip(-LARGEST, LARGEST))
        squared_norms = np.einsum("ij,ij->i", rows, rows) - 1
        to_centres = product(self._centres, rows.T).T
        rows = rows.astype(self._precision, copy=False)
        nearest = np.zeros(len(rows), np.int64)
        closest = np.full(len(rows), -np.inf, self._precision)
        is_wanted = np.zeros((len(self._cells), len(rows)), bool)
        cell = to_centres.argmax(axis=1).astype(np.uint16)  # That sorts fastest.
        for inside in members(cell):
            number = cell[inside[0]]
            self._compare(rows, inside, number, nearest, closest)
            distance = np.sqrt(np.abs(squared_norms[inside] - 2 * closest[inside]))
            inside = inside[distance > enough]
            # Along the line between two centres, this is the gap to the other cell's rows.
            gaps = to_centres[inside, number, None] - to_centres[inside] - self._leaning[number]
            # It comes multiplied by the centres' distance, so the distance to beat is too.
            to_beat = distance[distance > enough, None]
            is_wanted[:, inside] = (gaps < to_beat * self._centre_distances[number]).T
            is_wanted[number, inside] = False
        for number, wanted in enumerate(is_wanted):
            self._compare(rows, np.flatnonzero(wanted), number, nearest, closest)
        return nearest

    def _compare(
        self, rows: Array, chosen: Array, number: int, nearest: Array, closest: Array
    ) -> None:
        """Update the `nearest` of some `chosen` rows, and their closeness, from one cell."""
        cell = self._cells[number]
        step = COMPARISONS // len(cell) + 1
        for batch in (chosen[start : start + step] for start in range(0, len(chosen), step)):
            closeness = product(cell, rows.take(batch, axis=0).T, self._precision).T
            best = closeness.argmax(axis=1)
            best_closeness = closeness.take(best + np.arange(0, closeness.size, len(cell)))
            better = np.flatnonzero(best_closeness > closest.take(batch))
            closest[batch[better]] = best_closeness[better]
            nearest[batch[better]] = self._known_indices[number][best[better]]


def _distinct_rows(rows: Array) -> Array:
    """Return the number of the first of each set of equal rows. Their bytes sort fastest."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
    return np.sort(np.unique(whole.ravel(), return_index=True)[1])


def _with_squares(points: Array) -> Array:
    """Return points p with a last column of -|p|²/2, for products with rows `_with_ones`."""
    return np.column_stack([points, -(points**2).sum(axis=1) / 2])


def _with_ones(rows: Array) -> Array:
    extended = np.ones((len(rows), rows.shape[1] + 1))
    extended[:, :-1] = rows
    return extended
