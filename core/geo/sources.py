"""Opening rasters by GDAL's names, also those in an archive or a subdataset of a file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .gdal_modules import gdal

#: What may stand before a local file's path. Nothing here reaches the network.
WRAPPER = re.compile(
    r'((NETCDF|HDF5|HDF4_\w+:\w+|SENTINEL2_L\w+):"?)?(/vsi(zip|tar|gzip)/)?', re.IGNORECASE
)


def open_raster(source: str) -> Any:
    """Return a source's GDAL dataset, with the open options that QGIS writes after its name."""
    name, *options = source.split("|option:")
    return gdal.OpenEx(name, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=options)


def split_source_name(source: str) -> tuple[str, Path, str] | None:
    """Split a raster's name into a prefix, the local file that holds it, and the rest.

    So '/vsizip/a.zip/b.tif' gives '/vsizip/', a.zip and '/b.tif'. None if there is no such file.
    """
    wrapper = WRAPPER.match(source)
    start = wrapper.end() if wrapper else 0
    prefix = source[:start]
    rest = source[start:]
    for separator in re.finditer(r'["|:/\\]|$', rest):
        end = separator.start()
        if end and Path(rest[:end]).is_file():
            return prefix, Path(rest[:end]), rest[end:]
    return None


def file_behind(source: str) -> Path | None:
    """Return the local file that holds a raster, or None if there is none."""
    parts = split_source_name(source)
    return parts[1] if parts else None


def chunks_of(name: str, size: int) -> Iterator[bytes]:
    """Yield the bytes of a file, which may lie in an archive, `size` at a time."""
    if Path(name).is_file():
        with Path(name).open("rb") as stream:
            yield from iter(lambda: stream.read(size), b"")
        return
    handle = gdal.VSIFOpenL(name, "rb")
    try:
        while chunk := gdal.VSIFReadL(1, size, handle):
            yield chunk
    finally:
        gdal.VSIFCloseL(handle)


def find_in(folder: str, pattern: str) -> str | None:
    """Return the path of the file whose name matches in any case, in a folder or an archive's."""
    for name in sorted(gdal.ReadDir(folder or ".") or ()):
        if re.fullmatch(pattern, name, re.IGNORECASE):
            return f"{folder or '.'}/{name}"
    return None


def text_of(path: str | None) -> str:
    """Return the text of a metadata file, which may lie in an archive; '' if there is none."""
    return b"".join(chunks_of(path, 2**20)).decode(errors="replace") if path else ""
