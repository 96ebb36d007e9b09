"""geoholdout:diagnose, which tells neighbour leakage from a failure to generalise."""

from __future__ import annotations

from functools import partial
from typing import Any

from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.diagnose import LoadedDiagnosis, diagnose, load_diagnosis, run_diagnosis
from ...core.workflows.trainingjobs import diagnose_by_jobs
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.check_points import add_check_points, check_count, write_check_points
from ..parameters.form import Form
from ..parameters.jobs import add_jobs, check_unchanged, manifest_of, with_manifest
from ..parameters.model import add_further_fits, add_model, add_model_record
from ..parameters.samples import add_samples
from ..parameters.split import add_split
from ..parameters.target import add_target, read_target
from .errormap import add_error_outputs, write_errors
from .evaluate import EvaluateAlgorithm, add_validation_outputs, read_request, write_validation


class DiagnoseAlgorithm(Algorithm):
    """Explains the drop from a random to a spatial split, and says which score to quote."""

    GROUP = "diagnose"
    TAGS = EvaluateAlgorithm.TAGS

    def about(self) -> tuple[str, str]:
        """Return the title, and help on what a diagnosis tells."""
        return tr("Diagnose"), tr(
            "Start here. From an image and its labels alone, this tells whether a random split's "
            "score is inflated by neighbour leakage, whether the model fails to generalise, or "
            "both, and which score to quote for what.\n"
            "It measures the autocorrelation, chooses blocks and a buffer, checks the buffer by "
            "its curve, and splits the drop into its causes. It estimates the score of "
            "the area that you will map from that area's own pixels, and judges another region or "
            "date by its image, or measures it with target labels."
        )

    def define(self, form: Form) -> None:
        """Add an evaluation's parameters, the target, and the check points and errors."""
        add_samples(form)
        add_split(form.advanced, area_form=form)
        add_model(form)
        add_further_fits(form)
        add_validation_outputs(form)
        add_target(form)
        add_model_record(form)
        add_jobs(form)
        form.advanced.number(
            "REQUIRED_SCORE",
            tr("Required score"),
            tr(
                "The least score, or the most error, on the target, in the area to be mapped, or "
                "else in a new region. It is met or missed only if the whole interval agrees."
            ),
        )
        add_check_points(form)
        add_error_outputs(form, "ERRORS")

    def read(self, parameters: dict[str, Any], context: Any) -> Arguments:
        """Return the arguments. With a folder of training JOBS, most come from its manifest."""
        given = super().read(parameters, context)
        return with_manifest(self, given, parameters, context) if given["JOBS"] else given

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Diagnose by fitting models, or from the JOBS' predictions, and write the outputs."""
        examine = diagnose
        if arguments["JOBS"]:
            manifest = manifest_of(arguments)
            check_unchanged(manifest, arguments, progress.part(0, 0))
            fingerprints = [job["fingerprint"] for job in manifest["jobs"]["trainings"]]
            examine = partial(diagnose_by_jobs, manifest["inputs"]["MAX_JOBS"], fingerprints)
        loaded = read_diagnosis(arguments, progress.part(0, 0.07))
        run = run_diagnosis(loaded, progress.part(0.07, 0.96), examine)
        validation = run.findings.validation
        unlabelled = run.findings.unlabelled
        pool = unlabelled.check_pool(validation.splitting.samples.all_sites) if unlabelled else None
        points = pool.draw(check_count(arguments), arguments["SEED"]) if pool else None
        if not run.findings.coverage:
            progress.note("There are no check points, since no image of the area is given.")
        write_check_points(
            points, validation.splitting.samples.labels, outputs, progress.part(0.96, 0.96)
        )
        write_errors(run.scoring, "ERRORS", outputs, progress.part(0.96, 0.96))
        write_validation(validation, outputs, progress)
        outputs.report(run.parts(), progress, validation.splitting)


def read_diagnosis(arguments: Arguments, progress: Progress) -> LoadedDiagnosis:
    """Return the inputs of a diagnosis, with the samples and any target loaded."""
    request = read_request(arguments, progress.part(0, 0.1))
    target = read_target(arguments, progress.part(0.1, 0.2))
    required = arguments.get("REQUIRED_SCORE")
    return load_diagnosis(
        request, target, arguments["TARGET_RASTER"], required, progress.part(0.2, 1)
    )
