"""Teaching a map whose truth is known, and what other uses of as many labels would give."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from improvement import improved
from sklearn.ensemble import RandomForestClassifier
from truth_pairs import RowsCase
from truth_runs import Problem

from geoholdout.core.arrays import Array
from geoholdout.core.evaluation.forecasts import blend, predicted_from
from geoholdout.core.improvement.candidates import PLAIN
from geoholdout.core.improvement.recipe import TREES
from geoholdout.core.mapping.layouts import as_mapped
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.task import Task
from geoholdout.core.samples.labels.values import Labels, labels_from_array
from geoholdout.core.teaching.findings import Teaching
from geoholdout.core.teaching.new_labels import NewLabels, no_labels, pixel_numbers
from geoholdout.core.workflows.steps.final_map import FinalMap
from geoholdout.core.workflows.steps.taught_map import MapTeacher, Table

COUNTS = (10, 20, 50, 100)
#: The pixels or rows that give the true score.
PROBES = 4000
#: The draws of random labels that each baseline is averaged over.
BASELINE_DRAWS = 2


@dataclass(frozen=True)
class Look:
    """A taught map after a round: its true score and mean F1, and what the product said."""

    score: float
    f1: float
    findings: Teaching
    #: For numbers, the share of the true ones that the pixels' intervals hold.
    pixel_cover: float


@dataclass(frozen=True)
class TeachRun:
    """By a way of teaching and a number of labels, its `looks`; and the same for `baselines`."""

    scene: str
    family: str
    layout: str
    kind: str
    first: tuple[float, float]
    looks: dict[tuple[str, int], Look] = field(default_factory=dict)
    baselines: dict[tuple[str, int], tuple[float, float]] = field(default_factory=dict)


class Bench:
    """One problem with its first map, and the truth of whatever is labelled on it."""

    def __init__(self, problem: Problem) -> None:
        found = improved(problem)[0]
        self.problem = problem
        self.members = found.improvement.recipe.members
        self.first = found.map
        self.seed = zlib.crc32(self.first.model.samples.features.tobytes())
        table = None
        if isinstance(problem.case, RowsCase):
            target = problem.tables[1].with_bands(
                [b.number for b in self.first.model.samples.bands]
            )
            in_order = np.argsort(target.row)
            table = Table(target.features[in_order], target.sites.uv[in_order])
        self.table = table
        self.teacher = MapTeacher.of(self.first, table, problem.area is None, Progress())
        places = problem.probes[0][:PROBES]
        self.probes = places if table is None else np.column_stack([places, 0 * places])
        self.probe_rows = self.rows_at(self.probes)

    def truth_at(self, pixels: Array) -> Array:
        """Return the true class codes or numbers. They are NaN where they are unknown."""
        if isinstance(self.problem.case, RowsCase):
            return self.problem.case.target.y[pixels[:, 0]].astype(float)
        return self.problem.mapped[-1][tuple(pixels.T)].astype(float)

    def rows_at(self, pixels: Array) -> Array:
        """Return what a taught model reads at some pixels. The first model reads their start."""
        image = self.first.image
        reader = self.teacher.reader
        if self.table is not None or image is None:
            table: Any = self.table
            return reader.rows_of_table(table.features[pixels[:, 0]])
        return reader.rows(image.features(pixels, Progress()), image.raster, image.bands, pixels)

    def scores(self, mapped: Array, labelled: Array) -> tuple[float, float]:
        """Return the accuracy and mean F1, or the RMSE, at the probes that were not labelled."""
        is_new = ~np.isin(pixel_numbers(self.probes), pixel_numbers(labelled))
        truth = self.truth_at(self.probes)[is_new]
        mapped = mapped[is_new]
        if self.problem.numbers:
            return float(np.sqrt(np.mean((mapped - truth) ** 2))), np.nan
        f1 = [
            2
            * np.sum((mapped == code) & (truth == code))
            / (np.sum(mapped == code) + np.sum(truth == code))
            for code in np.unique(truth)
        ]
        return float(np.mean(mapped == truth)), float(np.mean(f1))

    def teach(self, step: int, most: int, wrong: float = 0.0) -> dict[int, Look]:
        """Label rounds of check points, of which a share is `wrong`, and look after each."""
        generator = np.random.default_rng(self.seed)
        final = self.first
        new = no_labels(final.model.samples.labels)
        looks = {}
        for count in range(step, most + 1, step):
            new = new.followed_by(self._labelled(final, step, wrong, generator))
            final = self.teacher.teach(new, None, Progress())
            looks[count] = self._look(final, new)
        return looks

    def random_labels(self, count: int, plain: bool) -> tuple[float, float]:
        """Return the scores of the first model, or of the plain one, with random labels added."""
        found = []
        for draw in range(BASELINE_DRAWS):
            pool = self._known_pool()
            pixels = pool[np.random.default_rng([self.seed, draw]).permutation(len(pool))[:count]]
            found.append(self.scores(self._refitted(pixels, plain), pixels))
        score, f1 = np.mean(found, axis=0)
        return float(score), float(f1)

    def uncertainty_sampling(self) -> dict[int, tuple[float, float]]:
        """Return the scores of a random forest of single pixels that asks for its closest votes."""
        samples = self.first.model.samples
        bands = len(samples.bands)
        pool = self._known_pool()
        features = self.rows_at(pool)[:, :bands]
        truth = self.truth_at(pool)
        asked = np.arange(0)
        found = {}
        for count in range(0, max(COUNTS) + 1, 10):
            codes = np.concatenate([as_mapped(samples.labels.values, samples.labels), truth[asked]])
            forest = RandomForestClassifier(50, random_state=0)
            forest.fit(np.vstack([samples.features, features[asked]]), codes)
            if count in COUNTS:
                found[count] = self.scores(forest.predict(self.probe_rows[:, :bands]), pool[asked])
            second, best = np.sort(forest.predict_proba(features))[:, -2:].T
            lead = best - second
            lead[asked] = np.inf
            asked = np.concatenate([asked, np.argsort(lead, kind="stable")[:10]])
        return found

    def _labelled(
        self, final: FinalMap, count: int, wrong: float, generator: np.random.Generator
    ) -> NewLabels:
        drawn: Any = final.check_points(count, self.seed)
        pool: Any = final.model.pool
        rows = None if pool.rows is None else pool.rows[drawn.index]
        pixels = drawn.sites.pixels if rows is None else np.column_stack([rows, 0 * rows])
        truth = self.truth_at(pixels)
        others = self.truth_at(self.probes)
        for at in generator.permutation(count)[: round(wrong * count)]:
            choices = others if self.problem.numbers else np.unique(others)
            truth[at] = generator.choice(choices[choices != truth[at]])
        known = ~np.isnan(truth)
        weight = drawn.weights / drawn.weights.mean()
        task = Task.NUMBERS if self.problem.numbers else Task.CLASSES
        labels = labels_from_array(truth[known], task, "truth")
        return NewLabels(pixels[known], labels, np.arange(known.sum()), weight[known])

    def _look(self, final: FinalMap, new: NewLabels) -> Look:
        model: Any = final.model
        predicted = model.fitted.predict(self.probe_rows)
        mapped = as_mapped(predicted.values, model.samples.labels)
        cover = np.nan
        if self.problem.numbers:
            margins = model.taught.errors.at(self.probes, None, predicted, None)[1]
            cover = float(np.mean(np.abs(mapped - self.truth_at(self.probes)) <= margins))
        findings: Any = final.teaching
        return Look(*self.scores(mapped, new.pixels), replace(findings, accuracy=None), cover)

    def _known_pool(self) -> Array:
        area: Any = self.first.unlabelled.area
        pixels = (
            area.sites.pixels if area.rows is None else np.column_stack([area.rows, 0 * area.rows])
        )
        return np.asarray(pixels[~np.isnan(self.truth_at(pixels))])

    def _refitted(self, pixels: Array, plain: bool) -> Array:
        """Return the probes' labels by a model of the first samples and some further pixels."""
        samples = self.first.model.samples
        fitted = self.teacher.reader.first
        old = samples.features
        if fitted.context and self.problem.source.image and not plain:
            home = self.problem.source.image.open()
            old = fitted.with_context(old, home, samples.bands, np.asarray(samples.sites.pixels))
        rows = np.vstack([old, self.rows_at(pixels)[:, : old.shape[1]]])
        values = np.concatenate(
            [as_mapped(samples.labels.values, samples.labels), self.truth_at(pixels)]
        )
        labels = (
            Labels(values) if self.problem.numbers else labels_from_array(values, Task.CLASSES, "y")
        )
        members = [(PLAIN, old.shape[1])] if plain else [*zip(self.members, fitted.widths)]
        forecasts = [
            member.fit(rows[:, :width], labels, 0, TREES, lambda: None).forecast(
                self.probe_rows[:, :width]
            )
            for member, width in members
        ]
        of_classes = not self.problem.numbers
        forecast = blend(forecasts, [member.weight for member, _ in members], of_classes)
        return as_mapped(predicted_from(forecast, of_classes).values, labels)


def run_teach(problem: Problem) -> list[TeachRun]:
    """Teach a problem's map in every way that is reported, and fit its baselines."""
    bench = Bench(problem)
    model = bench.first.model
    mapped = as_mapped(model.fitted.predict(bench.probe_rows).values, model.samples.labels)
    kind = "numbers" if problem.numbers else "rows" if bench.table else "images"
    first = bench.scores(mapped, np.empty((0, 2), int))
    run = TeachRun(problem.name, problem.family, problem.layout, kind, first)
    ways = {"tens": (10, 100, 0.0), "25s": (25, 100, 0.0), "wrong": (10, 50, 0.1)}
    for way, settings in ways.items():
        run.looks.update({(way, count): look for count, look in bench.teach(*settings).items()})

    plain_count = 150 if problem.numbers else 400
    run.baselines["plain", plain_count] = bench.random_labels(plain_count, plain=True)
    if not problem.numbers:
        for count in (50, 200):
            run.baselines["own", count] = bench.random_labels(count, plain=False)
        asked = bench.uncertainty_sampling()
        run.baselines.update({("uncertainty", count): each for count, each in asked.items()})
    return [run]
