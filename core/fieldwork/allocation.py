"""Allocates a validation sample: how many points each stratum of a map gets.

`shares` are the strata's shares of the map's area, and `pixels` their numbers of pixels.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..statistics.map_accuracy import Z

#: Check points are drawn in at most this many strata.
MOST_STRATA = 10
#: There are fewer strata where each would get fewer check points than this.
LEAST_PER_STRATUM = 3


def for_check_points(count: int, strata: int | None = None) -> Array:
    """Return the sizes of the strata of `count` check points, which are as even as can be."""
    strata = strata or int(np.clip(count // LEAST_PER_STRATUM, 1, MOST_STRATA))
    return np.array([len(points) for points in np.array_split(np.arange(count), strata)])


def for_margin(shares: Array, pixels: Array, margin: float, accuracy: float, least: int) -> Array:
    """Return the strata's sample sizes for a 95 % `margin` of overall accuracy.

    It is Cochran's sample size at the expected `accuracy`, shared in proportion to area, with rare
    classes raised to `least`.
    """
    size = (Z / margin) ** 2 * accuracy * (1 - accuracy)
    # The variance of a stratum's mean is estimated with one sample fewer than it has.
    proportional = np.ceil(size * shares) + 1
    return np.minimum(np.maximum(proportional, least), pixels).astype(np.int64)


def for_count(shares: Array, pixels: Array, count: int, least: int) -> Array:
    """Return the strata's sample sizes, which add up to `count`.

    Each gets `least`, and the rest go one by one where they narrow the margin most.
    """
    sizes = np.minimum(least, pixels)
    for _ in range(count - sizes.sum()):
        # One more sample takes a stratum's variance from share² / n to share² / (n + 1).
        gain = np.where(sizes < pixels, shares**2 / (sizes * (sizes + 1.0)), -1)
        sizes[gain.argmax()] += 1
    return sizes


def expected_margin(shares: Array, sizes: Array, accuracy: float) -> float:
    """Return the 95 % margin of overall accuracy, if each class has this user's `accuracy`."""
    variance = accuracy * (1 - accuracy) * (shares**2 / (sizes - 1).clip(1)).sum()
    return float(Z * np.sqrt(variance))
