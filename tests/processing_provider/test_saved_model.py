"""A saved model draws the map of the run that saved it, and refuses what it cannot map."""

import json
from pathlib import Path

import numpy as np
import pytest
from land import Land, refused
from osgeo import gdal
from running import run_algorithm
from scenes import UTM, box, read_layer, read_raster, write_layer

from geoholdout.core.api import load_model
from geoholdout.core.improvement import recipe
from geoholdout.core.mapping import drawing, mapper
from geoholdout.core.mapping.model_file import VERSION, read_model

QUICK = {"FOLDS": 3, "WINDOW": 7, "CHECK_POINTS": None}
ELSEWHERE = (UTM[0] + 90_000, *UTM[1:])


def plots(land, count=30):
    corners = land.generator.integers(0, len(land.cover) - 3, (count, 1, 2))
    return np.unique((corners + np.argwhere(np.ones((3, 3)))).reshape(-1, 2), axis=0)


def named(path, names):
    dataset = gdal.Open(path, gdal.GA_Update)
    for number, name in enumerate(names, 1):
        dataset.GetRasterBand(number).SetDescription(name)
    return path


@pytest.fixture(scope="module")
def saved(tmp_path_factory, qgis_app):
    land = Land(tmp_path_factory.mktemp("saved"))
    land.cube = (land.cube + land.generator.normal(0, 120, land.cube.shape)).astype(np.int16)
    given = land.samples(pixels=plots(land))
    named(given["RASTER"], "uvwxyz")
    improved = run_algorithm("improve", **given, **QUICK, MODEL_FILE=land.path("npz"))
    assert improved["WINDOW_USED"] == 7
    return land, given, improved


def apply(run, saved, image, **more):
    return run("applymodel", MODEL_FILE=saved[2]["MODEL_FILE"], RASTER=image, **more)


def test_it_draws_the_same_maps_with_the_same_score(run, saved):
    land, given, improved = saved
    wanted = {"CONFIDENCE": land.path("tif"), "RECORD": land.path("json")}
    found = apply(run, saved, given["RASTER"], **wanted, REPORT=land.path("html"))
    assert np.array_equal(read_raster(found["PREDICTION"]), read_raster(improved["PREDICTION"]))
    assert read_raster(found["CONFIDENCE"]) == pytest.approx(read_raster(improved["CONFIDENCE"]))
    for name in ("SCORE_MAP", "SCORE_MAP_LOW", "SCORE_MAP_HIGH"):
        assert found[name] == pytest.approx(improved[name])
    info = [gdal.Open(each["PREDICTION"]).GetMetadata() for each in (found, improved)]
    assert info[0] == info[1]  # The class names, and the places that it was trained on.
    assert found.log.endswith("and label them. (geoholdout:mapaccuracy)\n")
    assert run("replay", INPUT=found["RECORD"])["REPRODUCED"]


def test_bands_meet_by_name_and_a_tile_gives_its_part(run, saved):
    land, _, improved = saved
    tile = land.raster(land.cube[::-1, 40:, :80].copy(), (*UTM[:3], UTM[3] - 1200, *UTM[4:]))
    found = apply(run, saved, named(tile, "zyxwvu"), CHECK_POINTS=land.path("gpkg"))
    whole = read_raster(improved["PREDICTION"])
    assert np.array_equal(read_raster(found["PREDICTION"])[3:, :-3], whole[43:, :77])
    assert found["SCORE_MAP_LOW"] < np.mean((whole == land.cover + 1)[40:, :80])
    assert len(read_layer(found["CHECK_POINTS"])["site"]) == 50


def test_another_place_gets_a_wider_interval_and_an_area_its_own_score(run, saved):
    land, given, improved = saved
    found = apply(run, saved, land.raster(land.cube[:, ::-1].copy(), ELSEWHERE))
    truth = np.mean(read_raster(found["PREDICTION"]) == land.cover[::-1] + 1)
    assert found["SCORE_MAP_LOW"] < truth < found["SCORE_MAP_HIGH"]
    assert found["SCORE_MAP_LOW"] < improved["SCORE_MAP_LOW"] - 0.05
    area = write_layer(land.path("gpkg"), [box(0, 0, 40, 40)], id=[1])
    part = apply(run, saved, given["RASTER"], PREDICTION_AREA=area, CONFIDENCE=land.path("tif"))
    confidence = read_raster(part["CONFIDENCE"])[:40, :40].mean()
    assert part["SCORE_MAP"] == pytest.approx(confidence, abs=0.01)
    assert part["SCORE_MAP"] != improved["SCORE_MAP"]


def test_a_later_date_is_normalised_without_the_first_image(run, saved):
    land, _, improved = saved
    later = land.raster(land.cube * np.linspace(0.7, 1.4, 6)[:, None, None] + 150)
    home = read_raster(improved["PREDICTION"])
    assert np.mean(read_raster(apply(run, saved, later)["PREDICTION"]) == home) > 0.995
    as_it_is = apply(run, saved, later, KEEP_RADIOMETRY=True)
    assert np.mean(read_raster(as_it_is["PREDICTION"]) == home) < 0.8


@pytest.mark.parametrize("keep", [False, True])
def test_the_date_that_it_was_made_for_is_read_as_it_was_then(run, land, keep):
    truth = land.cube[0] / 10 + land.generator.normal(0, 3, (120, 120))
    later = land.cube * 1.1 + land.generator.normal(0, 30, land.cube.shape)
    given = {**land.samples(label=land.at(truth)), "TARGET_RASTER": land.raster(later)}
    settings = {**QUICK, "WINDOW": 3, "KEEP_RADIOMETRY": keep}
    improved = run("improve", **given, **settings, MODEL_FILE=land.path("npz"))
    assert improved.record["improvement"]["recipe"]["normalises"] != keep
    found = run("applymodel", MODEL_FILE=improved["MODEL_FILE"], RASTER=given["TARGET_RASTER"])
    assert np.array_equal(read_raster(found["PREDICTION"]), read_raster(improved["PREDICTION"]))


def test_a_model_of_a_table_maps_a_stack_with_its_fields(run, land):
    fields = dict(zip("abcdef", land.at(np.moveaxis(land.cube, 0, 2)).T.tolist()))
    given = {"LABELS": land.points(**fields), "FIELD": "label", "FEATURE_FIELDS": [*fields]}
    image = named(land.raster(land.cube[::-1].copy()), "fedcba")
    alone = run("improve", **given, FOLDS=3, MODEL_FILE=land.path("npz"))
    found = run(
        "applymodel", MODEL_FILE=alone["MODEL_FILE"], RASTER=image, CONFIDENCE=land.path("tif")
    )
    truth = np.mean(read_raster(found["PREDICTION"]) == land.cover + 1)
    assert 0.8 < truth < found["SCORE_MAP_HIGH"]
    assert read_raster(found["CONFIDENCE"]).mean() == pytest.approx(found["SCORE_MAP"], abs=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda land: land.raster(land.cube[:5]), "but the model reads u, v"),
        (lambda land: named(land.raster(land.cube), "uvwxzq"), "but the model reads"),
        (lambda land: land.raster(land.cube / 10_000), "scaled differently"),
        (lambda land: land.raster(land.cube, (5e5, 10, 0, 58e5, 0, -10)), "pixels of 10 m.*30 m"),
        (
            lambda land: land.raster(np.where(np.arange(6)[:, None, None] == 2, np.nan, land.cube)),
            "no data in w",
        ),
    ],
)
def test_an_image_that_it_cannot_read_is_refused(run, saved, change, message):
    with refused(message):
        apply(run, saved, change(saved[0]))


def rewritten(path, change):
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    return lambda copy: np.savez(copy, **arrays)


def test_a_damaged_file_is_refused(run, saved):
    land, given, improved = saved
    path = Path(improved["MODEL_FILE"])
    whole = path.read_bytes()
    nodes = next(name for name in np.load(path) if name.endswith("walk.nodes"))
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 255
    damages = [
        lambda copy: copy.write_bytes(whole[: len(whole) // 2]),
        lambda copy: copy.write_bytes(flipped),
        lambda copy: copy.write_bytes(b""),
        lambda copy: copy.write_text("{}"),
        lambda copy: np.savez(copy, X=np.ones(3)),
        lambda copy: np.savez(copy, header=np.array([{"a pickle": 1}])),
        rewritten(path, lambda header, arrays: arrays.pop(nodes)),
        rewritten(path, lambda header, arrays: arrays.update({nodes: arrays[nodes][::-1]})),
        rewritten(path, lambda header, arrays: header["model"]["fitted"].update(weights=[])),
    ]
    for damage in damages:
        copy = land.path("npz")
        damage(copy)
        with refused("is damaged, or is no model file"):
            run("applymodel", MODEL_FILE=copy, RASTER=given["RASTER"])
    rewritten(path, lambda header, arrays: header.update(version=99))(copy)
    with refused("version 99.*Update GeoHoldout"):
        run("applymodel", MODEL_FILE=copy, RASTER=given["RASTER"])


@pytest.mark.parametrize("task", ["classes", "numbers", "taught_classes", "taught_numbers"])
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_model_draws_its_map_with_any_scikit_learn(run, land, version, task):
    """The examples were written on one build, and this runs on both."""
    stored = Path(__file__).parents[1] / "stored" / "models" / f"version{version}"
    maps = np.load(stored / "maps.npz")
    image = land.raster(np.moveaxis(maps["image"], 2, 0), None)
    found = run("applymodel", MODEL_FILE=stored / f"{task}.npz", RASTER=image)
    assert read_raster(found["PREDICTION"]) == pytest.approx(maps[task], rel=1e-6)
    model = load_model(stored / f"{task}.npz")
    assert np.asarray(model.predict(maps["image"])) == pytest.approx(maps[task], rel=1e-6)
    assert model.score.low < model.score.value < model.score.high


def test_a_large_maps_shortcuts_are_saved_and_ignore_threads_and_tiles(run, saved, monkeypatch):
    land, given, exact = saved
    monkeypatch.setattr(recipe, "STUDENT_PIXELS", 0)
    monkeypatch.setattr(drawing, "MANY_PIXELS", 0)
    path = land.path("npz")
    quick = run("improve", **given, **QUICK, MODEL_FILE=path, THREADS=1)
    assert read_model(Path(path)).fitted.student is not None
    assert "quick stand-in" in Path(quick["RECORD"]).read_text(encoding="utf-8")
    maps = [read_raster(each["PREDICTION"]) for each in (quick, exact)]
    accuracies = [np.mean(each == land.cover + 1) for each in maps]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=0.003)
    confidence = read_raster(quick["CONFIDENCE"])
    assert confidence.mean() == pytest.approx(read_raster(exact["CONFIDENCE"]).mean(), abs=0.005)

    monkeypatch.setattr(mapper, "PART_PIXELS", 900)
    wanted = {"CONFIDENCE": land.path("tif"), "THREADS": 3}
    again = run("applymodel", MODEL_FILE=path, RASTER=given["RASTER"], **wanted)
    assert np.array_equal(read_raster(again["PREDICTION"]), maps[0])
    assert read_raster(again["CONFIDENCE"]) == pytest.approx(confidence, abs=1e-6)
