"""How many validation samples each stratum of a map gets."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..statistics.map_accuracy import Z

#: Of check points.
MOST_STRATA = 10
LEAST_PER_STRATUM = 3


def for_check_points(count: int, strata: int | None = None) -> Array:
    """Return the sizes of the strata of `count` check points, which are as even as can be."""
    strata = strata or int(np.clip(count // LEAST_PER_STRATUM, 1, MOST_STRATA))
    return np.array([len(each) for each in np.array_split(np.arange(count), strata)])


def for_margin(shares: Array, pixels: Array, margin: float, accuracy: float, least: int) -> Array:
    """Cochran's sample size in proportion to area, with rare classes raised to `least`."""
    size = (Z / margin) ** 2 * accuracy * (1 - accuracy)
    # The variance of a stratum's mean is estimated with one sample fewer than it has.
    return np.minimum(np.maximum(np.ceil(size * shares) + 1, least), pixels).astype(np.int64)


def for_count(shares: Array, pixels: Array, count: int, least: int) -> Array:
    """Exactly `count` samples: `least` for each class, and the rest where they do most good."""
    sizes = np.minimum(least, pixels)
    for _ in range(count - sizes.sum()):
        gain = np.where(sizes < pixels, shares**2 / (sizes * (sizes + 1.0)), -1)
        sizes[gain.argmax()] += 1
    return sizes


def expected_margin(shares: Array, sizes: Array, accuracy: float) -> float:
    """The 95 % margin of overall accuracy, if each class has this user's accuracy."""
    return float(Z * np.sqrt(accuracy * (1 - accuracy) * (shares**2 / (sizes - 1).clip(1)).sum()))
