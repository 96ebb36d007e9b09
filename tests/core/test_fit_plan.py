"""A diagnosis fits nothing twice, stops when it is settled, and loses nothing by its haste."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from geoholdout.core.diagnosis.blocks import resampler_for
from geoholdout.core.diagnosis.curve import Choice
from geoholdout.core.diagnosis.diagnosis import DiagnosisInputs, plan_repeated
from geoholdout.core.diagnosis.parts import DropParts, net_leakage
from geoholdout.core.diagnosis.rules import Evidence
from geoholdout.core.diagnosis.simulation import Cause, Layout, Recipe, simulate
from geoholdout.core.diagnosis.stopping import is_firm
from geoholdout.core.diagnosis.transfer import Target
from geoholdout.core.evaluation import models, workload
from geoholdout.core.evaluation.model_kinds import Kind
from geoholdout.core.evaluation.models import Model
from geoholdout.core.evaluation.runners import on_threads
from geoholdout.core.evaluation.store import PredictionStore
from geoholdout.core.progress import Progress
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.statistics.resampling import Estimate
from geoholdout.core.workflows.blocksplit import SplitRequest, split_samples
from geoholdout.core.workflows.diagnose import diagnose
from geoholdout.core.workflows.evaluate import ModelSettings, evaluate
from geoholdout.core.workflows.steps.examination import Deployment

NEIGHBOURS = Model(Kind.NEAREST_NEIGHBOURS)


def diagnosed(recipe, model, with_target=False, progress=None, buffer=None, **settings):
    scene = simulate(recipe)
    samples, theirs = scene.samples(scene.labelled), scene.samples(scene.target)
    splitting = split_samples(samples, SplitRequest(SplitConfig(**settings)), Progress())
    if buffer:  # As if it had been chosen from the data.
        splitting = replace(splitting, plan=replace(splitting.plan, buffer=Choice(buffer)))
    target = Target(theirs, theirs.sites.xy) if with_target else None
    return diagnose(
        splitting, ModelSettings(model), Deployment(target), progress or Progress()
    ).parts()


@pytest.mark.parametrize("with_target", [False, True])
@pytest.mark.parametrize(
    ("model", "buffer"), [(NEIGHBOURS, None), (NEIGHBOURS, 30.0), (Model(), None), (Model(), 30.0)]
)
@pytest.mark.sampled(3)
def test_no_training_set_is_fitted_twice(monkeypatch, model, buffer, with_target):
    """A forest may grow on, but no tree of it is grown again. A wider buffer reuses the curve's."""
    fitted = Counter()

    fit, grow = KNeighborsClassifier.fit, models.grow

    def counted_fit(self, features, *arguments):
        fitted[np.sort(features[:, 0]).tobytes(), None] += 1
        return fit(self, features, *arguments)

    def counted_growth(forest, features, *arguments):
        for tree in grow(forest, features, *arguments):
            fitted[np.sort(features[:, 0]).tobytes(), tree.random_state] += 1
            yield tree

    if model.kind:
        monkeypatch.setattr(KNeighborsClassifier, "fit", counted_fit)
    else:
        monkeypatch.setattr(models, "grow", counted_growth)
    monkeypatch.setattr(workload, "STAGED_SAMPLES", 1)
    monkeypatch.setattr(workload, "FOREST_SIZES", (5, 7, 9))
    recipe = Recipe(range=300, strength=1, layout=Layout.SCATTERED, samples=4000, seed=4)
    sections = diagnosed(recipe, model, with_target, buffer=buffer, block_size=250)
    assert not buffer or sections["split"].buffer.value > buffer
    assert set(fitted.values()) == {1}
    trees_by_set = Counter(training for training, _ in fitted)
    assert len(trees_by_set) == sections["evaluation"].fits > 60
    assert set(trees_by_set.values()) == set(sections["evaluation"].model.stages)


@pytest.mark.parametrize(("bands", "signal", "trees"), [(6, 1.0, 40), (60, 0.3, 100)])
def test_forests_grow_to_full_size_where_fewer_trees_would_score_less(
    monkeypatch, bands, signal, trees
):
    monkeypatch.setattr(workload, "STAGED_SAMPLES", 1)
    scene, generator = simulate(Recipe(Cause.NONE, samples=2000)), np.random.default_rng(0)
    samples = scene.samples(scene.labelled)
    means = signal * generator.normal(size=(5, bands))[samples.labels.values]
    samples = replace(samples, features=np.float32(means + generator.normal(size=means.shape)))
    splitting = split_samples(samples, SplitRequest(SplitConfig(repeats=1, buffer=0)), Progress())
    staged, direct = (
        evaluate(splitting, ModelSettings(model), Progress()).evaluation
        for model in (Model(), Model(parameters={"n_estimators": trees}))
    )
    assert staged.model.trees == trees
    assert np.array_equal(
        staged.predictions["spatial"].values, direct.predictions["spatial"].values
    )


def test_repeats_end_once_the_answer_is_settled_unless_they_are_set():
    recipe = Recipe(Cause.LEAKAGE, strength=1, seed=20_001)
    short, whole = (diagnosed(recipe, NEIGHBOURS, repeats=repeats) for repeats in (None, 5))
    assert (short["split"].repeats, whole["split"].repeats) == (4, 5)
    assert short["diagnosis"].verdict.code == whole["diagnosis"].verdict.code == "leakage"
    few, every = (each["evaluation"].spatial for each in (short, whole))
    assert np.array_equal(few.fold_scores, every.fold_scores[:20])
    assert abs(few.score.mean - every.score.mean) <= every.score.sd / 5**0.5


@pytest.mark.parametrize(("leakage", "firm"), [(0.0, True), (0.045, False), (0.2, True)])
def test_a_verdict_near_a_threshold_takes_more_repeats(leakage, firm):
    def estimate(value):
        return Estimate(value, value - 0.04, value + 0.04, 0.02)

    assert is_firm(Evidence(DropParts(estimate(leakage), None), estimate(0.5), 20, 0)) == firm


def test_a_close_verdict_is_that_of_full_forests(monkeypatch):
    monkeypatch.setattr(workload, "STAGED_SAMPLES", 1)
    monkeypatch.setattr(workload, "FOREST_SIZES", (2, 4, 6))
    monkeypatch.setattr("geoholdout.core.diagnosis.stopping.TREE_DRIFT", 0.5)
    staged, full = (
        diagnosed(Recipe(samples=400), model, buffer=None, repeats=2, block_size=400)
        for model in (Model(), Model(parameters={"n_estimators": 6}))
    )
    assert staged["split"].buffer.value == full["split"].buffer.value
    assert staged["diagnosis"].evidence.parts == full["diagnosis"].evidence.parts


@pytest.mark.sampled(0)
def test_a_control_of_quick_forests_gives_the_leakage_of_full_ones():
    scene = simulate(Recipe(Cause.LEAKAGE, strength=0.8, samples=workload.STAGED_SAMPLES, seed=7))
    splitting = split_samples(
        scene.samples(scene.labelled), SplitRequest(SplitConfig()), Progress()
    )
    samples, plan, net = splitting.samples, splitting.plan.first(3), []
    resampler = resampler_for(samples, plan, splitting.scene)
    for model in (Model(sizes=(40,)), Model(sizes=(8, 40))):
        question = DiagnosisInputs(samples, splitting.scene, resampler, model)
        store = PredictionStore(question.table, 0, on_threads(None), Progress())
        predictions = store.predict(plan_repeated(question, plan))
        net.append(net_leakage(predictions, resampler).value)
    bare = resampler.difference(predictions["same_mix"].values, predictions["spatial"].values)
    assert abs(net[1] - net[0]) < 0.01 < abs(bare.value - net[0])


def test_a_provisional_verdict_comes_early_and_stays_out_of_the_record(monkeypatch):
    said, shares, clock = [], [0.0], iter(range(0, 10**6, 3))
    monkeypatch.setattr("geoholdout.core.progress.monotonic", lambda: next(clock))
    progress = Progress(shares.append, on_status=lambda *status: said.append((*status, shares[-1])))
    recipe = Recipe(Cause.BOTH, strength=1, seed=20_003)
    diagnosed(recipe, Model(parameters={"n_estimators": 8}), True, progress.counting_down())
    [(text, share)] = [(text, share) for topic, text, share in said if topic == "verdict"]
    assert text.startswith("Provisional verdict, from the first fits: both.")
    assert share < 0.2
    assert any(text.endswith("left.") for topic, text, _ in said if topic == "time")
    assert shares == sorted(shares)
    assert not [note for note in progress.notes if "Provisional" in note.text]
