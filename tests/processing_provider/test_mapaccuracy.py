"""Validation samples, and the accuracy and areas that they give."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from scenes import UTM, box, centres, patches, read_layer, write_layer, write_points, write_raster

from geoholdout.core.samples.rasters import file_blocks
from geoholdout.core.statistics.map_accuracy import assess

OLOFSSON = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
WORLD = (-180, 1, 0, 90, 0, -1)


def test_olofssons_example(run, tmp_path):
    """Olofsson et al. (2014), tables 8 and 9 and section 5.2."""
    rows = np.array([50, 37.5, 800, 1612.5])
    image = np.repeat(np.arange(1, 5, dtype=np.uint8), (rows * 4000).astype(int)).reshape(-1, 4000)
    generator = np.random.default_rng(0)
    drawn = [
        generator.choice(np.flatnonzero(image == c), n) for c, n in enumerate(OLOFSSON.sum(1), 1)
    ]
    pixels = np.column_stack(np.divmod(np.concatenate(drawn), 4000))
    truth = np.concatenate([np.repeat([1, 2, 3, 4], row) for row in OLOFSSON])
    found = run(
        "mapaccuracy",
        MAP=write_raster(tmp_path / "map.tif", image),
        LABELS=write_points(tmp_path / "l.gpkg", centres(pixels), label=truth),
        OUTPUT=tmp_path / "t.gpkg",
        REPORT=tmp_path / "r.html",
    )
    table = read_layer(found["OUTPUT"])
    assert found["OVERALL_ACCURACY"] == pytest.approx(0.9465, abs=5e-5)
    assert found["OVERALL_MARGIN"] == pytest.approx(0.0185, abs=5e-5)
    assert table["area_ha"] == pytest.approx([21158, 11686, 285770, 581386], abs=0.6)
    assert table["area_margin_ha"] == pytest.approx([6158, 3756, 15510, 16282], abs=0.6)
    assert table["users_accuracy"] == pytest.approx([0.88, 0.73, 0.93, 0.96], abs=0.005)
    assert table["users_margin"] == pytest.approx([0.07, 0.10, 0.04, 0.02], abs=0.005)
    assert table["producers_accuracy"] == pytest.approx([0.75, 0.85, 0.93, 0.96], abs=0.005)
    assert table["producers_margin"][[0, 2]] == pytest.approx([0.21, 0.03], abs=0.005)
    assert "21,158" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_quantity_and_allocation():
    """Of 100 pixels, 30 are mapped as the first class and 20 are it; 15 of them agree."""
    found = assess(np.array([[15, 15], [5, 65]]), np.array([30.0, 70]), ("a", "b"))
    assert (found.quantity, found.allocation) == pytest.approx((0.10, 0.10))


def test_intervals_cover_the_truth_also_for_a_rare_class():
    shares = np.array([[0.008, 0.001, 0.001], [0.002, 0.33, 0.058], [0.004, 0.076, 0.52]])
    areas, true = shares.sum(axis=1), shares.sum(axis=0)
    truths = {
        "overall": np.trace(shares),
        "area": true,
        "users": np.diag(shares) / areas,
        "producers": np.diag(shares) / true,
    }
    generator, covered, by_margin = np.random.default_rng(0), [], []
    for _ in range(600):
        counts = [
            generator.multinomial(n, row / row.sum()) for n, row in zip((50, 150, 200), shares)
        ]
        found = assess(np.array(counts), areas, ("a", "b", "c"))
        ends = [(getattr(found, name), truth) for name, truth in truths.items()]
        covered.append(
            np.hstack([(each.low <= truth) & (truth <= each.high) for each, truth in ends])
        )
        by_margin.append(abs(found.overall.value - truths["overall"]) <= found.overall.margin)
    assert np.mean(covered, axis=0) == pytest.approx(0.955, abs=0.035)
    assert np.mean(by_margin) == pytest.approx(0.95, abs=0.025)


@pytest.fixture
def world(tmp_path):
    """Class 2 lies beyond 60° north and south: a third of the pixels."""
    image = np.ones((180, 360), np.uint8)
    image[:30] = image[150:] = 2
    return write_raster(tmp_path / "world.tif", image, WORLD, 4326)


def test_areas_and_chances_are_true_in_degrees(run, world, tmp_path):
    plan = read_layer(
        run("samplingplan", MAP=world, COUNT=4000, OUTPUT=tmp_path / "s.gpkg")["OUTPUT"]
    )
    polar = np.abs(plan["xy"][plan["stratum"] == 2, 1])
    assert np.mean(polar > 75) == pytest.approx(0.256, abs=0.06)  # By pixels, it would be half.
    labels = write_points(tmp_path / "l.gpkg", plan["xy"], 4326, label=plan["stratum"])
    table = read_layer(
        run("mapaccuracy", MAP=world, LABELS=labels, OUTPUT=tmp_path / "t.gpkg")["OUTPUT"]
    )
    e, sines = 0.0818191908426, np.sin(np.radians([60, 90]))
    zones = (
        2 * np.pi * 6356752.314245**2 * (sines / (1 - (e * sines) ** 2) + np.arctanh(e * sines) / e)
    )
    assert table["area_ha"] == pytest.approx(np.diff(zones, prepend=0) / 1e4, rel=2e-4)


@pytest.mark.parametrize(("epsg", "top", "scale"), [(3857, 8399737.9, 0.5013), (2264, 7e5, 0.3048)])
def test_areas_in_web_mercator_and_feet(run, tmp_path, epsg, top, scale):
    transform, pixels = (2e6, 100, 0, top, 0, -100), np.argwhere(np.ones((10, 10)))
    image = write_raster(
        tmp_path / "m.tif", np.uint8(pixels[:, 0] // 5 + 1).reshape(10, 10), transform, epsg
    )
    labels = write_points(
        tmp_path / "l.gpkg", centres(pixels, transform), epsg, label=pixels[:, 0] // 5 + 1
    )
    table = read_layer(
        run("mapaccuracy", MAP=image, LABELS=labels, OUTPUT=tmp_path / "t.gpkg")["OUTPUT"]
    )
    assert table["area_ha"].sum() == pytest.approx(100 * scale**2, rel=0.003)


@pytest.fixture
def cover(tmp_path):
    image = np.uint8(patches((90, 100), 3, 30, np.random.default_rng(0)) + 1)
    image[:4], image[50:58, 50:60], image[70, :7] = 0, 7, 9
    return image, write_raster(tmp_path / "map.tif", image)


def test_a_plan_reaches_its_margin_and_serves_rare_classes(run, cover, tmp_path, monkeypatch):
    image, path = cover
    found = run("samplingplan", MAP=path, MARGIN=0.04, OUTPUT=tmp_path / "s.gpkg")
    plan = read_layer(found["OUTPUT"])
    rows, columns = ((plan["xy"] - (UTM[0], UTM[3])) / (30, -30)).astype(int).T[::-1]
    assert np.array_equal(image[rows, columns], plan["stratum"])
    assert len(np.unique(plan["xy"], axis=0)) == len(rows) < 680
    assert np.bincount(plan["stratum"])[[0, 7, 9]].tolist() == [0, 50, 7]
    assert plan["weight"].sum() == pytest.approx(1)
    truth = np.where(plan["site"] % 2, plan["stratum"], plan["stratum"] % 3 + 1)
    labels = write_points(tmp_path / "l.gpkg", plan["xy"], label=truth)
    assert 0.038 < run("mapaccuracy", MAP=path, LABELS=labels)["OVERALL_MARGIN"] <= 0.04
    monkeypatch.setattr(file_blocks, "TILE_PIXELS", 900)
    again = run("samplingplan", MAP=path, MARGIN=0.04, OUTPUT=tmp_path / "a.gpkg")
    assert np.array_equal(read_layer(again["OUTPUT"])["xy"], plan["xy"])
    other = run("samplingplan", MAP=path, COUNT=300, SEED=1, OUTPUT=tmp_path / "o.gpkg")
    assert len(read_layer(other["OUTPUT"])["xy"]) == 300


def test_named_classes_and_a_class_zero(run, tmp_path):
    pixels = np.argwhere(np.ones((10, 10)))
    image = np.uint8(pixels[:, 0] >= 3).reshape(10, 10)
    path, xy = write_raster(tmp_path / "m.tif", image), centres(pixels)
    layer = write_points(
        tmp_path / "l.gpkg",
        xy,
        code=np.int64(pixels[:, 0] >= 4),
        name=np.where(pixels[:, 0] >= 4, "Dry", "wet"),
    )
    assert run("mapaccuracy", MAP=path, LABELS=layer, FIELD="code")[
        "OVERALL_ACCURACY"
    ] == pytest.approx(0.9)
    with pytest.raises(QgsProcessingException, match="name the codes in CLASS_NAMES"):
        run("mapaccuracy", MAP=path, LABELS=layer, FIELD="name")
    named = write_raster(tmp_path / "n.tif", image)
    dataset = gdal.Open(named, gdal.GA_Update)
    dataset.GetRasterBand(1).SetCategoryNames(["wet", "dry"])
    del dataset
    for field in ("name", "code"):
        found = run("mapaccuracy", MAP=named, LABELS=layer, FIELD=field)
        assert found["OVERALL_ACCURACY"] == pytest.approx(0.9)


def test_what_is_no_probability_sample_is_refused(run, cover, tmp_path):
    image, path = cover
    fields = write_layer(tmp_path / "f.gpkg", [box(10, 10, 20, 20)], label=[1])
    with pytest.raises(QgsProcessingException, match="no independent samples"):
        run("mapaccuracy", MAP=path, LABELS=fields)
    some = write_points(tmp_path / "s.gpkg", centres(np.argwhere(image == 1)[:30]), label=[1] * 30)
    with pytest.raises(
        QgsProcessingException, match="No sample lies in the map's classes 2, 3, 7, 9"
    ):
        run("mapaccuracy", MAP=path, LABELS=some)
    with pytest.raises(QgsProcessingException, match="AREA does not apply with MAP"):
        run("samplingplan", MAP=path, AREA=fields)
    with pytest.raises(QgsProcessingException, match="no class map"):
        run("samplingplan", MAP=write_raster(tmp_path / "x.tif", image / 4), TASK=1)


def test_a_map_of_numbers_gets_a_simple_random_plan(run, tmp_path):
    heights = np.arange(3600, dtype=np.float32).reshape(60, 60) / 7
    heights[:, 40:] = np.nan
    path = write_raster(tmp_path / "heights.tif", heights)
    found = run("samplingplan", MAP=path, OUTPUT=tmp_path / "s.gpkg")
    plan = read_layer(found["OUTPUT"])
    rows, columns = ((plan["xy"] - (UTM[0], UTM[3])) / (30, -30)).astype(int).T[::-1]
    drawn = heights[rows, columns]
    assert len(np.unique(drawn[~np.isnan(drawn)])) == found["SAMPLE_COUNT"] == 100
    assert abs(drawn.mean() - np.nanmean(heights)) <= 3 * np.nanstd(heights) / 10
    assert plan["weight"] == pytest.approx(0.01)
    with pytest.raises(QgsProcessingException, match="MARGIN does not apply"):
        run("samplingplan", MAP=path, MARGIN=0.1)
    with pytest.raises(QgsProcessingException, match="pixels with a value"):
        run("samplingplan", MAP=path, COUNT=2401)
