"""geoholdout:semivariogram, which measures the range of spatial autocorrelation."""

from __future__ import annotations

from ...core.autocorrelation.fit import MODELS
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.loading.load_samples import load_samples
from ...core.workflows.semivariogram import Ranges, image_ranges, point_ranges
from .. import compat
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.samples import has_labels, read_sample_source
from ..parameters.values import add_values, read_image_surface, read_lags, read_points
from ..tables import lag_table


class SemivariogramAlgorithm(Algorithm):
    """Fits a semivariogram to an image or to points, and recommends a block size and a buffer."""

    GROUP = "autocorrelation"
    TAGS = "variogram,range,sill,nugget,anisotropy,geostatistics"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on the ranges that are given."""
        return tr("Semivariogram"), tr(
            "Measures how far the values of an image, or of points, resemble each other, from all "
            "pairs and in four directions, and recommends a block size and a buffer.\n"
            "With labels, it adds the range inside each class, and that of the within-class "
            "residuals, which is the one that drives leakage.\n"
            "Ranges are practical ranges. Where the curve has no structure or no sill, STRUCTURE "
            "says so and RANGE is null."
        )

    def define(self, form: Form) -> None:
        """Add the values, the lags and the variogram model, and the curve as an output."""
        add_values(form)
        form.choice(
            "VARIOGRAM_MODEL",
            tr("Model"),
            tr("Fitted with a nugget, with weights of pairs over squared distance."),
            [tr("Best fit"), tr("Spherical"), tr("Exponential"), tr("Gaussian")],
        )
        form.layer_output(
            "OUTPUT", tr("Semivariogram"), tr("distance, semivariance and pairs."), compat.TABLE
        )
        form.report_outputs()

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Measure the ranges, and write the empirical semivariogram and the report."""
        ranges, legend = self._measure(arguments, progress.part(0, 0.9))
        if outputs.wanted("OUTPUT"):
            curve = ranges.overall
            table = lag_table(curve, semivariance=curve.semivariance)
            outputs.layer("OUTPUT", table, progress.part(0.9, 1))
        outputs.report({"ranges": ranges, "legend": legend}, progress)

    def _measure(self, arguments: Arguments, progress: Progress) -> tuple[Ranges, dict[str, str]]:
        """Return the ranges, and the names of the classes that they were measured in."""
        """Return the ranges of the points, or else of the image and within any labelled classes."""
        lags = read_lags(arguments)
        choices = (None, *MODELS)  # None takes the best fit.
        model = choices[arguments["VARIOGRAM_MODEL"]]
        if arguments["POINTS"]:
            points = read_points(arguments, progress.part(0, 0.1))
            return point_ranges(points, arguments["FIELD"], lags, model, progress.part(0.1, 1)), {}
        samples = None
        if has_labels(arguments):
            source = read_sample_source(arguments, progress.part(0, 0.05))
            samples = load_samples(source, progress.part(0.05, 0.2))
        surface = read_image_surface(arguments, progress.part(0.2, 0.6))
        ranges = image_ranges(surface, samples, lags, model, progress.part(0.6, 1))
        return ranges, samples.class_legend if samples else {}
