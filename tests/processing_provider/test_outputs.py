"""Outputs appear whole or not at all, and destroy nothing."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayer,
)
from scenes import centres, read_layer, read_raster, write_points

from geoholdout.core.staging import Staging


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def layers(path):
    source = ogr.Open(str(path))
    return {layer.GetName(): layer.GetFeatureCount() for layer in source}


def in_package(path, table):
    return f"ogr:dbname='{path}' table=\"{table}\" (geom)"


@pytest.fixture
def labels(scene, tmp_path):
    image = read_raster(scene["LABEL_RASTER"])
    names = np.array(["", "=SUM(1)", "森林", "$x$"])[image[image > 0]]
    layer = write_points(tmp_path / "labels.gpkg", centres(np.argwhere(image)), c=names)
    return {"RASTER": scene["RASTER"], "LABELS": layer, "FIELD": "c", "REPEATS": 1}


@pytest.mark.parametrize("when", [20, 75, 85, 93])
def test_a_cancel_leaves_earlier_results(run, labels, tmp_path, when):
    folder = tmp_path / "out"
    folder.mkdir()
    names = {"OUTPUT": "b.shp", "SAMPLES": "s.gpkg", "EXPORT": "folds", "RECORD": "r.json"}
    files = {name: folder / file for name, file in names.items()}
    run("blocksplit", **labels, **files)
    before, feedback = contents(folder), QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda share: feedback.cancel() if share > when else None)
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("blocksplit", **labels, **files, SEED=1, feedback=feedback)
    assert contents(folder) == before


def test_a_missing_folder_is_refused_before_the_work(run, labels, tmp_path):
    feedback, report = QgsProcessingFeedback(), tmp_path / "no" / "r.html"
    with pytest.raises(QgsProcessingException, match=r"Cannot write .*r\.html"):
        run("evaluate", **labels, SPLIT=tmp_path / "b.gpkg", REPORT=report, feedback=feedback)
    assert "Using" not in feedback.textLog()
    assert {path.name for path in tmp_path.iterdir() if "labels" not in path.name} == set()


def test_a_move_that_fails_puts_all_earlier_files_back(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    before, staging = contents(tmp_path), Staging()
    for name in ("a.txt", "z.txt"):
        staging.draft(tmp_path / name).write_text("new")
    (tmp_path / "z.txt").mkdir()
    with pytest.raises(IsADirectoryError):
        staging.commit()
    staging.discard()
    assert contents(tmp_path) == {**before, tmp_path / "z.txt": False}


def test_other_layers_of_a_geopackage_stay(run, labels, tmp_path):
    package = shutil.copy(labels["LABELS"], tmp_path / "project.gpkg")
    count = layers(package)["layer"]
    for size in (400, 600):
        found = run(
            "blocksplit",
            **labels,
            BLOCK_SIZE=size,
            OUTPUT=package,
            SAMPLES=in_package(package, "s"),
        )
        assert layers(package) == {"layer": count, "project": found["BLOCK_COUNT"], "s": count}
        assert QgsVectorLayer(found["OUTPUT"]).featureCount() == found["BLOCK_COUNT"]
    with pytest.raises(QgsProcessingException, match="would overwrite the layers of 'project"):
        run(
            "buffermask",
            RASTER=labels["RASTER"],
            BLOCKS=run("blocksplit", **labels, OUTPUT=tmp_path / "b.shp")["OUTPUT"],
            OUTPUT=package,
        )


def test_outputs_join_a_new_package_and_that_of_the_labels(run, labels, tmp_path):
    new, own = tmp_path / "new.gpkg", labels["LABELS"]
    run("blocksplit", **labels, OUTPUT=in_package(new, "b"), SAMPLES=in_package(new, "s"))
    run("blocksplit", **labels, OUTPUT=in_package(own, "blocks"))
    assert (set(layers(new)), set(layers(own))) == ({"b", "s"}, {"layer", "blocks"})
    for name, target in (("OUTPUT", in_package(own, "LAYER")), ("REPORT", own)):
        with pytest.raises(QgsProcessingException, match="would overwrite the input LABELS"):
            run("blocksplit", **labels, **{name: target})
    with pytest.raises(QgsProcessingException, match="would overwrite the output"):
        run("blocksplit", **labels, OUTPUT=in_package(new, "b"), SAMPLES=in_package(new, "b"))


def test_a_file_behind_an_input_is_not_overwritten(run, scene, tmp_path):
    image = shutil.copy(scene["RASTER"], tmp_path / "image.tif")
    gdal.Translate(str(tmp_path / "view.vrt"), str(image), format="VRT")
    (tmp_path / "link.tif").symlink_to(image)
    given = {**scene, "RASTER": tmp_path / "view.vrt"}
    for target in (image, tmp_path / "link.tif"):
        with pytest.raises(QgsProcessingException, match="would overwrite the input RASTER"):
            run("applicability", **given, OUTPUT=target)


def test_a_former_files_statistics_do_not_outlive_it(run, tmp_path):
    stale = tmp_path / "image.tif.aux.xml"
    stale.write_text("<PAMDataset><GeoTransform>0,1,0,0,0,1</GeoTransform></PAMDataset>")
    made = run("examplescene", SIZE=64, RASTER=tmp_path / "image.tif")["RASTER"]
    assert gdal.Open(made).GetGeoTransform()[1] == 10


def test_labels_stay_text_in_every_format(run, labels, tmp_path):
    for name, formula in (("s.shp", "=SUM(1)"), ("s.geojson", "=SUM(1)"), ("s.csv", "'=SUM(1)")):
        found = run("blocksplit", **labels, SAMPLES=tmp_path / name)
        assert set(read_layer(found["SAMPLES"])["label"]) == {formula, "森林", "$x$"}


def test_files_are_loaded_by_their_final_names(run, labels, tmp_path):
    context, project = QgsProcessingContext(), QgsProject()
    wanted = QgsProcessingOutputLayerDefinition(str(tmp_path / "blocks"), project)
    found = run("blocksplit", **labels, OUTPUT=wanted, context=context)
    assert Path(found["OUTPUT"]) == tmp_path / "blocks.gpkg"
    assert {key: v.name for key, v in context.layersToLoadOnCompletion().items()} == {
        found["OUTPUT"]: "Blocks"
    }
