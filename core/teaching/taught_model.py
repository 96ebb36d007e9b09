"""A first model with the correction that new labels have taught it, as plain arrays.

Teaching adds labels in the area to be mapped. The first model is not fitted again: a correction
(`correction.py`) is laid over its forecasts.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..arrays import Array
from ..evaluation.forecasts import predicted_from
from ..evaluation.learner import Predicted
from ..improvement.context import ContextFeatures
from ..improvement.recipe import FittedRecipe
from ..progress import Progress
from ..samples.rasters.raster import Raster
from ..samples.samples import Band
from .correction import Correction, padded
from .feature_space import Points, TeachingSpace
from .places import Places

#: The first model weighs as much as so many new labels, so that a few unlucky ones do no harm.
FIRST_MODELS_SAY = 4
#: The log-odds of a wrong class are this line of the doubt: 1 minus the best class's lead.
#: They lie a little above the fit on the tuning sources of `make teach`, to err on the safe side.
WRONG_INTERCEPT = -3.6
WRONG_SLOPE = 4.4
#: A label is worth the doubt to this power, so that only close calls count.
DOUBT_POWER = 8
#: Pixels that are unlike all labels, such as a cloud's, may still get one clear class. So between
#: these multiples of the usual distance to a label, the chance of a wrong one rises to a guess's.
STRANGE = (3, 6)
#: Pixels times labels that are held at once.
CELLS = 1_000_000


@dataclass(frozen=True)
class Forecast:
    """The chances of the classes, or a column of numbers, with the model's doubt of each pixel."""

    values: Array
    #: The chance of a wrong class, or the variance of a number.
    loss: Array
    #: How much a label there would teach.
    worth: Array

    def predicted(self, of_classes: bool, graded: bool = False) -> Predicted:
        """Return the labels. A `graded` one is the chance of the second class."""
        if not of_classes:
            return Predicted(self.values[:, 0], self.loss)
        return Predicted(predicted_from(self.values, True, graded).values, self.loss)


@dataclass(frozen=True)
class Lesson:
    """What the new labels have taught."""

    correction: Correction
    #: The lowest and the highest label. None for classes.
    limits: Array | None
    #: The median distance from a pixel of the mapped area to the most similar label.
    usual_distance: float

    def forecast(self, points: Points) -> Forecast:
        """Return the corrected forecast at some points of the feature space."""
        correction = self.correction
        corrected = correction.at(points, with_variance=self.limits is not None)
        first = padded(points.first, len(correction.mean))
        first_weight = FIRST_MODELS_SAY / (len(correction.labelled) + FIRST_MODELS_SAY)
        values = (1 - first_weight) * corrected.values + first_weight * first
        if self.limits is not None and corrected.unknown is not None:
            variance = correction.amplitude * (corrected.unknown + correction.noise)
            return Forecast(values.clip(*self.limits), variance, corrected.unknown)

        chances = values.clip(0) + 1e-9
        chances /= chances.sum(axis=1, keepdims=True)
        second, best = np.partition(chances, -2, axis=1)[:, -2:].T
        doubt = 1 - (best - second)
        wrong_by_guessing = 1 - 1 / chances.shape[1]
        least_wrong = np.interp(
            corrected.nearest / self.usual_distance, STRANGE, (0, wrong_by_guessing)
        )
        wrong = np.maximum(expit(WRONG_INTERCEPT + WRONG_SLOPE * doubt), least_wrong)
        return Forecast(chances, wrong, doubt**DOUBT_POWER)


@dataclass(frozen=True)
class Reader:
    """Makes the rows that a taught model predicts from: features, context, and the place."""

    first: FittedRecipe
    #: Features of a pixel's surroundings. They start with the first model's own, if it has any.
    context: ContextFeatures | None
    #: None if the new labels' places say nothing of what is mapped.
    places: Places | None

    def rows(self, features: Array, image: Raster, bands: Sequence[Band], pixels: Array) -> Array:
        """Return the `features` of an image's `pixels`, followed by their context and place."""
        parts = [features]
        if self.context is not None:
            parts.append(self.context.read(image, bands, pixels, Progress(threads=1)))
        places = np.full((len(pixels), 2), np.nan)
        if self.places is not None:
            places = self.places.of_pixels(image.grid, pixels, features)
        return np.hstack([*parts, places.astype(np.float32)])

    def rows_of_table(self, features: Array) -> Array:
        """Return the `features` of a table's rows, followed by their place."""
        places = np.full((len(features), 2), np.nan)
        if self.places is not None:
            places = self.places.of_rows(features)
        return np.hstack([features, places.astype(np.float32)])

    def split(self, rows: Array) -> tuple[Array, Array, Array]:
        """Return the features, the places and the first model's answers of some rows."""
        forecast = self.first.forecast(rows)
        return rows[:, :-2], rows[:, -2:], forecast if self.first.of_classes else forecast[:, :1]


@dataclass(frozen=True)
class TaughtModel:
    """A first model, corrected by the lesson of some new labels."""

    reader: Reader
    space: TeachingSpace
    lesson: Lesson

    @property
    def window(self) -> int:
        """The side of the square that it reads around a pixel."""
        return self.reader.context.window if self.reader.context else 1

    def with_context(
        self, features: Array, image: Raster, bands: Sequence[Band], pixels: Array
    ) -> Array:
        """Return the rows that it predicts from, given the `features` of an image's `pixels`."""
        return self.reader.rows(features, image, bands, pixels)

    def points(self, rows: Array) -> Points:
        """Return some rows in the feature space. A table's rows may lack their place."""
        if rows.shape[1] == len(self.space.centre):
            rows = self.reader.rows_of_table(rows)
        return self.space.points(*self.reader.split(rows))

    def predict(self, rows: Array) -> Predicted:
        """Predict the label of each row, with its doubt."""
        first = self.reader.first
        forecast = forecast_in_parts(self.lesson, self.points(rows))
        return forecast.predicted(first.of_classes, first.graded)


def forecast_in_parts(lesson: Lesson, points: Points) -> Forecast:
    """Return a lesson's forecast at any number of points, in bounded memory."""
    size = CELLS // len(lesson.correction.labelled) + 1
    starts = range(0, max(len(points), 1), size)
    parts = [lesson.forecast(points.take(slice(at, at + size))) for at in starts]
    return Forecast(
        np.vstack([part.values for part in parts]),
        np.concatenate([part.loss for part in parts]),
        np.concatenate([part.worth for part in parts]),
    )
