"""NetCDF images that are stored by row, column and band, as xarray and NASA's EMIT tools save them.

GDAL takes the last two dimensions for the rows and the columns, and so each row for a band.
"""

from __future__ import annotations

from typing import Any

from ...geo.gdal_modules import gdal

_ROWS = ("lat", "latitude", "y")
_COLUMNS = ("lon", "longitude", "x")


def upright(dataset: Any) -> Any:
    """Return a GDAL dataset with its true bands: a view if it is stored so, and else itself."""
    if dataset.GetDriver().ShortName != "netCDF":
        return dataset
    tags = dataset.GetRasterBand(1).GetMetadata()
    if not any(f"NETCDF_DIM_{name}" in tags for name in _ROWS):
        return dataset
    file = gdal.OpenEx(dataset.GetFileList()[0], gdal.OF_MULTIDIM_RASTER)
    root = file.GetRootGroup()
    if tags["NETCDF_VARNAME"] not in root.GetMDArrayNames():
        return dataset
    variable = root.OpenMDArray(tags["NETCDF_VARNAME"])
    names = [dimension.GetName() for dimension in variable.GetDimensions()]
    if len(names) != 3 or names[0] not in _ROWS or names[1] not in _COLUMNS:
        return dataset
    implied_crs = None if names[0] == "y" else "EPSG:4326"
    crs = dataset.GetProjection() or implied_crs

    return gdal.Translate("", variable.AsClassicDataset(1, 0), format="VRT", outputSRS=crs)
