"""The schemas of a record's parts on samples, splits, evaluations and the verdict.

Each lists the keys that are stored, in the notation of `keys`. docs/record.md explains them.
"""

from __future__ import annotations

from .common import CLASS_SCORES, ESTIMATE, THUMBNAIL, estimates
from .encoding import keys

_SPREAD = keys("mean sd")
_NOTE = keys("text warning alert drop")
_CHOICE = keys("value reason")
_MODEL = keys("kind name parameters components mnf tree_stages:sizes")
_MORAN = keys("weights count moran moran_expected moran_z moran_p geary geary_z geary_p")


SEMIVARIOGRAM = keys(
    "name unit distance semivariance pairs finding",
    fit=keys("structure model range nugget sill distance semivariance"),
)
_SUMMARY = keys(
    "fold_scores fold_sd worst_fold training_size repeats matrix",
    score=_SPREAD,
    figures=keys(**{"*": _SPREAD}),
    classes=CLASS_SCORES,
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
    **estimates("beside map spatial new_region"),
    target=keys(
        "count near blocks rmse new_classes new_class_share skipped",
        **estimates("score shift net_shift"),
    ),
    evidence=keys(
        "blocks unseen_share away required narrowed clustered label_copies known_fields",
        **estimates("skill site_loss kappa held"),
        class_leak=keys("name", drop=ESTIMATE),
        parts=keys(
            **estimates("sample_size unseen_classes compactness leakage shift label_mix"),
            **estimates("net_leakage net_shift"),
        ),
    ),
    verdict=keys(
        "code sentence limits next_steps actions quotable",
        rules=keys(
            "version counts open large_loss skill least_blocks few_blocks most_unseen class_leak"
        ),
    ),
)
_SUBSET = keys("key samples expected", error=ESTIMATE)
_SHARES = keys(
    "name test train kept shared_place shared_patch in_window overlapping within_range "
    "median_distance"
)
PARTS = keys(
    "data_notes legend",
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
    errors=THUMBNAIL,
    fit=keys("observed random spatial"),
    models=keys(
        "name random spatial random_rank spatial_rank",
        behind=ESTIMATE,
        summaries=keys(**{"*": _SUMMARY}),
    ),
    comparison=keys(
        "best finding",
        scores=keys("name", **estimates("random spatial")),
        pairs=keys("first second", **estimates("random spatial")),
    ),
    pretraining=keys("saw counts finding", **estimates("leakage of_pixels random_gap")),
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
            "width training_size classes unseen_share", **estimates("score control difference")
        ),
    ),
    jobs=keys("provisional left", trainings=keys("number tests seed train fingerprint done")),
    metric=keys("key scale"),
    diagnosis=_DIAGNOSIS,
    error_map=keys(
        "error pattern finding hot_sample_share hot_error_share has_neighbours",
        **dict.fromkeys(("by_class", "by_position", "by_distance"), _SUBSET),
        blocks=keys("samples error expected z q gi_z gi_q local_i local_q spot"),
        near_gain=ESTIMATE,
        moran=_MORAN,
    ),
    spots=THUMBNAIL,
    scores=keys(
        "figures blocks matrix fold_scores share_scored", score=ESTIMATE, classes=CLASS_SCORES
    ),
    model=_MODEL,
    spatial=_SUMMARY,
    audit=keys(
        "unit window range grouped shared_pixels shared_patches quantiles",
        overall=_SHARES,
        classes=_SHARES,
        curve=keys("window in_window overlapping"),
    ),
)
API_RESULT = keys("gap classes predictions", split=_SPLIT, notes=_NOTE, **_PROTOCOLS)
