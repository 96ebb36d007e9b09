"""Cross-validation that holds out dates, alone or together with places (Meyer et al. 2018).

The dates are cut into periods, which are dealt to folds as blocks are. A fold's `Clearance` has
each sample's distance to its tests, or -1 if it may not train.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..arrays import Array, crosstab, renumber
from ..autocorrelation.within_class import residual_semivariogram
from ..errors import InputError
from ..geo.distance_metric import Ground
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from ..samples.samples import Samples
from .buffers import LEAST_TRAINING, Clearance, affordable_buffer, clearance
from .config import SplitConfig, Stream
from .fold_assignment import assign_folds
from .split import TRAINING_ONLY, Split

#: More periods narrow the intervals, and lose more training samples to the buffer.
PERIODS_PER_FOLD = 4


class Timeline:
    """The samples' dates, from which it draws folds of periods and keeps a buffer in time.

    They are treated as points on a line, so that ranges and buffers are found as in space.
    """

    def __init__(self, samples: Samples, config: SplitConfig, progress: Progress) -> None:
        if samples.days is None:
            raise InputError("To hold out dates, give the labels' TIME_FIELD.")
        self._samples = samples
        self._config = config
        self._progress = progress
        on_axis = np.column_stack([samples.days, 0 * samples.days])
        self._sites = Sites(on_axis, Ground("days"))
        dates, self._date = np.unique(samples.days, return_inverse=True)
        if len(dates) < config.least_folds:
            raise InputError(
                "The samples have {dates}, too few for {folds} folds. Lower FOLDS.",
                dates=counted(len(dates), "date"),
                folds=config.least_folds,
            )
        #: In days: the buffer that was given, or else the range of the residuals in time.
        self.reach = config.time_buffer or 0.0
        if config.time_buffer is None:
            on_line = replace(samples, sites=self._sites)
            self.reach = residual_semivariogram(on_line, progress.quiet()).reach
        most = min(PERIODS_PER_FOLD * config.folds, len(dates))
        # As many periods as fit, if each is twice as long as `reach`.
        fitting = np.ptp(dates) / (2 * self.reach) if self.reach else most
        self._periods = int(np.clip(fitting, config.least_folds, most))
        progress.note(
            "The dates are held out in {periods}.", periods=counted(self._periods, "period")
        )

    def splitter(
        self, places: Callable[[int], Split | None] | None
    ) -> Callable[[int], Split | None]:
        """Return a function from the number of a random draw to a split of the dates.

        With `places`, which draws spatial splits, each fold tests its own dates at its own places.
        """

        def draw_split(draw: int) -> Split | None:
            generator = self._config.generator(Stream.DATES, draw)
            period = self._date * self._periods // (self._date.max() + 1)
            strata = self._samples.labels.strata()
            dates = Split(period, assign_folds(period, strata, self._config, generator))
            if places is None:
                return replace(dates, crossed=(dates,))
            spatial = places(draw)
            return None if spatial is None else _crossed(dates, spatial, generator)

        return draw_split

    def keep_apart(
        self, splits: Sequence[Split], in_space: Sequence[Sequence[Clearance]]
    ) -> tuple[list[tuple[Clearance, ...]], float, str]:
        """Return each split's clearances with the buffer in time applied, its days, and its reason.

        `in_space` has each split's spatial clearances. Samples too near in time get -1 in them.
        """
        in_time = [
            [self._clearance(split, fold) for fold in folds]
            for split, folds in zip(splits, in_space)
        ]
        all_folds = [fold for folds in in_time for fold in folds]
        width = self.reach
        reason = tr("as given")
        if self._config.time_buffer is None:
            width = affordable_buffer(all_folds, self._samples.labels, self.reach, self._sites)
            reason = tr("the range of the residuals in time")
            if width < self.reach:
                reason = tr("the widest that leaves enough samples and classes to train on")
        if min(np.count_nonzero(fold.beyond(width)) for fold in all_folds) < LEAST_TRAINING:
            raise InputError("A fold has no dates left to train on. Lower TIME_BUFFER.")
        self._progress.note(
            "Buffer in time: {days}, {reason}.",
            days=self._sites.ground.length(width),
            reason=reason,
        )
        buffered = []
        for spatial_folds, temporal_folds in zip(in_space, in_time):
            combined = tuple(
                replace(spatial, distance=np.where(temporal.beyond(width), spatial.distance, -1))
                for spatial, temporal in zip(spatial_folds, temporal_folds)
            )
            buffered.append(combined)
        return buffered, width, reason

    def _clearance(self, split: Split, in_space: Clearance) -> Clearance:
        """Return a fold's clearance in days. What shares its periods or blocks may not train."""
        in_time = clearance(self._sites, in_space.number, split.fold == in_space.number, 1)
        for component in split.crossed:
            in_time.distance[component.fold == in_time.number] = -1
        in_time.distance[~in_space.beyond(0)] = -1
        return in_time


def _crossed(dates: Split, places: Split, generator: np.random.Generator) -> Split:
    """Return the split that tests a sample only where its date and its place have the same fold.

    Folds of dates are first paired with the folds of places that have most of their samples.
    """
    size = max(dates.fold.max(), places.fold.max()) + 1
    shared = crosstab(dates.fold, places.fold, (size, size))[1:, 1:]
    jittered = shared * generator.uniform(0.5, 1, shared.shape)
    _, paired = linear_sum_assignment(jittered, maximize=True)
    new_number = np.append(TRAINING_ONLY, paired + 1)
    dates = replace(dates, block_fold=new_number[dates.block_fold])
    # A block is now one period at one spatial block.
    block = renumber(places.block * (dates.block.max() + 1) + dates.block)
    fold: Array = np.zeros(block.max() + 1, int)
    fold[block] = np.where(dates.fold == places.fold, places.fold, TRAINING_ONLY)
    return Split(block, fold, crossed=(dates, places))
