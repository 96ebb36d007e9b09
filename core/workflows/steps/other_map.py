"""A second map at the points that measure a first one, and how the two differ."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...fieldwork.reference_sample import ReferenceSample
from ...geo.sites import Sites
from ...language import tr
from ...progress import Progress
from ...samples.maps.class_map import single_band
from ...samples.maps.predicted import Predicted, from_pixels
from ...samples.maps.regridded import sites_on
from ...samples.rasters.alignment import own_grid
from ...samples.rasters.raster import RasterSource
from ...samples.samples import Samples
from ...statistics.paired_difference import difference_in_accuracy, difference_in_rmse
from ...statistics.resampling import Estimate
from ...statistics.weighted_accuracy import Design
from .external_predictions import open_predictions, values_at
from .map_evidence import JudgedMap
from .reference_points import MapRequest

#: With fewer points on both maps, no difference is given.
LEAST_POINTS = 5


@dataclass(frozen=True)
class ScoredPoints:
    """The labelled points on the first map, with all that a comparison needs of them."""

    samples: Samples
    #: Where each lies exactly.
    xy: Array
    #: For classes, 1 where the map is wrong and else 0. For numbers, the map less the truth.
    errors: Array
    design: Design
    plan: ReferenceSample
    judged: JudgedMap


@dataclass(frozen=True)
class Comparison:
    """The first map's score less the other's, on the `points` that lie on both.

    The scores are overall accuracy, or for numbers RMSE.
    """

    name: str
    other_name: str
    difference: Estimate
    score: float
    other_score: float
    points: int
    #: For classes, the points at which only the first map is right, and only the other.
    only_map: int | None
    only_other: int | None
    #: Which is better: "map" for the first, "other", or "open" if the interval holds 0.
    better: str

    @property
    def finding(self) -> str:
        """Which map is better, in a sentence."""
        if self.better == "open":
            return tr(
                "These points do not show whether '{name}' or '{other}' is better.",
                name=self.name,
                other=self.other_name,
            )
        names = [self.name, self.other_name]
        if self.better != "map":
            names.reverse()
        return tr("'{better}' is better than '{worse}'.", better=names[0], worse=names[1])


def compare_with_other(
    points: ScoredPoints, other: RasterSource, request: MapRequest, progress: Progress
) -> Comparison:
    """Return the paired difference between the map that some points have measured, and another."""
    predicted = _read_other(points, other, request, progress.about(tr("Other map")))
    rows = np.asarray(points.samples.layer_row)
    is_shared = np.isin(rows, np.asarray(predicted.samples.layer_row))
    if is_shared.sum() < LEAST_POINTS:
        raise InputError(
            "Fewer than {least} labelled points lie on both maps. Check that '{name}' shows the "
            "same land.",
            least=LEAST_POINTS,
            name=other.name,
        )
    of_classes = bool(points.samples.labels.classes)
    other_errors = np.full(len(is_shared), np.nan)
    if of_classes:
        other_errors[is_shared] = predicted.loss
    else:
        other_errors[is_shared] = predicted.values - predicted.samples.labels.values

    map_errors = points.errors
    weights = points.design.weight[is_shared]
    losses = [
        np.average(errors[is_shared] ** 2, weights=weights) for errors in (map_errors, other_errors)
    ]
    skipped_share = points.plan.skipped_share
    only_map = None
    only_other = None
    if of_classes:
        difference = difference_in_accuracy(
            1 - map_errors, 1 - other_errors, points.design, skipped_share
        )
        score, other_score = (1 - float(loss) for loss in losses)
        only_map = int(np.sum(map_errors < other_errors))
        only_other = int(np.sum(map_errors > other_errors))
    else:
        difference = difference_in_rmse(map_errors, other_errors, points.design, skipped_share)
        score, other_score = (float(np.sqrt(loss)) for loss in losses)

    lead = difference.times(1 if of_classes else -1)
    if lead.low > 0:
        better = "map"
    elif lead.high < 0:
        better = "other"
    else:
        better = "open"
    comparison = Comparison(
        request.map.name,
        other.name,
        difference,
        score,
        other_score,
        int(is_shared.sum()),
        only_map,
        only_other,
        better=better,
    )
    progress.note(comparison.finding)
    return comparison


def _read_other(
    points: ScoredPoints, other: RasterSource, request: MapRequest, progress: Progress
) -> Predicted:
    """Return the other map's values at those of the points that lie on it."""
    first_grid = points.judged.grid
    grid = own_grid(single_band(other.open()), first_grid, progress)
    sites, inside = sites_on(grid, Sites(points.xy, first_grid.ground, first_grid.crs))
    samples = replace(points.samples, sites=sites)

    names = request.other_names or request.names
    raster = open_predictions(other, samples, names, request.zero_is_class, progress)
    values = np.where(inside, values_at(raster, samples, progress.part(0, 0.5)), np.nan)
    predicted = from_pixels(
        samples,
        values,
        raster.legend,
        names,
        raster.name,
        progress,
        guess_fill=bool(raster.undeclared_bands),
    )
    design = points.design
    judged = JudgedMap(raster, grid, None, {})
    judged.check_untrained(sites.xy, design.weight, None, progress.part(0.5, 1), design.cluster)
    return predicted
