"""A label raster as labelled pixels of an image, whatever grid it is on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ..arrays import Array
from ..errors import InputError
from ..geo.crs import reference, same_crs, transformer
from ..geo.grid import Grid, Window
from ..geo.shapes import memory_raster
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from .label_layer import off_image
from .labels import Task, are_measurements, read_numbers
from .raster import Raster
from .samples import Samples, check_count


def label_raster_pixels(
    raster: Raster, grid: Grid, task: Task, zero_is_label: bool, progress: Progress
) -> Samples:
    """A sample per pixel of `grid` whose centre has a label in `raster`."""
    if raster.band_count > 1:
        raise InputError(
            tr(
                "The label raster '{raster}' has {band_count} bands. Give a raster with one band "
                "of labels, and check that the image and the labels are not swapped.",
                raster=raster.name,
                band_count=raster.band_count,
            )
        )
    origin = tr("The label raster '{raster}'", raster=raster.name)
    task, zero_is_label = _settle_zero(raster, task, zero_is_label, origin, progress.part(0, 0.4))
    own = _own_grid(raster, grid, progress)
    same = own.shape == grid.shape and same_crs(own.crs, grid.crs)
    same = same and np.allclose(
        grid.from_map(own.corners()), grid.from_map(grid.corners()), 0, 1e-3
    )
    if not same:
        progress.note(
            tr(
                "{origin} is on another grid. Each pixel takes the label at its centre.",
                origin=origin,
            )
        )
    to_image = _mover(own, grid)

    found, outside = [], []
    count = 0
    windows = raster.windows(4)
    for done, window in enumerate(windows):
        progress.update(0.4 + 0.6 * done / len(windows))
        values = raster.read(window, [1])[0]
        if not zero_is_label:
            values[values == 0] = np.nan
        if not same and not np.isnan(values).all():
            labelled = np.argwhere(~np.isnan(values))
            inside = grid.pixels_at(to_image(own.centres(labelled + window[:2])))[1]
            outside.append(values[tuple(labelled[~inside].T)])
            window, values = _resample(values, window, own, grid, to_image)
        labelled = np.argwhere(~np.isnan(values))
        found.append((labelled + window[:2], values[tuple(labelled.T)]))
        count += len(labelled)
        check_count(count, origin)
    if count == 0:
        raise off_image(raster.name, to_image(own.corners()), grid)

    pixels = np.vstack([pixels for pixels, _ in found])
    numbers = np.concatenate([numbers for _, numbers in found] + outside)
    labels = read_numbers(numbers, task, origin, progress)
    if len(numbers) > count:
        progress.warn(
            tr(
                "Dropped {pixels} off the image{by_class}.",
                pixels=counted(len(numbers) - count, "label pixel"),
                by_class=labels.take(np.arange(count, len(numbers))).tally(),
            )
        )
    samples = Samples.located(Sites.on_grid(grid, pixels), labels.take(np.arange(count)))
    return replace(samples, from_raster=True)


def _settle_zero(
    raster: Raster, task: Task, zero_is_label: bool, origin: str, progress: Progress
) -> tuple[Task, bool]:
    """Decide what 0 means: nothing in a class raster, and a value in a raster of numbers."""
    zeros, others = 0, []
    windows = raster.windows(4)
    for done, window in enumerate(windows):
        progress.update(done / len(windows))
        values = raster.read(window, [1])[0]
        zeros += int(np.count_nonzero(values == 0))
        others.append(values[(values != 0) & ~np.isnan(values)].astype(np.float32))
    numbers = np.concatenate(others)
    if len(numbers) == 0:
        raise InputError(
            tr(
                "{origin} holds only 0 and NoData. Give the raster that has the labels.",
                origin=origin,
            )
        )
    if task == Task.AUTOMATIC and raster.has_classes:
        task = Task.CLASSES
    if zero_is_label or zeros == 0:
        return task, True
    if task == Task.CLASSES or (task == Task.AUTOMATIC and not are_measurements(numbers)):
        progress.note(
            tr(
                "{pixels} of value 0 count as unlabelled. If 0 is a class, set ZERO_IS_LABEL.",
                pixels=counted(zeros, "pixel"),
            )
        )
        return task, False
    if zeros > len(numbers):
        raise InputError(
            tr(
                "{origin} holds numbers, and {share:.0%} of them are 0. If 0 means unlabelled, "
                "make it the NoData value; if it is a measurement, set ZERO_IS_LABEL; if the "
                "values are class codes, set TASK to classes.",
                origin=origin,
                share=zeros / (zeros + len(numbers)),
            )
        )
    progress.note(
        tr(
            "{origin} holds numbers, so its {pixels} of 0 are samples.",
            origin=origin,
            pixels=counted(zeros, "pixel"),
        )
    )
    return Task.NUMBERS, True


def _own_grid(raster: Raster, image: Grid, progress: Progress) -> Grid:
    """Where the labels lie, when they or the image lack georeferencing or a CRS."""
    own = raster.grid
    if not (own.georeferenced and image.georeferenced):
        if own.shape != image.shape:
            raise InputError(
                tr(
                    "'{raster}' has {columns} x {rows} pixels and the image {image_columns} x "
                    "{image_rows}. Without georeferencing on both, they can only be matched pixel "
                    "by pixel: give labels of the image's size.",
                    raster=raster.name,
                    columns=own.shape[1],
                    rows=own.shape[0],
                    image_columns=image.shape[1],
                    image_rows=image.shape[0],
                )
            )
        if own.georeferenced or image.georeferenced:
            progress.note(
                tr("'{raster}' is matched to the image pixel by pixel.", raster=raster.name)
            )
        return image
    if bool(own.crs) != bool(image.crs):
        progress.warn(
            tr(
                "Only one of the image and '{raster}' has a CRS. Their coordinates are compared as "
                "they are.",
                raster=raster.name,
            )
        )
        return replace(own, crs=image.crs)
    return own


def _mover(own: Grid, image: Grid) -> Callable[[Array], Array]:
    if same_crs(own.crs, image.crs):
        return image.ground.wrap
    transform = transformer(reference(own.crs), reference(image.crs))
    return lambda xy: image.ground.wrap(transform(xy))


def _resample(
    values: Array, window: Window, own: Grid, image: Grid, to_image: Callable[[Array], Array]
) -> tuple[Window, Array]:
    """Nearest-neighbour labels for the part of the image that a window of labels covers."""
    across = np.linspace(window[:2], window[2:], 21)
    xy = to_image(own.to_map(np.stack(np.meshgrid(*across.T), axis=-1).reshape(-1, 2)))
    xy = xy[np.isfinite(xy).all(axis=1)]
    target = image.window_over(xy) if len(xy) else None
    if target is None:
        return window, np.empty((0, 0))
    target = target.grown(2, 2, image.shape)
    source = memory_raster(values, own.transform_from(window.top, window.left))
    result = memory_raster(np.full(target.shape, np.nan), image.transform_from(*target[:2]))
    if not same_crs(own.crs, image.crs):
        source.SetProjection(own.crs)
        result.SetProjection(image.crs)
    gdal.Warp(result, source, resampleAlg="near", errorThreshold=0)
    return target, np.frombuffer(result.ReadRaster(), float).reshape(target.shape)
