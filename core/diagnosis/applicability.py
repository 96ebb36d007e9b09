"""The area of applicability (Meyer and Pebesma 2021), and the tests' scores inside it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from ..arrays import Array, members
from ..evaluation.models import Model
from ..evaluation.runners import run_jobs
from ..evaluation.store import Predictions
from ..evaluation.workload import MANY_SAMPLES
from ..phrases import counted
from ..progress import Progress
from ..samples.samples import Samples
from ..statistics.metrics import sample_merit
from .nearest import NearestSearch

#: The training samples that pixels are compared with, and the test samples that calibrate.
MAX_REFERENCES = 10_000
MAX_TESTED = 10_000
SCORE_BINS = 12
IMPORTANCE_TREES = 20
CHUNK = 4096
#: A distance within this share of another is below it, however it is rounded.
SURELY = 0.98


@dataclass(frozen=True)
class FeatureSpace:
    """Standardised features, weighted by importance, with a mean training distance of 1."""

    centre: Array
    scale: Array

    def place(self, features: Array) -> Array:
        return (features - self.centre) * self.scale


@dataclass(frozen=True)
class DissimilarityIndex:
    """Measures the dissimilarity index against the `features` of some training samples."""

    space: FeatureSpace
    features: Array

    def __reduce__(self) -> tuple[type, tuple[FeatureSpace, Array]]:
        """A copy builds its own search, which cannot be pickled."""
        return type(self), (self.space, self.features)

    @cached_property
    def _known(self) -> Array:
        return self.space.place(self.features)

    @cached_property
    def _nearest(self) -> NearestSearch:
        return NearestSearch(self._known)

    def __call__(self, features: Array, enough: float = 0.0) -> Array:
        """Return each row's index. One that is below `enough` may be too high, but stays below."""
        placed = self.space.place(features)
        # The search's own distances round differently with the size of the batch.
        steps = self._known.take(self._nearest(placed, SURELY * enough), axis=0)
        steps -= placed
        return np.sqrt(np.einsum("ij,ij->i", steps, steps)).astype(np.float32)


@dataclass(frozen=True)
class Applicability:
    """`score` against `dissimilarity` is measured in bins; `fitted` is its best falling curve.

    `held_out` has 101 quantiles of the test samples' dissimilarity, and `held_out_outside` is the
    share of them beyond the threshold: what a scene just like the labels would show.
    """

    threshold: float
    held_out: Array
    held_out_outside: float
    dissimilarity: Array
    score: Array
    fitted: Array
    importance: Array
    measure: DissimilarityIndex
    #: The samples that pixels are compared with.
    references: Array

    def against(self, train: Array, features: Array) -> DissimilarityIndex:
        """As a model of only some of the samples would measure."""
        among = np.intersect1d(train, self.references)
        return DissimilarityIndex(self.measure.space, features[among if len(among) else train])


def calibrate(
    samples: Samples, spatial: Predictions, seed: int, threads: int | None, progress: Progress
) -> Applicability:
    """Each test sample is measured against the training samples of its own spatial fold."""
    generator = np.random.default_rng(seed)
    known = _references(samples, generator)
    if len(known) < len(samples):
        progress.note(
            "Dissimilarity is measured against {samples}, drawn evenly over the labels.",
            samples=counted(len(known), "sample"),
        )
    job = partial(_importance, samples.take(known), seed)
    weights = run_jobs([job], threads, progress.part(0, 0.3))[0]
    space = _feature_space(samples.features[known], weights, generator)
    measure = DissimilarityIndex(space, samples.features[known])
    merit, merits, jobs = sample_merit(samples.labels, spatial.values), [], []
    shown = ~np.isnan(merit) & (
        generator.random(merit.shape) * np.sum(~np.isnan(merit)) < MAX_TESTED
    )
    for repeat, folds in enumerate(spatial.folds):
        for fold in folds:
            test, train = fold.test[shown[repeat, fold.test]], np.intersect1d(fold.allowed, known)
            if len(test) and len(train):
                merits.append(merit[repeat, test])
                jobs.append(partial(_held_out, space, samples.features, train, test))
    index = np.concatenate(run_jobs(jobs, threads, progress.part(0.3, 1)))
    first, third = np.quantile(index.astype(float), [0.25, 0.75])
    threshold = float(np.float32(min(third + 1.5 * (third - first), index.max())))
    inside = index <= threshold
    return Applicability(
        threshold,
        np.quantile(index, np.linspace(0, 1, 101)),
        float(1 - inside.mean()),
        *_score_curve(index[inside], np.concatenate(merits)[inside]),
        weights,
        measure,
        known,
    )


def in_chunks(
    function: Callable[[Array], Array], features: Array, threads: int | None, progress: Progress
) -> Array:
    """Apply a function of rows on threads, with prompt cancelling."""
    rows = CHUNK * max(64 // features.shape[1], 1)
    chunks = np.array_split(features, len(features) // rows + 1)
    jobs = [partial(lambda chunk, _: function(chunk), chunk) for chunk in chunks]
    return np.concatenate(run_jobs(jobs, threads, progress))


def _references(samples: Samples, generator: np.random.Generator) -> Array:
    """All samples, or else some of each class or value range, so that rare ones stay known."""
    rank = np.empty(len(samples))
    for index in members(samples.labels.strata()):
        rank[index] = generator.permutation(len(index))
    return np.sort(np.argsort(rank, kind="stable")[:MAX_REFERENCES])


def _importance(samples: Samples, seed: int, check_cancel: Callable[[], None]) -> Array:
    """From extra trees for every model. Shuffling one of 200 correlated bands would show none."""
    model = Model(sizes=(IMPORTANCE_TREES,) if len(samples) >= MANY_SAMPLES else ())
    trees = model.train(samples.features, samples.labels, seed, check_cancel)[1]
    weights = np.nan_to_num(np.sum([tree.feature_importances_ for tree in trees], axis=0))
    return weights / weights.sum() if weights.sum() > 0 else np.full(len(weights), 1 / len(weights))


def _feature_space(features: Array, weights: Array, generator: Any) -> FeatureSpace:
    centre, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    scale = weights / np.where(np.ptp(features, axis=0) > 0, spread, np.inf)
    some = features[generator.permutation(len(features))[:2000]]
    return FeatureSpace(centre, scale / (pdist((some - centre) * scale).mean() or 1))


def _held_out(space: FeatureSpace, features: Array, train: Array, test: Array, _: Any) -> Array:
    return DissimilarityIndex(space, features[train])(features[test])


def _score_curve(index: Array, merit: Array) -> tuple[Array, Array, Array]:
    from sklearn.isotonic import isotonic_regression

    bins = int(np.clip(len(index) // 100, 2, SCORE_BINS))
    groups = members(np.searchsorted(np.quantile(index, np.arange(1, bins) / bins), index))
    middle, score = np.array([(np.median(index[g]), merit[g].mean()) for g in groups]).T
    sizes = np.array([len(group) for group in groups], float)
    return middle, score, isotonic_regression(score, sample_weight=sizes, increasing=False)
