"""Ground distances. Everything that measures, measures through a `Ground`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..phrases import figure, unit_name


@dataclass(frozen=True)
class Ground:
    """Map coordinates that are true to scale: `scale` ground units to one map unit."""

    unit: str = "map units"
    scale: float = 1.0

    @property
    def flat(self) -> bool:
        """Whether one scale holds everywhere and in every direction."""
        return True

    def space(self, xy: Array) -> Array:
        """Coordinates for k-d trees: their straight-line distances are chords of the ground."""
        return xy * self.scale

    def chord(self, distance: Array | float) -> Array:
        """The straight line in `space` that spans a ground distance."""
        return np.asarray(distance)

    def arc(self, chord: Array | float) -> Array:
        """The ground distance that a straight line in `space` spans."""
        return np.asarray(chord)

    def wrap(self, xy: Array) -> Array:
        """Bring longitudes to this area's side of the 180th meridian."""
        return xy

    def steps(self, xy: Array, first: Array, second: Array) -> Array:
        """Two small map steps at each point, as ground vectors: shape (points, 2, dimensions)."""
        return np.stack(
            [self.space(xy + step / 2) - self.space(xy - step / 2) for step in (first, second)],
            axis=1,
        )

    def length(self, distance: float) -> str:
        """A distance with its unit."""
        return f"{figure(distance)} {unit_name(self.unit)}"


MAP_UNITS = Ground()
PIXELS = Ground("px")


@dataclass(frozen=True)
class CurvedGround(Ground):
    """Degrees, or a projection that is not true to scale: measured in Earth-centred space."""

    unit: str = "m"
    to_radians: Callable[[Array], Array] = np.radians
    semi_major: float = 6378137.0
    semi_minor: float = 6356752.314245
    #: For longitudes: a full turn in map units, and the meridian that they are kept around.
    turn: float | None = 360.0
    meridian: float = 0.0

    @property
    def flat(self) -> bool:
        return False

    def space(self, xy: Array) -> Array:
        longitude, latitude = self.to_radians(xy).T
        squash = (self.semi_minor / self.semi_major) ** 2
        normal = self.semi_major / np.sqrt(1 - (1 - squash) * np.sin(latitude) ** 2)
        ring = normal * np.cos(latitude)
        return np.column_stack(
            [ring * np.cos(longitude), ring * np.sin(longitude), normal * squash * np.sin(latitude)]
        )

    def chord(self, distance: Array | float) -> Array:
        return self._diameter * np.sin(np.minimum(np.divide(distance, self._diameter), np.pi / 2))

    def arc(self, chord: Array | float) -> Array:
        return self._diameter * np.arcsin(np.minimum(np.divide(chord, self._diameter), 1))

    def wrap(self, xy: Array) -> Array:
        if self.turn is None:
            return xy
        turns = np.round((xy[:, 0] - self.meridian) / self.turn)
        return np.column_stack([xy[:, 0] - turns * self.turn, xy[:, 1]])

    @property
    def _diameter(self) -> float:
        return 2 * (2 * self.semi_major + self.semi_minor) / 3


def middle_meridian(longitudes: Array, turn: float) -> float:
    """The middle of the shortest span of longitudes that holds them all."""
    west, east = longitudes.min(), longitudes.max()
    ordered = np.sort(longitudes)
    gaps = np.diff(ordered)
    if len(gaps) and gaps.max() > turn - (east - west):
        return float(ordered[gaps.argmax()] + gaps.max() / 2 + turn / 2)
    return float(west + east) / 2
