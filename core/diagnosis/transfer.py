"""The score on an independent target region."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import TIE, Array, members
from ..errors import InputError
from ..evaluation import scores
from ..evaluation.evaluation import Evaluation
from ..evaluation.predictions import predict_folds
from ..evaluation.summary import pooled_score
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.labels import Labels
from ..samples.pairing import join_labels
from ..samples.samples import Samples
from ..splits.buffers import LEAST_TRAINING
from ..splits.plan import Plan
from ..splits.split import Fold
from ..splits.tiling import Tiling
from .controls import combine, same_mix_shift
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
    """`near` target samples lay within the buffer of training samples.

    `shift` is the spatial score minus `score`; `net_shift` is the same at an equal mix of labels.
    """

    count: int
    near: int
    blocks: float
    score: Estimate
    shift: Estimate
    net_shift: Estimate | None
    rmse: float | None
    new_classes: tuple[str, ...]
    new_class_share: float


def transfer(
    samples: Samples,
    target: Target,
    plan: Plan,
    evaluation: Evaluation,
    home: Resampler,
    threads: int | None,
    progress: Progress,
) -> Transfer:
    """Train on all samples and score the target.

    Target samples within the buffer of training samples are scored instead by models that were
    trained without those neighbours, so a later date of the same fields can be a target too.
    """
    labels = join_labels(samples.labels, target.samples.labels, keep_codes=True)
    count = len(samples)
    truth = labels.take(np.arange(count, len(labels.values)))
    if truth.classes is None and np.ptp(truth.values) == 0:
        raise InputError(
            tr("The target labels all have one value, so they give no R². Add others.")
        )
    folds, near = _folds(samples.sites, target.xy, plan)
    if near:
        progress.warn(
            tr(
                "{samples} of {count:,} lie within the buffer of training samples. They are scored "
                "by models trained without those neighbours.",
                samples=counted(near, "target sample"),
                count=len(target.samples),
            )
        )
    both = replace(
        samples, labels=labels, features=np.vstack([samples.features, target.samples.features])
    )
    model, seed = evaluation.model, plan.protocol.seed
    found = predict_folds(both, [(model, [folds])], seed, threads, progress.part(0, 0.1))
    predicted = found[0].values[:, count:]

    size = plan.block_size.value if plan.block_size else samples.sites.diagonal / 7
    uv = target.samples.sites.uv
    cells = Tiling(size, (uv[:, 0].min() - size / 1e4, uv[:, 1].max() + size / 1e4)).cells(uv)
    resampler = Resampler(
        truth, cells[:, 0] + 1j * cells[:, 1], seed + 1, target.samples.sites.place
    )
    score = resampler.score(pooled_score(truth, predicted), predicted)
    spatial, resamplers = evaluation.predictions["spatial"], (home, resampler)
    here = home.score(evaluation.spatial.score.mean, spatial.values)
    shift = combine(here, replace(score, value=-score.value), resamplers)
    every = [fold for repeat in spatial.folds for fold in repeat]
    independent = [
        _beyond(samples.sites.xy[f.train], target.xy, samples.sites, plan) for f in every
    ]
    rest = progress.part(0.1, 1)
    net = same_mix_shift(both, spatial, independent, resamplers, model, seed, threads, rest)
    new_classes, new_share = _new_classes(labels, count)
    if new_classes:
        progress.warn(
            tr(
                "The target has classes that the training labels lack: {names}. They are "
                "{new_share:.0%} of its samples, and count as errors.",
                names=listed(new_classes),
                new_share=new_share,
            )
        )
    rmse = None if truth.classes else scores.number_figures(truth.values, predicted[0])["rmse"]
    return Transfer(
        len(truth.values), near, resampler.blocks, score, shift, net, rmse, new_classes, new_share
    )


def _folds(sites: Sites, xy: Array, plan: Plan) -> tuple[list[Fold], int]:
    """Folds over the training samples followed by the target's, and how many are near."""
    far = _beyond(sites.xy, xy, sites, plan)
    near = np.setdiff1d(np.arange(len(xy)), far)
    folds = [Fold(1, len(sites) + far, np.arange(len(sites)))] if len(far) else []
    nearest = cKDTree(sites.space).query(sites.ground.space(xy[near]))[1] if len(near) else near
    for index in members(plan.splits[0].block[nearest] % plan.protocol.folds):
        tested = near[index]
        train = _beyond(xy[tested], sites.xy, sites, plan)
        if len(train) < LEAST_TRAINING:
            raise InputError(
                tr(
                    "The target labels lie so close among the training labels that nothing "
                    "independent is left to train on. Give labels from another region."
                )
            )
        folds.append(Fold(len(folds) + 1, len(sites) + tested, train))
    return folds, len(near)


def _beyond(others: Array, xy: Array, sites: Sites, plan: Plan) -> Array:
    """The indices of the points `xy` that are clear of the buffer and windows of `others`."""
    ground, grid = sites.ground, sites.grid
    placed = np.flatnonzero(np.isfinite(xy).all(axis=1))
    if len(placed) == 0:
        return np.arange(len(xy))
    chord = cKDTree(ground.space(others)).query(ground.space(xy[placed]))[0]
    near = ground.arc(chord) <= plan.buffer.value * (1 + TIE)
    if grid is not None:
        steps = cKDTree(grid.from_map(others)).query(grid.from_map(xy[placed]), p=np.inf)[0]
        near |= steps < plan.protocol.window - 1e-6
    return np.setdiff1d(np.arange(len(xy)), placed[near])


def _new_classes(labels: Labels, count: int) -> tuple[tuple[str, ...], float]:
    if labels.classes is None:
        return (), 0.0
    new = labels.values[count:][~np.isin(labels.values[count:], labels.values[:count])]
    return tuple(labels.classes[code] for code in np.unique(new)), len(new) / (
        len(labels.values) - count
    )
