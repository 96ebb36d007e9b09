"""Plots and their export, records, saved projects and the command line."""

import csv
import html
import json
import subprocess
from pathlib import Path
from xml.dom import minidom

import pytest
from harness import CLASSES, FAST, press_for_file, run, run_titles, scores
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEvent, QObject, Qt, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices, QImage
from qgis.PyQt.QtWidgets import QApplication, QLabel, QScrollArea


def views(desk):
    return [desk["views"].itemData(index) for index in range(desk["views"].count())]


def copied_command(desk):
    QApplication.clipboard().clear()
    desk.press("copy_command")
    return QApplication.clipboard().text()


def test_every_plot_has_a_guide_and_values_under_the_pointer(diagnosed):
    desk = diagnosed
    assert len(views(desk)) == 10
    for view in set(views(desk)) - {"spectra"}:
        desk.choose("views", view)
        plot = desk["plot"]
        row = plot.chart.table.rows[-1]
        desk.send_mouse(plot, QEvent.Type.MouseMove, plot.place(row), Qt.MouseButton.NoButton)
        assert plot.chart.table.reading(row).splitlines()[-1] in html.unescape(plot.toolTip())
        assert desk["guide"].isVisible()
        assert not desk.dock.findChild(QScrollArea).horizontalScrollBar().maximum()


def test_export(diagnosed, diagnosis, tmp_path):
    desk = diagnosed
    desk.choose("views", "matrix")
    plot = desk["plot"]
    at = plot.place(plot.chart.table.rows[0])
    desk.send_mouse(plot, QEvent.Type.MouseMove, at, Qt.MouseButton.NoButton)
    assert "&lt;b&gt;" in plot.toolTip()
    for kind in ("png", "svg", "csv"):
        press_for_file(desk, kind, tmp_path / "matrix")
    assert QImage(str(tmp_path / "matrix.png")).width() > 700
    assert minidom.parse(str(tmp_path / "matrix.svg")).documentElement.tagName == "svg"  # noqa: S318
    lines = list(csv.reader((tmp_path / "matrix.csv").read_text("utf-8-sig").splitlines()))
    count = diagnosis["record"]["evaluation"]["spatial"]["matrix"][1][2]
    assert lines[6][:3] == ["'=1+1", CLASSES[2], str(count)]


def test_a_run_with_temporary_outputs_comes_back_with_the_project(desk, files, tmp_path):
    desk.load(files["image"]), desk.load(files["raster"])
    desk.press("run")
    desk.choose("views", "matrix")
    desk.click_plot((0, 0))
    before = (run_titles(desk), scores(desk), desk["map_caption"].text())
    assert desk.project.write(str(tmp_path / "saved.qgs"))
    desk.project.clear()
    assert not scores(desk)
    assert desk.project.read(str(tmp_path / "saved.qgs"))
    assert len(desk.project.mapLayers()) == 2
    desk.choose("views", "matrix")
    desk.click_plot((0, 0))
    assert (run_titles(desk), scores(desk), desk["map_caption"].text()) == before
    desk.press("remove_run")
    assert not desk.project.entryList("GeoHoldout", "runs")
    assert len(desk.project.mapLayers()) == 2


def test_an_opened_record_is_linked_to_the_map_by_a_replay(desk, diagnosis, tmp_path):
    press_for_file(desk, "open_record", diagnosis["RECORD"])
    assert f"{diagnosis['record']['results']['SCORE_RANDOM']:.2f}" in scores(desk)
    assert not desk["folds"].isVisible()
    press_for_file(desk, "save_record", tmp_path / "copy")
    assert json.loads((tmp_path / "copy.json").read_bytes()) == diagnosis["record"]
    desk.press("link")
    assert "This replay reproduced its record." in [
        x.text() for x in desk.dock.findChildren(QLabel)
    ]
    desk.choose("folds", 1)
    tested = sum(diagnosis["record"]["split"]["folds"][0]["test"])
    assert desk["test_count"].text() == f"Test: {tested:,}"


def test_damaged_records_get_a_message(desk, diagnosis, tmp_path):
    record, path = diagnosis["record"], tmp_path / "record.json"
    faults = ({"diagnosis": {"verdict": 3}}, {"ranges": 7})
    for text in ("{", "[]", *(json.dumps({**record, **fault}) for fault in faults)):
        path.write_text(text)
        press_for_file(desk, "open_record", path)
        assert desk["notice"].isVisible()
        assert not run_titles(desk)
    path.write_text(json.dumps({**record, "ranges": {"overall": 7}}))
    press_for_file(desk, "open_record", path)
    assert "damaged" in desk["plot_notice"].text()
    path.write_text(json.dumps({**record, "curve": {"steps": "none"}}))
    press_for_file(desk, "open_record", path)
    desk.choose("views", "curve")
    assert "damaged" in desk["plot_notice"].text()
    assert not desk["plot"].isVisible()
    desk.press("report")
    assert "damaged" in desk["notice"].text()


def test_an_error_of_ours_is_not_blamed_on_the_record(desk, files, monkeypatch):
    run(desk, "semivariogram", RASTER=files["image"])
    monkeypatch.setattr(
        "geoholdout.ui.runs.results.record_text", lambda record: record["no such key"]
    )
    desk.press("save_record")
    assert "GeoHoldout ran into an error of its own (KeyError" in desk["notice"].text()


def test_damaged_and_later_runs_in_a_project_are_named_and_kept(diagnosed, tmp_path):
    project = diagnosed.project
    entry = json.loads(project.readEntry("GeoHoldout", "runs/run1")[0])
    project.writeEntry("GeoHoldout", "runs/run2", json.dumps({**entry, "atlas": "AAAA"}))
    project.writeEntry("GeoHoldout", "runs/run3", json.dumps({"version": 2}))
    assert project.write(str(tmp_path / "damaged.qgz"))
    assert project.read(str(tmp_path / "damaged.qgz"))
    damaged, later = diagnosed["notice"].text().splitlines()
    assert damaged.startswith("Run 2 cannot be shown. The record is damaged")
    assert later.endswith("Update GeoHoldout.")
    assert len(run_titles(diagnosed)) == 1
    assert len(project.entryList("GeoHoldout", "runs")) == 3


def test_two_runs_are_compared(diagnosed, diagnosis, files):
    inputs = {"RASTER": files["image"], "LABELS": files["points"], "FIELD": "crop"}
    second = run(diagnosed, "evaluate", **inputs, **{**FAST, "MODEL": 4})
    diagnosed.choose("views", "comparison")
    rows = {row.cells[0]: row.cells[1:] for row in diagnosed["plot"].chart.table.rows}
    first = diagnosis["record"]["results"]
    assert rows["Spatial"] == (second["SCORE_SPATIAL"], first["SCORE_SPATIAL"])
    assert rows["This map"] == (None, first["SCORE_MAP"])
    differences = diagnosed["finding"].text()
    assert differences == "Model: Linear (LDA or ridge) against Minimum distance"


def test_a_record_without_plots_shows_its_figures_and_report(desk, files):
    class Browser(QObject):
        @pyqtSlot(QUrl)
        def open(self, url):
            self.page = Path(url.toLocalFile()).read_text(encoding="utf-8")

    run(desk, "auditsplit", TRAIN_RASTER=files["raster"], TEST_RASTER=files["raster"])
    assert any("Median" in label.text() for label in desk.dock.findChildren(QLabel))
    browser = Browser()
    QDesktopServices.setUrlHandler("file", browser, "open")
    desk.press("report")
    QDesktopServices.unsetUrlHandler("file")
    assert "Audit of a split" in browser.page


def test_the_records_of_the_other_algorithms_are_shown(desk, diagnosis, files):
    labels = {"LABELS": files["points"], "FIELD": "crop"}
    predicted = {"LABELS": diagnosis["PREDICTIONS"], "FIELD": "label"}
    for name, parameters, first_view in (
        ("errormap", {"PREDICTIONS": diagnosis["PREDICTIONS"]}, "semivariogram"),
        ("scorepredictions", {**predicted, "PREDICTED_FIELD": "predicted"}, "semivariogram"),
        ("autocorrelation", labels, "correlogram"),
        ("buffercurve", {"RASTER": files["image"], **labels, **FAST}, "curve"),
        ("applicability", {"RASTER": files["image"], **labels, **FAST}, "spectra"),
    ):
        run(desk, name, **parameters)
        assert views(desk)[0] == first_view
        assert not desk["notice"].text() + desk["plot_notice"].text()
        assert copied_command(desk).startswith(f"qgis_process run geoholdout:{name} ")
    assert len(run_titles(desk)) == 5


def test_the_copied_command_gives_the_same_scores(desk, files, tmp_path):
    points = desk.load(files["points"])
    points.setSubsetString('"id" % 3 != 0 AND "note" = \'x\'')
    settings = {"MODEL": 3, "MODEL_PARAMETERS": '{"n_neighbors": 3}', "COMPARE_MODELS": [4, 6]}
    settings.update(BUFFER=45.5, REPEATS=1, ZERO_IS_LABEL=False)
    own = run(desk, "evaluate", RASTER=files["image"], LABELS=points, FIELD="crop", **settings)
    line = copied_command(desk)
    assert line.startswith("qgis_process run geoholdout:evaluate -- ")
    line = f"qgis_process plugins enable geoholdout; {line} REPORT= RECORD=record.json"
    finished = subprocess.run(["sh", "-c", line], cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    record = json.loads((tmp_path / "record.json").read_bytes())
    assert record["results"] == pytest.approx({name: own[name] for name in record["results"]})
    assert len(record["models"]) == 3


def test_a_command_is_copied_for_labels_in_other_formats(desk, files, tmp_path):
    gdal.VectorTranslate(str(tmp_path / "survey.shp"), files["points"])
    gdal.VectorTranslate(
        str(tmp_path / "survey.csv"), files["points"], layerCreationOptions=["GEOMETRY=AS_XY"]
    )
    text = f"{(tmp_path / 'survey.csv').as_uri()}?type=csv&xField=X&yField=Y&crs=EPSG:32633"
    for name, layer in (
        ("survey.shp", QgsVectorLayer(str(tmp_path / "survey.shp"), "shapes")),
        ("survey.csv", QgsVectorLayer(text, "rows", "delimitedtext")),
    ):
        run(desk, "blocksplit", LABELS=layer, FIELD="crop", REPEATS=1, OUTPUT=None)
        assert name in copied_command(desk)


def test_no_command_is_copied_that_would_give_another_result(desk, files):
    points, image = desk.load(files["points"]), desk.load(files["image"])
    points.selectByExpression('"id" % 2 = 0')
    selection = QgsProcessingFeatureSourceDefinition(points.id(), selectedFeaturesOnly=True)
    for labels, fault in (
        (selection, "The file of 'survey' is not what the run used"),
        (points.materialize(QgsFeatureRequest()), "is a temporary layer"),
    ):
        run(desk, "blocksplit", LABELS=labels, FIELD="crop", REPEATS=1, OUTPUT=None)
        assert not copied_command(desk)
        assert fault in desk["notice"].text()
    image.setCrs(QgsCoordinateReferenceSystem("EPSG:32632"))
    run(desk, "semivariogram", RASTER=image)
    assert not copied_command(desk)
    assert "The file of 'image'" in desk["notice"].text()
