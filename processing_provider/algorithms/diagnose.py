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
    ID = "diagnose"

    def displayName(self) -> str:
        return tr("Diagnose")

    def shortHelpString(self) -> str:
        return tr(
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
        form.words(VERDICT=tr("Verdict"))
        form.figures(
            SCORE_MAP=tr("Score over this map"),
            SCORE_TARGET=tr("Score on the target"),
            SCORE_NEW_REGION_LOW=tr("Lowest score to expect in a like region"),
            SCORE_NEW_REGION_HIGH=tr("Highest score to expect in a like region"),
            SCORE_LOCATION_ONLY=tr("Random score of the nearest training label"),
            SCORE_NO_SKILL=tr("Score of the best constant answer"),
            PART_SAMPLE_SIZE=tr("Drop from sample size"),
            PART_UNSEEN_CLASSES=tr("Drop from unseen classes"),
            PART_LABEL_MIX=tr("Drop from the label mix"),
            NET_LEAKAGE=tr("Drop from leakage"),
            NET_SHIFT=tr("Drop from shift"),
            PART_LEAKAGE=tr("Drop from leakage and the spatial folds' label mix"),
            PART_SHIFT=tr("Drop from shift and the target's label mix"),
            PLATEAU=tr("Start of the buffer curve's plateau"),
            RANGE=tr("Range of the residuals at the labels"),
            MORAN_I=tr("Moran's I of the labels"),
            SHARE_OUTSIDE=tr("Share of the scene outside the area of applicability"),
        )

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
        diagnosis, coverage = validation.sections["diagnosis"], validation.sections["coverage"]
        parts, region = diagnosis.evidence.parts, diagnosis.new_region
        outputs.figures(
            VERDICT=diagnosis.verdict.code,
            SCORE_MAP=diagnosis.map and diagnosis.map.value,
            SCORE_TARGET=diagnosis.target and diagnosis.target.score.value,
            SCORE_NEW_REGION_LOW=region and region.low,
            SCORE_NEW_REGION_HIGH=region and region.high,
            SCORE_LOCATION_ONLY=diagnosis.location_only,
            SCORE_NO_SKILL=diagnosis.no_skill,
            PART_SAMPLE_SIZE=parts.sample_size.value,
            PART_UNSEEN_CLASSES=parts.unseen_classes.value,
            PART_LABEL_MIX=parts.label_mix.value,
            PART_LEAKAGE=parts.leakage.value,
            PART_SHIFT=parts.shift and parts.shift.value,
            NET_LEAKAGE=parts.net_leakage.value,
            NET_SHIFT=parts.net_shift and parts.net_shift.value,
            PLATEAU=validation.sections["curve"].plateau,
            RANGE=validation.sections["ranges"].residual.fit.range,
            MORAN_I=validation.sections["correlation"].overall.moran,
            SHARE_OUTSIDE=coverage and coverage.share_outside,
        )
        write_errors(validation.scoring, "ERRORS", outputs, progress.part(0.96, 0.96))
        write_validation(validation, outputs, progress)
