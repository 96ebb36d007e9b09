"""Splits a layer that was merged from several batches of check points into those batches.

Check points are a small probability sample of a map, whose fields record how they were drawn.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..samples.labels.values import is_blank
from ..samples.loading.label_layer import PLAN_FIELDS, LabelLayer
from .reference_sample import numbers_in


def batches_in(layer: LabelLayer) -> list[LabelLayer]:
    """Return each batch of a layer as a layer, and last any features that no plan has drawn."""
    if not layer.plan:
        return [layer]
    plan_cells = zip(*(layer.plan[name] for name in PLAN_FIELDS))
    is_drawn = np.array([not all(map(is_blank, cells)) for cells in plan_cells], bool)
    drawn = layer.take(np.flatnonzero(is_drawn).tolist())
    hand_picked = replace(layer.take(np.flatnonzero(~is_drawn).tolist()), plan=None)
    batches = [drawn.take(rows) for rows in _runs((drawn.plan or {})["site"])]
    return [batch for batch in (*batches, hand_picked) if batch.cells]


def _runs(sites: Sequence[object]) -> list[list[int]]:
    """Return the rows of each batch. Merging appends batches, and each counts its sites from 1.

    Rows in any other order cannot be told apart, and stay together.
    """
    site = numbers_in(sites)
    rows = np.arange(len(site))
    starts = np.flatnonzero(np.diff(site) <= 0) + 1
    most_repeats = np.unique(site, return_counts=True)[1].max(initial=1)
    if len(starts) + 1 != most_repeats:
        return [rows.tolist()]
    return [run.tolist() for run in np.split(rows, starts)]
