"""A caller's coordinates, features and labels as samples."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import InputError, InputWarning
from ..geo.distance_metric import CurvedGround, middle_meridian
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted
from ..progress import Note, Progress
from ..samples.labels.task import Task, guess_task
from ..samples.labels.values import Labels, labels_from_array
from ..samples.nodata.marks import is_missing_value
from ..samples.samples import Band, Samples
from ..unlabelled.land import moved_to
from .tables import masked_rows, numeric_columns, read_labels, row_count
from .vectors import is_frame, sites_of


def from_degrees(longitude: ArrayLike, latitude: ArrayLike) -> Sites:
    """Places on WGS 84. Block sizes and buffers are then metres on the ground.

    :param longitude: Degrees east, one for each sample.
    :param latitude: Degrees north.

    >>> round(from_degrees([5, 5], [52, 53]).diagonal / 1000)
    111
    """
    xy = as_sites(np.column_stack([longitude, latitude])).xy
    if np.abs(xy[:, 1]).max() > 90:
        raise InputError("Latitudes go beyond 90°. Give longitudes first, both in degrees.")
    ground = CurvedGround(meridian=middle_meridian(xy[:, 0], 360))
    return Sites(ground.wrap(xy), ground)


def from_pixels(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> Sites:
    """Pixels of an image of `shape`. Sizes are then pixels, and `window` can be used.

    :param rows: Each sample's row, from 0.
    :param columns: Its column.
    :param shape: The image's rows and columns.

    >>> from_pixels([0, 3], [0, 4], (10, 10)).diagonal
    5.0
    """
    pixels = np.column_stack([rows, columns])
    if pixels.dtype.kind not in "iu" or (pixels < 0).any() or (pixels >= shape).any():
        raise InputError(
            "Rows and columns must be whole numbers inside the shape {shape}.", shape=shape
        )
    return Sites.on_grid(Grid((shape[0], shape[1])), pixels.astype(np.int64))


def as_sites(places: Sites | ArrayLike, like: Sites | None = None) -> Sites:
    """Take projected x and y, or geometries, as places. Any CRS is changed to that of `like`."""
    if is_frame(places):
        places = sites_of(places)
    if isinstance(places, Sites):
        if like is None or not (like.crs and places.crs):
            return places
        return moved_to(places, like)
    xy = np.asarray(places, float)
    if xy.ndim != 2 or xy.shape[1] != 2 or not np.isfinite(xy).all() or np.ma.is_masked(places):
        raise InputError(
            "Places must be finite x and y, shaped (samples, 2), not {shape}.", shape=xy.shape
        )
    return Sites(xy)


def as_samples(
    sites: Sites,
    features: Any,
    y: Any,
    groups: Any,
    task: Task,
    progress: Progress,
    *,
    like: Samples | None = None,
) -> Samples:
    """Return the rows that have a label and features. `Samples.row` leads back to their order.

    A target has the bands and classes of its `like`.
    """
    for name, given in (("X", features), ("y", y), ("groups", groups)):
        if given is not None:
            check_row_count("target_" + name if like else name, given, sites)
    group = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    values = np.zeros(len(sites), int)
    missing = np.zeros(len(sites), bool)
    if y is not None:
        values, missing = read_labels(y, task, like.labels.classes if like else None)
    table, names = numeric_columns(features)
    if table is not None:
        marked = np.column_stack([is_missing_value(column) for column in table.T])
        missing = missing | (marked & ~np.isnan(table)).all(axis=1)
        table = np.where(marked, np.nan, table)
    if np.ma.is_masked(features):
        missing = missing | masked_rows(features)
    if missing.all():
        raise InputError("No row has both a label and features. Check the masks of X and y.")
    if missing.any():
        progress.warn(
            "{rows} are in no fold, since X or y is masked there, or holds a mark for no value, "
            "such as -9999 or the class -1.",
            rows=counted(int(missing.sum()), "row"),
        )
    rows = np.flatnonzero(~missing)
    bands: tuple[Band, ...] = ()
    if table is not None:
        table, bands = _filled(table[rows], names, like)
    samples = Samples.located(
        sites.take(rows),
        _labels(values[rows], task),
        None if group is None else group[rows],
        table,
    )
    group = None if group is None else samples.shape
    return replace(samples, row=rows[np.asarray(samples.row)], group=group, bands=bands)


def check_row_count(name: str, given: Any, sites: Sites) -> None:
    """Refuse an argument that has not one row for each place."""
    if row_count(given) != len(sites):
        raise InputError(
            "{name} has {rows:,} rows, but there are {count:,} places. Give one for each.",
            name=name,
            rows=row_count(given),
            count=len(sites),
        )


def class_values(samples: Samples, y: Any) -> Array | None:
    """Return each of the samples' classes as y has it, or None for numbers."""
    if not samples.labels.classes:
        return None
    first = np.unique(samples.labels.values, return_index=True)[1]
    values = read_labels(y, Task.CLASSES)[0][np.asarray(samples.row)[first]]
    if values.dtype.kind == "O":  # A file holds only plain arrays.
        return values.astype(str)
    return values


def _labels(values: Array, task: Task) -> Labels:
    """Classes are numbered in the order of `numpy.unique(y)`."""
    if values.dtype.kind not in "iuf":
        names, codes = np.unique(values, return_inverse=True)
        return Labels(codes, tuple(map(str, names)))
    real = values.dtype.kind == "f"
    task = task or guess_task(*np.unique(values, return_counts=True), real)
    # A splitter only balances its folds on y, so where the values do not tell, their type does.
    return labels_from_array(values, task or (Task.NUMBERS if real else Task.CLASSES), "y")


def _filled(table: Array, names: list[str], like: Samples | None) -> tuple[Array, tuple[Band, ...]]:
    """Return the usable columns with each gap filled by the column's mean, and their bands.

    The estimator reads the caller's own rows. These only serve to measure, so a mean will do.
    """
    names = names or [tr("band {number}", number=n + 1) for n in range(table.shape[1])]
    kept = np.flatnonzero(2 * np.isnan(table).sum(axis=0) < len(table)).tolist()
    bands = like.bands if like else tuple(Band(at + 1, names[at]) for at in kept)
    if any(names[band.number - 1 : band.number] != [band.name] for band in bands):
        raise InputError("target_X must have the columns of X, in the same order.")
    table = table[:, [band.number - 1 for band in bands]]
    means = like.features.mean(axis=0) if like else np.nanmean(table, axis=0)
    return np.where(np.isnan(table), means, table), bands


def warning_progress() -> Progress:
    """Return a `Progress` that passes a run's warnings on to Python's `warnings`."""

    def pass_on(note: Note) -> None:
        if note.warning:
            warnings.warn(note.text, InputWarning, stacklevel=2)

    return Progress(on_note=pass_on)
