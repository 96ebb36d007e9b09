"""A label budget: a fixed number of training samples of each class in every fold, as in papers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, members
from ..errors import InputError
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.samples import Samples
from .config import SplitConfig, Stream
from .methods import Method
from .split import Fold

#: A class gives at most this share of its samples to a count per class.
MOST_SHARE = 0.25
#: The share of each class that trains within its own fields, unless a budget is set.
USUAL_SHARE = 0.1


@dataclass(frozen=True)
class Budget:
    """How many samples of each stratum train: of each class, or each quantile bin of numbers."""

    #: Each sample's stratum.
    strata: Array
    #: Each stratum's number of training samples.
    counts: Array
    config: SplitConfig

    def limit(self, fold: Fold, repeat: int) -> Fold:
        """Return the fold with its training samples cut at random to the budget.

        The samples' random order is the same at any buffer, so a wider one changes few of them.
        """
        generator = np.random.default_rng([self.config.seed, Stream.BUDGET, repeat, fold.number])
        priority = generator.random(len(self.strata))
        shuffled = fold.train[np.argsort(priority[fold.train])]
        kept = []
        for index in members(self.strata[shuffled]):
            stratum = self.strata[shuffled[index[0]]]
            kept.append(shuffled[index[: self.counts[stratum]]])
        return Fold(fold.number, fold.test, np.sort(np.concatenate(kept)), pool=fold.train)

    def random_fold(self, repeat: int) -> Fold:
        """Return a fold that trains on the budget, drawn from anywhere, and tests all the rest."""
        indices = np.arange(len(self.strata))
        train = self.limit(Fold(0, indices[:0], indices), repeat).train
        return Fold(1, np.setdiff1d(indices, train), train)


def budget_for(samples: Samples, config: SplitConfig, progress: Progress) -> Budget | None:
    """Return the budget that the settings ask for, and log it; or None if they ask for none."""
    labels = samples.labels
    share = config.train_share
    if not share and config.method == Method.WITHIN_CLASS:
        share = USUAL_SHARE
    if not (config.train_per_class or share):
        return None
    if labels.classes is None and (config.train_per_class or config.method == Method.WITHIN_CLASS):
        raise InputError(
            "The labels are numbers, so they have no classes to train within. Choose blocks as "
            "METHOD, and give a label budget as TRAIN_SHARE."
        )
    strata = labels.strata()
    sizes = np.bincount(strata)
    if config.train_per_class:
        wanted = np.minimum(sizes * MOST_SHARE, config.train_per_class)
    else:
        wanted = sizes * (share or 0) + 0.5  # So it is rounded to the nearest.
    counts = np.maximum(wanted, 1).astype(np.int64)
    progress.note(
        "Each model trains on {samples}, where its fold has them.",
        samples=counted(counts.sum(), "sample"),
    )
    small_strata = np.flatnonzero(counts < (config.train_per_class or 0))
    if len(small_strata):
        class_code = labels.values[np.unique(strata, return_index=True)[1]]
        names = [
            f"{samples.class_names[class_code[stratum]]}: {counts[stratum]}"
            for stratum in small_strata[np.argsort(class_code[small_strata])]
        ]
        progress.note(
            "Small classes train on a quarter of their samples: {names}.", names=listed(names, 30)
        )
    return Budget(strata, counts, config)
