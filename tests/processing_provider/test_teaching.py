"""New labels teach a map through Processing, and what is stated of it is true of the map."""

import csv
import html
import json
from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
from land import refused
from osgeo import gdal, ogr
from qgis.core import QgsProcessingContext, QgsProcessingFeedback
from qgis.core import QgsProcessingModelAlgorithm as Model
from qgis.core import QgsProcessingModelChildAlgorithm as Child
from qgis.core import QgsProcessingModelChildParameterSource as Source
from scenes import UTM, box, read_layer, read_raster, write_layer
from shell import process, results_of
from sklearn import metrics
from taught_land import THERE, Pair, pixels_of, text_of

from geoholdout.core.api import load_model
from geoholdout.core.geo.writing import CLASSES_TAG
from geoholdout.core.reporting.charts import charts_of
from geoholdout.core.reporting.first_screen import headline
from geoholdout.core.reporting.report import render_report, render_statement
from geoholdout.core.statistics.metrics import CHOICES

SCORES = ("SCORE_EXPECTED_LOW", "SCORE_EXPECTED", "SCORE_EXPECTED_HIGH")


def two_rounds(folder, kind):
    """The `first` map, and the map that its 50 check `points` have `taught`."""
    pair = Pair(folder, kind)
    given = pair.inputs()
    first = pair.improve(given)
    again = {**given, "MODEL_RECORD": first["RECORD"]}
    points = pair.filled(first["CHECK_POINTS"])
    files = {"MODEL_FILE": folder / "model.npz", "STATEMENT": folder / "statement.html"}
    taught = pair.improve(again, NEW_LABELS=[points], CHECK_COUNT=30, **files)

    def teach(*layers, **parameters):
        return pair.improve(again, NEW_LABELS=[*map(str, layers)], **parameters)

    return SimpleNamespace(
        pair=pair, given=given, first=first, points=points, taught=taught, teach=teach
    )


@pytest.fixture(scope="module")
def names(tmp_path_factory, qgis_app):
    return two_rounds(tmp_path_factory.mktemp("names"), "names")


@pytest.fixture(scope="module")
def numbers(tmp_path_factory, qgis_app):
    return two_rounds(tmp_path_factory.mktemp("numbers"), "numbers")


@pytest.fixture(params=["names", "numbers"])
def either(request):
    return request.getfixturevalue(request.param)


def counts(found):
    return [found.record["teaching"][key] for key in ("check_points", "skipped", "hand_picked")]


def check_same(found, other):
    assert np.array_equal(read_raster(found["PREDICTION"]), read_raster(other["PREDICTION"]))
    assert [found[name] for name in SCORES] == pytest.approx([other[name] for name in SCORES])


def page_of(record):
    return html.unescape(render_report(record, picture=lambda *_, **__: ""))


def legend_of(found):
    names = json.loads(gdal.Open(found["PREDICTION"]).GetMetadata()[CLASSES_TAG])
    return {int(code): name for code, name in names.items()}


def merged(pair, *layers):
    path = str(pair.land.path("gpkg"))
    gdal.VectorTranslate(path, layers[0])
    for layer in layers[1:]:
        gdal.VectorTranslate(path, layer, accessMode="append", layerName="layer")
    return path


def test_the_taught_map_is_better_and_both_stated_scores_hold(either):
    pair = either.pair
    before = pair.true_score(pair.mapped(either.first))
    after = pair.true_score(pair.mapped(either.taught))
    low, value, high = (either.taught[name] for name in SCORES)
    assert after > before + 0.25
    assert low < after < high
    assert value == pytest.approx(after, abs=0.1)
    stated = either.taught.record["teaching"]["before"]
    assert stated["low"] < before < stated["high"]
    assert either.taught["SCORE_MAP"] is None


def test_the_confidence_averages_to_the_score(names):
    confidence = read_raster(names.taught["CONFIDENCE"])
    is_right = names.pair.mapped(names.taught) == names.pair.truth
    assert confidence.mean() == pytest.approx(names.taught["SCORE_EXPECTED"], abs=1e-3)
    assert confidence[is_right].mean() > confidence[~is_right].mean()


def test_the_intervals_of_numbers_hold_nine_tenths(numbers):
    lower, upper = (read_raster(numbers.taught[end]) for end in ("LOWER", "UPPER"))
    truth = numbers.pair.truth
    assert 0.82 < np.mean((lower <= truth) & (truth <= upper)) < 0.98


def test_the_first_screen_leads_with_the_measured_score(either):
    record = either.taught.record
    view = headline(record)
    shown = [record["teaching"][key]["value"] for key in ("score", "before")]
    assert [card.value for card in view.cards] == [f"{value:.2f}" for value in shown]
    assert [step.action for step in (*view.steps, *view.further_steps)] == ["teach", "check"]
    page = page_of(record)
    assert view.meaning in page
    for claim in ("image alone", "say little", "Gain at the labels"):
        assert claim not in page
    curve = [row.cells for row in charts_of(record)["learning"]().table.rows]
    assert [curve[0][:2], curve[-1][:2]] == [(0, shown[1]), (50, shown[0])]
    assert "then teach it" in headline(either.first.record).steps[0].text


@pytest.mark.parametrize(("cause", "code"), [("mix", "none"), ("hard", "inconclusive")])
def test_a_gain_is_green_only_if_most_of_the_error_has_a_cause(either, cause, code):
    record = deepcopy(either.taught.record)
    record["teaching"]["causes"][cause] = 2.0
    record["teaching"]["advice"] = "go on"
    view = headline(record)
    assert view.code == code
    assert view.basis.endswith("It has learnt from 50 check points.")


def test_each_statement_says_what_it_rests_on(run, either):
    pair = either.pair
    mapped = pair.mapped(either.taught)
    teaching = either.taught.record["teaching"]
    held_out = text_of(either.taught["STATEMENT"])
    assert "This is a held-out estimate" in held_out
    assert "50 check points" in held_out

    checking = {"MAP": either.taught["PREDICTION"], "FIELD": "label"}
    fresh_points = pair.filled(either.taught["CHECK_POINTS"])
    fresh = run("mapaccuracy", **checking, LABELS=fresh_points, STATEMENT=pair.land.path("html"))
    assert "This is a measurement on fresh points" in text_of(fresh["STATEMENT"])
    if pair.kind == "numbers":
        rmse = np.sqrt(np.mean((mapped - pair.truth) ** 2))
        assert fresh["RMSE_LOW"] < rmse < fresh["RMSE_HIGH"]
        assert teaching["rmse"]["low"] < rmse < teaching["rmse"]["high"]
        assert f"off by {teaching['rmse']['value']:.2f}" in held_out
    else:
        assert fresh["OVERALL_ACCURACY"] == pytest.approx(pair.true_score(mapped), abs=0.1)
        assert f"About {teaching['score']['value']:.0%} of the map" in held_out
        assert "only from the new labels: bog" in held_out
    with refused("trained on these points"):
        run("mapaccuracy", **checking, LABELS=either.points)


def test_an_earlier_record_spares_the_search_and_changes_nothing(names):
    tables = names.pair.land.folder / "tables"
    searched = names.pair.improve(names.given, NEW_LABELS=[names.points], TABLES=tables)
    check_same(searched, names.taught)
    assert "no new search" in names.taught.log
    assert "no new search" not in searched.log
    *_, last = csv.reader(text_of(tables / "teaching.csv").splitlines())
    assert [*map(float, last[:2])] == [50, searched["SCORE_EXPECTED"]]
    assert "First model at the first labels" in text_of(tables / "scores.csv")
    assert (tables / "figure_01_learning_curve.pdf").is_file()


def test_a_new_class_by_name_comes_last_and_can_then_be_given_by_its_code(names):
    assert legend_of(names.first) == {1: "crop", 2: "forest", 3: "water"}
    assert legend_of(names.taught) == {1: "crop", 2: "forest", 3: "water", 4: "bog"}
    assert "<th>bog</th><td>4</td>" in page_of(names.taught.record)
    pixels = np.argwhere(names.pair.truth == "bog")[:2]
    odd = names.pair.picked(np.array([[0, 0]]), ["<b>pit</b>"])
    found = names.teach(names.points, names.pair.picked(pixels, [4, 4]), odd)
    assert found.record["teaching"]["new_classes"] == ["bog", "<b>pit</b>"]
    for page in (render_statement(found.record), render_report(found.record, lambda *_, **__: "")):
        assert "&lt;b&gt;pit" in page
        assert "<b>pit" not in page


def test_a_new_class_by_code_keeps_that_code(tmp_path, qgis_app):
    codes = two_rounds(tmp_path, "codes")
    assert sorted(legend_of(codes.taught)) == [10, 15, 20, 40]
    assert codes.pair.true_score(read_raster(codes.taught["PREDICTION"])) > 0.9


def test_batches_count_alike_apart_merged_and_in_either_order(names):
    pair = names.pair
    partly = pair.filled(names.first["CHECK_POINTS"], blank=range(20, 50))
    second = pair.filled(names.taught["CHECK_POINTS"])
    picked = pair.picked(np.array([[1, 1], [40, 40]]))
    apart = names.teach(partly, second, picked)
    together = names.teach(merged(pair, partly, second, picked))
    assert counts(apart) == counts(together) == [50, 0, 2]
    check_same(apart, together)
    turned = names.teach(picked, second, partly)
    assert np.mean(pair.mapped(turned) == pair.mapped(apart)) > 0.999
    assert turned["SCORE_EXPECTED"] == pytest.approx(apart["SCORE_EXPECTED"], abs=0.01)


def test_skipped_and_deleted_points_widen_the_interval_once(names):
    drawn = names.first["CHECK_POINTS"]
    gaps = [3, 7, 11, 30]
    blank = names.pair.filled(drawn, blank=gaps)
    twice = names.teach(blank, blank)
    deleted = names.teach(names.pair.filled(drawn, rows=np.delete(np.arange(50), gaps)))
    for found in (twice, deleted):
        assert counts(found) == [46, 4, 0]
        assert found["SCORE_EXPECTED_LOW"] < names.taught["SCORE_EXPECTED_LOW"] - 0.02
        assert "skipped 4 points" in render_statement(found.record)
    check_same(names.teach(blank, names.points), names.taught)


def test_polygons_alone_are_mapped_as_labelled_and_measure_nothing(names):
    """Without a target, on the labelled image, whose map is good already."""
    pair = names.pair
    wkts = [box(20, 20, 25, 25)]
    polygon = write_layer(pair.land.path("gpkg"), wkts, kind=ogr.wkbPolygon, label=["quarry"])
    at_home = {**names.given, "TARGET_RASTER": None}
    found = pair.improve(at_home, NEW_LABELS=[polygon], STATEMENT=pair.land.path("html"))
    mapped = pair.mapped(found)
    is_far = np.ones(mapped.shape, bool)
    is_far[17:28, 17:28] = False
    assert np.mean(mapped[20:25, 20:25] == "quarry") > 0.9
    assert np.mean((mapped == pair.home_truth)[is_far]) > 0.95
    assert (found["SCORE_MAP"], found["SCORE_MAP_LOW"]) == (None, None)
    assert found["ADVICE"] == "unmeasured"
    assert np.isnan(read_raster(found["CONFIDENCE"])).all()
    assert "has not been measured" in text_of(found["STATEMENT"])
    assert "Taught, but not measured" in page_of(found.record)


def test_a_large_wrong_polygon_lowers_the_score_as_it_does_the_map(names):
    found = names.teach(names.points, names.pair.polygons([(0, 0, 64, 30)], ["crop"]))
    true = names.pair.true_score(names.pair.mapped(found))
    assert true < names.taught["SCORE_EXPECTED_LOW"]
    assert found["SCORE_EXPECTED_LOW"] < true < found["SCORE_EXPECTED_HIGH"]


def test_a_model_of_a_table_is_taught_on_an_image(names):
    pair = names.pair
    land = pair.land
    bands = {
        f"b{at}": land.at(band, pair.pixels).astype(float) for at, band in enumerate(pair.home)
    }
    table = land.points(land.at(pair.home_truth, pair.pixels), pair.pixels, **bands)
    given = {**names.given, "RASTER": None, "WINDOW": None, "LABELS": table}
    given["FEATURE_FIELDS"] = list(bands)
    found = pair.improve(given, NEW_LABELS=[names.points], MODEL_FILE=land.path("npz"))
    true = pair.true_score(pair.mapped(found))
    assert found["SCORE_EXPECTED_LOW"] < true < found["SCORE_EXPECTED_HIGH"]
    assert true > 0.85
    model = load_model(found["MODEL_FILE"])
    assert np.array_equal(model.check_points(), pixels_of(found["CHECK_POINTS"]))
    assert np.array_equal(model.predict(np.moveaxis(pair.target, 0, 2)), pair.mapped(found))
    with refused("Give it as TARGET_RASTER"):
        pair.improve(given, NEW_LABELS=[names.points], TARGET_RASTER=None)


def test_points_of_a_part_measure_only_that_part(names):
    pair = names.pair
    wkts = [box(0, 0, 64, 24, THERE)]
    west = write_layer(pair.land.path("gpkg"), wkts, kind=ogr.wkbPolygon, id=[1])
    taught = names.teach(names.points, PREDICTION_AREA=west)
    inside = int((pixels_of(names.points)[:, 1] < 24).sum())
    assert counts(taught) == [inside, 0, 50 - inside]
    with refused("drawn for another area"):
        names.teach(names.points, pair.filled(taught["CHECK_POINTS"]))


@pytest.mark.parametrize(
    ("key", "measure"),
    [
        ("kappa", metrics.cohen_kappa_score),
        ("average_accuracy", metrics.balanced_accuracy_score),
        ("f1", lambda truth, mapped: metrics.f1_score(truth, mapped, average="macro")),
        ("rmse", lambda truth, mapped: metrics.mean_squared_error(truth, mapped) ** 0.5),
        ("mae", metrics.mean_absolute_error),
    ],
)
@pytest.mark.sampled(1)
def test_each_metric_is_that_of_the_map(request, key, measure):
    made = request.getfixturevalue("numbers" if key in ("rmse", "mae") else "names")
    pair = made.pair
    found = pair.improve(made.given, NEW_LABELS=[made.points], METRIC=CHOICES.index(key), WINDOW=1)
    true = measure(pair.truth.ravel(), pair.mapped(found).ravel())
    assert found["SCORE_EXPECTED_LOW"] < true < found["SCORE_EXPECTED_HIGH"]


def test_a_second_date_is_taught_and_applied_as_it_was_normalised(run, names):
    pair = names.pair
    gains = np.array([1.5, 0.7, 1.2, 0.9])[:, None, None]
    later = pair.land.raster(np.float32(pair.home * gains + 150))
    given = {**names.given, "TARGET_RASTER": later, "NORMALISE": True}
    first = pair.improve(given)
    points = pair.filled(first["CHECK_POINTS"], truth=pair.home_truth, transform=UTM)
    files = {"MODEL_RECORD": first["RECORD"], "MODEL_FILE": pair.land.path("npz")}
    taught = pair.improve(given, NEW_LABELS=[points], **files)
    assert taught.record["improvement"]["recipe"]["normalises"]
    true = np.mean(pair.mapped(taught) == pair.home_truth)
    assert true > 0.97
    assert taught["SCORE_EXPECTED"] == pytest.approx(true, abs=0.05)
    applied = run("applymodel", MODEL_FILE=taught["MODEL_FILE"], RASTER=later)
    assert np.array_equal(read_raster(applied["PREDICTION"]), read_raster(taught["PREDICTION"]))
    assert applied["SCORE_MAP"] == taught["SCORE_EXPECTED"]


def test_a_saved_model_draws_the_same_map_and_is_scored_only_where_it_was_measured(run, either):
    pair = either.pair
    model = either.taught["MODEL_FILE"]
    drawn = read_raster(either.taught["PREDICTION"])
    target = either.given["TARGET_RASTER"]
    whole = run("applymodel", MODEL_FILE=model, RASTER=target)
    assert read_raster(whole["PREDICTION"]) == pytest.approx(drawn, rel=1e-5)
    assert whole["SCORE_MAP"] == either.taught["SCORE_EXPECTED"]
    in_python = load_model(model).predict(np.moveaxis(pair.target, 0, 2))
    if pair.kind == "numbers":
        assert np.asarray(in_python) == pytest.approx(drawn, rel=1e-5)
    else:
        assert np.array_equal(in_python, pair.mapped(either.taught))

    clipped = str(pair.land.path("tif"))
    gdal.Translate(clipped, target, srcWin=[0, 0, 64, 50])
    part = run("applymodel", MODEL_FILE=model, RASTER=clipped)
    # The last row lacks the surroundings that the model reads.
    assert read_raster(part["PREDICTION"])[:49] == pytest.approx(drawn[:49], rel=1e-5)
    assert part["SCORE_MAP"] is None

    image = either.given["RASTER"]
    other = run("applymodel", MODEL_FILE=model, RASTER=image, RECORD=pair.land.path("json"))
    assert (other["SCORE_MAP"], other["SCORE_MAP_LOW"]) == (None, None)
    assert "only where check points have measured it" in page_of(other.record)
    assert "image alone" not in page_of(other.record)


def test_a_model_taught_on_an_array_knows_that_image_as_a_file(run, names):
    pair = names.pair
    model = load_model(names.taught["MODEL_FILE"])
    points = model.check_points(30)
    assert np.array_equal(points, pixels_of(names.taught["CHECK_POINTS"]))
    image = np.moveaxis(pair.target, 0, 2)
    model = model.teach(points, pair.land.at(pair.truth, points), X=image)
    path = pair.land.path("npz")
    model.save(path)
    files = {"MODEL_FILE": path, "RECORD": pair.land.path("json")}
    applied = run("applymodel", **files, RASTER=names.given["TARGET_RASTER"])
    assert np.array_equal(pair.mapped(applied), model.predict(image))
    assert applied["SCORE_MAP"] == model.score.value
    with refused("trained on these points"):
        run("mapaccuracy", MAP=applied["PREDICTION"], LABELS=names.points, FIELD="label")


def test_a_shell_teaches_with_other_formats_and_its_record_replays(run, names, monkeypatch):
    pair = names.pair
    monkeypatch.chdir(pair.land.folder)
    gdal.VectorTranslate("degrees.shp", names.points, dstSRS="EPSG:4326")
    with open("picked.csv", "w", encoding="utf-8") as table:
        x = THERE[0] + 45
        y = THERE[3] - 45
        table.write(f"x,y,crs,label\n{x},{y},EPSG:32633,{pair.truth[1, 1]}\n")
    layers = {"NEW_LABELS": ["degrees.shp", "picked.csv"], "MODEL_RECORD": names.first["RECORD"]}
    files = {"PREDICTION": "shell.tif", "RECORD": "shell.json"}
    found = results_of(process("improve", {**names.given, **layers, **files}))
    assert found["ADVICE"] in ("go on", "stalled")
    assert found["SCORE_EXPECTED"] == pytest.approx(names.taught["SCORE_EXPECTED"], abs=0.03)
    record = json.loads(text_of("shell.json"))
    assert [record["teaching"][key] for key in ("check_points", "hand_picked")] == [50, 1]

    record["teaching"].update(why="In other words.", next_step="In another language.")
    (pair.land.folder / "shell.json").write_text(json.dumps(record), encoding="utf-8")
    replayed = run("replay", INPUT=pair.land.folder / "shell.json")
    assert replayed["REPRODUCED"], replayed["DIFFERENCES"]


def test_a_model_in_the_designer_fills_in_check_points_and_teaches(names):
    from qgis.analysis import QgsNativeAlgorithms
    from qgis.core import QgsApplication

    registry = QgsApplication.processingRegistry()
    if registry.providerById("native") is None:
        registry.addProvider(QgsNativeAlgorithms())
    pair = names.pair
    model = Model("model", "tests")

    def add(name, algorithm, **parameters):
        child = Child(algorithm)
        child.setChildId(name)
        for key, value in parameters.items():
            sources = value if isinstance(value, list) else [Source.fromStaticValue(value)]
            child.addParameterSources(key, sources)
        model.addChildAlgorithm(child)

    def output(child, name):
        return [Source.fromChildOutput(child, name)]

    truth = pair.land.raster(np.uint8(pair.cover + 1), THERE)
    picked = Source.fromStaticValue(pair.picked(np.array([[1, 1]])))
    record = str(pair.land.path("json"))
    add("first", "geoholdout:improve", **names.given, MODEL_RECORD=names.first["RECORD"])
    add("look", "native:rastersampling", INPUT=output("first", "CHECK_POINTS"), RASTERCOPY=truth)
    filling = {"FIELD_NAME": "label", "FIELD_TYPE": 2, "FORMULA": "to_int(SAMPLE_1)"}
    add("fill", "native:fieldcalculator", INPUT=output("look", "OUTPUT"), **filling)
    earlier = {"MODEL_RECORD": output("first", "RECORD"), "CLASS_NAMES": '{"4": "bog"}'}
    new_labels = [*output("fill", "OUTPUT"), picked]
    add(
        "teach",
        "geoholdout:improve",
        **names.given,
        **earlier,
        NEW_LABELS=new_labels,
        RECORD=record,
    )
    context = QgsProcessingContext()
    feedback = QgsProcessingFeedback()
    succeeded = model.run({}, context, feedback)[1]
    context.temporaryLayerStore().removeAllMapLayers()
    assert succeeded, feedback.textLog()
    teaching = json.loads(text_of(record))["teaching"]
    assert (teaching["check_points"], teaching["hand_picked"]) == (50, 1)
    assert teaching["before"] == names.taught.record["teaching"]["before"]


def test_no_output_overwrites_new_labels(names):
    picked = names.pair.picked(np.array([[1, 1], [30, 30]]))
    with refused("would overwrite the input NEW_LABELS"):
        names.teach(names.points, picked, CHECK_POINTS=picked)
    assert len(read_layer(picked)["label"]) == 2


def test_points_without_labels_are_refused(names):
    with refused("NEW_LABELS has no label"):
        names.teach(names.first["CHECK_POINTS"])


def test_a_taught_record_is_not_taken_for_its_taught_model(run, names):
    given = {name: value for name, value in names.given.items() if name != "WINDOW"}
    found = run("applicability", **given, MODEL_RECORD=names.taught["RECORD"], REPEATS=1)
    assert any("without the new labels" in fact for fact in headline(found.record).facts)
