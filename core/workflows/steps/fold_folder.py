"""A folder of exported folds, read back with the predictions that the user has added."""

from __future__ import annotations

import filecmp
import re
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.grid import Grid
from ...geo.sites import Sites
from ...language import tr
from ...phrases import listed, sentences
from ...progress import Progress
from ...samples.labels.class_pairing import ClassNames
from ...samples.labels.task import Task
from ...samples.labels.values import Labels
from ...samples.loading.load_samples import locate_labels
from ...samples.maps.class_map import open_class_map
from ...samples.maps.predicted import Predicted, from_pixels
from ...samples.rasters.array_files import read_array
from ...samples.rasters.raster import Raster, RasterSource
from ...samples.samples import Samples
from ...splits.distances import distance_from
from ...splits.export import FOLDS_TAG
from .external_predictions import values_at, with_distance

#: One class map that is right at this share of all folds' tests is taken to have learnt them.
BY_HEART = 0.9
#: In an export that does not list its folds, one is taken to be missing if there is more than one
#: training pixel that no fold tests for so many test pixels.
TESTS_PER_UNTESTED = 50


@dataclass(frozen=True)
class FoldFolder:
    """What `blocksplit` exported or `trainingjobs` wrote, with the user's predictions."""

    path: Path

    @property
    def name(self) -> str:
        """The folder's name, without its path."""
        return self.path.name

    @property
    def files(self) -> list[str]:
        """The paths of the files that count as input, in a fixed order."""
        patterns = ("classes.json", "fold_*.tif", "fold_*.npy", "manifest.json", "job_*")
        return [str(file) for pattern in patterns for file in sorted(self.path.glob(pattern))]


@dataclass(frozen=True)
class RecordFile(FoldFolder):
    """A record or a model as an input, which is fingerprinted and found again as a folder is."""

    @property
    def files(self) -> list[str]:
        """Its own path, as the only file."""
        return [str(self.path)]


def read_fold_folder(folder: FoldFolder, names: ClassNames, progress: Progress) -> Predicted:
    """Return the test samples of all folds, with their predictions and distances to training."""
    numbers, first = _fold_numbers(folder)
    listing = folder.path / "classes.json"
    given = ClassNames.parse(listing.read_bytes() if listing.is_file() else "", listing.name).given
    legend = {int(code): name for code, name in given.items() if code.isdecimal()}
    if first.is_integer and not legend:
        raise _incomplete(folder, [listing.name])
    grid = first.measured(progress)
    task = Task.CLASSES if legend else Task.NUMBERS
    parts = []
    trained = []
    images: list[Path] = []
    for done, number in enumerate(numbers):
        step = progress.part(done / len(numbers), (done + 1) / len(numbers)).quiet()
        test_source = _source(folder.path / f"fold_{number}_test.tif")
        train_source = _source(folder.path / f"fold_{number}_train.tif")
        test = locate_labels(test_source, grid, task, True, step.part(0, 0))
        train = locate_labels(train_source, grid, task, True, step.part(0, 0))
        labels = test.labels
        codes = np.array(labels.whole_codes())[labels.values] if legend else labels.values
        values, image = _fold_predictions(folder.path, number, test, grid, step)
        if image is not None:
            images.append(image)
        distance = distance_from(test.sites.xy, train.sites)
        parts.append((test.sites.pixels, codes, values, distance, np.full(len(test), number)))
        # The product turns a row and a column into one flat index.
        trained.append(np.asarray(train.sites.pixels) @ (grid.shape[1], 1))
    pixels, codes, values, distance, fold = (np.concatenate(column) for column in zip(*parts))
    untested = np.setdiff1d(np.concatenate(trained), pixels @ (grid.shape[1], 1))
    has_many_untested = len(untested) > len(fold) / TESTS_PER_UNTESTED
    if FOLDS_TAG not in first.tags and len(numbers) > 1 and has_many_untested:
        raise _incomplete(folder, [f"fold_{numbers[-1] + 1}_test.tif"])
    labels = Labels(
        np.searchsorted(sorted(legend), codes),
        tuple(legend[legend_code] for legend_code in sorted(legend)),
    )
    samples = Samples.located(Sites.on_grid(grid, pixels), labels if legend else Labels(codes))
    values = values[np.asarray(samples.row)]
    predicted = from_pixels(samples, values, legend, names, folder.name, progress)
    _check_copies(images, predicted, progress)
    kept = np.asarray(predicted.samples.row)
    return with_distance(replace(predicted, fold=fold[kept]), distance[kept], progress)


def _fold_numbers(folder: FoldFolder) -> tuple[list[int], Raster]:
    """Return the numbers of the exported folds, which must all be here, and one test raster."""
    names = [path.name for path in sorted(folder.path.glob("fold_*"))]
    tests = [name for name in names if re.fullmatch(r"fold_\d+_test\.tif", name)]
    if not tests:
        raise InputError(
            "'{name}' holds no fold_N_test.tif. Give the folder that the block split exported.",
            name=folder.name,
        )
    first = Raster(_source(folder.path / tests[0]))
    in_names = re.findall(r"^fold_(\d+)", "\n".join(names), re.M)
    in_tag = first.tags.get(FOLDS_TAG, "").split()
    numbers = sorted(set(map(int, in_names + in_tag)))
    needed = [f"fold_{number}_{role}.tif" for number in numbers for role in ("test", "train")]
    if set(needed) - set(names):
        raise _incomplete(folder, [name for name in needed if name not in names])
    return numbers, first


def _incomplete(folder: FoldFolder, absent: list[str]) -> InputError:
    return InputError(
        "'{folder}' lacks {files}, so a part of the test would be left out. Put all files of the "
        "export back, or export again with the same settings.",
        folder=folder.name,
        files=listed(absent, 4),
    )


def _source(path: Path) -> RasterSource:
    """Return the source of a raster in which only declared NoData is missing, as in ours."""
    return RasterSource(str(path), path.name, keep_fill=True)


def _fold_predictions(
    folder: Path, number: int, test: Samples, grid: Grid, progress: Progress
) -> tuple[Array, Path | None]:
    """Return the predictions at the `test` pixels, and their file if it is a whole image.

    They are matched pixel by pixel, since a network's output seldom keeps the georeferencing.
    """
    paths = [folder / f"fold_{number}_predicted.{ending}" for ending in ("tif", "npy")]
    paths = [path for path in paths if path.is_file()]
    if len(paths) != 1:
        raise InputError(
            "'{folder}' needs either fold_{number}_predicted.tif or fold_{number}_predicted.npy: "
            "the predictions of the model that was trained on that fold.",
            folder=folder.name,
            number=number,
        )
    values = None
    image: Path | None = paths[0]
    if paths[0].suffix == ".tif":
        raster = open_class_map(_source(paths[0]), progress)
        values = values_at(raster, test, progress) if raster.grid.shape == grid.shape else None
    else:
        array = read_array(paths[0], None, any_shape=True)[1]
        if array.shape in (grid.shape, (np.prod(grid.shape),)):
            values = array.reshape(grid.shape)[tuple(np.asarray(test.sites.pixels).T)].astype(float)
        elif array.shape == (len(test),):  # As `image[test > 0]` lists them.
            values = array.astype(float)
            image = None
    if values is None:
        raise InputError(
            "'{name}' must have one value per pixel, in {rows} rows and {columns} columns, or one "
            "for each of the {count:,} test pixels, row by row. Of class probabilities, save the "
            "code of the likeliest class.",
            name=paths[0].name,
            rows=grid.shape[0],
            columns=grid.shape[1],
            count=len(test),
        )
    if not np.nan_to_num(values).any() and len(np.unique(test.labels.values)) > 1:
        raise InputError(
            "'{name}' has no prediction at that fold's test pixels. Check that it is of this "
            "fold, and of this export.",
            name=paths[0].name,
        )
    return values, image


def _check_copies(images: list[Path], predicted: Predicted, progress: Progress) -> None:
    """Refuse, or warn of, one image of predictions that was saved for several folds.

    It is one model's, which may have been trained on all their tests. A class map that errs at many
    of them has at least not learnt them by heart.

    A class map that errs at many of them has at least not learnt them by heart.
    """
    pairs = combinations(images, 2)
    same = next((pair for pair in pairs if filecmp.cmp(*pair, shallow=False)), None)
    if same is None:
        return
    fault = tr(
        "'{file}' is the same image as '{other}', so one model made both.",
        file=same[1].name,
        other=same[0].name,
    )
    if predicted.samples.labels.classes is None or 1 - predicted.loss.mean() >= BY_HEART:
        remedy = tr(
            "Train a model on each fold alone. If those truly agree at every pixel, save only "
            "each fold's test pixels."
        )
        raise InputError(sentences(fault, remedy))
    caveat = tr("This is no cross-validation: the score holds only if it saw none of these labels.")
    progress.alert(sentences(fault, caveat))
