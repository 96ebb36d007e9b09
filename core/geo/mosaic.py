"""The Voronoi cells of sample points: which touch, and along what edge.

Samples at the very same point, a "place", share one cell.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from ..arrays import Array
from .sites import Sites

#: Two cells touch only if their edge is longer than this share of the distance between them.
_LEAST_EDGE_SHARE = 0.01


@dataclass(frozen=True)
class VoronoiDiagram:
    """A Voronoi diagram. Cells are numbered as `Sites.place`; -1 is all far beyond the map."""

    #: For each cell, the index of its first site.
    first: Array
    #: The two cells that each edge parts: shape (edges, 2).
    neighbours: Array
    #: The two ends of each edge in `Sites.plane`: shape (edges, 2, 2).
    edges: Array


def voronoi_diagram(sites: Sites) -> VoronoiDiagram:
    """Return the sites' Voronoi diagram, as the dual of their Delaunay triangulation."""
    first = np.unique(sites.place, return_index=True)[1]
    frame = sites.plane.forward(sites.frame)
    reach = np.ptp(np.vstack([frame, sites.uv]), axis=0).max()
    centre = sites.uv.mean(axis=0)
    guards = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) * 3 * reach  # They close every cell.
    # scipy's Voronoi gives lists, whose making stops all other threads for tenths of a second.
    mesh = Delaunay(np.vstack([sites.uv[first] - centre, guards]))
    # The cells' corners are the triangles' circumcentres, here from their facets on Qhull's
    # paraboloid. Triangles on one circle, as on a grid, share a facet, and so the very same centre.
    corners = centre - mesh.equations[:, :2] / (2 * mesh.paraboloid_scale * mesh.equations[:, 2:3])
    # Each pair of adjacent triangles, once. It gives the edge between their two shared sites.
    triangle, opposite = np.nonzero(mesh.neighbors > np.arange(len(corners))[:, None])
    edges = corners[np.column_stack([triangle, mesh.neighbors[triangle, opposite]])]
    parted = mesh.simplices[triangle[:, None], (opposite[:, None] + (1, 2)) % 3]
    borders_a_site = parted.min(axis=1) < len(first)
    has_length = (edges[:, 0] != edges[:, 1]).any(axis=1)
    kept = borders_a_site & has_length
    neighbours = np.where(parted < len(first), parted, -1)
    return VoronoiDiagram(first, neighbours[kept], edges[kept])


def touching(sites: Sites) -> Array:
    """Return the (pairs, 2) places whose Voronoi cells share an edge inside the mapped area."""
    mosaic = voronoi_diagram(sites)
    inner = mosaic.neighbours.min(axis=1) >= 0
    pairs = mosaic.neighbours[inner]
    edges = mosaic.edges[inner]
    pair_sites = sites.uv[mosaic.first][pairs]
    middle = pair_sites.mean(axis=1)
    # An edge through the middle between its two sites is on the map, wherever it ends.
    crosses = ((edges[:, 0] - middle) * (edges[:, 1] - middle)).sum(axis=1) <= 0
    on_map = Delaunay(sites.frame).find_simplex(sites.plane.inverse(edges.reshape(-1, 2))) >= 0
    ends_on_map = on_map.reshape(-1, 2).any(axis=1)
    edge_length = np.linalg.norm(edges[:, 0] - edges[:, 1], axis=1)
    site_distance = np.linalg.norm(pair_sites[:, 0] - pair_sites[:, 1], axis=1)
    return pairs[(crosses | ends_on_map) & (edge_length > _LEAST_EDGE_SHARE * site_distance)]
