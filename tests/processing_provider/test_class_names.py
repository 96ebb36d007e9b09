"""Reports call classes by name, while what scripts and replays read keeps their codes."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from land import QUICK
from osgeo import gdal

from geoholdout.core.reporting.charts import charts_of

CODES = ["71", "72", "73", "74"]
SHOWN = ["Fields", "Woods & <b>", "Town", "Lakes"]


def named(land, codes):
    """Return a raster of the `codes`, whose category names are `SHOWN`."""
    path = land.raster(codes.astype(np.uint8))
    dataset = gdal.Open(path)
    dataset.GetRasterBand(1).SetCategoryNames([""] * 71 + SHOWN)
    return path


def labels(land, chosen=slice(None)):
    image = np.zeros_like(land.cover)
    pixels = tuple(land.pixels[chosen].T)
    image[pixels] = land.cover[pixels] + 71
    return named(land, image)


def assert_goes_by_name(found):
    page = Path(found["REPORT"]).read_text("utf-8")
    assert not re.findall(r"<th[^>]*>(?:… within class )?7[1-4]</th>", page)
    assert "Woods &amp; &lt;b&gt;</th>" in page
    assert found.record["legend"] == dict(zip(CODES, SHOWN))


def test_a_diagnosis_goes_by_name_and_an_earlier_record_of_it_replays(run, land):
    given = {"RASTER": land.raster(land.cube), "LABEL_RASTER": labels(land), **QUICK}
    found = run("diagnose", **given, REPORT=land.path("html"), TABLES=land.folder / "tables")
    assert_goes_by_name(found)
    table = charts_of(found.record)["classes"]().table
    assert [row.cells[0] for row in table.rows] == SHOWN
    assert "Lakes" in (land.folder / "tables/scores.tex").read_text("utf-8")

    assert found.record["samples"]["classes"] == CODES
    with (land.folder / "tables/scores.csv").open(encoding="utf-8-sig") as stream:
        assert [row["Score"] for row in csv.DictReader(stream)][:4] == CODES
    earlier = {key: part for key, part in found.record.items() if key != "legend"}
    Path(found["RECORD"]).write_text(json.dumps(earlier), "utf-8")
    assert run("replay", INPUT=found["RECORD"])["REPRODUCED"]


def test_label_names_come_before_the_legend_and_reach_the_log(run, land):
    codes = land.sparse(land.at(land.cover) % 3 + 71)
    codes[tuple(land.pixels[0])] = 74
    given = {"RASTER": land.raster(land.cube), "LABEL_RASTER": named(land, codes)}
    found = run("blocksplit", **given, LABEL_NAMES='{"71": "Maize"}', REPORT=land.path("html"))
    page = Path(found["REPORT"]).read_text("utf-8")
    assert ("Maize" in page, "Fields" in page, "Town" in page) == (True, False, True)
    assert "not assessable: Lakes" in found.log
    assert found.record["split"]["not_assessable"] == ["74"]


@pytest.mark.parametrize(
    "algorithm", ["auditsplit", "semivariogram", "scorepredictions", "mapaccuracy"]
)
def test_the_single_steps_go_by_name(run, land, algorithm):
    points = {"LABELS": land.points(land.at(land.cover) + 71), "FIELD": "label"}
    made = named(land, land.made + 71)
    inputs = {
        "auditsplit": {
            "TRAIN_RASTER": labels(land, slice(250)),
            "TEST_RASTER": labels(land, slice(250, None)),
        },
        "semivariogram": {"RASTER": land.raster(land.cube), "LABEL_RASTER": labels(land)},
        "scorepredictions": {"PREDICTION_RASTER": made, **points},
        "mapaccuracy": {"MAP": made, **points},
    }
    assert_goes_by_name(run(algorithm, **inputs[algorithm], REPORT=land.path("html")))
