"""The single figures that an algorithm gives, and where each stands among its record's parts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..language import tr

#: The results that are words.
WORDS = frozenset(
    {
        "VERDICT",
        "PATTERN",
        "FINDING",
        "STRUCTURE",
        "FITTED_MODEL",
        "UNIT",
        "FEATURES_USED",
        "ADVICE",
        "BEST",
        "PRETRAIN_SAW",
    }
)


def results_of(algorithm: str) -> dict[str, tuple[str, str]]:
    """Return an algorithm's results by output name: each one's title, and its `look_up` path."""
    unit = tr("Distance unit")
    count = {"SAMPLE_COUNT": (tr("Samples"), "samples.count")}
    scored = {"SHARE_SCORED": (tr("Share of the labels with a prediction"), "scores.share_scored")}
    errors = {
        "PATTERN": (tr("Pattern of the errors"), "error_map.pattern"),
        "HOT_SPOTS": (tr("Blocks that are hot spots"), "error_map.hot_spots"),
    }
    evaluate = {
        "SCORE_RANDOM": (tr("Score, random folds"), "evaluation.random.score.mean"),
        "SCORE_MATCHED": (tr("Score, size-matched random folds"), "evaluation.matched.score.mean"),
        "SCORE_SPATIAL": (tr("Score, spatial folds"), "evaluation.spatial.score.mean"),
        "SCORE_SPATIAL_SD": (tr("Its SD between repeats"), "evaluation.spatial.score.sd"),
        "SCORE_WORST_FOLD": (tr("Score, worst spatial fold"), "evaluation.spatial.worst_fold"),
        "SCORE_LEAVE_ONE_OUT": (tr("Score, leave-one-out"), "evaluation.left_out.score.mean"),
        "SCORE_SITES": (tr("Score, whole sites held out"), "evaluation.sites.score.mean"),
        "GAP": (tr("Size-matched minus spatial score"), "evaluation.gap"),
        **count,
        "BLOCK_SIZE_USED": (tr("Block size used"), "split.block_size.value"),
        "BUFFER_USED": (tr("Buffer used"), "split.buffer.value"),
        "UNIT": (unit, "samples.unit"),
    }
    parts = "diagnosis.evidence.parts"
    region = "diagnosis.new_region"
    title = tr("Score to expect on the target image")
    expected = _with_ends("SCORE_EXPECTED", title, "unlabelled.target.score")
    of_map = _with_ends("SCORE_MAP", tr("Score over this map"), "unlabelled.map.score")
    diagnose = {
        "VERDICT": (tr("Verdict"), "diagnosis.verdict.code"),
        **_with_ends("SCORE_MAP", tr("Score over this map"), "diagnosis.map"),
        **expected,
        **_with_ends("SCORE_TARGET", tr("Score on the target"), "diagnosis.target.score"),
        "SCORE_NEW_REGION_LOW": (tr("Lowest score to expect in a like region"), f"{region}.low"),
        "SCORE_NEW_REGION_HIGH": (tr("Highest score to expect in a like region"), f"{region}.high"),
        "SCORE_LOCATION_ONLY": (tr("Random score of the nearest label"), "diagnosis.location_only"),
        "SCORE_NO_SKILL": (tr("Score of the best constant answer"), "diagnosis.no_skill"),
        "PART_SAMPLE_SIZE": (tr("Drop from sample size"), f"{parts}.sample_size.value"),
        "PART_UNSEEN_CLASSES": (tr("Drop from unseen classes"), f"{parts}.unseen_classes.value"),
        "PART_COMPACTNESS": (tr("Drop from compact training"), f"{parts}.compactness.value"),
        "PART_LABEL_MIX": (tr("Drop from the label mix"), f"{parts}.label_mix.value"),
        "NET_LEAKAGE": (tr("Drop from leakage"), f"{parts}.net_leakage.value"),
        "NET_SHIFT": (tr("Drop from shift"), f"{parts}.net_shift.value"),
        **_with_ends("PRETRAIN_LEAKAGE", tr("Drop from pre-training"), "pretraining.leakage"),
        "PRETRAIN_SAW": (tr("What the encoder saw: labels or pixels"), "pretraining.saw"),
        "JOBS_LEFT": (tr("Jobs without predictions"), "jobs.left"),
        "PLATEAU": (tr("Start of the buffer curve's plateau"), "curve.plateau"),
        "RANGE": (tr("Range of the residuals at the labels"), "ranges.residual.fit.range"),
        "MORAN_I": (tr("Moran's I of the labels"), "correlation.overall.moran"),
        "SHARE_OUTSIDE": (tr("Share outside the area of applicability"), "coverage.share_outside"),
    }
    difference = tr("The map's score minus the other map's")
    moran = "correlation.overall"
    audit = "audit.overall"
    accuracy = "assessment.accuracy"
    return {
        "evaluate": evaluate,
        "diagnose": {**evaluate, **errors, **diagnose},
        "compare": {"BEST": (tr("Best model under spatial folds"), "comparison.best"), **count},
        "buffercurve": {
            "PLATEAU": diagnose["PLATEAU"],
            "RANGE": (diagnose["RANGE"][0], "curve.range"),
            "FINDING": (tr("Finding"), "curve.finding"),
            "UNIT": (unit, "curve.unit"),
        },
        "applicability": {
            "SHARE_OUTSIDE": diagnose["SHARE_OUTSIDE"],
            "THRESHOLD": (tr("Highest dissimilarity inside"), "coverage.applicability.threshold"),
            "SCORE_SPATIAL": (tr("Score, spatial folds"), "spatial.score.mean"),
            **of_map,
            **expected,
            **_with_ends("DIFFERENCE", difference, "judged.other.difference"),
            **count,
        },
        "applymodel": {**of_map, "SHARE_OUTSIDE": diagnose["SHARE_OUTSIDE"]},
        "improve": {
            **of_map,
            **expected,
            "ADVICE": (tr("After teaching: met, stalled, go on or unmeasured"), "teaching.advice"),
            "SCORE_BEFORE": (tr("Plain model's score at the labels"), "improvement.before.value"),
            **_with_ends(
                "SCORE_AFTER", tr("Score of the choice at the labels"), "improvement.after"
            ),
            **_with_ends("GAIN", tr("Gain at the labels"), "improvement.gain"),
            "FEATURES_USED": (tr("Predictors used"), "improvement.features_used"),
            "WINDOW_USED": (tr("Widest window used"), "improvement.recipe.window"),
            "SHARE_OUTSIDE": diagnose["SHARE_OUTSIDE"],
            **count,
        },
        "errormap": {
            **errors,
            "MEAN_ERROR": (tr("Mean error"), "error_map.error"),
            "MORAN_I": (tr("Moran's I of the errors"), "error_map.moran.moran"),
            **scored,
        },
        "scorepredictions": {
            **_with_ends("SCORE", tr("Score"), "scores.score"),
            "KAPPA": (tr("Kappa"), "scores.figures.kappa"),
            "RMSE": (tr("RMSE"), "scores.figures.rmse"),
            "NEAR_GAIN": (tr("Error far from training minus near it"), "error_map.near_gain.value"),
            **errors,
            **count,
            **scored,
        },
        "semivariogram": {
            "RANGE": (tr("Range"), "ranges.overall.fit.range"),
            "NUGGET": (tr("Nugget"), "ranges.overall.fit.nugget"),
            "SILL": (tr("Total sill"), "ranges.overall.fit.sill"),
            "ANISOTROPY": (tr("Longest over shortest range"), "ranges.anisotropy.ratio"),
            "AZIMUTH": (tr("Direction of the longest range"), "ranges.anisotropy.azimuth"),
            "RANGE_WITHIN_CLASS": diagnose["RANGE"],
            "RECOMMENDED_BLOCK_SIZE": (tr("Recommended block size"), "ranges.advice.block_size"),
            "RECOMMENDED_BUFFER": (tr("Recommended buffer"), "ranges.advice.buffer"),
            "STRUCTURE": (tr("Structure"), "ranges.overall.fit.structure"),
            "FITTED_MODEL": (tr("Model"), "ranges.overall.fit.model"),
            "UNIT": (unit, "ranges.overall.unit"),
        },
        "autocorrelation": {
            "MORAN_I": (tr("Moran's I"), f"{moran}.moran"),
            "GEARY_C": (tr("Geary's C"), f"{moran}.geary"),
            "P_VALUE": (tr("Two-sided p of Moran's I"), f"{moran}.moran_p"),
            "Z_SCORE": (tr("z of Moran's I"), f"{moran}.moran_z"),
            "GEARY_P_VALUE": (tr("Two-sided p of Geary's C"), f"{moran}.geary_p"),
            "RANGE": (tr("Where Moran's I falls to 0.05"), "correlation.correlogram.fades_at"),
            "UNIT": (unit, "correlation.unit"),
        },
        "auditsplit": {
            "SHARE_IN_WINDOW": (tr("Share with training in its window"), f"{audit}.in_window"),
            "SHARE_OVERLAPPING": (tr("Share whose windows overlap"), f"{audit}.overlapping"),
            "SHARE_WITHIN_RANGE": (tr("Share with training in range"), f"{audit}.within_range"),
            "MEDIAN_DISTANCE": (tr("Median distance to training"), f"{audit}.median_distance"),
            "SHARED_PIXELS": (tr("Pixels on both sides"), "audit.shared_pixels"),
            "SHARED_PATCHES": (tr("Patches or groups on both sides"), "audit.shared_patches"),
            "RANGE_USED": (tr("Range used"), "audit.range"),
            "TRAINING_KEPT": (tr("Training samples that the repair keeps"), f"{audit}.kept"),
            "UNIT": (unit, "audit.unit"),
        },
        "mapaccuracy": {
            "OVERALL_ACCURACY": (tr("Overall accuracy"), f"{accuracy}.overall.value"),
            "OVERALL_MARGIN": (tr("Its 95 % margin"), f"{accuracy}.overall.margin"),
            "QUANTITY_DISAGREEMENT": (tr("Quantity disagreement"), f"{accuracy}.quantity"),
            "ALLOCATION_DISAGREEMENT": (tr("Allocation disagreement"), f"{accuracy}.allocation"),
            **_with_ends("RMSE", tr("RMSE"), "numbers.rmse"),
            "MAE": ("MAE", "numbers.mae.value"),
            "BIAS": (tr("Bias"), "numbers.bias.value"),
            "R2": ("R²", "numbers.r2.value"),
            "SAMPLE_COUNT": (tr("Samples"), "points.used"),
            **_with_ends("DIFFERENCE", difference, "other_map.difference"),
        },
    }.get(algorithm, {})


def _with_ends(name: str, title: str, path: str) -> dict[str, tuple[str, str]]:
    """Return the results of an estimate: its value, and its interval's ends as _LOW and _HIGH."""
    return {
        name: (title, f"{path}.value"),
        f"{name}_LOW": (tr("{score}, lower end", score=title), f"{path}.low"),
        f"{name}_HIGH": (tr("{score}, upper end", score=title), f"{path}.high"),
    }


def look_up(parts: Any, path: str) -> Any:
    """Return the value at a dotted path of keys and attributes, or None if a step is None."""
    for key in path.split("."):
        if parts is not None:
            parts = parts.get(key) if isinstance(parts, Mapping) else getattr(parts, key)
    return parts
