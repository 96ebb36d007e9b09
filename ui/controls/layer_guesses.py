"""Telling kinds of layers apart, and guessing the image, its labels and their field."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from qgis.core import QgsFeatureRequest, QgsRasterLayer, QgsVectorLayer

from ...core.samples.labels.values import reading_order, spelling
from ...core.samples.loading.label_layer import PLAN_FIELDS
from ...processing_provider import compat

_LABELS = re.compile(
    r"label|class|train|truth|(?<![a-z])gt(?![a-z])|cover|sample|reference|roi|类|标签|样本", re.I
)
_NOT_TRAINING = re.compile(r"target|test|valid|predict|目标|测试", re.I)
_TARGET = re.compile(r"target|目标", re.I)
#: PROBA-V is a satellite.
_MODEL_OUTPUT = re.compile(r"prob(?!a.?v|e)|predict|confiden|uncertain|softmax|概率|预测", re.I)
_CLASS_FIELD = re.compile(r"label|class|klass|type|cover|crop|categ|species|level|类|标签", re.I)
_NUMBERING = re.compile(r"(^|_)(f?id|objectid|gid|uuid)$|^(x|y|fold|block)$|^shape_", re.I)
#: The last number in a band file's name, as in B8A, or in B04 before a resolution. No year is one.
_BAND_NUMBER = re.compile(r"(?<!\d)\d{1,3}a?(_\d\dm)?$", re.I)
#: The features that are looked at to judge a field.
SAMPLE = 500
#: And to find each class's code, which takes more, since files are often sorted by class.
CODE_SAMPLE = 20_000


def is_image(layer: Any) -> bool:
    """Return whether a layer is a raster that GDAL reads."""
    return isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"


def can_label(layer: Any) -> bool:
    """Return whether a layer could hold labels: it has geometries, or is a one-band raster."""
    if isinstance(layer, QgsVectorLayer):
        return bool(layer.isSpatial())
    return is_map(layer)


def is_area(layer: Any) -> bool:
    """Return whether a layer holds polygons."""
    return isinstance(layer, QgsVectorLayer) and layer.geometryType() == compat.POLYGONS


def is_map(layer: Any) -> bool:
    """Return whether a layer is a raster with one band."""
    return is_image(layer) and layer.bandCount() == 1


def is_plan(layer: Any) -> bool:
    """Return whether a layer has the fields of a sampling plan, and one for its labels."""
    fields = layer.fields() if isinstance(layer, QgsVectorLayer) else None
    return fields is not None and all(fields.lookupField(n) >= 0 for n in ("label", *PLAN_FIELDS))


def guess_image(layers: Sequence[Any]) -> list[Any]:
    """Return the rasters of the only image: one file with several bands, or a set of band files.

    Of two, neither is guessed, since class probabilities look like an image and may have more
    bands. Only a twin that is named as the target is no rival.
    """
    rasters = [layer for layer in layers if is_image(layer)]
    images = [[layer] for layer in rasters if layer.bandCount() > 1]
    band_files: dict[str, list[Any]] = {}
    for layer in sorted(filter(is_map, rasters), key=lambda layer: reading_order(layer.name())):
        band_files.setdefault(_BAND_NUMBER.sub("", layer.name()), []).append(layer)
    images += [files for files in band_files.values() if len(files) > 1]
    if len(rasters) == 1 and not images and not _LABELS.search(rasters[0].name()):
        images = [rasters]
    band_counts = {sum(layer.bandCount() for layer in image) for image in images}
    if len(images) > 1 and len(band_counts) == 1:
        images = [image for image in images if not _TARGET.search(image[0].name())]
    if len(images) != 1 or _MODEL_OUTPUT.search(images[0][0].name()):
        return []
    return images[0]


def guess_labels(layers: Sequence[Any], image: Sequence[Any]) -> Any:
    """Return the layer that most likely holds the labels, or None if none stands out.

    Its name counts first, and then its fields' names. A raster must be named like labels.
    """

    def rank(layer: Any) -> tuple[bool, ...]:
        fields = layer.fields().names() if isinstance(layer, QgsVectorLayer) else []
        return (
            "fold" not in fields and not is_plan(layer),
            not _NOT_TRAINING.search(layer.name()),
            bool(_LABELS.search(layer.name())),
            any(_CLASS_FIELD.search(field) for field in fields),
            bool(fields),
        )

    named = (
        candidate
        for candidate in layers
        if isinstance(candidate, QgsVectorLayer) or _LABELS.search(candidate.name())
    )
    candidates = [layer for layer in named if can_label(layer) and layer not in image]
    return next(iter(_sole_best(candidates, rank)), None)


def _sole_best(layers: list[Any], rank: Callable[[Any], Any]) -> list[Any]:
    """Return a list of the layer that ranks highest, which is empty if there is a tie."""
    best = max(map(rank, layers), default=None)
    tied = [layer for layer in layers if rank(layer) == best]
    return tied if len(tied) == 1 else []


def guess_field(layer: Any) -> str:
    """Return the name of the field that most likely holds the labels, or '' if it has none.

    That is one which is named like a class and repeats a few values; text before numbers.
    """
    request = QgsFeatureRequest().setLimit(SAMPLE)
    rows = [feature.attributes() for feature in layer.getFeatures(request)]

    def rank(index: int) -> tuple[bool, ...]:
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

    best = max(range(layer.fields().count()), key=rank, default=None)
    return "" if best is None else layer.fields().at(best).name()


def classes_in(layer: Any, field: str, most: int) -> list[str]:
    """Return up to `most` different labels of a vector layer's field, in reading order."""
    cells = layer.uniqueValues(layer.fields().lookupField(field), most + 1)  # One may be empty.
    labels = {spelling(cell) for cell in cells if not compat.is_null(cell)} - {""}
    return sorted(labels, key=reading_order)[:most]


def guess_codes(layer: Any, field: str) -> tuple[str, dict[str, str]]:
    """Return the only field whose codes go one to one with `field`, and the labels by code.

    Without such a field, or with two, both are empty.
    """
    keys = layer.primaryKeyAttributes()
    candidates = [
        other.name()
        for index, other in enumerate(layer.fields())
        if other.isNumeric() and other.name() != field and index not in keys
    ]
    pairs: dict[str, set[tuple[str, str]]] = {name: set() for name in candidates}
    for feature in layer.getFeatures(QgsFeatureRequest().setLimit(CODE_SAMPLE)):
        for name in candidates:
            if not (compat.is_null(feature[name]) or compat.is_null(feature[field])):
                pairs[name].add((spelling(feature[name]), spelling(feature[field])))
    twins = []
    for name, seen in pairs.items():
        labels = dict(seen)
        is_one_to_one = len(seen) == len(labels) == len(set(labels.values()))
        if len(labels) > 1 and is_one_to_one and all(map(str.isdecimal, labels)):
            twins.append((name, labels))
    return twins[0] if len(twins) == 1 else ("", {})
