"""Predictors as people have them: in several files, on other grids, and as categories."""

import shlex

import numpy as np
import pytest
from land import FEW_TREES, QUICK, figures, refused
from osgeo import gdal, osr
from running import create
from scenes import UTM, reference, write_raster
from shell import process, results_of

from geoholdout.core.geo.grid import Window
from geoholdout.core.progress import Progress
from geoholdout.core.samples.rasters.raster import RasterSource
from geoholdout.core.samples.rasters.stack import StackSource
from geoholdout.processing_provider.command import Command

SOILS = np.array(["peat", "clay", "sand", "loam"])


def band_files(land, cube, ending=""):
    return [write_raster(land.folder / f"B{n}{ending}.tif", band) for n, band in enumerate(cube, 1)]


def as_stack(files, prefix=""):
    return {f"{prefix}RASTER": files[0], f"{prefix}EXTRA_RASTERS": files[1:]}


def soil_map(land, name, codes, legend=True):
    """The soil follows the cover, except where `made` is wrong."""
    path = write_raster(land.folder / f"{name}.tif", np.uint8(codes)[land.made])
    if legend:
        names = [dict(zip(codes, SOILS)).get(code, "") for code in range(max(codes) + 1)]
        dataset = gdal.Open(path, gdal.GA_Update)
        dataset.GetRasterBand(1).SetCategoryNames([*map(str, names)])
    return path


def pixels_of(path):
    return gdal.Open(str(path)).ReadAsArray()


def aligned(land, path, window=None):
    first = RasterSource(land.raster(land.cube[0]), "image")
    stack = StackSource(**vars(first), others=(RasterSource(path, "other"),)).open()
    return stack.read(window or Window(0, 0, 120, 120), stack.good_bands(Progress())[1:])


def test_band_files_give_exactly_the_result_of_their_stack(run, data, tmp_path):
    folder = data / "nc_landsat"
    files = sorted(map(str, folder.glob("lsat7_2000_*.tif")))
    gdal.BuildVRT(str(tmp_path / "stack.vrt"), files, separate=True).FlushCache()
    given = {"LABEL_RASTER": folder / "landsat96_labelled_pixels.tif", **FEW_TREES}
    found = run("diagnose", **as_stack(files), **given)
    assert figures(found) == figures(run("diagnose", RASTER=tmp_path / "stack.vrt", **given))
    assert found.record["samples"]["bands"][5]["name"] == "lsat7_2000_70"


@pytest.mark.parametrize("grid", ["coarser", "finer", "degrees"])
def test_a_slope_on_another_grid_arrives_at_the_images_pixels(land, grid):
    def slope(size, count):
        rows, columns = (np.indices((count, count)) + 0.5) * size - 180
        return 2 * rows + columns

    size = {"coarser": 90, "finer": 10, "degrees": 20}[grid]
    path = land.raster(slope(size, 3960 // size), (UTM[0] - 180, size, 0, UTM[3] + 180, 0, -size))
    if grid == "degrees":
        systems = reference(32633), reference(4326)
        west, north, _ = osr.CoordinateTransformation(*systems).TransformPoint(UTM[0], UTM[3])
        transform = (west - 0.01, 3e-4, 0, north + 0.01, 0, -3e-4)
        rows, columns = (np.indices((200, 300)).reshape(2, -1) + 0.5) * 3e-4
        places = np.column_stack([transform[0] + columns, transform[3] - rows]).tolist()
        x, y, _ = np.transpose(osr.CoordinateTransformation(*systems[::-1]).TransformPoints(places))
        path = land.raster((2 * (UTM[3] - y) + x - UTM[0]).reshape(200, 300), transform, epsg=4326)
    (found,) = aligned(land, path)
    assert found == pytest.approx(slope(30, 132)[6:-6, 6:-6], abs=0.05)
    assert np.array_equal(aligned(land, path, Window(37, 5, 70, 99))[0], found[37:70, 5:99])


def test_finer_categories_arrive_as_shares_and_gaps_stay_gaps(land):
    codes = land.generator.choice(np.uint8([1, 9]), (240, 200))
    path = land.raster(codes, (UTM[0], 15, 0, UTM[3], 0, -15))
    gdal.Open(path, gdal.GA_Update).SetMetadataItem("GEOHOLDOUT_CLASSES", '{"1": "a", "9": "b"}')
    found = aligned(land, path)
    shares = (codes == 9).reshape(120, 2, 100, 2).mean(axis=(1, 3))
    assert np.array_equal(found[:, :, :100], [1 - shares, shares])
    assert np.isnan(found[:, :, 100:]).all()


def test_a_soil_map_counts_by_its_names_and_not_by_its_codes(run, land):
    given = {**land.samples(land.cube[:1]), **QUICK}
    named = run("evaluate", **given, EXTRA_RASTERS=[soil_map(land, "soil", [7, 200, 0, 3])])
    assert named["SCORE_SPATIAL"] > run("evaluate", **given)["SCORE_SPATIAL"] + 0.2
    assert "'soil' is read as categories: clay, loam, peat, sand." in named.log
    by_hand = np.vstack([land.cube[:1], np.int16(land.made == np.argsort(SOILS)[:, None, None])])
    assert figures(named) == figures(run("evaluate", **land.samples(by_hand), **QUICK))
    bare = soil_map(land, "bare", [3, 1, 4, 2], legend=False)
    declared = run("evaluate", **given, EXTRA_RASTERS=[bare], CATEGORICAL="Bare")
    assert figures(declared) == figures(named)
    dropped = run("evaluate", **given, EXTRA_RASTERS=[bare], CATEGORICAL="2", DROP_BANDS="bare")
    assert figures(dropped) == figures(run("evaluate", **given))


def test_plot_data_map_a_stack_by_name(run, land):
    files, soil = band_files(land, land.cube[:2]), soil_map(land, "soil", [7, 200, 0, 3])
    fields = {f"b{n + 1}": land.at(land.cube[n]) * 1.0 for n in (1, 0)}
    table = land.points(**fields, Soil=np.char.upper(SOILS[land.at(land.made)]))
    plots = {"LABELS": table, "FIELD": "label", "FEATURE_FIELDS": ["Soil", "b2", "b1"], **QUICK}
    maps = land.path("tif"), land.path("tif")
    run("applicability", **plots, **as_stack([*files, soil], "TARGET_"), PREDICTION=maps[0])
    given = {**land.samples(), **as_stack([*files, soil]), **QUICK}
    run("applicability", **given, PREDICTION=maps[1], REPORT=land.path("html"))
    assert np.array_equal(*map(pixels_of, maps))
    assert np.mean(pixels_of(maps[0]) == land.cover + 1) > 0.8
    bare = soil_map(land, "soil", [3, 1, 4, 2], legend=False)
    (land.folder / "soil.tif.aux.xml").unlink(missing_ok=True)
    with refused("holds 1, 2, 3, 4, and the training samples' CLAY"):
        run("applicability", **plots, **as_stack([*files, bare], "TARGET_"))


def test_a_targets_categories_meet_the_training_ones(run, land):
    theirs = land.random_pixels(300, land.cover > 0)

    def table(pixels, soils):
        band = land.at(land.cube[0], pixels) * 1.0
        return land.points(None, pixels, soil=soils[land.at(land.cover, pixels)], band=band)

    given = {"FIELD": "label", "FEATURE_FIELDS": ["soil", "band"], **FEW_TREES}
    given.update(LABELS=table(land.pixels, SOILS))
    assert run("diagnose", **given, TARGET_LABELS=table(theirs, SOILS))["SCORE_TARGET"] == 1
    other = run("diagnose", **given, TARGET_LABELS=table(theirs, np.append(SOILS[:3], "silt")))
    assert "categories that training lacks: silt" in other.log


def test_a_second_date_in_band_files_with_its_own_soil_codes(run, land):
    first = [*band_files(land, land.cube, "_2020"), soil_map(land, "soil", [1, 2, 3, 4])]
    second = [*band_files(land, land.cube, "_2021"), soil_map(land, "soil_new", [9, 4, 2, 1])]
    given = {**land.samples(), **as_stack(first), **QUICK}
    found = run("diagnose", **given, **as_stack(second, "TARGET_"))
    assert found.record["unlabelled"]["shift"]["loss"]["value"] == pytest.approx(0, abs=1e-6)
    with refused("TARGET_EXTRA_RASTERS"):
        run("diagnose", **given, TARGET_RASTER=second[0])


def test_the_shell_the_record_and_its_command_carry_all_files(run, land):
    files, record = band_files(land, land.cube[:3]), land.path("json")
    given = {**land.samples(), **as_stack(files), **QUICK}
    found = run("evaluate", **given, RECORD=record)
    shell = results_of(process("evaluate", given))
    assert shell["SCORE_SPATIAL"] == found["SCORE_SPATIAL"]
    line = shlex.split(Command(create("evaluate"), found.record, land.folder).line(Progress()))
    assert [word for word in line if "EXTRA" in word] == [f"EXTRA_RASTERS={f}" for f in files[1:]]
    assert run("replay", INPUT=record)["REPRODUCED"]
    swapped = run("replay", INPUT=record, EXTRA_RASTERS=";".join(files[:0:-1]))
    assert "the input EXTRA_RASTERS has changed" in swapped["DIFFERENCES"]


def test_bad_further_rasters_are_refused(run, land):
    given, far = land.samples(), (UTM[0] + 90_000, *UTM[1:])
    extra = land.raster(land.cube[0])
    for change, message in (
        ({"EXTRA_RASTERS": [extra, "gone.tif"]}, "'gone.tif' cannot be opened"),
        ({"EXTRA_RASTERS": [land.raster(land.cube[0], far)]}, "lies off the image"),
        ({"EXTRA_RASTERS": [land.raster(land.cube[0, 1:], None)]}, "Without georeferencing"),
        ({"CATEGORICAL": "soil"}, "'soil' is not among band 1"),
        ({"CATEGORICAL": "2"}, "too many for categories"),
        ({"EXTRA_RASTERS": [extra], "PREDICTION": extra}, "overwrite the input EXTRA_RASTERS"),
    ):
        with refused(message):
            run("applicability", **given, **change)
