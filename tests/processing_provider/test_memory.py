"""QGIS stays open for days, so a run must give back what it took."""

import gc

import pytest
from qgis.core import QgsProcessingException, QgsProcessingFeedback

from geoholdout.core.samples.rasters.raster import Raster
from geoholdout.core.samples.samples import Samples
from geoholdout.processing_provider.outputs import Outputs


def alive():
    gc.collect()
    return {id(each) for each in gc.get_objects() if type(each) in (Samples, Raster, Outputs)}


def test_a_refused_run_keeps_no_samples_and_no_open_image(run, scene):
    before = alive()
    with pytest.raises(QgsProcessingException, match="9 components"):
        run("evaluate", **scene, PCA=9)
    assert alive() <= before


def test_a_cancelled_run_keeps_no_samples_and_no_open_image(run, scene):
    before, feedback, during = alive(), QgsProcessingFeedback(), set()

    def cancel(percent):
        if percent > 40 and not during:
            during.update(alive())
            feedback.cancel()

    feedback.progressChanged.connect(cancel)
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("diagnose", feedback=feedback, **scene, MODEL=6, REPEATS=1)
    assert during - before
    assert alive() <= before
