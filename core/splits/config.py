"""The settings of a spatial cross-validation, with their limits and checks."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..errors import InputError
from .methods import Method

#: Limits on the settings, so that a slip of the keyboard is refused and does not run for days.
MAX_FOLDS = 1000
MAX_WINDOW = 101
MAX_REPEATS = 100
#: Unless their number is set, repeats end once the answer is settled, or else after so many.
AUTOMATIC_REPEATS = 5
#: Samples times folds times repeats.
MAX_PLAN = 200_000_000
#: Samples times folds, where one sample or block is left out at a time.
_MAX_LEFT_OUT_PLAN = 20_000_000


class Assignment(IntEnum):
    """How blocks are dealt to folds."""

    #: By a search for even counts of each class.
    BALANCED = 0
    #: In turn, in reading order.
    SYSTEMATIC = 1
    CHECKERBOARD = 2
    #: One test set of about `test_share`.
    HOLD_OUT = 3
    #: One fold for each block.
    LEAVE_ONE_OUT = 4


class HoldOut(IntEnum):
    """What is new in a fold's test samples: their places, their dates, or both."""

    PLACES = 0
    DATES = 1
    BOTH = 2


class Stream(IntEnum):
    """Independent random streams, so that one step's draws never shift another's."""

    SPLIT = 0
    RANDOM_FOLDS = 1
    MATCHED_FOLDS = 2
    LEFT_OUT = 3
    CONTROL = 4
    SAME_MIX = 5
    BUDGET = 6
    DATES = 7


@dataclass(frozen=True)
class SplitConfig:
    """What the user asks of a split. Settings that are out of range or conflict are refused.

    Sizes are in ground units. None is chosen from the data; a buffer of 0 is no buffer.
    """

    method: Method = Method.GRID
    block_size: float | None = None
    buffer: float | None = None
    #: The side, in pixels, of the square that the model reads around each sample.
    window: int = 1
    folds: int = 5
    repeats: int | None = None
    seed: int = 0
    assignment: Assignment = Assignment.BALANCED
    test_share: float = 0.2
    #: For k-means and connected regions: how many, and the spectra's share in their likeness.
    clusters: int | None = None
    spectral_weight: float = 0.0
    #: The size of every training set, if it is limited: as a count or a share of each class.
    train_per_class: int | None = None
    train_share: float | None = None
    hold_out: HoldOut = HoldOut.PLACES
    #: In days.
    time_buffer: float | None = None
    #: Whether the model gets the means over its window. Others read the window themselves.
    window_means: bool = True
    #: Whether the bands are embeddings, each made from its window already, and so need no means.
    embeddings: bool = False

    def __post_init__(self) -> None:
        check_buffer(self.buffer, self.window)
        if self.block_size is not None and not 0 < self.block_size < np.inf:
            raise InputError("BLOCK_SIZE must be above 0. Leave it unset to have it chosen.")
        if not 2 <= self.folds <= MAX_FOLDS:
            raise InputError(
                "FOLDS is {folds}. Give a number from 2 to {limit}. For one training and one test "
                "set, choose the hold-out as the assignment.",
                folds=self.folds,
                limit=MAX_FOLDS,
            )
        if self.most_repeats < 1 or self.seed < 0:
            raise InputError("REPEATS must be 1 or more, and SEED 0 or more.")
        if not 0 < self.test_share < 1:
            raise InputError(
                "TEST_SHARE is {test_share}. Give a share between 0 and 1.",
                test_share=self.test_share,
            )
        if not 0 <= self.spectral_weight <= 1:
            raise InputError(
                "SPECTRAL_WEIGHT is {spectral_weight}. Give a share from 0 to 1.",
                spectral_weight=self.spectral_weight,
            )
        if (self.clusters or self.spectral_weight) and not self.clustering:
            raise InputError(
                "CLUSTERS and SPECTRAL_WEIGHT apply only to k-means and connected regions. Choose "
                "one of these as METHOD, or unset them."
            )
        if self.assignment == Assignment.CHECKERBOARD and self.method != Method.GRID:
            raise InputError("A checkerboard needs square blocks. Choose the grid METHOD.")
        self_assigning = (Method.DISTANCE_MATCHED, Method.WITHIN_CLASS)
        if self.assignment != Assignment.BALANCED and self.method in self_assigning:
            raise InputError("This METHOD deals its own blocks. Unset ASSIGNMENT.")
        if self.train_per_class is not None and (self.train_share or self.train_per_class < 1):
            raise InputError("Give TRAIN_PER_CLASS, from 1, or TRAIN_SHARE, but not both.")
        if self.train_share is not None and not 0 < self.train_share < 1:
            raise InputError("TRAIN_SHARE is a share between 0 and 1. For 10 %, give 0.1.")
        if self.embeddings and self.window == 1:
            raise InputError(
                "With EMBEDDINGS, give as WINDOW the side of the square that each pixel has seen."
            )
        self._check_dates()

    def _check_dates(self) -> None:
        if self.hold_out == HoldOut.PLACES and self.time_buffer is not None:
            raise InputError("TIME_BUFFER applies where dates are held out. Set HOLD_OUT.")
        if self.hold_out == HoldOut.DATES and (self.buffer or self.block_size):
            raise InputError(
                "With dates held out, all places train, so BUFFER and BLOCK_SIZE do not apply. "
                "Unset them, or hold out both."
            )
        if self.hold_out != HoldOut.PLACES and (
            self.method == Method.WITHIN_CLASS or self.assignment == Assignment.CHECKERBOARD
        ):
            raise InputError("This METHOD or ASSIGNMENT cannot hold out dates. Choose another.")

    @property
    def feature_window(self) -> int:
        """The side of the window whose band means are added to the features; 1 for none."""
        return self.window if self.window_means and not self.embeddings else 1

    @property
    def most_repeats(self) -> int:
        """The repeats that were asked for, or else the most that an automatic run makes."""
        return AUTOMATIC_REPEATS if self.repeats is None else self.repeats

    @property
    def clustering(self) -> bool:
        """Whether the blocks are k-means clusters or connected regions."""
        return self.method in (Method.K_MEANS, Method.REGIONS)

    @property
    def least_folds(self) -> int:
        """The fewest folds that the assignment makes. A hold-out's training blocks count as one."""
        return self.folds if self.assignment in (Assignment.BALANCED, Assignment.SYSTEMATIC) else 2

    def generator(self, stream: Stream, draw: int) -> np.random.Generator:
        """Return the random generator for one draw of one step, which depends only on the seed."""
        return np.random.default_rng([self.seed, stream, draw])


def check_buffer(buffer: float | None, window: int) -> None:
    """Refuse a negative or infinite buffer, and a window that is even or out of range."""
    if buffer is not None and not 0 <= buffer < np.inf:
        raise InputError("BUFFER must be 0 or more. Leave it unset to have it chosen.")
    if window % 2 == 0 or not 1 <= window <= MAX_WINDOW:
        raise InputError(
            "WINDOW is {window}, but a window has a centre pixel. Give an odd number from 1 to "
            "{limit}.",
            window=window,
            limit=MAX_WINDOW,
        )


def check_plan_size(samples: int, config: SplitConfig) -> None:
    """Refuse too many folds and repeats, each of which keeps a distance for every sample."""
    repeats = config.most_repeats
    if repeats > MAX_REPEATS or samples * config.least_folds * repeats > MAX_PLAN:
        raise InputError(
            "The limits are {repeats} repeats, and {limit:,} for samples times folds times "
            "repeats. With {samples:,} samples, lower FOLDS or REPEATS.",
            repeats=MAX_REPEATS,
            limit=MAX_PLAN,
            samples=samples,
        )


def check_fold_count(folds: int, samples: int, remedy: str) -> None:
    """Refuse too many leave-one-out folds, each of which keeps a list of its training samples."""
    most = min(MAX_FOLDS, max(_MAX_LEFT_OUT_PLAN // samples, 5))
    if folds > most:
        raise InputError(
            "Leaving out one at a time would take {folds:,} fits; with {samples:,} samples the "
            "limit is {most:,}. {remedy}",
            folds=folds,
            samples=samples,
            most=most,
            remedy=remedy,
        )
