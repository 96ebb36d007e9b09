"""Which band of a target image is which band of the training samples.

A target is another image that a model is applied to or tested on. Its bands may come in any order.
Where the order is in doubt, an `InputError` says so.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ...arrays import Array
from ...errors import InputError
from ...language import tr
from ...phrases import counted, listed, sentences
from ...progress import Progress
from ..rasters.band_names import date_in, differ_only_in_numbers, match_names
from ..rasters.raster import Raster
from ..rasters.stack import StackSource
from ..samples import Band
from .lost_offsets import refuse_lost_offset

#: Values confirm an order if any two bands, exchanged, would fit this many times worse.
CLEARLY_WORSE = 2
#: The pairs that the log lists. Those that rest on position alone are all listed.
MOST_LISTED = 12
#: The log names paired wavelengths that differ by more than this share of the way to the next band.
NOTED_DIFFERENCE = 0.25
#: A wavelength below this is in micrometres, whatever unit its text gives.
LEAST_NANOMETRES = 100


def pair_bands(
    bands: Sequence[Band], image: Raster | None, target: Raster, progress: Progress
) -> dict[int, int]:
    """Return the target's band number, by the number of each of `bands`.

    Bands pair by wavelength, the rest by name, and the rest of those by position. `image` is the
    raster that `bands` are from, and None if they are a table's fields.
    """
    image_bands = list(image.describe() if image else bands)
    target_bands = list(target.describe())
    target_band = {band.number: band for band in target_bands}

    pairs = _pair_by_wavelength(bands, target_bands)
    if pairs:  # Then the bands that have a wavelength, or are bad, have no bearing on the rest.
        image_bands = [band for band in image_bands if not band.wavelength or band in bands]
        image_bands = _unpaired(image_bands, [*pairs, *(image.bad_bands if image else ())])
        target_bands = [band for band in target_bands if not band.wavelength]
        target_bands = _unpaired(target_bands, target.bad_bands)
    if len(image_bands) == len(target_bands) or (
        _any_named(image_bands) and _any_named(target_bands)
    ):
        pairs.update(match_names(image_bands, target_bands))

    by_position = _unpaired(bands, list(pairs))
    if by_position:
        _check_names(by_position, image_bands, target_bands, pairs, target)
        _check_counts(image_bands, target_bands, image, target)
        pairs.update({band.number: other.number for band, other in zip(image_bands, target_bands)})
    paired = [target_band[pairs[band.number]] for band in bands]
    positional = [(band, other) for band, other in zip(bands, paired) if band in by_position]
    _check_dates(positional)
    _check_order(positional, image, target)
    _check_wavelengths(bands, paired, progress)
    if image:
        refuse_lost_offset(image, target)
    _note_pairs(list(zip(bands, paired)), positional, progress)
    return {band.number: other.number for band, other in zip(bands, paired)}


def _pair_by_wavelength(bands: Sequence[Band], target_bands: Sequence[Band]) -> dict[int, int]:
    """Pair the bands that have a wavelength, or none unless each finds a match in the target."""
    bands = [band for band in bands if band.wavelength]
    target_bands = [band for band in target_bands if band.wavelength]
    wavelengths = _nanometres(bands)
    target_wavelengths = _nanometres(target_bands)
    if wavelengths is None or target_wavelengths is None:
        return {}
    if len(target_wavelengths) < len(wavelengths):
        return {}
    if len(np.unique(target_wavelengths)) < len(
        target_wavelengths
    ):  # Several dates of the same bands.
        return {}
    _, chosen = linear_sum_assignment(np.subtract.outer(wavelengths, target_wavelengths) ** 2)
    if (np.abs(wavelengths - target_wavelengths[chosen]) > _tolerance(wavelengths)).any():
        return {}
    return {band.number: target_bands[index].number for band, index in zip(bands, chosen)}


def _check_names(
    lacking: list[Band],
    image_bands: list[Band],
    target_bands: list[Band],
    pairs: dict[int, int],
    target: Raster,
) -> None:
    """Refuse to pair the `lacking` bands by position, where others' names show another order."""
    matched = [
        (position, pairs[band.number])
        for position, band in enumerate(image_bands)
        if band.number in pairs
    ]
    if not matched:
        return
    have_same_count = len(image_bands) == len(target_bands)
    if have_same_count and all(
        target_bands[position].number == number for position, number in matched
    ):
        return
    fault = tr(
        "The target '{target}' has the bands {theirs}, so it lacks a match for {lacking}. "
        "Leave those out with DROP_BANDS={numbers}, or name the target's bands as the image "
        "does.",
        target=target.name,
        theirs=listed(band.name for band in target.describe()),
        lacking=listed(band.name for band in lacking),
        numbers=",".join(str(band.number) for band in lacking),
    )
    further = tr("The target's further files go in TARGET_EXTRA_RASTERS.")
    raise InputError(sentences(fault, further if len(target_bands) < len(image_bands) else ""))


def _check_counts(
    image_bands: list[Band], target_bands: list[Band], image: Raster | None, target: Raster
) -> None:
    """Refuse to pair by position where the bands that are left differ in number."""
    if len(image_bands) != len(target_bands):
        raise InputError(
            "'{image}' has {bands}, but the target '{target}' has {count}. Give images with the "
            "same bands. The target's further files go in TARGET_EXTRA_RASTERS.",
            image=image.name if image else "FEATURE_FIELDS",
            bands=counted(len(image.describe() if image else image_bands), "band"),
            target=target.name,
            count=len(target.describe()),
        )


def _check_dates(positional: list[tuple[Band, Band]]) -> None:
    """Refuse to pair series of dates by position, where one of them is listed in another order."""
    dated = [pair for pair in positional if all(date_in(band) for band in pair)]
    dated = [pair for pair in dated if differ_only_in_numbers(*pair)]
    for (first, first_match), (second, second_match) in combinations(dated, 2):
        if not differ_only_in_numbers(first, second) or date_in(first) == date_in(second):
            continue
        if (date_in(first) < date_in(second)) != (date_in(first_match) < date_in(second_match)):
            raise InputError(
                "The target's {theirs} are in another order of dates than {ours}. List both in "
                "the same order, or give the bands that belong together the same name.",
                theirs=listed([first_match.name, second_match.name]),
                ours=listed([first.name, second.name]),
            )


def _check_order(positional: list[tuple[Band, Band]], image: Raster | None, target: Raster) -> None:
    """Refuse to trust the order in which files were listed, unless their values confirm it."""
    doubtful = [pair for pair in positional if _are_unrelated(*pair)]
    sources = [raster.source for raster in (image, target) if raster]
    has_several_files = any(isinstance(source, StackSource) and source.others for source in sources)
    if len(doubtful) < 2 or not has_several_files:
        return
    if image:
        quartiles = _quartiles(image, [band.number for band, _ in doubtful])
        target_quartiles = _quartiles(target, [band.number for _, band in doubtful])
        distances = cdist(quartiles, target_quartiles)
        slack = np.ptp(quartiles, axis=1).min() / 2  # Less than this may be chance.
        as_listed = np.add.outer(np.diag(distances), np.diag(distances))
        exchanged = np.where(np.eye(len(distances)), np.inf, distances + distances.T)
        if (exchanged > CLEARLY_WORSE * as_listed + slack).all():
            return
    raise InputError(
        "Neither names nor values tell which of the target's {theirs} is which of {ours}. Give "
        "the layers, or their files, names that share a word, such as dem_north and dem_south.",
        theirs=listed(band.name for _, band in doubtful),
        ours=listed(band.name for band, _ in doubtful),
    )


def _quartiles(raster: Raster, numbers: list[int]) -> Array:
    """Return the quartiles of some bands, a row each, from a few tiles across the raster."""
    tiles = raster.tiles(len(numbers))
    step = len(tiles) // 8 + 1
    cubes = [raster.read(tile, numbers) for tile in tiles[::step]]
    values = np.hstack([cube.reshape(len(numbers), -1) for cube in cubes])
    with_data = [band[~np.isnan(band)] for band in values]
    return np.array([np.percentile(band if len(band) else 0, [25, 50, 75]) for band in with_data])


def _note_pairs(
    pairs: list[tuple[Band, Band]], positional: list[tuple[Band, Band]], progress: Progress
) -> None:
    """Log the pairs whose order or names differ, and in full those that rest on position."""
    if any(band.number != other.number for band, other in pairs):
        progress.note(
            "The target's bands are paired with the image's in this order: {numbers}.",
            numbers=listed(other.number for _, other in pairs),
        )
    renamed = [(band, other) for band, other in pairs if band.name != other.name]
    if matched := [pair for pair in renamed if pair not in positional]:
        progress.note(
            "The target's bands have other names, and are paired by wavelength or by the words "
            "that they share: {pairs}.",
            pairs=_listed_pairs(matched, MOST_LISTED),
        )
    if by_position := [pair for pair in renamed if pair in positional]:
        doubtful = [pair for pair in by_position if _are_unrelated(*pair)]
        plain = [pair for pair in by_position if pair not in doubtful]
        progress.note(
            "The target's bands have other names, so they are paired by position: {pairs}.",
            pairs=_listed_pairs(doubtful + plain, len(doubtful) + MOST_LISTED),
        )


def _listed_pairs(pairs: list[tuple[Band, Band]], most: int) -> str:
    return listed((f"{band.name} = {other.name}" for band, other in pairs), most)


def _are_unrelated(band: Band, other: Band) -> bool:
    """Return whether two bands have names, and nothing in those says that they are the same."""
    return band.is_named and other.is_named and not differ_only_in_numbers(band, other)


def _check_wavelengths(
    bands: Sequence[Band], target_bands: Sequence[Band], progress: Progress
) -> None:
    """Refuse pairs whose wavelengths lie over a band apart, and note those nearer than that."""
    pairs = [
        (band, other)
        for band, other in zip(bands, target_bands)
        if band.wavelength and other.wavelength
    ]
    wavelengths = _nanometres([band for band, _ in pairs])
    target_wavelengths = _nanometres([other for _, other in pairs])
    if wavelengths is None or target_wavelengths is None:
        return
    bands_apart = np.abs(wavelengths - target_wavelengths) / _tolerance(wavelengths)
    template = tr("band {number} ({ours} against {theirs})")
    texts = np.array(
        [
            template.format(number=band.number, ours=band.wavelength, theirs=other.wavelength)
            for band, other in pairs
        ]
    )
    if (bands_apart > 1).any():
        raise InputError(
            "The target's wavelengths differ: {names}. Resample it to the image's bands, or leave "
            "these out with DROP_BANDS.",
            names=listed(texts[bands_apart > 1], 3),
        )
    if (bands_apart > NOTED_DIFFERENCE).any():
        names = listed(texts[bands_apart > NOTED_DIFFERENCE], 3)
        progress.note("The target's wavelengths differ by less than a band: {names}.", names=names)


def _tolerance(wavelengths: Array) -> Array:
    """Return the distance to the next band, held between 1 % and 10 % of the wavelength."""
    gaps = np.abs(np.subtract.outer(wavelengths, wavelengths))
    nearest = np.where(gaps > 0, gaps, np.inf).min(axis=1)
    return np.clip(nearest * 1.001, wavelengths / 100, wavelengths / 10)


def _nanometres(bands: Sequence[Band]) -> Array | None:
    """Return the wavelengths in nanometres; None unless every band has one."""
    matches = [re.match(r"\d+\.?\d*(e[+-]?\d+)?", band.wavelength or "") for band in bands]
    values = np.array([float(match[0]) if match else 0 for match in matches])
    if len(values) == 0 or not values.all():
        return None
    return values * np.where(values < LEAST_NANOMETRES, 1000, 1)


def _unpaired(bands: Sequence[Band], numbers: Sequence[int]) -> list[Band]:
    return [band for band in bands if band.number not in numbers]


def _any_named(bands: Sequence[Band]) -> bool:
    return any(band.is_named for band in bands)
