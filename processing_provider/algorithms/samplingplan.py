"""geoholdout:samplingplan, which says where to collect labels."""

from __future__ import annotations

from dataclasses import replace

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.labels.task import Task
from ...core.samples.maps.class_map import looks_like_numbers
from ...core.workflows.samplingplan import (
    SITES,
    ValidationPlan,
    plan_for_numbers,
    plan_training,
    plan_validation,
)
from .. import compat, styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.samples import add_task
from ..tables import training_site_table, validation_site_table

#: The parameters that apply to only one kind of plan, and are refused in the other.
TRAINING_ONLY = ("RASTER", "AREA", "RANGE")
VALIDATION_ONLY = ("MARGIN", "MIN_PER_CLASS")


class SamplingPlanAlgorithm(Algorithm):
    """Chooses new training sites, or draws a random sample to validate a map."""

    GROUP = "fieldwork"
    TAGS = "field work,active learning,stratified random sample,sample size,validation points"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on the two kinds of plan."""
        return tr("Sampling plan"), tr(
            "With a dissimilarity raster: new training sites where the model is least applicable, "
            "spread in space and in spectrum, at least a range apart.\n"
            "With a class map: a stratified random sample to validate it, sized for a wanted "
            "margin. With a map of numbers: a simple random one. Fill in its field 'label', and "
            "give it to Map accuracy and areas."
        )

    def define(self, form: Form) -> None:
        """Add the inputs of both kinds of plan, and the sites as an output."""
        form.raster(
            "DISSIMILARITY",
            tr("Dissimilarity raster, for training sites"),
            tr("The dissimilarity index that the area of applicability wrote."),
        )
        form.raster(
            "RASTER", tr("Image"), tr("The image behind that raster, to spread sites in spectrum.")
        )
        form.vector(
            "AREA",
            tr("Accessible area"),
            tr("Polygons that training sites must lie in."),
            compat.POLYGON_LAYER,
        )
        form.raster(
            "MAP",
            tr("Map, for a validation sample"),
            tr("Classes, which are the strata, or numbers."),
        )
        form.integer(
            "COUNT",
            tr("Sites"),
            tr("Unset, 50 training sites, as many as the margin needs, or 100 for numbers."),
        )
        form.number(
            "MARGIN",
            tr("Wanted margin of overall accuracy (unset: 0.05)"),
            tr("Half the width of its 95 % interval, as a share."),
        )
        advanced = form.advanced
        advanced.number(
            "RANGE",
            tr("Least distance (m; unset: the range)"),
            tr("Between training sites. Unset, the range at the labels, as far as there is room."),
        )
        advanced.integer(
            "MIN_PER_CLASS",
            tr("Least sites per class (unset: 50)"),
            tr("Rare classes get this many. Unset, fewer if the count is small."),
            least=2,
        )
        advanced.number(
            "EXPECTED_ACCURACY",
            tr("Expected accuracy"),
            tr("0.5 reaches the margin for any map. A better map needs fewer samples."),
            0.5,
        )
        add_task(form.added)
        advanced.switch(
            "ZERO_IS_LABEL", tr("0 in the map is a class"), tr("Otherwise it is unmapped.")
        )
        advanced.integer("SEED", tr("Seed"), tr("One seed gives one result."), 0, least=0)
        form.layer_output(
            "OUTPUT",
            tr("Sites to label"),
            tr("Points in the order of visiting, with an empty field 'label'."),
            compat.POINT_LAYER,
        )
        form.figures(
            SAMPLE_COUNT=tr("Sites"),
            RANGE_USED=tr("Least distance between training sites"),
            EXPECTED_MARGIN=tr("Expected margin of overall accuracy"),
        )

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Plan training sites from DISSIMILARITY, or validation sites from MAP, and write them."""
        dissimilarity = arguments["DISSIMILARITY"]
        map_raster = arguments["MAP"]
        if bool(dissimilarity) == bool(map_raster):
            raise InputError("Give DISSIMILARITY for training sites, or MAP for validation.")
        for name in VALIDATION_ONLY if dissimilarity else TRAINING_ONLY:
            if arguments[name] is not None:
                given = "DISSIMILARITY" if dissimilarity else "MAP"
                raise InputError(
                    "{name} does not apply with {given}. Unset it.", name=name, given=given
                )
        count = arguments["COUNT"]
        seed = arguments["SEED"]
        planning = progress.part(0, 0.95)
        if dissimilarity:
            area = arguments["AREA"]
            if area:
                area = area.read(None, dissimilarity.crs, progress.part(0, 0), needs_field=False)
            image = arguments["RASTER"]
            spacing = arguments["RANGE"]
            sites = plan_training(
                dissimilarity, image, area, count or SITES, spacing, seed, planning
            )
            outputs.figures(
                SAMPLE_COUNT=len(sites.sites), RANGE_USED=sites.spacing, EXPECTED_MARGIN=None
            )
            table = training_site_table(sites)
        else:
            plan = _validation_plan(arguments, planning)
            outputs.figures(
                SAMPLE_COUNT=len(plan.sites), RANGE_USED=None, EXPECTED_MARGIN=plan.margin
            )
            table = validation_site_table(plan)
        if outputs.wanted("OUTPUT"):
            outputs.layer("OUTPUT", table, progress.part(0.95, 1), styles.sites)


def _validation_plan(arguments: Arguments, progress: Progress) -> ValidationPlan:
    """Return a stratified sample of a class map, or a simple random one of a map of numbers."""
    source = arguments["MAP"]
    task = Task(arguments["TASK"])
    if task == Task.CLASSES or (task == Task.AUTOMATIC and not looks_like_numbers(source)):
        return plan_validation(
            source,
            arguments["COUNT"],
            arguments["MARGIN"],
            arguments["EXPECTED_ACCURACY"],
            arguments["MIN_PER_CLASS"],
            arguments["ZERO_IS_LABEL"],
            arguments["SEED"],
            progress,
        )
    for name in VALIDATION_ONLY:
        if arguments[name] is not None:
            raise InputError(
                "'{map}' is read as a map of numbers, to which {name} does not apply. Give COUNT "
                "instead, or set TASK to classes.",
                map=source.name,
                name=name,
            )
    source = replace(source, has_no_collar=arguments["ZERO_IS_LABEL"])
    return plan_for_numbers(source, arguments["COUNT"], arguments["SEED"], progress)
