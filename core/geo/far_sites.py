"""Groups of points that lie far apart for their size, such as two study sites."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from ..arrays import Array, members, renumber
from .sites import Sites

#: Points are pooled in this many cells along their diagonal.
CELLS = 96
#: The gaps between sites are this many times those within them, and half a site's width or more.
GAP_RATIO = 2.5


def far_sites(sites: Sites, most: int, largest_share: float = 1.0) -> Array | None:
    """Each point's site, for the fewest sites of which none holds more than `largest_share`."""
    side = sites.diagonal / CELLS
    if side == 0:
        return None
    cells = np.floor((sites.uv - sites.uv.min(axis=0)) / side) @ (1, 1j)
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    tree = linkage(sites.uv[first], "single")
    gaps = np.append(tree[::-1, 2], 0)
    for count in range(2, min(most, len(first)) + 1):
        gap = gaps[count - 2]
        if gap < GAP_RATIO * max(gaps[count - 1], side):
            continue
        site = renumber(fcluster(tree, count, "maxclust")[cell])
        widest = max(np.hypot(*np.ptp(sites.uv[own], axis=0)) for own in members(site))
        if 2 * gap >= widest and np.bincount(site).max() <= largest_share * len(site):
            return site
    return None
