"""Infers which points were deleted from a sampling plan, from the rows that remain.

A whole plan numbers its sites from 1, and its weights add up to 1. A point that the labeller passed
over is "skipped", and widens the intervals. One that was merely not reached does not.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .allocation import for_check_points

#: Weights that were stored in full add up to 1 this closely.
PRECISION = 1e-6
#: Deleted last points count as skipped if the habit of skipping explains them with this chance.
LEAST_CHANCE = 0.01
#: With more gaps for each point, and nothing else to show a loss, sites are names and no count.
MOST_GAPS = 1
#: Each gap must take at least the smallest weight over this, or the weights show no loss.
WEIGHT_SLACK = 100


@dataclass(frozen=True)
class Deleted:
    """How many points are gone, and how many of them, with what weight, count as skipped."""

    count: int = 0
    skipped: int = 0
    skipped_weight: float = 0.0
    #: How many points each stratum had, if that can be told.
    sizes: Array | None = None


def find_deleted(
    site: Array | None, stratum: Array, weight: Array, tried: Array, class_share: Array
) -> Deleted:
    """Return what a plan has lost. The arrays have a value for each of its remaining points.

    A point that is missing before the last one that was `tried` was passed over. A long run that
    is missing after it was not reached. Without `site` there is no telling, so all were skipped.
    `class_share` is the share of the map that has the point's class, or NaN.
    """
    if not tried.any():
        return Deleted()
    if site is not None and not _is_numbering(site):
        site = None
    gaps = 0 if site is None else int(site.max()) - len(site)
    lost_weight = 1 - weight.sum()
    if lost_weight < weight.min() * max(gaps, 1) / WEIGHT_SLACK:
        # The weights show no such loss, so they are not as the plan gave them.
        if site is None or not 0 < gaps <= MOST_GAPS * len(site):
            return Deleted()
        skipped = _count_skipped(site, tried, gaps)
        return Deleted(gaps, skipped, float(skipped * weight.mean()))
    sizes = _planned_sizes(stratum, weight, class_share)
    if sizes is not None:
        count = int(sizes.sum()) - len(weight)
    elif not gaps and lost_weight <= _rounding(weight):
        return Deleted()
    elif lost_weight <= gaps * weight.max() + PRECISION:
        count = gaps
    else:
        count = round(lost_weight / weight.mean())
    count = max(count, gaps, 1)
    skipped = count if site is None else _count_skipped(site, tried, count)
    return Deleted(count, skipped, float(lost_weight * skipped / count), sizes)


def _is_numbering(site: Array) -> bool:
    """Return whether the sites are distinct whole numbers from 1 up."""
    return bool((site >= 1).all() and (site % 1 == 0).all() and len(np.unique(site)) == len(site))


def _count_skipped(site: Array, tried: Array, deleted: int) -> int:
    """Return how many of the `deleted` points count as skipped.

    Those before the last point that was tried always do. The rest do if no later point remains, and
    the rate of skipping so far could explain them.
    """
    last = site[tried].max()
    passed_over = int(last - (site <= last).sum())
    is_explained = (passed_over / last) ** (deleted - passed_over) >= LEAST_CHANCE
    return deleted if is_explained and site.max() == last else passed_over


def _planned_sizes(stratum: Array, weight: Array, class_share: Array) -> Array | None:
    """Return the strata's sizes at which the weights add up to 1 again, if any fit."""
    strata, first, present = np.unique(stratum, return_index=True, return_counts=True)
    for sizes in _possible_sizes(stratum, weight, class_share):
        fits = len(sizes) == len(strata) and (sizes >= present).all()
        if fits and abs(sizes @ weight[first] - 1) < PRECISION:
            return sizes
    return None


def _possible_sizes(stratum: Array, weight: Array, class_share: Array) -> Iterator[Array]:
    """Yield the strata's sizes for a sampling plan of this very map, and then for check points."""
    strata, first = np.unique(stratum, return_index=True)
    by_class = np.zeros(len(strata))
    np.fmax.at(by_class, np.searchsorted(strata, stratum), class_share / weight)
    yield np.round(by_class).astype(np.int64)
    fewest = int(1 / weight[first].sum()) * len(strata)
    for count in range(max(fewest, 1), fewest + len(strata) + 1):
        yield for_check_points(count, len(strata))


def _rounding(weight: Array) -> float:
    """Return how far the sum may be off, if a spreadsheet has cut the weights to a few decimals."""
    decimals = next((d for d in range(1, 9) if (weight.round(d) == weight).all()), 9)
    return len(weight) * 10.0**-decimals / 2
