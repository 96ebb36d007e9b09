"""Checks of the labels that score outside predictions: that they are real, and were held out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...fieldwork.placeholders import minus_one_is_no_label
from ...phrases import counted
from ...progress import Progress
from ...samples.labels.values import Labels
from ...samples.maps.predicted import Predicted
from ...samples.rasters.raster import RasterSource
from .map_evidence import JudgedMap

#: A model has learnt its labels by heart if it gets at most this share of their classes wrong,
MOST_WRONG = 0.02
#: or leaves at most this share of their variance unexplained.
MOST_UNEXPLAINED = 0.1


def without_unlabelled(predicted: Predicted, progress: Progress) -> Predicted:
    """Return the samples without class -1, if that is never predicted and stands for no label."""
    labels = predicted.samples.labels
    if labels.classes is None:
        return predicted
    names = np.array(labels.classes)
    predicted_names = names[np.unique(predicted.values).astype(np.int64)]
    if not minus_one_is_no_label(
        names[np.unique(labels.values)].tolist(), predicted_names.tolist()
    ):
        return predicted
    code = labels.classes.index("-1")
    progress.alert(
        "The label -1 of {samples} is read as 'not labelled'.",
        samples=counted(int((labels.values == code).sum()), "sample"),
    )
    kept = predicted.take(labels.values != code)
    truth = kept.samples.labels.values
    classes = tuple(name for name in labels.classes if name != "-1")
    # The classes after it move down by one.
    samples = replace(kept.samples, labels=Labels(truth - (truth > code), classes))
    return replace(kept, samples=samples, values=kept.values - (kept.values > code))


def check_held_out(predicted: Predicted, source: RasterSource, progress: Progress) -> None:
    """Refuse labels that the raster of predictions was trained on, and has learnt by heart.

    Those of a smoother model give its fit to the training data, which is called that. Only a map
    that GeoHoldout drew knows its training places, from a tag in its file. Any other passes.
    """
    raster = source.open(progress.quiet())
    judged = JudgedMap(raster, raster.measured(progress.quiet()), None, {})
    samples = predicted.samples
    weight = np.ones(len(samples))
    xy = samples.sites.xy
    places = judged.training
    if places is None or not judged.are_trained_on(xy, weight, None, progress, samples.shape):
        return
    loss = predicted.loss[places.hold(xy, judged.grid.crs).any(axis=0)]
    by_heart = loss.mean() <= MOST_WRONG
    if samples.labels.classes is None:
        by_heart = np.mean(loss**2) <= MOST_UNEXPLAINED * samples.labels.values.var()
    if by_heart:
        raise InputError(
            "'{name}' was trained on these labels, or on many of them, so they would make it look "
            "better than it is. Give labels that were held out, or give the training labels as "
            "TRAIN, which leaves them out.",
            name=raster.name,
        )
    progress.alert(
        "'{name}' was trained on these labels, or on many of them. So this is its fit to the "
        "training data, and not its accuracy.",
        name=raster.name,
    )
