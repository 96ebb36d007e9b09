"""The parts of the drop, their intervals, the buffer curve and the verdict."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scenes import true_distances

from geoholdout.core.arrays import renumber
from geoholdout.core.diagnosis import curve, transfer
from geoholdout.core.diagnosis.parts import DropParts
from geoholdout.core.diagnosis.rules import Evidence
from geoholdout.core.diagnosis.simulation import Cause, Layout, Recipe, simulate
from geoholdout.core.diagnosis.verdict import judge
from geoholdout.core.evaluation.model_kinds import Kind
from geoholdout.core.evaluation.models import Model
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.splits.config import Assignment, SplitConfig
from geoholdout.core.statistics.resampling import Estimate, Resampler
from geoholdout.core.workflows.blocksplit import SplitRequest, split_samples
from geoholdout.core.workflows.diagnose import diagnose
from geoholdout.core.workflows.evaluate import ModelSettings
from geoholdout.core.workflows.steps.examination import Deployment

NEIGHBOURS = ModelSettings(Model(Kind.NEAREST_NEIGHBOURS))


def split(samples, **settings):
    return split_samples(
        samples, SplitRequest(SplitConfig(**{"repeats": 2, **settings})), Progress()
    )


def diagnosed(samples, target=None, **settings):
    target = target and transfer.Target(target, target.sites.xy)
    return diagnose(split(samples, **settings), NEIGHBOURS, Deployment(target), Progress())


@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize("cause", Cause)
@pytest.mark.sampled(3)
def test_planted_causes_are_found_and_the_parts_add_up(cause, numbers):
    scene = simulate(Recipe(cause, strength=1, numbers=numbers, seed=20_000 + cause))
    found = diagnosed(scene.samples(scene.labelled), scene.samples(scene.target))
    diagnosis = found.diagnosis
    assert diagnosis.verdict.code == cause.name.lower()
    parts = diagnosis.evidence.parts
    total = sum(
        p.value for p in (parts.sample_size, parts.unseen_classes, parts.leakage, parts.shift)
    )
    assert total == pytest.approx(diagnosis.beside.value - diagnosis.target.score.value)
    net = (
        parts.sample_size,
        parts.unseen_classes,
        parts.label_mix,
        parts.net_leakage,
        parts.net_shift,
    )
    assert sum(part.value for part in net) == pytest.approx(total)


@pytest.mark.parametrize("assignment", [Assignment.BALANCED, Assignment.HOLD_OUT])
def test_a_class_in_one_place_is_not_taken_for_leakage(assignment):
    scene = simulate(Recipe(Cause.NONE, layout=Layout.SCATTERED, seed=1))
    samples = scene.samples(scene.labelled)
    alone = (samples.sites.pixels // 50 == (2, 1)).all(axis=1)
    labels = Labels(
        np.where(alone, 5, samples.labels.values), (*samples.labels.classes, "only here")
    )
    samples = replace(samples, labels=labels, features=samples.features + 9 * alone[:, None])
    found = diagnosed(samples, block_size=500, buffer=200, repeats=1, assignment=assignment)
    evidence = found.diagnosis.evidence
    assert evidence.parts.unseen_classes.value == pytest.approx(evidence.unseen_share)
    assert evidence.parts.unseen_classes.value + evidence.parts.leakage.value == pytest.approx(
        found.validation.evaluation.gap
    )
    if assignment == Assignment.BALANCED:
        assert evidence.unseen_share == pytest.approx(alone.mean())
        assert abs(evidence.parts.leakage.value) < 0.03


def test_an_uneven_mix_of_labels_is_neither_leakage_nor_shift():
    """Each class has a few sites, the target is rich in the rarest, and the noise is white."""
    scene, generator = simulate(Recipe(Cause.NONE, seed=6)), np.random.default_rng(6)
    samples, target = scene.samples(scene.labelled), scene.samples(scene.target)
    site = renumber(samples.sites.pixels // 50 @ (9, 1))

    def relabelled(some, codes):
        features = 1.3 * np.eye(5, 12)[codes] + generator.normal(size=(len(codes), 12))
        return replace(some, labels=Labels(codes, some.labels.classes), features=features)

    samples = relabelled(
        samples, np.array([0, 1, 2, 3, 4, 0, 0, 1, 2, 3, 0, 0, 1, 2, 3, 4, 0, 0])[site]
    )
    target = relabelled(target, generator.choice([3, 4, 4], len(target)))
    diagnosis = diagnosed(samples, target, block_size=500, repeats=1).diagnosis
    parts = diagnosis.evidence.parts
    assert min(parts.leakage.value, parts.shift.value) > 0.05
    assert max(abs(parts.net_leakage.value), abs(parts.net_shift.value)) < 0.03
    assert diagnosis.verdict.code in ("none", "inconclusive")


def test_noise_has_no_skill():
    scene = simulate(Recipe(Cause.NONE, seed=2))
    samples = scene.samples(scene.labelled)
    noise = np.random.default_rng(0).normal(size=samples.features.shape)
    diagnosis = diagnosed(replace(samples, features=noise)).diagnosis
    assert diagnosis.verdict.code == "generalisation"
    assert diagnosis.no_skill == np.bincount(samples.labels.values).max() / len(samples)
    assert diagnosis.location_only > 0.9 > diagnosis.location_only_spatial


def test_block_intervals_cover_the_truth_though_samples_in_a_block_are_alike():
    generator, covered = np.random.default_rng(0), []
    for seed in range(1000):
        block = np.repeat(np.arange(20), generator.integers(10, 120, 20))
        wrong = generator.random(len(block)) > generator.beta(3.5, 1.5, 20)[block]
        resampler = Resampler(Labels(np.zeros(len(block), int), ("a", "b")), block, seed)
        found = resampler.score(wrong[None].astype(float))
        covered.append(found.low <= 0.7 <= found.high)
    assert 0.92 <= np.mean(covered) <= 0.985


def test_controls_have_the_buffered_counts_per_class_and_the_same_tests():
    scene = simulate(Recipe(seed=3))
    samples = scene.samples(scene.labelled)
    plan, codes = split(samples, buffer=0).plan, samples.labels.values
    buffered = [[fold.fold(width) for fold in plan.clearances[0]] for width in (0, 150)]
    controls = curve._controls(plan.clearances[0], buffered, codes, plan)
    for whole, narrow, same, control in zip(*buffered, *controls):
        assert np.array_equal(same.train, whole.train)
        assert np.array_equal(control.test, whole.test)
        assert np.array_equal(np.bincount(codes[control.train]), np.bincount(codes[narrow.train]))
        assert set(control.train) < set(whole.train)
        assert set(control.train) != set(narrow.train)


def test_the_curve_widens_an_automatic_buffer_that_is_too_narrow():
    scene = simulate(Recipe(range=300, strength=1, layout=Layout.SCATTERED, samples=4000, seed=4))
    splitting = split(scene.samples(scene.labelled), block_size=250)
    splitting = replace(
        splitting, plan=replace(splitting.plan, buffer=curve.Choice(30.0, "a guess"))
    )
    buffer = diagnose(
        splitting, NEIGHBOURS, Deployment(), Progress()
    ).validation.splitting.plan.buffer
    assert buffer.value > 30
    assert "widened from 30 m" in buffer.reason


@pytest.mark.parametrize(
    ("gaps", "unseen", "expected"),
    [
        ([0, 0.08, 0.11, 0.115, 0.105], [0] * 5, ("plateau", 2)),
        ([0, 0.0, 0.01, -0.01, 0.0], [0] * 5, ("plateau", 0)),
        ([0, 0.03, 0.06, 0.09, 0.12], [0] * 5, ("rising", None)),
        ([0, 0.05, 0.05, 0.04], [0.03, 0.09, 0.21, 0.53], ("starved", None)),
    ],
)
def test_reading_the_plateau(gaps, unseen, expected):
    steps = [
        SimpleNamespace(width=width, difference=SimpleNamespace(value=gap), unseen_share=share)
        for width, (gap, share) in enumerate(zip(gaps, unseen))
    ]
    assert curve.read_plateau(steps, np.zeros((len(steps), 9))) == expected


def test_no_target_sample_meets_a_neighbour_in_training():
    scene = simulate(Recipe(seed=5))
    samples = scene.samples(scene.labelled)
    xy = np.vstack([samples.sites.xy[::9] + 10, scene.samples(scene.target).sites.xy])
    target = transfer.Target(samples, xy)
    folds = transfer.target_folds(samples.sites, target, split(samples, buffer=90).plan)
    assert len(folds[0].test) == len(scene.target)
    assert sorted(np.concatenate([fold.test for fold in folds]) - len(samples)) == [*range(len(xy))]
    for fold in folds:
        tested, trained = xy[fold.test - len(samples)], samples.sites.xy[fold.train]
        assert true_distances(tested, trained, samples.sites.ground).min() > 90


def estimate(value, margin):
    return Estimate(value, value - margin, value + margin, margin / 2)


@pytest.mark.parametrize(
    ("leakage", "shift", "changes", "code", "phrase"),
    [
        ((0.025, 0.01), None, {}, "none", "shift beyond the labelled area was not tested"),
        ((0.04, 0.03), None, {}, "leakage", "0.04 (95 % interval 0.01 to 0.07)"),
        ((0.15, 0.2), None, {}, "inconclusive", "more separate sites"),
        ((0.3, 0.1), None, {"blocks": 3}, "inconclusive", "only 3.0 independent blocks"),
        ((0.3, 0.1), None, {"unseen_share": 0.4}, "inconclusive", "40% of the test samples"),
        ((0.3, 0.1), None, {"clustered": False}, "leakage", "Quote the score over this map"),
        ((0.3, 0.1), None, {"required": 0.8}, "both", "misses the required 0.8"),
        ((0.0, 0.02), (0.2, 0.1), {}, "generalisation", "0.30) worse on the target"),
        ((0.3, 0.1), (0.2, 0.22), {}, "both", "probably scores worse"),
        ((0.3, 0.1), (0.08, 0.088), {}, "leakage", "open whether the loss"),
        ((0.0, 0.02), (0.2, 0.3), {}, "inconclusive", "loss on the target"),
    ],
)
def test_verdict_rules(leakage, shift, changes, code, phrase):
    net = estimate(*leakage), shift and estimate(*shift)
    parts = DropParts(*net, estimate(0, 0.01), estimate(0, 0), *net)
    evidence = Evidence(
        parts, skill=estimate(0.4, 0.1), blocks=20, unseen_share=0, held=estimate(0.7, 0.05)
    )
    verdict = judge(replace(evidence, **changes))
    assert verdict.code == code
    assert phrase in " ".join([verdict.sentence, *verdict.limits, *verdict.next_steps])
