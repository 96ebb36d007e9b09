"""geoholdout:applymodel, which maps an image with a saved model."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.mapping.model_file import read_model
from ...core.progress import Progress
from ...core.samples.sample_summary import summarise_samples
from ...core.workflows.applymodel import ApplyOptions, apply_model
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
from ..parameters.model import add_threads
from ..parameters.samples import add_image
from ..parameters.split import add_prediction_area, read_prediction_area


class ApplyModelAlgorithm(Algorithm):
    """Maps an image with the model file of Improve the map, and estimates that map's score."""

    GROUP = "fieldwork"
    TAGS = "classify,predict,saved model,tiles,batch,inference"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on which images a saved model can map."""
        return tr("Apply a saved model"), tr(
            "Maps an image with the model that Improve the map has saved, and says how good that "
            "map will be. It needs no labels, and fits no model.\n"
            "The image may be another tile, place or date with the same bands."
        )

    def define(self, form: Form) -> None:
        """Add the model file, the image and the area, and the maps and points as outputs."""
        form.model(
            "MODEL_FILE", tr("Model file"), tr("The model that Improve the map has written.")
        )
        add_image(form, optional=False)
        form.rasters(
            "EXTRA_RASTERS",
            tr("Further rasters"),
            tr("Those that the model was trained with, for this area."),
        )
        add_prediction_area(form.advanced)
        add_second_date(form)
        add_threads(form)
        form.advanced.integer("SEED", tr("Seed"), tr("It draws the check points."), 0, least=0)
        add_maps(form, uncertainty_by_default=False)
        add_finishing(form)
        add_check_points(form, by_default=False)
        form.report_outputs(report_by_default=False, record_by_default=False)

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Read the model, predict the image, and write the finished map and the report."""
        if arguments["MODEL_FILE"] is None:
            raise InputError("There is no model. Give the MODEL_FILE of Improve the map.")
        model = read_model(arguments["MODEL_FILE"].path)
        image = arguments["RASTER"]
        options = ApplyOptions(
            area=read_prediction_area(arguments, image.crs, progress.part(0, 0)),
            keep_radiometry=arguments["KEEP_RADIOMETRY"],
            normalise=arguments["NORMALISE"],
            threads=arguments["THREADS"],
        )
        final = apply_model(model, image, options, progress.part(0, 0.1))
        finishing = read_finishing(arguments, options.area, outputs)
        with writing_final_map(
            final, finishing, arguments, outputs, progress.part(0.1, 1)
        ) as finished:
            parts = finished.final.parts(finished.maps)
        outputs.report({"samples": summarise_samples(model.samples), **parts}, progress)
