"""The provider `geoholdout`."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingProvider

from ..core import __version__
from .algorithms.applicability import ApplicabilityAlgorithm
from .algorithms.auditsplit import AuditSplitAlgorithm
from .algorithms.autocorrelation import AutocorrelationAlgorithm
from .algorithms.blocksplit import BlockSplitAlgorithm
from .algorithms.buffercurve import BufferCurveAlgorithm
from .algorithms.buffermask import BufferMaskAlgorithm
from .algorithms.diagnose import DiagnoseAlgorithm
from .algorithms.errormap import ErrorMapAlgorithm
from .algorithms.evaluate import EvaluateAlgorithm
from .algorithms.examplescene import ExampleSceneAlgorithm
from .algorithms.importarray import ImportArrayAlgorithm
from .algorithms.mapaccuracy import MapAccuracyAlgorithm
from .algorithms.replay import ReplayAlgorithm
from .algorithms.samplingplan import SamplingPlanAlgorithm
from .algorithms.scorepredictions import ScorePredictionsAlgorithm
from .algorithms.semivariogram import SemivariogramAlgorithm
from .icon import icon

ALGORITHMS = (
    DiagnoseAlgorithm,
    EvaluateAlgorithm,
    BufferCurveAlgorithm,
    ErrorMapAlgorithm,
    ScorePredictionsAlgorithm,
    ReplayAlgorithm,
    ApplicabilityAlgorithm,
    SamplingPlanAlgorithm,
    MapAccuracyAlgorithm,
    ImportArrayAlgorithm,
    ExampleSceneAlgorithm,
    BlockSplitAlgorithm,
    BufferMaskAlgorithm,
    AuditSplitAlgorithm,
    SemivariogramAlgorithm,
    AutocorrelationAlgorithm,
)


class GeoHoldoutProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "geoholdout"

    def name(self) -> str:
        return "GeoHoldout"

    def versionInfo(self) -> str:
        return __version__

    def icon(self) -> Any:
        return icon()

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
