"""Several rasters as one image on the grid of the first, with some of their bands as categories.

A categorical band is one-hot encoded: it becomes an indicator band for each of its values.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.grid import Window
from ...progress import Progress
from ..labels.values import name_key, spelling
from ..samples import Band
from .alignment import Alignment
from .array_raster import ArraySource
from .band_names import match_names
from .bands import parse_bands, usable_bands
from .categories import MOST_CATEGORIES, Categories, indicators
from .raster import Raster, RasterSource


@dataclass(frozen=True)
class StackSource(RasterSource):
    """What opens a `Stack`: the first raster, and the `others`. Band numbers run through all."""

    others: tuple[RasterSource, ...] = ()
    #: The user's list of categorical bands.
    declared: str = ""
    #: For a target, the training samples' categories.
    known: Categories | None = None
    #: The codes that each categorical band holds, once they have been found.
    found: dict[int, Array] = field(default_factory=dict, compare=False, repr=False)
    #: The first raster, where it is no file.
    array: ArraySource | None = None

    @classmethod
    def of(cls, first: RasterSource) -> StackSource:
        """Return a source as a stack of itself alone."""
        if isinstance(first, cls):
            return first
        return cls(**_settings(first), array=first if isinstance(first, ArraySource) else None)

    def open(self, progress: Progress | None = None) -> Raster:
        """Open all the rasters as one `Stack`."""
        return Stack(self, progress or Progress())


def _settings(source: RasterSource) -> dict[str, Any]:
    """Return the fields that every kind of source has."""
    return {setting.name: getattr(source, setting.name) for setting in fields(RasterSource)}


def _open_layer(source: RasterSource, progress: Progress) -> Raster:
    """Open one raster of a stack."""
    return source.open(progress) if isinstance(source, ArraySource) else Raster(source, progress)


class Stack(Raster):
    """Several open rasters, the layers, that are read as one `Raster` on the grid of the first.

    The files' bands are numbered one after the other, and the indicators of categories after those.
    """

    def __init__(self, source: StackSource, progress: Progress) -> None:
        self.source = source
        self.name = source.name
        self._stack_source = source
        self._progress = progress
        first = replace(source, dropped=frozenset(), needed=frozenset(), radiometry={})
        unstacked = source.array or RasterSource(source.path, source.name)
        sources = (replace(unstacked, **_settings(first)), *source.others)
        self._layers = [_open_layer(layer_source, progress) for layer_source in sources]
        self.grid = self._layers[0].grid
        origins = [
            (index, layer_band)
            for index, layer in enumerate(self._layers)
            for layer_band in range(1, layer.band_count + 1)
        ]
        #: By band number: the index of its layer, and its number in that layer.
        self._origin = dict(enumerate(origins, 1))
        self._file_bands = self._name_bands()
        self._categorical = self._find_categorical()
        for number in self._categorical:
            index, _ = self._origin[number]
            if self._layers[index].band_count == 1:  # 0 is a category like any other.
                without_collar = replace(sources[index], has_no_collar=True)
                self._layers[index] = _open_layer(without_collar, progress)
        # A run opens its images often, and logs these notes only when it chooses the bands.
        self._held_notes = Progress()
        self._aligned = [Alignment(layer, self.grid, self._held_notes) for layer in self._layers]

    @property
    def footprint(self) -> Window | None:
        """The window around the first raster's data; None if they reach all four corners."""
        return self._layers[0].footprint

    @property
    def band_count(self) -> int:
        """The highest band number, indicators included."""
        return max(self._described)

    @property
    def measured_bands(self) -> list[int]:
        """The numbers of all bands but alpha, with indicators in the place of categorical bands."""
        return [number for number in self._described if number not in self._categorical]

    def band_name(self, number: int) -> str:
        """Return a band's name, which may be its layer's, or 'soil = clay' for an indicator."""
        return self._described[number].name

    def describe(self, numbers: Sequence[int] | None = None) -> tuple[Band, ...]:
        """Return the `Band` of each of these numbers, or else of all `measured_bands`."""
        return tuple(self._described[number] for number in numbers or self.measured_bands)

    @property
    def bad_bands(self) -> list[int]:
        """The numbers of the bands that their files flag as bad, or that measure no light."""
        flagged = [layer.bad_bands for layer in self._layers]
        return [
            number
            for number, (index, layer_band) in self._origin.items()
            if layer_band in flagged[index]
        ]

    def set_training(self, trained: Mapping[int, Array] | None) -> None:
        """Give each file the training samples' values in its bands, to find its flat patches by.

        Those are patches of one value in all bands, such as masked clouds. Each file is judged by
        itself, so that no other file's data hide them. Further files of one or two bands are left
        alone: rain, a slope or a distance is often flat.
        """
        by_layer: list[dict[int, Array]] = [{} for _ in self._layers]
        for number, values in (trained or {}).items():
            if number in self._origin:
                index, layer_band = self._origin[number]
                by_layer[index][layer_band] = values
        for index, (layer, layer_values) in enumerate(zip(self._layers, by_layer)):
            is_judged = index == 0 or len(layer_values) >= 3
            layer.set_training(layer_values if is_judged else None)

    def assume_no_training(self) -> None:
        """Have each file leave out its own flat patches."""
        for layer in self._layers:
            layer.assume_no_training()

    def good_bands(self, progress: Progress) -> list[int]:
        """Return the numbers of the bands to use: not bad or dropped, nor indicators of those."""
        bad = self.bad_bands
        kept = usable_bands(self.name, [*self._described], bad, self.source.dropped, progress)
        progress.repeat(self._held_notes.notes)
        good = [
            number
            for number in self.measured_bands
            if number in kept and self._read_from[number][0] in kept
        ]
        return [number for number in good if number in self.source.needed] or good

    def _read_physical(self, window: Window, bands: Sequence[int]) -> Array:
        values = np.empty((len(bands), *window.shape))
        file_bands = [self._read_from[number][0] for number in bands]
        layer_of_band = np.array([self._origin[number][0] for number in file_bands])
        for index in np.unique(layer_of_band):
            in_layer = layer_of_band == index
            numbers = np.compress(in_layer, bands).tolist()
            read = partial(self._read_layer, self._layers[index], numbers)
            values[in_layer] = self._aligned[index].read(window, read, len(numbers))
        return values

    def windows(self, band_count: int) -> list[Window]:
        """Return windows that follow the first raster's blocks, and fit in memory."""
        return self._layers[0].windows(band_count)

    def tiles(self, band_count: int) -> list[Window]:
        """Return the first raster's tiles: windows that a GeoTIFF can have as its blocks."""
        return self._layers[0].tiles(band_count)

    def tiles_holding(self, pixels: Array, band_count: int, halo: int) -> Iterator[Array]:
        """Yield the indices of the `pixels`, in groups that the first raster reads at once."""
        return self._layers[0].tiles_holding(pixels, band_count, halo)

    def _read_layer(self, layer: Raster, bands: list[int], window: Window) -> Array:
        """Read some of the stack's bands from one layer, in a window of that layer's own grid.

        Indicators are made here, so that categories are resampled as shares, never as codes.
        """
        wanted = [self._read_from[number] for number in bands]
        layer_bands = [self._origin[file_band][1] for file_band, _ in wanted]
        distinct, index = np.unique(layer_bands, return_inverse=True)
        values = layer.read(window, distinct.tolist())[index]
        for plane, (_, codes) in zip(values, wanted):
            if codes is not None:
                plane[:] = np.where(np.isnan(plane), np.nan, np.isin(plane, codes))
        return values

    def _name_bands(self) -> dict[int, Band]:
        """Return the files' bands by number. One without a unique name takes its layer's."""
        bands = {}
        measured = [layer.measured_bands for layer in self._layers]
        for number, (index, layer_band) in self._origin.items():
            if layer_band in measured[index]:
                bands[number] = replace(
                    self._layers[index].describe([layer_band])[0], number=number
                )
        names = [name_key(band.name) for band in bands.values()]
        for number, band in bands.items():
            index, layer_band = self._origin[number]
            layer = self._layers[index]
            is_unique = names.count(name_key(band.name)) == 1
            has_name = is_unique and replace(band, number=layer_band).is_named
            if len(measured[index]) == 1 and not has_name:
                bands[number] = replace(band, name=layer.name)
            elif index > 0 and not has_name:
                bands[number] = replace(band, name=f"{layer.name} {band.name}")
        return bands

    def _find_categorical(self) -> dict[int, Band]:
        """Return the predictor that each categorical band stands for, by band number."""
        bands = self._file_bands
        trained = self._stack_source.known
        if trained is not None:
            # A target's bands meet the training samples' predictors by name, or else by number.
            paired = match_names(list(trained), list(bands.values()))
            by_number = {band.number: band for band in trained if band.number not in paired}
            by_name = {paired[band.number]: band for band in trained if band.number in paired}
            predictors = {**by_number, **by_name}
            return {number: band for number, band in predictors.items() if number in bands}
        declared = parse_bands(self._stack_source.declared, [*bands.values()], "CATEGORICAL")
        with_legend = {
            number
            for number, (index, layer_band) in self._origin.items()
            if layer_band == 1 and self._has_classes(index)
        }
        categorical = declared | with_legend
        return {number: band for number, band in bands.items() if number in categorical}

    def _has_classes(self, index: int) -> bool:
        return self._layers[index].band_count == 1 and self._layers[index].has_classes

    @cached_property
    def _described(self) -> dict[int, Band]:
        """The files' bands and the indicators, by number."""
        bands = dict(self._file_bands)
        next_number = len(self._origin) + 1
        for number, predictor in self._categorical.items():
            trained = (self._stack_source.known or {}).get(predictor, ())
            present = self._category_names(number).values()
            added = indicators(predictor, present, trained, next_number, self._held_notes)
            bands.update({band.number: band for band in added})
            next_number += len(added)
        return bands

    @cached_property
    def _read_from(self) -> dict[int, tuple[int, list[float] | None]]:
        """By band number: the file's band that it comes from, and for an indicator its codes."""
        numbers = {predictor: number for number, predictor in self._categorical.items()}
        sources: dict[int, tuple[int, list[float] | None]] = {}
        for number, band in self._described.items():
            sources[number] = (number, None)
            if band.predictor is not None:
                key = name_key(band.category)
                names = self._category_names(numbers[band.predictor])
                codes = [code for code, name in names.items() if name_key(name) == key]
                sources[number] = (numbers[band.predictor], codes)
        return sources

    def _category_names(self, number: int) -> dict[float, str]:
        """Return the categories that a band has under the image, by code."""
        index, layer_band = self._origin[number]
        layer = self._layers[index]
        under = self._aligned[index].under
        cache = self._stack_source.found
        if number not in cache:
            codes = np.empty(0)
            for window in layer.windows(1):
                part = window.overlap(under) if under else None
                if part is None:
                    continue

                values = layer.read(part, [layer_band])
                codes = np.union1d(codes, values[~np.isnan(values)])
                if len(codes) > MOST_CATEGORIES:
                    raise InputError(
                        "'{name}' has over {count} values, too many for categories. Merge them, "
                        "or leave it out.",
                        name=self._file_bands[number].name,
                        count=MOST_CATEGORIES,
                    )
            cache[number] = codes
        legend = layer.legend if layer_band == 1 else {}
        return {code: legend.get(code) or spelling(code) for code in cache[number].tolist()}
