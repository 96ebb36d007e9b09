"""From an evaluation to the three scores, the parts of the drop and the verdict."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..evaluation.evaluation import Evaluation
from ..evaluation.predictions import Repeats, predict_folds
from ..evaluation.summary import pooled_score
from ..evaluation.workload import MANY_SAMPLES
from ..language import tr
from ..progress import Progress
from ..samples.checks import label_copies
from ..samples.samples import Samples
from ..splits import tiles
from ..splits.account import unseen_share
from ..splits.config import Method, Protocol
from ..splits.distances import clustering_of
from ..splits.plan import Plan, Scene, plan_splits
from .baselines import location_only, no_skill
from .controls import same_mix_folds, swap_places
from .parts import luck_of_mix, new_region, site_loss, split_drop
from .resampling import Estimate, Resampler
from .transfer import Transfer
from .verdict import Evidence, Verdict, is_site_loss, judge

#: Distance-matched folds vary little between repeats, so the map's score needs few.
MAP_REPEATS = 2


@dataclass(frozen=True)
class Diagnosis:
    """The three scores are `beside` the labels, over this `map`, and in a `new_region`.

    `new_region` is None when the spatial split is itself distance-matched.
    """

    beside: Estimate
    map: Estimate | None
    spatial: Estimate
    new_region: Estimate | None
    target: Transfer | None
    location_only: float
    location_only_spatial: float
    no_skill: float
    evidence: Evidence
    verdict: Verdict


@dataclass(frozen=True)
class Controls:
    """The predictions of the same-mix control, of the map's folds, and of the sites' control."""

    same_mix: tuple[Array, Array]
    on_map: Array | None
    sites: Array | None


def resampler_for(samples: Samples, plan: Plan, scene: Scene) -> Resampler:
    """Resample the split's blocks, or a grid where those may be far smaller than the range."""
    block = plan.splits[0].block
    single = plan.given and len(np.unique(block)) > samples.sites.place.max()
    if single or plan.protocol.method == Method.DISTANCE_MATCHED:
        size = tiles.automatic_size(samples, scene.find_range().reach, Protocol())[0]
        block = tiles.assign_tiles(samples, tiles.lay_tiles(samples.sites, size, Method.GRID))[0]
    return Resampler(samples.labels, block, plan.protocol.seed, samples.sites.place)


def predict_controls(
    samples: Samples,
    plan: Plan,
    scene: Scene,
    evaluation: Evaluation,
    threads: int | None,
    progress: Progress,
) -> Controls:
    """The map's few, large fits go first into a shared pool, so that no core waits for them."""
    given, same_mix = plan.protocol, same_mix_folds(samples, plan)
    known = _arm_like_the_map(samples, plan, scene)
    folds = None if known else _map_folds(samples, given, scene, progress.part(0, 0.05))
    sites = evaluation.predictions.get("sites")
    swapped = sites and [swap_places(sites.folds[0], same_mix.stand_ins[0])]
    arms = {"map": folds, "same_mix": same_mix.folds, "sites": swapped}
    trials = {arm: (evaluation.model, each) for arm, each in arms.items() if each}
    found = predict_folds(samples, [*trials.values()], given.seed, threads, progress.part(0.05, 1))
    made = {arm: each.values for arm, each in zip(trials, found)}
    return Controls(
        same_mix.filed_twice(samples.labels, made["same_mix"]),
        evaluation.predictions[known].values if known else made.get("map"),
        made.get("sites"),
    )


def _arm_like_the_map(samples: Samples, plan: Plan, scene: Scene) -> str | None:
    """The evaluation's arm that is distance-matched already, as random folds of spread labels."""
    given = plan.protocol
    if not clustering_of(samples.all_sites, scene.map_distances()).clustered:
        return "random"
    if given.method == Method.DISTANCE_MATCHED and not plan.buffer.value and given.window == 1:
        return "spatial"
    return None


def _map_folds(
    samples: Samples, given: Protocol, scene: Scene, progress: Progress
) -> Repeats | None:
    repeats = min(given.repeats, MAP_REPEATS if len(samples) < MANY_SAMPLES else 1)
    protocol = Protocol(
        Method.DISTANCE_MATCHED, folds=given.folds, repeats=repeats, seed=given.seed
    )
    try:
        matched = plan_splits(samples, protocol, scene, progress.quiet())
    except InputError as error:
        progress.warn(tr("There is no score for this map. {error}", error=error))
        return None
    return [matched.folds(repeat) for repeat in range(len(matched.splits))]


def conclude(
    samples: Samples,
    plan: Plan,
    scene: Scene,
    evaluation: Evaluation,
    controls: Controls,
    target: Transfer | None,
    required: float | None,
    resampler: Resampler,
) -> Diagnosis:
    labels, arms = samples.labels, evaluation.predictions

    def scored(predicted: Array) -> Estimate:
        return resampler.score(pooled_score(labels, predicted), predicted)

    spatial, constant = scored(arms["spatial"].values), no_skill(labels, arms["spatial"].values)
    lead = resampler.scores(arms["spatial"].values) - resampler.scores(constant)
    parts = split_drop(labels, evaluation, controls.same_mix, resampler, target)
    luck = luck_of_mix(labels, arms["spatial"].values, resampler)
    region, loss = new_region(spatial, parts, luck, resampler), None
    if controls.sites is not None and evaluation.sites is not None:
        loss, sites = (
            site_loss(labels, evaluation, controls.sites, parts, resampler),
            scored(arms["sites"].values),
        )
        region = replace(region, low=min(region.low, sites.value))
        if is_site_loss(loss):  # Blocks within the sites then say nothing of a new one.
            low = min(region.low, sites.low, evaluation.sites.worst_fold)
            region = replace(sites, low=low, high=max(region.high, sites.high))
    evidence = Evidence(
        parts,
        skill=resampler.estimate(spatial.value - pooled_score(labels, constant), lead),
        blocks=resampler.blocks,
        unseen_share=unseen_share(labels, [f for folds in arms["spatial"].folds for f in folds])
        or 0.0,
        away=region.value if target is None else target.score.value,
        required=required,
        narrowed=plan.narrowed or plan.buffer.value < scene.find_range().reach,
        clustered=clustering_of(samples.all_sites, scene.map_distances()).clustered,
        site_loss=loss,
        label_copies=label_copies(samples),
    )
    matched = plan.protocol.method == Method.DISTANCE_MATCHED
    return Diagnosis(
        beside=scored(arms["random"].values),
        map=None if controls.on_map is None else scored(controls.on_map),
        spatial=spatial,
        new_region=None if matched else region,
        target=target,
        location_only=pooled_score(labels, location_only(samples, arms["random"].folds)),
        location_only_spatial=pooled_score(labels, location_only(samples, arms["spatial"].folds)),
        no_skill=pooled_score(labels, constant),
        evidence=evidence,
        verdict=judge(evidence),
    )
