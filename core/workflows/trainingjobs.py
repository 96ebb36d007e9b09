"""The trainingjobs workflow, and the diagnosis of a model that has trained on those jobs.

A job is a file with one training set and the pixels to predict. The user trains a model on each
elsewhere, and saves its predictions beside it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..diagnosis.diagnosis import folds_like_the_map, plan_once, plan_repeated
from ..diagnosis.job_plan import DECISIVE, JobPlan
from ..errors import InputError
from ..evaluation.fit_plan import CrossValidation
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from ..splits.pretraining import PretrainingArea
from ..splits.validation_part import split_off_validation
from .blocksplit import SplitResult
from .diagnose import LoadedDiagnosis
from .evaluate import ModelSettings
from .steps.examination import Deployment, DiagnosisRunner, Findings
from .steps.job_files import JobFiles, Jobs, Training
from .steps.job_predictions import FolderModel, read_answers, read_pretrained
from .steps.job_tests import write_tests

#: The default limit on the number of jobs.
MOST_JOBS = 20


@dataclass(frozen=True)
class WrittenJobs:
    """The jobs of a folder, and the split that they come from."""

    splitting: SplitResult
    jobs: Jobs

    def sections(self, progress: Progress) -> dict[str, Any]:
        """Return the parts of the manifest."""
        return {**self.splitting.sections(progress), "jobs": self.jobs}


def write_jobs(
    loaded: LoadedDiagnosis, most: int, folder: Path, drafts: Path, progress: Progress
) -> WrittenJobs:
    """Write at `most` so many jobs to `drafts`, on their way to `folder`, and return them.

    The phases: plan the fits of a diagnosis, write a file for each distinct training set, and write
    the folds by which they are scored.
    """
    in_the_way = sorted(path.name for path in folder.glob("job_*"))
    if in_the_way:
        raise InputError(
            "{folder} holds {names} already. Write the jobs to an empty folder.",
            folder=folder,
            names=listed(in_the_way, 3),
        )
    loaded.splitting.check_fits_rasters()
    exam = DiagnosisRunner(loaded.splitting, loaded.trial, loaded.use, progress)
    samples = exam.splitting.samples
    plan = exam.splitting.plan
    files = _files(exam)
    jobs = _job_plan(exam, most)
    trainings = _trainings(jobs, exam)
    for done, training in enumerate(trainings):
        step = progress.part(done / len(trainings), (done + 1) / len(trainings))
        step.update(0)
        validation, apart = split_off_validation(samples, training.fold.train, plan, training.seed)
        clear = PretrainingArea.of(
            samples.sites, training.fold.train, training.rows, plan.config.window
        )
        files.write(training, validation, apart, clear.mask(step), drafts)
    write_tests(files, trainings, jobs.planned(), exam.resampler, drafts)
    progress.note(
        "Wrote {jobs}, the most telling first. Save each one's predictions beside it as "
        "job_NN_predicted.npy or .tif, and give the folder to Diagnose as JOBS.",
        jobs=counted(len(trainings), "job"),
    )
    return WrittenJobs(exam.splitting, Jobs(trainings, len(trainings), True))


def diagnose_by_jobs(
    most: int,
    fingerprints: list[str] | None,
    splitting: SplitResult,
    trial: ModelSettings,
    use: Deployment,
    progress: Progress,
) -> Findings:
    """Return the diagnosis from a folder's predictions, or a built-in model's on the same jobs.

    The phases: plan the jobs again and check them against the manifest's `fingerprints`, read the
    predictions that there are, and diagnose as far as those go.
    """
    exam = DiagnosisRunner(splitting, trial, use, progress)
    all_jobs = _job_plan(exam, most)
    model = exam.trial.model
    trainings = _trainings(all_jobs, exam)
    if isinstance(model, FolderModel):
        if [training.fingerprint for training in trainings] != fingerprints:
            raise InputError(
                "These inputs no longer give the jobs in '{folder}'. Use the release and the "
                "libraries that wrote them, or write the jobs again.",
                folder=model.folder.name,
            )
        model.answers.update(read_answers(model, _files(exam), trainings, progress))
        trainings = [replace(job, done=job.fold.training_key in model.answers) for job in trainings]
        pretrained = read_pretrained(model, _files(exam), trainings, progress)
        exam.trial = replace(exam.trial, pretrained=pretrained)
    else:
        trainings = [replace(training, done=True) for training in trainings]
    done = {training.fold.training_key for training in trainings if training.done}
    jobs = all_jobs.as_far_as(lambda fold: fold.training_key in done)
    unfinished = [job for job in trainings if not job.done]
    if jobs.steps[:1] != all_jobs.steps[:1]:
        first = {all_jobs.fold(member).training_key for member in all_jobs.steps[0]}
        raise InputError(
            "A first verdict needs the predictions of the jobs {numbers}. Save them as "
            "job_NN_predicted.npy or .tif.",
            numbers=listed(
                training.number for training in unfinished if training.fold.training_key in first
            ),
        )
    planned = jobs.planned()
    predictions = exam.store.predict(planned | _tests(exam, planned))
    if "whole" in predictions and np.isnan(predictions["whole"].further).any():
        del predictions["whole"]
        progress.note("Without predictions of the unlabelled pixels, their score is not estimated.")
    plan = splitting.plan.first(len(planned["spatial"].folds))
    result = exam.conclude(
        plan, predictions, exam.analysis.diagnosis(plan, predictions), _caveat(unfinished)
    )
    return replace(
        result, jobs=Jobs(trainings, len(unfinished), any(map(_is_decisive, unfinished)))
    )


def _job_plan(exam: DiagnosisRunner, most: int) -> JobPlan:
    """Return the fits of a diagnosis as at `most` so many jobs."""
    question = exam.question
    plan = exam.splitting.plan
    apart = question.clustered and not plan.within_class
    near = folds_like_the_map(question, plan, exam.progress.part(0, 0))[:1] if apart else []
    validations = {**plan_repeated(question, plan), **plan_once(question, plan, 0, near)}
    if exam.assessment and not plan.within_class:
        validations["whole"] = exam.assessment.like_the_map()
    return JobPlan.of(
        {name: replace(each, quick=False) for name, each in validations.items()}, most
    )


def _tests(
    exam: DiagnosisRunner, planned: dict[str, CrossValidation]
) -> dict[str, CrossValidation]:
    """Return the tests for the score of the map, from fits that are `planned` anyway."""
    tests = {"block tests": replace(planned["spatial"], folds=planned["spatial"].folds[:1])}
    near = planned.get("map" if exam.question.clustered else "random")
    if near:
        tests.update(dict.fromkeys(("map", "near tests"), near))
    return {name: replace(each, further=each.further[:0]) for name, each in tests.items()}


def _trainings(plan: JobPlan, exam: DiagnosisRunner) -> list[Training]:
    """Return a numbered job for each distinct training set, with all rows that it must predict."""
    trainings = []
    for number, members in enumerate(plan.trainings(), 1):
        wanted = [
            (plan.fold(member).test, plan.validations[member[0]].further) for member in members
        ]
        rows = np.unique(np.concatenate([part for pair in wanted for part in pair]))
        seed = (exam.splitting.plan.config.seed + members[0][1]) % 2**32
        names = tuple(dict.fromkeys(name for name, _, _ in members))
        trainings.append(Training(number, names, seed, plan.fold(members[0]), rows))
    return trainings


def _files(exam: DiagnosisRunner) -> JobFiles:
    samples = exam.splitting.samples
    use = exam.use
    if samples.sites.grid is None:
        raise InputError(
            "Jobs are labels on an image's grid. Give RASTER, or use the Python interface."
        )
    other = use.scenes.judged.sites.grid if use.scenes and use.scenes.judged else None
    shapes = (samples.sites.grid.shape, (other or samples.sites.grid).shape)
    return JobFiles(exam.store.table, shapes, len(samples.labels.classes or ()))


def _is_decisive(training: Training) -> bool:
    return bool(set(training.tests) & set(DECISIVE))


def _caveat(left: list[Training]) -> str:
    """Return a sentence on the jobs that are `left` without predictions, or '' if none is."""
    decisive = listed((each.number for each in left if _is_decisive(each)), 30)
    if decisive:
        return tr(
            "This verdict is provisional. The jobs {numbers} would settle it.", numbers=decisive
        )
    numbers = listed((each.number for each in left), 30)
    return tr("The jobs {numbers} would complete the scores.", numbers=numbers) if left else ""
