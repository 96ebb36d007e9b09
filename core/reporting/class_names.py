"""Calling a record's classes by name, for all that people read: reports, charts and first screens.

A record writes classes as the labels do, or as LABEL_NAMES calls them, so scripts and replays can
rely on that. The names that a file's legend or a layer's style gives them stand in its `legend`.
"""

from __future__ import annotations

from typing import Any

from .record import Record

#: The dotted paths at which a record has a class, or a list of them. A path goes on in each item
#: of a list.
CLASS_PATHS = (
    "samples.classes",
    "split.not_assessable",
    "ranges.classes.name",
    "error_map.by_class.key",
    "audit.classes.name",
    "assessment.accuracy.classes",
    "teaching.classes",
    "teaching.new_classes",
    "teaching.accuracy.classes",
)
#: Of those, the lists that have each of the samples' classes by its label, despite LABEL_NAMES.
_BY_LABEL = (("ranges", "classes", "name"), ("error_map", "by_class", "key"))


def with_class_names(record: Record) -> Record:
    """Return a copy of a record that calls its classes by name. Naming it again changes nothing."""
    legend = record.get("legend") or {}
    named = {key: part for key, part in record.items() if key != "legend"}
    for path in CLASS_PATHS:
        named = _renamed(named, path.split("."), legend)
    return _as_in_samples(named)


def _renamed(data: Any, path: list[str], names: dict[str, str]) -> Any:
    """Return JSON data with the `names` of the classes at a `path`. Only that path is copied."""
    if isinstance(data, list):
        return [_renamed(item, path, names) for item in data]
    if not path:
        return names.get(data, data)
    if not data or path[0] not in data:
        return data
    return {**data, path[0]: _renamed(data[path[0]], path[1:], names)}


def _as_in_samples(record: Record) -> Record:
    """Return a record whose lists `_BY_LABEL` call the classes as its `samples` do."""
    samples = record.get("samples")
    if not (samples and samples["classes"]):
        return record
    names = [name for name, count in zip(samples["classes"], samples["class_counts"]) if count]
    for part, rows, key in _BY_LABEL:
        by_class = (record.get(part) or {}).get(rows) or []
        if len(by_class) == len(names):
            renamed = [{**row, key: name} for row, name in zip(by_class, names)]
            record = {**record, part: {**record[part], rows: renamed}}
    return record
