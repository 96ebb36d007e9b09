"""Applying a saved taught model to any image or table.

A taught model has also learnt from new labels on a map. Their check points have measured only that
map, so its score does not carry over to another.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...geo.grid import Grid
from ...geo.sites import Sites
from ...mapping.coverage import Coverage
from ...mapping.model import MapModel, Taught
from ...progress import Progress
from ...teaching.taught_model import TaughtModel, forecast_in_parts
from ...unlabelled.assessment_plan import AreaEstimates
from ...unlabelled.land import Area, Image, LandPixels
from .final_map import FinalMap
from .taught_map import Table, measured_losses, teaching_pool, with_measured_score
from .unlabelled import UnlabelledScores


def taught_on_image(
    model: MapModel,
    image: Image,
    area: Area,
    is_whole: bool,
    coverage: Coverage,
    progress: Progress,
) -> FinalMap:
    """Return a taught model's map of an image, scored in an `area` that may be the whole of it.

    The pixels' errors hold on the taught image and on any part of it, and the score only for the
    very area that was measured. Without a CRS, another image lies nowhere near the new labels.
    """
    fitted, taught = _parts(model)
    grid = image.raster.measured(progress.quiet())
    if not (grid.crs and taught.grid.crs):
        taught = _pixel_on_pixel(taught, grid, image, area)
    is_taught_image = bool(taught.fingerprint and taught.fingerprint.matches(image, area.sites))
    if not (is_taught_image or (grid.crs and taught.grid.crs)):
        fitted = replace(fitted, reader=replace(fitted.reader, places=None))
    is_same = is_taught_image and grid.shape == taught.grid.shape
    model = replace(
        model,
        fitted=fitted,
        taught=replace(taught, errors=taught.errors if is_taught_image else None),
        score=model.score if is_same and is_whole and taught.is_whole else None,
    )
    pixels = np.asarray(area.sites.pixels)
    rows = fitted.with_context(area.pixels.features, image.raster, image.bands, pixels)
    return replace(_final(model, area, rows, is_same, coverage, progress), image=image)


def taught_on_rows(
    model: MapModel, table: Table, area: Area, coverage: Coverage, progress: Progress
) -> FinalMap:
    """Return a taught model's map of a table, for which the rows of `area` stand."""
    taught = _parts(model)[1]
    is_same = taught.is_of_table(table.features)
    if not is_same:
        model = replace(model, taught=replace(taught, errors=None), score=None)
    return _final(model, area, area.pixels.features, is_same, coverage, progress)


def _pixel_on_pixel(taught: Taught, grid: Grid, image: Image, area: Area) -> Taught:
    """Return what was taught on an array as lying on the `grid` of that array's file, or back.

    Any other image leaves it as it is.
    """
    if taught.fingerprint is None or grid.shape != taught.grid.shape:
        return taught
    sites = Sites.on_grid(grid, np.asarray(taught.fingerprint.sites.pixels))
    fingerprint = replace(taught.fingerprint, sites=sites)
    if not fingerprint.matches(image, area.sites):
        return taught
    return replace(taught, grid=grid, fingerprint=fingerprint)


def _final(
    model: MapModel, area: Area, rows: Array, is_same: bool, coverage: Coverage, progress: Progress
) -> FinalMap:
    """Return a taught model's map of an area, of whose pixels it reads the `rows`.

    If the image `is_same` as the taught one, its check points are not drawn again.
    """
    fitted, taught = _parts(model)
    if model.score is None:
        progress.warn(
            "A taught model's score is known only where check points have measured it. To measure "
            "this map, label its own."
        )
    points = fitted.points(rows)
    forecast = forecast_in_parts(fitted.lesson, points)
    pool = teaching_pool(area, forecast, points, taught.new_labels if is_same else None)
    land = LandPixels(np.arange(0), area.pixels, home=area)
    unlabelled = UnlabelledScores(None, None, None, None, AreaEstimates(model.assessor), land)
    final = FinalMap(replace(model, pool=pool), unlabelled, coverage, None)
    return with_measured_score(final, measured_losses(model, forecast))


def _parts(model: MapModel) -> tuple[TaughtModel, Taught]:
    """Return a taught model's fit, and what it was taught."""
    if model.taught is None or not isinstance(model.fitted, TaughtModel):
        raise TypeError("The model has not been taught.")
    return model.fitted, model.taught
