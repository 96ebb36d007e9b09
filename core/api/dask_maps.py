"""A model's map of an image on Dask, which is drawn chunk by chunk when it is computed.

What holds for the whole image is settled once, from one chunk: which band is which, the unit, and
whether it is a second date. Each chunk then keeps its place in the whole grid, with nothing around
it but its halo.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import Any, cast

import numpy as np

from ..arrays import Array, members
from ..errors import InputError
from ..geo.grid import Window
from ..geo.sites import Sites
from ..mapping.mapper import Mapper
from ..mapping.model import MapModel
from ..optional import is_instance, library
from ..progress import Progress
from ..samples.nodata.fill import Findings
from ..samples.products.band_facts import BandFacts
from ..samples.rasters.neighbourhoods import OFFSETS
from ..samples.rasters.raster import RasterSource
from ..samples.rasters.stack import StackSource
from ..unlabelled.land import Image
from ..workflows.applymodel import ApplyOptions, apply_model
from ..workflows.steps.final_map import FinalMap
from .data_arrays import XarrayValues, is_data_array, masked_values, read_data_array
from .map_arrays import as_data_array
from .maps import as_masked, has_data_in
from .places import warning_progress
from .rasters import DescribedSource
from .sources import array_source, with_bands_last
from .tiles import MosaicValues
from .vocabulary import python_words

#: A chunk with fewer different pixels is empty or fill, and shows nothing of the image.
LEAST_VARIETY = 16
#: A lake alone may look like another unit. So an image is refused only if so many chunks are.
MOST_TRIED = 3

#: A window of an image, and its values as (rows, columns, bands).
Part = tuple[Window, Array]
#: The rows, and the columns, at which the chunks start and end.
Edges = tuple[list[int], list[int]]


def is_on_dask(data: Any) -> bool:
    """Tell whether something is an image whose values are a Dask array."""
    if is_data_array(data):
        return data.__dask_graph__() is not None
    return is_instance(data, "dask.array", "Array") and data.ndim == 3


def read_dask_image(
    data: Any, band_count: int, name: str, keep_fill: bool, progress: Progress
) -> DescribedSource:
    """Return an image on Dask as a source, without computing any of it."""
    if is_data_array(data):
        return replace(read_data_array(data, name), keep_fill=keep_fill)
    cube = with_bands_last(array_source(name, data, keep_fill), progress, count=band_count).values
    return DescribedSource(
        name,
        name,
        keep_fill=keep_fill,
        values=XarrayValues(cube, None, cube.dtype),  # type: ignore[arg-type]
        band_names=("",) * cube.shape[2],
        facts=(BandFacts(),) * cube.shape[2],
        has_nodata=np.ma.isMaskedArray(library("dask.array.utils").meta_from_array(cube)),
    )


def lazy_map(
    model: MapModel, source: DescribedSource, options: ApplyOptions, progress: Progress
) -> Any:
    """Return the lazy map of a source that `read_dask_image` has given.

    It is a DataArray of codes for an xarray, and else a Dask array of labels.
    """
    overlaps = library("dask.array.overlap")
    given = cast(XarrayValues, source.values)
    cube = given.cube if source.form is None else given.cube.data
    floats = np.empty((0, 0, 0), np.result_type(given.dtype, np.float32))
    cube = cube.map_blocks(_with_nan, given.nodata, floats.dtype, meta=floats)
    final = _settled(model, replace(source, form=None), cube, options, progress)

    mapper = cast(Mapper, final.mapper(["prediction"], options.threads or 1))
    depth = [min(mapper.halo, side) for side in cube.shape[:2]]
    chunks = tuple(map(overlaps.ensure_minimum_chunksize, depth, cube.chunks))
    with_halos = overlaps.overlap(cube.rechunk((*chunks, -1)), (*depth, 0), "none")
    drawer = _ChunkDrawer.of(mapper, final.model, chunks, as_labels=source.form is None)
    layout = mapper.layouts["prediction"]
    drawn = with_halos.map_blocks(
        _draw_chunk,
        library("dask").delayed(drawer, traverse=False),  # So it is sent to each worker once.
        chunks=chunks,
        drop_axis=2,
        meta=drawer.as_given(np.empty((0, 0), layout.dtype)),
    )
    return drawn if source.form is None else as_data_array(drawn, layout, source.form)


@dataclass(frozen=True)
class _ChunkDrawer:
    """All that a worker needs to draw any chunk. It holds none of the image."""

    mapper: Mapper
    model: MapModel
    source: RasterSource
    edges: Edges
    as_labels: bool

    @classmethod
    def of(
        cls, mapper: Mapper, model: MapModel, chunks: Sequence[Sequence[int]], *, as_labels: bool
    ) -> _ChunkDrawer:
        """Return the drawer of the image that a mapper has a part of."""
        nowhere = Window(0, 0, 0, 0)
        source = mapper.image.raster.source
        source = _holding(source, [(nowhere, _array_of(source).values[nowhere.slices])])
        without_image = replace(mapper, image=replace(mapper.image, raster=cast(Any, None)))
        return cls(without_image, model, source, _edges(chunks), as_labels)

    def draw(self, values: Array, row: int, column: int) -> Array:
        """Return the map of the chunk in a row and a column of chunks. `values` have its halo."""
        mapper = self.mapper
        layout = mapper.layouts["prediction"]
        window = _window_at(self.edges, row, column)
        held = window.grown(mapper.halo, mapper.halo, layout.grid.shape)
        progress = warning_progress()
        raster = _holding(self.source, [(held, values)]).open(progress)
        numbers = [band.number for band in mapper.image.bands]
        raster.set_training(dict(zip(numbers, self.model.samples.spectra.T)))

        mapped = np.empty(held.shape, layout.dtype)
        mapper = replace(mapper, image=replace(mapper.image, raster=raster))
        for tile, maps in mapper.tiles(progress):
            mapped[tile.relative_to(held).slices] = maps["prediction"]
        return self.as_given(mapped[window.relative_to(held).slices])

    def as_given(self, mapped: Array) -> Array:
        """Return a map's codes or numbers as the caller gets them."""
        if not self.as_labels:
            return mapped
        has_data = has_data_in(mapped, self.mapper.layouts["prediction"])
        labels = as_masked({"prediction": mapped}, has_data, self.model)["prediction"]
        return np.ma.masked_array(np.asarray(labels), ~has_data, fill_value=labels.fill_value)


def _with_nan(values: Array, nodata: float | None, dtype: np.dtype[Any]) -> Array:
    """Return floats with NaN for no data. Dask's workers cannot exchange every masked array."""
    return masked_values(values, nodata, dtype).filled(np.nan)


def _draw_chunk(values: Array, drawer: _ChunkDrawer, block_id: tuple[int, int]) -> Array:
    with python_words():
        return drawer.draw(values, *block_id)


def _settled(
    model: MapModel, source: DescribedSource, cube: Any, options: ApplyOptions, progress: Progress
) -> FinalMap:
    """Return the model on a source that reads as all of the image would, but holds little of it.

    Only a second date takes more than one chunk: its gains are measured all over the known ground.
    """
    probes = _known_pixels(model, source)
    as_it_is = replace(options, keep_radiometry=True, normalise=False)
    refusals = []
    for chunk in islice(_varied_chunks(cube, probes), MOST_TRIED):
        heard = progress.quiet()
        try:
            final = apply_model(model, _holding(source, [chunk]), as_it_is, heard)
            break
        except InputError as error:
            refusals.append(error)
    else:
        raise refusals[0]

    if len(probes) and options != as_it_is and not _is_labelled_image(final):
        heard = progress.quiet()
        parts = [chunk, *_around(probes, cube)]
        final = apply_model(model, _holding(source, parts), options, heard)
    progress.repeat(heard.notes)
    return final


def _known_pixels(model: MapModel, source: RasterSource) -> Array:
    """Return the pixels of a source at which a model remembers its images, without reading any."""
    image = Image(source.open(), (), 1)
    anywhere = Sites.on_grid(image.raster.measured(Progress()), np.zeros((1, 2), np.int64))
    remembered = [model.image.probes] if model.image else []
    remembered += [each.fingerprint.sites for each in (model.image, model.second_date) if each]
    found = [np.empty((0, 2), np.int64)]
    for sites in remembered:
        pixels, inside = image.pixels_at(sites, anywhere)
        found.append(pixels[inside])
    return np.unique(np.vstack(found), axis=0)


def _is_labelled_image(final: FinalMap) -> bool:
    known = final.model.image
    area = final.unlabelled.area
    return bool(
        known and area and final.image and known.fingerprint.matches(final.image, area.sites)
    )


def _varied_chunks(cube: Any, probes: Array) -> Iterator[Part]:
    """Compute and yield the chunks that show land: those with most probes first, then any.

    If none does, yield the last.
    """
    edges = _edges(cube.chunks)
    count = np.prod(cube.numblocks[:2])
    held = np.bincount(_chunk_numbers(probes, edges), minlength=count)
    shuffled = np.random.default_rng(0).permutation(count)
    has_yielded = False
    for number in shuffled[np.argsort(-held[shuffled], kind="stable")].tolist():
        window = _window_at(edges, *divmod(number, cube.numblocks[1]))
        values = cube[window.slices].compute()
        if len(np.unique(np.nansum(values, axis=2))) >= LEAST_VARIETY:
            has_yielded = True
            yield window, values
    if not has_yielded:
        yield window, values


def _around(probes: Array, cube: Any) -> list[Part]:
    """Compute the surroundings of some pixels, in one pass over the chunks that hold them."""
    dask = library("dask")
    reach = int(OFFSETS.max())
    tasks = []
    for index in members(_chunk_numbers(probes, _edges(cube.chunks))):
        window = Window.around(probes[index]).grown(reach, reach, cube.shape)
        tasks.append(dask.delayed(_cut_out)(cube[window.slices], window, probes[index], reach))
    return [part for parts in dask.compute(*tasks) for part in parts]


def _cut_out(values: Array, window: Window, pixels: Array, reach: int) -> list[Part]:
    """Return the squares around some pixels, from the `values` of a window that holds them."""
    squares = [
        Window(row - reach, column - reach, row + reach + 1, column + reach + 1).overlap(window)
        for row, column in pixels.tolist()
    ]
    return [(own, values[own.relative_to(window).slices].copy()) for own in squares if own]


def _holding(source: RasterSource, parts: Sequence[Part]) -> RasterSource:
    """Return a source that has data only in some parts, and is mapped only in the first.

    One window cannot show a collar. Its fill is still found, as a flat patch.
    """
    array = _array_of(source)
    values = MosaicValues(array.grid.shape, parts)
    held: RasterSource = replace(array, values=cast(Array, values), filled=(parts[0][0],))
    if isinstance(source, StackSource):
        held = replace(source, array=cast(DescribedSource, held), found={})
    return replace(held, findings=Findings(), has_no_collar=True)


def _array_of(source: RasterSource) -> DescribedSource:
    """Return the source itself, or the one that a stack with categories is made of."""
    return cast(DescribedSource, source.array if isinstance(source, StackSource) else source)


def _edges(chunks: Sequence[Sequence[int]]) -> Edges:
    return [0, *accumulate(chunks[0])], [0, *accumulate(chunks[1])]


def _window_at(edges: Edges, row: int, column: int) -> Window:
    rows, columns = edges
    return Window(rows[row], columns[column], rows[row + 1], columns[column + 1])


def _chunk_numbers(pixels: Array, edges: Edges) -> Array:
    """Return the number of each pixel's chunk, in reading order."""
    row, column = (np.searchsorted(own, at, "right") - 1 for own, at in zip(edges, pixels.T))
    return row * (len(edges[1]) - 1) + column
