"""The constants of a given map's score. `make judge` shows which ones real scenes would choose."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class TunedForClasses:
    """The first five move the log-odds that a pixel is right. The others are shares of the map."""

    #: Where a map that is free to differ from the judge agrees with it.
    agreeing: float
    #: Where it differs: always, and for each unit by which it leans to the judge.
    differing: float
    leaning: float
    #: For a pixel whose neighbours all have its class, and for one whose probability is 1.
    neighbours: float
    probability: float
    #: The interval adds these in quadrature: so much always, and so much of the judge's own
    #: interval, to its bad end and to its good one.
    always: float
    judges_bad: float
    judges_good: float
    #: To the good end it also adds so much of the room that the map has to be better than the
    #: judge: always, for each unit by which it leans to it, and if it has classes of its own.
    better: float
    better_leaning: float
    better_unknown: float
    #: The margin of two maps' difference, as a share of the pixels at which they differ.
    difference: float


@dataclass(frozen=True)
class TunedForNumbers:
    """The first four are correlations of the map's step from the judge with the judge's error."""

    #: For the estimate, and for the interval's good end: for each unit by which the map leans.
    leaning: float
    better_leaning: float
    #: For the good end always, and, negated, for the bad end.
    better: float
    worse: float
    #: The power to which the ends of the judge's own interval are taken, against its estimate.
    judges: float
    #: The margin of two maps' difference in RMSE, as a share of their distance from each other.
    difference: float


CLASSES = TunedForClasses(
    agreeing=0.47,
    differing=-0.12,
    leaning=1.76,
    neighbours=1.0,
    probability=0.5,
    always=0.11,
    judges_bad=0.8,
    judges_good=0.65,
    better=0.39,
    better_leaning=0.51,
    better_unknown=0.17,
    difference=0.84,
)
NUMBERS = TunedForNumbers(
    leaning=0.24,
    better_leaning=0.31,
    better=0.91,
    worse=0.37,
    judges=0.7,
    difference=0.75,
)
