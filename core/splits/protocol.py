"""What the user asks of a split."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..errors import InputError

MAX_FOLDS = 250
MAX_WINDOW = 101


class Method(IntEnum):
    GRID = 0


class Dealing(IntEnum):
    BALANCED = 0
    SYSTEMATIC = 1
    CHECKERBOARD = 2
    HOLD_OUT = 3


class Stream(IntEnum):
    """Independent random streams, so that one step's draws never shift another's."""

    SPLIT = 0
    RANDOM_FOLDS = 1
    MATCHED_FOLDS = 2


@dataclass(frozen=True)
class Protocol:
    """Sizes are in ground units. None is chosen from the data; a buffer of 0 is no buffer."""

    method: Method = Method.GRID
    block_size: float | None = None
    buffer: float | None = None
    window: int = 1
    folds: int = 5
    repeats: int = 5
    seed: int = 0
    dealing: Dealing = Dealing.BALANCED
    test_share: float = 0.2

    def __post_init__(self) -> None:
        check_buffer(self.buffer, self.window)
        if self.block_size is not None and not 0 < self.block_size < np.inf:
            raise InputError("BLOCK_SIZE must be above 0. Leave it unset to have it chosen.")
        if not 2 <= self.folds <= MAX_FOLDS:
            raise InputError(f"FOLDS is {self.folds}. Give a number from 2 to {MAX_FOLDS}.")
        if self.repeats < 1 or self.seed < 0:
            raise InputError("REPEATS must be 1 or more, and SEED 0 or more.")
        if not 0 < self.test_share < 1:
            raise InputError(f"TEST_SHARE is {self.test_share}. Give a share between 0 and 1.")

    @property
    def piles(self) -> int:
        """How many groups the blocks are dealt to."""
        return 2 if self.dealing in (Dealing.CHECKERBOARD, Dealing.HOLD_OUT) else self.folds

    def generator(self, stream: Stream, draw: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, draw])


def check_buffer(buffer: float | None, window: int) -> None:
    if buffer is not None and not 0 <= buffer < np.inf:
        raise InputError("BUFFER must be 0 or more. Leave it unset to have it chosen.")
    if window % 2 == 0 or not 1 <= window <= MAX_WINDOW:
        raise InputError(
            f"WINDOW is {window}, but a window has a centre pixel. "
            f"Give an odd number from 1 to {MAX_WINDOW}."
        )
