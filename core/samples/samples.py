"""Labelled samples: what every split, semivariogram and evaluation starts from."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ..arrays import Array, renumber
from ..errors import InputError
from ..geo.sites import Sites
from ..phrases import counted, listed
from ..progress import Progress
from .labels import Labels

MAX_SAMPLES = 5_000_000


@dataclass(frozen=True)
class Band:
    """One column of the features."""

    number: int
    name: str
    wavelength: str | None = None


@dataclass(frozen=True)
class Samples:
    """Sites with their labels and, once an image has been read, their features."""

    sites: Sites
    labels: Labels
    #: A number that the samples of one label polygon, line or group share.
    shape: Array
    #: One row per sample: the bands, then their window means if a window was asked for.
    features: Array
    bands: tuple[Band, ...] = ()
    #: Each sample's position among those that were given to `located`.
    row: Array | None = None
    #: The group that the user named for each sample; `shape` then follows the groups.
    group: Array | None = None
    from_raster: bool = False

    @classmethod
    def located(
        cls, sites: Sites, labels: Labels, shape: Array | None = None, features: Array | None = None
    ) -> Samples:
        """Samples in an order that the file's row order cannot affect."""
        rows = np.arange(len(sites))
        features = np.empty((len(rows), 0), np.float32) if features is None else features
        across, down = (sites.xy * (1, -1)).T if sites.pixels is None else sites.pixels.T[::-1]
        samples = cls(sites, labels, rows if shape is None else shape, features, row=rows)
        return samples.take(np.lexsort((np.nansum(features, axis=1), labels.values, across, down)))

    def __len__(self) -> int:
        return len(self.sites)

    def take(self, index: Array) -> Samples:
        return replace(
            self,
            sites=self.sites.take(index),
            labels=self.labels.take(index),
            shape=renumber(self.shape[index]),
            features=self.features[index],
            group=None if self.group is None else self.group[index],
            row=None if self.row is None else self.row[index],
        )

    def with_bands(self, numbers: Collection[int]) -> Samples:
        """Only these bands, and their window means."""
        kept = [band.number in numbers for band in self.bands]
        features = self.features[:, np.resize(kept, self.features.shape[1])]
        return replace(self, features=features, bands=tuple(compress(self.bands, kept)))

    @property
    def grouped(self) -> bool:
        return self.group is not None

    @property
    def spectra(self) -> Array:
        """The features without their window means."""
        return self.features[:, : len(self.bands)] if self.bands else self.features


def check_count(count: int, origin: str) -> None:
    if count > MAX_SAMPLES:
        raise InputError(
            f"{origin} gives more than {MAX_SAMPLES:,} samples, which is the limit. "
            "Draw a sample of points from it, and use those as labels."
        )


def drop_missing(samples: Samples, source: str, progress: Progress) -> Samples:
    """Drop the bands that are empty at every sample, then the samples that lack a value."""
    noun = "band" if samples.sites.grid else "field"
    names = np.array([band.number if samples.sites.grid else band.name for band in samples.bands])
    present = ~np.isnan(samples.spectra)
    filled = np.asarray(present.any(axis=0))
    usable = np.asarray(present[:, filled].all(axis=1))
    if not filled.any() or not usable.any():
        raise InputError(
            f"Each of the {counted(len(samples), 'sample')} has no data in some {noun} of "
            f"'{source}'. Check its NoData, and remove {noun}s that cover another area."
        )
    if not filled.all():
        progress.note(
            f"Dropped {counted(int((~filled).sum()), noun)} with no data at any sample: "
            f"{listed(names[~filled])}."
        )
        samples = samples.with_bands([band.number for band in compress(samples.bands, filled)])
    if usable.all():
        return samples
    partial = present[~usable & present.any(axis=1)]
    gaps = names[filled & ~partial.all(axis=0)]
    cause = f" {len(partial):,} lack only some of the {noun}s {listed(gaps)}." if len(gaps) else ""
    progress.warn(
        f"Dropped {counted(int((~usable).sum()), 'sample')} on NoData"
        f"{samples.labels.take(~usable).tally()}.{cause}"
    )
    return samples.take(usable)


def take_stock(samples: Samples, progress: Progress) -> Samples:
    """Log what is left after all losses, and forget the classes that lost every sample."""
    labels = samples.labels.compact()
    lost = [name for name in samples.labels.classes or () if name not in (labels.classes or ())]
    if lost:
        progress.warn(f"No usable sample is left of: {listed(lost)}.")
    place = samples.sites.place
    shared = np.bincount(place)[place] > 1
    if shared.any():
        pairs = np.unique(place[shared] + 1j * labels.values[shared])
        conflicts = np.count_nonzero(np.bincount(pairs.real.astype(int)) > 1)
        where = "pixel" if samples.sites.grid else "point"
        progress.warn(
            f"{counted(int(shared.sum()), 'sample')} share "
            f"{counted(len(np.unique(place[shared])), where)}; in {conflicts:,} of these the "
            "labels differ. All are kept, and a spatial split never separates them."
        )
    kinds = f" in {counted(len(labels.classes), 'class', 'classes')}" if labels.classes else ""
    column = "band" if samples.sites.grid else "feature"
    bands = f", with {counted(len(samples.bands), column)}" if samples.bands else ""
    progress.note(f"Using {counted(len(samples), 'sample')}{kinds}{bands}.")
    return replace(samples, labels=labels)
