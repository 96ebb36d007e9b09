"""The parameters for the image and its labels, and the reading of them as a source of samples."""

from __future__ import annotations

from dataclasses import replace

from ...core.errors import InputError
from ...core.fieldwork.placeholders import without_minus_one, without_unreached
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.labels.class_pairing import ClassNames
from ...core.samples.labels.task import Task
from ...core.samples.loading.load_samples import SampleSource
from ...core.samples.rasters.bands import parse_bands
from ...core.samples.samples import Band
from .. import compat
from ..arguments import Arguments
from .form import Form


def add_image(form: Form, *, optional: bool = True) -> None:
    """Add the image, as RASTER."""
    form.raster(
        "RASTER",
        tr("Image"),
        tr("A raster with one or more bands. Bad and empty bands are left out."),
        optional=optional,
    )


def add_extra_rasters(form: Form) -> None:
    """Add further rasters to stack on the image, and which bands are categories."""
    form.rasters(
        "EXTRA_RASTERS",
        tr("Further rasters"),
        tr("More bands or predictors, on any grid and in any CRS. They are aligned to the image."),
    )
    form.advanced.text(
        "CATEGORICAL",
        tr("Bands or fields that are categories"),
        tr("Their names or numbers. Text fields and rasters with class names need no mention."),
    )


def add_image_to_map(form: Form) -> None:
    """Add another image to predict than the labelled one, with its further rasters."""
    form.raster(
        "TARGET_RASTER",
        tr("Image to map, if another"),
        tr("Another scene or date with the same bands. The outputs are then on its grid."),
    )
    add_target_rasters(form)


def add_target_rasters(form: Form) -> None:
    """Add the further rasters of the target: the image that the model is applied to."""
    form.advanced.rasters(
        "TARGET_EXTRA_RASTERS",
        tr("Further rasters of the target"),
        tr("The target's own for each further raster. One that covers both is given in both."),
    )


def add_labels(form: Form, field: str = "FIELD") -> None:
    """Add the labels, as a layer or a raster. `field` names the parameter of the label field."""
    form.vector(
        "LABELS",
        tr("Label layer"),
        tr("Points, lines or polygons, in any CRS. Give this or a label raster."),
        compat.ANY_LAYER,
    )
    form.field(
        field, tr("Label field"), tr("The label layer's field of classes or numbers."), "LABELS"
    )
    form.raster(
        "LABEL_RASTER",
        tr("Label raster"),
        tr("One band of classes or numbers, on any grid. Among classes, 0 is unlabelled."),
    )
    add_label_options(form)


def add_samples(form: Form) -> None:
    """Add all that samples are read from: the image or feature fields, and the labels."""
    add_image(form)
    add_extra_rasters(form)
    add_labels(form)
    form.advanced.text(
        "DROP_BANDS",
        tr("Bands to leave out"),
        tr("Their names, or their numbers from 1, such as 104-108, 150-163, 220."),
    )
    form.advanced.text(
        "LABEL_NAMES",
        tr("Names of the classes (JSON)"),
        tr('For reports and tables, where the labels are codes: {"1": "Alfalfa", "2": "Corn"}.'),
    )
    form.advanced.fields(
        "FEATURE_FIELDS",
        tr("Feature fields, instead of an image"),
        tr("The label layer's fields that hold the features. In a shell, join them with ';'."),
        "LABELS",
    )
    form.advanced.field(
        "TIME_FIELD",
        tr("Time field"),
        tr("Each label's date, year or number of the day, so that dates can be held out."),
        "LABELS",
    )


def add_task(form: Form) -> None:
    """Add the choice between classification and regression."""
    form.advanced.choice(
        "TASK",
        tr("The labels are"),
        tr("Automatic takes text and a few whole numbers for classes. The log states the choice."),
        [tr("Automatic"), tr("Classes"), tr("Numbers")],
    )


def add_label_options(form: Form) -> None:
    """Add how labels are read: as classes or numbers, and whether 0 is one."""
    add_task(form)
    form.advanced.switch(
        "ZERO_IS_LABEL",
        tr("0 in the label raster is a label"),
        tr("Use the label raster's pixels of value 0 as samples."),
    )


def add_keep_fill(form: Form) -> None:
    """Add the switch that stops undeclared fill values from being taken for NoData."""
    form.advanced.switch(
        "KEEP_FILL",
        tr("Only declared NoData is missing"),
        tr(
            "Take as data what looks like fill: a collar or a cloud of 0, -9999, a code 255, or a "
            "label -1."
        ),
    )


def has_labels(arguments: Arguments) -> bool:
    """Return whether a label layer or a label raster is given."""
    return bool(arguments["LABELS"] or arguments["LABEL_RASTER"])


def read_sample_source(
    arguments: Arguments, progress: Progress, *, needs_image: bool = True
) -> SampleSource:
    """Return the labels and the image that samples are to be loaded from.

    A label layer is read now, in the image's CRS. Inputs that contradict each other are refused.
    """
    image = arguments["RASTER"]
    layer = arguments["LABELS"]
    raster = arguments["LABEL_RASTER"]
    if layer and raster:
        raise InputError("The labels are given twice. Give LABELS or LABEL_RASTER, not both.")
    if not (layer or raster):
        raise InputError("There are no labels. Give LABELS with its FIELD, or LABEL_RASTER.")
    features = arguments.get("FEATURE_FIELDS") or ()
    group = arguments.get("GROUP_FIELD")
    time = arguments.get("TIME_FIELD")
    if raster and (features or group or time):
        raise InputError(
            "A label raster has no fields. Unset FEATURE_FIELDS, GROUP_FIELD and TIME_FIELD."
        )
    if image and features:
        raise InputError("The features are given twice. Give RASTER or FEATURE_FIELDS, not both.")
    if needs_image and not (image or features):
        raise InputError("There are no features. Give RASTER, or FEATURE_FIELDS of the labels.")
    if arguments.get("DROP_BANDS"):
        if image is None:
            raise InputError("DROP_BANDS applies to RASTER. Unset it.")
        dropped = parse_bands(arguments["DROP_BANDS"], image.open().describe(), "DROP_BANDS")
        image = replace(image, dropped=dropped)
    field = arguments.get("LABEL_FIELD") or arguments["FIELD"]
    crs = image.crs if image else None
    labels = raster or layer.read(field, crs, progress, group=group, time=time, features=features)
    if layer:
        labels = without_unreached(labels, labels.plan or {}, progress)
        if not arguments.get("KEEP_FILL"):
            labels = without_minus_one(labels, (), progress)
    if features:
        fields = [Band(number, name) for number, name in enumerate(labels.attributes, 1)]
        declared = parse_bands(arguments["CATEGORICAL"] or "", fields, "CATEGORICAL")
        labels = replace(labels, categorical=declared)
    titles = ClassNames.parse(arguments.get("LABEL_NAMES") or "", "LABEL_NAMES")
    task = Task(arguments["TASK"])
    return SampleSource(labels, image, task, arguments["ZERO_IS_LABEL"], titles=titles)
