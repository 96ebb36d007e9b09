"""One model's scores under random, size-matched random and spatial cross-validation.

Each such way of making folds is called a protocol. This module plans their folds and summarises
their predictions. The fits are made by `store.py`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..progress import Progress
from ..samples.labels.values import Labels
from ..samples.samples import Samples, one_class_message
from ..splits.account import count_unseen
from ..splits.buffers import left_out_folds
from ..splits.plan import Plan
from ..splits.whole_sites import site_folds
from ..statistics.metrics import Metric
from .fit_plan import CrossValidation
from .learner import Learner
from .random_baselines import matched_folds, random_folds
from .store import Predictions
from .summary import Summary, summarise
from .workload import enough_folds, random_repeats

#: The protocols that every evaluation has.
COMPARED = ("random", "matched", "spatial")


@dataclass(frozen=True)
class Evaluation:
    """One model's scores under each protocol."""

    model: Learner
    metric: Metric
    #: How many models the whole run has fitted.
    fits: int
    #: The out-of-fold predictions of all the run's cross-validations, by name.
    predictions: Mapping[str, Predictions]
    random: Summary
    #: Random folds with the training and test sizes of the spatial ones.
    matched: Summary
    spatial: Summary
    #: Buffered leave-one-out, where it was asked for.
    left_out: Summary | None = None
    #: Whole sites held out, where the labels lie at a few that are far apart.
    sites: Summary | None = None

    @property
    def gap(self) -> float:
        """How much better the size-matched random folds score than the spatial ones."""
        return self.metric.sign * (self.matched.score.mean - self.spatial.score.mean)


def check_learnable(samples: Samples, model: Learner) -> None:
    """Refuse, before any work, what no evaluation could give a score for."""
    labels = samples.labels
    if np.ptp(labels.values) == 0:
        if labels.classes:
            raise InputError(one_class_message(samples))
        raise InputError(
            "All usable samples have one value, so there is nothing to tell apart. Label at least "
            "two values, or choose another field."
        )
    if not np.ptp(samples.features, axis=0).any():
        raise InputError(
            "Every band has the same value at all samples, so a model has nothing to learn from. "
            "Check that the right image is chosen."
        )
    model.check(labels, samples.features.shape[1])


def plan_protocols(samples: Samples, plan: Plan, model: Learner) -> dict[str, CrossValidation]:
    """Return the random, the size-matched and the spatial cross-validation, by name."""
    repeats = range(len(plan.splits))
    strata = samples.labels.strata()
    baseline_repeats = repeats if plan.budget else repeats[: random_repeats(samples, plan.config)]
    return {
        "random": CrossValidation(
            model, [random_folds(plan, repeat, strata) for repeat in baseline_repeats]
        ),
        "matched": CrossValidation(
            model,
            [enough_folds(matched_folds(plan, repeat), plan.config) for repeat in baseline_repeats],
        ),
        "spatial": CrossValidation(model, [plan.folds(repeat) for repeat in repeats]),
    }


def plan_unrepeated(
    samples: Samples, plan: Plan, model: Learner, left_out: int = 0
) -> dict[str, CrossValidation]:
    """Return the cross-validations that run only once, by name, as far as they apply.

    "sites" holds out whole sites. "left_out" is buffered leave-one-out at `left_out` samples.
    """
    folds = {"sites": site_folds(samples.sites, plan)}
    if left_out and plan.holds_dates:
        raise InputError("LEAVE_ONE_OUT holds out places only. Unset it, or HOLD_OUT.")
    if left_out:
        alone = left_out_folds(samples.sites, left_out, plan.buffer.value, plan.config)
        folds["left_out"] = plan.limited(alone)
    return {name: CrossValidation(model, [each]) for name, each in folds.items() if each}


def evaluation_of(
    labels: Labels,
    model: Learner,
    metric: Metric,
    predictions: Mapping[str, Predictions],
    fits: int,
    progress: Progress,
) -> Evaluation:
    """Return the evaluation that summarises each protocol's `predictions`."""
    always_tested = None
    if labels.classes:  # A hold-out may test only some classes.
        repeats = [folds for name in COMPARED for folds in predictions[name].folds]
        always_tested = np.all([count_unseen(labels, folds)[0] > 0 for folds in repeats], axis=0)
    names = [name for name in (*COMPARED, "left_out", "sites") if name in predictions]
    summaries = {
        name: summarise(labels, predictions[name], metric, always_tested) for name in names
    }
    if "sites" in summaries:
        progress.note(
            "The labels lie at sites that are far apart, so whole sites are held out too. They "
            "score {sites}, against {spatial} for blocks within the sites.",
            sites=metric.text(summaries["sites"].score.mean),
            spatial=metric.text(summaries["spatial"].score.mean),
        )
    return Evaluation(model, metric, fits, predictions, **summaries)
