"""True distances on the ground, from map coordinates in any CRS.

Everything that measures does so through a `Ground`. It puts points into a Euclidean `space`, where
k-d trees can search, and converts between straight lines there and distances along the ground.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..phrases import figure, unit_name


@dataclass(frozen=True)
class Ground:
    """The distance metric of a map that is true to scale, such as a small area in UTM."""

    #: The unit of ground distances, and how many of it make one map unit.
    unit: str = "map units"
    scale: float = 1.0

    @property
    def flat(self) -> bool:
        """Whether one scale holds everywhere and in every direction."""
        return True

    def space(self, xy: Array) -> Array:
        """Return map points as coordinates for k-d trees, in which distances are chords."""
        return xy * self.scale

    def chord(self, distance: Array | float) -> Array:
        """Return the length of the straight line in `space` that spans a ground distance."""
        return np.asarray(distance)

    def arc(self, chord: Array | float) -> Array:
        """Return the ground distance that a straight line in `space` spans."""
        return np.asarray(chord)

    def wrap(self, xy: Array) -> Array:
        """Return the points with any longitudes on this area's side of the 180th meridian."""
        return xy

    def steps(self, xy: Array, first: Array, second: Array) -> Array:
        """Return two small map steps at each point as vectors in `space`: (points, 2, axes)."""
        return np.stack(
            [self.space(xy + step / 2) - self.space(xy - step / 2) for step in (first, second)],
            axis=1,
        )

    def length(self, distance: float) -> str:
        """Return a distance with its unit, as text."""
        return f"{figure(distance)} {unit_name(self.unit)}"


MAP_UNITS = Ground()
PIXELS = Ground("px")


@dataclass(frozen=True)
class CurvedGround(Ground):
    """The metric of degrees, or of a projection that is not true to scale, on the ellipsoid."""

    unit: str = "m"
    #: From map coordinates to longitude and latitude in radians.
    to_radians: Callable[[Array], Array] = np.radians
    #: The ellipsoid's radii in metres; by default those of WGS 84.
    semi_major: float = 6378137.0
    semi_minor: float = 6356752.314245
    #: For longitudes: a full turn in map units, and the meridian that they are kept around.
    turn: float | None = 360.0
    meridian: float = 0.0

    @property
    def flat(self) -> bool:
        """False, since the scale varies over the map."""
        return False

    def space(self, xy: Array) -> Array:
        """Return map points as Earth-centred x, y and z in metres, on the ellipsoid's surface."""
        longitude, latitude = self.to_radians(xy).T
        squash = (self.semi_minor / self.semi_major) ** 2  # 1 - e², with the eccentricity e.
        prime_vertical = self.semi_major / np.sqrt(1 - (1 - squash) * np.sin(latitude) ** 2)
        from_axis = prime_vertical * np.cos(latitude)
        x = from_axis * np.cos(longitude)
        y = from_axis * np.sin(longitude)
        z = prime_vertical * squash * np.sin(latitude)
        return np.column_stack([x, y, z])

    def chord(self, distance: Array | float) -> Array:
        """Return the chord of a great-circle distance, on a sphere of the mean radius."""
        return self._diameter * np.sin(np.minimum(np.divide(distance, self._diameter), np.pi / 2))

    def arc(self, chord: Array | float) -> Array:
        """Return the great-circle distance of a chord, on a sphere of the mean radius."""
        return self._diameter * np.arcsin(np.minimum(np.divide(chord, self._diameter), 1))

    def wrap(self, xy: Array) -> Array:
        """Return the points with any longitudes moved to within half a turn of `meridian`."""
        if self.turn is None:
            return xy
        turns = np.round((xy[:, 0] - self.meridian) / self.turn)
        return np.column_stack([xy[:, 0] - turns * self.turn, xy[:, 1]])

    @property
    def _diameter(self) -> float:
        """Twice the ellipsoid's mean radius, (2a + b) / 3."""
        return 2 * (2 * self.semi_major + self.semi_minor) / 3


def middle_meridian(longitudes: Array, turn: float) -> float:
    """Return the middle of the shortest span that holds all longitudes. `turn` is 360 degrees."""
    west = longitudes.min()
    east = longitudes.max()
    ordered = np.sort(longitudes)
    gaps = np.diff(ordered)
    if len(gaps) and gaps.max() > turn - (east - west):
        # The span crosses the seam of the longitudes. Its middle is opposite the widest gap's.
        return float(ordered[gaps.argmax()] + gaps.max() / 2 + turn / 2)
    return float(west + east) / 2
