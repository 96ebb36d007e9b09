"""The GeoPackages that hold the labels which teach a map."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsGeometry, QgsVectorLayer
from qgis.PyQt import sip

from ...core.errors import InputError
from ...core.geo.writing import unwritable
from ...processing_provider import compat
from ..maps.layer_copies import write_layer


def create(
    path: Path,
    kind: str,
    crs: Any,
    fields: Mapping[str, type],
    rows: Iterable[tuple[QgsGeometry, Sequence[object]]],
) -> None:
    """Write a new file of one `kind` of geometry. It appears whole or not at all."""
    layer = QgsVectorLayer(kind, path.stem, "memory", _without_questions())
    layer.setCrs(crs)
    layer.dataProvider().addAttributes([compat.field(*field) for field in fields.items()])
    layer.updateFields()
    for geometry, cells in rows:
        feature = QgsFeature(layer.fields())
        feature.setGeometry(geometry)
        feature.setAttributes(list(cells))
        layer.dataProvider().addFeatures([feature])

    draft = path.parent / "draft" / path.name
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        write_layer(layer, draft)
        draft.replace(path)
        draft.parent.rmdir()
    except OSError as error:
        raise unwritable(str(path), error.strerror) from error
    finally:
        sip.delete(layer)


def open_layer(path: Path, name: str) -> Any:
    """Open a file outside the project. The caller must delete the layer, on the main thread."""
    layer = QgsVectorLayer(str(path), name, "ogr", _without_questions())
    if not layer.isValid() or layer.fields().lookupField("label") < 0:
        sip.delete(layer)
        raise InputError("{path} cannot be opened. Use an intact copy.", path=path)
    return layer


def _without_questions() -> Any:
    """QGIS may be set to ask for the CRS of each layer that has none."""
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    return options
