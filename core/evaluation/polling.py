"""Each pixel's class from no more trees and models than it takes to settle it.

The trees of a forest are independent draws, so the first few are a poll of all. A pixel leaves the
poll once its leading class is ahead by some standard errors. Whether it does depends on its own
votes alone, so its class is the same in any tile and on any thread.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, take_rows

#: The trees of a forest that vote first. Each further round doubles their number.
FIRST_TREES = 8
#: A lead of so many standard errors is safe.
SAFE_LEAD = 2.0
#: The standard deviation of the lead by a model that has not been asked, about that by the others.
DISSENT = 0.4
#: A model without trees takes about as long as this many.
COST_WITHOUT_TREES = 40


@dataclass(frozen=True)
class Voter:
    """One model in a weighted average of classifiers."""

    #: Gives the chances at some rows by a slice of its trees, shaped (rows, classes).
    chances: Callable[[Array, slice], Array]
    #: The number of its trees, or 0 for a model that answers as a whole.
    trees: int
    weight: float = 1.0


def poll(
    voters: Sequence[Voter], rows: Array, tolerance: float = 0.0, head_start: Array | None = None
) -> Array:
    """Return each row's chances of the classes, as they stood when its class was settled.

    With a `tolerance`, a class is settled once no other could end more than that ahead of it.
    A `head_start`, shaped (classes, rows), is a part of the chances that is known before the poll.
    The voters share what it leaves of 1.
    """
    sizes = np.array([max(voter.trees, 1) for voter in voters])
    weights = np.array([voter.weight for voter in voters]) / sum(voter.weight for voter in voters)
    asked = np.zeros(len(voters), int)
    #: By voter that has been asked: the sums of its votes, with a column for each open row.
    sums: dict[int, Array] = {}
    open_rows = np.arange(len(rows))
    settled = None
    for number, trees in _rounds(voters):
        votes = np.multiply(
            voters[number].chances(rows, trees).T, trees.stop - trees.start, order="C"
        )
        sums[number] = sums[number] + votes if number in sums else votes
        asked[number] = trees.stop
        shares = weights / weights[asked > 0].sum()
        chances = np.sum(
            [voter_sums * (shares[index] / asked[index]) for index, voter_sums in sums.items()],
            axis=0,
        )
        voters_share: Array | float = 1.0
        if head_start is not None:
            voters_share = 1 - head_start.sum(axis=0)
            chances *= voters_share
            chances += head_start
        if settled is None:
            settled = chances
        else:
            settled[:, open_rows] = chances

        first, second = highest_two(chances)
        # The trees are drawn without replacement, so a forest that has all voted adds nothing.
        sampling_variance = sum(
            shares[index] ** 2 * (1 / asked[index] - 1 / sizes[index]) for index in sums
        )
        unasked_variance = (DISSENT * weights[asked == 0].sum()) ** 2
        variance = voters_share**2 * (sampling_variance * (first + second) + unasked_variance)
        undecided = np.flatnonzero((first - second + tolerance) ** 2 < SAFE_LEAD**2 * variance)
        if len(undecided) == 0:
            break
        open_rows = open_rows[undecided]
        rows = take_rows(rows, undecided)
        sums = {index: voter_sums.take(undecided, axis=1) for index, voter_sums in sums.items()}
        if head_start is not None:
            head_start = head_start.take(undecided, axis=1)
    return np.asarray(settled).T


def _rounds(voters: Sequence[Voter]) -> Iterator[tuple[int, slice]]:
    """Yield who votes next, with which trees: those who remove the most variance for their cost."""
    asked = [0] * len(voters)

    def next_size(number: int) -> int:
        trees = voters[number].trees
        size = max(2 * asked[number], FIRST_TREES)
        # From four fifths of a forest on, all of it votes.
        return size if 5 * size < 4 * trees else max(trees, 1)

    def worth(number: int) -> float:
        voter = voters[number]
        size = next_size(number)
        variance_removed = 1 / asked[number] - 1 / size if asked[number] else DISSENT**2
        cost = size - asked[number] if voter.trees else COST_WITHOUT_TREES
        return voter.weight**2 * variance_removed / cost

    while waiting := [
        index for index, voter in enumerate(voters) if asked[index] < max(voter.trees, 1)
    ]:
        number = max(waiting, key=worth)
        trees = slice(asked[number], next_size(number))
        asked[number] = trees.stop
        yield number, trees


def highest_two(chances: Array) -> tuple[Array, Array]:
    """Return the highest and the second highest value of each column."""
    first = np.zeros_like(chances[0])
    second = np.zeros_like(chances[0])
    for row in chances:
        np.maximum(second, np.minimum(first, row), out=second)
        np.maximum(first, row, out=first)
    return first, second
