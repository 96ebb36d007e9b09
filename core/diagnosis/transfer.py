"""The score on an independent target region."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import TIE, Array, members
from ..errors import InputError
from ..evaluation import scores
from ..evaluation.predictions import Learner, predict_folds
from ..evaluation.summary import pooled_score
from ..geo.sites import Sites
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.labels import Labels
from ..samples.pairing import join_labels
from ..samples.samples import Samples
from ..splits.buffers import LEAST_TRAINING
from ..splits.plan import Plan
from ..splits.split import Fold
from ..splits.tiling import Tiling
from .resampling import Estimate, Resampler


@dataclass(frozen=True)
class Target:
    """Samples with the training samples' features, and where they lie on the training map.

    `xy` is NaN for samples that are known to be nowhere near.
    """

    samples: Samples
    xy: Array


@dataclass(frozen=True)
class Transfer:
    """`near` target samples lay within the buffer of training samples."""

    count: int
    near: int
    blocks: float
    score: Estimate
    rmse: float | None
    new_classes: tuple[str, ...]
    new_class_share: float


def transfer(
    samples: Samples,
    target: Target,
    plan: Plan,
    model: Learner,
    threads: int | None,
    progress: Progress,
) -> Transfer:
    """Train on all samples and score the target.

    Target samples within the buffer of training samples are scored instead by models that were
    trained without those neighbours, so a later date of the same fields can be a target too.
    """
    labels, count = join_labels(samples.labels, target.samples.labels), len(samples)
    truth = labels.take(np.arange(count, len(labels.values)))
    if truth.classes is None and np.ptp(truth.values) == 0:
        raise InputError("The target labels all have one value, so they give no R². Add others.")
    folds, near = _folds(samples.sites, target.xy, plan)
    if near:
        progress.warn(
            f"{counted(near, 'target sample')} of {len(target.samples):,} lie within the buffer of "
            "training samples. They are scored by models trained without those neighbours."
        )
    both = replace(
        samples, labels=labels, features=np.vstack([samples.features, target.samples.features])
    )
    found = predict_folds(both, [(model, [folds])], plan.protocol.seed, threads, progress)
    predicted = found[0].values[:, count:]

    size = plan.block_size.value if plan.block_size else samples.sites.diagonal / 7
    cells = Tiling(size, (0.0, 0.0)).cells(target.samples.sites.uv)
    resampler = Resampler(truth, cells[:, 0] + 1j * cells[:, 1], plan.protocol.seed + 1)
    score = resampler.score(pooled_score(truth, predicted), predicted)
    new_classes, new_share = _new_classes(labels, count)
    if new_classes:
        progress.warn(
            f"The target has classes that the training labels lack: {listed(new_classes)}. "
            f"They are {new_share:.0%} of its samples, and count as errors."
        )
    rmse = None if truth.classes else scores.number_figures(truth.values, predicted[0])["rmse"]
    return Transfer(len(truth.values), near, resampler.blocks, score, rmse, new_classes, new_share)


def _folds(sites: Sites, xy: Array, plan: Plan) -> tuple[list[Fold], int]:
    """Folds over the training samples followed by the target's, and how many are near."""
    placed = np.flatnonzero(np.isfinite(xy).all(axis=1))
    everyone = np.arange(len(sites))
    near, nearest = _too_near(sites.xy, xy[placed], sites, plan)
    far = np.setdiff1d(np.arange(len(xy)), placed[near])
    folds = [Fold(1, len(sites) + far, everyone)] if len(far) else []
    for index in members(plan.splits[0].block[nearest[near]] % plan.protocol.folds):
        tested = placed[near][index]
        train = everyone[~_too_near(xy[tested], sites.xy, sites, plan)[0]]
        if len(train) < LEAST_TRAINING:
            raise InputError(
                "The target labels lie so close among the training labels that nothing "
                "independent is left to train on. Give labels from another region."
            )
        folds.append(Fold(len(folds) + 1, len(sites) + tested, train))
    return folds, int(near.sum())


def _too_near(others: Array, xy: Array, sites: Sites, plan: Plan) -> tuple[Array, Array]:
    """Whether each point is within the buffer or window of `others`, and the nearest of them."""
    if len(xy) == 0:
        return np.empty(0, bool), np.empty(0, int)
    ground, grid = sites.ground, sites.grid
    chord, nearest = cKDTree(ground.space(others)).query(ground.space(xy))
    near = ground.arc(chord) <= plan.buffer.value * (1 + TIE)
    if grid is not None:
        steps = cKDTree(grid.from_map(others)).query(grid.from_map(xy), p=np.inf)[0]
        near |= steps < plan.protocol.window - 1e-6
    return near, nearest


def _new_classes(labels: Labels, count: int) -> tuple[tuple[str, ...], float]:
    if labels.classes is None:
        return (), 0.0
    new = labels.values[count:][~np.isin(labels.values[count:], labels.values[:count])]
    return tuple(labels.classes[code] for code in np.unique(new)), len(new) / (
        len(labels.values) - count
    )
