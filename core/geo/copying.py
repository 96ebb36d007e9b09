"""A copy of a raster that needs none of its source's files."""

from __future__ import annotations

from pathlib import Path

from ..staging import Staging
from .gdal_modules import gdal
from .sources import open_raster
from .writing import checked, unwritable

_OPTIONS = ["COMPRESS=DEFLATE", "TILED=YES", "BIGTIFF=IF_SAFER"]


def copy_as_geotiff(source: str, path: Path) -> None:
    """Write any raster as a GeoTIFF, with its classes and tags. It appears whole or not at all."""

    def write(draft: Path) -> None:
        gdal.GetDriverByName("GTiff").CreateCopy(str(draft), open_raster(source), options=_OPTIONS)

    staging = Staging()
    try:
        checked(str(path), write, staging.draft(path))
        staging.commit()
    except OSError as error:
        raise unwritable(str(path), error.strerror) from error
    finally:
        staging.discard()
