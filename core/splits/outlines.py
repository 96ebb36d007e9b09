"""The blocks of a split as polygons, each of which holds exactly its own samples.

Blocks are laid out in a plane with ground units (`Sites.plane`), and drawn back on the map here.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array, members
from ..geo import shapes
from ..geo.grid import Window
from ..geo.mosaic import voronoi_diagram
from ..geo.sites import Sites
from ..samples.samples import Samples
from .split import Split

#: Pieces per edge where straight lines of the plane bend on the map.
EDGE_PIECES = 24


def block_outlines(samples: Samples, split: Split) -> list[shapes.Geometry]:
    """Return a multipolygon for each block, in the samples' CRS, cut to the mapped area.

    The list is empty where dates are held out.
    """
    sites = samples.sites
    if split.crossed:  # Blocks of dates lie on top of each other.
        return []
    if split.tiling is None or split.cells is None:
        return _nearest_sample_outlines(sites, split)
    # The samples that went to another tile than they lie in, to keep a label polygon whole.
    moved = np.flatnonzero((split.tiling.cells(sites.uv) != split.cells[split.block]).any(axis=1))
    if len(moved) and sites.grid is None:
        return _nearest_sample_outlines(sites, split)
    frame = shapes.polygon(sites.frame)
    outlines = []
    for cell in split.cells:
        tile = shapes.polygon(sites.plane.inverse(_densified(split.tiling.corners(cell), sites)))
        outlines.append(tile if frame.Contains(tile) else tile.Intersection(frame))
    _follow_label_shapes(outlines, sites, split.block, split.cells, moved)
    return [shapes.multipolygon([outline]) for outline in outlines]


def _densified(ring: Array, sites: Sites) -> Array:
    """Return a ring with more vertices along its edges, if these bend on the map."""
    if sites.ground.flat:
        return ring
    pieces = np.linspace(ring, np.roll(ring, -1, axis=0), EDGE_PIECES, endpoint=False, axis=1)
    return pieces.reshape(-1, 2)


def _nearest_sample_outlines(sites: Sites, split: Split) -> list[shapes.Geometry]:
    """Return outlines that give every point of the mapped area to its nearest sample's block."""
    mosaic = voronoi_diagram(sites)
    block_of = np.append(split.block[mosaic.first], -1)
    sides = block_of[mosaic.neighbours]
    borders = np.flatnonzero(sides[:, 0] != sides[:, 1])
    owners = sides[borders].ravel()
    tree = cKDTree(sites.uv[mosaic.first])
    frame = shapes.polygon(sites.plane.forward(_densified(sites.frame, sites)))
    step = float(np.ptp(sites.uv, axis=0).max()) / 200
    outlines = []
    # Each border has two owners in a row. The first group of owners is -1, the outside.
    for block, index in enumerate(members(owners)[1:]):
        faces = shapes.faces(mosaic.edges[borders[index // 2]])
        if len(faces) > 1:  # Some may be holes, which other blocks fill.
            nearest = tree.query([shapes.inner_point(face) for face in faces])[1]
            faces = [face for face, owner in zip(faces, block_of[nearest]) if owner == block]
        faces = [face if frame.Contains(face) else face.Intersection(frame) for face in faces]
        outline = shapes.multipolygon(faces)
        if not sites.ground.flat:
            outline.Segmentize(step)
        if not sites.ground.flat or sites.ground.scale != 1:
            shapes.move_vertices(outline, sites.plane.inverse)
        outlines.append(outline)
    return outlines


def _follow_label_shapes(
    outlines: list[shapes.Geometry], sites: Sites, blocks: Array, cells: Array, moved: Array
) -> None:
    """Bend the outlines, in place, around the label polygons that were kept whole."""
    if sites.grid is None or sites.pixels is None:
        return
    block_at = {tuple(cell): block for block, cell in enumerate(cells.tolist())}
    around = np.argwhere(np.ones((5, 5))) - 2  # The offsets of the tiles up to two away.
    for index in members(blocks[moved]):
        block = blocks[moved[index[0]]]
        pixels = sites.pixels[moved[index]]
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
