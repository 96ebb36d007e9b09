"""The parameters for teaching a map: training it further on new labels of the mapped image.

That goes in rounds. The record of an earlier round spares the search for a model.
"""

from __future__ import annotations

from ...core.errors import InputError
from ...core.improvement.recipe import recipe_of
from ...core.language import tr
from ...core.phrases import listed
from ...core.progress import Progress
from ...core.reporting.record import Record, read_record
from ...core.samples.labels.values import is_blank
from ...core.samples.loading.load_samples import SampleSource
from ..arguments import Arguments
from ..input_provenance import describe
from .form import Form
from .predictions import add_class_names, read_class_names

#: The inputs on which the choice of a model rests.
CHOSEN_FROM = (
    *("RASTER", "EXTRA_RASTERS", "LABELS", "LABEL_RASTER", "FIELD", "FEATURE_FIELDS", "TASK"),
    *("DROP_BANDS", "CATEGORICAL", "ZERO_IS_LABEL", "KEEP_FILL", "METRIC", "WINDOW"),
    *("TARGET_RASTER", "TARGET_EXTRA_RASTERS", "KEEP_RADIOMETRY", "NORMALISE"),
)


def add_teaching(form: Form) -> None:
    """Add the parameters of a round of teaching."""
    form.vectors(
        "NEW_LABELS",
        tr("New labels"),
        tr(
            "Filled-in check points, or any points and polygons on the image that is mapped, with "
            "the field 'label' or the label field. Give the layers of all rounds."
        ),
    )
    form.advanced.record(
        "MODEL_RECORD",
        tr("Record of an earlier round"),
        tr("It spares the search for a model, if the first labels and the images are the same."),
    )
    form.advanced.number(
        "REQUIRED_SCORE",
        tr("Required score"),
        tr("With new labels: the least score, or the most error, at which labelling may stop."),
    )
    add_class_names(form)


def read_new_label_layers(arguments: Arguments, progress: Progress) -> tuple[SampleSource, ...]:
    """Return a source for each layer of NEW_LABELS, in the CRS of the image that is mapped."""
    image = arguments["TARGET_RASTER"] or arguments["RASTER"]
    names = read_class_names(arguments)
    sources = []
    for layer in arguments["NEW_LABELS"] or ():
        fields = [name for name in ("label", arguments["FIELD"]) if name and layer.has(name)]
        if not fields:
            raise InputError(
                "'{layer}' has no field {names}. Put its labels in a field 'label'.",
                layer=layer.name,
                names=listed(
                    f"'{name}'" for name in dict.fromkeys(["label", arguments["FIELD"]]) if name
                ),
            )
        # Where it has both, the one that is filled in holds the labels, and else the first labels'.
        candidates = [
            layer.read(name, image.crs if image else None, progress) for name in reversed(fields)
        ]
        labels = max(
            candidates, key=lambda candidate: sum(not is_blank(cell) for cell in candidate.cells)
        )
        zero_is_label = arguments["ZERO_IS_LABEL"]
        sources.append(SampleSource(labels, image, zero_is_label=zero_is_label, names=names))
    return tuple(sources)


def read_earlier_round(arguments: Arguments, progress: Progress) -> Record | None:
    """Return MODEL_RECORD, if its model was chosen from the same labels and images."""
    if arguments["MODEL_RECORD"] is None:
        return None
    path = arguments["MODEL_RECORD"].path
    record = read_record(path)
    recipe_of(record, path.name)
    given = describe({name: arguments.get(name) for name in CHOSEN_FROM}, None, progress)
    changed = [
        name
        for name in CHOSEN_FROM
        if _identity(given.get(name)) != _identity(record["inputs"].get(name))
    ]
    if changed:
        progress.warn(
            "'{file}' was made with another {names}, so the model is chosen anew.",
            file=path.name,
            names=listed(changed),
        )
    return None if changed else record


def _identity(recorded: object) -> object:
    """Return what a recorded input is compared by: a layer's fingerprint, or else its value."""
    return recorded.get("fingerprint") if isinstance(recorded, dict) else recorded or None
