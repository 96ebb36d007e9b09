"""Guessing whether labels that are written as numbers are class codes or measurements.

The rules are heuristics on the distinct values and how often each occurs. Where they do not tell,
the user is asked.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from scipy.stats import chi2, poisson

from ...arrays import Array
from ...errors import InputError
from ...phrases import figure

#: More distinct whole numbers than this are measurements.
MOST_CODES = 100
#: Up to so many distinct values are taken for measurements only if most occur just once.
FEW_CODES = 20
#: Labels may be Poisson counts unless a chi-squared test refutes it at this level.
POISSON_LEVEL = 0.005


class Task(IntEnum):
    """What the labels are: classes (classification), numbers (regression), or yet to be guessed."""

    AUTOMATIC = 0
    CLASSES = 1
    NUMBERS = 2


def guess_task(values: Array, counts: Array, is_float: bool) -> Task:
    """Return the task that sorted distinct `values` and their `counts` show; AUTOMATIC if none.

    Class codes are whole, few, and used again and again. `is_float` says that the values are stored
    with decimals.
    """
    if are_measurements(values, counts):
        return Task.NUMBERS
    for task in (_as_cover(values, is_float), _as_counts(values, counts)):
        if task is not None:
            return task
    return Task.AUTOMATIC if _may_be_poisson(values, counts) else Task.CLASSES


def are_measurements(values: Array, counts: Array) -> bool:
    """Return whether sorted distinct `values`, with these `counts`, are surely no class codes.

    That is so for fractions, and for more values than a legend has.
    """
    if (values != np.round(values)).any() or len(values) > MOST_CODES:
        return True
    if len(values) <= FEW_CODES:
        single_share = np.mean(counts == 1)
        return len(values) > 10 and bool(single_share > 0.75)
    seldom_repeated = counts.mean() < 3
    gapless = len(values) > 0.8 * (values[-1] - values[0] + 1)  # As per-cent cover is.
    # The histogram is smooth if its autocorrelation at lag 1 is above one half.
    deviations = counts - counts.mean()
    is_smooth = deviations[1:] @ deviations[:-1] > deviations @ deviations / 2
    tails_off = counts[-1] <= 2 and is_smooth  # As counts do.
    return bool(seldom_repeated or tails_off or (gapless and len(values) > 50))


def undecided(values: Array, origin: str) -> InputError:
    """Return the error that asks the user whether the sorted `values` are classes or numbers."""
    return InputError(
        "{origin} holds {count} whole numbers from {lowest} to {highest}, which may be class "
        "codes, or measurements such as counts or per-cent cover. Set TASK to classes or to "
        "numbers.",
        origin=origin,
        count=len(values),
        lowest=figure(values[0]),
        highest=figure(values[-1]),
    )


def _as_cover(values: Array, is_float: bool) -> Task | None:
    """Return NUMBERS for per cent in steps of 5, 10 or 20, AUTOMATIC if it may be, and else None.

    Land-cover legends count in tens too, but from 10.
    """
    step = np.gcd.reduce(values.astype(np.int64))
    if len(values) < 6 or step not in (5, 10, 20) or values[0] < 0 or values[-1] > 100:
        return None
    possible_values = np.ptp(values) / step + 1
    if len(values) < 0.8 * possible_values:
        return None
    if (is_float and values[0] == 0) or len(values) > 11:
        return Task.NUMBERS
    return Task.AUTOMATIC if values[0] == 0 or (is_float and len(values) > 8) else None


def _as_counts(values: Array, counts: Array) -> Task | None:
    """Return NUMBERS for labels that are plainly counts, AUTOMATIC if they may be, and else None.

    Counts have one peak, from which they thin out to a few high values.
    """
    total = counts.sum()
    lowest = values[0]
    if len(values) < (8 if lowest == 1 else 5) or np.ptp(values) > 2 * len(values):
        return None
    histogram = np.bincount((values - lowest).astype(np.int64), counts)
    peak = int(histogram.argmax())
    thins_out = counts[-1] <= max(2, total / 50) and counts[-2:].sum() <= max(5, total / 16)
    if total < 30 or not thins_out or histogram[peak] > 0.8 * total or (lowest == 1 and peak == 0):
        return None
    # From either end, the histogram must rise to its peak with no dip beyond counting noise.
    for slope in (histogram[: peak + 1], histogram[peak:][::-1]):
        highest_yet = np.maximum.accumulate(slope)
        tolerance = 2.5 * np.sqrt(highest_yet + slope) + highest_yet / 10
        if (highest_yet - slope > tolerance).any():
            return None
    # Classes are often numbered from the commonest down, so a peak at the start proves nothing.
    plain = total >= 100 and peak > 1 and len(values) >= (10 if lowest == 1 else 7)
    return Task.NUMBERS if plain else Task.AUTOMATIC


def _may_be_poisson(values: Array, counts: Array) -> bool:
    """Return whether the labels fit a Poisson distribution.

    Small counts have too few values for a shape, but class shares seldom fit this well.
    """
    total = counts.sum()
    if total < 200 or values[0] < 0 or len(values) < (4 if values[0] == 0 else 7):
        return False
    if values[-1] > 2 * len(values):
        return False
    histogram = np.bincount(values.astype(np.int64), counts)
    mean = values @ counts / total
    expected = total * poisson.pmf(np.arange(len(histogram)), mean)
    # Pearson's statistic with 1 added to each divisor, plus what is expected above the last value.
    misfit = ((histogram - expected) ** 2 / (expected + 1)).sum() + total - expected.sum()
    return bool(chi2.sf(misfit, len(histogram) - 2) > POISSON_LEVEL)
