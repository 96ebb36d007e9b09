"""Choosing the constants of core/judging/tuned.py, with and without each source of data."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from judge_runs import JudgedRun
from scipy.optimize import least_squares, minimize
from scipy.special import expit

from geoholdout.core.arrays import Array
from geoholdout.core.judging.class_maps import ClassJudgement
from geoholdout.core.judging.number_maps import NumberJudgement
from geoholdout.core.judging.tuned import CLASSES, NUMBERS

#: The pixels of each run that tuning looks at.
PIXELS = 500
#: In accuracy, and in the log of an RMSE. Larger misses count by their size, not their square.
USUAL_MISS = {False: 0.03, True: 0.1}
#: Intervals are chosen for the fewest misses plus this price for their width: in accuracy, and as a
#: share of the stated RMSE. For classes it is the lowest at which they stay under 0.35 wide.
PRICE_OF_WIDTH = {False: 0.55, True: 0.12}
#: A miss counts in full from about so far outside, so that the search has a slope to follow.
SOFTNESS = {False: 0.015, True: 0.05}
#: The constants of the score, and of its interval, each with where its search starts.
SCORE = {False: {"agreeing": 0.3, "differing": 0.0, "leaning": 2.0}, True: {"leaning": 0.3}}
INTERVAL = {
    False: {
        "always": 0.08,
        "judges_bad": 0.8,
        "judges_good": 0.6,
        "better": 0.4,
        "better_leaning": 0.5,
        "better_unknown": 0.15,
    },
    True: {"better": 0.85, "better_leaning": 0.3, "worse": 0.3, "judges": 0.8},
}
#: The slopes that are tried for a pixel's own signs.
SLOPES = (0, 0.5, 1, 1.5, 2, 3)


def judgement(run: JudgedRun, tuned: Any) -> Any:
    """Return what the product would expect of a run's map with some constants."""
    return (NumberJudgement if run.numbers else ClassJudgement)(run.area, tuned)


def pairs(runs: Sequence[JudgedRun]) -> Iterator[tuple[int, int]]:
    """Yield the positions of every two maps of one case."""
    for _, own in itertools.groupby(range(len(runs)), lambda at: runs[at].case):
        yield from itertools.combinations(own, 2)


class Tuner:
    """Sets the score, its interval and the margin of a difference. The runs are of one task."""

    def __init__(self, runs: Sequence[JudgedRun]) -> None:
        self._runs = [_thinned(run) for run in runs if run.can_tell]
        self._numbers = runs[0].numbers

    def without(self, family: str | None) -> Any:
        """Return the best constants on all sources but one."""
        runs = [run for run in self._runs if run.family != family]
        tuned = self._fitted_score(runs)
        tuned = self._fitted_interval(runs, tuned)
        return replace(tuned, difference=self._margin_of_differences(runs, tuned))

    def with_signs(self, tuned: Any) -> Any:
        """Return constants with the slopes that best tell which pixels of a map are wrong."""
        for name in () if self._numbers else ("neighbours", "probability"):
            tried = [replace(tuned, **{name: slope}) for slope in SLOPES]
            tuned = min(tried, key=lambda each: np.mean([brier(r, each) for r in self._runs]))
        return tuned

    def _on_scale(self, losses: Any) -> Array:
        """Return mean losses as the share of wrong pixels, or as the log of an RMSE."""
        return np.log(np.maximum(losses, 1e-12)) / 2 if self._numbers else np.asarray(losses)

    def _true_losses(self, runs: Sequence[JudgedRun]) -> Array:
        return self._on_scale([run.truth**2 if self._numbers else 1 - run.truth for run in runs])

    def _fitted_score(self, runs: Sequence[JudgedRun]) -> Any:
        start, tuned = _as_vector(NUMBERS if self._numbers else CLASSES, SCORE[self._numbers])
        truth = self._true_losses(runs)

        def misses(values: Array) -> Array:
            constants = tuned(values)
            stated = self._on_scale([judgement(run, constants).loss for run in runs])
            return (stated - truth) / USUAL_MISS[self._numbers]

        return tuned(least_squares(misses, start, loss="soft_l1", ftol=1e-4).x.round(2))

    def _fitted_interval(self, runs: Sequence[JudgedRun], level: Any) -> Any:
        start, tuned = _as_vector(level, INTERVAL[self._numbers])
        truth = self._true_losses(runs)
        judged = [judgement(run, level) for run in runs]
        stated = self._on_scale([each.loss for each in judged])
        for each in judged:
            each.loss_ends()  # What does not depend on these constants is then cached.

        def cost(values: Array) -> float:
            constants = tuned(values)
            ends = [
                each.area.with_unknown(_retuned(each, constants).loss_ends()) for each in judged
            ]
            low, high = self._on_scale(ends).T
            misses = expit(np.maximum(low - truth, truth - high) / SOFTNESS[self._numbers])
            widths = np.exp(high - stated) - np.exp(low - stated) if self._numbers else high - low
            prior = 0.02 * np.sum((values / start - 1) ** 2)
            return float(np.mean(misses + PRICE_OF_WIDTH[self._numbers] * widths) + prior)

        simplex = np.vstack([start, start * (1 - 0.3 * np.eye(len(start)))])
        options = {"xatol": 0.01, "fatol": 1e-4, "initial_simplex": simplex}
        bounds = [(0, 2)] * len(start)
        found = minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options)
        return tuned(found.x.round(2))

    def _margin_of_differences(self, runs: Sequence[JudgedRun], tuned: Any) -> float:
        """Return the share of two maps' distance that holds 95 % of their differences' misses."""
        losses = np.array([judgement(run, tuned).loss for run in runs])
        stated = np.sqrt(losses) if self._numbers else 1 - losses
        misses = stated - [run.truth for run in runs]
        shares = []
        for first, second in pairs(runs):
            apart = runs[first].pixels.given.codes - runs[second].pixels.given.codes
            distance = np.sqrt(np.mean(apart**2)) if self._numbers else np.mean(apart != 0)
            shares.append(abs(misses[first] - misses[second]) / (distance or np.inf))
        return round(float(np.quantile(shares, 0.95)), 2)


def left_out(runs: Sequence[JudgedRun], tuned_on: Sequence[JudgedRun]) -> list[Any]:
    """Return for each run the constants that were chosen on other runs, without its source."""
    chosen = {}
    for numbers in {run.numbers for run in runs}:
        tuner = Tuner([run for run in tuned_on if run.numbers == numbers])
        for family in {run.family for run in runs if run.numbers == numbers}:
            chosen[numbers, family] = tuner.without(family)
    return [chosen[run.numbers, run.family] for run in runs]


def brier(run: JudgedRun, tuned: Any) -> float:
    """Return the mean squared error of the chances that a map's pixels are wrong."""
    known = run.pixels.can_be_judged
    is_wrong = run.pixels.given.codes != run.true_values
    chances = judgement(run, tuned).loss_at(run.pixels.take(known))
    return float(np.mean((chances - is_wrong[known]) ** 2))


def _as_vector(tuned: Any, start: dict[str, float]) -> tuple[Array, Callable[[Array], Any]]:
    """Return the first values of some constants, and what puts any values in their place."""
    return np.array([*start.values()]), lambda x: replace(tuned, **dict(zip(start, x.tolist())))


def _retuned(judged: Any, tuned: Any) -> Any:
    other = copy.copy(judged)
    vars(other)["tuned"] = tuned
    return other


def _thinned(run: JudgedRun) -> JudgedRun:
    first = np.arange(PIXELS)
    own = first[: len(run.area.plain)]
    area = replace(run.area, pixels=run.area.pixels.take(own), plain=run.area.plain[own])
    shared = first[: len(run.true_values)]
    return replace(
        run, area=area, pixels=run.pixels.take(shared), true_values=run.true_values[shared]
    )
