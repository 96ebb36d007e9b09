"""The autocorrelation workflow: Moran's I, Geary's C and the correlogram of an image or labels."""

from __future__ import annotations

from dataclasses import dataclass

from ..autocorrelation.moran import (
    Autocorrelation,
    Correlogram,
    correlogram,
    place_means,
    raster_autocorrelation,
    site_autocorrelation,
)
from ..autocorrelation.semivariogram import Lags, site_lag_sums, surface_lag_sums
from ..geo.grid import Surface
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from ..samples.samples import Samples


@dataclass(frozen=True)
class Correlation:
    """The autocorrelation of the variable `name`: overall, and by distance in this `unit`."""

    name: str
    unit: str
    overall: Autocorrelation
    correlogram: Correlogram


def image_correlation(surface: Surface, lags: Lags, progress: Progress) -> Correlation:
    """Return the autocorrelation of one band or component of an image, and log it."""
    overall = raster_autocorrelation(surface.values)
    sums = surface_lag_sums(surface, lags, progress)
    correlation = Correlation(surface.name, sums.unit, overall, correlogram(sums, overall.count))
    return _logged(correlation, progress)


def label_correlation(samples: Samples, lags: Lags, progress: Progress) -> Correlation:
    """Return the autocorrelation of the labels, and log it. Classes count as indicators."""
    places, values = place_means(samples.sites, samples.labels.columns())
    if len(places) < len(samples):
        progress.note(
            "For Moran's I, the samples at each of {places} count as one, with their mean.",
            places=counted(len(places), "place"),
        )
    sums = site_lag_sums(places, values, lags, progress)
    overall = site_autocorrelation(places, values, queen=True)
    name = tr("the class indicators") if samples.labels.classes else tr("the labels")
    return _logged(Correlation(name, sums.unit, overall, correlogram(sums, len(values))), progress)


def _logged(correlation: Correlation, progress: Progress) -> Correlation:
    progress.note(
        "Moran's I of {name}: {moran:.3f}; Geary's C: {geary:.3f} (weights: {weights}).",
        name=correlation.name,
        moran=correlation.overall.moran,
        geary=correlation.overall.geary,
        weights=correlation.overall.weights,
    )
    return correlation
