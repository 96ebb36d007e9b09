"""Finding groups of points that lie far apart for their size, such as two study sites."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from ..arrays import Array, members, renumber
from .sites import Sites

#: Before clustering, points are pooled in square cells, of which this many span their diagonal.
CELLS = 96
#: The gaps between sites are this many times those within them, and half a site's width or more.
GAP_RATIO = 2.5


def far_sites(sites: Sites, most: int, largest_share: float = 1.0) -> Array | None:
    """Return the number of each point's study site, or None if there are no separate sites.

    It takes the fewest single-linkage clusters, from 2 to `most`, that lie far apart and of which
    none holds more than `largest_share` of the points.
    """
    side = sites.diagonal / CELLS
    if side == 0:
        return None
    # As complex numbers, each cell's two indices are one key.
    cell_keys = np.floor((sites.uv - sites.uv.min(axis=0)) / side) @ (1, 1j)
    _, first, cell = np.unique(cell_keys, return_index=True, return_inverse=True)
    tree = linkage(sites.uv[first], "single")
    gaps = np.append(tree[::-1, 2], 0)  # The distances at which clusters merge, widest first.
    for count in range(2, min(most, len(first)) + 1):
        gap_between = gaps[count - 2]
        gap_within = max(gaps[count - 1], side)
        if gap_between < GAP_RATIO * gap_within:
            continue
        site = renumber(fcluster(tree, count, "maxclust")[cell])
        widest = max(np.hypot(*np.ptp(sites.uv[index], axis=0)) for index in members(site))
        if 2 * gap_between >= widest and np.bincount(site).max() <= largest_share * len(site):
            return site
    return None
