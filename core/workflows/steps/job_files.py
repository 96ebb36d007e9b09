"""A training as a file: job_NN.npz, with labels on the image's grid."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array
from ...evaluation.fit_plan import SampleTable
from ...splits.export import class_codes, sample_codes
from ...splits.split import Fold

MANIFEST = "manifest.json"
#: The names of the arrays for the image, and for a target image: labelled pixels, and others.
TO_PREDICT = (("test", "unlabelled"), ("target", "target_unlabelled"))


@dataclass(frozen=True)
class Training:
    """It serves the cross-validations `tests`, and predicts these `rows` of the table."""

    number: int
    tests: tuple[str, ...]
    seed: int
    fold: Fold
    rows: Array
    done: bool = False

    @property
    def name(self) -> str:
        return f"job_{self.number:02}"

    @property
    def train(self) -> int:
        return len(self.fold.train)

    @property
    def fingerprint(self) -> str:
        both = np.concatenate([self.fold.train, [-1], self.rows]).astype("<i8")
        return hashlib.sha256(both.tobytes()).hexdigest()


@dataclass(frozen=True)
class JobFiles:
    """`shapes` are the image's and the target's. The first `classes` of the table can be learnt."""

    table: SampleTable
    shapes: tuple[tuple[int, int], tuple[int, int]]
    classes: int

    @cached_property
    def codes(self) -> Array:
        return class_codes(self.table.labels)[: self.classes]

    def rows_of(self, training: Training, image: int, labelled: bool) -> Array:
        rows = training.rows[self.table.places[training.rows, 0] == image]
        return rows[(rows < len(self.table.labels.values)) == labelled]

    def write(
        self, training: Training, validation: Array, apart: Array, pretrain: Array, folder: Path
    ) -> None:
        """Write a job, with the parts of its training set, and the mask for its pre-training."""
        parts = {"train": training.fold.train, "validation": validation, "train_apart": apart}
        arrays: dict[str, Any] = {name: self._labels(rows, 0) for name, rows in parts.items()}
        for image, (tested, unlabelled) in enumerate(TO_PREDICT):
            rows, others = (self.rows_of(training, image, each) for each in (True, False))
            if len(rows) or not image:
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
        """Of several samples in one pixel, the last is written."""
        labels = (
            np.zeros(self.shapes[image], np.int32)
            if self.classes
            else np.full(self.shapes[image], np.nan)
        )
        labels[tuple(self.table.places[rows, 1:].T)] = sample_codes(self.table.labels)[rows]
        return labels


@dataclass(frozen=True)
class Jobs:
    """`left` counts the trainings that have no predictions yet."""

    trainings: list[Training]
    left: int
    provisional: bool
