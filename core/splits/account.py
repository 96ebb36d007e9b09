"""A summary of what a spatial cross-validation does to the samples, for logs, reports and records.

It counts the samples of each fold, and finds the classes that are tested without being trained on.
A `Plan` holds the split of each repeat, and the buffer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ..arrays import Array
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.labels.values import Labels
from ..samples.samples import Samples
from .config import SplitConfig
from .plan import Choice, Plan
from .split import Fold


@dataclass(frozen=True)
class FoldCounts:
    """The samples that one fold tests, trains on and leaves out: by class, or one count in all."""

    number: int
    #: The number of blocks that it tests.
    blocks: int
    test: Array
    train: Array
    #: Those that are neither tested nor trained on, as in the buffer.
    buffered: Array


@dataclass(frozen=True)
class SplitSummary:
    """The summary of a `Plan`. `folds` describes one repeat; the shares cover all of them."""

    config: SplitConfig
    repeats: int
    #: Whether the user gave the blocks ready-made.
    given: bool
    block_size: Choice | None
    buffer: Choice
    #: Whether the buffer falls short of the autocorrelation range.
    narrowed: bool
    folds: tuple[FoldCounts, ...]
    #: The share of the samples that a fold trains on, on average.
    training_share: float
    #: The share of test samples whose class is absent from their fold's training samples.
    unseen_share: float | None
    unseen_by_class: Array | None
    #: The names of the classes that are not `assessable`.
    not_assessable: tuple[str, ...]
    time_buffer: Choice | None


def summarise_plan(
    samples: Samples, plan: Plan, progress: Progress, repeat: int = 0
) -> SplitSummary:
    """Return the summary of a plan, with the folds of one `repeat`, and log its main figures."""
    labels = samples.labels
    counts = [_count(samples, fold, plan.splits[repeat].block) for fold in plan.folds(repeat)]
    all_folds = [fold for index in range(len(plan.splits)) for fold in plan.folds(index)]
    training_share = float(np.mean([len(fold.train) for fold in all_folds]) / len(samples))
    unseen_by_class = None
    not_assessable: tuple[str, ...] = ()
    if labels.classes:
        tested, unseen = count_unseen(labels, all_folds)
        unseen_by_class = unseen / np.where(tested, tested, np.nan)
        is_unassessable = ~assessable(labels, all_folds)
        not_assessable = tuple(compress(samples.class_titles, is_unassessable))
    progress.note(
        "{blocks:,} blocks are tested in {folds}. After the buffer, a fold trains on "
        "{training_share:.0%} of the samples on average.",
        blocks=sum(fold.blocks for fold in counts),
        folds=counted(len(counts), "fold"),
        training_share=training_share,
    )
    if not_assessable and not plan.within_class:
        progress.alert(
            "These classes are not assessable: {names}. When they are tested, they are mostly "
            "absent from training. Label them in more places.",
            names=listed(compress(samples.class_names, is_unassessable)),
        )
    return SplitSummary(
        config=plan.config,
        repeats=len(plan.splits),
        given=plan.given,
        block_size=plan.block_size,
        buffer=plan.buffer,
        narrowed=plan.narrowed,
        folds=tuple(counts),
        training_share=training_share,
        unseen_share=unseen_share(labels, all_folds),
        unseen_by_class=unseen_by_class,
        not_assessable=not_assessable,
        time_buffer=plan.time_buffer,
    )


def count_unseen(labels: Labels, folds: Sequence[Fold]) -> tuple[Array, Array]:
    """Return two counts per class: its test samples, and those whose fold trains without it."""
    size = len(labels.classes or ())
    tested = np.array([np.bincount(labels.values[fold.test], minlength=size) for fold in folds])
    trained = np.array([np.bincount(labels.values[fold.train], minlength=size) for fold in folds])
    return tested.sum(axis=0), (tested * (trained == 0)).sum(axis=0)


def unseen_share(labels: Labels, folds: Sequence[Fold]) -> float | None:
    """Return the share of test samples whose fold trains without their class; None for numbers."""
    if labels.classes is None:
        return None
    tested, unseen = count_unseen(labels, folds)
    return float(unseen.sum() / tested.sum())


def assessable(labels: Labels, folds: Sequence[Fold]) -> Array:
    """Tell for each class whether most of its test samples have it in their fold's training set."""
    tested, unseen = count_unseen(labels, folds)
    return 2 * unseen < tested


def _count(samples: Samples, fold: Fold, block: Array) -> FoldCounts:
    labels = samples.labels
    codes = labels.values if labels.classes else np.zeros(len(samples), int)
    total = np.bincount(codes)
    test = np.bincount(codes[fold.test], minlength=len(total))
    train = np.bincount(codes[fold.train], minlength=len(total))
    blocks = len(np.unique(block[fold.test]))
    return FoldCounts(fold.number, blocks, test, train, buffered=total - test - train)
