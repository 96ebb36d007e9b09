"""Semivariograms of a raster or of points, with their fits, overall and in four directions."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.distance_metric import Ground
from ..geo.far_sites import far_sites
from ..geo.grid import Surface, Window
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from .fit import Fit, Structure, fit_model
from .lags import AZIMUTHS, LagSums, equal_edges
from .point_lags import point_lag_sums, thin_places
from .raster_lags import raster_lag_sums

#: Beyond this many distinct points, the pairs come from random clusters of them.
MAX_POINTS = 30_000
#: Groups of points that lie far apart are sought up to this number, and this mean size. Smaller
#: ones hold too few pairs for a semivariogram of their own.
MOST_GROUPS = 100
LEAST_PER_GROUP = 25


@dataclass(frozen=True)
class Lags:
    """The settings for equal distance bins. What is None is chosen from the data."""

    max_lag: float | None = None
    count: int | None = None
    most_points: int = MAX_POINTS


@dataclass(frozen=True)
class Semivariogram:
    """The semivariance in each bin that holds pairs, at their mean distance, and a fitted model."""

    name: str
    unit: str
    distance: Array
    semivariance: Array
    pairs: Array
    fit: Fit

    @property
    def reach(self) -> float:
        """The range in `unit`; the longest lag if there is no sill; and 0 if neither applies."""
        if self.fit.structure == Structure.NO_SILL:
            return float(self.distance[-1])
        return self.fit.range or 0.0

    @property
    def finding(self) -> str:
        """The result in words."""
        ground = Ground(self.unit)
        if self.fit.structure == Structure.RANGE:
            models = {
                "spherical": tr("spherical model"),
                "exponential": tr("exponential model"),
                "gaussian": tr("gaussian model"),
            }
            return tr(
                "range {distance} ({model})",
                distance=ground.length(self.reach),
                model=models[str(self.fit.model)],
            )
        if self.fit.structure == Structure.NO_SILL:
            return tr(
                "no sill within {distance}, so the range is longer than that",
                distance=ground.length(self.reach),
            )
        if self.fit.structure == Structure.NO_STRUCTURE:
            return tr(
                "no structure at distances from {distance} up",
                distance=ground.length(self.distance[0]),
            )
        if self.fit.structure == Structure.NO_VARIANCE:
            return tr("no variance")
        return tr("too few pairs")


@dataclass(frozen=True)
class Anisotropy:
    """The semivariogram in each of the `AZIMUTHS`, and how its range differs between them."""

    directions: tuple[Semivariogram, ...]
    #: The longest range over the shortest, or None if they cannot be compared.
    ratio: float | None
    #: The direction of the longest range, in degrees clockwise from north.
    azimuth: int | None
    #: The longest direction shows no sill, so the true ratio is higher.
    at_least: bool = False


def surface_lag_sums(surface: Surface, lags: Lags, progress: Progress) -> LagSums:
    """Return the sums over a raster's pairs of pixels, by distance and direction.

    By default, bins are about two pixels wide, up to a third of the diagonal of the data.
    """
    grid = surface.grid
    present = ~np.isnan(surface.values)
    rows, columns = (np.flatnonzero(present.any(axis=axis)) for axis in (1, 0))
    extent = Window(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)
    diagonal = float(np.hypot(*np.multiply(extent.shape, grid.pixel_size)))
    pixel = max(grid.pixel_size)
    count = int(np.clip((lags.max_lag or diagonal / 3) / (2 * pixel), 10, 100))
    edges = _edges(lags, diagonal, count, grid.ground, progress)
    return raster_lag_sums(surface.values, grid, edges, progress)


def site_lag_sums(
    sites: Sites, values: Array, lags: Lags, progress: Progress, *, directions: bool = False
) -> LagSums:
    """Return the sums over pairs of points by distance, and with `directions` by direction too.

    By default there are 15 bins (more for many points), up to a third of the diagonal.
    """
    if sites.diagonal == 0:
        raise InputError("All samples lie at one place. Give samples from several places.")
    count = int(np.clip(np.sqrt(len(sites)) / 3, 15, 100))
    span = _span(sites) if lags.max_lag is None else sites.diagonal
    if span < sites.diagonal:
        progress.note("The points lie in groups far apart, so the lags suit one group's width.")
        lags = replace(lags, max_lag=span / 3)
    edges = _edges(lags, span, count, sites.ground, progress)
    kept = thin_places(sites, lags.most_points)
    if len(kept) < len(sites):
        progress.note(
            "Pairs come from {samples}, drawn in random clusters.",
            samples=counted(len(kept), "sample"),
        )
    return point_lag_sums(sites.take(kept), values[kept], edges, progress, directions=directions)


def semivariogram(
    name: str, sums: LagSums, model: str | None = None, direction: int | None = None
) -> Semivariogram:
    """Return the fitted semivariogram of one `direction` (an index into `AZIMUTHS`), or of all.

    Without a `model`, the one that fits best is taken.
    """
    chosen = slice(None) if direction is None else [direction]
    pairs, distances, squares = (
        table[chosen].sum(axis=0)
        for table in (sums.pairs, sums.distances, sums.squared_differences)
    )
    filled = pairs > 0
    pairs = pairs[filled]
    distance = distances[filled] / pairs
    semivariance = squares[filled] / (2 * pairs)
    fit = fit_model(distance, semivariance, pairs, model)
    return Semivariogram(
        name, sums.unit, distance, semivariance, np.ceil(pairs).astype(np.int64), fit
    )


def anisotropy(sums: LagSums, overall: Semivariogram) -> Anisotropy:
    """Return the `overall` model's fit in each direction, and the comparison of their ranges."""
    directions = tuple(
        semivariogram(f"{azimuth}°", sums, overall.fit.model, index)
        for index, azimuth in enumerate(AZIMUTHS)
    )
    ranges = [direction.fit.range for direction in directions if direction.fit.range]
    reaches = [direction.reach for direction in directions]
    if not ranges or not overall.reach or min(reaches) == 0:
        return Anisotropy(directions, None, None)
    # Among directions with no sill, the one that has risen least reaches furthest.
    longest = max(
        range(len(directions)),
        key=lambda i: (directions[i].fit.range or np.inf, -directions[i].semivariance.mean()),
    )
    open_ended = directions[longest].fit.range is None
    return Anisotropy(directions, reaches[longest] / min(ranges), AZIMUTHS[longest], open_ended)


def _span(sites: Sites) -> float:
    """Return the sites' diagonal or, if they lie in groups far apart, the fullest group's."""
    site = far_sites(sites, min(MOST_GROUPS, (sites.place.max() + 1) // LEAST_PER_GROUP))
    if site is None:
        return sites.diagonal
    places = np.bincount(site[np.unique(sites.place, return_index=True)[1]])
    return _span(sites.take(site == places.argmax()))


def _edges(lags: Lags, diagonal: float, count: int, ground: Ground, progress: Progress) -> Array:
    """Return the bins' edges, and log them. `count` is their number unless `lags` sets one."""
    max_lag = diagonal / 3 if lags.max_lag is None else lags.max_lag
    edges = equal_edges(max_lag, count if lags.count is None else lags.count)
    bins = counted(len(edges) - 1, "bin")
    width = ground.length(edges[1])
    longest = ground.length(max_lag)
    if lags.max_lag is None:
        progress.note(
            "Lags: {bins} of {width}, up to {longest}, a third of the data's diagonal.",
            bins=bins,
            width=width,
            longest=longest,
        )
    else:
        progress.note(
            "Lags: {bins} of {width}, up to {longest}.", bins=bins, width=width, longest=longest
        )
    return edges
