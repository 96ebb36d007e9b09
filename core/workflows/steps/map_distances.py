"""How far the places to be mapped lie from the labels, which distance-matched folds imitate."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.sites import Sites
from ...language import tr
from ...progress import Progress
from ...samples.areas.map_area import equal_area_mask, pixels_with_data
from ...samples.areas.prediction_area import UncutArea, area_on_image, points_in_polygons
from ...samples.areas.scene import load_scene, sample_area, sample_scene
from ...samples.loading.label_layer import LabelLayer
from ...samples.loading.target import transform_sites
from ...samples.rasters.raster import RasterSource
from ...samples.samples import Samples
from ...splits.distances import MAP_POINTS, default_map_points, distance_from
from ...unlabelled.land import Image
from ...unlabelled.second_date import SecondDate


class MapDistances:
    """Distances from random places of a map to the nearest label, each found when first needed.

    They are to all labels: the map is made from them all, however many were drawn for its test.

    :param image: The labelled image.
    :param area: Polygons that limit the map.
    :param target: Another image to be mapped, or the places of rows to be predicted.
    :param elsewhere: Whether the target is known to show other ground than the image.
    """

    def __init__(
        self,
        samples: Samples,
        image: RasterSource | None,
        area: LabelLayer | None,
        target: RasterSource | Array | None,
        elsewhere: bool,
        progress: Progress,
    ) -> None:
        self._samples = samples
        self._sites = samples.all_sites
        self._image = image
        self._area = area
        self._target = target
        self._elsewhere = elsewhere
        self._progress = progress

    @cached_property
    def of_image(self) -> Array:
        """The distances from places of the area, or else of the labelled image."""
        sites = self._sites
        if self._area is not None:
            self._progress.note("The area to be mapped is '{name}'.", name=self._area.name)
            xy = self._points_of_area(self._area)
        elif self._image is not None and sites.grid is not None:
            image = self._image.open(self._progress)
            pixels = pixels_with_data(image, self._band_numbers, MAP_POINTS, self._progress)
            xy = sites.grid.centres(pixels)
        else:
            hull = tr("the samples' convex hull")
            self._progress.note(
                "With no image or PREDICTION_AREA, the area to be mapped is {extent}.",
                extent=tr("the label raster's extent") if sites.grid else hull,
            )
            return distance_from(default_map_points(sites), sites)
        return distance_from(xy[equal_area_mask(xy, sites.ground)], sites)

    @cached_property
    def of_target(self) -> Array:
        """The distances from places of the target.

        A target that has no place on the labels' map counts as far away.
        """
        xy = self._points_of_target()
        xy = xy[np.isfinite(xy).all(axis=1)]
        if len(xy) == 0:
            self._progress.note("The target shows other ground, so it counts as far away.")
            return np.full(MAP_POINTS, self._sites.diagonal)
        self._progress.note("Distances to the labels are measured from the target.")
        return distance_from(xy, self._sites)

    @property
    def _band_numbers(self) -> list[int]:
        return [band.number for band in self._samples.bands]

    def _points_of_area(self, area: LabelLayer) -> Array:
        """Return points of the area's part on the image or, if it has none, of all of it."""
        if self._image is not None and not isinstance(area, UncutArea):
            image = self._image.open(self._progress)
            part = area_on_image(area, image, self._band_numbers, MAP_POINTS, self._progress)
            if part is not None:
                return part.xy
            if not isinstance(self._target, RasterSource) or self._area_on_target is None:
                self._progress.warn(
                    "'{area}' lies off the image, so only its distances are used.", area=area.name
                )
        xy = points_in_polygons(area, self._sites.crs, self._sites.ground, MAP_POINTS)
        if len(xy) == 0:
            raise InputError(
                "'{area}' lies beyond what the CRS of the labels can map. Check both CRSs.",
                area=area.name,
            )
        return xy

    def _points_of_target(self) -> Array:
        """Return points of the target on the labels' map, or none if it has no place there."""
        nowhere = np.empty((0, 2))
        if self._target is None:
            return nowhere
        if not isinstance(self._target, RasterSource):
            return self._target
        target_sites = (self._area_on_target or self._whole_target).sites
        xy = transform_sites(self._sites, target_sites, self._progress.quiet())
        return nowhere if self._only_seems_to_overlap(self._target, target_sites, xy) else xy

    @cached_property
    def _whole_target(self) -> Samples:
        if not isinstance(self._target, RasterSource):
            raise ValueError("The target is no image.")
        quiet = self._progress.quiet()
        return sample_scene(self._target.open(quiet), None, 1, quiet)

    @cached_property
    def _area_on_target(self) -> Samples | None:
        if self._area is None or not isinstance(self._target, RasterSource):
            return None
        quiet = self._progress.quiet()
        return sample_area(self._target.open(quiet), self._area, self._whole_target.bands, quiet)

    def _only_seems_to_overlap(self, target: RasterSource, target_sites: Sites, xy: Array) -> bool:
        """Whether coordinates put the target on the labelled image, but it shows other ground.

        Any two tiles of one size without georeferencing have the same coordinates.
        """
        grid = self._sites.grid
        if self._image is None or grid is None or not np.isfinite(xy).all():
            return False
        _, is_on_image = grid.pixels_at(xy)
        if is_on_image.mean() < 0.5:
            return False
        if self._elsewhere:
            return True
        if grid.georeferenced and target_sites.grid is not None and target_sites.grid.georeferenced:
            return False
        return not self._shows_same_ground(self._image, target)

    def _shows_same_ground(self, image: RasterSource, target: RasterSource) -> bool:
        """Whether the fine detail of the two images agrees."""
        quiet = self._progress.quiet()
        samples = replace(self._samples, features=self._samples.spectra)
        samples, scene, target = load_scene(samples, image, target, 1, quiet)
        first = Image(image.open(quiet), samples.bands, 1)
        second = Image(target.open(quiet), scene.bands, 1)
        before = first.read_at(scene.sites, samples.sites, quiet)
        after = second.read(np.asarray(scene.sites.pixels), quiet)
        return SecondDate.of(before, after) is not None
