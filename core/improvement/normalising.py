"""Bringing a second date of the same ground to the radiometry of the first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..evaluation.sample_table import SampleTable
from ..progress import Progress
from ..samples.areas.scene import sample_scene
from ..samples.loading.target import keep_common_bands, paired_source
from ..samples.rasters.raster import RasterSource
from ..samples.samples import Band, Samples
from ..unlabelled.land import Image
from ..unlabelled.radiometry import Radiometry
from ..unlabelled.real_change import change_in_label, real_or_sensor
from ..unlabelled.second_date import SecondDate


class IfUnclear(Enum):
    """What to do with a shift that a real change of the label would cause as well."""

    ASK = auto()
    KEEP = auto()
    UNDO = auto()

    @classmethod
    def of(cls, keep_radiometry: bool, normalise: bool) -> IfUnclear:
        """Return what the user's two switches say."""
        if keep_radiometry and normalise:
            raise InputError("Set KEEP_RADIOMETRY or NORMALISE, not both.")
        if keep_radiometry:
            return cls.KEEP
        return cls.UNDO if normalise else cls.ASK


def normalised(
    samples: Samples,
    image: RasterSource | None,
    target: RasterSource,
    if_unclear: IfUnclear,
    progress: Progress,
) -> tuple[RasterSource, SecondDate | None]:
    """Return the target with each band's gain and offset undone, and the fit of the two dates.

    That takes unchanged ground in both images. Otherwise return the target as it is, and None: on
    other ground, another mix of classes would pass for another radiometry.
    """
    if image is None:
        return target, None
    quiet = progress.quiet()
    paired, numbers = paired_source(samples, image, target, quiet)
    scene = sample_scene(paired.open(quiet), None, 1, quiet.part(0, 0.3))
    samples, scene = keep_common_bands(
        replace(samples, features=samples.spectra), scene, numbers, quiet
    )
    pixels = np.asarray(scene.sites.pixels)
    second = Image(paired.open(quiet), scene.bands, 1).read(pixels, quiet.part(0.3, 0.6))
    first = Image(image.open(quiet), samples.bands, 1).read_at(
        scene.sites, samples.sites, quiet.part(0.6, 1)
    )
    date = SecondDate.of(first, second)
    if date is None:
        return target, None
    if not is_to_be_undone(date, samples, target.name, if_unclear):
        return target, None
    return with_radiometry_undone(target, scene.bands, date.radiometry), date


def is_to_be_undone(date: SecondDate, samples: Samples, name: str, if_unclear: IfUnclear) -> bool:
    """Return whether a second date's shift is to be undone.

    If it could be a real change of the label and the user has not chosen, raise a question.
    """
    change = change_in_label(date, samples.spectra, samples.labels)
    if change is not None and if_unclear is IfUnclear.ASK:
        raise InputError(
            "'{name}' shows the same ground. {question} To map it as real, set KEEP_RADIOMETRY. "
            "To undo it, set NORMALISE.",
            name=name,
            question=real_or_sensor(change),
        )
    return change is None or if_unclear is IfUnclear.UNDO


def with_radiometry_undone(
    source: RasterSource, bands: Sequence[Band], fit: Radiometry
) -> RasterSource:
    """Return a second date that reads like the first. `bands` are its own, in the first's order."""
    radiometry = {
        band.number: (bands[order].number, gain, offset)
        for band, order, gain, offset in zip(bands, fit.order, fit.gain, fit.offset)
        if band.predictor is None
    }
    return replace(source, radiometry=radiometry)


def with_second_date(
    samples: Samples,
    image: Image,
    target: RasterSource,
    scene: Samples,
    date: SecondDate,
    progress: Progress,
) -> tuple[SampleTable, Array, Array]:
    """Return the samples' table with further rows, at which they are tested on a second date.

    Also return each sample's row on the normalised `target`, which is its own where the land has
    changed, and its row without normalising.
    """
    raw = Image(replace(target, radiometry={}).open(), scene.bands, 1)
    first = image.read(np.asarray(samples.sites.pixels), progress.part(0, 0.4))
    second = raw.read_at(samples.sites, scene.sites, progress.part(0.4, 0.8))
    unchanged = date.unchanged(first, second)
    pixels = raw.pixels_at(samples.sites, scene.sites)[0][unchanged]
    features = Image(target.open(), scene.bands, 1).features(pixels, progress.part(0.8, 1))

    table = SampleTable.of(samples)
    on_target = np.column_stack([np.ones(len(pixels), int), pixels])
    lots = [(features, on_target), (date.later(first, second), table.places)]
    table, (normalised_rows, raw_at) = table.extended(lots)
    normalised_at = np.arange(len(samples))
    normalised_at[unchanged] = normalised_rows
    return table, normalised_at, raw_at
