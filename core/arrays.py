"""The array type of the core, and array idioms that several subjects share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from .blas import product as product

Array = NDArray[Any]

#: Relative slack on "within this distance", so that rounding never decides a tie.
TIE = 1e-9


def take_rows(rows: Array, chosen: Array) -> Array:
    """Return some rows, with each column in one piece if it was so."""
    is_by_columns = rows.strides[0] < rows.strides[1]
    return rows.T.take(chosen, axis=1).T if is_by_columns else rows.take(chosen, axis=0)


def ratio(top: Array, bottom: Array) -> Array:
    """NaN where the `bottom` is not above 0."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def renumber(keys: Array) -> Array:
    """Number the distinct keys from 0, in order of first appearance."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def members(keys: Array) -> list[Array]:
    """The indices that share each distinct key, in the keys' sorted order."""
    if len(keys) == 0:
        return []
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def crosstab(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """Count the pairs of two arrays of codes."""
    flat = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(flat, minlength=shape[0] * shape[1]).reshape(shape)


def standardise(values: Array) -> Array:
    """Centre and scale each column, leaving out the constant ones."""
    varying = values[:, np.ptp(values, axis=0) > 0].astype(float)
    return (varying - varying.mean(axis=0)) / varying.std(axis=0)


def linked(first: Array, second: Array) -> Array:
    """Number the sets of items that are chained together by sharing either of two keys."""
    first, second = renumber(first), renumber(second)
    size = first.max() + second.max() + 2
    links = coo_matrix((np.ones(len(first)), (first, second + first.max() + 1)), (size, size))
    return renumber(connected_components(links, directed=False)[1][first])


def group_means(values: Array, group: Array) -> Array:
    """The mean row of each group. Groups are numbered from 0, without gaps."""
    belongs = coo_matrix((np.ones(len(group)), (group, np.arange(len(group)))))
    return belongs.tocsr() @ values / np.bincount(group)[:, None]


def principal_components(values: Array, count: int) -> Array:
    """The first components of the standardised columns, without a float64 copy of them all."""
    some = values[:: len(values) // 20_000 + 1]
    varying = np.ptp(some, axis=0) > 0
    scaled = standardise(some)
    weights = np.linalg.eigh(scaled.T @ scaled)[1][:, ::-1][:, :count]
    weights = weights / some[:, varying].std(axis=0, dtype=float)[:, None]
    parts = np.array_split(values, len(values) // 20_000 + 1)
    scores = np.vstack([part[:, varying] @ weights for part in parts])
    return scores - scores.mean(axis=0)


def summed_area(planes: Array) -> Array:
    """Return the summed-area table of (rows, columns, planes), for `box_sums`."""
    table = np.pad(planes.astype(float, copy=False), ((1, 0), (1, 0), (0, 0)))
    return table.cumsum(axis=0, out=table).cumsum(axis=1, out=table)


def box_sums(table: Array, pixels: Array, halo: int) -> Array:
    """Return each plane's sum over the square around each pixel, as far as it is in the table."""
    top, left = np.maximum(pixels - halo, 0).T
    bottom, right = np.minimum(pixels + halo + 1, np.subtract(table.shape[:2], 1)).T
    return table[bottom, right] - table[bottom, left] - table[top, right] + table[top, left]
