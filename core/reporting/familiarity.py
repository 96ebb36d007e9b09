"""In words, how familiar a scene is of which little lies outside the area of applicability."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..language import tr
from ..phrases import sentences
from ..splits.distances import QUANTILES

#: With less training data in a scene, the share outside of its rest is about the same.
LEAST_TRAINING = 0.05
#: With more, the quantiles' steps of 1 % are too coarse to give the size of the rest.
MOST_TRAINING = 0.9


def familiarity(name: str, outside: float, usual: float, dissimilarity: Array) -> str:
    """Return how a scene's share `outside` compares with the `usual` one of the test samples.

    `dissimilarity` has the quantiles of its pixels' index. That is 0 at the training pixels, which
    therefore say nothing of how familiar the scene is.
    """
    training = float(np.max(QUANTILES, initial=0, where=dissimilarity == 0))
    if training < LEAST_TRAINING:
        return tr(
            "'{name}' is about as familiar as the test samples were: {share:.0%} of it lies "
            "outside the area of applicability.",
            share=outside,
            name=name,
        )
    of_whole = tr(
        "{share:.0%} of '{name}' lies outside the area of applicability. But about {training:.0%} "
        "of it is training data, or has the very same values, and so cannot lie outside.",
        share=outside,
        name=name,
        training=training,
    )
    if training > MOST_TRAINING:
        return of_whole
    of_rest = tr(
        "Of the rest, {share:.0%} lies outside, against {usual:.0%} of the spatial test samples.",
        share=outside / (1 - training),
        usual=usual,
    )
    return sentences(of_whole, of_rest)
