"""Reading predictions that were made outside: a raster, a field, or a folder of exported folds."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from ..samples.array_files import read_array
from ..samples.class_map import Legend, parse_legend, single_band
from ..samples.label_layer import LabelLayer
from ..samples.labels import Labels, Task
from ..samples.loading import SampleSource, locate_labels
from ..samples.predicted import Predicted, from_pixels
from ..samples.raster import Raster, RasterSource
from ..samples.samples import Samples
from ..samples.spectra import read_pixels
from ..splits.distances import distance_from


@dataclass(frozen=True)
class FoldFolder:
    """What `blocksplit` exported, with a fold_N_predicted.tif or .npy beside each fold."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def files(self) -> list[str]:
        patterns = ("classes.json", "fold_*.tif", "fold_*.npy")
        return [str(file) for pattern in patterns for file in sorted(self.path.glob(pattern))]


def read_prediction_raster(source: SampleSource, legend: Legend, progress: Progress) -> Predicted:
    """The source's image is the raster of predictions."""
    if source.image is None:
        raise ValueError("There is no raster of predictions.")
    raster = single_band(Raster(source.image))
    grid, locating = raster.measured(progress), progress.part(0, 0.6)
    samples = locate_labels(source.labels, grid, source.task, source.zero_is_label, locating)
    numbers = values_at(raster, samples, progress.part(0.6, 1))
    if source.task == Task.AUTOMATIC and samples.labels.classes and (numbers % 1 > 0).any():
        if not samples.labels.whole_codes():
            raise InputError(
                tr(
                    "'{name}' holds fractions, but the labels are classes. Give the predicted "
                    "classes, not their probabilities.",
                    name=raster.name,
                )
            )
        progress.note(tr("The predictions hold fractions, so the labels are read as numbers."))
        return read_prediction_raster(replace(source, task=Task.NUMBERS), legend, progress)
    return from_pixels(samples, numbers, legend or raster.legend, raster.name, progress)


def values_at(raster: Raster, samples: Samples, progress: Progress) -> Array:
    return read_pixels(raster, np.asarray(samples.sites.pixels), [1], 0, progress).ravel()


def with_training(
    predicted: Predicted, train: LabelLayer | RasterSource, zero_is_label: bool, progress: Progress
) -> Predicted:
    """Add each sample's distance to the nearest training sample, which is in the same CRS."""
    sites, about = predicted.samples.sites, progress.about(tr("Training"))
    task = Task.CLASSES if predicted.samples.labels.classes else Task.NUMBERS
    if isinstance(train, LabelLayer):
        task = Task.CLASSES  # Its labels are not read.
    elif sites.grid is None:
        raise InputError(tr("TRAIN_RASTER needs a raster of predictions. Give TRAIN instead."))
    trained = locate_labels(train, sites.grid, task, zero_is_label, about).sites
    trained = Sites(sites.ground.wrap(trained.xy), sites.ground)
    return _with_distance(predicted, distance_from(sites.xy, trained), progress)


def read_fold_folder(folder: FoldFolder, names: Legend, progress: Progress) -> Predicted:
    """Each fold's test samples, with that fold's predictions and distances to training."""
    tests = [re.fullmatch(r"fold_(\d+)_test\.tif", Path(name).name) for name in folder.files]
    numbers = sorted(int(match[1]) for match in tests if match)
    if not numbers:
        raise InputError(
            tr(
                "'{name}' holds no fold_N_test.tif. Give the folder that the block split exported.",
                name=folder.name,
            )
        )
    listing = folder.path / "classes.json"
    legend = parse_legend(listing.read_bytes() if listing.is_file() else "", listing.name)
    grid = _open(folder.path / f"fold_{numbers[0]}_test.tif").measured(progress)
    task, parts = Task.CLASSES if legend else Task.NUMBERS, []
    for done, number in enumerate(numbers):
        step = progress.part(done / len(numbers), (done + 1) / len(numbers)).quiet()
        test, train = (
            locate_labels(_open(folder.path / name).source, grid, task, True, step.part(0, 0))
            for name in (f"fold_{number}_test.tif", f"fold_{number}_train.tif")
        )
        labels = test.labels
        codes = np.array(labels.whole_codes())[labels.values] if legend else labels.values
        made = _fold_predictions(folder.path, number, test, grid, step)
        distance = distance_from(test.sites.xy, train.sites)
        parts.append((test.sites.pixels, codes, made, distance, np.full(len(test), number)))
    pixels, codes, made, distance, fold = (np.concatenate(column) for column in zip(*parts))
    labels = Labels(
        np.searchsorted(sorted(legend), codes), tuple(legend[c] for c in sorted(legend))
    )
    samples = Samples.located(Sites.on_grid(grid, pixels), labels if legend else Labels(codes))
    made = made[np.asarray(samples.row)]
    found = from_pixels(samples, made, names or legend, folder.name, progress)
    kept = np.asarray(found.samples.row)
    return _with_distance(replace(found, fold=fold[kept]), distance[kept], progress)


def _with_distance(predicted: Predicted, distance: Array, progress: Progress) -> Predicted:
    """Samples that were trained on are no test, so they are left out of every score."""
    seen = distance < 1e-6
    if seen.all():
        raise InputError(
            tr("Every sample is a training sample. Give the labels that were held out.")
        )
    if seen.any():
        progress.warn(
            tr(
                "Dropped {samples} at the very place of a training sample. Their mean error is "
                "{error:.3g}.",
                samples=counted(int(seen.sum()), "sample"),
                error=predicted.loss[seen].mean(),
            )
        )
    return replace(predicted, distance=distance).take(~seen)


def _open(path: Path) -> Raster:
    return Raster(RasterSource(str(path), path.name))


def _fold_predictions(
    folder: Path, number: int, test: Samples, grid: Grid, progress: Progress
) -> Array:
    """Matched pixel by pixel, since a network's output seldom keeps the georeferencing."""
    paths = [folder / f"fold_{number}_predicted.{ending}" for ending in ("tif", "npy")]
    paths = [path for path in paths if path.is_file()]
    if len(paths) != 1:
        raise InputError(
            tr(
                "'{folder}' needs either fold_{number}_predicted.tif or fold_{number}_predicted"
                ".npy: the predictions of the model that was trained on that fold.",
                folder=folder.name,
                number=number,
            )
        )
    if paths[0].suffix == ".tif":
        raster = single_band(_open(paths[0]))
        if raster.grid.shape == grid.shape:
            return values_at(raster, test, progress).astype(float)
    else:
        array = read_array(paths[0], None)[1]
        if array.shape == grid.shape:
            return array[tuple(np.asarray(test.sites.pixels).T)].astype(float)
    raise InputError(
        tr(
            "'{name}' must have one value per pixel, in {rows} rows and {columns} columns.",
            name=paths[0].name,
            rows=grid.shape[0],
            columns=grid.shape[1],
        )
    )
