"""What a model remembers of the images that it was made with, so that it needs none of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..phrases import figure, unit_name
from ..progress import Progress
from ..samples.rasters.array_raster import ArrayRaster, ArraySource
from ..samples.rasters.neighbourhoods import OFFSETS, Neighbourhoods
from ..samples.rasters.raster import Raster, RasterSource
from ..samples.samples import Band, Samples
from ..unlabelled.land import Image
from ..unlabelled.radiometry import Radiometry
from ..unlabelled.second_date import AROUND, NEAR, SecondDate

#: The most pixels that are kept of an image. They are called its probes.
PROBES = 2500
#: An image is a known one, or a part of it, if it has so many probes and this share are the same.
LEAST_PROBES = 5
SAME_SHARE = 0.95
#: Windows of pixels that differ in size by more than this factor see another scale.
OTHER_SCALE = 1.25


@dataclass(frozen=True)
class Fingerprint:
    """An image's mean over all bands at some `sites`."""

    sites: Sites
    means: Array

    @classmethod
    def of(cls, scene: Samples) -> Fingerprint:
        """Return the fingerprint of pixels that stand for an image."""
        return cls(scene.sites, scene.spectra.mean(axis=1, dtype=float))

    def matches(self, image: Image, like: Sites) -> bool:
        """Return whether an image is this one, or a part of it. `like` are any sites on it."""
        pixels, inside = image.pixels_at(self.sites, like)
        if inside.sum() < LEAST_PROBES:
            return False
        means = image.features(pixels[inside], Progress()).mean(axis=1, dtype=float)
        has_data = ~np.isnan(means)
        same = np.isclose(means, self.means[inside], rtol=1e-6, atol=1e-6 * self.means.std())
        return bool(has_data.sum() >= LEAST_PROBES and same[has_data].mean() >= SAME_SHARE)


@dataclass(frozen=True)
class KnownTarget:
    """A second date that a model was made for, and the `radiometry` that was undone, if any."""

    fingerprint: Fingerprint
    radiometry: Radiometry | None

    @classmethod
    def of(cls, source: RasterSource, scene: Samples, progress: Progress) -> KnownTarget:
        """Return what is kept of a target as it was mapped. `scene` are pixels of it."""
        raw = Image(replace(source, radiometry={}).open(), scene.bands, 1)
        features = raw.features(np.asarray(scene.sites.pixels), progress)
        fingerprint = Fingerprint.of(replace(scene, features=features))
        numbers = [band.number for band in scene.bands]
        moves = [source.radiometry.get(number, (number, 1.0, 0.0)) for number in numbers]
        if not source.radiometry or any(number not in numbers for number, _, _ in moves):
            return cls(fingerprint, None)
        order = np.array([numbers.index(number) for number, _, _ in moves])
        gain, offset = np.array([move[1:] for move in moves]).T
        return cls(fingerprint, Radiometry(order, gain, offset))


@dataclass(frozen=True)
class PixelSize:
    """The side of a square with a pixel's area on the ground."""

    side: float
    unit: str

    @classmethod
    def of(cls, grid: Grid) -> PixelSize:
        """Return the size of a grid's central pixel."""
        return cls(float(np.sqrt(np.prod(grid.pixel_size))), grid.ground.unit)

    def check(self, grid: Grid, name: str, remedy: str = "") -> None:
        """Refuse an image whose windows would cover other ground than a model has learnt."""
        other = PixelSize.of(grid)
        if other.unit == self.unit and not 1 / OTHER_SCALE < other.side / self.side < OTHER_SCALE:
            raise InputError(
                "'{name}' has pixels of {theirs} {unit}, and the model reads each pixel's "
                "surroundings at {ours} {unit}. Resample it to that size (Raster > Projections > "
                "Warp).{remedy}",
                name=name,
                theirs=figure(other.side),
                ours=figure(self.side),
                unit=unit_name(self.unit),
                remedy=remedy and f" {remedy}",
            )


@dataclass(frozen=True)
class LabelledImage:
    """The image that the labels lie on: all its `bands`, and some pixels in those that are used."""

    name: str
    bands: tuple[Band, ...]
    bad_bands: tuple[int, ...]
    pixel_size: PixelSize
    fingerprint: Fingerprint
    #: The pixels that are kept of it.
    probes: Sites
    #: At each probe, the mean spectrum of the nearest pixels, and of those around them.
    near: Array
    around: Array

    @classmethod
    def of(cls, image: Image, scene: Samples, progress: Progress) -> LabelledImage:
        """Return what is kept of an image. `scene` are pixels that stand for it."""
        stride = math.ceil(len(scene) / PROBES)
        probes = scene.sites.take(np.arange(0, len(scene), stride))
        pixels = image.read(np.asarray(probes.pixels), progress)
        raster = image.raster
        return cls(
            raster.name,
            raster.describe(),
            tuple(raster.bad_bands),
            PixelSize.of(raster.measured(progress.quiet())),
            Fingerprint.of(scene),
            probes,
            pixels.mean(NEAR),
            pixels.mean(AROUND),
        )

    def stand_in(self, used: Sequence[Band]) -> ArraySource:
        """Return a raster of the probes, with which another image's bands can be paired."""
        return stand_in(self.name, self.bands, used, self.near, self.bad_bands)

    def second_date(self, image: Image, like: Sites) -> SecondDate | None:
        """Return how an image relates to this one, if it shows the same ground."""
        count = len(self.near)
        is_around = np.arange(len(OFFSETS)) >= AROUND.start
        # Each neighbour reads its probe's row of `near`, or that of `around`, which follows.
        index = np.arange(count)[:, None] + count * is_around
        first = Neighbourhoods(self.near, np.vstack([self.near, self.around]), index)
        return SecondDate.of(first, image.read_at(self.probes, like, Progress()))


def stand_in(
    name: str,
    bands: tuple[Band, ...],
    used: Sequence[Band],
    spectra: Array,
    bad_bands: tuple[int, ...] = (),
) -> ArraySource:
    """Return a raster with all the `bands`, whose pixels are some `spectra` in those `used`."""
    values = np.full((len(spectra), 1, max(band.number for band in bands)), np.nan, np.float32)
    values[:, 0, [band.number - 1 for band in used]] = spectra
    return _StandIn(name, name, keep_fill=True, values=values, bands=bands, bad_bands=bad_bands)


@dataclass(frozen=True)
class _StandIn(ArraySource):
    bands: tuple[Band, ...] = ()
    bad_bands: tuple[int, ...] = ()

    def open(self, progress: Progress | None = None) -> Raster:
        return _DescribedRaster(self)


class _DescribedRaster(ArrayRaster):
    """An array with the band names, wavelengths and categories of the image that it came from."""

    def __init__(self, source: _StandIn) -> None:
        super().__init__(source, Progress())
        self._described = source

    @property
    def bad_bands(self) -> list[int]:
        return [*self._described.bad_bands]

    def describe(self, numbers: Sequence[int] | None = None) -> tuple[Band, ...]:
        bands = self._described.bands
        return tuple(band for band in bands if not numbers or band.number in numbers)
