"""Reads from the fields of a map's validation points how they were drawn and labelled.

The points of a sampling plan have the fields `site` (their order), `stratum` and `weight`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, renumber
from ..errors import InputError
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.labels.task import Task
from ..samples.labels.values import (
    group_keys,
    is_blank,
    missing_cells,
    read_measurements,
    reading_order,
)
from ..samples.loading.label_layer import PLAN_FIELDS, LabelLayer
from .deleted_points import Deleted, find_deleted

#: Strata without a sample may cover this share of the map; they then widen every margin.
UNSAMPLED = 0.02
#: A field that is 1 where a point was passed over. The last ones would else count as not reached.
SKIPPED = "skipped"
#: Weights that add up to less than this are those of a plan from which points were removed.
WHOLE_WEIGHT = 0.99
#: Without strata, weights look like a plan's if their sum is this close to 1.
SUM_TOLERANCE = 0.01


@dataclass(frozen=True)
class ReferenceSample:
    """The design of a validation sample, and how many of its points were labelled.

    Arrays have a value for each feature of the layer that was read, and are None where it has no
    such design.
    """

    cluster: Array | None
    stratum: Array | None
    #: What a labelled point stands for, once those without a label are allowed for.
    weight: Array | None
    #: The points that were drawn, also the `deleted` ones. Blank ones off the area do not count.
    planned: int
    labelled: int
    #: The points that were passed over, whether left blank or deleted.
    skipped: int
    #: Their share of the weight of the points that were reached.
    skipped_share: float
    #: How many of the skipped points were deleted.
    deleted: int


def read_reference(
    layer: LabelLayer,
    *,
    weighted: bool = False,
    by_class: bool = True,
    stands_alone: bool = True,
    inside: Array | None = None,
    class_share: Array | None = None,
) -> ReferenceSample:
    """Return how the points of a layer were drawn, and how far they were labelled.

    The layer's attributes are those of `PLAN_FIELDS` and `SKIPPED` that it has. Unless the user has
    said that it is `weighted`, weights count only if they look like a plan's. Figures `by_class`
    need a label in every stratum; else it is enough that each was tried. A batch need not
    reach every stratum unless it `stands_alone`.

    Where there is a map, `inside` says which points lie in the area that is judged, and
    `class_share` what share of it has each point's class.
    """
    fields = layer.attributes or {}
    count = len(layer.cells)
    placed = np.array([wkb is not None for wkb in layer.geometries], bool)
    inside = placed if inside is None else placed & inside
    labelled = placed & ~missing_cells(layer.cells, Task.CLASSES)
    marked_skipped = numbers_in(fields.get(SKIPPED, [0] * count)) == 1
    tried = labelled | (placed & marked_skipped)
    stratum = _strata(fields.get("stratum", [""] * count))
    weight = _weights(fields, stratum, placed, weighted, layer.name)

    skipped = inside & ~labelled
    site = numbers_in(fields["site"]) if "site" in fields else None
    if site is not None and tried.any():  # A plan is in random order, so it may stop anywhere.
        last_tried = np.nan_to_num(site[tried], nan=np.inf).max()
        skipped &= ~(site > last_tried)

    weight_or_one = np.ones(count) if weight is None else weight
    deleted = Deleted()
    is_in_shares = weight is not None and weight.sum() < 1
    if "stratum" in fields and (not weighted or (site is not None and is_in_shares)):
        deleted = find_deleted(
            None if site is None else site[placed],
            stratum[placed],
            weight_or_one[placed],
            tried[placed],
            np.full(placed.sum(), np.nan) if class_share is None else class_share[placed],
        )

    skipped_weight = weight_or_one[skipped].sum() + deleted.skipped_weight
    reached_weight = weight_or_one[inside & labelled].sum() + skipped_weight
    if weight is not None:
        if stands_alone:
            reached = labelled if by_class else labelled | skipped
            _check_reached(fields, stratum, weight * inside, reached)
        if deleted.sizes is not None:
            _, place, present = np.unique(stratum[placed], return_inverse=True, return_counts=True)
            weight[placed] *= (deleted.sizes / present)[place]
        if weight.sum() < WHOLE_WEIGHT:  # Then the strata's own shares are not known.
            stratum = np.zeros_like(stratum)
        else:
            weight = _spread_over_labelled(weight * inside, stratum, labelled)
    return ReferenceSample(
        cluster=_clusters(layer, labelled),
        stratum=None if weight is None else stratum,
        weight=weight,
        planned=int((inside | labelled).sum()) + deleted.count,
        labelled=int(labelled.sum()),
        skipped=int(skipped.sum()) + deleted.skipped,
        skipped_share=float(skipped_weight / (reached_weight or 1)),
        deleted=deleted.skipped,
    )


def distinct_points(layer: LabelLayer, progress: Progress) -> LabelLayer:
    """Return the layer with one of each set of points that share their place and label.

    A point that is entered again is no further evidence. This warns of any that it drops.
    """
    keys = zip(layer.geometries, group_keys(layer.cells))
    last_row: dict[object, int] = {}
    for row, (geometry, label) in enumerate(keys):
        key = (geometry, label) if geometry else row  # Without a place, it repeats nothing.
        last_row[key] = row
    rows = sorted(last_row.values())
    if len(rows) < len(layer.cells):
        repeats = counted(len(layer.cells) - len(rows), "point")
        progress.warn("Dropped {points} that repeat another's place and label.", points=repeats)
    return layer.take(rows)


def numbers_in(cells: Sequence[object]) -> Array:
    """Return a field's cells as numbers, or all as NaN if it holds text."""
    try:
        return read_measurements(cells, "", "")
    except InputError:  # Another tool's field of the same name.
        return np.full(len(cells), np.nan)


def _strata(cells: Sequence[object]) -> Array:
    """Return the strata numbered from 0 in reading order, which is that of a plan's own numbers."""
    keys = group_keys(cells)
    number = {key: at for at, key in enumerate(sorted(set(keys), key=reading_order))}
    return np.array([number[key] for key in keys], np.int64)


def _spread_over_labelled(weight: Array, stratum: Array, labelled: Array) -> Array:
    """Return the weights, scaled so that each stratum's labelled points stand for all of it."""
    whole = np.bincount(stratum, weight)
    reached = np.bincount(stratum, weight * labelled)
    return weight * (whole / np.where(reached > 0, reached, 1))[stratum]


def _clusters(layer: LabelLayer, labelled: Array) -> Array | None:
    if layer.groups is None:
        return None
    if any(is_blank(cell) for cell, used in zip(layer.groups, labelled) if used):
        raise InputError("CLUSTER_FIELD is empty for some points. Give each a cluster.")
    return renumber(np.array(group_keys(layer.groups)))


def _weights(
    fields: Mapping[str, Sequence[object]], stratum: Array, placed: Array, stated: bool, name: str
) -> Array | None:
    """Return the field `weight`, if the user has `stated` it or it looks like a plan's, or None."""
    if "weight" not in fields:
        return None
    weight = np.where(placed, numbers_in(fields["weight"]), 0)
    usable = bool((weight[placed] > 0).all())
    if not usable and (stated or set(PLAN_FIELDS) <= set(fields)):
        raise InputError(
            "Some points of '{layer}' have no weight above 0. Give each its weight as a number "
            "with a decimal point, and remove the points that the plan did not draw.",
            layer=name,
        )
    if "stratum" in fields:  # A plan has one weight in each stratum.
        pairs = stratum + 1j * weight  # As complex numbers, pairs compare as wholes.
        planned = len(np.unique(pairs[placed])) == len(np.unique(stratum[placed]))
    else:
        planned = abs(weight.sum() - 1) < SUM_TOLERANCE
    return weight if usable and (stated or planned) else None


def _check_reached(
    fields: Mapping[str, Sequence[object]], stratum: Array, weight: Array, labelled: Array
) -> None:
    """Refuse a sample whose strata without a label cover too much of the map."""
    unreached = ~np.isin(stratum, stratum[labelled]) & (weight > 0)
    if labelled.any() and weight[unreached].sum() > UNSAMPLED * weight.sum():
        names = sorted({str(fields["stratum"][row]) for row in np.flatnonzero(unreached).tolist()})
        raise InputError(
            "No point has a label in the plan's strata {names}, which cover {share:.1%} of its "
            "map. Label the points in the order of the plan.",
            names=listed(names),
            share=weight[unreached].sum() / weight.sum(),
        )
