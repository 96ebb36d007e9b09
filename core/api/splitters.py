"""The splits as scikit-learn cross-validators. They run the code that the QGIS algorithms run."""

from __future__ import annotations

from abc import ABC, abstractmethod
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
from ..samples.labels.task import Task
from ..samples.samples import Samples
from ..splits.account import summarise_plan
from ..splits.buffers import left_out_folds
from ..splits.config import Assignment, Method, SplitConfig
from ..splits.distances import default_map_points, distance_from
from ..splits.methods import UNSIZED
from ..splits.plan import Plan, Scene, plan_splits
from ..splits.split import Fold
from .inner_folds import Folds
from .options import unknown_choice
from .places import as_samples, as_sites, warning_progress
from .settings import default_settings
from .subsets import Seen, find_rows, recall, remember, remember_trainings
from .tables import row_count
from .vocabulary import WITH_SPLITTER, python_words


def split_config(
    *,
    method: str = "grid",
    n_splits: int = 5,
    n_repeats: int | None = 1,
    block_size: float | None = None,
    buffer: float | None = None,
    window: int = 1,
    embeddings: bool = False,
    assignment: str = "balanced",
    test_share: float = 0.2,
    n_clusters: int | None = None,
    spectral_weight: float = 0.0,
    train_per_class: int | None = None,
    train_share: float | None = None,
    seed: int = 0,
) -> SplitConfig:
    """Return the `SplitConfig` of these options, which have scikit-learn's names if it has any."""
    for option, value, kinds in (
        ("method", method, Method),
        ("assignment", assignment, Assignment),
    ):
        if value.upper() not in kinds.__members__:
            raise unknown_choice(option, value, [name.lower() for name in kinds.__members__])
    if block_size is not None and Method[method.upper()] in UNSIZED:
        raise InputError("This method makes its own blocks. Leave out block_size.")
    return SplitConfig(
        method=Method[method.upper()],
        block_size=block_size,
        buffer=buffer,
        window=window,
        embeddings=embeddings,
        folds=n_splits,
        repeats=n_repeats,
        seed=seed,
        assignment=Assignment[assignment.upper()],
        test_share=test_share,
        clusters=n_clusters,
        spectral_weight=spectral_weight,
        train_per_class=train_per_class,
        train_share=train_share,
    )


class PlacedSplitter(ABC):
    """A scikit-learn splitter that knows where its samples lie, also for a subset of them."""

    def __init__(self, places: Sites | ArrayLike, config: SplitConfig, X: Any = None) -> None:
        self.sites = as_sites(places)
        self.config = config
        self._brought = Seen(None if X is None else remember(self.sites, X))

    def __getstate__(self) -> dict[str, Any]:
        """A copy may go to another process, which has seen no rows."""
        return {**vars(self), "_brought": self._seen()}

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield training and test indices for every fold of every repeat."""
        rows = self.rows_of(X, y)
        folds = self.folds_among(rows, X, y, groups)
        remember_trainings(self.sites, rows, y, [train for train, _ in folds])
        yield from folds

    def rows_of(self, X: Any, y: Any) -> Array:
        """Find which of the places the rows of X lie at."""
        if X is not None and row_count(X) < len(self.sites):
            return find_rows(X, y, self._seen(), len(self.sites))
        if X is not None:
            remember(self.sites, X)
        return np.arange(len(self.sites))

    @abstractmethod
    def folds_among(self, rows: Array, X: Any, y: Any, groups: Any) -> Folds:
        """Split the samples at the places `rows`. X, y and the groups are of those alone."""

    def _seen(self) -> Seen:
        here = recall(self.sites)
        digests = here.digests if self._brought.digests is None else self._brought.digests
        return Seen(digests, {**self._brought.trainings, **here.trainings})


class SpatialKFold(PlacedSplitter):
    """The base of the spatial k-fold cross-validators, with the arguments that they all take.

    :param places: A GeoDataFrame, projected x and y, `from_degrees(...)` or `from_pixels(...)`.
    :param groups: They stay whole where they fit in a block.
    :param prediction_places: For distance-matched folds, where the map will be.
    :param X: All samples' features. With them, the splitter also splits any subset of their rows,
        as inside a search. It needs none if a splitter of the same places has been given them.
    :param options: `n_splits` (5), `n_repeats` (1), `window`, `seed`; `block_size` and `buffer` in
        the places' units, or None to choose them from the X and y that `split` gets; `assignment`
        ("balanced", "systematic", "checkerboard", "hold_out" of `test_share`, "leave_one_out");
        `n_clusters`, `spectral_weight`; and the label budget `train_per_class` or `train_share`.

    >>> xy = np.random.default_rng(0).uniform(0, 1000, (200, 2))
    >>> len(list(HexagonKFold(xy, n_splits=3, block_size=250, buffer=30).split()))
    3
    """

    method = Method.GRID

    @python_words(WITH_SPLITTER)
    def __init__(
        self,
        places: Sites | ArrayLike,
        *,
        groups: ArrayLike | None = None,
        prediction_places: Sites | ArrayLike | None = None,
        X: Any = None,
        **options: Any,
    ) -> None:
        if prediction_places is not None and self.method != Method.DISTANCE_MATCHED:
            raise InputError("Only DistanceMatchedKFold uses prediction_places. Leave it out.")
        super().__init__(places, split_config(method=self.method.name, **options), X)
        self.groups = groups
        self.map_xy = None
        if prediction_places is not None:
            self.map_xy = as_sites(prediction_places, self.sites).xy
        self._groups_request: bool | str | None = True

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.sites)} places, {self.config})"

    def get_metadata_routing(self) -> Any:
        """Ask scikit-learn's metadata routing for `groups`, as its own group splitters do."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=self._groups_request)
        return request

    def set_split_request(self, *, groups: bool | str | None) -> SpatialKFold:
        """Say whether metadata routing passes `groups` to `split`, or under which other name."""
        self._groups_request = groups
        return self

    def plan(
        self, rows: Array, X: Any, y: Any, groups: Any, task: Task, progress: Progress
    ) -> tuple[Samples, Plan, Scene]:
        """Return the samples at the places `rows`, in the core's own order, and their splits."""
        config = self.config
        if groups is None and self.groups is not None:
            is_whole = len(rows) == len(self.sites) and (np.diff(rows) == 1).all()
            groups = self.groups if is_whole else np.asarray(self.groups)[rows]
        samples = as_samples(self.sites.take(rows), X, y, groups, task, progress)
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
        return samples, plan_splits(samples, self.config, scene, progress), scene

    @python_words(WITH_SPLITTER)
    def folds_among(self, rows: Array, X: Any, y: Any, groups: Any) -> Folds:
        """Split the samples at the places `rows`. X, y and the groups are of those alone."""
        progress = warning_progress()
        with default_settings():
            samples, plan, _ = self.plan(rows, X, y, groups, Task.AUTOMATIC, progress)
        if len(plan.splits) < self.config.most_repeats:
            raise InputError(
                "Only {count} distinct splits were found. Lower n_repeats to that.",
                count=len(plan.splits),
            )
        summarise_plan(samples, plan, progress)
        folds = [fold for repeat in range(len(plan.splits)) for fold in plan.folds(repeat)]
        return _in_callers_order(samples, folds)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the folds of all repeats."""
        if self.config.assignment == Assignment.LEAVE_ONE_OUT:
            return sum(1 for _ in self.split(X, y, groups))
        once = self.config.assignment == Assignment.HOLD_OUT or self.method == Method.WITHIN_CLASS
        tested = 1 if once else self.config.least_folds
        return tested * self.config.most_repeats


class GridKFold(SpatialKFold):
    """Spatial k-fold cross-validation with square blocks. See `SpatialKFold` for the arguments."""


class HexagonKFold(SpatialKFold):
    """Spatial k-fold cross-validation with hexagons that are `block_size` across the flats."""

    method = Method.HEXAGONS


class KMeansKFold(SpatialKFold):
    """Spatial k-fold by `n_clusters` k-means clusters of places, and of X by `spectral_weight`."""

    method = Method.K_MEANS


class RegionKFold(SpatialKFold):
    """Spatial k-fold with clusters as for `KMeansKFold`, but each of them contiguous."""

    method = Method.REGIONS


class SpatialGroupKFold(SpatialKFold):
    """Spatial k-fold that holds out whole `groups`, such as fields, with a buffer."""

    method = Method.GROUPS


class DistanceMatchedKFold(SpatialKFold):
    """Spatial k-fold by nearest neighbour distance matching (kNNDM).

    The tests lie about as far from their training samples as the map will. The map is at
    `prediction_places`: by default the image, or the places' hull.
    """

    method = Method.DISTANCE_MATCHED


class WithinClassSplit(SpatialKFold):
    """A hold-out that trains on compact patches within the label budget.

    It tests on the rest of their fields.
    """

    method = Method.WITHIN_CLASS


class BufferedLeaveOneOut(PlacedSplitter):
    """Test `n_samples` random samples one at a time, training on all beyond the buffer.

    :param places: Projected x and y for each sample, `from_degrees(...)` or `from_pixels(...)`.
    :param buffer: In the places' units.
    :param n_samples: How many are tested, each with a fit of its own.
    :param window: The side of a model's patches, which then never overlap the tested one's.
    :param seed: Chooses the samples.

    >>> cv = BufferedLeaveOneOut([(x, 0) for x in range(20)], buffer=2.5, n_samples=20)
    >>> min(len(train) for train, test in cv.split())
    15
    """

    @python_words(WITH_SPLITTER)
    def __init__(
        self,
        places: Sites | ArrayLike,
        *,
        buffer: float,
        n_samples: int = 100,
        window: int = 1,
        seed: int = 0,
    ) -> None:
        super().__init__(places, SplitConfig(buffer=buffer, window=window, seed=seed))
        self.buffer = buffer
        self.n_samples = n_samples

    @python_words(WITH_SPLITTER)
    def folds_among(self, rows: Array, X: Any, y: Any, groups: Any) -> Folds:
        """Split the samples at the places `rows`. X and y are of those alone."""
        samples = as_samples(self.sites.take(rows), X, y, None, Task.AUTOMATIC, warning_progress())
        folds = left_out_folds(samples.sites, self.n_samples, self.buffer, self.config)
        return _in_callers_order(samples, folds)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the folds. Rows without a label or features are not tested."""
        sites = self.sites.take(self.rows_of(X, y))
        return min(self.n_samples, len(as_samples(sites, X, y, None, Task.AUTOMATIC, Progress())))


def _in_callers_order(samples: Samples, folds: list[Fold]) -> Folds:
    row = np.asarray(samples.row)
    return [(np.sort(row[fold.train]), np.sort(row[fold.test])) for fold in folds]
