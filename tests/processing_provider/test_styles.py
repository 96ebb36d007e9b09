"""Layers that QGIS loads arrive styled."""

import pytest
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRenderContext,
)

from geoholdout.core.reporting import palette


def loaded(run, algorithm, output, **parameters):
    context, project = QgsProcessingContext(), QgsProject.instance()
    context.setProject(project)
    target = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    source = run(algorithm, context, **parameters, **{output: target})[output]
    layer = QgsProcessingUtils.mapLayerFromString(source, context)
    styler = context.layerToLoadOnCompletionDetails(source).postProcessor()
    styler.postProcessLayer(layer, context, QgsProcessingFeedback())
    return context.takeResultLayer(layer.id())


def colours(layer):
    renderer, context = layer.renderer().clone(), QgsRenderContext()
    renderer.startRender(context, layer.fields())
    found = set()
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        symbol = renderer.symbolForFeature(feature, context)
        found.add(symbol and symbol.color().name())
    renderer.stopRender(context)
    return found - {None}


@pytest.mark.parametrize(("output", "count"), [("SPLIT", 5), ("PREDICTIONS", 2)])
def test_folds_and_errors(run, scene, output, count):
    assert len(colours(loaded(run, "evaluate", output, **scene, MODEL=6, REPEATS=1))) == count


def test_roles(run, scene, tmp_path):
    blocks = run("blocksplit", **scene, OUTPUT=tmp_path / "b.gpkg")["OUTPUT"]
    inputs = {"RASTER": scene["RASTER"], "BLOCKS": blocks, "BUFFER": 60}
    assert len(colours(loaded(run, "buffermask", "ZONES", **inputs))) == 3
    mask = loaded(run, "buffermask", "OUTPUT", **inputs)
    classes = mask.renderer().classes()
    assert [entry.label for entry in classes] == ["training", "test", "buffer"]


def test_the_maps_of_applicability(run, scene):
    inputs = {**scene, "MODEL": 6, "REPEATS": 1}
    for output, labels in (("OUTPUT", ["outside", "inside"]), ("PREDICTION", ["1", "2", "3"])):
        layer = loaded(run, "applicability", output, **inputs)
        assert [entry.label for entry in layer.renderer().classes()] == labels
    for output in ("DISSIMILARITY", "EXPECTED_SCORE"):
        layer = loaded(run, "applicability", output, **inputs)
        assert layer.renderer().type() == "singlebandpseudocolor"
        assert layer.renderer().classificationMin() < layer.renderer().classificationMax()


def test_hot_spots_and_sites(run, scene, tmp_path):
    labels = scene["LABEL_RASTER"]
    right = {"LABEL_RASTER": labels, "PREDICTION_RASTER": labels}
    assert len(colours(loaded(run, "samplingplan", "OUTPUT", MAP=labels, COUNT=30))) == 1
    points = run("scorepredictions", **right, PREDICTIONS=tmp_path / "p.gpkg")["PREDICTIONS"]
    blocks = loaded(run, "errormap", "OUTPUT", PREDICTIONS=points)
    assert blocks.renderer().classAttribute() == "hotspot"
    assert colours(blocks) == {palette.PALE.lower()}
