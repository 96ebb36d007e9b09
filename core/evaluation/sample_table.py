"""The table of features, labels and pixel positions that every fit of a run reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..geo.sites import Sites
from ..samples.joining import join_labels
from ..samples.labels.values import Labels
from ..samples.samples import Samples


@dataclass(frozen=True)
class SampleTable:
    """The rows that models are trained on and predict.

    The first `count` rows are the samples. Those of a target (another image or table that is to be
    mapped) follow, and then any rows without labels.
    """

    #: Shaped (rows, features).
    features: Array
    labels: Labels
    count: int
    #: Each row's image (0, or 1 for a target's own), and its row and column there if it has any.
    places: Array
    #: What a learner has read around each row's pixel, if it reads anything.
    context: Array | None = None

    @classmethod
    def of(cls, samples: Samples, target: Samples | None = None, image: int = 0) -> SampleTable:
        """Return the table of some samples, and of a target's that lie on `image`."""
        table = cls(samples.features, samples.labels, len(samples), places_of(samples.sites, 0))
        if target is None:
            return table
        labels = join_labels(samples.labels, target.labels, keep_codes=True)
        table, _ = table.extended([(target.features, places_of(target.sites, image))])
        return replace(table, labels=labels)

    def extended(self, lots: Sequence[tuple[Array, Array]]) -> tuple[SampleTable, list[Array]]:
        """Return the table with rows appended, and the row numbers of each lot.

        Each of the `lots` is a pair of features and places.
        """
        ends = np.cumsum([len(self.features), *(len(features) for features, _ in lots)])
        features = np.vstack([self.features, *(features for features, _ in lots)])
        places = np.vstack([self.places, *(places for _, places in lots)])
        rows_of_lots = [np.arange(start, stop) for start, stop in zip(ends, ends[1:])]
        return replace(self, features=features, places=places), rows_of_lots

    def rows_with_context(self, rows: Array) -> Array:
        """Return some rows' features, followed by their context if there is any."""
        if self.context is None:
            return self.features[rows]
        return np.hstack([self.features[rows], self.context[rows]])


def places_of(sites: Sites, image: int) -> Array:
    """Return the table's `places` for sites on an image: 0 is the labelled one, 1 a target."""
    pixels = np.zeros((len(sites), 2), int) if sites.pixels is None else sites.pixels
    return np.column_stack([np.full(len(sites), image), pixels])
