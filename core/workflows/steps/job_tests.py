"""samples.npz: the random and spatial folds of the training jobs, so scoring needs no image."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array, principal_components
from ...diagnosis.comparison import PROTOCOLS
from ...errors import InputError
from ...evaluation.fit_plan import CrossValidation, Repeats
from ...evaluation.sample_table import SampleTable
from ...samples.labels.values import Labels
from ...splits.split import Fold
from ...statistics.resampling import Resampler
from .job_files import JobFiles, Training

FILE = "samples.npz"
#: So many components of the spectra are kept, to tell when models may rightly agree.
COMPONENTS = 8


@dataclass(frozen=True)
class JobTests:
    """The `trainings` that serve each protocol's `folds`, and each sample's block and place."""

    files: JobFiles
    trainings: list[Training]
    folds: dict[str, Repeats]
    labels: Labels
    block: Array
    place: Array


def write_tests(
    files: JobFiles,
    trainings: list[Training],
    planned: Mapping[str, CrossValidation],
    resampler: Resampler,
    folder: Path,
) -> None:
    """Write the labelled rows of the jobs' table, and which job tests each sample."""
    table = files.table
    labelled = len(table.labels.values)
    arrays: dict[str, Any] = {
        "labels": table.labels.values,
        "classes": np.array(table.labels.classes or (), str),
        "learnable": files.classes,
        "places": table.places[:labelled],
        "components": principal_components(table.features[:labelled], COMPONENTS).astype("f4"),
        "shapes": files.shapes,
        "block": resampler.block,
        "place": resampler.place,
    }
    job_of = {training.fold.training_key: training for training in trainings}
    for protocol in PROTOCOLS:
        # As (repeats, samples): the number of the job that tests each sample, or 0.
        tester = np.zeros((len(planned[protocol].folds), table.count), np.int32)
        arrays[protocol] = tester
        for repeat, folds in enumerate(planned[protocol].folds):
            for fold in folds:
                job = job_of[fold.training_key]
                tester[repeat, fold.test] = job.number
                arrays[f"train_{job.number}"] = job.fold.train
                arrays[f"rows_{job.number}"] = job.rows[job.rows < labelled]
    np.savez_compressed(folder / FILE, **arrays)


def read_tests(folder: Path) -> JobTests:
    """Return what `write_tests` has written."""
    if not (folder / FILE).is_file():
        raise InputError(
            "'{folder}' has no {file}. If it is a folder of jobs from an earlier release, write "
            "them again with the same settings, and copy the predictions there.",
            folder=folder.name,
            file=FILE,
        )
    with np.load(folder / FILE) as file:
        stored = dict(file)
    count = len(stored["block"])
    classes = tuple(stored["classes"].tolist())
    learnable = int(stored["learnable"])
    all_labels = Labels(stored["labels"], classes or None)
    table = SampleTable(stored["components"], all_labels, count, stored["places"])
    image_shape, target_shape = map(tuple, stored["shapes"].tolist())
    trainings = {}
    folds: dict[str, Repeats] = {}
    for protocol in PROTOCOLS:
        repeats = []
        for tester in stored[protocol]:
            numbers = np.unique(tester[tester > 0]).tolist()
            repeat_folds = [
                Fold(number, np.flatnonzero(tester == number), stored[f"train_{number}"])
                for number in numbers
            ]
            trainings.update(
                {fold.number: _training(fold, protocol, stored) for fold in repeat_folds}
            )
            repeats.append(repeat_folds)
        folds[protocol] = repeats
    labels = Labels(all_labels.values[:count], classes[:learnable] or None)
    files = JobFiles(table, (image_shape, target_shape), learnable)
    return JobTests(files, [*trainings.values()], folds, labels, stored["block"], stored["place"])


def _training(fold: Fold, protocol: str, stored: Mapping[str, Array]) -> Training:
    """Return the job of a fold that has the job's number."""
    return Training(fold.number, (protocol,), 0, fold, stored[f"rows_{fold.number}"])
