"""Sensors' products as they are delivered, and rasters that are a part of a file."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from land import NAMES, QUICK, figures, refused
from osgeo import gdal
from products import SENTINEL, emit_on_grid, enmap, landsat, landsat_level_1, sentinel2, swath
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer
from scenes import UTM, centres, write_points, write_raster

from geoholdout.core.errors import InputError
from geoholdout.core.geo.grid import Window
from geoholdout.core.progress import Progress
from geoholdout.core.samples.loading.band_pairing import pair_bands
from geoholdout.core.samples.rasters.raster import Raster, RasterSource
from geoholdout.core.samples.rasters.stack import StackSource
from geoholdout.processing_provider.layers import raster_source

TEN = (UTM[0], 10, 0, UTM[3], 0, -10)


def read(path):
    raster = Raster(RasterSource(str(path), "image"))
    return raster.read(Window(0, 0, *raster.grid.shape), raster.good_bands(Progress())), raster


def stack_of(paths):
    first, *others = (RasterSource(str(path), Path(path).stem) for path in paths)
    return StackSource(**vars(first), others=tuple(others)).open()


def log_of(path):
    progress = Progress()
    Raster(RasterSource(str(path), "image"), progress).good_bands(progress)
    return " ".join(note.text for note in progress.notes)


def zipped(folder):
    """The path by which GDAL reads the folder once it lies in a ZIP."""
    archive = shutil.make_archive(f"{folder}-download", "zip", folder.parent, folder.name)
    shutil.rmtree(folder)
    return f"/vsizip/{archive}/{folder.name}"


def paired_values(image, target):
    """The image's good bands, and the target's that are paired with them."""
    bands = image.describe(image.good_bands(Progress()))
    pairs = pair_bands(bands, image, target, Progress())
    whole = Window(0, 0, *image.grid.shape)
    return image.read(whole, list(pairs)), target.read(whole, list(pairs.values()))


@pytest.mark.parametrize("tag", ["BOA_ADD_OFFSET", "RADIO_ADD_OFFSET"])
def test_a_bands_own_tag_gives_sentinel_2s_offset(land, tag):
    def tagged(values, scale=1):
        path = land.raster(values)
        dataset = gdal.Open(path, gdal.GA_Update)
        for number in range(1, 7):
            dataset.GetRasterBand(number).SetMetadataItem(tag, "-1000")
            dataset.GetRasterBand(number).SetScale(scale)
        return path

    stored = np.uint16(land.cube + 1000)
    assert np.array_equal(read(tagged(stored))[0], land.cube)
    assert np.array_equal(read(tagged(np.float32(stored)))[0], land.cube)
    assert np.allclose(read(tagged(stored, 0.0001))[0], land.cube / 10_000)
    assert f"the offset -1000, from its tag {tag}" in log_of(tagged(stored))
    # Converted by hand, with the tags copied along.
    assert np.allclose(read(tagged(land.cube / 10_000))[0], land.cube / 10_000)


@pytest.mark.parametrize(("baseline", "offset"), [("99.99", 0), ("99.99", 1000), ("05.09", 1000)])
@pytest.mark.parametrize("kept", ["as delivered", "renamed", "zipped"])
def test_the_metadata_file_gives_sentinel_2s_offset(land, baseline, offset, kept):
    cube = land.cube[:4, :40, :40]
    product, files = sentinel2(land.folder, cube, baseline, offset)
    safe = next(land.folder.glob("*.SAFE"))
    moved = safe
    if kept == "renamed":
        moved = safe.rename(land.folder / "summer")
    if kept == "zipped":
        moved = zipped(safe)
    product, blue = (path.replace(str(safe), str(moved)) for path in (product, files[0]))
    assert np.array_equal(read(product)[0], cube[[2, 1, 0, 3]])
    assert np.array_equal(read(blue)[0], cube[:1])
    assert f"the offset {-offset}, from its product's metadata file" in log_of(blue)


def test_every_form_of_a_sentinel_2_scene_meets_every_other(land):
    cube = land.cube[:4]
    product, files = sentinel2(land.folder, cube, "05.09")
    clip = land.path("tif")
    gdal.Translate(str(clip), product)
    virtual = land.path("vrt")
    gdal.BuildVRT(str(virtual), files, separate=True).FlushCache()
    plain = [write_raster(land.folder / f"{n}.tif", band, TEN) for n, band in zip(SENTINEL, cube)]
    height = write_raster(land.folder / "dem.tif", land.cube[5], TEN)
    forms = [[product], [clip], [virtual], files[::-1]]
    for image in forms:
        for target in forms:
            for extra in ([], [height]):
                ours, theirs = paired_values(stack_of(image + extra), stack_of(target + extra))
                assert np.array_equal(ours, theirs)
                assert len(ours) == 4 + len(extra)
    assert np.array_equal(*paired_values(stack_of([product]), stack_of(plain)))
    assert np.array_equal(*paired_values(stack_of(plain), stack_of([product])))


def test_a_band_file_without_its_product_is_read_as_stored(land):
    blue = sentinel2(land.folder, land.cube[:4, :40, :40], "05.09")[1][0]
    loose = shutil.copy(blue, land.folder)
    assert np.array_equal(read(loose)[0], land.cube[:1, :40, :40] + 1000)
    assert "is read as stored, since no MTD_MSIL*.xml" in log_of(loose)


def test_a_lost_offset_is_asked_for_where_the_other_scenes_is_known(land):
    cube = land.cube[:4, :40, :40]
    copies = {}
    for baseline in ("03.01", "05.09"):
        product, files = sentinel2(land.folder, cube, baseline)
        (land.folder / baseline).mkdir()
        copies[baseline] = [shutil.copy(file, land.folder / baseline) for file in files]
    assert np.array_equal(*paired_values(stack_of([product]), stack_of(copies["03.01"])))
    with pytest.raises(InputError, match="may hold Sentinel-2's offset"):
        paired_values(stack_of([product]), stack_of(copies["05.09"]))
    shutil.copy(product.split(":")[1], land.folder / "05.09")
    assert np.array_equal(*paired_values(stack_of([product]), stack_of(copies["05.09"])))


def test_a_mosaic_of_scenes_with_and_without_the_offset_is_refused(land):
    cube = land.cube[:4, :40, :40]
    blues = [sentinel2(land.folder, cube, baseline)[1][0] for baseline in ("03.01", "05.09")]
    mosaic = land.path("vrt")
    gdal.BuildVRT(str(mosaic), blues).FlushCache()
    with pytest.raises(InputError, match="different offsets"):
        read(mosaic)


def test_landsat_is_read_as_reflectance(land):
    """18,639 is 0.313, and 44,947 is 302.6 K, in the examples of the USGS."""
    (blue,) = landsat(land.folder, np.full((1, 8, 8), 18_639) + np.eye(8), "20210724")
    assert read(blue)[0][0, 0, 1] == pytest.approx(0.313, abs=5e-4)
    assert "the scale 2.75e-05 and the offset -0.2" in log_of(blue)
    thermal = write_raster(blue.replace("SR_B2", "ST_B10"), np.uint16(44_947 + np.eye(8)))
    assert read(thermal)[0][0, 0, 1] == pytest.approx(302.6, abs=0.05)
    reflectance = land.cube[:1] / 10_000
    converted = write_raster(blue.replace(".TIF", "_scaled.tif"), reflectance)
    assert np.array_equal(read(converted)[0], reflectance)
    whole = write_raster(blue.replace(".TIF", "_x10000.tif"), land.cube[:1])
    assert np.array_equal(read(whole)[0], land.cube[:1])
    clip = write_raster(blue.replace(".TIF", "_clip.tif"), np.uint16(18_639 + np.eye(8)))
    assert np.array_equal(read(clip)[0], read(blue)[0])
    for sun_elevation in (15, 30):
        level_1 = landsat_level_1(land.folder, reflectance, sun_elevation)
        assert np.allclose(read(level_1)[0], reflectance, atol=1e-4)


def test_landsat_7_meets_landsat_8_by_colour_and_not_by_number(land):
    stored = land.cube * 5 + 7000
    older = landsat(land.folder, stored, "20010724", "LE07", [1, 2, 3, 4, 5, 7])
    newer = landsat(land.folder, stored, "20210724")
    assert np.array_equal(*paired_values(stack_of(older), stack_of(newer[::-1])))
    virtual = land.path("vrt")
    gdal.BuildVRT(str(virtual), newer, separate=True).FlushCache()
    assert np.array_equal(*paired_values(stack_of(newer), stack_of([virtual])))


@pytest.mark.parametrize("kept", ["zipped", "-METADATA.xml", "METADATA.xml"])
def test_enmaps_metadata_is_found(land, kept):
    path = Path(enmap(land.folder / "a", land.cube, [0.1, 0.2] * 3, range(500, 1100, 100)))
    metadata = next(path.parent.glob("*.XML"))
    if kept == "zipped":
        path = f"{zipped(path.parent)}/{path.name}"
    else:
        scene = metadata.name.removesuffix("-METADATA.XML") if kept.startswith("-") else ""
        metadata.rename(metadata.with_name(scene + kept))
    values, raster = read(path)
    assert np.allclose(values, land.cube)
    assert raster.wavelength(2) == "600 nm"


@pytest.mark.parametrize("ending", ["tif", "vrt", "nc"])
def test_emit_on_a_map_grid_is_an_ordinary_raster(run, land, ending):
    wavelengths = [400, 500, 600, 700, 1380, 2200]
    source = emit_on_grid(land.path("nc"), land.cube, wavelengths, [1, 1, 1, 1, 0, 1])
    if ending == "nc":
        values, raster = read(source)
        assert np.array_equal(values, land.cube[[0, 1, 2, 3, 5]])
        assert raster.wavelength(6) == "2200 nm"
        xy = np.array([20, 10]) + land.pixels[:, ::-1] * [0.0005, -0.0005]
        points = write_points(land.path("gpkg"), xy, 4326, label=NAMES[land.at(land.cover)])
        found = run("evaluate", RASTER=source, LABELS=points, FIELD="label", **QUICK)
        assert (found["SAMPLE_COUNT"], found["UNIT"]) == (500, "m")
    else:
        warped = land.path(ending)
        tags = [f"NC_GLOBAL#sensor={gdal.Open(source).GetMetadataItem('NC_GLOBAL#sensor')}"]
        placed = write_raster(land.path("tif"), land.cube, (20, 5e-4, 0, 10, 0, -5e-4), 4326)
        gdal.Translate(str(warped), placed, metadataOptions=tags).FlushCache()
        values, raster = read(warped)
        assert raster.tags["NC_GLOBAL#sensor"].startswith("EMIT")
        assert np.array_equal(values, land.cube)
    assert raster.grid.transform[0] == pytest.approx(20, abs=0.001)


def test_a_virtual_raster_keeps_its_products_bad_bands(land):
    files = landsat(land.folder, land.cube * 5 + 7000, "20210724")
    virtual = gdal.BuildVRT(str(land.path("vrt")), files, separate=True)
    virtual.GetRasterBand(2).SetMetadataItem("bbl", "0")
    virtual.FlushCache()
    assert read(virtual.GetDescription())[1].bad_bands == [2]

    product = sentinel2(land.folder, land.cube[:4, :40, :40], "05.09")[0]
    dataset = gdal.Translate(str(land.path("tif")), product, bandList=[1, 2, 3])
    dataset.GetRasterBand(3).SetMetadata({"BANDNAME": "AOT"})
    clip = dataset.GetDescription()
    del dataset
    assert read(clip)[1].bad_bands == [3]
    # A band that was picked out alone is wanted.
    for bands, bad in (([1, 2, 3], [3]), ([3, 1], [1]), ([3], [])):
        path = str(land.path("vrt"))
        gdal.BuildVRT(path, [clip], bandList=bands).FlushCache()
        assert read(path)[1].bad_bands == bad


def test_a_netcdf_file_with_its_bands_last_takes_the_crs_that_is_set(qgis_app, land):
    path = emit_on_grid(land.path("nc"), land.cube, range(400, 1000, 100), [1] * 6)
    layer = QgsRasterLayer(path, "image")
    assert raster_source(layer).open().grid.crs.endswith('"4326"]]')
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:4258"))
    assert "ETRS89" in raster_source(layer).open().grid.crs


def test_sentinel_2_reads_alike_before_and_after_its_offset(run, land):
    cube = land.cube[:4].copy()
    cube[:, 40:60, 50:70] = 0  # A gap within the swath, which no collar would explain.
    (old, _), (new, files) = (sentinel2(land.folder, cube, each) for each in ("03.01", "05.09"))
    expected = np.where(cube > 0, cube, np.nan)
    for source in (old, new):
        values, raster = read(source)
        wavelengths = [int(band.wavelength.split()[0]) for band in raster.describe([1, 2, 3, 4])]
        assert np.array_equal(values[np.argsort(wavelengths)], expected, equal_nan=True)
        assert sorted(wavelengths) == [*SENTINEL.values()]
    assert np.array_equal(read(files[0])[0][0], expected[0], equal_nan=True)
    points = write_points(
        land.path("gpkg"), centres(land.pixels, TEN), label=NAMES[land.at(land.cover)]
    )
    found = run("diagnose", RASTER=old, TARGET_RASTER=new, LABELS=points, FIELD="label", **QUICK)
    assert found["SCORE_EXPECTED"] == pytest.approx(found["SCORE_MAP"], abs=0.03)
    assert run("replay", INPUT=found["RECORD"])["REPRODUCED"]
    with refused("several rasters.*10m"):
        run("semivariogram", RASTER=new.split(":")[1])


def test_landsat_band_files_meet_those_of_another_date(run, land):
    dates = [landsat(land.folder, land.cube * 5 + 7000, date) for date in ("20210724", "20230730")]
    given = {
        "RASTER": dates[0][0],
        "EXTRA_RASTERS": dates[0][1:],
        "LABELS": land.points(),
        "FIELD": "label",
    }
    later = {"TARGET_RASTER": dates[1][-1], "TARGET_EXTRA_RASTERS": dates[1][:-1]}
    found = run("diagnose", **given, **later, **QUICK)
    assert found["SCORE_EXPECTED"] == pytest.approx(found["SCORE_MAP"], abs=0.03)
    with refused("first band file"):
        run("semivariogram", RASTER=next(land.folder.glob("*_MTL.txt")))


def test_enmap_has_the_gains_and_wavelengths_of_its_metadata(run, land):
    wavelengths = [418.2, 550.5, 660.1, 860.3, 1650.9, 2200.4]
    path = enmap(land.folder / "a", land.cube, [0.1, 0.2, 0.25, 0.5, 0.1, 0.125], wavelengths)
    values, raster = read(path)
    assert values == pytest.approx(land.cube, abs=1e-6)
    assert raster.describe()[3].wavelength == "860.3 nm"
    with refused("SPECTRAL_IMAGE"):
        run("semivariogram", RASTER=next(land.folder.glob("a/*.XML")))


def test_gdals_own_wavelengths_are_read(land):
    path = land.raster(land.cube)
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetMetadataItem("CENTRAL_WAVELENGTH_UM", "0.665", "IMAGERY")
    del dataset
    assert read(path)[1].describe()[0].wavelength == "0.665 Micrometers"


@pytest.mark.parametrize("emit", [None, ([400, 500, 600, 700, 1380, 2200], [1, 1, 1, 1, 0, 1])])
def test_a_swath_lies_where_its_geolocation_says(run, land, emit):
    rows, columns = np.indices(land.cover.shape)
    longitude, latitude = (
        20 + 0.0005 * columns + 0.0002 * rows,
        10 - 0.0005 * rows + 0.0002 * columns,
    )
    source = swath(land.path("nc"), land.cube, longitude, latitude, emit)
    xy = np.column_stack([land.at(longitude), land.at(latitude)])
    points = write_points(land.path("gpkg"), xy, 4326, label=NAMES[land.at(land.cover)])
    given = {"RASTER": source, "LABELS": points, "FIELD": "label", **QUICK}
    if emit and int(gdal.VersionInfo()) < 3080000:
        with refused("EMIT swath.*3.8"):
            run("evaluate", **given)
        return
    found = run("evaluate", **given)
    assert found["SCORE_RANDOM"] == pytest.approx(
        run("evaluate", **land.samples(), **QUICK)["SCORE_RANDOM"], abs=0.05
    )
    assert (found["UNIT"], found["SAMPLE_COUNT"] > 480) == ("m", True)
    wavelengths = [band["wavelength"] for band in found.record["samples"]["bands"]]
    assert wavelengths == (
        ["400 nm", "500 nm", "600 nm", "700 nm", "2200 nm"] if emit else [None] * 6
    )


@pytest.mark.parametrize("kind", ["zip", "netcdf", "option"])
def test_a_part_of_a_file_has_a_fingerprint_and_replays(run, land, kind):
    plain, folder = land.raster(land.cube[0]), land.folder / "first"
    folder.mkdir()
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.write(plain, "inner/b.tif")
    gdal.Translate(str(folder / "a.nc"), plain)
    gdal.Translate(str(folder / "a.tif"), plain)
    source = {
        "zip": f"/vsizip/{folder}/a.zip/inner/b.tif",
        "netcdf": f'NETCDF:"{folder}/a.nc":Band1',
        "option": f"{folder}/a.tif|option:NUM_THREADS=1",
    }[kind]
    usual, found = (
        run("semivariogram", RASTER=plain),
        run("semivariogram", RASTER=source, RECORD=folder / "r.json"),
    )
    assert figures(found) == figures(usual)
    prints = [each.record["inputs"]["RASTER"]["fingerprint"] for each in (usual, found)]
    assert kind != "zip" or prints[0] == prints[1]
    assert run("replay", INPUT=folder.rename(land.folder / "moved") / "r.json")["REPRODUCED"]
