"""Reads the pixels that a score without labels needs: at the labels, and over each area.

"Home" is the area of the labelled image. A "target" is another image, of the same ground or of
other ground. A "witness" is a light model that gives a second opinion on each prediction.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array
from ..evaluation.learner import Learner
from ..geo.distance_metric import Ground
from ..geo.sites import Sites
from ..progress import Progress
from ..samples.loading.target import transform_sites
from ..samples.rasters.neighbourhoods import Neighbourhoods, read_neighbourhoods
from ..samples.rasters.raster import Raster
from ..samples.rasters.spectra import read_pixels
from ..samples.samples import Band, Samples
from .real_change import change_in_label
from .second_date import SecondDate
from .witness import Context

#: Witnesses learn from at most so many labels, and only those are tested.
MOST_WITNESSED = 2000
#: The share of them that must be unchanged on a second date, to test a model with context there.
LEAST_UNCHANGED = 0.3


@dataclass(frozen=True)
class Image:
    """A raster, with its bands that match the samples' features."""

    raster: Raster
    bands: tuple[Band, ...]
    #: The side of the square whose means are further features, in pixels. 1 for none.
    window: int

    def read(self, pixels: Array, progress: Progress) -> Neighbourhoods:
        """Return some (row, column) pixels with their neighbours."""
        numbers = [band.number for band in self.bands]
        return read_neighbourhoods(self.raster, pixels, numbers, self.window, progress)

    def features(self, pixels: Array, progress: Progress) -> Array:
        """Return a row of features for each (row, column) pixel."""
        numbers = [band.number for band in self.bands]
        values = read_pixels(self.raster, pixels, numbers, self.window // 2, progress)
        return values.reshape(len(pixels), np.prod(values.shape[1:]))

    def pixels_at(self, sites: Sites, like: Sites) -> tuple[Array, Array]:
        """Return the (row, column) under another image's sites, and which lie on this image.

        `like` are any sites of this image, and give its coordinate system.
        """
        xy = np.nan_to_num(transform_sites(like, sites, Progress()), nan=1e30, posinf=1e30)
        return self.raster.measured(Progress()).pixels_at(xy)

    def read_at(self, sites: Sites, like: Sites, progress: Progress) -> Neighbourhoods:
        """Return the pixels under another image's sites, with NaN features off this image.

        `like` is as for `pixels_at`.
        """
        pixels, inside = self.pixels_at(sites, like)
        around = self.read(pixels, progress)
        features = np.where(inside[:, None], around.features, np.float32("nan"))
        return replace(around, features=features)


@dataclass(frozen=True)
class Area:
    """Pixels that stand for an area to be mapped."""

    name: str
    sites: Sites
    pixels: Neighbourhoods
    #: Where the labels lie, in the area's coordinates. None if it shows other ground.
    labelled: Sites | None
    #: What a witness reads of the pixels, where that is kept instead of their neighbours.
    context: Array | None = None
    #: Where the pixels are some of a table's rows, their numbers.
    rows: Array | None = None

    @cached_property
    def distance(self) -> Array:
        """The ground distance from each pixel to the nearest label. Infinite on other ground."""
        if self.labelled is None:
            return np.full(len(self.sites), np.inf)
        return self.distance_at(self.sites.xy)

    def distance_at(self, xy: Array) -> Array:
        """Return the distance from any map points to the nearest label."""
        tree, ground = self._labels
        return ground.arc(tree.query(ground.space(xy))[0])

    @cached_property
    def _labels(self) -> tuple[cKDTree, Ground]:
        if self.labelled is None:
            raise ValueError("The area shows other ground.")
        return cKDTree(self.labelled.space), self.labelled.ground

    def as_other_ground(self) -> Area:
        """Return the same pixels as if they lay nowhere near the labels."""
        return replace(self, labelled=None)


@dataclass(frozen=True)
class SameGround:
    """A target that is a second date, with each date's pixels as the other would show them.

    Where the land is unchanged, those are real pixels. Elsewhere they are made up from the gains
    and offsets, and their places are -1.
    """

    date: SecondDate
    #: The target's land on the first date.
    earlier: Neighbourhoods
    #: Its (row, column) pixels in the labelled image.
    earlier_pixels: Array
    #: The features of the witnessed labels on the second date.
    later: Array
    #: Their (row, column) pixels in the target.
    later_pixels: Array
    #: The change of the label that would explain the shift as well as a sensor would, if any.
    label_change: float | None = None


@dataclass(frozen=True)
class LandPixels:
    """All the pixels that were read for a score without labels."""

    #: The indices of the samples that witnesses learn from.
    witnessed: Array
    #: The pixels of those samples.
    labelled: Neighbourhoods
    home: Area | None = None
    target: Area | None = None
    #: Set where the target is a second date of the labelled ground.
    same_ground: SameGround | None = None
    #: False where the samples are a table's rows.
    has_neighbours: bool = True

    @property
    def context(self) -> Context:
        """What turns this land's pixels into the columns that a witness reads."""
        return Context.of(self.labelled.mean(slice(1)))

    def as_other_ground(self) -> LandPixels:
        """Return the land with a second date taken for another place."""
        target = self.target.as_other_ground() if self.target else None
        return replace(self, target=target, same_ground=None)

    def for_learner(self, learner: Learner) -> LandPixels:
        """Return the land as far as a learner can be tested on it.

        One that reads the images itself cannot be given made-up pixels. If it reads them here, it
        is tested on a second date where enough labels lie on unchanged land.
        """
        if self.same_ground is None or learner.reads_only_features:
            return self
        unchanged = np.mean(self.same_ground.later_pixels[:, 0] >= 0)
        if learner.window > 1 and unchanged >= LEAST_UNCHANGED:
            return self
        return self.as_other_ground()


def read_land(
    samples: Samples,
    image: Image,
    home: Samples | None,
    target: tuple[Image, Samples] | None,
    progress: Progress,
) -> LandPixels:
    """Return the pixels at the labels, and those that stand for `home` and for a `target`.

    This also finds out whether the target is a second date of the same ground.
    """
    rows = _witnessed(samples)
    labelled = samples.sites.take(rows)
    land = LandPixels(rows, image.read(np.asarray(labelled.pixels), progress.part(0, 0.3)))
    if home is not None:
        pixels = image.read(np.asarray(home.sites.pixels), progress.part(0.3, 0.6))
        context = land.context(pixels)
        pixels = replace(Neighbourhoods.alone(pixels.mean(slice(1))), features=pixels.features)
        area = Area(image.raster.name, home.sites, pixels, samples.all_sites, context)
        land = replace(land, home=area)
    if target is None:
        return land

    target_image, scene = target
    pixels = target_image.read(np.asarray(scene.sites.pixels), progress.part(0.6, 0.8))
    area = Area(target_image.raster.name, scene.sites, pixels, None)
    first = image.read_at(scene.sites, labelled, progress.part(0.8, 0.9))
    date = SecondDate.of(first, pixels)
    if date is None:
        return replace(land, target=area)

    second = target_image.read_at(labelled, scene.sites, progress.part(0.9, 1))
    earlier_pixels = image.pixels_at(scene.sites, labelled)[0]
    later_pixels = target_image.pixels_at(labelled, scene.sites)[0]
    same_ground = SameGround(
        date,
        date.earlier(first, pixels),
        np.where(date.unchanged(first, pixels)[:, None], earlier_pixels, -1),
        date.later(land.labelled, second),
        np.where(date.unchanged(land.labelled, second)[:, None], later_pixels, -1),
        change_in_label(date, samples.spectra, samples.labels),
    )
    area = replace(area, labelled=moved_to(samples.all_sites, scene.sites))
    return replace(land, target=area, same_ground=same_ground)


def land_of_rows(samples: Samples, target: Samples | None, name: str) -> LandPixels:
    """Return the land of samples that are a table's rows, so that no pixel has neighbours."""
    rows = _witnessed(samples)
    land = LandPixels(rows, Neighbourhoods.alone(samples.features[rows]), has_neighbours=False)
    if target is None:
        return land
    pixels = Neighbourhoods.alone(target.features)
    return replace(land, target=Area(name, target.sites, pixels, None, rows=target.row))


def moved_to(sites: Sites, like: Sites) -> Sites:
    """Return some sites in the coordinates of another image, of which `like` are any."""
    return Sites(transform_sites(like, sites, Progress()), like.ground, like.crs)


def _witnessed(samples: Samples) -> Array:
    """Return the sorted indices of all samples, or of `MOST_WITNESSED` random ones."""
    return np.sort(np.random.default_rng(0).permutation(len(samples))[:MOST_WITNESSED])
