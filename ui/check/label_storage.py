"""Writing labels straight into a layer's file, so that none is lost if QGIS ends."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...core.errors import InputError
from ...core.fieldwork.reference_sample import SKIPPED
from ...core.geo.packages import checkpoint, is_package
from ..runs.recorded_inputs import path_of


def write_label(points: Any, feature: Any, label: object, is_skipped: bool) -> None:
    """Save the label of one `feature` of a plan."""
    refuse_edits(points)
    # QGIS 3.22 reports success for a feature that is gone.
    current = points.getFeature(feature.id())
    if not current.isValid() or current["site"] != feature["site"]:
        raise InputError(
            "'{layer}' has been edited, so this label is not saved. Choose the points again.",
            layer=points.name(),
        )
    fields = points.fields()
    values = {fields.lookupField("label"): label, fields.lookupField(SKIPPED): int(is_skipped)}
    with writing(points) as provider:
        require_saved(provider.changeAttributeValues({feature.id(): values}), points)


@contextmanager
def writing(layer: Any) -> Iterator[Any]:
    """Give the layer's provider. Afterwards, its file alone holds all that was written."""
    provider = layer.dataProvider()
    provider.enterUpdateMode()
    try:
        yield provider
    finally:
        provider.leaveUpdateMode()
    path = path_of(layer)
    if path is not None and is_package(path):
        checkpoint(path)


def refuse_edits(layer: Any) -> None:
    """Refuse a layer that the user is editing."""
    if layer.isEditable():
        raise InputError("Save your edits of '{layer}', and stop editing it.", layer=layer.name())


def require_saved(saved: bool, layer: Any) -> None:
    """Raise an InputError unless a change of a layer was `saved`."""
    if not saved:
        raise InputError(
            "'{layer}' cannot be written. Export it to a GeoPackage, and use that.",
            layer=layer.name(),
        )
