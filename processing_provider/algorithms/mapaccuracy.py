"""geoholdout:mapaccuracy"""

from __future__ import annotations

from ...core.language import tr
from ...core.progress import Progress
from ...core.studies.assessing import assess_map
from .. import compat
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.predictions import add_class_names, read_class_names
from ..tables import area_table


class MapAccuracyAlgorithm(Algorithm):
    ID = "mapaccuracy"
    GROUP = "fieldwork"
    TAGS = "Olofsson,area estimation,accuracy assessment,error matrix,stratified,disagreement"

    def displayName(self) -> str:
        return tr("Map accuracy and areas")

    def shortHelpString(self) -> str:
        return tr(
            "Estimates a class map's accuracy, and its classes' true areas, with 95 % intervals.\n"
            "The labels must be a probability sample: random or systematic over the map, or "
            "random within its classes, as the sampling plan draws it. Training labels, or places "
            "chosen for being easy to reach, give figures that do not hold."
        )

    def define(self, form: Form) -> None:
        form.raster("MAP", tr("Class map"), tr("One band of whole class codes."), optional=False)
        form.vector(
            "LABELS",
            tr("Reference sample"),
            tr("The points of a probability sample, in any CRS."),
            compat.ANY_LAYER,
            optional=False,
        )
        form.field(
            "FIELD", tr("Label field"), tr("The true class, by code or name."), "LABELS", "label"
        )
        add_class_names(form)
        form.advanced.switch(
            "ZERO_IS_LABEL",
            tr("0 in the map is a class"),
            tr("Otherwise it is unmapped, unless some labels are 0."),
        )
        form.layer_output(
            "OUTPUT",
            tr("Areas and accuracies"),
            tr("A row per class: its area in hectares, and user's and producer's accuracy."),
            compat.TABLE,
        )
        form.report_outputs()
        form.figures(
            OVERALL_ACCURACY=tr("Overall accuracy"),
            OVERALL_MARGIN=tr("Its 95 % margin"),
            QUANTITY_DISAGREEMENT=tr("Quantity disagreement"),
            ALLOCATION_DISAGREEMENT=tr("Allocation disagreement"),
            SAMPLE_COUNT=tr("Samples"),
        )

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        source, legend = arguments["MAP"], read_class_names(arguments)
        layer = arguments["LABELS"].read(arguments["FIELD"], source.crs, progress.part(0, 0.1))
        found = assess_map(
            source, layer, legend, arguments["ZERO_IS_LABEL"], progress.part(0.1, 0.9)
        )
        accuracy = found.accuracy
        outputs.figures(
            OVERALL_ACCURACY=accuracy.overall.value,
            OVERALL_MARGIN=accuracy.overall.margin,
            QUANTITY_DISAGREEMENT=accuracy.quantity,
            ALLOCATION_DISAGREEMENT=accuracy.allocation,
            SAMPLE_COUNT=accuracy.counts.sum(),
        )
        if outputs.wanted("OUTPUT"):
            outputs.layer("OUTPUT", area_table(found), progress.part(0.9, 1))
        outputs.report({"assessment": found}, progress)
