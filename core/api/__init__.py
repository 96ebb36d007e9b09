"""GeoHoldout from Python, without QGIS or GDAL.

>>> import numpy as np
>>> xy = np.random.default_rng(0).uniform(0, 1000, (200, 2))
>>> folds = list(GridKFold(xy, block_size=200, buffer=30).split())
>>> len(folds), sum(len(test) for train, test in folds)
(5, 200)
"""

from .accuracy import map_accuracy
from .applicable import applicability
from .comparison import compare
from .diagnosis import diagnose
from .estimators import evaluate
from .improvement import improve
from .inputs import read_samples
from .places import from_degrees, from_pixels
from .saved_model import load_model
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
    "applicability",
    "compare",
    "diagnose",
    "evaluate",
    "from_degrees",
    "from_pixels",
    "improve",
    "load_model",
    "map_accuracy",
    "read_samples",
]
