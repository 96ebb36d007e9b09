"""When further repeats would change neither the scores nor the verdict."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from ..evaluation.store import Predictions
from .resampling import Estimate, Resampler
from .verdict import Evidence, judge

#: The mean of three repeats is always within two standard errors of that of five. Two will do if
#: repeats have at most this standard deviation: their mean is then seldom 0.01 from that of five.
ENOUGH_REPEATS, STEADY = 3, 0.008
#: Further repeats move a figure by less than this share of its standard error over the blocks, and
#: the share of samples whose class is unseen by less than the second.
DRIFT, UNSEEN_DRIFT = 0.75, 0.03


def are_settled(predictions: Mapping[str, Predictions], resampler: Resampler) -> bool:
    """Two repeats can agree by chance, so the blocks' own differences between them count too."""
    if len(predictions["spatial"].values) >= ENOUGH_REPEATS:
        return True
    pairs = (each.values for each in predictions.values() if len(each.values) == 2)
    gaps = (resampler.difference(pair[:1], pair[1:]) for pair in pairs)
    spreads = (np.maximum(abs(gap.value), gap.standard_error) / np.sqrt(2) for gap in gaps)
    return "target" not in predictions and all(spread <= STEADY for spread in spreads)


def is_firm(evidence: Evidence) -> bool:
    """Whether the verdict is the same wherever further repeats could move its evidence."""
    parts, verdicts = evidence.parts, set()
    for leakier, worse in product((-DRIFT, DRIFT), repeat=2):
        shift = parts.net_shift and _moved(parts.net_shift, worse)
        moved = replace(
            evidence,
            parts=replace(parts, net_leakage=_moved(parts.net_leakage, leakier), net_shift=shift),
            skill=_moved(evidence.skill, -worse),
            away=evidence.away - worse * evidence.skill.standard_error,
            unseen_share=evidence.unseen_share + np.sign(worse) * UNSEEN_DRIFT,
            site_loss=evidence.site_loss and _moved(evidence.site_loss, worse),
        )
        verdicts.add(judge(moved).code)
    return len(verdicts) == 1


def _moved(estimate: Estimate, errors: float) -> Estimate:
    step = errors * estimate.standard_error
    return replace(
        estimate, value=estimate.value + step, low=estimate.low + step, high=estimate.high + step
    )
