"""A whole image as one layer: a band, its first principal component, or where it has data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Array, product
from ...errors import InputError
from ...geo.grid import Surface, Window
from ...language import tr
from ...phrases import counted, listed
from ...progress import Progress
from .raster import Raster

#: Values (pixels times bands) from which the principal component is estimated.
COMPONENT_CELLS = 10_000_000
#: A band with this share of all variance would be the component by itself.
DOMINANT = 0.9
#: One layer of the image is held in memory.
MAX_PIXELS = 500_000_000


def read_surface(image: Raster, band: int | None, progress: Progress) -> Surface:
    """Return a whole image as one layer: a `band`, or else the bands' first principal component."""
    _check_size(image)
    image.assume_no_training()
    grid = image.measured(progress)
    if band is not None and not 1 <= band <= image.band_count:
        raise InputError(
            "'{image}' has no band {band}. Choose a band from 1 to {band_count}.",
            image=image.name,
            band=band,
            band_count=image.band_count,
        )
    bands = [band] if band else image.good_bands(progress)
    name = image.band_name(bands[0])
    weights = np.ones(1)
    if len(bands) > 1:
        bands, weights, share = _first_component(image, bands, progress.part(0, 0.5))
        name = tr("the first principal component")
        if share:
            progress.note(
                "The first principal component holds {share:.0%} of the variance.", share=share
            )
        progress = progress.part(0.5, 1)
    values = np.empty(grid.shape)
    for window, cube in _cubes(image, bands, progress):
        values[window.slices] = np.einsum("b,brc->rc", weights, cube)
    lacking = int(np.isnan(values).sum())
    if lacking == values.size:
        raise _no_data(image, name)
    if lacking:
        progress.note("Left out {pixels} without data.", pixels=counted(lacking, "pixel"))
    return Surface(values, grid, name)


def read_coverage(image: Raster, progress: Progress) -> Array:
    """Return (rows, columns): whether each pixel has data in every band that has any."""
    _check_size(image)
    image.assume_no_training()
    bands = image.good_bands(progress)
    counts = np.empty(image.grid.shape, np.uint16)
    filled = np.zeros(len(bands), bool)
    for window, cube in _cubes(image, bands, progress):
        present = ~np.isnan(cube)
        counts[window.slices] = present.sum(axis=0)
        filled |= present.any(axis=(1, 2))
    covered = counts == max(filled.sum(), 1)
    if not covered.any():
        raise _no_data(image, tr("all bands"))
    return covered


def _check_size(image: Raster) -> None:
    height, width = image.grid.shape
    if height * width > MAX_PIXELS:
        raise InputError(
            "'{raster}' has {pixels:,} pixels; the limit is {limit:,}. Clip it to the labelled "
            "area, for which a VRT will do.",
            raster=image.name,
            pixels=height * width,
            limit=MAX_PIXELS,
        )


def _first_component(
    image: Raster, bands: list[int], progress: Progress
) -> tuple[list[int], Array, float]:
    """Return the bands that have data, their weights, and the component's share of the variance."""
    table, bands = _sample_pixels(image, bands, progress)
    table -= table[0]  # Makes a constant band exactly zero.
    table -= table.mean(axis=0)
    scatter = product(table.T, table)
    squares = np.diag(scatter)
    scale = np.ones(len(scatter))
    if np.count_nonzero(squares) > 2 and squares.max() > DOMINANT * squares.sum():
        scale = 1 / np.sqrt(np.where(squares > 0, squares / len(table), np.inf))
        progress.note(
            "Band {band} would outweigh all others, as in another unit. So the bands are "
            "standardised.",
            band=bands[squares.argmax()],
        )
    variances, vectors = np.linalg.eigh(scatter * np.outer(scale, scale))
    first = vectors[:, -1]
    sign = np.sign(first.sum()) or 1  # An eigenvector's own sign is arbitrary.
    explained = variances[-1] / variances.sum() if variances[-1] > 0 else 0.0
    return bands, first * sign * scale, float(explained)


def _sample_pixels(image: Raster, bands: list[int], progress: Progress) -> tuple[Array, list[int]]:
    """Return (pixels, bands) of random pixels without gaps, and the bands that have any data."""
    height, width = image.grid.shape
    share = COMPONENT_CELLS / (height * width * len(bands))
    generator = np.random.default_rng(0)
    filled = np.zeros(len(bands), bool)
    rows = []
    for _, cube in _cubes(image, bands, progress):
        pixels = cube.reshape(len(bands), -1)
        present = ~np.isnan(pixels)
        filled |= present.any(axis=1)
        candidates = np.flatnonzero(present.any(axis=0))
        drawn = candidates[generator.random(len(candidates)) < share]
        rows.append(pixels[:, drawn].T)
    for index, part in enumerate(rows):  # One by one, so that there are never three copies.
        is_complete = ~np.isnan(part[:, filled]).any(axis=1)
        rows[index] = part[:, filled][is_complete]
    table = np.vstack(rows)
    if table.size == 0:
        raise _no_data(image, tr("all bands"))
    if not filled.all():
        empty = np.array(bands)[~filled]
        progress.note(
            "Dropped {bands} with no data: {names}.",
            bands=counted(len(empty), "band"),
            names=listed(empty),
        )
    if share < 1:
        progress.note(
            "The component's weights come from {pixels}.",
            pixels=counted(len(table), "random pixel"),
        )
    return table, np.array(bands)[filled].tolist()


def _cubes(
    image: Raster, bands: Sequence[int], progress: Progress
) -> Iterator[tuple[Window, Array]]:
    """Yield windows that cover the image, each with its values as (bands, rows, columns)."""
    windows = image.windows(len(bands))
    for done, window in enumerate(windows):
        progress.update(done / len(windows))
        yield window, image.read(window, bands)


def _no_data(image: Raster, bands: str) -> InputError:
    return InputError(
        "'{image}' has no pixel with data in {bands}. Check its NoData value, or choose another "
        "band.",
        image=image.name,
        bands=bands,
    )
