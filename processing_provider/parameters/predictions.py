"""Predictions that were made earlier, and the blocks that their errors are gathered in."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.class_map import Legend, parse_legend
from ...core.samples.labels import Task
from ...core.samples.predicted import Predicted, from_fields
from ...core.studies.scoring import Scoring, in_blocks
from .. import compat
from ..arguments import Arguments
from ..layers import VectorSource
from .form import Form


def add_class_names(form: Form) -> None:
    form.advanced.text(
        "CLASS_NAMES",
        tr("Class names by code (JSON)"),
        tr(
            'Such as {"1": "forest", "2": "water"}, where the labels are names and the predictions '
            "codes. Unset, a raster's own class names are used."
        ),
    )


def add_error_blocks(form: Form) -> None:
    form.vector(
        "BLOCKS",
        tr("Blocks"),
        tr("Any polygons to gather the errors in. Unset, the samples' own blocks, or squares."),
        compat.POLYGON_LAYER,
    )
    form.advanced.number(
        "BLOCK_SIZE",
        tr("Block size (m; unset: automatic)"),
        tr("Gather the errors in squares of this side instead."),
    )


def read_class_names(arguments: Arguments) -> Legend:
    return parse_legend(arguments.get("CLASS_NAMES") or "", "CLASS_NAMES")


def read_predicted_fields(
    source: VectorSource, arguments: Arguments, progress: Progress
) -> Predicted:
    """A layer that an evaluation wrote also gives its kind of labels, blocks and distances."""
    label, field = source.field(arguments["FIELD"]), source.field(arguments["PREDICTED_FIELD"])
    if label == field:
        raise InputError(tr("FIELD and PREDICTED_FIELD are the same field. Choose two."))
    names, task = source.features.fields().names(), Task(arguments["TASK"])
    ours = {"label", "predicted", "block", "distance"} <= set(names)
    if ours and task == Task.AUTOMATIC:
        task = Task.CLASSES if "correct" in names else Task.NUMBERS
    more = ["block", "distance"] if ours else []
    if field == "rand_pred" and ours:
        more = ["block"]  # Its distances are those of the spatial folds.
    layer = source.read(label, None, progress.part(0, 0.5), features=[field, *more])
    return from_fields(layer, field, task, read_class_names(arguments), progress.part(0.5, 1))


def read_scoring(predicted: Predicted, arguments: Arguments, progress: Progress) -> Scoring:
    source, layer = arguments["BLOCKS"], None
    if source is not None:
        number = "block" if "block" in source.features.fields().names() else None
        layer = source.read(number, predicted.samples.sites.crs, progress, needs_field=False)
    return in_blocks(predicted, layer, arguments["BLOCK_SIZE"], progress)
