"""The semivariogram workflow: ranges overall, by direction and by class.

From them comes advice on the block size and the buffer.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, principal_components
from ..autocorrelation.fit import Structure
from ..autocorrelation.lags import LagSums
from ..autocorrelation.semivariogram import (
    Anisotropy,
    Lags,
    Semivariogram,
    anisotropy,
    semivariogram,
    site_lag_sums,
    surface_lag_sums,
)
from ..autocorrelation.within_class import class_semivariograms, residual_semivariogram
from ..errors import InputError
from ..geo.distance_metric import Ground
from ..geo.grid import Surface
from ..language import tr
from ..phrases import counted, round_down, unit_name
from ..progress import Progress
from ..samples.rasters.raster import RasterSource
from ..samples.rasters.surface import read_surface
from ..samples.samples import Samples
from ..splits.config import SplitConfig
from ..splits.plan import Scene, plan_splits
from ..splits.tiles import automatic_size, size_for_range

#: Fewer points are refused, if they give too few pairs.
LEAST_POINTS = 10


@dataclass(frozen=True)
class Advice:
    """A block size and buffer to start from. With labels, they are those of the default split."""

    block_size: float
    block_reason: str
    buffer: float
    #: The name of the semivariogram that both rest on.
    basis: str


@dataclass(frozen=True)
class Ranges:
    """The semivariograms of an image or of points, and the advice that follows from them."""

    overall: Semivariogram
    anisotropy: Anisotropy
    advice: Advice | None
    #: The semivariogram of the samples' residuals, if there are samples.
    residual: Semivariogram | None = None
    classes: tuple[Semivariogram, ...] = ()


def image_ranges(
    surface: Surface, samples: Samples | None, lags: Lags, model: str | None, progress: Progress
) -> Ranges:
    """Return the ranges of one band or component of an image, and of any samples on it.

    With samples, the advice rests on their residuals, since those are what leaks. `model` is the
    semivariogram model to fit, or None to choose one.
    """
    sums = surface_lag_sums(surface, lags, progress.part(0, 0.3))
    overall, directions = _fit(surface.name, sums, model, progress)
    if samples is None:
        extent = np.multiply(surface.grid.shape, surface.grid.pixel_size)
        return Ranges(overall, directions, _advise(overall, extent, None, progress))
    residual = leakage_range(samples, progress.part(0.3, 0.8))
    classes = class_semivariograms(
        samples, surface.at(samples.sites.xy), model, progress.part(0.8, 1)
    )
    advice = _advise(residual, np.ptp(samples.sites.uv, axis=0), samples, progress)
    return Ranges(overall, directions, advice, residual, classes)


def sample_ranges(
    samples: Samples, image: RasterSource | None, residual: Semivariogram, progress: Progress
) -> Ranges:
    """Return the ranges of the image, or else of the samples' features, beside `residual`."""
    measuring = progress.part(0.5, 0.8)
    if image is None:
        name = tr("the first principal component")
        values = principal_components(samples.spectra, 1)[:, 0]
        sums = site_lag_sums(samples.sites, values[:, None], Lags(), measuring, directions=True)
    else:
        surface = read_surface(image.open(progress), None, progress.part(0, 0.5))
        name = surface.name
        values = surface.at(samples.sites.xy)
        sums = surface_lag_sums(surface, Lags(), measuring)
    overall = _logged(semivariogram(name, sums), progress)
    classes = class_semivariograms(samples, values, None, progress.part(0.8, 1))
    return Ranges(overall, anisotropy(sums, overall), None, residual, classes)


def point_ranges(
    points: Samples, name: str, lags: Lags, model: str | None, progress: Progress
) -> Ranges:
    """Return the ranges of the points' values, which are in the field `name`."""
    values = points.labels.columns()
    if points.labels.classes:  # The semivariance is then half the chance that two classes differ.
        name = tr("the class indicators")
        values = values / np.sqrt(2)
    sums = site_lag_sums(points.sites, values, lags, progress, directions=True)
    overall, directions = _fit(name, sums, model, progress)
    if overall.fit.structure == Structure.TOO_FEW_PAIRS and len(points) < LEAST_POINTS:
        raise InputError(
            "{points} cannot show a semivariogram. Give 30 or more.",
            points=counted(len(points), "point"),
        )
    advice = _advise(overall, np.ptp(points.sites.uv, axis=0), None, progress)
    return Ranges(overall, directions, advice)


def leakage_range(samples: Samples, progress: Progress) -> Semivariogram:
    """Return the residuals' semivariogram, on which automatic blocks and buffers rest."""
    return _logged(residual_semivariogram(samples, progress), progress)


def image_range(surface: Surface, progress: Progress) -> Semivariogram:
    """Return an image's semivariogram, on which blocks and buffers rest if there are no labels."""
    sums = surface_lag_sums(surface, Lags(), progress)
    return _logged(semivariogram(surface.name, sums), progress)


def _logged(curve: Semivariogram, progress: Progress) -> Semivariogram:
    progress.note("Semivariogram of {name}: {finding}.", name=curve.name, finding=curve.finding)
    return curve


def _fit(
    name: str, sums: LagSums, model: str | None, progress: Progress
) -> tuple[Semivariogram, Anisotropy]:
    if not sums.pairs.any():
        raise InputError(
            "No two values lie within {distance} of each other. MAX_LAG is in {unit}: raise it, "
            "or give more points.",
            distance=Ground(sums.unit).length(sums.edges[-1]),
            unit=unit_name(sums.unit),
        )
    overall = _logged(semivariogram(name, sums, model), progress)
    return overall, anisotropy(sums, overall)


def _advise(
    basis: Semivariogram, extent: Array, samples: Samples | None, progress: Progress
) -> Advice | None:
    """Return a block size and a buffer, or None if the semivariogram shows nothing."""
    if basis.fit.structure in (Structure.NO_VARIANCE, Structure.TOO_FEW_PAIRS):
        return None
    buffer = basis.reach
    if samples is None:
        size, reason = size_for_range(extent, basis.reach)
        size = round_down(size)
    else:
        size, reason = automatic_size(samples, basis.reach, SplitConfig())
        with suppress(InputError):  # Too few samples for any split.
            scene = Scene(lambda: basis, lambda: np.empty(0))
            buffer = plan_splits(samples, SplitConfig(), scene, progress.quiet()).buffer.value
    ground = Ground(basis.unit)
    progress.note(
        "Recommended: blocks of {size} ({reason}) and a buffer of {buffer}.",
        size=ground.length(size),
        reason=reason,
        buffer=ground.length(buffer),
    )
    return Advice(size, reason, buffer, basis.name)
