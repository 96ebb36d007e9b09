"""Random points in the polygons that the user wants a map of.

An area may be far wider than the image, as a province is, or consist of small parts that lie far
apart, as a farm's fields do. So it is cut to the image first, and only then are points drawn.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...geo import shapes
from ...geo.crs import reference, same_crs, transformer
from ...geo.distance_metric import MAP_UNITS, Ground
from ...geo.grid import Grid
from ...progress import Progress
from ..loading.label_layer import LabelLayer
from ..rasters.raster import Raster
from .map_area import AREA_CELLS, MOST_TRIES, Polygons, have_data, pixels_with_data, polygons_of

#: A straight edge bends in another CRS, so an outline is cut into this many steps first.
OUTLINE_STEPS = 400
#: The least side of the grid on which a single polygon is drawn.
LEAST_CELLS = 32
#: Polygons that cover this share of an image hold all of it, but for rounding.
WHOLE = 0.9999
#: An `UncutArea` with fewer points on the image lies off it.
LEAST_UNCUT_POINTS = 100


@dataclass(frozen=True)
class AreaOnImage:
    """The part of an area where an image has data."""

    #: Random points of that part, in the image's CRS.
    xy: Array
    #: The share of the whole area that this part is.
    share: float


@dataclass(frozen=True)
class UncutArea(LabelLayer):
    """An area whose points are drawn before it is cut to the image.

    Folders of training jobs up to format version 2 hold predictions for exactly those points.
    """


def area_on_image(
    area: LabelLayer, image: Raster, bands: list[int], count: int, progress: Progress
) -> AreaOnImage | None:
    """Draw about `count` points of an area where all `bands` have data; None if it has no data."""
    grid = image.mapped_grid(progress.quiet())
    if isinstance(area, UncutArea):
        xy = points_in_polygons(area, grid.crs, grid.ground, count)
        usable = _on_data(xy, grid, image, bands, progress)
        is_on_image = usable.sum() >= LEAST_UNCUT_POINTS
        return AreaOnImage(xy[usable], float(usable.mean())) if is_on_image else None
    parts, share = cut_to_image(area, grid)
    if not parts:
        return None
    if _cover_image(parts, grid):
        pixels = pixels_with_data(image, bands, count, progress)
        return AreaOnImage(grid.centres(pixels), share) if len(pixels) else None
    tries = count
    while True:
        xy = _random_points(parts, tries, count)
        usable = _on_data(xy, grid, image, bands, progress)
        if usable.sum() >= count / 2 or 4 * tries > MOST_TRIES * count:
            break
        tries *= 4
    if not usable.any():
        return None
    return AreaOnImage(xy[usable][:count], share * float(usable.mean()))


def points_in_polygons(area: LabelLayer, crs: str, ground: Ground, count: int) -> Array:
    """Draw up to `count` random points all over an area, as map points of `crs` and `ground`."""
    if not _in_another_crs(area, crs):
        least_cells = 1 if isinstance(area, UncutArea) else count
        return _random_points(polygons_of(area, ground), count, least_cells)
    xy = _random_points(polygons_of(area, MAP_UNITS), count, count)
    xy = transformer(reference(area.crs), reference(crs))(xy)
    return ground.wrap(xy[np.isfinite(xy).all(axis=1)])


def map_width(area: LabelLayer) -> float:
    """Return how far an area reaches from west to east, in the units of its own CRS."""
    corners = shapes.bounds(shapes.multipolygon(polygons_of(area, MAP_UNITS)))
    return float(np.ptp(corners[:, 0]))


def _on_data(xy: Array, grid: Grid, image: Raster, bands: list[int], progress: Progress) -> Array:
    """Return for each map point whether it is on the image, with data in all `bands`."""
    pixels, inside = grid.pixels_at(xy)
    return inside & have_data(image, pixels, bands, progress)


def _in_another_crs(area: LabelLayer, crs: str) -> bool:
    return bool(area.crs and crs) and not same_crs(area.crs, crs)


def cut_to_image(area: LabelLayer, grid: Grid) -> tuple[list[shapes.Geometry], float]:
    """Return the polygons' parts on the image, in the image's CRS, and their share of the area.

    They are cut in the area's own CRS, since the image's may not reach as far as the area does.
    """
    outline = shapes.polygon(grid.corners(grid.mapped))
    if not _in_another_crs(area, grid.crs):
        return _cut(_polygons_beside(area, outline, grid.ground), outline)
    _transform(outline, grid.crs, area.crs)
    if not np.isfinite(shapes.rings(outline)[0]).all() or not outline.IsValid():
        return [], 0.0
    parts, share = _cut(polygons_of(area, MAP_UNITS), outline)
    for part in parts:
        _transform(part, area.crs, grid.crs)
        shapes.move_vertices(part, grid.ground.wrap)
    return parts, share


def _polygons_beside(
    area: LabelLayer, outline: shapes.Geometry, ground: Ground
) -> list[shapes.Geometry]:
    """Return the polygons on the image's side of the 180th meridian.

    One that already meets the image stays as it is drawn, since it may go round the Earth.
    """
    wrapped = polygons_of(area, ground)
    if ground.flat or np.abs(shapes.bounds(outline)[:, 0]).max() > 180:
        return wrapped
    drawn = polygons_of(area, MAP_UNITS)
    return [
        original if original.Intersects(outline) else moved
        for original, moved in zip(drawn, wrapped)
    ]


def _cut(
    polygons: list[shapes.Geometry], outline: shapes.Geometry
) -> tuple[list[shapes.Geometry], float]:
    """Return the polygons' parts inside an outline, and their share of the polygons' area."""
    pieces = [
        polygon if outline.Contains(polygon) else polygon.MakeValid().Intersection(outline)
        for polygon in polygons
        if polygon.Intersects(outline)
    ]
    inside = shapes.multipolygon(pieces)
    if inside.GetArea() == 0:
        return [], 0.0
    whole = sum(polygon.GetArea() for polygon in polygons)
    return list(shapes.parts(inside)), inside.GetArea() / whole


def _transform(polygon: shapes.Geometry, source: str, target: str) -> None:
    """Transform a polygon to another CRS, in place."""
    polygon.Segmentize(polygon.Boundary().Length() / OUTLINE_STEPS)
    shapes.move_vertices(polygon, transformer(reference(source), reference(target)))


def _cover_image(parts: list[shapes.Geometry], grid: Grid) -> bool:
    """Return whether polygons that were cut to an image leave nothing of it out."""
    enough = WHOLE * shapes.polygon(grid.corners(grid.mapped)).GetArea()
    together = shapes.multipolygon(parts)
    return bool(together.GetArea() >= enough and together.UnionCascaded().GetArea() >= enough)


def _random_points(polygons: list[shapes.Geometry], count: int, least_cells: int) -> Array:
    """Draw `count` points evenly over polygons, from one grid if they fill `least_cells` of it."""
    generator = np.random.default_rng(0)
    grid, cells = _cells_inside(polygons, AREA_CELLS)
    if len(cells) >= least_cells:
        return grid.centres(generator.choice(cells, count))

    # The polygons are too small for one grid over them all, so each gets a grid of its own.
    areas = np.array([polygon.GetArea() for polygon in polygons]) + np.finfo(float).tiny
    counts = generator.multinomial(count, areas / areas.sum())
    side = max(int(AREA_CELLS / np.sqrt(np.count_nonzero(counts))), LEAST_CELLS)
    points = []
    for index in np.flatnonzero(counts):
        grid, cells = _cells_inside([polygons[index]], side)
        if len(cells):
            points.append(grid.centres(generator.choice(cells, counts[index])))
        else:
            points.append(np.tile(shapes.inner_point(polygons[index]), (counts[index], 1)))
    return generator.permutation(np.vstack(points))


def _cells_inside(polygons: list[shapes.Geometry], side: int) -> tuple[Grid, Array]:
    """Lay a grid of `side` by `side` cells over polygons, and return it with the cells in them."""
    corners = np.vstack([shapes.bounds(polygon) for polygon in polygons])
    width, height = np.ptp(corners, axis=0) / side
    transform = (corners[:, 0].min(), width, 0, corners[:, 1].max(), 0, -height)
    grid = Grid((side, side), transform)
    return grid, np.argwhere(Polygons(polygons, grid).cover(grid.mapped))
