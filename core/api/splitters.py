"""The splits as scikit-learn cross-validators. They run the code that the QGIS algorithms run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..autocorrelation.within_class import residual_semivariogram
from ..errors import InputError
from ..geo.sites import Sites
from ..progress import Progress
from ..samples.samples import Samples
from ..samples.task import Task
from ..splits.account import account_for
from ..splits.buffers import left_out_folds
from ..splits.config import Assignment, Method, SplitConfig
from ..splits.distances import default_map_points, distance_from
from ..splits.methods import UNSIZED
from ..splits.plan import Plan, Scene, plan_splits
from ..splits.split import Fold
from .places import as_samples, as_sites, warning_progress


class SpatialKFold:
    """What all k-fold splitters take.

    `places` holds projected x and y, a row per sample, or comes from `from_degrees` or
    `from_pixels`. `block_size` and `buffer` are in its units; None is chosen from the range of the
    X and y that `split` gets. `groups` stay whole where they fit in a block. `assignment` is
    "balanced", "systematic", "checkerboard", "hold_out" (of `test_share`) or "leave_one_out".
    """

    method = Method.GRID

    def __init__(
        self,
        places: Sites | ArrayLike,
        *,
        n_splits: int = 5,
        n_repeats: int = 1,
        block_size: float | None = None,
        buffer: float | None = None,
        window: int = 1,
        groups: ArrayLike | None = None,
        assignment: str = "balanced",
        test_share: float = 0.2,
        n_clusters: int | None = None,
        spectral_weight: float = 0.0,
        prediction_places: Sites | ArrayLike | None = None,
        seed: int = 0,
    ) -> None:
        if assignment.upper() not in Assignment.__members__:
            known = ", ".join(name.lower() for name in Assignment.__members__)
            raise InputError(
                "assignment is {assignment!r}. Choose one of: {known}.",
                assignment=assignment,
                known=known,
            )
        if block_size is not None and self.method in UNSIZED:
            raise InputError(
                "{splitter} makes its own blocks. Leave out block_size.",
                splitter=type(self).__name__,
            )
        if prediction_places is not None and self.method != Method.DISTANCE_MATCHED:
            raise InputError("Only DistanceMatchedKFold uses prediction_places. Leave it out.")
        self.sites, self.groups = as_sites(places), groups
        self.map_xy = None if prediction_places is None else as_sites(prediction_places).xy
        self.config = SplitConfig(
            method=self.method,
            block_size=block_size,
            buffer=buffer,
            window=window,
            folds=n_splits,
            repeats=n_repeats,
            seed=seed,
            assignment=Assignment[assignment.upper()],
            test_share=test_share,
            clusters=n_clusters,
            spectral_weight=spectral_weight,
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.sites)} places, {self.config})"

    def plan(
        self, X: Any, y: Any, groups: Any, task: Task, progress: Progress
    ) -> tuple[Samples, Plan]:
        """The samples in the core's own order, and their splits."""
        groups, config = self.groups if groups is None else groups, self.config
        samples = as_samples(self.sites, X, y, groups, task, progress)
        varies = np.ptp(samples.labels.values) or np.ptp(samples.features, axis=0).any()
        if config.buffer is None and config.method != Method.DISTANCE_MATCHED and not varies:
            raise InputError(
                "An automatic buffer is measured from the data. Give split() the samples' X and "
                "y, or give the splitter a buffer; buffer=0 means none."
            )
        scene = Scene(
            cache(partial(residual_semivariogram, samples, progress)),
            lambda: distance_from(
                default_map_points(samples.sites) if self.map_xy is None else self.map_xy,
                samples.sites,
            ),
        )
        return samples, plan_splits(samples, self.config, scene, progress)

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield training and test indices for every fold of every repeat."""
        progress = warning_progress()
        samples, plan = self.plan(X, y, groups, Task.AUTOMATIC, progress)
        if len(plan.splits) < self.config.most_repeats:
            raise InputError(
                "Only {count} distinct splits were found. Lower n_repeats to that.",
                count=len(plan.splits),
            )
        account_for(samples, plan, progress)
        for repeat in range(len(plan.splits)):
            yield from _in_callers_order(samples, plan.folds(repeat))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if self.config.assignment == Assignment.LEAVE_ONE_OUT:
            return sum(1 for _ in self.split(X, y, groups))
        tested = 1 if self.config.assignment == Assignment.HOLD_OUT else self.config.least_folds
        return tested * self.config.most_repeats


class GridKFold(SpatialKFold):
    """Square blocks."""


class HexagonKFold(SpatialKFold):
    """Hexagons that are `block_size` across the flats."""

    method = Method.HEXAGONS


class KMeansKFold(SpatialKFold):
    """`n_clusters` k-means clusters of the places, and of X by `spectral_weight`."""

    method = Method.K_MEANS


class RegionKFold(SpatialKFold):
    """Clusters as for `KMeansKFold`, but each hangs together."""

    method = Method.REGIONS


class SpatialGroupKFold(SpatialKFold):
    """Whole `groups`, such as fields, with a buffer."""

    method = Method.GROUPS


class DistanceMatchedKFold(SpatialKFold):
    """kNNDM, for a map at `prediction_places`: by default the image, or the places' hull."""

    method = Method.DISTANCE_MATCHED


class BufferedLeaveOneOut:
    """Test `n_samples` random samples one at a time, training on all beyond the buffer."""

    def __init__(
        self,
        places: Sites | ArrayLike,
        *,
        buffer: float,
        n_samples: int = 100,
        window: int = 1,
        seed: int = 0,
    ) -> None:
        self.sites, self.buffer, self.n_samples = as_sites(places), buffer, n_samples
        self.config = SplitConfig(buffer=buffer, window=window, seed=seed)

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        samples = as_samples(self.sites, X, y, None, Task.AUTOMATIC, warning_progress())
        folds = left_out_folds(samples.sites, self.n_samples, self.buffer, self.config)
        yield from _in_callers_order(samples, folds)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return min(self.n_samples, len(self.sites))


def _in_callers_order(samples: Samples, folds: list[Fold]) -> Iterator[tuple[Array, Array]]:
    row = np.asarray(samples.row)
    for fold in folds:
        yield np.sort(row[fold.train]), np.sort(row[fold.test])
