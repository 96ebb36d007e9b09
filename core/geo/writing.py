"""Writing rasters on an image's grid."""

from __future__ import annotations

from collections.abc import Mapping

from osgeo import gdal

from ..arrays import Array
from ..errors import InputError
from .grid import Grid

#: Without PHOTOMETRIC, three or four byte bands would be taken for colours and transparency.
_GEOTIFF = ["COMPRESS=DEFLATE", "PHOTOMETRIC=MINISBLACK", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER"]
_TYPES = {
    "uint8": gdal.GDT_Byte,
    "int32": gdal.GDT_Int32,
    "float32": gdal.GDT_Float32,
    "float64": gdal.GDT_Float64,
}


def write_raster(
    path: str, bands: Mapping[str, Array], grid: Grid, nodata: float, driver: str = "GTiff"
) -> None:
    """Write named bands of one type. A grid without georeferencing gives a file without it."""
    height, width = grid.shape
    kind = _TYPES[next(iter(bands.values())).dtype.name]
    raster = gdal.GetDriverByName("MEM").Create("", width, height, len(bands), kind)
    if grid.georeferenced:
        raster.SetGeoTransform(grid.transform)
    if grid.crs:
        raster.SetProjection(grid.crs)
    for number, (name, values) in enumerate(bands.items(), 1):
        band = raster.GetRasterBand(number)
        band.SetDescription(name)
        band.SetNoDataValue(nodata)
        band.WriteRaster(0, 0, width, height, values.tobytes())
    options = _GEOTIFF if driver == "GTiff" else []
    try:
        gdal.ErrorReset()
        written = gdal.GetDriverByName(driver).CreateCopy(path, raster, options=options)
        if written is not None:
            written.FlushCache()
        if written is None or gdal.GetLastErrorType() >= gdal.CE_Failure:
            raise RuntimeError(gdal.GetLastErrorMsg())
    except RuntimeError as error:
        raise InputError(
            f"Cannot write {path} ({error}). Choose a .tif file in a folder that you can write to."
        ) from error
