"""The pixel grid behind points that were taken from an image."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from .grid import Grid
from .sites import Sites


def with_pixels(sites: Sites) -> Sites:
    """The same sites on a grid, if all are the centres of its pixels and some of these touch."""
    places = np.unique(sites.xy, axis=0)
    if sites.grid is not None or len(places) < 9:
        return sites
    some = places[:: len(places) // 5000 + 1]
    steps = (places[cKDTree(places).query(some, 9)[1][:, 1:]] - some[:, None]).reshape(-1, 2)
    lengths = np.linalg.norm(steps, axis=1)
    first = steps[lengths.argmin()]
    square = np.abs(steps @ first) < 1e-4 * lengths * lengths.min()
    if not square.any():
        return sites
    second = steps[square][lengths[square].argmin()]
    down, across = sorted((first, second), key=lambda step: abs(step[0]) / np.hypot(*step))
    axes = np.array([down * -np.sign(down[1]), across * np.sign(across[0])])
    positions = (sites.xy - sites.xy[0]) @ np.linalg.inv(axes)
    pixels = np.round(positions).astype(np.int64)
    if np.abs(positions - pixels).max() > 1e-3:
        return sites
    x, y = sites.xy[0] + (pixels.min(axis=0) - 0.5) @ axes
    pixels -= pixels.min(axis=0)
    transform = tuple(map(float, (x, axes[1, 0], axes[0, 0], y, axes[1, 1], axes[0, 1])))
    height, width = (pixels.max(axis=0) + 1).tolist()
    return replace(
        sites, grid=Grid((height, width), transform, sites.crs, sites.ground), pixels=pixels
    )
