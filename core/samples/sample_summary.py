"""The samples in a few figures, for the record: the JSON file that keeps a run's results."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .samples import Band, Samples


@dataclass(frozen=True)
class SampleSummary:
    """How many samples there are, with which bands, and of which classes or range of values."""

    count: int
    #: The unit of distances, such as "m".
    unit: str
    bands: tuple[Band, ...]
    #: For classification: the classes by their titles or labels, and the samples of each.
    classes: tuple[str, ...] | None
    class_counts: Array | None
    #: For regression: the lowest label, the median and the highest.
    value_range: Array | None


def summarise_samples(samples: Samples) -> SampleSummary:
    """Return the samples' count and bands, with their class counts or their range of values."""
    labels = samples.labels
    class_counts = None
    value_range = None
    if labels.classes:
        class_counts = np.bincount(labels.values, minlength=len(labels.classes))
    else:
        value_range = np.quantile(labels.values, [0, 0.5, 1])
    return SampleSummary(
        count=len(samples),
        unit=samples.sites.ground.unit,
        bands=samples.bands,
        classes=samples.class_titles or None,
        class_counts=class_counts,
        value_range=value_range,
    )
