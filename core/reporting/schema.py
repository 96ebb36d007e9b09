"""The keys of a record, which docs/record.md explains. Code may be renamed; these may not."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from enum import Enum, IntEnum
from typing import Any

import numpy as np

#: By key: the attribute that it is read from, and the schema of its value or of a list's items.
Schema = dict[str, tuple[str, Any]]


class Encoded(dict[str, Any]):
    """A part of an earlier record, which goes into a new one as it is."""


def keys(simple: str = "", /, **nested: Schema) -> Schema:
    """A key whose attribute has another name is written key:attribute. A * stands for any key."""
    pairs = (name.split(":") for name in (*nested, *simple.split()))
    return {pair[0]: (pair[-1], nested.get(pair[0])) for pair in pairs}


_ESTIMATE = keys("value low high error:standard_error")
_SPREAD = keys("mean sd")
_CLASS_SCORES = keys("users producers f1")
_NOTE = keys("text warning alert drop")
_CHOICE = keys("value reason")
_MODEL = keys("kind name parameters components mnf tree_stages:sizes")
_THUMBNAIL = keys("unit cell row column outlines code")
_MORAN = keys("weights count moran moran_expected moran_z moran_p geary geary_z geary_p")


def _estimates(names: str) -> dict[str, Schema]:
    return dict.fromkeys(names.split(), _ESTIMATE)


SEMIVARIOGRAM = keys(
    "name unit distance semivariance pairs finding",
    fit=keys("structure model range nugget sill distance semivariance"),
)
_SUMMARY = keys(
    "fold_scores fold_sd worst_fold training_size repeats matrix",
    score=_SPREAD,
    figures=keys(**{"*": _SPREAD}),
    classes=_CLASS_SCORES,
    by_class=_SPREAD,
)
_PROTOCOLS = dict.fromkeys(("random", "matched", "spatial", "sites"), _SUMMARY)
_SPLIT = keys(
    "protocol:config repeats given narrowed training_share unseen_share unseen_by_class "
    "not_assessable",
    protocol=keys(
        "method block_size buffer window folds repeats seed dealing:assignment test_share clusters "
        "spectral_weight train_per_class train_share hold_out time_buffer"
    ),
    block_size=_CHOICE,
    buffer=_CHOICE,
    time_buffer=_CHOICE,
    folds=keys("number blocks test train buffered"),
)
_DIAGNOSIS = keys(
    "location_only location_only_spatial no_skill",
    **_estimates("beside map spatial new_region"),
    target=keys(
        "count near blocks rmse new_classes new_class_share skipped",
        **_estimates("score shift net_shift"),
    ),
    evidence=keys(
        "blocks unseen_share away required narrowed clustered label_copies known_fields",
        **_estimates("skill site_loss kappa held"),
        class_leak=keys("name", drop=_ESTIMATE),
        parts=keys(
            **_estimates("sample_size unseen_classes compactness leakage shift label_mix"),
            **_estimates("net_leakage net_shift"),
        ),
    ),
    verdict=keys(
        "code sentence limits next_steps actions quotable",
        rules=keys(
            "version counts open large_loss skill least_blocks few_blocks most_unseen class_leak"
        ),
    ),
)
_AREA = keys(
    "name pixels tested far unfamiliar basis",
    score=_ESTIMATE,
    classes=keys("mapped users producers f1"),
)
_RADIOMETRY = keys("order gain offset")
_IMPROVEMENT = keys(
    "keeps_plain elsewhere finding",
    **_estimates("before after gain"),
    recipe=keys("dropped smooth normalises", members=keys("kind window weight")),
    tried=keys("name weight", gain=_ESTIMATE),
    importance=keys("name random spatial smooth used"),
    radiometry=_RADIOMETRY,
)
_UNLABELLED = keys(
    map=_AREA,
    target=_AREA,
    shift=keys(
        "found finding same_ground",
        loss=_ESTIMATE,
        cause=keys("code finding moved changed", radiometry=_RADIOMETRY),
    ),
    thumbnail=_THUMBNAIL,
)
_ACCURACY = keys(
    "classes counts shares mapped total quantity allocation",
    **dict.fromkeys(("overall", "users", "producers", "area"), keys("value margin low high")),
)
_TEACHING = keys(
    "check_points skipped hand_picked classes new_classes trust required advice why next_step",
    **_estimates("before score rmse"),
    curve=keys("labels", score=_ESTIMATE),
    causes=keys("unseen mix appearance hard"),
    accuracy=_ACCURACY,
)
_SUBSET = keys("key samples expected", error=_ESTIMATE)
_SHARES = keys(
    "name test train kept shared_place shared_patch in_window overlapping within_range "
    "median_distance"
)
#: What an algorithm may write beside the heading.
PARTS = keys(
    "data_notes class_codes unmapped",
    notes=_NOTE,
    samples=keys(
        "count unit classes class_counts value_range", bands=keys("number name wavelength")
    ),
    split=_SPLIT,
    distances=keys(
        "unit map random spatial mismatch",
        clustering=keys("between_samples from_map p_value clustered"),
    ),
    map=keys("unit cell row column outlines fold role:code role_fold"),
    evaluation=keys("gap fits", model=_MODEL, left_out=_SUMMARY, **_PROTOCOLS),
    errors=_THUMBNAIL,
    fit=keys("observed random spatial"),
    models=keys(
        "name random spatial random_rank spatial_rank",
        behind=_ESTIMATE,
        summaries=keys(**{"*": _SUMMARY}),
    ),
    ranges=keys(
        **dict.fromkeys(("overall", "residual", "classes"), SEMIVARIOGRAM),
        anisotropy=keys("ratio azimuth at_least", directions=SEMIVARIOGRAM),
        advice=keys("block_size block_reason buffer basis"),
    ),
    correlation=keys(
        "name unit",
        overall=_MORAN,
        correlogram=keys("distance moran geary pairs fades_at correlated"),
    ),
    curve=keys(
        "unit shape plateau range finding",
        steps=keys(
            "width training_size classes unseen_share", **_estimates("score control difference")
        ),
    ),
    jobs=keys("provisional left", trainings=keys("number tests seed train fingerprint done")),
    metric=keys("key scale"),
    diagnosis=_DIAGNOSIS,
    unlabelled=_UNLABELLED,
    improvement=_IMPROVEMENT,
    teaching=_TEACHING,
    error_map=keys(
        "error pattern finding hot_sample_share hot_error_share has_neighbours",
        **dict.fromkeys(("by_class", "by_position", "by_distance"), _SUBSET),
        blocks=keys("samples error expected z q gi_z gi_q local_i local_q spot"),
        near_gain=_ESTIMATE,
        moran=_MORAN,
    ),
    spots=_THUMBNAIL,
    scores=keys(
        "figures blocks matrix fold_scores share_scored", score=_ESTIMATE, classes=_CLASS_SCORES
    ),
    coverage=keys(
        "name share_outside sampled quantiles matters finding sketch:thumbnail",
        sketch=_THUMBNAIL,
        applicability=keys(
            "threshold held_out held_out_outside dissimilarity score fitted importance"
        ),
    ),
    model=_MODEL,
    spatial=_SUMMARY,
    assessment=keys("hectares pixels skipped", accuracy=_ACCURACY),
    numbers=keys("mapped_mean hectares", **_estimates("rmse mae r2 bias mean")),
    points=keys("planned labelled skipped deleted used design apart_from_training"),
    audit=keys(
        "unit window range grouped shared_pixels shared_patches quantiles",
        overall=_SHARES,
        classes=_SHARES,
        curve=keys("window in_window overlapping"),
    ),
)
API_RESULT = keys("gap classes predictions", split=_SPLIT, notes=_NOTE, **_PROTOCOLS)


def part_schema(algorithm: str, part: str) -> Schema | None:
    return _THUMBNAIL if (algorithm, part) == ("auditsplit", "map") else PARTS[part][1]


def encode(value: Any, schema: Schema | None = None) -> Any:
    """A value as JSON data, with None for figures that do not exist."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or type(value) in (int, str):  # With floats, nearly all of a table's cells.
        return value
    if isinstance(value, (np.ndarray, np.generic)):
        return encode(value.tolist())
    if isinstance(value, (list, tuple)):
        return [encode(item, schema) for item in value]
    if isinstance(value, Encoded):
        return dict(value)
    if isinstance(value, Mapping):
        return {key: encode(item, schema and schema["*"][1]) for key, item in value.items()}
    if schema:
        return {key: encode(getattr(value, name), inner) for key, (name, inner) in schema.items()}
    if isinstance(value, Enum):
        return value.name.lower() if isinstance(value, IntEnum) else value.value
    return value


def absent_keys(data: Any, schema: Schema | None) -> Iterator[str]:
    for item in data if isinstance(data, list) else [data]:
        for key, (_, inner) in (schema or {}).items() if isinstance(item, dict) else ():
            if key != "*":
                yield from absent_keys(item[key], inner) if key in item else [key]
