"""The area of applicability (Meyer and Pebesma 2021), and the test samples' scores inside it.

A pixel's dissimilarity index is its distance in feature space to the nearest training sample, over
the mean distance between training samples. The area holds the pixels up to a threshold.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from ..arrays import Array, members
from ..evaluation.learner import Check
from ..evaluation.models import Model
from ..evaluation.runners import run_jobs
from ..evaluation.store import Predictions
from ..evaluation.workload import MANY_SAMPLES
from ..phrases import counted
from ..progress import Progress
from ..samples.samples import Samples
from ..statistics.metrics import sample_scores
from .nearest import NearestSearch

#: Pixels are compared with at most this many training samples.
MAX_REFERENCES = 10_000
#: The threshold comes from about this many test predictions at most.
MAX_TESTED = 10_000
#: The mean distance between training samples is measured on at most this many of them.
MAX_FOR_MEAN_DISTANCE = 2000
#: The curve of score against dissimilarity has up to this many bins.
SCORE_BINS = 12
#: There are fewer bins, down to two, where each would hold fewer test predictions than this.
TESTS_PER_BIN = 100
#: The trees that measure the features' importance, where there are many samples.
IMPORTANCE_TREES = 20
#: The rows of one job on a thread. Rows with few features come in multiples of this.
CHUNK = 4096
#: A distance of at most this share of another is below it, however it is rounded.
ROUNDING_MARGIN = 0.98


@dataclass(frozen=True)
class FeatureSpace:
    """Standardised features, weighted by importance, with a mean training distance of 1."""

    centre: Array
    scale: Array

    def place(self, features: Array) -> Array:
        """Return (rows, features) values as coordinates in this space."""
        return (features - self.centre) * self.scale


@dataclass(frozen=True)
class DissimilarityIndex:
    """Measures the dissimilarity index against the `features` of some training samples."""

    space: FeatureSpace
    features: Array

    def __reduce__(self) -> tuple[type, tuple[FeatureSpace, Array]]:
        """Pickle only the fields. A copy builds its own search, which cannot be pickled."""
        return type(self), (self.space, self.features)

    @cached_property
    def _training_points(self) -> Array:
        return self.space.place(self.features)

    @cached_property
    def _nearest(self) -> NearestSearch:
        return NearestSearch(self._training_points)

    def __call__(self, features: Array, enough: float = 0.0) -> Array:
        """Return each row's index. One that is below `enough` may be too high, but stays below."""
        points = self.space.place(features)
        nearest = self._nearest(points, ROUNDING_MARGIN * enough)
        # The search's own distances round differently with the size of the batch.
        offsets = self._training_points.take(nearest, axis=0)
        offsets -= points
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets)).astype(np.float32)


@dataclass(frozen=True)
class Applicability:
    """A calibrated area of applicability: its index, its threshold, and the scores inside it."""

    #: The largest dissimilarity that is inside the area.
    threshold: float
    #: 101 quantiles of the test samples' dissimilarity.
    held_out: Array
    #: The share of test samples beyond the threshold: what a scene just like the labels would show.
    held_out_outside: float
    #: The median of each bin of the test samples that are inside the area.
    dissimilarity: Array
    #: The score in each of those bins.
    score: Array
    #: The falling curve that fits `score` best.
    fitted: Array
    #: The weight of each feature. They add up to 1.
    importance: Array
    measure: DissimilarityIndex
    #: The indices of the samples that pixels are compared with.
    references: Array

    def against(self, train: Array, features: Array) -> DissimilarityIndex:
        """Return the index of a model that trains only on the rows `train` of `features`."""
        among = np.intersect1d(train, self.references)
        return DissimilarityIndex(self.measure.space, features[among if len(among) else train])


def calibrate(
    samples: Samples, spatial: Predictions, seed: int, threads: int | None, progress: Progress
) -> Applicability:
    """Return the area of applicability, with its threshold from the spatial folds' test samples.

    Each test sample is measured against the training samples of its own fold.
    """
    generator = np.random.default_rng(seed)
    references = _references(samples, generator)
    if len(references) < len(samples):
        progress.note(
            "Dissimilarity is measured against {samples}, drawn evenly over the labels.",
            samples=counted(len(references), "sample"),
        )
    weights = _importance(samples.take(references), seed, threads, progress.part(0, 0.3))
    space = _feature_space(samples.features[references], weights, generator)
    measure = DissimilarityIndex(space, samples.features[references])
    merit = sample_scores(samples.labels, spatial.values)
    merits = []
    jobs = []
    is_tested = ~np.isnan(merit)
    is_drawn = is_tested & (generator.random(merit.shape) * np.sum(is_tested) < MAX_TESTED)
    for repeat, folds in enumerate(spatial.folds):
        for fold in folds:
            test = fold.test[is_drawn[repeat, fold.test]]
            train = np.intersect1d(fold.allowed, references)
            if len(test) and len(train):
                merits.append(merit[repeat, test])
                jobs.append(partial(_held_out, space, samples.features, train, test))
    index = np.concatenate(run_jobs(jobs, threads, progress.part(0.3, 1)))
    lower_quartile, upper_quartile = np.quantile(index.astype(float), [0.25, 0.75])
    # Meyer and Pebesma's threshold: the upper whisker of a box plot.
    whisker = upper_quartile + 1.5 * (upper_quartile - lower_quartile)
    threshold = float(np.float32(min(whisker, index.max())))
    inside = index <= threshold
    return Applicability(
        threshold,
        np.quantile(index, np.linspace(0, 1, 101)),
        float(1 - inside.mean()),
        *_score_curve(index[inside], np.concatenate(merits)[inside]),
        weights,
        measure,
        references,
    )


def in_chunks(
    function: Callable[[Array], Array], features: Array, threads: int | None, progress: Progress
) -> Array:
    """Return `function(features)`, computed on threads in chunks, so that it cancels promptly."""
    rows = CHUNK * max(64 // features.shape[1], 1)
    chunks = np.array_split(features, len(features) // rows + 1)
    jobs = [partial(lambda chunk, _: function(chunk), chunk) for chunk in chunks]
    return np.concatenate(run_jobs(jobs, threads, progress))


def _references(samples: Samples, generator: np.random.Generator) -> Array:
    """Return the indices of all samples, or of an equal number from each class or value range.

    So rare classes are kept where there are more than `MAX_REFERENCES` samples.
    """
    rank = np.empty(len(samples))
    for index in members(samples.labels.strata()):
        rank[index] = generator.permutation(len(index))
    return np.sort(np.argsort(rank, kind="stable")[:MAX_REFERENCES])


def _importance(samples: Samples, seed: int, threads: int | None, progress: Progress) -> Array:
    """Return each feature's importance to extra trees, whatever the user's model is.

    Permutation importance would show none for any one of 200 correlated bands.
    """

    def of_trees(start: int, stop: int, check: Check) -> list[Array]:
        model = Model(sizes=(stop,))
        _, trees, _ = model.train(samples.features, samples.labels, seed, check, skip=start)
        return [tree.feature_importances_ for tree in trees]

    count = IMPORTANCE_TREES if len(samples) >= MANY_SAMPLES else Model().trees
    halves = [partial(of_trees, 0, count // 2), partial(of_trees, count // 2, count)]
    weights = np.nan_to_num(np.vstack(run_jobs(halves, threads, progress)).sum(axis=0))
    return weights / weights.sum() if weights.sum() > 0 else np.full(len(weights), 1 / len(weights))


def _feature_space(features: Array, weights: Array, generator: Any) -> FeatureSpace:
    centre = features.mean(axis=0, dtype=float)
    spread = features.std(axis=0, dtype=float)
    scale = weights / np.where(np.ptp(features, axis=0) > 0, spread, np.inf)
    subset = features[generator.permutation(len(features))[:MAX_FOR_MEAN_DISTANCE]]
    mean_distance = pdist((subset - centre) * scale).mean()
    return FeatureSpace(centre, scale / (mean_distance or 1))


def _held_out(space: FeatureSpace, features: Array, train: Array, test: Array, _: Any) -> Array:
    """Return the dissimilarity of a fold's test samples from its training samples."""
    return DissimilarityIndex(space, features[train])(features[test])


def _score_curve(index: Array, merit: Array) -> tuple[Array, Array, Array]:
    """Return each quantile bin's median `index`, its score, and the best falling curve of those.

    `merit` is each prediction's part in the score, so that a bin's mean is its score.
    """
    from sklearn.isotonic import isotonic_regression

    bins = int(np.clip(len(index) // TESTS_PER_BIN, 2, SCORE_BINS))
    edges = np.quantile(index, np.arange(1, bins) / bins)
    groups = members(np.searchsorted(edges, index))
    middle, score = np.array([(np.median(index[g]), merit[g].mean()) for g in groups]).T
    sizes = np.array([len(group) for group in groups], float)
    return middle, score, isotonic_regression(score, sample_weight=sizes, increasing=False)
