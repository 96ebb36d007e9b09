"""Random pixels of a raster, drawn tile by tile, each with a chance in proportion to its area."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from ..arrays import Array
from ..geo.grid import Window


def draw_pixels(
    tiles: Iterable[tuple[Window, Array, Array]],
    stratum_of: Callable[[Window, Array], Array],
    wanted: Array,
    seed: int,
) -> tuple[Array, Array]:
    """Return up to `wanted[s]` random pixels of each stratum s, as (row, column), and their values.

    Each of the `tiles` is a window, its values, and its pixels' areas. `stratum_of` gives the
    strata of a tile's pixels, with -1 for those that are not to be drawn.

    Every pixel has a lottery number of its own, and the lowest numbers win. So the file's tiling
    does not affect the draw.
    """
    held = np.empty((0, 5))  # Stratum, number, row, column and value.
    limits = np.where(wanted > 0, np.inf, -1)  # The number to beat in each stratum.
    for window, values, areas in tiles:
        strata = stratum_of(window, values)
        rows, columns = np.nonzero(strata >= 0)
        numbers = _lottery(rows + window.top, columns + window.left, seed) / areas[rows, columns]
        hopeful = numbers < limits[strata[rows, columns]]
        rows = rows[hopeful]
        columns = columns[hopeful]
        new = [
            strata[rows, columns],
            numbers[hopeful],
            rows + window.top,
            columns + window.left,
            values[rows, columns],
        ]
        held = np.vstack([held, np.column_stack(new)])
        held = held[np.lexsort((held[:, 1], held[:, 0]))]
        stratum = held[:, 0].astype(np.int64)
        rank = np.arange(len(held)) - np.searchsorted(stratum, stratum)
        is_last_winner = rank == wanted[stratum] - 1
        limits[stratum[is_last_winner]] = held[is_last_winner, 1]
        held = held[rank < wanted[stratum]]
    return held[:, 2:4].astype(np.int64), held[:, 4]


def hash_pixels(rows: Array, columns: Array, salt: Array | np.uint64) -> Array:
    """Return 64 random-looking bits for each pixel's position, by the SplitMix64 hash.

    Maps store what it gives (see `training_places`), so it must never change.
    """
    state = (rows.astype(np.uint64) << np.uint64(32)) + columns.astype(np.uint64)
    state = state * np.uint64(0x9E3779B97F4A7C15) + salt
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state


def _lottery(rows: Array, columns: Array, seed: int) -> Array:
    """Return an exponential random number for each pixel, from its position and the seed."""
    salt = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    bits = hash_pixels(rows, columns, salt) >> np.uint64(11)  # The 53 that a float holds.
    return -np.log1p(-bits.astype(float) / 2**53)
