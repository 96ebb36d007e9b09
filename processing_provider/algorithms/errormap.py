"""geoholdout:errormap, which shows where a model's predictions are wrong."""

from __future__ import annotations

from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.errormap import BlockedPredictions
from .. import compat, styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.predictions import (
    add_class_names,
    add_error_blocks,
    read_predicted_fields,
    read_scoring,
)
from ..parameters.samples import add_task
from ..tables import error_block_table


class ErrorMapAlgorithm(Algorithm):
    """Gathers the errors of predicted points by block, and tests the blocks for hot spots."""

    GROUP = "validation"
    TAGS = "residuals,hot spots,Getis-Ord,local Moran,LISA,edges"
    READS_RASTERS = False

    def about(self) -> tuple[str, str]:
        """Return the title, and help on telling local errors from uniform ones."""
        return tr("Error map"), tr(
            "Shows where predictions go wrong: by block and by class, at class edges and inside, "
            "and by distance to training. Give it the predictions of an evaluation.\n"
            "Errors are local when some blocks hold more than their mix of labels and their sample "
            "counts explain: label there. Uniform errors point to the model or its features."
        )

    def define(self, form: Form) -> None:
        """Add the predictions with their fields and the blocks, and the errors as an output."""
        form.vector(
            "PREDICTIONS",
            tr("Predictions"),
            tr("Points with a label and a prediction, such as an evaluation writes."),
            compat.ANY_LAYER,
            optional=False,
        )
        add_error_blocks(form)
        form.advanced.field(
            "FIELD", tr("Label field"), tr("The field of true values."), "PREDICTIONS", "label"
        )
        form.advanced.field(
            "PREDICTED_FIELD",
            tr("Prediction field"),
            tr("The field of predicted values."),
            "PREDICTIONS",
            "predicted",
        )
        add_task(form)
        add_class_names(form)
        add_error_outputs(form, "OUTPUT")
        form.report_outputs()

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Score the predictions by block, and write the blocks and the report."""
        predicted = read_predicted_fields(
            arguments["PREDICTIONS"], arguments, progress.part(0, 0.5)
        )
        scoring = read_scoring(predicted, arguments, progress.part(0.5, 0.7))
        write_errors(scoring, "OUTPUT", outputs, progress.part(0.9, 1))
        outputs.report(scoring.sections(progress), progress)


def add_error_outputs(form: Form, name: str) -> None:
    """Add the polygons of errors by block, as the output `name`."""
    form.layer_output(
        name,
        tr("Errors by block"),
        tr("Polygons with their error, the error that their labels explain, and hot spots."),
        compat.POLYGON_LAYER,
    )


def write_errors(
    scoring: BlockedPredictions | None, name: str, outputs: Outputs, progress: Progress
) -> None:
    """Write the errors by block to the output `name`, if there are any and it is wanted."""
    if scoring and outputs.wanted(name):
        outputs.layer(name, error_block_table(scoring), progress, styles.by_spot)
