"""Recovering the pixel grid behind points that were taken from an image."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array
from .grid import Grid
from .sites import Sites

#: The pixel steps are sought among the nearest neighbours of at most this many points.
_PROBES = 5000
_NEIGHBOURS = 8
#: Two steps are at right angles if their cosine is below this.
_RIGHT_ANGLE_COSINE = 1e-4
#: How far from a pixel's centre a point may lie, in pixels.
_CENTRE_TOLERANCE = 1e-3


def with_pixels(sites: Sites) -> Sites:
    """Return the sites with a grid and their pixels in it, or unchanged if they fit no grid.

    They fit one if all are the centres of its pixels, and some of those pixels touch.
    """
    places = np.unique(sites.xy, axis=0)
    if sites.grid is not None or len(places) <= _NEIGHBOURS:
        return sites
    axes = _pixel_axes(places)
    if axes is None:
        return sites
    positions = (sites.xy - sites.xy[0]) @ np.linalg.inv(axes)
    pixels = np.round(positions).astype(np.int64)
    if np.abs(positions - pixels).max() > _CENTRE_TOLERANCE:
        return sites
    x, y = sites.xy[0] + (pixels.min(axis=0) - 0.5) @ axes
    pixels -= pixels.min(axis=0)
    transform = tuple(map(float, (x, axes[1, 0], axes[0, 0], y, axes[1, 1], axes[0, 1])))
    height, width = (pixels.max(axis=0) + 1).tolist()
    grid = Grid((height, width), transform, sites.crs, sites.ground)
    return replace(sites, grid=grid, pixels=pixels)


def _pixel_axes(places: Array) -> Array | None:
    """Return `Grid.axes`: the shortest step between points, and the shortest at right angles."""
    probes = places[:: len(places) // _PROBES + 1]
    _, nearest = cKDTree(places).query(probes, _NEIGHBOURS + 1)  # The first is the probe itself.
    steps = (places[nearest[:, 1:]] - probes[:, None]).reshape(-1, 2)
    lengths = np.linalg.norm(steps, axis=1)
    first = steps[lengths.argmin()]
    is_perpendicular = np.abs(steps @ first) < _RIGHT_ANGLE_COSINE * lengths * lengths.min()
    if not is_perpendicular.any():
        return None
    second = steps[is_perpendicular][lengths[is_perpendicular].argmin()]
    down, across = sorted((first, second), key=lambda step: abs(step[0]) / np.hypot(*step))
    # Rows run to the south, and columns to the east.
    return np.array([down * -np.sign(down[1]), across * np.sign(across[0])])
