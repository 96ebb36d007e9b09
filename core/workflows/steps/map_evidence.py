"""A map whose accuracy is measured: its values, where it was trained, and what it leaves out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...fieldwork.drawing import draw_pixels
from ...fieldwork.training_overlap import are_trained_on, trained_on_error
from ...fieldwork.training_places import TRAINING_TAG, TrainingPlaces
from ...geo import shapes
from ...geo.areas import PixelAreas
from ...geo.grid import Grid, Window
from ...progress import Progress
from ...samples.areas.map_area import Polygons
from ...samples.loading.label_layer import LabelLayer
from ...samples.maps.class_map import value_tiles
from ...samples.rasters.raster import Raster, RasterSource
from ...samples.rasters.spectra import read_pixels
from ...samples.samples import Samples

#: How many random pixels measure the share of a map that was trained on.
PROBES = 20_000


def training_places_of(raster: Raster) -> TrainingPlaces | None:
    """Return where a map was trained, if it says so. A virtual raster of one file is that file."""
    tags = raster.tags
    files = raster.files
    if TRAINING_TAG not in tags and len(files) == 2 and files[0].lower().endswith(".vrt"):
        tags = RasterSource(files[1], raster.name).open().tags
    return TrainingPlaces.from_tags(tags)


@dataclass(frozen=True)
class JudgedMap:
    """An open map, and the `area` of it that is judged, if that is not all.

    `measured` keeps what takes a pass over the whole map, for a caller who asks again.
    """

    raster: Raster
    grid: Grid
    area: Polygons | None
    measured: dict[object, object]

    def places_of(self, layer: LabelLayer) -> Array:
        """Return a map point for each feature of a layer, or NaN if it has no geometry."""
        xy = np.full((len(layer.geometries), 2), np.nan)
        for row, wkb in enumerate(layer.geometries):
            for part in shapes.parts_of_wkb(wkb, self.grid.ground) if wkb else ():
                xy[row] = shapes.inner_point(part)
        return xy

    def exact_places(self, samples: Samples, xy: Array) -> Array:
        """Return where in its pixel each sample lies, given the `places_of` its layer."""
        exact = xy[samples.layer_row]
        in_its_pixel = (self.grid.pixels_at(exact)[0] == samples.sites.pixels).all(axis=1)
        return np.where(in_its_pixel[:, None], exact, samples.sites.xy)

    def values_at(self, xy: Array, progress: Progress) -> Array:
        """Return the map's value at each point, or NaN on NoData and off the area."""
        pixels, inside = self.grid.pixels_at(xy)
        if self.area is not None:
            inside &= self.area.hold(pixels)
        values = read_pixels(self.raster, pixels, [1], 0, progress, float).ravel()
        return np.where(inside, values, np.nan)

    def unmapped_share(self, mapped_area: float, progress: Progress) -> float:
        """Return the share of the area, or else of the raster, that is not in the `mapped_area`."""
        if "whole area" not in self.measured:
            self.measured["whole area"] = self._whole_area(progress)
        share = 1 - mapped_area / np.asarray(self.measured["whole area"])
        return max(0.0, round(float(share), 9))

    @cached_property
    def training(self) -> TrainingPlaces | None:
        """Where the map was trained, if it says so."""
        return training_places_of(self.raster)

    def are_trained_on(
        self,
        xy: Array,
        weight: Array,
        codes: Array | None,
        progress: Progress,
        cluster: Array | None = None,
    ) -> bool:
        """Return whether the map says that it was trained on some weighted points.

        `codes` are the values that count as mapped, if not all do.
        """
        places = self.training
        if places is None:
            return False
        hits = places.hold(xy, self.grid.crs)
        independent_share = 1 if cluster is None else (cluster.max() + 1) / len(cluster)
        least_chances = np.array([place_filter.false_rate for place_filter in places.filters])
        if not are_trained_on(hits, weight, least_chances, independent_share):
            return False  # Which spares a pass over the map.
        key = ("trained share", None if codes is None else tuple(codes))
        if key not in self.measured:
            self.measured[key] = self._trained_share(places, codes, progress)
        return are_trained_on(hits, weight, np.asarray(self.measured[key]), independent_share)

    def check_untrained(
        self,
        xy: Array,
        weight: Array,
        codes: Array | None,
        progress: Progress,
        cluster: Array | None = None,
    ) -> None:
        """Refuse the points, if they `are_trained_on`."""
        if self.training and self.are_trained_on(xy, weight, codes, progress, cluster):
            raise trained_on_error(self.training.hold(xy, self.grid.crs))

    def _trained_share(
        self, places: TrainingPlaces, codes: Array | None, progress: Progress
    ) -> Array:
        """Return the most that each filter of training places may hold of the mapped area."""

        def stratum_of(window: Window, values: Array) -> Array:
            mapped = ~np.isnan(values) if codes is None else np.isin(values, codes)
            if self.area is not None:
                mapped &= self.area.cover(window)
            return np.where(mapped, 0, -1)

        tiles = value_tiles(self.raster, self.grid, progress)
        pixels, _ = draw_pixels(tiles, stratum_of, np.array([PROBES]), 0)
        shares = places.hold(self.grid.centres(pixels), self.grid.crs).mean(axis=1)
        # The binomial standard error, kept above 0 where no probe is held.
        standard_errors = np.sqrt((shares * (1 - shares) + 1 / PROBES) / PROBES)
        return shares + 4 * standard_errors

    def _whole_area(self, progress: Progress) -> float:
        """Return the ground area of the `area`, off the raster too, or else of the raster."""
        areas = PixelAreas(self.grid)
        on_raster = 0.0
        for window in self.raster.tiles(4):
            progress.check_cancel()
            pixel_areas = areas.within(window)
            on_raster += (
                pixel_areas.sum()
                if self.area is None
                else pixel_areas[self.area.cover(window)].sum()
            )
        if self.area is None:
            return on_raster
        outline = shapes.multipolygon(self.area.parts).UnionCascaded()
        within = outline.Intersection(shapes.polygon(self.grid.corners()))
        return float(on_raster * outline.GetArea() / within.GetArea())
