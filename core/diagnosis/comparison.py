"""Several models on the same splits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..evaluation.fit_plan import CrossValidation, Learner
from ..evaluation.store import Predictions
from ..progress import Progress
from .resampling import Estimate, Resampler

PROTOCOLS = ("random", "spatial")


@dataclass(frozen=True)
class Standing:
    """`behind` is how far the model trails the best one under the spatial protocol."""

    name: str
    random: float
    spatial: float
    random_rank: int
    spatial_rank: int
    behind: Estimate


def plan_rivals(
    planned: Mapping[str, CrossValidation | Predictions], rivals: Sequence[Learner]
) -> dict[str, CrossValidation]:
    return {
        f"{name} {number}": CrossValidation(rival, planned[name].folds)
        for number, rival in enumerate(rivals, 1)
        for name in PROTOCOLS
    }


def compare_models(
    models: Sequence[Learner],
    predictions: Mapping[str, Predictions],
    resampler: Resampler,
    progress: Progress,
) -> tuple[Standing, ...]:
    """The evaluated model and its rivals, from the best spatial score down."""
    pairs = [
        [predictions[f"{name} {number}" if number else name].values for name in PROTOCOLS]
        for number in range(len(models))
    ]
    scores = np.array([[resampler.pooled(each) for each in pair] for pair in pairs])
    merit, text = resampler.metric.sign * scores, resampler.metric.text
    ranks, best = (merit[None] > merit[:, None]).sum(axis=1) + 1, pairs[merit[:, 1].argmax()][1]
    standings = [
        Standing(
            model.name, score[0], score[1], rank[0], rank[1], resampler.difference(best, pair[1])
        )
        for model, score, rank, pair in zip(models, scores.tolist(), ranks.tolist(), pairs)
    ]
    standings.sort(key=lambda standing: standing.spatial_rank)
    for each in standings:
        progress.note(
            "{name}: random {random} (rank {random_rank}), spatial {spatial} (rank "
            "{spatial_rank}).",
            **{**vars(each), "random": text(each.random, 3), "spatial": text(each.spatial, 3)},
        )
    return tuple(standings)
