"""Maps as other tools would make them, drawn by plain scikit-learn from a case's labels.

Some are trained on twenty times the labels that the product is given, so they can be far better
than the model that judges them.
"""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.spatial import Delaunay, QhullError
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from truth_cases import Case

from geoholdout.core.arrays import Array

KINDS = ("weak", "boosted", "smoothed", "network", "20 x labels", "network, 20 x labels")
#: The kinds that have seen labels which the product has not.
STRONG = KINDS[-2:]
TIMES = 20
#: The most of a small scene's pixels that a map is trained on.
MOST_TRAINED = 0.4
#: Wider images are reduced to so many principal components, and a network's patches to fewer.
COMPONENTS = 16
PATCH_COMPONENTS = 6
PATCH = 5


@dataclass(frozen=True)
class ForeignMap:
    """Class codes or numbers, with NaN for no data, and the chance that it gives its own class."""

    values: Array
    chance: Array | None = None


def foreign_maps(case: Case, numbers: bool, seed: int) -> dict[str, ForeignMap]:
    """Return a map of each of the `KINDS`, of the image that the case is to map."""
    maker = _Maker(case, numbers)
    few = case.pixels
    many = _more_labels(case, np.random.default_rng(seed))
    forest = RandomForestRegressor if numbers else RandomForestClassifier
    trees = {"n_estimators": 30, "max_features": "sqrt", "random_state": seed}
    boosting = HistGradientBoostingRegressor if numbers else HistGradientBoostingClassifier
    boosted = boosting(max_iter=30, learning_rate=0.2, l2_regularization=1, random_state=seed)
    network = MLPRegressor if numbers else MLPClassifier
    layers = {"hidden_layer_sizes": (64, 32), "learning_rate_init": 0.003, "random_state": seed}
    made = [
        maker.draw(Ridge() if numbers else GaussianNB(var_smoothing=1e-4), few),
        maker.draw(boosted, few),
        _smoothed(maker.draw(forest(**trees), few).values, numbers),
        maker.draw(network(max_iter=80, batch_size=64, **layers), few, patches=True),
        maker.draw(forest(**trees), many),
        maker.draw(network(max_iter=20, **layers), many, patches=True),
    ]
    return dict(zip(KINDS, made))


class _Maker:
    """Trains on a case's labelled image, and draws the image that is to be mapped."""

    def __init__(self, case: Case, numbers: bool) -> None:
        self._numbers = numbers
        self._truth = case.cube[-1]
        bands = case.cube[:-1]
        pixels = bands.reshape(len(bands), -1).T
        pixels = pixels[~np.isnan(pixels).any(axis=1)]
        self._centre = pixels.mean(axis=0)
        self._spread = pixels.std(axis=0) + 1e-9
        self._axes = PCA(min(COMPONENTS, len(bands)), svd_solver="full")
        self._axes.fit((pixels[:: len(pixels) // 5000 + 1] - self._centre) / self._spread)
        self._labelled = self._features(case.cube)
        mapped = case.cube if case.target is None else case.target
        self._mapped = self._labelled if case.target is None else self._features(mapped)
        self._has_data = ~np.isnan(mapped[:-1]).any(axis=0)

    def draw(self, model: Any, pixels: Array, patches: bool = False) -> ForeignMap:
        """Return the map of a model that is trained on some pixels."""
        labels = self._truth[tuple(pixels.T)]
        centre = labels.mean() if self._numbers else 0
        spread = labels.std() if self._numbers else 1
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(_rows(self._labelled, pixels, patches), (labels - centre) / spread)
        rows = _rows(self._mapped, np.argwhere(self._has_data), patches)
        if self._numbers:
            made = model.predict(rows) * spread + centre
            return ForeignMap(self._as_image(made.clip(labels.min(), labels.max())))
        chances = model.predict_proba(rows)
        made = model.classes_[chances.argmax(axis=1)]
        return ForeignMap(self._as_image(made), self._as_image(chances.max(axis=1)))

    def _features(self, cube: Array) -> tuple[Array, Array]:
        """Return what a model of single pixels reads, and the padded components of patches."""
        scaled = np.nan_to_num((np.moveaxis(cube[:-1], 0, -1) - self._centre) / self._spread)
        scores = ((scaled - self._axes.mean_) @ self._axes.components_.T).astype(np.float32)
        first = scores[..., :PATCH_COMPONENTS]
        first = first / np.sqrt(self._axes.explained_variance_[:PATCH_COMPONENTS] + 0.01)
        margins = [(PATCH // 2, PATCH // 2)] * 2 + [(0, 0)]
        own = scores if scaled.shape[-1] > COMPONENTS else scaled.astype(np.float32)
        return own, np.pad(first.astype(np.float32), margins, mode="edge")

    def _as_image(self, values: Array) -> Array:
        image = np.full(self._has_data.shape, np.nan, np.float32)
        image[self._has_data] = values
        return image


def _rows(features: tuple[Array, Array], pixels: Array, patches: bool) -> Array:
    own, padded = features
    rows, columns = pixels.T
    if not patches:
        return own[rows, columns]
    windows = np.lib.stride_tricks.sliding_window_view(padded, (PATCH, PATCH), axis=(0, 1))
    return windows[rows, columns].reshape(len(pixels), -1)


def _more_labels(case: Case, generator: np.random.Generator) -> Array:
    """Return random pixels: in half of the cases anywhere, and else among the product's labels.

    In half of the cases, too, the product's own labels are some of them.
    """
    known = np.argwhere(~np.isnan(case.cube[-1]))
    if generator.random() < 0.5:
        with suppress(QhullError):  # The labels may lie on a line.
            known = known[Delaunay(case.pixels).find_simplex(known) >= 0]
    count = min(TIMES * len(case.pixels), int(MOST_TRAINED * len(known)))
    more = generator.permutation(known)[:count]
    if generator.random() < 0.5 or count < len(case.pixels):
        return np.unique(np.vstack([case.pixels, more]), axis=0)
    return more


def _smoothed(values: Array, numbers: bool) -> ForeignMap:
    """Return a map under a majority filter of 5 x 5 pixels, or numbers under a mean of 3 x 3."""
    has_data = ~np.isnan(values)
    if numbers:
        sums = ndimage.uniform_filter(np.nan_to_num(values), 3)
        smooth = sums / ndimage.uniform_filter(has_data * 1.0, 3).clip(1e-3)
    else:
        codes = np.unique(values[has_data])
        votes = [ndimage.uniform_filter((values == code) * 1.0, 5) for code in codes]
        smooth = codes[np.argmax(votes, axis=0)]
    return ForeignMap(np.where(has_data, smooth, np.nan).astype(np.float32))
