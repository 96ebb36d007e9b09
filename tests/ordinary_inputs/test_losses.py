"""No row or output is lost, and an ordinary input is read or has a remedy that fits."""

import json
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from land import NAMES, QUICK, figures, refused
from osgeo import gdal
from scenes import box, centres, read_layer, read_raster, write_layer

from geoholdout.core.errors import InputError
from geoholdout.core.reporting.charts import charts_of
from geoholdout.core.reporting.runs import errors_as_messages
from geoholdout.core.splits.config import SplitConfig
from geoholdout.processing_provider.algorithms import semivariogram


def as_text(land, ends):
    cells = zip(*centres(land.pixels).T, NAMES[land.at(land.cover)], ends)
    rows = "".join(f"{x},{y},{name},EPSG:32633{end}" for x, y, name, end in cells)
    path = land.path("csv")
    path.write_bytes(f"x,y,label,crs{ends[0]}{rows}".encode())
    return path


@pytest.mark.parametrize("ends", [("\r\n", "\n"), ("\n", "\r\n"), ("\n", "\r"), ("\r", "\r")])
@pytest.mark.parametrize("delimited", [False, True])
def test_a_text_file_gives_all_its_rows_or_is_refused(run, land, ends, delimited):
    path = as_text(land, np.repeat(ends, 250))
    layer = f"delimitedtext://{path.as_uri()}?xField=x&yField=y&crs=EPSG:32633"
    try:
        outcome = run("blocksplit", LABELS=layer if delimited else path, FIELD="label")
        outcome = outcome.record["samples"]["class_counts"]
    except Exception as error:
        outcome = "line ends" in str(error) or error
    assert outcome in (True, np.bincount(land.at(land.cover)).tolist())


def test_a_sheet_as_people_type_it(run, land):
    truth, made = NAMES[land.at(land.cover)], NAMES[land.at(land.made)]
    typed = [[name, f"{name}.", f" {name.upper()}"][row % 3] for row, name in enumerate(truth)]
    rows = zip(*centres(land.pixels).T, typed, made)
    text, table = land.path("csv"), land.path("xlsx")
    lines = "".join(f"{x},{y},EPSG:32633,{label},{guess}\n" for x, y, label, guess in rows)
    text.write_text(f'"X ","Y ","crs ","Label ",predicted\n{lines}')
    gdal.VectorTranslate(str(table), gdal.OpenEx(str(text), open_options=["AUTODETECT_TYPE=YES"]))
    for path in (text, table):
        found = run("scorepredictions", LABELS=path, FIELD="label", PREDICTED_FIELD="predicted")
        assert (found["SAMPLE_COUNT"], found["SCORE"]) == (
            500,
            pytest.approx(np.mean(truth == made)),
        )


@pytest.mark.parametrize("part", ["dbf", "shp", "shx"])
def test_a_cut_shapefile_is_refused(run, land, part):
    path = land.path("shp")
    gdal.VectorTranslate(str(path), land.points())
    cut = path.with_suffix(f".{part}")
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    with refused(f"The .{part} file .* is incomplete|cannot be opened"):
        run("blocksplit", LABELS=path, FIELD="label")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "ods"])
def test_points_and_blocks_in_a_spreadsheet_serve_as_inputs(run, land, ending):
    given, outcomes = {**land.samples(), **QUICK}, []
    for kind in ("gpkg", ending):
        found = run("evaluate", **given, PREDICTIONS=land.path(kind), SPLIT=land.path(kind))
        errors = run("errormap", PREDICTIONS=found["PREDICTIONS"], BLOCKS=found["SPLIT"])
        again = run("evaluate", **{**given, "LABELS": found["PREDICTIONS"]}, BLOCKS=found["SPLIT"])
        outcomes.append({**figures(errors), **figures(again)})
    assert outcomes[1] == pytest.approx(outcomes[0])
    table = read_layer(found["PREDICTIONS"])
    xy = np.array([table["x"], table["y"]], float).T
    assert sorted(xy.tolist()) == sorted(centres(land.pixels).tolist())


def test_class_names_stay_in_the_map_itself(run, land):
    report = land.path("html")
    found = run("applicability", **land.samples(), **QUICK, REPORT=report)
    Path(found["PREDICTION"] + ".aux.xml").unlink(missing_ok=True)
    scored = run(
        "scorepredictions",
        LABELS=land.points(),
        FIELD="label",
        PREDICTION_RASTER=found["PREDICTION"],
    )
    made = read_raster(found["PREDICTION"]) - 1
    assert scored["SCORE"] == pytest.approx(land.at(made == land.cover).mean())
    text = re.sub(r"(<[^>]*>|\s)+", " ", report.read_text(encoding="utf-8"))
    assert "crop 1 forest 2 town 3 water 4" in text


def test_the_fold_table_names_its_folds_whatever_the_repeats(run, land):
    given = land.samples(pixels=land.random_pixels(5000))
    table = charts_of(run("evaluate", **given, MODEL=6, REPEATS=3).record)["folds"]().table
    assert {"Repeat", "Fold"} <= set(table.titles)
    assert all(None not in row.cells for row in table.rows)


@pytest.mark.parametrize("lost", ["results", "results.RANGE", "ranges"])
def test_a_record_that_has_lost_its_results_is_damaged(run, land, lost):
    path = Path(run("semivariogram", RASTER=land.raster(land.cube))["RECORD"])
    record = json.loads(path.read_bytes())
    if lost == "results.RANGE":
        del record["results"]["RANGE"]
    else:
        record[lost] = {}
    path.write_text(json.dumps(record))
    with refused("is damaged"):
        run("replay", INPUT=path)


def test_one_fold_leads_to_the_hold_out():
    with pytest.raises(InputError, match="choose the hold-out"):
        SplitConfig(folds=1)


def test_a_fold_column_on_the_points_is_a_split(run, land):
    fold = land.pixels[:, 1] // 40 + 1
    points = land.points(fold=fold)
    given = {**land.samples(), "LABELS": points, "BLOCKS": points, "BUFFER": 0, **QUICK}
    table = read_layer(run("evaluate", **given, PREDICTIONS=land.path("gpkg"))["PREDICTIONS"])
    assert np.array_equal(table["fold"], (table["xy"][:, 0] - 500_000) // 1200 + 1)
    assert len(table["fold"]) == 500


def test_colours_are_classes(run, land):
    colours = np.uint8([[0, 0, 0], [255, 0, 0], [0, 255, 0], [255, 255, 0], [0, 0, 255]])
    codes = land.sparse(land.at(land.cover) + 1)
    given = {"RASTER": land.raster(land.cube), **QUICK}
    found = run("evaluate", **given, LABEL_RASTER=land.raster(colours[codes].transpose(2, 0, 1)))
    assert figures(found) == figures(run("evaluate", **given, LABEL_RASTER=land.raster(codes)))
    assert found.record["samples"]["classes"] == ["#0000ff", "#00ff00", "#ff0000", "#ffff00"]
    with refused("not swapped"):
        run("evaluate", **given, LABEL_RASTER=land.raster(np.uint8(land.cube[:3] // 8)))


def test_arrays_as_predictions(run, land):
    path, folder = land.path("npy"), land.folder / "folds"
    np.save(path, land.made + 1)
    with refused("importarray"):
        run("scorepredictions", LABELS=land.points(), PREDICTION_RASTER=path)
    run("blocksplit", **land.samples(), EXPORT=folder)
    for fold in range(1, 6):
        test = np.load(folder / f"fold_{fold}.npz")["test"]
        np.save(folder / f"fold_{fold}_predicted.npy", land.made[test > 0] + 1)
    found = run("scorepredictions", FOLD_FOLDER=folder)
    assert found["SCORE"] == pytest.approx(land.at(land.made == land.cover).mean())


def test_a_netcdf_file_of_several_variables_names_them(run, land):
    path = land.path("nc")
    gdal.Translate(str(path), land.raster(land.cube), format="netCDF")
    with refused("Band1.*Band2.*gdalbuildvrt -separate"):
        run("semivariogram", RASTER=path)


def test_a_repair_that_leaves_nothing_says_what_to_use(run, land):
    sides = {"TRAIN": land.points(), "TEST": land.points(pixels=land.random_pixels(500))}
    with refused("cannot be repaired.*blocksplit"):
        run("auditsplit", **sides, RANGE=600, REPAIRED=land.path("gpkg"))
    assert run("auditsplit", **sides, RANGE=600)["SHARE_WITHIN_RANGE"] == 1


@pytest.mark.parametrize("polygons", [False, True])
def test_too_many_labels_are_refused_before_they_fill_the_memory(run, land, polygons):
    def enlarged(values):
        path = str(land.path("vrt"))
        gdal.Translate(path, land.raster(values), width=20_000, height=20_000)
        return path

    labels = {"LABEL_RASTER": enlarged(np.uint8(land.cover + 1))}
    if polygons:
        halves = [box(0, 0, 120, 60), box(0, 60, 120, 120)]
        labels = {"LABELS": write_layer(land.path("gpkg"), halves, c=[1, 2]), "FIELD": "c"}
    tracemalloc.start()
    with refused("5,000,000"):
        run("diagnose", RASTER=enlarged(land.cube), **labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400e6


@pytest.mark.parametrize(
    ("error", "named"), [(MemoryError(), "not enough memory"), (KeyError("x"), "error of its own")]
)
def test_our_own_errors_are_named_for_what_they_are(run, land, monkeypatch, error, named):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(semivariogram, "image_ranges", fail)
    with refused(named):
        run("semivariogram", RASTER=land.raster(land.cube))
    with pytest.raises(InputError, match=named), errors_as_messages(stored=False):
        fail()
