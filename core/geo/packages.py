"""Writing into GeoPackages, which may hold the user's other layers, and checking vector files."""

from __future__ import annotations

from pathlib import Path
from time import monotonic, sleep
from typing import Any

from .gdal_modules import gdal
from .writing import checked

#: Formats whose drivers can fail while closing, unseen by QGIS, and that can be read back.
_COUNTABLE = (".gpkg", ".shp", ".geojson", ".json", ".csv", ".fgb", ".gml", ".xlsx", ".ods")

#: The seconds for which a checkpoint is tried again.
PATIENCE = 1.0


def is_package(path: Path) -> bool:
    """Tell by its extension whether a path is a GeoPackage's."""
    return path.suffix.lower() == ".gpkg"


def no_crs() -> str:
    """Return the WKT to write for a layer that has no CRS: a local one, or '' from GDAL 3.9 on.

    Before that, a GeoPackage layer without a CRS would be declared to be in degrees.
    """
    older = int(gdal.VersionInfo()) < 3090000
    return 'LOCAL_CS["Undefined Cartesian SRS",UNIT["metre",1]]' if older else ""


def package_contents(path: Path) -> list[str]:
    """Return the names of a GeoPackage's vector layers, then its rasters; none for other files."""
    package = _open(path) if is_package(path) and path.is_file() else None
    if package is None or package.GetDriver().ShortName != "GPKG":
        return []
    names = [package.GetLayer(index).GetName() for index in range(package.GetLayerCount())]
    rows = package.ExecuteSQL("SELECT table_name FROM gpkg_contents")
    names += [row.GetField(0) for row in rows if row.GetField(0) not in names]
    package.ReleaseResultSet(rows)
    return names


def is_whole(path: Path, features: int) -> bool:
    """Tell whether a written file reads back with this many features. Some formats always pass."""
    if path.suffix.lower() not in _COUNTABLE:
        return True
    source = _open(path)
    if source is None or source.GetLayerCount() == 0:
        return False
    return bool(source.GetLayer(0).GetFeatureCount() == features)


def add_layer(draft: Path, package: Path, layer: str) -> None:
    """Copy the file `draft` into a GeoPackage as `layer`, or over it, in a single transaction."""

    def copy() -> None:
        options = ["-overwrite", "-ds_transaction", "-gt", "unlimited", "-nln", layer]
        if gdal.VectorTranslate(str(package), str(draft), options=options) is None:
            raise RuntimeError(gdal.GetLastErrorMsg())

    checked(str(package), copy)


def checkpoint(package: Path) -> None:
    """Move all changes from a GeoPackage's -wal file into the package, so that a copy has them.

    SQLite itself does so only when the last connection closes, and QGIS keeps several open.
    """
    log = package.with_name(package.name + "-wal")

    def has_changes() -> bool:
        try:
            return log.stat().st_size > 0
        except FileNotFoundError:
            return False

    def move() -> None:
        source = gdal.OpenEx(str(package), gdal.OF_VECTOR | gdal.OF_UPDATE)
        if source is None:
            raise RuntimeError(gdal.GetLastErrorMsg())
        rows = source.ExecuteSQL("PRAGMA wal_checkpoint(TRUNCATE)")
        if rows is not None:
            source.ReleaseResultSet(rows)

    # While another connection has a lock, as when the canvas draws, SQLite gives up without error.
    deadline = monotonic() + PATIENCE
    while has_changes() and monotonic() < deadline:
        checked(str(package), move)
        if has_changes():
            sleep(0.02)


def _open(path: Path) -> Any:
    try:
        return gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER)
    except RuntimeError:
        return None
