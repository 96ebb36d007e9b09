"""Matrix products by scipy's BLAS, during which other threads may run.

Inside Debian's QGIS, numpy's own product falls to GSL's BLAS, which is ten times slower. And
`scipy.linalg.blas` holds Python's lock, so that two threads would take turns. So this calls the
routines that scipy exports for compiled code, through ctypes, which lets go of the lock.
"""

from __future__ import annotations

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cython_blas


def product(first: NDArray[Any], second: NDArray[Any], precision: Any = float) -> NDArray[Any]:
    """Return `first @ second` in Fortran order, in double `precision` or else as `np.float32`."""
    rows, inner = first.shape
    if len(second) != inner:
        raise ValueError(f"Cannot multiply the shapes {first.shape} and {second.shape}.")
    columns = second.shape[1]
    if not (rows and inner and columns):
        return np.zeros((rows, columns), precision, order="F")
    left, left_flag = _by_columns(first, precision)
    right, right_flag = _by_columns(second, precision)
    made = np.empty((rows, columns), precision, order="F")
    is_double = made.dtype == np.float64
    real = ctypes.c_double if is_double else ctypes.c_float
    _routine("dgemm" if is_double else "sgemm")(
        left_flag,
        right_flag,
        _whole(rows),
        _whole(columns),
        _whole(inner),
        ctypes.byref(real(1)),
        left.ctypes.data,
        _whole(len(left)),
        right.ctypes.data,
        _whole(len(right)),
        ctypes.byref(real(0)),
        made.ctypes.data,
        _whole(rows),
    )
    return made


def _by_columns(matrix: NDArray[Any], precision: Any) -> tuple[NDArray[Any], bytes]:
    """Return a matrix or its transpose in Fortran order, and BLAS's flag for which it is."""
    if abs(matrix.strides[0]) <= abs(matrix.strides[1]):
        return np.require(matrix, precision, ["F", "A"]), b"N"
    return np.require(matrix.T, precision, ["F", "A"]), b"T"


def _whole(number: int) -> Any:
    return ctypes.byref(ctypes.c_int(number))


@cache
def _routine(name: str) -> Any:
    """Return a routine of `scipy.linalg.cython_blas` that takes 13 pointers."""
    capsule = cython_blas.__pyx_capi__[name]
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    signature = name_of(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    address = address_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, signature)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 13)(address)
