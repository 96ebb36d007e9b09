"""Teaching a map in the dock, on scenes whose truth is known at every pixel."""

import json
import shutil
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from harness import bands, run, scores
from qgis import utils
from qgis.core import QgsFeature, QgsGeometry, QgsRectangle, QgsVectorLayer
from qgis.PyQt.QtWidgets import QGraphicsPixmapItem, QPushButton
from scenes import UTM, centres, read_raster, write_points, write_raster
from small_land import CHECK, DELIVER, IMPROVE, file_of, labels_in_a_copy

SIDE = 48
NAMES = np.array(["crop", "forest", "town", "water"])
GREY = "#808080"
#: Where the other image lies.
EAST = (UTM[0] + 90_000, *UTM[1:])
ROWS, COLUMNS = np.indices((SIDE, SIDE))
#: The labelled image has three classes, and the other one has water too.
HOME_COVER = (ROWS // 8 + COLUMNS // 8) % 3
EAST_COVER = (ROWS // 12 + COLUMNS // 12) % 4
PIXELS = np.random.default_rng(0).choice(np.argwhere(ROWS >= 0), 75, replace=False)


def write_cube(path, cover, spectra, transform=UTM):
    noise = np.random.default_rng(1).normal(0, 20, (3, SIDE, SIDE))
    cube = 500 + 100 * np.array(spectra).T[:, cover] + noise
    return write_raster(path, cube.astype(np.int16), transform)


def write_two_images(folder, names=NAMES):
    """In the east, crops look as forest does at home. Returns both images, and the labels."""
    home = write_cube(folder / "home.tif", HOME_COVER, np.eye(3))
    spectra = [(0, 1, 0), (0, 2, -1), (0, 0, 1), (-1, -1, 0)]
    east = write_cube(folder / "east.tif", EAST_COVER, spectra, EAST)
    labels = names[HOME_COVER[tuple(PIXELS.T)]]
    return home, east, write_points(folder / "survey.gpkg", centres(PIXELS), label=labels)


def open_map(desk, folder, **inputs):
    """Make a map's folder without the first two steps, and go to its check."""
    from geoholdout.ui.maps.map_folder import MapFolder

    made = MapFolder.new(folder / "maps")
    run(desk, "improve", FIELD="label", WINDOW=1, **inputs, **made.outputs())
    desk["folder"].setFilePath(str(folder / "maps"))
    desk.project.setCrs(desk.load(made.path / "map.tif").crs())
    desk["steps"].setCurrentIndex(CHECK)
    desk.choose("MAP", 1)
    return made.path


def shown_pixel(desk, transform=EAST):
    x, y = desk.canvas.center()
    return int((transform[3] - y) / 30), int((x - transform[0]) / 30)


def keys_of(desk, panel="teach_labelling"):
    """Return the key of each class by its name."""
    buttons = desk[panel].findChildren(QPushButton)
    texts = [each.text() for each in buttons if "class_" in each.objectName()]
    return {text[3:].removeprefix("Class "): text[0] for text in texts}


def label_truly(desk, panel="teach_labelling", names=NAMES, settle=True):
    """Press the key of the shown pixel's class, or 0 if it has none. Returns that class."""
    name = str(names[EAST_COVER[shown_pixel(desk)]])
    key = keys_of(desk, panel).get(name, "0")
    desk.type_key(key, settle=settle)
    if key == "0" and panel == "teach_labelling":
        desk.type_line("teach_class_name", name)
    return name


def saved_labels(folder):
    files = sorted(folder.glob("teaching/points_*.gpkg"))
    return [list(labels_in_a_copy(file).values()) for file in files]


def accuracy_of(folder, record):
    names = np.array(["", *record["teaching"]["classes"]])
    return np.mean(names[read_raster(folder / "map.tif").squeeze()] == NAMES[EAST_COVER])


def pictures(desk):
    return [item for item in desk.canvas.scene().items() if isinstance(item, QGraphicsPixmapItem)]


def colour_at(desk, pixel):
    """Return the colour that the look at the map has at a pixel of the eastern image."""
    (picture,) = pictures(desk)
    x = EAST[0] + 30 * (pixel[1] + 0.5)
    y = EAST[3] - 30 * (pixel[0] + 0.5)
    at = picture.mapFromScene(desk.canvas.getCoordinateTransform().transform(x, y).toQPointF())
    return picture.pixmap().toImage().pixelColor(int(at.x()), int(at.y())).name()


def restart(desk):
    """As after a crash: the project was never saved."""
    desk.project.clear()
    assert utils.unloadPlugin("geoholdout")
    assert utils.loadPlugin("geoholdout")
    assert utils.startPlugin("geoholdout")
    desk.open_dock()


def finish(desk):
    """Make the taught map, and return its folder and its record."""
    desk.press("teach_finish")
    assert desk["notice"].text() == ""
    folder = file_of(desk["MAP"]).parent
    record = json.loads((folder / "improvement.json").read_bytes())
    assert desk["do_teach"].isVisible()
    assert scores(desk)[0] == f"{record['teaching']['score']['value']:.2f}"
    return folder, record


def test_a_poor_map_of_another_image_is_taught_and_delivered(desk, tmp_path):
    home, east, survey = write_two_images(tmp_path)
    desk.project.setCrs(desk.load(home).crs())
    desk.load(survey)
    desk.choose("RASTER", "home")
    desk.choose("use", 2)
    desk["TARGET_RASTER"].choose(desk.load(east))
    desk.choose("MODEL", 4)
    desk["REPEATS"].setValue(1)
    desk["folder"].setFilePath(str(tmp_path / "maps"))
    desk.press("run")
    desk["steps"].setCurrentIndex(IMPROVE)
    desk.press("improve")
    desk.press("do_check")
    first = file_of(desk["MAP"]).parent
    given = [label_truly(desk, "labelling") for _ in range(12)]
    checked = labels_in_a_copy(first / "check_points.gpkg")

    # Points of another class come first, until each has a name.
    desk.press("teach")
    assert "water" in given
    for _ in range(given.count("water")):
        assert "another class" in desk["teach_point"].text()
        assert not desk["teach_finish"].isEnabled()
        assert label_truly(desk) == "water"
    assert "12 check points" in desk["teach_basis"].text()
    assert "water" in desk["teach_why"].text()
    assert not desk.project.layerTreeRoot().findLayer(desk["MAP"].currentLayer()).isVisible()

    # The round ends while a point is on the screen, and that point stays.
    given += [label_truly(desk) for _ in range(9)]
    given.append(label_truly(desk, settle=False))
    spare = shown_pixel(desk)
    assert "learning" in desk["teach_status"].text()
    desk.settle()
    assert shown_pixel(desk) == spare
    assert "22 check points" in desk["teach_basis"].text()
    given.append(label_truly(desk))
    assert [len(batch) for batch in saved_labels(first)] == [13, 10, 0]

    # Undo goes back across rounds, and then the same points come again.
    after = shown_pixel(desk)
    desk.type_key("\b")
    assert shown_pixel(desk) == spare
    assert [len(batch) for batch in saved_labels(first)] == [13, 9, 0]
    label_truly(desk)
    assert shown_pixel(desk) == after

    restart(desk)
    desk["folder"].setFilePath(str(tmp_path / "maps"))
    desk.press("resume")
    assert shown_pixel(desk) == after
    assert [*chain(*saved_labels(first))] == given
    desk.type_line("teach_required", "0.5")
    assert "required score is met" in desk["teach_advice"].text()
    assert desk["teach_plot"].isVisible()

    # The map is shown, but not at the point, which cannot be labelled meanwhile.
    scale = desk.canvas.scale()
    desk.type_key(" ")
    desk.canvas.setExtent(desk["MAP"].currentLayer().extent())
    desk.pause(400)
    desk.settle()
    assert colour_at(desk, after) == GREY
    middles = [(row, column) for row in range(6, SIDE, 12) for column in range(6, SIDE, 12)]
    seen = {(EAST_COVER[at], colour_at(desk, at)) for at in middles}
    seen = {(cover, colour) for cover, colour in seen if colour != GREY}
    assert len(seen) == len(dict(seen)) == len({colour for _, colour in seen}) > 1
    desk.type_key("1")
    assert [*chain(*saved_labels(first))] == given

    def draw_and_name(name):
        desk.press("teach_polygon")
        corners = [(2, 2), (8, 2), (8, 8)]
        desk.draw_polygon([(EAST[0] + 30 * x, EAST[3] - 30 * y) for x, y in corners])
        desk.type_key("0")
        desk.type_line("teach_class_name", name)

    draw_and_name("corp")
    assert "corp" in keys_of(desk)
    desk.type_key("\b")
    assert list(keys_of(desk)) == [*NAMES, "A new class"]
    draw_and_name("Crop")
    desk.type_key(" ")
    assert not pictures(desk)
    assert desk.canvas.scale() == pytest.approx(scale)
    assert shown_pixel(desk) == after

    in_the_loop = [row.cells for row in desk["teach_plot"].chart.table.rows][-1]
    taught, record = finish(desk)
    teaching = record["teaching"]
    assert taught != first
    assert (teaching["check_points"], teaching["hand_picked"]) == (23, 1)
    assert teaching["score"]["value"] == pytest.approx(in_the_loop[1], abs=1e-9)
    assert teaching["required"] == 0.5
    assert teaching["before"]["value"] < 0.75
    assert accuracy_of(taught, record) > 0.9
    assert labels_in_a_copy(first / "check_points.gpkg") == checked
    assert "taught with 24 new labels" in desk["MAP"].currentText()
    assert desk["steps"].currentIndex() == DELIVER
    assert desk["held_out_statement"].isVisible()
    assert (taught / "held_out_statement.html").is_file()
    assert not desk["statement"].isVisible()
    assert not bands(desk)

    # Fresh points give a second statement, and then teach the map further.
    desk["steps"].setCurrentIndex(CHECK)
    desk.settle()
    for _ in range(12):
        label_truly(desk, "labelling", settle=False)
    desk.press("to_deliver")
    fresh = json.loads((taught / "accuracy_statement.json").read_bytes())
    assert fresh["algorithm"] == "mapaccuracy"
    assert "fresh points" in desk["delivered"].text()
    assert desk["held_out_statement"].isVisible()
    desk["steps"].setCurrentIndex(CHECK)
    desk.press("teach")
    assert "35 check points" in desk["teach_basis"].text()
    assert desk["teach_required"].text() == "0.5"


def test_a_class_is_named_among_codes(desk, tmp_path):
    home, east, survey = write_two_images(tmp_path, np.array([10, 20, 30]))
    first = open_map(desk, tmp_path, RASTER=home, TARGET_RASTER=east, LABELS=survey)
    names = np.array(["10", "20", "30", "unknown"])
    given = [label_truly(desk, "labelling", names, settle=False) for _ in range(9)]
    desk.press("teach")
    desk.type_key("0")
    desk.type_line("teach_class_name", "NA")
    assert "no label" in desk["teach_label_notice"].text()
    for _ in range(given.count("unknown")):
        label_truly(desk, names=names)
    assert desk["teach_notice"].text() == ""
    assert "unknown" in desk["teach_alerts"].text()

    # A label that is added under Check reaches the lesson, and spoils no name.
    desk.press("teach_leave")
    given.append(label_truly(desk, "labelling", np.array(["10", "20", "30", "10"])))
    desk.press("teach")
    assert saved_labels(first) == [given, []]


def test_numbers_are_taught_in_an_area(desk, tmp_path):
    noise = np.random.default_rng(2).normal(0, 1, (2, SIDE, SIDE))
    cube = (np.stack([ROWS, COLUMNS]) + noise).astype(np.float32)
    # The first labels lie in the west, and so miss the rise in the east.
    truth = 10 + ROWS / 5 + np.maximum(COLUMNS - 24, 0)
    pixels = PIXELS // (1, 2)
    labels = truth[tuple(pixels.T)] + np.linspace(0, 0.1, len(pixels))
    area = QgsVectorLayer("Polygon?crs=EPSG:32633", "area", "memory")
    image = desk.load(write_raster(tmp_path / "image.tif", cube, UTM))
    area.setCrs(image.crs())
    feature = QgsFeature()
    east = QgsRectangle(UTM[0] + 30 * 24, UTM[3] - 30 * SIDE, UTM[0] + 30 * SIDE, UTM[3])
    feature.setGeometry(QgsGeometry.fromRect(east))
    area.dataProvider().addFeatures([feature])
    desk.project.addMapLayer(area)
    survey = write_points(tmp_path / "survey.gpkg", centres(pixels), label=labels)
    first = open_map(desk, tmp_path, RASTER=image, LABELS=survey, PREDICTION_AREA=area.id())

    desk.press("teach")
    assert not desk["teach_finish"].isEnabled()
    desk.type_key("s")
    for _ in range(19):
        pixel = shown_pixel(desk, UTM)
        assert pixel[1] >= 24
        desk.type_line("teach_number", str(truth[pixel]))
    desk.press("teach_look")
    assert "Pale is" in desk["teach_map_note"].text()
    in_the_loop = [row.cells for row in desk["teach_plot"].chart.table.rows][-1]
    taught, record = finish(desk)
    assert record["teaching"]["skipped"] == 1
    assert record["teaching"]["score"]["value"] == pytest.approx(in_the_loop[1], abs=1e-9)
    errors = [read_raster(each / "map.tif").squeeze() - truth for each in (first, taught)]
    before, after = (np.sqrt(np.mean(error[:, 24:] ** 2)) for error in errors)
    assert after < before / 2
    assert not pictures(desk)
    desk.press("do_teach")
    assert file_of(desk["MAP"]).parent == taught
    assert "19 check points" in desk["teach_basis"].text()

    # A typed 0 is a measured value, however far it lies from the others.
    for value in ("30", "0", "0", "0", "0"):
        desk.type_line("teach_number", value)
    desk.press("teach_undo")
    assert "23 check points" in desk["teach_basis"].text()


def test_a_map_without_its_model_says_what_to_do(desk, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("two_maps.zip"), tmp_path)
    assert desk.project.read(str(tmp_path / "project.qgz"))
    desk["steps"].setCurrentIndex(CHECK)
    desk.press("teach")
    assert "Make it again" in desk["notice"].text()
    assert desk["skip"].isVisible()
    assert not list(tmp_path.rglob("teaching"))
