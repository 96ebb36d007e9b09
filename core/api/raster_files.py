"""Raster files and rasterio's datasets as images. rasterio reads them."""

from __future__ import annotations

import json
import os
import re
import threading
import warnings
from html import unescape
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geo.grid import Window
from ..geo.writing import CLASSES_TAG, LABELS_TAG
from ..optional import is_instance, library
from ..phrases import listed
from .rasters import DescribedSource, LazyValues, band_facts, placement


def is_raster_file(data: Any) -> bool:
    """Tell whether something is a path, or a dataset of rasterio."""
    return is_path(data) or is_instance(data, "rasterio._base", "DatasetBase")


def is_path(data: Any) -> bool:
    """Tell whether something names a file."""
    return isinstance(data, (str, os.PathLike))


class FileValues(LazyValues):
    """The bands of a file, but for alpha. Unless it `stays_open`, each read opens it again."""

    def __init__(self, path: str, dataset: Any, stays_open: bool) -> None:
        self.shape = (dataset.height, dataset.width, len(_measured_bands(dataset)))
        self.dtype = np.result_type(*dataset.dtypes)
        self._path = os.path.abspath(path) if os.path.exists(path) else path
        self._stays_open = stays_open
        self._dataset = None
        self._reading = threading.Lock()

    def read(self, window: Window) -> np.ma.MaskedArray:
        """Return all bands of a window, masked where they have no data."""
        with self._reading:
            dataset = self._dataset or _open(self._path)
            self._dataset = dataset if self._stays_open else None
            return _read(dataset, window)


def read_raster_file(data: Any, stays_open: bool = True) -> DescribedSource:
    """Return a path or a dataset as a source. A file is read only where it is needed.

    A dataset that is more than a plain file is read at once, since its owner may close it.
    """
    if not is_path(data) and not _is_plain_file(data):
        values = _read(_checked(data), Window(0, 0, data.height, data.width))
        return _source(data, values)
    path = os.fspath(data if is_path(data) else data.name)
    with _open(path) as dataset:
        return _source(_checked(dataset), FileValues(path, dataset, stays_open))


def _is_plain_file(dataset: Any) -> bool:
    is_reader = type(dataset) is library("rasterio").DatasetReader
    return is_reader and not dataset.options and os.path.isfile(dataset.name)


def _open(path: str) -> Any:
    rasterio = library("rasterio")
    if path.lower().endswith((".mat", ".npy", ".npz")):
        raise InputError(
            "'{file}' holds arrays, and is no raster. Load it with scipy.io.loadmat or numpy.load, "
            "and give the array.",
            file=Path(path).name,
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            return rasterio.open(path)
    except rasterio.errors.RasterioIOError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: str, error: Exception) -> InputError:
    return InputError(
        "'{file}' cannot be read as a raster ({cause}). Check the path, and that the file is "
        "whole.",
        file=Path(path).name,
        cause=error.__cause__ or error,
    )


def _checked(dataset: Any) -> Any:
    """Refuse a dataset that holds no image on a map grid."""
    name = Path(dataset.name).name
    if dataset.closed:
        raise InputError("The dataset '{file}' is closed. Give it while it is open.", file=name)
    if dataset.count == 0:
        raise InputError(
            "'{file}' holds several rasters: {names}. Give one of these, or open it with xarray.",
            file=name,
            names=listed(dataset.subdatasets, 6),
        )
    if any("complex" in kind for kind in dataset.dtypes):
        raise InputError("'{raster}' holds complex numbers. Convert it to amplitudes.", raster=name)
    is_placed = dataset.gcps[0] or dataset.rpcs or dataset.tags(ns="GEOLOCATION")
    if is_placed and dataset.transform.is_identity:
        raise InputError(
            "'{file}' is a swath, and not on a map grid. Give it as a rasterio.vrt.WarpedVRT.",
            file=name,
        )
    _check_length(dataset)
    return dataset


def _check_length(dataset: Any) -> None:
    """GDAL reads the missing end of an ENVI file as zeros."""
    header = dataset.tags(ns="ENVI")
    if dataset.driver != "ENVI" or header.get("file_compression", "0") != "0":
        return
    wanted = np.dtype(dataset.dtypes[0]).itemsize * dataset.count * dataset.height * dataset.width
    if os.path.isfile(dataset.name) and os.path.getsize(dataset.name) < wanted:
        raise InputError("'{file}' is cut short. Copy it again.", file=Path(dataset.name).name)


def _measured_bands(dataset: Any) -> list[int]:
    return [n for n, kind in zip(dataset.indexes, dataset.colorinterp) if kind.name != "alpha"]


def _read(dataset: Any, window: Window) -> np.ma.MaskedArray:
    bands = _measured_bands(dataset)
    try:
        if len(set(dataset.dtypes)) == 1:
            values = dataset.read(bands, window=window.slices, masked=True)
        else:
            values = np.ma.stack(
                [dataset.read(n, window=window.slices, masked=True) for n in bands]
            )
        if len(bands) < dataset.count:  # GDAL masks by alpha only with two or four bands.
            values[:, dataset.read(dataset.count, window=window.slices) == 0] = np.ma.masked
    except library("rasterio").errors.RasterioIOError as error:
        raise _unreadable(dataset.name, error) from error
    return values.transpose(1, 2, 0)


def _source(dataset: Any, values: Any) -> DescribedSource:
    bands = _measured_bands(dataset)
    tags = [{key.lower(): text for key, text in dataset.tags(n).items()} for n in bands]
    flags = dataset.tags(ns="ENVI").get("bbl", "").strip("{} ").split(",") + [""] * len(bands)
    facts = band_facts(
        [dataset.scales[number - 1] for number in bands],
        [dataset.offsets[number - 1] for number in bands],
        [_wavelength(own, dataset.tags(n, ns="IMAGERY")) for n, own in zip(bands, tags)],
        [own.get("bbl") or flag for own, flag in zip(tags, flags)],
    )
    has_mask = any(kinds[0].name != "all_valid" for kinds in dataset.mask_flag_enums)
    return DescribedSource(
        "",  # With a path, GDAL's own bindings would be asked for its side files.
        Path(dataset.name).stem,
        values=values,
        legend=_legend(dataset),
        colours=_colours(dataset),
        tags=dataset.tags(),
        band_names=tuple(dataset.descriptions[number - 1] or "" for number in bands),
        facts=facts,
        has_nodata=has_mask or len(bands) < dataset.count,
        nodata=dataset.nodata,
        **placement(dataset.transform, dataset.crs),
    )


def _wavelength(tags: dict[str, str], imagery: dict[str, str]) -> str:
    if "wavelength" in tags:
        unit = tags.get("wavelength_units") or tags.get("wavelength_unit", "")
        return f"{tags['wavelength']} {unit}"
    microns = imagery.get("CENTRAL_WAVELENGTH_UM")
    return f"{microns} Micrometers" if microns else ""


def legend_in(tags: Any) -> dict[int, str]:
    """Return the class names that GeoHoldout has written into a map's tags, by code."""
    names = json.loads(tags.get(LABELS_TAG) or tags.get(CLASSES_TAG, "{}"))
    return {int(code): name for code, name in names.items()}


def _colours(dataset: Any) -> dict[int, str]:
    if dataset.colorinterp[0].name != "palette":
        return {}
    return {code: f"#{bytes(rgba[:3]).hex()}" for code, rgba in dataset.colormap(1).items()}


def _legend(dataset: Any) -> dict[int, str]:
    """Return the class names of a single band. rasterio shows GDAL's only in a virtual copy."""
    legend = legend_in(dataset.tags())
    if legend or dataset.count > 1 or not os.path.isfile(dataset.name):
        return legend
    with library("rasterio").MemoryFile(ext=".vrt") as file:
        library("rasterio.shutil").copy(dataset, file.name, driver="VRT")
        names = re.findall(r"<Category ?/>|<Category>([^<]*)", file.read().decode())
    return {code: unescape(name).strip() for code, name in enumerate(names) if name.strip()}
