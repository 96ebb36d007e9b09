"""A caller's coordinates, features and labels as samples."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.ground import CurvedGround, middle_meridian
from ..geo.sites import Sites
from ..language import tr
from ..progress import Progress
from ..samples.labels import Labels, Task, read_numbers
from ..samples.samples import Samples


def from_degrees(longitude: ArrayLike, latitude: ArrayLike) -> Sites:
    """Places on WGS 84. Block sizes and buffers are then metres on the ground."""
    xy = as_sites(np.column_stack([longitude, latitude])).xy
    if np.abs(xy[:, 1]).max() > 90:
        raise InputError(tr("Latitudes go beyond 90°. Give longitudes first, both in degrees."))
    ground = CurvedGround(meridian=middle_meridian(xy[:, 0], 360))
    return Sites(ground.wrap(xy), ground)


def from_pixels(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> Sites:
    """Pixels of an image of `shape`. Sizes are then pixels, and `window` can be used."""
    pixels = np.column_stack([rows, columns])
    if pixels.dtype.kind not in "iu" or (pixels < 0).any() or (pixels >= shape).any():
        raise InputError(
            tr("Rows and columns must be whole numbers inside the shape {shape}.", shape=shape)
        )
    return Sites.on_grid(Grid((shape[0], shape[1])), pixels.astype(np.int64))


def as_sites(places: Sites | ArrayLike) -> Sites:
    if isinstance(places, Sites):
        return places
    xy = np.asarray(places, float)
    if xy.ndim != 2 or xy.shape[1] != 2 or not np.isfinite(xy).all():
        raise InputError(
            tr("Places must be finite x and y, shaped (samples, 2), not {shape}.", shape=xy.shape)
        )
    return Sites(xy)


def as_samples(sites: Sites, features: Any, y: Any, groups: Any, task: Task) -> Samples:
    """`Samples.row` leads back to the caller's order."""
    for name, given in (("X", features), ("y", y), ("groups", groups)):
        if given is not None and np.shape(given)[0] != len(sites):
            raise InputError(
                tr(
                    "{name} has {rows:,} rows, but there are {count:,} places. A splitter serves "
                    "one set of samples: make another for a subset.",
                    name=name,
                    rows=np.shape(given)[0],
                    count=len(sites),
                )
            )
    group = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    samples = Samples.located(sites, _labels(y, len(sites), task), group, _numeric(features))
    return samples if group is None else replace(samples, group=samples.shape)


def _labels(y: Any, count: int, task: Task) -> Labels:
    """Classes are numbered in the order of `numpy.unique(y)`."""
    values = np.zeros(count, int) if y is None else np.asarray(y)
    if values.ndim != 1 or (values.dtype.kind == "f" and not np.isfinite(values).all()):
        raise InputError(tr("y must hold one class or one finite number per sample."))
    if values.dtype.kind in "iuf":
        return read_numbers(values, task, "y", Progress())
    names, codes = np.unique(values, return_inverse=True)
    return Labels(codes, tuple(map(str, names)))


def _numeric(features: Any) -> Array | None:
    """The complete columns of a numeric table. They serve only to find the range."""
    table = np.asarray(features)
    if table.ndim < 2 or table.dtype.kind not in "biuf":
        return None
    table = table.reshape(len(table), -1).astype(np.float32, copy=False)
    return table[:, np.isfinite(table).all(axis=0)]
