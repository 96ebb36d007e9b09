"""The values of every map at some pixels: the prediction, and what the assessment says of it."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..evaluation.learner import Predicted
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..progress import Progress
from ..samples.neighbourhoods import OFFSETS, Neighbourhoods
from ..teaching.measured_errors import MeasuredErrors
from ..unlabelled.area_score import Expectation
from ..unlabelled.assessor import Assessor
from ..unlabelled.land import Area, Image
from ..unlabelled.second_date import SecondDate
from .layouts import as_mapped
from .model import MapModel

#: The maps that come from the loss to expect at each pixel.
ASSESSED = frozenset({"expected", "confidence", "lower", "upper"})
#: Distances to the labels are measured on a lattice with so many steps across the labels.
DISTANCE_STEPS = 400


@dataclass(frozen=True)
class FirstDate:
    """The labelled image, where the mapped one is a second date of it. `sites` are any on it."""

    image: Image
    sites: Sites
    date: SecondDate
    _reading: Any = field(default_factory=threading.Lock)

    def restore(self, sites: Sites, second: Neighbourhoods) -> Neighbourhoods:
        """Return pixels of the second date as this one would show them. Any thread may call it."""
        with self._reading:
            first = self.image.read_at(sites, self.sites, Progress())
        return self.date.earlier(first, second)


@dataclass(frozen=True)
class EstimatedErrors:
    """Each pixel's loss as the assessor expects it, on a `grid` that shows an `area`."""

    assessor: Assessor
    expected: Expectation
    grid: Grid
    area: Area | None = None
    first_date: FirstDate | None = None

    @property
    def reads_neighbours(self) -> bool:
        """Whether it needs each pixel's neighbours."""
        return self.assessor.reads_neighbours

    @property
    def variance(self) -> float:
        """The variance of the area's true numbers, or 1 for classes."""
        return self.expected.variance(self.assessor.labels)

    def at(
        self, pixels: Array, around: Neighbourhoods, predicted: Predicted, index: Array | None
    ) -> tuple[Array, Array | None]:
        """Return the pixels' losses, and for numbers the half-widths of their intervals.

        `index` is their dissimilarity, if that is known already.
        """
        assessor = self.assessor
        if self.first_date:
            around = self.first_date.restore(Sites.on_grid(self.grid, pixels), around)
        if self.first_date or index is None:
            index = assessor.applicability.measure(around.features)
        opinion = assessor.witness.opinion(assessor.context(around), index)
        seen = assessor.pixels(predicted, opinion, self._distance(pixels))
        losses = self.expected.loss_at(seen)
        return losses, None if assessor.labels.classes else self.expected.margins(losses, seen)

    def _distance(self, pixels: Array) -> Array:
        """Return each pixel's distance to the labels, from the middle of its cell of a lattice."""
        if self.area is None or self.area.labelled is None:
            return np.full(len(pixels), np.inf)
        step = max(int(self.assessor.diagonal / max(self.grid.pixel_size) / DISTANCE_STEPS), 1)
        cells = pixels // step
        corner = cells.min(axis=0)
        shape = tuple(cells.max(axis=0) - corner + 1)
        number = np.ravel_multi_index(tuple((cells - corner).T), shape)
        used = np.flatnonzero(np.bincount(number))
        middles = (np.column_stack(np.unravel_index(used, shape)) + corner + 0.5) * step
        distance = np.empty(used[-1] + 1)
        distance[used] = self.area.distance_at(self.grid.to_map(middles))
        return distance[number]


@dataclass(frozen=True)
class Drawing:
    """Draws a model's `wanted` maps. Without its `errors`, the assessed ones stay empty."""

    model: MapModel
    wanted: frozenset[str]
    errors: EstimatedErrors | MeasuredErrors | None

    def halo(self, feature_window: int) -> int:
        """Return how far it reads around a pixel."""
        neighbours = int(OFFSETS.max()) if self._reads_neighbours else 0
        return max(neighbours + feature_window // 2, self.model.fitted.window // 2)

    def __call__(self, image: Image, pixels: Array) -> dict[str, Array]:
        """Return each map's values at some pixels, which have data."""
        if self._reads_neighbours:
            around = image.read(pixels, Progress())
        else:
            around = Neighbourhoods.alone(image.features(pixels, Progress()))
        predicted = None
        if "prediction" in self.wanted or self._wanted_errors:
            fitted = self.model.fitted
            rows = fitted.with_context(around.features, image.raster, image.bands, pixels)
            predicted = fitted.predict(rows)
        return self._maps(pixels, around, predicted)

    def of_rows(self, features: Array, predicted: Predicted) -> dict[str, Array]:
        """Return each map's values for a table's rows, given the model's prediction of them."""
        nowhere = np.zeros((len(features), 2), np.int64)
        return self._maps(nowhere, Neighbourhoods.alone(features), predicted)

    def _maps(
        self, pixels: Array, around: Neighbourhoods, predicted: Predicted | None
    ) -> dict[str, Array]:
        maps = {}
        if self.wanted & {"dissimilarity", "inside"}:
            known = self.model.applicability
            maps["dissimilarity"] = known.measure(around.features)
            maps["inside"] = maps["dissimilarity"] <= known.threshold
        if predicted is None:
            return maps

        maps["prediction"] = as_mapped(predicted.values, self.model.samples.labels)
        errors = self._wanted_errors
        if errors is None:
            return maps

        losses, margins = errors.at(pixels, around, predicted, maps.get("dissimilarity"))
        if "expected" in self.wanted:
            metric = self.model.assessor.resampler.metric
            maps["expected"] = metric.of_loss(losses, errors.variance)
        if margins is None:
            maps["confidence"] = 1 - losses
        else:
            maps["lower"] = predicted.values - margins
            maps["upper"] = predicted.values + margins
        return maps

    @property
    def _wanted_errors(self) -> EstimatedErrors | MeasuredErrors | None:
        return self.errors if self.wanted & ASSESSED else None

    @property
    def _reads_neighbours(self) -> bool:
        errors = self._wanted_errors
        return errors is not None and errors.reads_neighbours
