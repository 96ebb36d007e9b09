"""The compare workflow: several models on the same random and spatial folds.

A model is either fitted here, or is a folder of training jobs with the user's predictions.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..diagnosis.comparison import PROTOCOLS, Comparison, compare_models
from ..errors import InputError
from ..evaluation.fit_plan import CrossValidation, Repeats
from ..evaluation.learner import Learner
from ..evaluation.random_baselines import random_folds
from ..evaluation.runners import on_threads
from ..evaluation.sample_table import SampleTable
from ..evaluation.store import PredictionStore
from ..phrases import listed
from ..progress import Progress
from ..reporting.record import Record, read_record
from ..reporting.schema import Encoded
from ..statistics.metrics import CHOICES, Metric, choose_metric
from ..statistics.resampling import Resampler
from .blocksplit import SplitResult
from .evaluate import ModelSettings
from .steps.job_files import MANIFEST
from .steps.job_predictions import FolderModel, read_answers
from .steps.job_tests import JobTests, read_tests


@dataclass(frozen=True)
class Compared:
    """A comparison, with the parts of the record that tell of its samples and its split."""

    comparison: Comparison
    metric: Metric
    split_parts: Mapping[str, Any]

    def parts(self) -> dict[str, Any]:
        """Return the parts of the record."""
        ranking = {"models": self.comparison.standings, "comparison": self.comparison}
        return {**self.split_parts, "metric": self.metric, **ranking}


def compare_learners(splitting: SplitResult, trial: ModelSettings, progress: Progress) -> Compared:
    """Return the comparison of a trial's model and its rivals, in every repeat of the split."""
    plan = splitting.plan
    trial, resampler = trial.prepared(splitting)
    store = trial.store(SampleTable.of(splitting.samples), plan.config.seed, progress)
    strata = splitting.samples.labels.strata()
    repeats = range(len(plan.splits))
    folds = {
        "random": [random_folds(plan, repeat, strata) for repeat in repeats],
        "spatial": [plan.folds(repeat) for repeat in repeats],
    }
    split_parts = splitting.sections(progress)
    comparison = _on_folds([trial.model, *trial.rivals], folds, store, resampler, progress)
    return Compared(comparison, resampler.metric, split_parts)


def compare_folders(models: Sequence[FolderModel], metric_key: str, progress: Progress) -> Compared:
    """Return the comparison of folders of the same jobs, on the folds that all have predicted.

    The phases: check that the jobs are the same, read each folder's predictions, and score them.
    """
    manifest = _shared_manifest(models)
    tests = read_tests(models[0].folder)
    metric = choose_metric(
        tests.labels, metric_key or CHOICES[manifest["inputs"].get("METRIC") or 0]
    )
    answered = []
    for model in models:
        graded = replace(model, graded=metric.needs_grades)
        answers = read_answers(graded, tests.files, tests.trainings, progress.about(model.name))
        answered.append(replace(graded, answers=answers))
    seed = manifest["split"]["protocol"]["seed"]
    table = replace(tests.files.table, labels=tests.labels)
    store = PredictionStore(table, seed, on_threads(1), progress)
    resampler = Resampler(tests.labels, tests.block, seed, tests.place, metric)
    comparison = _on_folds(
        answered, _done_in_all(tests, answered, progress), store, resampler, progress
    )
    split_parts = {
        name: Encoded(manifest[name]) for name in ("samples", "split", "distances", "map")
    }
    return Compared(comparison, metric, split_parts)


def _on_folds(
    models: Sequence[Learner],
    folds: Mapping[str, Repeats],
    store: PredictionStore,
    resampler: Resampler,
    progress: Progress,
) -> Comparison:
    predictions = [
        store.predict({name: CrossValidation(model, folds[name]) for name in PROTOCOLS})
        for model in models
    ]
    return compare_models([model.name for model in models], predictions, resampler, progress)


def _shared_manifest(models: Sequence[FolderModel]) -> Record:
    """Return the first folder's manifest, or refuse folders whose jobs or labels differ."""

    def identity(manifest: Record) -> list[Any]:
        layers = [entry for entry in manifest["inputs"].values() if isinstance(entry, dict)]
        jobs = (manifest.get("jobs") or {}).get("trainings", ())
        return [entry["fingerprint"] for entry in (*layers, *jobs)]

    manifests = [read_record(model.folder / MANIFEST) for model in models]
    for model, manifest in zip(models, manifests):
        if identity(manifest) != identity(manifests[0]):
            raise InputError(
                "The jobs of {model} are not those of {first}, so their scores cannot be paired. "
                "Copy one folder of jobs for each model, and train on those.",
                model=model.name,
                first=models[0].name,
            )
    return manifests[0]


def _done_in_all(
    tests: JobTests, models: Sequence[FolderModel], progress: Progress
) -> dict[str, Repeats]:
    """Return the folds that all models have predicted. The first spatial repeat must be whole."""
    needed = [*tests.folds["spatial"][0], tests.folds["random"][0][0]]
    for model in models:
        lacking = sorted(fold.number for fold in needed if fold.training_key not in model.answers)
        if lacking:
            raise InputError(
                "{model} lacks the predictions of the jobs {numbers}. Save them as "
                "job_NN_predicted.npy or .tif.",
                model=model.name,
                numbers=listed(lacking),
            )
    done = set.intersection(*(set(model.answers) for model in models))
    unfinished = sorted(
        training.number for training in tests.trainings if training.fold.training_key not in done
    )
    if unfinished:
        progress.warn(
            "The jobs {numbers} lack predictions in some folder, and are left out for all models.",
            numbers=listed(unfinished),
        )
    kept: dict[str, Repeats] = {}
    for name, repeats in tests.folds.items():
        predicted = [[fold for fold in folds if fold.training_key in done] for folds in repeats]
        # A part of a later repeat would weigh as much as a whole one.
        complete = [
            folds for folds, whole in zip(predicted[1:], repeats[1:]) if len(folds) == len(whole)
        ]
        kept[name] = [predicted[0], *complete]
    return kept
