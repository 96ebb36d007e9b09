"""Leakage through pre-training, and through ready-made embeddings, on Indian Pines.

Usage: encoders.py DATA. Run it with `make comparing`.
"""

from __future__ import annotations

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from scipy.ndimage import uniform_filter
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geoholdout.core import api
from geoholdout.core.arrays import Array

#: The side of the square that each pixel of the embeddings has seen.
SEEN = 15
#: The share of the bands that the autoencoder has to guess.
MASKED = 0.5


class HiddenLayer(TransformerMixin, BaseEstimator):
    """The hidden layer of a network that learns the labels, or else to fill in masked bands."""

    def __init__(self, supervised: bool = True, random_state: int | None = None) -> None:
        self.supervised = supervised
        self.random_state = random_state

    def fit(self, X: Array, y: Array | None = None) -> HiddenLayer:
        """Train for 20 epochs."""
        options = {
            "hidden_layer_sizes": (32,),
            "max_iter": 20,
            "learning_rate_init": 0.005,
            "random_state": self.random_state,
        }
        if self.supervised:
            self.network_ = MLPClassifier(**options).fit(X, y)
        else:
            is_shown = np.random.default_rng(self.random_state).random(X.shape) > MASKED
            self.network_ = MLPRegressor(**options).fit(X * is_shown, X)
        return self

    def transform(self, X: Array) -> Array:
        """Return the layer's activations."""
        return np.maximum(X @ self.network_.coefs_[0] + self.network_.intercepts_[0], 0)


def pretraining(image: Path, labels: Path) -> None:
    """Print each encoder's clean scores, and what one fit on everything adds to them."""
    print("| Encoder | Saw | Random | Spatial | Leakage | Counts | Under random folds |")
    for title, last in (
        ("Linear discriminants", LinearDiscriminantAnalysis(solver="eigen", shrinkage=1e-4)),
        ("Supervised network", HiddenLayer()),
        ("Masked autoencoder", HiddenLayer(supervised=False)),
        ("Principal components", PCA(32, svd_solver="covariance_eigh")),
    ):
        encoder = make_pipeline(StandardScaler(), last)
        found = api.diagnose(
            KNeighborsClassifier(), image, labels, pretrain=encoder, n_repeats=1, n_jobs=1
        )
        own = found.record["pretraining"]
        scores = "{SCORE_RANDOM:.3f} | {SCORE_SPATIAL:.3f}".format(**found.results)
        leakage = "{value:.3f} ({low:.3f} to {high:.3f})".format(**own["leakage"])
        cells = [title, own["saw"], scores, leakage, own["counts"], own["random_gap"]["value"]]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def embeddings(image: Path, labels: Path) -> None:
    """Print the scores of bands that have seen a window, with and without declaring it."""
    with rasterio.open(image) as file:
        cube = file.read().transpose(1, 2, 0).astype(float)
    components = PCA(16, whiten=True, random_state=0).fit_transform(cube.reshape(-1, cube.shape[2]))
    components = components.reshape(*cube.shape[:2], -1)
    noise = np.random.default_rng(0).normal(size=components.shape)
    print("| Means of | Buffer | Window | Random | Spatial | Buffer used |")
    for title, bands in (("the image", components), ("pure noise", noise)):
        X, y, places, _ = api.read_samples(uniform_filter(bands, (SEEN, SEEN, 1)), labels)
        for buffer, window in ((0, 1), (0, SEEN), (None, 1), (None, SEEN)):
            folds = api.GridKFold(places, block_size=28, buffer=buffer, window=window, n_repeats=3)
            found = api.evaluate(KNeighborsClassifier(), X, y, folds, n_jobs=1)
            scores = [f"{each.score.mean:.3f}" for each in (found.random, found.spatial)]
            cells: list[Any] = [
                title,
                buffer,
                window,
                *scores,
                found.record["split"]["buffer"]["value"],
            ]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    scene = Path(sys.argv[1], "indian_pines/derived")
    embeddings(scene / "cube.tif", scene / "gt.tif")
    pretraining(scene / "cube.tif", scene / "gt.tif")
