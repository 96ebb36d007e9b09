"""Reading the predictions in a folder of training jobs, so that they can stand in for a model.

A job is one training set and the pixels to predict, for a model that the user trains elsewhere.
Predictions that belong to another job are refused.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...diagnosis.pretraining import Seen
from ...errors import InputError
from ...evaluation.learner import Fit, FitJob, ForeignModel
from ...evaluation.sample_table import SampleTable
from ...phrases import listed
from ...progress import Progress
from ...samples.rasters.array_files import read_array
from ...samples.rasters.raster import RasterSource
from ...samples.rasters.spectra import read_pixels
from .job_copies import check_own_models
from .job_files import JobFiles, Training

#: Predictions are another job's if they fit its test labels better than their own by this much.
BETTER = 0.2
#: They are so too if they fit that job's training set at least this well,
LEARNT = 0.995
#: and what only their own job trains on at most this well.
NOT_LEARNT = 0.9
#: Either comparison takes at least so many rows.
LEAST_ROWS = 20


def own_raster(path: Path) -> RasterSource:
    """Return a file of predictions, in which nothing is taken for fill."""
    return RasterSource(str(path), path.name, keep_fill=True)


@dataclass(frozen=True)
class FolderModel(ForeignModel):
    """A model that fits nothing, and gives the predictions that were saved in a folder."""

    folder: Path = field(default_factory=Path)
    #: By the key of a training set: a prediction, or NaN, for each row of the table.
    answers: dict[bytes, Array] = field(default_factory=dict)
    #: Gives the source of a .tif.
    raster: Callable[[Path], RasterSource] = field(default=own_raster)

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Callable[[], None]) -> Fit:
        """Return the saved predictions, or NaN for a job that has none."""
        rows = job.so_far.rows
        saved = self.answers.get(job.training_key)
        return Fit(rows, [np.full(len(rows), np.nan) if saved is None else saved[rows]])


def read_answers(
    model: FolderModel, files: JobFiles, trainings: list[Training], progress: Progress
) -> dict[bytes, Array]:
    """Return the folder's predictions, as `FolderModel.answers`, for the jobs that have any."""
    answers = {}
    first_with_answers: dict[bytes, Training] = {}
    for job in trainings:
        progress.update(0)
        predictions = np.full(len(files.table.places), np.nan)
        endings = ("predicted", "target_predicted")
        paths = [_file(model.folder, f"{job.name}_{ending}") for ending in endings]
        needed = [len(files.rows_of(job, image, True)) > 0 for image in (0, 1)]
        if not any(paths) or any(need and not path for need, path in zip(needed, paths)):
            if any(paths):
                progress.warn(
                    "{job} lacks one of its two files of predictions, and is left out.",
                    job=job.name,
                )
            continue
        for image, path in enumerate(paths):
            if path is not None:
                _read_into(predictions, path, model, files, job, image, progress)
        if paths[0] is not None:
            tested = files.rows_of(job, 0, True)
            twin = first_with_answers.setdefault(predictions.tobytes(), job)
            # Two jobs may rightly have the same predictions, if those are nearly perfect.
            is_copy = twin is not job and _score_at(files, predictions, tested) < 1 - BETTER / 10
            if is_copy or any(
                _belongs_to_other(files, predictions, job, other) for other in trainings
            ):
                raise _not_its_own(paths[0], job)
        answers[job.fold.training_key] = predictions
    check_own_models(files, trainings, answers)
    return answers


def read_pretrained(
    model: FolderModel, files: JobFiles, trainings: list[Training], progress: Progress
) -> dict[Seen, FolderModel]:
    """Return the predictions with one encoder for all jobs, by what that encoder saw.

    Such models may well agree with each other and know every label, so that is not checked.
    """
    models = {}
    for seen in Seen:
        answers = {}
        for job in trainings:
            path = _file(model.folder, f"{job.name}_all_{seen.value}_predicted")
            if path is not None and job.done:
                predictions = np.full(len(files.table.places), np.nan)
                answers[job.fold.training_key] = predictions
                _read_into(predictions, path, model, files, job, 0, progress)
        lacking = [
            training
            for training in trainings
            if "spatial" in training.tests and training.fold.training_key not in answers
        ]
        if answers and any(job.done for job in lacking):
            raise InputError(
                "The jobs {numbers} lack their job_NN_all_{seen}_predicted. Save it for every job "
                "with 'spatial' among its protocols.",
                numbers=listed(job.number for job in lacking if job.done),
                seen=seen.value,
            )
        if answers:
            models[seen] = replace(model, answers=answers)
    return models


def _read_into(
    predictions: Array,
    path: Path,
    model: FolderModel,
    files: JobFiles,
    training: Training,
    image: int,
    progress: Progress,
) -> None:
    """Put a file's values for one image into `predictions`, which has a place for each row."""
    rows = np.flatnonzero(files.table.places[:, 0] == image)
    values = _values(path, model, files, training, image, rows, progress)
    predictions[rows] = _as_labels(values, path, files, model.graded)
    if np.isnan(predictions[files.rows_of(training, image, True)]).any():
        raise _not_its_own(path, training)


def _file(folder: Path, stem: str) -> Path | None:
    """Return the .npy or .tif of this name, or None if there is neither."""
    paths = [path for ending in ("npy", "tif") if (path := folder / f"{stem}.{ending}").is_file()]
    if len(paths) > 1:
        raise InputError(
            "Both {files} exist. Keep the one that is meant.", files=listed(p.name for p in paths)
        )
    return paths[0] if paths else None


def _not_its_own(path: Path, training: Training) -> InputError:
    return InputError(
        "'{file}' lacks predictions that {job} asks for, or fits another job. Save the "
        "predictions of the model that was trained on {job}.npz.",
        file=path.name,
        job=training.name,
    )


def _values(
    path: Path,
    model: FolderModel,
    files: JobFiles,
    training: Training,
    image: int,
    rows: Array,
    progress: Progress,
) -> Array:
    """Return a file's prediction or probabilities at each of the `rows`, and NaN for none.

    The shape is (rows, values). The file is a whole image, or lists the job's test pixels.
    """
    pixels = files.table.places[rows, 1:]
    shape = files.shapes[image]
    if path.suffix == ".tif":
        raster = model.raster(path).open(progress)
        if raster.grid.shape == shape:
            return read_pixels(raster, pixels, raster.measured_bands, 0, progress, float)[:, 0]
    else:
        array = read_array(path, None, any_shape=True)[1]
        has_bands_first = array.shape[:2] != shape and array.shape[1:] == shape
        if has_bands_first:
            array = np.moveaxis(array, 0, -1)
        if array.shape[:2] == shape and array.ndim < 4:
            return array[tuple(pixels.T)].reshape(len(rows), -1).astype(float)
        flat = pixels @ (shape[1], 1)
        tested = files.rows_of(training, image, True)
        listing = np.unique(files.table.places[tested, 1:] @ (shape[1], 1))
        if array.size == len(listing) == 0:  # The job that makes the map has no test to list.
            return np.full((len(rows), files.classes or 1), np.nan)
        if array.shape[:1] == listing.shape and array.ndim < 3:  # As `image[test > 0]` lists them.
            positions = np.searchsorted(listing, flat).clip(max=len(listing) - 1)
            lines = array.reshape(len(listing), -1)[positions]
            return np.where(np.isin(flat, listing)[:, None], lines, np.nan)
    raise InputError(
        "'{file}' must be an image of {rows} rows and {columns} columns, or list the test pixels "
        "of {job} row by row. Check that it is of this job.",
        file=path.name,
        rows=shape[0],
        columns=shape[1],
        job=training.name,
    )


def _as_labels(values: Array, path: Path, files: JobFiles, graded: bool) -> Array:
    """Return a number or a class index for each line of `values`, and NaN for none.

    For classes, 0 and NaN are no prediction. If `graded`, it is the second class's probability, or
    a value between 0 and 1 that rises with it.
    """
    given = np.asarray(np.isfinite(values).all(axis=1) & (values.any(axis=1) | (not files.classes)))
    values = np.where(given[:, None], values, 0)
    if files.classes and values.shape[1] == files.classes:
        if graded and values.min() < 0:  # Logits, as a network gives them.
            # The arctangent brings their difference to between 0 and 1, and keeps its order.
            return np.where(given, 0.5 + np.arctan(np.diff(values)[:, 0]) / np.pi, np.nan)
        grades = values[:, -1] / np.where(given, values.sum(axis=1), 1) if graded else None
        return np.where(given, values.argmax(axis=1) if grades is None else grades, np.nan)
    if not files.classes and values.shape[1] == 1:
        return np.where(given, values[:, 0], np.nan)
    if graded or not files.classes or values.shape[1] > 1:
        raise InputError(
            "'{file}' has {count} values for each pixel. Save one prediction, or a probability "
            "for each class in the order of class_codes. AUC needs the probabilities.",
            file=path.name,
            count=values.shape[1],
        )
    is_code = values == files.codes
    unknown_codes = np.unique(values[given & ~is_code.any(axis=1)])
    if len(unknown_codes):
        raise InputError(
            "'{file}' holds {values}, and the classes' codes are {codes}. Save the job's "
            "class_codes, not their positions.",
            file=path.name,
            values=listed((f"{value:g}" for value in unknown_codes), 4),
            codes=listed(files.codes),
        )
    return np.where(given, is_code.argmax(axis=1), np.nan)


def _score_at(
    files: JobFiles, predictions: Array, rows: Array, truth_rows: Array | None = None
) -> float:
    """Return the share that is right, or R², of the predictions at some rows.

    They are held against the labels of `truth_rows`, or else their own. NaN if any is missing.
    """
    values = files.table.labels.values
    predictions = predictions[rows]
    truth = values[rows if truth_rows is None else truth_rows]
    if not len(rows) or np.isnan(predictions).any():
        return np.nan
    if files.classes:
        return float(np.mean(predictions.round() == truth))
    return float(1 - np.mean((predictions - truth) ** 2) / values.var())


def _tests_in_pixel_order(files: JobFiles, job: Training) -> Array:
    """Return the labelled rows that a job predicts on the image, as a file would list them."""
    rows = files.rows_of(job, 0, True)
    return rows[np.lexsort(files.table.places[rows].T[::-1])]


def _belongs_to_other(files: JobFiles, predictions: Array, job: Training, other: Training) -> bool:
    """Return whether the predictions that were saved for a `job` are the `other` job's.

    An image shows what it has learnt by heart. A list shows whose labels it follows.
    """
    only_in_job = np.setdiff1d(job.fold.train, other.fold.train)
    if len(only_in_job) >= LEAST_ROWS and _score_at(files, predictions, other.fold.train) >= LEARNT:
        return _score_at(files, predictions, only_in_job) <= NOT_LEARNT
    tests = _tests_in_pixel_order(files, job)
    other_tests = _tests_in_pixel_order(files, other)
    if len(tests) != len(other_tests) or len(tests) < LEAST_ROWS:
        return False
    fit_to_other = _score_at(files, predictions, tests, other_tests)
    return fit_to_other > max(_score_at(files, predictions, tests), 0) + BETTER
