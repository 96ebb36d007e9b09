"""geoholdout:applicability, which says where a map can be trusted without any new label.

The area of applicability is where pixels are as like the training samples as the tested ones were.
"""

from __future__ import annotations

from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.applicability import ApplicabilityRun, run_applicability
from ...core.workflows.improve import ImproveOptions
from ...core.workflows.judging import Judging, judge_maps
from .. import styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.check_points import add_check_points, check_count, write_check_points
from ..parameters.form import Form
from ..parameters.given_maps import add_given_maps, read_given_maps
from ..parameters.maps import add_second_date, wanted_maps, write_maps
from ..parameters.model import add_model, add_model_record
from ..parameters.samples import add_image_to_map, add_samples
from ..parameters.split import add_split
from .evaluate import read_request

#: By output: the map's name in the core, and its style.
MAPS = {
    "PREDICTION": ("prediction", styles.prediction),
    "DISSIMILARITY": ("dissimilarity", styles.dissimilarity),
    "OUTPUT": ("inside", styles.applicability),
    "EXPECTED_SCORE": ("expected", styles.expected_score),
    "DISAGREEMENT": ("disagreement", styles.prediction),
}


class ApplicabilityAlgorithm(Algorithm):
    """Makes a map or takes a finished one, and estimates its score and where it is wrong."""

    GROUP = "judge"
    TAGS = "area of applicability,AOA,dissimilarity index,predict,classify,extrapolation,judge"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on making a map or judging a finished one."""
        return tr("Map and area of applicability"), tr(
            "Fits the model to all labels and predicts the whole image, or another scene.\n"
            "Beside the map, it shows how unlike the training samples each pixel is, where that "
            "is beyond what the spatial folds tested, and where the map is likely wrong.\n"
            "Or give it a finished map from any tool, with its image and labels. It estimates that "
            "map's score with no new label, and tells which of two maps is probably better."
        )

    def define(self, form: Form) -> None:
        """Add the samples, any finished maps, the split, the model, and the `MAPS` as outputs."""
        add_samples(form)
        add_image_to_map(form)
        add_given_maps(form)
        add_second_date(form)
        add_split(form.advanced, area_form=form)
        add_model(form)
        add_model_record(form)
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
        form.raster_output(
            "DISAGREEMENT",
            tr("Where two maps differ"),
            tr(
                "0 where they agree, 1 where the first is probably right, 2 where the other is, "
                "and 3 where nothing tells."
            ),
        )
        add_check_points(form)
        form.report_outputs()
        form.figures(RANGE=tr("Range of the residuals at the labels"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Judge the given maps or else fit a model, and write the rasters, points and report."""
        request = read_request(arguments, progress.part(0, 0.01))
        given_maps = read_given_maps(arguments)
        judging_progress = progress.part(0.01, 0.5)
        result: ApplicabilityRun | Judging
        if given_maps:
            options = ImproveOptions(
                target=arguments["TARGET_RASTER"],
                keep_radiometry=arguments["KEEP_RADIOMETRY"],
                normalise=arguments["NORMALISE"],
            )
            result = judge_maps(request, given_maps, options, judging_progress)
        else:
            result = run_applicability(request, arguments["TARGET_RASTER"], judging_progress)

        mapper = result.mapper(wanted_maps(MAPS, outputs), request.trial.threads)
        write_maps(mapper, MAPS, outputs, progress.part(0.5, 1))
        # A map that was not written is still among the results, as None.
        outputs.results.update({name: outputs.results.get(name) for name in MAPS})
        if outputs.wanted("CHECK_POINTS"):
            points = result.check_points(check_count(arguments), arguments["SEED"])
            write_check_points(
                points, result.splitting.samples.labels, outputs, progress.part(1, 1)
            )
        outputs.figures(RANGE=result.range)
        outputs.report(result.parts(mapper), progress, result.splitting)
