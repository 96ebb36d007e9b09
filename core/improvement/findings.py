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
from .search import SearchResult


@dataclass(frozen=True)
class TriedCandidate:
    """A candidate model, its `gain` over the plain one, and its `weight` in the chosen average."""

    name: str
    gain: Estimate
    weight: float


@dataclass(frozen=True)
class Improvement:
    """The model that `improve` has chosen, and its score beside that of the plain extra trees."""

    before: Estimate
    after: Estimate
    #: How much better `after` is than `before`, whichever way the metric runs.
    gain: Estimate
    keeps_plain: bool
    recipe: Recipe
    tried: list[TriedCandidate]
    importance: list[Importance]
    #: The gains and offsets of a second date that were undone, if any.
    radiometry: Radiometry | None
    #: Whether the map is of other ground than the labels.
    elsewhere: bool

    @property
    def features_used(self) -> str:
        """The names of the predictors that are used, joined by ";" as a shell takes a list."""
        return ";".join(each.name for each in self.importance if each.used)

    @property
    def finding(self) -> str:
        """A few translated sentences on which model makes the map, and what else has changed."""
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

    def estimate(entry: dict[str, Any]) -> Estimate:
        return Estimate(*np.array([entry[key] for key in ("value", "low", "high", "error")], float))

    def importance(entry: dict[str, Any]) -> Importance:
        random, spatial = np.array([entry["random"], entry["spatial"]], float)
        return Importance(entry["name"], random, spatial, entry["smooth"], entry["used"])

    radiometry = saved["radiometry"]
    return Improvement(
        estimate(saved["before"]),
        estimate(saved["after"]),
        estimate(saved["gain"]),
        saved["keeps_plain"],
        recipe,
        [
            TriedCandidate(each["name"], estimate(each["gain"]), each["weight"])
            for each in saved["tried"]
        ],
        [*map(importance, saved["importance"])],
        radiometry
        and Radiometry(*(np.array(radiometry[key]) for key in ("order", "gain", "offset"))),
        saved["elsewhere"],
    )


def improvement_of(
    outcome: SearchResult,
    candidates: Sequence[Candidate],
    importance: list[Importance],
    resampler: Resampler,
    date: SecondDate | None,
    elsewhere: bool,
) -> Improvement:
    """Return the improvement that a search's `outcome` shows, with intervals for its scores."""
    labels = resampler.labels
    graded = resampler.metric.needs_grades
    keeps_plain = outcome.weights is None
    weights = np.eye(len(candidates))[0] if outcome.weights is None else outcome.weights
    before, after, *of_candidates = (
        predicted_from(each, bool(labels.classes), graded).values
        for each in (outcome.before, outcome.after, *outcome.candidates)
    )
    recipe = Recipe(
        tuple(
            replace(candidate, weight=share)
            for candidate, share in zip(candidates, weights.tolist())
            if share
        ),
        tuple(each.name for each in importance if not each.used),
        tuple(each.name for each in importance if each.smooth),
        date is not None and not keeps_plain,
        tested=outcome.tested,
    )
    return Improvement(
        resampler.score(before),
        resampler.score(after),
        resampler.difference(after, before),
        keeps_plain,
        recipe,
        [
            TriedCandidate(each.name, resampler.difference(predicted, before), weight)
            for each, predicted, weight in zip(candidates, of_candidates, weights.tolist())
        ],
        importance,
        date.radiometry if date else None,
        elsewhere,
    )
