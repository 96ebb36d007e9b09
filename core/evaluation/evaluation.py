"""One model under the random, the size-matched random and the spatial protocol."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..errors import InputError
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from ..samples.samples import Samples, one_class_fault
from ..splits.account import count_unseen
from ..splits.buffers import left_out_folds
from ..splits.plan import Plan
from ..splits.whole_sites import site_folds
from .models import Model
from .predictions import Learner, Predictions, predict_folds
from .random_baselines import matched_folds, random_folds
from .runners import Workers
from .summary import Summary, summarise
from .workload import MANY_SAMPLES, RANDOM_REPEATS

COMPARED = ("random", "matched", "spatial")


@dataclass(frozen=True)
class Evaluation:
    """`gap` is the size-matched random score minus the spatial score."""

    model: Learner
    random: Summary
    matched: Summary
    spatial: Summary
    #: By protocol. They go to the predictions layer, not to the record.
    predictions: dict[str, Predictions] = field(metadata={"recorded": False})
    #: Buffered leave-one-out, where it was asked for.
    left_out: Summary | None = None
    #: Whole sites held out, where the labels lie at a few that are far apart.
    sites: Summary | None = None

    recorded = ("gap",)

    @property
    def gap(self) -> float:
        return self.matched.score.mean - self.spatial.score.mean


def check_learnable(samples: Samples, model: Model) -> None:
    """Refuse, before any work, what no evaluation could give a score for."""
    labels = samples.labels
    if np.ptp(labels.values) == 0:
        if labels.classes:
            raise InputError(one_class_fault(samples))
        raise InputError(
            tr(
                "All usable samples have one value, so there is nothing to tell apart. Label at "
                "least two values, or choose another field."
            )
        )
    if not np.ptp(samples.features, axis=0).any():
        raise InputError(
            tr(
                "Every band has the same value at all samples, so a model has nothing to learn "
                "from. Check that the right image is chosen."
            )
        )
    model.check(labels, samples.features.shape[1])


def evaluate(
    samples: Samples,
    plan: Plan,
    model: Learner,
    threads: Workers,
    progress: Progress,
    left_out: int = 0,
) -> Evaluation:
    repeats = range(len(plan.splits))
    strata = samples.labels.strata()
    few = repeats[:RANDOM_REPEATS] if len(samples) >= MANY_SAMPLES else repeats
    if len(few) < len(repeats):
        progress.note(
            tr(
                "With this many samples the random scores barely vary, so they have {repeats}.",
                repeats=counted(len(few), "repeat"),
            )
        )
    arms = {
        "random": [random_folds(plan, repeat, strata) for repeat in few],
        "matched": [matched_folds(plan, repeat) for repeat in few],
        "spatial": [plan.folds(repeat) for repeat in repeats],
    }
    if left_out:
        arms["left_out"] = [
            left_out_folds(samples.sites, left_out, plan.buffer.value, plan.protocol)
        ]
    if whole := site_folds(samples.sites, plan):
        arms["sites"] = [whole]
    trials = [(model, folds) for folds in arms.values()]
    found = predict_folds(samples, trials, plan.protocol.seed, threads, progress)
    predictions, labels, among = dict(zip(arms, found)), samples.labels, None
    if labels.classes:  # A hold-out may test only some classes.
        tested = [count_unseen(labels, folds)[0] > 0 for arm in COMPARED for folds in arms[arm]]
        among = np.all(tested, axis=0)
    summaries = {arm: summarise(labels, each, among) for arm, each in predictions.items()}
    if whole:
        progress.note(
            tr(
                "The labels lie at sites that are far apart, so whole sites are held out too. They "
                "score {sites:.2f}, against {spatial:.2f} for blocks within the sites.",
                sites=summaries["sites"].score.mean,
                spatial=summaries["spatial"].score.mean,
            )
        )
    return Evaluation(model, predictions=predictions, **summaries)
