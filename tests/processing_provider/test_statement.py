"""What a client reads in a statement is of the delivered map."""

import html
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from land import NAMES
from matplotlib.image import imread
from osgeo import gdal, ogr
from scenes import box, read_raster, write_layer
from taught_land import THERE, Pair, text_of

from geoholdout.core.geo.grid import Grid, Window
from geoholdout.core.reporting.first_screen import headline
from geoholdout.core.reporting.map_sketch import sketch_map
from geoholdout.core.reporting.plots.statement import delivered_map
from geoholdout.core.reporting.report import draw_figure, render_report, render_statement
from geoholdout.core.reporting.statement import Statement
from geoholdout.processing_provider.pdf import PAGE_MARK, write_pdf

A4 = b"/MediaBox [0 0 595"


def rows_of(page):
    """Return the cells of every row of a page's tables, by the row's first cell."""
    rows = (re.findall("<td.*?>(.*?)</td>", row, re.DOTALL) for row in page.split("<tr>"))
    texts = [[html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in rows if row]
    return {row[0].strip(): row[1:] for row in texts}


def figures_in(text):
    return [float(each.replace(",", "")) for each in re.findall(r"[\d,]+\.?\d*", text)]


def taught_in_an_area(tmp_path, kind, **parameters):
    """Return a pair, and the run that teaches the north of its target. A part has no data."""
    pair = Pair(tmp_path, kind)
    pair.target[:, :4] = np.nan
    area = write_layer(tmp_path / "north.gpkg", [box(0, 0, 40, 64, THERE)], kind=ogr.wkbPolygon)
    given = {**pair.inputs(), "PREDICTION_AREA": area}
    first = pair.improve(given)
    again = {"MODEL_RECORD": first["RECORD"], "NEW_LABELS": [pair.filled(first["CHECK_POINTS"])]}
    return pair, pair.improve(given, **again, STATEMENT=tmp_path / "page.html", **parameters)


def test_a_taught_map_states_its_hectares_under_the_users_title(tmp_path, qgis_app):
    title = f"<b>Bog</b> & {PAGE_MARK}"
    pair, taught = taught_in_an_area(tmp_path, "names", TITLE=title, MIN_AREA=4000)
    page = text_of(taught["STATEMENT"])
    _, first, second, _ = page.split(PAGE_MARK)
    assert html.escape(title) in first
    assert "207.4 hectares · pixels of 30 m · minimum mapping unit 0.4 ha" in first
    assert "10% of the area has no class" in first
    assert "data:image/png" in first
    assert "Error matrix" in second
    codes = read_raster(taught["PREDICTION"])[4:40]
    for code, name in enumerate(["crop", "forest", "water", "bog"], 1):
        mapped, _, interval, *_ = map(figures_in, rows_of(first)[name])
        assert mapped == pytest.approx([np.sum(codes == code) * 0.09], abs=0.051)
        assert interval[0] < np.sum(pair.truth[4:40] == name) * 0.09 < interval[1]

    write_pdf(page, tmp_path / "page.pdf")
    assert (tmp_path / "page.pdf").read_bytes().count(A4) == 2


@pytest.mark.sampled(0)
def test_a_taught_map_of_numbers_states_its_mean(tmp_path, qgis_app):
    pair, taught = taught_in_an_area(tmp_path, "numbers")
    rows = rows_of(text_of(taught["STATEMENT"]))
    (name,) = (name for name in rows if name.startswith("True mean"))
    assert figures_in(name) == pytest.approx([np.mean(pair.mapped(taught)[4:40])], abs=0.01)
    low, high = figures_in(rows[name][1])
    assert low < pair.truth[4:40].mean() < high


def test_many_classes_with_long_names_still_print_on_two_pages(run, land, tmp_path):
    codes = np.arange(120)[:, None] // 3 + np.ones((120, 120), np.uint8)
    points = land.points(land.at(codes))
    record = run("mapaccuracy", MAP=land.raster(codes.astype(np.uint8)), LABELS=points).record
    legend = [(f"A class with a very long name, number {at}" * 3, "#808080") for at in range(40)]
    class_of = {code: code - 1 for code in range(1, 41)}
    sketch = sketch_map(
        [(Window(0, 0, 120, 120), codes)], Grid(codes.shape), None, legend, class_of
    )
    page = render_statement(record, sketch)
    assert sum(figures_in(" ".join(rows_of(page)["Q all others"]))) > 250
    _, first, second, _ = page.split(PAGE_MARK)
    names = [name for name in rows_of(first) if name.startswith("A class")]
    assert [len(name) for name in names] == [50] * 16
    assert len(rows_of(second)[legend[0][0]]) == 2  # In full, with its two accuracies.
    write_pdf(page, tmp_path / "page.pdf")
    assert (tmp_path / "page.pdf").read_bytes().count(A4) == 2


@pytest.mark.parametrize("shape", [(100, 100), (20, 300), (300, 20)])
def test_the_legend_is_whole_beside_a_map_of_any_shape(shape):
    legend = [("Grassland and herbaceous plants", "#aacc55")]
    sketch = sketch_map([(Window(0, 0, *shape), np.zeros(shape))], Grid(shape), None, legend)
    statement = Statement({"assessment": None}, sketch)
    png = draw_figure(delivered_map, statement, 5.2, "png", width=7)
    is_inked = imread(io.BytesIO(png))[..., :3].min(axis=2) < 1
    assert is_inked.any()
    assert not is_inked[:, [0, 1, 2, -3, -2, -1]].any()
    assert not is_inked[[0, -1]].any()


def test_a_large_map_is_measured_whole_and_sketched_small():
    values = np.add.outer(np.arange(2500.0), np.zeros(300))
    values[:, :30] = np.nan
    tiles = [(each, values[each.slices]) for each in Window(0, 0, 2500, 300).tiles(128, 128)]
    sketch = sketch_map(tiles, Grid(values.shape), None)
    assert np.array_equal(sketch.values, values[::3, 30::3])
    assert (sketch.area, sketch.mean, sketch.cell) == (2500 * 270, 1249.5, (3, 3))


def test_warnings_about_the_first_labels_are_not_said_of_the_taught_map(tmp_path, qgis_app):
    pair = Pair(tmp_path)
    pair.home_truth = pair.home_truth.copy()
    pair.home_truth[tuple(pair.pixels[0])] = "bog"  # In one place, so no fold can assess it.
    given = pair.inputs()
    first = pair.improve(given)
    assert "not assessable: bog" in " ".join(headline(first.record).facts)

    off_the_image = pair.picked(np.array([[1, 1], [-9, -9]]), ["crop", "crop"])
    new = [pair.filled(first["CHECK_POINTS"]), off_the_image]
    again = {"MODEL_RECORD": first["RECORD"], "STATEMENT": tmp_path / "statement.html"}
    taught = pair.improve(given, NEW_LABELS=new, **again)
    screen = headline(taught.record)
    for text in (" ".join(screen.facts), text_of(taught["STATEMENT"])):
        assert "not assessable" not in text
        assert "Dropped 1 label off the image" in text
    earlier = dict(screen.details)["Warnings about the first model, before it was taught"]
    assert any("not assessable: bog" in text for text in earlier)
    report = html.unescape(render_report(taught.record, lambda *_, **__: ""))
    assert "Of the first model: These classes are not assessable: bog" in report
    assert taught.log.index("not assessable") < taught.log.index("Now it is taught")
    assert taught.log.index("Now it is taught") < taught.log.index("off the image")


def test_a_checked_map_is_stated_in_the_classes_of_its_labels(run, land):
    codes = np.array([10, 20, 30, 31], np.uint8)[land.made]
    codes[:9] = 0
    names = {"10": "crop", "20": "forest", "30": "town", "31": "town"}
    pixels = land.random_pixels(300, codes > 0)
    labels = np.where(land.cover == 3, "town", NAMES[land.cover])
    given = {"MAP": land.raster(codes), "LABELS": land.points(land.at(labels, pixels), pixels)}
    given.update(CLASS_NAMES=json.dumps(names), TITLE="Cover of the estate")
    page = text_of(run("mapaccuracy", **given, STATEMENT=land.path("html"))["STATEMENT"])
    first = page.split(PAGE_MARK)[1]
    assert "Cover of the estate" in first
    assert "data:image/png" in first
    counts = [np.sum(codes == 10), np.sum(codes == 20), np.sum(codes >= 30)]
    for name, count in zip(NAMES, counts):
        assert figures_in(rows_of(first)[name][0]) == pytest.approx([count * 0.09], abs=0.51)

    printed = run("mapaccuracy", **given, STATEMENT=land.path("pdf"))["STATEMENT"]
    assert Path(printed).read_bytes().count(A4) == 2


def test_another_programs_map_is_stated_with_the_names_in_its_file(run, land):
    path = land.raster(np.uint8(land.made + 1))
    dataset = gdal.Open(path)
    dataset.GetRasterBand(1).SetCategoryNames(["", *NAMES.tolist()])
    dataset = None
    points = land.points(land.at(land.cover) + 1)
    found = run("mapaccuracy", MAP=path, LABELS=points, STATEMENT=land.path("html"))
    assert set(NAMES) <= set(rows_of(text_of(found["STATEMENT"]).split(PAGE_MARK)[1]))
