"""geoholdout:applicability"""

from __future__ import annotations

from contextlib import ExitStack

from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.applicability import prepare_maps
from .. import styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.model import add_model
from ..parameters.samples import add_samples, add_target_rasters
from ..parameters.split import add_split
from .evaluate import read_request

#: By output: the map's name in the core, and its style.
MAPS = {
    "PREDICTION": ("prediction", styles.prediction),
    "DISSIMILARITY": ("dissimilarity", styles.dissimilarity),
    "OUTPUT": ("inside", styles.applicability),
    "EXPECTED_SCORE": ("expected", styles.expected_score),
}


class ApplicabilityAlgorithm(Algorithm):
    GROUP = "fieldwork"
    TAGS = "area of applicability,AOA,dissimilarity index,predict,classify,extrapolation"

    def about(self) -> tuple[str, str]:
        return tr("Map and area of applicability"), tr(
            "Fits the model to all labels and predicts the whole image, or another scene.\n"
            "Beside the map, it shows how unlike the training samples each pixel is, where that "
            "is beyond what the spatial folds tested, and where the map is likely wrong."
        )

    def define(self, form: Form) -> None:
        add_samples(form)
        form.raster(
            "TARGET_RASTER",
            tr("Image to map, if another"),
            tr("Another scene or date with the same bands. The outputs are then on its grid."),
        )
        add_target_rasters(form)
        add_split(form)
        add_model(form)
        form.raster_output(
            "PREDICTION", tr("Predicted map"), tr("Numbers, or classes with names and colours.")
        )
        form.raster_output(
            "DISSIMILARITY",
            tr("Dissimilarity index"),
            tr("The distance to the most similar training sample, over the mean among them."),
        )
        form.raster_output(
            "OUTPUT", tr("Area of applicability"), tr("1 inside, 0 outside, 255 for no data.")
        )
        form.raster_output(
            "EXPECTED_SCORE",
            tr("Expected score"),
            tr("The chance that each pixel's class is right, or the score of numbers like it."),
        )
        form.report_outputs()
        form.figures(RANGE=tr("Range of the residuals at the labels"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        request = read_request(arguments, progress.part(0, 0.01))
        target = arguments["TARGET_RASTER"]
        wanted = [key for name, (key, _) in MAPS.items() if outputs.wanted(name)]
        mapper = prepare_maps(request, target, wanted, progress.part(0, 0.5))
        with ExitStack() as files:
            writers = {
                key: files.enter_context(outputs.raster_tiles(name, mapper.layouts[key], style))
                for name, (key, style) in MAPS.items()
                if outputs.wanted(name)
            }
            for window, maps in mapper.tiles(progress.part(0.5, 1)):
                for key, write in writers.items():
                    write(window, [maps[key]])
        progress.note(mapper.coverage.finding)
        outputs.figures(RANGE=mapper.range)
        outputs.report({**mapper.sections, "coverage": mapper.coverage}, progress, mapper.splitting)
