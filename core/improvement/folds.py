"""The folds under which candidates are compared, and the widest window that they can afford."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..progress import Progress
from ..samples.samples import Samples
from ..splits.buffers import KEEP_CLASSES, LEAST_TRAINING, what_is_left
from ..splits.distances import clustering_of
from ..splits.methods import Method
from ..splits.plan import Plan, Scene, plan_splits
from ..splits.split import Fold
from .context import WINDOWS

#: Each fold's choice is made under the other folds, so there must be some, and not too many.
LEAST_FOLDS = 3
MOST_FOLDS = 10
#: A window must leave this share of the training samples of all folds.
KEEP_TRAINING = 0.6
#: It must also leave this share of the smallest training set.
KEEP_IN_FOLD = 0.3


def check_folds(plan: Plan) -> None:
    """Refuse a plan with too few or too many folds for nested cross-validation."""
    if not LEAST_FOLDS <= len(plan.folds(0)) <= MOST_FOLDS:
        raise InputError(
            "Improving takes {least} to {most} folds, and this split has {count:,}. Change FOLDS, "
            "METHOD or ASSIGNMENT.",
            least=LEAST_FOLDS,
            most=MOST_FOLDS,
            count=len(plan.folds(0)),
        )


def with_widest_window(
    samples: Samples, plan: Plan, scene: Scene, most: int | None, progress: Progress
) -> Plan:
    """Return the plan with the widest context window, up to `most`, that leaves enough training.

    No training sample's window overlaps a test sample's. Where that leaves too little,
    distance-matched folds get larger clusters, and then the window shrinks. If no window will do,
    the plan is returned as it is.
    """

    def left(tried: Plan) -> Array:
        return what_is_left(tried.clearances[0], samples.labels, tried.buffer.value)

    least = np.maximum(
        left(plan) * (KEEP_TRAINING, KEEP_CLASSES, KEEP_IN_FOLD), (0, 0, LEAST_TRAINING)
    )
    allowed = [window for window in WINDOWS if not most or window <= most]
    for window in reversed(allowed):
        for wider in _buffered(samples, plan, scene, window, progress):
            if wider.splits and (left(wider) >= least).all():
                return wider
    return plan


def regional_folds(samples: Samples, plan: Plan, scene: Scene, progress: Progress) -> list[Fold]:
    """Return folds in which knowing the place is of no use, for testing predictors.

    These are the plan's own, unless it is distance-matched and the labels are clustered.
    """
    if _is_automatic(plan) and clustering_of(samples.all_sites, scene.map_distances()).clustered:
        with suppress(InputError):
            far = _at_least(scene, samples.sites.diagonal)
            plan = plan_splits(samples, replace(plan.config, repeats=1), far, progress.quiet())
    return plan.folds(0)


def within(folds: Sequence[Fold], rows: Array) -> list[Fold]:
    """Return the folds cut down to some rows, without those left with too little to use."""
    parts = (
        Fold(f.number, np.intersect1d(f.test, rows), np.intersect1d(f.train, rows)) for f in folds
    )
    return [fold for fold in parts if len(fold.test) and len(fold.train) >= LEAST_TRAINING]


def _is_automatic(plan: Plan) -> bool:
    return plan.config.method == Method.DISTANCE_MATCHED and not plan.holds_dates


def _buffered(
    samples: Samples, plan: Plan, scene: Scene, window: int, progress: Progress
) -> Iterator[Plan]:
    """Yield the plans to try for a window: this one with a buffer, then one of larger clusters."""
    if not plan.holds_places or samples.sites.grid is None:
        return
    yield plan.with_window(samples.sites, window)
    if _is_automatic(plan):
        apart = _at_least(scene, window * max(samples.sites.grid.pixel_size))
        with suppress(InputError):
            yield plan_splits(samples, replace(plan.config, window=window), apart, progress.quiet())


def _at_least(scene: Scene, distance: float) -> Scene:
    """Return the scene as if no place of its map were nearer to a label than `distance`."""
    return replace(scene, map_distances=lambda: scene.map_distances().clip(distance))
