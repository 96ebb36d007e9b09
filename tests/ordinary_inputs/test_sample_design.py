"""Samples that are not what a formula assumes."""

import numpy as np
import pytest
from land import NAMES, QUICK, figures, refused
from scenes import UTM, box, centres, random_field, write_layer, write_points
from scipy.stats import binomtest

from geoholdout.core.fieldwork import spread


def validation(land, pixels, made=None, **fields):
    labels = land.points(land.at(land.cover, pixels) + 1, pixels, **fields)
    image = np.uint8(land.made if made is None else made) + 1
    return {"MAP": land.raster(image), "LABELS": labels, "FIELD": "label"}


def test_points_in_one_half_speak_only_for_that_half(run, land):
    west = np.tile(np.arange(120) < 60, (120, 1))
    given = validation(land, land.random_pixels(500, west), np.where(west, land.made, land.made.T))
    with refused("no probability sample.*AREA.*CLUSTER_FIELD.*scorepredictions"):
        run("mapaccuracy", **given)
    area = write_layer(land.path("gpkg"), [box(0, 0, 120, 60)], name=["west"])
    found = run("mapaccuracy", **given, AREA=area)
    assert abs(found["OVERALL_ACCURACY"] - 0.8) < found["OVERALL_MARGIN"] < 0.04
    assert found.record["assessment"]["hectares"] == pytest.approx(7200 * 0.09)


def test_plots_count_as_plots(run, land):
    corners = land.random_pixels(60, np.pad(np.ones((117, 117)), (0, 3)))
    pixels = (corners[:, None] + np.argwhere(np.ones((3, 3)))).reshape(-1, 2)
    made = (land.cover + (random_field((120, 120), 12, land.generator) > 0.7)) % 4
    given = validation(land, pixels, made, plot=np.repeat(np.arange(60), 9))
    with refused("no probability sample"):
        run("mapaccuracy", **given)
    found = run("mapaccuracy", **given, CLUSTER_FIELD="plot")
    by_plot = land.at(made == land.cover, pixels).reshape(60, 9).mean(axis=1)
    assert found["OVERALL_MARGIN"] == pytest.approx(2 * by_plot.std() / 60**0.5, rel=0.2)


def test_valid_samples_are_assessed(run, land):
    grid = np.argwhere(np.ones((17, 17))) * 7 + 3
    even = np.vstack([land.random_pixels(50, land.made == kind) for kind in range(4)])
    coarse = np.argwhere(np.ones((9, 9))) * 12.4 + 9.5  # It leaves a rim of a quarter of the map.
    for pixels in (land.pixels, grid, grid[::2], even, coarse.astype(int)):
        found = run("mapaccuracy", **validation(land, pixels))
        assert abs(found["OVERALL_ACCURACY"] - 0.8) < 1.3 * found["OVERALL_MARGIN"] < 0.13


def test_valid_samples_are_hardly_ever_taken_for_others(land):
    """`make bench` draws enough of them to show the rate."""
    cover = np.kron(land.cover[:64, :64], np.ones((2, 2), int))
    chances = np.array([(cover == kind) / (cover == kind).sum() for kind in range(4)])
    own = [np.argwhere(cover == kind) for kind in range(4)]
    for _ in range(150):
        sizes = land.generator.integers(10, 150, 4)
        cells = np.vstack([land.generator.choice(each, n) for each, n in zip(own, sizes)])
        found = np.histogram2d(*cells.T, 128, [(0, 128)] * 2)[0] / len(cells)
        due = np.tensordot(sizes / len(cells), chances, 1)
        assert spread.uneven_part(found, due, len(cells), False) is None
        assert not spread.is_bunched(cells, chances, sizes)


def test_points_entered_four_times_give_the_same_margin(run, land):
    once, often = (validation(land, np.repeat(land.pixels, n, axis=0)) for n in (1, 4))
    assert figures(run("mapaccuracy", **often)) == figures(run("mapaccuracy", **once))
    widths = []
    for given in (once, often):
        found = run("scorepredictions", PREDICTION_RASTER=given.pop("MAP"), **given)
        widths.append(found["SCORE_HIGH"] - found["SCORE_LOW"])
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_a_station_is_not_its_own_neighbour(run, land):
    readings = land.generator.normal(size=(60, 1)) + land.generator.normal(size=(60, 10)) / 5
    stations = land.points(readings.ravel(), np.repeat(land.pixels[:60], 10, axis=0))
    found = run("autocorrelation", POINTS=stations, FIELD="label")
    means = land.points(readings.mean(axis=1), land.pixels[:60])
    once = run("autocorrelation", POINTS=means, FIELD="label")
    assert abs(found["MORAN_I"]) < 0.15
    assert (found["MORAN_I"], found["P_VALUE"]) == pytest.approx((once["MORAN_I"], once["P_VALUE"]))


@pytest.mark.parametrize(("offset", "verdict"), [(600, "generalisation"), (0, "none")])
def test_sites_far_apart_are_also_held_out_whole(run, land, offset, verdict):
    east = land.pixels[:, 1] >= 60
    bands = land.cube[:, land.pixels[:, 0], land.pixels[:, 1]]
    bands = bands + np.outer([1, -1, 1, -1, 1, -1], east) * offset
    fields = {f"b{number}": band for number, band in enumerate(bands)}
    xy = centres(land.pixels) + np.outer(east, (10_000, 0))
    table = write_points(land.path("gpkg"), xy, label=NAMES[land.at(land.cover)], **fields)
    found = run(
        "diagnose",
        LABELS=table,
        FIELD="label",
        FEATURE_FIELDS=list(fields),
        MODEL=3,
        REPEATS=1,
        REPORT=land.path("html"),
    )
    assert found["VERDICT"] == verdict
    assert (found["SCORE_SITES"] < 0.6) == bool(offset)
    assert found["SCORE_NEW_REGION_LOW"] < found["SCORE_SITES"] < found["SCORE_NEW_REGION_HIGH"]


def test_the_lags_suit_the_pairs_that_exist(run, land):
    pixels = land.random_pixels(1500)
    values = land.at(random_field((120, 120), 6, land.generator), pixels)
    ranges = []
    for apart in (0, 10_000):
        xy = centres(pixels) + np.outer(pixels[:, 1] >= 60, (apart, 0))
        points = write_points(land.path("gpkg"), xy, value=values)
        ranges.append(run("semivariogram", POINTS=points, FIELD="value")["RANGE"])
    assert ranges[1] == pytest.approx(ranges[0], rel=0.25)


def test_thinning_does_not_make_random_labels_clustered(run, land):
    given = {**land.samples(pixels=land.random_pixels(4000)), **QUICK}
    whole, thinned = run("diagnose", **given), run("diagnose", **given, MAX_SAMPLES=1000)
    assert thinned["SAMPLE_COUNT"] <= 1000
    assert not thinned.record["distances"]["clustering"]["clustered"]
    assert thinned["SCORE_MAP"] == thinned["SCORE_RANDOM"]
    assert thinned["VERDICT"] == whole["VERDICT"]


def test_pixels_under_polygons_of_two_classes_are_dropped(run, land):
    boxes = [box(0, 0, 20, 20), box(10, 10, 30, 30), box(60, 60, 70, 70)]
    layer = write_layer(land.path("gpkg"), boxes, label=["a", "b", "b"])
    found = run(
        "blocksplit", RASTER=land.raster(land.cube), LABELS=layer, FIELD="label", FOLDS=2, BUFFER=0
    )
    assert found.record["samples"]["class_counts"] == [300, 400]
    assert "Dropped 100 pixels where shapes with different labels overlap" in found.log


def test_sparse_labels_on_a_finer_grid_are_all_kept(run, land):
    fine = np.zeros((360, 360), np.uint8)
    within = land.generator.integers(0, 3, (500, 2))
    fine[tuple((land.pixels * 3 + within).T)] = land.at(land.cover) + 1
    labels = land.raster(fine, (UTM[0], 10, 0, UTM[3], 0, -10))
    given = {"RASTER": land.raster(land.cube), **QUICK}
    same = run("evaluate", **given, LABEL_RASTER=land.raster(land.sparse(land.at(land.cover) + 1)))
    assert figures(run("evaluate", **given, LABEL_RASTER=labels)) == figures(same)


@pytest.mark.parametrize("shift", [15, -15])
def test_labels_half_a_pixel_off_keep_their_pixels(run, land, shift):
    labels = land.sparse(land.at(land.cover) + 1)
    moved = land.raster(labels, (UTM[0] + shift, 30, 0, UTM[3] - shift, 0, -30))
    given = {"RASTER": land.raster(land.cube), **QUICK}
    same = run("evaluate", **given, LABEL_RASTER=land.raster(labels))
    assert figures(run("evaluate", **given, LABEL_RASTER=moved)) == figures(same)


def test_a_band_that_copies_the_label_leaves_no_verdict(run, land):
    cube = np.int16([*land.cube, land.cover])
    found = run("diagnose", **land.samples(cube), **QUICK)
    assert found["VERDICT"] == "inconclusive"
    assert "band 7" in found.record["diagnosis"]["verdict"]["sentence"]
    assert run("diagnose", **land.samples(cube), **QUICK, DROP_BANDS="7")["VERDICT"] == "none"


def test_no_interval_is_narrower_than_for_independent_samples(run, land):
    pixels = np.vstack([np.argwhere(np.ones((5, 37))), land.random_pixels(300) + np.array([9, 0])])
    label = np.array(["a"] * 185 + ["b"] * 300)
    made = np.where(np.isin(np.arange(485), [3, 40, 77, 30, 67]), "b", label)
    found = run("errormap", PREDICTIONS=land.points(label, pixels, predicted=made), BLOCK_SIZE=600)
    error, exact = found.record["error_map"]["by_class"][0]["error"], binomtest(5, 185)
    assert error["low"] <= exact.proportion_ci().low + 1e-9
    assert error["high"] >= exact.proportion_ci().high - 1e-9


def test_buffered_folds_bear_no_mark_of_leakage(run, land, data):
    pines = data / "indian_pines/derived"
    found = run(
        "evaluate",
        RASTER=pines / "cube.tif",
        LABEL_RASTER=pines / "gt.tif",
        MODEL=6,
        REPEATS=1,
        PREDICTIONS=land.path("gpkg"),
    )
    given = {"LABELS": found["PREDICTIONS"], "FIELD": "label", "REPORT": land.path("html")}
    scored = run("scorepredictions", **given, PREDICTED_FIELD="predicted")
    assert not scored.record["error_map"]["has_neighbours"]
    assert "mark of leakage" not in given["REPORT"].read_text(encoding="utf-8")
