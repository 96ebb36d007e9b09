"""The improved model: a weighted average of candidates, before and after training.

A `Recipe` says which models to average and which predictors to leave out. A forecast is each
class's chance, or a number with its variance. Context is features of a pixel's surroundings.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array, members, take_rows
from ..errors import InputError
from ..evaluation.fitted import FittedForest
from ..evaluation.forecasts import blend, predicted_from
from ..evaluation.learner import Check, Fit, FitJob, ImageBands, Learner, Predicted, RunJobs
from ..evaluation.polling import Voter, poll
from ..evaluation.sample_table import SampleTable
from ..evaluation.workload import STAGED_SAMPLES
from ..geo.grid import Window
from ..language import tr
from ..phrases import listed
from ..progress import Progress
from ..samples.rasters.raster import Raster
from ..samples.samples import Band, Samples
from .candidates import Candidate, Forecaster
from .context import ContextFeatures
from .student import Student

#: The trees of each forest that draws a map, and the fewest where several share those.
TREES = 100
FEWEST_TREES = 32
#: A student repays its training on a map of so many pixels, for which so many rows stand.
STUDENT_PIXELS = 500_000
STUDENT_ROWS = 2000
#: On such a map, a class that is within this chance of the best one will do. Near ties take the
#: most votes, and matter least. Tried on five scenes, it saves a fifth of the votes for about
#: 0.0003 of accuracy.
NEAR_TIE = 0.05


@dataclass(frozen=True)
class FittedRecipe:
    """A trained recipe, as plain arrays. Each of its `models` reads a row's first `widths`."""

    models: tuple[Forecaster, ...]
    widths: tuple[int, ...]
    weights: tuple[float, ...]
    context: ContextFeatures | None
    of_classes: bool
    graded: bool
    #: For a large map of classes, a small network that draws the clear pixels more quickly.
    student: Student | None = None

    @property
    def window(self) -> int:
        """The side of the square that it reads around a pixel."""
        return self.context.window if self.context else 1

    def with_context(
        self, features: Array, image: Raster, bands: Sequence[Band], pixels: Array
    ) -> Array:
        """Return the `features` of an image's `pixels`, followed by their context."""
        if self.context is None:
            return features
        context = self.context.read(image, bands, pixels, Progress(threads=1))
        # The context comes a column at a time, so each column stays in one piece.
        shape = (len(features), features.shape[1] + context.shape[1])
        rows = np.empty(shape, np.result_type(features, context), order="F")
        return np.concatenate([features, context], axis=1, out=rows)

    def forecast(self, rows: Array) -> Array:
        """Return the weighted mean of its models' forecasts."""
        forecasts = [
            model.forecast(rows[:, :width]) for model, width in zip(self.models, self.widths)
        ]
        return blend(forecasts, self.weights, self.of_classes)

    def predict(self, rows: Array) -> Predicted:
        """Predict the label of each row as a map shows it, with its doubt by all models."""
        forecast = self.forecast(rows)
        if self.graded or not self.of_classes:
            return predicted_from(forecast, self.of_classes, self.graded)
        classes = self.sketch(rows).values
        return Predicted(classes, 1 - forecast[np.arange(len(rows)), classes.astype(np.int64)])

    def sketch(self, rows: Array) -> Predicted:
        """Return the same labels as `predict` more quickly, with a rougher doubt.

        A class's doubt comes from the student, or from only the votes that it took to settle it.
        """
        if self.graded or not self.of_classes:
            return self.predict(rows)
        if self.student is None:
            return predicted_from(self.polled(rows), True)
        answer = self.student.answer(rows[:, : max(self.widths)])
        unsure = np.flatnonzero(~answer.is_sure)
        chances = answer.chances
        chances[unsure] = self.polled(take_rows(rows, unsure), NEAR_TIE, answer.votes(unsure))
        return predicted_from(chances, True)

    def polled(self, rows: Array, tolerance: float = 0.0, head_start: Array | None = None) -> Array:
        """Return each row's chances of the classes, by as many votes as settle its class."""
        voters = [*map(_voter, self.models, self.widths, self.weights)]
        return poll(voters, rows, tolerance, head_start)


def _voter(model: Forecaster, width: int, weight: float) -> Voter:
    """Return a model that reads the first `width` columns, as a poll asks it."""
    if not isinstance(model, FittedForest):
        return Voter(lambda rows, _: model.forecast(rows[:, :width]), 0, weight)
    forest = model
    return Voter(
        lambda rows, trees: forest.forecast(rows[:, :width], trees), len(forest.trees), weight
    )


@dataclass(frozen=True)
class Recipe(Learner):
    """The model that `improve` chooses, before training."""

    members: tuple[Candidate, ...]
    #: The names of the predictors that are left out.
    dropped: tuple[str, ...] = ()
    #: The names of the predictors that are smooth in space, and so get no context features.
    smooth: tuple[str, ...] = ()
    normalises: bool = False
    graded: bool = False
    #: The trees of each forest that is only tested, and the most samples that those learn from.
    test_trees: int = TREES
    most_samples: int | None = None
    #: The table's bands that it reads, if not all.
    bands: tuple[int, ...] | None = None
    context: ContextFeatures | None = field(default=None, compare=False)
    #: Where it reads the context: the labelled image, and then a target.
    images: tuple[ImageBands, ...] = field(default=(), compare=False)
    #: The fits that the search has made of it on these samples, by training set and seed.
    tested: Mapping[tuple[bytes, int], Fit] = field(default_factory=dict, compare=False, repr=False)

    has_forecasts = True
    has_own_context = True

    @property
    def name(self) -> str:
        """What to call it in a sentence."""
        return tr("the improved model")

    @property
    def window(self) -> int:
        """The side of the widest square that a member reads around a pixel."""
        return max(member.window for member in self.members)

    def select(self, samples: Samples, progress: Progress) -> Samples:
        """Return the samples without the dropped predictors."""
        kept = [band.number for band in samples.bands if predictor_name(band) not in self.dropped]
        if not kept:
            raise InputError("The record leaves out all these predictors. Run Improve on them.")
        if len(kept) < len(samples.bands):
            progress.note("The record leaves out: {names}.", names=listed(self.dropped))
        progress.note(
            "If this model was chosen on these labels, its scores here are a little high. Those of "
            "Improve the map allow for the choice."
        )
        return samples.with_bands(kept)

    def on_images(self, images: Sequence[ImageBands], window: int, progress: Progress) -> Recipe:
        """Return the recipe with its context features, made from the labelled image."""
        if self.window == 1:
            return self
        image, bands = images[0]
        if image is None:
            raise InputError("The record's model reads each pixel's surroundings. Give RASTER.")
        columns = context_columns(bands, self.smooth)
        context = ContextFeatures.of(image.open(), bands, columns, self.window, progress)
        return replace(self, context=context, images=tuple(images))

    def with_context(self, table: SampleTable, progress: Progress) -> SampleTable:
        """Return the table with the context of each row's pixel."""
        if self.context is None:
            return table
        count = len(table.places)
        read = np.empty((count, self.context.count(self.context.window)), np.float32)
        done = 0
        for rows in members(table.places[:, 0]):
            source, bands = self.images[table.places[rows[0], 0]]
            if source is None:
                raise ValueError("These rows lie on no image.")
            part = progress.part(done / count, (done + len(rows)) / count)
            read[rows] = self.context.read(source.open(), bands, table.places[rows, 1:], part)
            done += len(rows)
        return replace(table, context=read)

    def predict(self, table: SampleTable, job: FitJob, check_cancel: Check) -> Fit:
        """Train on the job's rows of the table, and forecast the rows that it asks for."""
        rows = job.so_far.rows
        earlier = self.tested.get((job.training_key, job.seed))
        if earlier and np.array_equal(earlier.rows, rows):
            forecast = np.asarray(earlier.forecast)
        else:
            forecast = self._for_tests(table, job, check_cancel).forecast(self._rows(table, rows))
        predicted = predicted_from(forecast, bool(table.labels.classes), self.graded)
        return Fit(rows, [predicted.values], forecast=forecast)

    def _for_tests(self, table: SampleTable, job: FitJob, check_cancel: Check) -> FittedRecipe:
        """Return the model of a job's training rows, which is only tested."""
        train = job.train
        if self.most_samples:
            train = np.sort(np.random.default_rng(job.seed).permutation(train)[: self.most_samples])
        rows = self._rows(table, train)
        labels = table.labels.take(train)
        # Over many tests, the chance errors of small forests cancel.
        trees = self.test_trees // 2 if table.count >= STAGED_SAMPLES else self.test_trees
        models = [
            member.fit(rows[:, :width], labels, job.seed, trees, check_cancel)
            for member, width in zip(self.members, self._widths(table))
        ]
        return self._fitted(models, table)

    def fit(self, table: SampleTable, train: Array, seed: int, run: RunJobs) -> FittedRecipe:
        """Return the model of some rows of the table."""
        rows = self._rows(table, train)
        labels = table.labels.take(train)
        models = [
            member.fit_in_parts(rows[:, :width], labels, seed, self._trees(member, table), run)
            for member, width in zip(self.members, self._widths(table))
        ]
        fitted = self._fitted(models, table)
        unlabelled = np.arange(len(table.labels.values), len(table.features))
        if self.graded or not labels.classes or not _is_large(table.places[unlabelled]):
            return fitted
        pixels = self._rows(table, unlabelled)
        student = Student.fit(fitted.polled, pixels, rows, labels.values, seed, run)
        return replace(fitted, student=student)

    def _trees(self, member: Candidate, table: SampleTable) -> int:
        """Return the size of a forest that draws the map. Those of many samples share `TREES`.

        Shared out by weight, their average wavers no more than one whole forest.
        """
        if table.count < STAGED_SAMPLES:
            return TREES
        forests = sum(each.weight for each in self.members if each.kind == member.kind)
        return max(round(TREES * member.weight / forests), FEWEST_TREES)

    def _fitted(self, models: Sequence[Forecaster], table: SampleTable) -> FittedRecipe:
        weights = tuple(member.weight for member in self.members)
        of_classes = bool(table.labels.classes)
        widths = self._widths(table)
        return FittedRecipe(tuple(models), widths, weights, self.context, of_classes, self.graded)

    def _rows(self, table: SampleTable, rows: Array) -> Array:
        """Return its bands at some rows, followed by the context within its window."""
        features = table.features[rows]
        features = features if self.bands is None else features[:, self.bands]
        if self.context is None or table.context is None:
            return features
        return np.hstack([features, table.context[rows, : self.context.count(self.window)]])

    def _widths(self, table: SampleTable) -> tuple[int, ...]:
        """Return how many columns of a row, from the first, each member reads."""
        bands = table.features.shape[1] if self.bands is None else len(self.bands)
        context = self.context
        return tuple(bands + (context.count(m.window) if context else 0) for m in self.members)


def _is_large(places: Array) -> bool:
    """Return whether the table's rows at some `places` stand for a map that repays a student."""
    return (
        len(places) >= STUDENT_ROWS
        and math.prod(Window.around(places[:, 1:]).shape) >= STUDENT_PIXELS
    )


def predictor_name(band: Band) -> str:
    """Return the name of a band, or of the category that it is an indicator of."""
    return (band.predictor or band).name


def context_columns(bands: Sequence[Band], smooth: Sequence[str]) -> Array:
    """Return the positions of the measured bands that differ from their neighbours."""
    return np.flatnonzero([not band.predictor and band.name not in smooth for band in bands])


def recipe_of(record: dict[str, Any], file: str) -> Recipe:
    """Return the recipe in a record of `improve`."""
    try:
        saved = record["improvement"]["recipe"]
        candidates = tuple(
            Candidate(entry["kind"], int(entry["window"]), float(entry["weight"]))
            for entry in saved["members"]
        )
        if not (candidates and all(member.name and member.weight > 0 for member in candidates)):
            raise ValueError
        return Recipe(
            candidates, tuple(saved["dropped"]), tuple(saved["smooth"]), saved["normalises"]
        )
    except (LookupError, TypeError, ValueError):
        raise InputError(
            "'{file}' holds no model. Give the RECORD of Improve the map.", file=file
        ) from None
