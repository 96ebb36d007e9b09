"""One scene in many formats gives one result."""

from urllib.parse import quote

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsVectorLayer
from scenes import (
    centres,
    leaky_scene,
    random_field,
    read_layer,
    read_raster,
    write_points,
    write_raster,
)

FIGURES = ("SAMPLE_COUNT", "SCORE_RANDOM", "SCORE_MATCHED", "SCORE_SPATIAL", "BUFFER_USED")
NAMES = np.array(["", "forêt", "水体", "bare soil"])
QUICK = {
    "MODEL_PARAMETERS": '{"n_estimators": 5}',
    "REPEATS": 1,
    "PREDICTIONS": None,
    "SPLIT": None,
}


@pytest.fixture(scope="module")
def rows():
    """x, y and class of each label, in no order. The points are off the pixels' centres."""
    labels = leaky_scene()[1]
    xy = centres(np.argwhere(labels)) + 3.25
    order = np.random.default_rng(0).permutation(len(xy))
    return xy[order], NAMES[labels[labels > 0]][order]


@pytest.fixture(scope="module")
def clean(qgis_app, scene, rows, tmp_path_factory):
    from running import run_algorithm

    order = np.lexsort(rows[0].T)
    layer = write_points(
        tmp_path_factory.mktemp("clean") / "l.gpkg", rows[0][order], c=rows[1][order]
    )
    given = {"RASTER": scene["RASTER"], "LABELS": layer, "FIELD": "c", **QUICK}
    return given, outcome(run_algorithm("evaluate", **given))


def outcome(results):
    return [results[name] for name in FIGURES], results.record["samples"]["classes"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bsq.img", "-of ENVI -co INTERLEAVE=BSQ"),
        ("bil.img", "-of ENVI -co INTERLEAVE=BIL"),
        ("bip.img", "-of ENVI -co INTERLEAVE=BIP"),
        ("image.vrt", "-of VRT"),
        ("cog.tif", "-of COG -co BLOCKSIZE=128"),
        ("image.grd", "-of RRASTER"),
    ],
)
def test_image_formats(run, clean, tmp_path, name, options):
    gdal.Translate(str(tmp_path / name), clean[0]["RASTER"], options=options)
    assert outcome(run("evaluate", **{**clean[0], "RASTER": tmp_path / name})) == clean[1]


def test_a_netcdf_subdataset_and_its_container(run, scene, tmp_path):
    gdal.Translate(str(tmp_path / "a.nc"), scene["RASTER"], format="netCDF")
    found = run("semivariogram", RASTER=f'NETCDF:"{tmp_path / "a.nc"}":Band2')
    assert found["RANGE"] == pytest.approx(
        run("semivariogram", RASTER=scene["RASTER"], BAND=2)["RANGE"]
    )
    with pytest.raises(QgsProcessingException, match="subdataset"):
        run("semivariogram", RASTER=tmp_path / "a.nc")


@pytest.mark.parametrize("name", ["l.gpkg", "l.shp", "l.geojson"])
def test_label_formats_in_another_row_order(run, clean, rows, tmp_path, name):
    source = write_points(tmp_path / "source.gpkg", rows[0], c=rows[1])
    options = ["ENCODING=UTF-8"] if name.endswith("shp") else []
    gdal.VectorTranslate(str(tmp_path / name), source, layerCreationOptions=options)
    assert outcome(run("evaluate", **{**clean[0], "LABELS": tmp_path / name})) == clean[1]


def text_layer(folder, text, codec="utf-8", **options):
    (folder / "l.csv").write_bytes(text.encode(codec))
    options = {"type": "csv", "xField": "x", "yField": "y", "crs": "EPSG:32633", **options}
    query = "&".join(f"{key}={quote(value, ':;,')}" for key, value in options.items())
    return QgsVectorLayer(f"{(folder / 'l.csv').as_uri()}?{query}", "labels", "delimitedtext")


def table(rows, separator=",", point=".", end="\n"):
    cells = [
        [f"{x}".replace(".", point), f"{y}".replace(".", point), c] for (x, y), c in zip(*rows)
    ]
    return "".join(separator.join(row) + end for row in [["x", "y", "c"], *cells])


@pytest.mark.parametrize(
    ("spelling", "encoding", "options"),
    [
        ({}, "utf-8", {}),
        ({"end": "\r\n"}, "utf-8-sig", {}),
        ({"end": "\n\n,,\n"}, "utf-8", {}),
        ({"separator": ";", "point": ","}, "utf-8-sig", {"delimiter": ";", "decimalPoint": ","}),
        ({"separator": "\t"}, "utf-16", {"delimiter": "\\t", "encoding": "UTF-16"}),
    ],
)
def test_text_as_spreadsheets_save_it(run, clean, rows, tmp_path, spelling, encoding, options):
    layer = text_layer(tmp_path, table(rows, **spelling), encoding, **options)
    assert outcome(run("evaluate", **{**clean[0], "LABELS": layer})) == clean[1]


def test_text_that_qgis_misreads_is_named(run, clean, rows, tmp_path):
    def refused(layer, message):
        with pytest.raises(QgsProcessingException, match=message):
            run("evaluate", **{**clean[0], "LABELS": layer})

    semicolons = table(rows, ";", ",")
    refused(text_layer(tmp_path, semicolons), "delimiter")
    refused(text_layer(tmp_path, semicolons, delimiter=";"), "decimal")
    refused(tmp_path / "l.csv", "has no geometry.*X and Y")
    refused(text_layer(tmp_path, table(rows), "gbk"), "encoding")
    refused(text_layer(tmp_path, table(rows).replace("l\n", "l\r", 5)), "line ends")
    # Spreadsheets write whole numbers without a decimal comma, so QGIS would keep only those rows.
    some_whole = semicolons.replace(",25", "", 600)
    refused(text_layer(tmp_path, some_whole, delimiter=";"), "decimal")


def test_rows_that_qgis_leaves_out_are_counted(run, clean, rows, tmp_path):
    layer = text_layer(tmp_path, table(rows) + "n/a,n/a,forêt\n")
    assert "Dropped 1 row of 'labels'" in run("evaluate", **{**clean[0], "LABELS": layer}).log


def test_the_range_is_the_same_in_any_crs(run, tmp_path):
    """The same ground, resampled to UTM, degrees, feet and Web Mercator."""
    field = random_field((400, 400), 40, np.random.default_rng(0)).astype(np.float32)
    fine = write_raster(tmp_path / "fine.tif", field, (700000, 10, 0, 3990000, 0, -10), 32617)
    ranges = []
    for epsg in (32617, 4326, 2264, 3857):
        path = str(tmp_path / f"{epsg}.tif")
        gdal.Warp(path, fine, dstSRS=f"EPSG:{epsg}", width=200, height=180, dstNodata=-99)
        ranges.append(run("semivariogram", RASTER=path, VARIOGRAM_MODEL=1)["RANGE"])
    assert ranges == pytest.approx([ranges[0]] * 4, rel=0.05)
    assert ranges[0] == pytest.approx(400, rel=0.2)


def test_outputs_of_an_image_without_georeferencing_serve_as_inputs(run, tmp_path):
    cube, labels = leaky_scene()
    image = write_raster(tmp_path / "i.tif", cube, None)
    given = {"RASTER": image, "LABEL_RASTER": write_raster(tmp_path / "l.tif", labels, None)}
    first = run("blocksplit", **given, SAMPLES=tmp_path / "s.gpkg")
    layer = QgsVectorLayer(first["SAMPLES"])
    assert QgsRasterLayer(image).extent().contains(layer.extent())
    assert not layer.crs().isGeographic()
    again = run(
        "blocksplit",
        RASTER=image,
        LABELS=first["SAMPLES"],
        FIELD="label",
        SAMPLES=tmp_path / "t.shp",
    )
    assert np.array_equal(
        read_layer(again["SAMPLES"])["fold"], read_layer(first["SAMPLES"])["fold"]
    )
    unnamed = write_points(
        tmp_path / "u.gpkg", read_layer(first["SAMPLES"])["xy"], None, c=labels[labels > 0]
    )
    assert run("blocksplit", LABELS=unnamed, FIELD="c")["UNIT"] == "map units"


def test_a_truncated_envi_file_and_a_web_layer_are_refused(run, scene, tmp_path):
    path = write_raster(tmp_path / "cut.img", read_raster(scene["RASTER"]), driver="ENVI")
    (tmp_path / "cut.img").write_bytes((tmp_path / "cut.img").read_bytes()[:-9000])
    with pytest.raises(QgsProcessingException, match="'cut' is incomplete"):
        run("semivariogram", RASTER=path)
    tiles = QgsRasterLayer(
        f"type=xyz&url={tmp_path.as_uri()}/{{z}}/{{x}}/{{y}}.png", "tiles", "wms"
    )
    with pytest.raises(QgsProcessingException, match="'tiles' is a wms layer"):
        run("semivariogram", RASTER=tiles)
