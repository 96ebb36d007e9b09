"""A finished map from any tool, read on an image's grid and in the labels' classes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.grid import Grid
from ...phrases import counted
from ...progress import Progress
from ..labels.class_pairing import ClassNames, Legend, check_class_pairing
from ..labels.class_styles import ClassStyles
from ..labels.values import Labels, name_key, spelling
from ..rasters.raster import Raster, RasterSource
from ..rasters.raster_styles import map_legend
from ..rasters.spectra import read_pixels
from ..samples import Samples
from .class_map import DOUBTFUL_CODES, measure_cover, open_class_map, open_number_map
from .regridded import Regridded, sites_on

#: The value of a class that the labels lack.
UNKNOWN = -1
#: A pixel, and the eight around it.
AROUND = np.array([(0, 0), *((r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c)])
#: Probabilities are a map's own if they favour its class at this share of the pixels.
LEAST_MATCH = 0.6


@dataclass(frozen=True)
class MapPixels:
    """A map's values at some pixels. Each array has one entry for each pixel."""

    #: A number, or the index of a class among the labels' or `UNKNOWN`. NaN for no data.
    values: Array
    #: The same as the file has them.
    codes: Array
    #: Whether it has a number, or a class that the labels have too.
    is_known: Array
    #: The share of its eight neighbours that have its class, or no data. 1 for numbers.
    like_neighbours: Array
    #: The map's own probability of its class, if that was given.
    probability: Array | None = None

    @property
    def has_data(self) -> Array:
        """Whether the map has a value at each pixel."""
        return ~np.isnan(self.values)

    def take(self, chosen: Array) -> MapPixels:
        """Return some of the pixels."""
        taken = {name: each[chosen] for name, each in vars(self).items() if each is not None}
        return MapPixels(**taken)


@dataclass(frozen=True)
class Probabilities:
    """A raster of a map's probabilities, and for each of the map's codes its band, from 0."""

    raster: Regridded
    band_of_code: Array
    #: What stands for certainty in a single band, such as 100.
    certain: float

    def of_class(self, pixels: Array, positions: Array) -> Array:
        """Return the chance of each pixel's class, which is at these `positions` of the codes."""
        values = _all_bands(self.raster, pixels)
        of_mapped_class = values[np.arange(len(pixels)), self.band_of_code[positions]]
        total = values.sum(axis=1) if values.shape[1] > 1 else self.certain
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.nan_to_num(of_mapped_class / total, nan=0.5).clip(0, 1)


@dataclass(frozen=True)
class GivenMap:
    """A finished map of classes or of numbers, on an image's grid."""

    raster: Regridded
    #: The class codes in its file, in rising order. None for numbers.
    codes: Array | None = None
    #: For each code, what the labels call its class.
    names: tuple[str, ...] = ()
    #: For each code, the index of its class among the labels', or `UNKNOWN`.
    classes: Array | None = None
    probabilities: Probabilities | None = None

    @classmethod
    def open(
        cls,
        source: RasterSource,
        grid: Grid,
        samples: Samples,
        names: ClassNames,
        zero_is_class: bool,
        progress: Progress,
    ) -> GivenMap:
        """Open a map of what some `samples` are labelled with, on the `grid` of an image."""
        label_classes = samples.labels.classes
        if label_classes is None:
            source = replace(source, has_no_collar=zero_is_class)
            opened = open_number_map(
                source, lambda map_grid: _placed_on(map_grid, samples), progress
            )
            return cls(Regridded(opened, grid, progress))

        raster = Regridded(open_class_map(source, progress), grid, progress)
        raster.legend = map_legend(source)
        keys = [name_key(name) for name in label_classes]

        def names_of(codes: Array) -> tuple[str, ...]:
            spelt = [spelling(code) for code in codes.tolist()]
            return names.translate(spelt, raster.legend, label_classes, samples.legend)

        candidates = np.union1d(DOUBTFUL_CODES, [*raster.legend])
        labelled = [
            code for code, name in zip(candidates, names_of(candidates)) if name_key(name) in keys
        ]
        if zero_is_class:
            labelled.append(0)
        codes = measure_cover(raster, grid, labelled, progress).codes
        map_classes = names_of(codes)
        classes = [
            keys.index(key) if key in keys else UNKNOWN for key in map(name_key, map_classes)
        ]
        return cls(raster, codes, map_classes, np.array(classes))

    @property
    def name(self) -> str:
        """The map's name, as the user knows it."""
        return self.raster.name

    @property
    def mapped(self) -> Raster:
        """The raster, with no data wherever it has no class."""
        return self.raster if self.codes is None else self.raster.only(self.codes)

    def check_classes(
        self, pixels: Array, ours: Labels, legend: Legend, names: ClassNames, is_guess: bool
    ) -> None:
        """Refuse classes that are plainly the labels', but written differently.

        `ours` are the labels of these `pixels`, or a model's guess of them. The `legend` names
        their codes.
        """
        if self.codes is None:
            return
        values = self._codes_at(self.raster, pixels)
        is_evidence = np.isin(values, self.codes) | (values == 0)  # It may count from 0.
        codes = np.union1d(self.codes, values[is_evidence])
        written = dict(zip(self.codes.tolist(), self.names))
        classes = tuple(written.get(code, "0") for code in codes.tolist())
        mapped_labels = Labels(np.searchsorted(codes, values[is_evidence]), classes)
        named = ClassStyles({str(code): name for code, name in legend.items()})
        label_words = named.names_of(ours.classes or ())
        # A class that was paired by its name has the labels' code, which the map does not know.
        word_of = dict(zip(ours.classes or (), label_words))
        mapped_words = [
            name if name == spelling(code) else word_of.get(name, name)
            for code, name in zip(codes.tolist(), classes)
        ]
        check_class_pairing(
            mapped_labels,
            ours.take(is_evidence),
            self.name,
            names,
            target=is_guess,
            mapped_words=mapped_words,
            label_words=label_words,
        )

    def with_probabilities(
        self, source: RasterSource, pixels: Array, progress: Progress
    ) -> GivenMap:
        """Return the map with its probabilities. Some `pixels` show which band is which class."""
        if self.codes is None:
            raise InputError("A map of numbers has no PROBABILITIES. Unset them.")
        opened = replace(source, keep_fill=True).open(progress)
        raster = Regridded(opened, self.raster.grid, progress)
        values = _all_bands(raster, pixels)
        has_data = ~np.isnan(values).any(axis=1)
        values = values[has_data]
        positions = self.positions(self._codes_at(self.mapped, pixels)[has_data])
        favoured = np.zeros((len(self.codes), values.shape[1]))
        np.add.at(favoured, (positions, values.argmax(axis=1)), 1)
        band_of_code = favoured.argmax(axis=1)
        matches = favoured.max(axis=0).sum() if values.shape[1] > 1 else len(values)
        if matches < LEAST_MATCH * len(pixels) or values.min() < 0:
            raise InputError(
                "'{name}' with its {bands} does not hold the probabilities of '{map}'. Give a band "
                "for each class, or one band with the chance of the mapped class, or unset "
                "PROBABILITIES.",
                name=raster.name,
                bands=counted(values.shape[1], "band"),
                map=self.name,
            )
        return replace(self, probabilities=Probabilities(raster, band_of_code, float(values.max())))

    def read(self, pixels: Array) -> MapPixels:
        """Return the map at some pixels of the image. Any thread may call it."""
        if self.codes is None or self.classes is None:
            numbers = self._codes_at(self.raster, pixels)
            return MapPixels(numbers, numbers, ~np.isnan(numbers), np.ones(len(pixels)))

        around = np.clip(pixels[:, None] + AROUND, 0, np.subtract(self.raster.grid.shape, 1))
        near = self._codes_at(self.mapped, around.reshape(-1, 2)).reshape(len(pixels), len(AROUND))
        codes = near[:, 0]
        positions = self.positions(codes)
        values = np.where(np.isnan(codes), np.nan, self.classes[positions])
        is_like = (near[:, 1:] == codes[:, None]) | np.isnan(near[:, 1:])
        chances = self.probabilities.of_class(pixels, positions) if self.probabilities else None
        return MapPixels(values, codes, values >= 0, is_like.mean(axis=1), chances)

    def positions(self, codes: Array) -> Array:
        """Return where each of some pixels' codes stands among the map's. NaN gives the last."""
        return np.searchsorted(np.asarray(self.codes), codes).clip(max=len(self.names) - 1)

    @property
    def keys(self) -> list[str]:
        """For each code, what its class is known by, however another map may spell it."""
        return [name_key(name) for name in self.names]

    @property
    def class_names(self) -> dict[str, str] | None:
        """By each code, what the labels call its class. None for numbers."""
        if self.codes is None:
            return None
        return dict(zip(map(spelling, self.codes.tolist()), self.names))

    def name_of(self, code: float) -> str:
        """Return a class as the map's legend names it, or else its code."""
        return self.raster.legend.get(int(code), spelling(code))

    @staticmethod
    def _codes_at(raster: Raster, pixels: Array) -> Array:
        return read_pixels(raster, pixels, [1], 0, Progress(), float).ravel()


def _all_bands(raster: Raster, pixels: Array) -> Array:
    """Return a raster's values as (pixels, bands)."""
    return read_pixels(raster, pixels, raster.measured_bands, 0, Progress())[:, 0]


def _placed_on(grid: Grid, samples: Samples) -> Samples:
    """Return those of the samples that lie on a map's own grid, at its pixels."""
    sites, inside = sites_on(grid, samples.sites)
    return replace(samples, sites=sites).take(np.flatnonzero(inside))
