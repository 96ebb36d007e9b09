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
from .predictors import PredictorSelection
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
    #: Each sample's row as the normalised target shows it.
    normalised_at: Array | None = None
    #: Each sample's row as the target is.
    raw_at: Array | None = None


@dataclass(frozen=True)
class SearchResult:
    """What a search has chosen, and the out-of-fold forecasts that show its worth.

    A forecast is each class's chance, or a number with its variance.
    """

    #: The feature columns to use.
    kept: Array
    #: The candidates' weights, or None if the plain model stays.
    weights: Array | None
    #: The plain model's forecasts, by repeat and sample.
    before: Array
    #: The same of the model that each fold chose from its training samples alone.
    after: Array
    #: The same of every candidate, along a further first axis.
    candidates: Array
    #: The fits of what was chosen on the first repeat's folds, which its map's tests need again.
    tested: dict[tuple[bytes, int], Fit]


class Search:
    """Nested cross-validation of the choice of bands and candidates."""

    def __init__(self, table: SearchTable, selection: PredictorSelection, repeats: Repeats) -> None:
        self.candidates = candidates(table.context.window if table.context else 1)
        self._table = table
        self._selection = selection
        self._repeats = repeats
        self._labels = selection.samples.labels
        self._every_band = np.arange(len(selection.samples.bands))
        #: One object for each recipe, so that the store fits its training sets once.
        self._recipes: dict[Recipe, Recipe] = {}

    def run(self, threads: int | None, progress: Progress) -> SearchResult:
        """Return the choice, and its forecasts. Each fold's choice rests on its training alone."""
        selection = self._selection
        outer = [(repeat, fold) for repeat, folds in enumerate(self._repeats) for fold in folds]
        rows = [np.arange(len(self._labels.values)), *(fold.train for _, fold in outer)]
        jobs = [partial(selection.kept, subset) for subset in rows]
        kept, *kept_by_fold = run_jobs(jobs, threads, progress.part(0, 0.15))

        on_all_folds = [self._trial(folds, kept) for folds in self._repeats]
        outer_tests = [
            self._trial([fold], subset) for (_, fold), subset in zip(outer, kept_by_fold)
        ]
        inner = [
            self._trial(within(self._repeats[repeat], fold.train), subset, is_inner=True)
            for (repeat, fold), subset in zip(outer, kept_by_fold)
        ]
        fitting = progress.part(0.15, 1)
        store = PredictionStore(self._table.table, selection.seed, on_threads(threads), fitting)
        store.fit(itertools.chain(*on_all_folds, *outer_tests, *inner))

        def forecasts_of(trial: list[CrossValidation]) -> Array:
            return np.array([store.forecasts(each)[0] for each in trial])

        forecasts = np.stack([forecasts_of(trial) for trial in on_all_folds], axis=1)
        usual = usual_weights(self.candidates, self._labels)
        after = np.full(forecasts.shape[1:], np.nan)
        for (repeat, fold), choosing, testing in zip(outer, inner, outer_tests):
            progress.update(0.95)
            weights = choose(forecasts_of(choosing)[:, None], usual, selection.resampler)
            after[repeat, fold.test] = self._blend(forecasts_of(testing)[:, fold.test], weights)
        weights = choose(forecasts, usual, selection.resampler)
        kept = self._every_band if weights is None else kept
        tested = self._tested(self._blend(forecasts[:, 0], weights))
        return SearchResult(kept, weights, forecasts[0], after, forecasts[1:], tested)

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
        """Return cross-validations of the plain model, then of each candidate on `kept` bands."""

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
    """Return the candidates' weights, or None if their average does not beat the plain model.

    `forecasts` are by model, repeat and sample. The plain model comes first, and gets no weight. In
    each redraw of the blocks, the equal average of candidates with the least squared error wins. A
    candidate's weight is its share in those winners, so one that leads only by chance gets little.
    The result is shrunk towards the `usual` weights.
    """
    labels = resampler.labels
    metric = resampler.metric
    if np.isnan(forecasts).all():
        return None
    errors = residuals(forecasts[1:], labels)
    sample_weight = np.ones(len(labels.values))
    if metric.is_class_mean:
        sample_weight = 1 / np.bincount(labels.values)[labels.values]
    error_products = np.empty((len(errors), len(errors), DRAWS))
    for first, second in itertools.combinations_with_replacement(range(len(errors)), 2):
        means = resampler.means((errors[first] * errors[second]).sum(axis=2), sample_weight)[:DRAWS]
        error_products[first, second] = error_products[second, first] = np.nan_to_num(means)
    subsets = np.array([*itertools.product((0, 1), repeat=len(errors))][1:], float)
    subsets /= subsets.sum(axis=1, keepdims=True)
    # An average's squared error is a quadratic form in its weights.
    squared_errors = np.einsum("ta,abd,tb->td", subsets, error_products, subsets)
    weights = subsets[squared_errors.argmin(axis=0)].mean(axis=0)
    weights += USUAL_SHARE * (usual - weights)
    weights[weights < LEAST_WEIGHT] = 0
    of_classes = bool(labels.classes)
    blended = blend(forecasts[1:], weights, of_classes)

    def score(forecast: Array) -> float:
        return resampler.pooled(predicted_from(forecast, of_classes, metric.needs_grades).values)

    def squared_error(forecast: Array) -> float:
        return np.nansum((residuals(forecast, labels) ** 2).sum(axis=2) * sample_weight)

    after = score(blended)
    before = score(forecasts[0])
    scores_worse = metric.sign * (before - after) > SCORE_SLACK * metric.scale
    is_better = squared_error(blended) < squared_error(forecasts[0]) and not scores_worse
    return weights / weights.sum() if is_better else None
