"""The map looks as the user's labels do, also in other programs."""

import shutil

import numpy as np
import pytest
from land import NAMES, QUICK
from osgeo import gdal
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor
from scenes import UTM, read_raster
from taught_land import Pair

from geoholdout.core.geo.grid import Grid, Window
from geoholdout.core.geo.writing import RasterLayout, raster_writer
from geoholdout.core.reporting.class_colours import class_colours
from geoholdout.processing_provider import styles

SHOWN = [("Fields", "#ffd37f"), ("Woods", "#267300"), ("Town", "#000000"), ("Lakes", "#00c5ff")]
ONLY_THE_MAP = {**QUICK, "DISSIMILARITY": None, "EXPECTED_SCORE": None, "OUTPUT": None}


def legend_in(path):
    """Return each class's name and colour by code, as any program reads them through GDAL."""
    dataset = gdal.Open(str(path))
    band = dataset.GetRasterBand(1)
    table = band.GetColorTable()
    return {
        code: (name, "#" + bytes(table.GetColorEntry(code)[:3]).hex())
        for code, name in enumerate(band.GetCategoryNames())
        if name
    }


def categorized(path, field, values, shown=SHOWN):
    layer = QgsVectorLayer(str(path), "labels")
    categories = []
    for value, (name, colour) in zip(values, shown):
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        categories.append(QgsRendererCategory(value, symbol, name))
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))
    return layer


@pytest.mark.sampled(1)
@pytest.mark.parametrize("case", ["by the label", "by another field", "saved beside the file"])
def test_a_categorized_layer_names_and_colours_the_map(run, land, case):
    cover = land.at(land.cover)
    path = land.points(cover + 1, kind_of_land=NAMES[cover])
    layer = categorized(path, "label", [1, 2, 3, 4])
    if case == "by another field":
        layer = categorized(path, '"kind_of_land"', NAMES.tolist())
    if case == "saved beside the file":
        layer.saveNamedStyle(path.replace(".gpkg", ".qml"))
        layer = path
    inputs = {"RASTER": land.raster(land.cube), "LABELS": layer, "FIELD": "label"}
    mapped = run("applicability", **inputs, **ONLY_THE_MAP)["PREDICTION"]
    assert legend_in(mapped) == dict(enumerate(SHOWN, 1))
    shown = QgsRasterLayer(mapped)
    styles.prediction(shown)
    assert [(each.label, each.color.name()) for each in shown.renderer().classes()] == SHOWN


@pytest.mark.sampled(0)
def test_a_style_by_an_unrelated_field_is_not_taken(run, land):
    path = land.points(surveyor=np.arange(len(land.pixels)) % 4)
    layer = categorized(path, "surveyor", range(4))
    found = run(
        "applicability", RASTER=land.raster(land.cube), LABELS=layer, FIELD="label", **QUICK
    )
    assert [name for name, _ in legend_in(found["PREDICTION"]).values()] == NAMES.tolist()


@pytest.mark.sampled(1)
@pytest.mark.parametrize("case", ["file", "renderer", "grey ramp"])
def test_a_label_raster_names_and_colours_the_map(run, land, case):
    labels = land.raster(land.sparse(land.at(land.cover) + 1))
    expected = dict(enumerate(SHOWN, 1))
    if case == "renderer":
        labels = QgsRasterLayer(labels)
        Class = QgsPalettedRasterRenderer.Class
        classes = [Class(code, QColor(colour), name) for code, (name, colour) in expected.items()]
        labels.setRenderer(QgsPalettedRasterRenderer(labels.dataProvider(), 1, classes))
    else:
        dataset = gdal.Open(labels, gdal.GA_Update)
        table = gdal.ColorTable()
        table.CreateColorRamp(0, (0, 0, 0), 255, (255, 255, 255))
        if case == "file":
            for code, (_, colour) in expected.items():
                table.SetColorEntry(code, tuple(bytes.fromhex(colour[1:])))
        else:
            expected = dict(enumerate(zip("1234", class_colours("1234")), 1))
        dataset.GetRasterBand(1).SetColorTable(table)
        dataset = None
    if case == "file":
        dataset = gdal.Open(labels)
        dataset.GetRasterBand(1).SetCategoryNames(["", *(name for name, _ in SHOWN)])
        dataset = None
    found = run("applicability", RASTER=land.raster(land.cube), LABEL_RASTER=labels, **ONLY_THE_MAP)
    assert legend_in(found["PREDICTION"]) == expected


def test_renamed_classes_are_still_taught_and_checked_and_new_ones_bring_their_style(run, tmp_path):
    pair = Pair(tmp_path)
    given = pair.inputs()
    shown = [SHOWN[0], SHOWN[1], SHOWN[3]]
    given["LABELS"] = categorized(given["LABELS"], "label", ["crop", "forest", "water"], shown)
    first = pair.improve(given)
    as_in_the_legend = np.where(pair.truth == "forest", "Woods", pair.truth)
    points = pair.filled(first["CHECK_POINTS"], truth=as_in_the_legend)
    new = [("Peat", "#aa00aa"), ("Not this", "#123456")]
    layer = categorized(points, "label", ["bog", "crop"], new)
    taught = pair.improve(
        given, NEW_LABELS=[layer], MODEL_RECORD=first["RECORD"], MODEL_FILE=tmp_path / "model.npz"
    )
    applied = run("applymodel", MODEL_FILE=taught["MODEL_FILE"], RASTER=given["RASTER"])
    for found in (taught, applied):
        assert legend_in(found["PREDICTION"]) == dict(enumerate([*shown, new[0]], 1))

    alone = shutil.copy(taught["PREDICTION"], tmp_path / "without_its_aux_xml.tif")
    checked = run("mapaccuracy", MAP=alone, LABELS=pair.filled(taught["CHECK_POINTS"]))
    overall = checked.record["assessment"]["accuracy"]["overall"]
    assert overall["low"] < pair.true_score(pair.mapped(taught)) <= overall["high"]


def as_dichromats_see(colours):
    """Return CIELAB for protanopes and deuteranopes, by another model (Viénot et al. 1999)."""
    linear = (np.array([[*bytes.fromhex(colour[1:])] for colour in colours]) / 255) ** 2.2
    protan = [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]]
    deutan = [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]]
    to_xyz = np.array([[0.434, 0.376, 0.19], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]])
    for sight in (np.eye(3), protan, deutan):
        x, y, z = np.cbrt(to_xyz @ (sight @ linear.T).clip(0))
        yield np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize(
    "names",
    [
        [str(code) for code in range(8)],
        ["agriculture", "developed", "forest", "herbaceous", "sediment", "shrubland", "water"],
    ],
)
def test_the_default_colours_differ_for_the_colour_blind(names):
    for seen in as_dichromats_see(class_colours(names)):
        distances = np.linalg.norm(seen[:, None] - seen, axis=2)
        assert distances[np.triu_indices(len(names), 1)].min() > 12


def test_ordinary_names_get_their_conventional_hues():
    names = ["Built-up", "low_vegetation", "Open water", "Conifers", "Oak woods"]
    strongest = ["rgb"[np.argmax([*bytes.fromhex(each[1:])])] for each in class_colours(names)]
    assert "".join(strongest) == "rgbgg"
    assert class_colours(["non-forest", "forest"])[1] == class_colours(["forest"])[0]


@pytest.mark.parametrize("tile", [(23, 700), (128, 128), (512, 512)])
def test_a_map_is_compressed_in_tiles_with_overviews_of_the_commonest_class(tmp_path, tile):
    codes = np.full((600, 700), 9, np.uint8)
    codes[::2, ::2] = np.random.default_rng(0).integers(1, 4, (300, 350))
    legend = {code: (str(code), "#808080") for code in (1, 2, 3, 9)}
    layout = RasterLayout(Grid(codes.shape, UTM), ["map"], "uint8", 0, legend, overviews="MODE")
    path = tmp_path / "map.tif"
    with raster_writer(str(path), layout) as write:
        for window in Window(0, 0, *codes.shape).tiles(*tile):
            write(window, [codes[window.slices]])
    dataset = gdal.Open(str(path))
    band = dataset.GetRasterBand(1)
    assert np.array_equal(read_raster(str(path)), codes)
    assert (band.GetBlockSize(), band.GetOverviewCount()) == ([256, 256], 2)
    assert set(band.GetOverview(0).ReadRaster()) == {9}
    assert path.stat().st_size < codes.size / 8
