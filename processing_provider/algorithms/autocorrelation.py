"""geoholdout:autocorrelation"""

from __future__ import annotations

from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.loading import load_samples
from ...core.workflows.autocorrelation import Correlation, image_correlation, label_correlation
from .. import compat
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs, Table
from ..parameters.form import Form
from ..parameters.samples import has_labels, read_sample_source
from ..parameters.values import add_values, read_image_surface, read_lags, read_points


class AutocorrelationAlgorithm(Algorithm):
    ID = "autocorrelation"
    GROUP = "autocorrelation"
    TAGS = "moran,geary,correlogram,spatial dependence"

    def displayName(self) -> str:
        return tr("Moran's I and Geary's C")

    def shortHelpString(self) -> str:
        return tr(
            "Tests whether neighbours are more alike than chance, and draws the correlogram with "
            "the distance at which that fades.\n"
            "It measures the points or the labels if there are any, and else the image. Classes "
            "are measured through one indicator each, so their codes do not matter.\n"
            "Pixels have binary queen weights, and points their eight nearest neighbours."
        )

    def define(self, form: Form) -> None:
        add_values(form)
        form.layer_output(
            "OUTPUT", tr("Correlogram"), tr("distance, moran_i, geary_c and pairs."), compat.TABLE
        )
        form.report_outputs()
        form.figures(
            MORAN_I=tr("Moran's I"),
            GEARY_C=tr("Geary's C"),
            P_VALUE=tr("Two-sided p of Moran's I"),
            Z_SCORE=tr("z of Moran's I"),
            GEARY_P_VALUE=tr("Two-sided p of Geary's C"),
            RANGE=tr("Distance at which Moran's I falls to 0.05"),
        )
        form.words(UNIT=tr("Distance unit"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        correlation = self._measure(arguments, progress.part(0, 0.9))
        overall, by_lag = correlation.overall, correlation.correlogram
        outputs.figures(
            MORAN_I=overall.moran,
            GEARY_C=overall.geary,
            P_VALUE=overall.moran_p,
            Z_SCORE=overall.moran_z,
            GEARY_P_VALUE=overall.geary_p,
            RANGE=by_lag.fades_at,
            UNIT=correlation.unit,
        )
        if outputs.wanted("OUTPUT"):
            table = Table(
                {
                    "distance": (float, by_lag.distance),
                    "moran_i": (float, by_lag.moran),
                    "geary_c": (float, by_lag.geary),
                    "pairs": (compat.Count, by_lag.pairs),
                }
            )
            outputs.layer("OUTPUT", table, progress.part(0.9, 1))
        outputs.report({"correlation": correlation}, progress)

    def _measure(self, arguments: Arguments, progress: Progress) -> Correlation:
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
