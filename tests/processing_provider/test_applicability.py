"""The area of applicability, and the training sites that follow from it."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from scenes import (
    DEGREES_60N,
    UTM,
    box,
    centres,
    patches,
    read_layer,
    read_raster,
    true_distances,
    write_layer,
    write_points,
    write_raster,
)
from scipy.spatial.distance import cdist, pdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geoholdout.core.geo.distance_metric import CurvedGround
from geoholdout.core.samples.rasters import file_blocks, raster

MAPS = ("PREDICTION", "DISSIMILARITY", "OUTPUT", "EXPECTED_SCORE")
NAMES = np.array(["crop", "forest", "水体"])
PATCH = np.s_[40:58, 50:70]


def planted():
    """Three classes, and a patch whose spectra are shifted past another class's."""
    generator = np.random.default_rng(0)
    cover = patches((64, 80), 3, 60, generator)
    cube = generator.normal(size=(4, 64, 80)) + 3 * np.eye(4)[:, cover]
    cube[(0, *PATCH)] += 9
    labelled = generator.random(cover.shape) < 0.2
    cube[2, 5:9, 3:30], labelled[5:9, 3:30] = -999, False
    return cube.astype(np.float32), cover, labelled


def inputs(folder, with_patch=False, **layout):
    cube, cover, labelled = planted()
    labelled[PATCH] &= with_patch
    labels = write_points(
        folder / "l.gpkg", centres(np.argwhere(labelled)), c=NAMES[cover[labelled]]
    )
    image = write_raster(folder / "image.tif", cube, nodata=-999, **layout)
    return {"RASTER": image, "LABELS": labels, "FIELD": "c", "MODEL": 4, "REPEATS": 1}


def files(folder):
    folder.mkdir(exist_ok=True)
    return {name: folder / f"{name}.tif" for name in MAPS}


@pytest.fixture(scope="module")
def mapped(qgis_app, tmp_path_factory):
    from running import run_algorithm

    folder = tmp_path_factory.mktemp("mapped")
    given = inputs(folder)
    return given, run_algorithm(
        "applicability", **given, **files(folder), BUFFER=0, REPORT=folder / "r.html"
    )


def test_index_threshold_and_map_against_brute_force(run, mapped, tmp_path):
    (given, found), (cube, cover, labelled) = mapped, planted()
    labelled[PATCH] = False
    split = {name: given[name] for name in ("RASTER", "LABELS", "FIELD", "REPEATS")}
    fold = read_layer(run("blocksplit", **split, SAMPLES=tmp_path / "s.gpkg")["SAMPLES"])["fold"]
    train, valid = cube[:, labelled].T.astype(float), cube[2] != -999
    weights = np.array(found.record["coverage"]["applicability"]["importance"])
    assert weights[3] < weights[:3].min() / 2
    scale = weights / train.std(axis=0)
    mean = pdist(train * scale).mean()
    index = cdist(cube[:, valid].T * scale, train * scale).min(axis=1) / mean
    own = np.where(fold[:, None] != fold, cdist(train * scale, train * scale), np.inf).min(1) / mean
    first, third = np.quantile(own, [0.25, 0.75])
    assert found["THRESHOLD"] == pytest.approx(min(third + 1.5 * (third - first), own.max()), 1e-5)
    maps = {name: read_raster(found[name]) for name in MAPS}
    assert maps["DISSIMILARITY"][valid] == pytest.approx(index, abs=1e-5)
    assert np.array_equal(maps["OUTPUT"][valid], maps["DISSIMILARITY"][valid] <= found["THRESHOLD"])
    assert found["SHARE_OUTSIDE"] == pytest.approx(1 - maps["OUTPUT"][valid].mean())
    model = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", "auto"))
    model.fit(train, cover[labelled] + 1)
    assert np.array_equal(maps["PREDICTION"][valid], model.predict(cube[:, valid].T))
    assert (maps["OUTPUT"][~valid] == 255).all()
    assert not maps["PREDICTION"][~valid].any()


def test_the_expected_score_is_true_inside_and_lower_outside(mapped):
    found, (_, cover, labelled) = mapped[1], planted()
    expected, flags = read_raster(found["EXPECTED_SCORE"]), read_raster(found["OUTPUT"])
    assert np.array_equal(np.isnan(expected), flags == 255)
    right, inside = read_raster(found["PREDICTION"]) == cover + 1, (flags == 1) & ~labelled
    assert expected[inside].mean() == pytest.approx(right[inside].mean(), abs=0.03)
    assert expected[flags == 0].mean() < expected[inside].mean() - 0.05


def test_the_map_has_names_and_colours(mapped):
    dataset = gdal.Open(mapped[1]["PREDICTION"])
    band = dataset.GetRasterBand(1)
    assert (dataset.GetGeoTransform(), band.GetNoDataValue()) == (UTM, 0)
    assert band.GetCategoryNames() == ["", *NAMES]
    assert len({band.GetColorTable().GetColorEntry(code) for code in (1, 2, 3)}) == 3


def test_a_shifted_patch_lies_outside_and_its_errors_are_local(run, mapped, tmp_path):
    inside, rest = read_raster(mapped[1]["OUTPUT"]), planted()[0][2] != -999
    rest[PATCH] = False
    assert inside[PATCH].mean() < 0.02
    assert inside[rest].mean() > 0.9
    given = {**inputs(tmp_path, with_patch=True), "MODEL": 6}
    made = run("evaluate", **given, PREDICTIONS=tmp_path / "p.gpkg")["PREDICTIONS"]
    found = run("errormap", PREDICTIONS=made, OUTPUT=tmp_path / "b.gpkg")
    blocks = read_layer(found["OUTPUT"])
    worst = blocks["geometry"][blocks["z"].argmax()].Centroid().GetPoint_2D()
    assert found["PATTERN"] == "local"
    assert np.abs(worst - centres([(49, 60)])).max() < 14 * 30


def test_diagnose_estimates_the_same_share(run, mapped):
    found = run("diagnose", **mapped[0], BUFFER=0)
    assert found["SHARE_OUTSIDE"] == pytest.approx(mapped[1]["SHARE_OUTSIDE"], abs=0.01)
    assert "outside the area of applicability" in found.record["diagnosis"]["verdict"]["limits"][-1]


@pytest.mark.parametrize("window", [1, 5])
@pytest.mark.parametrize("options", [(), ("TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16")])
@pytest.mark.sampled(2)
def test_tiled_equals_untiled(run, tmp_path, monkeypatch, window, options):
    given = inputs(tmp_path, options=options)
    whole = run("applicability", **given, WINDOW=window, **files(tmp_path / "whole"))
    monkeypatch.setattr(file_blocks, "TILE_PIXELS", 32**2)
    tiled = run("applicability", **given, WINDOW=window, **files(tmp_path / "tiled"), THREADS=1)
    image = raster.RasterSource(str(given["RASTER"]), "image").open()
    assert image.tiles(image.band_count)[0].shape == ((32, 32) if options else (12, 80))
    for name in MAPS:
        assert np.array_equal(read_raster(whole[name]), read_raster(tiled[name]), equal_nan=True)


def test_a_second_scene_is_mapped_on_its_own_grid(run, mapped, tmp_path):
    cube = planted()[0][:, 10:38, :40]
    cube[3] = -999
    like, unlike = (
        write_raster(
            tmp_path / f"{n}.tif", np.where(cube < -99, cube, cube + n), DEGREES_60N, 4326, -999
        )
        for n in (0, 7)
    )
    found = run("applicability", **mapped[0], TARGET_RASTER=like, **files(tmp_path))
    assert found["SHARE_OUTSIDE"] < 0.1
    assert gdal.Open(found["OUTPUT"]).GetGeoTransform() == DEGREES_60N
    assert "Bands that the target lacks are left out of every score: 4" in found.log
    assert run("diagnose", **mapped[0], TARGET_RASTER=unlike)["SHARE_OUTSIDE"] > 0.9
    with pytest.raises(QgsProcessingException, match="has 4 bands, but the target"):
        run("applicability", **mapped[0], TARGET_RASTER=write_raster(tmp_path / "3.tif", cube[:3]))


def test_numbers_from_fields_are_mapped_on_an_image(run, tmp_path):
    cube, _, labelled = planted()
    fields = {f"b{n}": band[labelled].astype(float) for n, band in enumerate(cube)}
    layer = write_points(
        tmp_path / "l.gpkg", centres(np.argwhere(labelled)), y=2 * fields["b1"], **fields
    )
    given = {
        "LABELS": layer,
        "FIELD": "y",
        "FEATURE_FIELDS": list(fields),
        "MODEL": 4,
        "REPEATS": 1,
    }
    image = write_raster(tmp_path / "i.tif", cube, nodata=-999)
    found = run(
        "applicability",
        **given,
        TARGET_RASTER=image,
        PREDICTION=tmp_path / "p.img",
        REPORT=tmp_path / "r.html",
    )
    assert gdal.Open(found["PREDICTION"]).GetDriver().ShortName == "HFA"
    assert read_raster(found["PREDICTION"])[20] == pytest.approx(2 * cube[1, 20], abs=0.05)
    assert [path.name for path in Path(tmp_path).glob("*draft*")] == []


def test_sites_favour_the_unfamiliar_patch_and_keep_apart(run, mapped, tmp_path):
    index, image = mapped[1]["DISSIMILARITY"], mapped[0]["RASTER"]
    found = run(
        "samplingplan",
        DISSIMILARITY=index,
        RASTER=image,
        COUNT=12,
        RANGE=120,
        OUTPUT=tmp_path / "s.gpkg",
    )
    sites = read_layer(found["OUTPUT"])
    rows, columns = ((sites["xy"] - (UTM[0], UTM[3])) / (30, -30)).astype(int).T[::-1]
    assert len(rows) == 12
    assert pdist(sites["xy"]).min() >= 120 - 1e-6
    assert sites["dissim"] == pytest.approx(read_raster(index)[rows, columns])
    assert np.mean(read_raster(mapped[1]["OUTPUT"])[rows, columns] == 0) > 0.6
    default = run("samplingplan", DISSIMILARITY=index)
    assert (default["SAMPLE_COUNT"], default["RANGE_USED"]) == (50, mapped[1]["RANGE"])


def test_sites_stay_in_the_accessible_area_in_ground_metres(run, tmp_path):
    index = np.random.default_rng(0).random((60, 60)).astype(np.float32)
    given = {
        "DISSIMILARITY": write_raster(tmp_path / "d.tif", index, DEGREES_60N, 4326),
        "AREA": write_layer(tmp_path / "a.gpkg", [box(0, 0, 60, 20, DEGREES_60N)], 4326, n=[1]),
        "RANGE": 300,
    }
    xy = read_layer(run("samplingplan", **given, COUNT=8, OUTPUT=tmp_path / "s.gpkg")["OUTPUT"])[
        "xy"
    ]
    assert xy[:, 0].max() < 10.01
    assert np.sort(true_distances(xy, xy, CurvedGround()))[:, 1].min() >= 299.99
    with pytest.raises(QgsProcessingException, match="no room for 90 sites that are 300 m apart"):
        run("samplingplan", **given, COUNT=90)
