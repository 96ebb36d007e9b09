"""Reading arrays from the files of MATLAB and numpy. Nothing is ever unpickled."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from ...arrays import Array
from ...errors import InputError
from ...geo.gdal_modules import gdal
from ...phrases import listed

ENDINGS = (".mat", ".npy", ".npz")
_MATLAB_NUMBERS = ("double", "single", "logical", "sparse", "int", "uint")
_READ_ERRORS = (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Variable:
    """An array in a file: its shape, and a function that reads it."""

    shape: tuple[int, ...]
    load: Callable[[], Array]

    @property
    def is_raster(self) -> bool:
        """Whether it has two or three axes that are longer than 1."""
        return sum(size > 1 for size in self.shape) in (2, 3)


def shape_text(shape: tuple[int, ...]) -> str:
    """Return a shape as a message writes it, with multiplication signs."""
    return " \N{MULTIPLICATION SIGN} ".join(map(str, shape))


def refuse_array_file(path: str) -> None:
    """Raise an `InputError` if a raster's path leads to a MATLAB or numpy file.

    GDAL opens some of these files, but with their axes reversed.
    """
    if any(path.lower().endswith(end) or f'{end}":' in path.lower() for end in ENDINGS):
        raise InputError(
            "'{file}' holds bare arrays, not a raster. Convert it with geoholdout:importarray. "
            "For labels or predictions, give their image as LIKE.",
            file=Path(path).name,
        )


def read_array(
    path: Path, name: str | None, *, any_shape: bool = False
) -> tuple[dict[str, Variable], Array]:
    """Return a file's numeric variables by name, and the values of one of them.

    That is the variable `name`, or else the only one that is shaped like a raster. With
    `any_shape`, it is the first. Axes are in the order that MATLAB or numpy shows, without those of
    length 1.
    """
    if path.suffix.lower() not in ENDINGS:
        raise InputError(
            "'{file}' is not a .mat, .npy or .npz file. Load it as a raster.", file=path.name
        )
    try:
        variables = (
            _matlab_variables(path) if path.suffix.lower() == ".mat" else _numpy_variables(path)
        )
        chosen = next(iter(variables)) if any_shape else _choose_variable(variables, name, path)
        array = variables[chosen].load()
    except InputError:
        raise
    except (*_READ_ERRORS, io.matlab.MatReadError) as error:
        raise InputError(
            "'{file}' cannot be read as arrays of numbers ({cause}). If it is damaged, or holds "
            "Python objects, save the array again on its own.",
            file=path.name,
            cause=str(error).split(". ")[0],
        ) from error
    if array.dtype.kind not in "biuf":
        raise InputError(
            "'{file}' holds complex numbers or text. Save real numbers.", file=path.name
        )
    return variables, np.squeeze(array)


def _choose_variable(variables: dict[str, Variable], name: str | None, path: Path) -> str:
    rasters = [key for key, variable in variables.items() if variable.is_raster]
    if name in rasters or (name is None and len(rasters) == 1):
        return name or rasters[0]
    choices = listed((f"'{key}' ({shape_text(variables[key].shape)})" for key in rasters), 30)
    if not rasters:
        raise InputError(
            "'{file}' has no array of numbers with two or three axes. Save the image or the "
            "labels as a variable of their own, outside any struct or cell.",
            file=path.name,
        )
    raise InputError(
        "Set VARIABLE to one of the arrays in '{file}': {choices}.", file=path.name, choices=choices
    )


def _numpy_variables(path: Path) -> dict[str, Variable]:
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {path.stem: Variable(loaded.shape, lambda: loaded)}
    variables = {}
    with loaded:
        for name in loaded.files:
            with loaded.zip.open(f"{name}.npy") as stream:
                major_version = np.lib.format.read_magic(stream)[0]
                if major_version == 1:
                    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
                else:
                    shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
            if dtype.kind in "biufc":
                variables[name] = Variable(shape, partial(_from_archive, path, name))
    return variables


def _from_archive(path: Path, name: str) -> Array:
    with np.load(path, allow_pickle=False) as archive:
        return archive[name]


def _matlab_variables(path: Path) -> dict[str, Variable]:
    if io.matlab.matfile_version(str(path))[0] == 2:  # scipy's number for version 7.3.
        return _hdf5_variables(path)

    def load(name: str) -> Array:
        array = io.loadmat(str(path), variable_names=[name])[name]
        return array.toarray() if sparse.issparse(array) else array

    return {
        name: Variable(shape, partial(load, name))
        for name, shape, kind in io.whosmat(str(path))
        if kind.startswith(_MATLAB_NUMBERS)
    }


def _hdf5_variables(path: Path) -> dict[str, Variable]:
    """Return the variables of a .mat file of version 7.3: HDF5, with the axes stored in reverse."""
    dataset = gdal.OpenEx(str(path), gdal.OF_MULTIDIM_RASTER)
    if dataset is None:
        raise RuntimeError(gdal.GetLastErrorMsg())
    root = dataset.GetRootGroup()

    def load(array: Any) -> Array:
        values = array.ReadAsArray()
        if values is None:
            raise RuntimeError(gdal.GetLastErrorMsg())
        return values.T

    arrays = {name: root.OpenMDArray(name) for name in root.GetMDArrayNames() or ()}
    variables = {}
    for name, array in arrays.items():
        if array is not None and array.GetDataType().GetClass() == gdal.GEDTC_NUMERIC:
            stored_shape = tuple(dimension.GetSize() for dimension in array.GetDimensions())
            variables[name] = Variable(stored_shape[::-1], partial(load, array))
    return variables
