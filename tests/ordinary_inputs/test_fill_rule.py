"""What a raster declares comes before any guess, and a masked cloud is never mapped."""

from dataclasses import replace

import numpy as np
import pytest
from land import QUICK, figures, refused
from osgeo import gdal
from scenes import random_field, read_layer, read_raster

from geoholdout.core.errors import InputError
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.task import Task
from geoholdout.core.samples.loading.load_samples import SampleSource, load_samples
from geoholdout.core.samples.loading.target import paired_source
from geoholdout.core.samples.maps.class_map import measure_cover, open_class_map
from geoholdout.core.samples.rasters.array_raster import ArraySource
from geoholdout.core.samples.rasters.raster import RasterSource
from geoholdout.core.samples.rasters.stack import StackSource
from geoholdout.core.samples.rasters.surface import read_surface

ROWS, COLUMNS = np.mgrid[:120, :120]
FOREST = np.hypot(ROWS - 60, COLUMNS - 60) < 48
CLOUD = np.hypot(ROWS - 50, COLUMNS - 70) < 20


def source(land, values, nodata=None, options=()):
    """In one block, since GDAL 3.12 takes a block of zeros for one that was never written."""
    options = ["BLOCKYSIZE=120", *options]
    return RasterSource(land.raster(values, nodata=nodata, options=options), "raster")


def holes(image):
    """Return where the image lacks data in some band."""
    raster = image.open()
    return np.isnan(raster.read(raster.grid.mapped, raster.measured_bands)).any(axis=0)


def train(land, image):
    labels = source(land, land.sparse(land.at(land.cover) + 1))
    return load_samples(SampleSource(labels, image), Progress())


def holes_in_target(land, image, target):
    return holes(paired_source(train(land, image), image, target, Progress())[0])


def biomass(land):
    return np.float32(FOREST * (150 + 12 * random_field((120, 120), 10, land.generator)))


# What is declared


def test_lidar_metrics_that_are_truly_zero_keep_their_plots_and_their_map(run, land):
    truth = biomass(land)
    metrics = np.float32([truth / 6, truth / 2, truth**0.5])
    metrics *= land.generator.normal(1, 0.02, metrics.shape)
    given = {"RASTER": land.raster(metrics, nodata=-9999), "LABELS": land.points(land.at(truth))}
    found = run("applicability", **given, FIELD="label", **QUICK, PREDICTION=land.path("tif"))
    assert found.record["samples"]["count"] == 500
    assert read_raster(found["PREDICTION"]).mean() == pytest.approx(truth.mean(), rel=0.01)


def test_the_mean_of_a_biomass_map_includes_its_declared_zeros(run, land):
    truth = biomass(land)
    labels = land.points(land.at(truth) * land.generator.normal(1, 0.05, 500))
    found = run("mapaccuracy", MAP=land.raster(truth, nodata=-9999), LABELS=labels)
    assert found.record["numbers"]["mean"]["value"] == pytest.approx(truth.mean(), rel=0.01)


def test_zeros_around_predicted_numbers_are_data_where_the_labels_are_zero(run, land):
    truth = biomass(land)
    given = {"PREDICTION_RASTER": land.raster(truth), "FIELD": "label"}
    found = run("scorepredictions", **given, LABELS=land.points(land.at(truth) * 1.01))
    assert found["SAMPLE_COUNT"] == 500
    found = run("scorepredictions", **given, LABELS=land.points(land.at(land.cube[0]) / 7))
    assert found["SAMPLE_COUNT"] == land.at(FOREST).sum()


def test_a_wrong_prediction_of_255_counts_where_another_nodata_is_declared(run, land):
    made = np.where(CLOUD, 255, land.cover + 1).astype("u1")
    given = {"LABELS": land.points(land.at(land.cover) + 1), "FIELD": "label"}
    found = run("scorepredictions", **given, PREDICTION_RASTER=land.raster(made, nodata=0))
    assert found["SCORE"] == pytest.approx(land.at(~CLOUD).mean())


@pytest.mark.parametrize("how", ["a tag", "a tag of NaN", "QGIS", "a mask", "a masked array"])
def test_any_declaration_ends_the_search_for_a_collar(land, how):
    cube = np.float32(land.cube * FOREST)
    image = source(land, cube, {"a tag": -9999, "a tag of NaN": np.nan}.get(how))
    if how == "QGIS":
        image = replace(image, missing={band: [(-5, -5)] for band in range(1, 7)})
    if how == "a mask":
        dataset = gdal.Open(image.path, gdal.GA_Update)
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().Fill(255)
        del dataset
    if how == "a masked array":
        image = ArraySource("", "", values=np.ma.masked_equal(cube.transpose(1, 2, 0), -9999))
    assert not holes(image).any()
    assert not np.isnan(read_surface(image.open(), None, Progress()).values).any()


def test_a_label_raster_of_numbers_keeps_its_declared_zeros(land):
    truth = biomass(land)
    samples = load_samples(SampleSource(source(land, truth, -9999)), Progress())
    assert samples.labels.values.mean() == pytest.approx(truth.mean())
    plots = source(land, land.sparse(land.at(land.cube[0]) / 7, 0, "f4"), -9999)
    with pytest.raises(InputError, match="97% of them are 0"):
        load_samples(SampleSource(plots), Progress())


def test_a_change_map_has_three_classes(run, land):
    change = np.int16([-1, 0, 0, 1])[land.cover]
    made = land.raster(change, nodata=-32768)
    plan = run("samplingplan", MAP=made, OUTPUT=land.path("gpkg"))
    assert set(read_layer(plan["OUTPUT"])["stratum"]) == {-1, 0, 1}
    found = run("mapaccuracy", MAP=made, LABELS=land.points(land.at(change)))
    assert found.record["assessment"]["accuracy"]["classes"] == ["-1", "0", "1"]
    assert found.record["assessment"]["hectares"] == pytest.approx(14400 * 0.09)
    labels = load_samples(SampleSource(RasterSource(made, "change")), Progress()).labels
    assert (len(labels.values), labels.classes) == (14400, ("-1", "0", "1"))


def test_a_change_map_that_declares_nothing_is_asked_about(run, land):
    made = land.raster(np.int16([-1, 0, 0, 1])[land.cover])
    with refused("-1, 0 and 1.*KEEP_FILL"):
        run("samplingplan", MAP=made, OUTPUT=land.path("gpkg"))
    plan = run("samplingplan", MAP=made, OUTPUT=land.path("gpkg"), KEEP_FILL=True)
    assert set(read_layer(plan["OUTPUT"])["stratum"]) == {-1, 0, 1}


@pytest.mark.parametrize(
    ("codes", "nodata", "legend", "classes"),
    [
        ((1, 2, 3, 255), 0, None, [1, 2, 3, 255]),
        ((0, 1, 2, 3), 255, None, [0, 1, 2, 3]),
        ((-1, 1, 2, 3), -9999, None, [-1, 1, 2, 3]),
        ((1, 2, 3, 255), None, None, [1, 2, 3]),
        ((0, 1, 2, 3), None, None, [1, 2, 3]),
        ((-2, -1, 0, 1), None, None, [-2, -1, 0, 1]),
        ((0, 1, 2, 3), None, "water", [0, 1, 2, 3]),
        ((0, 1, 2, 3), 255, "Unclassified", [1, 2, 3]),
    ],
)
def test_maps_and_label_rasters_have_the_same_classes(land, codes, nodata, legend, classes):
    values = np.int16(codes)[land.cover]
    made = source(land, values, nodata)
    if legend:
        dataset = gdal.Open(made.path, gdal.GA_Update)
        dataset.GetRasterBand(1).SetCategoryNames([legend, "crop", "forest", "town"])
        del dataset
    raster = open_class_map(made, Progress())
    cover = measure_cover(raster, raster.measured(Progress()), [], Progress())
    assert cover.codes.tolist() == classes
    assert load_samples(SampleSource(made), Progress()).labels.whole_codes() == classes


def test_a_background_beside_an_unused_nodata_value_is_asked_about(land):
    labels = source(land, land.sparse(land.at(land.cover) + 1, 255), 0)
    with pytest.raises(InputError, match="97% of it is 255"):
        load_samples(SampleSource(labels), Progress())


# Marks


@pytest.mark.parametrize(("mark", "dtype"), [(-999, "i2"), (-9999, "f4"), (32767, "u2")])
def test_a_mark_among_its_neighbours_is_data(land, mark, dtype):
    band = land.cube[0].astype(dtype)
    band[26:34, 86:94] = mark + land.generator.integers(-3, 4, (8, 8))
    assert (band == mark).any()
    assert not holes(source(land, band)).any()
    band[26:34, 86:94] = mark
    assert np.array_equal(holes(source(land, band)), band == mark)


@pytest.mark.parametrize("tag", [-9999, None])
def test_half_precision_is_a_float_that_rounds_its_nodata(land, tag):
    band = np.where(CLOUD, -9999, land.cube[0] / 1000).astype("f4")
    image = source(land, band, tag, options=["NBITS=16"])
    assert read_raster(image.path).min() in (-10000, -9992)
    assert not image.open().is_integer
    assert np.array_equal(holes(image), CLOUD)


# Flat patches


@pytest.mark.parametrize("algorithm", ["applicability", "improve"])
@pytest.mark.parametrize("cloudy", ["TARGET_RASTER", "RASTER"])
def test_a_cloud_is_unmapped_and_counted(run, land, algorithm, cloudy):
    given = land.samples(pixels=land.random_pixels(150, ~CLOUD))
    given[cloudy] = land.raster(land.cube * ~CLOUD)
    options = QUICK if algorithm == "applicability" else {"WINDOW": 1}
    found = run(algorithm, **given, **options, PREDICTION=land.path("tif"))
    assert np.array_equal(read_raster(found["PREDICTION"]) == 0, CLOUD)
    assert f"{CLOUD.sum():,} pixels of" in found.log


def test_a_cloud_in_the_labelled_image_is_left_out_of_the_score(run, land):
    labels = land.points(pixels=land.random_pixels(300, ~CLOUD))
    scores = [
        figures(run("diagnose", RASTER=image, LABELS=labels, FIELD="label", **QUICK))
        for image in (land.raster(land.cube * ~CLOUD, nodata=tag) for tag in (0, None))
    ]
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("value", "dtype", "bands", "nodata"),
    [
        *((value, "f4", 6, None) for value in (0, 1, 255, 1234, 10000, 65535, -9999, 0.5)),
        (0, "i2", 6, -9999),
        *((0, "u2", bands, None) for bands in (1, 2, 3, 4)),
        (255, "i2", 3, None),
    ],
)
def test_any_constant_that_training_lacks_is_unmapped(land, value, dtype, bands, nodata):
    cube = land.cube[:bands].astype(dtype)
    target = source(land, np.where(CLOUD, np.array(value, dtype), cube), nodata)
    assert np.array_equal(holes_in_target(land, source(land, cube), target), CLOUD)
    assert not holes_in_target(land, source(land, cube), replace(target, keep_fill=True)).any()


def test_a_constant_that_training_shows_is_mapped(land):
    image = source(land, land.cube * (land.cover != 3))
    assert len(train(land, image)) == 500
    assert not holes(image).any()
    assert not holes_in_target(land, image, source(land, land.cube * ~CLOUD)).any()


@pytest.mark.parametrize("files", ["an image and a DEM", "band files and a DEM", "two dates"])
def test_a_cloud_is_found_where_a_further_raster_has_data(land, files):
    dem = np.int16(300 + ROWS + COLUMNS)

    def stack(cube):
        parts = {
            "an image and a DEM": [cube, dem],
            "band files and a DEM": [*cube, dem],
            "two dates": [land.cube + 50, cube],
        }[files]
        first, *others = (
            RasterSource(land.raster(part), f"file {at}") for at, part in enumerate(parts)
        )
        return replace(StackSource.of(first), others=tuple(others))

    found = holes_in_target(land, stack(land.cube), stack(land.cube * ~CLOUD))
    assert np.array_equal(found, CLOUD)


def test_black_white_and_grey_pixels_of_a_photograph_are_mapped(land):
    light = 9 * np.hypot(ROWS - 50, COLUMNS - 70)
    plain = np.uint8(land.cube[:3] / 9)
    photograph = plain + np.maximum(400 - light, 0) * (light < 400)  # A glint, which saturates.
    photograph = np.uint8(np.clip(photograph, 0, 255))
    photograph[:, 100:110, 10:20] = 128
    photograph[:, land.generator.random((120, 120)) < 0.01] = 0
    assert (photograph[:, 45:55, 65:75] == 255).mean() > 0.9
    assert not holes_in_target(land, source(land, plain), source(land, photograph)).any()


def test_dark_water_that_is_zero_in_most_bands_is_mapped(land):
    cube = np.vstack([land.cube, land.cube[:3] + 9])
    dark = cube.copy()
    dark[np.arange(9) != 1] *= ~CLOUD
    assert not holes_in_target(land, source(land, cube), source(land, dark)).any()


def test_a_cloud_is_found_beside_a_band_without_data_and_in_any_band_that_is_read(land):
    image = source(land, land.cube)
    cube = np.float32(land.cube * ~CLOUD)
    cube[0] = np.nan
    target = paired_source(train(land, image), image, source(land, cube), Progress())[0].open()
    assert np.array_equal(np.isnan(target.read(target.grid.mapped, [5])[0]), CLOUD)


def test_target_labels_under_a_cloud_are_no_shift(run, land):
    pixels = land.random_pixels(400)
    target = {
        "TARGET_RASTER": land.raster(land.cube * ~CLOUD),
        "TARGET_LABELS": land.points(None, pixels),
    }
    found = run("diagnose", **land.samples(), **target, **QUICK)
    assert found["VERDICT"] == "none"
    assert found.record["diagnosis"]["target"]["count"] == land.at(~CLOUD, pixels).sum()


def test_rain_that_ends_in_the_target_is_mapped(land):
    rain = np.float32(np.maximum(np.hypot(ROWS - 50, COLUMNS - 70) - 20, 0))
    assert not holes_in_target(land, source(land, rain + 5), source(land, rain)).any()


def test_a_semivariogram_without_labels_leaves_a_cloud_out(run, land):
    ranges = [
        run("semivariogram", RASTER=land.raster(land.cube * ~CLOUD, nodata=tag))["RANGE"]
        for tag in (0, None)
    ]
    assert ranges[0] == ranges[1]


# Arrays


@pytest.mark.parametrize(
    ("first", "background", "nodata"),
    [(0, -1, None), (1, -1, None), (0, 255, None), (1, 0, None), (0, 77, 77), (1, -9999, None)],
)
def test_arrays_are_read_as_the_same_rasters(land, first, background, nodata):
    labels = land.sparse(land.at(land.cover) + first, background, "i2")
    cube = np.where(CLOUD, np.int16(7), land.cube)
    files = SampleSource(source(land, labels, nodata), source(land, cube, 7), Task.CLASSES)
    arrays = SampleSource(
        ArraySource("", "y", values=np.ma.masked_equal(labels, nodata) if nodata else labels),
        ArraySource("", "X", values=np.ma.masked_equal(cube.transpose(1, 2, 0), 7)),
        Task.CLASSES,
    )
    from_files, from_arrays = (load_samples(each, Progress()) for each in (files, arrays))
    assert len(from_arrays) == land.at(~CLOUD).sum()
    assert from_arrays.labels.whole_codes() == [first + code for code in range(4)]
    assert np.array_equal(from_arrays.labels.values, from_files.labels.values)
    assert np.array_equal(from_arrays.features, from_files.features)
