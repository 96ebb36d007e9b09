"""Labelled samples: what every split, semivariogram and evaluation starts from."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from ..arrays import Array, renumber
from ..errors import InputError
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted, listed, sentences
from ..progress import Progress
from .class_styles import ClassStyles
from .labels import Labels, name_key

MAX_SAMPLES = 5_000_000
#: Samples times features.
MAX_VALUES = 1_000_000_000


@dataclass(frozen=True)
class Band:
    """One column of the features."""

    number: int
    name: str
    wavelength: str | None = None
    #: For an indicator, the categorical band or field, and its value that this stands for.
    predictor: Band | None = None
    category: str = ""

    @property
    def is_named(self) -> bool:
        """Programs write "Band 1" where they know no name."""
        stand_in = re.fullmatch(r"(band|layer)[ _]*\d*", self.name, re.I)
        return not stand_in and self.name != tr("band {number}", number=self.number)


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
    #: The names that a label raster gives its codes.
    legend: Mapping[int, str] = field(default_factory=dict)
    #: What the user wants some classes to be called in reports and tables.
    titles: Mapping[str, str] = field(default_factory=dict)
    #: How the user's label layer or raster shows the classes.
    styles: ClassStyles = field(default_factory=ClassStyles)
    #: All labels, if these samples were drawn from them to bound the work.
    drawn_from: Sites | None = None
    #: The row of the label layer that each sample comes from.
    layer_row: Array | None = None
    #: Each sample's time, in days.
    days: Array | None = None

    @classmethod
    def located(
        cls,
        sites: Sites,
        labels: Labels,
        shape: Array | None = None,
        features: Array | None = None,
        days: Array | None = None,
    ) -> Samples:
        """Samples in an order that neither the file's row order nor the class names affect."""
        rows = np.arange(len(sites))
        features = np.empty((len(rows), 0), np.float32) if features is None else features
        across, down = (sites.xy * (1, -1)).T if sites.pixels is None else sites.pixels.T[::-1]
        samples = cls(
            sites, labels, rows if shape is None else shape, features, row=rows, days=days
        )
        label = labels.values
        if labels.classes is not None:  # At one place, classes go by where their samples lie.
            places = np.unique(down + 1j * across, return_inverse=True)[1]
            label = np.bincount(label, np.sqrt(places + 1.0)).round(6)[label]
        time = 0 * rows if days is None else days
        return samples.take(np.lexsort((time, np.nansum(features, axis=1), label, across, down)))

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
            layer_row=None if self.layer_row is None else self.layer_row[index],
            days=None if self.days is None else self.days[index],
        )

    def with_bands(self, numbers: Sequence[int]) -> Samples:
        """Only these bands and their window means, in this order."""
        position = {band.number: index for index, band in enumerate(self.bands)}
        return self.with_columns([position[number] for number in numbers])

    def with_columns(self, kept: Sequence[int] | Array) -> Samples:
        """The same, by the bands' positions."""
        columns = np.arange(self.features.shape[1]).reshape(-1, len(self.bands))[:, kept].ravel()
        bands = tuple(self.bands[index] for index in kept)
        return replace(self, features=self.features[:, columns], bands=bands)

    @property
    def all_sites(self) -> Sites:
        """Where the labels lie, also those that were not drawn."""
        return self.sites if self.drawn_from is None else self.drawn_from

    @property
    def class_titles(self) -> tuple[str, ...]:
        """The classes as the user calls them."""
        return tuple(self.titles.get(name_key(name), name) for name in self.labels.classes or ())

    @property
    def map_styles(self) -> ClassStyles:
        """The styles of a map's classes, in which the `titles` come first."""
        return ClassStyles(self.titles).over(self.styles)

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
            "{origin} gives more than {limit:,} samples, which is the limit. Draw a sample of "
            "points from it, and use those as labels.",
            origin=origin,
            limit=MAX_SAMPLES,
        )


def one_class_fault(samples: Samples) -> str:
    """Why samples of one class give no score."""
    name = (samples.labels.classes or ())[samples.labels.values[0]]
    fault = tr(
        "All usable samples have the class '{name}', but a score needs two classes.", name=name
    )
    if samples.from_raster:
        return sentences(fault, tr("If the raster's 0 is the other class, set ZERO_IS_LABEL."))
    return sentences(fault, tr("Label at least two classes, or choose another field."))


def check_values(samples: int, features: int) -> None:
    if samples * features > MAX_VALUES:
        raise InputError(
            "{samples:,} samples of {features:,} features would take {size:.1f} GB; the limit is "
            "{limit:g} GB. Give fewer labels, or leave bands out with DROP_BANDS.",
            samples=samples,
            features=features,
            size=samples * features * 4 / 1e9,
            limit=MAX_VALUES * 4 / 1e9,
        )


def drop_missing(samples: Samples, source: str, progress: Progress) -> Samples:
    """Drop the bands that are empty at most samples, then the samples that lack a value."""
    on_grid = samples.sites.grid is not None
    names = np.array([b.number if on_grid and not b.predictor else b.name for b in samples.bands])
    present = ~np.isnan(samples.spectra)
    counts = present.sum(axis=0)
    filled = 2 * counts >= max(counts.max(), 1)
    usable = np.asarray(present[:, filled].all(axis=1))
    if not filled.any() or not usable.any():
        raise InputError(
            "Each of the {samples} has no data in some band or field of '{source}'. Check its "
            "NoData, and remove those that cover another area.",
            samples=counted(len(samples), "sample"),
            source=source,
        )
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
    some = tr("{count:,} lack only some of the fields {names}.")
    some = tr("{count:,} lack only some of the bands {names}.") if on_grid else some
    some = some.format(count=len(partial), names=listed(gaps)) if len(gaps) else ""
    progress.dropped(float((~usable).mean()), sentences(lost, some))
    _alert_of_lost_classes(samples, present[:, filled], progress)
    return samples.take(usable)


def _alert_of_lost_classes(samples: Samples, present: Array, progress: Progress) -> None:
    """Name the bands that cost a whole class, unless its samples have no data at all."""
    labels, usable = samples.labels, np.asarray(present.all(axis=1))
    lost = np.setdiff1d(labels.values, labels.values[usable]) if labels.classes else usable[:0]
    own = present[np.isin(labels.values, lost) & present.any(axis=1)]
    bands = [*compress(samples.bands, 2 * own.sum(axis=0) < len(own))]
    if bands and len(bands) < len(samples.bands):
        progress.alert(
            "The samples of {classes} have no data in {bands}.",
            bands=listed((f"'{band.name}'" for band in bands), 4),
            classes=listed(samples.class_titles[code] for code in lost),
            drop=sorted({(band.predictor or band).number for band in bands}),
        )


def _note_dropped(empty: Array, sparse: Array, on_grid: bool, progress: Progress) -> None:
    def values(names: Array) -> dict[str, str]:
        columns = counted(len(names), "band") if on_grid else counted(len(names), "field")
        return {"columns": columns, "names": listed(names)}

    if len(empty):
        progress.note("Dropped {columns} with no data at any sample: {names}.", **values(empty))
    if len(sparse):
        progress.alert(
            "Dropped {columns} with no data at most samples: {names}.", drop=(), **values(sparse)
        )


def take_stock(samples: Samples, progress: Progress) -> Samples:
    """Log what is left after all losses, and forget the classes that lost every sample."""
    labels = samples.labels.compact()
    lost = [name for name in samples.labels.classes or () if name not in (labels.classes or ())]
    if lost:
        progress.alert(
            "No usable sample is left of: {names}. The map will lack them.", names=listed(lost)
        )
    place = samples.sites.place
    shared = np.bincount(place)[place] > 1
    if shared.any() and samples.days is not None:
        progress.note("The samples lie at {places}.", places=counted(place.max() + 1, "place"))
    elif shared.any():
        pairs = np.unique(place[shared] + 1j * labels.values[shared])
        conflicts = np.count_nonzero(np.bincount(pairs.real.astype(np.int64)) > 1)
        count = len(np.unique(place[shared]))
        places = counted(count, "pixel") if samples.sites.grid else counted(count, "point")
        progress.warn(
            "{samples} share {places}; in {conflicts:,} of these the labels differ. All are kept, "
            "and a spatial split never separates them.",
            samples=counted(int(shared.sum()), "sample"),
            places=places,
            conflicts=conflicts,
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
