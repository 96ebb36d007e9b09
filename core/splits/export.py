"""Exporting each fold's training and test labels as rasters, for models trained outside QGIS."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.writing import write_raster
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.labels.values import Labels
from ..samples.samples import Samples
from .split import Fold

#: Every exported raster lists all folds, so that a missing one is noticed.
FOLDS_TAG = "GEOHOLDOUT_FOLDS"


def class_codes(labels: Labels) -> Array:
    """Return each class's raster code: its name if all are whole numbers above 0, else 1, 2, 3…"""
    codes = labels.whole_codes()
    if codes and min(codes) > 0:
        return np.array(codes)
    return np.arange(len(labels.classes or ())) + 1


def sample_codes(labels: Labels) -> Array:
    """Return each sample's value in a label raster: its class's code, or its number."""
    return labels.values if labels.classes is None else class_codes(labels)[labels.values]


def label_image(samples: Samples, chosen: Array, progress: Progress) -> tuple[Array, Grid, float]:
    """Return the `chosen` samples' labels as a (rows, columns) array, its grid, and its NoData.

    NoData is 0 for classes, and NaN for numbers. A pixel with several numbers gets their mean; one
    with several classes stays empty.
    """
    grid = samples.sites.grid
    pixels = samples.sites.pixels
    labels = samples.labels
    if grid is None or pixels is None:
        raise InputError("Label rasters need a pixel grid. Give RASTER, or skip this output.")
    flat_index = np.ravel_multi_index(tuple(pixels[chosen].T), grid.shape)
    cells, cell = np.unique(flat_index, return_inverse=True)
    values = labels.values[chosen]
    means = np.bincount(cell, values) / np.bincount(cell)
    if labels.classes is None:
        numbers = np.full(grid.shape, np.nan)
        numbers.flat[cells] = means
        return numbers, grid, np.nan
    agreed = np.bincount(cell, values != means[cell]) == 0
    if not agreed.all():
        progress.warn("Pixels with conflicting classes are left empty in the label rasters.")
    image = np.zeros(grid.shape, np.int32)
    image.flat[cells[agreed]] = class_codes(labels)[means[agreed].astype(np.int64)]
    return image, grid, 0


def export_folds(
    samples: Samples,
    folds: Sequence[Fold],
    folder: Path,
    drafts: Path,
    inputs: Collection[Path],
    progress: Progress,
) -> None:
    """Write fold_N_train.tif, fold_N_test.tif and fold_N.npz for every fold, and classes.json.

    They are written in `drafts`, from where the caller moves them to `folder`. It is refused if it
    holds files of another split, or if one of the run's `inputs` would be overwritten.
    """
    _check_folder(folder, folds, inputs)
    names = samples.labels.classes or ()
    codes = class_codes(samples.labels)
    tags = {FOLDS_TAG: " ".join(str(fold.number) for fold in folds)}
    for done, fold in enumerate(folds):
        progress.update(done / len(folds))
        images = {}
        for role, chosen in (("train", fold.train), ("test", fold.test)):
            images[role], grid, nodata = label_image(samples, chosen, progress)
            path = drafts / f"fold_{fold.number}_{role}.tif"
            write_raster(str(path), {role: images[role]}, grid, nodata, **tags)
        np.savez_compressed(
            drafts / f"fold_{fold.number}.npz",
            train=images["train"],
            test=images["test"],
            class_codes=codes,
            class_names=np.array(names, str),
        )
    legend = json.dumps(dict(zip(codes.tolist(), names)), ensure_ascii=False, indent=1)
    (drafts / "classes.json").write_text(legend, encoding="utf-8")
    progress.note("Exported {folds} as label rasters.", folds=counted(len(folds), "fold"))


def _check_folder(folder: Path, folds: Sequence[Fold], inputs: Collection[Path]) -> None:
    endings = ("_train.tif", "_test.tif", ".npz")
    planned = {folder.resolve() / f"fold_{fold.number}{end}" for fold in folds for end in endings}
    present = {path for end in endings for path in folder.resolve().glob(f"fold_*{end}")}
    # Predictions that are there already would be of another split.
    present.update(folder.resolve().glob("fold_*_predicted.*"))
    in_the_way = (present - planned) | (planned & set(inputs))
    if in_the_way:
        raise InputError(
            "{folder} holds {names}, from another split or in use as input. Export to an empty "
            "folder.",
            folder=folder,
            names=listed(sorted(path.name for path in in_the_way), 3),
        )
