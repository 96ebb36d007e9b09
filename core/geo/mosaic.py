"""The Voronoi cells of a set of sites: which touch, and along what edge."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from ..arrays import Array
from .sites import Sites


@dataclass(frozen=True)
class Mosaic:
    """Cells are numbered as `Sites.place`; -1 is everything far beyond the mapped area."""

    #: A site of each cell.
    first: Array
    #: For each edge: the two cells that it parts, and its two ends in the sites' plane.
    neighbours: Array
    edges: Array


def mosaic_of(sites: Sites) -> Mosaic:
    first = np.unique(sites.place, return_index=True)[1]
    frame = sites.plane.forward(sites.frame)
    reach = np.ptp(np.vstack([frame, sites.uv]), axis=0).max()
    centre = sites.uv.mean(axis=0)
    guards = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) * 3 * reach  # They close every cell.
    # Voronoi would give lists, whose making stops all other threads for tenths of a second.
    mesh = Delaunay(np.vstack([sites.uv[first] - centre, guards]))
    # Triangles on one circle, as on a grid, share their plane, and so have the very same centre.
    corners = centre - mesh.equations[:, :2] / (2 * mesh.paraboloid_scale * mesh.equations[:, 2:3])
    triangle, opposite = np.nonzero(mesh.neighbors > np.arange(len(corners))[:, None])
    edges = corners[np.column_stack([triangle, mesh.neighbors[triangle, opposite]])]
    parted = mesh.simplices[triangle[:, None], (opposite[:, None] + (1, 2)) % 3]
    real = (parted.min(axis=1) < len(first)) & (edges[:, 0] != edges[:, 1]).any(axis=1)
    return Mosaic(first, np.where(parted < len(first), parted, -1)[real], edges[real])


def touching(sites: Sites) -> Array:
    """The pairs of places whose cells share an edge inside the mapped area."""
    mosaic = mosaic_of(sites)
    inner = mosaic.neighbours.min(axis=1) >= 0
    pairs, edges = mosaic.neighbours[inner], mosaic.edges[inner]
    ends = sites.uv[mosaic.first][pairs]
    middle = ends.mean(axis=1)
    crosses = ((edges[:, 0] - middle) * (edges[:, 1] - middle)).sum(axis=1) <= 0
    on_map = Delaunay(sites.frame).find_simplex(sites.plane.inverse(edges.reshape(-1, 2))) >= 0
    length, apart = (np.linalg.norm(two[:, 0] - two[:, 1], axis=1) for two in (edges, ends))
    return pairs[(crosses | on_map.reshape(-1, 2).any(axis=1)) & (length > 0.01 * apart)]
