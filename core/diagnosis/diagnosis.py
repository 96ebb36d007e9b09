"""Plans the cross-validations of a diagnosis, and turns their predictions into a verdict.

Nothing is fitted here. Cross-validations and their predictions are passed around by name:

- "random": random folds; "matched": random folds at the spatial folds' training size.
- "spatial": blocks with a buffer; "same_mix": its control, with the same counts per class.
- "scattered": for a split within each class, the control whose training samples are scattered.
- "sites" and "sites control": whole far-apart sites held out, and their same-mix control.
- "map": folds with the map's distances to training; "target": another region or date.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..evaluation.evaluation import plan_protocols, plan_unrepeated
from ..evaluation.fit_plan import CrossValidation, Repeats
from ..evaluation.learner import Learner
from ..evaluation.sample_table import SampleTable
from ..evaluation.store import Predictions
from ..evaluation.summary import summarise
from ..evaluation.workload import random_repeats
from ..progress import Progress
from ..samples.checks import label_copies
from ..samples.samples import Samples
from ..splits.account import unseen_share
from ..splits.config import SplitConfig
from ..splits.distances import clustering_of
from ..splits.methods import Method
from ..splits.plan import Plan, Scene, plan_splits
from ..statistics.metrics import all_metrics
from ..statistics.resampling import Estimate, Resampler
from .baselines import location_only, no_skill
from .controls import same_mix_folds
from .parts import DropParts, net_leakage, new_region, rare_class_leak, site_loss, split_drop
from .rules import RULES, Evidence
from .transfer import Target, TargetAnalysis, Transfer, target_folds
from .verdict import Verdict, judge

#: Distance-matched folds vary little between repeats, so the map's score needs few.
MAP_REPEATS = 2


@dataclass(frozen=True)
class DiagnosisInputs:
    """The inputs of a diagnosis, which stay the same while the buffer and repeats are settled."""

    samples: Samples
    scene: Scene
    resampler: Resampler
    model: Learner
    target: Target | None = None
    #: The score that the user requires, if any.
    required: float | None = None

    @cached_property
    def table(self) -> SampleTable:
        """The rows that models read: the samples, followed by the target's if there is one."""
        if self.target is None:
            return SampleTable.of(self.samples)
        return SampleTable.of(self.samples, self.target.samples, int(self.target.has_own_image))

    @cached_property
    def clustered(self) -> bool:
        """Whether the samples lie clearly nearer to each other than the map's pixels do to them."""
        return clustering_of(self.samples.all_sites, self.scene.map_distances()).clustered


@dataclass(frozen=True)
class Diagnosis:
    """The result of a diagnosis: its scores, its baselines, and the verdict with its evidence."""

    #: The score beside the labels, from random folds.
    beside: Estimate
    #: The score over this map, from folds that match its distances to training.
    map: Estimate | None
    spatial: Estimate
    #: The score to expect in a like region. None for distance-matched or within-class splits.
    new_region: Estimate | None
    target: Transfer | None
    #: The score of the nearest training sample's label, on the random folds.
    location_only: float
    #: The same on the spatial folds.
    location_only_spatial: float
    #: The score of the best constant answer.
    no_skill: float
    evidence: Evidence
    verdict: Verdict


def plan_spatial(question: DiagnosisInputs, plan: Plan) -> CrossValidation:
    """Return the spatial cross-validation, each of whose models also predicts the target."""
    target_rows = (
        question.target.compared + len(question.samples) if question.target else np.arange(0)
    )
    folds = [plan.folds(repeat) for repeat in range(len(plan.splits))]
    return CrossValidation(question.model, folds, further=target_rows)


def plan_repeated(question: DiagnosisInputs, plan: Plan) -> dict[str, CrossValidation]:
    """Return, by name, the cross-validations that are run in each of the plan's repeats."""
    spatial = plan_spatial(question, plan)
    swapped = same_mix_folds(question.samples.labels, spatial.folds, plan.config)
    controls = [[split.control] if split.control else [] for split in plan.splits]
    planned = plan_protocols(question.samples, plan, question.model)
    planned["spatial"] = spatial
    planned["same_mix"] = CrossValidation(question.model, swapped, quick=True)
    if any(controls):
        planned["scattered"] = CrossValidation(question.model, controls)
    return planned


def plan_provisional(question: DiagnosisInputs, plan: Plan) -> dict[str, CrossValidation]:
    """Return the cross-validations for an early verdict: one spatial repeat and its controls.

    All are `quick`, so a forest needs only its first trees.
    """
    first = plan_repeated(question, plan.first(1))
    return {
        name: replace(first[name], quick=True)
        for name in ("spatial", "same_mix", "scattered")
        if name in first
    }


def plan_once(
    question: DiagnosisInputs, plan: Plan, left_out: int, near: Repeats
) -> dict[str, CrossValidation]:
    """Return, by name, the cross-validations that do not grow with the repeats.

    `left_out` samples are tested by buffered leave-one-out. `near` is from `folds_like_the_map`.
    """
    samples = question.samples
    model = question.model
    config = plan.config
    planned = plan_unrepeated(samples, plan, model, left_out)
    if "sites" in planned:
        swapped = same_mix_folds(samples.labels, planned["sites"].folds, config)
        planned["sites control"] = CrossValidation(model, swapped)
    if question.target:
        folds = target_folds(samples.sites, question.target, plan)
        planned["target"] = CrossValidation(model, [folds], on_target=True)
    if near:
        planned["map"] = CrossValidation(model, near)
    return planned


def folds_like_the_map(question: DiagnosisInputs, plan: Plan, progress: Progress) -> Repeats:
    """Return repeats of folds whose distances from test to training match those of the map.

    These are random folds for well-spread labels, and else distance-matched ones (kNNDM). If none
    can be made, this warns and returns no repeats.
    """
    samples = question.samples
    user_config = plan.config
    repeats = min(
        random_repeats(samples, replace(user_config, repeats=None)),
        user_config.most_repeats,
        MAP_REPEATS,
    )
    if not (question.clustered or plan.budget):
        return plan_protocols(samples, plan.first(repeats), question.model)["random"].folds
    config = SplitConfig(
        Method.DISTANCE_MATCHED, folds=user_config.folds, repeats=repeats, seed=user_config.seed
    )
    try:
        matched = plan_splits(samples, config, question.scene, progress.quiet())
    except InputError as error:
        progress.warn("No folds match this map's distances. {error}", error=error)
        return []
    return [plan.limited(matched.folds(repeat), repeat) for repeat in range(len(matched.splits))]


class DiagnosisAnalysis:
    """Turns predictions into scores and a verdict. It can be asked again as more come in."""

    def __init__(self, question: DiagnosisInputs, plan: Plan) -> None:
        samples = question.samples
        target = question.target
        table = question.table
        self._question = question
        self._copies = label_copies(samples)
        self._on_target = target and TargetAnalysis(
            samples.sites, target, table.labels, plan, question.resampler
        )

    def provisional(self, plan: Plan, predictions: Mapping[str, Predictions]) -> Verdict:
        """Return an early verdict, from the predictions of `plan_provisional`."""
        question = self._question
        spatial = predictions["spatial"]
        shift = self._on_target.net_shift(plan, spatial) if self._on_target else None
        parts = DropParts(net_leakage(predictions, question.resampler), shift)
        return judge(self._evidence(predictions, parts))

    def diagnosis(self, plan: Plan, predictions: Mapping[str, Predictions]) -> Diagnosis:
        """Return the diagnosis, from the predictions of `plan_repeated` and `plan_once`."""
        question = self._question
        samples = question.samples
        resampler = question.resampler
        metric = resampler.metric
        random = predictions["random"]
        spatial = predictions["spatial"]
        target = None
        if self._on_target:
            target = self._on_target.transfer(plan, spatial, predictions["target"])
        parts = split_drop(predictions, resampler, target)
        region = new_region(spatial.values, parts, resampler)
        held_out_score = resampler.score(spatial.values)
        reach = question.scene.find_range().reach

        loss_at_sites = None
        if "sites" in predictions:  # The interval for a new region must reach their score too.
            loss_at_sites = site_loss(predictions, parts, resampler)
            site_score = resampler.score(predictions["sites"].values)
            ends = [region.low, region.high]
            sites_are_worse = metric.sign * (site_score.value - region.value) < 0
            worst = site_score.value if sites_are_worse else region.value
            if RULES.scaled(metric.scale).is_site_loss(loss_at_sites):
                # Blocks say nothing of a new site, so the sites' score takes their place.
                ends += [site_score.low, site_score.high]
                worst = summarise(samples.labels, predictions["sites"], metric).worst_fold
                region = site_score
                held_out_score = site_score
            region = replace(region, low=min(*ends, worst), high=max(*ends, worst))

        evidence = replace(
            self._evidence(predictions, parts),
            held=target.score if target else held_out_score,
            required=question.required,
            narrowed=plan.narrowed or (plan.holds_places and plan.buffer.value < reach),
            clustered=question.clustered or plan.holds_dates,
            hold_out=plan.config.hold_out,
            site_loss=loss_at_sites,
            known_fields=plan.within_class,
        )
        on_map = predictions.get("map")
        is_distance_matched = plan.config.method == Method.DISTANCE_MATCHED and plan.holds_places
        return Diagnosis(
            beside=resampler.score(random.values),
            map=resampler.score(on_map.values) if on_map else None,
            spatial=resampler.score(spatial.values),
            new_region=None if plan.within_class or is_distance_matched else region,
            target=target,
            location_only=resampler.pooled(location_only(samples, random.folds)),
            location_only_spatial=resampler.pooled(location_only(samples, spatial.folds)),
            no_skill=resampler.pooled(self._constant(spatial)),
            evidence=evidence,
            verdict=judge(evidence),
        )

    def _constant(self, spatial: Predictions) -> Array:
        """Return the best constant answer, as predictions for the spatial test samples."""
        return no_skill(
            self._question.samples.labels, self._question.resampler.metric, spatial.values
        )

    def _evidence(self, predictions: Mapping[str, Predictions], parts: DropParts) -> Evidence:
        """Return the evidence that the provisional and the final verdict share."""
        resampler = self._question.resampler
        spatial = predictions["spatial"]
        skill = resampler.difference(spatial.values, self._constant(spatial))
        unseen = unseen_share(resampler.labels, spatial.every_fold) or 0.0
        evidence = Evidence(
            parts,
            skill,
            resampler.blocks,
            unseen,
            label_copies=self._copies,
            metric=resampler.metric,
        )
        if resampler.metric.key != "overall_accuracy":
            return evidence
        kappa = resampler.in_metric(all_metrics()["kappa"]).score(spatial.values)
        leak = rare_class_leak(predictions, resampler, self._question.samples.class_names)
        return replace(evidence, kappa=kappa, class_leak=leak)
