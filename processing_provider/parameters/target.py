"""The parameters for the target: another region or date, which the model is not trained on."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.loading.label_layer import PLAN_FIELDS
from ...core.samples.loading.load_samples import SampleSource
from .. import compat
from ..arguments import Arguments
from .form import Form
from .predictions import add_class_names, read_class_names
from .samples import add_target_rasters


def add_target(form: Form) -> None:
    """Add the target's labels, as a layer or a raster, and its image."""
    form.vector(
        "TARGET_LABELS",
        tr("Target labels"),
        tr("Labels of another region or date, or filled-in check points. They are only tested on."),
        compat.ANY_LAYER,
    )
    form.advanced.field(
        "TARGET_FIELD",
        tr("Target label field"),
        tr("The target labels' field, if its name is not that of the label field."),
        "TARGET_LABELS",
    )
    form.advanced.raster(
        "TARGET_LABEL_RASTER", tr("Target label raster"), tr("The target labels as a raster.")
    )
    form.raster(
        "TARGET_RASTER",
        tr("Target image"),
        tr("Another scene or date with the same bands. It is judged with or without labels."),
    )
    add_target_rasters(form)
    add_class_names(form)


def read_target(arguments: Arguments, progress: Progress) -> SampleSource | None:
    """Return the source of the target's samples, or None if it has no labels."""
    layer = arguments["TARGET_LABELS"]
    raster = arguments["TARGET_LABEL_RASTER"]
    image = arguments["TARGET_RASTER"] or arguments["RASTER"]
    if layer and raster:
        raise InputError("Give TARGET_LABELS or TARGET_LABEL_RASTER, not both.")
    if not (layer or raster):
        return None
    features = arguments["FEATURE_FIELDS"] or ()
    if features and (raster or image):
        raise InputError("With FEATURE_FIELDS, the target is TARGET_LABELS with the same fields.")
    field = arguments["TARGET_FIELD"] or arguments["FIELD"]
    crs = image.crs if image else None
    is_plan = layer and all(map(layer.has, ("label", *PLAN_FIELDS)))
    if is_plan and not (arguments["TARGET_FIELD"] or (field and layer.has(field))):
        field = "label"
    if layer and not field:
        raise InputError("TARGET_LABELS needs its field. Give TARGET_FIELD.")
    labels = raster or layer.read(field, crs, progress, features=features)
    return SampleSource(
        labels, image, zero_is_label=arguments["ZERO_IS_LABEL"], names=read_class_names(arguments)
    )
