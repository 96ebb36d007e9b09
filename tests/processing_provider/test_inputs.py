"""Labels as QGIS shows them, in every form, give the right samples."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from scenes import (
    UTM,
    box,
    centres,
    read_layer,
    read_raster,
    reference,
    write_layer,
    write_points,
    write_raster,
)

from geoholdout.core.geo.crs import transformer


@pytest.fixture
def sampled(run, scene, tmp_path):
    """The (row, column, label) of each sample of the scene's image, and the log."""

    def sampled(transform=UTM, **inputs):
        inputs = {"RASTER": scene["RASTER"], "BLOCK_SIZE": 240, "BUFFER": 0, "FOLDS": 2, **inputs}
        results = run("blocksplit", **inputs, REPEATS=1, SAMPLES=tmp_path / "samples.gpkg")
        table = read_layer(results["SAMPLES"])
        columns, rows = ((table["xy"] - transform[::3]) // (transform[1], transform[5])).T
        return sorted(zip(rows.tolist(), columns.tolist(), table["label"].tolist())), results.log

    return sampled


@pytest.fixture(scope="module")
def truth(scene):
    labels = read_raster(scene["LABEL_RASTER"])
    return [(row, column, int(labels[row, column])) for row, column in np.argwhere(labels).tolist()]


@pytest.mark.parametrize("epsg", [32633, 4326, 3857])
def test_points_in_any_crs_and_order(sampled, truth, tmp_path, epsg):
    table = np.random.default_rng(0).permutation(truth)
    xy = transformer(reference(32633), reference(epsg))(centres(table[:, :2]) + 9)
    layer = write_points(tmp_path / "étiquettes 标签.v2.gpkg", xy, epsg, fold=table[:, 2])
    assert sampled(LABELS=layer, FIELD="fold")[0] == truth


def test_label_raster_on_the_same_a_finer_and_a_warped_grid(sampled, scene, truth, tmp_path):
    found, log = sampled(LABEL_RASTER=scene["LABEL_RASTER"])
    assert found == truth
    assert f"{60 * 72 - len(truth):,} pixels of value 0" in log
    finer, warped = str(tmp_path / "finer.tif"), str(tmp_path / "warped.tif")
    gdal.Warp(finer, scene["LABEL_RASTER"], xRes=6, yRes=6)
    gdal.Warp(warped, finer, dstSRS="EPSG:4326")
    assert sampled(LABEL_RASTER=finer)[0] == truth
    assert sampled(LABEL_RASTER=warped)[0] == truth


def test_label_raster_partly_off_the_image(sampled, scene, truth, tmp_path):
    moved = (UTM[0] + 300, *UTM[1:])
    labels = write_raster(tmp_path / "moved.tif", read_raster(scene["LABEL_RASTER"]), moved)
    found, log = sampled(LABEL_RASTER=labels)
    assert found == [(row, column + 10, label) for row, column, label in truth if column < 62]
    assert f"Dropped {len(truth) - len(found)} label pixels off the image" in log


def test_zero_can_be_a_class(sampled, scene):
    assert len(sampled(LABEL_RASTER=scene["LABEL_RASTER"], ZERO_IS_LABEL=True)[0]) == 60 * 72


def test_every_kind_of_geometry_gives_samples(sampled, tmp_path):
    def xy(*pixels, z=""):
        return ", ".join(f"{x} {y}{z}" for x, y in centres(pixels).tolist())

    bow_tie = [(44.1, 29.5), (47.9, 35.5), (47.9, 29.5), (44.1, 35.5), (44.1, 29.5)]
    shapes = {
        "hole": (f"{box(0, 0, 3, 3)[:-1]}, {box(1, 1, 2, 2)[9:]}", 8),
        "multi": (f"MULTIPOLYGON ({box(5, 0, 7, 2)[8:]}, {box(50, 60, 51, 62)[8:]})", 6),
        "tiny": (box(10.1, 10.1, 10.3, 10.3), 1),
        "line": (f"LINESTRING Z ({xy((20, 5), (20, 11), z=' 7')})", 7),
        "points": (f"MULTIPOINT ({xy((30, 1), (30, 40))})", 2),
        "circle": (f"CURVEPOLYGON (CIRCULARSTRING ({xy((40, 18.8), (40, 21.2), (40, 18.8))}))", 5),
        "bow tie": (f"POLYGON (({xy(*bow_tie)}))", 8),
        "no shape": (None, 0),
        "far": (box(900, 0, 903, 3), 0),
        " ": (box(55, 0, 58, 3), 0),
    }
    wkts = [wkt for wkt, _ in shapes.values()]
    layer = write_layer(tmp_path / "a.gpkg", wkts, name=list(shapes))
    found, log = sampled(LABELS=layer, FIELD="name")
    names = [name for _, _, name in found]
    assert {name: names.count(name) for name in shapes} == {n: c for n, (_, c) in shapes.items()}
    for line in ("1 feature of 'a' without a value", "without a usable geometry", "Repaired 1"):
        assert line in log
    assert "1 label off the image (far: 1)" in log
    assert "No usable sample is left of: far" in log


def test_overlapping_polygons_count_once_and_conflicts_are_counted(sampled, tmp_path):
    wkts = [box(0, 0, 4, 4), box(2, 0, 6, 4), box(5, 3, 7, 5), box(30, 30, 33, 33)]
    layer = write_layer(tmp_path / "a.gpkg", wkts, name=["a", "a", "b", "b"])
    found, log = sampled(LABELS=layer, FIELD="name")
    assert len(found) == 23 + 3 + 9
    assert "Dropped 1 pixel where shapes with different labels overlap" in log


def test_filter_selection_and_unsaved_edits_are_honoured(sampled, truth, tmp_path):
    table = np.array(truth)
    layer = QgsVectorLayer(write_points(tmp_path / "a.gpkg", centres(table[:, :2]), c=table[:, 2]))
    layer.setSubsetString("c < 3")
    QgsProject.instance().addMapLayer(layer)
    try:
        assert sampled(LABELS=layer, FIELD="c")[0] == [row for row in truth if row[2] < 3]
        layer.selectByExpression("c = 1")
        layer.startEditing()
        layer.changeAttributeValue(layer.selectedFeatureIds()[0], 1, 9)
        found, _ = sampled(LABELS=QgsProcessingFeatureSourceDefinition(layer.id(), True), FIELD="c")
        assert sorted(row[2] for row in found) == [1] * (np.sum(table[:, 2] == 1) - 1) + [9]
    finally:
        layer.rollBack()
        QgsProject.instance().clear()


def test_nodata_set_in_qgis_is_honoured(sampled, scene, truth):
    labels = QgsRasterLayer(scene["LABEL_RASTER"])
    labels.dataProvider().setUserNoDataValue(1, [QgsRasterRange(2, 2)])
    assert sampled(LABEL_RASTER=labels)[0] == [row for row in truth if row[2] != 2]


def test_an_image_without_crs_takes_the_labels_raw_coordinates(sampled, scene, truth, tmp_path):
    image = write_raster(tmp_path / "a.tif", read_raster(scene["RASTER"]), epsg=None)
    table = np.array(truth)
    layer = write_points(tmp_path / "a.gpkg", centres(table[:, :2]), c=table[:, 2])
    found, log = sampled(RASTER=image, LABELS=layer, FIELD="c")
    assert found == truth
    assert "compared as they are" in log


def test_labels_across_the_180th_meridian(sampled, scene, truth, tmp_path):
    transform = (179.99, 0.0003, 0, -17.0, 0, -0.0003)
    image = write_raster(tmp_path / "a.tif", read_raster(scene["RASTER"]), transform, 4326)
    table = np.array(truth)
    xy = centres(table[:, :2], transform)
    xy[:, 0] = (xy[:, 0] + 180) % 360 - 180
    layer = write_points(tmp_path / "a.gpkg", xy, 4326, c=table[:, 2])
    assert sampled(transform, RASTER=image, LABELS=layer, FIELD="c")[0] == truth
