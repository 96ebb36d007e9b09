"""Fill is no data even where nothing declares it, and data that look like fill stay data."""

import numpy as np
import pytest
from land import NAMES, QUICK, figures, refused
from scenes import UTM, random_field, read_layer, read_raster

from geoholdout.core.samples.rasters.raster import Raster, RasterSource


def tilted(side=120):
    """A scene's footprint in its north-up raster."""
    rows, columns = np.mgrid[:side, :side] - (side - 1) / 2
    along, across = 0.97 * rows + 0.24 * columns, 0.97 * columns - 0.24 * rows
    return np.maximum(np.abs(along), np.abs(across)) < 0.41 * side


def wedge(side=120):
    """The edge of a swath across a tile."""
    rows, columns = np.mgrid[:side, :side]
    return columns > 0.55 * side - 0.3 * rows


@pytest.mark.parametrize(
    ("fill", "dtype", "footprint"),
    [(0, "u2", tilted), (-9999, "i2", wedge), (0, "f4", wedge), (65535, "u2", tilted)],
)
def test_an_untagged_collar_gives_the_result_of_a_tagged_one(run, land, fill, dtype, footprint):
    data = footprint()
    cube = np.where(data, land.cube.astype(dtype), np.array(fill, dtype))
    labels, results = land.points(), []
    for image in (land.raster(cube, nodata=fill), land.raster(cube)):
        ranges = run("semivariogram", RASTER=image)
        maps = run("applicability", RASTER=image, LABELS=labels, FIELD="label", **QUICK)
        sites = run(
            "samplingplan",
            DISSIMILARITY=maps["DISSIMILARITY"],
            RASTER=image,
            OUTPUT=land.path("gpkg"),
        )
        xy = read_layer(sites["OUTPUT"])["xy"]
        assert data[tuple(((xy - (UTM[0], UTM[3])) / (30, -30)).astype(int).T[::-1])].all()
        assert np.array_equal(read_raster(maps["OUTPUT"]) == 255, ~data)
        results.append((figures(ranges), figures(maps), xy.tolist()))
    assert results[0] == results[1]
    assert f"{(~data).sum():,} pixels around the data" in ranges.log
    kept = run("semivariogram", RASTER=image, KEEP_FILL=True)
    assert kept["RANGE"] is None or kept["RANGE"] > 2 * ranges["RANGE"]


def test_a_collar_around_a_target_is_no_shift(run, land):
    pixels = land.random_pixels(400)
    target = land.raster(land.cube * tilted())
    found = run(
        "diagnose",
        **land.samples(),
        **QUICK,
        TARGET_RASTER=target,
        TARGET_LABELS=land.points(None, pixels),
    )
    assert found["VERDICT"] == "none"
    assert found.record["diagnosis"]["target"]["count"] == land.at(tilted(), pixels).sum()


def real_zeros(land, kind, generator):
    field = random_field((120, 120), 24, generator)
    if kind == "rain":
        return np.float32(np.maximum(field, 0) * 12)[None]
    if kind == "a mask":
        return np.uint8(field > 0.3)[None]
    if kind == "a shadow":
        return land.cube * (np.hypot(*(np.mgrid[:120, :120] - 50)) > 20)
    if kind == "rain among bands":
        return np.float32([*land.cube, np.maximum(field, 0) * 12])
    return np.float32(np.maximum(np.mgrid[:120, :120][1] - 30 + 5 * field, 0))[None]


@pytest.mark.parametrize("kind", ["rain", "a mask", "a shadow", "rain among bands", "a coast"])
def test_a_real_zero_stays_data(land, kind):
    for seed in range(8):
        cube = real_zeros(land, kind, np.random.default_rng(seed))
        raster = Raster(RasterSource(land.raster(cube), kind))
        assert np.array_equal(raster.read(raster.grid.mapped, raster.measured_bands), cube)


@pytest.mark.parametrize("mark", [-9999.0, -999.0, -3.4e38, 9999.0, -99.0])
def test_marks_among_numeric_labels_are_dropped_and_counted(run, land, mark):
    values = land.at(land.cube[0]) / 100 + land.generator.normal(size=500) / 10
    values[:6] = mark
    found = run("evaluate", **land.samples(label=values), **QUICK)
    assert (found["SAMPLE_COUNT"], found["SCORE_RANDOM"]) == (494, pytest.approx(0.99, abs=0.01))
    assert "Dropped 6 features" in found.log


def test_a_mark_in_one_band_or_feature_field_is_missing(run, land):
    cube = land.cube.copy()
    cube[2][tuple(land.pixels[:9].T)] = -9999
    assert run("evaluate", **land.samples(cube), **QUICK)["SAMPLE_COUNT"] == 491
    table = land.points(a=land.at(cube[1]), b=land.at(cube[2]))
    found = run("evaluate", LABELS=table, FIELD="label", FEATURE_FIELDS=["a", "b"], **QUICK)
    assert found["SAMPLE_COUNT"] == 491


def summary(run, land, labels, nodata=None, **options):
    raster = land.raster(labels, nodata=nodata)
    found = run("blocksplit", LABEL_RASTER=raster, BUFFER=0, REPEATS=1, **options)
    return found["SAMPLE_COUNT"], found.record["samples"]["classes"]


@pytest.mark.parametrize(("fill", "dtype"), [(255, "u1"), (65535, "u2"), (-1, "i2"), (-9999, "f4")])
def test_fill_around_sparse_labels_is_no_class(run, land, fill, dtype):
    for first in (1, 0):
        labels = land.sparse(land.at(land.cover) + first, fill, dtype)
        assert summary(run, land, labels) == (500, [str(first + code) for code in range(4)])


def test_zero_is_a_class_where_nodata_is_the_background(run, land):
    assert summary(run, land, land.sparse(land.at(land.cover), 255), 255) == (500, list("0123"))
    labels = np.where(tilted(), land.sparse(land.at(land.cover) + 1), np.uint8(255))
    assert summary(run, land, labels, 255) == (land.at(tilted()).sum(), list("1234"))


def test_a_mask_of_0_and_255_is_asked_about(run, land):
    labels = land.sparse(255 * (land.at(land.cover) > 1), 255)
    with refused("only 0 and 255.*ZERO_IS_LABEL"):
        summary(run, land, labels)
    assert summary(run, land, labels, ZERO_IS_LABEL=True) == (14400, ["0", "255"])


@pytest.mark.parametrize("code", [1, 9, 99, 100, 254])
def test_an_ordinary_code_is_never_fill(run, land, code):
    labels = land.sparse(land.at(land.cover) + 2, code)
    assert summary(run, land, labels)[0] == 14400
    found = run(
        "blocksplit", **land.samples(label=np.array([1, 2, 3, code + 3])[land.at(land.cover)])
    )
    assert found["SAMPLE_COUNT"] == 500


def test_a_score_needs_two_classes_and_a_split_does_not(run, land):
    mask = np.uint8(land.cover == 0)
    given = {"LABEL_RASTER": land.raster(mask), "PREDICTION_RASTER": land.raster(0 * mask + 1)}
    with refused("ZERO_IS_LABEL"):
        run("scorepredictions", **given)
    found = run("scorepredictions", **given, ZERO_IS_LABEL=True)
    assert found["SCORE"] == pytest.approx(mask.mean())
    assert summary(run, land, mask) == (mask.sum(), ["1"])
    west = np.arange(120) < 60
    sides = {"TRAIN_RASTER": land.raster(mask * west), "TEST_RASTER": land.raster(mask * ~west)}
    assert run("auditsplit", **sides)["SHARED_PIXELS"] == 0
    assert (
        run("blocksplit", LABELS=land.points(["seen"] * 500), FIELD="label")["SAMPLE_COUNT"] == 500
    )


@pytest.mark.parametrize("word", ["NA", "nan", "#N/A", "NULL", "None", "-9999"])
def test_a_word_for_no_prediction_is_no_class(run, land, word):
    truth, made = NAMES[land.at(land.cover)], NAMES[land.at(land.made)]
    labels = land.points(predicted=[word] * 75 + list(made[75:]))
    found = run("scorepredictions", LABELS=labels, FIELD="label", PREDICTED_FIELD="predicted")
    assert found["SCORE"] == pytest.approx(np.mean((made == truth)[75:]))
    assert found["SHARE_SCORED"] == pytest.approx(0.85)


def test_na_is_a_class_among_country_codes(run, land):
    codes = np.array(["ZA", "NA", "BW", "AO"])
    labels = land.points(codes[land.at(land.cover)], predicted=codes[land.at(land.made)])
    found = run("scorepredictions", LABELS=labels, FIELD="label", PREDICTED_FIELD="predicted")
    assert found["SAMPLE_COUNT"] == 500


def test_fill_around_a_map_has_no_area(run, land):
    made = np.where(tilted(), land.made + 1, 255).astype("u1")
    pixels = land.random_pixels(400, tilted())
    labels = land.points(land.at(land.cover, pixels) + 1, pixels)
    found = run("mapaccuracy", MAP=land.raster(made), LABELS=labels)
    assert found.record["assessment"]["hectares"] == pytest.approx(tilted().sum() * 0.09)
    plan = run("samplingplan", MAP=land.raster(made), OUTPUT=land.path("gpkg"))
    assert set(read_layer(plan["OUTPUT"])["stratum"]) == {1, 2, 3, 4}
