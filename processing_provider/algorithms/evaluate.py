"""geoholdout:evaluate, which compares random with spatial cross-validation."""

from __future__ import annotations

from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.evaluate import FitRequest, Validation, run_evaluation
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
    """Scores a model on random folds, on random folds of matched size, and on buffered blocks."""

    GROUP = "validation"
    TAGS = "spatial cross-validation,accuracy,leakage,error matrix,classification,regression"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on the three protocols."""
        return tr("Evaluate: random against spatial"), tr(
            "Scores one model under three protocols: random folds, random folds with as few "
            "training samples as the spatial split leaves, and blocks with a buffer.\n"
            "Unless METRIC is set, the score is overall accuracy for classes, and R² for numbers. "
            "The gap between the last two protocols is the loss that sample size does not explain."
        )

    def define(self, form: Form) -> None:
        """Add the samples, the split and the models, and the blocks and predictions as outputs."""
        add_samples(form)
        add_split(form)
        add_model(form)
        add_further_fits(form)
        add_validation_outputs(form)

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Cross-validate the model, and write the blocks, the predictions and the report."""
        request = read_request(arguments, progress.part(0, 0.02))
        validation = run_evaluation(request, progress.part(0.02, 0.96))
        write_validation(validation, outputs, progress)
        outputs.report(validation.parts(), progress, validation.splitting)


def add_validation_outputs(form: Form) -> None:
    """Add the report, the record, the blocks and the out-of-fold predictions."""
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


def read_request(arguments: Arguments, progress: Progress) -> FitRequest:
    """Return the samples' source, the split's settings and the model to evaluate."""
    trial = read_trial(arguments, progress)
    source = read_sample_source(arguments, progress)
    split = read_split_request(arguments, source.crs, progress.part(1, 1))
    return FitRequest(source, split, trial).with_models_window()


def write_validation(validation: Validation, outputs: Outputs, progress: Progress) -> None:
    """Write the blocks and the predictions, as far as they are wanted."""
    splitting = validation.splitting
    if outputs.wanted("SPLIT"):
        outputs.layer("SPLIT", block_table(splitting), progress.part(0.96, 0.97), styles.by_fold)
    if outputs.wanted("PREDICTIONS"):
        table = prediction_table(splitting, validation.evaluation)
        outputs.layer("PREDICTIONS", table, progress.part(0.97, 1), styles.by_error)
