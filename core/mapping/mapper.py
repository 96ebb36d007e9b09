"""Drawing maps of an image, tile by tile in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from ..evaluation.runners import Job, run_ahead
from ..geo.areas import PixelAreas
from ..geo.grid import Window
from ..geo.writing import RasterLayout
from ..progress import Progress
from ..samples.array_raster import HeldWindow
from ..samples.map_area import Polygons
from ..unlabelled.land import Image
from .coverage import Coverage
from .layouts import NO_FLAG, tile_windows

#: The pixels of one job. Context features take much memory. Without them, trees are the faster
#: the more pixels they get, so all threads share this many.
PART_PIXELS, SHARED_PIXELS = 16_384, 524_288
#: From a part of the image and some of its pixels, which have data, to their values in each map.
Draw = Callable[[Image, Array], Mapping[str, Any]]


@dataclass
class Mapper:
    """Draws the maps that are in `layouts`. `coverage` is whole once all tiles are."""

    image: Image
    #: How far `draw` reads around a pixel.
    halo: int
    draw: Draw
    layouts: dict[str, RasterLayout]
    coverage: Coverage
    threads: int | None
    part_pixels: int = PART_PIXELS
    #: If given, only the pixels whose centres lie in these polygons are drawn.
    clip: Polygons | None = None

    def tiles(self, progress: Progress) -> Iterator[tuple[Window, dict[str, Array]]]:
        """The next tile is read, and the last one written, while the threads draw."""
        windows, inside = tile_windows(self.image), self.layouts.get("inside")
        areas, outside, total = inside and PixelAreas(inside.grid), 0.0, 0.0
        drawn = run_ahead(map(self._jobs, windows), len(windows), self.threads, progress)
        for window, parts in zip(windows, drawn):
            maps = {
                name: np.full(window.shape, layout.nodata, layout.dtype)
                for name, layout in self.layouts.items()
            }
            for pixels, values in parts:
                for name in maps.keys() & values.keys():
                    maps[name][tuple((pixels - window[:2]).T)] = values[name]
            if areas:
                area = areas.within(window)
                outside += area[maps["inside"] == 0].sum()
                total += area[maps["inside"] != NO_FLAG].sum()
            yield window, maps
        if total:
            self.coverage = replace(self.coverage, share_outside=outside / total, sampled=None)

    def _jobs(self, window: Window) -> list[Job[tuple[Array, Mapping[str, Any]]]]:
        """Read a tile, and return a job for each of its parts. One that is clipped off has none."""
        wanted = self.clip.cover(window) if self.clip else np.ones(window.shape, bool)
        if not wanted.any():
            return []
        raster = self.image.raster
        numbers = [band.number for band in self.image.bands]
        held = HeldWindow(raster, window.grown(self.halo, self.halo, raster.grid.shape), numbers)
        rows = min(window.shape[0], int(np.sqrt(self.part_pixels)))
        return [
            partial(self._part, held, part, wanted[part.relative_to(window).slices])
            for part in window.tiles(rows, self.part_pixels // rows)
        ]

    def _part(
        self, held: HeldWindow, part: Window, wanted: Array, _: Any
    ) -> tuple[Array, Mapping[str, Any]]:
        pixels = np.argwhere(wanted & held.has_data(part)) + part[:2]
        return pixels, self.draw(replace(self.image, raster=held), pixels) if len(pixels) else {}
