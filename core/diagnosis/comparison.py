"""Several models on the same splits."""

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
    """`behind` is how far the model trails the best one under the spatial protocol."""

    name: str
    random: float
    spatial: float
    random_rank: int
    spatial_rank: int
    behind: Estimate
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
    """Models from the best spatial score down. The intervals of all `pairs` hold at once."""

    standings: tuple[Standing, ...]
    scores: tuple[Scores, ...]
    pairs: tuple[Pair, ...]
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
    """Return by protocol the predictions of a model, and of each of its rivals."""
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
    """Rank some models by their `predictions` under each protocol, and compare every two."""
    metric = resampler.metric
    scores = [
        Scores(name, *(resampler.score(own[arm].values) for arm in PROTOCOLS))
        for name, own in zip(names, predictions)
    ]
    merit = metric.sign * np.array([[each.random.value, each.spatial.value] for each in scores])
    ranks = ((merit[None] > merit[:, None]).sum(axis=1) + 1).tolist()
    order = np.argsort(-merit[:, 1], kind="stable").tolist()

    paired = [*combinations(order, 2)]
    pairs = {}
    for first, second in paired:
        differences = [
            paired_difference(
                predictions[first][arm], predictions[second][arm], resampler, len(paired)
            )
            for arm in PROTOCOLS
        ]
        pairs[first, second] = Pair(names[first], names[second], *differences)

    standings = []
    for at in order:
        behind = Estimate(0.0, 0.0, 0.0, 0.0) if at == order[0] else pairs[order[0], at].spatial
        summaries = {
            arm: summarise(resampler.labels, predictions[at][arm], metric) for arm in PROTOCOLS
        }
        own = scores[at]
        random_rank, spatial_rank = ranks[at]
        standings.append(
            Standing(
                own.name,
                own.random.value,
                own.spatial.value,
                random_rank,
                spatial_rank,
                behind,
                summaries,
            )
        )
        progress.note(
            "{name}: random {random} (rank {random_rank}), spatial {spatial} (rank "
            "{spatial_rank}).",
            name=own.name,
            random=metric.text(own.random.value, 3),
            random_rank=random_rank,
            spatial=metric.text(own.spatial.value, 3),
            spatial_rank=spatial_rank,
        )
    if not all(map(shows_training_noise, predictions[0].values())):
        progress.warn(
            "A protocol has only one fit of each model, so its intervals leave out the luck of "
            "training, and are too narrow. Add repeats."
        )
    every = tuple(pairs.values())
    finding = sentences(_leader(standings), *_changes(standings, every))
    progress.note(finding)
    return Comparison(tuple(standings), tuple(scores[at] for at in order), every, finding)


def _leader(standings: Sequence[Standing]) -> str:
    """Say which model is best under spatial folds, and how clearly."""
    best = standings[0].name
    level = [each.name for each in standings[1:] if not each.behind.low > 0]
    if not level:
        return tr("Under spatial folds, {best} is clearly the best.", best=best)
    return tr(
        "Under spatial folds, {best} scores best, but these labels cannot tell it from {others}.",
        best=best,
        others=listed(level),
    )


def _changes(standings: Sequence[Standing], pairs: Sequence[Pair]) -> list[str]:
    """Say what random folds would have shown otherwise."""

    def named(chosen: list[tuple[str, str]]) -> str:
        over = (tr("{first} over {second}", first=first, second=second) for first, second in chosen)
        return listed(over, 6)

    moved = [each.name for each in standings if each.random_rank != each.spatial_rank]
    lines = [tr("The ranking is the same under both protocols.")]
    if moved:
        lines = [
            tr("The ranking changes between the protocols for: {models}.", models=listed(moved))
        ]
    turned = [(p.second, p.first) for p in pairs if p.random.high < 0 < p.spatial.low]
    if turned:
        text = tr("Random folds clearly favour {pairs}, and spatial folds clearly the reverse.")
        lines.append(text.format(pairs=named(turned)))
    level = [pair for pair in pairs if not pair.spatial.low > 0]
    lost = [(p.first, p.second) for p in level if p.random.low > 0]
    lost += [(p.second, p.first) for p in level if p.random.high < 0]
    if lost:
        lines.append(tr("Only random folds clearly favour {pairs}.", pairs=named(lost)))
    return lines
