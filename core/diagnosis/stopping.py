"""Tells when further repeats of a cross-validation would change neither scores nor verdict."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from ..evaluation.store import Predictions
from ..splits.config import AUTOMATIC_REPEATS
from ..statistics.resampling import Estimate, Resampler
from .rules import Evidence
from .verdict import judge

#: The mean of four repeats is always within one standard error of that of five.
ENOUGH_REPEATS = 4
#: Fewer will do if their mean differs from that of five with at most this standard deviation.
STEADY = 0.0045
#: With a target, fewer repeats than this never do.
LEAST_REPEATS_WITH_TARGET = 3
#: Further repeats move a figure by less than this share of its standard error over the blocks.
DRIFT = 0.75
#: They move the share of test samples whose class is absent from training by less than this.
UNSEEN_DRIFT = 0.03
#: What full forests might move a figure by.
TREE_DRIFT = 0.01
#: The cross-validations whose repeats must agree.
REPEATED = ("random", "matched", "spatial", "same_mix", "map")


def are_settled(predictions: Mapping[str, Predictions], resampler: Resampler) -> bool:
    """Return whether the scores are so steady that no further repeat is needed.

    Repeats can agree by chance, so the standard error of their difference over the blocks counts
    too.
    """
    repeats = len(predictions["spatial"].values)
    if repeats >= ENOUGH_REPEATS:
        return True
    if repeats < LEAST_REPEATS_WITH_TARGET and "target" in predictions:
        return False
    gaps = []
    for name, predicted in predictions.items():
        if name in REPEATED:
            for first, second in zip(predicted.values, predicted.values[1:]):
                gap = resampler.difference(first[None], second[None])
                gaps.append((abs(gap.value), gap.standard_error))
    # The difference of two repeats has twice the variance of one.
    spread = np.max(gaps, initial=0) / np.sqrt(2)
    # The standard deviation of the mean so far, less the mean of all repeats.
    deviation = spread * np.sqrt(1 / repeats - 1 / AUTOMATIC_REPEATS)
    return bool(deviation <= STEADY * resampler.metric.scale)


def is_firm(evidence: Evidence, more_repeats: bool = True) -> bool:
    """Return whether the verdict holds however more trees, and repeats, might move its figures."""
    parts = evidence.parts
    drift = DRIFT if more_repeats else 0.0
    unseen_drift = UNSEEN_DRIFT if more_repeats else 0.0
    verdicts = set()

    def moved(figure: Estimate, sign: int) -> Estimate:
        step = sign * max(TREE_DRIFT * evidence.metric.scale, drift * figure.standard_error)
        return Estimate(figure.value + step, figure.low + step, figure.high + step, np.nan)

    # Try less and more leakage, each with a better and a worse model. Absent figures stay None.
    for leakier, worse in product((-1, 1), repeat=2):
        shift = parts.net_shift and moved(parts.net_shift, worse)
        leak = evidence.class_leak
        other = replace(
            evidence,
            parts=replace(parts, net_leakage=moved(parts.net_leakage, leakier), net_shift=shift),
            skill=moved(evidence.skill, -worse),
            kappa=evidence.kappa and moved(evidence.kappa, -worse),
            class_leak=leak and replace(leak, drop=moved(leak.drop, leakier)),
            held=evidence.held and moved(evidence.held, -worse * evidence.metric.sign),
            unseen_share=evidence.unseen_share + worse * unseen_drift,
            site_loss=evidence.site_loss and moved(evidence.site_loss, worse),
        )
        verdicts.add(judge(other).code)
    return len(verdicts) == 1
