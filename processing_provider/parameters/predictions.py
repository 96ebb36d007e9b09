"""The parameters for predictions made earlier, and for the blocks that gather their errors."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.labels.class_pairing import ClassNames
from ...core.samples.labels.task import Task
from ...core.samples.labels.values import is_blank
from ...core.samples.maps.predicted import Predicted, from_fields
from ...core.workflows.errormap import BlockedPredictions, in_blocks
from .. import compat
from ..arguments import Arguments
from ..layers import VectorSource
from .form import Form


def add_class_names(form: Form) -> None:
    """Add the JSON that pairs another source's classes with those of the labels."""
    form.advanced.text(
        "CLASS_NAMES",
        tr("What the labels call each class (JSON)"),
        tr(
            'Such as {"1": "forest", "town": "settlement"}, where a map, predictions or a target '
            "write the classes differently. Unset, a raster's own class names are used."
        ),
    )


def add_error_blocks(form: Form) -> None:
    """Add the polygons, or the size of the squares, that errors are gathered in."""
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


def read_class_names(arguments: Arguments) -> ClassNames:
    """Return the user's pairing of classes, which is empty if CLASS_NAMES is unset."""
    return ClassNames.parse(arguments.get("CLASS_NAMES") or "", "CLASS_NAMES")


def read_predicted_fields(
    source: VectorSource, arguments: Arguments, progress: Progress
) -> Predicted:
    """Return the samples of a layer that has a field of labels and one of predictions.

    A layer that an evaluation wrote also gives its kind of labels, blocks and distances.
    """
    label = source.field(arguments["FIELD"])
    field = source.field(arguments["PREDICTED_FIELD"])
    if label == field:
        raise InputError("FIELD and PREDICTED_FIELD are the same field. Choose two.")
    names = source.features.fields().names()
    task = Task(arguments["TASK"])
    from_evaluation = {"label", "predicted", "block", "distance"} <= set(names)
    if from_evaluation and task == Task.AUTOMATIC:
        task = Task.CLASSES if "correct" in names else Task.NUMBERS
    extra_fields = ["block", "distance"] if from_evaluation else []
    if field == "rand_pred" and from_evaluation:  # The predictions of the random folds.
        extra_fields = ["block", "rand_dist"]  # `distance` is that of the spatial folds.
    layer = source.read(label, None, progress.part(0, 0.5), features=[field, *extra_fields])
    has_same_classes = (
        from_evaluation and field in ("predicted", "rand_pred") and not arguments.get("CLASS_NAMES")
    )
    if (
        from_evaluation and "fold" in names
    ):  # A hold-out's other samples were never to be predicted.
        cells = layer.attributes or {}
        distances = cells.get("distance") or cells.get("rand_dist") or ()
        tested = [row for row, cell in enumerate(distances) if not is_blank(cell)]
        layer = layer.take(tested) if tested else layer
    classes = None if has_same_classes else read_class_names(arguments)
    return from_fields(layer, field, task, classes, progress.part(0.5, 1))


def read_scoring(
    predicted: Predicted, arguments: Arguments, progress: Progress
) -> BlockedPredictions:
    """Return the predictions grouped for scoring: in BLOCKS, their own blocks, or squares."""
    source = arguments["BLOCKS"]
    layer = None
    if source is not None:
        block_field = "block" if "block" in source.features.fields().names() else None
        layer = source.read(block_field, predicted.samples.sites.crs, progress, needs_field=False)
    return in_blocks(predicted, layer, arguments["BLOCK_SIZE"], progress)
