"""The importarray workflow: an array file, such as .mat or .npy, as a raster."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Grid, Window
from ..geo.writing import RasterLayout
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from ..samples.rasters.array_axes import Axes, as_cube
from ..samples.rasters.array_files import Variable, read_array
from ..samples.rasters.file_blocks import READ_CELLS
from ..samples.rasters.raster import Raster, RasterSource

#: The variables in which the unmixing benchmarks give their image's height.
HEIGHTS = ("nRow", "H", "rows")
#: More bands than this are refused, as a sign that the axes were mistaken.
MAX_BANDS = 10_000


@dataclass(frozen=True)
class Imported:
    """An array as (bands, rows, columns), and the layout of the raster to be written from it."""

    cube: Array
    layout: RasterLayout

    def tiles(self, progress: Progress) -> Iterator[tuple[Window, list[Array]]]:
        """Yield strips of whole rows: each one's window, and its values band by band."""
        height, width = self.layout.grid.shape
        rows = self.layout.tile[0] if self.layout.tile else 1
        for top in range(0, height, rows):
            progress.update(top / height)
            yield (
                Window(top, 0, min(top + rows, height), width),
                list(self.cube[:, top : top + rows]),
            )


def import_array(
    path: Path,
    variable: str | None,
    axes: Axes,
    rows: int | None,
    pixel_size: float | None,
    like: RasterSource | None,
    nodata: float | None,
    progress: Progress,
) -> Imported:
    """Return a file's array, ready to be written as a raster.

    `rows` is the image's height, for an array that lists its pixels. The grid is that of the raster
    `like`, or else has no CRS and pixels of `pixel_size`.
    """
    if pixel_size is not None and (like or pixel_size <= 0):
        raise InputError("Give a PIXEL_SIZE above 0, or a raster as LIKE, not both.")
    variables, array = read_array(path, variable)
    grid = Raster(like).grid if like else None
    rows = rows or (grid.shape[0] if grid else _height(variables, array))
    cube = as_cube(array, axes, rows, path.suffix.lower() == ".mat")
    bands, height, width = cube.shape
    size = tr(
        "{bands} of {rows} and {columns}",
        bands=counted(bands, "band"),
        rows=counted(height, "row"),
        columns=counted(width, "column"),
    )
    if bands > MAX_BANDS or (grid and grid.shape != (height, width)):
        raise InputError(
            "The array would give {size}, which is over {limit:,} bands or not the size of LIKE. "
            "Set AXES, or choose another VARIABLE.",
            size=size,
            limit=MAX_BANDS,
        )
    progress.note("Read {size}.", size=size)
    step = pixel_size or 1.0
    grid = grid or Grid((height, width), (0.0, step, 0.0, 0.0, 0.0, -step))
    names = [f"band {number}" for number in range(1, bands + 1)]
    strip_rows = int(np.clip(READ_CELLS // (bands * width), 1, min(height, 64)))
    tile = (strip_rows, width)
    return Imported(cube, RasterLayout(grid, names, _storage(cube), nodata, tile=tile))


def _height(variables: dict[str, Variable], array: Array) -> int | None:
    """Return the image's height from a variable that states it, or from labels beside a cube."""
    for name in HEIGHTS:
        if name in variables and np.prod(variables[name].shape) == 1:
            return int(np.ravel(variables[name].load())[0])
    planes = (array.shape[:2], array.shape[1:]) if array.ndim == 3 else ()
    heights = {each.shape[0] for each in variables.values() if each.shape in planes}
    return heights.pop() if len(heights) == 1 else None


def _storage(cube: Array) -> str:
    """Return a data type that every GDAL writes, and that holds the values exactly."""
    name = cube.dtype.name
    if name in ("int64", "uint64"):
        return "int32" if int(cube.min()) >= -(2**31) and int(cube.max()) < 2**31 else "float64"
    wider = {"bool": "uint8", "int8": "int16", "float16": "float32", "float128": "float64"}
    return wider.get(name, name)
