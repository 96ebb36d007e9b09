"""The array type of the core, and array idioms that several subjects share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

#: Relative slack on "within this distance", so that rounding never decides a tie.
TIE = 1e-9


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
