"""A caller's encoder, fitted once on everything and again within each fold."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
from scipy.sparse import issparse

from ..arrays import Array
from ..diagnosis.pretraining import Seen
from ..errors import InputError
from ..evaluation.sample_table import SampleTable, places_of
from ..geo.sites import Sites
from ..progress import Progress
from ..samples.areas.scene import sample_scene
from ..samples.rasters.raster import RasterSource
from ..samples.samples import Samples
from ..splits.config import SplitConfig
from ..splits.pretraining import PretrainingArea
from ..workflows.evaluate import ModelSettings
from .models import CallersModel, Patches, seeded_clone, stacked


@dataclass(frozen=True)
class FoldEncoder:
    """Fits a clone of an encoder on what one fold may see.

    One that `uses_labels` sees the training samples. Any other sees all samples and all pixels of
    the `scene` that lie clear of the tests.
    """

    encoder: Any
    uses_labels: bool
    sites: Sites
    window: int
    scene: Samples | None = None

    def __call__(
        self, model: CallersModel, table: SampleTable, train: Array, rows: Array, seed: int
    ) -> Any:
        """Return the encoder of a fit that trains on `train`, and predicts some `rows`."""
        encoder = seeded_clone(self.encoder, seed)
        if self.uses_labels:
            if model.tuning:
                model.tuning.apply(encoder, train)
            encoder.fit(*model.trained_on(table, train))
        else:
            clear = PretrainingArea.of(self.sites, train, rows, self.window)
            seen = np.union1d(np.flatnonzero(clear.allows(self.sites)), train)
            encoder.fit(stacked([*model.inputs(table, seen), *self._of_scene(model, clear)]), None)
        return encoder

    def _of_scene(self, model: CallersModel, clear: PretrainingArea) -> list[Array]:
        """Return what the encoder reads of those pixels of the image that it may see."""
        if self.scene is None:
            return []
        allowed = clear.allows(self.scene.sites)
        if isinstance(model.inputs, Patches):
            return [*model.inputs.at(places_of(self.scene.sites, 0)[allowed])]
        return [self.scene.features[allowed]]


def check_encoder(encoder: Any) -> None:
    """Refuse, before any work, an encoder that cannot be fitted anew."""
    if encoder is None:
        return
    from sklearn.base import clone

    has_methods = all(hasattr(encoder, name) for name in ("fit", "transform", "get_params"))
    if not has_methods or clone(encoder) is encoder:
        raise InputError(
            "pretrain must be a scikit-learn transformer that can be fitted anew. For ready-made "
            "embeddings, give those as X with embeddings=True, and as window what each of their "
            "pixels has seen."
        )


def with_pretraining(
    trial: ModelSettings,
    encoder: Any,
    samples: Samples,
    image: RasterSource | None,
    config: SplitConfig,
    progress: Progress,
) -> ModelSettings:
    """Return a trial that fits the encoder within each fold, and also once on everything."""
    from sklearn import config_context

    model = cast(CallersModel, trial.model)
    table = SampleTable.of(samples)
    every = np.arange(len(samples))
    with config_context(**model.settings):
        uses_labels = _uses_labels(encoder, *model.trained_on(table, every), config.seed, progress)
    scene = None
    if image is not None and not uses_labels:
        quiet = progress.quiet()
        scene = sample_scene(image.open(quiet), samples.bands, config.feature_window, quiet)
    within_folds = FoldEncoder(encoder, uses_labels, samples.sites, config.window, scene)
    with config_context(**model.settings):
        shared = within_folds(model, table, every, every[:0], config.seed)
    if uses_labels:
        progress.note(
            "The encoder learns from the labels. Each fold fits it on its training samples."
        )
    else:
        progress.note(
            "The encoder does not use the labels. Each fold fits it on the pixels that lie no "
            "nearer to its tests than its training samples do."
        )
    seen = Seen.LABELS if uses_labels else Seen.PIXELS
    pretrained = {seen: replace(model, encoder_for=partial(_copy_of, shared))}
    return replace(trial, model=replace(model, encoder_for=within_folds), pretrained=pretrained)


def _copy_of(encoder: Any, *_: Any) -> Any:
    """A network may not run on several threads at once."""
    return deepcopy(encoder)


def _uses_labels(encoder: Any, X: Any, y: Array, seed: int, progress: Progress) -> bool:
    """Tell whether an encoder needs labels, or gives another output when it has them."""

    def output(labels: Array | None) -> Array:
        fitted = seeded_clone(encoder, seed)
        fitted.fit(X, labels)
        made = fitted.transform(X)
        return np.asarray(made.data if issparse(made) else made, float)

    try:
        without = output(None)
    except Exception:  # Each library has its own. Any other fault shows in the fit with labels.
        return True
    if _are_same(without, output(y)):
        return False
    if _are_same(without, output(None)):
        return True
    progress.warn(
        "The encoder differs from fit to fit, so it is not known whether it would use labels. It "
        "gets none. If it should learn from them, give it a random_state, or let its fit require y."
    )
    return False


def _are_same(first: Array, second: Array) -> bool:
    tolerance = 1e-6 * np.nanstd(first)
    return first.shape == second.shape and np.allclose(first, second, 1e-5, tolerance, True)
