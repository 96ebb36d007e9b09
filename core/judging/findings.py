"""What is stated of a given map, and of how it compares with another.

A given map was made elsewhere. The judge is the model of ours by which it is scored.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..language import tr
from ..statistics.metrics import Metric
from ..statistics.resampling import Estimate

#: Maps whose scores differ by less than this share of the metric's scale are called close.
SLIGHT = 0.02


@dataclass(frozen=True)
class UnknownClass:
    """A class of the map that the labels lack, and its `share` of the map."""

    name: str
    share: float


@dataclass(frozen=True)
class OtherMapFindings:
    """How a second map compares with the first."""

    name: str
    class_names: dict[str, str] | None
    #: The second map's score.
    score: Estimate
    #: The first map's score less the second's.
    difference: Estimate
    #: The share of the pixels whose classes differ, or the root mean square of the numbers' gaps.
    distance: float
    #: The share of the first map that this one covers.
    shared: float
    #: Which is better: "map" for the first, "other" for the second, or "open" if nothing tells.
    better: str
    finding: str


@dataclass(frozen=True)
class Judged:
    """What a record keeps of a given map, beside its score."""

    name: str
    #: For classes: by each of its codes, what the labels call that class.
    class_names: dict[str, str] | None
    #: The score of our own model on the same pixels.
    judges_score: float
    #: How far the map is from that model, measured as a `OtherMapFindings`'s distance is.
    distance: float
    unknown_classes: tuple[UnknownClass, ...]
    #: Whether the map shows another place than the labels do.
    elsewhere: bool
    other: OtherMapFindings | None


def which_is_better(difference: Estimate, metric: Metric, name: str, other: str) -> tuple[str, str]:
    """Return which map is better ("map", "other" or "open"), and a sentence that says so.

    `difference` is the score of the map `name` less that of the `other`.
    """
    lead = metric.sign * difference.value
    if np.isnan(lead) or lead == 0:
        finding = tr("The image does not show whether '{name}' or '{other}' is better.")
        return "open", finding.format(name=name, other=other)
    finding = tr("'{better}' is probably better than '{worse}'.")
    if abs(lead) < SLIGHT * metric.scale:
        finding = tr("'{better}' may be slightly better than '{worse}'. They are close.")
    if lead > 0:
        return "map", finding.format(better=name, worse=other)
    return "other", finding.format(better=other, worse=name)
