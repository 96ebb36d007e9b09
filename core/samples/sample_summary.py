"""The samples in a few figures, for the record."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .samples import Band, Samples


@dataclass(frozen=True)
class SampleSummary:
    count: int
    unit: str
    bands: tuple[Band, ...]
    classes: tuple[str, ...] | None
    class_counts: Array | None
    #: Of numbers: the lowest, the median and the highest.
    value_range: Array | None


def summarise_samples(samples: Samples) -> SampleSummary:
    labels = samples.labels
    return SampleSummary(
        len(samples),
        samples.sites.ground.unit,
        samples.bands,
        samples.class_titles or None,
        np.bincount(labels.values, minlength=len(labels.classes)) if labels.classes else None,
        None if labels.classes else np.quantile(labels.values, [0, 0.5, 1]),
    )
