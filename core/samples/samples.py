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
from .labels.class_styles import ClassStyles
from .labels.values import Labels, name_key

#: The limit on samples, which are all held in memory.
MAX_SAMPLES = 5_000_000
#: The limit on samples times features.
MAX_VALUES = 1_000_000_000


@dataclass(frozen=True)
class Band:
    """One column of the features: a raster's band, a table's field, or a category's indicator."""

    #: Its number in the raster or among the fields, from 1.
    number: int
    name: str
    #: With its unit, as the file gives them.
    wavelength: str | None = None
    #: For an indicator: the categorical band or field, and the value of it at which this is 1.
    predictor: Band | None = None
    category: str = ""

    @property
    def is_named(self) -> bool:
        """Whether it has a real name, and not the "Band 1" that programs write for none."""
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
    #: Each sample's position among those that were given to `located`, before it sorted them.
    row: Array | None = None
    #: The group that the user named for each sample; `shape` then follows the groups.
    group: Array | None = None
    #: Whether the labels are from a label raster.
    from_raster: bool = False
    #: The names that a label raster gives its codes.
    legend: Mapping[int, str] = field(default_factory=dict)
    #: What the user wants some classes to be called in reports and tables.
    titles: Mapping[str, str] = field(default_factory=dict)
    #: How the user's label layer or raster shows the classes.
    styles: ClassStyles = field(default_factory=ClassStyles)
    #: The sites of all labels, if these samples were drawn from them to bound the work.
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
        """Return new samples, sorted from the top left by where they lie.

        Neither the file's row order nor the class names affect that order.
        """
        rows = np.arange(len(sites))
        shape = rows if shape is None else shape
        features = np.empty((len(rows), 0), np.float32) if features is None else features
        samples = cls(sites, labels, shape, features, row=rows, days=days)

        if sites.pixels is None:
            across, down = (sites.xy * (1, -1)).T
        else:
            down, across = sites.pixels.T
        label_key = labels.values
        if labels.classes is not None:
            # At one place, classes go by a checksum of where their samples lie. Complex numbers
            # let `np.unique` number the pairs of coordinates.
            _, places = np.unique(down + 1j * across, return_inverse=True)
            checksums = np.bincount(labels.values, np.sqrt(places + 1.0)).round(6)
            label_key = checksums[labels.values]
        time = np.zeros_like(rows) if days is None else days
        feature_sums = np.nansum(features, axis=1)
        return samples.take(np.lexsort((time, feature_sums, label_key, across, down)))

    def __len__(self) -> int:
        return len(self.sites)

    def take(self, index: Array) -> Samples:
        """Return the samples at some indices or a mask. Their `shape` is numbered anew from 0."""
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
        """Return the samples with only the bands of these numbers, in this order."""
        position = {band.number: index for index, band in enumerate(self.bands)}
        return self.with_columns([position[number] for number in numbers])

    def with_columns(self, kept: Sequence[int] | Array) -> Samples:
        """Return the samples with only the bands at these positions, and their window means."""
        columns_by_band = np.arange(self.features.shape[1]).reshape(-1, len(self.bands))
        columns = columns_by_band[:, kept].ravel()
        bands = tuple(self.bands[index] for index in kept)
        return replace(self, features=self.features[:, columns], bands=bands)

    @property
    def all_sites(self) -> Sites:
        """The sites of all labels, also of those left out when these samples were drawn."""
        return self.sites if self.drawn_from is None else self.drawn_from

    @property
    def class_titles(self) -> tuple[str, ...]:
        """The classes as a record writes them: by their `titles`, or else as the labels do."""
        return tuple(self.titles.get(name_key(name), name) for name in self.labels.classes or ())

    @property
    def class_legend(self) -> dict[str, str]:
        """By label, the names that the `styles` give to classes without a title."""
        legend = self.map_styles.legend_of(self.labels.classes or ())
        return {label: name for label, name in legend.items() if name_key(label) not in self.titles}

    @property
    def class_names(self) -> tuple[str, ...]:
        """The classes for people to read: by their `titles`, else their `styles`, else labels."""
        legend = self.class_legend
        classes = zip(self.labels.classes or (), self.class_titles)
        return tuple(legend.get(label, title) for label, title in classes)

    def tally(self, chosen: Array) -> str:
        """Return the `chosen` samples' counts for a message, as ' (forest: 3, water: 1)'."""
        return Labels(self.labels.values[chosen], self.class_names or None).tally()

    @property
    def map_styles(self) -> ClassStyles:
        """The styles of a map's classes, in which the `titles` come first."""
        return ClassStyles(self.titles).over(self.styles)

    @property
    def grouped(self) -> bool:
        """Whether the user named a group for each sample."""
        return self.group is not None

    @property
    def spectra(self) -> Array:
        """The features without their window means, shaped (samples, bands)."""
        return self.features[:, : len(self.bands)] if self.bands else self.features


def count_distinct(keys: Array, values: Array) -> tuple[Array, Array]:
    """Return the sorted distinct `keys`, as floats, and how many different `values` each has."""
    # Complex numbers let `np.unique` find the distinct pairs.
    pairs = np.unique(keys + 1j * values)
    return np.unique(pairs.real, return_counts=True)


def check_count(count: int, origin: str) -> None:
    """Raise an `InputError` if the labels that `origin` names give too many samples."""
    if count > MAX_SAMPLES:
        raise InputError(
            "{origin} gives more than {limit:,} samples, which is the limit. Draw a sample of "
            "points from it, and use those as labels.",
            origin=origin,
            limit=MAX_SAMPLES,
        )


def one_class_message(samples: Samples) -> str:
    """Return the message, with its remedy, for samples that all have one class."""
    name = samples.class_names[samples.labels.values[0]]
    fault = tr(
        "All usable samples have the class '{name}', but a score needs two classes.", name=name
    )
    if samples.from_raster:
        return sentences(fault, tr("If the raster's 0 is the other class, set ZERO_IS_LABEL."))
    return sentences(fault, tr("Label at least two classes, or choose another field."))


def check_feature_memory(samples: int, features: int) -> None:
    """Raise an `InputError` if so many samples and features would take too much memory."""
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
    """Return complete samples: drop the mostly empty bands, then the samples that lack a value.

    A band is dropped if it has data at under half as many samples as the fullest. `source` names
    the image or layer in messages.
    """
    on_grid = samples.sites.grid is not None
    names = np.array(
        [band.number if on_grid and not band.predictor else band.name for band in samples.bands]
    )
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
        _note_dropped_bands(names[counts == 0], names[~filled & (counts > 0)], on_grid, progress)
        samples = samples.with_bands([band.number for band in compress(samples.bands, filled)])
    if usable.all():
        return samples
    partly_present = present[~usable & present.any(axis=1)]
    gaps = names[filled & ~partly_present.all(axis=0)]
    lost = tr(
        "Dropped {samples} on NoData{by_class}.",
        samples=counted(int((~usable).sum()), "sample"),
        by_class=samples.tally(~usable),
    )
    if on_grid:
        template = tr("{count:,} of them have gaps only in these bands: {names}.")
    else:
        template = tr("{count:,} of them have gaps only in these fields: {names}.")
    detail = template.format(count=len(partly_present), names=listed(gaps)) if len(gaps) else ""
    progress.dropped(float((~usable).mean()), sentences(lost, detail))
    _alert_of_lost_classes(samples, present[:, filled], progress)
    return samples.take(usable)


def _alert_of_lost_classes(samples: Samples, present: Array, progress: Progress) -> None:
    """Name the bands that cost a whole class, unless its samples have no data at all."""
    labels = samples.labels
    if not labels.classes:
        return
    usable = np.asarray(present.all(axis=1))
    lost = np.setdiff1d(labels.values, labels.values[usable])
    present_in_lost = present[np.isin(labels.values, lost) & present.any(axis=1)]
    mostly_empty = 2 * present_in_lost.sum(axis=0) < len(present_in_lost)
    bands = [*compress(samples.bands, mostly_empty)]
    if bands and len(bands) < len(samples.bands):
        progress.alert(
            "The samples of {classes} have no data in {bands}.",
            bands=listed((f"'{band.name}'" for band in bands), 4),
            classes=listed(samples.class_names[code] for code in lost),
            drop=sorted({(band.predictor or band).number for band in bands}),
        )


def _note_dropped_bands(empty: Array, sparse: Array, on_grid: bool, progress: Progress) -> None:
    def values(names: Array) -> dict[str, str]:
        columns = counted(len(names), "band") if on_grid else counted(len(names), "field")
        return {"columns": columns, "names": listed(names)}

    if len(empty):
        progress.note("Dropped {columns} with no data at any sample: {names}.", **values(empty))
    if len(sparse):
        progress.alert(
            "Dropped {columns} with no data at most samples: {names}.", drop=(), **values(sparse)
        )


def compact_and_log(samples: Samples, progress: Progress) -> Samples:
    """Return the samples without the classes that lost every sample, and log what is left.

    It also warns of samples that share a place.
    """
    labels = samples.labels.compact()
    named = zip(samples.labels.classes or (), samples.class_names)
    lost = [name for label, name in named if label not in (labels.classes or ())]
    if lost:
        progress.alert(
            "No usable sample is left of: {names}. The map will lack them.", names=listed(lost)
        )
    place = samples.sites.place
    shared = np.bincount(place)[place] > 1
    if shared.any() and samples.days is not None:
        progress.note("The samples lie at {places}.", places=counted(place.max() + 1, "place"))
    elif shared.any():
        shared_places, label_counts = count_distinct(place[shared], labels.values[shared])
        conflicts = np.count_nonzero(label_counts > 1)
        count = len(shared_places)
        places = counted(count, "pixel") if samples.sites.grid else counted(count, "point")
        progress.warn(
            "{samples} share {places}; in {conflicts:,} of these the labels differ. All are kept, "
            "and a spatial split never separates them.",
            samples=counted(int(shared.sum()), "sample"),
            places=places,
            conflicts=conflicts,
        )
    progress.note(_usage_text(samples, len(labels.classes or ())))
    return replace(samples, labels=labels)


def _usage_text(samples: Samples, class_count: int) -> str:
    used = counted(len(samples), "sample")
    count = len(samples.bands)
    if class_count:
        used = tr(
            "{samples} in {classes}", samples=used, classes=counted(class_count, "class", "classes")
        )
    if not count:
        return tr("Using {samples}.", samples=used)
    columns = counted(count, "band") if samples.sites.grid else counted(count, "feature")
    return tr("Using {samples}, with {columns}.", samples=used, columns=columns)
