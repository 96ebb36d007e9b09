"""The links between plots and map, checked against the run's own record and output layers."""

import gc

import numpy as np
import pytest
from harness import CLASSES, bands, run
from matplotlib.figure import Figure
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY
from scenes import UTM, read_layer
from scipy.spatial import cKDTree


def dots(desk):
    """The places of the samples on the canvas, by the role that their colour stands for."""
    from geoholdout.core.reporting.palette import ROLES

    role_of = {colour.lower(): role for role, colour in ROLES.items()}
    shapes = [(band.fillColor().name(), band.asGeometry()) for band in bands(desk)]
    return {
        role_of[colour]: {(point.x(), point.y()) for point in shape.vertices()}
        for colour, shape in shapes
        if shape.constGet().dimension() == 0
    }


def roles(xy, test, buffer):
    near = cKDTree(xy[test]).query(xy)[0] <= buffer
    chosen = {"test": test, "buffer": near & ~test, "training": ~near}
    return {role: set(map(tuple, xy[mask].tolist())) for role, mask in chosen.items() if mask.any()}


def test_a_fold_shows_its_samples_and_zones(diagnosed, diagnosis):
    table, record = read_layer(diagnosis["PREDICTIONS"]), diagnosis["record"]
    diagnosed.choose("folds", "Fold 3 of repeat 1")
    assert dots(diagnosed) == roles(
        table["xy"], table["fold"] == 3, record["results"]["BUFFER_USED"]
    )
    assert len(bands(diagnosed)) == 6
    trained = sum(record["split"]["folds"][2]["train"])
    assert diagnosed["training_count"].text() == f"Training: {trained:,}"
    diagnosed.press("clear_map")
    assert not bands(diagnosed)


def test_a_width_on_the_curve_previews_that_buffer(diagnosed, diagnosis):
    table, steps = read_layer(diagnosis["PREDICTIONS"]), diagnosis["record"]["curve"]["steps"]
    diagnosed.choose("views", "curve")
    for step in (0, 3):
        diagnosed.click_plot(step)
        diagnosed.choose("folds", "Fold 2 of repeat 1")
        assert dots(diagnosed) == roles(table["xy"], table["fold"] == 2, steps[step]["width"])
    diagnosed.dock.close()
    assert not bands(diagnosed)


def test_a_folds_score_zooms_to_it(diagnosed, diagnosis):
    diagnosed.canvas.zoomByFactor(20)
    diagnosed.choose("views", "folds")
    diagnosed.click_plot(("spatial", 7))
    assert diagnosed["folds"].currentText() == "Fold 3 of repeat 2"
    extent, test = diagnosed.canvas.extent(), dots(diagnosed)["test"]
    assert all(extent.contains(QgsPointXY(*point)) for point in test)
    assert min(extent.width(), extent.height()) < 1.2 * 72 * 30
    right = diagnosis["record"]["evaluation"]["spatial"]["fold_scores"][7] * len(test)
    assert right == pytest.approx(round(right))


def test_a_cell_of_the_matrix_selects_its_samples(diagnosed, diagnosis):
    table, record = read_layer(diagnosis["PREDICTIONS"]), diagnosis["record"]
    assert tuple(record["samples"]["classes"]) == CLASSES
    diagnosed.choose("views", "matrix")
    for predicted, reference in ((0, 2), (1, 1)):
        diagnosed.click_plot((predicted, reference))
        layers = diagnosed.project.mapLayers().values()
        (layer,) = (each for each in layers if each.providerType() == "memory")
        selected = layer.selectedFeatures()
        count = record["evaluation"]["spatial"]["matrix"][predicted][reference]
        assert sum(feature["repeats"] for feature in selected) == count > 0
        assert {feature["reference"] for feature in selected} == {CLASSES[reference]}
        first = (table["label"] == CLASSES[reference]) & (table["predicted"] == CLASSES[predicted])
        places = {tuple(feature.geometry().asPoint()) for feature in selected}
        assert set(map(tuple, table["xy"][first].tolist())) <= places
    diagnosed.press("clear_map")
    assert len(diagnosed.project.mapLayers()) == 2


def test_a_block_plots_its_spectra_in_any_project_crs(diagnosed, diagnosis, files):
    table, desk = read_layer(diagnosis["PREDICTIONS"]), diagnosed
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    move = QgsCoordinateTransform(desk.project.crs(), degrees, desk.project)
    desk.choose("views", "spectra")
    desk.project.setCrs(degrees)
    desk.canvas.zoomToFullExtent()
    assert desk.canvas.extent().intersects(bands(desk)[0].asGeometry().boundingBox())
    at = 500
    desk.click_map(*move.transform(QgsPointXY(*table["xy"][at])))
    assert f"Block {table['block'][at]} is tested in fold" in desk["map_caption"].text()
    assert desk["class"].currentText() == table["label"][at]

    columns, rows = ((table["xy"] - (UTM[0], UTM[3])) // (30, -30)).astype(int).T
    spectra, alike = files["cube"][:, rows, columns].T, table["label"] == table["label"][at]
    gaps = cKDTree(table["xy"][table["fold"] == table["fold"][at]]).query(table["xy"])[0]
    trained = alike & (gaps > diagnosis["record"]["results"]["BUFFER_USED"])
    drawn = [line.get_ydata() for line in desk["plot"].figure_of(desk["plot"].chart).axes[0].lines]
    expected = [spectra[trained], spectra[alike & (table["block"] == table["block"][at])]]
    np.testing.assert_allclose(drawn, [each.mean(axis=0) for each in expected], rtol=1e-5)

    desk.click_map(*move.transform(QgsPointXY(UTM[0] - 900, UTM[3])))
    assert "no block" in desk["map_caption"].text()
    desk.choose("views", "drop")
    assert desk.canvas.mapTool().action().objectName() == "mActionPan"


def test_another_raster_or_band_redraws_the_semivariogram(diagnosed, diagnosis, files):
    desk = diagnosed

    def values():
        return [row.cells[2] for row in desk["plot"].chart.table.rows]

    band = run(desk, "semivariogram", RASTER=files["image"], BAND=3, RECORD="TEMPORARY_OUTPUT")
    measured = values()
    desk.load(files["raster"])
    desk.choose("runs", 0)
    desk.choose("views", "semivariogram")
    assert values() == diagnosis["record"]["ranges"]["overall"]["semivariance"]
    desk.choose("variogram_layer", "image")
    desk.choose("variogram_band", 3)
    assert values() == measured
    assert desk["plot"].chart.table.rows[0].cells[4] == band["RANGE"]
    desk["variogram_overlay"].setChecked(True)
    desk.choose("variogram_layer", "gt")
    legend = desk["plot"].figure_of(desk["plot"].chart).axes[0].get_legend().get_texts()
    assert [text.get_text() for text in legend] == ["image, band 3", "gt, first component"]
    desk["variogram_overlay"].setChecked(False)
    assert {row.cells[0] for row in desk["plot"].chart.table.rows} == {"gt, first component"}


def test_drawn_charts_leave_no_figures_for_a_full_collection(diagnosed, request):
    request.addfinalizer(gc.disable)
    gc.enable()
    gc.collect()
    for view in ("drop", "semivariogram", "drop"):
        diagnosed.choose("views", view)
    assert gc.isenabled()
    assert not any(type(each) is Figure for each in gc.get_objects(2))
