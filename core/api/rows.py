"""A caller's rows as the samples and the target of a workflow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..evaluation.evaluation import check_learnable
from ..evaluation.workload import within_sample_limit
from ..geo.sites import Sites
from ..progress import Progress
from ..samples.areas.scene import SCENE_PIXELS
from ..samples.checks import check_data
from ..samples.labels.values import Labels
from ..samples.loading.label_layer import LabelLayer
from ..samples.loading.load_samples import SampleSource
from ..samples.loading.target import check_scaling
from ..samples.samples import Band, Samples, compact_and_log
from ..statistics.metrics import choose_metric
from ..workflows.evaluate import ModelSettings
from ..workflows.steps.taught_map import Table
from .places import as_sites, check_row_count

#: What a request for rows has in the place of labels and an image that are still to be read.
NO_SOURCE = SampleSource(LabelLayer("y", "y", (), ()))
#: Fewer rows than this say too little of their unit.
LEAST_FOR_SCALING = 30


@dataclass(frozen=True)
class TargetRows:
    """Of `count` rows to be mapped, the `usable` ones. Their `Samples.row` leads back to them."""

    usable: Samples
    count: int
    has_places: bool

    @classmethod
    def of(
        cls, features: Array, bands: tuple[Band, ...], places: Any, training: Samples, name: str
    ) -> TargetRows:
        """Take the rows that have a value in every band."""
        sites = target_sites(places, len(features), training)
        check_row_count(name, features, sites)
        rows = np.flatnonzero(~np.isnan(features).any(axis=1))
        if len(rows) == 0:
            raise InputError(
                "No row of {name} has a value in every column that the model reads. Fill the gaps, "
                "or train without those columns.",
                name=name,
            )
        usable = Samples.located(sites.take(rows), Labels(0.0 * rows), None, features[rows])
        usable = replace(usable, row=rows[np.asarray(usable.row)], bands=bands)
        return cls(usable, len(features), places is not None)

    @property
    def scene(self) -> Samples:
        """Rows that stand for all of them."""
        chosen = np.random.default_rng(0).permutation(len(self.usable))[:SCENE_PIXELS]
        return self.usable.take(np.sort(chosen))

    @property
    def xy(self) -> Array:
        """Where the `scene` lies, for folds that are matched to it. NaN if that is not known."""
        return self.scene.sites.xy * (1 if self.has_places else np.nan)

    def as_table(self, bands: Sequence[Band]) -> Table:
        """Return all rows in their own order, in some of the bands.

        Their places are on a flat plane, in ground units. Rows that are not usable are NaN.
        """
        usable = self.usable.with_bands([band.number for band in bands])
        features = np.full((self.count, len(bands)), np.nan, np.float32)
        features[usable.row] = usable.features
        places = np.full((self.count, 2), np.nan)
        places[usable.row] = usable.sites.uv
        return Table(features, places if self.has_places else None)

    def check_scaling(self, training: Samples, progress: Progress) -> None:
        """Refuse rows that are plainly in another unit than the training samples."""
        if len(self.usable) >= LEAST_FOR_SCALING:
            check_scaling(training, self.scene, progress)


def target_sites(places: Any, count: int, training: Samples) -> Sites:
    """Return where a target's rows lie. Without `places`, they lie far from each other."""
    if places is not None:
        return as_sites(places, training.sites)
    lattice = np.column_stack(np.divmod(np.arange(count), int(count**0.5)))
    return Sites(lattice * training.sites.diagonal)


def checked(samples: Samples, trial: ModelSettings, progress: Progress) -> Samples:
    """Return the samples that the model of a `trial` learns from, or refuse them.

    They get the checks that an image's samples get. Classes without a sample are dropped, and
    the counts are noted.
    """
    if not samples.bands:
        raise InputError("X has no column of numbers, from which the range could be measured.")
    samples = compact_and_log(samples, progress)
    check_learnable(samples, trial.model)
    choose_metric(samples.labels, trial.metric)
    check_data(samples, progress)
    return within_sample_limit(samples, [trial.model], trial.max_samples, progress)
