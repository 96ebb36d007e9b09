"""The predictions in a folder of jobs, as a model. Those that are not their job's are refused."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...diagnosis.pretraining import Seen
from ...errors import InputError
from ...evaluation.fit_plan import Fit, FitJob, SampleTable
from ...evaluation.learner import ForeignModel
from ...phrases import listed
from ...progress import Progress
from ...samples.array_files import read_array
from ...samples.raster import RasterSource
from ...samples.spectra import read_pixels
from .job_copies import check_own_models
from .job_files import JobFiles, Training

#: Predictions are another job's if they fit its labels better by this much; or if they have learnt
#: the second share of its training set, and at most the third of what only their own job trains on.
BETTER, LEARNT, NOT_LEARNT = 0.2, 0.995, 0.9


def own_raster(path: Path) -> RasterSource:
    """Return a file of predictions, in which nothing is taken for fill."""
    return RasterSource(str(path), path.name, keep_fill=True)


@dataclass(frozen=True)
class FolderModel(ForeignModel):
    """`answers` has a prediction or NaN for each row of the table, by training set."""

    folder: Path = field(default_factory=Path)
    answers: dict[bytes, Array] = field(default_factory=dict)
    #: Gives the source of a .tif.
    raster: Callable[[Path], RasterSource] = field(default=own_raster)

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Callable[[], None]) -> Fit:
        """Return the saved predictions, or NaN for a job that has none."""
        rows = job.so_far.rows
        made = self.answers.get(job.training_key)
        return Fit(rows, [np.full(len(rows), np.nan) if made is None else made[rows]])


def read_answers(
    model: FolderModel, files: JobFiles, trainings: list[Training], progress: Progress
) -> dict[bytes, Array]:
    """Of the jobs that have predictions."""
    answers = {}
    seen: dict[bytes, Training] = {}
    for each in trainings:
        progress.update(0)
        made, endings = np.full(len(files.table.places), np.nan), ("predicted", "target_predicted")
        paths = [_file(model.folder, f"{each.name}_{ending}") for ending in endings]
        needed = [len(files.rows_of(each, image, True)) > 0 for image in (0, 1)]
        if not any(paths) or any(need and not path for need, path in zip(needed, paths)):
            if any(paths):
                progress.warn(
                    "{job} lacks one of its two files of predictions, and is left out.",
                    job=each.name,
                )
            continue
        for image, path in enumerate(paths):
            if path is not None:
                _read_into(made, path, model, files, each, image, progress)
        if paths[0] is not None:
            tested = files.rows_of(each, 0, True)
            twin = seen.setdefault(made.tobytes(), each)
            is_copy = twin is not each and _fit(files, made, tested) < 1 - BETTER / 10
            if is_copy or any(_is_others(files, made, each, other) for other in trainings):
                raise _not_its_own(paths[0], each)
        answers[each.fold.training_key] = made
    check_own_models(files, trainings, answers)
    return answers


def read_pretrained(
    model: FolderModel, files: JobFiles, trainings: list[Training], progress: Progress
) -> dict[Seen, FolderModel]:
    """Return the predictions with one encoder for all jobs, by what that encoder saw.

    Such models may well agree with each other and know every label, so that is not checked.
    """
    found = {}
    for seen in Seen:
        answers = {}
        for each in trainings:
            path = _file(model.folder, f"{each.name}_all_{seen.value}_predicted")
            if path is not None and each.done:
                made = answers[each.fold.training_key] = np.full(len(files.table.places), np.nan)
                _read_into(made, path, model, files, each, 0, progress)
        lacking = [
            t for t in trainings if "spatial" in t.tests and t.fold.training_key not in answers
        ]
        if answers and any(each.done for each in lacking):
            raise InputError(
                "The jobs {numbers} lack their job_NN_all_{seen}_predicted. Save it for every job "
                "with 'spatial' among its protocols.",
                numbers=listed(each.number for each in lacking if each.done),
                seen=seen.value,
            )
        if answers:
            found[seen] = replace(model, answers=answers)
    return found


def _read_into(
    made: Array,
    path: Path,
    model: FolderModel,
    files: JobFiles,
    training: Training,
    image: int,
    progress: Progress,
) -> None:
    """Put a file's predictions of one image into `made`, which has a place for each row."""
    rows = np.flatnonzero(files.table.places[:, 0] == image)
    values = _values(path, model, files, training, image, rows, progress)
    made[rows] = _as_labels(values, path, files, model.graded)
    if np.isnan(made[files.rows_of(training, image, True)]).any():
        raise _not_its_own(path, training)


def _file(folder: Path, stem: str) -> Path | None:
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
    """A line for each of the `rows`: its prediction or probabilities, and NaN if it has none."""
    pixels, shape = files.table.places[rows, 1:], files.shapes[image]
    if path.suffix == ".tif":
        raster = model.raster(path).open(progress)
        if raster.grid.shape == shape:
            return read_pixels(raster, pixels, raster.measured_bands, 0, progress, float)[:, 0]
    else:
        array = read_array(path, None, any_shape=True)[1]
        array = np.moveaxis(array, 0, -1) if array.shape[:2] != shape == array.shape[1:] else array
        if array.shape[:2] == shape and array.ndim < 4:
            return array[tuple(pixels.T)].reshape(len(rows), -1).astype(float)
        flat, tested = pixels @ (shape[1], 1), files.rows_of(training, image, True)
        listing = np.unique(files.table.places[tested, 1:] @ (shape[1], 1))
        if array.size == len(listing) == 0:  # The job that makes the map has no test to list.
            return np.full((len(rows), files.classes or 1), np.nan)
        if array.shape[:1] == listing.shape and array.ndim < 3:  # As `image[test > 0]` lists them.
            lines = array.reshape(len(listing), -1)[
                np.searchsorted(listing, flat).clip(max=len(listing) - 1)
            ]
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
    """On the table's scale. For classes, 0 and NaN are no prediction."""
    given = np.asarray(np.isfinite(values).all(axis=1) & (values.any(axis=1) | (not files.classes)))
    values = np.where(given[:, None], values, 0)
    if files.classes and values.shape[1] == files.classes:
        if graded and values.min() < 0:  # Logits, as a network gives them.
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
    strange = np.unique(values[given & ~is_code.any(axis=1)])
    if len(strange):
        raise InputError(
            "'{file}' holds {values}, and the classes' codes are {codes}. Save the job's "
            "class_codes, not their positions.",
            file=path.name,
            values=listed((f"{value:g}" for value in strange), 4),
            codes=listed(files.codes),
        )
    return np.where(given, is_code.argmax(axis=1), np.nan)


def _fit(files: JobFiles, made: Array, rows: Array, truth: Array | None = None) -> float:
    """The share that is right, or R², of the predictions at some rows. NaN if any is missing."""
    values = files.table.labels.values
    made, truth = made[rows], values[rows if truth is None else truth]
    if not len(rows) or np.isnan(made).any():
        return np.nan
    return float(
        np.mean(made.round() == truth)
        if files.classes
        else 1 - np.mean((made - truth) ** 2) / values.var()
    )


def _is_others(files: JobFiles, made: Array, own: Training, other: Training) -> bool:
    """An image shows what it has learnt by heart. A list shows whose labels it follows."""
    only = np.setdiff1d(own.fold.train, other.fold.train)
    if len(only) >= 20 and _fit(files, made, other.fold.train) >= LEARNT:
        return _fit(files, made, only) <= NOT_LEARNT
    ours, theirs = (
        rows[np.lexsort(files.table.places[rows].T[::-1])]
        for rows in (files.rows_of(each, 0, True) for each in (own, other))
    )
    alike = len(ours) == len(theirs) >= 20
    return alike and _fit(files, made, ours, theirs) > max(_fit(files, made, ours), 0) + BETTER
