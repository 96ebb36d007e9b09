"""The parameters for finished maps from any tool, which are to be judged or compared."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.samples.labels.class_pairing import ClassNames
from ...core.workflows.steps.given_maps import MapSources
from ..arguments import Arguments
from .form import Form
from .predictions import add_class_names, read_class_names

#: The parameters that have an effect only beside MAP.
WITH_MAP = (
    "OTHER_MAP",
    "OTHER_CLASS_NAMES",
    "PROBABILITIES",
    "CLASS_NAMES",
    "KEEP_RADIOMETRY",
    "NORMALISE",
)


def add_given_maps(form: Form) -> None:
    """Add a map that is judged without new labels, and what may come with it."""
    form.raster(
        "MAP",
        tr("Finished map to judge"),
        tr(
            "Classes or numbers from any tool, on any grid. It is judged instead of a model's map. "
            "Give the labels that it was trained on, or others."
        ),
    )
    add_other_map(form)
    form.advanced.raster(
        "PROBABILITIES",
        tr("The finished map's probabilities"),
        tr(
            "A band for each class, or one with the mapped class's. They help to locate its errors."
        ),
    )
    add_class_names(form)


def add_other_map(form: Form) -> None:
    """Add a second map, from whose score the first one's difference is given."""
    form.raster(
        "OTHER_MAP",
        tr("Another map to compare"),
        tr("Of the same land, on any grid. The difference is the first map's score minus its."),
    )
    form.advanced.text(
        "OTHER_CLASS_NAMES",
        tr("What the labels call the other map's classes (JSON)"),
        tr("Where the two maps number their classes differently. Unset, as for the first map."),
    )


def read_other_names(arguments: Arguments) -> ClassNames | None:
    """Return what the user says of the other map's classes, if anything."""
    text = arguments.get("OTHER_CLASS_NAMES")
    if text and not arguments["OTHER_MAP"]:
        raise InputError("OTHER_CLASS_NAMES applies to OTHER_MAP. Give that, or unset it.")
    return ClassNames.parse(text, "OTHER_CLASS_NAMES") if text else None


def read_given_maps(arguments: Arguments) -> MapSources | None:
    """Return the maps that are to be judged, if there are any."""
    if arguments["MAP"]:
        return MapSources(
            arguments["MAP"],
            arguments["OTHER_MAP"],
            arguments["PROBABILITIES"],
            read_class_names(arguments),
            read_other_names(arguments),
            arguments["ZERO_IS_LABEL"],
        )
    for name in WITH_MAP:
        if arguments[name]:
            raise InputError("{name} applies to a finished map. Give MAP, or unset it.", name=name)
    return None
