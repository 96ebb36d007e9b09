"""The data check: warnings of what in usable samples could still mislead.

It finds tiny classes, classes in one place, mixed pixels, duplicates, and features that give the
answer away because they are copies of the label, or coordinates.
"""

from __future__ import annotations

from itertools import compress

import numpy as np
from scipy import ndimage
from scipy.stats import rankdata

from ..arrays import Array, group_means, renumber
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from .edges import Position, patches, positions
from .samples import Samples, count_distinct

#: A class with fewer samples has too few for a reliable figure.
TINY_CLASS = 20
#: A class lies in one place if it spans less than this share of all labels' diagonal.
ONE_PLACE = 0.1
#: A band gives the answer away when the label, or the place, explains this much of its variance.
EXPLAINED = 0.999
#: The same for ranks, which show a copy on another scale, such as the label's logarithm.
EXPLAINED_RANKS = 0.99999
#: A band that equals the label is a copy if it errs this share as often as the commonest label.
COPY_ERROR_RATIO = 0.05
#: Bands are judged on at most about so many samples, and so many values (samples times features).
MOST_CHECKED = 20_000
MOST_VALUES = 1_000_000
#: Samples at fewer places do not show what a band is.
LEAST_PLACES = 10
#: With fewer bands, samples have equal values by chance.
LEAST_BANDS_FOR_DUPLICATES = 6


def check_data(samples: Samples, progress: Progress) -> None:
    """Run all checks on the samples, and tell `progress` what they find. Nothing is dropped."""
    _check_classes(samples, progress)
    position = positions(samples)
    if position is not None and (position != Position.ALONE).any():
        progress.note(
            "On class edges, where pixels may be mixed: {border:.0%} of the samples touch another "
            "class, and {rim:.0%} more lie at the rim of their patch.",
            border=np.mean(position == Position.BORDER),
            rim=np.mean(position == Position.RIM),
        )
    if samples.bands:
        constant = np.ptp(samples.spectra, axis=0) == 0
        if constant.any():
            names = _band_names(samples, constant)
            progress.note("These are constant at all samples, so of no use: {names}.", names=names)
        _check_duplicates(samples, progress)
        if (copies := _label_copy_bands(samples)).any():
            progress.alert(
                "A copy of the label gives the answer away: {names}. Unless it is known wherever "
                "you will predict, no score here holds. Leave it out.",
                names=_band_names(samples, copies),
                drop=_band_numbers(samples, copies),
            )
        if (coordinates := coordinate_bands(samples)).any():
            progress.alert(
                _coordinates_text(samples, coordinates), drop=_band_numbers(samples, coordinates)
            )


def label_copies(samples: Samples) -> str:
    """Return the names of the bands that are copies of the label, as one text; '' if none is."""
    return _band_names(samples, _label_copy_bands(samples))


def _label_copy_bands(samples: Samples) -> Array:
    """Return for each band whether the label explains it, or it nearly always equals the label."""
    subsample = _subsample(samples)
    if subsample is None:
        return np.zeros(len(samples.bands), bool)
    bands = subsample.spectra.astype(float)
    labels = subsample.labels.compact()
    if labels.classes is None:
        copies = _is_explained(bands, _linear_fit(bands, labels.values[:, None]))
        ranks = rankdata(bands, axis=0)
        label_ranks = rankdata(labels.values)[:, None]
        by_rank = _is_explained(ranks, _linear_fit(ranks, label_ranks), EXPLAINED_RANKS)
        copies |= by_rank & (len(subsample) >= TINY_CLASS)
    else:
        class_means = group_means(bands, labels.values)
        copies = _is_explained(bands, class_means[labels.values])
        copies &= len(subsample) >= 2 * len(labels.classes)

    codes = labels.whole_codes()
    label_numbers = np.array(codes)[labels.values] if codes else labels.values
    if codes or labels.classes is None:
        equal_share = np.isclose(bands, label_numbers[:, None], rtol=1e-6, atol=0).mean(axis=0)
        _, counts = np.unique(label_numbers, return_counts=True)
        commonest_share = counts.max() / len(label_numbers)
        copies |= 1 - equal_share < COPY_ERROR_RATIO * (1 - commonest_share)
    return copies


def coordinate_bands(samples: Samples) -> Array:
    """Return for each band whether it is a linear function of the samples' coordinates."""
    subsample = _subsample(samples)
    if subsample is None:
        return np.zeros(len(samples.bands), bool)
    bands = subsample.spectra.astype(float)
    by_map_coordinates = _is_explained(bands, _linear_fit(bands, subsample.sites.xy))
    by_ground_coordinates = _is_explained(bands, _linear_fit(bands, subsample.sites.uv))
    return by_map_coordinates | by_ground_coordinates


def coordinate_warning(samples: Samples) -> list[str]:
    """Return a list with one warning that names the bands that are coordinates, or an empty one."""
    coordinates = coordinate_bands(samples)
    return [_coordinates_text(samples, coordinates)] if coordinates.any() else []


def _coordinates_text(samples: Samples, coordinates: Array) -> str:
    return tr(
        "Coordinates are among the features: {names}. They let a model look up its "
        "neighbours' labels, and are of no use in a new region. Leave them out.",
        names=_band_names(samples, coordinates),
    )


def _subsample(samples: Samples) -> Samples | None:
    """Return evenly thinned samples to judge the bands by; None without bands or enough places."""
    step = max(len(samples) // MOST_CHECKED, samples.features.size // MOST_VALUES) + 1
    thinned = samples.take(np.arange(0, len(samples), step))
    if samples.bands and len(np.unique(thinned.sites.place)) >= LEAST_PLACES:
        return thinned
    return None


def _check_classes(samples: Samples, progress: Progress) -> None:
    """Warn of tiny classes, and of those that lie in one patch or one small area."""
    labels = samples.labels
    if labels.classes is None:
        return
    names = np.array(samples.class_names)
    codes = np.arange(len(labels.classes))
    counts = np.bincount(labels.values, minlength=len(names))
    tiny = counts < TINY_CLASS
    if tiny.any():
        progress.warn(
            "These classes have too few samples for a reliable figure: {classes}.",
            classes=listed(f"{name} ({n})" for name, n in zip(names[tiny], counts[tiny])),
        )

    def range_by_class(values: Array) -> Array:
        highest = ndimage.maximum(values, labels.values, codes)
        lowest = ndimage.minimum(values, labels.values, codes)
        return np.subtract(highest, lowest)

    u, v = samples.sites.uv.T
    diagonals = np.hypot(range_by_class(u), range_by_class(v))
    pixels = samples.sites.pixels
    patch = samples.shape if pixels is None else patches(pixels, labels)
    in_small_area = diagonals <= ONE_PLACE * samples.sites.diagonal
    in_one_patch = range_by_class(patch) == 0
    in_one_place = in_small_area | in_one_patch
    if in_one_place.any():
        progress.warn(
            "These classes lie in one place each: {classes}. Label them elsewhere too, so that a "
            "spatial split can test them.",
            classes=listed(names[in_one_place]),
        )


def _check_duplicates(samples: Samples, progress: Progress) -> None:
    """Note the samples that have exactly the spectrum of a sample at another place."""
    spectra = samples.spectra
    if spectra.shape[1] < LEAST_BANDS_FOR_DUPLICATES:
        return
    # A randomly weighted sum of the bands serves as a hash of the spectrum.
    weights = np.random.default_rng(0).uniform(1, 2, spectra.shape[1:])
    key = np.zeros(len(samples))
    for weight, band in zip(weights, spectra.T):
        key += weight * band.astype(float)
    spectrum = renumber(key)

    def differs_within_spectrum(values: Array) -> Array:
        _, value_counts = count_distinct(spectrum, values)
        return value_counts[spectrum] > 1

    is_duplicate = differs_within_spectrum(samples.sites.place)
    if is_duplicate.any():
        has_conflict = is_duplicate & differs_within_spectrum(samples.labels.values)
        progress.note(
            "{samples} have exactly the features of a sample elsewhere, as after resampling; for "
            "{conflicts:,} of them the labels differ.",
            samples=counted(int(is_duplicate.sum()), "sample"),
            conflicts=int(has_conflict.sum()),
        )


def _linear_fit(bands: Array, predictors: Array) -> Array:
    """Return the fitted values of a least-squares regression of each band on the `predictors`."""
    predictors = predictors - predictors.mean(axis=0)
    mean = bands.mean(axis=0)
    slopes = np.linalg.lstsq(predictors, bands - mean, rcond=None)[0]
    return predictors @ slopes + mean


def _is_explained(bands: Array, fitted: Array, share: float = EXPLAINED) -> Array:
    """Return for each band whether its `fitted` values explain over a `share` of its variance."""
    varies = np.ptp(bands, axis=0) > 0
    return varies & ((bands - fitted).var(axis=0) < (1 - share) * bands.var(axis=0))


def _band_numbers(samples: Samples, chosen: Array) -> list[int]:
    """Return the numbers by which the user can drop the `chosen` bands."""
    return sorted({(band.predictor or band).number for band in compress(samples.bands, chosen)})


def _band_names(samples: Samples, chosen: Array) -> str:
    """List the `chosen` features: bands by number, with any name of their own; fields by name."""
    names = []
    for band in compress(samples.bands, chosen):
        numbered = tr("band {number}", number=band.number)
        if samples.sites.grid is None:
            names.append(f"'{band.name}'")
        else:
            names.append(numbered if band.name == numbered else f"{numbered} ('{band.name}')")
    return listed(names)
