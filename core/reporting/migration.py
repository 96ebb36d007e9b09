"""Bringing a record of an earlier format version up to date. Its figures stay as they are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .results import results_of


@dataclass(frozen=True)
class Additions:
    """What a format version adds. Earlier versions did not measure it, so there it is None."""

    #: By the path to their object.
    keys: Mapping[str, tuple[str, ...]]
    results: tuple[str, ...]
    #: With the algorithms that write them.
    parts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


_MAPPING = ("diagnose", "applicability")
_AREA_SCORES = [f"SCORE_{of}{end}" for of in ("MAP", "EXPECTED") for end in ("", "_LOW", "_HIGH")]
#: By format version.
ADDED = {
    2: Additions(
        keys={
            "evaluation": ("sites", "fits"),
            "evaluation.model": ("tree_stages", "mnf"),
            "model": ("tree_stages", "mnf"),
            "diagnosis.evidence": (
                "site_loss",
                "label_copies",
                "kappa",
                "held",
                "class_leak",
                "known_fields",
            ),
            "diagnosis.evidence.parts": ("compactness",),
            "split.protocol": ("train_per_class", "train_share", "hold_out", "time_buffer"),
            "split": ("time_buffer",),
            "models": ("summaries",),
            "spatial": ("by_class",),
            **{
                f"evaluation.{arm}": ("by_class",)
                for arm in ("random", "matched", "spatial", "left_out")
            },
            "diagnosis.verdict": ("rules", "quotable", "actions"),
            "notes": ("alert", "drop"),
            "diagnosis.target": ("skipped",),
            "error_map": ("has_neighbours",),
            "coverage": ("matters",),
            "scores": ("share_scored",),
            "assessment": ("skipped",),
        },
        results=(
            *("SCORE_SITES", "SHARE_SCORED", "PART_COMPACTNESS", "JOBS_LEFT"),
            *("RMSE", "RMSE_LOW", "RMSE_HIGH", "MAE", "BIAS", "R2"),
            *("SCORE_TARGET", "SCORE_TARGET_LOW", "SCORE_TARGET_HIGH", *_AREA_SCORES),
        ),
        parts={
            "class_codes": ("applicability",),
            "unlabelled": _MAPPING,
            "jobs": ("diagnose",),
            **dict.fromkeys(("numbers", "points"), ("mapaccuracy",)),
            "metric": (*_MAPPING, "evaluate", "buffercurve", "errormap", "scorepredictions"),
        },
    ),
    3: Additions(
        keys={
            "points": ("deleted", "apart_from_training"),
        },
        results=(
            *_AREA_SCORES,
            "ADVICE",
            *("DIFFERENCE", "DIFFERENCE_LOW", "DIFFERENCE_HIGH"),
            *("PRETRAIN_LEAKAGE", "PRETRAIN_LEAKAGE_LOW", "PRETRAIN_LEAKAGE_HIGH", "PRETRAIN_SAW"),
        ),
        parts={
            "comparison": ("evaluate", "diagnose"),
            "pretraining": ("diagnose",),
            **dict.fromkeys(("unlabelled", "teaching"), ("improve",)),
            **dict.fromkeys(("unmapped", "other_map"), ("mapaccuracy",)),
        },
    ),
}
#: Results that older records keep, but that are no longer given. Their figures are among the parts.
RETIRED = ("PART_LEAKAGE", "PART_SHIFT")
#: The thresholds that the verdicts of version 1 used.
_RULES = {"version": 1, "counts": 0.03, "open": 0.05, "large_loss": 0.1, "skill": 0.15}
_BLOCK_RULES = {"least_blocks": 5, "few_blocks": 12, "most_unseen": 0.25}


def migrate(record: dict[str, Any]) -> dict[str, Any]:
    """Bring a record up to the latest format version, in place, and return it."""
    first_version = record["version"]
    for version, additions in ADDED.items():
        if version > first_version:
            _add(record, additions)
            record.update(version=version, migrated_from=first_version)
    if first_version == 1 and record.get("diagnosis"):
        _complete_first_diagnosis(record)
    return record


def was_not_measured(record: dict[str, Any], parent: str, key: str, value: Any) -> bool:
    """Return whether `migrate` has supplied a key of the object at the path `parent`."""
    if value is not None and key != "rules":
        return False
    first_version = record.get("migrated_from", record["version"])
    path = parent.partition("[")[0]
    return any(
        key in (*additions.keys.get(path, ()), *additions.results, *additions.parts)
        for version, additions in ADDED.items()
        if version > first_version
    )


def _add(record: dict[str, Any], additions: Additions) -> None:
    """Give a record, in place, None for each key, result and part of the `additions` it lacks."""
    for path, keys in additions.keys.items():
        part: Any = record
        for step in path.split("."):
            part = part and part.get(step)
        if not part:
            continue
        items = part if isinstance(part, list) else [part]
        for item in items:
            item.update({key: item.get(key) for key in keys})
    results = [name for name in results_of(record["algorithm"]) if name in additions.results]
    record["results"] = {**dict.fromkeys(results), **record["results"]}
    for name, algorithms in additions.parts.items():
        if record["algorithm"] in algorithms:
            record.setdefault(name, None)


def _complete_first_diagnosis(record: dict[str, Any]) -> None:
    """Add the verdict's rules and the label mix, which version 1 did not store but are known."""
    record["diagnosis"]["verdict"]["rules"] = {**_RULES, **_BLOCK_RULES, "class_leak": None}
    parts = record["diagnosis"]["evidence"]["parts"]
    value = {name: part["value"] if part else 0 for name, part in parts.items()}
    mix = value["leakage"] + value["shift"] - value["net_leakage"] - value["net_shift"]
    parts["label_mix"] = {"value": mix, "low": None, "high": None, "error": None}
    record["results"]["PART_LABEL_MIX"] = mix
