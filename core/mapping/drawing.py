"""Computing each map's values at some pixels: the prediction, and how far to trust it.

A pixel's "loss" is the error to expect there: for classes, the chance of a wrong one. The assessor
estimates it without labels. On a large map, a quicker "stand-in" may do that.
"""

from __future__ import annotations

import math
import threading
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..evaluation.learner import Predicted
from ..geo.grid import Grid, Window
from ..geo.sites import Sites
from ..improvement.recipe import FittedRecipe
from ..progress import Progress
from ..samples.rasters.neighbourhoods import OFFSETS, Neighbourhoods
from ..teaching.measured_errors import MeasuredErrors
from ..unlabelled.area_score import ExpectedLosses
from ..unlabelled.assessor import Assessor
from ..unlabelled.land import Area, Image
from ..unlabelled.second_date import SecondDate
from ..unlabelled.witness import Opinion
from .layouts import as_mapped
from .model import MapModel
from .stand_in import StandIn

#: The maps that come from the loss to expect at each pixel.
ASSESSED = frozenset({"expected", "confidence", "lower", "upper"})
#: Distances to the labels are measured on a lattice with so many steps across the labels.
DISTANCE_STEPS = 400
#: From so many pixels on, the chance that a class is right may come from a stand-in.
MANY_PIXELS = 500_000
#: At most so many of the area's pixels level a stand-in, and check it.
CHECKED_PIXELS = 2500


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
    expected: ExpectedLosses
    grid: Grid
    area: Area | None = None
    first_date: FirstDate | None = None
    #: If given, the losses come from quick opinions and doubts, which this brings to their level.
    stand_in: StandIn | None = None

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
        applicability = assessor.applicability
        if self.first_date:
            around = self.first_date.restore(Sites.on_grid(self.grid, pixels), around)
        if self.first_date or index is None:
            index = applicability.measure(
                around.features, applicability.threshold if self.stand_in else 0.0
            )
        context = assessor.context(around)
        opinion: Opinion
        if self.stand_in:
            opinion = assessor.witness.quick_opinion(context, index, predicted.values)
        else:
            opinion = assessor.witness.opinion(context, index)
        assessed = assessor.pixels(predicted, opinion, self._distance(pixels))
        losses = self.expected.loss_at(assessed)
        if self.stand_in:
            return self.stand_in.levelled(losses), None
        return losses, None if assessor.labels.classes else self.expected.margins(losses, assessed)

    def _distance(self, pixels: Array) -> Array:
        """Return each pixel's distance to the labels, from the middle of its cell of a lattice."""
        if self.area is None or self.area.labelled is None:
            return np.full(len(pixels), np.inf)
        step = max(int(self.assessor.diagonal / max(self.grid.pixel_size) / DISTANCE_STEPS), 1)
        cells = pixels // step
        window = Window.around(cells)
        corner = window[:2]
        shape = window.shape
        cell_number = np.ravel_multi_index(tuple((cells - corner).T), shape)
        used = np.flatnonzero(np.bincount(cell_number))
        middles = (np.column_stack(np.unravel_index(used, shape)) + corner + 0.5) * step
        distance = np.empty(used[-1] + 1)
        distance[used] = self.area.distance_at(self.grid.to_map(middles))
        return distance[cell_number]


@dataclass(frozen=True)
class Drawing:
    """Draws a model's `wanted` maps. Without its `errors`, the assessed ones stay empty."""

    model: MapModel
    wanted: frozenset[str]
    errors: EstimatedErrors | MeasuredErrors | None

    def halo(self, feature_window: int) -> int:
        """Return how many pixels it reads beyond a pixel, on each side."""
        neighbours = int(OFFSETS.max()) if self._reads_neighbours else 0
        return max(neighbours + feature_window // 2, self.model.fitted.window // 2)

    def hastened(self, image: Image, progress: Progress) -> Drawing:
        """Return a drawing with quicker losses, for a large map of classes, or else this one.

        The quicker losses are used only if they are close to the exact ones at a sample of pixels.
        """
        exact = self._wanted_errors
        if not isinstance(exact, EstimatedErrors) or not exact.assessor.labels.classes:
            return self
        if exact.area is None or math.prod(image.raster.grid.shape) < MANY_PIXELS:
            return self
        pixels = np.asarray(exact.area.sites.pixels)
        stride = math.ceil(len(pixels) / CHECKED_PIXELS)
        pixels = pixels[::stride]
        around = self._read(image, pixels)
        rows = self.model.fitted.with_context(around.features, image.raster, image.bands, pixels)

        def losses(errors: EstimatedErrors) -> Array:
            drawing = replace(self, errors=errors)
            index = drawing._applicability(around).get("dissimilarity")
            return errors.at(pixels, around, drawing._predict(rows), index)[0]

        stand_in = StandIn.of(losses(replace(exact, stand_in=StandIn())), losses(exact))
        if not stand_in.will_do:
            return self
        progress.note(
            "On so large an image, the chance that a class is right comes from a quick stand-in. "
            "At {count:,} pixels, it differs from the exact one by {gap:.3f} on average.",
            count=len(pixels),
            gap=stand_in.gap,
        )
        return replace(self, errors=replace(exact, stand_in=stand_in))

    def __call__(self, image: Image, pixels: Array) -> dict[str, Array]:
        """Return each map's values at some pixels, which have data."""
        around = self._read(image, pixels)
        predicted = None
        if "prediction" in self.wanted or self._wanted_errors:
            fitted = self.model.fitted
            rows = fitted.with_context(around.features, image.raster, image.bands, pixels)
            predicted = self._predict(rows)
        return self._maps(pixels, around, predicted)

    def of_rows(self, features: Array, predicted: Predicted) -> dict[str, Array]:
        """Return each map's values for a table's rows, given the model's prediction of them."""
        nowhere = np.zeros((len(features), 2), np.int64)
        return self._maps(nowhere, Neighbourhoods.alone(features), predicted)

    def _read(self, image: Image, pixels: Array) -> Neighbourhoods:
        if self._reads_neighbours:
            return image.read(pixels, Progress())
        return Neighbourhoods.alone(image.features(pixels, Progress()))

    def _predict(self, rows: Array) -> Predicted:
        """Return the labels, with their exact doubt only if that is needed."""
        fitted = self.model.fitted
        errors = self._wanted_errors
        is_rough = errors is None or (isinstance(errors, EstimatedErrors) and errors.stand_in)
        if is_rough and isinstance(fitted, FittedRecipe):
            return fitted.sketch(rows)
        return fitted.predict(rows)

    def _applicability(self, around: Neighbourhoods) -> dict[str, Array]:
        """Return "dissimilarity" and "inside" as wanted. The latter needs no exact index."""
        area = self.model.applicability
        if "dissimilarity" in self.wanted:
            index = area.measure(around.features)
            return {"dissimilarity": index, "inside": index <= area.threshold}
        if "inside" in self.wanted:
            return {"inside": area.measure(around.features, area.threshold) <= area.threshold}
        return {}

    def _maps(
        self, pixels: Array, around: Neighbourhoods, predicted: Predicted | None
    ) -> dict[str, Array]:
        maps = self._applicability(around)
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
