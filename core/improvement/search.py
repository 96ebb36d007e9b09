"""Choosing among the candidates, and testing that choice on folds that it never saw."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Array
from ..evaluation.fit_plan import CrossValidation, Repeats
from ..evaluation.forecasts import blend, predicted_from, residuals
from ..evaluation.learner import Fit
from ..evaluation.runners import on_threads, run_jobs
from ..evaluation.sample_table import SampleTable
from ..evaluation.store import PredictionStore
from ..progress import Progress
from ..splits.split import Fold
from ..statistics.resampling import DRAWS, Resampler
from .candidates import PLAIN, Candidate, candidates, usual_weights
from .context import ContextFeatures
from .folds import within
from .predictors import Selection
from .recipe import Recipe

#: The trees of a forest that is scored, and the trees and samples of one that only helps to choose.
OUTER_TREES = 60
INNER_TREES = 20
INNER_SAMPLES = 2000
#: A candidate with less weight than this is not worth its time.
LEAST_WEIGHT = 0.08
#: Few blocks choose badly, so this share of the weights is what does best on most scenes.
USUAL_SHARE = 0.3
#: A score wavers more than the squared error, so it may be this much worse than the plain model's.
SCORE_SLACK = 0.01


@dataclass(frozen=True)
class SearchTable:
    """The samples with their `context`. On a second date, they are tested at further rows."""

    table: SampleTable
    context: ContextFeatures | None
    #: Each sample's row as the normalised target shows it, and as the target is.
    normalised_at: Array | None = None
    raw_at: Array | None = None


@dataclass(frozen=True)
class Outcome:
    """The bands `kept` and the candidates' `weights`, which are None if the plain model stays.

    The rest are out-of-fold forecasts by repeat: of the plain model, of each fold's own choice,
    and of every candidate.
    """

    kept: Array
    weights: Array | None
    before: Array
    after: Array
    candidates: Array
    #: The fits of what was chosen on the first repeat's folds, which its map's tests need again.
    tested: dict[tuple[bytes, int], Fit]


class Search:
    """Nested cross-validation of the choice of bands and candidates."""

    def __init__(self, table: SearchTable, selection: Selection, repeats: Repeats) -> None:
        self.candidates = candidates(table.context.window if table.context else 1)
        self._table = table
        self._selection = selection
        self._repeats = repeats
        self._labels = selection.samples.labels
        self._every_band = np.arange(len(selection.samples.bands))
        #: One object for each recipe, so that the store fits its training sets once.
        self._recipes: dict[Recipe, Recipe] = {}

    def run(self, threads: int | None, progress: Progress) -> Outcome:
        """Return the choice, and its forecasts. Each fold's choice rests on its training alone."""
        selection = self._selection
        outer = [(repeat, fold) for repeat, folds in enumerate(self._repeats) for fold in folds]
        rows = [np.arange(len(self._labels.values)), *(fold.train for _, fold in outer)]
        jobs = [partial(selection.kept, own) for own in rows]
        kept, *kept_in = run_jobs(jobs, threads, progress.part(0, 0.15))

        whole = [self._trial(folds, kept) for folds in self._repeats]
        tests = [self._trial([fold], own) for (_, fold), own in zip(outer, kept_in)]
        inner = [
            self._trial(within(self._repeats[repeat], fold.train), own, is_inner=True)
            for (repeat, fold), own in zip(outer, kept_in)
        ]
        fitting = progress.part(0.15, 1)
        store = PredictionStore(self._table.table, selection.seed, on_threads(threads), fitting)
        store.fit(itertools.chain(*whole, *tests, *inner))

        def forecasts_of(trial: list[CrossValidation]) -> Array:
            return np.array([store.forecasts(each)[0] for each in trial])

        forecasts = np.stack([forecasts_of(trial) for trial in whole], axis=1)
        usual = usual_weights(self.candidates, self._labels)
        after = np.full(forecasts.shape[1:], np.nan)
        for (repeat, fold), choosing, testing in zip(outer, inner, tests):
            progress.update(0.95)
            weights = choose(forecasts_of(choosing)[:, None], usual, selection.resampler)
            after[repeat, fold.test] = self._blend(forecasts_of(testing)[:, fold.test], weights)
        weights = choose(forecasts, usual, selection.resampler)
        kept = self._every_band if weights is None else kept
        tested = self._tested(self._blend(forecasts[:, 0], weights))
        return Outcome(kept, weights, forecasts[0], after, forecasts[1:], tested)

    def _tested(self, forecast: Array) -> dict[tuple[bytes, int], Fit]:
        """Return the first repeat's fits, unless they were tested on a second date."""
        if self._table.raw_at is not None:
            return {}
        fits = {}
        for fold in self._repeats[0]:
            rows = np.sort(fold.test)
            fits[fold.training_key, self._selection.seed] = Fit(rows, forecast=forecast[rows])
        return fits

    def _trial(
        self, folds: Sequence[Fold], kept: Array, is_inner: bool = False
    ) -> list[CrossValidation]:
        """Return the plain model as it is on some folds, and then each candidate on some bands."""

        def validation(member: Candidate, bands: Array, at: Array | None) -> CrossValidation:
            recipe = Recipe((member,), bands=tuple(bands.tolist()), context=self._table.context)
            recipe = replace(recipe, test_trees=OUTER_TREES)
            if is_inner:
                recipe = replace(recipe, test_trees=INNER_TREES, most_samples=INNER_SAMPLES)
            return CrossValidation(self._recipes.setdefault(recipe, recipe), [folds], tested_at=at)

        plain = validation(PLAIN, self._every_band, self._table.raw_at)
        others = (validation(each, kept, self._table.normalised_at) for each in self.candidates)
        return [plain, *others]

    def _blend(self, forecasts: Array, weights: Array | None) -> Array:
        if weights is None:
            return forecasts[0]
        return blend(forecasts[1:][weights > 0], weights[weights > 0], bool(self._labels.classes))


def choose(forecasts: Array, usual: Array, resampler: Resampler) -> Array | None:
    """Weights for all but the first of (models, repeats, samples) forecasts; None if that wins.

    In each redraw of the blocks, the best plain average of some candidates wins. A candidate's
    weight is its share in those winners, so one that leads only by chance gets little.
    """
    labels, metric = resampler.labels, resampler.metric
    if np.isnan(forecasts).all():
        return None
    errors, weight = residuals(forecasts[1:], labels), np.ones(len(labels.values))
    if metric.is_class_mean:
        weight = 1 / np.bincount(labels.values)[labels.values]
    together = np.empty((len(errors), len(errors), DRAWS))
    for first, second in itertools.combinations_with_replacement(range(len(errors)), 2):
        means = resampler.means((errors[first] * errors[second]).sum(axis=2), weight)[:DRAWS]
        together[first, second] = together[second, first] = np.nan_to_num(means)
    teams = np.array([*itertools.product((0, 1), repeat=len(errors))][1:], float)
    teams /= teams.sum(axis=1, keepdims=True)
    weights = teams[np.einsum("ta,abd,tb->td", teams, together, teams).argmin(axis=0)].mean(axis=0)
    weights += USUAL_SHARE * (usual - weights)
    weights *= weights >= LEAST_WEIGHT
    of_classes = bool(labels.classes)
    blended = blend(forecasts[1:], weights, of_classes)
    after, before = (
        resampler.pooled(predicted_from(each, of_classes, metric.needs_grades).values)
        for each in (blended, forecasts[0])
    )
    ours, plain = (
        np.nansum((residuals(e, labels) ** 2).sum(axis=2) * weight) for e in (blended, forecasts[0])
    )
    is_better = ours < plain and not metric.sign * (before - after) > SCORE_SLACK * metric.scale
    return weights / weights.sum() if is_better else None
