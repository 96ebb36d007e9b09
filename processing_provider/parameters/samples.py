"""The image and its labels."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.progress import Progress
from ...core.samples.labels import Task
from ...core.samples.loading import SampleSource
from ...ui.look import tr
from .. import compat
from ..arguments import Arguments
from .form import Form


def add_image(form: Form, *, optional: bool = True) -> None:
    form.raster(
        "RASTER",
        tr("Image"),
        tr("A raster with one or more bands. Bad and empty bands are left out."),
        optional=optional,
    )


def add_labels(form: Form, field: str = "FIELD") -> None:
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
    form.advanced.choice(
        "TASK",
        tr("The labels are"),
        tr("Automatic takes text and a few whole numbers for classes. The log states the choice."),
        [tr("Automatic"), tr("Classes"), tr("Numbers")],
    )
    form.advanced.switch(
        "ZERO_IS_LABEL",
        tr("0 in the label raster is a label"),
        tr("Use the label raster's pixels of value 0 as samples."),
    )


def has_labels(arguments: Arguments) -> bool:
    return bool(arguments["LABELS"] or arguments["LABEL_RASTER"])


def read_sample_source(
    arguments: Arguments, progress: Progress, *, needs_image: bool = True
) -> SampleSource:
    image, layer, raster = arguments["RASTER"], arguments["LABELS"], arguments["LABEL_RASTER"]
    if layer and raster:
        raise InputError("The labels are given twice. Give LABELS or LABEL_RASTER, not both.")
    if not (layer or raster):
        raise InputError("There are no labels. Give LABELS with its FIELD, or LABEL_RASTER.")
    if needs_image and image is None:
        raise InputError("There is no image. Give RASTER.")
    field = arguments.get("LABEL_FIELD") or arguments["FIELD"]
    labels = raster or layer.read(field, image.crs if image else None, progress)
    return SampleSource(labels, image, Task(arguments["TASK"]), arguments["ZERO_IS_LABEL"])
