"""geoholdout:mapaccuracy, which measures a finished map against a reference sample."""

from __future__ import annotations

from dataclasses import replace

from ...core.fieldwork.reference_sample import SKIPPED
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.first_screen import accuracy_caveats
from ...core.samples.labels.task import Task
from ...core.samples.loading.label_layer import PLAN_FIELDS
from ...core.workflows.mapaccuracy import assess_map
from ...core.workflows.steps.map_sketches import sketch_of_checked_map
from ...core.workflows.steps.reference_points import MapRequest
from .. import compat
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.given_maps import add_other_map, read_other_names
from ..parameters.predictions import add_class_names, read_class_names
from ..parameters.samples import add_task
from ..parameters.statement import add_statement, add_title, write_statement
from ..tables import area_table, number_table


class MapAccuracyAlgorithm(Algorithm):
    """Estimates a map's accuracy and its classes' areas from a probability sample."""

    GROUP = "measure"
    TAGS = "Olofsson,area estimation,accuracy assessment,error matrix,stratified,disagreement"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on which samples are valid."""
        return tr("Map accuracy and areas"), tr(
            "Estimates a class map's accuracy and its classes' true areas, or the error and the "
            "true mean of a map of numbers, with 95 % intervals.\n"
            "The labels must be a probability sample: random or systematic over the map, or "
            "a sampling plan of this or an earlier map. Points that plainly are none, such as "
            "places that are easy to reach, are refused. So are points that the map was trained on."
        )

    def define(self, form: Form) -> None:
        """Add the map and the sample with its design, and the table and statement as outputs."""
        form.raster(
            "MAP", tr("Map"), tr("One band of whole class codes, or of numbers."), optional=False
        )
        form.vector(
            "LABELS",
            tr("Reference sample"),
            tr("The points of a probability sample, in any CRS."),
            compat.ANY_LAYER,
            optional=False,
        )
        form.field(
            "FIELD",
            tr("Label field"),
            tr("The true class, by code or name; or the true number."),
            "LABELS",
            "label",
        )
        add_other_map(form)
        add_task(form.added)
        add_class_names(form)
        form.vector(
            "AREA",
            tr("Sampled area"),
            tr("Polygons, if only this part of the map was sampled. All figures are then for it."),
            compat.POLYGON_LAYER,
        )
        form.advanced.field(
            "CLUSTER_FIELD",
            tr("Cluster field"),
            tr("The plot that each point belongs to, if plots were drawn and not single points."),
            "LABELS",
        )
        form.advanced.field(
            "WEIGHT_FIELD",
            tr("Weight field"),
            tr("The area that each point stands for, in any unit. Unset, a sampling plan's own."),
            "LABELS",
        )
        form.advanced.switch(
            "ZERO_IS_LABEL",
            tr("0 is a class, or a measured value"),
            tr("In the map and in the labels. Otherwise that is told from the points."),
        )
        form.layer_output(
            "OUTPUT",
            tr("Areas and accuracies"),
            tr(
                "A row per class: its area in hectares, and user's and producer's accuracy. "
                "For numbers, "
                "a row per figure."
            ),
            compat.TABLE,
        )
        form.report_outputs()
        add_title(form)
        add_statement(
            form,
            tr(
                "For a client: the map with its accuracy and its areas, and on a second page the "
                "method."
            ),
        )

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Assess the map, and write the table of estimates, the report and the statement."""
        request = read_map_request(arguments, progress.part(0, 0.1))
        checked = assess_map(request, progress.part(0.1, 0.9))
        if outputs.wanted("OUTPUT") and checked.assessment:
            outputs.layer("OUTPUT", area_table(checked.assessment), progress.part(0.9, 1))
        if outputs.wanted("OUTPUT") and checked.numbers:
            outputs.layer("OUTPUT", number_table(checked.numbers), progress.part(0.9, 1))
        outputs.report(checked.sections(), progress)
        for caveat in accuracy_caveats(outputs.record):
            progress.warn(caveat)
        if outputs.wanted("STATEMENT"):
            write_statement(outputs, sketch_of_checked_map(request, checked, progress.part(1, 1)))


def read_map_request(arguments: Arguments, progress: Progress) -> MapRequest:
    """Return the map, and the reference points in its CRS with their sampling design."""
    source = arguments["MAP"]
    points = arguments["LABELS"]
    area = arguments["AREA"]
    label = points.field(arguments["FIELD"])
    weight = arguments["WEIGHT_FIELD"]
    # The fields of the sampling design, by their role, as the layer spells them.
    fields = {name: points.field(name) for name in (*PLAN_FIELDS, SKIPPED) if points.has(name)}
    if weight:
        fields["weight"] = points.field(weight)
    fields = {role: name for role, name in fields.items() if name != label}
    group = arguments["CLUSTER_FIELD"]
    layer = points.read(label, source.crs, progress, group=group, features=[*fields.values()])
    design = {role: layer.attributes[name] for role, name in fields.items()}
    return MapRequest(
        source,
        replace(layer, attributes=design),
        read_class_names(arguments),
        arguments["ZERO_IS_LABEL"],
        bool(weight),
        area.read(None, source.crs, progress.part(1, 1), needs_field=False) if area else None,
        Task(arguments["TASK"]),
        arguments.get("OTHER_MAP"),
        read_other_names(arguments),
    )
