"""Target labels as samples that a model of the training samples can read."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.crs import reference, same_crs, transformer
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted, figure, listed, sentences
from ..progress import Progress
from .labels import Task
from .loading import SampleSource, load_samples
from .raster import Raster, RasterSource
from .samples import Band, Samples

#: Typical values that differ by this factor suggest two scalings, or leave no doubt of it.
SUSPECT_RATIO, SCALED_RATIO = 5, 50


def load_target(
    samples: Samples, training: SampleSource, source: SampleSource, window: int, progress: Progress
) -> tuple[Samples, Samples]:
    """The training and the target samples, both cut to the bands that they share."""
    task = Task.NUMBERS if samples.labels.classes is None else Task.CLASSES
    if training.image and source.image:
        source = replace(source, image=replace(source.image, dropped=training.image.dropped))
    target = load_samples(replace(source, task=task), progress.about(tr("Target")), window)
    return share_bands(samples, training.image, target, source.image, progress)


def share_bands(
    samples: Samples,
    image: RasterSource | None,
    target: Samples,
    target_image: RasterSource | None,
    progress: Progress,
) -> tuple[Samples, Samples]:
    """Check that two sets of samples have the same bands, and drop those that either lacks."""
    if target_image is not None:
        count = Raster(image).band_count if image else samples.bands[-1].number
        if count != Raster(target_image).band_count:
            raise InputError(
                tr(
                    "'{image}' has {bands}, but the target '{target}' has {count}. Give images "
                    "with the same bands.",
                    image=image.name if image else "FEATURE_FIELDS",
                    bands=counted(count, "band"),
                    target=target_image.name,
                    count=Raster(target_image).band_count,
                )
            )
    theirs = {band.number: band for band in target.bands}
    shared = [band for band in samples.bands if band.number in theirs]
    if not shared:
        raise InputError(
            tr("No band has data in both the image and the target. Check their NoData.")
        )
    if len(shared) < len(samples.bands):
        lacking = [band.number for band in samples.bands if band not in shared]
        progress.warn(
            tr(
                "Bands that the target lacks are left out of every score: {names}.",
                names=listed(lacking),
            )
        )
    _check_alike(shared, [theirs[band.number] for band in shared], progress)
    numbers = [band.number for band in shared]
    samples, target = samples.with_bands(numbers), target.with_bands(numbers)
    typical = [float(np.median(np.abs(each.spectra))) for each in (samples, target)]
    two_images = image and target_image and image.path != target_image.path
    values = {"training": figure(typical[0]), "target": figure(typical[1])}
    if max(typical) > SCALED_RATIO * min(typical) > 0 and two_images:
        raise InputError(
            tr(
                "Typical values are {training} in training and {target} in the target, so the two "
                "images are scaled differently. Give both in one unit, or set each band's scale.",
                **values,
            )
        )
    if max(typical) > SUSPECT_RATIO * min(typical) > 0:
        progress.warn(
            tr(
                "Typical values are {training} in training and {target} in the target. If the two "
                "are scaled differently, that alone will read as shift.",
                **values,
            )
        )
    return samples, target


def place_on(sites: Sites, target: Sites, progress: Progress) -> Array:
    """The target's sites in the training samples' coordinates; NaN if they have none there."""
    if sites.crs and target.crs and not same_crs(sites.crs, target.crs):
        return sites.ground.wrap(
            transformer(reference(target.crs), reference(sites.crs))(target.xy)
        )
    grids = [grid for grid in (sites.grid, target.grid) if grid is not None]
    if all(grid.georeferenced for grid in grids) or len({grid.shape for grid in grids}) == 1:
        return sites.ground.wrap(target.xy)
    progress.note(
        tr("Without georeferencing, a target image of another size is taken to lie elsewhere.")
    )
    return np.full(target.xy.shape, np.nan)


def _check_alike(ours: list[Band], theirs: list[Band], progress: Progress) -> None:
    """Refuse wavelengths that are more than a band apart, and names in another order."""
    names = [[band.name for band in bands] for bands in (ours, theirs)]
    if names[0] != names[1] and sorted(names[0]) == sorted(names[1]):
        raise InputError(
            tr(
                "The target's bands are in another order: {theirs}, against {ours}. Reorder them.",
                theirs=listed(names[1], 6),
                ours=listed(names[0], 6),
            )
        )
    if len(ours) < 2 or not all(band.wavelength for band in ours + theirs):
        return
    first, second = (_nanometres(bands) for bands in (ours, theirs))
    apart = np.abs(first - second) / np.maximum(np.abs(np.gradient(first)), 1e-9)
    pairs = [
        tr(
            "band {number} ({ours} against {theirs})",
            number=a.number,
            ours=a.wavelength,
            theirs=b.wavelength,
        )
        for a, b in zip(ours, theirs)
    ]
    if (apart > 0.25).any():
        text = tr(
            "The target's wavelengths differ: {names}.",
            names=listed(np.array(pairs)[apart > 0.25], 3),
        )
        if np.median(apart) > 1:
            raise InputError(sentences(text, tr("Resample it to the image's bands first.")))
        progress.warn(text)


def _nanometres(bands: list[Band]) -> Array:
    values = np.array([(band.wavelength or "").split()[0] for band in bands], float)
    return values * (1000 if values.max() < 100 else 1)
