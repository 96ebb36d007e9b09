"""Finished maps from other tools: judged without new labels, and compared on check points."""

import json
from pathlib import Path

import numpy as np
import pytest
from land import NAMES, Land, refused
from osgeo import gdal
from running import run_algorithm
from scenes import UTM, box, read_layer, read_raster, write_layer

from geoholdout.core import api

CODES = json.dumps(dict(enumerate(NAMES.tolist(), 1)))


class Maps:
    """A land with two maps. Both repeat the training labels, and `poor` errs in the north only."""

    def __init__(self, folder):
        self.land = land = Land(folder, side=90)
        self.given = {**land.samples(), "CLASS_NAMES": CODES}
        spoilt = land.generator.random(land.cover.shape)
        north = np.arange(90)[:, None] < 45
        self.good = self._spoilt(spoilt < 0.08)
        self.poor = self._spoilt((spoilt < 0.08) | (north & (spoilt > 0.45)))

    def _spoilt(self, wrong):
        land = self.land
        wrong = wrong.copy()
        wrong[tuple(land.pixels.T)] = False
        return ((land.cover + wrong * land.generator.integers(1, 4, wrong.shape)) % 4 + 1).astype(
            "u1"
        )

    def accuracy(self, made):
        return np.mean(made == self.land.cover + 1)

    def judge(self, made, **more):
        made = self.land.raster(made) if isinstance(made, np.ndarray) else made
        skipped = dict.fromkeys(("OUTPUT", "DISSIMILARITY", "EXPECTED_SCORE", "DISAGREEMENT"))
        return run_algorithm("applicability", **{**self.given, **skipped, "MAP": made, **more})

    def labelled(self, path, truth=None):
        """Check points with the truth filled in."""
        points = read_layer(path)
        pixels = pixels_of(points)
        label = (
            NAMES[self.land.at(self.land.cover, pixels)]
            if truth is None
            else truth[tuple(pixels.T)]
        )
        fields = {name: points[name] for name in ("site", "stratum", "weight")}
        return self.land.points(label, pixels, **fields), pixels


def pixels_of(points):
    xy = points["xy"]
    return np.column_stack([(UTM[3] - xy[:, 1]) // 30, (xy[:, 0] - UTM[0]) // 30]).astype(int)


@pytest.fixture(scope="module")
def maps(qgis_app, tmp_path_factory):
    return Maps(tmp_path_factory.mktemp("maps"))


@pytest.fixture(scope="module")
def both(maps):
    path = maps.land.path
    files = {name: path("tif") for name in ("EXPECTED_SCORE", "DISAGREEMENT", "PREDICTION")}
    other = maps.land.raster(maps.good)
    points = {"CHECK_POINTS": path("gpkg"), "CHECK_COUNT": 100}
    return maps.judge(maps.poor, OTHER_MAP=other, REPORT=path("html"), **files, **points)


def test_a_map_that_repeats_its_training_labels_gets_its_true_score(maps, both):
    true = maps.accuracy(maps.poor)
    assert true < 0.7
    assert both["SCORE_MAP"] == pytest.approx(true, abs=0.05)
    assert both["SCORE_MAP_LOW"] < true < both["SCORE_MAP_HIGH"]
    assert both["PREDICTION"] is None
    assert both["SCORE_SPATIAL"] is None
    users = both.record["unlabelled"]["map"]["classes"]["users"]
    truly = [np.mean(maps.land.cover[maps.poor == code + 1] == code) for code in range(4)]
    assert users == pytest.approx(truly, abs=0.07)


def test_its_raster_shows_where_it_is_wrong_and_adds_up_to_the_score(maps, both):
    expected = read_raster(both["EXPECTED_SCORE"])
    is_right = maps.poor == maps.land.cover + 1
    assert np.mean((expected > 0.5) == is_right) > 0.9
    assert expected.mean() == pytest.approx(both["SCORE_MAP"], abs=0.015)


def test_the_better_of_two_is_named_and_shown(maps, both):
    true = maps.accuracy(maps.poor) - maps.accuracy(maps.good)
    assert both["DIFFERENCE"] == pytest.approx(true, abs=0.04)
    assert both["DIFFERENCE_LOW"] < true < both["DIFFERENCE_HIGH"]
    assert both.record["judged"]["other"]["better"] == "other"
    side = read_raster(both["DISAGREEMENT"])
    assert np.array_equal(side == 0, maps.poor == maps.good)
    only_good = (maps.good == maps.land.cover + 1) & (side != 0)
    assert np.mean(side[only_good] == 2) > 0.9
    assert "is probably better than" in Path(both["REPORT"]).read_text(encoding="utf-8")


def test_check_points_lie_where_two_maps_differ_and_measure_their_difference(maps, both):
    labels, pixels = maps.labelled(both["CHECK_POINTS"])
    assert 0.7 < np.mean(maps.land.at(maps.poor != maps.good, pixels)) < 0.9
    # The other map has other codes, and finer pixels.
    finer = np.kron(50 - 10 * maps.good, np.ones((2, 2), "u1"))
    other = maps.land.raster(finer, (UTM[0], 15, 0, UTM[3], 0, -15))
    theirs = json.dumps({40 - 10 * at: name for at, name in enumerate(NAMES.tolist())})
    found = run_algorithm(
        "mapaccuracy",
        MAP=maps.land.raster(maps.poor),
        OTHER_MAP=other,
        LABELS=labels,
        CLASS_NAMES=CODES,
        OTHER_CLASS_NAMES=theirs,
        REPORT=maps.land.path("html"),
    )
    truth = maps.land.cover + 1
    leads = maps.land.at(1.0 * (maps.poor == truth) - (maps.good == truth), pixels)
    by_hand = np.average(leads, weights=read_layer(labels)["weight"])
    assert found["DIFFERENCE"] == pytest.approx(by_hand)
    true = maps.accuracy(maps.poor) - maps.accuracy(maps.good)
    assert found["DIFFERENCE_LOW"] < true < found["DIFFERENCE_HIGH"] < 0
    assert found["DIFFERENCE_HIGH"] - found["DIFFERENCE_LOW"] < 0.12
    assert "is better than" in Path(found["REPORT"]).read_text(encoding="utf-8")


def test_a_map_in_another_crs_is_judged_on_its_own_part(maps):
    north = maps.land.raster(maps.poor[:45])
    warped = str(maps.land.path("tif"))
    gdal.Warp(warped, str(north), dstSRS="EPSG:4326", width=400, height=200, dstNodata=0)
    found = maps.judge(warped, EXPECTED_SCORE=maps.land.path("tif"))
    true = np.mean(maps.poor[:45] == maps.land.cover[:45] + 1)
    assert found["SCORE_MAP"] == pytest.approx(true, abs=0.05)
    assert np.isnan(read_raster(found["EXPECTED_SCORE"])[46:]).all()


def test_a_class_without_labels_is_named_and_left_open(maps):
    made = maps.good.copy()
    made[:, :18] = 9
    found = maps.judge(made, EXPECTED_SCORE=maps.land.path("tif"), REPORT=maps.land.path("html"))
    (unknown,) = found.record["judged"]["unknown_classes"]
    assert unknown == {"name": "9", "share": pytest.approx(0.2, abs=0.02)}
    assert found["SCORE_MAP_LOW"] < maps.accuracy(made)
    assert found["SCORE_MAP_HIGH"] > maps.accuracy(maps.good)
    assert np.isnan(read_raster(found["EXPECTED_SCORE"])[:, :18]).all()
    assert "cannot be judged" in found.log


def test_probabilities_in_any_band_order_sharpen_the_raster_and_leave_the_score(maps, both):
    is_right = maps.poor == maps.land.cover + 1
    own = np.where(is_right, 90, 40)
    bands = np.array([np.where(maps.poor == code, own, (100 - own) / 3) for code in (3, 1, 4, 2)])
    chances = maps.land.raster(bands.astype("f4"))
    found = maps.judge(maps.poor, PROBABILITIES=chances, EXPECTED_SCORE=maps.land.path("tif"))
    assert found["SCORE_MAP"] == pytest.approx(both["SCORE_MAP"], abs=1e-3)
    briers = [
        np.mean((read_raster(each["EXPECTED_SCORE"]) - is_right) ** 2) for each in (found, both)
    ]
    assert briers[0] < briers[1]


def test_maps_of_numbers_in_an_area(maps):
    land = maps.land
    truth = (land.cube[0] * 0.02 + land.cube[3] * 0.01).astype("f4")
    noise = land.generator.normal(size=truth.shape).astype("f4")
    noise[tuple(land.pixels.T)] = 0
    noise[:, 45:] *= 5
    rough, close = (land.raster(truth + size * noise) for size in (2, 0.7))
    west = write_layer(land.path("gpkg"), [box(0, 0, 90, 45)])
    labels = land.points(land.at(truth).astype(float))
    settings = {"LABELS": labels, "CLASS_NAMES": None, "METRIC": 5, "PREDICTION_AREA": west}
    found = maps.judge(
        rough, OTHER_MAP=close, CHECK_POINTS=land.path("gpkg"), REPORT=land.path("html"), **settings
    )
    assert found["SCORE_MAP"] == pytest.approx(2, rel=0.15)
    assert found["SCORE_MAP_LOW"] < 2 < found["SCORE_MAP_HIGH"]
    # One map's errors are a multiple of the other's, so they differ as much as two maps can.
    true = 1.3 * np.sqrt(np.mean(noise[:, :45] ** 2))
    assert 0 < found["DIFFERENCE"] < found["DIFFERENCE_HIGH"] == pytest.approx(true, rel=0.02)

    points, pixels = maps.labelled(found["CHECK_POINTS"], truth.astype(float))
    measured = run_algorithm(
        "mapaccuracy",
        MAP=rough,
        OTHER_MAP=close,
        LABELS=points,
        AREA=west,
        REPORT=land.path("html"),
    )
    size = np.sqrt(np.average(land.at(noise, pixels) ** 2, weights=read_layer(points)["weight"]))
    assert measured["DIFFERENCE"] == pytest.approx(1.3 * size, rel=1e-3)
    assert 0 < measured["DIFFERENCE_LOW"] < true < measured["DIFFERENCE_HIGH"]


def test_python_gives_the_same_figures(maps, both):
    land = maps.land
    image = np.moveaxis(land.cube, 0, -1)
    labels = land.sparse(land.at(land.cover) + 1)
    found = api.applicability(None, image, labels, map=maps.poor, other_map=maps.good)
    assert found.score.value == pytest.approx(both["SCORE_MAP"], abs=0.02)
    assert found.difference.value == pytest.approx(both["DIFFERENCE"], abs=0.02)
    assert np.array_equal(found.disagreement == 0, maps.poor == maps.good)
    points = found.check_points(60)
    truth = land.at(land.cover + 1, points)
    measured = api.map_accuracy(maps.poor, truth, points, other_map=maps.good)
    assert measured.difference.high < 0


def test_texts_in_python_meet_by_name(maps):
    land = maps.land
    labels = np.full(land.cover.shape, "", "U6")
    labels[tuple(land.pixels.T)] = NAMES[land.at(land.cover)]
    made = NAMES[land.cover]
    made[:15] = "bog"  # It sorts first, so the map's texts and the labels' count differently.
    image = np.moveaxis(land.cube, 0, -1)
    with pytest.warns(UserWarning, match="cannot be judged: bog"):
        found = api.applicability(None, image, labels, map=made)
    assert found.score.value > 0.9
    assert np.array_equal(found.expected_score.mask, made == "bog")


def test_a_refusal_in_python_calls_texts_as_they_were_given(maps):
    land = maps.land
    labels = np.full(land.cover.shape, "", "U6")
    labels[tuple(land.pixels.T)] = NAMES[land.at(land.cover)]
    image = np.moveaxis(land.cube, 0, -1)
    made = np.where(land.cover == 0, "bog", NAMES[land.cover])
    with pytest.raises(ValueError, match=f"says 'bog' where the labels say '{NAMES[0]}'") as error:
        api.applicability(None, image, labels, map=made)
    assert f'class_names={{"bog": "{NAMES[0]}"}}' in str(error.value)

    paired = api.applicability(None, image, labels, map=made, class_names={"bog": NAMES[0]})
    assert not paired.expected_score.mask.any()


def test_what_cannot_be_judged_is_refused_with_its_remedy(maps):
    with refused("Unset MODEL"):
        maps.judge(maps.good, MODEL=4)
    with refused("Leave WINDOW at 1"):
        maps.judge(maps.good, WINDOW=5)
    with refused("Give MAP"):
        maps.judge(None, OTHER_MAP=maps.land.raster(maps.good))
    made = str(maps.land.raster(maps.good))
    for twice in ({"EXTRA_RASTERS": [made]}, {"LABELS": None, "LABEL_RASTER": made}):
        with refused("would only repeat it"):
            maps.judge(made, **twice)
    with refused("no AUC"):
        maps.judge(maps.good, METRIC=4)
    codes = maps.land.points(maps.land.at(maps.land.cover) + 1)
    with refused("numbered differently"):
        maps.judge(maps.good - 1, LABELS=codes, CLASS_NAMES=None)
