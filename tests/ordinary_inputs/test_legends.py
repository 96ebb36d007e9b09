"""Colours and names make classes where they are a legend, and not where they are a ramp."""

import numpy as np
import pytest
from land import NAMES, QUICK, figures
from osgeo import gdal, ogr
from scenes import random_field, write_raster

from geoholdout.core.geo.grid import Window
from geoholdout.core.samples.rasters.raster import RasterSource

GREENS = {value: (255 - 2 * value, 255 - value, 200 - 2 * value) for value in range(101)}
#: Colour tables for per cents, by value. A GeoTIFF fills the rest of its 256 with black.
RAMPS = {
    "smooth": GREENS,
    "with its own 0 and flags": {**GREENS, 0: (0, 0, 90), 254: (153, 153, 153), 255: (0, 0, 0)},
    "in steps": {value: GREENS[value // 20 * 20] for value in range(101)},
    "grey": {value: (value, value, value) for value in range(256)},
}


def per_cent_cover(land):
    field = random_field(land.cover.shape, 8, land.generator)
    return np.uint8(np.clip(50 + 25 * field, 0, 100))


def coloured(path, colours):
    table = gdal.ColorTable()
    for value, colour in colours.items():
        table.SetColorEntry(value, (*colour, 255))
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetColorTable(table)
    return path


def with_table(path, values, names, kind):
    """Give a raster an attribute table as GDAL, ERDAS or ArcGIS writes it."""
    if kind == "dbf":
        source = ogr.GetDriverByName("ESRI Shapefile").CreateDataSource(f"{path}.vat.dbf")
        layer = source.CreateLayer("table", geom_type=ogr.wkbNone)
        layer.CreateField(ogr.FieldDefn("Value", ogr.OFTInteger))
        layer.CreateField(ogr.FieldDefn("Class_name", ogr.OFTString))
        for value, name in zip(values, names):
            feature = ogr.Feature(layer.GetLayerDefn())
            feature["Value"] = value
            feature["Class_name"] = str(name)
            layer.CreateFeature(feature)
        return path
    table = gdal.RasterAttributeTable()
    is_stated = kind == "usages"
    first = "Histogram" if kind == "rows" else "VALUE"
    table.CreateColumn(first, gdal.GFT_Integer, gdal.GFU_MinMax if is_stated else gdal.GFU_Generic)
    table.CreateColumn("Cover", gdal.GFT_String, gdal.GFU_Name if is_stated else gdal.GFU_Generic)
    for at, (value, name) in enumerate(zip(values, names)):
        row = value if kind == "rows" else at
        table.SetRowCount(max(table.GetRowCount(), row + 1))
        table.SetValueAsInt(row, 0, 77 if kind == "rows" else value)
        table.SetValueAsString(row, 1, str(name))
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetDefaultRAT(table)
    return path


def opened(path):
    return RasterSource(path, "raster").open()


@pytest.mark.parametrize("ramp", RAMPS)
@pytest.mark.parametrize("highest", [100, 12])
def test_a_colour_ramp_is_no_legend(land, ramp, highest):
    cover = np.minimum(per_cent_cover(land), highest)
    assert not opened(coloured(land.raster(cover), RAMPS[ramp])).has_classes


@pytest.mark.parametrize(
    "colours",
    [
        {10: (0, 100, 0), 20: (255, 187, 34), 30: (255, 255, 76), 70: (0, 0, 0)},
        {code: (240 - 20 * code, 240 - 20 * code, 0) for code in range(1, 13)},
        {code: (code * 67 % 256, code * 131 % 256, code * 29 % 256) for code in range(1, 91)},
    ],
    ids=["WorldCover", "twelve graded", "ninety crops"],
)
def test_colours_that_tell_values_apart_are_a_legend(land, colours):
    codes = land.generator.choice(np.uint8(list(colours)), land.cover.shape)
    assert opened(coloured(land.raster(codes), colours)).has_classes


def test_per_cent_cover_gives_the_same_with_and_without_its_colours(run, land):
    cover = per_cent_cover(land)
    plain = land.raster(cover)
    shipped = coloured(land.raster(cover), RAMPS["smooth"])
    measured = land.at(cover) + land.generator.normal(0, 4, 500)
    samples = land.samples(label=measured)
    image = land.raster(np.float32(cover + land.generator.normal(0, 4, cover.shape)))
    for algorithm, figure, given in (
        ("evaluate", "SCORE_SPATIAL", lambda path: {**samples, "EXTRA_RASTERS": [path], **QUICK}),
        (
            "evaluate",
            "SCORE_SPATIAL",
            lambda path: {"RASTER": image, "LABEL_RASTER": path, **QUICK},
        ),
        ("mapaccuracy", "R2", lambda path: {"MAP": path, "LABELS": samples["LABELS"]}),
    ):
        found = run(algorithm, **given(shipped))
        assert found[figure] > 0.95
        assert figures(found) == figures(run(algorithm, **given(plain)))


@pytest.mark.parametrize("colours", [None, RAMPS["with its own 0 and flags"]])
def test_names_of_per_cents_are_no_legend_and_their_flags_no_cover(land, colours):
    cover = per_cent_cover(land)
    cover[40:50, 60:70] = 254
    names = ["all non-tree covered areas", *(f"{n}% tree cover" for n in range(1, 101))]
    path = land.raster(cover)
    with_table(path, [*range(101), 254], [*names, "unclassifiable"], "dbf")
    raster = opened(coloured(path, colours) if colours else path)
    assert not raster.has_classes
    values = raster.read(Window(0, 0, 120, 120), [1])[0]
    assert np.array_equal(values, np.where(cover > 100, np.nan, cover), equal_nan=True)


@pytest.mark.parametrize("kind", ["usages", "headings", "rows", "dbf"])
def test_an_attribute_table_names_classes(land, kind):
    codes = [7, 200, 11, 3]
    raster = opened(with_table(land.raster(np.uint8(codes)[land.made]), codes, NAMES, kind))
    assert raster.has_classes
    assert raster.legend == dict(zip(codes, NAMES))


def test_a_table_that_names_only_a_flag_leaves_a_measurement(land):
    height = np.where(land.cover == 0, 9000, land.cube[0]).astype(np.int16)
    assert not opened(with_table(land.raster(height), [9000], ["water"], "usages")).has_classes


def test_netcdf_flags_name_classes(land):
    path = land.raster(np.uint8(land.made + 1))
    tags = {"flag_values": "{1,2,3,4}", "flag_meanings": " ".join(NAMES)}
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetMetadata(tags)
    del dataset
    assert opened(path).legend == dict(enumerate(NAMES, 1))


def test_an_attribute_tables_classes_serve_as_predictor_and_as_map(run, land):
    codes = [7, 200, 11, 3]
    path = write_raster(land.folder / "older.tif", np.uint8(codes)[land.made])
    with_table(path, codes, NAMES, "usages")
    samples = land.samples()
    found = run("evaluate", **samples, EXTRA_RASTERS=[path], **QUICK)
    assert "'older' is read as categories: crop, forest, town, water." in found.log
    for labels in (samples["LABELS"], land.points(np.array(codes)[land.at(land.cover)])):
        accuracy = run("mapaccuracy", MAP=path, LABELS=labels)["OVERALL_ACCURACY"]
        assert accuracy == pytest.approx(np.mean(land.made == land.cover), abs=0.04)
