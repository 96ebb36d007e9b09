"""Which of the project's layers are most likely the image and its labels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from qgis.core import QgsFeatureRequest, QgsRasterLayer, QgsVectorLayer

from ..processing_provider import compat

_LABELS = re.compile(
    r"label|class|train|truth|(?<![a-z])gt(?![a-z])|cover|sample|reference|roi|类|标签|样本", re.I
)
_NOT_TRAINING = re.compile(r"target|test|valid|predict|目标|测试", re.I)
_CLASS_FIELD = re.compile(r"label|class|klass|type|cover|crop|categ|species|level|类|标签", re.I)
_NUMBERING = re.compile(r"(^|_)(f?id|objectid|gid|uuid)$|^(x|y|fold|block)$|^shape_", re.I)
#: The features that are looked at to judge a field.
SAMPLE = 500


def is_image(layer: Any) -> bool:
    return isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"


def can_label(layer: Any) -> bool:
    if isinstance(layer, QgsVectorLayer):
        return bool(layer.isSpatial())
    return is_image(layer) and layer.bandCount() == 1


def guess_image(layers: Sequence[Any]) -> Any:
    """The raster with the most bands."""
    images = [layer for layer in layers if is_image(layer)]
    return max(images, key=lambda x: (x.bandCount(), not _LABELS.search(x.name())), default=None)


def guess_labels(layers: Sequence[Any], image: Any) -> Any:
    """By its name, and then by its fields' names. The plugin's own outputs come last."""

    def promise(layer: Any) -> tuple[bool, ...]:
        fields = layer.fields().names() if isinstance(layer, QgsVectorLayer) else []
        return (
            "fold" not in fields,
            not _NOT_TRAINING.search(layer.name()),
            bool(_LABELS.search(layer.name())),
            any(_CLASS_FIELD.search(field) for field in fields),
            bool(fields),
        )

    candidates = [layer for layer in layers if can_label(layer) and layer is not image]
    return max(candidates, key=promise, default=None)


def guess_field(layer: Any) -> str:
    """One that is named like a class and repeats a few values; text before numbers."""
    request = QgsFeatureRequest().setLimit(SAMPLE)
    rows = [feature.attributes() for feature in layer.getFeatures(request)]

    def promise(index: int) -> tuple[bool, ...]:
        field = layer.fields().at(index)
        distinct = len({str(row[index]) for row in rows if not compat.is_null(row[index])})
        named = bool(_CLASS_FIELD.search(field.name()))
        return (
            distinct > 1 or (named and len(rows) == SAMPLE),  # Files are often sorted by class.
            named,
            not _NUMBERING.search(field.name()),
            distinct <= max(len(rows) / 2, 2),
            not field.isNumeric(),
        )

    best = max(range(layer.fields().count()), key=promise, default=None)
    return "" if best is None else layer.fields().at(best).name()
