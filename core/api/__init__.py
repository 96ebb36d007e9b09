"""GeoHoldout from Python, without QGIS or GDAL.

>>> import numpy as np
>>> xy = np.random.default_rng(0).uniform(0, 1000, (200, 2))
>>> folds = list(GridKFold(xy, block_size=200, buffer=30).split())
>>> len(folds), sum(len(test) for train, test in folds)
(5, 200)
"""

from .diagnosis import diagnose
from .estimators import evaluate
from .places import from_degrees, from_pixels
from .splitters import (
    BufferedLeaveOneOut,
    DistanceMatchedKFold,
    GridKFold,
    HexagonKFold,
    KMeansKFold,
    RegionKFold,
    SpatialGroupKFold,
    WithinClassSplit,
)

__all__ = [
    "BufferedLeaveOneOut",
    "DistanceMatchedKFold",
    "GridKFold",
    "HexagonKFold",
    "KMeansKFold",
    "RegionKFold",
    "SpatialGroupKFold",
    "WithinClassSplit",
    "diagnose",
    "evaluate",
    "from_degrees",
    "from_pixels",
]
