"""EMIT: the wavelengths and good bands that stand beside the image in its NetCDF file."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Array
from ...geo.gdal_modules import gdal
from .band_facts import BandFacts

_BAND_GROUP = "sensor_band_parameters"


def is_emit(dataset: Any, file: str) -> bool:
    """Return whether a GDAL dataset is a NetCDF file of EMIT. Other formats only keep its tags."""
    sensor = str(dataset.GetMetadataItem("NC_GLOBAL#sensor"))
    return sensor.startswith("EMIT") and dataset.GetDriver().ShortName == "netCDF"


def is_emit_swath(dataset: Any, file: str) -> bool:
    """Return whether a GDAL dataset is EMIT's as delivered, and not yet orthorectified."""
    if not is_emit(dataset, file):
        return False
    product = gdal.OpenEx(file, gdal.OF_MULTIDIM_RASTER)
    return any(
        dimension.GetName() == "downtrack" for dimension in product.GetRootGroup().GetDimensions()
    )


def emit_facts(dataset: Any, file: str, declared: list[BandFacts]) -> list[BandFacts]:
    """Return each band's `declared` facts, with the product's wavelength and bad-band flag."""
    product = gdal.OpenEx(file, gdal.OF_MULTIDIM_RASTER)
    group = product.GetRootGroup()
    if _BAND_GROUP in (group.GetGroupNames() or ()):  # NASA's tools save a file without groups.
        group = group.OpenGroup(_BAND_GROUP)
    wavelengths = _read_array(group, "wavelengths")
    good = _read_array(group, "good_wavelengths")

    bands = declared
    if len(wavelengths) == len(bands):
        bands = [replace(facts, wavelength=f"{nm:g} nm") for facts, nm in zip(bands, wavelengths)]
    if len(good) == len(bands):
        bands = [replace(facts, is_bad=not is_good) for facts, is_good in zip(bands, good)]
    return bands


def _read_array(group: Any, name: str) -> Array:
    """Return a variable's values; none if the file lacks it, as radiance lacks good bands."""
    if name not in (group.GetMDArrayNames() or ()):
        return np.empty(0)
    single = gdal.ExtendedDataType.Create(gdal.GDT_Float32)
    return np.frombuffer(group.OpenMDArray(name).Read(buffer_datatype=single), np.float32)
