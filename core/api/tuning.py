"""Finding each cross-validation inside a caller's estimator, and making it spatial.

Random inner folds leak as outer ones do, so a search would choose the settings that overfit.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from ..arrays import Array
from ..autocorrelation.semivariogram import Semivariogram
from ..phrases import listed
from ..progress import Progress
from ..samples.labels.task import Task
from ..samples.samples import Samples
from ..splits.config import SplitConfig
from ..splits.methods import Method
from ..splits.plan import Scene, plan_splits
from .inner_folds import FoldMaker, Folds, InnerFolds, with_every_class
from .splitters import PlacedSplitter
from .tables import read_labels

#: What `cv=None` means in scikit-learn, but for the two kinds below.
DEFAULT_FOLDS = 5
#: For these it means leave-one-out by a formula, which no splitter can stand in for.
LEAVE_ONE_OUT_BY_DEFAULT = {"RidgeCV", "RidgeClassifierCV"}
#: For these it means no folds at all.
NO_FOLDS_BY_DEFAULT = {"ClassifierChain", "RegressorChain"}
#: These fit the estimators inside them on rows that they draw themselves.
RESAMPLING = {
    "AdaBoostRegressor",
    "BaseBagging",
    "BaseSuccessiveHalving",
    "IterativeImputer",
    "OneVsOneClassifier",
    "RANSACRegressor",
    "SelfTrainingClassifier",
}


@dataclass(frozen=True)
class InnerValidation:
    """An estimator that holds out rows during its fit."""

    owner: Any
    #: Whether its folds can be replaced by spatial ones.
    is_replaced: bool
    #: The nearest such estimator around it.
    enclosing: InnerValidation | None

    @property
    def name(self) -> str:
        """The owner's class."""
        return type(self.owner).__name__

    @property
    def cv(self) -> Any:
        """The owner's `cv`, as the caller has set it."""
        return self.owner.get_params(deep=False).get("cv")


@dataclass(frozen=True)
class CallersRows:
    """The labels and groups of all the caller's rows, as a splitter of their own takes them."""

    y: Array
    groups: Array | None

    @classmethod
    def of(cls, y: Any, groups: Any, task: Task) -> CallersRows:
        """Read them from any form that scikit-learn takes."""
        return cls(read_labels(y, task)[0], None if groups is None else np.asarray(groups))


@dataclass(frozen=True)
class Tuning:
    """Makes spatial folds within a training set. `rows` is None where the caller gave an image."""

    samples: Samples
    config: SplitConfig
    residual: Semivariogram
    rows: CallersRows | None
    #: The estimators that some fit of this process could give no spatial folds.
    stayed_random: set[str] = field(default_factory=set)

    def apply(self, estimator: Any, train: Array) -> None:
        """Give spatial inner folds to a clone that is about to be fitted on the samples `train`."""
        made: dict[int, InnerFolds] = {}
        for inner in list(inner_validations(estimator)):
            maker = self._maker(inner.cv) if inner.is_replaced else None
            if maker is None:
                continue
            enclosing = made.get(id(inner.enclosing))
            labels = self.samples.labels
            folds = InnerFolds(inner.name, maker, labels, train, enclosing, self.stayed_random)
            inner.owner.set_params(cv=folds)
            made[id(inner)] = folds

    def note_exceptions(self, progress: Progress) -> None:
        """Once the fits are made, name the estimators whose folds were random after all."""
        if self.stayed_random:
            progress.note(
                "In some fits, the inner folds of {names} had to stay random.",
                names=listed(sorted(self.stayed_random)),
            )

    def _maker(self, cv: Any) -> FoldMaker | None:
        if not isinstance(cv, PlacedSplitter):
            count = int(cv or DEFAULT_FOLDS)
            return FoldMaker(partial(self._automatic_folds, count), count)
        if self.rows is None or len(cv.sites) != len(self.rows.y):
            return None  # It has places of its own, and finds its rows by their values.
        make = partial(self._callers_folds, cv, self.rows)
        return FoldMaker(make, cv.config.least_folds, is_callers=True)

    def _automatic_folds(self, count: int, train: Array) -> Folds:
        method = Method.GROUPS if self.config.method == Method.GROUPS else Method.GRID
        config = SplitConfig(
            method, window=self.config.window, folds=count, repeats=1, seed=self.config.seed
        )
        samples = self.samples.take(train)
        scene = Scene(lambda: self.residual, lambda: np.empty(0))
        plan = plan_splits(samples, config, scene, Progress())
        return with_every_class([(fold.train, fold.test) for fold in plan.folds(0)], samples.labels)

    def _callers_folds(self, splitter: PlacedSplitter, given: CallersRows, train: Array) -> Folds:
        rows = np.asarray(self.samples.row)[train]
        groups = None if given.groups is None else given.groups[rows]
        return splitter.folds_among(rows, self.samples.features[train], given.y[rows], groups)


def tuning_for(
    estimator: Any,
    samples: Samples,
    config: SplitConfig,
    scene: Scene,
    rows: CallersRows | None,
    progress: Progress,
) -> Tuning | None:
    """Say which inner folds become spatial and which stay random. Return None if none changes."""
    found = list(inner_validations(estimator))
    plain = [inner for inner in found if not isinstance(inner.cv, PlacedSplitter)]
    replaced = dict.fromkeys(inner.name for inner in plain if inner.is_replaced)
    kept = dict.fromkeys(inner.name for inner in plain if _stays_random(inner))
    if replaced:
        progress.note(
            "The own folds of {names} would be random, so spatial ones replace them.",
            names=listed(replaced),
        )
    if kept:
        progress.note(
            "The inner folds of {names} stay random. The scores hold, but what is tuned on those "
            "folds may suit places near the labels best.",
            names=listed(kept),
        )
    if not any(inner.is_replaced for inner in found):
        return None
    return Tuning(samples, config, scene.find_range(), rows)


def inner_validations(
    part: Any, enclosing: InnerValidation | None = None, is_traced: bool = True
) -> Iterator[InnerValidation]:
    """Yield the estimators in `part` that hold out rows, each before those inside it.

    `part` is an estimator, or a parameter that may hold some, as the steps of a pipeline and the
    grid of a search do. `is_traced` says that the rows which reach it can be told.
    """
    if isinstance(part, (list, tuple, dict)):
        for each in part.values() if isinstance(part, dict) else part:
            yield from inner_validations(each, enclosing, is_traced)
        return
    kinds = {kind.__name__ for kind in type(part).__mro__}
    if isinstance(part, type) or not hasattr(part, "get_params") or "FrozenEstimator" in kinds:
        return
    parameters = part.get_params(deep=False)
    if _has_folds(parameters, kinds):
        is_traced = is_traced and _takes_spatial_folds(part, parameters["cv"], kinds)
        enclosing = InnerValidation(part, is_traced, enclosing)
        yield enclosing
    elif parameters.get("early_stopping") is True:
        yield InnerValidation(part, False, enclosing)
    inside = [value for name, value in parameters.items() if name != "cv"]
    yield from inner_validations(inside, enclosing, is_traced and not kinds & RESAMPLING)


def _has_folds(parameters: dict[str, Any], kinds: set[str]) -> bool:
    if "cv" not in parameters or isinstance(parameters["cv"], str):  # Such as "prefit".
        return False
    return parameters["cv"] is not None or not kinds & NO_FOLDS_BY_DEFAULT


def _takes_spatial_folds(estimator: Any, cv: Any, kinds: set[str]) -> bool:
    """Whether `cv` leaves the kind of folds open. A splitter that the caller chose is kept."""
    allowed = getattr(estimator, "_parameter_constraints", {}).get("cv", ["cv_object"])
    if "cv_object" not in allowed:  # As in the TargetEncoder of older versions.
        return False
    if cv is None:
        is_search = hasattr(estimator, "refit")
        is_scikit_learns = type(estimator).__module__.startswith("sklearn.")
        return (is_search or is_scikit_learns) and not kinds & LEAVE_ONE_OUT_BY_DEFAULT
    return isinstance(cv, PlacedSplitter) or (isinstance(cv, Integral) and int(cv) > 1)


def _stays_random(inner: InnerValidation) -> bool:
    """Folds that the caller has made of groups are not random."""
    return not inner.is_replaced and "Group" not in type(inner.cv).__name__
