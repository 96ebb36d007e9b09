"""Training jobs as files: job_NN.npz, with labels on the image's grid.

A job is one training set and the pixels to predict, for a model that the user trains elsewhere.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array
from ...evaluation.sample_table import SampleTable
from ...splits.export import class_codes, sample_codes
from ...splits.split import Fold

MANIFEST = "manifest.json"
#: The names of the arrays for the image, and for a target image: labelled pixels, and others.
TO_PREDICT = (("test", "unlabelled"), ("target", "target_unlabelled"))


@dataclass(frozen=True)
class Training:
    """One job: a training set, and what its model must predict."""

    number: int
    #: The names of the cross-validations that it serves.
    tests: tuple[str, ...]
    seed: int
    fold: Fold
    #: The rows of the table to predict.
    rows: Array
    #: Whether its predictions are there.
    done: bool = False

    @property
    def name(self) -> str:
        """Its file's name without the ending, such as job_01."""
        return f"job_{self.number:02}"

    @property
    def train(self) -> int:
        """The number of its training samples."""
        return len(self.fold.train)

    @property
    def fingerprint(self) -> str:
        """A hash of the rows that it trains on and predicts, by which it is known again."""
        both = np.concatenate([self.fold.train, [-1], self.rows]).astype("<i8")
        return hashlib.sha256(both.tobytes()).hexdigest()


@dataclass(frozen=True)
class JobFiles:
    """Turns the rows of a table of samples into the arrays of the jobs' files."""

    table: SampleTable
    #: The (rows, columns) of the labelled image, and of the target.
    shapes: tuple[tuple[int, int], tuple[int, int]]
    #: How many of the table's classes, from the first, can be learnt. 0 for numbers.
    classes: int

    @cached_property
    def codes(self) -> Array:
        """The code that the files give to each class that can be learnt."""
        return class_codes(self.table.labels)[: self.classes]

    def rows_of(self, training: Training, image: int, labelled: bool) -> Array:
        """Return the rows that a job predicts on an image: 0 for the labelled one, 1 the target.

        They are either those that are `labelled`, or the others.
        """
        rows = training.rows[self.table.places[training.rows, 0] == image]
        has_label = rows < len(self.table.labels.values)
        return rows[has_label == labelled]

    def write(
        self, training: Training, validation: Array, apart: Array, pretrain: Array, folder: Path
    ) -> None:
        """Write a job, with the parts of its training set, and the mask for its pre-training."""
        parts = {"train": training.fold.train, "validation": validation, "train_apart": apart}
        arrays: dict[str, Any] = {name: self._labels(rows, 0) for name, rows in parts.items()}
        for image, (tested, unlabelled) in enumerate(TO_PREDICT):
            rows = self.rows_of(training, image, labelled=True)
            others = self.rows_of(training, image, labelled=False)
            if len(rows) or image == 0:
                arrays[tested] = self._labels(rows, image)
            if len(others):
                arrays[unlabelled] = np.zeros(self.shapes[image], bool)
                arrays[unlabelled][tuple(self.table.places[others, 1:].T)] = True
        names = np.array((self.table.labels.classes or ())[: self.classes], str)
        np.savez_compressed(
            folder / f"{training.name}.npz",
            **arrays,
            pretrain=pretrain,
            protocols=np.array(training.tests, str),
            class_codes=self.codes,
            class_names=names,
            seed=training.seed,
        )

    def _labels(self, rows: Array, image: int) -> Array:
        """Return an image with the labels of some rows, and elsewhere 0, or NaN for numbers.

        Of several samples in one pixel, the last is written.
        """
        labels = (
            np.zeros(self.shapes[image], np.int32)
            if self.classes
            else np.full(self.shapes[image], np.nan)
        )
        labels[tuple(self.table.places[rows, 1:].T)] = sample_codes(self.table.labels)[rows]
        return labels


@dataclass(frozen=True)
class Jobs:
    """The jobs of a folder, and how far they are done."""

    trainings: list[Training]
    #: How many have no predictions yet.
    left: int
    #: Whether any of those could change the verdict.
    provisional: bool
