"""Writing rasters on an image's grid, whole or tile by tile."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .gdal_modules import gdal
from .grid import Grid, Window

_GEOTIFF_OPTIONS = ["COMPRESS=DEFLATE", "ZLEVEL=3", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER"]
#: Colour tables and category names have a row for every value up to the highest.
MAX_LEGEND_CODE = 65_534
#: GDAL keeps a GeoTIFF's class names in a file beside it, which is easily lost. So we tag them too.
CLASSES_TAG = "GEOHOLDOUT_CLASSES"
#: The classes as the labels write them, where the legend calls them otherwise.
LABELS_TAG = "GEOHOLDOUT_LABELS"
#: The side of a map's tiles. Its overviews go down to one of them.
BLOCK = 256

#: Writes one array per band into a window.
Write = Callable[[Window, Sequence[Array]], None]


@dataclass(frozen=True)
class RasterLayout:
    """All that a raster to be written has besides its values."""

    grid: Grid
    #: The bands' names.
    bands: Sequence[str]
    dtype: str
    nodata: float | None
    #: The name and '#rrggbb' colour of each class code.
    legend: Mapping[int, tuple[str, str]] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    #: The shape of the windows that will be written: whole rows, or multiples of 16.
    tile: tuple[int, int] | None = None
    #: GDAL's resampling for its overviews, if it is a map: one band, in tiles of `BLOCK`. Its
    #: windows may then have any shape, but must come in reading order.
    overviews: str | None = None


def write_raster(
    path: str, bands: Mapping[str, Array], grid: Grid, nodata: float | None, **tags: str
) -> None:
    """Write named bands of one type as GeoTIFF."""
    first_band = next(iter(bands.values()))
    layout = RasterLayout(grid, list(bands), first_band.dtype.name, nodata, tags=tags)
    with raster_writer(path, layout) as write:
        write(Window(0, 0, *grid.shape), list(bands.values()))


@contextmanager
def raster_writer(path: str, layout: RasterLayout, driver: str = "GTiff") -> Iterator[Write]:
    """Create a raster, and give a function that writes one array per band into a window of it.

    No tile stays in memory. A grid without georeferencing gives a file without it. Most formats
    cannot be written in pieces, so they are copied from a GeoTIFF beside them.
    """
    draft = path if driver == "GTiff" else f"{path}.draft.tif"
    # GDAL closes a dataset when its last reference goes, so only this list may hold one.
    datasets = [checked(path, _create, draft, layout)]

    def write(window: Window, bands: Sequence[Array]) -> None:
        place = (window.left, window.top, window.shape[1], window.shape[0])
        for number, values in enumerate(bands, 1):
            data = np.asarray(values, layout.dtype).tobytes()
            checked(path, datasets[0].GetRasterBand(number).WriteRaster, *place, data)
            checked(path, datasets[0].FlushCache)

    try:
        yield _RowsOfBlocks(layout, write) if layout.overviews else write
        if layout.overviews and draft == path:
            checked(path, _build_overviews, datasets[0], layout)
        if draft != path:
            datasets.append(
                checked(path, gdal.GetDriverByName(driver).CreateCopy, path, datasets[0])
            )
        checked(path, datasets.clear)
    finally:
        datasets.clear()
        if draft != path:
            Path(draft).unlink(missing_ok=True)
            Path(f"{draft}.aux.xml").unlink(missing_ok=True)


class _RowsOfBlocks:
    """Writes a band in whole rows of blocks. A block that is written twice takes room twice."""

    def __init__(self, layout: RasterLayout, write: Write) -> None:
        self._write = write
        self._height, self._width = layout.grid.shape
        #: The rows from `_top` on, which are not written yet.
        self._top = 0
        self._rows = np.empty((0, self._width), layout.dtype)

    def __call__(self, window: Window, bands: Sequence[Array]) -> None:
        filled = window.bottom - self._top
        if filled > len(self._rows):
            self._rows = np.pad(self._rows, [(0, filled - len(self._rows) + BLOCK), (0, 0)])
        self._rows[window.top - self._top : filled, window.left : window.right] = bands[0]
        ready = filled if window.bottom == self._height else filled // BLOCK * BLOCK
        if window.right == self._width and ready:
            self._write(Window(self._top, 0, self._top + ready, self._width), [self._rows[:ready]])
            self._rows[: filled - ready] = self._rows[ready:filled]
            self._top += ready


def _build_overviews(raster: Any, layout: RasterLayout) -> None:
    def drop_cache(*_: Any) -> bool:
        """Empty GDAL's cache, which would keep every block read, up to 5 % of all memory."""
        raster.GetRasterBand(1).FlushCache()
        return True

    levels = math.ceil(math.log2(max(layout.grid.shape) / BLOCK))
    if levels > 0:
        factors = [2**level for level in range(1, levels + 1)]
        raster.BuildOverviews(layout.overviews, factors, drop_cache)


def _create(path: str, layout: RasterLayout) -> Any:
    """Return a new, empty GeoTIFF with the layout's georeferencing, tags and legend."""
    grid = layout.grid
    height, width = grid.shape
    # Without PHOTOMETRIC, three or four byte bands would be taken for colours and transparency.
    options = [*_GEOTIFF_OPTIONS, f"PHOTOMETRIC={'PALETTE' if layout.legend else 'MINISBLACK'}"]
    if layout.overviews or (layout.tile and layout.tile[1] < width):
        side = layout.tile[1] if layout.tile and not layout.overviews else BLOCK
        options += ["TILED=YES", f"BLOCKXSIZE={side}", f"BLOCKYSIZE={side}"]
    elif layout.tile:
        options.append(f"BLOCKYSIZE={layout.tile[0]}")
    size = (width, height, len(layout.bands), gdal_type(layout.dtype))
    raster = gdal.GetDriverByName("GTiff").Create(path, *size, options)
    if raster is None:
        raise RuntimeError(gdal.GetLastErrorMsg())
    if grid.georeferenced:
        raster.SetGeoTransform(grid.transform)
    if grid.crs:
        raster.SetProjection(grid.crs)
    names = {code: name for code, (name, _) in layout.legend.items()}
    tags = dict(layout.tags)
    if names:
        tags[CLASSES_TAG] = json.dumps(names)
    raster.SetMetadata(tags)
    for number, name in enumerate(layout.bands, 1):
        band = raster.GetRasterBand(number)
        band.SetDescription(name)
        if layout.nodata is not None:
            band.SetNoDataValue(layout.nodata)
        if layout.legend:
            _set_legend(band, layout.legend)
    return raster


def _set_legend(band: Any, legend: Mapping[int, tuple[str, str]]) -> None:
    names = [""] * (max(legend) + 1)
    colours = gdal.ColorTable()
    for code, (name, colour) in legend.items():
        names[code] = name
        colours.SetColorEntry(code, (*bytes.fromhex(colour[1:]), 255))
    band.SetCategoryNames(names)
    band.SetColorTable(colours)


def checked(path: str, function: Any, *arguments: Any) -> Any:
    """Return the result of a GDAL call that writes `path`, or raise an `InputError` if it fails.

    It works whether GDAL's exceptions are on or off in the host program.
    """
    try:
        gdal.ErrorReset()
        result = function(*arguments)
        if gdal.GetLastErrorType() >= gdal.CE_Failure:
            raise RuntimeError(gdal.GetLastErrorMsg())
    except RuntimeError as error:
        raise unwritable(Path(path).name, error) from error
    return result


def unwritable(file: str, cause: object) -> InputError:
    """Return the error to raise for a file that cannot be written."""
    return InputError(
        "Cannot write {file} ({cause}). Choose a file in a folder that you can write to, on a "
        "disk with room.",
        file=file,
        cause=cause,
    )


def gdal_type(dtype: str) -> int:
    """Return GDAL's code for one of numpy's types."""
    return int(gdal.GetDataTypeByName("Byte" if dtype == "uint8" else dtype))
