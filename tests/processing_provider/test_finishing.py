"""The minimum mapping unit, the polygons and the clipping, and what is stated of such a map."""

from types import SimpleNamespace

import numpy as np
import pytest
from land import NAMES, Land, refused
from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsGeometry,
    QgsProject,
)
from running import run_algorithm
from scenes import UTM, box, read_layer, read_raster, write_layer
from scipy import ndimage
from taught_land import Pair, pixels_of, text_of

from geoholdout.core.errors import CancelledError
from geoholdout.core.mapping import sieving
from geoholdout.core.mapping.patches import traced_patches
from geoholdout.core.mapping.sieving import sieve, sieved_at
from geoholdout.core.progress import Progress
from geoholdout.core.samples.rasters import file_blocks
from geoholdout.core.samples.rasters.raster import RasterSource
from geoholdout.core.workflows.steps import merged_scores

#: Twelve pixels of 30 m.
MIN_AREA = 10_000
LEAST = 12
SCORES = ("SCORE_MAP_LOW", "SCORE_MAP", "SCORE_MAP_HIGH")


def patch_sizes(codes):
    """Return the pixels of each patch of a map whose NoData is 0."""
    labelled = (ndimage.label(codes == code)[0] for code in np.unique(codes[codes > 0]))
    return np.concatenate([np.bincount(each.ravel())[1:] for each in labelled])


def specks(shape, seed=0):
    generator = np.random.default_rng(seed)
    fields = ndimage.gaussian_filter(generator.normal(size=(4, *shape)), (0, 4, 4))
    return (fields / fields.std() + generator.normal(0, 0.5, fields.shape)).argmax(axis=0) + 1


@pytest.fixture(scope="module")
def maps(tmp_path_factory, qgis_app):
    """A speckled map of single pixels, and the same `finished`."""
    land = Land(tmp_path_factory.mktemp("finishing"), side=80)
    noisy = land.cube + land.generator.normal(0, 90, land.cube.shape)
    given = {**land.samples(np.float32(noisy)), "WINDOW": 1, "FOLDS": 3, "THREADS": 1}
    files = {"MODEL_FILE": land.path("npz"), "POLYGONS": land.path("gpkg")}
    files["CHECK_POINTS"] = land.path("gpkg")
    finished = run_algorithm("improve", **given, **files, MIN_AREA=MIN_AREA)

    def apply(**parameters):
        inputs = {"MODEL_FILE": finished["MODEL_FILE"], "RASTER": given["RASTER"]}
        return run_algorithm("applymodel", **inputs, RECORD=land.path("json"), **parameters)

    return SimpleNamespace(land=land, given=given, finished=finished, plain=apply(), apply=apply)


def test_no_patch_is_too_small_and_large_ones_keep_their_class(maps):
    plain = read_raster(maps.plain["PREDICTION"])
    finished = read_raster(maps.finished["PREDICTION"])
    assert patch_sizes(plain).min() == 1
    assert patch_sizes(finished).min() >= LEAST
    for code in range(1, 5):
        patches = ndimage.label(plain == code)[0]
        is_large = (np.bincount(patches.ravel()) >= LEAST)[patches] & (patches > 0)
        assert (finished[is_large] == code).all()
    stated = maps.finished.record["finishing"]
    assert (stated["pixels"], stated["changed"]) == (LEAST, np.mean(plain != finished))


def test_the_score_and_the_confidence_are_those_of_the_finished_map(maps):
    low, value, high = (maps.finished[name] for name in SCORES)
    is_right = read_raster(maps.finished["PREDICTION"]) == maps.land.cover + 1
    assert low < is_right.mean() <= high
    assert value > maps.plain["SCORE_MAP"] + 0.02
    assert read_raster(maps.finished["CONFIDENCE"]).mean() == pytest.approx(value, abs=0.01)


def test_fresh_points_state_the_unit_that_the_map_was_finished_to(run, maps):
    land = maps.land
    pixels = land.random_pixels(200, land.cover >= 0)
    points = land.points(land.at(NAMES[land.cover], pixels), pixels)
    for made, is_stated in ((maps.finished, True), (maps.plain, False)):
        found = run(
            "mapaccuracy", MAP=made["PREDICTION"], LABELS=points, STATEMENT=land.path("html")
        )
        assert ("minimum mapping unit 1 ha" in text_of(found["STATEMENT"])) == is_stated


def test_the_polygons_are_the_map(maps):
    finished = read_raster(maps.finished["PREDICTION"])
    table = read_layer(maps.finished["POLYGONS"])
    assert sorted(table["hectares"]) == pytest.approx(sorted(patch_sizes(finished) * 0.09))
    assert (table["name"] == NAMES[table["class"] - 1]).all()
    bounds = (UTM[0], UTM[3] - 2400, UTM[0] + 2400, UTM[3])
    burning = {"attribute": "class", "outputBounds": bounds, "xRes": 30, "yRes": 30}
    burnt = gdal.Rasterize("", maps.finished["POLYGONS"], format="MEM", **burning)
    assert np.array_equal(np.frombuffer(burnt.ReadRaster()), finished.ravel())
    source = ogr.Open(maps.finished["POLYGONS"])
    assert all(each.GetGeometryRef().IsValid() for each in source.GetLayer(0))


def test_a_saved_model_finishes_alike_in_many_tiles(maps, monkeypatch):
    monkeypatch.setattr(file_blocks, "TILE_PIXELS", 16**2)
    again = maps.apply(MIN_AREA=MIN_AREA, POLYGONS=maps.land.path("gpkg"))
    assert np.array_equal(*(read_raster(each["PREDICTION"]) for each in (again, maps.finished)))
    assert len({len(read_layer(each["POLYGONS"])["class"]) for each in (again, maps.finished)}) == 1


def test_a_clipped_map_is_the_same_inside_and_has_no_slivers_and_no_points_outside(maps):
    corners = [(10.3, 5.2), (20.4, 70.3), (66.6, 31.1), (10.3, 5.2)]
    ring = ", ".join(f"{UTM[0] + 30 * column} {UTM[3] - 30 * row}" for row, column in corners)
    area = write_layer(maps.land.path("gpkg"), [f"POLYGON (({ring}))"], kind=ogr.wkbPolygon)
    clipping = {"PREDICTION_AREA": area, "CLIP": True, "CHECK_COUNT": 5000}
    clipped = maps.apply(**clipping, CHECK_POINTS=maps.land.path("gpkg"))
    codes = read_raster(clipped["PREDICTION"])
    triangle = ogr.CreateGeometryFromWkt(f"POLYGON (({ring}))")
    assert np.count_nonzero(codes) == pytest.approx(triangle.GetArea() / 900, rel=0.01)
    assert (codes == read_raster(maps.plain["PREDICTION"]))[codes > 0].all()
    assert codes[tuple(pixels_of(clipped["CHECK_POINTS"], UTM).T)].all()
    merged = read_raster(maps.apply(**clipping, MIN_AREA=MIN_AREA)["PREDICTION"])
    assert np.array_equal(merged > 0, codes > 0)
    islands = patch_sizes(np.uint8(codes > 0))  # The triangle's tips touch it only at a corner.
    assert np.sum(patch_sizes(merged) < LEAST) == np.sum(islands < LEAST)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"CLIP": True}, "Give it as PREDICTION_AREA"),
        ({"MIN_AREA": 0.5}, "more than one pixel, which has 900.*a hectare is 10000"),
        ({"MIN_AREA": 1e9}, "at most half of the image"),
        ({"MIN_AREA": MIN_AREA, "TASK": 2}, "numbers has no patches"),
        ({"POLYGONS": "TEMPORARY_OUTPUT", "TASK": 2}, "numbers has no patches"),
        ({"CLIP": True, "PREDICTION_AREA": [box(200, 200, 210, 210)]}, "lies off the image"),
    ],
)
def test_a_setting_without_effect_is_refused(run, land, parameters, message):
    if "PREDICTION_AREA" in parameters:
        area = write_layer(land.path("gpkg"), parameters["PREDICTION_AREA"], kind=ogr.wkbPolygon)
        parameters = {**parameters, "PREDICTION_AREA": area}
    with refused(message):
        run("improve", **land.samples(label=land.at(land.cover)), **parameters)


def test_a_taught_map_is_measured_as_it_is_finished(run, tmp_path, monkeypatch):
    pair = Pair(tmp_path)
    pair.target += np.float32(pair.land.generator.normal(0, 130, pair.target.shape))
    given = {**pair.inputs(), "WINDOW": 1}
    first = pair.improve(given, CHECK_COUNT=100)
    again = {"MODEL_RECORD": first["RECORD"], "NEW_LABELS": [pair.filled(first["CHECK_POINTS"])]}
    taught = pair.improve(given, **again, MIN_AREA=MIN_AREA, MODEL_FILE=tmp_path / "model.npz")
    applying = {"MODEL_FILE": taught["MODEL_FILE"], "RASTER": given["TARGET_RASTER"]}
    plain = run("applymodel", **applying, RECORD=tmp_path / "plain.json")
    true = pair.true_score(pair.mapped(taught))
    true_gain = true - pair.true_score(pair.mapped(plain))
    stated_gain = taught["SCORE_EXPECTED"] - plain["SCORE_MAP"]
    assert true_gain > 0.02
    assert stated_gain == pytest.approx(true_gain, abs=0.02)
    assert taught["SCORE_EXPECTED_LOW"] < true < taught["SCORE_EXPECTED_HIGH"]
    assert taught.record["teaching"]["accuracy"]["overall"]["value"] == taught["SCORE_EXPECTED"]
    confidence = read_raster(taught["CONFIDENCE"]).mean()
    assert confidence == pytest.approx(taught["SCORE_EXPECTED"], abs=0.002)

    def by_sieving_the_whole_map(pixels, classify, shape, least):
        codes = classify(np.argwhere(np.ones(shape))).reshape(shape).astype(np.int32)
        return sieve(codes, -1, least, Progress())[tuple(pixels.T)]

    monkeypatch.setattr(merged_scores, "sieved_at", by_sieving_the_whole_map)
    applied = run("applymodel", **applying, MIN_AREA=MIN_AREA)
    assert applied["SCORE_MAP"] == pytest.approx(taught["SCORE_EXPECTED"])


@pytest.mark.parametrize("least", [3, 30])
def test_windows_give_what_the_whole_sieve_does(least):
    codes = specks((150, 150)).astype(np.int32)
    codes[60:70] = -1
    whole = sieve(codes, -1, least, Progress())
    pixels = np.random.default_rng(0).integers(0, 150, (400, 2))
    at = tuple(pixels.T)
    found = sieved_at(pixels, lambda wanted: codes[tuple(wanted.T)], codes.shape, least)
    assert np.mean(codes[at] == whole[at]) < 0.92
    assert np.mean(found == whole[at]) > 0.985


def test_a_map_that_is_sieved_in_strips_has_no_patch_cut_in_two(monkeypatch):
    codes = specks((300, 60)).astype(np.uint8)
    codes[100:110, :30] = 0
    whole = sieve(codes, 0, LEAST, Progress())
    monkeypatch.setattr(sieving, "MOST_PATCHES", 20 * 60)
    in_strips = sieve(codes, 0, LEAST, Progress())
    assert 0.95 < np.mean(in_strips == whole) < 1
    assert patch_sizes(in_strips).min() >= LEAST
    assert np.array_equal(in_strips == 0, codes == 0)
    for code in range(1, 5):
        patches, count = ndimage.label(codes == code)
        for number in range(1, count + 1):
            classes = in_strips[patches == number]
            assert set(classes) == {code if len(classes) >= LEAST else classes[0]}


def test_a_small_field_in_nodata_gets_its_commonest_class():
    codes = np.array([[1, 2, 2, 0, 3, 3, 3], [2, 3, 1, 0, 3, 3, 1]], np.uint8)
    assert sieve(codes, 0, 5, Progress()).tolist() == [[2, 2, 2, 0, 3, 3, 3]] * 2


def test_the_sieve_can_be_cancelled():
    with pytest.raises(CancelledError):
        sieve(specks((50, 50)).astype(np.uint8), 0, 5, Progress(is_cancelled=lambda: True))


@pytest.mark.parametrize("step", [0.001, 0.5])
def test_polygons_in_degrees_have_their_area_on_the_ellipsoid(qgis_app, land, step):
    codes = sieve(specks((60, 60)).astype(np.uint8), 0, 20, Progress())
    path = land.raster(codes, (10, step, 0, 70, 0, -step), epsg=4326)
    grid = RasterSource(path, "map").open().measured(Progress())
    on_ellipsoid = QgsDistanceArea()
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    on_ellipsoid.setSourceCrs(degrees, QgsProject.instance().transformContext())
    on_ellipsoid.setEllipsoid("WGS84")
    with traced_patches(codes, 0, grid, Progress()) as patches:
        outlines = [QgsGeometry.fromWkt(each.ExportToWkt()) for each in patches.outlines]
    true = [on_ellipsoid.measureArea(each.densifyByDistance(step / 4)) for each in outlines]
    assert patches.areas == pytest.approx(true, rel=2e-4)
