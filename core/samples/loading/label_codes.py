"""What the values of a label raster mean: classes, numbers or colours, and which are no label."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.grid import Window
from ...language import tr
from ...phrases import counted
from ...progress import Progress
from ..labels.task import Task, are_measurements, guess_task, undecided
from ..labels.values import MAX_CLASSES, Labels, labels_from_array
from ..nodata.marks import background_codes, is_missing_value
from ..rasters.class_codes import fill_codes, named_fill, zero_is_named_or_between
from ..rasters.raster import Raster
from ..samples import check_count

#: The code of a white pixel, with red, green and blue packed into one number.
WHITE = 0xFFFFFF
#: An image in red, green and blue with more colours than this is no label raster.
MAX_COLOURS = 64
#: A value that covers this share of a raster may be its background, whatever NoData it declares.
BACKGROUND_SHARE = 0.8
#: Of the labels' contacts with 0 and with NoData, the share with NoData: from the first, NoData is
#: the background, and up to the second, 0 is.
CLEARLY_NODATA = 0.7
CLEARLY_ZERO = 0.3
#: The codes that may be background.
_BACKGROUNDS = (0.0, 255.0, 65535.0, -1.0, float(WHITE))


@dataclass(frozen=True)
class LabelCodes:
    """A label raster with its interpretation: classes or numbers, and which values are no label."""

    raster: Raster
    task: Task = Task.AUTOMATIC
    #: The values that stand for no label, besides NoData.
    unlabelled: tuple[float, ...] = ()

    @property
    def origin(self) -> str:
        """The words that name the raster at the start of a message."""
        return tr("The label raster '{raster}'", raster=self.raster.name)

    @property
    def coloured(self) -> bool:
        """Whether the labels are colours, in three bands of red, green and blue."""
        return len(self.raster.measured_bands) == 3

    def read(self, window: Window) -> Array:
        """Return a window as (rows, columns), with NaN for no label. A colour is one 0xRRGGBB."""
        cube = self.raster.read(window, self.raster.measured_bands)
        values = cube[0]
        if self.coloured:  # A NoData of 0 or 255 also hides that part of red or yellow.
            shades = np.nan_to_num(cube, nan=self.raster.nodata or 0)
            if shades.min() < 0 or shades.max() > 255 or (shades % 1).any():
                raise _not_a_label_raster(self.raster)
            values = np.tensordot([65536, 256, 1], shades, 1)
            values[np.isnan(cube).all(axis=0)] = np.nan
        values[np.isin(values, self.unlabelled)] = np.nan
        return values

    def labels(self, values: Array) -> Labels:
        """Return values from `read` as `Labels`. A colour's class is named like '#ff0000'."""
        labels = labels_from_array(values, self.task, self.origin)
        if not self.coloured:
            return labels
        names = tuple(f"#{int(colour):06x}" for colour in labels.classes or ())
        return replace(labels, classes=names)


@dataclass
class _Census:
    """The counts of pixels from which a label raster's values are interpreted."""

    #: Each value's pixels, as long as the values are few enough to be classes.
    counts: Counter[float] = field(default_factory=Counter)
    #: The pixels that are not NoData.
    valid: int = 0
    zeros: int = 0
    total: int = 0
    #: By background code, and None for NoData: the sides that its pixels share with labels.
    contacts: Counter[float | None] = field(default_factory=Counter)

    @property
    def nodata(self) -> int:
        return self.total - self.valid


def interpret_codes(
    raster: Raster,
    region: Window,
    samples_per_pixel: float,
    task: Task,
    zero_is_label: bool,
    classes: Collection[str],
    progress: Progress,
) -> LabelCodes:
    """Return the raster with its task settled and its unlabelled values found, or ask the user.

    It judges by the values in `region`. `classes` are known from other labels. A raster is refused
    early if, at `samples_per_pixel`, its labelled pixels would give too many samples.
    """
    codes = LabelCodes(raster, task)
    if len(raster.measured_bands) not in (1, 3):
        raise _not_a_label_raster(raster)
    census = _take_census(codes, region, samples_per_pixel, progress)
    counts = census.counts
    fill = [] if raster.source.keep_fill else _fill_codes(codes, census, classes)
    for code in fill:
        progress.warn(
            "{origin} has {pixels} of the fill value {value}, which count as unlabelled. If they "
            "are labels, set KEEP_FILL.",
            origin=codes.origin,
            pixels=counted(counts[code], "pixel"),
            value="#ffffff" if codes.coloured else f"{code:g}",
        )
        census.valid -= counts.pop(code)
        census.contacts[None] += census.contacts[code]
    zeros = counts.pop(0, 0)
    census.zeros = zeros
    if not counts:
        raise InputError(
            "{origin} holds only 0 and NoData. Give the raster that has the labels.",
            origin=codes.origin,
        )
    task = _settle_task(codes, counts, zeros)
    if zeros and not zero_is_label:
        if task == Task.NUMBERS:
            return _numbers_with_zeros(replace(codes, unlabelled=tuple(fill)), census, progress)
        if not _zero_is_class(codes, census, "0" in classes, progress):
            fill.append(0)
    return LabelCodes(raster, task, tuple(fill))


def _take_census(
    codes: LabelCodes, region: Window, samples_per_pixel: float, progress: Progress
) -> _Census:
    """Count the values in a region of the raster, a window at a time."""
    census = _Census()
    labelled = 0
    overlaps = map(region.overlap, codes.raster.windows(4))
    windows = [window for window in overlaps if window is not None]
    for done, window in enumerate(windows):
        progress.update(done / len(windows))
        values = codes.read(window)
        backgrounds: dict[float | None, Array] = {code: values == code for code in _BACKGROUNDS}
        backgrounds[None] = np.isnan(values)
        is_label = ~np.any(list(backgrounds.values()), axis=0)
        for code, is_background in backgrounds.items():
            count = int(np.count_nonzero(is_background))
            if count and code is not None:
                census.counts[code] += count
            if count:
                census.contacts[code] += _shared_sides(is_label, is_background)
        if len(census.counts) <= MAX_CLASSES:
            distinct, frequencies = np.unique(values[is_label], return_counts=True)
            step = len(distinct) // (10 * MAX_CLASSES) + 1
            census.counts.update(dict(zip(distinct[::step].tolist(), frequencies[::step].tolist())))
        census.total += values.size
        census.valid += values.size - int(np.count_nonzero(backgrounds[None]))
        labelled += int(np.count_nonzero(is_label))
        if codes.coloured and len(census.counts) > MAX_COLOURS:
            raise _not_a_label_raster(codes.raster)
        check_count(int(labelled * samples_per_pixel), codes.origin)
    return census


def _shared_sides(first: Array, second: Array) -> int:
    """Count the pixel sides at which two masks touch."""
    count = 0
    for mask, other in ((first, second), (second, first)):
        count += int(np.count_nonzero(mask[1:] & other[:-1]))
        count += int(np.count_nonzero(mask[:, 1:] & other[:, :-1]))
    return count


def _fill_codes(codes: LabelCodes, census: _Census, classes: Collection[str]) -> list[float]:
    """Return the values other than 0 that stand for no label, though nothing declares it."""
    counts = census.counts
    raster = codes.raster
    values = np.array(sorted(counts))
    if codes.coloured:
        least_share = 0.5 if raster.undeclared_bands else BACKGROUND_SHARE
        return [WHITE] if len(counts) > 2 and counts[WHITE] > least_share * census.total else []
    frequencies = np.array([counts[value] for value in values.tolist()])
    if len(values) and are_measurements(values, frequencies):
        fill = values[is_missing_value(values, typed=True)].tolist()
        if raster.undeclared_bands and 255 in background_codes(counts):
            fill.append(255)
        return fill
    class_codes = [code for code in counts if f"{code:g}" in classes]
    fill = fill_codes(raster, counts, class_codes)
    for code in background_codes(counts, [*class_codes, *fill, *raster.legend]):
        if census.nodata == 0 and counts[code] > BACKGROUND_SHARE * census.total:
            raise InputError(
                "{origin} declares a NoData value that no pixel has, while {share:.0%} of it is "
                "{value:g}. If that is a class, set KEEP_FILL; otherwise make it the NoData value.",
                origin=codes.origin,
                share=counts[code] / census.total,
                value=code,
            )
    return fill


def _settle_task(codes: LabelCodes, counts: Counter[float], zeros: int) -> Task:
    """Return whether the raster holds classes or numbers. `counts` leaves out 0."""
    if codes.coloured or (codes.task == Task.AUTOMATIC and codes.raster.has_classes):
        return Task.CLASSES
    if codes.task != Task.AUTOMATIC:
        return codes.task
    values = np.array(sorted(counts))
    frequencies = np.array([counts[value] for value in values.tolist()])
    if are_measurements(values, frequencies):
        return Task.NUMBERS
    is_float = not codes.raster.is_integer
    guesses = {guess_task(values, frequencies, is_float)}
    if 0 < zeros <= frequencies.max() and values[0] == 1:  # Counts, of which 0 is one among others.
        guesses.add(guess_task(np.append(0, values), np.append(zeros, frequencies), is_float))
    if guesses != {Task.CLASSES}:  # Nor would it be clear what its 0 means.
        raise undecided(values, codes.origin)
    return Task.CLASSES


def _zero_is_class(
    codes: LabelCodes, census: _Census, is_class_elsewhere: bool, progress: Progress
) -> bool:
    """Return whether 0 is a class: it is where another value, and not 0, stands for no label.

    `is_class_elsewhere` says that other labels have a class 0.
    """
    raster = codes.raster
    zeros = census.zeros
    is_declared = raster.declares_nodata(1)
    if set(census.counts) == {255} and census.counts[255] > zeros and not is_declared:
        raise InputError(
            "{origin} holds only 0 and 255, so either may be the background. If both are classes, "
            "set ZERO_IS_LABEL; otherwise make the background its NoData value.",
            origin=codes.origin,
        )
    if zero_is_named_or_between(raster, census.counts):
        is_class = True
    elif 0 in named_fill(raster):
        is_class = False
    elif zeros < census.valid / 2:
        is_class = is_class_elsewhere or is_declared or census.nodata > zeros
    else:
        is_class = _nodata_lies_between_labels(census, codes.origin)
    if is_class:
        progress.note(
            "{pixels} of value 0 are a class, since 0 does not fill the background. If they are "
            "unlabelled, make 0 NoData too.",
            pixels=counted(zeros, "pixel"),
        )
    else:
        progress.note(
            "{pixels} of value 0 count as unlabelled. If 0 is a class, set ZERO_IS_LABEL.",
            pixels=counted(zeros, "pixel"),
        )
    return is_class


def _nodata_lies_between_labels(census: _Census, origin: str) -> bool:
    """Where most labels would be 0, return whether the others border on NoData rather than on 0."""
    contacts = census.contacts
    beside_nodata = contacts[None] / max(contacts[None] + contacts[0], 1)
    mostly_nodata = census.nodata > census.total / 2
    has_size_of_class = census.zeros <= 2 * max(census.counts.values())
    if beside_nodata >= CLEARLY_NODATA or (mostly_nodata and has_size_of_class):
        return True
    mostly_zeros = census.zeros > 0.75 * census.valid
    if beside_nodata <= CLEARLY_ZERO and (not mostly_nodata or mostly_zeros):
        return False
    raise InputError(
        "{origin} has {zeros} of 0 beside {nodata} of NoData, so 0 may be a class or "
        "unlabelled. If it is a class, set ZERO_IS_LABEL; otherwise make it NoData too.",
        origin=origin,
        zeros=counted(census.zeros, "pixel"),
        nodata=counted(census.nodata, "pixel"),
    )


def _numbers_with_zeros(codes: LabelCodes, census: _Census, progress: Progress) -> LabelCodes:
    """Return the codes for numbers that include 0, or ask if 0 may be the background.

    0 is a value, unless it forms a collar: the fill around a scene.
    """
    raster = replace(codes.raster.source, has_no_collar=False).open(progress)
    if raster.fill.outline.collar is not None:
        return replace(codes, raster=raster, task=Task.NUMBERS)
    if raster.declares_nodata(1):
        is_unclear = census.zeros > BACKGROUND_SHARE * census.total
    else:
        sizes = np.abs(list(census.counts))
        stands_apart = sizes.min() > sizes.max() / 4 and len(sizes) > 10
        is_unclear = stands_apart or census.zeros > census.valid / 2
    if is_unclear:
        raise InputError(
            "{origin} holds numbers, and {share:.0%} of them are 0. If 0 means unlabelled, make "
            "it the NoData value; if it is a measurement, set ZERO_IS_LABEL; if the values are "
            "class codes, set TASK to classes.",
            origin=codes.origin,
            share=census.zeros / census.valid,
        )
    progress.note(
        "{origin} holds numbers, so its {pixels} of 0 are samples.",
        origin=codes.origin,
        pixels=counted(census.zeros, "pixel"),
    )
    return replace(codes, task=Task.NUMBERS)


def _not_a_label_raster(raster: Raster) -> InputError:
    return InputError(
        "The label raster '{raster}' has {band_count} bands. Give one band of labels, or red, "
        "green and blue in up to {colours} exact colours, and check that the image and the labels "
        "are not swapped.",
        raster=raster.name,
        band_count=raster.band_count,
        colours=MAX_COLOURS,
    )
