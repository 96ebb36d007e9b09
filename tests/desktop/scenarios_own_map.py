"""Maps from elsewhere, and deliveries that leave the computer."""

import json
import shutil

import numpy as np
import pytest
from harness import run_titles
from qgis.core import QgsPalettedRasterRenderer
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QLabel, QPushButton
from scenarios_bundle import go_to, load_inputs
from scenes import UTM, centres, read_raster, write_points, write_raster
from small_land import CHECK, DIAGNOSE, file_of, label_point, true_class, write_inputs

COVER = true_class(*np.indices((30, 30)))
#: The classes of COVER, in the user's own style. Their codes run against the labels' order.
LEGEND = {3: ("crop", "#ffee00"), 2: ("forest", "#006600"), 1: ("survey cover", "#aa00aa")}
#: The user's map takes all of its upper 12 rows for forest.
THEIRS = np.where(np.indices((30, 30))[0] < 12, 2, 3 - COVER)
TITLE = "Wake <b>County</b> & 水"


def load_own_map(desk, folder):
    """As Earth Engine exports it: decimals, and no legend but that of its layer."""
    layer = desk.load(write_raster(folder / "theirs.tif", THEIRS.astype(np.float32)))
    kind = QgsPalettedRasterRenderer
    classes = [kind.Class(code, QColor(colour), name) for code, (name, colour) in LEGEND.items()]
    layer.setRenderer(kind(layer.dataProvider(), 1, classes))
    desk.project.setCrs(layer.crs())
    desk["folder"].setFilePath(str(folder / "new"))
    return layer


def class_buttons(desk, panel="labelling"):
    """Return the colour on each class's button, by its name."""
    buttons = [x for x in desk[panel].findChildren(QPushButton) if not x.icon().isNull()]
    return {x.text()[3:]: x.icon().pixmap(8).toImage().pixelColor(4, 4).name() for x in buttons}


def shown_pixel(desk):
    x, y = desk.canvas.center()
    return int((UTM[3] - y) / 30), int((x - UTM[0]) / 30)


def open_elsewhere(desk, project, tmp_path):
    """Open a project from a copy of its folder alone. Returns its layers by their files' names."""
    desk.project.clear()
    moved = shutil.copytree(project.parent, tmp_path.with_name(f"{tmp_path.name} client"))
    shutil.rmtree(tmp_path)
    assert desk.project.read(str(moved / project.name))
    desk.settle()
    layers = {}
    for layer in desk.project.mapLayers().values():
        assert layer.isValid()
        assert layer.source().startswith(str(moved))
        layers[layer.source().rpartition("/")[2]] = layer
    assert desk.canvas.layers() == [layers["map.tif"]]
    assert desk.canvas.extent().contains(layers["map.tif"].extent().buffered(-1))
    return layers


def test_a_map_without_labels_gets_a_plan_and_a_folder_that_opens_elsewhere(desk, tmp_path):
    load_own_map(desk, tmp_path)
    desk["plan_count"].setValue(24)
    desk.press("own_map")
    desk.press("run")
    assert not desk["draw_plan"].isVisible()
    assert class_buttons(desk) == dict(LEGEND.values())
    pixels = []
    for _ in range(24):
        pixels.append(shown_pixel(desk))
        label_point(desk)
    desk.press("to_deliver")
    desk.type_line("TITLE", TITLE)
    assert desk["notice"].text() == ""

    (folder,) = tmp_path.glob("new/*")
    record = json.loads((folder / "theirs_accuracy_statement.json").read_bytes())
    at = tuple(np.transpose(pixels))
    weights = (np.bincount(THEIRS.ravel()) / np.bincount(THEIRS[at]).clip(1))[THEIRS[at]]
    accuracy = np.average(THEIRS[at] == 3 - COVER[at], weights=weights)
    assert record["results"]["OVERALL_ACCURACY"] == pytest.approx(accuracy)
    assert record["inputs"]["TITLE"] == TITLE
    assert (folder / "theirs_accuracy_statement.pdf").read_bytes().startswith(b"%PDF")
    assert desk["statement_pdf"].isVisible()
    cells = [text.text() for text in desk["areas"].findChildren(QLabel)]
    for code, (name, _) in LEGEND.items():
        mapped, estimated = map(float, cells[cells.index(name) + 1 :][:2])
        share = np.average(3 - COVER[at] == code, weights=weights)
        assert mapped == pytest.approx(0.09 * (code == THEIRS).sum(), abs=0.1)
        assert estimated == pytest.approx(0.09 * THEIRS.size * share, abs=0.1)

    # Another plan leaves the first one's labels alone.
    first = file_of(desk["check_points"])
    go_to(desk, CHECK)
    desk.press("new_plan")
    desk.press("draw_plan")
    assert file_of(desk["check_points"]) != first
    assert "labelled: 0," in desk["counts"].text()

    layers = open_elsewhere(desk, folder / "theirs_accuracy_statement.qgz", tmp_path)
    shown = layers["map.tif"].renderer().classes()
    assert {each.value: (each.label, each.color.name()) for each in shown} == LEGEND
    assert np.array_equal(read_raster(layers["map.tif"].source()).squeeze(), THEIRS)
    assert all(point["label"] for point in layers[first.name].getFeatures())
    assert desk.project.title() == TITLE


def accuracy_at(points, map_file, names):
    """Return a map's accuracy at check points that are all labelled. `names` are by its codes."""
    made = read_raster(map_file).squeeze()
    accuracy = 0
    for point in points.getFeatures():
        x, y = point.geometry().asPoint()
        name = names[int(made[int((UTM[3] - y) / 30), int((x - UTM[0]) / 30)])]
        accuracy += point["weight"] * (name == point["label"])
    return accuracy


def test_a_plans_labels_outlast_a_judgement_and_meet_the_better_maps_classes(desk, tmp_path):
    load_own_map(desk, tmp_path)
    desk["plan_count"].setValue(24)
    desk.press("own_map")
    desk.press("run")
    for _ in range(24):
        label_point(desk)
    plan = file_of(desk["check_points"])
    go_to(desk, DIAGNOSE)
    load_inputs(desk, tmp_path)
    desk.press("run")
    desk.press("do_improve")
    desk.press("do_check")
    assert file_of(desk["check_points"]) == plan
    desk.press("to_deliver")
    ours = file_of(desk["MAP"])
    results = json.loads(ours.with_name("accuracy_statement.json").read_bytes())["results"]
    # The plan has the codes of the user's map, which run the other way.
    expected = accuracy_at(desk["check_points"].currentLayer(), ours, {1: 3, 2: 2, 3: 1})
    assert results["OVERALL_ACCURACY"] == pytest.approx(expected)
    assert expected > 0.8


def test_a_maps_codes_are_named_from_the_labels_own_field_of_codes(desk, tmp_path):
    desk.load(write_inputs(tmp_path)["spring"])
    pixels = np.argwhere(COVER >= 0)[::11]
    codes = 3 - COVER[tuple(pixels.T)]
    names = [LEGEND[code][0] for code in codes]
    desk.load(write_points(tmp_path / "plots.gpkg", centres(pixels), cover=names, id=codes))
    desk.load(write_raster(tmp_path / "bare.tif", THEIRS.astype(np.uint8)))
    desk["folder"].setFilePath(str(tmp_path / "new"))
    desk.press("own_map")
    desk.press("run")
    offered = {name: desk[f"code_of_{name}"].text() for name in set(names)}
    assert offered == {name: str(code) for code, (name, _) in LEGEND.items()}

    desk["code_of_crop"].setText("3, 2")
    desk.press("answer")
    assert "Two classes have the code 2" in desk["answer_notice"].text()
    desk["code_of_crop"].setText("3")
    desk.press("answer")
    assert run_titles(desk) == ["1. Judge the map \N{MIDDLE DOT} bare"]
    desk.press("do_check")
    keys = {code: desk[f"class_{code}"].text()[3:] for code in LEGEND}
    assert keys == {code: name for code, (name, _) in LEGEND.items()}
    assert not desk["naming"].isVisible()
