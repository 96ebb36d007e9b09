"""Patches of labels, and where a sample lies in its patch."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from ..arrays import Array
from .labels import Labels
from .samples import Samples


class Position(IntEnum):
    """By the eight pixels around a sample."""

    #: All have its class.
    INTERIOR = 0
    #: Some have its class, and the others no label.
    RIM = 1
    #: One has another class.
    BORDER = 2
    #: None has a label.
    ALONE = 3


def positions(samples: Samples) -> Array | None:
    """Each sample's `Position`; None for numbers, and where there are no pixels."""
    pixels, labels = samples.sites.pixels, samples.labels
    if pixels is None or labels.classes is None:
        return None
    width = pixels[:, 1].max() + 3
    own = (pixels + 1) @ (width, 1)
    cells, cell = np.unique(own, return_inverse=True)
    held = np.zeros(len(cells), int)
    held[cell] = labels.values
    held[cell[held[cell] != labels.values]] = -1  # A pixel with two classes differs from all.
    alike, other = np.zeros(len(own), int), np.zeros(len(own), bool)
    for step in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
        at = np.searchsorted(cells, own + step).clip(max=len(cells) - 1)
        labelled = cells[at] == own + step
        alike += labelled & (held[at] == labels.values)
        other |= labelled & (held[at] != labels.values)
    kinds = [Position.BORDER, Position.INTERIOR, Position.RIM]
    return np.select([other, alike == 8, alike > 0], kinds, Position.ALONE)


def patches(pixels: Array, labels: Labels) -> Array:
    """Number the patches of pixels that touch, corners included, and are of one class."""
    pairs = cKDTree(pixels).query_pairs(1, p=np.inf, output_type="ndarray")
    if labels.classes is not None:
        pairs = pairs[labels.values[pairs[:, 0]] == labels.values[pairs[:, 1]]]
    graph = coo_matrix((np.ones(len(pairs), bool), pairs.T), (len(pixels),) * 2)
    return connected_components(graph, directed=False)[1]
