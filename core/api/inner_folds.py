"""Spatial folds for the cross-validation that an estimator runs inside its own fit."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError, InputWarning
from ..language import tr
from ..samples.labels.values import Labels
from .tables import row_count

#: Pairs of training and test indices, as scikit-learn takes them.
Folds = list[tuple[Array, Array]]


@dataclass(frozen=True)
class FoldMaker:
    """Makes the folds that stand in for one estimator's `cv`."""

    #: Splits some of the samples, and gives indices into them.
    make: Callable[[Array], Folds]
    count: int
    #: Whether it is a splitter that the caller chose, whose refusals are then theirs to hear.
    is_callers: bool = False


class InnerFolds:
    """A splitter for one `cv` inside an estimator, during one fit.

    scikit-learn gives it features, which a pipeline may have changed, and no places. But its rows
    can only be the fit's training set, or a training set of a cross-validation that encloses it.
    It tells those apart by their length and their labels.

    :param owner: The name of the estimator whose `cv` it is.
    :param labels: Those of all samples.
    :param train: The samples that the whole estimator is fitted on.
    :param enclosing: The folds of the nearest estimator around its owner that has any.
    :param stayed_random: Gets the owner's name if it had to make random folds after all.
    """

    def __init__(
        self,
        owner: str,
        maker: FoldMaker,
        labels: Labels,
        train: Array,
        enclosing: InnerFolds | None,
        stayed_random: set[str],
    ) -> None:
        self._owner = owner
        self._maker = maker
        self._stayed_random = stayed_random
        self._labels = labels
        self._train = train
        self._enclosing = enclosing
        self._made: dict[bytes, Folds] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> InnerFolds:
        """Let the clones of an estimator share the folds that have been made."""
        return self

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Yield the training and test indices of each fold."""
        count = row_count(X)
        found = {
            rows.tobytes(): rows
            for rows in self._possible_rows()
            if len(rows) == count and _agree(self._labels.take(rows), y)
        }
        if len(found) == 1:
            yield from self._folds(*found.values())
        else:
            yield from self._random_folds(count, y, tr("Its rows cannot be traced to places."))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the folds."""
        return self._maker.count if X is None else sum(1 for _ in self.split(X, y))

    def _possible_rows(self) -> Iterator[Array]:
        """Yield each set of samples that the owner may be fitted on."""
        if self._enclosing is None:
            yield self._train
            return
        for rows in self._enclosing._possible_rows():
            yield rows
            for train, _ in self._enclosing._folds(rows):
                yield rows[train]

    def _folds(self, rows: Array) -> Folds:
        key = rows.tobytes()
        if key not in self._made:
            try:
                self._made[key] = self._maker.make(rows)
            except InputError as error:
                if self._maker.is_callers:
                    raise
                values = self._labels.values[rows]
                self._made[key] = self._random_folds(len(rows), values, str(error))
        return self._made[key]

    def _random_folds(self, count: int, y: Any, cause: str) -> Folds:
        """Make the folds that scikit-learn would, and say so."""
        from sklearn.model_selection import check_cv

        text = tr("The inner folds of {owner} stay random. {cause}", owner=self._owner, cause=cause)
        warnings.warn(text, InputWarning, stacklevel=2)
        self._stayed_random.add(self._owner)
        splitter = check_cv(self._maker.count, y, classifier=self._labels.classes is not None)
        return list(splitter.split(np.zeros(count), y))


def with_every_class(folds: Folds, labels: Labels) -> Folds:
    """Deal over all folds the samples of each class that a fold would not train on.

    Stacking and calibration fail on a training set that lacks a class. scikit-learn's own folds
    are stratified, so they never do.
    """
    if labels.classes is None:
        return folds
    codes = labels.values
    lacking = [np.setdiff1d(codes, codes[train]) for train, _ in folds]
    dealt = np.flatnonzero(np.isin(codes, np.concatenate(lacking)))
    dealt = dealt[np.argsort(codes[dealt], kind="stable")]
    mended = []
    for number, (train, test) in enumerate(folds):
        tested = dealt[number :: len(folds)]
        train = np.setdiff1d(np.union1d(train, dealt), tested)
        test = np.union1d(np.setdiff1d(test, dealt), tested)
        mended.append((train, test))
    if any(len(test) == 0 for _, test in mended):
        raise InputError("Its classes lie at too few places.")
    return mended


def _agree(labels: Labels, y: Any) -> bool:
    """Whether y may be these labels, after classes were encoded or merged, or numbers rescaled."""
    if y is None:
        return True
    given = np.asarray(y).reshape(len(labels.values), -1)[:, 0]
    ranks = np.unique(given, return_inverse=True)[1]
    order = np.argsort(labels.values, kind="stable")
    steps = np.diff(ranks[order])
    if labels.classes is None:
        return bool((steps >= 0).all() or (steps <= 0).all())
    return not steps[np.diff(labels.values[order]) == 0].any()
