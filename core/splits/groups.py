"""Blocks that come with the labels: a field's groups, label polygons, or a raster's patches."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arrays import linked
from ..errors import InputError
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from ..samples.edges import patches
from ..samples.samples import Samples
from .config import SplitConfig, Stream
from .fold_assignment import assign_folds
from .split import Split


def _counted_groups(samples: Samples, count: int) -> str:
    """Return a count of groups as text, with the noun for their kind."""
    if samples.from_raster and samples.sites.pixels is not None:
        return counted(count, "connected patch", "connected patches")
    return counted(count, "group") if samples.grouped else counted(count, "label shape")


def group_splits(
    samples: Samples, config: SplitConfig, progress: Progress
) -> Callable[[int], Split | None]:
    """Return a function from the number of a random draw to a split that keeps each group whole.

    Groups that have samples at the very same point are joined.
    """
    if samples.from_raster and samples.sites.pixels is not None:
        group = patches(samples.sites.pixels, samples.labels)
    elif samples.grouped or samples.shape.max() + 1 < len(samples):
        group = samples.shape
    else:
        raise InputError(
            "The groups method needs groups, and these samples are single points. Give "
            "GROUP_FIELD, label polygons or a label raster, or choose another METHOD."
        )
    block = linked(group, samples.sites.place)
    groups = _counted_groups(samples, int(block.max()) + 1)
    before_joining = len(np.unique(group if samples.group is None else samples.group))
    if block.max() + 1 < before_joining:
        groups = tr(
            "{groups} ({named:,} before those that share a place were joined)",
            groups=groups,
            named=before_joining,
        )
    if block.max() + 1 < config.least_folds:
        raise InputError(
            "The samples form {groups}, too few for {folds} folds. Lower FOLDS, or choose another "
            "METHOD.",
            groups=groups,
            folds=config.least_folds,
        )
    progress.note("The blocks are {blocks}.", blocks=groups)
    strata = samples.labels.strata()
    return lambda draw: Split(
        block, assign_folds(block, strata, config, config.generator(Stream.SPLIT, draw))
    )
