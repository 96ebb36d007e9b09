"""Labelled samples: what every split, semivariogram and evaluation starts from."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ..arrays import Array, renumber
from ..errors import InputError
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted, listed, sentences
from ..progress import Progress
from .labels import Labels

MAX_SAMPLES = 5_000_000
#: Samples times features.
MAX_VALUES = 1_000_000_000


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
            tr(
                "{origin} gives more than {limit:,} samples, which is the limit. Draw a sample of "
                "points from it, and use those as labels.",
                origin=origin,
                limit=MAX_SAMPLES,
            )
        )


def check_values(samples: int, features: int) -> None:
    if samples * features > MAX_VALUES:
        raise InputError(
            tr(
                "{samples:,} samples of {features:,} features would take {size:.1f} GB; the limit "
                "is {limit:g} GB. Give fewer labels, or leave bands out with DROP_BANDS.",
                samples=samples,
                features=features,
                size=samples * features * 4 / 1e9,
                limit=MAX_VALUES * 4 / 1e9,
            )
        )


def drop_missing(samples: Samples, source: str, progress: Progress) -> Samples:
    """Drop the bands that are empty at most samples, then the samples that lack a value."""
    on_grid = samples.sites.grid is not None
    names = np.array([band.number if on_grid else band.name for band in samples.bands])
    present = ~np.isnan(samples.spectra)
    counts = present.sum(axis=0)
    filled = 2 * counts >= max(counts.max(), 1)
    usable = np.asarray(present[:, filled].all(axis=1))
    if not filled.any() or not usable.any():
        raise _nothing_usable(len(samples), source, on_grid)
    if not filled.all():
        _note_dropped(names[counts == 0], names[~filled & (counts > 0)], on_grid, progress)
        samples = samples.with_bands([band.number for band in compress(samples.bands, filled)])
    if usable.all():
        return samples
    partial = present[~usable & present.any(axis=1)]
    gaps = names[filled & ~partial.all(axis=0)]
    lost = tr(
        "Dropped {samples} on NoData{by_class}.",
        samples=counted(int((~usable).sum()), "sample"),
        by_class=samples.labels.take(~usable).tally(),
    )
    progress.warn(
        sentences(lost, _partly_missing(len(partial), listed(gaps), on_grid) if len(gaps) else "")
    )
    return samples.take(usable)


def _note_dropped(empty: Array, sparse: Array, on_grid: bool, progress: Progress) -> None:
    def values(names: Array) -> dict[str, str]:
        columns = counted(len(names), "band") if on_grid else counted(len(names), "field")
        return {"columns": columns, "names": listed(names)}

    if len(empty):
        progress.note(tr("Dropped {columns} with no data at any sample: {names}.", **values(empty)))
    if len(sparse):
        progress.warn(
            tr("Dropped {columns} with no data at most samples: {names}.", **values(sparse))
        )


def _nothing_usable(count: int, source: str, on_grid: bool) -> InputError:
    samples = counted(count, "sample")
    if on_grid:
        return InputError(
            tr(
                "Each of the {samples} has no data in some band of '{source}'. Check its NoData, "
                "and remove bands that cover another area.",
                samples=samples,
                source=source,
            )
        )
    return InputError(
        tr(
            "Each of the {samples} has no data in some field of '{source}'. Check its NoData, and "
            "remove fields that cover another area.",
            samples=samples,
            source=source,
        )
    )


def _partly_missing(count: int, names: str, on_grid: bool) -> str:
    if on_grid:
        return tr("{count:,} lack only some of the bands {names}.", count=count, names=names)
    return tr("{count:,} lack only some of the fields {names}.", count=count, names=names)


def take_stock(samples: Samples, progress: Progress) -> Samples:
    """Log what is left after all losses, and forget the classes that lost every sample."""
    labels = samples.labels.compact()
    lost = [name for name in samples.labels.classes or () if name not in (labels.classes or ())]
    if lost:
        progress.warn(tr("No usable sample is left of: {names}.", names=listed(lost)))
    place = samples.sites.place
    shared = np.bincount(place)[place] > 1
    if shared.any():
        pairs = np.unique(place[shared] + 1j * labels.values[shared])
        conflicts = np.count_nonzero(np.bincount(pairs.real.astype(int)) > 1)
        count = len(np.unique(place[shared]))
        places = counted(count, "pixel") if samples.sites.grid else counted(count, "point")
        progress.warn(
            tr(
                "{samples} share {places}; in {conflicts:,} of these the labels differ. All are "
                "kept, and a spatial split never separates them.",
                samples=counted(int(shared.sum()), "sample"),
                places=places,
                conflicts=conflicts,
            )
        )
    progress.note(_stock(samples, len(labels.classes or ())))
    return replace(samples, labels=labels)


def _stock(samples: Samples, class_count: int) -> str:
    used, count = counted(len(samples), "sample"), len(samples.bands)
    if class_count:
        used = tr(
            "{samples} in {classes}", samples=used, classes=counted(class_count, "class", "classes")
        )
    if not count:
        return tr("Using {samples}.", samples=used)
    columns = counted(count, "band") if samples.sites.grid else counted(count, "feature")
    return tr("Using {samples}, with {columns}.", samples=used, columns=columns)
