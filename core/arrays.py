"""The array type of the core, and array idioms that several subjects share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from .blas import product as product  # The matrix product, for all who import from here.

Array = NDArray[Any]

#: Relative slack on "within this distance", so that rounding never decides a tie.
TIE = 1e-9
#: Principal components are fitted on at most this many rows, and applied to as many at a time.
_PCA_ROWS = 20_000


def take_rows(rows: Array, chosen: Array) -> Array:
    """Return the rows at the indices `chosen`. A column-major array stays column-major."""
    is_by_columns = rows.strides[0] < rows.strides[1]
    return rows.T.take(chosen, axis=1).T if is_by_columns else rows.take(chosen, axis=0)


def ratio(top: Array, bottom: Array) -> Array:
    """Return `top / bottom`, with NaN where `bottom` is not above 0."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def renumber(keys: Array) -> Array:
    """Return each key as a number from 0, in the order in which the distinct keys first appear."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def members(keys: Array) -> list[Array]:
    """Return an array of indices for each distinct key, in the keys' sorted order."""
    if len(keys) == 0:
        return []
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def crosstab(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """Return the contingency table of two arrays of codes from 0: the count of each pair."""
    flat = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(flat, minlength=shape[0] * shape[1]).reshape(shape)


def standardise(values: Array) -> Array:
    """Return the columns with mean 0 and standard deviation 1, leaving out the constant ones."""
    varying = values[:, np.ptp(values, axis=0) > 0].astype(float)
    return (varying - varying.mean(axis=0)) / varying.std(axis=0)


def linked(first: Array, second: Array) -> Array:
    """Return a group number for each item. Items that share either key are in the same group.

    The groups are the connected components of a graph with the keys as nodes and items as edges.
    """
    first = renumber(first)
    second = renumber(second)
    nodes = first.max() + second.max() + 2
    links = coo_matrix((np.ones(len(first)), (first, second + first.max() + 1)), (nodes, nodes))
    _, component = connected_components(links, directed=False)
    return renumber(component[first])


def group_means(values: Array, group: Array) -> Array:
    """Return the mean row of each group. Groups are numbered from 0, without gaps."""
    belongs = coo_matrix((np.ones(len(group)), (group, np.arange(len(group)))))
    return belongs.tocsr() @ values / np.bincount(group)[:, None]


def principal_components(values: Array, count: int) -> Array:
    """Return each row's scores on the first `count` components of the standardised columns.

    It makes no float64 copy of all the values.
    """
    batches = len(values) // _PCA_ROWS + 1
    subsample = values[::batches]
    varying = np.ptp(subsample, axis=0) > 0
    scaled = standardise(subsample)
    _, eigenvectors = np.linalg.eigh(scaled.T @ scaled)  # The largest eigenvalue comes last.
    weights = eigenvectors[:, ::-1][:, :count]
    weights = weights / subsample[:, varying].std(axis=0, dtype=float)[:, None]
    scores = np.vstack([batch[:, varying] @ weights for batch in np.array_split(values, batches)])
    return scores - scores.mean(axis=0)


def summed_area(planes: Array) -> Array:
    """Return the summed-area table of (rows, columns, planes), for `box_sums`."""
    table = np.pad(planes.astype(float, copy=False), ((1, 0), (1, 0), (0, 0)))
    return table.cumsum(axis=0, out=table).cumsum(axis=1, out=table)


def box_sums(table: Array, pixels: Array, halo: int) -> Array:
    """Return the sums over the square that reaches `halo` pixels around each: (pixels, planes).

    `table` comes from `summed_area`, and squares are cut at its edges.
    """
    top, left = np.maximum(pixels - halo, 0).T
    bottom, right = np.minimum(pixels + halo + 1, np.subtract(table.shape[:2], 1)).T
    return table[bottom, right] - table[bottom, left] - table[top, right] + table[top, left]
