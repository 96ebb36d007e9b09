"""The steps after the verdict, on a simulated scene. test_journey.py has the main path."""

import json

import numpy as np
import pytest
from land import Land
from qgis.PyQt.QtCore import QEvent, QPointF, Qt
from qgis.PyQt.QtWidgets import QLabel
from scenes import UTM, read_raster


def start(desk, tmp_path, land, label=None):
    image = desk.load(land.raster(land.cube), "image")
    desk.load(land.points(label, land.pixels[:150]), "labels")
    desk.project.setCrs(image.crs())
    desk.canvas.zoomToFullExtent()
    desk["folder"].setFilePath(str(tmp_path))
    desk.choose("MODEL", 4)


def improve(desk, tmp_path):
    desk.press("run")
    desk["steps"].setCurrentIndex(1)
    desk.press("improve")
    assert desk["notice"].text() == ""
    return next(tmp_path.glob("map *"))


def test_numbers_are_checked_in_an_area_that_was_drawn(desk, tmp_path):
    land = Land(tmp_path)
    truth = land.cube[0] / 7
    start(desk, tmp_path, land, land.at(truth)[:150])
    desk.choose("use", 1)
    desk.choose("METRIC", "RMSE")
    desk.press("run")
    assert "draw that area" in desk["notice"].text()
    tool = desk.canvas.mapTool()
    desk.press("draw_area")
    assert desk["draw_hint"].isVisible()
    place = desk.canvas.getCoordinateTransform().transform
    first, last = (place(UTM[0] + x, UTM[3] - y) for x, y in ((100, 100), (1500, 3000)))
    events = QEvent.Type
    for kind, at in zip(
        (events.MouseButtonPress, events.MouseMove, events.MouseButtonRelease), (first, last, last)
    ):
        at = QPointF(at.x(), at.y())
        desk.send_mouse(desk.canvas.viewport(), kind, at, Qt.MouseButton.LeftButton)
    desk.settle()
    assert desk["notice"].text() == ""
    assert not desk["draw_hint"].isVisible()
    assert desk.canvas.mapTool() is tool
    folder = improve(desk, tmp_path)
    assert any(text.text().startswith("RMSE, with") for text in desk.dock.findChildren(QLabel))
    desk["steps"].setCurrentIndex(2)
    assert "the value" in desk["point"].text()
    assert desk["back"].text() == "Back"
    made, errors = read_raster(folder / "map.tif").squeeze(), []
    for _ in range(14):
        x, y = desk.canvas.center()
        pixel = int((UTM[3] - y) / 30), int((x - UTM[0]) / 30)
        assert pixel[1] <= 50
        errors.append(made[pixel] - truth[pixel])
        desk["number"].setText(str(truth[pixel]))
        desk["number"].returnPressed.emit()
        desk.settle()
    desk.press("to_deliver")
    results = json.loads((folder / "accuracy_statement.json").read_bytes())["results"]
    # Doubtful places are drawn more often, so each stratum's points stand for its share.
    points = sorted(desk["check_points"].currentLayer().getFeatures(), key=lambda x: x["site"])
    stratum = np.array([point["stratum"] for point in points])
    weight = np.array([point["weight"] for point in points])
    reached = np.bincount(stratum[:14], weight[:14], stratum.max() + 1)
    shares = weight[:14] * np.bincount(stratum, weight)[stratum[:14]] / reached[stratum[:14]]
    expected = np.sqrt(np.average(np.square(errors), weights=shares))
    assert results["RMSE"] == pytest.approx(expected, rel=1e-3)
    assert desk["statement"].isVisible()
    assert desk.canvas.extent().contains(desk["MAP"].currentLayer().extent().buffered(-1))

    # Teach loads the map's copy of the area, which must not cover the image.
    desk["steps"].setCurrentIndex(2)
    desk.press("teach")
    (area,) = desk.project.mapLayersByName("area")
    assert area.renderer().symbol().symbolLayer(0).brushStyle() == Qt.BrushStyle.NoBrush
    desk.project.clear()
    assert desk["use"].currentText() == "This image"


def test_another_image_is_mapped_and_a_label_can_be_corrected(desk, tmp_path):
    land = Land(tmp_path)
    start(desk, tmp_path, land)
    desk.choose("RASTER", "image")
    desk.load(land.raster(land.cube[:, :50], (UTM[0] + 90_000, *UTM[1:])), "east")
    desk.choose("use", 2)
    desk["TARGET_RASTER"].choose(desk.project.mapLayersByName("east")[0])
    assert read_raster(improve(desk, tmp_path) / "map.tif").squeeze().shape == (50, 120)
    desk["steps"].setCurrentIndex(2)
    assert desk.canvas.center().x() > UTM[0] + 90_000
    for key in "1\b2":
        desk.type_key(key)
    labels = [each["label"] for each in desk["check_points"].currentLayer().getFeatures()]
    assert [each for each in labels if each] == ["forest"]


def test_each_piece_of_advice_is_a_button_that_works(diagnosed):
    from geoholdout.core.reporting.first_screen import Step

    desk = diagnosed
    before = len(desk.project.mapLayers())
    assert desk["do_check"].text() == "Map and check"
    desk.press("do_split")
    assert len(desk.project.mapLayers()) == before + 1
    steps, entry = desk["steps"].parent(), desk.dock._history.entries[0]
    steps.follow(Step("", "plan"), entry)
    desk.wait(lambda: len(desk.project.mapLayers()) == before + 2 or desk["notice"].text(), 60)
    assert desk["notice"].text() == ""
    steps.follow(Step("", "target"), entry)
    assert desk["TARGET_RASTER"].isVisible()


def test_a_raster_of_categories_is_named_in_the_settings(desk, tmp_path):
    start(desk, tmp_path, Land(tmp_path))
    desk["CATEGORICAL"].setText("soil")
    desk.press("run")
    assert "CATEGORICAL must be" in desk["notice"].text()
