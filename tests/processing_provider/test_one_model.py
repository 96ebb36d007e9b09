"""The model that is scored is the one that is mapped, and its rasters agree with its score."""

from pathlib import Path

import numpy as np
import pytest
from land import NAMES, Land, refused
from running import run_algorithm
from scenes import UTM, box, read_layer, read_raster, write_layer

from geoholdout.core.mapping.model_file import read_model
from geoholdout.core.reporting.first_screen import headline
from geoholdout.core.splits.plan import Choice
from geoholdout.core.unlabelled.assessment_plan import AssessmentPlan

FEW_TREES = {"MODEL_PARAMETERS": '{"n_estimators": 8}'}
IMPROVE = {"FOLDS": 3, "WINDOW": 3, "CHECK_POINTS": None}
ELSEWHERE = (UTM[0] + 90_000, *UTM[1:])
BUDGETS = [{"TRAIN_PER_CLASS": 5}, {"TRAIN_SHARE": 0.05}]
SPLITS = [
    *({"METHOD": method} for method in (0, 1, 2, 3, 5)),
    *BUDGETS,
    {"METHOD": 6, "TRAIN_PER_CLASS": 5},
    {"ASSIGNMENT": 3},
    {"MAX_SAMPLES": 100},
    {"WINDOW": 3},
    {"PCA": 2},
    {"PCA": 2, "REDUCTION": 1},
]


@pytest.fixture(scope="module")
def small(tmp_path_factory, qgis_app):
    """So small that all pixels stand for the map, and so noisy that any two models differ."""
    land = Land(tmp_path_factory.mktemp("small"), side=60)
    land.cube = np.float32(land.cube + land.generator.normal(0, 120, land.cube.shape))
    return land, land.samples()


def check_scores_its_own_map(found):
    drawn = read_raster(found["PREDICTION"]).ravel()
    scored = found.record["unlabelled"]["map"]
    assert scored["pixels"] == len(drawn)
    assert scored["classes"]["mapped"] == pytest.approx(np.bincount(drawn)[1:] / len(drawn))


@pytest.mark.parametrize("model", range(9))
@pytest.mark.parametrize("split", [{}, BUDGETS[0]], ids=str)
def test_each_model_scores_the_map_that_it_draws(run, small, model, split):
    settings = FEW_TREES if model < 2 else {}
    found = run("applicability", **small[1], MODEL=model, **settings, **split, REPEATS=1)
    check_scores_its_own_map(found)
    assert read_raster(found["EXPECTED_SCORE"]).mean() == pytest.approx(
        found["SCORE_MAP"], abs=1e-3
    )


@pytest.mark.parametrize("split", SPLITS, ids=str)
def test_each_split_scores_the_map_that_is_drawn(run, small, split):
    check_scores_its_own_map(run("applicability", **small[1], **FEW_TREES, **split, REPEATS=1))


@pytest.mark.parametrize("split", [{}, {"METHOD": 0}, BUDGETS[0]], ids=str)
def test_improve_and_its_record_score_the_maps_that_they_draw(run, small, split):
    improved = run("improve", **small[1], **IMPROVE, **split)
    check_scores_its_own_map(improved)
    again = {"MODEL_RECORD": improved["RECORD"], "FOLDS": 3, "REPEATS": 1}
    check_scores_its_own_map(run("applicability", **small[1], **again, **split))


def test_a_forest_that_is_tested_in_stages_scores_its_whole_map(run, small, monkeypatch):
    for module in ("evaluation.workload", "unlabelled.assessment_plan"):
        monkeypatch.setattr(f"geoholdout.core.{module}.STAGED_SAMPLES", 100)
    found = run("applicability", **small[1], FOLDS=5)
    assert len(found.record["model"]["tree_stages"]) > 1
    check_scores_its_own_map(found)


def test_the_block_tests_of_many_samples_follow_a_widened_buffer(run, small, monkeypatch):
    def widen(samples, plan, *_):
        return plan.with_buffer(Choice(1.5 * plan.buffer.value))

    def estimate(self, predictions, *arguments):
        seen.update(predictions)
        return original(self, predictions, *arguments)

    seen, original = {}, AssessmentPlan.estimate
    monkeypatch.setattr("geoholdout.core.unlabelled.assessment_plan.STAGED_SAMPLES", 100)
    monkeypatch.setattr("geoholdout.core.workflows.diagnose.settle_buffer", widen)
    monkeypatch.setattr(AssessmentPlan, "estimate", estimate)
    land, given = small
    found = run("diagnose", **given, MODEL=4, BUFFER=100)
    assert found["BUFFER_USED"] == 150
    tested, spatial = (seen[name].folds[0] for name in ("block tests", "spatial"))
    assert [fold.training_key for fold in tested] == [fold.training_key for fold in spatial]
    mapped = read_raster(run("applicability", **given, MODEL=4)["PREDICTION"])
    assert found["SCORE_MAP_LOW"] < np.mean(mapped == land.cover + 1) < found["SCORE_MAP_HIGH"]


def test_a_label_budget_maps_with_those_labels_and_agrees_with_the_diagnosis(run, small):
    land, given = small
    runs = [run("applicability", **given, MODEL=4, **each) for each in ({}, {"TRAIN_PER_CLASS": 3})]
    every, few = (np.mean(read_raster(each["PREDICTION"]) == land.cover + 1) for each in runs)
    assert few < every - 0.05
    assert runs[1]["SCORE_MAP_LOW"] < few < runs[1]["SCORE_MAP_HIGH"]
    diagnosed = run("diagnose", **given, MODEL=4, TRAIN_PER_CLASS=3)
    assert diagnosed["SCORE_MAP"] == pytest.approx(runs[1]["SCORE_MAP"], abs=0.03)


@pytest.fixture(scope="module", params=["classes", "numbers"])
def cloudy(request, tmp_path_factory, qgis_app):
    """Plots in the west, and in the south-east a cloud that nothing masks."""
    land = Land(tmp_path_factory.mktemp("cloudy"))
    cube = np.float32(land.cube + land.generator.normal(0, 100, land.cube.shape))
    cube[:, 95:, 85:] = 5000 + land.generator.normal(0, 200, (6, 25, 35))
    truth = land.cover + 1
    if request.param == "numbers":
        truth = land.cube[0] / 10 + land.generator.normal(0, 3, land.cover.shape)
    corners = land.generator.integers(0, (117, 50), (40, 1, 2))
    pixels = np.unique((corners + np.argwhere(np.ones((3, 3)))).reshape(-1, 2), axis=0)
    given = land.samples(cube, land.at(truth, pixels), pixels)
    return (
        land,
        given,
        truth,
        run_algorithm("improve", **given, **IMPROVE, REPORT=land.path("html")),
    )


def doubt_of(found):
    if found["CONFIDENCE"]:
        return 1 - read_raster(found["CONFIDENCE"])
    return read_raster(found["UPPER"]) - read_raster(found["LOWER"])


def test_improve_leads_with_the_score_of_its_map(cloudy):
    _, _, truth, found = cloudy
    errors = read_raster(found["PREDICTION"]) - truth
    true = np.mean(errors == 0) if found["CONFIDENCE"] else 1 - np.mean(errors**2) / truth.var()
    assert found["SCORE_MAP_LOW"] < true < found["SCORE_MAP_HIGH"]
    assert found["SCORE_EXPECTED"] is None
    first = headline(found.record).cards[0]
    assert (first.title, first.value) == ("Over this map", f"{found['SCORE_MAP']:.2f}")
    page = Path(found["REPORT"]).read_text(encoding="utf-8")
    assert page.index("Over this map") < page.index("Gain at the labels")
    if found["CONFIDENCE"]:
        assert 1 - doubt_of(found).mean() == pytest.approx(found["SCORE_MAP"], abs=0.01)


def test_doubt_grows_with_distance_and_under_a_cloud(cloudy):
    _, _, truth, found = cloudy
    doubt = doubt_of(found)
    near, far, cloud = doubt[:90, :50], doubt[:90, 90:], doubt[100:, 90:]
    assert near.mean() < far.mean() < cloud.min()
    if found["CONFIDENCE"]:
        assert cloud.min() >= 0.7
    else:
        inside = np.abs(read_raster(found["PREDICTION"]) - truth) <= doubt / 2
        assert inside[100:, 90:].mean() > 0.7
        assert 0.85 < inside[:90].mean() < 0.99


def test_where_nothing_can_be_known_nothing_is_stated(run, cloudy):
    land, given, _, _ = cloudy
    strange = land.cube * np.array([1, 2, 1, 0.5, 1, 1.6])[:, None, None]
    target = land.raster(np.float32(strange[:, ::-1]), ELSEWHERE)
    found = run("improve", **given, **{**IMPROVE, "WINDOW": 1}, TARGET_RASTER=target)
    assert (found["SCORE_EXPECTED"], found["SCORE_MAP"]) == (None, None)
    assert np.isnan(doubt_of(found)).all()
    view = headline(found.record)
    assert view.cards[0].title == "On the target image"
    assert view.title != "A better map"
    assert "no score can be given" in view.facts[0]


def test_an_area_on_a_target_gets_its_own_score_and_check_points(run, land):
    """The target's east is far noisier."""
    noise = land.generator.normal(0, 120, land.cube.shape) * (np.arange(120) >= 60)
    target = land.raster(np.float32(land.cube[:, ::-1] + noise), ELSEWHERE)
    given = {**land.samples(), **IMPROVE, "WINDOW": 1, "TARGET_RASTER": target}
    west = write_layer(land.path("gpkg"), [box(0, 0, 120, 60, ELSEWHERE)], id=[1])
    found = run("improve", **{**given, "CHECK_POINTS": land.path("gpkg")}, PREDICTION_AREA=west)
    confidence = read_raster(found["CONFIDENCE"])
    assert found["SCORE_EXPECTED"] == pytest.approx(confidence[:, :60].mean(), abs=0.01)
    assert found["SCORE_EXPECTED"] > confidence.mean() + 0.02
    assert read_layer(found["CHECK_POINTS"])["xy"][:, 0].max() < ELSEWHERE[0] + 60 * 30


def test_check_points_that_were_trained_on_are_not_drawn_again(run, tmp_path):
    land = Land(tmp_path, side=200)
    settings = {"FOLDS": 3, "WINDOW": 1, "PREDICTION": None, "CONFIDENCE": None, "CHECK_COUNT": 200}

    def improve(pixels, **outputs):
        given = land.samples(label=NAMES[land.at(land.cover, pixels)], pixels=pixels)
        return run("improve", **given, **settings, **outputs)

    first = improve(land.pixels[:100], CHECK_POINTS=land.path("gpkg"))
    xy = read_layer(first["CHECK_POINTS"])["xy"]
    checked = ((xy - (UTM[0], UTM[3])) / (30, -30)).astype(int)[:, ::-1]
    training = np.vstack([land.pixels[:100], checked])
    second = improve(training, MODEL_FILE=land.path("npz"))

    # Both runs sample the same pixels, which would hold all 200. Chance brings 38, give or take 6.
    pool = read_model(Path(second["MODEL_FILE"])).pool.sites.pixels
    by_chance = len(pool) * len(training) / land.cover.size
    assert 0.5 * by_chance < len(set(map(tuple, pool)) & set(map(tuple, training))) < 2 * by_chance


def test_a_target_of_another_pixel_size_is_refused_for_context(run, land):
    finer = land.raster(
        land.cube.repeat(3, 1).repeat(3, 2)[:, :150, :150], (5e5, 10, 0, 58e5, 0, -10)
    )
    given = {**land.samples(), "TARGET_RASTER": finer}
    with refused("pixels of 10 m.*at 30 m.*WINDOW=1"):
        run("improve", **given)
    with refused("pixels of 10 m"):
        run("applicability", **given, WINDOW=5)
    found = run("improve", **given, **{**IMPROVE, "WINDOW": 1})
    cover = land.cover.repeat(3, 0).repeat(3, 1)[:150, :150]
    assert np.mean(read_raster(found["PREDICTION"]) == cover + 1) > 0.85
