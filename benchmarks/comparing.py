"""How often `compare` and `pretrain=` call a difference, on simulated scenes whose truth is known.

Usage: comparing.py models|encoders [DRAWS]. Run it with `make comparing`.

A scene has four classes in patches, and two sets of bands that tell them equally well. Part of each
band's noise is a random field.
"""

from __future__ import annotations

import sys
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.decomposition import PCA

from geoholdout.core import api
from geoholdout.core.arrays import Array
from geoholdout.core.diagnosis.differences import paired_difference
from geoholdout.core.diagnosis.simulation import random_field
from geoholdout.core.evaluation.store import Predictions
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.splits.split import Fold
from geoholdout.core.statistics.resampling import Resampler

SHAPE = (100, 200)
CLASSES = 4
#: The bands of each of the two sets.
SET = 4
SIGNAL = 1.9
#: With this share of the signal, the accuracy is 0.05 lower.
GAP = 0.89


@dataclass(frozen=True)
class Case:
    """`second` scales the signal of the second set. `luck` is the SD of each fit's class means."""

    title: str
    second: float = 1.0
    reach: float = 6
    block: int = 20
    repeats: int = 5
    luck: float = 0.0
    same_bands: bool = False


#: With a block of 0, `compare` chooses the blocks and the buffer.
THROUGH_COMPARE = (
    Case("Equal"),
    Case("A gap", second=GAP),
    Case("Equal, errors alike over 40 pixels, automatic blocks", reach=40, block=0),
)
CASES = (
    Case("Equal, on other bands"),
    Case("Equal, on the same bands, with lucky and unlucky fits", luck=0.4, same_bands=True),
    Case("The same, with one repeat", luck=0.4, same_bands=True, repeats=1),
    Case("Equal, in 8 blocks", block=50),
    Case("Equal, errors alike over two blocks", reach=40),
    Case("A gap", second=GAP),
    Case("A gap, with one repeat", second=GAP, repeats=1),
    Case("A gap, with lucky and unlucky fits", second=0.901, luck=0.4),
    Case("A gap, in 8 blocks", second=GAP, block=50),
    Case("A gap, errors alike over two blocks", second=GAP, reach=40),
)


class NearestMean(ClassifierMixin, BaseEstimator):
    """The class with the nearest mean. It skips scikit-learn's slow checks."""

    def __init__(self, bands: slice = slice(None)) -> None:
        self.bands = bands

    def fit(self, X: Array, y: Array) -> NearestMean:
        """Find the classes' means."""
        self.classes_ = np.flatnonzero(np.bincount(y))
        members = y == self.classes_[:, None]
        self.means_ = members @ X[:, self.bands] / members.sum(axis=1, keepdims=True)
        return self

    def predict(self, X: Array) -> Array:
        """Return each row's class."""
        nearness = X[:, self.bands] @ self.means_.T - (self.means_**2).sum(axis=1) / 2
        return self.classes_[nearness.argmax(axis=1)]


class Memoriser(TransformerMixin, BaseEstimator):
    """Adds to each row the class of the most similar one that it has seen."""

    def fit(self, X: Array, y: Array) -> Memoriser:
        """Learn the rows by heart."""
        self.tree_ = cKDTree(X)
        self.classes_ = np.eye(CLASSES)[y]
        return self

    def transform(self, X: Array) -> Array:
        """Return the rows with a column for each class."""
        return np.hstack([X, 2 * self.classes_[self.tree_.query(X)[1]]])


def scene(generator: np.random.Generator, count: int, reach: float, second: float) -> Any:
    """Return the bands, the classes and the pixels of some samples."""
    pixels = np.column_stack(np.unravel_index(generator.permutation(np.prod(SHAPE))[:count], SHAPE))
    y = cKDTree(generator.random((200, 2)) * SHAPE).query(pixels)[1] % CLASSES
    fields = [random_field(max(SHAPE), reach, generator)[tuple(pixels.T)] for _ in range(2 * SET)]
    noise = np.sqrt(0.3) * np.transpose(fields) + np.sqrt(0.7) * generator.normal(
        size=(count, 2 * SET)
    )
    signal = SIGNAL * np.eye(CLASSES)[y]
    return np.hstack([signal, second * signal]) + noise, y, pixels


def one_comparison(case: Case, seed: int) -> tuple[float, bool, bool]:
    """Return the difference, and whether `compare`'s interval and the blocks' own exclude 0.

    The folds and the fits are made here, which is much faster than through `compare`.
    """
    generator = np.random.default_rng([1, seed])
    X, y, pixels = scene(generator, 5000, case.reach, case.second)
    block = np.unique(pixels // case.block @ (1000, 1), return_inverse=True)[1]
    values = np.empty((2, case.repeats, len(y)))
    repeats = []
    for repeat in range(case.repeats):
        fold_of = (generator.permutation(block.max() + 1) % 5)[block]
        folds = [
            Fold(n, np.flatnonzero(fold_of == n), np.flatnonzero(fold_of != n)) for n in range(5)
        ]
        repeats.append(folds)
        for fold in folds:
            for made, bands in zip(
                values, (X[:, :SET], X[:, :SET] if case.same_bands else X[:, SET:])
            ):
                model = NearestMean().fit(bands[fold.train], y[fold.train])
                model.means_ += case.luck * generator.normal(size=model.means_.shape)
                made[repeat, fold.test] = model.predict(bands[fold.test])
    resampler = Resampler(Labels(y, tuple("abcd")), block, seed)
    first, second = (Predictions(repeats, made, made, made) for made in values)
    found = paired_difference(first, second, resampler)
    plain = resampler.difference(*values)
    if case.second < 1:  # A gap counts as found only in its true direction.
        return found.value, found.low > 0, plain.low > 0
    return found.value, not found.low <= 0 <= found.high, not plain.low <= 0 <= plain.high


def through_compare(case: Case, seed: int) -> tuple[float, bool]:
    """Return the same difference and call from `compare` itself, with its own folds and buffer."""
    X, y, pixels = scene(np.random.default_rng([3, seed]), 5000, case.reach, case.second)
    places = api.from_pixels(pixels[:, 0], pixels[:, 1], SHAPE)
    both = {"a": NearestMean(slice(SET)), "b": NearestMean(slice(SET, None))}
    options: dict[str, Any] = {"block_size": case.block, "buffer": 3} if case.block else {}
    found = api.compare(both, X, y, places, n_jobs=1, seed=seed, **options).difference("a", "b")
    return found.value, found.low > 0 or (case.second == 1 and found.high < 0)


def one_diagnosis(encoder: Any, count: int, block: int, seed: int) -> tuple[float, bool]:
    """Return an encoder's leakage, and whether it is flagged."""
    X, y, pixels = scene(np.random.default_rng([2, seed]), count, 6, 1)
    places = api.from_pixels(pixels[:, 0], pixels[:, 1], SHAPE)
    options: dict[str, Any] = {
        "block_size": block,
        "buffer": 3,
        "n_repeats": 1,
        "n_jobs": 1,
        "seed": seed,
    }
    found = api.diagnose(NearestMean(), X, y, places, pretrain=encoder, **options).record
    return found["pretraining"]["leakage"]["value"], found["pretraining"]["counts"]


def share(hits: Array) -> str:
    """Return a share with its standard error, in per cent."""
    return f"{100 * hits.mean():.1f} ± {100 * hits.std() / np.sqrt(len(hits)):.1f}"


def models(draws: int) -> None:
    """Print how often two models are called different."""
    print(f"| {draws} draws | Mean difference | Called different, % | By blocks alone, % |")
    for case in THROUGH_COMPARE:
        value, called = np.transpose([through_compare(case, seed) for seed in range(draws // 2)])
        title = f"{case.title}, half as many through compare"
        print(f"| {title} | {value.mean():.3f} | {share(called)} | |", flush=True)
    for case in CASES:
        value, called, plain = np.transpose([one_comparison(case, seed) for seed in range(draws)])
        print(
            f"| {case.title} | {value.mean():.3f} | {share(called)} | {share(plain)} |", flush=True
        )


def encoders(draws: int) -> None:
    """Print how often an encoder is flagged."""
    print(f"| {draws} draws | Mean leakage | Flagged, % |")
    for title, encoder, count, block in (
        ("Memorises labels", Memoriser(), 600, 20),
        ("Principal components", PCA(2), 600, 20),
        ("Memorises labels, 150 samples in 8 blocks", Memoriser(), 150, 50),
        ("Principal components, 150 samples in 8 blocks", PCA(2), 150, 50),
    ):
        found = [one_diagnosis(encoder, count, block, seed) for seed in range(draws)]
        value, flagged = np.transpose(found)
        print(f"| {title} | {value.mean():.3f} | {share(flagged)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    study, draws = {"models": (models, 400), "encoders": (encoders, 200)}[sys.argv[1]]
    study(int(sys.argv[2]) if len(sys.argv) > 2 else draws)
