"""The map data that the dock gets from a run, for every kind of split and of ground."""

import shlex

import numpy as np
import pytest
from osgeo import ogr
from scenes import DEGREES_60N, centres, leaky_scene, read_layer, write_points, write_raster

from geoholdout.core.progress import Progress
from geoholdout.core.reporting import charts, fold_geometry
from geoholdout.core.reporting.runs import Run
from geoholdout.processing_provider import run_events
from geoholdout.processing_provider.command import Command, cmd_quote


@pytest.fixture
def announced():
    runs = []
    run_events.listen(runs.append)
    yield runs
    run_events.listen(None)


def covered(wkb, xy):
    shape = ogr.CreateGeometryFromWkb(wkb)
    return np.array(
        [shape.Intersects(ogr.CreateGeometryFromWkt(f"POINT ({x} {y})")) for x, y in xy]
    )


def check_zones(run, repeat=0):
    """The map data have the record's counts, and each sample lies in the zone of its role."""
    map_data = Run.from_text(run.text).map_data
    index = map_data.folds.index((repeat, run.record["split"]["folds"][0]["number"]))
    found = fold_geometry.preview_fold(map_data, "spatial", index, None, Progress())
    counts = run.record["split"]["folds"][0]
    roles = {"training": "train", "buffer": "buffered", "test": "test"}
    assert found.counts == {role: sum(counts[key]) for role, key in roles.items()}
    assert found.counts["buffer"]
    test, train = (map_data.chosen(f"spatial_{part}", index) for part in ("test", "train"))
    for role, chosen in (("training", train), ("test", test), ("buffer", ~(train | test))):
        inside = covered(found.zones[role], map_data.arrays["xy"].tolist())
        np.testing.assert_array_equal(inside, chosen, role)
    return map_data


@pytest.mark.parametrize(
    "settings",
    [
        {"METHOD": 0, "WINDOW": 5, "BUFFER": 0},
        {"METHOD": 1, "REPEAT": 2},
        {"METHOD": 2, "BUFFER": 90},
        {"METHOD": 3, "CLUSTERS": 12, "BUFFER": 60},
        {"METHOD": 4, "BUFFER": 150},
        {"METHOD": 5, "BUFFER": 45},
        {"ASSIGNMENT": 3},
    ],
    ids=str,
)
def test_zones_hold_exactly_their_samples(run, scene, announced, settings):
    run("blocksplit", **scene, REPEATS=2, OUTPUT=None, **settings)
    check_zones(announced[0], settings.get("REPEAT", 1) - 1)


def test_ready_made_blocks(run, scene, announced, tmp_path):
    blocks = run("blocksplit", **scene, REPEATS=1, OUTPUT=tmp_path / "b.gpkg")["OUTPUT"]
    run("evaluate", **scene, BLOCKS=blocks, MODEL=6, BUFFER=100)
    check_zones(announced[1])


def test_a_curve_and_its_replay_keep_every_width(run, scene, announced, tmp_path):
    run("buffercurve", **scene, MODEL=6, MAX_BUFFER=120, STEPS=2, RECORD=tmp_path / "r.json")
    run("replay", INPUT=tmp_path / "r.json")
    for each in (announced[0], announced[1]):
        map_data = each.map_data
        assert map_data.facts["widths"] == [0, 60, 120]
        for index, step in enumerate(each.record["curve"]["steps"]):
            sizes = [map_data.chosen("curve_train", index, fold).sum() for fold in range(5)]
            assert np.mean(sizes) == pytest.approx(step["training_size"])


def test_an_image_split_without_labels_has_no_atlas(run, scene, announced):
    run("blocksplit", RASTER=scene["RASTER"], OUTPUT=None)
    assert announced[0].map_data is None


def test_thinned_samples_and_a_target_that_lacks_a_band(run, scene, announced, tmp_path):
    cube, _ = leaky_scene()
    cube[2] = np.nan
    settings = {"MODEL": 6, "REPEATS": 1, "BUFFER": 100, "MAX_SAMPLES": 600, "DROP_BANDS": "8"}
    settings["TARGET_RASTER"] = write_raster(tmp_path / "target.tif", cube)
    for name in ("diagnose", "applicability"):
        run(name, **scene, **settings)
        map_data = check_zones(announced[-1])
        assert len(map_data.arrays["xy"]) <= 600
        assert map_data.arrays["block_spectra"].shape[2] == 6


def test_degrees_with_numbers_and_without_an_image(run, announced, tmp_path):
    cube, labels = leaky_scene()
    pixels = np.argwhere(labels)[::4]
    values = {name: band[tuple(pixels.T)].tolist() for name, band in zip("abc", cube)}
    points = write_points(tmp_path / "p.gpkg", centres(pixels, DEGREES_60N), 4326, **values)
    image = write_raster(tmp_path / "i.tif", cube, DEGREES_60N, 4326)
    for features in ({"RASTER": image}, {"FEATURE_FIELDS": ["b", "c"]}):
        settings = {"MODEL": 4, "REPEATS": 1, "BUFFER": 120, "PREDICTIONS": tmp_path / "o.gpkg"}
        table = read_layer(
            run("evaluate", LABELS=points, FIELD="a", **features, **settings)["PREDICTIONS"]
        )
        record, map_data = announced[-1].record, check_zones(announced[-1])
        block = fold_geometry.pick_block(map_data, record, *table["xy"][9])
        assert (block.number, block.fold) == (table["block"][9], table["fold"][9])
        assert block.spectra[0]["block"]["count"] == (table["block"] == block.number).sum()
        assert {"fit", "folds"} <= set(charts.charts_of(record))


def test_many_samples_are_drawn_as_their_pixels(run, announced, tmp_path):
    cube, _ = leaky_scene()
    labels = write_raster(tmp_path / "l.tif", np.uint8(1 + (cube[0] > 10)))
    run("blocksplit", LABEL_RASTER=labels, BLOCK_SIZE=400, BUFFER=70, REPEATS=1, OUTPUT=None)
    found = fold_geometry.preview_fold(announced[0].map_data, "spatial", 1, None, Progress())
    areas = {role: ogr.CreateGeometryFromWkb(wkb).GetArea() for role, wkb in found.samples.items()}
    assert areas == {role: 900 * count for role, count in found.counts.items()}


def test_a_text_file_and_its_fields_reach_the_command(run, announced, tmp_path):
    from running import create

    lines = [f"{x},{y},{'ab'[x % 2]},{x * y % 7},{x + y}" for x in range(9) for y in range(9)]
    (tmp_path / "t.csv").write_text("\n".join(["x,y,c,f 1,f2", *lines]))
    table = f"delimitedtext://{(tmp_path / 't.csv').as_uri()}?xField=x&yField=y&crs=EPSG:32633"
    own = run("evaluate", LABELS=table, FIELD="c", FEATURE_FIELDS=["f 1", "f2"], MODEL=6, REPEATS=1)
    line = Command(create("evaluate"), announced[0].record, tmp_path).line(Progress())
    given = dict(word.split("=", 1) for word in shlex.split(line)[4:])
    assert run("evaluate", **given).record["results"] == own.record["results"]


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"RASTER=C:\data\a.tif", r"RASTER=C:\data\a.tif"),
        ("L=a b.gpkg|layername=x&y", '"L=a b.gpkg|layername=x&y"'),
        ('P={"n": 3}', '"P={""n"": 3}"'),
        ("F=%PATH%", '"F="^%"PATH"^%""'),
        ("D=C:\\a b\\", '"D=C:\\a b\\\\"'),
    ],
)
def test_quoting_for_windows(word, quoted):
    assert cmd_quote(word) == quoted
