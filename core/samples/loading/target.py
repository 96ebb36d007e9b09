"""Loading a target's labels as samples with the training samples' bands and class names.

A target is another region, date or image that a model is tested on or applied to.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Array, group_means
from ...errors import InputError
from ...geo.crs import reference, same_crs, transformer
from ...geo.sites import Sites
from ...language import tr
from ...phrases import figure, listed
from ...progress import Progress
from ..labels.class_pairing import check_class_pairing
from ..labels.task import Task
from ..labels.values import Labels, name_key
from ..rasters.categories import categories_of
from ..rasters.raster import RasterSource
from ..rasters.spectra import values_by_band
from ..rasters.stack import StackSource
from ..samples import Samples, one_class_message
from .band_pairing import pair_bands
from .label_layer import LabelLayer
from .load_samples import SampleSource, load_samples

#: Typical values that differ by this factor suggest two scalings, or leave no doubt of it.
SUSPECT_RATIO = 5
SCALED_RATIO = 50
#: The target's classes are compared with the training classes on at most about so many samples.
MOST_COMPARED = 20_000


def load_target(
    samples: Samples, training: SampleSource, source: SampleSource, window: int, progress: Progress
) -> tuple[Samples, Samples, RasterSource | None]:
    """Return the training samples, the target's samples, and the target's image if it has one.

    All are cut to the bands in common, and the target's classes take the training samples' names.
    `training` is where the `samples` came from, and `source` is the target. Above 1, `window` is
    the side in pixels of the square whose means join each sample's features.
    """
    classes = samples.labels.classes
    numbers = None
    if isinstance(source.labels, LabelLayer):
        layer = replace(source.labels, known=categories_of(samples.bands))
        source = replace(source, labels=layer)
    if source.image is not None:
        image, numbers = paired_source(samples, training.image, source.image, progress)
        source = replace(source, image=image)
    source = replace(source, task=Task.CLASSES if classes else Task.NUMBERS, classes=classes or ())
    target = load_samples(source, progress.about(tr("Target")), window, is_target=True)
    if not numbers:  # A table's fields pair by name. No field has the number 0.
        fields = {band.name: band.number for band in target.bands}
        numbers = {band.number: fields.get(band.name, 0) for band in samples.bands}
    samples, target = keep_common_bands(samples, target, numbers, progress)
    if training.image and source.image and training.image.path != source.image.path:
        check_scaling(samples, target, progress)
    target = _with_training_names(samples, target, source) if classes else target
    return samples, target, source.image


def paired_source(
    samples: Samples, image: RasterSource | None, other: RasterSource, progress: Progress
) -> tuple[RasterSource, dict[int, int]]:
    """Return the `other` image cut to the samples' bands, and its band number for each of theirs.

    Its flat patches (one value in all bands) that the samples do not show become NoData, in every
    raster that is later opened from this source.
    """
    categories = categories_of(image.open().describe() if image else samples.bands)
    if categories or isinstance(other, StackSource):
        other = replace(StackSource.of(other), known=categories)
    raster = other.open()
    numbers = pair_bands(samples.bands, image.open() if image else None, raster, progress)
    trained = values_by_band(samples)
    raster.set_training({other_number: trained[number] for number, other_number in numbers.items()})
    return replace(other, needed=frozenset(numbers.values())), numbers


def keep_common_bands(
    samples: Samples, target: Samples, numbers: dict[int, int], progress: Progress
) -> tuple[Samples, Samples]:
    """Return both sets of samples with only the bands that have data in both, in one order.

    `numbers` has the target's band number for each of the samples'. Each set keeps its own numbers.
    """
    target_numbers = {band.number for band in target.bands}
    shared = [number for number, other in numbers.items() if other in target_numbers]
    if not shared:
        raise InputError("No band has data in both the image and the target. Check their NoData.")
    if len(shared) < len(numbers):
        progress.alert(
            "Bands that the target lacks are left out of every score: {names}.",
            names=listed(number for number in numbers if number not in shared),
        )
    return samples.with_bands(shared), target.with_bands([numbers[number] for number in shared])


def check_scaling(samples: Samples, target: Samples, progress: Progress) -> None:
    """Raise an `InputError` if the target's values are in another unit, or warn if they may be.

    Other land is brighter or darker, but only another unit stretches the spread alike.
    """
    measured = [band.predictor is None for band in samples.bands]
    if not any(measured):
        return
    both = [samples.spectra[:, measured], target.spectra[:, measured]]
    typical = [float(np.median(np.abs(spectra))) for spectra in both]
    spread = [float(np.median(spectra.std(axis=0, dtype=float))) for spectra in both]
    if not (max(typical) > SUSPECT_RATIO * min(typical) > 0):
        return
    values = {"training": figure(typical[0]), "target": figure(typical[1])}
    rescaled_spread = spread[1] * typical[0] / typical[1]
    stretched = 2 / 3 * spread[0] < rescaled_spread < 3 / 2 * spread[0]
    if stretched or max(typical) > SCALED_RATIO * min(typical):
        raise InputError(
            "Typical values are {training} in training and {target} in the target, so the two "
            "images are scaled differently. Give both in one unit, or set each band's scale.",
            **values,
        )
    progress.warn(
        "Typical values are {training} in training and {target} in the target. If the two are "
        "scaled differently, that alone will read as shift.",
        **values,
    )


def _with_training_names(samples: Samples, target: Samples, source: SampleSource) -> Samples:
    """Return the target with its classes named as in training, or refuse names that do not fit.

    A nearest-mean classifier tells whether the target's classes are the training ones.
    """
    labels = samples.labels
    classes = labels.classes or ()
    target_classes = target.labels.classes or ()
    if target.from_raster and len(target_classes) == 1 and not source.zero_is_label:
        raise InputError(one_class_message(target))
    names = source.names.translate(target_classes, target.legend, classes, samples.legend)
    target_labels = Labels(target.labels.values, names)

    # Bands are scaled by their spread within the classes. A constant band does not count.
    means = group_means(samples.spectra, labels.values)
    step = len(samples) // MOST_COMPARED + 1
    within_spread = (samples.spectra[::step] - means[labels.values[::step]]).std(axis=0)
    varies = np.ptp(samples.spectra, axis=0) > 0
    scale = np.where(varies, within_spread + 0.01 * means.std(axis=0), np.inf)
    means = means / scale
    target_means = group_means(target.spectra, target_labels.values) / scale

    # A class that is like none of training's is new, whichever of them is nearest.
    distances = cdist(target_means, means)
    to_next_class = np.sort(cdist(means, means))[:, 1]
    is_alike = distances.min(axis=1) < to_next_class[distances.argmin(axis=1)] / 2
    has_training_name = np.isin([*map(name_key, names)], [*map(name_key, classes)])
    compared = np.flatnonzero((has_training_name | is_alike)[target_labels.values])
    compared = compared[:: len(compared) // MOST_COMPARED + 1]

    nearest = cdist(target.spectra[compared] / scale, means).argmin(axis=1)
    guessed = Labels(nearest, labels.classes)
    check_class_pairing(
        target_labels.take(compared), guessed, source.labels.name, source.names, target=True
    )
    return replace(target, labels=target_labels)


def transform_sites(sites: Sites, target: Sites, progress: Progress) -> Array:
    """Return the `target` sites as (x, y) in the coordinates of `sites`; NaN if they have none."""
    if sites.crs and target.crs and not same_crs(sites.crs, target.crs):
        transform = transformer(reference(target.crs), reference(sites.crs))
        return sites.ground.wrap(transform(target.xy))

    grids = [grid for grid in (sites.grid, target.grid) if grid is not None]
    if all(grid.georeferenced for grid in grids) or len({grid.shape for grid in grids}) == 1:
        return sites.ground.wrap(target.xy)
    progress.note(
        "Without georeferencing, a target image of another size is taken to lie elsewhere."
    )
    return np.full(target.xy.shape, np.nan)
