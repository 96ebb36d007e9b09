"""geoholdout:scorepredictions, which scores a model that was trained in another tool."""

from __future__ import annotations

from dataclasses import replace

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.maps.predicted import Predicted
from ...core.statistics.metrics import CHOICES
from ...core.workflows.errormap import check_scorable
from ...core.workflows.steps.external_predictions import read_prediction_raster, with_training
from ...core.workflows.steps.fold_folder import read_fold_folder
from ...core.workflows.steps.held_out_labels import check_held_out, without_unlabelled
from .. import compat, styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.model import add_metric, add_tables
from ..parameters.predictions import (
    add_class_names,
    add_error_blocks,
    read_class_names,
    read_predicted_fields,
    read_scoring,
)
from ..parameters.samples import add_labels, has_labels, read_sample_source
from ..tables import scored_table
from .errormap import add_error_outputs, write_errors


class ScorePredictionsAlgorithm(Algorithm):
    """Scores given predictions against test labels, with an interval and an error map."""

    GROUP = "validation"
    TAGS = "accuracy,deep learning,neural network,external model,error matrix,leakage"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on the three ways to give predictions."""
        return tr("Score predictions made elsewhere"), tr(
            "Scores the predictions of any model, with an interval and an error map. Give test "
            "labels with a raster or a field of predictions, or a folder of exported folds to "
            "which you have added fold_N_predicted.tif or .npy.\n"
            "With the training samples, it shows the error against the distance from them, so "
            "that leakage shows without training again."
        )

    def define(self, form: Form) -> None:
        """Add the labels, predictions and training samples, and the scored layers as outputs."""
        add_labels(form)
        form.raster(
            "PREDICTION_RASTER",
            tr("Raster of predictions"),
            tr("One band of predicted classes or numbers."),
        )
        form.field(
            "PREDICTED_FIELD",
            tr("Prediction field"),
            tr("The label layer's field of predictions, instead of a raster."),
            "LABELS",
        )
        form.folder(
            "FOLD_FOLDER",
            tr("Folder of exported folds"),
            tr("Instead of all other inputs: the block split's export, with your predictions."),
        )
        form.vector(
            "TRAIN",
            tr("Training samples"),
            tr("Where the model was trained. Labels at those very places are not scored."),
            compat.ANY_LAYER,
        )
        form.raster(
            "TRAIN_RASTER", tr("Training raster"), tr("The training labels as a raster instead.")
        )
        add_class_names(form)
        add_metric(form)
        add_tables(form)
        add_error_blocks(form.advanced)
        form.layer_output(
            "PREDICTIONS",
            tr("Predictions"),
            tr("A point per sample, with its prediction and distance to training."),
            compat.POINT_LAYER,
        )
        add_error_outputs(form, "ERRORS")
        form.report_outputs()

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Score the predictions, and write the errors by block and by sample, and the report."""
        predicted = _read(arguments, progress.part(0, 0.6))
        check_scorable(predicted)
        scoring = read_scoring(predicted, arguments, progress.part(0.6, 0.7))
        scoring = replace(scoring, metric=CHOICES[arguments["METRIC"]])
        write_errors(scoring, "ERRORS", outputs, progress.part(0.8, 0.9))
        if outputs.wanted("PREDICTIONS"):
            outputs.layer(
                "PREDICTIONS", scored_table(scoring), progress.part(0.9, 1), styles.by_error
            )
        outputs.report(scoring.sections(progress), progress)


def _read(arguments: Arguments, progress: Progress) -> Predicted:
    """Return the test samples with their predictions, from a raster, a field or a folder."""
    raster = arguments["PREDICTION_RASTER"]
    field = arguments["PREDICTED_FIELD"]
    folder = arguments["FOLD_FOLDER"]
    train = [arguments[name] for name in ("TRAIN", "TRAIN_RASTER") if arguments[name]]
    if sum(map(bool, (raster, field, folder))) != 1:
        raise InputError("Give one of PREDICTION_RASTER, PREDICTED_FIELD and FOLD_FOLDER.")
    if len(train) > 1:
        raise InputError("Give TRAIN or TRAIN_RASTER, not both.")
    if folder:
        if train or has_labels(arguments):
            raise InputError("FOLD_FOLDER holds the test and training labels. Unset the others.")
        return read_fold_folder(folder, read_class_names(arguments), progress)
    if raster:
        # Whether a label of -1 is a class is told from the predictions, below.
        labelled = {**arguments, "RASTER": raster, "KEEP_FILL": True}
        source = read_sample_source(labelled, progress.part(0, 0.2))
        predicted = read_prediction_raster(
            source, read_class_names(arguments), progress.part(0.2, 0.7)
        )
    elif arguments["LABELS"] and not arguments["LABEL_RASTER"]:
        predicted = read_predicted_fields(arguments["LABELS"], arguments, progress.part(0, 0.7))
    else:
        raise InputError("PREDICTED_FIELD is a field of LABELS. Give that layer as the labels.")
    if not arguments["KEEP_FILL"]:
        predicted = without_unlabelled(predicted, progress)
    if not train:
        if raster:
            check_held_out(predicted, raster, progress.part(0.7, 1))
        return predicted
    crs = predicted.samples.sites.crs
    rest = progress.part(0.7, 1)
    trained = arguments["TRAIN_RASTER"] or train[0].read(None, crs, rest, needs_field=False)
    return with_training(predicted, trained, arguments["ZERO_IS_LABEL"], rest)
