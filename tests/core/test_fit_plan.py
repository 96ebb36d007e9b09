"""A diagnosis fits nothing twice, stops when it is settled, and loses nothing by its haste."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from geoholdout.core.diagnosis.curve import Choice
from geoholdout.core.diagnosis.parts import Parts
from geoholdout.core.diagnosis.resampling import Estimate
from geoholdout.core.diagnosis.simulation import Cause, Layout, Recipe, simulate
from geoholdout.core.diagnosis.stopping import is_firm
from geoholdout.core.diagnosis.transfer import Target
from geoholdout.core.diagnosis.verdict import Evidence
from geoholdout.core.evaluation import workload
from geoholdout.core.evaluation.model_kinds import Kind
from geoholdout.core.evaluation.models import Model
from geoholdout.core.progress import Progress
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.workflows.blocksplit import SplitRequest, split_samples
from geoholdout.core.workflows.diagnose import diagnose
from geoholdout.core.workflows.evaluate import Trial

NEIGHBOURS = Model(Kind.NEAREST_NEIGHBOURS)


def diagnosed(recipe, model, with_target=False, progress=None, buffer=None, **settings):
    scene = simulate(recipe)
    samples, theirs = scene.samples(scene.labelled), scene.samples(scene.target)
    splitting = split_samples(samples, SplitRequest(SplitConfig(**settings)), Progress())
    if buffer:  # As if it had been chosen from the data.
        splitting = replace(splitting, plan=replace(splitting.plan, buffer=Choice(buffer)))
    target = Target(theirs, theirs.sites.xy) if with_target else None
    return diagnose(splitting, Trial(model), target, None, progress or Progress()).sections


@pytest.mark.parametrize("with_target", [False, True])
@pytest.mark.parametrize(
    ("model", "buffer"), [(NEIGHBOURS, None), (NEIGHBOURS, 30.0), (Model(), None), (Model(), 30.0)]
)
def test_no_training_set_is_fitted_twice(monkeypatch, model, buffer, with_target):
    """Also where the forests have two sizes, and where the curve widens the buffer."""
    fitted, train = Counter(), Model.train

    def counting(self, features, *arguments):
        fitted[np.sort(features[:, 0]).tobytes()] += 1
        return train(self, features, *arguments)

    monkeypatch.setattr(Model, "train", counting)
    for name, value in (("MANY_SAMPLES", 1), ("TREES", 6), ("QUICK_TREES", 3)):
        monkeypatch.setattr(workload, name, value)
    recipe = Recipe(range=300, strength=1, layout=Layout.SCATTERED, samples=2500, seed=4)
    sections = diagnosed(recipe, model, with_target, buffer=buffer, block_size=250)
    assert not buffer or sections["split"].buffer.value > buffer
    assert set(fitted.values()) == {1}
    assert len(fitted) == sections["evaluation"].fits > 60


def test_repeats_end_once_the_answer_is_settled_unless_they_are_set():
    recipe = Recipe(Cause.LEAKAGE, strength=1, seed=20_001)
    short, whole = (diagnosed(recipe, NEIGHBOURS, repeats=repeats) for repeats in (None, 5))
    assert (short["split"].repeats, whole["split"].repeats) == (3, 5)
    assert short["diagnosis"].verdict.code == whole["diagnosis"].verdict.code == "leakage"
    few, every = (each["evaluation"].spatial for each in (short, whole))
    assert np.array_equal(few.fold_scores, every.fold_scores[:15])
    assert abs(few.score.mean - every.score.mean) < 2 * every.score.sd / 5**0.5


@pytest.mark.parametrize(("leakage", "firm"), [(0.0, True), (0.045, False), (0.2, True)])
def test_a_verdict_near_a_threshold_takes_more_repeats(leakage, firm):
    def estimate(value):
        return Estimate(value, value - 0.04, value + 0.04, 0.02)

    assert is_firm(Evidence(Parts(estimate(leakage), None), estimate(0.5), 20, 0)) == firm


def test_quick_forests_give_the_leakage_of_full_ones(monkeypatch):
    recipe = Recipe(Cause.LEAKAGE, strength=0.8, samples=4000, seed=7)
    full = diagnosed(recipe, Model(parameters={"n_estimators": 40}), repeats=1, buffer=None)
    monkeypatch.setattr(workload, "MANY_SAMPLES", 1)
    quick = diagnosed(recipe, Model(), repeats=1)
    assert quick["split"].buffer.value == full["split"].buffer.value
    assert quick["diagnosis"].spatial.value == full["diagnosis"].spatial.value
    net = [each["diagnosis"].evidence.parts.net_leakage.value for each in (quick, full)]
    assert net[0] == pytest.approx(net[1], abs=0.01)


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
