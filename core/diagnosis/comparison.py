"""Several models on the same splits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..evaluation.evaluation import Evaluation
from ..evaluation.predictions import Learner, predict_folds
from ..evaluation.summary import pooled_score
from ..language import tr
from ..progress import Progress
from ..samples.samples import Samples
from .resampling import Estimate, Resampler


@dataclass(frozen=True)
class Standing:
    """`behind` is how far the model trails the best one under the spatial protocol."""

    name: str
    random: float
    spatial: float
    random_rank: int
    spatial_rank: int
    behind: Estimate


def compare_models(
    samples: Samples,
    evaluation: Evaluation,
    rivals: Sequence[Learner],
    resampler: Resampler,
    seed: int,
    threads: int | None,
    progress: Progress,
) -> tuple[Standing, ...]:
    """The evaluated model and its rivals, from the best spatial score down."""
    arms = [evaluation.predictions[arm] for arm in ("random", "spatial")]
    trials = [(rival, arm.folds) for rival in rivals for arm in arms]
    found = arms + predict_folds(samples, trials, seed, threads, progress)
    scores = np.reshape([pooled_score(samples.labels, each.values) for each in found], (-1, 2))
    ranks = (scores[None] > scores[:, None]).sum(axis=1) + 1
    draws = [resampler.scores(each.values) for each in found[1::2]]
    best, names = int(scores[:, 1].argmax()), [model.name for model in (evaluation.model, *rivals)]
    standings = []
    for name, (random, spatial), rank, own in zip(names, scores.tolist(), ranks.tolist(), draws):
        behind = resampler.estimate(scores[best, 1] - spatial, draws[best] - own)
        standings.append(Standing(name, random, spatial, rank[0], rank[1], behind))
    standings.sort(key=lambda standing: standing.spatial_rank)
    for each in standings:
        progress.note(
            tr(
                "{name}: random {random:.3f} (rank {random_rank}), spatial {spatial:.3f} (rank "
                "{spatial_rank}).",
                name=each.name,
                random=each.random,
                random_rank=each.random_rank,
                spatial=each.spatial,
                spatial_rank=each.spatial_rank,
            )
        )
    return tuple(standings)
