"""Blocks as polygons that hold exactly their own samples."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, members
from ..geo import shapes
from ..geo.grid import Window
from ..geo.sites import Sites
from ..samples.samples import Samples
from .split import Split
from .tiling import Tiling

#: Pieces per edge where straight lines of the plane bend on the map.
EDGE_PIECES = 24


def block_outlines(samples: Samples, split: Split) -> list[shapes.Geometry]:
    """One multipolygon per block, in the samples' CRS, cut to the mapped area."""
    if split.tiling is None or split.cells is None:
        raise ValueError("This split was given as polygons; it has no outlines of its own.")
    sites = samples.sites
    frame = shapes.polygon(sites.frame)
    outlines = []
    for cell in split.cells:
        tile = shapes.polygon(_on_map(split.tiling.corners(cell), sites))
        outlines.append(tile if frame.Contains(tile) else tile.Intersection(frame))
    _follow_label_shapes(outlines, samples, split, split.tiling, split.cells)
    return [shapes.multipolygon([outline]) for outline in outlines]


def _on_map(ring: Array, sites: Sites) -> Array:
    if not sites.ground.flat:
        pieces = np.linspace(ring, np.roll(ring, -1, axis=0), EDGE_PIECES, endpoint=False, axis=1)
        ring = pieces.reshape(-1, 2)
    return sites.plane.inverse(ring)


def _follow_label_shapes(
    outlines: list[shapes.Geometry], samples: Samples, split: Split, tiling: Tiling, cells: Array
) -> None:
    """Bend the edges around the label polygons that were kept whole."""
    sites = samples.sites
    if sites.grid is None or sites.pixels is None:
        return
    moved = np.flatnonzero((tiling.cells(sites.uv) != cells[split.block]).any(axis=1))
    block_at = {tuple(cell): block for block, cell in enumerate(cells.tolist())}
    around = np.argwhere(np.ones((5, 5))) - 2
    for index in members(split.block[moved]):
        block, pixels = split.block[moved[index[0]]], sites.pixels[moved[index]]
        window = Window.around(pixels)
        mask = np.zeros(window.shape, np.uint8)
        mask[tuple((pixels - window[:2]).T)] = 1
        patch = shapes.trace(mask, sites.grid.transform_from(*window[:2]))[1].MakeValid()
        for cell in (cells[block] + around).tolist():
            other = block_at.get(tuple(cell))
            if other == block:
                outlines[block] = outlines[block].Union(patch)
            elif other is not None and outlines[other].Intersects(patch):
                outlines[other] = outlines[other].Difference(patch)
