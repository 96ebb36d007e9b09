"""Patches of labelled pixels, and whether a sample lies inside its patch or at its edge."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from ..arrays import Array
from .labels.values import Labels
from .samples import Samples


class Position(IntEnum):
    """Where a sample lies in its patch, by the eight pixels around it."""

    #: All have its class.
    INTERIOR = 0
    #: Some have its class, and the others no label.
    RIM = 1
    #: One has another class.
    BORDER = 2
    #: None has a label.
    ALONE = 3


def positions(samples: Samples) -> Array | None:
    """Return each sample's `Position`; None for regression, and for samples that are no pixels."""
    pixels = samples.sites.pixels
    labels = samples.labels
    if pixels is None or labels.classes is None:
        return None
    # Number the pixels row by row, with a margin so that no step wraps round to another row.
    width = pixels[:, 1].max() + 3
    flat = (pixels + 1) @ (width, 1)
    cells, cell = np.unique(flat, return_inverse=True)
    cell_class = np.zeros(len(cells), int)
    cell_class[cell] = labels.values
    in_conflict = cell_class[cell] != labels.values
    cell_class[cell[in_conflict]] = -1  # A pixel with two classes differs from all.

    same_class_count = np.zeros(len(flat), int)
    touches_other_class = np.zeros(len(flat), bool)
    for step in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
        neighbour = np.searchsorted(cells, flat + step).clip(max=len(cells) - 1)
        labelled = cells[neighbour] == flat + step
        same_class_count += labelled & (cell_class[neighbour] == labels.values)
        touches_other_class |= labelled & (cell_class[neighbour] != labels.values)
    conditions = [touches_other_class, same_class_count == 8, same_class_count > 0]
    kinds = [Position.BORDER, Position.INTERIOR, Position.RIM]
    return np.select(conditions, kinds, Position.ALONE)


def patches(pixels: Array, labels: Labels) -> Array:
    """Return each pixel's patch number. Pixels of one class join where sides or corners touch."""
    pairs = cKDTree(pixels).query_pairs(1, p=np.inf, output_type="ndarray")
    if labels.classes is not None:
        pairs = pairs[labels.values[pairs[:, 0]] == labels.values[pairs[:, 1]]]
    graph = coo_matrix((np.ones(len(pairs), bool), pairs.T), (len(pixels),) * 2)
    return connected_components(graph, directed=False)[1]
