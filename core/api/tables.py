"""A caller's X and y, in any form that scikit-learn takes, as plain arrays."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..arrays import Array
from ..errors import InputError
from ..samples.labels.task import Task, guess_task
from ..samples.labels.values import missing_cells

#: Of a sparse matrix, only the fullest columns are measured. The estimator still reads them all.
SPARSE_COLUMNS = 200


def row_count(data: Any) -> int:
    """Count the rows of an array, a frame, a sparse matrix or a list."""
    return int(data.shape[0] if hasattr(data, "shape") else len(data))


def patch_side(X: Any) -> int:
    """Return the side of (samples, side, side, bands) or (samples, bands, side, side), else 1."""
    shape = _shape(X)
    if len(shape) != 4:
        return 1
    sides = [a for a, b in (shape[1:3], shape[2:]) if a == b and a % 2]
    return sides[0] if sides else 1


def numeric_columns(X: Any) -> tuple[Array | None, list[str]]:
    """Return the columns of numbers, or the patches' central pixels, and their names if any.

    Masked cells are NaN. The table is None if X has no numbers.
    """
    names: list[str] = []
    if X is None or len(_shape(X)) < 2:
        return None, names
    if hasattr(X, "select_dtypes"):  # pandas
        numbers = X.select_dtypes(["number", "bool"], exclude="timedelta")
        names = [str(name) for name in numbers.columns]
        table = numbers.to_numpy(np.float32, na_value=np.nan)
    elif hasattr(X, "get_columns"):  # polars
        columns = [column for column in X.get_columns() if _is_polars_number(column.dtype)]
        names = [column.name for column in columns]
        table = np.array([column.cast(float).to_numpy() for column in columns]).T
    elif issparse(X):
        by_column = X.tocsc()
        fullest = np.argsort(-np.diff(by_column.indptr), kind="stable")[:SPARSE_COLUMNS]
        table = by_column[:, np.sort(fullest)].toarray()
    else:
        table = _without_text(_central(np.asarray(X)))
    if table.dtype.kind not in "biuf" or table.size == 0:
        return None, []
    table = table.astype(np.float32, copy=False)
    if np.ma.is_masked(X) and X.dtype.kind != "O":
        table = np.where(_central(np.ma.getmaskarray(X)), np.float32("nan"), table)
    return table, names


def masked_rows(X: Any) -> Array:
    """Tell which rows of a masked array lack a value, in a column that has any."""
    mask = _central(np.ma.getmaskarray(X))
    return np.asarray(mask[:, ~mask.all(axis=0)].any(axis=1) | mask.all(axis=1))


def unmasked(X: Any) -> Any:
    """Return X as an estimator may read it: what a mask hides must not reach it.

    A patch's masked cells take the value of its central pixel, and all others are 0.
    """
    if not np.ma.isMaskedArray(X):
        return X
    values = X.filled(0)
    side = patch_side(X)
    if side == 1:
        return values
    middle = slice(side // 2, side // 2 + 1)
    centre = values[:, middle, middle] if _bands_last(X) else values[:, :, middle, middle]
    return np.where(np.ma.getmaskarray(X), centre, values)


def read_labels(y: Any, task: Task, classes: tuple[str, ...] | None = None) -> tuple[Array, Array]:
    """Return a label for each row, and which of the rows have none.

    :param classes: For a target, the classes that the training labels have.
    """
    values = np.asarray(y)
    absent = np.ma.getmaskarray(y) if np.ma.isMaskedArray(y) else np.zeros(values.shape, bool)
    if values.ndim == 2 and (values.shape[1] == 1 or task == Task.AUTOMATIC):
        # A splitter only balances its folds on y, so the first of several outputs will do.
        values = values[:, 0]
        absent = absent[:, 0]
    if values.ndim != 1:
        raise InputError("y must hold one class or one number per sample.")
    absent = absent | blank_texts(values)
    if values.dtype.kind == "f":
        absent = absent | ~np.isfinite(values)
    if absent.all():
        raise InputError("y holds no label: all of it is masked or empty.")
    if values.dtype.kind == "O":
        # Without its gaps, the column may be one of numbers.
        values = np.where(absent, values[~absent][:1], values)
        if all(isinstance(cell, Real) for cell in values):
            values = np.array(values.tolist())
    if values.dtype.kind not in "iuf":
        return values, absent
    missing = absent.copy()
    missing[~absent] = missing_cells(values[~absent].tolist(), task)
    is_declared = np.ma.is_masked(y)
    if _minus_one_is_no_label(values[~missing], task, classes, is_declared):
        missing |= values == -1
    return values, missing


def blank_texts(values: Array) -> Array:
    """Tell which cells are masked, and which of text or objects are empty, None or NaN."""
    blank = np.ma.getmaskarray(values)
    cells = np.asarray(values)
    if cells.dtype.kind == "O":
        is_empty = np.frompyfunc(lambda cell: _is_null(cell) or cell == "", 1, 1)
        return blank | is_empty(cells).astype(bool)
    return blank | (np.char.str_len(cells) == 0) if cells.dtype.kind in "SU" else blank


def _minus_one_is_no_label(
    values: Array, task: Task, classes: tuple[str, ...] | None, is_declared: bool
) -> bool:
    """Among classes that count from 0 or 1 it is none, unless a mask says which rows have none."""
    codes, counts = np.unique(values, return_counts=True)
    if task == Task.NUMBERS or -1 not in codes:
        return False
    if classes is not None:
        return "-1" not in classes
    if is_declared or codes[0] < -1 or len(codes) < 3:
        return False
    is_real = values.dtype.kind == "f"
    if task == Task.AUTOMATIC and guess_task(codes, counts, is_real) == Task.NUMBERS:
        return False
    if codes.tolist() == [-1, 0, 1]:
        raise InputError(
            "y holds -1, 0 and 1, so -1 may be a class or stand for no label. For three classes, "
            "give y + 1. For two, give numpy.ma.masked_equal(y, -1)."
        )
    return True


def _is_null(cell: Any) -> bool:
    """Whether a cell is None, NaN, or pandas' NA, none of which equals itself plainly."""
    is_itself = cell == cell
    return cell is None or not (isinstance(is_itself, (bool, np.bool_)) and is_itself)


def _is_polars_number(kind: Any) -> bool:
    return bool(kind.is_numeric() or kind.to_python() is bool)


def _shape(X: Any) -> tuple[int, ...]:
    """Return the shape of X, also where it is a list of rows of unequal length."""
    if hasattr(X, "shape"):
        return tuple(X.shape)
    try:
        return np.shape(X)
    except ValueError:
        return (len(X),)


def _bands_last(patches: Array) -> bool:
    side = patch_side(patches)
    return patches.shape[1:3] == (side, side)


def _central(array: Array) -> Array:
    """Return one flat row for each sample. That of a patch is its central pixel."""
    middle = patch_side(array) // 2
    if middle:
        array = array[:, middle, middle] if _bands_last(array) else array[:, :, middle, middle]
    return array.reshape(len(array), -1)


def _without_text(table: Array) -> Array:
    """Return the columns of numbers of an array of objects, and any other array as it is."""
    if table.dtype.kind != "O":
        return table
    is_number = [all(isinstance(cell, Real) for cell in column) for column in table.T]
    return table[:, is_number].astype(np.float32)
