"""A statement rests on evidence that was checked: which points, how many, and what area."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from land import QUICK, Land, refused
from osgeo import gdal
from scenes import UTM, box, centres, read_layer, read_raster, reference, write_layer, write_points

from geoholdout.core.fieldwork.check_points import draw_check_points
from geoholdout.core.fieldwork.training_overlap import are_trained_on, fresh_pixels
from geoholdout.core.fieldwork.training_places import TRAINING_TAG, TrainingPlaces
from geoholdout.core.geo.grid import Grid
from geoholdout.core.geo.sites import Sites

PLAN = ("site", "stratum", "weight")
NO_MORE = {"PREDICTIONS": None, "SPLIT": None, "ERRORS": None}


def pixels_of(xy):
    return ((xy - (UTM[0], UTM[3])) / (30, -30)).astype(int)[:, ::-1]


def check_points(land, count=200):
    """As `improve` draws them, for a map whose doubts say nothing."""
    sites = Sites.on_grid(Grid(land.cover.shape, UTM), land.random_pixels(5000))
    loss = land.generator.random(5000)
    drawn = draw_check_points(sites, loss, loss + 0.2, count, 0)
    fields = {"site": np.arange(1, count + 1), "stratum": drawn.stratum, "weight": drawn.weights}
    return {"xy": drawn.sites.xy, **fields}


def sampling_plan(run, land, path, count=200):
    return read_layer(
        run("samplingplan", MAP=path, COUNT=count, OUTPUT=land.path("gpkg"))["OUTPUT"]
    )


def filled(land, plan, label, kept=slice(None)):
    """The rows `kept` of a plan. `label` has one for each row, or is an image of the truth."""
    label = land.at(label, pixels_of(plan["xy"])) if np.ndim(label) == 2 else label
    fields = {name: plan[name][kept] for name in PLAN}
    return write_points(land.path("gpkg"), plan["xy"][kept], label=label[kept], **fields)


def statement(run, land, **given):
    found = run("mapaccuracy", **given, STATEMENT=land.path("html"))
    return found, " ".join(Path(found["STATEMENT"]).read_text(encoding="utf-8").split())


def overall(found):
    return found.record["assessment"]["accuracy"]["overall"]


def counts(found):
    return [found.record["points"][key] for key in ("planned", "labelled", "skipped")]


def tagged(land, values, trained):
    """A map that says that it was trained on the pixels `trained`."""
    path = land.raster(values)
    grid = Grid(values.shape, UTM, reference(32633).ExportToWkt())
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.SetMetadata(TrainingPlaces.of(Sites.on_grid(grid, trained), grid).tags())
    return path


@pytest.fixture(scope="module")
def merged(qgis_app, tmp_path_factory):
    """A first map's plan, and the map that was made once that had joined the labels."""
    from running import run_algorithm as run

    land = Land(tmp_path_factory.mktemp("merged"))
    given = land.samples(label=land.at(land.cover) + 1)
    first = run("applicability", **given, **QUICK, PREDICTION=land.path("tif"))["PREDICTION"]
    plan = sampling_plan(run, land, first, 100)
    pixels = np.vstack([land.pixels, pixels_of(plan["xy"])])
    given["LABELS"] = land.points(land.at(land.cover, pixels) + 1, pixels)
    second = run("applicability", **given, **QUICK, PREDICTION=land.path("tif"))["PREDICTION"]
    return land, given, plan, first, second


def test_points_that_a_map_was_trained_on_are_refused_also_for_its_copies(run, merged):
    land, _, plan, first, second = merged
    points = filled(land, plan, land.cover + 1)
    found, page = statement(run, land, MAP=first, LABELS=points)
    assert found.record["points"]["apart_from_training"]
    assert "The map records where it was trained" in page
    copies = [shutil.copy(second, land.path("tif"))]
    for make, ending, options in (
        (gdal.Translate, "img", {"srcWin": [10, 5, 100, 110]}),
        (gdal.Warp, "tif", {"dstSRS": "EPSG:4326"}),
        (gdal.BuildVRT, "vrt", {}),
    ):
        copies.append(str(land.path(ending)))
        make(copies[-1], second, **options).FlushCache()
    for path in (second, *copies):
        with refused("was trained on these points.*new sampling plan"):
            run("mapaccuracy", MAP=path, LABELS=points)
    unknown = statement(run, land, MAP=land.raster(read_raster(second)), LABELS=points)[1]
    assert "does not record where it was trained" in unknown


def test_a_new_plan_of_the_new_map_is_fresh_with_the_same_seed(run, merged):
    land, _, _, _, second = merged
    points = filled(land, sampling_plan(run, land, second, 100), land.cover + 1)
    found = overall(run("mapaccuracy", MAP=second, LABELS=points))
    assert found["low"] < np.mean(read_raster(second) == land.cover + 1) < found["high"]


def test_other_algorithms_refuse_those_points_too(run, merged):
    land, given, plan, _, second = merged
    points = filled(land, plan, land.cover + 1)
    with refused("was trained on these points"):
        run("diagnose", **given, **QUICK, TARGET_LABELS=points)
    scored = {"LABELS": points, "FIELD": "label"}
    found = run("scorepredictions", PREDICTION_RASTER=second, **scored)
    assert "its fit to the training data, and not its accuracy" in found.log
    by_heart = tagged(land, np.uint8(land.cover + 1), pixels_of(plan["xy"]))
    with refused("was trained on these labels"):
        run("scorepredictions", PREDICTION_RASTER=by_heart, **scored)


def test_a_map_of_numbers_and_a_mix_of_old_and_fresh_points(run, land):
    truth = land.cube[0] / 10
    plan = check_points(land)
    made = np.float32(truth + land.generator.normal(0, 3, truth.shape))
    points = filled(land, plan, truth)
    assert run("mapaccuracy", MAP=tagged(land, made, land.pixels), LABELS=points)["RMSE"] > 2.5
    trained = np.vstack([land.pixels, pixels_of(plan["xy"])[:40]])
    with refused("was trained on these points"):
        run("mapaccuracy", MAP=tagged(land, made, trained), LABELS=points)


@pytest.mark.parametrize("layout", ["solid", "scattered"])
def test_fresh_points_serve_where_half_the_image_is_labelled(run, land, layout):
    half = land.cover < 2 if layout == "solid" else land.generator.random((120, 120)) < 0.5
    made = np.uint8(land.made + 1)
    plan = check_points(land, 50)
    points = filled(land, plan, land.cover + 1)
    found = overall(run("mapaccuracy", MAP=tagged(land, made, np.argwhere(half)), LABELS=points))
    assert found["low"] < 0.8 < found["high"]
    trained = np.vstack([np.argwhere(half), pixels_of(plan["xy"])])
    with refused("was trained on these points"):
        run("mapaccuracy", MAP=tagged(land, made, trained), LABELS=points)


def test_fresh_samples_are_hardly_ever_taken_for_training_labels():
    """Also where a rare class, which a plan samples densely, is mapped only at its labels."""
    generator = np.random.default_rng(0)
    shares = np.array([0.01, 0.3, 0.69])
    weight = np.repeat(shares / 50, 50)
    for rates in ([0.01] * 3, [0.5] * 3, [0.95, 0.02, 0.01]):
        draws = generator.random((700, 1, 150)) < np.repeat(rates, 50)
        assert sum(are_trained_on(hits, weight, [shares @ rates]) for hits in draws) <= 1


def test_the_tag_is_small_and_finds_points_among_large_polygons(land):
    grid = Grid((3000, 3000), UTM)
    polygons = np.argwhere(np.kron(land.generator.random((100, 100)) < 0.05, np.ones((30, 30))))
    points, others = land.generator.integers(0, 3000, (2, 1000, 2))
    tags = TrainingPlaces.of(Sites.on_grid(grid, np.vstack([polygons, points])), grid).tags()
    assert len(polygons) > 400_000
    assert len(tags[TRAINING_TAG]) < 70_000
    places = TrainingPlaces.from_tags(tags)
    assert places.hold(grid.centres(points), "").any(axis=0).all()
    assert places.hold(grid.centres(points), "")[0].mean() > 0.9
    assert places.hold(grid.centres(others), "")[0].mean() < 0.025


@pytest.mark.parametrize("origin", ["coarser image", "table in degrees"])
def test_training_places_of_other_sources_are_found_on_the_map(land, origin):
    from geoholdout.core.geo.crs import transformer

    utm, degrees = reference(32633), reference(4326)
    grid = Grid((120, 120), UTM, utm.ExportToWkt())
    xy = centres(land.pixels[:50])
    coarse = Grid((50, 50), (UTM[0] - 100, 90, 0, UTM[3] + 100, 0, -90), grid.crs)
    sites = Sites.on_grid(coarse, coarse.pixels_at(xy)[0])
    if origin == "table in degrees":
        sites = Sites(transformer(utm, degrees)(xy + 7), crs=degrees.ExportToWkt())
    places = TrainingPlaces.from_tags(TrainingPlaces.of(sites, grid).tags())
    assert places.hold(xy, grid.crs).any(axis=0).all()
    assert places.hold(centres(land.pixels[50:]), grid.crs).any(axis=0).mean() < 0.08


def test_merged_points_are_no_candidates_for_the_next_check_points(land):
    grid = Grid((3000, 3000), UTM)
    pixels = land.generator.integers(0, 3000, (5500, 2))
    pool = Sites.on_grid(grid, pixels[:5000])
    assert fresh_pixels(pool, Sites.on_grid(grid, pixels[5000:])).mean() > 0.995
    kept = fresh_pixels(pool, Sites.on_grid(grid, pixels[4800:]))
    assert kept[4800:].mean() < 0.3
    assert kept[:4800].mean() > 0.985


@pytest.mark.parametrize("kind", ["check points", "plan", "plan of another map"])
def test_deleted_points_count_as_blank_ones_do(run, land, kind):
    path = land.raster(np.uint8(land.made + 1))
    drawn_on = land.raster(np.uint8(land.made.T + 1)) if "another" in kind else path
    plan = check_points(land) if kind == "check points" else sampling_plan(run, land, drawn_on)
    truth = land.at(land.cover + 1, pixels_of(plan["xy"]))
    is_wrong = land.at(land.made + 1, pixels_of(plan["xy"])) != truth
    doubtful = land.generator.random(200) < np.where(is_wrong, 0.85, 0.18)
    doubtful[[0, -1]] = False
    blank = run("mapaccuracy", MAP=path, LABELS=filled(land, plan, np.where(doubtful, None, truth)))
    found, page = statement(run, land, MAP=path, LABELS=filled(land, plan, truth, ~doubtful))
    assert counts(found) == counts(blank) == [200, 200 - doubtful.sum(), doubtful.sum()]
    assert overall(found) == pytest.approx(overall(blank), abs=0.02 if "another" in kind else 1e-9)
    assert overall(found)["low"] < 0.8 < 0.9 < overall(found)["value"]
    assert f"Labelling skipped {doubtful.sum()} points" in page
    area = found.record["assessment"]["accuracy"]["area"]
    assert min(np.subtract(area["high"], area["low"])) > 0.25

    doubtful[-2:] = True
    at_the_end = run("mapaccuracy", MAP=path, LABELS=filled(land, plan, truth, ~doubtful))
    assert overall(at_the_end)["low"] < 0.8
    if "another" not in kind:
        assert counts(at_the_end) == [200, 200 - doubtful.sum(), doubtful.sum()]


@pytest.mark.parametrize("kind", ["check points", "plan"])
def test_who_stops_early_may_delete_the_rest(run, land, kind):
    path = land.raster(np.uint8(land.made + 1))
    plan = check_points(land) if kind == "check points" else sampling_plan(run, land, path)
    truth = land.at(land.cover + 1, pixels_of(plan["xy"]))
    done = (plan["site"] <= 123) & ~np.isin(plan["site"], [7, 30])
    blank = run("mapaccuracy", MAP=path, LABELS=filled(land, plan, np.where(done, truth, None)))
    found, page = statement(run, land, MAP=path, LABELS=filled(land, plan, truth, done))
    assert counts(found) == counts(blank) == [200, 121, 2]
    assert overall(found) == pytest.approx(overall(blank), abs=0.01)
    assert "Labelling ended early" in page


def test_weights_that_a_spreadsheet_has_rounded_show_no_loss(run, land):
    plan = check_points(land)
    plan["weight"] = np.floor(plan["weight"] * 1e4 + 0.3) / 1e4
    assert plan["weight"].sum() < 0.999
    points = filled(land, plan, land.cover + 1)
    assert counts(run("mapaccuracy", MAP=land.raster(land.made + 1), LABELS=points)) == [
        200,
        200,
        0,
    ]


def test_gaps_show_deleted_points_without_weights_but_names_of_sites_do_not(run, land):
    path = land.raster(land.made + 1)
    site = np.arange(1, 501)
    kept = site % 5 != 1
    stratum = land.at(land.made)[kept]
    label = land.at(land.cover)[kept] + 1
    for numbers, expected in ((site, [500, 400, 100]), (site + 7000, [400, 400, 0])):
        points = land.points(label, land.pixels[kept], site=numbers[kept], stratum=stratum)
        assert counts(run("mapaccuracy", MAP=path, LABELS=points)) == expected


def test_deleted_points_widen_numbers_and_a_diagnosis_too(run, land):
    plan = check_points(land)
    kept = plan["site"] % 4 != 1
    truth = land.cube[0] / 10
    made = land.raster(np.float32(truth + land.generator.normal(0, 3, truth.shape)))
    whole, cut = (
        run("mapaccuracy", MAP=made, LABELS=filled(land, plan, truth, rows))
        for rows in (slice(None), kept)
    )
    assert counts(cut) == [200, 150, 50]
    assert cut["RMSE_HIGH"] > 1.3 * whole["RMSE_HIGH"]
    given = {**land.samples(label=land.at(land.cover) + 1), **QUICK, **NO_MORE}
    found = run("diagnose", **given, TARGET_LABELS=filled(land, plan, land.cover + 1, kept))
    assert found.record["diagnosis"]["target"]["skipped"] == 50
    assert found["SCORE_TARGET_LOW"] < 0.75 * found["SCORE_TARGET"]


def test_points_beyond_the_area_need_no_label(run, land):
    plan = check_points(land)
    truth = land.at(land.cover + 1, pixels_of(plan["xy"]))
    west = pixels_of(plan["xy"])[:, 1] < 60
    west_first = np.argsort(~west)
    plan = {name: cells[west_first] for name, cells in plan.items()}
    area = write_layer(land.path("gpkg"), [box(0, 0, 120, 60)], name=["west"])
    given = {"MAP": land.raster(land.made + 1), "AREA": area}
    every = run("mapaccuracy", **given, LABELS=filled(land, plan, truth[west_first]))
    some = filled(land, plan, np.where(west, truth, None)[west_first])
    found = run("mapaccuracy", **given, LABELS=some)
    assert counts(found) == [west.sum(), west.sum(), 0]
    assert overall(found) == pytest.approx(overall(every))


@pytest.mark.parametrize("kind", ["classes", "classes with a 0", "classes on a 0", "numbers"])
def test_zeros_in_the_labels_that_were_not_reached_are_none(run, land, kind):
    truth = land.cover + (kind != "classes with a 0")
    made = np.uint8(land.made + (kind != "classes with a 0"))
    if kind == "numbers":
        truth = land.cube[0] / 10
        made = np.float32(truth + land.generator.normal(0, 3, truth.shape))
    path = land.collared(made, 0) if kind == "classes on a 0" else land.raster(made)
    plan = check_points(land)
    label = land.at(truth, pixels_of(plan["xy"]))
    last = max(np.flatnonzero(label[:160])) + 1
    reached = plan["site"] <= last
    blank, found = (
        run("mapaccuracy", MAP=path, LABELS=filled(land, plan, np.where(reached, label, rest)))
        for rest in (None, 0)
    )
    assert found.record["results"] == blank.record["results"]
    assert counts(found) == [200, last, 0]
    assert f"the value 0 at {200 - last} points is read as 'not labelled'" in found.log


def test_zeros_that_may_be_either_are_asked_about(run, land):
    some = land.generator.random(500) < 0.2
    given = {"MAP": land.raster(land.cover + 1)}
    given["LABELS"] = land.points(np.where(some, 0, land.at(land.cover) + 1))
    with refused(f"label 0 at {some.sum()} points, but the map has no such class"):
        run("mapaccuracy", **given)
    for answer in ({"CLASS_NAMES": '{"0": "0"}'}, {"ZERO_IS_LABEL": True}):
        found = run("mapaccuracy", **given, **answer)
        assert found["OVERALL_ACCURACY"] == pytest.approx(1 - some.mean(), abs=0.01)

    truth = land.cube[0] / 10
    given = {"MAP": land.raster(np.float32(truth + 1.5))}
    given["LABELS"] = land.points(np.where(some, 0, land.at(truth)))
    with refused("label 0 .* nothing suggests a low value"):
        run("mapaccuracy", **given)
    assert run("mapaccuracy", **given, ZERO_IS_LABEL=True)["RMSE"] > 30
    given["LABELS"] = land.points(np.where(some, 0, land.at(truth)), skipped=[0] * 500)
    assert run("mapaccuracy", **given)["RMSE"] > 30  # As the dock writes them.


def test_true_zeros_of_a_map_of_numbers_are_measured(run, land):
    forest = np.hypot(*(np.indices((120, 120)) - 60)) < 45
    truth = np.float32(forest * land.cube[0] / 10)
    found = run("mapaccuracy", MAP=land.raster(truth), LABELS=land.points(land.at(truth) * 1.01))
    assert found.record["numbers"]["mean"]["value"] == pytest.approx(1.01 * truth.mean(), rel=0.002)


def test_minus_one_is_no_label_unless_the_map_has_it(run, land):
    some = np.arange(500) % 5 == 0
    points = land.points(np.where(some, -1, land.at(land.cover) + 1))
    perfect = land.raster(np.int16(land.cover + 1))
    found = run("mapaccuracy", MAP=perfect, LABELS=points)
    assert (found["OVERALL_ACCURACY"], counts(found)) == (pytest.approx(1), [500, 400, 100])
    scored = run("scorepredictions", PREDICTION_RASTER=perfect, LABELS=points, FIELD="label")
    assert (scored["SCORE"], scored["SAMPLE_COUNT"]) == (1, 400)

    change = np.int16([-1, 1, 2, 3])[land.cover]
    given = {"LABELS": land.points(land.at(change)), "FIELD": "label"}
    found = run("mapaccuracy", MAP=land.raster(change), **given)
    assert (found["OVERALL_ACCURACY"], counts(found)) == (pytest.approx(1), [500, 500, 0])
    assert (
        run("scorepredictions", PREDICTION_RASTER=land.raster(change), **given)["SAMPLE_COUNT"]
        == 500
    )


def test_placeholders_are_no_labels_of_a_diagnosis_either(run, land):
    plan = check_points(land)
    truth = land.at(land.cover + 1, pixels_of(plan["xy"]))
    given = {**land.samples(label=land.at(land.cover) + 1), **QUICK, **NO_MORE}
    unreached = filled(land, plan, np.where(plan["site"] > 160, 0, truth))
    found = run("diagnose", **given, TARGET_LABELS=unreached).record["diagnosis"]["target"]
    assert (found["count"], found["new_classes"]) == (160, [])
    with refused("has the label 0 at 40 points"):
        run("diagnose", **given, TARGET_LABELS=filled(land, plan, truth * (plan["site"] % 5 != 1)))
    for labels in (unreached, filled(land, plan, np.where(plan["site"] % 5 != 1, truth, -1))):
        samples = run("evaluate", RASTER=given["RASTER"], LABELS=labels, FIELD="label", **QUICK)
        assert samples["SAMPLE_COUNT"] == 160


@pytest.mark.parametrize("kind", ["zero", "nodata", "numbers", "area beyond the map"])
def test_the_unmapped_share_stands_beside_the_headline(run, land, kind):
    hole = np.zeros((120, 120), bool)
    hole[30:90, 30:90] = True
    label = land.at(land.cover) + 1
    given = {"MAP": land.raster(np.uint8(np.where(hole, 0, land.made + 1)))}
    if kind == "nodata":
        given["MAP"] = land.raster(np.uint8(np.where(hole, 9, land.made + 1)), nodata=9)
    elif kind == "numbers":
        label = land.at(land.cube[0]) / 10
        given["MAP"] = land.raster(np.where(hole, np.nan, land.cube[0] / 9))
    elif kind == "area beyond the map":
        given["MAP"] = land.raster(np.uint8(land.made + 1))
        given["AREA"] = write_layer(land.path("gpkg"), [box(0, 0, 120, 160)], name=["estate"])
    found, page = statement(run, land, **given, LABELS=land.points(label))
    assert found.record["unmapped"] == pytest.approx(0.25)
    assert re.search(r'verdict">[^<]*(<[^>]*> ?)*<td class="warning">25% of the [^<]* has no', page)
    assert "25% of the" in found.log


def test_points_of_an_earlier_map_must_reach_the_classes_of_this_one(run, land):
    earlier = np.uint8(np.where(land.generator.random((120, 120)) < 0.3, 0, land.made + 1))
    points = filled(land, sampling_plan(run, land, land.raster(earlier)), land.cover + 1)
    later = np.where(earlier == 0, 5, land.cover + 1)
    with refused("No sample lies in the map's classes 5"):
        run("mapaccuracy", MAP=land.raster(later), LABELS=points)
