"""Finishing a map for delivery: clipping it to its area, and merging its small patches.

The score, the confidence and the check points are then those of the finished map.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...fieldwork.check_points import CheckPool
from ...geo.grid import Grid, Window
from ...geo.writing import RasterLayout
from ...mapping.held_maps import HeldMaps, held_maps
from ...mapping.layouts import class_codes, class_legend
from ...mapping.mapper import Mapper
from ...mapping.merged_pixels import MergedLosses
from ...mapping.patches import Patches, traced_patches
from ...mapping.sieving import MIN_AREA_TAG, NO_CLASS, Merging, sieve
from ...phrases import counted, figure
from ...progress import Progress
from ...samples.areas.map_area import Polygons
from ...samples.areas.prediction_area import cut_to_image
from ...samples.labels.values import Labels
from ...samples.loading.label_layer import LabelLayer
from ...statistics.metrics import Metric
from .final_map import FinalMap, with_coverage_of_area
from .merged_scores import with_merged_score

#: The maps that hold each pixel's chance of being right.
CHANCES = ("confidence", "expected")


@dataclass(frozen=True)
class Finishing:
    """How a map is to be finished. `area` is what its score is for, if not the whole image."""

    area: LabelLayer | None = None
    clip: bool = False
    #: The minimum mapping unit, in the square of the ground's unit.
    min_area: float | None = None
    #: Whether its polygons will be traced, and whether it will be sketched for a statement.
    polygons: bool = False
    sketch: bool = False

    @property
    def needs_whole_map(self) -> bool:
        """Whether the prediction must be drawn and kept before anything is written."""
        return bool(self.min_area or self.polygons or self.sketch)

    def check(self, labels: Labels, metric: Metric, grid: Grid | None) -> None:
        """Refuse what cannot be done to a map of such labels on a `grid`, or without any image."""
        if self.clip and self.area is None:
            raise InputError("CLIP needs an area to clip to. Give it as PREDICTION_AREA.")
        if not (self.clip or self.min_area or self.polygons):
            return
        if grid is None:
            raise InputError("There is no map to finish. Give the image as TARGET_RASTER.")
        if self.clip and self.outline(grid) is None:
            raise InputError("PREDICTION_AREA lies off the image that is to be mapped. Unset it.")
        if labels.classes is None and (self.min_area or self.polygons):
            raise InputError(
                "A map of numbers has no patches. Unset MIN_AREA and POLYGONS. If the labels are "
                "class codes, set TASK to classes."
            )
        if self.min_area and metric.needs_grades:
            raise InputError(
                "AUC scores the model's grades, and not a map whose patches are merged. Choose "
                "another METRIC, or unset MIN_AREA."
            )
        if self.min_area and not 1 < self.least_pixels(grid) <= math.prod(grid.shape) / 2:
            raise InputError(
                "MIN_AREA is {area}, but must be more than one pixel, which has {pixel}, and at "
                "most half of the image. Give it in square metres: a hectare is 10000.",
                area=figure(self.min_area),
                pixel=figure(_pixel_area(grid)),
            )

    def outline(self, grid: Grid) -> Polygons | None:
        """Return the part of the area that lies on a grid, if there is any."""
        parts = cut_to_image(self.area, grid)[0] if self.area else []
        return Polygons(parts, grid) if parts else None

    def least_pixels(self, grid: Grid) -> int:
        """Return how many pixels a patch must have."""
        return math.ceil(round((self.min_area or 0) / _pixel_area(grid), 6))


@dataclass(frozen=True)
class FinishedMap:
    """A map after clipping and merging: its score and check points, and its tiles to write."""

    #: Has the score and the check points. Its own mapper and its model would draw the unfinished
    #: map, so do not save that model.
    final: FinalMap
    #: Gives the tiles. None where there is no image.
    maps: Mapper | HeldMaps | None

    @property
    def held(self) -> HeldMaps:
        """The maps of a finishing that `needs_whole_map`."""
        if not isinstance(self.maps, HeldMaps):
            raise TypeError("The maps were not kept.")
        return self.maps

    @property
    def prediction(self) -> RasterLayout:
        """The layout of the predicted map."""
        return self.held.layouts["prediction"]

    @property
    def legend(self) -> dict[int, tuple[str, str]]:
        """The name and the colour of each class, by its code, in the order of the classes."""
        codes = class_codes(self.final.model.samples.labels)
        return {} if codes is None else dict(zip(codes.tolist(), class_legend(self.final.model)))

    def patches(self, progress: Progress) -> AbstractContextManager[Patches]:
        """Return a context manager that traces the map's polygons, to be read in its block."""
        layout = self.prediction
        codes = self.held.whole("prediction")
        return traced_patches(codes, layout.nodata or 0, layout.grid, progress)


@contextmanager
def finished_map(
    final: FinalMap, mapper: Mapper | None, finishing: Finishing, progress: Progress
) -> Iterator[FinishedMap]:
    """Finish the maps that a `mapper` draws of a `final` map. They can be read within the block.

    If the finishing `needs_whole_map`, they are drawn now and kept, and the mapper must draw the
    prediction. Otherwise they are drawn when their tiles are asked for.
    """
    grid = mapper.image.raster.measured(progress.quiet()) if mapper else None
    finishing.check(final.model.samples.labels, final.model.assessor.resampler.metric, grid)
    if mapper is None or grid is None:
        yield FinishedMap(final, None)
        return
    if finishing.clip:
        final = with_coverage_of_area(final, mapper.threads)
        coverage = final.coverage or mapper.coverage
        mapper = replace(mapper, clip=finishing.outline(grid), coverage=coverage)
    if not finishing.needs_whole_map:
        yield FinishedMap(_with_points_in(mapper.clip, final), mapper)
        return

    share = 0.7 if finishing.min_area else 1
    with held_maps(mapper, progress.part(0, share).counting_down()) as drawn:
        maps = drawn
        if finishing.min_area:
            maps = _with_tag(drawn, finishing.min_area)
            final = _merge(final, maps, mapper.clip, finishing, progress.part(share, 1))
        yield FinishedMap(_with_points_in(mapper.clip, final), maps)


def _with_tag(maps: HeldMaps, min_area: float) -> HeldMaps:
    """Have the map's file tell its minimum mapping unit, for a later statement."""
    layout = maps.layouts["prediction"]
    tagged = replace(layout, tags={**layout.tags, MIN_AREA_TAG: str(min_area)})
    return replace(maps, layouts={**maps.layouts, "prediction": tagged})


def _with_points_in(clip: Polygons | None, final: FinalMap) -> FinalMap:
    """Keep the check points off the pixels at the area's rim, whose centres are clipped away."""
    pool = final.model.pool
    if clip is None or pool is None:
        return final
    is_inside = clip.hold(np.asarray(pool.sites.pixels))
    if not is_inside.any():
        raise InputError("PREDICTION_AREA holds the centre of no pixel. Draw it larger.")
    pool = CheckPool(pool.sites.take(is_inside), pool.rank[is_inside], pool.worth[is_inside])
    return replace(final, model=replace(final.model, pool=pool))


def _merge(
    final: FinalMap, maps: HeldMaps, clip: Polygons | None, finishing: Finishing, progress: Progress
) -> FinalMap:
    """Merge the small patches of some held maps, and return the final map that tells of them."""
    layout = maps.layouts["prediction"]
    least_pixels = finishing.least_pixels(layout.grid)
    nodata = layout.nodata or 0
    drawn = maps.whole("prediction")
    sieved = sieve(drawn, nodata, least_pixels, progress.part(0, 0.6))
    changed = float(np.count_nonzero(sieved != drawn) / (np.count_nonzero(drawn != nodata) or 1))
    merging = Merging(finishing.min_area or 0, least_pixels, changed)
    progress.note(
        "Patches of fewer than {pixels} have joined their largest neighbour. That changed "
        "{share:.1%} of the map.",
        pixels=counted(least_pixels, "pixel"),
        share=changed,
    )

    if final.unlabelled.area is None:
        raise ValueError("Nothing is mapped.")
    sampled = tuple(np.asarray(final.unlabelled.area.sites.pixels).T)
    is_merged = sieved[sampled] != drawn[sampled]
    codes = np.asarray(class_codes(final.model.samples.labels))
    classes = (sieved[sampled][:, None] == codes).argmax(axis=1)
    classes[sieved[sampled] == nodata] = NO_CLASS
    final = replace(final, merging=merging)
    final, rule = with_merged_score(final, classes, is_merged, clip, progress.part(0.6, 1))

    maps.change("prediction", lambda window, _: sieved[window.slices])
    if rule is not None:
        _change_chances(maps, rule, drawn, sieved)
    return final


def _change_chances(maps: HeldMaps, rule: MergedLosses, drawn: Array, sieved: Array) -> None:
    """Rewrite the maps of the chance of being right, so that they are of the merged map."""

    def changed(window: Window, chances: Array) -> Array:
        return 1 - rule(1 - chances, sieved[window.slices] != drawn[window.slices])

    for name in maps.layouts.keys() & CHANCES:
        maps.change(name, changed)


def _pixel_area(grid: Grid) -> float:
    """Return the ground area of the central pixel."""
    steps = grid.pixel_steps(np.array([grid.shape]) / 2)[0]
    return float(np.sqrt(np.linalg.det(steps @ steps.T)))
