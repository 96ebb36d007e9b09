"""Longer ways from a map that was made elsewhere, or from a drawn area, to a delivery."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import scores
from qgis.core import QgsProcessingUtils
from scenarios_bundle import add_area, go_to, improve, load_inputs
from scenarios_own_map import (
    COVER,
    LEGEND,
    THEIRS,
    accuracy_at,
    class_buttons,
    load_own_map,
    open_elsewhere,
    shown_pixel,
)
from scenarios_teach import keys_of, restart
from scenes import centres, random_field, read_raster, write_points, write_raster
from small_land import CHECK, IMPROVE, file_of, label_point, labels_in_a_copy


def test_a_map_of_whole_numbers_gets_a_plan_too(desk, tmp_path):
    heights = np.arange(900, dtype=np.int16).reshape(30, 30) + 100
    desk.project.setCrs(desk.load(write_raster(tmp_path / "heights.tif", heights)).crs())
    desk["folder"].setFilePath(str(tmp_path / "new"))
    go_to(desk, CHECK)
    desk.choose("MAP", "heights")
    desk["plan_count"].setValue(10)
    desk.press("draw_plan")
    errors = np.arange(10) - 3
    for error in errors:
        desk.type_line("number", str(heights[shown_pixel(desk)] - error))
    desk.press("to_deliver")
    (record,) = tmp_path.glob("new/*/heights_accuracy_statement.json")
    results = json.loads(record.read_bytes())["results"]
    assert results["RMSE"] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_a_drawn_area_is_clipped_finished_and_opens_elsewhere(desk, tmp_path):
    load_inputs(desk, tmp_path)
    add_area(desk, 0, 20)
    desk.choose("use", 1)
    desk.choose("PREDICTION_AREA", "a")
    desk.press("run")
    desk.choose("use", 0)
    go_to(desk, IMPROVE)
    desk["MIN_AREA"].setText("3600")
    desk["POLYGONS"].setChecked(True)
    folder = improve(desk, tmp_path)
    desk["POLYGONS"].setChecked(False)
    desk["MIN_AREA"].clear()
    made = read_raster(folder / "map.tif").squeeze()
    assert (made > 0).any(axis=0).tolist() == [True] * 10 + [False] * 10 + [True] * 10

    # A taught map is finished as the first one was.
    go_to(desk, CHECK)
    colours = {x.label: x.color.name() for x in desk["MAP"].currentLayer().renderer().classes()}
    desk.press("teach")
    assert class_buttons(desk, "teach_labelling") == colours
    for _ in range(10):
        label_point(desk, "teach_labelling")
    desk["teach_title"].setText("Strips")
    desk.press("teach_finish")
    assert desk["notice"].text() == ""
    taught = file_of(desk["MAP"]).parent
    assert "Strips" in (taught / "held_out_statement.html").read_text(encoding="utf-8")
    assert (taught / "held_out_statement.pdf").is_file()

    layers = open_elsewhere(desk, taught / "map.qgz", tmp_path)
    polygons = layers["polygons.gpkg"]
    hectares = [each["hectares"] for each in polygons.getFeatures()]
    assert min(hectares) >= 0.36
    assert sum(hectares) == pytest.approx(600 * 0.09, rel=0.01)
    assert {
        x.label(): x.symbol().color().name() for x in polygons.renderer().categories()
    } == colours
    assert {"confidence.tif", "applicability.tif", "check_points.gpkg"} < set(layers)


def stated_difference(desk):
    """Deliver, and check the difference against both maps' files. Returns it."""
    desk.press("to_deliver")
    assert desk["notice"].text() == ""
    points = desk["check_points"].currentLayer()
    ours = file_of(desk["MAP"])
    our_names = dict(enumerate(sorted(name for name, _ in LEGEND.values()), 1))
    their_names = {code: name for code, (name, _) in LEGEND.items()}
    theirs = accuracy_at(points, file_of(desk["OTHER_MAP"]), their_names)
    results = json.loads(ours.with_name("accuracy_statement.json").read_bytes())["results"]
    assert results["DIFFERENCE"] == pytest.approx(accuracy_at(points, ours, our_names) - theirs)
    return results["DIFFERENCE"]


def test_a_map_is_judged_checked_and_beaten_by_a_taught_one(desk, tmp_path):
    load_inputs(desk, tmp_path)
    load_own_map(desk, tmp_path)
    desk.press("own_map")
    desk.press("run")
    assert desk["notice"].text() == ""
    assert float(scores(desk)[0]) == pytest.approx(np.mean(THEIRS == 3 - COVER), abs=0.1)
    desk.press("do_check")
    assert [layer.name() for layer in desk.canvas.layers()] == ["survey", "spring"]
    entered = dict(label_point(desk) for _ in range(20))
    file = file_of(desk["check_points"])

    # The project was never saved, and only its layer named the map's classes.
    restart(desk)
    desk["folder"].setFilePath(str(tmp_path / "new"))
    desk.press("resume")
    assert class_buttons(desk) == dict(LEGEND.values())
    keys = keys_of(desk, "labelling")
    desk.press("better_map")
    assert keys_of(desk, "labelling") == keys
    assert desk["notice"].text() == ""
    assert file_of(desk["MAP"]).name == "map.tif"
    assert file_of(desk["check_points"]) == file
    assert "labelled: 20," in desk["counts"].text()
    assert "Difference" in desk["comparison"].text()
    assert file_of(desk["OTHER_MAP"]) == tmp_path / "theirs.tif"
    assert desk["OTHER_MAP"].currentLayer() not in desk.canvas.layers()
    entered.update(label_point(desk) for _ in range(30))
    assert stated_difference(desk) > 0.1

    # Those labels teach the new map, so fresh ones compare it.
    go_to(desk, CHECK)
    desk.press("teach")
    assert "50 check points" in desk["teach_basis"].text()
    desk.press("teach_finish")
    assert "beats 'theirs" in desk["statement_notice"].text()
    go_to(desk, CHECK)
    for _ in range(50):
        label_point(desk)
    assert stated_difference(desk) > 0.1
    assert labels_in_a_copy(file) == entered


def test_two_maps_are_judged_once_their_codes_are_named(desk, tmp_path):
    load_inputs(desk, tmp_path)
    desk.load(write_raster(tmp_path / "bare.tif", THEIRS.astype(np.uint8)))
    desk.load(write_raster(tmp_path / "true.tif", (3 - COVER).astype(np.uint8)))
    desk.press("own_map")
    for name, entry in (("own_MAP", "bare"), ("own_OTHER_MAP", "true"), ("RASTER", "spring")):
        desk.choose(name, entry)
    desk.press("run")
    assert "CLASS_NAMES" in desk["notice"].text()
    assert not list(tmp_path.glob("new/*"))
    for code, (name, _) in LEGEND.items():
        assert desk[f"code_of_{name}"].text() == ""
        desk[f"code_of_{name}"].setText(str(code))
    desk.press("answer")
    assert desk["notice"].text() == ""
    assert "'true' is probably better" in desk["verdict"].text()
    assert list(tmp_path.glob("new/*/disagreement.tif"))
    desk.press("do_check")
    assert [layer.name() for layer in desk.canvas.layers()] == ["survey", "spring"]
    for _ in range(50):
        label_point(desk)
    assert "'true' is better" in desk["comparison"].text()
    desk.press("to_deliver")
    (record,) = tmp_path.glob("new/*/bare_accuracy_statement.json")
    names = {code: name for code, (name, _) in LEGEND.items()}
    accuracy = accuracy_at(desk["check_points"].currentLayer(), tmp_path / "bare.tif", names)
    assert json.loads(record.read_bytes())["results"]["DIFFERENCE"] == pytest.approx(accuracy - 1)
    desk.choose("OTHER_MAP", 0)
    assert "Deliver again" in desk["statement_notice"].text()


def test_a_temporary_map_of_numbers_is_judged_in_an_area_and_beaten(desk, tmp_path):
    generator = np.random.default_rng(0)
    truth = 200 + 50 * random_field((30, 30), 3, generator)
    image = np.array([2, -1])[:, None, None] * truth + generator.normal(0, 10, (2, 30, 30))
    desk.project.setCrs(desk.load(write_raster(tmp_path / "image.tif", np.float32(image))).crs())
    pixels = generator.choice(np.argwhere(truth > 0), 80, replace=False)
    desk.load(write_points(tmp_path / "samples.gpkg", centres(pixels), agb=truth[tuple(pixels.T)]))
    temporary = Path(QgsProcessingUtils.generateTempFilename("rough.tif"))
    desk.load(write_raster(temporary, np.int16(truth + generator.normal(0, 30, (30, 30)))))
    desk["folder"].setFilePath(str(tmp_path / "new"))
    desk.press("own_map")
    desk.choose("LABELS", "samples")
    add_area(desk, 0, 10)
    desk.choose("use", 1)
    desk.choose("PREDICTION_AREA", "a")
    desk.press("run")
    desk.choose("use", 0)
    assert desk["notice"].text() == ""
    desk.press("do_check")
    for _ in range(20):
        assert shown_pixel(desk)[1] < 20
        desk.type_line("number", str(truth[shown_pixel(desk)]))
    desk.press("better_map")
    assert desk["notice"].text() == ""
    assert not desk["MIN_AREA"].isVisibleTo(desk["improve"].parent())
    assert "is better than 'rough'" in desk["comparison"].text()
    assert np.isnan(read_raster(file_of(desk["MAP"])).squeeze()[:, 20:]).all()
