"""geoholdout:trainingjobs, which lets a model that trains elsewhere be diagnosed.

A job is one training and test set, as a file. The manifest is the record that lists the jobs.
"""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.record import record_text
from ...core.workflows.steps.job_files import MANIFEST
from ...core.workflows.trainingjobs import MOST_JOBS, write_jobs
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.model import add_metric, add_sample_limit
from ..parameters.samples import add_samples
from ..parameters.split import add_split
from ..parameters.target import add_target
from .diagnose import read_diagnosis


class TrainingJobsAlgorithm(Algorithm):
    """Writes each training that a diagnosis needs as a file, for the user's own model."""

    GROUP = "validation"
    TAGS = "deep learning,neural network,PyTorch,cluster,Slurm,export,leakage"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on training the jobs and handing them back."""
        return tr("Training jobs for your own model"), tr(
            "Writes the trainings that a diagnosis needs as files, for a model that trains "
            "anywhere, such as a network on a cluster.\n"
            "Train once per job, save the predictions beside it, and give the folder to Diagnose. "
            "The first few jobs give a provisional verdict."
        )

    def define(self, form: Form) -> None:
        """Add the samples, the split and the target, and the folder of jobs as an output."""
        add_samples(form)
        add_split(form)
        add_target(form)
        add_metric(form)
        add_sample_limit(form)
        form.integer(
            "MAX_JOBS",
            tr("Most trainings"),
            tr("More give further repeats, and so a standard deviation for each score."),
            MOST_JOBS,
        )
        form.folder_output(
            "OUTPUT", tr("Jobs"), tr("A folder for job_NN.npz and their manifest."), by_default=True
        )
        form.figures(JOB_COUNT=tr("Jobs"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Write the jobs and their manifest into the folder."""
        if not outputs.wanted("OUTPUT"):
            raise InputError("Give a folder for the jobs as OUTPUT.")
        loaded = read_diagnosis(arguments, progress.part(0, 0.5))
        (folder, drafts) = outputs.folder("OUTPUT")
        most = arguments["MAX_JOBS"]
        rest = progress.part(0.5, 1)
        written = write_jobs(loaded, most, folder, drafts, rest)
        outputs.figures(JOB_COUNT=len(written.jobs.trainings))
        outputs.report(written.sections(rest), progress)
        (drafts / MANIFEST).write_text(record_text(outputs.record), encoding="utf-8")
