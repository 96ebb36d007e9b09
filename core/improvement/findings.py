"""What an improvement has found, for its log, report and record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..evaluation.forecasts import predicted_from
from ..language import tr
from ..phrases import listed, sentences
from ..statistics.resampling import Estimate, Resampler
from ..unlabelled.radiometry import Radiometry
from ..unlabelled.second_date import SecondDate
from .candidates import Candidate
from .predictors import Importance
from .recipe import Recipe, recipe_of
from .search import Outcome


@dataclass(frozen=True)
class Tried:
    """A candidate, and its `gain` over the plain model."""

    name: str
    gain: Estimate
    weight: float


@dataclass(frozen=True)
class Improvement:
    """The `gain` is how much better `after` is than `before`, whichever way the metric runs."""

    before: Estimate
    after: Estimate
    gain: Estimate
    keeps_plain: bool
    recipe: Recipe
    tried: list[Tried]
    importance: list[Importance]
    radiometry: Radiometry | None
    #: Whether the map is of other ground than the labels.
    elsewhere: bool

    @property
    def features_used(self) -> str:
        """Joined as a shell takes a list."""
        return ";".join(each.name for each in self.importance if each.used)

    @property
    def finding(self) -> str:
        if self.keeps_plain:
            return tr("Nothing did better than the plain model, so the map is made with that.")
        names = [member.name for member in self.recipe.members]
        if len(names) == 1:
            changes = [tr("The map is made with: {model}.", model=names[0])]
        else:
            changes = [tr("The map averages: {models}.", models=tr("; ").join(names))]
        if self.recipe.dropped:
            text = tr("Left out, since they help only beside the labels: {names}.")
            changes.append(text.format(names=listed(self.recipe.dropped)))
        if self.recipe.normalises:
            changes.append(
                tr("The target shows the same ground, so its gains and offsets were undone.")
            )
        return sentences(*changes)


def recalled_improvement(record: dict[str, Any], file: str) -> Improvement:
    """Return what a record of `improve` has found."""
    recipe = recipe_of(record, file)
    saved = record["improvement"]

    def estimate(of: dict[str, Any]) -> Estimate:
        return Estimate(*np.array([of[key] for key in ("value", "low", "high", "error")], float))

    def importance(of: dict[str, Any]) -> Importance:
        random, spatial = np.array([of["random"], of["spatial"]], float)
        return Importance(of["name"], random, spatial, of["smooth"], of["used"])

    fit = saved["radiometry"]
    return Improvement(
        estimate(saved["before"]),
        estimate(saved["after"]),
        estimate(saved["gain"]),
        saved["keeps_plain"],
        recipe,
        [Tried(each["name"], estimate(each["gain"]), each["weight"]) for each in saved["tried"]],
        [*map(importance, saved["importance"])],
        fit and Radiometry(*(np.array(fit[key]) for key in ("order", "gain", "offset"))),
        saved["elsewhere"],
    )


def improvement_of(
    outcome: Outcome,
    candidates: Sequence[Candidate],
    importance: list[Importance],
    resampler: Resampler,
    date: SecondDate | None,
    elsewhere: bool,
) -> Improvement:
    labels, graded, plain = resampler.labels, resampler.metric.needs_grades, outcome.weights is None
    weights = np.eye(len(candidates))[0] if outcome.weights is None else outcome.weights
    before, after, *others = (
        predicted_from(each, bool(labels.classes), graded).values
        for each in (outcome.before, outcome.after, *outcome.candidates)
    )
    recipe = Recipe(
        tuple(replace(c, weight=w) for c, w in zip(candidates, weights.tolist()) if w),
        tuple(each.name for each in importance if not each.used),
        tuple(each.name for each in importance if each.smooth),
        date is not None and not plain,
        tested=outcome.tested,
    )
    return Improvement(
        resampler.score(before),
        resampler.score(after),
        resampler.difference(after, before),
        plain,
        recipe,
        [
            Tried(each.name, resampler.difference(made, before), weight)
            for each, made, weight in zip(candidates, others, weights.tolist())
        ],
        importance,
        date.radiometry if date else None,
        elsewhere,
    )
