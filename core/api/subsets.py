"""Which of a splitter's samples some rows are. scikit-learn gives an inner splitter only the rows.

So the features that were last seen whole at each set of places are kept here, as digests.
"""

from __future__ import annotations

import hashlib
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.sites import Sites

MOST_KEPT = 8

_seen: dict[bytes, Array] = {}


def remember(sites: Sites, X: Any) -> Array:
    key, digests = _digest(sites.xy.tobytes()), _digests(X)
    _seen.pop(key, None)
    _seen[key] = digests
    for old in list(_seen)[:-MOST_KEPT]:
        _seen.pop(old, None)
    return digests


def recall(sites: Sites) -> Array | None:
    return _seen.get(_digest(sites.xy.tobytes()))


def find_rows(X: Any, known: Array | None, count: int) -> Array:
    """Equal rows are told apart by their order, which a subset keeps."""
    waiting: dict[bytes, list[int]] = {}
    for row, digest in enumerate(() if known is None else known.tolist()):
        waiting.setdefault(digest, []).append(row)
    rows = [-1]
    for digest in _digests(X).tolist():
        if not waiting.get(digest):
            raise InputError(
                "X has {rows:,} rows, which are not among those seen at the {count:,} places. For "
                "nested folds, give the splitter all features as X=, and put any scaling inside "
                "the search.",
                rows=np.shape(X)[0],
                count=count,
            )
        alike = waiting[digest]
        rows.append(alike.pop(int(np.searchsorted(alike, rows[-1])) % len(alike)))
    return np.array(rows[1:])


def _digests(X: Any) -> Array:
    table = np.asarray(X)
    rows = (
        repr(row.tolist()).encode() if table.dtype.hasobject else row.tobytes()
        for row in table.reshape(len(table), -1)
    )
    return np.array([*map(_digest, rows)])


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=12).digest()
