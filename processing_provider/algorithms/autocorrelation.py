"""geoholdout:autocorrelation, which tests for spatial autocorrelation."""

from __future__ import annotations

from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.loading.load_samples import load_samples
from ...core.workflows.autocorrelation import Correlation, image_correlation, label_correlation
from .. import compat
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.samples import has_labels, read_sample_source
from ..parameters.values import add_values, read_image_surface, read_lags, read_points
from ..tables import lag_table


class AutocorrelationAlgorithm(Algorithm):
    """Computes Moran's I, Geary's C and their correlogram for points, labels or an image."""

    GROUP = "autocorrelation"
    TAGS = "moran,geary,correlogram,spatial dependence"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on what is measured and with which weights."""
        return tr("Moran's I and Geary's C"), tr(
            "Tests whether neighbours are more alike than chance, and draws the correlogram with "
            "the distance at which that fades.\n"
            "It measures the points or the labels if there are any, and else the image. Classes "
            "are measured through one indicator each, so their codes do not matter.\n"
            "Pixels have binary queen weights, and points their eight nearest neighbours."
        )

    def define(self, form: Form) -> None:
        """Add the values to measure and the lags, and the correlogram as an output."""
        add_values(form)
        form.layer_output(
            "OUTPUT", tr("Correlogram"), tr("distance, moran_i, geary_c and pairs."), compat.TABLE
        )
        form.report_outputs()

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Measure the autocorrelation, and write the correlogram and the report."""
        correlation = self._measure(arguments, progress.part(0, 0.9))
        if outputs.wanted("OUTPUT"):
            by_lag = correlation.correlogram
            table = lag_table(by_lag, moran_i=by_lag.moran, geary_c=by_lag.geary)
            outputs.layer("OUTPUT", table, progress.part(0.9, 1))
        outputs.report({"correlation": correlation}, progress)

    def _measure(self, arguments: Arguments, progress: Progress) -> Correlation:
        """Return the autocorrelation of the points, or else the labels, or else the image."""
        lags = read_lags(arguments)
        reading = progress.part(0, 0.4)
        measuring = progress.part(0.4, 1)
        if arguments["POINTS"]:
            samples = read_points(arguments, reading)
        elif has_labels(arguments):
            source = read_sample_source(arguments, reading.part(0, 0.3), needs_image=False)
            samples = load_samples(source, reading.part(0.3, 1))
        else:
            return image_correlation(read_image_surface(arguments, reading), lags, measuring)
        return label_correlation(samples, lags, measuring)
