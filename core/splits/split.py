"""One split of the samples: each sample is in a spatial block, and each block in a fold."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, crosstab
from .tiling import Tiling

#: The fold of blocks that are never tested, as in a hold-out split.
TRAINING_ONLY = 0


@dataclass(frozen=True)
class Fold:
    """The indices of the samples that one model is tested and trained on."""

    number: int
    test: Array
    train: Array
    #: Where the training set was cut to a fixed size, all the samples that could have trained.
    pool: Array | None = None

    @property
    def allowed(self) -> Array:
        """The indices of all samples that may train, before any cut to a fixed size."""
        return self.train if self.pool is None else self.pool

    @cached_property
    def training_key(self) -> bytes:
        """A hash that is equal for folds that train on the same samples."""
        return hashlib.sha256(self.train.astype(np.int64).tobytes()).digest()


@dataclass(frozen=True)
class Split:
    """The blocks and folds of one repeat of a cross-validation, before any buffer."""

    #: Each sample's block, from 0.
    block: Array
    #: Each block's fold, from 1, or `TRAINING_ONLY`.
    block_fold: Array
    #: For blocks that are tiles: the tiling, and each block's cell in it.
    tiling: Tiling | None = None
    cells: Array | None = None
    #: For a split within each class: whether each sample is in a compact training patch.
    trains: Array | None = None
    #: And its control: a fold that trains on as many samples, but scattered.
    control: Fold | None = None
    #: Where dates are held out: the split of the dates, and that of the places if they are too.
    crossed: tuple[Split, ...] = ()

    @cached_property
    def fold(self) -> Array:
        """Each sample's fold."""
        return self.block_fold[self.block]

    @property
    def numbers(self) -> list[int]:
        """The numbers of the folds that have test samples."""
        return [fold for fold in np.unique(self.fold).tolist() if fold != TRAINING_ONLY]

    def agreement(self, other: Split) -> float:
        """Return the share of tested samples that keep their fold in `other`, whatever its number.

        For splits within each class, it is the share of training samples that train in both.
        """
        if self.trains is not None and other.trains is not None:
            return float(other.trains[self.trains].mean())
        table = crosstab(self.fold, other.fold, (self.fold.max() + 1, other.fold.max() + 1))
        return float(table[1:, 1:].max(axis=1).sum() / table[1:].sum())
