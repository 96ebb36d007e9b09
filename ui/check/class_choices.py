"""The classes that the user can choose from when labelling a map's check points."""

from __future__ import annotations

from typing import Any

from ...core.fieldwork.label_choices import LabelChoices, MapClasses, label_choices
from ...core.samples.labels.values import reading_order, spelling
from ...core.samples.rasters.raster import Raster
from ...processing_provider import compat
from ...processing_provider.command import bare_context
from ...processing_provider.layers import raster_source
from ...processing_provider.renderers import with_palette
from ..maps.bundle import MapBundle
from ..maps.judgement_folder import JudgementFolder
from ..maps.map_folder import MapFolder


def choices_for(bundle: MapBundle) -> LabelChoices:
    """Return the classes of a bundle's map, with the names and colours that its layer shows."""
    drawn_for = bundle.map if bundle.drawn_for is None else bundle.drawn_for
    listed_classes = _known_classes(bundle, drawn_for)
    point_classes = _classes_of(drawn_for, bundle)
    as_codes = bundle.points.fields().field("label").isNumeric()
    if not point_classes.paired and (as_codes or not point_classes.names):
        point_classes = point_classes.with_codes(listed_classes)
    layers = [layer for layer in (bundle.map, bundle.other) if layer is not None]
    maps = [point_classes if layer is drawn_for else _classes_of(layer, bundle) for layer in layers]
    as_training_labels = bundle.points_folder is not None
    return label_choices(
        maps,
        point_classes,
        listed_classes,
        as_codes=as_codes,
        as_training_labels=as_training_labels,
    )


def _classes_of(layer: Any, bundle: MapBundle) -> MapClasses:
    """Return a map's classes, with any names that judging it has paired with its codes."""
    with bare_context() as context:
        source = with_palette(raster_source(layer), layer, context)
    folder = bundle.points_folder
    paired = folder.class_names_of(layer) if isinstance(folder, JudgementFolder) else {}
    if not paired and (judgement := JudgementFolder.about(layer, ("MAP", "OTHER_MAP"))):
        paired = judgement.class_names_of(layer)
    return MapClasses.of(source, paired)


def _known_classes(bundle: MapBundle, drawn_for: Any) -> list[str]:
    """Return the classes that the points show: their run's, or else their strata."""
    if MapFolder.holding(drawn_for):  # Its legend has them all, as the labels write them.
        return []
    if bundle.points_folder:
        record = bundle.points_folder.record()
        return [*record["samples"]["classes"]] if record else []
    fields = bundle.points.fields()
    # The strata of check points are degrees of doubt, and only a plan's are classes.
    is_plan = bundle.drawn_for is not None or not Raster(raster_source(drawn_for)).legend
    if not is_plan or fields.field("stratum").isNumeric() != fields.field("label").isNumeric():
        return []
    strata = bundle.points.uniqueValues(fields.lookupField("stratum"))
    return sorted(
        (spelling(stratum) for stratum in strata if not compat.is_null(stratum)), key=reading_order
    )
