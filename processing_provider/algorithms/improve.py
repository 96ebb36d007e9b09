"""geoholdout:improve, which makes the best map that the labels allow.

With new labels on the mapped image it also "teaches" the map: it trains on them too, and measures
the map by holding them out.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ...core.evaluation.models import Model
from ...core.language import tr
from ...core.mapping.model_file import write_model
from ...core.progress import Progress
from ...core.splits.methods import Method
from ...core.statistics.metrics import CHOICES
from ...core.workflows.evaluate import FitRequest, ModelSettings
from ...core.workflows.improve import ImproveOptions, improve
from ...core.workflows.steps.map_sketches import sketch_of_finished_map
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.check_points import add_check_points
from ..parameters.form import Form
from ..parameters.maps import (
    add_finishing,
    add_maps,
    add_second_date,
    read_finishing,
    writing_final_map,
)
from ..parameters.model import add_metric, add_sample_limit, add_tables, add_threads
from ..parameters.samples import add_image_to_map, add_samples, read_sample_source
from ..parameters.split import add_split, read_split_request
from ..parameters.statement import add_statement, add_title, write_statement
from ..parameters.teaching import add_teaching, read_earlier_round, read_new_label_layers


class ImproveAlgorithm(Algorithm):
    """Searches for better predictors and models, maps the image, and states the map's score."""

    GROUP = "make"
    TAGS = "classify,predict,feature selection,context,ensemble,uncertainty,ffs,active learning"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on what is tried and on giving new labels."""
        return tr("Improve the map"), tr(
            "Makes a better map from the same labels, and says how good it is. It tries each "
            "pixel's surroundings and other models, leaves out predictors that only tell the "
            "place, and normalises a second date of the same ground.\n"
            "The gain that it states comes from folds that the choice never saw. If nothing is "
            "better, it keeps the plain model.\n"
            "Where the map fails, label its check points and run it again with them as new "
            "labels. They teach the map, and measure it too."
        )

    def define(self, form: Form) -> None:
        """Add the samples and new labels, and the maps, model file and statement as outputs."""
        add_samples(form)
        add_image_to_map(form)
        add_teaching(form)
        add_second_date(form)
        add_split(form.advanced, Method.DISTANCE_MATCHED, area_form=form)
        self.removeParameter("WINDOW")  # Here it is a limit on the search, not a fixed window.
        form.advanced.integer(
            "WINDOW",
            tr("Widest window to try (pixels; unset: automatic)"),
            tr("Windows of 3, 7, 15 and 31 are tried, as far as the folds afford. 1 is none."),
        )
        add_metric(form)
        add_sample_limit(form)
        add_threads(form)
        add_maps(form, uncertainty_by_default=True)
        add_finishing(form)
        form.model_output(
            "MODEL_FILE",
            tr("Model file"),
            tr("The fitted model, for Apply a saved model. It holds the training samples too."),
        )
        add_check_points(form)
        add_tables(form)
        form.report_outputs()
        add_title(form)
        add_statement(
            form,
            tr(
                "With new labels, for a client: the taught map with its held-out accuracy and its "
                "areas, and on a second page the method."
            ),
        )

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Choose and fit a model, and write it, the finished map, the report and the statement."""
        source = read_sample_source(arguments, progress.part(0, 0.01))
        split_arguments = {**arguments, "WINDOW": 1, "REPEATS": arguments["REPEATS"] or 1}
        split = read_split_request(split_arguments, source.crs, progress.part(0.01, 0.01))
        trial = ModelSettings(
            Model(), threads=arguments["THREADS"], max_samples=arguments["MAX_SAMPLES"]
        )
        request = FitRequest(source, split, replace(trial, metric=CHOICES[arguments["METRIC"]]))
        label_progress = progress.quiet().part(0.01, 0.01)
        new_labels = read_new_label_layers(arguments, label_progress)
        finishing = read_finishing(arguments, split.area, outputs)
        finishing = replace(finishing, sketch=bool(new_labels) and outputs.wanted("STATEMENT"))
        options = ImproveOptions(
            target=arguments["TARGET_RASTER"],
            window=arguments["WINDOW"],
            keep_radiometry=arguments["KEEP_RADIOMETRY"],
            normalise=arguments["NORMALISE"],
            new_labels=new_labels,
            new_label_notes=tuple(label_progress.notes),
            required=arguments["REQUIRED_SCORE"],
            earlier=read_earlier_round(arguments, progress.part(0.01, 0.01)),
            finishing=finishing,
        )
        improved = improve(request, options, progress.part(0.01, 0.6))
        outputs.file("MODEL_FILE", partial(write_model, improved.map.model))
        mapping_progress = progress.part(0.6, 1)
        with writing_final_map(
            improved.map, finishing, arguments, outputs, mapping_progress
        ) as finished:
            parts = replace(improved, map=finished.final).parts(finished.maps)
            outputs.report(parts, progress, improved.splitting)
            if finishing.sketch:
                write_statement(outputs, sketch_of_finished_map(finished, finishing))
        if outputs.wanted("STATEMENT") and not new_labels:
            progress.warn("There is no statement, since no new labels have measured the map.")
            outputs.results["STATEMENT"] = None
