"""The space in which a taught model compares a pixel with the new labels.

It has groups of columns, such as the bands and the wide context. Each group is scaled so that two
pixels of the mapped area lie 1 apart in it on average, and the new labels then weigh the groups.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from ..arrays import Array, product
from ..improvement.context import ContextFeatures

#: The principal components of the bands that are kept.
COMPONENTS = 30
#: Whitening adds this share of the bands' mean variance to each component's, against noise.
WHITENING_FLOOR = 0.01
#: The group of the bands' principal components.
BANDS = 0
#: The group of the same whitened, or of the means of the smallest windows.
NEAR = 1
#: The group of the means of wider windows.
WIDE = 2
#: The group of variances and texture.
TEXTURE = 3
#: The group of the first model's forecast.
FORECAST = 4
#: The side of the widest window whose mean is in the group `NEAR`, in pixels.
NEAR_SIDE = 3
#: Each group's weight before any label is seen.
USUAL_WEIGHTS = np.array([1, 1, 1, 0.5, 0.4])


@dataclass(frozen=True)
class Points:
    """Pixels in the feature space, with their places and the first model's answers."""

    features: Array
    places: Array
    #: The chance of each of the first classes, or a column with the number.
    first: Array

    def __len__(self) -> int:
        return len(self.features)

    def take(self, index: Array | slice) -> Points:
        """Return some of the points."""
        return Points(self.features[index], self.places[index], self.first[index])

    def followed_by(self, more: Points) -> Points:
        """Return these points and some more."""
        return Points(
            np.vstack([self.features, more.features]),
            np.vstack([self.places, more.places]),
            np.vstack([self.first, more.first]),
        )


@dataclass(frozen=True)
class TeachingSpace:
    """Turns a model's rows, which are the bands and then any context features, into `Points`."""

    #: The mean and the standard deviation of each column of the rows.
    centre: Array
    spread: Array
    #: From the standardised bands to their components.
    axes: Array
    #: The group of each column of the points.
    group: Array
    #: What each of those columns is multiplied by, and what the places are.
    factors: Array
    place_factor: float

    @classmethod
    def of(
        cls,
        rows: Array,
        places: Array,
        first: Array,
        context: ContextFeatures | None,
        label_variance: float | None,
    ) -> TeachingSpace:
        """Return the space of some pixels that stand for the mapped area.

        `label_variance` is that of the first labels, or None for classes.
        """
        centre = rows.mean(axis=0, dtype=float)
        spread = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0, dtype=float), np.inf)
        context_groups = _context_groups(context)
        band_count = rows.shape[1] - len(context_groups)
        bands = ((rows - centre) / spread)[:, :band_count]
        variances, axes = eigh(product(bands.T, bands) / len(bands))
        floor = WHITENING_FLOOR * (variances.mean() or 1)
        variances = variances[-COMPONENTS:].clip(0)
        axes = axes[:, -COMPONENTS:]
        band_groups = [BANDS] * len(variances)
        if context is None:  # Else the context starts with whitened components of its own.
            axes = np.hstack([axes, axes / np.sqrt(variances + floor)])
            band_groups += [NEAR] * len(variances)
        group = np.array([*band_groups, *context_groups, *[FORECAST] * first.shape[1]])

        unscaled = cls(centre, spread, axes, group, np.ones(len(group)), 1.0)
        variances = unscaled.points(rows, places, first).features.var(axis=0)
        # The mean squared distance between two pixels is twice their variance.
        squares = 2 * np.bincount(group, variances, len(USUAL_WEIGHTS))
        # A forecast that hardly varies on the map must not be magnified.
        squares[FORECAST] = 1 if label_variance is None else squares[FORECAST] + label_variance / 2
        finite_places = places[np.isfinite(places).all(axis=1)]
        place_square = 2 * finite_places.var(axis=0, dtype=float).sum() if len(finite_places) else 0
        factors = 1 / np.sqrt(np.where(squares > 0, squares, np.inf))[group]
        return replace(unscaled, factors=factors, place_factor=float(place_square or 1) ** -0.5)

    def points(self, rows: Array, places: Array, first: Array) -> Points:
        """Return the points of some rows, which have these `places` and `first` answers."""
        scaled = (rows - self.centre) / self.spread
        band_count = len(self.axes)
        components = product(scaled[:, :band_count], self.axes)
        features = np.hstack([components, scaled[:, band_count:], first]) * self.factors
        return Points(features, places.astype(float) * self.place_factor, first)


def _context_groups(context: ContextFeatures | None) -> list[int]:
    """Return the group of each context feature."""
    if context is None:
        return []
    sides = context.sides_of_means()
    return np.select([sides == 0, sides <= NEAR_SIDE], [TEXTURE, NEAR], WIDE).tolist()
