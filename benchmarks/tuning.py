"""Choosing the constants of core/unlabelled/tuned.py, with and without each source of data."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares, minimize
from truth_runs import Run

from geoholdout.core.arrays import Array
from geoholdout.core.statistics.metrics import all_metrics
from geoholdout.core.unlabelled.area_score import ExpectedLosses
from geoholdout.core.unlabelled.tuned import TunedConstants

#: The pixels of each run that tuning looks at.
PIXELS = 600
#: Intervals are chosen by the interval score (Gneiting and Raftery 2007) at this level. For
#: classes it is the highest at which an interval within one image stays under 0.32 wide. For
#: numbers it is above 95 %, since a few sources understate what a new one can do.
LEVEL_OF_AREAS = {False: 0.92, True: 0.97}
#: The share of the true numbers that pixels' intervals must hold in each layout.
COVER_OF_PIXELS = 0.88
#: Each constant of the losses' level: where its search starts, its bounds, and how far it may
#: move for the cost of one miss of `USUAL_MISS`. A pixel far from the labels is never as sure.
LEVEL = {
    "opinion_error": (0.06, 0.02, 0.2, 0.02),
    "own_share": (0.5, 0, 1, 0.3),
    "remote": (0.2, 0.1, 2, 0.5),
    "elsewhere": (0.1, 0, 2, 0.5),
    "ruled_out": (0.01, 0, 4, 0.5),
    "other_mix": (0.01, 0, 4, 0.5),
    "patchy_near": (0.01, 0, 4, 0.5),
    "patchy_remote": (0.01, 0, 8, 1.5),
}
LEVEL_OF_NUMBERS = {**LEVEL, "opinion_error": (0.25, 0.1, 0.6, 0.08)}
#: In accuracy, and as a share of an RMSE. Larger misses count by their size, not their square.
USUAL_MISS = {False: 0.03, True: 0.1}
#: Each constant of an area's interval: where its search starts, and its bounds.
INTERVAL = {
    "errors": (2.0, 1.0, 4.0),
    "far_good": (1.0, 0.0, 2.0),
    "far_bad": (1.2, 0.9, 3.0),
    "unfamiliar": (0.8, 0.5, 2.0),
    "other_ground": (0.6, 0.0, 1.7),
}
INTERVAL_OF_CLASSES = {**INTERVAL, "always": (0.25, 0.22, 1.0), "dissent": (0.7, 0.0, 2.0)}
INTERVAL_OF_NUMBERS = {**INTERVAL, "step": (0.9, 0.0, 2.0), "always": (0.5, 0.0, 2.0)}
MARGINS = (0, 0.1, 0.2, 0.3, 0.4)
START = TunedConstants(0.06, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)


class Tuner:
    """Sets first the losses' level, then an area's interval, then a pixel's.

    The runs are all of classes or all of numbers, and of models that all have doubts or none.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = [r for r in runs if not (r.fixed or r.expected.extrapolation.is_too_far)]
        self._numbers = runs[0].numbers
        self._has_doubt = runs[0].expected.pixels.predicted.doubt is not None
        self._metric = all_metrics()[runs[0].key]
        self._truth = np.array([run.truth[run.key] for run in self._runs])
        self._unit = self._truth if self._numbers else 1
        self._layout = np.array([run.layout for run in self._runs])
        self._some = [self._thinned(run) for run in self._runs]

    def without(self, family: str | None) -> TunedConstants:
        """Return the best constants on all sources but one."""
        used = np.array([run.family != family for run in self._runs])
        level = self._fitted_level(used)
        expected = [replace(each, tuned=level) for each, _ in self._some]
        tuned = self._fitted_interval(level, expected, used)
        if not (self._numbers and self._has_doubt):
            return tuned
        tried = [
            replace(tuned, wider=wider, wider_remote=remote)
            for wider, remote in itertools.product(MARGINS, MARGINS)
        ]
        return min(tried, key=lambda each: self._cost_of_margins(each, used))

    def _fitted_level(self, used: Array) -> TunedConstants:
        """Return the constants that miss the true scores least, by robust least squares."""
        level = dict(LEVEL_OF_NUMBERS if self._numbers else LEVEL)
        unused = []
        if not self._has_doubt:
            unused += ["own_share", "ruled_out"]
        if self._numbers:
            unused += ["ruled_out", "other_mix", "patchy_near", "patchy_remote"]
        level = {name: each for name, each in level.items() if name not in unused}
        start, low, high, room = np.transpose([*level.values()])
        usual = USUAL_MISS[self._numbers]

        def tuned(values: Array) -> TunedConstants:
            return replace(START, **dict(zip(level, values.tolist())))

        def misses(values: Array) -> Array:
            stated = self._metric.of_loss(self._mean_losses(tuned(values)))
            own = ((stated - self._truth) / self._unit)[used] / usual
            return np.append(own, (values - start) / room)

        found = least_squares(
            misses, start, bounds=(low, high), x_scale=room, loss="soft_l1", ftol=1e-4
        )
        return tuned(found.x.round(2))

    def _thinned(self, run: Run) -> tuple[ExpectedLosses, Array]:
        rows = np.flatnonzero(run.is_known)
        rows = np.random.default_rng(0).permutation(rows)[:PIXELS]
        return replace(run.expected, pixels=run.expected.pixels.take(rows)), run.at_pixels.values[
            rows
        ]

    def _mean_losses(self, tuned: TunedConstants) -> Array:
        return np.array([replace(each, tuned=tuned).losses.mean() for each, _ in self._some])

    def _fitted_interval(
        self, level: TunedConstants, expected: list[ExpectedLosses], used: Array
    ) -> TunedConstants:
        """Return the constants with the best interval score: width, plus a price for each miss."""
        interval = INTERVAL_OF_NUMBERS if self._numbers else INTERVAL_OF_CLASSES
        start, least, most = np.transpose([*interval.values()])
        price = 2 / (1 - LEVEL_OF_AREAS[self._numbers])
        scale = np.log if self._numbers else np.asarray
        truth = scale(self._truth[used])
        own = [*itertools.compress(expected, used)]

        def tuned(values: Array) -> TunedConstants:
            return replace(level, **dict(zip(interval, values.tolist())))

        def cost(values: Array) -> float:
            constants = tuned(values)
            losses = np.array([each.loss_ends(self._metric, constants) for each in own])
            low, high = scale(np.sort(self._metric.of_loss(losses), axis=1).T)
            outside = np.maximum(low - truth, 0) + np.maximum(truth - high, 0)
            return float(
                np.mean(high - low + price * outside) + 0.01 * np.sum((values - start) ** 2)
            )

        simplex = np.vstack([start, start + 0.4 * np.eye(len(start))])
        options = {"xatol": 0.02, "fatol": 1e-4, "initial_simplex": simplex}
        bounds = [*zip(least, most)]
        found = minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options)
        return tuned(found.x.round(2))

    def _cover_of_pixels(self, tuned: TunedConstants) -> Array:
        return np.array([pixel_cover(replace(e, tuned=tuned), truth) for e, truth in self._some])

    def _cost_of_margins(self, tuned: TunedConstants, used: Array) -> float:
        covers = self._cover_of_pixels(tuned)
        lacking = max(COVER_OF_PIXELS - self._worst_layout(covers, used), 0)
        return float(covers[used].mean() + 100 * lacking)

    def _worst_layout(self, values: Array, used: Array) -> float:
        layouts = np.unique(self._layout[used])
        return float(min(values[used & (self._layout == each)].mean() for each in layouts))


def left_out(runs: Sequence[Run], tuned_on: Sequence[Run] = ()) -> list[TunedConstants]:
    """Return for each run the constants that were chosen without its source.

    They are chosen on the runs `tuned_on`, or else on the `runs` themselves.
    """
    chosen = {}
    for numbers in {run.numbers for run in runs}:
        tuner = Tuner([run for run in tuned_on or runs if run.numbers == numbers])
        for family in {run.family for run in runs if run.numbers == numbers}:
            chosen[numbers, family] = tuner.without(family)
    return [chosen[run.numbers, run.family] for run in runs]


def pixel_cover(expected: ExpectedLosses, truth: Array) -> float:
    """Return the share of the known true numbers that the pixels' intervals hold."""
    margins = expected.margins(expected.losses, expected.pixels)
    known = ~np.isnan(truth)
    return float(np.mean((np.abs(truth - expected.pixels.predicted.values) <= margins)[known]))
