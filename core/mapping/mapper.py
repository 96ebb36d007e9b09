"""Drawing maps of an image, tile by tile in bounded memory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ..arrays import Array
from ..evaluation.learner import Check
from ..evaluation.runners import Job, run_ahead
from ..geo.areas import PixelAreas
from ..geo.grid import Window
from ..geo.writing import RasterLayout
from ..progress import Progress
from ..samples.areas.map_area import Polygons
from ..samples.rasters.array_raster import WindowInMemory
from ..unlabelled.land import Image
from .coverage import Coverage
from .layouts import NO_FLAG, tile_windows

#: The pixels of one job. With fewer, the threads wait for Python, and more take much memory.
PART_PIXELS = 65_536


class Draws(Protocol):
    """Gives the values of some maps at an image's pixels."""

    def hastened(self, image: Image, progress: Progress) -> Draws:
        """Return what draws all of a large image sooner, or else itself."""

    def __call__(self, image: Image, pixels: Array) -> dict[str, Array]:
        """Return each map's values at some pixels, which have data."""


@dataclass
class Mapper:
    """Draws the maps that are in `layouts`, tile by tile on several threads."""

    image: Image
    #: How far `draw` reads around a pixel.
    halo: int
    draw: Draws
    layouts: dict[str, RasterLayout]
    #: The share outside the area of applicability. Once all tiles of the map "inside" are drawn, it
    #: is that of all pixels.
    coverage: Coverage
    threads: int | None
    #: If given, only the pixels whose centres lie in these polygons are drawn.
    clip: Polygons | None = None

    def tiles(self, progress: Progress) -> Iterator[tuple[Window, dict[str, Array]]]:
        """Yield each tile's maps. The next is read, and the last written, while threads draw."""
        windows = tile_windows(self.image, self.halo)
        inside = self.layouts.get("inside")
        areas = inside and PixelAreas(inside.grid)
        outside = 0.0
        total = 0.0
        draw = self.draw.hastened(self.image, progress)
        jobs = (self._jobs(draw, window) for window in windows)
        for window, parts in zip(windows, run_ahead(jobs, len(windows), self.threads, progress)):
            maps = {
                name: np.full(window.shape, layout.nodata, layout.dtype)
                for name, layout in self.layouts.items()
            }
            for part in parts:
                slices = part.window.relative_to(window).slices
                for name in maps.keys() & part.values.keys():
                    maps[name][slices][part.is_drawn] = part.values[name]
            if areas:
                area = areas.within(window)
                outside += area[maps["inside"] == 0].sum()
                total += area[maps["inside"] != NO_FLAG].sum()
            yield window, maps
        if total:
            self.coverage = replace(self.coverage, share_outside=outside / total, sampled=None)

    def _jobs(self, draw: Draws, window: Window) -> list[Job[_Part]]:
        """Read a tile, and return a job for each of its parts. One that is clipped off has none."""
        wanted = self.clip.cover(window) if self.clip else np.ones(window.shape, bool)
        if not wanted.any():
            return []
        raster = self.image.raster
        numbers = [band.number for band in self.image.bands]
        held = WindowInMemory(
            raster, window.grown(self.halo, self.halo, raster.grid.shape), numbers
        )
        image = replace(self.image, raster=held)

        def draw_part(part: Window, _: Check) -> _Part:
            is_drawn = wanted[part.relative_to(window).slices] & held.has_data(part)
            pixels = np.argwhere(is_drawn) + part[:2]
            return _Part(part, is_drawn, draw(image, pixels) if len(pixels) else {})

        return [partial(draw_part, part) for part in _parts(window, PART_PIXELS)]


@dataclass(frozen=True)
class _Part:
    """Each map's `values` at those pixels of a `window` that are drawn."""

    window: Window
    is_drawn: Array
    values: Mapping[str, Array]


def _parts(window: Window, most: int) -> list[Window]:
    """Cut a window into parts of one size, which are about square and have at `most` pixels."""
    height, width = window.shape
    parts_down = math.ceil(height / math.sqrt(most))
    rows = math.ceil(height / parts_down)
    parts_across = math.ceil(width / (most // rows))
    columns = math.ceil(width / parts_across)
    return window.tiles(rows, columns)
