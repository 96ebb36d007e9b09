"""geoholdout:diagnose"""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.diagnose import run_diagnosis
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.target import add_target, read_target
from .errormap import add_error_outputs, write_errors
from .evaluate import EvaluateAlgorithm, read_request, write_validation


class DiagnoseAlgorithm(EvaluateAlgorithm):
    def about(self) -> tuple[str, str]:
        return tr("Diagnose"), tr(
            "Start here. From an image and its labels alone, this tells whether a random split's "
            "score is inflated by neighbour leakage, whether the model fails to generalise, or "
            "both, and which score to quote for what.\n"
            "It measures the autocorrelation, chooses blocks and a buffer, checks the buffer by "
            "its curve, and splits the drop into its causes. With target labels from another "
            "region or date, it also measures the shift."
        )

    def define(self, form: Form) -> None:
        super().define(form)
        add_target(form)
        form.advanced.number(
            "REQUIRED_SCORE",
            tr("Required score"),
            tr("From 0 to 1. Missing it away from the labels counts as failing to generalise."),
        )
        add_error_outputs(form, "ERRORS")

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        required = arguments["REQUIRED_SCORE"]
        if required is not None and required > 1:
            raise InputError(
                "REQUIRED_SCORE is {required:g}, but scores run to 1. For 85 %, give 0.85.",
                required=required,
            )
        request = read_request(arguments, progress.part(0, 0.01))
        target = read_target(arguments, progress.part(0.01, 0.02))
        validation = run_diagnosis(
            request, target, arguments["TARGET_RASTER"], required, progress.part(0.02, 0.96)
        )
        write_errors(validation.scoring, "ERRORS", outputs, progress.part(0.96, 0.96))
        write_validation(validation, outputs, progress)
