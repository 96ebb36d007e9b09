"""Matrix products by scipy's BLAS, during which other threads may run.

Inside Debian's QGIS, numpy's own product falls to GSL's BLAS, which is ten times slower. And
`scipy.linalg.blas` holds the GIL, so that two threads would take turns. So this calls the
routines that scipy exports for compiled code, through ctypes, which releases the GIL.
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
    left, left_flag = _in_fortran_order(first, precision)
    right, right_flag = _in_fortran_order(second, precision)
    result = np.empty((rows, columns), precision, order="F")
    is_double = result.dtype == np.float64
    real = ctypes.c_double if is_double else ctypes.c_float
    # gemm computes C = alpha * A @ B + beta * C. Each matrix is followed by its number of rows.
    _routine("dgemm" if is_double else "sgemm")(
        left_flag,
        right_flag,
        _int_pointer(rows),
        _int_pointer(columns),
        _int_pointer(inner),
        ctypes.byref(real(1)),
        left.ctypes.data,
        _int_pointer(len(left)),
        right.ctypes.data,
        _int_pointer(len(right)),
        ctypes.byref(real(0)),
        result.ctypes.data,
        _int_pointer(rows),
    )
    return result


def _in_fortran_order(matrix: NDArray[Any], precision: Any) -> tuple[NDArray[Any], bytes]:
    """Return a matrix or its transpose in Fortran order, and BLAS's flag for which it is."""
    if abs(matrix.strides[0]) <= abs(matrix.strides[1]):
        return np.require(matrix, precision, ["F", "A"]), b"N"
    return np.require(matrix.T, precision, ["F", "A"]), b"T"


def _int_pointer(number: int) -> Any:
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
