"""geoholdout:evaluate"""

from __future__ import annotations

from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.evaluate import Request, Validation, run_evaluation
from .. import compat, styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.model import add_further_fits, add_model, read_trial
from ..parameters.samples import add_samples, read_sample_source
from ..parameters.split import add_split, read_split_request
from ..tables import block_table, prediction_table


class EvaluateAlgorithm(Algorithm):
    ID = "evaluate"
    GROUP = "validation"
    TAGS = "spatial cross-validation,accuracy,leakage,error matrix,classification,regression"

    def displayName(self) -> str:
        return tr("Evaluate: random against spatial")

    def shortHelpString(self) -> str:
        return tr(
            "Scores one model under three protocols: random folds, random folds with as few "
            "training samples as the spatial split leaves, and blocks with a buffer.\n"
            "The score is overall accuracy for classes, and R² for numbers. The gap between the "
            "last two protocols is the loss that sample size does not explain."
        )

    def needs_scikit_learn(self, arguments: Arguments) -> bool:
        return True

    def define(self, form: Form) -> None:
        add_samples(form)
        add_split(form)
        add_model(form)
        add_further_fits(form)
        form.report_outputs()
        form.layer_output(
            "SPLIT",
            tr("Blocks"),
            tr("The first repeat's blocks, as polygons: block, fold and samples."),
            compat.POLYGON_LAYER,
        )
        form.layer_output(
            "PREDICTIONS",
            tr("Predictions"),
            tr("A point per sample, with its out-of-fold prediction and distance to training."),
            compat.POINT_LAYER,
        )
        form.figures(
            SCORE_RANDOM=tr("Score, random folds"),
            SCORE_MATCHED=tr("Score, random folds of the spatial folds' size"),
            SCORE_SPATIAL=tr("Score, spatial folds"),
            SCORE_SPATIAL_SD=tr("Standard deviation of the spatial score between repeats"),
            SCORE_WORST_FOLD=tr("Score of the worst spatial fold"),
            SCORE_LEAVE_ONE_OUT=tr("Score, buffered leave-one-out"),
            SCORE_SITES=tr("Score, whole sites held out"),
            GAP=tr("Size-matched minus spatial score"),
            SAMPLE_COUNT=tr("Samples"),
            BLOCK_SIZE_USED=tr("Block size used"),
            BUFFER_USED=tr("Buffer used"),
        )
        form.words(UNIT=tr("Distance unit"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        request = read_request(arguments, progress.part(0, 0.02))
        write_validation(run_evaluation(request, progress.part(0.02, 0.96)), outputs, progress)


def read_request(arguments: Arguments, progress: Progress) -> Request:
    trial, source = read_trial(arguments), read_sample_source(arguments, progress)
    split = read_split_request(arguments, source.crs, progress.part(1, 1))
    return Request(source, split, trial)


def write_validation(validation: Validation, outputs: Outputs, progress: Progress) -> None:
    splitting, evaluation = validation.splitting, validation.sections["evaluation"]
    plan = splitting.plan
    outputs.figures(
        SCORE_RANDOM=evaluation.random.score.mean,
        SCORE_MATCHED=evaluation.matched.score.mean,
        SCORE_SPATIAL=evaluation.spatial.score.mean,
        SCORE_SPATIAL_SD=evaluation.spatial.score.sd,
        SCORE_WORST_FOLD=evaluation.spatial.worst_fold,
        SCORE_LEAVE_ONE_OUT=evaluation.left_out and evaluation.left_out.score.mean,
        SCORE_SITES=evaluation.sites and evaluation.sites.score.mean,
        GAP=evaluation.gap,
        SAMPLE_COUNT=len(splitting.samples),
        BLOCK_SIZE_USED=plan.block_size and plan.block_size.value,
        BUFFER_USED=plan.buffer.value,
        UNIT=splitting.samples.sites.ground.unit,
    )
    if outputs.wanted("SPLIT"):
        outputs.layer("SPLIT", block_table(splitting), progress.part(0.96, 0.97), styles.by_fold)
    if outputs.wanted("PREDICTIONS"):
        table = prediction_table(splitting, evaluation)
        outputs.layer("PREDICTIONS", table, progress.part(0.97, 1), styles.by_error)
    outputs.report(validation.sections, progress, splitting)
