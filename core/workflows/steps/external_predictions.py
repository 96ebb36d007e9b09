"""Reading predictions that were made outside: a raster of them, and their training samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.sites import Sites
from ...language import tr
from ...phrases import counted
from ...progress import Progress
from ...samples.labels.class_pairing import ClassNames
from ...samples.labels.task import Task
from ...samples.loading.label_layer import LabelLayer
from ...samples.loading.load_samples import SampleSource, locate_labels
from ...samples.maps.class_map import open_number_map, single_band
from ...samples.maps.predicted import Predicted, from_pixels
from ...samples.rasters.class_codes import named_classes
from ...samples.rasters.raster import Raster, RasterSource
from ...samples.rasters.spectra import read_pixels
from ...samples.samples import Samples
from ...splits.distances import distance_from

#: A sample nearer than this to a training sample is that sample.
SAME_PLACE = 1e-6


def read_prediction_raster(
    source: SampleSource, names: ClassNames, progress: Progress
) -> Predicted:
    """Return the source's labels, each with its value in the raster `source.image`."""
    if source.image is None:
        raise ValueError("There is no raster of predictions.")
    grid = single_band(Raster(source.image)).measured(progress)
    locating = progress.part(0, 0.6)
    samples = locate_labels(source.labels, grid, source.task, source.zero_is_label, locating)
    raster = open_predictions(source.image, samples, names, source.zero_is_label, progress)
    samples = replace(samples, sites=replace(samples.sites, grid=raster.mapped_grid(progress)))
    numbers = values_at(raster, samples, progress.part(0.6, 1))
    if source.task == Task.AUTOMATIC and samples.labels.classes and (numbers % 1 > 0).any():
        if not samples.labels.whole_codes():
            raise InputError(
                "'{name}' holds fractions, but the labels are classes. Give the predicted "
                "classes, not their probabilities.",
                name=raster.name,
            )
        progress.note("The predictions hold fractions, so the labels are read as numbers.")
        return read_prediction_raster(replace(source, task=Task.NUMBERS), names, progress)
    guess_fill = bool(raster.undeclared_bands)
    return from_pixels(
        samples, numbers, raster.legend, names, raster.name, progress, guess_fill=guess_fill
    )


def open_predictions(
    source: RasterSource,
    samples: Samples,
    names: ClassNames,
    zero_is_label: bool,
    progress: Progress,
) -> Raster:
    """Return the open raster of predictions.

    A value that is a class is no collar (the fill around a scene), wherever it lies.
    """
    if samples.labels.classes is None and not zero_is_label:
        return open_number_map(source, lambda _: samples, progress)
    raster = source.open(progress.quiet())
    collar = raster.fill.outline.collar
    classes = [*(samples.labels.whole_codes() or ()), *named_classes(raster)]
    if zero_is_label:
        classes.append(0)
    if collar is not None and (collar.value in classes or str(collar.value) in names.given):
        source = replace(source, has_no_collar=True)
    return source.open(progress)


def values_at(raster: Raster, samples: Samples, progress: Progress) -> Array:
    """Return the first band at each sample, in double precision, which long class codes need."""
    return read_pixels(raster, np.asarray(samples.sites.pixels), [1], 0, progress, float).ravel()


def with_training(
    predicted: Predicted, train: LabelLayer | RasterSource, zero_is_label: bool, progress: Progress
) -> Predicted:
    """Return the predictions with each sample's distance to the nearest training sample.

    `train` is in the same CRS as the samples.
    """
    sites = predicted.samples.sites
    about = progress.about(tr("Training"))
    task = Task.CLASSES if predicted.samples.labels.classes else Task.NUMBERS
    if isinstance(train, LabelLayer):
        task = Task.CLASSES  # Its labels are not read.
    elif sites.grid is None:
        raise InputError("TRAIN_RASTER needs a raster of predictions. Give TRAIN instead.")
    trained = locate_labels(train, sites.grid, task, zero_is_label, about).sites
    trained = Sites(sites.ground.wrap(trained.xy), sites.ground)
    if predicted.unscored is not None:  # Where the model was trained, no prediction is due.
        is_due = distance_from(predicted.unscored.sites.xy, trained) >= SAME_PLACE
        predicted = replace(
            predicted, unscored=predicted.unscored.take(is_due) if is_due.any() else None
        )
    return with_distance(predicted, distance_from(sites.xy, trained), progress)


def with_distance(predicted: Predicted, distance: Array, progress: Progress) -> Predicted:
    """Return the predictions with their `distance` to training, less those that were trained on."""
    is_trained_on = distance < SAME_PLACE
    if is_trained_on.all():
        raise InputError("Every sample is a training sample. Give the labels that were held out.")
    if is_trained_on.any():
        progress.warn(
            "Dropped {samples} at the very place of a training sample. Their mean error is "
            "{error:.3g}.",
            samples=counted(int(is_trained_on.sum()), "sample"),
            error=predicted.loss[is_trained_on].mean(),
        )
    return replace(predicted, distance=distance).take(~is_trained_on)
