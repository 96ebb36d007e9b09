"""The schemas of a record's parts on a map: its making, its score and its measurement.

Each lists the keys that are stored, in the notation of `keys`. docs/record.md explains them.
"""

from __future__ import annotations

from .common import ESTIMATE, THUMBNAIL, estimates
from .encoding import keys

_AREA = keys(
    "name pixels tested far unfamiliar basis",
    score=ESTIMATE,
    classes=keys("mapped users producers f1"),
)
_RADIOMETRY = keys("order gain offset")
_IMPROVEMENT = keys(
    "keeps_plain elsewhere finding",
    **estimates("before after gain"),
    recipe=keys("dropped smooth normalises", members=keys("kind window weight")),
    tried=keys("name weight", gain=ESTIMATE),
    importance=keys("name random spatial smooth used"),
    radiometry=_RADIOMETRY,
)
_UNLABELLED = keys(
    map=_AREA,
    target=_AREA,
    shift=keys(
        "found finding same_ground",
        loss=ESTIMATE,
        cause=keys("code finding moved changed", radiometry=_RADIOMETRY),
    ),
    thumbnail=THUMBNAIL,
)
_JUDGED = keys(
    "name class_names judges_score distance elsewhere",
    unknown_classes=keys("name share"),
    other=keys("name class_names distance shared better finding", **estimates("score difference")),
)
_ACCURACY = keys(
    "classes counts shares mapped total quantity allocation",
    **dict.fromkeys(("overall", "users", "producers", "area"), keys("value margin low high")),
)
_TEACHING = keys(
    "check_points skipped hand_picked classes new_classes trust required advice why next_step "
    "limits",
    **estimates("before score rmse bias"),
    curve=keys("labels", score=ESTIMATE),
    causes=keys("unseen mix appearance hard"),
    accuracy=_ACCURACY,
)
PARTS = keys(
    "class_codes unmapped",
    unlabelled=_UNLABELLED,
    judged=_JUDGED,
    disagreement=THUMBNAIL,
    other_map=keys(
        "name other_name score other_score points only_map only_other better finding",
        difference=ESTIMATE,
    ),
    improvement=_IMPROVEMENT,
    teaching=_TEACHING,
    finishing=keys("min_area pixels changed"),
    coverage=keys(
        "name share_outside sampled quantiles matters finding sketch:thumbnail",
        sketch=THUMBNAIL,
        applicability=keys(
            "threshold held_out held_out_outside dissimilarity score fitted importance"
        ),
    ),
    assessment=keys("hectares pixels skipped", accuracy=_ACCURACY),
    numbers=keys("mapped_mean hectares", **estimates("rmse mae r2 bias mean")),
    points=keys("planned labelled skipped deleted used design apart_from_training"),
)
