"""The nearest of some known rows, for each of very many.

The known rows are grouped into cells. A row is compared with the cell of the nearest centre, and
then only with those cells that could hold a nearer one. Each comparison is one matrix product,
which beats a k-d tree from about four columns on.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Array, group_means, members, product

#: The known rows in a cell, on average.
CELL_ROWS = 256
#: The steps of k-means that make the cells compact.
STEPS = 3
#: With no more known rows than this, or no more columns, double precision costs little.
FEW_KNOWN = 2000
FEW_COLUMNS = 6
#: Comparisons that are held at once.
COMPARISONS = 200_000
#: Rows are cut to this size, so that their products fit single precision.
LARGEST = 1e12


class NearestSearch:
    """For rows about 1 apart. Among many, squared distances within about 1e-6 count as equal."""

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
        self._apart = cdist(centres, centres)
        self._numbers = [distinct[own] for own in cells]
        self._cells = [_with_squares(known[own]).astype(self._precision) for own in cells]
        closeness = product(extended, self._centres.T)
        leanings = (closeness[own] - closeness[own, at, None] for at, own in enumerate(cells))
        #: By a row's own cell and another: how far the other's rows lean towards the first.
        self._leaning = np.column_stack([each.max(axis=0) for each in leanings])

    def __call__(self, rows: Array, enough: float = 0.0) -> Array:
        """Return the number of each row's nearest known row.

        A row whose own cell has one within the distance `enough` gets that one, nearest or not.
        """
        rows = _with_ones(rows.clip(-LARGEST, LARGEST))
        squares = np.einsum("ij,ij->i", rows, rows) - 1
        to_centres = product(self._centres, rows.T).T
        rows = rows.astype(self._precision, copy=False)
        nearest = np.zeros(len(rows), np.int64)
        closest = np.full(len(rows), -np.inf, self._precision)
        is_wanted = np.zeros((len(self._cells), len(rows)), bool)
        cell = to_centres.argmax(axis=1).astype(np.uint16)  # That sorts fastest.
        for own in members(cell):
            number = cell[own[0]]
            self._compare(rows, own, number, nearest, closest)
            distance = np.sqrt(np.abs(squares[own] - 2 * closest[own]))
            own = own[distance > enough]
            # Along the line between two centres, this is the gap to the other cell's rows.
            gaps = to_centres[own, number, None] - to_centres[own] - self._leaning[number]
            is_wanted[:, own] = (gaps < distance[distance > enough, None] * self._apart[number]).T
            is_wanted[number, own] = False
        for number, wanted in enumerate(is_wanted):
            self._compare(rows, np.flatnonzero(wanted), number, nearest, closest)
        return nearest

    def _compare(
        self, rows: Array, chosen: Array, number: int, nearest: Array, closest: Array
    ) -> None:
        """Update the `nearest` of some `chosen` rows, and their closeness, from one cell."""
        cell = self._cells[number]
        step = COMPARISONS // len(cell) + 1
        for some in (chosen[start : start + step] for start in range(0, len(chosen), step)):
            closeness = product(cell, rows.take(some, axis=0).T, self._precision).T
            best = closeness.argmax(axis=1)
            found = closeness.take(best + np.arange(0, closeness.size, len(cell)))
            better = np.flatnonzero(found > closest.take(some))
            closest[some[better]] = found[better]
            nearest[some[better]] = self._numbers[number][best[better]]


def _distinct_rows(rows: Array) -> Array:
    """Return the number of the first of each set of equal rows. Their bytes sort fastest."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
    return np.sort(np.unique(whole.ravel(), return_index=True)[1])


def _with_squares(points: Array) -> Array:
    """Return points whose product with a row and a 1, their closeness, is highest for the nearest.

    It is half of the row's square, less half of their squared distance.
    """
    return np.column_stack([points, -(points**2).sum(axis=1) / 2])


def _with_ones(rows: Array) -> Array:
    extended = np.ones((len(rows), rows.shape[1] + 1))
    extended[:, :-1] = rows
    return extended
