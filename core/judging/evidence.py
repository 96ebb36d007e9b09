"""What is known, without a label, of some pixels of a map that was made elsewhere.

It comes from the judge: a model of ours, fitted to the user's labels.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..samples.maps.given_map import MapPixels


@dataclass(frozen=True)
class Evidence:
    """A `given` map beside the forecast of our own model, which is called the judge."""

    given: MapPixels
    #: A row for each pixel: the judge's chance of each class, or its number and a variance.
    forecast: Array
    #: The chance that the judge's class is wrong, or the squared error to expect of its number.
    judges_loss: Array

    @property
    def can_be_judged(self) -> Array:
        """Whether the map has a number at each pixel, or a class that the labels have too."""
        return self.given.is_known

    def take(self, chosen: Array) -> Evidence:
        """Return the evidence on some of the pixels."""
        return Evidence(self.given.take(chosen), self.forecast[chosen], self.judges_loss[chosen])


@dataclass(frozen=True)
class AreaEvidence:
    """The evidence on `pixels` that stand for a map's area, and can all be judged."""

    pixels: Evidence
    #: Their class or number by a plain forest, which knows our labels but sees no neighbours.
    plain: Array
    #: The ends of the interval of the judge's own mean loss there.
    judges_ends: Array
    #: The share of the map whose classes the labels lack. It is not among the `pixels`.
    unknown_share: float = 0.0

    @property
    def judges_loss(self) -> float:
        """The judge's mean loss."""
        return float(np.mean(self.pixels.judges_loss))

    def with_unknown(self, ends: Array) -> Array:
        """Return the ends of a loss that let the unknown classes be all right, or all wrong."""
        return ends * (1 - self.unknown_share) + (0, self.unknown_share)
