"""Ranking several models on the same folds, and comparing every two of them.

A protocol is a way of making the folds: random or spatial.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..evaluation.fit_plan import CrossValidation
from ..evaluation.learner import Learner
from ..evaluation.store import Predictions
from ..evaluation.summary import Summary, summarise
from ..language import tr
from ..phrases import listed, sentences
from ..progress import Progress
from ..statistics.resampling import Estimate, Resampler
from .differences import paired_difference, shows_training_noise

PROTOCOLS = ("random", "spatial")


@dataclass(frozen=True)
class Standing:
    """A model's score and rank under each protocol. Rank 1 is the best."""

    name: str
    random: float
    spatial: float
    random_rank: int
    spatial_rank: int
    #: How far it trails the best model under the spatial protocol.
    behind: Estimate
    #: Its further figures, by protocol.
    summaries: dict[str, Summary]


@dataclass(frozen=True)
class Scores:
    """A model's score under each protocol, with its interval."""

    name: str
    random: Estimate
    spatial: Estimate


@dataclass(frozen=True)
class Pair:
    """How much better the `first` model scores than the `second`, under each protocol."""

    first: str
    second: str
    random: Estimate
    spatial: Estimate


@dataclass(frozen=True)
class Comparison:
    """The ranking of some models, from the best spatial score down."""

    standings: tuple[Standing, ...]
    scores: tuple[Scores, ...]
    #: Every two models. Their intervals hold all at once.
    pairs: tuple[Pair, ...]
    #: The result in a few sentences.
    finding: str

    @property
    def best(self) -> str:
        """The name of the model with the best spatial score."""
        return self.standings[0].name


def plan_rivals(
    planned: Mapping[str, CrossValidation | Predictions], rivals: Sequence[Learner]
) -> dict[str, CrossValidation]:
    """Return each rival's cross-validations, on the folds that are planned for the first model."""
    return {
        f"{name} {number}": CrossValidation(rival, planned[name].folds)
        for number, rival in enumerate(rivals, 1)
        for name in PROTOCOLS
    }


def by_model(predictions: Mapping[str, Predictions], count: int) -> list[dict[str, Predictions]]:
    """Return for each of `count` models its predictions by protocol. The rivals come last."""
    return [
        {name: predictions[f"{name} {number}" if number else name] for name in PROTOCOLS}
        for number in range(count)
    ]


def compare_models(
    names: Sequence[str],
    predictions: Sequence[Mapping[str, Predictions]],
    resampler: Resampler,
    progress: Progress,
) -> Comparison:
    """Return the ranking of some models, and the difference between every two.

    `predictions` has, for each of the `names`, that model's predictions by protocol.
    """
    metric = resampler.metric
    scores = []
    for name, by_protocol in zip(names, predictions):
        estimates = [resampler.score(by_protocol[protocol].values) for protocol in PROTOCOLS]
        scores.append(Scores(name, *estimates))
    # As (models, protocols), with the sign that makes higher better.
    merit = metric.sign * np.array([[score.random.value, score.spatial.value] for score in scores])
    better_models = (merit[None] > merit[:, None]).sum(axis=1)
    ranks = (better_models + 1).tolist()
    order = np.argsort(-merit[:, 1], kind="stable").tolist()

    index_pairs = [*combinations(order, 2)]
    pairs = {}
    for first, second in index_pairs:
        differences = [
            paired_difference(
                predictions[first][protocol],
                predictions[second][protocol],
                resampler,
                len(index_pairs),
            )
            for protocol in PROTOCOLS
        ]
        pairs[first, second] = Pair(names[first], names[second], *differences)

    standings = []
    for index in order:
        behind = (
            Estimate(0.0, 0.0, 0.0, 0.0) if index == order[0] else pairs[order[0], index].spatial
        )
        summaries = {
            protocol: summarise(resampler.labels, predictions[index][protocol], metric)
            for protocol in PROTOCOLS
        }
        model_scores = scores[index]
        random_rank, spatial_rank = ranks[index]
        standings.append(
            Standing(
                model_scores.name,
                model_scores.random.value,
                model_scores.spatial.value,
                random_rank,
                spatial_rank,
                behind,
                summaries,
            )
        )
        progress.note(
            "{name}: random {random} (rank {random_rank}), spatial {spatial} (rank "
            "{spatial_rank}).",
            name=model_scores.name,
            random=metric.text(model_scores.random.value, 3),
            random_rank=random_rank,
            spatial=metric.text(model_scores.spatial.value, 3),
            spatial_rank=spatial_rank,
        )
    if not all(map(shows_training_noise, predictions[0].values())):
        progress.warn(
            "A protocol has only one fit of each model, so its intervals leave out the luck of "
            "training, and are too narrow. Add repeats."
        )
    all_pairs = tuple(pairs.values())
    finding = sentences(_leader(standings), *_changes(standings, all_pairs))
    progress.note(finding)
    return Comparison(tuple(standings), tuple(scores[index] for index in order), all_pairs, finding)


def _leader(standings: Sequence[Standing]) -> str:
    """Say which model is best under spatial folds, and how clearly."""
    best = standings[0].name
    tied = [standing.name for standing in standings[1:] if not standing.behind.low > 0]
    if not tied:
        return tr("Under spatial folds, {best} is clearly the best.", best=best)
    return tr(
        "Under spatial folds, {best} scores best, but these labels cannot tell it from {others}.",
        best=best,
        others=listed(tied),
    )


def _changes(standings: Sequence[Standing], pairs: Sequence[Pair]) -> list[str]:
    """Say what random folds would have shown otherwise."""

    def named(chosen: list[tuple[str, str]]) -> str:
        over = (tr("{first} over {second}", first=first, second=second) for first, second in chosen)
        return listed(over, 6)

    moved = [
        standing.name for standing in standings if standing.random_rank != standing.spatial_rank
    ]
    lines = [tr("The ranking is the same under both protocols.")]
    if moved:
        lines = [
            tr("The ranking changes between the protocols for: {models}.", models=listed(moved))
        ]
    reversed_pairs = [
        (pair.second, pair.first) for pair in pairs if pair.random.high < 0 < pair.spatial.low
    ]
    if reversed_pairs:
        text = tr("Random folds clearly favour {pairs}, and spatial folds clearly the reverse.")
        lines.append(text.format(pairs=named(reversed_pairs)))
    tied = [pair for pair in pairs if not pair.spatial.low > 0]
    only_random = [
        (tied_pair.first, tied_pair.second) for tied_pair in tied if tied_pair.random.low > 0
    ]
    only_random += [
        (tied_pair.second, tied_pair.first) for tied_pair in tied if tied_pair.random.high < 0
    ]
    if only_random:
        lines.append(tr("Only random folds clearly favour {pairs}.", pairs=named(only_random)))
    return lines
