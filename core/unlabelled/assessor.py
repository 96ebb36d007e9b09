"""Estimates the loss at each pixel of a map, from its pixels and the model's cross-validation.

An area's score, its confidence or intervals, and its check points all come from those losses. The
"tests" are out-of-fold predictions at the labels, and a "witness" is a light model that gives a
second opinion. The assessor takes predictions and no model, and is plain arrays, so it is saved
with a model.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..diagnosis.applicability import Applicability, in_chunks
from ..evaluation.learner import Predicted
from ..progress import Progress
from ..samples.labels.values import Labels
from ..samples.rasters.neighbourhoods import Neighbourhoods
from ..statistics.metrics import choose_metric
from ..statistics.resampling import Resampler
from .area_score import ExpectedLosses, Extrapolation
from .error_model import ErrorModel, Pixels, Tests
from .land import Area
from .tuned import tuned_for
from .witness import Context, Opinion, Witness

#: A place is far from the labels beyond this share of their diagonal.
FAR = 1 / 8
#: An area reaches as far from the labels as this share of its pixels lie.
REACH_QUANTILE = 0.99


@dataclass(frozen=True)
class Assessor:
    """What a model's tests have taught about its errors."""

    context: Context
    witness: Witness
    applicability: Applicability
    tests: Tests
    #: The samples' labels, and the blocks and places by which they are resampled.
    labels: Labels
    block: Array
    place: Array
    seed: int
    metric_key: str
    #: The diagonal of the labels' bounds.
    diagonal: float
    #: Whether the labels leave parts of the image far from them.
    clustered: bool
    #: False where the samples are a table's rows, so that the witness has seen no neighbours.
    reads_neighbours: bool

    @cached_property
    def resampler(self) -> Resampler:
        """The block bootstrap that gives the intervals of the tests' scores."""
        metric = choose_metric(self.labels, self.metric_key)
        return Resampler(self.labels, self.block, self.seed, self.place, metric)

    def opinion_on(
        self, pixels: Neighbourhoods, threads: int | None, context: Array | None = None
    ) -> Opinion:
        """Return the second opinion on some pixels, or on their `context` if that is known."""
        index = in_chunks(self.applicability.measure, pixels.features, threads, Progress())
        return self.witness.opinion(self.context(pixels) if context is None else context, index)

    def pixels(self, predicted: Predicted, opinion: Opinion, distance: Array) -> Pixels:
        """Return what is known of some pixels, at a ground `distance` from the nearest label."""
        return Pixels(predicted, opinion, distance / (self.diagonal or 1))

    def expect(
        self,
        area: Area,
        predicted: Predicted,
        opinion: Opinion,
        tests: Tests | None = None,
        is_target: bool = False,
    ) -> ExpectedLosses:
        """Return what to expect of the map in an area. Other `tests` are those of a second date."""
        tests = tests or self.tests
        applicability = self.applicability
        outside = np.mean(opinion.dissimilarity > applicability.threshold)
        unfamiliar = outside - applicability.held_out_outside
        extrapolation = Extrapolation(
            far_share(area.distance, self.diagonal), max(float(unfamiliar), 0)
        )
        chosen = _tests_like(area, tests, self.clustered or is_target)
        return ExpectedLosses(
            ErrorModel(tests.take(chosen), self.resampler, applicability.threshold),
            self.pixels(predicted, opinion, area.distance),
            extrapolation,
            tuned_for(bool(self.labels.classes), predicted.doubt is not None),
        )


def far_share(distance: Array, diagonal: float) -> float:
    """Return the share of some distances that are far, for labels that span a `diagonal`."""
    return float(np.mean(distance > FAR * diagonal))


def _tests_like(area: Area, tests: Tests, may_be_far: bool) -> Array:
    """Return a mask of the tests that stand for an area.

    Those of blocks count where some of the area is as far from the labels. On other ground only
    they do.
    """
    reach = np.sort(area.distance)[int(REACH_QUANTILE * len(area.distance))]
    if tests.is_block.all() or (np.isinf(reach) and tests.is_block.any()):
        return tests.is_block
    return ~tests.is_block | (may_be_far & (tests.distance <= reach))
