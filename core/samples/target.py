"""Target labels as samples that a model of the training samples can read."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.crs import reference, same_crs, transformer
from ..geo.sites import Sites
from ..phrases import counted, figure, listed
from ..progress import Progress
from .labels import Task
from .loading import SampleSource, load_samples
from .raster import Raster
from .samples import Band, Samples

#: Typical values that differ by this factor suggest two scalings, not two landscapes.
SUSPECT_RATIO = 5


def load_target(
    samples: Samples, training: SampleSource, source: SampleSource, window: int, progress: Progress
) -> tuple[Samples, Samples]:
    """The training and the target samples, both cut to the bands that they share."""
    if training.image and source.image:
        counts = [Raster(image).band_count for image in (training.image, source.image)]
        if counts[0] != counts[1]:
            raise InputError(
                f"'{training.image.name}' has {counted(counts[0], 'band')}, but the target "
                f"'{source.image.name}' has {counts[1]}. Give images with the same bands."
            )
    task = Task.NUMBERS if samples.labels.classes is None else Task.CLASSES
    target = load_samples(replace(source, task=task), progress.about("Target"), window)
    theirs = {band.number: band for band in target.bands}
    shared = [band for band in samples.bands if band.number in theirs]
    if not shared:
        raise InputError("No band has data in both the image and the target. Check their NoData.")
    if len(shared) < len(samples.bands):
        lacking = [band.number for band in samples.bands if band not in shared]
        progress.warn(
            f"Bands that the target lacks are left out of every score: {listed(lacking)}."
        )
    _check_alike(shared, [theirs[band.number] for band in shared], progress)
    numbers = [band.number for band in shared]
    samples, target = samples.with_bands(numbers), target.with_bands(numbers)
    typical = [float(np.median(np.abs(each.spectra))) for each in (samples, target)]
    if max(typical) > SUSPECT_RATIO * min(typical) > 0:
        progress.warn(
            f"Typical values are {figure(typical[0])} in training and {figure(typical[1])} in the "
            "target. If the two are scaled differently, that alone will read as shift."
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
        "Without georeferencing, a target image of another size is taken to lie elsewhere."
    )
    return np.full(target.xy.shape, np.nan)


def _check_alike(ours: list[Band], theirs: list[Band], progress: Progress) -> None:
    """Refuse wavelengths that are more than a band apart, and names in another order."""
    names = [[band.name for band in bands] for bands in (ours, theirs)]
    if names[0] != names[1] and sorted(names[0]) == sorted(names[1]):
        raise InputError(
            f"The target's bands are in another order: {listed(names[1], 6)}, against "
            f"{listed(names[0], 6)}. Reorder them."
        )
    if len(ours) < 2 or not all(band.wavelength for band in ours + theirs):
        return
    first, second = (_nanometres(bands) for bands in (ours, theirs))
    apart = np.abs(first - second) / np.maximum(np.abs(np.gradient(first)), 1e-9)
    pairs = [
        f"band {a.number} ({a.wavelength} against {b.wavelength})" for a, b in zip(ours, theirs)
    ]
    if (apart > 0.25).any():
        text = f"The target's wavelengths differ: {listed(np.array(pairs)[apart > 0.25], 3)}."
        if np.median(apart) > 1:
            raise InputError(f"{text} Resample it to the image's bands first.")
        progress.warn(text)


def _nanometres(bands: list[Band]) -> Array:
    values = np.array([(band.wavelength or "").split()[0] for band in bands], float)
    return values * (1000 if values.max() < 100 else 1)
