"""geoholdout:diagnose"""

from __future__ import annotations

from ...core.progress import Progress
from ...core.studies.validation import run_diagnosis
from ...ui.look import tr
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from .evaluate import EvaluateAlgorithm, read_request, write_validation


class DiagnoseAlgorithm(EvaluateAlgorithm):
    ID = "diagnose"

    def displayName(self) -> str:
        return tr("Diagnose")

    def shortHelpString(self) -> str:
        return tr(
            "Start here. From an image and its labels alone, this measures the autocorrelation, "
            "chooses blocks and a buffer to suit it, scores a model under random and spatial "
            "splits, and writes a report with the evidence."
        )

    def define(self, form: Form) -> None:
        super().define(form)
        form.figures(
            RANGE=tr("Range of the residuals at the labels"), MORAN_I=tr("Moran's I of the labels")
        )

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        request = read_request(arguments, progress.part(0, 0.02))
        found = run_diagnosis(request, progress.part(0.02, 0.96))
        outputs.figures(
            RANGE=found.sections["ranges"].residual.fit.range,
            MORAN_I=found.sections["correlation"].overall.moran,
        )
        write_validation(found, outputs, progress)
